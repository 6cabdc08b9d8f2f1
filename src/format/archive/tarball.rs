//! Reads a snapshot's tar in one pass, noting whatever Consul's reader would refuse.
//!
//! The `tar` crate parses the headers. The walk is ours, because Consul is strict about things that
//! a general reader hides, such as the number of bytes after the end.

use std::{io, io::Read};

use jiff::Timestamp;
use tar::{EntryType, Header, PaxExtensions};

use super::{
    MAX_SMALL_FILE, META, SEALED, STATE, SUMS, integrity::Claims, other_files, other_files::OtherMembers,
    source::Bytes,
};
use crate::base::{
    error::{Layer, Location},
    finding::{Code, Finding},
    text::Safe,
};

pub(super) const BLOCK: usize = 512;

/// A snapshot has three members. The limit keeps some other archive from being read to its end.
const MAX_MEMBERS: usize = 1000;

/// How much is passed over to find a snapshot among other members.
const MAX_FOREIGN: u64 = 1 << 30;

/// How much padding is counted before giving up.
const MAX_PADDING: u64 = 64 << 20;

/// What `tar` pads an archive to.
const RECORD: u64 = 10_240;

/// Whether `head` is the first block of a tar. Zeros are an empty one, unless the file is `length`
/// bytes long and that is more than an empty tar has.
pub(super) fn starts_tar(head: &[u8], length: Option<u64>) -> bool {
    head.get(257..262) == Some(b"ustar") || head == [0; BLOCK] && length <= Some(RECORD)
}

/// Reads as the bytes of `state.bin`. The small members are kept on the way.
pub(super) struct Tarball {
    input: Bytes,
    outer: Layer,
    position: u64,
    /// Bytes left in the current `state.bin` member.
    left: u64,
    members: usize,
    /// The size of the members that are no part of a snapshot.
    foreign: u64,
    others: OtherMembers,
    /// The folder that the snapshot's members are in, which should be none.
    folder: Option<Vec<u8>>,
    has_state: bool,
    ended: bool,
    claims: Claims,
    faults: Vec<Finding>,
}

fn invalid(message: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}

fn time_of(header: &Header) -> Option<Timestamp> {
    let seconds = header.mtime().ok().filter(|&seconds| seconds > 0)?;
    Timestamp::from_second(seconds.try_into().ok()?).ok()
}

