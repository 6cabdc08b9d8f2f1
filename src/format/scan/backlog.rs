//! Hashes the batches of a pass in order, on whichever thread finds nobody else doing it.
//!
//! Hashing is the longest step that can't be shared out. A thread that has begun therefore goes on while
//! there are batches left. If threads took turns, hashing would pause each time that one had to be woken.

use std::{
    collections::VecDeque,
    mem,
    sync::{Condvar, Mutex},
};

use super::batch::Batch;
use crate::format::archive::digests::Digests;

struct Queue<'d> {
    waiting: VecDeque<Batch>,
    hashed: Vec<Batch>,
    /// The digests, or `None` while a thread is hashing.
    digests: Option<&'d mut Digests>,
}

/// Each method returns `None` if another thread has panicked.
pub(super) struct Backlog<'d> {
    queue: Mutex<Queue<'d>>,
    shortened: Condvar,
}

impl<'d> Backlog<'d> {
    pub fn new(digests: &'d mut Digests) -> Self {
        let queue = Queue { waiting: VecDeque::new(), hashed: Vec::new(), digests: Some(digests) };
        Self { queue: Mutex::new(queue), shortened: Condvar::new() }
    }

    /// Batches must be added in file order.
    pub fn add(&self, batch: Batch) -> Option<()> {
        self.queue.lock().ok()?.waiting.push_back(batch);
        Some(())
    }

    /// Hashes all that waits. If another thread is doing so, it waits until no more than `most_left` batches
    /// are unhashed.
    pub fn work_off(&self, most_left: usize) -> Option<()> {
        let mut queue = self.queue.lock().ok()?;
        let Some(digests) = queue.digests.take() else {
            let is_long = |queue: &mut Queue<'_>| queue.digests.is_none() && queue.waiting.len() >= most_left;
            return self.shortened.wait_while(queue, is_long).map(drop).ok();
        };
        while let Some(batch) = queue.waiting.pop_front() {
            drop(queue);
            self.shortened.notify_all();
            digests.update(batch.bytes());
            queue = self.queue.lock().ok()?;
            queue.hashed.push(batch);
        }
        queue.digests = Some(digests);
        self.shortened.notify_all();
        Some(())
    }

    /// The batches that nothing needs any more.
    pub fn take_hashed(&self) -> Option<Vec<Batch>> {
        Some(mem::take(&mut self.queue.lock().ok()?.hashed))
    }
}
