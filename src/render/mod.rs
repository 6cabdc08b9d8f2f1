//! Reports in, bytes out.
//!
//! A report becomes a [`Page`](page::Page), which is laid out for a terminal or as Markdown. JSON is
//! the report itself, with its warnings and advice in words.

pub(crate) mod advice;
pub(crate) mod apply;
pub(crate) mod backups;
pub(crate) mod bench;
pub(crate) mod command_line;
mod convert;
pub(crate) mod decode;
mod diff;
mod doctor;
pub(crate) mod earlier_state;
pub(crate) mod error;
mod evidence;
pub(crate) mod explore;
mod generate;
pub(crate) mod html;
mod inspect;
pub(crate) mod janitor;
pub(crate) mod json;
pub(crate) mod junit;
pub(crate) mod log;
pub(crate) mod markdown;
mod metrics;
pub(crate) mod page;
mod prune;
mod redact;
mod repair;
pub(crate) mod rescue;
mod show;
mod stale;
pub(crate) mod terminal;
pub(crate) mod undo;
mod upgrade;
mod verdict;
pub(crate) mod verify;
