//! Lets one thread read a state while another makes it, with none of it stored.
use std::{
    io,
    io::Read,
    mem,
    sync::{mpsc, mpsc::Receiver},
    thread,
};

use super::copy::Sink;
use crate::{
    base::error::{Error, Result},
    format::archive::source::Source,
};

const CHUNK_BYTES: usize = 1 << 18;
const CHUNKS_WAITING: usize = 4;

struct Chunks {
    waiting: Receiver<Vec<u8>>,
    current: io::Cursor<Vec<u8>>,
}

impl Read for Chunks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64 {
            self.current = io::Cursor::new(self.waiting.recv().unwrap_or_default());
        }
        self.current.read(buffer)
    }
}

/// Gives `read` a source of the bytes that `make` writes. An error of the making comes first, since it cuts
/// the state short.
pub(crate) fn read_as_made<T>(
    make: impl FnOnce(&mut Sink<'_>) -> Result<()> + Send,
    read: impl FnOnce(Source) -> Result<T>,
) -> Result<T> {
    let (sender, waiting) = mpsc::sync_channel(CHUNKS_WAITING);
    let make_chunks = move || {
        let mut chunk = Vec::new();
        // A reader that has left gives its own error.
        make(&mut |bytes| {
            chunk.extend_from_slice(bytes);
            if chunk.len() >= CHUNK_BYTES {
                let _ = sender.send(mem::replace(&mut chunk, Vec::with_capacity(2 * CHUNK_BYTES)));
            }
            Ok(())
        })?;
        let _ = sender.send(chunk);
        Ok(())
    };
    thread::scope(|scope| {
        let maker = thread::Builder::new().spawn_scoped(scope, make_chunks);
        let maker = maker.map_err(|error| Error::io("start a thread", &error))?;
        let outcome = read(Source::from_stream(Box::new(Chunks { waiting, current: io::Cursor::default() })));
        maker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(outcome)
    })
}
