//! Made-up snapshots with the shapes of real clusters.
//!
//! Every record is a function of the seed and its own number, so nothing is kept between records.

mod acl;
mod catalog;
mod pods;
mod records;
mod rest;
pub(crate) mod spec;

use serde::Serialize;

use self::{records::RecordSink, spec::Spec};
use super::execute::deliver_node_by_node;
use crate::{
    base::{error::Result, text::Text},
    format::{
        archive::{meta::Meta, writer::ArchiveWriter},
        scan::framing::encode_header,
    },
    memory::{
        model::{Model, Restore},
        profile::Profile,
    },
    product::consul::state::origin::Origin,
    rewrite::destination::Destination,
};

#[derive(Serialize)]
pub(crate) struct Generated {
    pub output: Text,
    pub seed: u64,
    pub records: u64,
    pub state_bytes: u64,
    pub file_bytes: Option<u64>,
    pub restore: Restore,
}

/// Gives `emit` the header and then each whole record, in the order of a server's tables.
pub(crate) fn state(spec: &Spec, emit: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
    emit(&encode_header(spec.last_index()))?;
    let out = &mut RecordSink::new(emit);
    for section in [catalog::write, rest::sessions, acl::write, rest::keys, rest::mesh, rest::index_rows] {
        section(spec, out)?;
    }
    Ok(())
}

/// `progress` is told the records written so far, and about how many there will be.
pub(crate) fn generate(
    spec: &Spec,
    destination: &Destination,
    progress: &dyn Fn(u64, u64),
) -> Result<Generated> {
    spec.check()?;
    let mut writer = ArchiveWriter::new(destination.folder()).map_err(destination.failed())?;
    let mut written = 0;
    state(spec, &mut |bytes| {
        if written % 4096 == 0 {
            progress(written, spec.most_records());
        }
        written += 1;
        writer.write(bytes).map_err(destination.failed())
    })?;
    let target = Origin::default().target(spec.version);
    let meta = Meta::new(0).moved_to(spec.last_index(), Some(spec::TAKEN));
    let outcome = deliver_node_by_node(writer, &meta, target.release, destination)?;
    Ok(Generated {
        output: destination.name(),
        seed: spec.seed,
        records: outcome.load.records,
        state_bytes: outcome.load.bytes,
        file_bytes: outcome.file_bytes,
        restore: Model::new(target, &Profile::built_in(target.release.version)?).restore(&outcome.load),
    })
}
