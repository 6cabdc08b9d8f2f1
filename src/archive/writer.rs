//! Packs a state into the archive that `consul snapshot restore` takes.
//!
//! The state's length comes first in the archive but is known last, so the state is deflated into an
//! unlinked spool and the head is put before it at the end. Chunks are deflated in parallel, each
//! ending on a byte boundary, and together they form one gzip member.

use std::{
    fs::File,
    io::{self, Seek, Write},
    path::Path,
};

use flate2::{Compression, Crc, write::DeflateEncoder};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::{members::Members, meta::Meta};

const CHUNK: usize = 1 << 20;

/// The most chunks that wait to be deflated together.
const MAX_CHUNKS: usize = 8;

/// Over twice as fast as gzip's default, for about a sixth more bytes.
const LEVEL: Compression = Compression::new(2);

/// No name, no time and an unknown system, as Consul writes it.
const GZIP_HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];

pub(crate) struct ArchiveWriter {
    spool: File,
    pending: Vec<u8>,
    length: u64,
    sha256: Sha256,
    crc: Crc,
}

/// Deflates a piece of the stream. Only the last piece ends it.
fn deflate(bytes: &[u8], is_last: bool) -> io::Result<(Vec<u8>, Crc)> {
    let mut crc = Crc::new();
    crc.update(bytes);
    let mut encoder = DeflateEncoder::new(Vec::new(), LEVEL);
    encoder.write_all(bytes)?;
    Ok((if is_last { encoder.finish()? } else { encoder.flush_finish()? }, crc))
}

impl ArchiveWriter {
    /// The spool takes as much room in `spool_folder` as the finished archive.
    pub fn new(spool_folder: &Path) -> io::Result<Self> {
        let spool = tempfile::tempfile_in(spool_folder)?;
        Ok(Self { spool, pending: Vec::new(), length: 0, sha256: Sha256::new(), crc: Crc::new() })
    }

    /// Appends to the state.
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.pending.extend_from_slice(bytes);
        let full = CHUNK * MAX_CHUNKS;
        if self.pending.len() >= full { self.deflate_pending() } else { Ok(()) }
    }

    /// The bytes of the state so far.
    pub fn length(&self) -> u64 {
        self.length + self.pending.len() as u64
    }

    fn deflate_pending(&mut self) -> io::Result<()> {
        let Self { pending, sha256, .. } = self;
        let (chunks, ()) = rayon::join(
            || pending.par_chunks(CHUNK).map(|chunk| deflate(chunk, false)).collect::<io::Result<Vec<_>>>(),
            || sha256.update(&*pending),
        );
        for (deflated, crc) in chunks? {
            self.spool.write_all(&deflated)?;
            self.crc.combine(&crc);
        }
        self.length += self.pending.len() as u64;
        self.pending.clear();
        Ok(())
    }

    /// Writes the whole archive, with the version and size in `meta` put right.
    pub fn finish(self, meta: &Meta, out: impl Write) -> io::Result<()> {
        let members = Members::new(meta, self.length())?;
        self.finish_with(&members, out)
    }

    pub fn finish_with(mut self, members: &Members, mut out: impl Write) -> io::Result<()> {
        self.deflate_pending()?;
        let (head, tail) = (members.head()?, members.tail(self.sha256.finalize().into())?);
        let tar_length = self.length + (head.len() + tail.len()) as u64;

        let (head, mut crc) = deflate(&head, false)?;
        let (tail, tail_crc) = deflate(&tail, true)?;
        crc.combine(&self.crc);
        crc.combine(&tail_crc);
        out.write_all(&GZIP_HEADER)?;
        out.write_all(&head)?;
        self.spool.rewind()?;
        io::copy(&mut self.spool, &mut out)?;
        out.write_all(&tail)?;
        out.write_all(&crc.sum().to_le_bytes())?;
        out.write_all(&(tar_length as u32).to_le_bytes())?;
        out.flush()
    }
}
