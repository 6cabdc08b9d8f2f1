//! Carries a patch out in a second pass, and hands over the result only if it will restore.
//!
//! A product's operations become a [`Patch`], so this is the same for all products. Only the rules by
//! which the result is read back differ.

use bumpalo::Bump;

use super::{
    destination::Destination,
    patch::{Held, Patch},
};
use crate::{
    base::{
        error::{Error, Result},
        finding::Finding,
        hint::EditHint,
        units::counted,
    },
    commands::verify,
    format::{
        archive::{members::Members, meta::Meta, source::Source, writer::ArchiveWriter},
        scan::{
            batch::{Batch, Record},
            framing::{LAST_INDEX, Product, encode_header},
            pass::{Pass, Scanned},
            pipeline::{Mapper, Unmapped},
        },
        wire::encode::{Encode, set_field},
    },
    memory::load::Load,
    product::{
        consul::{
            entry::{Entry, FieldCheck},
            rules::RestoreRules,
            state::{
                Analysis, Parts, State,
                origin::{Target, TargetSource},
            },
            versions::Release,
        },
        vault::rules::stand_in_seal,
    },
};

/// How many of a refused result's faults the error lists.
const MAX_FAULTS_SHOWN: usize = 5;

/// A patch, and what it was made from and for.
pub(crate) struct Rewrite<'a> {
    pub source: &'a Source,
    pub first_pass: &'a Scanned,
    pub patch: &'a Patch,
    pub meta: Meta,
    pub standard: Standard,
}

/// The rules that a result must pass.
#[derive(Clone, Copy)]
pub(crate) enum Standard {
    Consul(Release),
    /// The same for a target that the user has named, which may skip fields or lack scopes.
    OtherConsul {
        target: Release,
        allows_loss: bool,
    },
    /// The same in flat memory, for a state whose nodes are distinct by construction.
    ConsulNodeByNode(Release),
    Nomad(Release),
    Vault,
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

impl Standard {
    pub fn for_consul(target: Target, allows_loss: bool) -> Self {
        if target.source == TargetSource::Given {
            Self::OtherConsul { target: target.release, allows_loss }
        } else {
            Self::Consul(target.release)
        }
    }

    /// `None` for another product.
    fn consul_rules(self) -> Option<(RestoreRules, Release)> {
        match self {
            Self::Consul(target) => Some((RestoreRules::new(), target)),
            Self::OtherConsul { target, .. } => Some((RestoreRules::for_target(Some(target)), target)),
            Self::ConsulNodeByNode(target) => Some((RestoreRules::new().node_by_node(), target)),
            Self::Nomad(_) | Self::Vault => None,
        }
    }

    /// Refuses a result that would not restore, or would lose something on the target unasked.
    pub(crate) fn require_met(self, findings: &[Finding]) -> Result<()> {
        let errors: Vec<Finding> = findings.iter().filter(|finding| finding.is_error()).cloned().collect();
        if !errors.is_empty() {
            return Err(self.refusal(&errors));
        }
        let Self::OtherConsul { target, allows_loss: false } = self else { return Ok(()) };
        let losses: Vec<&Finding> =
            findings.iter().filter(|finding| finding.code.changes_meaning()).collect();
        if losses.is_empty() {
            return Ok(());
        }
        let why = format!("on Consul {target} the result would mean something else:{}", listed(losses));
        Err(Error::harmful(why).suggest(EditHint::AcceptLoss))
    }

    fn accept(self, findings: Vec<Finding>, load: Load, file_bytes: Option<u64>) -> Result<Outcome> {
        self.require_met(&findings)?;
        Ok(Outcome { load, file_bytes, warnings: findings })
    }

    pub(crate) fn refusal(self, errors: &[Finding]) -> Error {
        let mut message = String::from("nothing was written: the result would not restore");
        match self {
            Self::Consul(target) | Self::OtherConsul { target, .. } | Self::ConsulNodeByNode(target) => {
                message += &format!(" on Consul {target}");
            }
            Self::Nomad(target) => message += &format!(" on Nomad {target}"),
            Self::Vault => {}
        }
        message += &format!(". It has {}:{}", counted(errors.len() as u64, "fault"), listed(errors));
        Error::damaged(message).suggest(EditHint::RepairInput)
    }

