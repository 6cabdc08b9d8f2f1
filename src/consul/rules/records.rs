//! The rules that look at one record at a time, or at which kinds of record there are.

use std::collections::BTreeMap;

use bumpalo::Bump;

use super::{
    collector::{About, Collector},
    template,
};
use crate::{
    consul::{
        entry::Entry,
        names::uuid,
        present::masked_key,
        tables::{Form, RecordType, Required, Support},
        versions::{FLAT_VIRTUAL_IPS, INDEXES_KIND_FIELD, NEEDS_ACCESSOR, RESTORES_VIRTUAL_IP, Release},
        views::{
            config_entry::{ConfigEntry, kind_since},
            on_demand::{CaConfig, CaRoot, Query, VirtualIp},
            row::{Coordinate, Kv, Row, Session, Token},
        },
    },
    error::Location,
    finding::{Code, Finding},
    fix::Mend,
    text::Safe,
    units::counted,
    wire::{cursor::Cursor, go, value::Value},
};

/// Bounds the memory that made-up kinds of config entry can take.
const MAX_KINDS: usize = 1000;

/// The bit of a type byte that only the raft log uses.
pub(crate) const LOG_FLAG: u8 = 0x80;

/// The records of one type or kind.
#[derive(Clone, Copy)]
struct Occurrences {
    count: u64,
    first: Location,
}

#[derive(Default)]
pub(super) struct RecordRules {
    /// Without the types that every version restores.
    types: BTreeMap<RecordType, Occurrences>,
    kinds: BTreeMap<Vec<u8>, Occurrences>,
    has_builtin_ca: bool,
    active_root: Option<Location>,
}

fn require_uuid(id: &[u8], what: impl FnOnce() -> String, about: &mut About<'_>) {
    if uuid(id).is_none() {
        about.add(Code::UuidInvalid, Mend::DeriveUuids, format!("{} is not a UUID", what()));
    }
}

fn require_text(text: &[u8], message: &str, about: &mut About<'_>) {
    if text.is_empty() {
        about.add(Code::IdentityEmpty, Mend::Drop, message.into());
    }
}

fn check_key(kv: &Kv<'_>, about: &mut About<'_>) {
    require_text(kv.key, "a KV entry has no Key", about);
    if !kv.session.is_empty() {
        require_uuid(
            kv.session,
            || format!("the Session of key {}", Safe(&masked_key(kv.key, kv.session))),
            about,
        );
    }
}

fn check_session(session: &Session<'_>, about: &mut About<'_>) {
    let name = Safe(session.name);
    require_uuid(session.id, || format!("the ID of session \"{name}\""), about);
    require_text(session.node, "a session has no Node", about);
    if !session.ttl.is_empty() && !go::is_duration(session.ttl) {
        let message = format!(
            "the TTL \"{}\" of session \"{name}\" is no duration, so the leader can't finish starting",
            Safe(session.ttl)
        );
        about.add(Code::SessionTtlInvalid, Mend::SetLongestTtl, message);
    }
}

fn check_token(token: &Token<'_>, about: &mut About<'_>) {
    require_text(token.secret, "a token has no SecretID", about);
    if token.policies.ids().chain(token.roles.ids()).any(|id| uuid(id).is_none()) {
        let message =
            format!("token {} names a policy or role by an ID that is not a UUID", Safe(token.accessor));
        about.add(Code::UuidInvalid, Mend::DeriveUuids, message);
    }
    if !token.accessor.is_empty() {
        require_uuid(token.accessor, || "a token's AccessorID".into(), about);
    } else if !token.secret.is_empty() {
        about.add_for(
            NEEDS_ACCESSOR,
            Code::IdentityEmpty,
            Mend::DeriveAccessor,
            "a token has no AccessorID".into(),
        );
    }
}

