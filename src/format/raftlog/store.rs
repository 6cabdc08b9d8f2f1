//! One server's log: where it is, and its entries from either kind of store.

use std::{
    fs::File,
    io,
    io::Read,
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{
    bolt::{Bolt, BoltPair},
    chunks::{Joiner, VisitWrite},
    condition::{Condition, Fault, Indexes, MAX_FAULTS},
    entry::LogEntry,
    free_pages, wal,
    wal::Segment,
};
use crate::{
    base::error::{Error, Result},
    format::archive::directory,
};

/// The buckets of a `raft.db`, and a key of the second.
pub(super) const LOGS: &[u8] = b"logs";
pub(super) const SETTINGS: &[u8] = b"conf";
pub(super) const CURRENT_TERM: &[u8] = b"CurrentTerm";

/// Where a store lies below a folder that a user may name.
const FOLDERS: [&str; 3] = ["raft", "server/raft", ""];
const FORMS: &str = "Give a server's data directory, its raft.db, or its wal folder.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Backend {
    Bolt,
    Wal,
}

#[derive(Clone)]
pub(crate) struct LogStore {
    pub path: PathBuf,
    pub backend: Backend,
    /// A raft-wal folder beside this `raft.db`, if the user named neither of the two.
    pub second_log: Option<PathBuf>,
}

/// Where an entry's bytes are.
#[derive(Clone, Copy)]
pub(super) struct EntryPlace {
    /// The file's place in the list of the store's [`Condition`].
    pub file: usize,
    pub offset: u64,
    pub length: usize,
}

/// Which entries to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// The entries of the log from this index on.
    From(u64),
    /// The log's entries, and also those in freed room. They come in no order, and some come twice.
    WithFreed,
}

/// Checks the order of the entries on their way to a visitor.
struct StoreReader<'v> {
    extent: Extent,
    visit: &'v mut dyn FnMut(LogEntry<'_>, EntryPlace) -> ControlFlow<()>,
    flow: ControlFlow<()>,
    last: u64,
    unreadable: u64,
    was_last_unreadable: bool,
    condition: Condition,
}

