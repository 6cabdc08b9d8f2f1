//! Recognises an input by its bytes, and hands out its state in windows.

use std::{
    fs::File,
    io,
    io::{BufReader, Read},
    ops::Deref,
};

use flate2::bufread::MultiGzDecoder;
use memmap2::Mmap;

use super::{
    integrity::{Claims, Container, Wrapper},
    mapped,
    meta::Meta,
    other_files::describe_wrapper,
    source::{Bytes, Progress, Source},
    tarball,
    tarball::Tarball,
};
use crate::base::{
    error::{Error, Layer, Location, Result},
    finding::{Code, Finding},
    hint::Hint,
};

/// Consecutive bytes of the state.
pub(crate) enum Window {
    Mapped(Mmap),
    Read(Vec<u8>),
}

impl Deref for Window {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(map) => map,
            Self::Read(buffer) => buffer,
        }
    }
}

enum Supply {
    Mapped(File, Progress),
    Bare(Bytes),
    Tar(Box<Tarball>),
}

/// One pass over the bytes of a state.
pub(crate) struct StateStream {
    supply: Supply,
    container: Container,
    /// The layer to blame when a read fails.
    outer: Layer,
    beside: Claims,
    /// Where the next window starts.
    offset: u64,
    /// Bytes from `offset` on that have been read already.
    carried: Vec<u8>,
    spare: Vec<Vec<u8>>,
    ended: bool,
    failure: Option<Finding>,
    is_abandoned: bool,
}

/// The first block of `bytes`, and all of `bytes` again. A read error comes back where it happened.
fn peek(mut bytes: Bytes) -> (Vec<u8>, Bytes) {
    struct Failed(io::Error);
    impl Read for Failed {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::new(self.0.kind(), self.0.to_string()))
        }
    }
    let mut head = Vec::new();
    if let Err(error) = bytes.by_ref().take(tarball::BLOCK as u64).read_to_end(&mut head) {
        bytes = Box::new(Failed(error));
    }
    (head.clone(), Box::new(io::Cursor::new(head).chain(bytes)))
}

/// The compression of `bytes`, if they have any, and the bytes without it.
fn decompressed(bytes: Bytes) -> io::Result<(Option<Layer>, Bytes)> {
    let (head, bytes) = peek(bytes);
    let buffered = |bytes: Bytes| BufReader::with_capacity(128 << 10, bytes);
    match head[..] {
        [0x1f, 0x8b, ..] => Ok((Some(Layer::Gzip), Box::new(MultiGzDecoder::new(buffered(bytes))))),
        // A frame, or the skippable frame that pzstd puts first.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Ok((Some(Layer::Zstd), Box::new(zstd::Decoder::with_buffer(buffered(bytes))?)))
        }
        _ => Ok((None, bytes)),
    }
}

fn not_a_snapshot(source: &Source, what: &str) -> Error {
    Error::unsupported(format!("{} is not a snapshot: it is {what}", source.path.display()))
        .suggest(Hint::GiveSnapshot)
}

impl StateStream {
    pub fn open(source: &Source) -> Result<Self> {
        let mut stream = Self::start(source, source.mmap)?;
        // To reach the state's first byte, a tar is read past all that comes before it.
        let first = stream.window(1);
        stream.advance(&first, 0);
        if let Supply::Tar(tar) = &stream.supply
            && let Some(what) = tar.describe_other(!stream.has_failed())
        {
            return Err(not_a_snapshot(source, &what));
        }
        Ok(stream)
    }

    /// Opens the state with no memory map. This is for a damaged file: a bad sector under a map would end the
    /// process.
    pub fn open_unmapped(source: &Source) -> Result<Self> {
        Self::start(source, false)
    }

