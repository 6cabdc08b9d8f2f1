//! The catalog and the config entries, as bodies for Consul's API.

use bumpalo::Bump;
use serde_json::Value as Json;

use super::{Exported, Omission, walk};
use crate::{
    archive::source::Source,
    consul::{
        entry::Entry,
        names::{folded, same_name},
        present::{Disclosure, Presented},
        views::row::Row,
    },
    error::{Error, Result},
    hint::{LookupHint, Setting},
};

/// Maps whose keys users choose. An empty value in one means something.
const FREE_MAPS: [&str; 9] =
    ["Add", "Arguments", "Config", "Header", "LegacyMeta", "Meta", "NodeMeta", "Set", "TaggedAddresses"];
/// What a server works out itself, and refuses or ignores in a request.
const DERIVED: [&str; 10] = [
    "CreateIndex",
    "Hash",
    "LegacyCreateTime",
    "LegacyID",
    "LegacyMeta",
    "LegacyUpdateTime",
    "LocallyRegisteredAsSidecar",
    "ModifyIndex",
    "Precedence",
    "SkipNodeUpdate",
];
/// A server checks an entry against those that it has, so they must come in this order. Others follow.
const KINDS_IN_ORDER: [&str; 5] =
    ["proxy-defaults", "service-defaults", "service-resolver", "service-splitter", "service-router"];

/// Leaves out what is derived or unset, so that a version which lacks such a field takes the body too.
fn tidy(value: &mut Json) {
    match value {
        Json::Array(items) => {
            for item in items {
                tidy(item);
            }
        }
        Json::Object(fields) => {
            fields.retain(|key, value| !DERIVED.contains(&key.as_str()) && !value.is_null() && *value != "");
            for (key, value) in fields {
                if !FREE_MAPS.contains(&key.as_str()) {
                    tidy(value);
                }
            }
        }
        _ => {}
    }
}

fn body(entry: &Entry<'_>) -> Result<Json> {
    let arena = Bump::new();
    let json = Presented::new(entry.record_type(), entry.record.body(), Disclosure::Everything, &arena)
        .ok()
        .and_then(|shown| serde_json::to_value(shown).ok());
    let mut json =
        json.ok_or_else(|| Error::damaged("the record can't be decoded").at(entry.record.location()))?;
    tidy(&mut json);
    Ok(json)
}

/// Gives `emit` one body for each node, instance and check, in an order in which they can be registered.
/// With `names`, only those of these services and their sidecars.
pub(crate) fn services(
    source: &Source,
    names: &[Vec<u8>],
    mut emit: impl FnMut(&Json) -> Result<()> + Send,
) -> Result<Exported<Omission>> {
    let mut wanted = foldhash::HashSet::default();
    let mut left_out = 0;
    let scanned = walk(source, |entry| {
        let Row::Register(register) = entry.row else { return Ok(()) };
        let instance = |id: &[u8]| (folded(register.node.name), folded(id));
        let is_wanted = match register.service {
            _ if names.is_empty() => true,
            Some(service) => {
                names.iter().any(|name| same_name(name, service.name) || same_name(name, service.owner()))
                    && wanted.insert(instance(service.id))
            }
            None => register.checks.iter().any(|check| wanted.contains(&instance(check.service_id))),
        };
        let is_consul_s_own = register.service.is_some_and(|service| service.is_server())
            || register.checks.iter().any(|check| check.is_serf_health());
        if !is_wanted || is_consul_s_own || !register.node.scope.peer.is_empty() {
            left_out += u64::from(is_wanted);
            return Ok(());
        }
        let mut body = body(entry)?;
        // With a datacenter, the request would be sent on to the one that the snapshot is from.
        if let Some(fields) = body.as_object_mut() {
            fields.retain(|key, _| key != "Datacenter" && key != "Token");
        }
        emit(&body)
    })?;
    if !names.is_empty() && wanted.is_empty() {
        scanned.require_intact()?;
        let error = Error::invalid("matches nothing in this snapshot").about(Setting::Service);
        return Err(error.suggest(LookupHint::ListServices));
    }
    let warnings = if left_out > 0 { vec![Omission::ConsulsOwn(left_out)] } else { Vec::new() };
    Ok(Exported { scanned, warnings })
}

/// Gives `emit` each config entry of this kind and name, or of any.
pub(crate) fn config(
    source: &Source,
    kind: Option<&str>,
    name: Option<&str>,
    mut emit: impl FnMut(&Json) -> Result<()> + Send,
) -> Result<Exported<Omission>> {
    let mut entries = Vec::new();
    let scanned = walk(source, |entry| {
        let fits =
            |wanted: Option<&str>, own: &[u8]| wanted.is_none_or(|wanted| same_name(wanted.as_bytes(), own));
        // A server derives that kind from the others.
        if let Row::ConfigEntry(config) = entry.row
            && fits(kind, config.kind)
            && fits(name, config.name)
            && config.kind != b"bound-api-gateway"
        {
            let mut body = body(entry)?;
            let mut fields = body["Entry"].as_object_mut().map(std::mem::take).unwrap_or_default();
            fields.remove("Status");
            fields.insert("Kind".into(), body["Kind"].take());
            let rank = KINDS_IN_ORDER.iter().position(|known| known.as_bytes() == config.kind);
            entries.push((rank.unwrap_or(KINDS_IN_ORDER.len()), Json::Object(fields)));
        }
        Ok(())
    })?;
    entries.sort_by_key(|(rank, _)| *rank);
    for (_, entry) in &entries {
        emit(entry)?;
    }
    let warnings = if entries.is_empty() { vec![Omission::NoConfigEntry] } else { Vec::new() };
    Ok(Exported { scanned, warnings })
}
