//! Raft's log stores, read with no lock. Their entries are requests, not state.

mod bolt;
pub(crate) mod entry;
mod wal;

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use serde::Serialize;

use self::{
    bolt::{Bolt, MAX_FAULTS},
    entry::{Entry, Joiner, Write},
    wal::Segment,
};
use crate::{
    archive::{directory, source::LogFacts},
    error::{Error, Result},
};

/// Where a store lies below a folder that a user may name. Nomad adds `server/`.
const FOLDERS: [&str; 3] = ["raft", "server/raft", ""];
const FORMS: &str = "Give a server's data directory, its raft.db, or its wal folder.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Backend {
    Bolt,
    Wal,
}

pub(crate) struct Store {
    pub path: PathBuf,
    pub backend: Backend,
}

/// What reading a store has shown of the store itself.
#[derive(Default)]
pub(crate) struct Condition {
    pub file_bytes: u64,
    /// Bolt's pages that compaction has freed, or what a segment has been given in advance.
    pub free_bytes: u64,
    pub faults: Vec<String>,
}

fn is_segment_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "wal")
}

/// Checks the order of the entries, and joins their chunks.
struct Reader<'v> {
    visit: &'v mut dyn FnMut(&Write<'_>) -> bool,
    joiner: Joiner,
    last: u64,
    unreadable: u64,
    goes_on: bool,
}

impl Reader<'_> {
    fn take(&mut self, entry: Option<Entry<'_>>) -> bool {
        match entry.filter(|entry| entry.index > self.last) {
            Some(entry) => (self.last, self.goes_on) = (entry.index, self.joiner.add(entry, self.visit)),
            None => self.unreadable += 1,
        }
        self.goes_on
    }
}

impl Store {
    /// The store in a data directory or a part of one. A server that has a `raft.db` uses that.
    fn below(folder: &Path) -> Option<Self> {
        let has_segments = |folder: &Path| {
            directory::list(folder).is_ok_and(|files| files.iter().any(|file| is_segment_name(file)))
        };
        FOLDERS.iter().map(|below| folder.join(below)).find_map(|raft| match raft.join("raft.db") {
            path if path.is_file() => Some(Self { path, backend: Backend::Bolt }),
            _ => [raft.join("wal"), raft]
                .into_iter()
                .find(|folder| has_segments(folder))
                .map(|path| Self { path, backend: Backend::Wal }),
        })
    }

