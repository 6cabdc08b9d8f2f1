//! Finds the prefixes that fill the key-value store.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    kv_paths::{KvPaths, SLIGHT, is_mount},
    ranking::{OwnerRow, Ranking},
};
use crate::{
    base::{key_prefix, name_pattern::pattern},
    memory::{load::Load, model::Model},
};

/// A folder is opened when one thing in it holds a quarter of its bytes.
const DOMINANT: u64 = 4;

/// A generated folder with fewer keys is named in full only if it holds most of the store.
const FEW_KEYS: u64 = 10;

pub(crate) struct KvTally(KvPaths);

type Children<'a> = BTreeMap<&'a [u8], Vec<(&'a [u8], &'a Load)>>;

/// The records and bytes of a folder.
#[derive(Clone, Copy, Default)]
struct Weight {
    records: u64,
    bytes: u64,
}

fn has_generated_name(path: &[u8]) -> bool {
    key_prefix::segments(path).last().is_some_and(|name| pattern(name) != name)
}

/// A row's path and its load.
type PrefixRow = (Vec<u8>, Load);

#[derive(Default)]
struct PrefixRows {
    /// These share no key with each other.
    parts: Vec<PrefixRow>,
    /// The folders that several of those make up.
    folders: Vec<PrefixRow>,
}

impl KvTally {
    /// `depth` counts segments from the start of a key, the prefix's included.
    pub fn new(prefix: &[u8], depth: Option<usize>) -> Self {
        Self(KvPaths::new(prefix, depth))
    }

    pub fn add(&mut self, key: &[u8], load: &Load) {
        self.0.add(key, load);
    }

    pub fn ranking(mut self, most: usize, model: Option<&Model>) -> Ranking {
        self.0.finish();
        self.fold_lesser_folders();
        let PrefixRows { parts, folders } = self.rows();
        let rank = |rows: &[PrefixRow]| {
            let rows = rows.iter().map(|(name, load)| OwnerRow::new(name[..].into(), load, model));
            Ranking::new(rows, &self.0.total, self.0.groups.shortfall, most, model)
        };
        let (ranking, folders) = (rank(&parts), rank(&folders).top);
        let largest = ranking.top.first().into_iter().chain(folders.first()).min_by(|a, b| a.larger_first(b));
        Ranking { largest_part: largest.cloned(), folders, ..ranking }
    }

    fn folder_weights(&self) -> BTreeMap<&[u8], Weight> {
        let mut weights = BTreeMap::<&[u8], Weight>::new();
        for (path, load) in self.0.groups.iter() {
            // With a depth, no group counts what is in another.
            let above = key_prefix::ancestors(path).filter(|_| self.0.depth.is_some());
            for folder in above.chain([path]).filter(|folder| folder.ends_with(b"/")) {
                let weight = weights.entry(folder).or_default();
                weight.records += load.records;
                weight.bytes += load.bytes;
            }
        }
        weights
    }

    fn dominates(&self, folder: Weight, parent: Option<Weight>) -> bool {
        let total = &self.0.total;
        let parent = parent.unwrap_or(Weight { records: total.records, bytes: total.bytes });
        let by_bytes = folder.bytes >= total.bytes / SLIGHT && folder.bytes >= parent.bytes / DOMINANT;
        let by_keys = folder.records >= total.records / SLIGHT && folder.records >= parent.records / DOMINANT;
        (folder.records >= FEW_KEYS && (by_bytes || by_keys)) || folder.bytes > total.bytes / 2
    }

    /// The mounts of a secret store, and the folders above them.
    fn folders_of_mounts(&self) -> BTreeSet<Vec<u8>> {
        let mut folders = BTreeSet::new();
        for (path, _) in self.0.groups.iter().filter(|_| self.0.has_mounts()) {
            let mut above = key_prefix::ancestors(path).chain([path]);
            if let Some(mount) =
                above.find(|folder| is_mount(folder)).filter(|mount| !folders.contains(*mount))
            {
                folders.extend(key_prefix::ancestors(mount).chain([mount]).map(<[u8]>::to_vec));
            }
        }
        folders
    }

