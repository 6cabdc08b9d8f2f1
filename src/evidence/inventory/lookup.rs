//! What one inventory says of one thing in a snapshot.

use bstr::ByteSlice;
use jiff::Timestamp;

use super::{Covers, Inventory, ListedEntry};
use crate::{
    base::names::same_name,
    evidence::owner::{ContainerName, Endpoint, InventoryKind, Owner, Pod},
};

/// What an inventory says of something. Of two sightings, the greater is the one that keeps more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sighting {
    #[default]
    NotCovered,
    NotListed,
    /// A pod of that name is listed, with another UID, or else with another address on another node.
    Replaced,
    /// Listed as ended, perhaps with a time by which it had.
    Finished(Option<Timestamp>),
    Alive,
}

impl Sighting {
    pub fn is_dead(self) -> bool {
        matches!(self, Self::NotListed | Self::Replaced | Self::Finished(_))
    }

    /// Whether a list that may be filtered, cut or old merely lacks it. A namesake with another UID may be
    /// older, or another cluster's.
    pub fn is_mere_absence(self, covers: Covers) -> bool {
        matches!(self, Self::NotListed | Self::Replaced) && covers < Covers::Namespaces
    }

    pub fn is_listed(self) -> bool {
        matches!(self, Self::Replaced | Self::Finished(_) | Self::Alive)
    }
}

/// How far a listed thing is known to be the very one in the snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Likeness {
    None,
    /// Another cluster may have a pod of that name.
    Name,
    /// The name and the node agree.
    Place,
    /// An ID agrees that no other cluster has.
    Id,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reply {
    pub sighting: Sighting,
    pub likeness: Likeness,
}

impl Reply {
    fn unlike(sighting: Sighting) -> Self {
        Self { sighting, likeness: Likeness::None }
    }

    fn by_id(listed: Option<Sighting>) -> Self {
        match listed {
            Some(sighting) => Self { sighting, likeness: Likeness::Id },
            None => Self::unlike(Sighting::NotListed),
        }
    }
}

/// Where an instance is registered. A token is nowhere, and has every part empty.
#[derive(Clone, Copy, Default)]
pub(crate) struct Whereabouts<'a> {
    pub node: &'a [u8],
    pub node_address: &'a [u8],
    /// The scheduler's name for the node that it runs on, where that is known.
    pub scheduler_node: &'a [u8],
    pub address: &'a [u8],
}

/// `web-1` for `web-1.example.com`. An address has no short form.
pub(super) fn short_host(host: &[u8]) -> &[u8] {
    match host.split_once_str(".") {
        Some((first, _)) if !first.iter().all(u8::is_ascii_digit) => first,
        _ => host,
    }
}

fn same_host(a: &[u8], b: &[u8]) -> bool {
    same_name(a, b) || same_name(short_host(a), b) || same_name(a, short_host(b))
}

/// Docker names a container's own host after the first twelve digits of its ID.
fn is_container_id(host: &[u8]) -> bool {
    host.len() == 12 && host.iter().all(u8::is_ascii_hexdigit)
}

impl ListedEntry {
    /// A table shows only one address of a pod that has both families.
    fn has_other_address(&self, address: &[u8]) -> bool {
        let is_v6 = |address: &[u8]| address.contains(&b':');
        let mut comparable =
            self.addresses.fields_with(|c| c == ' ').filter(|own| is_v6(own) == is_v6(address));
        match comparable.next() {
            Some(own) => !address.is_empty() && !own.eq_ignore_ascii_case(address),
            None => false,
        }
    }
}

impl Inventory {
    fn sighting(&self, name: &[u8]) -> Option<Sighting> {
        self.entries.find(None, name).map(|id| self.entries[id].sighting)
    }

