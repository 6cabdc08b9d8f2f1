//! Maps a part of a file. Touched pages count as resident memory, so each part is mapped alone and
//! is given back when it is dropped.

use std::{fs::File, io};

use memmap2::{Mmap, MmapOptions};

/// Up to `length` bytes from `offset`; fewer at the end of the file.
#[allow(unsafe_code)]
pub(crate) fn window(file: &File, offset: u64, length: usize) -> io::Result<Mmap> {
    let available = file.metadata()?.len().saturating_sub(offset);
    let length = usize::try_from(available).map_or(length, |available| available.min(length));
    // SAFETY: the map is read-only, lies inside the file as it is now, and is only read through
    // bounds-checked slices. It stays sound while no other process changes the file. Raft never
    // changes a finished snapshot. If the file is cut all the same, `interrupt` ends the process with an
    // error at the first touch of a lost page, and the pass checks the file's length at its end.
    unsafe { MmapOptions::new().offset(offset).len(length).populate().map(file) }
}
