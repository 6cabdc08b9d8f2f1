//! Writes a `raft.db` or a `wal-meta.db` in one go.
//!
//! The file has two equal meta pages, an empty list of free pages, the leaves in order, the branches
//! above them, and last the root with the two buckets. Only each leaf's first index stays in memory.

use std::{
    collections::BTreeMap,
    fs::File,
    io,
    io::{BufWriter, Seek, Write},
    path::Path,
};

use super::{
    bolt,
    bolt::{BRANCH, ELEMENT, FREELIST, HEADER, LEAF, MAGIC, META, VERSION},
    entry::LogEntry,
    store::{LOGS, SETTINGS},
};

const PAGE: usize = 4096;
const FREELIST_PAGE: u64 = 2;
const INDEX_BYTES: usize = size_of::<u64>();
const MAX_CHILDREN: usize = (PAGE - HEADER) / (ELEMENT + INDEX_BYTES);
/// The flags of a leaf's element.
const IS_VALUE: u32 = 0;
const IS_BUCKET: u32 = 1;

#[derive(Clone, Copy)]
struct Child {
    first_index: u64,
    page: u64,
}

/// The pairs of a leaf that is being filled.
#[derive(Default)]
struct Leaf {
    /// The lengths of each key and its value.
    lengths: Vec<(usize, usize)>,
    pairs: Vec<u8>,
}

impl Leaf {
    fn push(&mut self, key: &[u8], value: &[u8]) {
        self.lengths.push((key.len(), value.len()));
        self.pairs.extend_from_slice(key);
        self.pairs.extend_from_slice(value);
    }

    fn page_bytes(&self) -> usize {
        HEADER + self.lengths.len() * ELEMENT + self.pairs.len()
    }

    /// The page after its header. An element gives its key's place as the distance from itself.
    fn body(&self, flags: u32) -> Vec<u8> {
        let mut body = Vec::with_capacity(self.page_bytes());
        let mut key_start = self.lengths.len() * ELEMENT;
        for &(key_length, value_length) in &self.lengths {
            let distance = key_start - body.len();
            for field in [flags, distance as u32, key_length as u32, value_length as u32] {
                body.extend(field.to_le_bytes());
            }
            key_start += key_length + value_length;
        }
        body.extend_from_slice(&self.pairs);
        body
    }
}

fn branch_body(children: &[Child]) -> Vec<u8> {
    let mut body = Vec::new();
    for (at, child) in children.iter().enumerate() {
        let distance = children.len() * ELEMENT + at * INDEX_BYTES - body.len();
        body.extend((distance as u32).to_le_bytes());
        body.extend((INDEX_BYTES as u32).to_le_bytes());
        body.extend(child.page.to_le_bytes());
    }
    for child in children {
        body.extend(child.first_index.to_be_bytes());
    }
    body
}

fn meta_body(root: u64, pages: u64, transaction: u64) -> Vec<u8> {
    let (flags, sequence) = (0, 0);
    let mut body = Vec::new();
    for field in [MAGIC, VERSION, PAGE as u32, flags] {
        body.extend(field.to_le_bytes());
    }
    for field in [root, sequence, FREELIST_PAGE, pages, transaction] {
        body.extend(field.to_le_bytes());
    }
    body.extend(bolt::fnv1a(&body).to_le_bytes());
    body
}

/// The keys and values of a bucket that is small enough for one leaf.
pub(super) type Pairs = BTreeMap<Vec<u8>, Vec<u8>>;

/// A bucket's value: its root page, and a sequence of 0.
fn bucket(root: u64) -> Vec<u8> {
    [root.to_le_bytes(), [0; 8]].concat()
}

pub(crate) struct BoltWriter {
    out: BufWriter<File>,
    next_page: u64,
    leaf: Leaf,
    /// The last of them is the one that is being filled, if that has any pairs.
    leaves: Vec<Child>,
}
impl BoltWriter {
    pub fn create(path: &Path) -> io::Result<Self> {
        let mut out = BufWriter::with_capacity(256 << 10, File::create_new(path)?);
        // The meta pages are written last.
        out.write_all(&[0; 2 * PAGE])?;
        let mut writer = Self { out, next_page: FREELIST_PAGE, leaf: Leaf::default(), leaves: Vec::new() };
        writer.write_page(FREELIST, 0, &[])?;
        Ok(writer)
    }