    fn start(source: &Source, mmap: bool) -> Result<Self> {
        let (first, bytes) = decompressed(source.bytes()?).map_err(Error::on("read", &source.path))?;
        // A backup job may compress what the server has compressed already.
        let (second, bytes) = decompressed(bytes).map_err(Error::on("read", &source.path))?;
        let compression = second.or(first);
        let (head, bytes) = peek(bytes);
        let is_tar = tarball::starts_tar(&head, source.file_bytes());
        if let Some(what) = describe_wrapper(&head).filter(|_| !is_tar && source.beside.meta.is_none()) {
            return Err(not_a_snapshot(source, what));
        }
        let container = match (is_tar, compression) {
            (true, _) if second.is_some() => Container::Wrapped,
            (true, Some(Layer::Gzip)) => Container::Archive,
            (true, Some(_)) => Container::Zstd,
            (true, None) => Container::Tar,
            (false, _) if source.beside.meta.is_some() => Container::Directory,
            (false, _) => Container::Bare,
        };
        let outer = compression.unwrap_or(if is_tar { Layer::Tar } else { Layer::State });
        let supply = match source.file() {
            _ if is_tar => Supply::Tar(Box::new(Tarball::new(bytes, outer))),
            // Some file systems can't map, and those are read instead.
            Some(file) if mmap && compression.is_none() && mapped::window(file, 0, 1).is_ok() => {
                let file = file.try_clone().map_err(Error::on("read", &source.path))?;
                Supply::Mapped(file, source.progress.clone())
            }
            _ => Supply::Bare(bytes),
        };
        Ok(Self {
            supply,
            container,
            outer,
            beside: if is_tar { Claims::default() } else { source.beside.clone() },
            offset: 0,
            carried: Vec::new(),
            spare: Vec::new(),
            ended: false,
            failure: None,
            is_abandoned: false,
        })
    }

    pub fn container(&self) -> Container {
        self.container
    }

    /// Whether the state's SHA-256 will be needed to check it.
    pub fn claims_sha256(&self) -> bool {
        matches!(self.supply, Supply::Tar(_)) || self.beside.sums.is_some()
    }

    /// The metadata, if it has been passed yet.
    pub fn meta(&self) -> Option<Meta> {
        let claims = if let Supply::Tar(tar) = &self.supply { tar.claims() } else { &self.beside };
        serde_json::from_slice(claims.meta.as_ref()?).ok()
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Whether the state ended early because a read failed.
    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// The next `length` bytes or more, or all that remain. Follow it with [`Self::advance`].
    pub fn window(&mut self, length: usize) -> Window {
        let reader: &mut dyn Read = match &mut self.supply {
            Supply::Mapped(file, progress) => {
                progress(self.offset, file.metadata().ok().map(|metadata| metadata.len()));
                return mapped::window(file, self.offset, length).map(Window::Mapped).unwrap_or_else(
                    |error| {
                        self.fail(self.offset, &error);
                        Window::Read(Vec::new())
                    },
                );
            }
            Supply::Bare(bytes) => bytes,
            Supply::Tar(tar) => tar,
        };
        // A recycled buffer keeps its length, so that it need not be zeroed again.
        let mut buffer = self.spare.pop().unwrap_or_default();
        let mut filled = self.carried.len();
        buffer.resize(length.max(filled), 0);
        buffer[..filled].copy_from_slice(&self.carried);
        let mut failure = None;
        while filled < buffer.len() && !self.ended {
            match reader.read(&mut buffer[filled..]) {
                Ok(0) => self.ended = true,
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    failure = Some(error);
                    self.ended = true;
                }
            }
        }
        if let Some(error) = failure {
            self.fail(self.offset + filled as u64, &error);
        }
        buffer.truncate(filled);
        Window::Read(buffer)
    }

    fn fail(&mut self, state_bytes: u64, error: &io::Error) {
        let offset = if let Supply::Tar(tar) = &self.supply { tar.position() } else { state_bytes };
        let message = match error.kind() {
            io::ErrorKind::UnexpectedEof => {
                format!("the file is cut short, {state_bytes} bytes into the state")
            }
            _ => format!("unreadable from {state_bytes} bytes into the state: {error}"),
        };
        self.failure = Some(Finding::new(Code::StreamDamaged, Location::at(self.outer, offset), message));
    }

    /// Moves past the first `used` bytes of the last window.
    pub fn advance(&mut self, window: &Window, used: usize) {
        self.offset += used as u64;
        if let Window::Read(buffer) = window {
            self.carried.clear();
            self.carried.extend_from_slice(buffer.get(used..).unwrap_or_default());
        }
    }

    /// Takes back the buffer of a window of the usual `length`.
    pub fn recycle(&mut self, window: Window, length: usize) {
        match window {
            Window::Read(buffer) if buffer.capacity() <= 2 * length => self.spare.push(buffer),
            _ => {}
        }
    }

    /// Leaves the rest unread, and so the checksums unchecked.
    pub fn abandon(&mut self) {
        self.is_abandoned = true;
    }

    /// What surrounded the state. Call it after an empty window, or [`Self::abandon`].
    pub fn finish(self) -> Wrapper {
        let (claims, mut faults) = match self.supply {
            Supply::Tar(tar) => tar.finish(self.failure.is_none() && !self.is_abandoned),
            _ => (self.beside, Vec::new()),
        };
        faults.splice(..0, self.failure);
        Wrapper { container: self.container, claims, faults, is_abandoned: self.is_abandoned }
    }
}
