//! Inspects, verifies and prunes Consul snapshots, and reads and writes them as a stream of records.
//!
//! This is the library behind the `snaptool` command. Depend on it with `default-features = false`
//! to leave the command out.
//!
//! [`inspect`], [`verify`] and [`prune`] each do a whole job: options in, data out. They print nothing,
//! keep no state between calls and leave signals alone. They use as many threads as rayon's pool has.
//!
//! A snapshot is a gzipped tar around `state.bin`, which is a short header and then records: each a
//! type byte and one msgpack value. This program copies one, leaving out the keys under `app/`:
//!
//! ```
//! use snaptool::{Reader, RecordType, Writer};
//!
//! #[derive(serde::Deserialize)]
//! struct Kv<'a> {
//!     // Keys need not be UTF-8.
//!     #[serde(rename = "Key")]
//!     key: &'a [u8],
//! }
//!
//! let mut reader = Reader::open("testdata/v1.7.3/rich.snap")?;
//! let mut writer = Writer::new(reader.last_index())?;
//! let mut kept = 0;
//! while let Some(record) = reader.next_record()? {
//!     let is_kv = RecordType::from(record.type_byte()) == RecordType::KV;
//!     if !(is_kv && record.deserialize::<Kv>()?.key.starts_with(b"app/")) {
//!         writer.write_record(record.type_byte(), record.body())?;
//!         kept += 1;
//!     }
//! }
//! let mut archive = Vec::new();
//! writer.finish(reader.meta().ok_or("no meta.json")?, &mut archive)?;
//!
//! let mut copy = Reader::new(std::io::Cursor::new(archive))?;
//! let mut count = 0;
//! while copy.next_record()?.is_some() {
//!     count += 1;
//! }
//! assert!(count == kept && kept < 201);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// The layers below serve the command too, which uses more of them than the public API does. Only on
// Linux does it use them all.
#![cfg_attr(not(all(feature = "cli", target_os = "linux")), allow(dead_code, unused_imports))]

// `docs/architecture.md` has the order in which these use each other.
mod base;
#[cfg(feature = "cli")]
pub mod cli;
mod commands;
mod evidence;
mod format;
mod library;
mod memory;
mod product;
#[cfg(feature = "cli")]
mod render;
mod rewrite;
mod schema;
#[cfg(feature = "cli")]
mod server;

pub use crate::{
    base::error::{Error, ErrorKind},
    evidence::inventory::Covers,
    format::{archive::meta::Meta, scan::batch::Record},
    library::{
        ConsulVersion, Finding, InspectOptions, Inspection, PruneOptions, Pruned, RemovedInstance, Share,
        Verification, VerifyOptions, inspect, prune, reader::Reader, verify, writer::Writer,
    },
    product::consul::tables::RecordType,
};
