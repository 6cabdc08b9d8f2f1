//! The catalog, the config entries and the manual virtual IPs, as bodies for Consul's API.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::{Exported, left_out, walk};
use crate::{
    base::{
        error::{Error, Result},
        hint::{Hint, Setting},
        names::{Scope, folded, same_name},
        text::Text,
        units::counted,
    },
    format::archive::source::Source,
    product::consul::{
        api_body,
        tables::RecordType,
        views::{on_demand::VirtualIp, row::Row},
    },
};

/// Gives `emit` one body for each node, instance and check, in an order in which they can be registered.
/// With `names`, only those of these services and their sidecars.
pub(crate) fn services(
    source: &Source,
    names: &[Vec<u8>],
    mut emit: impl FnMut(&Json) -> Result<()> + Send,
) -> Result<Exported> {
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
        emit(&api_body::body(entry)?)
    })?;
    if !names.is_empty() && wanted.is_empty() {
        scanned.require_intact()?;
        let error = Error::invalid("matches nothing in this snapshot").about(Setting::Service);
        return Err(error.suggest(Hint::ListServices));
    }
    let message = format!(
        "The export leaves out {} that Consul makes itself: servers' own services, serfHealth checks and \
         peers' rows.",
        counted(left_out, "record")
    );
    let omissions = Vec::from_iter((left_out > 0).then(|| super::left_out(message)));
    Ok(Exported { scanned, omissions })
}

/// The services of which a resolver names a subset.
fn subset_owners(resolver: &Json) -> impl Iterator<Item = &str> {
    let failovers = resolver["Failover"].as_object().into_iter().flat_map(|by_subset| by_subset.values());
    let targets = failovers.clone().filter_map(|failover| failover["Targets"].as_array()).flatten();
    let rules = failovers.chain(targets).chain([&resolver["Redirect"]]);
    rules.filter(|rule| rule["ServiceSubset"].is_string()).filter_map(|rule| rule["Service"].as_str())
}

/// The places of the entries in their order, except that a resolver follows those whose subsets it names.
fn with_subsets_first(entries: &[Json]) -> Vec<usize> {
    let resolvers = entries.iter().enumerate().filter(|(_, entry)| entry["Kind"] == "service-resolver");
    let by_name: BTreeMap<&str, usize> =
        resolvers.filter_map(|(place, entry)| Some((entry["Name"].as_str()?, place))).collect();
    let (mut order, mut is_met) = (Vec::new(), vec![false; entries.len()]);
    for first in 0..entries.len() {
        let mut waiting = if is_met[first] { Vec::new() } else { vec![first] };
        while let Some(&place) = waiting.last() {
            is_met[place] = true;
            let mut needed = subset_owners(&entries[place]).filter_map(|name| by_name.get(name));
            match needed.find(|&&other| !is_met[other]) {
                Some(&other) => waiting.push(other),
                None => order.extend(waiting.pop()),
            }
        }
    }
    order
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
        if let Row::ConfigEntry(config) = entry.row
            && fits(kind, config.kind)
            && fits(name, config.name)
            && !api_body::is_derived_kind(config.kind)
        {
            entries.push((api_body::config_rank(config.kind), api_body::body(entry)?));
        }
        Ok(())
    })?;
    entries.sort_by_key(|(rank, _)| *rank);
    let entries: Vec<Json> =
        entries.into_iter().map(|(_, entry)| api_body::for_config_write(entry)).collect();
    for place in with_subsets_first(&entries) {
        emit(&entries[place])?;
    }
    let omissions = if entries.is_empty() { vec![left_out("No config entry matches.")] } else { Vec::new() };
    Ok(Exported { scanned, omissions })
}

/// Gives `emit` the scope and the body for each service that has manual virtual IPs.
pub(crate) fn manual_ips(
    source: &Source,
    mut emit: impl FnMut(Scope<'_>, &Json) -> Result<()> + Send,
) -> Result<Exported> {
    let mut omissions = vec![left_out("No service has a manual virtual IP.")];
    let scanned = walk(source, |entry| {
        if entry.record_type() != RecordType::VIRTUAL_IP {
            return Ok(());
        }
        let row: VirtualIp<'_> = entry.record.deserialize()?;
        let ((scope, name), addresses) = (row.owner(), row.manual_ips.iter().map(|ip| Text::from(ip.0)));
        if row.manual_ips.is_empty() {
            return Ok(());
        }
        omissions.clear();
        emit(scope, &json!({"Service": Text::from(name), "ManualVIPs": Vec::from_iter(addresses)}))
    })?;
    Ok(Exported { scanned, omissions })
}
