//! Reads a BoltDB file without locking or mapping it.
//!
//! Only its two meta pages have checksums. So every offset is checked, and no page is read twice,
//! which bounds the work by the size of the file whatever its pointers say.

use std::{
    collections::BTreeMap,
    fs::File,
    io,
    io::{Read, Seek, SeekFrom},
    ops::ControlFlow,
};

use super::condition::{Fault, MAX_FAULTS};
use crate::format::scan::framing::MAX_RECORD;

pub(super) const MAGIC: u32 = 0xed0c_daed;
pub(super) const VERSION: u32 = 2;
/// The bytes of a page's header, of one of its elements, and of a bucket's header.
pub(super) const HEADER: usize = 16;
pub(super) const ELEMENT: usize = 16;
pub(super) const BUCKET_HEADER: usize = 16;
/// The kinds of page.
pub(super) const BRANCH: u16 = 0x01;
pub(super) const LEAF: u16 = 0x02;
pub(super) const META: u16 = 0x04;
pub(super) const FREELIST: u16 = 0x10;
/// A leaf holds at least two values, however large they are.
pub(super) const MAX_PAGE: u64 = 4 * MAX_RECORD as u64;

const NO_FREELIST: u64 = u64::MAX;
const MAX_BUCKETS: usize = 16;

/// How often to try for a moment between two of a server's commits.
const MAX_ATTEMPTS: usize = 1000;

/// Little-endian.
pub(super) fn number(bytes: &[u8], at: usize, width: usize) -> Option<u64> {
    Some(bytes.get(at..at.checked_add(width)?)?.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
}

/// A meta page's checksum.
pub(super) fn fnv1a(bytes: &[u8]) -> u64 {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, step)
}

pub(super) fn read_at(mut file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(buffer)
}

#[derive(Clone, Copy)]
pub(crate) struct PageHeader {
    pub id: u64,
    pub kind: u16,
    pub elements: usize,
    /// How many of the following pages belong to this one.
    pub overflow: u64,
}

impl PageHeader {
    pub fn read(page: &[u8]) -> Option<Self> {
        Some(Self {
            id: number(page, 0, 8)?,
            kind: number(page, 8, 2)? as u16,
            elements: number(page, 10, 2)? as usize,
            overflow: number(page, 12, 4)?,
        })
    }
}

pub(crate) struct BoltPair<'a> {
    pub key: &'a [u8],
    pub value: &'a [u8],
    /// The offset of the value, in the file.
    pub offset: u64,
}

pub(super) type VisitPair<'v> = dyn FnMut(BoltPair<'_>) -> ControlFlow<()> + 'v;

/// Visits the pairs of the leaf that lies at `offset`. `None` if it is malformed from some pair on.
pub(super) fn visit_leaf(page: &[u8], offset: u64, visit: &mut VisitPair<'_>) -> Option<ControlFlow<()>> {
    let header = PageHeader::read(page).filter(|header| header.kind == LEAF)?;
    let mut used = HEADER + header.elements * ELEMENT;
    for element in (HEADER..used).step_by(ELEMENT) {
        let field = |at: usize| number(page, element + at, 4).map(|field| field as usize);
        // Pairs that overlapped could make one page as much work as a whole file.
        let start = Some(element + field(4)?).filter(|&start| start >= used)?;
        let value_start = start + field(8)?;
        used = value_start + field(12)?;
        let (key, value) = (page.get(start..value_start)?, page.get(value_start..used)?);
        if visit(BoltPair { key, value, offset: offset + value_start as u64 }).is_break() {
            return Some(ControlFlow::Break(()));
        }
    }
    Some(ControlFlow::Continue(()))
}

/// A branch's children, the last one first, down to the one in which the key `from` would be.
fn children(page: &[u8], elements: usize, from: &[u8]) -> Option<Vec<u64>> {
    let mut children = Vec::new();
    for element in (0..elements).rev().map(|at| HEADER + at * ELEMENT) {
        children.push(number(page, element + 8, 8)?);
        let key_start = element + number(page, element, 4)? as usize;
        let first_key = page.get(key_start..key_start + number(page, element + 4, 4)? as usize);
        if !from.is_empty() && first_key.is_some_and(|key| key <= from) {
            break;
        }
    }
    Some(children)
}

#[derive(Clone, Copy)]
struct MetaPage {
    page_size: u64,
    root: u64,
    freelist: u64,
    /// How many pages have ever been used.
    high_water: u64,
    transaction: u64,
}

