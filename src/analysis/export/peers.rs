//! A `peers.json`, with which servers that have lost their quorum are told who they are.

use serde::Serialize;

use super::Exported;
use crate::{
    archive::{meta::Server, source::Source},
    consul::{
        rules::quorum::{Standing, standing},
        state::{CatalogDetail, Parts, State},
    },
    error::{Error, Result},
    hint::Setting,
    scan::pass::Pass,
    units::some_of,
};

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Peer {
    /// Under raft protocol 2, a server is only its address.
    Address(String),
    Identified {
        id: String,
        address: String,
        non_voter: bool,
    },
}

pub(crate) fn peers(
    source: &Source,
    without: &[String],
    only_healthy: bool,
) -> Result<(Vec<Peer>, Exported)> {
    let mut parts = Parts { catalog: CatalogDetail::Outline, ..Parts::default() };
    let (State { catalog, .. }, scanned) = State::read(Pass::open_consul(source)?, &mut parts)?;
    // A wrong list can split a cluster in two, so none is made from a file that is in doubt.
    scanned.require_intact()?;
    let all = source.servers(scanned.meta.as_ref());
    let describe = |server: &Server| format!("{} at {}", server.id, server.address);
    if all.is_empty() {
        return Err(Error::invalid("the file names no servers")
            .hint("Give an archive or a data directory: a bare state.bin has no membership."));
    }
    let is_named = |server: &Server, name: &str| {
        name.eq_ignore_ascii_case(&server.id)
            || name == server.address
            || server.address.rsplit_once(':').is_some_and(|(host, _)| host == name)
    };
    for name in without {
        let problem = match all.iter().filter(|server| is_named(server, name.trim())).count() {
            0 => "matches no server",
            1 => continue,
            _ => "matches several servers",
        };
        return Err(Error::invalid(format!("{name} {problem}"))
            .about(Setting::WithoutServer)
            .hint(format!("They are: {}.", some_of(all.iter().map(describe), 9))));
    }
    let (mut kept, mut warnings) = (Vec::new(), Vec::new());
    for server in all.iter().filter(|server| !without.iter().any(|name| is_named(server, name.trim()))) {
        let trouble = match standing(server, all, &catalog) {
            Standing::Healthy => None,
            Standing::Failed(_) => Some("had failed"),
            Standing::Replaced(_) => Some("was replaced under another ID"),
            Standing::Missing => Some("is not in the catalog"),
        };
        warnings.extend(trouble.map(|trouble| {
            format!(
                "{} {}, which {trouble}.",
                if only_healthy { "Left out" } else { "Still listed:" },
                describe(server)
            )
        }));
        kept.extend(Some(server).filter(|_| trouble.is_none() || !only_healthy));
    }
    if !kept.iter().any(|server| server.is_voter()) {
        return Err(Error::invalid("no voter would be left, and a server refuses such a peers.json")
            .hint("Leave out fewer servers."));
    }
    let has_ids = all.iter().any(|server| server.id != server.address);
    let peer = |server: &Server| match has_ids {
        true => Peer::Identified {
            id: server.id.clone(),
            address: server.address.clone(),
            non_voter: !server.is_voter(),
        },
        false => Peer::Address(server.address.clone()),
    };
    Ok((kept.into_iter().map(peer).collect(), Exported { scanned, warnings }))
}
