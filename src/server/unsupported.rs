//! Stands in for `linux/` on systems that can neither isolate a server nor watch its memory.

use std::{fs::File, io, process::Command};

use super::{
    client::Client,
    run::{Isolation, Usage},
};
use crate::base::{
    error::{Error, Result},
    hint::Hint,
};

fn unsupported() -> Error {
    Error::invalid("a throwaway server can be run only on Linux").suggest(Hint::PredictInstead)
}

pub(crate) fn available_memory() -> Result<u64> {
    Err(unsupported())
}

pub(super) fn client_in(_folder: &File, _socket: &str) -> Result<Client> {
    Err(unsupported())
}

/// A process on a system where none can be started.
pub(super) enum Process {}

impl Process {
    pub fn start(_command: impl Fn() -> io::Result<Command>) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn isolation(&self) -> Isolation {
        match *self {}
    }

    pub fn usage(&self) -> Usage {
        match *self {}
    }

    pub fn sample(&mut self) -> Option<u64> {
        match *self {}
    }

    pub fn end(&mut self) {
        match *self {}
    }

    pub fn was_killed(&self) -> bool {
        match *self {}
    }

    pub fn ending(&self) -> String {
        match *self {}
    }
}

pub(crate) fn own_memory_limit() -> Option<u64> {
    None
}