impl StoreReader<'_> {
    fn first_wanted(&self) -> u64 {
        if let Extent::From(index) = self.extent { index } else { 0 }
    }

    fn take(&mut self, entry: Option<LogEntry<'_>>, place: EntryPlace) -> ControlFlow<()> {
        let entry = entry.filter(|entry| entry.index > self.last);
        self.was_last_unreadable = entry.is_none();
        let Some(entry) = entry else {
            self.unreadable += 1;
            return self.flow;
        };
        if self.last > 0
            && let Some(hole) = Indexes::between(self.last, entry.index)
        {
            self.condition.holes.push(hole);
        }
        self.last = entry.index;
        if entry.index >= self.first_wanted() {
            self.flow = (self.visit)(entry, place);
        }
        self.flow
    }

    fn take_freed(&mut self, entry: Option<LogEntry<'_>>, place: EntryPlace) -> ControlFlow<()> {
        if let Some(mut entry) = entry.filter(|_| self.extent == Extent::WithFreed) {
            entry.is_recovered = true;
            self.flow = (self.visit)(entry, place);
        }
        self.flow
    }

    fn read_bolt(&mut self, path: &Path) -> Result<()> {
        let file = File::open(path).map_err(directory::cannot("open", path))?;
        self.condition.file_bytes = file.metadata().map_err(Error::on("read", path))?.len();
        self.condition.files.push(path.into());
        // Until the last leaf has been read.
        self.condition.is_end_in_doubt = true;
        let beginning = beginning_of(&file);
        let mut bolt = Bolt::open_appended(&file);
        match &mut bolt {
            Some(bolt) => self.walk_bolt(bolt),
            None => self.condition.faults.push(Fault::NoMetaPage),
        }
        if self.extent == Extent::WithFreed {
            let page_size = bolt.as_ref().map(Bolt::page_size).or_else(|| free_pages::guess_page_size(&file));
            let in_use = bolt.as_ref().map_or(&[][..], |bolt| &bolt.seen);
            if let Some(page_size) = page_size {
                let mut take = |pair: BoltPair<'_>| self.take_freed(entry_of(&pair), place_of(&pair));
                free_pages::visit(&file, page_size, in_use, &mut take);
            }
        }
        if beginning_of(&file) != beginning {
            self.condition.faults.insert(0, Fault::WrittenMeanwhile);
        }
        self.condition.is_end_in_doubt |= self
            .condition
            .faults
            .iter()
            .any(|fault| matches!(fault, Fault::OneMetaPage | Fault::WrittenMeanwhile));
        self.condition.held = bolt.map(|bolt| bolt.held).unwrap_or_default();
        Ok(())
    }

    fn walk_bolt(&mut self, bolt: &mut Bolt<'_>) {
        let buckets = bolt.buckets();
        if bolt.faults.is_empty() && !buckets.iter().any(|bucket| bucket.name == LOGS) {
            self.condition.faults.push(Fault::NoLogBucket);
            return;
        }
        let first_key = self.first_wanted().to_be_bytes();
        let from: &[u8] = if self.first_wanted() > 0 { &first_key } else { b"" };
        for bucket in &buckets {
            if bucket.name == LOGS {
                bolt.walk(bucket, from, &mut |pair| self.take(entry_of(&pair), place_of(&pair)));
                self.condition.is_end_in_doubt = bolt.ended_in_fault;
            } else {
                bolt.walk(bucket, b"", &mut |pair| {
                    match pair.key {
                        CURRENT_TERM => {
                            self.condition.current_term = pair.value.try_into().ok().map(u64::from_be_bytes)
                        }
                        b"removed" => {
                            self.condition.is_marked_removed = pair.value.iter().any(|&byte| byte != 0)
                        }
                        _ => {}
                    }
                    ControlFlow::Continue(())
                });
            }
        }
        bolt.check_freelist();
        if bolt.faults.is_empty() {
            self.condition.free_bytes = bolt.free_bytes();
        }
        self.condition.faults.append(&mut bolt.faults);
    }

    fn list_segments(&mut self, path: &Path) -> Result<Vec<Segment>> {
        let whole = |path: PathBuf| Segment { path, min_index: 0, max_index: None, listed: None };
        if path.is_file() {
            return Ok(vec![whole(path.into())]);
        }
        let contents = open_if_there(&path.join(wal::META_FILE))?.and_then(|file| wal::contents(path, &file));
        if let Some(contents) = contents {
            self.condition.current_term = contents.current_term;
            return Ok(contents.segments);
        }
        self.condition.faults.push(Fault::NoSegmentList);
        Ok(directory::list(path)?.into_iter().filter(|path| is_segment_name(path)).map(whole).collect())
    }

    fn read_wal(&mut self, path: &Path) -> Result<()> {
        for segment in self.list_segments(path)? {
            let is_wanted = segment.max_index.is_none_or(|last| last >= self.first_wanted());
            if is_wanted && self.flow.is_continue() {
                self.read_segment(&segment)?;
            }
        }
        Ok(())
    }

    fn read_segment(&mut self, segment: &Segment) -> Result<()> {
        let name = segment.path.file_name().unwrap_or_default().display().to_string();
        let Some(file) = open_if_there(&segment.path)? else {
            self.condition.faults.push(Fault::Segment { name, what: "it is missing".into() });
            self.condition.is_end_in_doubt = true;
            return Ok(());
        };
        let length = file.metadata().map_err(Error::on("read", &segment.path))?.len();
        let number = self.condition.files.len();
        self.condition.files.push(segment.path.clone());
        let read = wal::read(&file, &mut |payload, offset| {
            let place = EntryPlace { file: number, offset, length: payload.len() };
            match LogEntry::from_wal(payload) {
                Some(entry) if segment.max_index.is_some_and(|last| entry.index > last) => self.flow,
                Some(entry) if entry.index < segment.min_index => self.take_freed(Some(entry), place),
                entry => self.take(entry, place),
            }
        });
        self.condition.file_bytes += length;
        for what in read.damage {
            self.condition.faults.push(Fault::Segment { name: name.clone(), what });
        }
        let faults_before_end = self.condition.faults.len();
        let is_cut = segment.listed.is_some_and(|listed| length < listed.size_limit);
        match (read.bad_end, segment.max_index) {
            (Some(what), None) if !is_cut && !read.goes_on_past_bad_end => {
                self.condition.faults.push(Fault::TornWrite { name, what });
            }
            (Some(what), _) => self.condition.faults.push(Fault::Segment { name, what }),
            (None, Some(last)) if self.last < last && self.flow.is_continue() => {
                let what = format!("it ends before its last entry, {last}");
                self.condition.faults.push(Fault::Segment { name, what });
            }
            (None, None) if segment.listed.is_some() && read.used_bytes == length => {
                let what = "it ends with no room for later entries, as a cut one does".into();
                self.condition.faults.push(if is_cut {
                    Fault::Segment { name, what }
                } else {
                    Fault::TornWrite { name, what }
                });
            }
            (None, _) => self.condition.free_bytes += length.saturating_sub(read.used_bytes),
        }
        self.condition.is_end_in_doubt = self.condition.faults.len() > faults_before_end;
        Ok(())
    }
}

/// A log's first key and the server's term. Appending changes neither. A compaction or a new leader does,
/// and those free pages anywhere in the file.
fn beginning_of(file: &File) -> Option<[Option<Vec<u8>>; 2]> {
    let mut bolt = Bolt::open_appended(file)?;
    let (mut first_key, mut term) = (None, None);
    for bucket in bolt.buckets() {
        if bucket.name == LOGS {
            bolt.walk(&bucket, b"", &mut |pair| {
                first_key = Some(pair.key.to_vec());
                ControlFlow::Break(())
            });
        } else if bucket.name == SETTINGS {
            term = bolt.value_of(&bucket, CURRENT_TERM);
        }
    }
    Some([first_key, term])
}

