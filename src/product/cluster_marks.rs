//! What tells one cluster's snapshots from another's, in a few hundred bytes.

use std::collections::BTreeSet;

use crate::format::{archive::digests::crc64, scan::pass::Scanned};

/// The nodes with the lowest digests are kept, so two snapshots of a cluster keep mostly the same ones.
const NODES_KEPT: usize = 32;

/// Each is the digest of a name or an ID.
#[derive(Clone, Default)]
pub(crate) struct ClusterMarks {
    /// The cluster's own ID, or that of its CA. Federated datacenters share one.
    cluster_id: Option<u64>,
    datacenter: Option<u64>,
    servers: BTreeSet<u64>,
    nodes: BTreeSet<u64>,
}

/// The digest of a mark, or `None` for an empty text.
fn digest(text: &[u8]) -> Option<u64> {
    let mut digest = crc64();
    digest.update(text);
    (!text.is_empty()).then(|| digest.finalize())
}

/// Whether two sets of marks share one, or `None` unless both have some.
fn overlap(ours: &BTreeSet<u64>, theirs: &BTreeSet<u64>) -> Option<bool> {
    (!ours.is_empty() && !theirs.is_empty()).then(|| !ours.is_disjoint(theirs))
}

impl ClusterMarks {
    pub fn set_cluster_id(&mut self, id: &[u8]) {
        self.cluster_id = digest(id);
    }

    pub fn set_datacenter(&mut self, name: &[u8]) {
        self.datacenter = digest(name).or(self.datacenter);
    }

    pub fn add_node(&mut self, id: &[u8]) {
        self.nodes.extend(digest(id));
        if self.nodes.len() > NODES_KEPT {
            self.nodes.pop_last();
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
