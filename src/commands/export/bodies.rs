//! The catalog, the config entries and the manual virtual IPs, as bodies for Consul's API.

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
        "Left out {}: servers' own services, serfHealth checks and peers' rows, which Consul makes itself.",
        counted(left_out, "record")
    );
    let omissions = Vec::from_iter((left_out > 0).then(|| super::left_out(message)));
    Ok(Exported { scanned, omissions })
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
    for (_, entry) in &entries {
        emit(entry)?;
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
