//! Reads the segments of a raft-wal folder.

use std::{
    fs::File,
    io::{BufReader, Read, Seek, SeekFrom},
    ops::{ControlFlow, Range},
    path::{Path, PathBuf},
};

use serde::Deserialize;

use super::{
    bolt::{Bolt, number},
    condition::MAX_FAULTS,
    store::CURRENT_TERM,
};
use crate::format::scan::framing::MAX_RECORD;

pub(super) const MAGIC: u64 = 0x58eb_6b0d;
pub(super) const SEGMENT_HEADER: u64 = 32;
/// A frame's header has so many bytes, and every frame starts at a multiple of that.
pub(super) const FRAME: u64 = 8;
/// The kinds of frame.
const UNWRITTEN: u8 = 0;
pub(super) const ENTRY: u8 = 1;
pub(super) const INDEX: u8 = 2;
pub(super) const COMMIT: u8 = 3;
/// The most bytes that wait for one commit.
const MAX_BATCH: usize = 4 * MAX_RECORD;

const BUFFER: usize = 64 << 10;

pub(super) const META_FILE: &str = "wal-meta.db";

/// The meta file's bucket with the server's term and vote.
pub(super) const STABLE: &[u8] = b"stable";

/// The meta file's bucket and key for the list of segments.
pub(super) const SEGMENTS: (&[u8], &[u8]) = (b"wal-meta", b"m");

pub(super) fn segment_name(base_index: u64, id: u64) -> String {
    format!("{base_index:020}-{id:016x}.wal")
}