impl MetaPage {
    fn read(file: &File, offset: u64) -> Option<Self> {
        let mut page = [0; 80];
        read_at(file, offset, &mut page).ok()?;
        let field = |at: usize| number(&page, at, 8);
        let page_size =
            number(&page, 24, 4).filter(|size| size.is_power_of_two() && (512..=1 << 20).contains(size))?;
        let is_valid = number(&page, 16, 4)? == u64::from(MAGIC)
            && number(&page, 20, 4)? == u64::from(VERSION)
            && field(72)? == fnv1a(&page[16..72]);
        is_valid.then_some(Self {
            page_size,
            root: field(32)?,
            freelist: field(48)?,
            high_water: field(56)?,
            transaction: field(64)?,
        })
    }

    /// The newer of the two, and whether the other is sound.
    fn newest(file: &File) -> Option<(Self, bool)> {
        let first = Self::read(file, 0);
        let second = (9..=20)
            .map(|power| 1 << power)
            .find_map(|size| Self::read(file, size).filter(|meta| meta.page_size == size));
        let newest = [first, second].into_iter().flatten().max_by_key(|meta| meta.transaction)?;
        Some((newest, first.is_some() && second.is_some()))
    }
}

/// A top-level bucket.
pub(crate) struct Bucket {
    pub name: Vec<u8>,
    value: Vec<u8>,
    offset: u64,
}

/// Copies of pages, by their offset in the file.
#[derive(Clone, Default)]
pub(crate) struct HeldPages(BTreeMap<u64, Vec<u8>>);

impl HeldPages {
    /// Reads bytes from the held pages. Returns `None` unless one page has all of these bytes.
    pub fn get(&self, offset: u64, length: usize) -> Option<&[u8]> {
        let (start, page) = self.0.range(..=offset).next_back()?;
        page.get(usize::try_from(offset - start).ok()?..)?.get(..length)
    }
}

pub(crate) struct Bolt<'f> {
    file: &'f File,
    meta: MetaPage,
    /// By page: whether it has been read as a part of the tree.
    pub seen: Vec<bool>,
    pub faults: Vec<Fault>,
    /// The last page of the last walk could not be read.
    pub ended_in_fault: bool,
    pub held: HeldPages,
    is_holding: bool,
}

impl<'f> Bolt<'f> {
    /// Opens a store. Returns `None` if it is no Bolt file.
    pub fn open(file: &'f File) -> Option<Self> {
        let (meta, has_both) = MetaPage::newest(file)?;
        let pages = meta.high_water.min(file.metadata().ok()?.len() / meta.page_size);
        let faults = if has_both { Vec::new() } else { vec![Fault::OneMetaPage] };
        let seen = vec![false; usize::try_from(pages).ok()?];
        Some(Self {
            file,
            meta,
            seen,
            faults,
            ended_in_fault: false,
            held: HeldPages::default(),
            is_holding: false,
        })
    }

    /// Opens a store. This is for a file to which a running server appends. An append frees only the pages on
    /// the way to each bucket's last key, so copies of those keep this moment readable while the server goes
    /// on.
    pub fn open_appended(file: &'f File) -> Option<Self> {
        for _ in 0..MAX_ATTEMPTS {
            let mut bolt = Self::open(file)?;
            let faults = bolt.faults.clone();
            bolt.is_holding = true;
            for bucket in bolt.buckets() {
                bolt.walk(&bucket, &[u8::MAX; 8], &mut |_| ControlFlow::Continue(()));
            }
            bolt.check_freelist();
            if !bolt.may_have_changed() {
                bolt.seen.fill(false);
                return Some(Self { faults, is_holding: false, ..bolt });
            }
        }
        let mut bolt = Self::open(file)?;
        bolt.faults.push(Fault::WrittenMeanwhile);
        Some(bolt)
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<(), &'static str> {
        match self.held.get(offset, buffer.len()) {
            Some(bytes) => buffer.copy_from_slice(bytes),
            None => read_at(self.file, offset, buffer).map_err(|_| "can't be read")?,
        }
        Ok(())
    }

    pub fn page_size(&self) -> u64 {
        self.meta.page_size
    }

    fn note(&mut self, fault: Fault) {
        if self.faults.len() < MAX_FAULTS {
            self.faults.push(fault);
        }
    }

