//! Checks the snapshot that a replay starts from, and copies it for the server.

use super::survey::Base;
use crate::{
    base::{
        error::Result,
        release::{Release, TargetSource},
    },
    commands::verify::verify,
    format::{archive::source::Source, scan::pipeline::Unmapped},
    product::any::AnyProduct,
    server::{
        run::Mode,
        stage::{Staged, Stager},
    },
};

pub(super) struct SoundBase {
    pub staged: Staged,
    pub product: AnyProduct,
    /// The newest Consul in its catalog.
    pub writer: Option<Release>,
}

/// The copy claims to end at `index`. The inner error says why the base is of no use.
pub(super) fn stage(base: &Base, index: u64) -> Result<Result<SoundBase, String>> {
    if base.path.is_dir() && Source::open(&base.path).is_err_and(|error| error.io_cause().is_none()) {
        return Ok(Err("it has no state".into()));
    }
    let source = Source::open(&base.path)?;
    let mut stager = Stager::new(Mode::Boot)?;
    let (product, pass) = AnyProduct::open(&source)?;
    let scanned = pass.run(&Unmapped, |batch, ()| stager.write(batch.bytes()))?;
    if let Some(damage) = scanned.integrity.damage().next() {
        return Ok(Err(damage.message.clone()));
    }
    let mut writer = None;
    if product == AnyProduct::Consul {
        let target = verify(&source, None)?.target;
        writer = target.filter(|target| target.source == TargetSource::Writer).map(|target| target.release);
    }
    Ok(Ok(SoundBase { staged: stager.finish(index)?, product, writer }))
}

/// Whether our rules say that this Consul dies on it.
pub(super) fn is_refused_by(base: &Base, release: Release) -> Result<bool> {
    let verification = verify(&Source::open(&base.path)?, Some(release))?;
    Ok(verification.findings.iter().any(|finding| finding.code.stops_load()))
}

/// Stands for the entries up to `index`, if they are all lost.
pub(super) fn stage_empty(product: AnyProduct, index: u64) -> Result<Staged> {
    let mut stager = Stager::new(Mode::Boot)?;
    stager.write(&(product.conventions().framing.new_header)(0))?;
    stager.finish(index)
}
