//! What it means when a server meets a field or a word that its version or edition doesn't know.

use bstr::ByteSlice;
use bumpalo::Bump;

use super::{
    entry::Entry,
    fields::fields_lost,
    policy_rules::rules_lost,
    tables::RecordType,
    versions::HAS_PEERS,
    views::{row::Row, token::TokenView},
};
use crate::{
    base::{names::uuid, release::Release},
    schema::field_check::lost::LostField,
};

/// The ID of the policy that grants everything.
pub(crate) const GLOBAL_MANAGEMENT: u128 = 1;
pub(crate) const INTENTIONS_KIND: &[u8] = b"service-intentions";

/// The fields of a config entry that name another cluster or another part of this one.
const ELSEWHERE: [&str; 5] = ["Peer", "PeerName", "Partition", "SamenessGroup", "Targets"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// A setting is gone, and with it whatever it has enforced. The record stays as it is.
    SettingLost,
    /// Nobody can log in with the auth method. The record stays as it is.
    NoLogins,
    /// Each login that the binding rule selects would fail, whatever the other rules give it.
    FailsLogins,
    /// The target knows the field by this name.
    Renamed(&'static str),
    /// The rule at this path would send traffic elsewhere. An empty path stands for the whole record.
    Redirects(String),
    /// The intention at this place among the sources is for another cluster's service, and would apply to
    /// the local one of that name.
    ForeignSource(usize),
    /// The intention at this place would apply to the service of that name in the default namespace.
    ScopedSource(usize),
    /// The intention at this place would lose a condition.
    LooserSource(usize),
    /// All intentions would apply to the destination of that name in the default namespace.
    ScopedDestination,
    /// All intentions would lose a condition.
    LooserDestination,
    /// A token would be valid for ever.
    NeverExpires,
    /// A legacy token would have the default policy's rights in place of its own rules.
    OwnRulesLost { denies: bool },
    /// A token of one namespace or partition, or what gives such tokens out, would be for the whole cluster.
    Unconfined,
}

pub(crate) struct SkippedField {
    pub field: LostField,
    pub effect: Effect,
}

impl Effect {
    /// Whether no change to the record would help.
    pub fn leaves_record(&self) -> bool {
        matches!(self, Self::SettingLost | Self::NoLogins)
    }

    pub fn widens_access(&self) -> bool {
        match self {
            Self::SettingLost
            | Self::NoLogins
            | Self::FailsLogins
            | Self::Renamed(_)
            | Self::Redirects(_) => false,
            Self::ForeignSource(_)
            | Self::ScopedSource(_)
            | Self::LooserSource(_)
            | Self::ScopedDestination
            | Self::LooserDestination
            | Self::NeverExpires
            | Self::Unconfined => true,
            Self::OwnRulesLost { denies } => *denies,
        }
    }
}

fn in_intentions(path: &[&str]) -> Effect {
    match path {
        ["Sources", place, field, ..] => {
            let place = place.parse().unwrap_or(usize::MAX);
            match *field {
                "Peer" | "SamenessGroup" => Effect::ForeignSource(place),
                "Namespace" | "Partition" => Effect::ScopedSource(place),
                "Permissions" => Effect::LooserSource(place),
                _ => Effect::SettingLost,
            }
        }
        ["Namespace" | "Partition"] => Effect::ScopedDestination,
        ["JWT", ..] => Effect::LooserDestination,
        _ => Effect::SettingLost,
    }
}

/// The smallest part of a config entry that can be left out whole, around a field that names a place.
fn rule_around(path: &[&str]) -> String {
    let is_place = |step: &&str| step.parse::<usize>().is_ok();
    let length = match (path, path.iter().rposition(is_place)) {
        // The weights of the splits must add up.
        (["Splits", ..], _) => 0,
        (_, Some(innermost)) => innermost + 1,
        (["Failover", _, _, ..], None) => 2,
        (_, None) => 0,
    };
    path[..length].join(".")
}

fn in_config_entry(kind: &[u8], path: &[&str]) -> Option<Effect> {
    Some(match (kind, path) {
        (INTENTIONS_KIND, _) => in_intentions(path),
        (_, ["Namespace" | "Partition"]) => return None,
        (b"exported-services", [.., "Consumers", _, "Peer"]) => Effect::Renamed("PeerName"),
        (b"exported-services", [.., "Consumers", _, "PeerName"]) => Effect::Renamed("Peer"),
        (_, [.., field]) if ELSEWHERE.contains(field) => Effect::Redirects(rule_around(path)),
        _ => Effect::SettingLost,
    })
}

fn own_rules_lost(entry: &Entry<'_>) -> Effect {
    Effect::OwnRulesLost { denies: entry.fields(&Bump::new()).text("Rules").contains_str("deny") }
}

/// A token's own rules and type count only while it has no link and no identity.
fn in_legacy_token(entry: &Entry<'_>, token: &TokenView<'_>, field: &str) -> Option<Effect> {
    let grants = [token.policies, token.roles, token.service_identities, token.node_identities];
    if grants.iter().any(|links| links.entries().next().is_some()) {
        return None;
    }
    let is_management = entry.fields(&Bump::new()).text("Type") == b"management";
    match field {
        "Rules" if !is_management => Some(own_rules_lost(entry)),
        // One with no accessor is given the management policy when it is given an accessor.
        "Type" if is_management && !token.accessor.is_empty() => Some(Effect::SettingLost),
        _ => None,
    }
}

/// What a skipped field changes, or `None` if nothing changes, or only the record's own scope, which is a
/// matter of its identity.
fn effect_of(entry: &Entry<'_>, path: &[&str]) -> Option<Effect> {
    match (entry.row, path) {
        (Row::ConfigEntry(config), _) => return in_config_entry(config.kind, path),
        (Row::Token(token), [field @ ("Rules" | "Type")]) => return in_legacy_token(entry, token, field),
        _ => {}
    }
    Some(match (entry.record_type(), path) {
        (
            RecordType::REGISTER,
            ["Service", "Proxy", "Upstreams", _, "DestinationPeer" | "DestinationPartition"],
        ) => Effect::Redirects(path[..4].join(".")),
        (RecordType::REGISTER, ["Service", "Proxy", ..]) => Effect::SettingLost,
        (RecordType::QUERY, ["Service", "Peer" | "Partition" | "SamenessGroup"]) => {
            Effect::Redirects(String::new())
        }
        (RecordType::AUTH_METHOD, ["Type"]) => Effect::NoLogins,
        (RecordType::BINDING_RULE, ["BindType"]) => Effect::FailsLogins,
        (RecordType::TOKEN, ["ExpirationTime"]) => Effect::NeverExpires,
        (RecordType::LEGACY_ACL, ["Rules"]) => own_rules_lost(entry),
        (
            RecordType::TOKEN | RecordType::AUTH_METHOD | RecordType::BINDING_RULE,
            ["Namespace" | "Partition"],
        ) => Effect::Unconfined,
        (RecordType::QUERY, ["Service", "Namespace"]) => Effect::Redirects(String::new()),
        (_, [.., "Namespace" | "Partition" | "PeerName"]) => return None,
        _ => Effect::SettingLost,
    })
}

fn skipped_rules(entry: &Entry<'_>, target: Release) -> Vec<LostField> {
    if entry.record_type() != RecordType::POLICY {
        return Vec::new();
    }
    let arena = Bump::new();
    let policy = entry.fields(&arena);
    // Each leader writes the built-in management policy anew.
    if uuid(policy.text("ID")) == Some(GLOBAL_MANAGEMENT) {
        return Vec::new();
    }
    rules_lost(policy.text("Rules"), target)
}

/// The fields in use that `target` would skip in a record of a type that it restores.
pub(crate) fn losses(entry: &Entry<'_>, target: Release) -> Vec<SkippedField> {
    let record_type = entry.record_type();
    // A virtual IP has two forms, and a rule of its own.
    if record_type == RecordType::VIRTUAL_IP || record_type.is_restored_by(target) != Some(true) {
        return Vec::new();
    }
    let mut losses = Vec::new();
    for field in
        [fields_lost(record_type, entry.record.body(), target), skipped_rules(entry, target)].concat()
    {
        let path: Vec<&str> = field.path.split('.').collect();
        match effect_of(entry, &path) {
            // A version that knows no peers has no other name for one.
            Some(Effect::Renamed(_)) if !HAS_PEERS.contains(&target.version) => {
                let effect = Effect::Redirects(rule_around(&path));
                losses.push(SkippedField { field, effect });
            }
            Some(effect) => losses.push(SkippedField { field, effect }),
            None => {}
        }
    }
    losses
}
