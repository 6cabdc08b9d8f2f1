//! What the newest state has in the places of the lost rows.

use foldhash::{HashMap, HashSet};

use super::{
    chains::{ChainEntry, Chains},
    kind::UndoKind,
    losses::Losses,
    rows::{Met, RowVersion},
    spool::SpoolPlace,
};
use crate::{
    base::error::Result,
    format::{archive::source::Source, scan::pass::Scanned},
    product::consul::{state::origin::Origin, views::row::Row},
    rewrite::plan::Cluster,
};

#[derive(Clone, Copy)]
pub(super) struct Present {
    pub ordinal: u64,
    pub version: RowVersion,
    /// Where the record is spooled, or `None` for a key, whose version says all.
    pub record: Option<SpoolPlace>,
}

/// The row that has what a lost row claims.
pub(super) struct Claimant {
    pub by: u64,
    pub record: SpoolPlace,
}

#[derive(Default)]
pub(super) struct Newest {
    /// By identity, the lost rows and the holders of links.
    pub present: HashMap<u64, Present>,
    pub claimants: HashMap<u64, Claimant>,
    pub parents: HashSet<u64>,
    /// The discovery chains, which are empty unless config entries go back into a snapshot.
    pub chains: Chains,
    pub origin: Origin,
    /// The IDs of the servers' nodes.
    servers: Vec<String>,
}

/// What the lost rows ask about.
struct LookedFor {
    claims: HashSet<u64>,
    parents: HashSet<u64>,
    has_config_entries: bool,
}

impl Newest {
    pub fn read(source: &Source, losses: &mut Losses<'_>) -> Result<(Self, Scanned)> {
        let lost = || losses.lost.values();
        let wanted = LookedFor {
            claims: lost().filter_map(|lost| Some(lost.claim?.what)).collect(),
            parents: lost().filter_map(|lost| lost.parent).collect(),
            has_config_entries: losses.options.is_for_snapshot
                && lost().any(|lost| lost.kind == UndoKind::ConfigEntry),
        };
        let mut newest = Self::default();
        let scanned = losses.rows.clone().read(source, |met| newest.visit(met, &wanted, losses))?;
        newest.origin.finish(&scanned);
        Ok((newest, scanned))
    }

    fn visit(&mut self, met: &Met<'_, '_>, wanted: &LookedFor, losses: &mut Losses<'_>) -> Result<()> {
        let (entry, rows) = (met.entry, &losses.rows);
        self.origin.visit(entry);
        losses.nodes_of_agents.extend(rows.node_of_agent(entry));
        self.parents.extend(rows.as_parent(entry).filter(|parent| wanted.parents.contains(parent)));
        match entry.row {
            Row::ConfigEntry(_) if wanted.has_config_entries => self.chains.put(ChainEntry::read(entry)?),
            Row::Register(register) if register.service.is_some_and(|service| service.is_server()) => {
                self.servers.push(String::from_utf8_lossy(register.node.id).into());
            }
            _ => {}
        }

        if let Some(claim) = rows.claim(met)
            && wanted.claims.contains(&claim.what)
            && !self.claimants.contains_key(&claim.what)
        {
            self.claimants.insert(
                claim.what,
                Claimant { by: claim.by, record: losses.spool.keep(entry.record.bytes())? },
            );
        }
        if losses.lost.contains_key(&met.identity) || losses.holders.0.contains_key(&met.identity) {
            let record = if UndoKind::of(entry) == Some(UndoKind::Key) {
                None
            } else {
                Some(losses.spool.keep(entry.record.bytes())?)
            };
            let present = Present { ordinal: entry.record.ordinal(), version: met.version, record };
            self.present.insert(met.identity, present);
        }
        Ok(())
    }

    /// A bare state has no membership, so its servers are known only from the catalog.
    pub fn cluster(&self, scanned: &Scanned) -> Cluster {
        let members = scanned.meta.iter().flat_map(|meta| meta.servers());
        let mut servers: Vec<String> = members.map(|server| server.id.clone()).collect();
        if servers.is_empty() {
            servers.extend(self.servers.iter().filter(|id| !id.is_empty()).cloned());
        }
        Cluster { datacenter: self.origin.datacenter.clone(), servers }
    }
}
