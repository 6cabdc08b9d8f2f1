//! An opened input, before anything is known about its bytes.

use std::{
    fmt,
    fs::File,
    io,
    io::{Read, Seek},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use jiff::Timestamp;

use super::{
    META, SUMS, directory, directory::FoundState, earlier_state::EarlierState, integrity::Claims, meta::Meta,
};
use crate::base::{
    error::{Error, Result},
    finding::{Code, Finding},
    hint::{Hint, recover_command},
    text::Text,
    units::counted,
    user_file::is_stdin,
};

/// Is told how many bytes of the input have been read, and how many there are.
pub(crate) type Progress = Arc<dyn Fn(u64, Option<u64>) + Send + Sync>;

pub(crate) type Bytes = Box<dyn Read + Send>;

enum Opening {
    File(File),
    /// Can be read once.
    Pipe(Mutex<Option<Bytes>>),
}

/// What a data directory's raft log adds to its snapshot.
#[derive(Default)]
pub(crate) struct LogFacts {
    /// The log's first and last index.
    pub range: Option<(u64, u64)>,
    /// When the leader appended some of the entries.
    pub times: Vec<(u64, Timestamp)>,
}

/// How the file was chosen from a folder, and what that leaves out.
#[derive(Clone, Debug)]
pub(crate) enum SourceNote {
    /// The server had not finished writing this snapshot directory.
    Unfinished(PathBuf),
    /// This snapshot directory has no readable `meta.json`.
    UnreadableMeta(PathBuf),
    /// This snapshot directory was read, and it is the newest of so many.
    Newest { folder: PathBuf, count: usize },
    /// This snapshot directory's state is missing, or fails its CRC.
    DamagedState(PathBuf),
    /// This snapshot directory was read, because no newer one would load.
    FellBack(PathBuf),
    /// The raft log of this data directory has so many entries after the snapshot.
    LaterEntries { data_dir: PathBuf, count: u64, has_writes: bool, is_damaged: bool },
    /// Why the raft log beside the snapshot says nothing about it.
    LogNotUsed(String),
}

impl SourceNote {
    pub fn finding(&self) -> Finding {
        let note = Finding::note(Code::ChosenFromDirectory, self.to_string());
        match self {
            Self::LaterEntries { data_dir, count, is_damaged, .. } if *count > 0 || *is_damaged => {
                note.fixed_by(Hint::Worded(format!("`{}` replays the log.", recover_command(data_dir))))
            }
            Self::DamagedState(_) => note.fixed_by(Hint::NameDamagedFolder),
            _ => note,
        }
    }
}

impl fmt::Display for SourceNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unfinished(folder) => {
                write!(f, "Passed over {}: the server had not finished writing it.", folder.display())
            }
            Self::UnreadableMeta(folder) => {
                write!(f, "Passed over {}, as a server would: its {META} is unreadable.", folder.display())
            }
            Self::Newest { folder, count: 1 } => write!(f, "Read the snapshot {}.", folder.display()),
            Self::Newest { folder, count } => {
                write!(f, "Read {}, the newest of {count} snapshots.", folder.display())
            }
            Self::DamagedState(folder) => write!(
                f,
                "Passed over {}, as a server would: its state is missing or fails its CRC.",
                folder.display()
            ),
            Self::FellBack(folder) => write!(f, "Fell back to the older {}.", folder.display()),
            Self::LaterEntries { count: 0, is_damaged: false, .. } => {
                f.write_str("The raft log has no entry after this snapshot.")
            }
            Self::LaterEntries { count: 0, is_damaged: true, .. } => {
                f.write_str("The raft log is damaged, and may have had entries after this snapshot.")
            }
            Self::LaterEntries { count, is_damaged, .. } => {
                write!(f, "This leaves out {} in the raft log", counted(*count, "later entry"))?;
                f.write_str(if *is_damaged { ", which is damaged and may have had more." } else { "." })
            }
            Self::LogNotUsed(why) => write!(f, "The raft log was not used: {why}"),
        }
    }
}

/// The error for a file that has lost a part under us.
pub(crate) fn shrunk(name: impl fmt::Display) -> Error {
    Error::invalid(format!("{name} became shorter, or its disk failed, while it was being read"))
        .hint("No file was written, and any output so far is incomplete. Work on a copy.")
}

/// A file, and its length when a pass over it began.
pub(crate) struct Length {
    file: File,
    bytes: u64,
    name: Text,
}

impl Length {
    /// A file that shrinks simply ends early, and a state may then look whole.
    pub fn require_no_shorter(&self) -> Result<()> {
        match self.file.metadata() {
            Ok(metadata) if metadata.len() >= self.bytes => Ok(()),
            _ => Err(shrunk(&self.name)),
        }
    }
}

pub(crate) struct Source {
    /// The file that is read; `-` for a stream.
    pub path: PathBuf,
    /// What the user called it, which may be a folder.
    pub named: PathBuf,
    /// How that file was chosen, where the user didn't name it.
    pub source_notes: Vec<SourceNote>,
    /// The older snapshots of the data directory that it was chosen from, newest first.
    pub siblings: Vec<PathBuf>,
    /// What is later than this snapshot. It is set if it is from a data directory, and is not known to be
    /// that server's latest state.
    pub earlier: Option<EarlierState>,
    /// The facts of the log. They are set by a command that has read the raft log beside it.
    pub log: Option<LogFacts>,
    pub mmap: bool,
    /// A pass then takes a CRC, by which the next one notices a change.
    pub is_reread: bool,
    pub progress: Progress,
    pub(super) beside: Claims,
    origin: Opening,
}

