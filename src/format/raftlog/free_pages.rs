//! Finds the leaves of a BoltDB file that its tree does not lead to.
//!
//! Bolt never wipes a page that it frees, so compacted entries stay until their page is used again.
//! The same search finds the leaves below a damaged branch, and those of a file with no meta pages.
//!
//! A large leaf runs over several pages, of which only the first has a header. If Bolt has used some of
//! the others since, the first of those has a header of its own. The leaf is sound up to there.

use std::fs::File;

use super::{
    bolt,
    bolt::{BRANCH, FREELIST, HEADER, LEAF, MAX_PAGE, PageHeader, VisitPair},
};

/// The page sizes of the systems that servers run on.
const USUAL_PAGE_SIZES: [u64; 4] = [4096, 8192, 16_384, 65_536];
/// How many pages are looked at to tell the page size.
const SAMPLED_PAGES: u64 = 4096;

/// The header of the page with this ID, if `bytes` starts with one.
fn header_of(id: u64, bytes: &[u8]) -> Option<PageHeader> {
    PageHeader::read(bytes)
        .filter(|header| header.id == id && matches!(header.kind, BRANCH | LEAF | FREELIST))
}

/// Guesses the page size. For a file with no meta pages: the size at which the most pages know their own
/// number.
pub(super) fn guess_page_size(file: &File) -> Option<u64> {
    let mut best = None;
    let mut most = 0;
    for size in USUAL_PAGE_SIZES {
        let starts_page = |&id: &u64| {
            let mut head = [0; HEADER];
            bolt::read_at(file, id * size, &mut head).is_ok() && header_of(id, &head).is_some()
        };
        let found = (2..SAMPLED_PAGES).filter(starts_page).count();
        if found > most {
            best = Some(size);
            most = found;
        }
    }
    best
}

/// Visits the pairs of every leaf that is not `in_use`, in the order of the file.
pub(super) fn visit(file: &File, page_size: u64, in_use: &[bool], visit: &mut VisitPair<'_>) {
    let pages = file.metadata().map_or(0, |metadata| metadata.len() / page_size);
    let read_free = |id: u64| {
        if id >= pages || in_use.get(id as usize) == Some(&true) {
            return None;
        }
        let mut page = vec![0; page_size as usize];
        bolt::read_at(file, id * page_size, &mut page).ok()?;
        Some(page)
    };
    for id in 2..pages {
        let Some(mut leaf) = read_free(id) else { continue };
        let Some(header) = header_of(id, &leaf).filter(|header| header.kind == LEAF) else { continue };
        for next in id + 1..=id + header.overflow.min(MAX_PAGE / page_size) {
            match read_free(next) {
                Some(page) if header_of(next, &page).is_none() => leaf.extend(page),
                _ => break,
            }
        }
        // A pair that reaches past what is left of the leaf ends it.
        let _ = bolt::visit_leaf(&leaf, id * page_size, visit);
    }
}
