//! The memory that a server is allowed, held against what its restore needs.

use std::fmt;

use serde::Serialize;

use super::model::Restore;
use crate::base::units::bytes;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct MemoryLimit {
    pub bytes: u64,
    /// The user named the limit. Otherwise it is that of snaptool's own cgroup.
    pub is_given: bool,
}

impl MemoryLimit {
    /// Says by how much a restore is over the limit, if it is.
    pub fn excess(self, restore: &Restore) -> Option<String> {
        let (peak, needed) = (bytes(restore.peak_rss_bytes), bytes(restore.recommended_limit_bytes));
        let excess =
            format!("loading the state takes an estimated {peak} and needs a limit of {needed}, and {self}");
        (!restore.fits(self.bytes)).then_some(excess)
    }
}

impl fmt::Display for MemoryLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whose = if self.is_given { "the limit" } else { "the limit of this container" };
        write!(f, "{whose} is {}", bytes(self.bytes))
    }
}
