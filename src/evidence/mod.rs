//! What shows a thing to be dead or alive: inventories, times, and the verdicts that follow.

pub(crate) mod clock;
pub(crate) mod cutoff;
pub(crate) mod inventory;
pub(crate) mod owner;
pub(crate) mod request;
pub(crate) mod verdict;
