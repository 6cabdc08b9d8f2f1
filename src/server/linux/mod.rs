//! What Linux offers for a throwaway server: namespaces to isolate it, and `/proc` to watch it.

mod host;
mod isolate;
mod process;

use std::{fs::File, os::fd::AsRawFd};

use super::client::Client;
use crate::base::error::Result;

pub(crate) use self::{
    host::{available_memory, own_memory_limit},
    process::Process,
};

/// Naming the socket through its open folder keeps the path below the limit of 108 bytes.
pub(super) fn client_in(folder: &File, socket: &str) -> Result<Client> {
    Ok(Client::over_socket(format!("/proc/self/fd/{}/{socket}", folder.as_raw_fd()).into(), None))
}
