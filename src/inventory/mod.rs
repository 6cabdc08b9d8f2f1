//! What is really alive, according to a scheduler or to the gossip pool.

mod draft;
mod json;
mod lines;
mod read;
mod request;
mod snapshot;

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

pub(crate) use self::request::{InventoryFile, InventoryRequest};
use crate::{
    consul::{
        name_table::{Id, Table},
        registrars::Owner,
    },
    text::Text,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Pods,
    Allocs,
    Tasks,
    Nodes,
    Services,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What the inventories say of something. Of two sightings, the greater is the one that keeps more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sighting {
    #[default]
    NotCovered,
    NotListed,
    /// A pod of that name is listed, with another UID.
    Replaced,
    /// Listed as ended, perhaps with a time by which it had.
    Finished(Option<Timestamp>),
    Alive,
}

#[derive(Default)]
struct Listed {
    sighting: Sighting,
    /// Empty if it is unknown, or if the name is listed with several.
    uid: Box<[u8]>,
}

#[derive(Default)]
struct Namespace;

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

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::TakenForTitle { line } = self;
        write!(f, "line {line} was taken for a title")
    }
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

    fn add(&mut self, namespace: Option<&str>, name: &str, uid: &str, sighting: Sighting) {
        let namespace = namespace.map(|namespace| self.namespaces.entry((), namespace.as_bytes()));
        let id = self.entries.entry(namespace.filter(|_| self.kind == Some(Kind::Pods)), name.as_bytes());
        let listed = &mut self.entries[id];
        let is_only_uid = listed.sighting == Sighting::NotCovered || *listed.uid == *uid.as_bytes();
        *listed = Listed {
            sighting: listed.sighting.max(sighting),
            uid: if is_only_uid { uid.as_bytes().into() } else { Box::default() },
        };
    }

    fn saw_time(&mut self, time: Option<Timestamp>) {
        self.newest = self.newest.max(time);
    }

    /// The sighting, and whether the name is listed at all.
    fn find(&self, namespace: Option<&[u8]>, name: &[u8], uid: &[u8], is_complete: bool) -> (Sighting, bool) {
        let within = match namespace.map(|namespace| self.namespaces.find((), namespace)) {
            Some(None) => {
                return (if is_complete { Sighting::NotListed } else { Sighting::NotCovered }, false);
            }
            within => within.flatten(),
        };
        match self.entries.find(within, name).map(|id| &self.entries[id]) {
            None => (Sighting::NotListed, false),
            Some(listed)
                if !uid.is_empty() && !listed.uid.is_empty() && !uid.eq_ignore_ascii_case(&listed.uid) =>
            {
                (Sighting::Replaced, true)
            }
            Some(listed) => (listed.sighting, true),
        }
    }
}

#[derive(Default)]
pub(crate) struct Inventories {
    pub all: Vec<Inventory>,
    /// The pod lists cover every namespace, also those in which they show no pod.
    pub is_complete: bool,
    /// What they were read from.
    pub request: InventoryRequest,
}

/// Asks the inventories about a snapshot's records, and counts what each one shares with it.
pub(crate) struct Inquiry<'a> {
    inventories: &'a Inventories,
    /// For each inventory: the records of its kind, and those of them that it lists.
    pub counts: Vec<(u64, u64)>,
}

impl<'a> Inquiry<'a> {
    pub fn new(inventories: &'a Inventories) -> Self {
        Self { inventories, counts: vec![(0, 0); inventories.all.len()] }
    }

    /// The thing is listed if any of its `names` is.
    fn ask(&mut self, kind: Kind, namespace: Option<&[u8]>, names: &[&[u8]], uid: &[u8]) -> Sighting {
        let of_kind = self
            .inventories
            .all
            .iter()
            .zip(&mut self.counts)
            .filter(|(inventory, _)| inventory.kind() == kind);
        let answers = of_kind.filter_map(|(inventory, (asked, listed))| {
            let (sighting, is_listed) = names
                .iter()
                .map(|name| inventory.find(namespace, name, uid, self.inventories.is_complete))
                .max()?;
            (*asked, *listed) = (*asked + 1, *listed + u64::from(is_listed));
            Some(sighting)
        });
        answers.max().unwrap_or_default()
    }

    pub fn owner(&mut self, owner: Owner<'_>) -> Sighting {
        match owner {
            Owner::Pod(pod) => self.ask(Kind::Pods, Some(pod.namespace), &[pod.name], pod.uid),
            Owner::Alloc(id) => self.ask(Kind::Allocs, None, &[id], b""),
            Owner::Task(id) => self.ask(Kind::Tasks, None, &[id], b""),
        }
    }

    pub fn node(&mut self, name: &[u8]) -> Sighting {
        self.ask(Kind::Nodes, None, &[name], b"")
    }

    pub fn service(&mut self, names: &[&[u8]]) -> Sighting {
        self.ask(Kind::Services, None, names, b"")
    }
}

/// Whether a pod's phase or status says that it has ended for good. `Error` may be between restarts.
fn is_ended_pod(status: &str) -> bool {
    ["Succeeded", "Failed", "Completed"].iter().any(|ended| status.eq_ignore_ascii_case(ended))
}

fn ended_if(has_ended: bool, time: Option<Timestamp>) -> Sighting {
    if has_ended { Sighting::Finished(time) } else { Sighting::Alive }
}