    fn read_back(self, written: &Source) -> Result<Outcome> {
        let (scanned, findings, load) = match self.consul_rules() {
            Some((mut rules, target)) => {
                let (state, scanned) =
                    State::read(Pass::open_consul(written)?, &mut (&mut rules, footprint()))?;
                (scanned, rules.finish(&state, target), state.footprint.total())
            }
            None => {
                let target = if let Self::Nomad(target) = self { Some(target) } else { None };
                let (scanned, findings, _) = verify::check_for(Pass::open(written)?, target)?;
                let load = Load::sized(scanned.records, scanned.state_bytes);
                (scanned, findings, load)
            }
        };
        self.accept([scanned.integrity.faults, findings.listed].concat(), load, written.file_bytes())
    }
}

fn listed<'f>(findings: impl IntoIterator<Item = &'f Finding>) -> String {
    let shown = findings.into_iter().take(MAX_FAULTS_SHOWN);
    shown.map(|finding| format!("\n  {}: {}", finding.code, finding.message)).collect()
}

fn footprint() -> Parts {
    Parts { footprint: true, ..Parts::default() }
}

/// Reads a file again, and fails if it is not as it was in the `first` pass.
pub(crate) fn reread(
    source: &Source,
    first: &Scanned,
    mut visit: impl FnMut(&Batch) -> Result<()> + Send,
) -> Result<()> {
    reread_mapped(source, first, &Unmapped, |batch, ()| visit(batch))
}

/// Like [`reread`], with work that several threads do at once.
pub(crate) fn reread_mapped<M: Mapper>(
    source: &Source,
    first: &Scanned,
    mapper: &M,
    merge: impl FnMut(&Batch, M::Part<'_>) -> Result<()> + Send,
) -> Result<()> {
    let second = Pass::open(source)?.without_sha256().run(mapper, merge)?;
    if (second.crc, second.records) != (first.crc, first.records) {
        let message = format!("{} changed while it was being read", source.path.display());
        return Err(Error::invalid(message).hint("Nothing was written. Work on a copy."));
    }
    Ok(())
}

/// Reads the views of the records that a patch leaves as they are.
struct Untouched<'p> {
    patch: &'p Patch,
    field_check: FieldCheck,
}

impl Mapper for Untouched<'_> {
    type Part<'a> = Vec<Entry<'a>>;

    fn map<'a>(&self, batch: &'a Batch, arena: &'a Bump) -> Vec<Entry<'a>> {
        let records = batch.records().filter(|record| !self.patch.changes(record.ordinal()));
        Entry::read_all(records, self.field_check, arena)
    }
}

impl Rewrite<'_> {
    /// Only Consul's header has an index.
    fn header(&self, old: &[u8]) -> Vec<u8> {
        match self.patch.index {
            Some(index) if self.first_pass.product == Product::Consul => {
                set_field(old, &[LAST_INDEX], &index.encoded()).unwrap_or_else(|_| encode_header(index))
            }
            _ => old.to_vec(),
        }
    }

    /// Gives `emit` the new state, piece by piece.
    fn stream(&self, mut emit: impl FnMut(Piece<'_>) -> Result<()> + Send) -> Result<()> {
        let mut held = Held::new();
        reread(self.source, self.first_pass, |batch| {
            if let Some(old) = batch.header_bytes() {
                emit(Piece::Header(&self.header(old)))?;
            }
            for record in batch.records() {
                self.patch.apply(record, &mut held, &mut |record| emit(Piece::Record(record)))?;
            }
            Ok(())
        })?;
        self.patch.inserted(self.first_pass.records + 1, &mut |record| emit(Piece::Record(record)))
    }

    /// Fills a Consul state from the result, whose records keep the ordinals and offsets of the input.
    pub fn preview(&self, analysis: &mut impl Analysis) -> Result<State> {
        let field_check = analysis.parts().field_check();
        let mut state = State::new(analysis.parts());
        let mut held = Held::new();
        let mapper = Untouched { patch: self.patch, field_check };
        reread_mapped(self.source, self.first_pass, &mapper, |batch, untouched| {
            // The views that have had their turn, and that the state has yet to take.
            let mut waiting = 0..0;
            for record in batch.records() {
                self.patch.apply(record, &mut held, &mut |result| {
                    let next = untouched.get(waiting.end);
                    if next.is_some_and(|entry| std::ptr::eq(entry.record.bytes(), result.bytes())) {
                        waiting.end += 1;
                    } else {
                        state.add(&untouched[waiting.clone()], analysis);
                        waiting.start = waiting.end;
                        state.add(&[Entry::read(result, field_check, &Bump::new())], analysis);
                    }
                    Ok(())
                })?;
            }
            state.add(&untouched[waiting], analysis);
            Ok(())
        })?;
        self.patch.inserted(self.first_pass.records + 1, &mut |record| {
            state.add(&[Entry::read(record, field_check, &Bump::new())], analysis);
            Ok(())
        })?;
        state.finish(self.first_pass);
        Ok(state)
    }

    /// Examines the result as [`Self::write`] would, without storing any of it.
    pub fn rehearse(&self) -> Result<Outcome> {
        let Some((mut rules, target)) = self.standard.consul_rules() else {
            let mut load = Load::NONE;
            self.stream(|piece| {
                load += &match piece {
                    Piece::Header(bytes) => Load::sized(0, bytes.len() as u64),
                    Piece::Record(record) => Load::sized(1, record.bytes().len() as u64),
                };
                Ok(())
            })?;
            return Ok(Outcome { load, file_bytes: None, warnings: Vec::new() });
        };
        let state = self.preview(&mut (&mut rules, footprint()))?;
        self.standard.accept(rules.finish(&state, target).listed, state.footprint.total(), None)
    }

    /// Like [`Self::rehearse`] for Consul, but whether the result would restore is not asked.
    pub fn weigh(&self) -> Result<Outcome> {
        let load = self.preview(&mut footprint())?.footprint.total();
        Ok(Outcome { load, file_bytes: None, warnings: Vec::new() })
    }

    pub fn write(&self, destination: &Destination) -> Result<Outcome> {
        let mut writer = ArchiveWriter::new(destination.folder()).map_err(destination.failed())?;
        self.stream(|piece| {
            let bytes = match piece {
                Piece::Header(bytes) => bytes,
                Piece::Record(record) => record.bytes(),
            };
            writer.write(bytes).map_err(destination.failed())
        })?;
        let old_seal = self.first_pass.claims.sealed.as_deref();
        let sealed = (self.first_pass.product == Product::Vault).then(|| stand_in_seal(old_seal));
        let meta = if self.patch.is_empty() { self.meta.clone() } else { self.meta.of_edited_copy() };
        hand_over(writer, &meta, sealed, self.standard, destination)
    }
}