impl Source {
    /// Opens a file, a raft snapshot directory or a data directory.
    pub fn open(path: &Path) -> Result<Self> {
        let named = path.to_owned();
        let FoundState { state: path, siblings, notes } = if path.is_dir() {
            directory::find_state(path)?
        } else {
            FoundState { state: path.into(), ..FoundState::default() }
        };
        let file = File::open(&path).map_err(directory::cannot("open", &path))?;
        let is_regular = file.metadata().map_err(Error::on("open", &path))?.is_file();
        let source =
            if is_regular { Self::new(Opening::File(file)) } else { Self::from_stream(Box::new(file)) };
        let beside = directory::claims_beside(&path)?;
        Ok(Self { beside, path, named, source_notes: notes, siblings, ..source })
    }

    /// Gives the source its claims. This is for a state that was taken out of another kind of file.
    pub fn with_claims(self, beside: Claims) -> Self {
        Self { beside, ..self }
    }

    /// The index in the `meta.json` beside the state. No checksum has vouched for it.
    pub fn index_beside(&self) -> Option<u64> {
        Some(serde_json::from_slice::<Meta>(self.beside.meta.as_ref()?).ok()?.index)
    }

    /// Refuses an earlier state. This is for a command that writes: a data directory must not pass for the
    /// snapshot in it.
    pub fn require_latest(self) -> Result<Self> {
        match self.earlier {
            Some(earlier) if !earlier.is_asked_for() => {
                let lead = "To keep the later writes, recover the state first, and work on the result";
                let alone = "To take that snapshot alone, without them";
                let (named, index, why) = (earlier.named.display(), earlier.index, &earlier.why);
                Err(Error::harmful(format!("the snapshot in {named} ends at index {index}, and {why}"))
                    .suggest(Hint::recover(lead, &earlier.data_dir))
                    .suggest(Hint::with_input(alone, &earlier.named, &earlier.folder)))
            }
            _ => Ok(self),
        }
    }

    pub fn notes(&self) -> Vec<Finding> {
        self.source_notes.iter().map(SourceNote::finding).collect()
    }

    pub fn note(&mut self, note: SourceNote) {
        self.source_notes.push(note);
    }

    pub fn from_stream(stream: Bytes) -> Self {
        Self::new(Opening::Pipe(Mutex::new(Some(stream))))
    }

    /// A file that has no name. It is rereadable.
    pub fn from_file(file: File) -> Self {
        Self { is_reread: true, ..Self::new(Opening::File(file)) }
    }

    fn new(origin: Opening) -> Self {
        let progress = Arc::new(|_, _| {});
        Self {
            path: "-".into(),
            named: "-".into(),
            source_notes: Vec::new(),
            siblings: Vec::new(),
            earlier: None,
            log: None,
            mmap: false,
            is_reread: false,
            progress,
            beside: Claims::default(),
            origin,
        }
    }

    /// Lets a pipe be read again, by copying it as it comes (still compressed) to an unlinked file.
    pub fn rereadable(self) -> Result<Self> {
        if self.file().is_some() {
            return Ok(Self { is_reread: true, ..self });
        }
        let mut stream = self.bytes()?;
        let spool =
            tempfile::tempfile().and_then(|mut spool| io::copy(&mut stream, &mut spool).map(|_| spool));
        let spool = spool.map_err(|error| {
            let input = if is_stdin(&self.path) { "the piped input".into() } else { self.name().to_string() };
            Error::io(format_args!("keep a copy of {input}"), &error)
                .hint("If there was no room for it, set TMPDIR to a folder that has some.")
        })?;
        Ok(Self { origin: Opening::File(spool), is_reread: true, ..self })
    }

    /// Copies the input as it comes.
    pub fn copy_to(&self, mut out: &File) -> Result<()> {
        let saving = |error| Error::io(format_args!("save {}", self.path.display()), &error);
        io::copy(&mut self.bytes()?, &mut out).map(drop).map_err(saving)
    }

    pub(super) fn file(&self) -> Option<&File> {
        match &self.origin {
            Opening::File(file) => Some(file),
            Opening::Pipe(_) => None,
        }
    }

    pub fn name(&self) -> Text {
        self.path.as_path().into()
    }

    /// The paths that the snapshot may consist of.
    pub fn files(&self) -> [PathBuf; 3] {
        [self.path.clone(), self.path.with_file_name(META), self.path.with_file_name(SUMS)]
    }

    pub fn file_bytes(&self) -> Option<u64> {
        Some(self.file()?.metadata().ok()?.len())
    }

    /// The length of the input, or `None` for a pipe.
    pub fn length(&self) -> Option<Length> {
        Some(Length { file: self.file()?.try_clone().ok()?, bytes: self.file_bytes()?, name: self.name() })
    }

    /// The input from its first byte.
    pub(super) fn bytes(&self) -> Result<Bytes> {
        let inner: Bytes = match &self.origin {
            Opening::File(file) => {
                let rewound = file.try_clone().and_then(|mut file| file.rewind().map(|()| file));
                Box::new(rewound.map_err(Error::on("read", &self.path))?)
            }
            Opening::Pipe(stream) => {
                let stream = stream.lock().ok().and_then(|mut stream| stream.take());
                stream.ok_or_else(|| Error::invalid("a pipe can be read only once"))?
            }
        };
        Ok(Box::new(Counted { inner, read: 0, total: self.file_bytes(), progress: self.progress.clone() }))
    }
}

struct Counted {
    inner: Bytes,
    read: u64,
    total: Option<u64>,
    progress: Progress,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.read += count as u64;
        (self.progress)(self.read, self.total);
        Ok(count)
    }
}
