//! What is really alive, according to a scheduler or to the gossip pool.

mod draft;
mod item;
mod json;
pub(crate) mod limits;
mod lines;
mod lookup;
pub(crate) mod pages;
mod read;
pub(crate) mod request;
mod table;
mod yaml;

use bstr::ByteSlice;
use jiff::{SignedDuration, Timestamp};

pub(crate) use self::{
    lookup::{Likeness, Reply, Sighting, Whereabouts},
    request::{InventoryFile, InventoryRequest},
};
use super::owner::InventoryKind;
use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding},
        hint::{Hint, Setting},
        name_table::{Id, NameTable},
        text::{Safe, Text},
        units,
    },
    format::archive::meta::Meta,
};

/// A file that was saved this shortly before the snapshot counts as saved with it.
const SAME_MOMENT: SignedDuration = SignedDuration::from_mins(1);

/// One thing as an inventory shows it. What it doesn't show is empty.
#[derive(Clone, Copy)]
struct Sighted<'a> {
    namespace: Option<&'a str>,
    name: &'a str,
    uid: &'a str,
    host: &'a str,
    /// The addresses, with spaces between them.
    addresses: &'a str,
    sighting: Sighting,
}

impl<'a> Sighted<'a> {
    fn named(name: &'a str, sighting: Sighting) -> Self {
        Self { namespace: None, name, uid: "", host: "", addresses: "", sighting }
    }
}

/// What is kept of the entries of one name. A detail is empty if it is unknown, or if they differ in it.
#[derive(Default)]
struct ListedEntry {
    sighting: Sighting,
    uid: Box<[u8]>,
    host: Option<Id<SeenHost>>,
    addresses: Box<[u8]>,
}

#[derive(Default)]
struct Namespace;

#[derive(Default)]
struct SeenHost;

/// An agent as a list of members shows it. What the list lacks is empty.
pub(crate) struct GossipMember<'a> {
    pub name: &'a [u8],
    pub id: &'a [u8],
    /// The address, which has a port in a table.
    pub address: &'a [u8],
    pub is_alive: bool,
}

/// A Marathon app.
pub(crate) struct App {
    pub id: String,
    pub wanted: u64,
    pub running: u64,
    /// The app's back-off settings, by Marathon's names.
    pub backoff: Vec<(&'static str, f64)>,
}

/// A choice that was made in reading an inventory, and that its user should check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReadingNote {
    TakenForTitle {
        line: u64,
    },
    /// A table shows a pod as `Completed`, and it is taken to be alive.
    PhaseNotShown,
}

#[derive(Default)]
pub(crate) struct Inventory {
    /// The file, for people.
    pub name: Text,
    /// The kind of list, which is `None` only while it is being read.
    kind: Option<InventoryKind>,
    namespaces: NameTable<(), Namespace>,
    /// The listed things. Only pods are named within their namespace.
    entries: NameTable<Option<Id<Namespace>>, ListedEntry>,
    /// The nodes on which it shows anything.
    hosts: NameTable<(), SeenHost>,
    /// Marathon's tasks by their host, a space, and a port or an address of their own.
    endpoints: NameTable<(), Sighting>,
    /// The host whose containers it lists.
    pub docker_host: Option<String>,
    /// The latest time that it mentions.
    pub newest: Option<Timestamp>,
    /// When its file was last written.
    pub saved: Option<Timestamp>,
    /// How much it is known to show in full.
    pub covers: Covers,
    /// snaptool has fetched it itself, after it took or opened the snapshot.
    pub is_fetched: bool,
    pub apps: Vec<App>,
    pub agent_pods: Vec<limits::AgentPod>,
    pub notes: Vec<ReadingNote>,
}

impl Inventory {
    /// An empty list of allocations, which a scheduler's snapshot fills. That has every namespace.
    pub fn of_allocations(name: Text) -> Self {
        Self { name, kind: Some(InventoryKind::Allocs), ..Self::default() }
    }

    pub fn add_allocation(&mut self, id: &[u8], has_ended: bool, modified: Option<Timestamp>) {
        self.add(&Sighted::named(&id.to_str_lossy(), ended_if(has_ended, modified)));
    }
    /// The same list, of which the user says that it covers at least so much.
    pub fn covering(self, covers: Covers) -> Self {
        Self { covers: self.covers.max(covers), ..self }
    }

