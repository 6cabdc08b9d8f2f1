//! The rules that look at one record at a time, or at which kinds of record there are.

mod config_entries;
mod federation;
mod required;
mod support;

use std::collections::BTreeMap;

use serde::Deserialize;

use self::support::{Occurrences, RestoredBy};
use super::template;
use crate::{
    base::{
        collector::{About, Collector},
        error::Location,
        finding::{Code, Finding},
        mend::Mend,
        names::is_uuid,
        release::Release,
        text::Safe,
    },
    format::wire::go,
    product::consul::{
        entry::Entry,
        tables::RecordType,
        versions,
        views::{
            on_demand::{CaConfig, CaRoot, Query, Role, VirtualIp},
            row::{Coordinate, Kv, Row, SessionView},
            token::TokenView,
        },
    },
    schema::secrets::{masked_key, without_credentials},
};

/// Bounds the memory that made-up kinds of config entry can take.
const MAX_KINDS: usize = 1000;

/// The bit of a type byte that only the raft log uses.
pub(crate) const LOG_FLAG: u8 = 0x80;

#[derive(Default)]
pub(crate) struct RecordRules {
    /// Where each type occurs, without the types that every version restores.
    types: BTreeMap<RecordType, Occurrences>,
    kinds: BTreeMap<Vec<u8>, Occurrences>,
    has_builtin_ca: bool,
    active_root: Option<Location>,
    /// The release that wrote the file, if it says.
    pub writer: Option<Release>,
    /// The file's checksum failed, so a type or kind that we don't know may be damage.
    pub is_salvaged: bool,
}

