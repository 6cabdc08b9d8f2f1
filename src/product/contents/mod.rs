//! What fills a state: its types, and the owners that hold the most.

pub(crate) mod causes;
pub(crate) mod kv_owners;
pub(crate) mod kv_paths;
pub(crate) mod ranking;
