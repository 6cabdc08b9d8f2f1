//! Packs a state into the archive that `consul snapshot restore` takes.
//!
//! The state's length comes first in the archive but is known last, so the state is deflated into an
//! unlinked spool and the head is put before it at the end. Chunks are deflated in parallel, each
//! ending on a byte boundary, and together they form one gzip member.

use std::{
    collections::VecDeque,
    fs::File,
    io,
    io::{Seek, Write},
    mem,
    path::Path,
    thread,
    thread::JoinHandle,
};

use flate2::{Compression, Crc, write::DeflateEncoder};
use sha2::{Digest, Sha256};

use super::{members::Members, meta::Meta};

const CHUNK: usize = 1 << 20;

/// A state is so repetitive that a slower level gains little.
const LEVEL: Compression = Compression::fast();

/// No name, no time and an unknown system, as Consul writes it.
const GZIP_HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

pub(crate) struct ArchiveWriter {
    spool: File,
    /// Less than a chunk.
    pending: Vec<u8>,
    /// The chunks that are being deflated, oldest first. The caller goes on reading meanwhile.
    deflating: VecDeque<JoinHandle<io::Result<Vec<u8>>>>,
    /// The bytes written, without what is pending.
    length: u64,
    sha256: Sha256,
    crc: Crc,
}

/// Deflates a piece of the stream. Only the last piece ends it.
fn deflate(bytes: &[u8], is_last: bool) -> io::Result<Vec<u8>> {
    let mut encoder = DeflateEncoder::new(Vec::new(), LEVEL);
    encoder.write_all(bytes)?;
    if is_last { encoder.finish() } else { encoder.flush_finish() }
}

impl ArchiveWriter {
    /// The spool takes as much room in `spool_folder` as the finished archive.
    pub fn new(spool_folder: &Path) -> io::Result<Self> {
        let spool = tempfile::tempfile_in(spool_folder)?;
        Ok(Self {
            spool,
            pending: Vec::new(),
            deflating: VecDeque::new(),
            length: 0,
            sha256: Sha256::new(),
            crc: Crc::new(),
        })
    }

    /// Appends to the state.
    pub fn write(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        // A whole chunk takes so long to hash that the threads which read would run out of work meanwhile.
        self.sha256.update(bytes);
        while let Some((filling, rest)) = bytes.split_at_checked(CHUNK - self.pending.len()) {
            self.pending.extend_from_slice(filling);
            self.deflate_pending()?;
            bytes = rest;
        }
        self.pending.extend_from_slice(bytes);
        Ok(())
    }

    /// The bytes of the state so far.
    pub fn length(&self) -> u64 {
        self.length + self.pending.len() as u64
    }

    /// Waiting for a chunk blocks, and the threads are therefore not rayon's.
    fn deflate_pending(&mut self) -> io::Result<()> {
        let chunk = mem::replace(&mut self.pending, Vec::with_capacity(CHUNK));
        self.crc.update(&chunk);
        self.length += chunk.len() as u64;
        let threads = rayon::current_num_threads();
        if threads == 1 {
            return self.spool.write_all(&deflate(&chunk, false)?);
        }
        self.spool_until(threads)?;
        self.deflating.push_back(thread::Builder::new().spawn(move || deflate(&chunk, false))?);
        Ok(())
    }

    /// Waits until at most `left` chunks are being deflated.
    fn spool_until(&mut self, left: usize) -> io::Result<()> {
        while self.deflating.len() > left
            && let Some(oldest) = self.deflating.pop_front()
        {
            let deflated = oldest.join().map_err(|_| io::Error::other("a thread failed to deflate"))??;
            self.spool.write_all(&deflated)?;
        }
        Ok(())
    }

    /// Writes the whole archive, with the version and size in `meta` put right.
    pub fn finish(self, meta: &Meta, out: impl Write) -> io::Result<()> {
        let members = Members::new(meta, self.length())?;
        self.finish_with(&members, out)
    }

    pub fn finish_with(mut self, members: &Members, mut out: impl Write) -> io::Result<()> {
        self.deflate_pending()?;
        self.spool_until(0)?;
        let (head, tail) = (members.head()?, members.tail(self.sha256.finalize().into())?);
        let tar_length = self.length + (head.len() + tail.len()) as u64;

        let mut crc = Crc::new();
        crc.update(&head);
        crc.combine(&self.crc);
        crc.update(&tail);

        out.write_all(&GZIP_HEADER)?;
        out.write_all(&deflate(&head, false)?)?;
        self.spool.rewind()?;
        io::copy(&mut self.spool, &mut out)?;
        out.write_all(&deflate(&tail, true)?)?;
        out.write_all(&crc.sum().to_le_bytes())?;
        out.write_all(&(tar_length as u32).to_le_bytes())?;
        out.flush()
    }
}
