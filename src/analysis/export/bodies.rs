//! The catalog and the config entries, as bodies for Consul's API.

use bumpalo::Bump;
use serde_json::Value as Json;

use super::{Exported, walk};
use crate::{
    archive::source::Source,
    consul::{
        entry::Entry,
        names::{folded, same_name},
        present::{Presented, Secrets},
        views::row::Row,
    },
    error::{Error, Result},
    hint::{LookupHint, Setting},
    units::counted,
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
        Json::Array(items) => items.iter_mut().for_each(tidy),
        Json::Object(fields) => {
            fields.retain(|key, value| !DERIVED.contains(&key.as_str()) && !value.is_null() && *value != "");
            fields
                .iter_mut()
                .filter(|(key, _)| !FREE_MAPS.contains(&key.as_str()))
                .for_each(|(_, value)| tidy(value));
        }
        _ => {}
    }
}

fn body(entry: &Entry<'_>) -> Result<Json> {
    let arena = Bump::new();
    let json = Presented::new(entry.record_type(), entry.record.body(), Secrets::Shown, &arena)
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
) -> Result<Exported> {
    let (mut wanted, mut left_out) = (foldhash::HashSet::default(), 0);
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
        body.as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|key, _| key != "Datacenter" && key != "Token"));
        emit(&body)
    })?;
    if !names.is_empty() && wanted.is_empty() {
        return scanned.require_intact().and(Err(Error::invalid("matches nothing in this snapshot")
            .about(Setting::Service)
            .suggest(LookupHint::ListServices)));
    }
    let warnings = (left_out > 0).then(|| format!("Left out {}: servers' own services, serfHealth checks and peers' rows, which Consul makes itself.", counted(left_out, "record")));
    Ok(Exported { scanned, warnings: warnings.into_iter().collect() })
}

/// Gives `emit` each config entry of this kind and name, or of any.
pub(crate) fn config(
    source: &Source,
    kind: Option<&str>,
    name: Option<&str>,
    mut emit: impl FnMut(&Json) -> Result<()> + Send,
) -> Result<Exported> {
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
            entries.push((
                KINDS_IN_ORDER
                    .iter()
                    .position(|known| known.as_bytes() == config.kind)
                    .unwrap_or(KINDS_IN_ORDER.len()),
                Json::Object(fields),
            ));
        }
        Ok(())
    })?;
    entries.sort_by_key(|(rank, _)| *rank);
    entries.iter().try_for_each(|(_, entry)| emit(entry))?;
    Ok(Exported {
        scanned,
        warnings: entries.is_empty().then(|| "No config entry matches.".into()).into_iter().collect(),
    })
}