impl Tarball {
    pub fn new(input: Bytes, outer: Layer) -> Self {
        Self {
            input,
            outer,
            position: 0,
            left: 0,
            members: 0,
            foreign: 0,
            others: OtherMembers::default(),
            folder: None,
            has_state: false,
            ended: false,
            claims: Claims::default(),
            faults: Vec::new(),
        }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn claims(&self) -> &Claims {
        &self.claims
    }

    /// What kind of tar it is. `None` if it has any of a snapshot's members.
    pub fn describe_other(&self, read_whole: bool) -> Option<String> {
        if self.folder.is_some() { None } else { self.others.describe_tar(read_whole) }
    }

    /// Copies up to `length` bytes, and says how many there were.
    fn copy(&mut self, length: u64, to: &mut impl io::Write) -> io::Result<u64> {
        let copied = io::copy(&mut self.input.by_ref().take(length), to)?;
        self.position += copied;
        Ok(copied)
    }

    fn copy_exactly(&mut self, length: u64, to: &mut impl io::Write) -> io::Result<()> {
        if self.copy(length, to)? == length { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }

    fn small_member(&mut self, size: u64) -> io::Result<Vec<u8>> {
        if size > MAX_SMALL_FILE {
            return Err(invalid("a tar member that holds metadata is over the limit of 1 MiB"));
        }
        let mut content = Vec::new();
        self.copy_exactly(size, &mut content)?;
        Ok(content)
    }

    /// The next header, or `None` at the end of the tar.
    fn header(&mut self) -> io::Result<Option<Header>> {
        self.copy_exactly(self.position.wrapping_neg() % BLOCK as u64, &mut io::sink())?;
        let mut block = Vec::new();
        match self.copy(BLOCK as u64, &mut block) {
            Err(error) if self.claims.sums.is_some() && self.has_state => {
                self.note_bad_end(&error);
                return Ok(None);
            }
            Ok(0) => return Ok(None),
            result => result?,
        };
        if block.len() < BLOCK {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if block == [0; BLOCK] {
            self.read_end();
            return Ok(None);
        }
        self.members += 1;
        if self.members > MAX_MEMBERS {
            return Err(invalid("the tar has over 1,000 members, so it is no snapshot"));
        }
        let header = Header::from_byte_slice(&block).clone();
        let mut recomputed = header.clone();
        recomputed.set_cksum();
        if header.cksum().ok() != recomputed.cksum().ok() {
            return Err(invalid("a tar header fails its checksum"));
        }
        Ok(Some(header))
    }

    /// Reads what follows the first end block: one more, and then nothing.
    fn read_end(&mut self) {
        let start = self.position;
        let mut second = Vec::new();
        match self.copy(BLOCK as u64, &mut second).and_then(|_| self.copy(MAX_PADDING, &mut io::sink())) {
            Err(error) => self.note_bad_end(&error),
            Ok(0) if second.is_empty() || second == [0; BLOCK] => {}
            Ok(0) => self.note_bad_end(&invalid("the tar's second end block is cut or not empty")),
            Ok(extra) => {
                let at_least = if extra == MAX_PADDING { "at least " } else { "" };
                let message = format!(
                    "{at_least}{extra} bytes follow the end of the tar, such as the padding that `tar` adds; \
                     a server refuses them (\"unread uncompressed bytes remain\")"
                );
                self.faults.push(Finding::new(
                    Code::TarPadding,
                    Location::at(Layer::Tar, start + BLOCK as u64),
                    message,
                ));
            }
        }
    }

    fn note_bad_end(&mut self, error: &io::Error) {
        let message = format!("the file is cut, altered or has stray bytes after its last member: {error}");
        self.faults.push(Finding::new(Code::StreamEnd, Location::at(self.outer, self.position), message));
    }

    /// Reads members up to the next `state.bin`. Consul joins several of those into one.
    fn seek_state(&mut self) -> io::Result<()> {
        let (mut long_name, mut long_size) = (None, None);
        while let Some(header) = self.header()? {
            let size = header.entry_size()?;
            match header.entry_type() {
                EntryType::XHeader => {
                    for extension in PaxExtensions::new(&self.small_member(size)?).flatten() {
                        match extension.key_bytes() {
                            b"path" => long_name = Some(extension.value_bytes().to_vec()),
                            b"size" => long_size = extension.value().ok().and_then(|size| size.parse().ok()),
                            _ => {}
                        }
                    }
                }
                EntryType::GNULongName => {
                    long_name = self.small_member(size)?.split(|&byte| byte == 0).next().map(<[u8]>::to_vec);
                }
                _ => {
                    let name = long_name.take().unwrap_or_else(|| header.path_bytes().into_owned());
                    self.member(&name, long_size.take().unwrap_or(size))?;
                    if self.left > 0 {
                        self.claims.packed_at = time_of(&header);
                        return Ok(());
                    }
                }
            }
        }
        self.ended = true;
        Ok(())
    }

    fn member(&mut self, path: &[u8], size: u64) -> io::Result<()> {
        let (folder, name) =
            path.split_at(path.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1));
        let known = [META, STATE, SUMS, SEALED].into_iter().find(|known| known.as_bytes() == name);
        let known = known.filter(|_| self.folder.get_or_insert_with(|| folder.to_vec()) == folder);
        if known.is_none() || !folder.is_empty() {
            let message =
                format!("unexpected file \"{}\"; a server takes only {META}, {STATE} and {SUMS}", Safe(path));
            let location = Location::at(Layer::Tar, self.position - BLOCK as u64);
            self.faults.push(Finding::new(Code::MemberUnexpected, location, message));
        }
        match known {
            Some(STATE) => {
                self.left = size;
                self.has_state = true;
            }
            Some(name) => {
                let content = self.small_member(size)?;
                let kept = match name {
                    META => &mut self.claims.meta,
                    SUMS => &mut self.claims.sums,
                    _ => &mut self.claims.sealed,
                };
                let kept = kept.get_or_insert_default();
                kept.extend(content);
                kept.truncate(MAX_SMALL_FILE as usize);
            }
            None => self.pass_other_member(path, name, size)?,
        }
        Ok(())
    }

    fn pass_other_member(&mut self, path: &[u8], name: &[u8], size: u64) -> io::Result<()> {
        let mut head = Vec::new();
        let read = self.copy(size.min(other_files::HEAD_BYTES), &mut head)?;
        self.others.note(path, name, &head);
        if size > MAX_FOREIGN - self.foreign {
            return Err(invalid("the tar's other members are over the limit of 1 GiB; unpack it first"));
        }
        self.foreign += size;
        self.copy_exactly(size - read, &mut io::sink())
    }

    /// The small members and the faults. Members count as missing only if the tar was `read_whole`.
    pub fn finish(mut self, read_whole: bool) -> (Claims, Vec<Finding>) {
        let present =
            [(META, self.claims.meta.is_some()), (STATE, self.has_state), (SUMS, self.claims.sums.is_some())];
        for (name, _) in present.iter().filter(|(_, is_present)| read_whole && !is_present) {
            let message = format!("the archive has no {name}");
            self.faults.push(Finding::new(Code::MemberMissing, Location::of(Layer::Tar), message));
        }
        (self.claims, self.faults)
    }
}

impl Read for Tarball {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.left == 0 && !self.ended {
            self.seek_state()?;
        }
        if self.ended || buffer.is_empty() {
            return Ok(0);
        }
        let count = self.input.by_ref().take(self.left).read(buffer)?;
        self.left -= count as u64;
        self.position += count as u64;
        if count == 0 { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(count) }
    }
}
