//! The mark that a disk leaves where it has lost a block.

use serde::Serialize;

/// The least that a disk loses. A tar's members start at a multiple of it too.
const SECTOR: usize = 512;

/// Whole sectors that hold nothing but zeros.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Zeros {
    /// Where the first one is in the file.
    pub offset: u64,
    pub bytes: u64,
}

/// Looks at `bytes`, which lie at `offset` in their file.
pub(crate) fn zeroed_sectors(bytes: &[u8], offset: u64) -> Option<Zeros> {
    let first = offset.next_multiple_of(SECTOR as u64);
    let aligned = bytes.get((first - offset) as usize..)?;
    let is_zeroed = |sector: &[u8]| sector.iter().all(|&byte| byte == 0);
    let before = aligned.chunks_exact(SECTOR).position(is_zeroed)?;
    let zeroed = aligned.chunks_exact(SECTOR).filter(|sector| is_zeroed(sector)).count();
    Some(Zeros { offset: first + (before * SECTOR) as u64, bytes: (zeroed * SECTOR) as u64 })
}
