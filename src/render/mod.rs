//! Reports in, bytes out.
//!
//! A report becomes a [`Page`](page::Page), which is laid out for a terminal or as Markdown. JSON is
//! the report itself.

pub(crate) mod compat;
pub(crate) mod decode;
mod inspect;
pub(crate) mod json;
pub(crate) mod markdown;
pub(crate) mod page;
mod prune;
pub(crate) mod terminal;
pub(crate) mod verify;