fn require_uuid(id: &[u8], what: impl FnOnce() -> String, about: &mut About<'_>) {
    if !is_uuid(id) {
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

fn check_session(session: &SessionView<'_>, about: &mut About<'_>) {
    let name = Safe(session.name);
    // From 1.11 a server loads any ID, but still no key that such a session has locked.
    require_uuid(session.id, || format!("the ID of session \"{name}\""), about);
    if session.checks.iter().any(|(_, id)| id.is_empty()) {
        let message = format!("session \"{name}\" depends on a check with no ID");
        about.add_for(versions::NEEDS_SESSION_CHECK_IDS, Code::IdentityEmpty, Mend::Drop, message);
    }
    require_text(session.node, "a session has no Node", about);
    if !session.ttl.is_empty() && !go::is_duration(session.ttl) {
        let message = format!(
            "the TTL \"{}\" of session \"{name}\" is no duration, so the leader can't finish starting",
            Safe(session.ttl)
        );
        about.add(Code::SessionTtlInvalid, Mend::SetLongestTtl, message);
    }
}

fn check_token(token: &TokenView<'_>, about: &mut About<'_>) {
    require_text(token.secret, "a token has no SecretID", about);
    if token.policies.ids().chain(token.roles.ids()).any(|id| !is_uuid(id)) {
        let message =
            format!("token {} names a policy or role by an ID that is not a UUID", Safe(token.accessor));
        about.add_for(versions::NEEDS_UUIDS_IN_TOKENS, Code::UuidInvalid, Mend::DeriveUuids, message);
    }
    if token.expires_before_1970 {
        let message =
            format!("token {} expires before 1970, which its index can't hold", Safe(token.accessor));
        about.add_for(versions::INDEXES_EXPIRY, Code::FieldInvalid, Mend::Drop, message);
    }
    if !token.accessor.is_empty() {
        require_uuid(token.accessor, || "a token's AccessorID".into(), about);
    } else if !token.secret.is_empty() {
        about.add_for(
            versions::NEEDS_ACCESSOR,
            Code::IdentityEmpty,
            Mend::DeriveAccessor,
            format!("the token \"{}\" has no AccessorID", Safe(&without_credentials(token.description))),
        );
    }
}

/// A record whose rules can't be applied never passes. One that has a field twice is such a record.
fn view<'a, T: Deserialize<'a> + Default>(entry: &Entry<'a>, about: &mut About<'_>) -> Option<T> {
    let view = entry.record.deserialize::<Option<T>>();
    if view.is_err() && entry.flaw.is_none() {
        let message = format!("this {} has a form that no server writes", entry.record_type());
        about.add(Code::FieldInvalid, Mend::Drop, message);
    }
    view.ok().map(Option::unwrap_or_default)
}

fn check_role(entry: &Entry<'_>, about: &mut About<'_>) {
    let Some(role) = view::<Role<'_>>(entry, about) else { return };
    let mut links = role.policies.iter();
    if links.any(|link| link.as_ref().is_none_or(|link| !is_uuid(link.id.0))) {
        let message = format!("role \"{}\" names a policy by an ID that is not a UUID", Safe(role.name.0));
        about.add_for(versions::NEEDS_UUIDS_IN_ROLES, Code::UuidInvalid, Mend::DeriveUuids, message);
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

fn check_query(entry: &Entry<'_>, about: &mut About<'_>) {
    let Some(query) = view::<Query<'_>>(entry, about) else { return };
    if !query.session.0.is_empty() {
        require_uuid(query.session.0, || format!("the Session of query \"{}\"", Safe(query.name.0)), about);
    }
    template::check(&query, entry.record.body(), about);
}

fn check_virtual_ip(entry: &Entry<'_>, about: &mut About<'_>) {
    let Some(row) = view::<VirtualIp<'_>>(entry, about) else { return };
    let (_, name) = row.owner();
    if name.is_empty() {
        let message = "a virtual IP has no service name".into();
        about.add_for(versions::NEEDS_VIRTUAL_IP_OWNER, Code::IdentityEmpty, Mend::Drop, message);
        return;
    }
    let (versions, code, writers) = match row.service.service_name {
        None => (versions::NESTED_VIRTUAL_IPS_ONLY, Code::IdentityEmpty, "up to 1.12"),
        Some(_) if row.service.name.0.is_empty() => {
            (versions::FLAT_VIRTUAL_IPS, Code::VirtualIpsMerged, "from 1.13")
        }
        Some(_) => return,
    };
    let message = format!(
        "the target finds no service name in the virtual IP of {}, which is stored as Consul does {writers}",
        Safe(name)
    );
    about.add_for(versions, code, Mend::TranslateVirtualIp, message);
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
        let about = &mut findings.about(entry.record.location());
        match entry.row {
            Row::Register(_) => {}
            Row::Kv(kv) => check_key(kv, about),
            Row::Tombstone(kv) => require_text(kv.key, "a tombstone has no Key", about),
            Row::Index(row) => require_text(row.key, "an index row has no Key", about),
            Row::Session(session) => check_session(session, about),
            Row::Token(token) => check_token(token, about),
            Row::Coordinates(coordinates) => check_coordinates(coordinates, about),
            Row::ConfigEntry(config) => {
                config_entries::check(config, about);
                if self.kinds.len() < MAX_KINDS {
                    self.kinds.entry(config.kind.into()).or_insert(none_yet).count += 1;
                }
            }
            Row::Other => self.check_rare(entry, about),
        }
    }

    /// A body that doesn't fit its view has been reported as a flaw already.
    fn check_rare(&mut self, entry: &Entry<'_>, about: &mut About<'_>) {
        required::check(entry, about);
        let record = entry.record;
        match entry.record_type() {
            RecordType::ROLE => check_role(entry, about),
            RecordType::QUERY => check_query(entry, about),
            RecordType::FEDERATION => federation::check(entry, about),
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
        let wrote_the_file = self.writer == Some(target) && !self.is_salvaged;
        let restorer = RestoredBy { target, wrote_the_file };
        let of_types =
            self.types.iter().filter_map(|(&record_type, &found)| restorer.judge_type(record_type, found));
        let of_kinds = self.kinds.iter().filter_map(|(kind, &found)| restorer.judge_kind(kind, found));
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
