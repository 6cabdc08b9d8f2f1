//! Work on a thread of its own, which is called off when nobody waits for it any more.

use std::{
    io,
    sync::{
        Arc, Weak, mpsc,
        mpsc::{Receiver, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use crate::base::error::{Error, Result};

/// Tells a task whether its result is still wanted.
pub(crate) struct Wanted(Weak<()>);

impl Wanted {
    /// The error is for `?` alone. Nobody is left to read it.
    pub fn check(&self) -> Result<()> {
        if self.0.strong_count() == 0 { Err(Error::invalid("the work was called off")) } else { Ok(()) }
    }
}

pub(crate) struct Task<T> {
    result: Receiver<Result<T>>,
    _interest: Arc<()>,
}

impl<T: Send + 'static> Task<T> {
    pub fn start(work: impl FnOnce(&Wanted) -> Result<T> + Send + 'static) -> Result<Self> {
        let (interest, (sender, result)) = (Arc::new(()), mpsc::channel());
        let wanted = Wanted(Arc::downgrade(&interest));
        let started = thread::Builder::new().spawn(move || drop(sender.send(work(&wanted))));
        started.map_err(|error| Error::io("start a thread", &error))?;
        Ok(Self { result, _interest: interest })
    }

    /// Waits so long at most. A task that has ended is taken out of its place.
    pub fn collect(place: &mut Option<Self>, patience: Duration) -> Result<Option<T>> {
        let Some(task) = place else { return Ok(None) };
        let result = match task.result.recv_timeout(patience) {
            Ok(result) => result,
            Err(RecvTimeoutError::Timeout) => return Ok(None),
            Err(stopped) => Err(Error::io("finish a task", &io::Error::other(stopped))),
        };
        *place = None;
        result.map(Some)
    }
}