fn is_wal_folder(path: &Path) -> Result<bool> {
    let is_part = |file: &PathBuf| is_segment_name(file) || file.ends_with(wal::META_FILE);
    Ok(directory::is_folder(path)? && directory::list(path)?.iter().any(is_part))
}

fn entry_of<'a>(pair: &BoltPair<'a>) -> Option<LogEntry<'a>> {
    LogEntry::from_bolt(pair.value).filter(|entry| entry.index > 0 && pair.key == entry.index.to_be_bytes())
}

fn place_of(pair: &BoltPair<'_>) -> EntryPlace {
    EntryPlace { file: 0, offset: pair.offset, length: pair.value.len() }
}

fn is_segment_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "wal")
}

pub(super) fn open_if_there(path: &Path) -> Result<Option<File>> {
    match File::open(path) {
        Ok(file) => Ok(Some(file)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(directory::cannot("open", path)(error)),
    }
}

impl LogStore {
    /// The store in a data directory or a part of one. A server that has a `raft.db` uses that.
    pub fn below(folder: &Path) -> Result<Option<Self>> {
        for below in FOLDERS {
            let raft = if below.is_empty() { folder.into() } else { folder.join(below) };
            let (path, wal) = (raft.join("raft.db"), raft.join("wal"));
            if directory::is_file(&path)? {
                let second_log = is_wal_folder(&wal)?.then_some(wal);
                return Ok(Some(Self { path, backend: Backend::Bolt, second_log }));
            }
            for path in [wal, raft] {
                if is_wal_folder(&path)? {
                    return Ok(Some(Self { path, backend: Backend::Wal, second_log: None }));
                }
            }
        }
        Ok(None)
    }

    pub fn find(path: &Path) -> Result<Self> {
        if directory::is_folder(path)? {
            let missing =
                || Error::invalid(format!("there is no raft log in {}", path.display())).hint(FORMS);
            return Self::below(path)?.ok_or_else(missing);
        }
        if path == Path::new("-") {
            return Err(Error::invalid("a raft log can't be read from a pipe").hint(FORMS));
        }
        let mut head = Vec::new();
        File::open(path)
            .and_then(|file| file.take(4).read_to_end(&mut head))
            .map_err(directory::cannot("read", path))?;
        if head.starts_with(&[0x1f, 0x8b]) {
            let message = format!("{} is compressed, or a snapshot, which holds no log", path.display());
            return Err(Error::unsupported(message).hint(format!("Unpack a compressed log first. {FORMS}")));
        }
        if path.ends_with(wal::META_FILE) {
            return Ok(Self { path: directory::parent(path), backend: Backend::Wal, second_log: None });
        }
        let backend = if wal::starts_segment(&head) { Backend::Wal } else { Backend::Bolt };
        Ok(Self { path: path.into(), backend, second_log: None })
    }

    /// The folder that holds the store and the server's snapshots.
    pub fn raft_folder(&self) -> PathBuf {
        let above = directory::parent(&self.path);
        if self.backend == Backend::Wal && self.path.is_file() { directory::parent(&above) } else { above }
    }

    /// Gives `visit` each entry until it breaks. Damage is passed over and noted.
    pub(super) fn scan(
        &self,
        extent: Extent,
        visit: &mut dyn FnMut(LogEntry<'_>, EntryPlace) -> ControlFlow<()>,
    ) -> Result<Condition> {
        let flow = ControlFlow::Continue(());
        let mut reader = StoreReader {
            extent,
            visit,
            flow,
            last: 0,
            unreadable: 0,
            was_last_unreadable: false,
            condition: Condition::default(),
        };
        match self.backend {
            Backend::Bolt => reader.read_bolt(&self.path)?,
            Backend::Wal => reader.read_wal(&self.path)?,
        }
        let mut condition = reader.condition;
        condition.is_end_in_doubt |= reader.was_last_unreadable;
        condition.faults.truncate(MAX_FAULTS);
        condition.faults.extend(self.second_log.clone().map(Fault::SecondLog));
        if reader.unreadable > 0 {
            condition.faults.push(Fault::Entries(reader.unreadable));
        }
        Ok(condition)
    }

    /// An error if the condition shows that the file is no raft log at all.
    pub fn require_log(&self, condition: &Condition) -> Result<()> {
        let why = match condition.faults.first() {
            Some(Fault::NoMetaPage) => "is no raft log, or both its meta pages are damaged",
            Some(Fault::NoLogBucket) => "is a BoltDB file, but holds no raft log",
            _ => return Ok(()),
        };
        Err(Error::unsupported(format!("{} {why}", self.path.display())).hint(FORMS))
    }

    /// Gives `visit` each write, in order, until it breaks. Damage is passed over and noted.
    pub fn read(&self, visit: &mut VisitWrite<'_>) -> Result<Condition> {
        let mut joiner = Joiner::default();
        let mut flow = ControlFlow::Continue(());
        let condition = self.scan(Extent::From(0), &mut |entry, _| {
            flow = joiner.add(entry, visit);
            flow
        })?;
        self.require_log(&condition)?;
        if flow.is_continue() {
            let _ = joiner.abandon(visit);
        }
        Ok(condition)
    }
}