    /// Folds the folders that kept their names in the pass, but for those that dominate and for mounts.
    fn fold_lesser_folders(&mut self) {
        let weights = self.folder_weights();
        let mut named_in_full = self.folders_of_mounts();
        for (&folder, &weight) in &weights {
            if self.dominates(weight, weights.get(key_prefix::parent(folder)).copied()) {
                named_in_full.insert(folder.to_vec());
            }
        }
        let prefix = &self.0.prefix;
        self.0.groups.regroup(|path| {
            let mut folded = prefix.clone();
            for segment in key_prefix::segments(path.get(prefix.len()..).unwrap_or_default()) {
                let start = folded.len();
                folded.extend(segment);
                // Below a folder that is folded, no name is in the set.
                if !path.starts_with(&folded) || !named_in_full.contains(&folded) {
                    folded.truncate(start);
                    KvPaths::push_folded(&mut folded, segment);
                }
            }
            folded
        });
    }

    fn rows(&self) -> PrefixRows {
        let KvPaths { prefix, groups, total, .. } = &self.0;
        if self.0.depth.is_some() {
            let parts = groups.iter().map(|(path, load)| (path.to_vec(), *load)).collect();
            return PrefixRows { parts, folders: Vec::new() };
        }
        let mut tree = PrefixTree { children: Children::new(), of_mounts: self.folders_of_mounts(), total };
        let mut top = Vec::new();
        for (path, load) in groups.iter() {
            let parent = key_prefix::parent(path);
            if parent.len() <= prefix.len() {
                top.push((path, load));
            } else {
                tree.children.entry(parent).or_default().push((path, load));
            }
        }
        let mut rows = PrefixRows::default();
        for (path, load) in top {
            tree.descend(path, load, &mut rows);
        }
        rows
    }
}

struct PrefixTree<'a> {
    children: Children<'a>,
    of_mounts: BTreeSet<Vec<u8>>,
    total: &'a Load,
}

impl PrefixTree<'_> {
    /// The things in a folder that get rows of their own. There are none if it is better left closed.
    fn listed_apart(&self, path: &[u8], load: &Load) -> Vec<(&[u8], &Load)> {
        let inside = self.children.get(path).map_or(&[][..], Vec::as_slice);
        // A generated name with only generated keys in it says all that there is to say.
        let is_folded_key = |child: &[u8]| child.ends_with(b">");
        if has_generated_name(path) && inside.iter().all(|(child, _)| is_folded_key(child)) {
            return Vec::new();
        }
        let mut apart = Vec::new();
        let mut is_worth_opening = false;
        for &(child_path, child) in inside {
            // A folder with one thing in it is better named by that thing, however small it is.
            let is_notable = child.bytes == load.bytes || child.bytes >= self.total.bytes / SLIGHT;
            let leads_to_mount = self.of_mounts.contains(child_path);
            is_worth_opening |= leads_to_mount
                || (is_notable && (child.bytes >= load.bytes / DOMINANT || has_generated_name(child_path)));
            if is_notable || leads_to_mount {
                apart.push((child_path, child));
            }
        }
        if is_worth_opening { apart } else { Vec::new() }
    }

    fn descend(&self, path: &[u8], load: &Load, rows: &mut PrefixRows) {
        let apart = self.listed_apart(path, load);
        if apart.is_empty() {
            return rows.parts.push((path.to_vec(), *load));
        }
        // The total of nearly all keys says nothing, nor does one that a single thing makes up.
        let is_nearly_all = |part: &Load, whole: &Load| part.bytes >= whole.bytes - whole.bytes / 10;
        if !is_nearly_all(load, self.total) && !apart.iter().any(|(_, child)| is_nearly_all(child, load)) {
            rows.folders.push((path.to_vec(), *load));
        }
        let mut rest = *load;
        for (child_path, child) in apart {
            self.descend(child_path, child, rows);
            rest = rest.without(child);
        }
        if rest.records > 0 {
            rows.parts.push(([path, b" (the rest)"].concat(), rest));
        }
    }
}
