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

use super::{
    META, STATE, SUMS,
    meta::{self, Meta},
    tarball::BLOCK,
};

const CHUNK: usize = 1 << 20;

/// The most chunks that wait to be deflated together.
const MAX_CHUNKS: usize = 8;

/// Twice as fast as gzip's default, for about an eighth more bytes.
const LEVEL: Compression = Compression::new(3);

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

fn tar_header(name: &str, size: u64, mtime: u64) -> io::Result<[u8; BLOCK]> {
    let mut header = tar::Header::new_ustar();
    header.set_path(name)?;
    header.set_entry_type(tar::EntryType::Regular);
    header.set_mode(0o600);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(mtime);
    // From 8 GiB on this takes the base-256 form, which Go reads in any kind of tar.
    header.set_size(size);
    header.set_cksum();
    Ok(*header.as_bytes())
}

fn padding(size: u64) -> impl Iterator<Item = u8> {
    std::iter::repeat_n(0, (size.wrapping_neg() % BLOCK as u64) as usize)
}

fn small_member(name: &str, content: &[u8], mtime: u64) -> io::Result<Vec<u8>> {
    let size = content.len() as u64;
    Ok(tar_header(name, size, mtime)?.iter().chain(content).copied().chain(padding(size)).collect())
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
    pub fn finish(mut self, meta: &Meta, mut out: impl Write) -> io::Result<()> {
        self.deflate_pending()?;
        let mtime = meta.time().map_or(0, |time| time.as_second().unsigned_abs());
        let meta = Meta { version: meta::VERSION, size: self.length as i64, crc: None, ..meta.clone() };
        let meta = meta.to_bytes()?;
        let (meta_sum, state_sum) = (hex::encode(Sha256::digest(&meta)), hex::encode(self.sha256.finalize()));
        let sums = format!("{meta_sum}  {META}\n{state_sum}  {STATE}\n");

        let mut head = small_member(META, &meta, mtime)?;
        head.extend(tar_header(STATE, self.length, mtime)?);
        let mut tail: Vec<u8> = padding(self.length).collect();
        tail.extend(small_member(SUMS, sums.as_bytes(), mtime)?);
        // Consul refuses any byte after these two blocks.
        tail.extend([0; 2 * BLOCK]);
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
