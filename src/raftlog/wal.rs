//! Reads the segments of a raft-wal folder.

use std::{
    fs::File,
    io::{BufReader, Read},
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use super::bolt::{Bolt, number};
use crate::scan::framing::MAX_RECORD;

const MAGIC: u64 = 0x58eb_6b0d;
const ENTRY: u8 = 1;
const INDEX: u8 = 2;
const COMMIT: u8 = 3;
/// The most bytes that wait for one commit.
const MAX_BATCH: usize = 4 * MAX_RECORD;

pub(super) const META_FILE: &str = "wal-meta.db";

pub(super) struct Segment {
    pub path: PathBuf,
    /// Compaction and overruling leave the bytes of other entries in place.
    pub indexes: RangeInclusive<u64>,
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

/// The segments that the folder's meta file lists, if that is readable.
pub(super) fn listed(folder: &Path) -> Option<Vec<Segment>> {
    let mut bolt = Bolt::open(File::open(folder.join(META_FILE)).ok()?)?;
    let (_, bucket) = bolt.buckets().into_iter().find(|(name, _)| name == b"wal-meta")?;
    let mut listing = None;
    bolt.walk(&bucket, &mut |key, value| {
        listing = serde_json::from_slice::<Listing>(value).ok().filter(|_| key == b"m");
        listing.is_none()
    });
    let mut listed = listing?.segments;
    listed.sort_by_key(|segment| (segment.base_index, segment.id));
    listed.dedup_by_key(|segment| (segment.base_index, segment.id));
    let segment = |Listed { id, base_index, min_index, max_index }| Segment {
        path: folder.join(format!("{base_index:020}-{id:016x}.wal")),
        indexes: min_index..=if max_index == 0 { u64::MAX } else { max_index },
    };
    Some(listed.into_iter().map(segment).collect())
}

pub(super) fn starts_segment(head: &[u8]) -> bool {
    number(head, 0, 4) == Some(MAGIC)
}

/// Gives `visit` each committed entry until it returns false. Returns the bytes in use, or what is wrong.
pub(super) fn read(segment: impl Read, visit: &mut dyn FnMut(&[u8]) -> bool) -> Result<u64, String> {
    let mut input = BufReader::new(segment);
    // All since the last commit, which its checksum covers, and where the entries are in that.
    let (mut batch, mut entries, mut committed) = (Vec::new(), Vec::new(), 0);
    let mut take = |batch: &mut Vec<u8>, length: u64| {
        input.by_ref().take(length).read_to_end(batch).is_ok_and(|read| read as u64 == length)
    };
    if !take(&mut batch, 32) || !starts_segment(&batch) {
        // A new segment is all zeros until its first commit.
        return if batch == [0; 32] { Ok(0) } else { Err("it has no segment header".into()) };
    }
    loop {
        let start = batch.len();
        let (kind, field) = if take(&mut batch, 8) {
            (batch[start], number(&batch, start + 4, 4).unwrap_or(0))
        } else {
            (0, 0)
        };
        let fault = |what: &str| Err(format!("at offset {}, {what}", committed + start as u64));
        match kind {
            0 if entries.is_empty() && batch[start..].iter().all(|&byte| byte == 0) => return Ok(committed),
            0 => return fault("it ends in entries with no commit, as it does while it is being written"),
            ENTRY | INDEX if field > MAX_RECORD as u64 || start > MAX_BATCH => {
                return fault("a frame is over the limit of 64 MiB");
            }
            ENTRY | INDEX if !take(&mut batch, field.next_multiple_of(8)) => {
                return fault("it is cut inside a frame");
            }
            ENTRY => entries.push(start + 8..start + 8 + field as usize),
            INDEX => {}
            // A fuzzer would never get past the checksum.
            COMMIT if !cfg!(fuzzing) && u64::from(crc32c::crc32c(&batch[..start])) != field => {
                return fault("a commit fails its checksum");
            }
            COMMIT => {
                committed += batch.len() as u64;
                if !entries.drain(..).all(|entry| visit(&batch[entry])) {
                    return Ok(committed);
                }
                batch.clear();
            }
            _ => return fault("there is no frame"),
        }
    }
}
