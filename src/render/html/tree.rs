//! The tree that the treemap draws: types, their owners, and below a key prefix its folders.

use std::collections::BTreeMap;

use serde::Serialize;

use super::table::clip;
use crate::{
    base::units::{bytes, counted, percent, share},
    commands::inspect::Inspection,
    product::{
        any::AnyProduct,
        contents::{
            TypeRow,
            ranking::{OwnerRow, Owners},
        },
        request::OwnerKind,
    },
    render::inspect::{owner_name, the_rest},
};

#[derive(Default)]
struct Tile {
    name: String,
    records: u64,
    /// What one of its records is called.
    noun: &'static str,
    /// A service is counted by these instead.
    instances: Option<u64>,
    bytes: u64,
    memory: u64,
    children: Vec<Tile>,
}

/// A tile as the script gets it. Its figures are in words already, so that they are those of the tables.
#[derive(Serialize)]
pub(super) struct Labelled {
    name: String,
    count: Option<String>,
    bytes: TileMeasure,
    memory: Option<TileMeasure>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<Labelled>,
}

/// An amount of bytes, the same in words, and its share.
#[derive(Serialize)]
struct TileMeasure(u64, String, String);

impl TileMeasure {
    fn new(part: u64, whole: u64) -> Self {
        Self(part, bytes(part), percent(share(part, whole)))
    }
}

fn noun_of(kind: OwnerKind) -> &'static str {
    match kind {
        OwnerKind::Kv => "key",
        OwnerKind::Session => "session",
        OwnerKind::Token => "token",
        _ => "record",
    }
}

impl Tile {
    fn new(name: &str, noun: &'static str, records: u64, bytes: u64, memory: Option<u64>) -> Self {
        Self { name: clip(name), noun, records, bytes, memory: memory.unwrap_or(0), ..Self::default() }
    }

    fn of_owner(name: &str, noun: &'static str, owner: &OwnerRow) -> Self {
        Self::new(name, noun, owner.count, owner.bytes, owner.memory_bytes)
    }

    /// Adds a child for what the others leave.
    fn fill(mut self, name: &str) -> Self {
        let left = |part: fn(&Self) -> u64| part(&self).saturating_sub(self.children.iter().map(part).sum());
        let memory = Some(left(|tile| tile.memory));
        let rest = Self::new(name, self.noun, left(|tile| tile.records), left(|tile| tile.bytes), memory);
        // Rounding leaves a few bytes of memory over.
        if !self.children.is_empty() && (rest.bytes > 0 || rest.memory > 4096) {
            self.children.push(rest);
        }
        self
    }

    fn add_path(&mut self, path: &str, owner: &OwnerRow, depth: usize) {
        let Some((folder, rest)) = path.split_once('/').filter(|(_, rest)| !rest.is_empty() && depth > 0)
        else {
            self.children.push(Self::of_owner(path.trim_start(), self.noun, owner));
            return;
        };
        let name = clip(&format!("{folder}/"));
        let known = self.children.iter().position(|child| child.name == name && !child.children.is_empty());
        let at = known.unwrap_or(self.children.len());
        if known.is_none() {
            self.children.push(Self { name, noun: self.noun, ..Self::default() });
        }
        let folder = &mut self.children[at];
        folder.add_path(rest, owner, depth - 1);
    }

    /// Gives each folder below this one its total: the one that a table has, or else that of its tiles.
    fn add_up_folders(&mut self, path: &str, totals: &BTreeMap<String, &OwnerRow>) {
        for folder in self.children.iter_mut().filter(|child| !child.children.is_empty()) {
            let path = format!("{path}{}", folder.name);
            folder.add_up_folders(&path, totals);
            let sum = |part: fn(&Self) -> u64| folder.children.iter().map(part).sum();
            (folder.records, folder.bytes, folder.memory) = match totals.get(&path) {
                Some(total) => (total.count, total.bytes, total.memory_bytes.unwrap_or(0)),
                None => (sum(|tile| tile.records), sum(|tile| tile.bytes), sum(|tile| tile.memory)),
            };
            *folder = std::mem::take(folder).fill("the rest");
        }
    }

