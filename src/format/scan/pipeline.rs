//! Runs a pass on several threads.
//!
//! Each thread reads a batch, maps it and merges it, so its bytes stay in that core's cache. Only mapping is
//! done by several threads at once. For the other steps they take turns in file order, so nothing depends on
//! the number of threads. A merged batch goes to the [`Backlog`], to be hashed. Waiting for a turn blocks,
//! and the threads are therefore not rayon's.

use std::{
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    thread,
};

use bumpalo::Bump;

use super::{
    backlog::Backlog,
    batch::Batch,
    pass::{Pass, Scanned},
};
use crate::base::error::{Error, Result};

/// Nothing more is read until a batch above this size is hashed, so huge records come one at a time.
const LARGE_BATCH: usize = 4 << 20;

/// A thread reads on while no more batches than this are unhashed.
const MAX_UNHASHED: usize = 3;

/// Work on one batch that any thread may do.
pub(crate) trait Mapper: Sync {
    type Part<'a>;

    /// The arena lives until the part has been merged.
    fn map<'a>(&self, batch: &'a Batch, arena: &'a Bump) -> Self::Part<'a>;
}

/// A mapper that does nothing, for a pass that does all its work in file order.
pub(crate) struct Unmapped;

impl Mapper for Unmapped {
    type Part<'a> = ();

    fn map(&self, _: &Batch, _: &Bump) {}
}

struct Merging<F> {
    /// The number of the batch whose turn it is, or `None` once the pass is called off.
    turn: Option<u64>,
    merge: F,
    failure: Option<Error>,
}

struct Pipeline<'p, F> {
    /// The pass, with the number of batches so far.
    reading: Mutex<(&'p mut Pass, u64)>,
    merging: Mutex<Merging<F>>,
    turn_changed: Condvar,
    hashing: Backlog<'p>,
}

/// Calls the pass off if its thread panics, so that no other waits for its turn for ever.
struct Watch<'w, 'p, F>(&'w Pipeline<'p, F>);

impl<F> Drop for Watch<'_, '_, F> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.merging.lock().unwrap_or_else(PoisonError::into_inner).turn = None;
            self.0.turn_changed.notify_all();
        }
    }
}

impl<F> Pipeline<'_, F> {
    /// Returns `None` if the pass is called off.
    fn wait_for_turn(&self, number: u64) -> Option<MutexGuard<'_, Merging<F>>> {
        let is_early = |merging: &mut Merging<F>| merging.turn.is_some_and(|turn| turn != number);
        let merging = self.turn_changed.wait_while(self.merging.lock().ok()?, is_early).ok()?;
        merging.turn.is_some().then_some(merging)
    }

    /// Takes batches until there are none, or the pass is called off.
    fn work<M: Mapper>(&self, mapper: &M) -> Option<()>
    where
        F: FnMut(&Batch, M::Part<'_>) -> Result<()>,
    {
        let (_watch, mut arena) = (Watch(self), Bump::new());
        loop {
            let mut reading = self.reading.lock().ok()?;
            for spent in self.hashing.take_hashed()? {
                reading.0.recycle(spent);
            }
            let (batch, number) = (reading.0.next_batch()?, reading.1);
            reading.1 += 1;
            let alone = (batch.bytes().len() > LARGE_BATCH).then_some(reading);
            let part = mapper.map(&batch, &arena);

            let mut merging = self.wait_for_turn(number)?;
            merging.failure = (merging.merge)(&batch, part).err();
            let goes_on = merging.failure.is_none() && self.hashing.add(batch).is_some();
            merging.turn = goes_on.then_some(number + 1);
            drop(merging);
            self.turn_changed.notify_all();
            if !goes_on {
                return None;
            }
            arena.reset();
            self.hashing.work_off(if alone.is_some() { 0 } else { MAX_UNHASHED })?;
        }
    }
}

impl Pass {
    /// Maps every batch, and gives it to `merge` with its part. An error from `merge` ends the pass.
    pub fn run<M: Mapper>(
        mut self,
        mapper: &M,
        merge: impl FnMut(&Batch, M::Part<'_>) -> Result<()> + Send,
    ) -> Result<Scanned> {
        let mut digests = self.digests();
        let pipeline = Pipeline {
            reading: Mutex::new((&mut self, 0)),
            merging: Mutex::new(Merging { turn: Some(0), merge, failure: None }),
            turn_changed: Condvar::new(),
            hashing: Backlog::new(&mut digests),
        };
        thread::scope(|scope| {
            for _ in 1..rayon::current_num_threads() {
                // If the system has no thread to spare, the others do its share.
                let _ = thread::Builder::new().spawn_scoped(scope, || pipeline.work(mapper));
            }
            pipeline.work(mapper);
        });
        let failure = pipeline.merging.into_inner().unwrap_or_else(PoisonError::into_inner).failure;
        // An input that has shrunk explains any other failure.
        let scanned = self.finish(&digests)?;
        failure.map_or(Ok(scanned), Err)
    }
}
