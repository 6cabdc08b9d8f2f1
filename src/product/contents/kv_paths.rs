//! Folds the generated parts of keys, but not the name of a folder that may turn out to be large.
//!
//! A snapshot has its keys in order, so those of one folder come in a row. They are held back until the
//! folder ends or has proved large. Only then is it known under which path they count.

use crate::{
    base::{key_prefix, name_pattern::push_pattern, names},
    memory::{load::Load, load_groups::LoadGroups},
};

/// How many segments below the prefix are followed when no depth is given.
const MAX_SEGMENTS: usize = 12;

/// What holds under a fiftieth of all is not opened, nor listed apart from its folder.
pub(super) const SLIGHT: u64 = 50;

/// A folder with this many keys keeps its name for now, so no more are ever held back.
const MAX_HELD: usize = 256;

/// With more folders than this that look like mounts, they are something else.
const MAX_MOUNTS: usize = 2000;

/// A secret store keeps each engine and each auth method in a folder that is named by a UUID.
pub(super) fn is_mount(folder: &[u8]) -> bool {
    let parent = key_prefix::parent(folder);
    let name = folder[parent.len()..].strip_suffix(b"/");
    matches!(key_prefix::segments(parent).last(), Some(b"logical/" | b"auth/"))
        && name.and_then(names::uuid).is_some()
}

pub(super) struct KvPaths {
    pub prefix: Vec<u8>,
    /// The depth of the rows, in segments below the prefix.
    pub depth: Option<usize>,
    /// The loads, by path, with the prefix. Unless there is a depth, a folder counts all that is in it.
    pub groups: LoadGroups,
    pub total: Load,
    /// The latest folder that keeps its name.
    kept: Vec<u8>,
    /// The folder whose keys are held back, and those keys.
    open: Vec<u8>,
    held: Vec<(Vec<u8>, Load)>,
    mounts: usize,
    /// Room for one path at a time.
    path: Vec<u8>,
}

impl KvPaths {
    /// `depth` counts segments from the start of a key, the prefix's included.
    pub fn new(prefix: &[u8], depth: Option<usize>) -> Self {
        Self {
            prefix: prefix.into(),
            depth: depth.map(|depth| depth.saturating_sub(key_prefix::depth(prefix))),
            groups: LoadGroups::default(),
            total: Load::default(),
            kept: Vec::new(),
            open: Vec::new(),
            held: Vec::new(),
            mounts: 0,
            path: Vec::new(),
        }
    }

    pub fn has_mounts(&self) -> bool {
        self.mounts <= MAX_MOUNTS
    }

    /// Appends the pattern of the segment that follows `path`.
    pub fn push_folded(path: &mut Vec<u8>, segment: &[u8]) {
        if path.last().is_none_or(|&last| last == b'/') {
            return push_pattern(path, segment);
        }
        // The prefix ends inside this segment, so its digits are no number of their own.
        let start = path.len();
        push_pattern(path, &[b"-", segment].concat());
        path.remove(start);
    }

    /// Makes the key's path. Returns the end of the first folder whose name that loses.
    fn fold(&mut self, key: &[u8]) -> Option<usize> {
        self.path.clone_from(&self.prefix);
        let mut end = self.prefix.len();
        let mut first_folded = None;
        for segment in key_prefix::segments(&key[end..]).take(self.depth.unwrap_or(MAX_SEGMENTS)) {
            let start = self.path.len();
            end += segment.len();
            let is_folder = segment.ends_with(b"/");
            if is_folder && self.kept.starts_with(&key[..end]) {
                self.path.extend(segment);
                continue;
            }
            Self::push_folded(&mut self.path, segment);
            if !is_folder || self.path[start..] == *segment {
                continue;
            }
            if self.has_mounts() && is_mount(&key[..end]) {
                self.mounts += 1;
                self.kept = key[..end].into();
                self.path.clone_from(&self.kept);
                first_folded = None;
            } else {
                first_folded.get_or_insert(end);
            }
        }
        first_folded
    }

    fn count_path(&mut self, load: &Load) {
        let mut end = self.prefix.len();
        if self.depth.is_some() || self.path.len() == end {
            return self.groups.add(&self.path, load);
        }
        for segment in key_prefix::segments(&self.path[end..]) {
            end += segment.len();
            self.groups.add(&self.path[..end], load);
        }
    }

    /// The total only grows, so a folder that is slight now will be slight at the end too.
    fn release_held(&mut self) {
        let held = std::mem::take(&mut self.held);
        let bytes: u64 = held.iter().map(|(_, load)| load.bytes).sum();
        let is_large = held.len() >= MAX_HELD
            || bytes >= self.total.bytes / SLIGHT
            || held.len() as u64 >= self.total.records / SLIGHT;
        if is_large {
            self.kept.clone_from(&self.open);
        }
        for (key, load) in held {
            if is_large {
                self.place(&key, &load);
            } else {
                self.fold(&key);
                self.count_path(&load);
            }
        }
    }

    fn place(&mut self, key: &[u8], load: &Load) {
        while !self.held.is_empty() && (!key.starts_with(&self.open) || self.held.len() >= MAX_HELD) {
            self.release_held();
        }
        if self.held.is_empty() {
            let Some(end) = self.fold(key) else { return self.count_path(load) };
            self.open.clear();
            self.open.extend(&key[..end]);
        }
        self.held.push((key.into(), *load));
    }

    pub fn add(&mut self, key: &[u8], load: &Load) {
        if key.starts_with(&self.prefix) {
            self.total += load;
            self.place(key, load);
        }
    }

    /// Call it after the last key.
    pub fn finish(&mut self) {
        while !self.held.is_empty() {
            self.release_held();
        }
    }
}
