//! What tells one cluster's snapshots from another's, in a few hundred bytes.

use std::collections::BTreeSet;

use super::{
    any::{Item, View},
    consul::{
        entry::Entry,
        state::{Analysis, Parts, Seen, State},
        tables::RecordType,
        views::{on_demand::CaConfig, register::CatalogPart, row::Row},
    },
    nomad,
};
use crate::format::{scan::pass::Scanned, wire::cursor::Cursor};

/// The nodes with the lowest digests are kept, so two snapshots of a cluster keep mostly the same ones.
const NODES_KEPT: usize = 32;

const NOMAD_CLUSTER_TYPE: &str = "ClusterMetadata";

/// Each is the digest of a name or an ID.
#[derive(Clone, Default)]
pub(crate) struct ClusterMarks {
    /// That of Consul's CA, or Nomad's own. Federated datacenters share one.
    cluster_id: Option<u64>,
    datacenter: Option<u64>,
    servers: BTreeSet<u64>,
    nodes: BTreeSet<u64>,
}

/// `None` for an empty text.
fn digest(text: &[u8]) -> Option<u64> {
    let mut digest = crc64fast::Digest::new();
    digest.write(text);
    (!text.is_empty()).then(|| digest.sum64())
}

fn nomad_cluster_id(body: &[u8]) -> Option<u64> {
    let mut id = None;
    let read = Cursor::new(body).fields(|cursor, key| {
        if key != b"ClusterID" {
            return cursor.pass();
        }
        id = digest(cursor.text()?);
        Ok(())
    });
    read.ok().and(id)
}

/// `None` unless both have some.
fn overlap(ours: &BTreeSet<u64>, theirs: &BTreeSet<u64>) -> Option<bool> {
    (!ours.is_empty() && !theirs.is_empty()).then(|| !ours.is_disjoint(theirs))
}

impl ClusterMarks {
    fn add_node(&mut self, id: &[u8]) {
        self.nodes.extend(digest(id));
        if self.nodes.len() > NODES_KEPT {
            self.nodes.pop_last();
        }
    }

    pub fn visit_entry(&mut self, entry: &Entry<'_>) {
        match entry.row {
            Row::Register(register) if register.node.scope.peer.is_empty() => {
                if register.part() == CatalogPart::Node {
                    self.add_node(register.node.id);
                } else if register.service.is_some_and(|service| service.is_server()) {
                    self.datacenter = digest(register.node.datacenter).or(self.datacenter);
                }
            }
            Row::Other if entry.record_type() == RecordType::CA_CONFIG => {
                let config: CaConfig<'_> = entry.record.deserialize().unwrap_or_default();
                self.cluster_id = digest(config.cluster_id.0);
            }
            _ => {}
        }
    }

    pub fn visit_item(&mut self, item: &Item<'_>) {
        match &item.view {
            View::Consul(entry) => self.visit_entry(entry),
            View::Nomad(nomad::Type::NODE, node) => self.add_node(node.id),
            View::Nomad(kind, _) if kind.descriptor().is_some_and(|of| of.name == NOMAD_CLUSTER_TYPE) => {
                self.cluster_id = nomad_cluster_id(item.record.body());
            }
            View::Nomad(..) | View::Vault(_) => {}
        }
    }

    /// Call it after the last record.
    pub fn finish(&mut self, scanned: &Scanned) {
        for server in scanned.meta.iter().flat_map(|meta| meta.servers()) {
            self.servers.extend(digest(server.id.as_bytes()));
        }
    }

    /// A clone keeps the original's ID and nodes, and only its servers tell it apart.
    pub fn share_no_server(&self, other: &Self) -> bool {
        overlap(&self.servers, &other.servers) == Some(false)
    }

    /// Whether something shows that the two are of different clusters: their datacenters, their IDs or,
    /// without IDs, that they share neither a server nor a node.
    pub fn differ_from(&self, other: &Self) -> bool {
        if self.datacenter.zip(other.datacenter).is_some_and(|(ours, theirs)| ours != theirs) {
            return true;
        }
        if let (Some(ours), Some(theirs)) = (self.cluster_id, other.cluster_id) {
            return ours != theirs;
        }
        let overlaps = [overlap(&self.servers, &other.servers), overlap(&self.nodes, &other.nodes)];
        overlaps.contains(&Some(false)) && !overlaps.contains(&Some(true))
    }
}

impl Analysis for ClusterMarks {
    fn parts(&self) -> Parts {
        Parts::default()
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, _: &State) {
        self.visit_entry(seen.entry);
    }
}