fn check_coordinates(coordinates: &[Coordinate<'_>], about: &mut About<'_>) {
    for coordinate in coordinates {
        require_text(coordinate.node, "a coordinate has no Node", about);
        if !coordinate.has_position {
            let mend = if coordinates.len() == 1 { Mend::DropEmpty } else { Mend::Drop };
            about.add(
                Code::CoordinateMissing,
                mend,
                format!("the coordinate of node {} has no Coord", Safe(coordinate.node)),
            );
        }
    }
}

fn check_config_entry(config: &ConfigEntry<'_>, about: &mut About<'_>) {
    let kind = Safe(config.kind);
    if config.is_nameless() {
        about.add(Code::IdentityEmpty, Mend::Drop, format!("a {kind} entry has no Name"));
    }
    if !config.has_kind && kind_since(config.kind).is_some_and(|since| INDEXES_KIND_FIELD.contains(&since)) {
        about.add_for(
            INDEXES_KIND_FIELD,
            Code::IdentityEmpty,
            Mend::Drop,
            format!("a {kind} entry has no Kind"),
        );
    }
}

/// The fields without which the index of a rare type fails.
fn check_required(entry: &Entry<'_>, about: &mut About<'_>) {
    let record_type = entry.record_type();
    let required = record_type.descriptor().map_or(&[][..], |descriptor| descriptor.required);
    if required.is_empty() {
        return;
    }
    let arena = Bump::new();
    let Ok(body) = Value::read(&mut Cursor::new(entry.record.body()), &arena) else { return };
    for Required { field, form } in required {
        let value = body.get(field);
        // A value of another type has been reported as a flaw already.
        let Some(text) = value.bytes().or((value == Value::NIL).then_some(&[])) else { continue };
        match form {
            Form::Uuid => require_uuid(text, || format!("the {field} of this {record_type}"), about),
            Form::Text if text.is_empty() => {
                let has_id = *field == "Name" && !body.text("ID").is_empty();
                let mend = if has_id { Mend::UseIdAsName } else { Mend::Drop };
                about.add(Code::IdentityEmpty, mend, format!("this {record_type} has no {field}"));
            }
            Form::Text => {}
        }
    }
}

fn check_query(entry: &Entry<'_>, about: &mut About<'_>) {
    let Ok(query) = entry.record.deserialize::<Query<'_>>() else { return };
    if !query.session.0.is_empty() {
        require_uuid(query.session.0, || format!("the Session of query \"{}\"", Safe(query.name.0)), about);
    }
    template::check(&query, entry.record.body(), about);
}

fn check_virtual_ip(entry: &Entry<'_>, about: &mut About<'_>) {
    let Ok(row) = entry.record.deserialize::<VirtualIp<'_>>() else { return };
    let (_, name) = row.owner();
    if name.is_empty() {
        about.add_for(
            RESTORES_VIRTUAL_IP,
            Code::IdentityEmpty,
            Mend::Drop,
            "a virtual IP has no service name".into(),
        );
    } else if row.service.name.0.is_empty() {
        let message = format!("the virtual IP of {} has its name in the form of 1.13", Safe(name));
        about.add_for(FLAT_VIRTUAL_IPS, Code::IdentityEmpty, Mend::Drop, message);
    }
}

/// `None` if the target restores the type.
fn type_finding(record_type: RecordType, found: Occurrences, target: Release) -> Option<Finding> {
    let records = format!("{} of type {} ({record_type})", counted(found.count, "record"), record_type.0);
    let why = match record_type.support() {
        Support::Versions(versions) if target.version < versions.start => {
            format!("it came with {}", versions.start)
        }
        Support::Versions(versions) => format!("it was dropped in {}", versions.end),
        Support::Enterprise => "only Consul Enterprise has it".into(),
        Support::Never => "no version has it in a snapshot".into(),
        Support::Unknown => "no version that snaptool knows has it".into(),
    };
    match record_type.is_restored_by(target) {
        Some(true) => None,
        Some(false) => {
            let is_only_flagged = RecordType(record_type.0 & !LOG_FLAG).is_restored_by(target) == Some(true);
            let mend = if is_only_flagged {
                Mend::ClearLogFlag(record_type.0)
            } else {
                Mend::DropType(record_type.0)
            };
            let message = format!("Consul {target} can't restore {records}: {why}");
            Some(Finding::new(Code::TypeUnsupported, found.first, message).fixed_by(mend))
        }
        None => {
            Some(Finding::new(Code::TypeUnknown, found.first, format!("{records} went unchecked: {why}")))
        }
    }
}

/// `None` if the target restores that kind of config entry.
fn kind_finding(kind: &[u8], found: Occurrences, target: Release) -> Option<Finding> {
    let entries = format!("{} of kind \"{}\"", counted(found.count, "config entry"), Safe(kind));
    let why = match kind_since(kind) {
        Some(since) if since <= target.version => return None,
        Some(since) => format!("that kind came with {since}"),
        None if target.version.is_newer_than_known() => {
            return Some(Finding::new(Code::TypeUnknown, found.first, format!("{entries} went unchecked")));
        }
        None => "no version that snaptool knows has that kind".into(),
    };
    let message = format!("Consul {target} can't restore {entries}: {why}");
    Some(
        Finding::new(Code::ConfigKindUnsupported, found.first, message)
            .fixed_by(Mend::DropConfigKind(kind.into())),
    )
}

impl RecordRules {
    pub fn visit(&mut self, entry: &Entry<'_>, findings: &mut Collector) {
        if let (Some(flaw), Some(finding)) = (&entry.flaw, entry.flaw_finding()) {
            findings.add(flaw.fatal_on.clone(), finding);
        }
        let none_yet = Occurrences { count: 0, first: entry.record.location() };
        if !matches!(entry.row, Row::Register(_) | Row::Kv(_)) {
            self.types.entry(entry.record_type()).or_insert(none_yet).count += 1;
        }
        let about = &mut findings.about(entry);
        match entry.row {
            Row::Register(_) => {}
            Row::Kv(kv) => check_key(kv, about),
            Row::Tombstone(kv) => require_text(kv.key, "a tombstone has no Key", about),
            Row::Index(row) => require_text(row.key, "an index row has no Key", about),
            Row::Session(session) => check_session(session, about),
            Row::Token(token) => check_token(token, about),
            Row::Coordinates(coordinates) => check_coordinates(coordinates, about),
            Row::ConfigEntry(config) => {
                check_config_entry(config, about);
                if self.kinds.len() < MAX_KINDS {
                    self.kinds.entry(config.kind.into()).or_insert(none_yet).count += 1;
                }
            }
            Row::Other => self.check_rare(entry, about),
        }
    }

    /// A body that doesn't fit its view has been reported as a flaw already.
    fn check_rare(&mut self, entry: &Entry<'_>, about: &mut About<'_>) {
        check_required(entry, about);
        let record = entry.record;
        match entry.record_type() {
            RecordType::QUERY => check_query(entry, about),
            RecordType::VIRTUAL_IP => check_virtual_ip(entry, about),
            RecordType::CA_ROOT if record.deserialize::<CaRoot<'_>>().is_ok_and(|root| root.active) => {
                self.active_root = Some(record.location());
            }
            RecordType::CA_CONFIG => {
                let provider = record.deserialize::<CaConfig<'_>>().map(|config| config.provider.0).ok();
                self.has_builtin_ca = provider == Some(b"consul");
                if provider == Some(b"") {
                    about.add(
                        Code::CaConfigBlank,
                        Mend::DropEmpty,
                        "the CA's configuration names no provider".into(),
                    );
                }
            }
            _ => {}
        }
    }

    pub fn finish(&self, target: Release, findings: &mut Collector) {
        let of_types =
            self.types.iter().filter_map(|(&record_type, &found)| type_finding(record_type, found, target));
        let of_kinds = self.kinds.iter().filter_map(|(kind, &found)| kind_finding(kind, found, target));
        for finding in of_types.chain(of_kinds) {
            findings.push(finding);
        }
        if let Some(root) = self.active_root
            && self.has_builtin_ca
            && !self.types.contains_key(&RecordType::CA_PROVIDER)
        {
            let message = "the built-in CA has a root but no key (ConnectCAProviderState); with Connect on, \
                           Consul 1.7.3 can't finish becoming leader";
            findings.push(Finding::new(Code::CaIncomplete, root, message).fixed_by(Mend::DropCa));
        }
    }
}
