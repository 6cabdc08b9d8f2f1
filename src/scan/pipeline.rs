//! Runs a pass on several threads.
//!
//! One thread inflates and finds record bounds, one hashes, and rayon's workers map the batches. The
//! caller merges their results in file order, so nothing depends on the number of threads. The first
//! two threads block, and therefore stay outside rayon's pool.

use std::{sync::mpsc, thread};

use bumpalo::Bump;
use rayon::prelude::*;

use super::{
    batch::Batch,
    pass::{Pass, Scanned},
};
use crate::error::{Error, Result};

/// How many batches' worth of bytes may be on their way at once, whatever the number of threads.
const BATCHES_IN_FLIGHT: usize = 12;

/// The most batches that are mapped together.
const WAVE: usize = 4;

/// Work on one batch that any thread may do.
pub(crate) trait Mapper: Sync {
    type Part<'a>: Send;

    /// The arena lives until the part has been merged.
    fn map<'a>(&self, batch: &'a Batch, arena: &'a Bump) -> Self::Part<'a>;
}

/// For a pass that does all its work in file order.
pub(crate) struct Unmapped;

impl Mapper for Unmapped {
    type Part<'a> = ();

    fn map(&self, _: &Batch, _: &Bump) {}
}

impl Pass {
    /// Maps every batch, and gives it to `merge` with its part. An error from `merge` ends the pass.
    pub fn run<M: Mapper>(
        self,
        mapper: &M,
        merge: impl FnMut(&Batch, M::Part<'_>) -> Result<()>,
    ) -> Result<Scanned> {
        if rayon::current_num_threads() == 1 {
            self.run_inline(mapper, merge)
        } else {
            self.run_threaded(mapper, merge)
        }
    }

    fn run_inline<M: Mapper>(
        mut self,
        mapper: &M,
        mut merge: impl FnMut(&Batch, M::Part<'_>) -> Result<()>,
    ) -> Result<Scanned> {
        let (mut digests, mut arena) = (self.digests(), Bump::new());
        while let Some(batch) = self.next_batch() {
            digests.update(batch.bytes());
            merge(&batch, mapper.map(&batch, &arena))?;
            arena.reset();
            self.recycle(batch);
        }
        Ok(self.finish(&digests))
    }

    fn run_threaded<M: Mapper>(
        mut self,
        mapper: &M,
        mut merge: impl FnMut(&Batch, M::Part<'_>) -> Result<()>,
    ) -> Result<Scanned> {
        let mut digests = self.digests();
        // Leaving this closure drops its ends of the channels, which ends both threads.
        thread::scope(|scope| {
            let (to_hasher, framed) = mpsc::channel::<Batch>();
            let (to_workers, hashed) = mpsc::channel();
            let (give_back, spent) = mpsc::channel();
            let no_thread = |error| Error::io("start a thread", &error).hint("Try --threads 1.");
            let (pass, digests) = (&mut self, &mut digests);
            thread::Builder::new()
                .spawn_scoped(scope, move || pass.feed(&to_hasher, &spent))
                .map_err(no_thread)?;
            let hash = move || {
                framed
                    .iter()
                    .inspect(|batch| digests.update(batch.bytes()))
                    .all(|batch| to_workers.send(batch).is_ok())
            };
            thread::Builder::new().spawn_scoped(scope, hash).map_err(no_thread)?;

            let mut arenas: [Bump; WAVE] = Default::default();
            while let Ok(first) = hashed.recv() {
                let wave: Vec<Batch> = std::iter::once(first).chain(hashed.try_iter()).take(WAVE).collect();
                let parts: Vec<_> =
                    arenas.par_iter_mut().zip(&wave).map(|(arena, batch)| mapper.map(batch, arena)).collect();
                wave.iter().zip(parts).try_for_each(|(batch, part)| merge(batch, part))?;
                arenas.iter_mut().for_each(Bump::reset);
                // Nobody takes the last batches back.
                wave.into_iter().for_each(|batch| drop(give_back.send(batch)));
            }
            Ok(())
        })?;
        Ok(self.finish(&digests))
    }

    /// Sends batches until the state ends or nobody listens, waiting while too many bytes are out.
    fn feed(&mut self, batches: &mpsc::Sender<Batch>, spent: &mpsc::Receiver<Batch>) -> Option<()> {
        let mut in_flight = 0;
        loop {
            let batch = self.next_batch()?;
            in_flight += batch.window.len();
            batches.send(batch).ok()?;
            loop {
                let must_wait = in_flight >= BATCHES_IN_FLIGHT * self.batch_bytes;
                let Some(batch) = (if must_wait { Some(spent.recv().ok()?) } else { spent.try_recv().ok() })
                else {
                    break;
                };
                in_flight -= batch.window.len();
                self.recycle(batch);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::archive::{integrity::Checksum, source::Source};

    fn listing(path: &str, mmap: bool, batch_bytes: usize, threads: usize) -> Vec<(u64, u64, Vec<u8>)> {
        let mut source = Source::open(&Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap();
        source.mmap = mmap;
        let pass = Pass::open(&source).unwrap().with_batch_bytes(batch_bytes);
        let mut records = Vec::new();
        let list = |batch: &Batch, ()| {
            records.extend(
                batch.records().map(|record| (record.ordinal(), record.offset(), record.bytes().to_vec())),
            );
            Ok(())
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let scanned = pool.install(|| pass.run(&Unmapped, list)).unwrap();
        assert!(matches!(scanned.integrity.checksum, Checksum::Sha256 | Checksum::Crc64));
        assert!(scanned.integrity.faults.is_empty(), "{:?}", scanned.integrity);
        records
    }

    #[test]
    fn every_container_batch_size_and_thread_count_gives_the_same_records() {
        let expected = listing("testdata/v1.7.3/rich.snap", false, 1 << 20, 1);
        assert_eq!(expected.len(), 201);
        for (path, mmap) in
            [("testdata/v1.7.3/rich.snap", true), ("testdata/v1.7.3", true), ("testdata/v1.7.3", false)]
        {
            for (batch_bytes, threads) in [(1, 1), (1, 3), (700, 2), (4096, 8), (1 << 20, 2)] {
                assert!(
                    listing(path, mmap, batch_bytes, threads) == expected,
                    "{path} {mmap} {batch_bytes} {threads}"
                );
            }
        }
    }
}