    fn compare_pod(&self, listed: &ListedEntry, pod: Pod<'_>, place: Whereabouts<'_>) -> Reply {
        if pod.has_other_uid(&listed.uid) {
            return Reply::unlike(Sighting::Replaced);
        }
        if !pod.uid.is_empty() && !listed.uid.is_empty() {
            return Reply { sighting: listed.sighting, likeness: Likeness::Id };
        }
        let Some(host) = listed.host.filter(|_| !place.scheduler_node.is_empty()) else {
            return Reply { sighting: listed.sighting, likeness: Likeness::Name };
        };
        let host = self.hosts.name(host);
        let is_same_node = same_name(host, place.scheduler_node) || same_name(host, place.node);
        let has_other_address = listed.has_other_address(place.address);
        if !is_same_node && has_other_address {
            return Reply::unlike(Sighting::Replaced);
        }
        let likeness = if !is_same_node && listed.addresses.is_empty() {
            // It may be that pod under a node name of Consul's own, or a namesake somewhere else.
            Likeness::None
        } else if is_same_node && !has_other_address {
            Likeness::Place
        } else {
            Likeness::Name
        };
        Reply { sighting: listed.sighting, likeness }
    }

    fn look_up_pod(&self, pod: Pod<'_>, place: Whereabouts<'_>) -> Reply {
        let Some(namespace) = self.namespaces.find((), pod.namespace) else {
            return Reply::unlike(if self.covers >= Covers::Cluster {
                Sighting::NotListed
            } else {
                Sighting::NotCovered
            });
        };
        match self.entries.find(Some(namespace), pod.name) {
            Some(id) => self.compare_pod(&self.entries[id], pod, place),
            None => Reply::unlike(Sighting::NotListed),
        }
    }

    fn look_up_endpoint(&self, endpoint: Endpoint<'_>, place: Whereabouts<'_>) -> Reply {
        let mut best = None;
        for host in [endpoint.host, place.node, place.node_address] {
            for spot in [endpoint.port, place.address] {
                if let Some(id) = self.endpoints.find((), &[host, b" ", spot].concat()) {
                    best = best.max(Some(self.endpoints[id]));
                }
            }
        }
        Reply::by_id(best)
    }

    fn look_up_container(&self, container: ContainerName<'_>, place: Whereabouts<'_>) -> Option<Reply> {
        let host = self.docker_host.as_deref()?.as_bytes();
        let is_on_node = same_host(host, place.node) || host == place.node_address;
        // Registrator uses its own container's ID, unless it shares the host's network or name.
        let is_on_host = same_host(host, container.host) || is_container_id(container.host) && is_on_node;
        is_on_host.then(|| Reply::by_id(self.sighting(container.name)))
    }

    /// What the list says of an owner, or `None` if a list like this one could not show such an owner.
    pub fn look_up(&self, owner: Owner<'_>, place: Whereabouts<'_>) -> Option<Reply> {
        match (self.kind(), owner) {
            (InventoryKind::Pods, Owner::Pod(pod)) => Some(self.look_up_pod(pod, place)),
            (own, Owner::Id(kind, id)) if own == kind => Some(Reply::by_id(self.sighting(id))),
            (InventoryKind::Tasks, Owner::Endpoint(endpoint)) if self.endpoints.len() > 0 => {
                Some(self.look_up_endpoint(endpoint, place))
            }
            (InventoryKind::Containers, Owner::Container(container)) => {
                self.look_up_container(container, place)
            }
            _ => None,
        }
    }

    /// Whether it lists a pod of that name with that very UID.
    pub fn has_pod(&self, pod: Pod<'_>) -> bool {
        self.look_up_pod(pod, Whereabouts::default()).likeness == Likeness::Id
    }

    /// Looks a thing up. This is for a list of nodes or services. The thing is listed if any of its names is.
    pub fn look_up_names(&self, names: &[&[u8]]) -> Sighting {
        names.iter().filter_map(|name| self.sighting(name)).max().unwrap_or(Sighting::NotListed)
    }

    /// Whether it shows anything on that node.
    pub fn knows_node(&self, place: Whereabouts<'_>) -> bool {
        let is_named = |host: &[u8]| !host.is_empty() && self.hosts.find((), host).is_some();
        match self.kind() {
            InventoryKind::Pods => is_named(place.node) || is_named(place.scheduler_node),
            InventoryKind::Tasks => is_named(place.node) || is_named(place.node_address),
            // The user has named the host, and a list of names stands for the whole datacenter.
            InventoryKind::Containers | InventoryKind::Nodes | InventoryKind::Services => true,
            _ => is_named(place.node),
        }
    }
}
