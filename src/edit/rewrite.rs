//! Carries a plan out in a second pass, and hands over the result only if it will restore.

use bumpalo::Bump;

use super::{output::Destination, plan::Plan};
use crate::{
    analysis::{
        memory::{footprint::Footprint, load::Load},
        verify::Verifier,
    },
    archive::{meta::Meta, source::Source, writer::ArchiveWriter},
    error::{Error, Result},
    finding::Finding,
    product::consul::{
        version::Release,
        walk::{Entry, Scrutiny, walk},
    },
    scan::{
        batch::Record,
        framing::{LAST_INDEX, encode_header},
        pass::{Pass, Scanned},
        pipeline::Unmapped,
    },
    units::{self, counted},
    wire::encode::{Encode, set_field},
};

/// How many of a refused result's faults the error lists.
const MAX_FAULTS_SHOWN: usize = 5;

/// A plan, and what it was made from and for.
pub(crate) struct Rewrite<'a> {
    pub source: &'a Source,
    pub first_pass: &'a Scanned,
    pub plan: &'a Plan,
    pub meta: Meta,
    pub target: Release,
}

/// The new state, as read back.
pub(crate) struct Outcome {
    pub load: Load,
    /// `None` for a dry run.
    pub file_bytes: Option<u64>,
    pub warnings: Vec<Finding>,
}

/// Reads a new state as `verify` and `inspect` would.
#[derive(Default)]
struct Examiner {
    verifier: Verifier,
    footprint: Footprint,
}

impl Examiner {
    fn visit(&mut self, entry: &Entry<'_>) {
        self.verifier.visit(entry);
        self.footprint.visit(entry);
    }

    fn conclude(
        self,
        mut findings: Vec<Finding>,
        target: Release,
        file_bytes: Option<u64>,
    ) -> Result<Outcome> {
        findings.extend(self.verifier.findings(target).0);
        let (errors, warnings): (Vec<_>, _) = findings.into_iter().partition(Finding::is_error);
        if errors.is_empty() {
            return Ok(Outcome { load: self.footprint.total(), file_bytes, warnings });
        }
        let faults = errors
            .iter()
            .take(MAX_FAULTS_SHOWN)
            .map(|fault| format!("\n  {}: {}", fault.code, fault.message));
        let message = format!(
            "nothing was written: the result would not restore on Consul {target}. It has {}:{}",
            counted(errors.len() as u64, "fault"),
            faults.collect::<String>()
        );
        Err(Error::damaged(message).hint("`snaptool verify` lists the input's faults. If another version will restore the file, name it with --target."))
    }
}

impl Rewrite<'_> {
    /// Gives `emit` the new header, and then each whole record.
    fn stream(&self, mut emit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let second_pass = Pass::open_consul(self.source)?.without_sha256().run(&Unmapped, |batch, ()| {
            match (batch.header_bytes(), self.plan.index) {
                (Some(header), Some(index)) => emit(
                    &set_field(header, &[LAST_INDEX], &index.encoded())
                        .unwrap_or_else(|_| encode_header(index)),
                )?,
                (Some(header), None) => emit(header)?,
                (None, _) => {}
            }
            batch.records().try_for_each(|record| self.plan.apply(record, &mut emit))
        })?;
        if (second_pass.crc, second_pass.records) != (self.first_pass.crc, self.first_pass.records) {
            let file = units::shell_path(&self.source.path);
            return Err(Error::invalid(format!("{file} changed while it was being read"))
                .hint("Nothing was written. Work on a copy."));
        }
        self.plan.inserted(second_pass.records + 1, &mut emit)
    }

    /// Examines the result without storing any of it.
    pub fn rehearse(&self) -> Result<Outcome> {
        self.examine()?.conclude(Vec::new(), self.target, None)
    }

    /// Like [`Self::rehearse`], but whether the result would restore is not asked.
    pub fn weigh(&self) -> Result<Outcome> {
        Ok(Outcome { load: self.examine()?.footprint.total(), file_bytes: None, warnings: Vec::new() })
    }

    fn examine(&self) -> Result<Examiner> {
        let (mut examiner, mut arena) = (Examiner::default(), Bump::new());
        let (mut ordinal, mut offset) = (0, 0);
        self.stream(|bytes| {
            if ordinal > 0 {
                examiner.visit(&Entry::read(
                    Record::new(ordinal, offset, bytes),
                    Scrutiny::EveryField,
                    &arena,
                ));
                arena.reset();
            }
            (ordinal, offset) = (ordinal + 1, offset + bytes.len() as u64);
            Ok(())
        })?;
        Ok(examiner)
    }

    pub fn write(&self, destination: &Destination) -> Result<Outcome> {
        let mut writer = ArchiveWriter::new(destination.folder()).map_err(destination.failed())?;
        self.stream(|bytes| writer.write(bytes).map_err(destination.failed()))?;
        deliver(writer, &self.meta, Verifier::default(), self.target, destination)
    }
}

/// Finishes an archive, reads it back through `verify`'s rules, and only then gives it its name.
pub(crate) fn deliver(
    writer: ArchiveWriter,
    meta: &Meta,
    verifier: Verifier,
    target: Release,
    destination: &Destination,
) -> Result<Outcome> {
    let draft = destination.draft()?;
    writer.finish(meta, draft.file()).map_err(destination.failed())?;
    let written = Source::open(draft.path())?;
    let mut examiner = Examiner { verifier, footprint: Footprint::default() };
    let scanned = walk(Pass::open_consul(&written)?, Scrutiny::EveryField, |entry| examiner.visit(entry))?;
    let outcome = examiner.conclude(scanned.integrity.faults, target, written.file_bytes())?;
    draft.commit()?;
    Ok(outcome)
}
