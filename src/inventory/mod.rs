//! What is really alive, according to a scheduler or to the gossip pool.

mod draft;
mod item;
mod json;
mod lines;
mod lookup;
mod read;
mod request;
mod snapshot;
mod table;

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

pub(crate) use self::{
    lookup::{Answer, Likeness, Place, Sighting},
    request::{InventoryFile, InventoryRequest},
};
use crate::{
    consul::name_table::{Id, Table},
    text::Text,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Pods,
    Allocs,
    Tasks,
    Containers,
    Nodes,
    Services,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One thing as an inventory shows it. What it doesn't show is empty.
#[derive(Clone, Copy)]
struct Entry<'a> {
    namespace: Option<&'a str>,
    name: &'a str,
    uid: &'a str,
    host: &'a str,
    /// With spaces between them.
    addresses: &'a str,
    sighting: Sighting,
}

impl<'a> Entry<'a> {
    fn named(name: &'a str, sighting: Sighting) -> Self {
        Self { namespace: None, name, uid: "", host: "", addresses: "", sighting }
    }
}

/// What is kept of the entries of one name. A detail is empty if it is unknown, or if they differ in it.
#[derive(Default)]
struct Listed {
    sighting: Sighting,
    uid: Box<[u8]>,
    host: Option<Id<Host>>,
    addresses: Box<[u8]>,
}

#[derive(Default)]
struct Namespace;

#[derive(Default)]
struct Host;

/// A Marathon app.
pub(crate) struct App {
    pub id: String,
    pub wanted: u64,
    pub running: u64,
    /// Its back-off settings, by Marathon's names.
    pub backoff: Vec<(&'static str, f64)>,
}

/// A choice that was made in reading an inventory, and that its user should check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Note {
    TakenForTitle { line: u64 },
}

#[derive(Default)]
pub(crate) struct Inventory {
    /// The file, for people.
    pub name: Text,
    /// `None` only while it is being read.
    kind: Option<Kind>,
    namespaces: Table<(), Namespace>,
    /// Only pods are named within their namespace.
    entries: Table<Option<Id<Namespace>>, Listed>,
    /// The nodes on which it shows anything.
    hosts: Table<(), Host>,
    /// Marathon's tasks by their host, a space, and a port or an address of their own.
    endpoints: Table<(), Sighting>,
    /// The host whose containers it lists.
    pub docker_host: Option<String>,
    /// The latest time that it mentions.
    pub newest: Option<Timestamp>,
    /// When its file was last written.
    pub saved: Option<Timestamp>,
    pub apps: Vec<App>,
    pub notes: Vec<Note>,
}

impl Inventory {
    pub fn kind(&self) -> Kind {
        self.kind.unwrap_or(Kind::Pods)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn namespaces(&self) -> impl Iterator<Item = &[u8]> {
        self.namespaces.iter().map(|(id, _)| self.namespaces.name(id))
    }

    /// The entries of a list of nodes: name, address and whether it is alive. The address is as the
    /// list has it, with a port in a table, and empty in a plain list.
    pub fn members(&self) -> impl Iterator<Item = (&[u8], &[u8], bool)> {
        let entries = self.entries.iter();
        entries.map(|(id, listed)| {
            (self.entries.name(id), &*listed.addresses, listed.sighting == Sighting::Alive)
        })
    }

    /// Whether it says where its entries run.
    pub fn shows_nodes(&self) -> bool {
        self.hosts.len() > 0
    }

    fn add(&mut self, entry: &Entry<'_>) {
        let namespace = entry.namespace.map(|namespace| self.namespaces.entry((), namespace.as_bytes()));
        let host = (!entry.host.is_empty()).then(|| self.hosts.entry((), entry.host.as_bytes()));
        let within = if self.kind == Some(Kind::Pods) { namespace } else { None };
        let id = self.entries.entry(within, entry.name.as_bytes());
        let listed = &mut self.entries[id];
        let (uid, addresses) = (entry.uid.as_bytes(), entry.addresses.as_bytes());
        if listed.sighting == Sighting::NotCovered {
            *listed = Listed { sighting: entry.sighting, uid: uid.into(), host, addresses: addresses.into() };
            return;
        }
        listed.sighting = listed.sighting.max(entry.sighting);
        if *listed.uid != *uid {
            listed.uid = Box::default();
        }
        if listed.host != host || *listed.addresses != *addresses {
            listed.host = None;
            listed.addresses = Box::default();
        }
    }

    /// `spot` is a port of the host, or an address of the task's own.
    fn add_endpoint(&mut self, host: &str, spot: &str, sighting: Sighting) {
        if host.is_empty() || spot.is_empty() {
            return;
        }
        for host in [host.as_bytes(), lookup::short_host(host.as_bytes())] {
            let id = self.endpoints.entry((), &[host, b" ", spot.as_bytes()].concat());
            self.endpoints[id] = self.endpoints[id].max(sighting);
        }
    }

    fn saw_time(&mut self, time: Option<Timestamp>) {
        self.newest = self.newest.max(time);
    }
}

#[derive(Default)]
pub(crate) struct Inventories {
    pub all: Vec<Inventory>,
    /// The pod lists cover every namespace, also those in which they show no pod.
    pub is_complete: bool,
    /// No cluster but those of the lists registers anything in this datacenter.
    pub is_only_cluster: bool,
}

/// Whether a pod's phase or status says that it has ended for good. `Error` may be between restarts.
fn is_ended_pod(status: &str) -> bool {
    ["Succeeded", "Failed", "Completed"].iter().any(|ended| status.eq_ignore_ascii_case(ended))
}

fn ended_if(has_ended: bool, time: Option<Timestamp>) -> Sighting {
    if has_ended { Sighting::Finished(time) } else { Sighting::Alive }
}