/// Finishes an archive, reads it back by the standard's rules, and only then gives it its name.
pub(crate) fn hand_over(
    writer: ArchiveWriter,
    meta: &Meta,
    sealed: Option<Vec<u8>>,
    standard: Standard,
    destination: &Destination,
) -> Result<Outcome> {
    let draft = destination.draft()?;
    let members = Members::new(meta, writer.length()).map_err(destination.failed())?.with_sealed(sealed);
    writer.finish_with(&members, draft.file()).map_err(destination.failed())?;
    let outcome = standard.read_back(&Source::open(draft.path())?)?;
    draft.commit()?;
    Ok(outcome)
}

/// Hands over a Consul state in flat memory. Its nodes must be distinct by construction.
pub(crate) fn deliver_node_by_node(
    writer: ArchiveWriter,
    meta: &Meta,
    target: Release,
    destination: &Destination,
) -> Result<Outcome> {
    hand_over(writer, meta, None, Standard::ConsulNodeByNode(target), destination)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn records(source: &Source) -> (Vec<Vec<u8>>, Scanned) {
        let mut records = Vec::new();
        let list = |batch: &Batch, ()| {
            records.extend(batch.records().map(|record| record.bytes().to_vec()));
            Ok(())
        };
        let scanned = Pass::open(source).unwrap().run(&Unmapped, list).unwrap();
        (records, scanned)
    }

    #[test]
    fn a_patch_takes_a_record_out_of_a_snapshot_of_nomad_or_vault() {
        for (sample, standard) in [
            ("testdata/nomad/nomad-1.11.3.snap", Standard::Nomad("1.11.3".parse().unwrap())),
            ("testdata/vault/vault-1.21.4.snap", Standard::Vault),
        ] {
            let source = Source::open(&Path::new(env!("CARGO_MANIFEST_DIR")).join(sample)).unwrap();
            let source = source.rereadable().unwrap();
            let (mut expected, first_pass) = records(&source);
            let mut patch = Patch::default();
            patch.drop_record(first_pass.records);
            expected.pop();

            let folder = tempfile::tempdir().unwrap();
            let destination = Destination::new(folder.path().join("out"), false, &[]).unwrap();
            let meta = first_pass.meta.clone().unwrap();
            let rewrite = Rewrite { source: &source, first_pass: &first_pass, patch: &patch, meta, standard };
            assert_eq!(rewrite.rehearse().unwrap().load, rewrite.write(&destination).unwrap().load);
            let (written, scanned) = records(&Source::open(&destination.path).unwrap());
            assert!(written == expected, "{sample}");
            assert_eq!(scanned.claims.sealed, first_pass.claims.sealed);
        }
    }
}
