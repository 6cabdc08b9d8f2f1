//! Runs a pass on several threads.
//!
//! Each thread takes one batch through all four steps, so its bytes stay in that core's cache: read,
//! hash, map, merge. Only mapping is done by several threads at once. For the other steps they take
//! turns in file order, so nothing depends on the number of threads. Waiting for a turn blocks, and
//! the threads are therefore not rayon's.

use std::{
    sync::{Condvar, Mutex},
    thread,
};

use bumpalo::Bump;

use super::{
    batch::Batch,
    pass::{Pass, Scanned},
};
use crate::{
    base::error::{Error, Result},
    format::archive::digests::Digests,
};

/// Nothing more is read until a batch above this size is merged, so huge records come one at a time.
const LARGE_BATCH: usize = 4 << 20;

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

/// A step that batches take one by one, in the order of their numbers.
struct Turn<T> {
    /// Whose turn it is, or `None` once the pass is called off.
    state: Mutex<(Option<u64>, T)>,
    changed: Condvar,
}

impl<T> Turn<T> {
    fn new(work: T) -> Self {
        Self { state: Mutex::new((Some(0), work)), changed: Condvar::new() }
    }

    /// `act` returns whether to go on. `None` if the pass is called off.
    fn take(&self, turn: u64, act: impl FnOnce(&mut T) -> bool) -> Option<()> {
        let is_early = |(next, _): &mut (Option<u64>, T)| next.is_some_and(|next| next != turn);
        let mut state = self.changed.wait_while(self.state.lock().ok()?, is_early).ok()?;
        let goes_on = state.0.is_some() && act(&mut state.1);
        state.0 = goes_on.then_some(turn + 1);
        drop(state);
        self.changed.notify_all();
        goes_on.then_some(())
    }

    fn call_off(&self) {
        if let Ok(mut state) = self.state.lock() {
            state.0 = None;
        }
        self.changed.notify_all();
    }
}

struct Pipeline<'p, F> {
    /// The pass, with the number of batches so far.
    reading: Mutex<(&'p mut Pass, u64)>,
    hashing: Turn<&'p mut Digests>,
    merging: Turn<(F, &'p mut Option<Error>)>,
}

/// Calls the pass off if its thread panics, so that no other waits for its turn for ever.
struct Watch<'w, 'p, F>(&'w Pipeline<'p, F>);

impl<F> Drop for Watch<'_, '_, F> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.hashing.call_off();
            self.0.merging.call_off();
        }
    }
}

impl<F> Pipeline<'_, F> {
    /// Takes batches until there are none, or the pass is called off.
    fn work<M: Mapper>(&self, mapper: &M) -> Option<()>
    where
        F: FnMut(&Batch, M::Part<'_>) -> Result<()>,
    {
        let (_watch, mut arena, mut spent) = (Watch(self), Bump::new(), None);
        loop {
            let mut reading = self.reading.lock().ok()?;
            if let Some(batch) = spent.take() {
                reading.0.recycle(batch);
            }
            let (batch, turn) = (reading.0.next_batch()?, reading.1);
            reading.1 += 1;
            let alone = (batch.bytes().len() > LARGE_BATCH).then_some(reading);
            self.hashing.take(turn, |digests| {
                digests.update(batch.bytes());
                true
            })?;
            let part = mapper.map(&batch, &arena);
            self.merging.take(turn, |(merge, failure)| {
                merge(&batch, part).map_err(|error| **failure = Some(error)).is_ok()
            })?;
            arena.reset();
            spent = alone.is_none().then_some(batch);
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
        let (mut digests, mut failure) = (self.digests(), None);
        let pipeline = Pipeline {
            reading: Mutex::new((&mut self, 0)),
            hashing: Turn::new(&mut digests),
            merging: Turn::new((merge, &mut failure)),
        };
        thread::scope(|scope| {
            for _ in 1..rayon::current_num_threads() {
                // If the system has no thread to spare, the others do its share.
                let _ = thread::Builder::new().spawn_scoped(scope, || pipeline.work(mapper));
            }
            pipeline.work(mapper);
        });
        drop(pipeline);
        // An input that has shrunk explains any other failure.
        let scanned = self.finish(&digests)?;
        failure.map_or(Ok(scanned), Err)
    }
}
