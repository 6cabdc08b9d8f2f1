//! Finds the prefixes that fill the key-value store.

use std::collections::BTreeMap;

use super::ranking::{OwnerRow, Ranking};
use crate::{
    analysis::memory::model::Model,
    consul::{
        key_prefix,
        name_pattern::push_pattern,
        state::{load::Load, load_groups::LoadGroups},
    },
    text::Text,
};

/// How many segments below the prefix are followed when no depth is given.
const MAX_SEGMENTS: usize = 12;

/// A folder is opened when one thing in it holds a quarter of its bytes.
const DOMINANT: u64 = 4;

/// What holds under a fiftieth of all bytes is not opened, nor listed apart from its folder.
const SLIGHT: u64 = 50;

pub(super) struct KvTally {
    prefix: Vec<u8>,
    depth: Option<usize>,
    /// By pattern below the prefix. A folder ends in `/` and counts all that is in it.
    groups: LoadGroups,
    total: Load,
    pattern: Vec<u8>,
}

type Children<'a> = BTreeMap<&'a [u8], Vec<(&'a [u8], &'a Load)>>;

impl KvTally {
    /// `depth` counts segments from the start of a key, the prefix's included.
    pub fn new(prefix: &[u8], depth: Option<usize>) -> Self {
        let depth = depth.map(|depth| depth.saturating_sub(key_prefix::depth(prefix)));
        Self {
            prefix: prefix.into(),
            depth,
            groups: LoadGroups::default(),
            total: Load::default(),
            pattern: Vec::new(),
        }
    }

    pub fn add(&mut self, key: &[u8], load: &Load) {
        let Some(below) = key.strip_prefix(&self.prefix[..]) else { return };
        self.total += load;
        self.pattern.clear();
        for segment in key_prefix::segments(below).take(self.depth.unwrap_or(MAX_SEGMENTS)) {
            if self.pattern.is_empty() && self.prefix.last().is_some_and(|&last| last != b'/') {
                // It is only the end of a segment, so its digits are no number of their own.
                push_pattern(&mut self.pattern, &[b"-", segment].concat());
                self.pattern.remove(0);
            } else {
                push_pattern(&mut self.pattern, segment);
            }
            if self.depth.is_none() {
                self.groups.add(&self.pattern, load);
            }
        }
        if self.depth.is_some() || below.is_empty() {
            self.groups.add(&self.pattern, load);
        }
    }

    pub fn ranking(&self, most: usize, model: Option<&Model>) -> Ranking {
        let rows = self.rows().into_iter().map(|(name, load)| OwnerRow::new(Text(name), &load, model));
        Ranking::new(rows, &self.total, self.groups.shortfall, most, model)
    }

    /// Rows that share no key with each other.
    fn rows(&self) -> Vec<(Vec<u8>, Load)> {
        let mut rows = Vec::new();
        if self.depth.is_some() {
            rows.extend(self.groups.iter().map(|(path, load)| (path.to_vec(), *load)));
        } else {
            let mut children = Children::new();
            for (path, load) in self.groups.iter() {
                children.entry(key_prefix::parent(path)).or_default().push((path, load));
            }
            for (path, load) in children.remove(&b""[..]).unwrap_or_default() {
                self.descend(path, load, &children, &mut rows);
            }
        }
        rows.into_iter().map(|(path, load)| ([&self.prefix[..], &path].concat(), load)).collect()
    }

    fn descend(&self, path: &[u8], load: &Load, children: &Children<'_>, rows: &mut Vec<(Vec<u8>, Load)>) {
        let inside = children.get(path).map_or(&[][..], Vec::as_slice);
        // A folder with one thing in it is better named by that thing, however small it is.
        let is_notable = |child: &Load| child.bytes == load.bytes || child.bytes >= self.total.bytes / SLIGHT;
        if !inside.iter().any(|(_, child)| is_notable(child) && child.bytes >= load.bytes / DOMINANT) {
            return rows.push((path.to_vec(), *load));
        }
        let mut rest = *load;
        for (child_path, child) in inside.iter().filter(|(_, child)| is_notable(child)) {
            self.descend(child_path, child, children, rows);
            rest = rest.without(child);
        }
        if rest.records > 0 {
            rows.push(([path, b" (the rest)"].concat(), rest));
        }
    }
}