    /// A page with its overflow.
    fn page(&mut self, id: u64) -> Result<(PageHeader, Vec<u8>), &'static str> {
        let size = self.meta.page_size;
        if id >= self.seen.len() as u64 {
            return Err("is past the end of the file");
        }
        let mut page = vec![0; size as usize];
        self.read(id * size, &mut page)?;
        if std::mem::replace(&mut self.seen[id as usize], true) {
            return Err("is pointed to twice");
        }
        let header = PageHeader::read(&page).filter(|header| header.id == id).ok_or("holds another page")?;
        let end = id + 1 + header.overflow;
        if end > self.seen.len() as u64 || header.overflow * size > MAX_PAGE {
            return Err("claims too many pages");
        }
        for seen in &mut self.seen[id as usize + 1..end as usize] {
            if std::mem::replace(seen, true) {
                return Err("overlaps another");
            }
        }
        page.resize((size * (1 + header.overflow)) as usize, 0);
        if header.overflow > 0 {
            self.read((id + 1) * size, &mut page[size as usize..])?;
        }
        if self.is_holding {
            self.held.0.insert(id * size, page.clone());
        }
        Ok((header, page))
    }

    /// Visits a leaf's pairs, or adds a branch's children to `pending`.
    fn step(
        &mut self,
        id: u64,
        from: &[u8],
        pending: &mut Vec<u64>,
        visit: &mut VisitPair<'_>,
    ) -> Result<ControlFlow<()>, &'static str> {
        let (header, page) = self.page(id)?;
        if header.kind != BRANCH {
            return visit_leaf(&page, id * self.meta.page_size, visit).ok_or("is malformed");
        }
        pending.extend(children(&page, header.elements, from).ok_or("is malformed")?);
        Ok(ControlFlow::Continue(()))
    }

    /// A damaged page is noted and passed over.
    fn walk_tree(&mut self, root: u64, from: &[u8], visit: &mut VisitPair<'_>) {
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            let outcome = self.step(id, from, &mut pending, visit);
            self.ended_in_fault = outcome.is_err();
            match outcome {
                Ok(ControlFlow::Continue(())) => {}
                Ok(ControlFlow::Break(())) => return,
                Err(what) => self.note(Fault::Page { id, what }),
            }
        }
    }

    pub fn buckets(&mut self) -> Vec<Bucket> {
        let mut buckets = Vec::new();
        self.walk_tree(self.meta.root, b"", &mut |pair| {
            buckets.push(Bucket { name: pair.key.into(), value: pair.value.into(), offset: pair.offset });
            if buckets.len() < MAX_BUCKETS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        buckets
    }

    /// Visits a bucket's pairs in the order of the keys. It starts with the leaf in which the key `from`
    /// would be.
    pub fn walk(&mut self, bucket: &Bucket, from: &[u8], visit: &mut VisitPair<'_>) {
        match number(&bucket.value, 0, 8) {
            // A small bucket has its one leaf inside its own value.
            Some(0) => {
                let leaf = bucket.value.get(BUCKET_HEADER..).unwrap_or_default();
                self.ended_in_fault = visit_leaf(leaf, bucket.offset + BUCKET_HEADER as u64, visit).is_none();
            }
            Some(root) => return self.walk_tree(root, from, visit),
            None => self.ended_in_fault = true,
        }
        if self.ended_in_fault {
            self.note(Fault::Bucket);
        }
    }

    /// Finds one key's value. It walks the whole bucket, which had better be small.
    pub fn value_of(&mut self, bucket: &Bucket, key: &[u8]) -> Option<Vec<u8>> {
        let mut found = None;
        self.walk(bucket, b"", &mut |pair| {
            if pair.key == key {
                found = Some(pair.value.to_vec());
            }
            ControlFlow::Continue(())
        });
        found
    }

    /// A server reads the list of free pages when it opens the file.
    pub fn check_freelist(&mut self) {
        let id = self.meta.freelist;
        if id == NO_FREELIST {
            return;
        }
        match self.page(id) {
            Ok((header, _)) if header.kind == FREELIST => {}
            Ok(_) => self.note(Fault::Page { id, what: "is not the list of free pages" }),
            Err(what) => self.note(Fault::Page { id, what }),
        }
    }

    /// The bytes of the pages that have been used and are free again. Call it after reading all others.
    pub fn free_bytes(&self) -> u64 {
        self.seen.iter().skip(2).filter(|seen| !**seen).count() as u64 * self.meta.page_size
    }

    /// A page that one commit frees may be overwritten for the next, before any meta page shows that.
    pub fn may_have_changed(&self) -> bool {
        MetaPage::newest(self.file).is_none_or(|(now, _)| now.transaction != self.meta.transaction)
    }
}
