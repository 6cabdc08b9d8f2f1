//! What fills a snapshot, for other programs.

use std::{path::Path, time::Duration};

use super::ConsulVersion;
use crate::{
    base::error::Error,
    commands,
    commands::inspect::InspectRequest,
    format::archive::source::Source,
    memory::model::ModelChoice,
    product::{
        any::open_consul,
        contents::{TypeRow, ranking::OwnerRow},
        request::{ModelRequest, OwnerKind, OwnersRequest},
    },
};

/// How [`inspect`] is to look at a snapshot.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InspectOptions {
    /// The Consul that will restore it. By default that is the one that wrote it.
    pub target: Option<ConsulVersion>,
    /// How many services and key prefixes are listed. By default, 20 of each.
    pub top: usize,
}

impl Default for InspectOptions {
    fn default() -> Self {
        Self { target: None, top: 20 }
    }
}

/// What fills a snapshot, and what restoring it costs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Inspection {
    /// The file is damaged, and the figures cover only what could be read.
    pub is_partial: bool,
    /// The number of records.
    pub records: u64,
    /// The size of the state, uncompressed.
    pub state_bytes: u64,
    /// The version that the estimates are for.
    pub target: ConsulVersion,
    /// The server's resident memory at the peak of a restore.
    pub estimated_peak_bytes: u64,
    /// How long a restore takes.
    pub estimated_time: Duration,
    /// The record types, largest first.
    pub types: Vec<Share>,
    /// The services with their sidecars and checks, by their memory.
    pub services: Vec<Share>,
    /// The key prefixes, by their memory. Generated parts are folded, as in `jobs/<uuid>/`.
    pub key_prefixes: Vec<Share>,
}

/// Some of a snapshot's records.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Share {
    /// What they have in common, with control characters and invalid bytes escaped.
    pub name: String,
    /// How many they are.
    pub records: u64,
    /// Their size in the state.
    pub bytes: u64,
    /// What they add to the peak of a restore.
    pub estimated_memory_bytes: u64,
}

fn type_share(row: &TypeRow) -> Share {
    Share {
        name: row.name.clone(),
        records: row.count,
        bytes: row.bytes,
        estimated_memory_bytes: row.memory_bytes.unwrap_or(0),
    }
}

fn owner_share(row: &OwnerRow) -> Share {
    Share {
        name: row.name.to_string(),
        records: row.count,
        bytes: row.bytes,
        estimated_memory_bytes: row.memory_bytes.unwrap_or(0),
    }
}

/// Says what fills a Consul snapshot, in any form that [`Reader::open`](crate::Reader::open) takes.
///
/// ```
/// let inspection = snaptool::inspect("testdata/churn.snap", &snaptool::InspectOptions::default())?;
/// assert_eq!(inspection.records, 9573);
/// assert_eq!(inspection.services[0].name, "workflow-worker");
/// println!("A restore on {} takes {} bytes.", inspection.target, inspection.estimated_peak_bytes);
/// # Ok::<(), snaptool::Error>(())
/// ```
///
/// # Errors
/// If the path can't be read, or holds something other than a Consul snapshot.
pub fn inspect(path: impl AsRef<Path>, options: &InspectOptions) -> Result<Inspection, Error> {
    let choice = ModelChoice { target: options.target.map(|target| target.0), profile: None };
    let request = InspectRequest {
        model: ModelRequest { choice, profile_file: None },
        max_rss: None,
        owners: OwnersRequest::all(options.top),
    };
    let source = Source::open(path.as_ref())?.rereadable()?;
    open_consul(&source)?;
    let inspection = commands::inspect::inspect(&source, &request)?;
    let restore =
        inspection.restore.as_ref().ok_or_else(|| Error::unsupported("it is no Consul snapshot"))?;
    let owners = |kind: OwnerKind| match inspection.owners.0.get(&kind) {
        Some(ranking) => ranking.top.iter().map(owner_share).collect(),
        None => Vec::new(),
    };
    Ok(Inspection {
        is_partial: inspection.partial,
        records: inspection.snapshot.records,
        state_bytes: inspection.snapshot.state_bytes,
        target: ConsulVersion(restore.target.release),
        estimated_peak_bytes: restore.peak_rss_bytes,
        estimated_time: Duration::try_from_secs_f64(restore.seconds).unwrap_or(Duration::MAX),
        types: inspection.types.iter().map(type_share).collect(),
        services: owners(OwnerKind::Service),
        key_prefixes: owners(OwnerKind::Kv),
    })
}
