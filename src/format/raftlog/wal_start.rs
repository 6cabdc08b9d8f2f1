//! What a server makes of a damaged raft-wal folder when it starts.
//!
//! It checks far less than our reader does. It looks at each segment's header, and walks the frames of the
//! open segment until one makes no sense. Of the checksums, it checks only the very last. It then decodes the
//! entries that its snapshot does not cover.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::Path,
};

use super::{
    bolt::number,
    entry::LogEntry,
    store::open_if_there,
    timeline::Timeline,
    wal::{self, COMMIT, ENTRY, FRAME, INDEX, ListedSegment, MAGIC, SEGMENT_HEADER, Segment},
};
use crate::{base::error::Result, format::scan::framing::MAX_RECORD};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WalStart {
    /// The snapshot covers all that is damaged.
    Whole,
    Dies,
    /// The server takes the log to end at this index, and says nothing.
    EndsAt(u64),
    /// The server applies an entry that fails its checksum, unless it dies of what that entry says.
    AppliesDamage,
}

/// The bytes at an offset, or `None` if the file ends before them.
fn bytes_at(mut file: &File, offset: u64, length: u64) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(offset)).ok()?;
    (file.take(length).read_to_end(&mut bytes).ok()? as u64 == length).then_some(bytes)
}

fn has_own_header(file: &File, listed: ListedSegment) -> bool {
    let expected = [MAGIC, listed.base_index, listed.id, listed.codec].map(u64::to_le_bytes).concat();
    bytes_at(file, 0, SEGMENT_HEADER) == Some(expected)
}

/// A frame's kind, and its length or checksum.
fn frame_at(file: &File, offset: u64) -> Option<(u8, u64)> {
    let head = bytes_at(file, offset, FRAME)?;
    Some((head[0], number(&head, 4, 4)?))
}

fn has_entry_at(file: &File, offset: u64) -> bool {
    let Some((ENTRY | INDEX, length)) = frame_at(file, offset) else { return false };
    let payload = bytes_at(file, offset + FRAME, length.min(MAX_RECORD as u64));
    payload.is_some_and(|payload| LogEntry::from_wal(&payload).is_some())
}

/// The offsets of the entries that a server finds in the open segment, up to the last commit that it reaches.
fn reached_offsets(file: &File) -> Vec<u64> {
    let (mut offsets, mut committed, mut offset) = (Vec::new(), 0, SEGMENT_HEADER);
    while let Some((kind @ (ENTRY | INDEX | COMMIT), length)) = frame_at(file, offset) {
        match kind {
            ENTRY => offsets.push(offset),
            COMMIT => committed = offsets.len(),
            _ => {}
        }
        offset += FRAME + if kind == COMMIT { 0 } else { length.next_multiple_of(FRAME) };
    }
    offsets.truncate(committed);
    offsets
}

/// Whether a server opens a sealed segment, and reads its entries after the index `covered`.
fn reads_sealed(file: &File, segment: &Segment, listed: ListedSegment, covered: u64) -> bool {
    let first = covered.saturating_add(1).max(segment.min_index).max(listed.base_index);
    let has_entry = |index: u64| {
        let place = listed.index_start.saturating_add((index - listed.base_index).saturating_mul(4));
        let offset = bytes_at(file, place, 4).and_then(|bytes| number(&bytes, 0, 4));
        offset.is_some_and(|offset| has_entry_at(file, offset))
    };
    has_own_header(file, listed) && (first..=segment.max_index.unwrap_or(0)).all(has_entry)
}

/// The last index that a server has after opening the folder, or `None` if it dies.
fn last_kept(folder: &Path, covered: u64) -> Result<Option<u64>> {
    // Without the meta file it makes a new log, and deletes the segments. If the very first segment is still
    // there, it dies once, and keeps only that one at its next start.
    let Some(meta_file) = open_if_there(&folder.join(wal::META_FILE))? else { return Ok(Some(0)) };
    let Some(contents) = wal::contents(folder, &meta_file) else { return Ok(None) };
    let mut last = 0;
    for segment in &contents.segments {
        let listed = segment.listed.unwrap_or_default();
        match (open_if_there(&segment.path)?, segment.max_index) {
            (Some(file), Some(end)) if reads_sealed(&file, segment, listed, covered) => last = end,
            (_, Some(_)) => return Ok(None),
            (None, None) => {}
            (Some(file), None) => {
                for (offset, index) in reached_offsets(&file).into_iter().zip(listed.base_index..=u64::MAX) {
                    let is_first = index == listed.base_index;
                    if is_first && !has_own_header(&file, listed)
                        || index > covered && !has_entry_at(&file, offset)
                    {
                        return Ok(None);
                    }
                    last = index;
                }
            }
        }
    }
    Ok(Some(last))
}

/// `timeline` is what our reader has found in the folder, and `covered` is the index of the snapshot that
/// loads.
pub(crate) fn foresee(folder: &Path, timeline: &Timeline, covered: u64) -> Result<WalStart> {
    let Some(last) = last_kept(folder, covered)? else { return Ok(WalStart::Dies) };
    let is_end_in_doubt = timeline.logs.iter().any(|log| log.condition.is_end_in_doubt);
    Ok(if is_end_in_doubt || last < timeline.span().map_or(0, |span| span.last) {
        WalStart::EndsAt(last)
    } else if timeline.unbroken_from(covered) < last {
        WalStart::AppliesDamage
    } else {
        WalStart::Whole
    })
}