    /// Returns its ID.
    fn write_page(&mut self, kind: u16, elements: usize, body: &[u8]) -> io::Result<u64> {
        let id = self.next_page;
        let pages = (HEADER + body.len()).div_ceil(PAGE);
        self.out.write_all(&id.to_le_bytes())?;
        self.out.write_all(&kind.to_le_bytes())?;
        self.out.write_all(&(elements as u16).to_le_bytes())?;
        self.out.write_all(&(pages as u32 - 1).to_le_bytes())?;
        self.out.write_all(body)?;
        self.out.write_all(&[0; PAGE][..pages * PAGE - HEADER - body.len()])?;
        self.next_page += pages as u64;
        Ok(id)
    }

    fn write_leaf(&mut self, flags: u32) -> io::Result<u64> {
        let leaf = std::mem::take(&mut self.leaf);
        self.write_page(LEAF, leaf.lengths.len(), &leaf.body(flags))
    }

    /// Entries must come in the order of their indexes.
    pub fn append(&mut self, entry: &LogEntry<'_>) -> io::Result<()> {
        let mut encoded = Vec::with_capacity(entry.data.len() + 64);
        entry.encode_for_bolt(&mut encoded);
        self.append_encoded(entry.index, &encoded)
    }

    pub(super) fn append_encoded(&mut self, index: u64, encoded: &[u8]) -> io::Result<()> {
        let would_fit = self.leaf.page_bytes() + ELEMENT + INDEX_BYTES + encoded.len() <= PAGE;
        if !would_fit && !self.leaf.lengths.is_empty() {
            self.write_leaf(IS_VALUE)?;
        }
        if self.leaf.lengths.is_empty() {
            self.leaves.push(Child { first_index: index, page: self.next_page });
        }
        self.leaf.push(&index.to_be_bytes(), encoded);
        Ok(())
    }

    /// The children are shared out evenly, because Bolt takes no branch with a single child.
    fn write_branches(&mut self, children: &[Child]) -> io::Result<Vec<Child>> {
        let count = children.len().div_ceil(MAX_CHILDREN);
        let mut branches = Vec::new();
        for at in 0..count {
            let group = &children[at * children.len() / count..(at + 1) * children.len() / count];
            let page = self.write_page(BRANCH, group.len(), &branch_body(group))?;
            branches.push(Child { first_index: group[0].first_index, page });
        }
        Ok(branches)
    }

    pub fn finish(self) -> io::Result<()> {
        self.finish_with(&Pairs::new())
    }

    /// Ends a `raft.db`, whose `settings` hold the server's term and vote.
    pub(super) fn finish_with(mut self, settings: &Pairs) -> io::Result<()> {
        let mut logs = self.write_leaf(IS_VALUE)?;
        let mut level = std::mem::take(&mut self.leaves);
        while level.len() > 1 {
            level = self.write_branches(&level)?;
            logs = level[0].page;
        }
        let settings = self.write_bucket(settings)?;
        self.write_root([(SETTINGS, settings), (LOGS, logs)])
    }

    /// Writes a small bucket, and returns its page.
    pub(super) fn write_bucket(&mut self, pairs: &Pairs) -> io::Result<u64> {
        for (key, value) in pairs {
            self.leaf.push(key, value);
        }
        self.write_leaf(IS_VALUE)
    }

    /// Ends the file. The buckets' names must be in order.
    pub(super) fn write_root(mut self, buckets: [(&[u8], u64); 2]) -> io::Result<()> {
        for (name, page) in buckets {
            self.leaf.push(name, &bucket(page));
        }
        let root = self.write_leaf(IS_BUCKET)?;
        let pages = std::mem::take(&mut self.next_page);
        self.out.rewind()?;
        for transaction in 0..2 {
            self.write_page(META, 0, &meta_body(root, pages, transaction))?;
        }
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;

    use super::*;
    use crate::format::raftlog::LogStore;

    #[test]
    fn logs_of_every_depth_read_back() {
        let data = |index: u64| vec![index as u8; if index % 1000 == 7 { 20_000 } else { 2100 }];
        // One entry fills a leaf, so these have no branch, one level of them, and two.
        for count in [0, 1, 2, MAX_CHILDREN as u64, MAX_CHILDREN as u64 + 1, 2000] {
            let folder = tempfile::tempdir().unwrap();
            let mut writer = BoltWriter::create(&folder.path().join("raft.db")).unwrap();
            for index in 1..=count {
                writer.append(&LogEntry::command(index, 2, data(index).into())).unwrap();
            }
            writer.finish().unwrap();
            let mut read = 0;
            let condition = LogStore::find(folder.path()).unwrap().read(&mut |write| {
                read += 1;
                assert!(write.entry.index == read && write.entry.data == data(read));
                ControlFlow::Continue(())
            });
            let condition = condition.unwrap();
            assert_eq!((read, condition.faults, condition.free_bytes), (count, Vec::new(), 0));
        }
    }
}
