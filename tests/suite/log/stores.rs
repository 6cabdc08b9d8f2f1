//! Log stores read, damaged and written with code of the tests' own.

use std::{collections::BTreeMap, fs, ops::Range, path::Path};

use rmpv::Value;

use crate::support::{Desk, sample, state::gunzip};

pub const PAGE: usize = 4096;
pub const RAFT_DB: &str = "data/raft/raft.db";

/// Every file below a folder, by its path from there.
pub fn files_below(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in folder.read_dir().unwrap().flatten() {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            for (path, bytes) in files_below(&entry.path()) {
                files.insert(format!("{name}/{path}"), bytes);
            }
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

/// Files whose names end in `.gz` are unpacked.
pub fn copy_folder(from: &Path, desk: &Desk, to: &str) {
    for (path, bytes) in files_below(from) {
        match path.strip_suffix(".gz") {
            Some(path) => desk.put(&format!("{to}/{path}"), gunzip(&bytes)),
            None => desk.put(&format!("{to}/{path}"), bytes),
        };
    }
}

/// The sample as a data directory called `data`.
pub fn unpacked(name: &str) -> Desk {
    let desk = Desk::new();
    copy_folder(Path::new(&sample(&format!("raft-log/{name}"))), &desk, "data");
    desk
}

/// A data directory from `testdata/cases`, in a folder of its own name.
pub fn unpacked_case(name: &str) -> Desk {
    let desk = Desk::new();
    let packed = gunzip(&fs::read(sample(&format!("cases/{name}.tar.gz"))).unwrap());
    tar::Archive::new(&packed[..]).unpack(desk.path("")).unwrap();
    // This file would stop a start a week after the case was made.
    let _ = fs::remove_file(desk.path(name).join("server_metadata.json"));
    desk
}

pub fn number(bytes: &[u8], at: usize, width: usize) -> usize {
    bytes[at..at + width].iter().rev().fold(0, |sum, &byte| sum << 8 | usize::from(byte))
}

/// An entry of a `raft.db`.
pub struct Stored {
    pub index: u64,
    /// Where its leaf starts in the file, and where its value is.
    pub leaf: usize,
    pub value: Range<usize>,
}

/// The leaf, key and value of each pair below a page.
fn pairs(file: &[u8], page: usize, found: &mut Vec<(usize, Range<usize>, Range<usize>)>) {
    let start = page * PAGE;
    for element in (0..number(file, start + 10, 2)).map(|at| start + 16 + 16 * at) {
        if number(file, start + 8, 2) == 1 {
            pairs(file, number(file, element + 8, 8), found);
        } else {
            let key = element + number(file, element + 4, 4);
            let value = key + number(file, element + 8, 4);
            found.push((start, key..value, value..value + number(file, element + 12, 4)));
        }
    }
}

pub struct RaftDb {
    pub bytes: Vec<u8>,
    pub entries: Vec<Stored>,
}

impl RaftDb {
    pub fn read(bytes: Vec<u8>) -> Self {
        let meta = if number(&bytes, 64, 8) > number(&bytes, PAGE + 64, 8) { 0 } else { PAGE };
        let mut buckets = Vec::new();
        pairs(&bytes, number(&bytes, meta + 32, 8), &mut buckets);
        let (_, _, logs) = buckets.into_iter().find(|(_, name, _)| &bytes[name.clone()] == b"logs").unwrap();
        let mut found = Vec::new();
        pairs(&bytes, number(&bytes, logs.start, 8), &mut found);
        let stored = |(leaf, key, value): (usize, Range<usize>, Range<usize>)| Stored {
            index: u64::from_be_bytes(bytes[key].try_into().unwrap()),
            leaf,
            value,
        };
        let entries = found.into_iter().map(stored).collect();
        Self { bytes, entries }
    }

    fn entry(&self, index: u64) -> &Stored {
        self.entries.iter().find(|entry| entry.index == index).unwrap()
    }

    /// The first and last index in the leaf that has `index`.
    pub fn leaf_of(&self, index: u64) -> (u64, u64) {
        let leaf = self.entry(index).leaf;
        let indexes: Vec<u64> =
            self.entries.iter().filter(|entry| entry.leaf == leaf).map(|entry| entry.index).collect();
        (indexes[0], indexes[indexes.len() - 1])
    }

    /// Zeroes the leaf that has `index`, as a bad sector would. Returns the indexes that are lost.
    pub fn zero_leaf(&mut self, index: u64) -> (u64, u64) {
        let leaf = self.entry(index).leaf;
        self.bytes[leaf..leaf + PAGE].fill(0);
        self.leaf_of(index)
    }

    /// Leaves a sound file that lacks the last entry in the leaf of `index`. Returns that entry's index.
    pub fn drop_entry_near(&mut self, index: u64) -> u64 {
        let count = self.entry(index).leaf + 10;
        self.bytes[count] -= 1;
        self.leaf_of(index).1
    }

    /// The type byte of an entry's command, and the bytes after it.
    pub fn command(&mut self, index: u64) -> &mut [u8] {
        let value = self.entry(index).value.clone();
        let data = self.raft_entries().remove(&index).unwrap().data;
        let start = self.bytes[value.clone()].windows(data.len()).position(|window| window == data).unwrap();
        &mut self.bytes[value.start + start..][..data.len()]
    }

    pub fn raft_entries(&self) -> BTreeMap<u64, RaftEntry> {
        let read = |stored: &Stored| {
            let value: Value = rmpv::decode::read_value(&mut &self.bytes[stored.value.clone()]).unwrap();
            let bytes = |key: &str| value[key].as_slice().unwrap_or_default().to_vec();
            let entry = RaftEntry {
                term: value["Term"].as_u64().unwrap(),
                kind: value["Type"].as_u64().unwrap(),
                data: bytes("Data"),
                extensions: bytes("Extensions"),
            };
            (stored.index, entry)
        };
        self.entries.iter().map(read).collect()
    }
}

#[derive(Clone)]
pub struct RaftEntry {
    pub term: u64,
    pub kind: u64,
    pub data: Vec<u8>,
    pub extensions: Vec<u8>,
}

fn push_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// A raft-wal segment with a commit after each entry. Returns where each entry's frame starts too.
pub fn segment(entries: &BTreeMap<u64, RaftEntry>) -> (Vec<u8>, BTreeMap<u64, usize>) {
    let first = *entries.keys().next().unwrap();
    let mut file: Vec<u8> =
        [0x58eb_6b0d, first, 0, 1].iter().flat_map(|field: &u64| field.to_le_bytes()).collect();
    let mut offsets = BTreeMap::new();
    let mut committed = 0;
    for (&index, entry) in entries {
        let mut payload = Vec::new();
        for field in [index, entry.term, entry.kind] {
            push_varint(&mut payload, field);
        }
        for field in [&entry.data, &entry.extensions] {
            push_varint(&mut payload, field.len() as u64);
            payload.extend(field);
        }
        // Go's zero time.
        payload.extend(b"\x01\0\0\0\0\0\0\0\0\0\0\0\0\xff\xff");
        offsets.insert(index, file.len());
        file.extend([1, 0, 0, 0]);
        file.extend((payload.len() as u32).to_le_bytes());
        file.extend(payload);
        file.resize(file.len().next_multiple_of(8), 0);
        let checksum = crc32c::crc32c(&file[committed..]);
        file.extend([3, 0, 0, 0]);
        file.extend(checksum.to_le_bytes());
        committed = file.len();
    }
    file.extend([0; PAGE]);
    (file, offsets)
}