    pub fn kind(&self) -> InventoryKind {
        self.kind.unwrap_or(InventoryKind::Pods)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn namespaces(&self) -> impl Iterator<Item = &[u8]> {
        self.namespaces.iter().map(|(id, _)| self.namespaces.name(id))
    }

    /// The members in a list of nodes.
    pub fn members(&self) -> impl Iterator<Item = GossipMember<'_>> {
        self.entries.iter().map(|(id, listed)| GossipMember {
            name: self.entries.name(id),
            id: &listed.uid,
            address: &listed.addresses,
            is_alive: listed.sighting == Sighting::Alive,
        })
    }

    /// Refuses a list that was made before the snapshot, since it lacks whatever has started in between.
    pub fn require_no_older(&self, snapshot: Option<&Meta>) -> Result<()> {
        let (Some(saved), Some(taken)) = (self.saved, snapshot.and_then(Meta::time)) else { return Ok(()) };
        if taken.duration_since(saved) <= SAME_MOMENT {
            return Ok(());
        }
        let (name, saved, taken) = (&self.name, units::time(saved), units::time(taken));
        let message =
            format!("{name} is older than the snapshot: it was written at {saved}, and that at {taken}");
        Err(Error::invalid(message).about(Setting::Inventory).suggest(Hint::FetchAgain))
    }

    /// What the user should check about the way in which the list was read or made.
    pub fn doubts(&self) -> Vec<Finding> {
        let (name, mut doubts) = (&self.name, Vec::new());
        for note in &self.notes {
            let message = match note {
                ReadingNote::TakenForTitle { line } => {
                    format!("In {name}, line {line} was taken for a title.")
                }
                ReadingNote::PhaseNotShown => format!(
                    "{name} shows pods as Completed, and they are kept: a running pod looks the same between \
                     two restarts. `kubectl get pods -A -o json` tells them apart."
                ),
            };
            doubts.push(Finding::note(Code::InventoryInDoubt, message));
        }
        if let [only] = self.namespaces().collect::<Vec<_>>()[..]
            && self.kind() == InventoryKind::Allocs
            && self.covers == Covers::Namespaces
        {
            let message = format!(
                "{name} shows only the namespace {}. A registration doesn't name the namespace of its \
                 allocation, so the allocations of any other may look dead.",
                Safe(only)
            );
            doubts.push(Finding::note(Code::OneNomadNamespace, message).fixed_by(Hint::FetchAllNamespaces));
        }
        doubts
    }

    /// Whether the list says where its entries run.
    pub fn shows_nodes(&self) -> bool {
        self.hosts.len() > 0
    }

    fn add(&mut self, entry: &Sighted<'_>) {
        let namespace = entry.namespace.map(|namespace| self.namespaces.entry((), namespace.as_bytes()));
        let host = (!entry.host.is_empty()).then(|| self.hosts.entry((), entry.host.as_bytes()));
        let within = if self.kind == Some(InventoryKind::Pods) { namespace } else { None };
        let id = self.entries.entry(within, entry.name.as_bytes());
        let listed = &mut self.entries[id];
        let (uid, addresses) = (entry.uid.as_bytes(), entry.addresses.as_bytes());
        if listed.sighting == Sighting::NotCovered {
            *listed =
                ListedEntry { sighting: entry.sighting, uid: uid.into(), host, addresses: addresses.into() };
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

/// How much the lists of what runs are known to show in full. Each level includes the earlier ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Covers {
    /// A list may be filtered, cut or old. What it lacks is dead only with a second sign.
    #[default]
    Unknown,
    /// A list has everything in the namespaces that it shows.
    Namespaces,
    /// A list has everything in its cluster.
    Cluster,
    /// No cluster but those of the lists registers anything in this datacenter.
    Datacenter,
}

#[derive(Default)]
pub(crate) struct Inventories {
    pub all: Vec<Inventory>,
}

impl Inventories {
    pub fn has_pod_list(&self) -> bool {
        self.of_pods().next().is_some()
    }

    pub fn of_pods(&self) -> impl Iterator<Item = &Inventory> {
        self.all.iter().filter(|inventory| inventory.kind() == InventoryKind::Pods)
    }
}

/// Whether a pod's phase says that it has ended for good. `Completed` and `Error` are no phases: kubectl
/// prints them for a container that has exited, also while its pod waits to start it again.
fn is_ended_pod(phase: &str) -> bool {
    ["Succeeded", "Failed"].iter().any(|ended| phase.eq_ignore_ascii_case(ended))
}

fn ended_if(has_ended: bool, time: Option<Timestamp>) -> Sighting {
    if has_ended { Sighting::Finished(time) } else { Sighting::Alive }
}
