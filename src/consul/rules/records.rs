//! The rules that look at one record at a time, or at which kinds of record there are.

use std::collections::BTreeMap;

use super::{
    collector::{About, Findings},
    template,
};
use crate::{
    consul::{
        entry::Entry,
        names::uuid,
        present::masked_key,
        tables::{RecordType, Support},
        versions::{Release, Version, Versions},
        views::{
            config_entry::kind_since,
            on_demand::{CaConfig, CaRoot, Identified, Query, VirtualIp},
            row::{Row, Session, Token},
        },
    },
    error::Location,
    finding::{Code, Finding},
    text::Safe,
    units::counted,
    wire::go,
};

/// The versions without legacy tokens, which are the ones that have no accessor.
const NEEDS_ACCESSOR: Versions = Version(1, 15, 0).onward();

/// The versions that look for a virtual IP's service name where later ones no longer put it.
const FLAT_VIRTUAL_IPS: Versions = Version(1, 11, 0)..Version(1, 13, 0);

/// The versions before the first kind of config entry that has no `Kind` field.
const INDEXES_KIND_FIELD: Versions = Version(1, 10, 0).earlier();

/// Bounds the memory that made-up kinds of config entry can take.
const MAX_KINDS: usize = 1000;

/// How many there are, and where the first is.
type Seen = (u64, Location);

#[derive(Default)]
pub(crate) struct RecordRules {
    /// Without the types that every version restores.
    types: BTreeMap<RecordType, Seen>,
    kinds: BTreeMap<Vec<u8>, Seen>,
    has_builtin_ca: bool,
    active_root: Option<Location>,
}

fn require_uuid(id: &[u8], what: impl FnOnce() -> String, about: &mut About<'_>) {
    if uuid(id).is_none() {
        about.add(Code::UuidInvalid, format!("{} is not a UUID", what()));
    }
}

fn require_text(text: &[u8], message: &str, about: &mut About<'_>) {
    if text.is_empty() {
        about.add(Code::IdentityEmpty, message.into());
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
        about.add(Code::SessionTtlInvalid, message);
    }
}

fn check_token(token: &Token<'_>, about: &mut About<'_>) {
    require_text(token.secret, "a token has no SecretID", about);
    if token.policies.ids().chain(token.roles.ids()).any(|id| uuid(id).is_none()) {
        about.add(
            Code::UuidInvalid,
            format!("token {} names a policy or role by an ID that is not a UUID", Safe(token.accessor)),
        );
    }
    if token.accessor.is_empty() {
        about.add_for(NEEDS_ACCESSOR, Code::IdentityEmpty, "a token has no AccessorID".into());
    } else {
        require_uuid(token.accessor, || "a token's AccessorID".into(), about);
    }
}

impl RecordRules {
    pub fn visit(&mut self, entry: &Entry<'_>, findings: &mut Findings) {
        if let (Some(flaw), Some(finding)) = (&entry.flaw, entry.flaw_finding()) {
            findings.add(flaw.fatal_on.clone(), finding);
        }
        let location = entry.record.location();
        if !matches!(entry.row, Row::Register(_) | Row::Kv(_)) {
            self.types.entry(entry.record_type()).or_insert((0, location)).0 += 1;
        }
        let about = &mut findings.about(entry);
        match entry.row {
            Row::Register(_) => {}
            Row::Kv(kv) => {
                require_text(kv.key, "a KV entry has no Key", about);
                if !kv.session.is_empty() {
                    require_uuid(
                        kv.session,
                        || format!("the Session of key {}", Safe(&masked_key(kv.key, kv.session))),
                        about,
                    );
                }
            }
            Row::Tombstone(kv) => require_text(kv.key, "a tombstone has no Key", about),
            Row::Index(row) => require_text(row.key, "an index row has no Key", about),
            Row::Session(session) => check_session(session, about),
            Row::Token(token) => check_token(token, about),
            Row::Coordinates(coordinates) => {
                for coordinate in coordinates {
                    require_text(coordinate.node, "a coordinate has no Node", about);
                    if !coordinate.has_position {
                        about.add(
                            Code::CoordinateMissing,
                            format!("the coordinate of node {} has no Coord", Safe(coordinate.node)),
                        );
                    }
                }
            }
            Row::ConfigEntry(config) => {
                if config.is_nameless() {
                    about.add(Code::IdentityEmpty, format!("a {} entry has no Name", Safe(config.kind)));
                }
                if !config.has_kind
                    && kind_since(config.kind).is_some_and(|since| INDEXES_KIND_FIELD.contains(&since))
                {
                    about.add_for(
                        INDEXES_KIND_FIELD,
                        Code::IdentityEmpty,
                        format!("a {} entry has no Kind", Safe(config.kind)),
                    );
                }
                if self.kinds.len() < MAX_KINDS {
                    self.kinds.entry(config.kind.into()).or_insert((0, location)).0 += 1;
                }
            }
            Row::Other => self.check_rare(entry, about),
        }
    }

