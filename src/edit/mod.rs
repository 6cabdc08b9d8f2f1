//! Plans for changing a snapshot, and the one rewrite that carries a plan out.

pub(crate) mod convert;
pub(crate) mod output;
pub(crate) mod plan;
pub(crate) mod prune;
pub(crate) mod redact;
pub(crate) mod repair;
pub(crate) mod rewrite;
