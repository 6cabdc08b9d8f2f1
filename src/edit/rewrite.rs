//! Carries a plan out in a second pass, and hands over the result only if it will restore.

use bumpalo::Bump;

use super::output::Destination;
use crate::{
    analysis::verify::Verifier,
    archive::{meta::Meta, source::Source, writer::ArchiveWriter},
    consul::{
        entry::{Entry, FieldCheck, walk},
        state::{footprint::Footprint, load::Load},
        versions::Release,
    },
    error::{Error, Result},
    finding::Finding,
    patch::{Held, Patch},
    scan::{
        batch::{Batch, Record},
        framing::{LAST_INDEX, encode_header},
        pass::{Pass, Scanned},
        pipeline::Unmapped,
    },
    units::counted,
    wire::encode::{Encode, set_field},
};

/// How many of a refused result's faults the error lists.
const MAX_FAULTS_SHOWN: usize = 5;

/// A plan, and what it was made from and for.
pub(crate) struct Rewrite<'a> {
    pub source: &'a Source,
    pub first_pass: &'a Scanned,
    pub plan: &'a Patch,
    pub meta: Meta,
    pub target: Release,
}

enum Piece<'a> {
    Header(&'a [u8]),
    Record(Record<'a>),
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
        findings.extend(self.verifier.conclude(target).0);
        let (errors, warnings): (Vec<_>, _) = findings.into_iter().partition(Finding::is_error);
        if errors.is_empty() {
            return Ok(Outcome { load: self.footprint.total(), file_bytes, warnings });
        }
        Err(unrestorable(&errors, target))
    }
}

pub(super) fn unrestorable(errors: &[Finding], target: Release) -> Error {
    let faults: String = errors
        .iter()
        .take(MAX_FAULTS_SHOWN)
        .map(|fault| format!("\n  {}: {}", fault.code, fault.message))
        .collect();
    let message = format!(
        "nothing was written: the result would not restore on Consul {target}. It has {}:{faults}",
        counted(errors.len() as u64, "fault")
    );
    Error::damaged(message).hint("`snaptool doctor` says how to repair the input. If another version will restore the file, name it with --target.")
}

/// Reads a file again, and fails if it is not as it was in the `first` pass.
pub(super) fn reread(
    source: &Source,
    first: &Scanned,
    mut visit: impl FnMut(&Batch) -> Result<()> + Send,
) -> Result<()> {
    let second = Pass::open(source)?.without_sha256().run(&Unmapped, |batch, ()| visit(batch))?;
    match (second.crc, second.records) == (first.crc, first.records) {
        true => Ok(()),
        false => Err(Error::invalid(format!("{} changed while it was being read", source.path.display()))
            .hint("Nothing was written. Work on a copy.")),
    }
}

impl Rewrite<'_> {
    /// Gives `emit` the new state, piece by piece.
    fn stream(&self, mut emit: impl FnMut(Piece<'_>) -> Result<()> + Send) -> Result<()> {
        let mut held = Held::new();
        reread(self.source, self.first_pass, |batch| {
            match (batch.header_bytes(), self.plan.index) {
                (Some(old), Some(index)) => emit(Piece::Header(
                    &set_field(old, &[LAST_INDEX], &index.encoded()).unwrap_or_else(|_| encode_header(index)),
                ))?,
                (Some(old), None) => emit(Piece::Header(old))?,
                (None, _) => {}
            }
            batch.records().try_for_each(|record| {
                self.plan.apply(record, &mut held, &mut |record| emit(Piece::Record(record)))
            })
        })?;
        self.plan.inserted(self.first_pass.records + 1, &mut |record| emit(Piece::Record(record)))
    }

    /// Shows `visit` each record of the result, under its ordinal and offset in the input.
    pub fn preview(&self, mut visit: impl FnMut(&Entry<'_>) + Send) -> Result<()> {
        let mut arena = Bump::new();
        self.stream(|piece| {
            if let Piece::Record(record) = piece {
                visit(&Entry::read(record, FieldCheck::Every, &arena));
                arena.reset();
            }
            Ok(())
        })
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
        let mut examiner = Examiner::default();
        self.preview(|entry| examiner.visit(entry)).map(|()| examiner)
    }

    pub fn write(&self, destination: &Destination) -> Result<Outcome> {
        deliver(self.pack(destination)?, &self.meta, self.target, destination)
    }

    fn pack(&self, destination: &Destination) -> Result<ArchiveWriter> {
        let mut writer = ArchiveWriter::new(destination.folder()).map_err(destination.failed())?;
        self.stream(|piece| {
            let bytes = match piece {
                Piece::Header(bytes) => bytes,
                Piece::Record(record) => record.bytes(),
            };
            writer.write(bytes).map_err(destination.failed())
        })?;
        Ok(writer)
    }
}

/// Finishes an archive, reads it back through `verify`'s rules, and only then gives it its name.
pub(crate) fn deliver(
    writer: ArchiveWriter,
    meta: &Meta,
    target: Release,
    destination: &Destination,
) -> Result<Outcome> {
    deliver_checked_by(writer, meta, Verifier::default(), target, destination)
}

/// Like [`deliver`], in flat memory, for a state whose nodes are distinct by construction.
pub(crate) fn deliver_node_by_node(
    writer: ArchiveWriter,
    meta: &Meta,
    target: Release,
    destination: &Destination,
) -> Result<Outcome> {
    deliver_checked_by(writer, meta, Verifier::node_by_node(), target, destination)
}

fn deliver_checked_by(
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
    let scanned = walk(Pass::open_consul(&written)?, FieldCheck::Every, |entry| examiner.visit(entry))?;
    let outcome = examiner.conclude(scanned.integrity.faults, target, written.file_bytes())?;
    draft.commit()?;
    Ok(outcome)
}
