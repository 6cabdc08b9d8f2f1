//! A snapshot to walk through: from types to owners to single records.
//!
//! One thread fills the [`Index`](index::Index) while the [`Browser`](browser::Browser) already shows it.
//! Whatever may take longer than a keystroke runs as a [`Task`](task::Task). Nothing here draws.
//! Each module uses only those above it.

pub(crate) mod task;

mod store;

pub(crate) mod tree;

mod placement;

pub(crate) mod index;

pub(crate) mod detail;
mod search;

pub(crate) mod selection;

pub(crate) mod preview;

pub(crate) mod browser;