    /// A body that doesn't fit its view has been reported as a flaw already.
    fn check_rare(&mut self, entry: &Entry<'_>, about: &mut About<'_>) {
        let (record, record_type) = (entry.record, entry.record_type());
        let identified =
            || record.deserialize::<Option<Identified<'_>>>().ok().map(Option::unwrap_or_default);
        match record_type {
            RecordType::POLICY
            | RecordType::ROLE
            | RecordType::BINDING_RULE
            | RecordType::INTENTION
            | RecordType::QUERY => {
                identified()
                    .inspect(|row| require_uuid(row.id.0, || format!("the ID of this {record_type}"), about));
            }
            RecordType::LEGACY_ACL | RecordType::CA_ROOT | RecordType::CA_PROVIDER => {
                identified()
                    .inspect(|row| require_text(row.id.0, &format!("this {record_type} has no ID"), about));
            }
            _ => {}
        }
        match record_type {
            RecordType::POLICY | RecordType::ROLE | RecordType::AUTH_METHOD => {
                identified().inspect(|row| {
                    require_text(row.name.0, &format!("this {record_type} has no Name"), about)
                });
            }
            RecordType::BINDING_RULE => {
                identified().inspect(|row| {
                    require_text(row.auth_method.0, "a binding rule has no AuthMethod", about)
                });
            }
            RecordType::QUERY => {
                if let Ok(query) = record.deserialize::<Query<'_>>() {
                    if !query.session.0.is_empty() {
                        require_uuid(
                            query.session.0,
                            || format!("the Session of query \"{}\"", Safe(query.name.0)),
                            about,
                        );
                    }
                    template::check(&query, record.body(), about);
                }
            }
            RecordType::CA_ROOT if record.deserialize::<CaRoot<'_>>().is_ok_and(|root| root.active) => {
                self.active_root = Some(record.location());
            }
            RecordType::CA_CONFIG => {
                let provider = record.deserialize::<CaConfig<'_>>().map(|config| config.provider.0).ok();
                self.has_builtin_ca = provider == Some(b"consul");
                if provider == Some(b"") {
                    about.add(Code::CaConfigBlank, "the CA's configuration names no provider".into());
                }
            }
            RecordType::VIRTUAL_IP => match record.deserialize::<VirtualIp<'_>>() {
                Ok(row) if row.owner().1.is_empty() => about.add_for(
                    FLAT_VIRTUAL_IPS.start.onward(),
                    Code::IdentityEmpty,
                    "a virtual IP has no service name".into(),
                ),
                Ok(row) if row.service.name.0.is_empty() => about.add_for(
                    FLAT_VIRTUAL_IPS,
                    Code::IdentityEmpty,
                    format!("the virtual IP of {} has its name in the form of 1.13", Safe(row.owner().1)),
                ),
                _ => {}
            },
            _ => {}
        }
    }

    pub fn finish(&self, target: Release, findings: &mut Findings) {
        let mut add = |code: Code, location: Location, message: String| {
            findings.add(Version::ALL, Finding::new(code, location, message))
        };
        for (&record_type, &(count, first)) in &self.types {
            let records = format!("{} of type {} ({record_type})", counted(count, "record"), record_type.0);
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
                Some(true) => {}
                Some(false) => add(
                    Code::TypeUnsupported,
                    first,
                    format!("Consul {target} can't restore {records}: {why}"),
                ),
                None => add(Code::TypeUnknown, first, format!("{records} went unchecked: {why}")),
            }
        }
        for (kind, &(count, first)) in &self.kinds {
            let entries = format!("{} of kind \"{}\"", counted(count, "config entry"), Safe(kind));
            let cannot = |why: &str| format!("Consul {target} can't restore {entries}: {why}");
            match kind_since(kind) {
                Some(since) if since <= target.version => {}
                Some(since) => {
                    add(Code::ConfigKindUnsupported, first, cannot(&format!("that kind came with {since}")))
                }
                None if target.version.is_newer_than_known() => {
                    add(Code::TypeUnknown, first, format!("{entries} went unchecked"))
                }
                None => add(
                    Code::ConfigKindUnsupported,
                    first,
                    cannot("no version that snaptool knows has that kind"),
                ),
            }
        }
        if let Some(root) = self
            .active_root
            .filter(|_| self.has_builtin_ca && !self.types.contains_key(&RecordType::CA_PROVIDER))
        {
            let message = "the built-in CA has a root but no key (ConnectCAProviderState); with Connect on, Consul 1.7.3 can't finish becoming leader";
            add(Code::CaIncomplete, root, message.into());
        }
    }
}
