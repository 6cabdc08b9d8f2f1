//! Copies a part of a server's log into a new store of the same kind, with the server's term and vote.

use std::{
    fs,
    fs::File,
    io,
    io::{BufWriter, Write},
    ops::ControlFlow,
    path::Path,
};

use jiff::Timestamp;
use serde_json::json;

use super::{
    Backend,
    bolt::Bolt,
    bolt_writer::{BoltWriter, Pairs},
    condition::Indexes,
    store::{CURRENT_TERM, SETTINGS},
    timeline::Timeline,
    wal,
};
use crate::{
    base::error::{Error, Result},
    format::archive::meta::LogPosition,
};

/// The size of a segment by default. A server gives each all its room in advance.
pub(crate) const SEGMENT_BYTES: u64 = 64 << 20;

/// The ID of the one segment that is written, and the number of the only encoding of entries.
const SEGMENT_ID: u64 = 1;
const CODEC: u64 = 1;

/// The part of one server's log that goes with a snapshot.
pub(crate) struct LogExcerpt<'a> {
    /// The entries of one store, or of none.
    pub timeline: &'a Timeline,
    /// The entries to copy, which have no hole between them.
    pub kept: Option<Indexes>,
    /// The snapshot's index and term. The server's term is raised to that, and never lowered.
    pub snapshot: LogPosition,
}

/// Reads one small bucket. A damaged file gives what can be read of it.
fn read_bucket(path: &Path, name: &[u8]) -> Pairs {
    let mut pairs = Pairs::new();
    if let Ok(file) = File::open(path)
        && let Some(mut bolt) = Bolt::open(&file)
    {
        for bucket in bolt.buckets().iter().filter(|bucket| bucket.name == name) {
            bolt.walk(bucket, b"", &mut |pair| {
                pairs.insert(pair.key.into(), pair.value.into());
                ControlFlow::Continue(())
            });
        }
    }
    pairs
}

/// Writes one entry and its commit. `batch` holds what the commit's checksum covers so far.
fn write_batch(out: &mut impl Write, mut batch: Vec<u8>, payload: &[u8]) -> io::Result<()> {
    batch.extend([wal::ENTRY, 0, 0, 0]);
    batch.extend((payload.len() as u32).to_le_bytes());
    batch.extend(payload);
    batch.resize(batch.len().next_multiple_of(wal::FRAME as usize), 0);
    let checksum = crc_fast::crc32_iscsi(&batch);
    batch.extend([wal::COMMIT, 0, 0, 0]);
    batch.extend(checksum.to_le_bytes());
    out.write_all(&batch)
}

impl LogExcerpt<'_> {
    fn term(&self) -> u64 {
        let stored = self.timeline.logs.first().and_then(|log| log.condition.current_term);
        let logged = self.timeline.after(0).next_back().map(|slot| slot.term);
        self.snapshot.term.max(stored.max(logged).unwrap_or(0))
    }

    fn copy_entries(&self, to: &Path, copy: &mut dyn FnMut(u64, &[u8]) -> io::Result<()>) -> Result<()> {
        let Some(kept) = self.kept else { return Ok(()) };
        self.timeline
            .read_encoded(kept, &mut |index, bytes| copy(index, bytes).map_err(Error::on("write", to)))
    }

    fn write_bolt(&self, old: Option<&Path>, path: &Path) -> Result<()> {
        let mut settings = old.map(|old| read_bucket(old, SETTINGS)).unwrap_or_default();
        settings.insert(CURRENT_TERM.into(), self.term().to_be_bytes().into());
        let mut writer = BoltWriter::create(path).map_err(Error::on("write", path))?;
        self.copy_entries(path, &mut |index, bytes| writer.append_encoded(index, bytes))?;
        writer.finish_with(&settings).map_err(Error::on("write", path))
    }

    /// Writes all entries into one open segment. If they overfill it, a server seals it at its next write.
    fn write_segment(&self, path: &Path, base_index: u64) -> Result<()> {
        let failed = Error::on("write", path);
        let mut out = BufWriter::new(File::create_new(path).map_err(&failed)?);
        let mut header = [wal::MAGIC, base_index, SEGMENT_ID, CODEC].map(u64::to_le_bytes).concat();
        self.copy_entries(path, &mut |_, bytes| write_batch(&mut out, std::mem::take(&mut header), bytes))?;
        let file = out.into_inner().map_err(|error| failed(error.into_error()))?;
        let length = file.metadata().map_err(&failed)?.len();
        file.set_len(SEGMENT_BYTES.max(length + wal::FRAME)).map_err(failed)
    }

    fn write_wal(&self, old: &Path, folder: &Path) -> Result<()> {
        let base_index = self.kept.map_or(self.snapshot.index + 1, |kept| kept.first);
        fs::create_dir(folder).map_err(Error::on("make", folder))?;
        self.write_segment(&folder.join(wal::segment_name(base_index, SEGMENT_ID)), base_index)?;

        let mut stable = read_bucket(&old.join(wal::META_FILE), wal::STABLE);
        stable.insert(CURRENT_TERM.into(), self.term().to_le_bytes().into());
        let segment = json!({
            "ID": SEGMENT_ID, "BaseIndex": base_index, "MinIndex": base_index, "MaxIndex": 0, "Codec": CODEC,
            "IndexStart": 0, "CreateTime": Timestamp::now(), "SealTime": "0001-01-01T00:00:00Z",
            "SizeLimit": SEGMENT_BYTES,
        });
        let list = json!({"NextSegmentID": SEGMENT_ID + 1, "Segments": [segment]}).to_string();
        let path = folder.join(wal::META_FILE);
        let write = || {
            let mut writer = BoltWriter::create(&path)?;
            let stable = writer.write_bucket(&stable)?;
            let segments = writer.write_bucket(&Pairs::from([(wal::SEGMENTS.1.into(), list.into())]))?;
            writer.write_root([(wal::STABLE, stable), (wal::SEGMENTS.0, segments)])
        };
        write().map_err(Error::on("write", &path))
    }

    /// Writes the store into a new raft folder. A server that had none gets a `raft.db`, which every version
    /// opens.
    pub fn write(&self, raft: &Path) -> Result<()> {
        match self.timeline.logs.first().map(|log| &log.store) {
            Some(store) if store.backend == Backend::Wal => self.write_wal(&store.path, &raft.join("wal")),
            store => self.write_bolt(store.map(|store| store.path.as_path()), &raft.join("raft.db")),
        }
    }
}