    fn with_owners(mut self, kind: OwnerKind, owners: &Owners, most: usize) -> Self {
        let Some(ranking) = owners.0.get(&kind) else { return self };
        self.noun = noun_of(kind);
        // The row for the rest stands for the owners after the last, so it holds only if all are shown.
        // A folder's total has those owners already.
        let is_flat = ranking.folders.is_empty() && kind != OwnerKind::Job;
        let rest = if ranking.top.len() <= most && is_flat { the_rest(ranking) } else { None };
        for owner in ranking.top.iter().take(most).chain(&rest) {
            let name = owner_name(owner);
            if matches!(kind, OwnerKind::Kv | OwnerKind::Job) {
                self.add_path(&name, owner, 6);
                continue;
            }
            let mut tile = Self::of_owner(&name, self.noun, owner);
            tile.instances = owner.health.map(|health| health.healthy + health.critical);
            if owner.copies_bytes > 0 {
                let copies = Some(owner.copies_bytes);
                tile.children.push(Self::new("copies of its list of sidecars", self.noun, 0, 0, copies));
            }
            self.children.push(tile.fill("its instances, sidecars and checks"));
        }
        if matches!(kind, OwnerKind::Kv | OwnerKind::Job) {
            // A job's folder is its namespace.
            let namespaces = owners.0.get(&OwnerKind::Namespace).into_iter().flat_map(|ranking| &ranking.top);
            let mut totals: BTreeMap<_, _> = namespaces.map(|row| (format!("{}/", row.name), row)).collect();
            totals.extend(ranking.folders.iter().map(|row| (row.name.to_string(), row)));
            self.add_up_folders("", &totals);
        }
        self.fill(if kind == OwnerKind::Service { "nodes and the rest" } else { "the rest" })
    }

    /// A share of memory is one of the whole peak, as everywhere on the page.
    fn labelled(self, inspection: &Inspection) -> Labelled {
        let count = match self.instances {
            Some(instances @ 1..) => Some(counted(instances, "instance")),
            _ => (self.records > 0).then(|| counted(self.records, self.noun)),
        };
        Labelled {
            name: self.name,
            count,
            bytes: TileMeasure::new(self.bytes, inspection.snapshot.state_bytes),
            memory: inspection
                .restore
                .as_ref()
                .map(|restore| TileMeasure::new(self.memory, restore.peak_rss_bytes)),
            children: self.children.into_iter().map(|child| child.labelled(inspection)).collect(),
        }
    }
}

/// The data of the treemap, with at most `most` owners of each kind.
pub(super) fn tree(inspection: &Inspection, most: usize) -> Labelled {
    let with_owners = |tile: Tile, kind: OwnerKind| tile.with_owners(kind, &inspection.owners, most);
    let of_type = |row: &TypeRow| {
        let tile = Tile::new(&row.name, "record", row.count, row.bytes, row.memory_bytes);
        match row.name.as_str() {
            "Register" => with_owners(tile, OwnerKind::Service),
            "KVS" => with_owners(tile, OwnerKind::Kv),
            "Session" => with_owners(tile, OwnerKind::Session),
            "ACLToken" => with_owners(tile, OwnerKind::Token),
            _ => tile,
        }
    };
    // The idle server is left out. It would cover the map of a small state.
    let memory = inspection.types.iter().map(|row| row.memory_bytes).sum();
    let snapshot = &inspection.snapshot;
    let root = Tile::new("All", "record", snapshot.records, snapshot.state_bytes, memory);
    let root = match inspection.product {
        AnyProduct::Consul => Tile { children: inspection.types.iter().map(of_type).collect(), ..root },
        other => {
            other.conventions().owner_kinds.iter().take(1).fold(root, |root, &kind| with_owners(root, kind))
        }
    };
    root.labelled(inspection)
}