pub(super) struct Segment {
    pub path: PathBuf,
    /// Compaction leaves the bytes of earlier entries in place.
    pub min_index: u64,
    /// Overruling leaves those of later ones. `None` for the segment that is still open.
    pub max_index: Option<u64>,
    /// What the folder's meta file says of it, if that lists it.
    pub listed: Option<ListedSegment>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct SegmentList {
    segments: Vec<ListedSegment>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub(super) struct ListedSegment {
    #[serde(rename = "ID")]
    pub id: u64,
    pub base_index: u64,
    min_index: u64,
    /// 0 for the open segment.
    max_index: u64,
    pub codec: u64,
    /// Where a sealed segment has the offsets of its entries.
    pub index_start: u64,
    /// The room that a server gives the segment in advance.
    pub size_limit: u64,
}

/// What the folder's meta file holds.
pub(super) struct SegmentContents {
    pub segments: Vec<Segment>,
    pub current_term: Option<u64>,
}

/// The segments that the store lists, or `None` if the meta file is damaged.
pub(super) fn contents(folder: &Path, meta_file: &File) -> Option<SegmentContents> {
    let mut bolt = Bolt::open(meta_file)?;
    let buckets = bolt.buckets();
    let mut value_of =
        |name: &[u8], key: &[u8]| bolt.value_of(buckets.iter().find(|bucket| bucket.name == name)?, key);
    let current_term = value_of(STABLE, CURRENT_TERM).and_then(|term| number(&term, 0, 8));
    let mut listed = serde_json::from_slice::<SegmentList>(&value_of(SEGMENTS.0, SEGMENTS.1)?).ok()?.segments;
    listed.sort_by_key(|segment| (segment.base_index, segment.id));
    listed.dedup_by_key(|segment| (segment.base_index, segment.id));
    let segment = |listed: ListedSegment| Segment {
        path: folder.join(segment_name(listed.base_index, listed.id)),
        min_index: listed.min_index,
        max_index: Some(listed.max_index).filter(|&index| index > 0),
        listed: Some(listed),
    };
    Some(SegmentContents { segments: listed.into_iter().map(segment).collect(), current_term })
}

pub(super) fn starts_segment(head: &[u8]) -> bool {
    number(head, 0, 4) == Some(MAGIC)
}

/// All from one commit up to and with the next, whose checksum covers it.
#[derive(Default)]
struct Commit {
    /// The offset in the file.
    offset: u64,
    bytes: Vec<u8>,
    /// Where the entries are in `bytes`.
    entries: Vec<Range<usize>>,
}

enum SegmentEnd {
    Committed,
    /// Nothing has been written here.
    End,
    Damaged(String),
}

impl Commit {
    /// Whether there were that many more bytes.
    fn take(&mut self, input: &mut impl Read, length: u64) -> bool {
        input.take(length).read_to_end(&mut self.bytes).is_ok_and(|read| read as u64 == length)
    }

    fn read(&mut self, input: &mut impl Read, offset: u64) -> SegmentEnd {
        self.offset = offset;
        self.bytes.clear();
        self.entries.clear();
        if offset == 0 && !(self.take(input, SEGMENT_HEADER) && starts_segment(&self.bytes)) {
            // A new segment is all zeros until its first commit.
            let is_new = self.bytes == [0; SEGMENT_HEADER as usize];
            return if is_new {
                SegmentEnd::End
            } else {
                SegmentEnd::Damaged("it has no segment header".into())
            };
        }
        loop {
            let start = self.bytes.len();
            match self.read_frame(input) {
                Ok(None) => {}
                Ok(Some(outcome)) => return outcome,
                Err(what) => {
                    return SegmentEnd::Damaged(format!("at offset {}, {what}", offset + start as u64));
                }
            }
        }
    }

    /// Reads one frame. Returns how the segment ends, or `None` if the batch goes on.
    fn read_frame(&mut self, input: &mut impl Read) -> Result<Option<SegmentEnd>, &'static str> {
        let start = self.bytes.len();
        let kind = if self.take(input, FRAME) { self.bytes[start] } else { UNWRITTEN };
        let length_or_checksum = number(&self.bytes, start + 4, 4).unwrap_or(0);
        match kind {
            UNWRITTEN if self.entries.is_empty() && self.bytes[start..].iter().all(|&byte| byte == 0) => {
                Ok(Some(SegmentEnd::End))
            }
            UNWRITTEN => Err("it ends in entries with no commit, as it does while it is being written"),
            ENTRY | INDEX => {
                if length_or_checksum > MAX_RECORD as u64 || start > MAX_BATCH {
                    return Err("a frame is over the limit of 64 MiB");
                }
                let payload = self.bytes.len();
                if !self.take(input, length_or_checksum.next_multiple_of(FRAME)) {
                    return Err("it is cut inside a frame");
                }
                if kind == ENTRY {
                    self.entries.push(payload..payload + length_or_checksum as usize);
                }
                Ok(None)
            }
            // A fuzzer would never get past the checksum.
            COMMIT
                if cfg!(fuzzing)
                    || u64::from(crc_fast::crc32_iscsi(&self.bytes[..start])) == length_or_checksum =>
            {
                Ok(Some(SegmentEnd::Committed))
            }
            COMMIT => Err("a commit fails its checksum"),
            _ => Err("there is no frame"),
        }
    }
}

/// What lies from some offset up to the next commit, or else the end of the file.
#[derive(Default)]
struct SkippedPart {
    /// Just after that commit.
    next_batch: Option<u64>,
    has_content: bool,
}

fn skip_to_next_batch(input: &mut BufReader<&File>, mut offset: u64) -> SkippedPart {
    // Most of an open segment is unwritten, and comparing slices passes that quickly.
    static ZEROS: [u8; BUFFER] = [0; BUFFER];
    let mut skipped = SkippedPart::default();
    let mut block = Vec::new();
    if input.seek(SeekFrom::Start(offset)).is_err() {
        return skipped;
    }
    while input.take(BUFFER as u64).read_to_end(&mut block).is_ok_and(|read| read > 0) {
        if block != ZEROS[..block.len()] {
            skipped.has_content = true;
            let mut frames = block.chunks_exact(FRAME as usize);
            if let Some(place) = frames.position(|frame| matches!(frame, [COMMIT, 0, 0, 0, ..])) {
                skipped.next_batch = Some(offset + (place as u64 + 1) * FRAME);
                break;
            }
        }
        offset += block.len() as u64;
        block.clear();
    }
    skipped
}

#[derive(Default)]
pub(super) struct SegmentRead {
    /// Up to the end of the last sound commit.
    pub used_bytes: u64,
    /// The damage that has a sound commit after it.
    pub damage: Vec<String>,
    /// What is wrong after the last sound commit.
    pub bad_end: Option<String>,
    /// Something was written past that place, so it is more than a write that a crash has cut off.
    pub goes_on_past_bad_end: bool,
}

/// Gives `visit` each committed entry and its offset. After damage it goes on with the next batch
/// whose checksum holds. Zeros look like the end of the log, so the room after them is searched too.
pub(super) fn read(segment: &File, visit: &mut dyn FnMut(&[u8], u64) -> ControlFlow<()>) -> SegmentRead {
    let mut input = BufReader::with_capacity(BUFFER, segment);
    let mut batch = Commit::default();
    let mut read = SegmentRead::default();
    let mut offset = 0;
    let mut searches = 0;
    loop {
        let outcome = batch.read(&mut input, offset);
        if !matches!(outcome, SegmentEnd::Committed) {
            let skipped = skip_to_next_batch(&mut input, offset);
            let what = match outcome {
                SegmentEnd::Damaged(what) => what,
                _ if skipped.has_content => format!("at offset {offset}, zeros have replaced entries"),
                _ => return read,
            };
            if read.bad_end.is_none() && is_committed_by_now(&mut input, offset) {
                return read;
            }
            read.bad_end = read.bad_end.or(Some(what));
            read.goes_on_past_bad_end |=
                skip_to_next_batch(&mut input, offset + batch.bytes.len() as u64).has_content;
            searches += 1;
            match skipped.next_batch {
                Some(next) if searches <= MAX_FAULTS && input.seek(SeekFrom::Start(next)).is_ok() => {
                    offset = next
                }
                _ => return read,
            }
            continue;
        }
        read.damage.extend(read.bad_end.take());
        read.goes_on_past_bad_end = false;
        offset += batch.bytes.len() as u64;
        read.used_bytes = offset;
        for entry in &batch.entries {
            if visit(&batch.bytes[entry.clone()], batch.offset + entry.start as u64).is_break() {
                return read;
            }
        }
    }
}

/// Whether a running server has written a batch here since we looked. The log ended here at that moment.
fn is_committed_by_now(input: &mut BufReader<&File>, offset: u64) -> bool {
    input.seek(SeekFrom::Start(offset)).is_ok()
        && matches!(Commit::default().read(input, offset), SegmentEnd::Committed)
}
