//! Reads a BoltDB file without locking or mapping it.
//!
//! Only its two meta pages have checksums. So every offset is checked, and no page is read twice,
//! which bounds the work by the size of the file whatever its pointers say.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
};

use crate::scan::framing::MAX_RECORD;

/// How many faults of one store are listed.
pub(super) const MAX_FAULTS: usize = 20;

const MAGIC: u32 = 0xed0c_daed;
const HEADER: usize = 16;
const ELEMENT: usize = 16;
const BRANCH: u64 = 1;
const LEAF: u64 = 2;
/// A leaf holds at least two values, however large they are.
const MAX_PAGE: u64 = 4 * MAX_RECORD as u64;

pub(super) fn number(bytes: &[u8], at: usize, width: usize) -> Option<u64> {
    Some(bytes.get(at..at.checked_add(width)?)?.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
}

#[derive(Clone, Copy)]
struct Meta {
    page_size: u64,
    root: u64,
    freelist: u64,
    /// How many pages have ever been used.
    high_water: u64,
    transaction: u64,
}

impl Meta {
    fn read(mut file: &File, offset: u64) -> Option<Self> {
        let mut page = [0; 80];
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut page)).ok()?;
        let fnv = page[16..72].iter().fold(0xcbf2_9ce4_8422_2325, |hash: u64, &byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        });
        let field = |at: usize| number(&page, at, 8);
        let page_size =
            number(&page, 24, 4).filter(|size| size.is_power_of_two() && (512..=1 << 20).contains(size))?;
        let is_valid =
            number(&page, 16, 4)? == u64::from(MAGIC) && number(&page, 20, 4)? == 2 && field(72)? == fnv;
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
        [first, second]
            .into_iter()
            .flatten()
            .max_by_key(|meta| meta.transaction)
            .map(|meta| (meta, first.is_some() && second.is_some()))
    }
}

pub(super) struct Bolt {
    file: File,
    meta: Meta,
    /// By page.
    seen: Vec<bool>,
    pub faults: Vec<String>,
}

/// Is given each key and value. It returns false to end the walk.
type Visit<'v> = dyn FnMut(&[u8], &[u8]) -> bool + 'v;

impl Bolt {
    /// `None` if it is no Bolt file.
    pub fn open(file: File) -> Option<Self> {
        let (meta, has_both) = Meta::newest(&file)?;
        let pages = meta.high_water.min(file.metadata().ok()?.len() / meta.page_size);
        let faults = (!has_both)
            .then(|| "one of the two meta pages is damaged, so the last commit may be missing".into());
        Some(Self {
            file,
            meta,
            seen: vec![false; usize::try_from(pages).ok()?],
            faults: faults.into_iter().collect(),
        })
    }

    /// A page with its overflow.
    fn page(&mut self, id: u64) -> Result<Vec<u8>, &'static str> {
        let (size, first) = (
            self.meta.page_size,
            usize::try_from(id)
                .ok()
                .filter(|&id| id < self.seen.len())
                .ok_or("is past the end of the file")?,
        );
        let mut page = vec![0; size as usize];
        self.file
            .seek(SeekFrom::Start(id * size))
            .and_then(|_| self.file.read_exact(&mut page))
            .map_err(|_| "can't be read")?;
        if std::mem::replace(&mut self.seen[first], true) {
            return Err("is pointed to twice");
        }
        let overflow =
            number(&page, 12, 4).filter(|_| number(&page, 0, 8) == Some(id)).ok_or("holds another page")?;
        let rest = self
            .seen
            .get_mut(first + 1..first + 1 + overflow as usize)
            .filter(|_| overflow * size <= MAX_PAGE)
            .ok_or("claims too many pages")?;
        if !rest.iter_mut().all(|seen| !std::mem::replace(seen, true)) {
            return Err("overlaps another");
        }
        page.resize((size * (1 + overflow)) as usize, 0);
        self.file.read_exact(&mut page[size as usize..]).map(|()| page).map_err(|_| "can't be read")
    }

    /// Visits a leaf's pairs, or adds a branch's children to `pending`. `None` if the page is malformed.
    fn step(page: &[u8], pending: &mut Vec<u64>, visit: &mut Visit<'_>) -> Option<bool> {
        let (kind, count) = (number(page, 8, 2)?, number(page, 10, 2)? as usize);
        let elements = page.get(HEADER..HEADER + count * ELEMENT)?.chunks_exact(ELEMENT);
        if kind == BRANCH {
            pending.extend(elements.rev().filter_map(|element| number(element, 8, 8)));
            return Some(true);
        }
        let mut used = Some(HEADER + count * ELEMENT).filter(|_| kind == LEAF)?;
        for (at, element) in elements.enumerate() {
            let [offset, key_length, value_length] =
                [4, 8, 12].map(|field| number(element, field, 4).unwrap_or(0) as usize);
            // Pairs that overlapped could make one page as much work as a whole file.
            let start = Some(HEADER + at * ELEMENT + offset).filter(|&start| start >= used)?;
            used = start + key_length + value_length;
            let (key, value) = page.get(start..used)?.split_at(key_length);
            if !visit(key, value) {
                return Some(false);
            }
        }
        Some(true)
    }

    /// A damaged page is noted and passed over.
    fn walk_tree(&mut self, root: u64, visit: &mut Visit<'_>) {
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            match self.page(id).and_then(|page| Self::step(&page, &mut pending, visit).ok_or("is malformed"))
            {
                Ok(true) => {}
                Ok(false) => return,
                Err(why) => {
                    self.faults.extend((self.faults.len() < MAX_FAULTS).then(|| format!("page {id} {why}")))
                }
            }
        }
    }

    /// The top-level buckets: each one's name, and what [`Self::walk`] takes.
    pub fn buckets(&mut self) -> Vec<(Vec<u8>, Vec<u8>)> {
        let mut buckets = Vec::new();
        self.walk_tree(self.meta.root, &mut |name, bucket| {
            buckets.push((name.to_vec(), bucket.to_vec()));
            buckets.len() < 16
        });
        buckets
    }

    /// In the order of the keys.
    pub fn walk(&mut self, bucket: &[u8], visit: &mut Visit<'_>) {
        match number(bucket, 0, 8) {
            // A small bucket has its one leaf inside its own value.
            Some(0)
                if bucket
                    .get(HEADER..)
                    .and_then(|page| Self::step(page, &mut Vec::new(), visit))
                    .is_some() => {}
            Some(root @ 1..) => self.walk_tree(root, visit),
            _ => self.faults.push("a bucket is malformed".into()),
        }
    }

    /// The bytes of the pages that have been used and are free again. Call it after walking every bucket.
    pub fn free_bytes(&mut self) -> u64 {
        let _ = self.page(self.meta.freelist);
        self.seen.iter().skip(2).filter(|seen| !**seen).count() as u64 * self.meta.page_size
    }

    /// A page that one commit frees may be overwritten by the next.
    pub fn may_have_changed(&self) -> bool {
        Meta::newest(&self.file)
            .is_none_or(|(now, _)| now.transaction > self.meta.transaction.saturating_add(1))
    }
}
