//! Raft's log stores, read with no lock. Their entries are requests, not state.

pub(crate) mod bolt;
pub(crate) mod bolt_writer;
pub(crate) mod chunks;
pub(crate) mod condition;
pub(crate) mod entry;
pub(crate) mod excerpt;
mod facts;
mod free_pages;
mod store;
pub(crate) mod timeline;
mod wal;
pub(crate) mod wal_start;

pub(crate) use self::{
    facts::{facts, later_entries, open_source},
    store::{Backend, LogStore},
};