    pub fn find(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Self::below(path).ok_or_else(|| {
                Error::invalid(format!("there is no raft log in {}", path.display())).hint(FORMS)
            });
        }
        if path == Path::new("-") {
            return Err(Error::invalid("a raft log can't be read from a pipe").hint(FORMS));
        }
        let mut head = Vec::new();
        File::open(path)
            .and_then(|file| file.take(4).read_to_end(&mut head))
            .map_err(Error::on("read", path))?;
        match head[..] {
            [0x1f, 0x8b, ..] => Err(Error::unsupported(format!(
                "{} is compressed, or a snapshot, which holds no log",
                path.display()
            ))
            .hint(format!("Unpack a compressed log first. {FORMS}"))),
            _ if path.ends_with(wal::META_FILE) => {
                Ok(Self { path: path.with_file_name("."), backend: Backend::Wal })
            }
            _ => Ok(Self {
                path: path.into(),
                backend: if wal::starts_segment(&head) { Backend::Wal } else { Backend::Bolt },
            }),
        }
    }

    fn read_bolt(&self, reader: &mut Reader<'_>) -> Result<Condition> {
        let file = File::open(&self.path).map_err(Error::on("open", &self.path))?;
        let file_bytes = file.metadata().map_err(Error::on("read", &self.path))?.len();
        let refuse = |why: &str| Error::unsupported(format!("{} {why}", self.path.display())).hint(FORMS);
        let mut bolt =
            Bolt::open(file).ok_or_else(|| refuse("is no raft log, or both its meta pages are damaged"))?;
        let buckets = bolt.buckets();
        if bolt.faults.is_empty() && !buckets.iter().any(|(name, _)| name == b"logs") {
            return Err(refuse("is a BoltDB file, but holds no raft log"));
        }
        for (name, bucket) in &buckets {
            bolt.walk(bucket, &mut |key, value| {
                name != b"logs"
                    || reader.take(Entry::from_bolt(value).filter(|entry| key == entry.index.to_be_bytes()))
            });
        }
        let changed = bolt.may_have_changed().then(|| "a server wrote to it while it was read; a copy of a stopped server's file is sure to be whole".into());
        let free_bytes = if bolt.faults.is_empty() { bolt.free_bytes() } else { 0 };
        Ok(Condition { file_bytes, free_bytes, faults: changed.into_iter().chain(bolt.faults).collect() })
    }

    fn read_wal(&self, reader: &mut Reader<'_>) -> Result<Condition> {
        let (mut condition, whole) =
            (Condition::default(), |path: PathBuf| Segment { path, indexes: 0..=u64::MAX });
        let segments = match wal::listed(&self.path) {
            Some(segments) => segments,
            None if self.path.is_file() => vec![whole(self.path.clone())],
            None => {
                condition.faults.push(format!("{} is missing or unreadable, so entries that were compacted or overruled are counted too", wal::META_FILE));
                directory::list(&self.path)?
                    .into_iter()
                    .filter(|path| is_segment_name(path))
                    .map(whole)
                    .collect()
            }
        };
        for Segment { path, indexes } in segments {
            let read = File::open(&path)
                .and_then(|file| Ok((file.metadata()?.len(), file)))
                .map_err(|error| error.to_string())
                .and_then(|(length, file)| {
                    condition.file_bytes += length;
                    let used = wal::read(file, &mut |payload| match Entry::from_wal(payload) {
                        Some(entry) if !indexes.contains(&entry.index) => true,
                        entry => reader.take(entry),
                    });
                    used.map(|used| condition.free_bytes += length.saturating_sub(used))
                });
            condition.faults.extend(
                read.err().map(|why| format!("{}: {why}", path.file_name().unwrap_or_default().display())),
            );
            if !reader.goes_on {
                break;
            }
        }
        Ok(condition)
    }

    /// Gives `visit` each write, in order, until it returns false. Damage is passed over and noted.
    pub fn read(&self, visit: &mut dyn FnMut(&Write<'_>) -> bool) -> Result<Condition> {
        let mut reader = Reader { visit, joiner: Joiner::default(), last: 0, unreadable: 0, goes_on: true };
        let mut condition = match self.backend {
            Backend::Bolt => self.read_bolt(&mut reader)?,
            Backend::Wal => self.read_wal(&mut reader)?,
        };
        if reader.goes_on {
            reader.joiner.abandon(reader.visit);
        }
        condition.faults.truncate(MAX_FAULTS);
        condition
            .faults
            .extend((reader.unreadable > 0).then(|| {
                format!("entries that can't be decoded or are out of order: {}", reader.unreadable)
            }));
        Ok(condition)
    }
}

/// What the log in a data directory adds to its snapshots. An error says why it can't be relied on.
pub(crate) fn facts(data_dir: &Path) -> Option<Result<LogFacts>> {
    let (store, mut facts) = (Store::below(data_dir)?, LogFacts::default());
    let condition = store.read(&mut |Write { entry, chunks, .. }| {
        let (start, last) =
            (chunks.iter().copied().fold(entry.index, u64::min), facts.range.map_or(0, |(_, last)| last));
        // A restore skips an index, and the entries before it are of a state that is gone.
        if start > last.saturating_add(1) {
            facts.times.clear();
        }
        facts.range = Some((facts.range.map_or(start, |(first, _)| first), last.max(entry.index)));
        facts.times.extend(entry.time.map(|time| (entry.index, time)));
        facts.membership =
            entry.membership().map(|servers| (entry.index, servers)).or(facts.membership.take());
        true
    });
    Some(condition.and_then(|condition| {
        condition
            .faults
            .first()
            .map_or(Ok(facts), |fault| Err(Error::damaged(format!("{}: {fault}", store.path.display()))))
    }))
}
