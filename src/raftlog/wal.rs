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
use crate::scan::framing::MAX_RECORD;

const MAGIC: u64 = 0x58eb_6b0d;
const SEGMENT_HEADER: u64 = 32;
/// A frame's header has so many bytes, and every frame starts at a multiple of that.
const FRAME: u64 = 8;
/// The kinds of frame.
const UNWRITTEN: u8 = 0;
const ENTRY: u8 = 1;
const INDEX: u8 = 2;
const COMMIT: u8 = 3;
/// The most bytes that wait for one commit.
const MAX_BATCH: usize = 4 * MAX_RECORD;

pub(super) const META_FILE: &str = "wal-meta.db";

pub(super) struct Segment {
    pub path: PathBuf,
    /// Compaction leaves the bytes of earlier entries in place.
    pub min_index: u64,
    /// Overruling leaves those of later ones. `None` for the segment that is still open.
    pub max_index: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listing {
    segments: Vec<Listed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listed {
    #[serde(rename = "ID")]
    id: u64,
    base_index: u64,
    min_index: u64,
    /// 0 for the open segment.
    max_index: u64,
}

/// What the folder's meta file holds.
pub(super) struct Contents {
    pub segments: Vec<Segment>,
    pub current_term: Option<u64>,
}

/// `None` if the meta file is damaged.
pub(super) fn contents(folder: &Path, meta_file: &File) -> Option<Contents> {
    let mut bolt = Bolt::open(meta_file)?;
    let buckets = bolt.buckets();
    let mut value_of =
        |name: &[u8], key: &[u8]| bolt.value_of(buckets.iter().find(|bucket| bucket.name == name)?, key);
    let current_term = value_of(b"stable", CURRENT_TERM).and_then(|term| number(&term, 0, 8));
    let mut listed = serde_json::from_slice::<Listing>(&value_of(b"wal-meta", b"m")?).ok()?.segments;
    listed.sort_by_key(|segment| (segment.base_index, segment.id));
    listed.dedup_by_key(|segment| (segment.base_index, segment.id));
    let segment = |Listed { id, base_index, min_index, max_index }| Segment {
        path: folder.join(format!("{base_index:020}-{id:016x}.wal")),
        min_index,
        max_index: Some(max_index).filter(|&index| index > 0),
    };
    Some(Contents { segments: listed.into_iter().map(segment).collect(), current_term })
}

pub(super) fn starts_segment(head: &[u8]) -> bool {
    number(head, 0, 4) == Some(MAGIC)
}

/// All from one commit up to and with the next, whose checksum covers it.
#[derive(Default)]
struct Batch {
    /// In the file.
    offset: u64,
    bytes: Vec<u8>,
    /// Where the entries are in `bytes`.
    entries: Vec<Range<usize>>,
}

enum Outcome {
    Committed,
    /// Nothing has been written here.
    End,
    Damaged(String),
}

impl Batch {
    /// Whether there were that many more bytes.
    fn take(&mut self, input: &mut impl Read, length: u64) -> bool {
        input.take(length).read_to_end(&mut self.bytes).is_ok_and(|read| read as u64 == length)
    }

    fn read(&mut self, input: &mut impl Read, offset: u64) -> Outcome {
        self.offset = offset;
        self.bytes.clear();
        self.entries.clear();
        if offset == 0 && !(self.take(input, SEGMENT_HEADER) && starts_segment(&self.bytes)) {
            // A new segment is all zeros until its first commit.
            let is_new = self.bytes == [0; SEGMENT_HEADER as usize];
            return if is_new { Outcome::End } else { Outcome::Damaged("it has no segment header".into()) };
        }
        loop {
            let start = self.bytes.len();
            match self.read_frame(input) {
                Ok(None) => {}
                Ok(Some(outcome)) => return outcome,
                Err(what) => return Outcome::Damaged(format!("at offset {}, {what}", offset + start as u64)),
            }
        }
    }

    /// `None` if the batch goes on.
    fn read_frame(&mut self, input: &mut impl Read) -> Result<Option<Outcome>, &'static str> {
        let start = self.bytes.len();
        let kind = if self.take(input, FRAME) { self.bytes[start] } else { UNWRITTEN };
        let length_or_checksum = number(&self.bytes, start + 4, 4).unwrap_or(0);
        match kind {
            UNWRITTEN if self.entries.is_empty() && self.bytes[start..].iter().all(|&byte| byte == 0) => {
                Ok(Some(Outcome::End))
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
                if cfg!(fuzzing) || u64::from(crc32c::crc32c(&self.bytes[..start])) == length_or_checksum =>
            {
                Ok(Some(Outcome::Committed))
            }
            COMMIT => Err("a commit fails its checksum"),
            _ => Err("there is no frame"),
        }
    }
}

/// Moves to just after the first thing from `offset` on that looks like a commit, and says where that is.
fn skip_to_next_batch(input: &mut BufReader<&File>, mut offset: u64) -> Option<u64> {
    input.seek(SeekFrom::Start(offset)).ok()?;
    let mut frame = [0; FRAME as usize];
    while !matches!(frame, [COMMIT, 0, 0, 0, ..]) {
        input.read_exact(&mut frame).ok()?;
        offset += FRAME;
    }
    Some(offset)
}

#[derive(Default)]
pub(super) struct SegmentRead {
    /// Up to the end of the last sound commit.
    pub used_bytes: u64,
    /// The damage that has a sound commit after it.
    pub damage: Vec<String>,
    /// What is wrong after the last sound commit.
    pub bad_end: Option<String>,
}

/// Gives `visit` each committed entry and its offset. After damage it goes on with the next batch
/// whose checksum holds. `looks_past_end` searches the unwritten room too, in case zeros are the damage.
pub(super) fn read(
    segment: &File,
    looks_past_end: bool,
    visit: &mut dyn FnMut(&[u8], u64) -> ControlFlow<()>,
) -> SegmentRead {
    let mut input = BufReader::with_capacity(64 << 10, segment);
    let mut batch = Batch::default();
    let mut read = SegmentRead::default();
    let mut offset = 0;
    let mut zeros_at = None;
    let mut searches = 0;
    loop {
        match batch.read(&mut input, offset) {
            Outcome::Committed => {
                let zeros = zeros_at.take().map(|at| format!("at offset {at}, zeros have replaced entries"));
                if let Some(damage) = read.bad_end.take().or(zeros) {
                    read.damage.push(damage);
                }
                offset += batch.bytes.len() as u64;
                read.used_bytes = offset;
                for entry in &batch.entries {
                    if visit(&batch.bytes[entry.clone()], batch.offset + entry.start as u64).is_break() {
                        return read;
                    }
                }
                continue;
            }
            Outcome::End if looks_past_end => zeros_at = zeros_at.or(Some(offset)),
            Outcome::End => return read,
            Outcome::Damaged(what) => read.bad_end = read.bad_end.or(Some(what)),
        }
        searches += 1;
        match skip_to_next_batch(&mut input, offset) {
            Some(next) if searches <= MAX_FAULTS => offset = next,
            _ => return read,
        }
    }
}
