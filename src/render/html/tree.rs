//! The tree that the treemap draws: types, their owners, and below a key prefix its folders.

use serde::Serialize;

use super::table::clip;
use crate::{
    analysis::{
        inspect::{
            Inspection, TypeRow,
            ranking::{OwnerRow, Ranking},
        },
        request::OwnerKind,
    },
    render::inspect::{owner_name, the_rest},
    scan::framing::Product,
};

#[derive(Default, Serialize)]
pub(super) struct Tile {
    name: String,
    bytes: u64,
    memory: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<Tile>,
}

impl Tile {
    fn new(name: &str, bytes: u64, memory: Option<u64>) -> Self {
        Self { name: clip(name), bytes, memory: memory.unwrap_or(0), children: Vec::new() }
    }

    /// Adds a child for what the others leave.
    fn fill(mut self, name: &str) -> Self {
        let left =
            |all: u64, part: fn(&Self) -> u64| all.saturating_sub(self.children.iter().map(part).sum());
        let rest =
            Self::new(name, left(self.bytes, |tile| tile.bytes), Some(left(self.memory, |tile| tile.memory)));
        // Rounding leaves a few bytes of memory over.
        if !self.children.is_empty() && (rest.bytes > 0 || rest.memory > 4096) {
            self.children.push(rest);
        }
        self
    }

    fn add_path(&mut self, path: &str, owner: &OwnerRow, depth: usize) {
        let Some((folder, rest)) = path.split_once('/').filter(|(_, rest)| !rest.is_empty() && depth > 0)
        else {
            self.children.push(Self::new(path.trim_start(), owner.bytes, owner.memory_bytes));
            return;
        };
        let name = clip(&format!("{folder}/"));
        let known = self.children.iter().position(|child| child.name == name && !child.children.is_empty());
        let at = known.unwrap_or(self.children.len());
        if known.is_none() {
            self.children.push(Self { name, ..Self::default() });
        }
        let folder = &mut self.children[at];
        folder.bytes += owner.bytes;
        folder.memory += owner.memory_bytes.unwrap_or(0);
        folder.add_path(rest, owner, depth - 1);
    }

    fn with_owners(mut self, kind: OwnerKind, ranking: &Ranking, most: usize) -> Self {
        // The row for the rest stands for the owners after the last, so it holds only if all are shown.
        let rest = if ranking.top.len() <= most { the_rest(ranking) } else { None };
        for owner in ranking.top.iter().take(most).chain(&rest) {
            let name = owner_name(owner);
            if matches!(kind, OwnerKind::Kv | OwnerKind::Job) {
                self.add_path(&name, owner, 6);
                continue;
            }
            let mut tile = Self::new(&name, owner.bytes, owner.memory_bytes);
            if owner.copies_bytes > 0 {
                tile.children.push(Self::new("copies of its list of sidecars", 0, Some(owner.copies_bytes)));
            }
            self.children.push(tile.fill("its instances, sidecars and checks"));
        }
        self.fill(if kind == OwnerKind::Service { "nodes and the rest" } else { "the rest" })
    }
}

/// With at most `most` owners of each kind.
pub(super) fn tree(inspection: &Inspection, most: usize) -> Tile {
    let with_owners = |tile: Tile, kind: OwnerKind| match inspection.owners.0.get(&kind) {
        Some(ranking) => tile.with_owners(kind, ranking, most),
        None => tile,
    };
    let of_type = |row: &TypeRow| {
        let tile = Tile::new(&row.name, row.bytes, row.memory_bytes);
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
    let root = Tile::new("All", inspection.snapshot.state_bytes, memory);
    match inspection.product {
        Product::Consul => Tile { children: inspection.types.iter().map(of_type).collect(), ..root },
        Product::Nomad => with_owners(root, OwnerKind::Job),
        Product::Vault => with_owners(root, OwnerKind::Kv),
    }
}
