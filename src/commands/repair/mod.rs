//! Carries out the fixes that the rules' findings name.

mod salvage;
pub(crate) mod salvaged;
mod side_file;

use std::collections::{BTreeMap, BTreeSet};

use bumpalo::Bump;
use serde::Serialize;

use self::salvaged::{Gap, Salvaged};
use super::notes::{FileNote, source_notes};
use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding, Remedy},
        hint::Setting,
        mend::Mend,
        text::Text,
    },
    format::{
        archive::{integrity::Checksum, meta::Meta, source::Source},
        scan::{
            framing::Product,
            pass::{Pass, Scanned},
            pipeline::Unmapped,
        },
    },
    product::{
        consul::{
            entry::{Entry, FieldCheck},
            repair::Rounds,
            rules::{wrapper_findings, zeroed::ZeroedValue},
            state::origin::Origin,
            versions::Release,
        },
        mending::{Change, Ledger, chosen_codes},
        request::RepairRequest,
    },
    rewrite::{
        copy::{Outcome, Rewrite, Standard},
        destination::Destination,
        patch::Patch,
    },
    schema::secrets::Secrets,
};

#[derive(Serialize)]
pub(crate) struct Repaired {
    pub file: Text,
    pub output: Option<Text>,
    pub side_file: Option<Text>,
    #[serde(skip)]
    pub side_file_has_secrets: bool,
    pub dry_run: bool,
    pub product: Product,
    pub target: Release,
    pub records: u64,
    pub changes: Vec<Change>,
    pub gaps: Vec<Gap>,
    /// They are kept as they are.
    pub zeroed_values: Vec<ZeroedValue>,
    /// By code, what a repair could fix and was not asked or allowed to.
    pub left: BTreeMap<Code, u64>,
    #[serde(skip)]
    pub warnings: Vec<RepairWarning>,
}

pub(crate) enum RepairWarning {
    File(FileNote),
    /// The output's checksums vouch for records that the input's did not.
    NewChecksums {
        had_mismatch: bool,
    },
    /// No change to the file helps with this.
    Beyond(Finding),
}

/// Where the result goes, and what it loses.
pub(crate) struct Outputs {
    pub snapshot: Destination,
    pub side_file: Destination,
    /// Those of the side file.
    pub secrets: Secrets,
}

/// The changes to the records, and the findings that they leave.
pub(crate) struct Mending {
    pub patch: Patch,
    pub meta: Meta,
    pub standard: Standard,
    pub target: Release,
    pub ledger: Ledger,
    pub remaining: Vec<Finding>,
}

/// Reads the input for its wrapper and its framing alone.
fn scan_input(source: &Source) -> Result<Scanned> {
    let mut misframed = None;
    let pass = Pass::open(source)?;
    // Vault's values are encrypted, so nothing in them can be mended.
    let pass = if pass.product == Product::Nomad { pass } else { pass.of_consul(source)? };
    // Only its records show whether a state with no metadata is cut.
    let needs_origin = pass.product == Product::Consul && pass.meta().is_none();
    let mut origin = Origin::default();
    let mut input = pass.run(&Unmapped, |batch, ()| {
        if needs_origin {
            for entry in Entry::read_all(batch.records(), FieldCheck::Viewed, &Bump::new()) {
                origin.visit(&entry);
            }
        }
        if misframed.is_none() {
            let implausible = batch.records().find(|record| !salvage::is_plausible(record.bytes()));
            misframed = implausible.map(|record| record.location());
        }
        Ok(())
    })?;
    // Damage can leave bytes that parse as records until, by chance, they meet a real start again.
    if let Some(location) = misframed.filter(|_| input.is_whole()) {
        let message = "what stands here is no record of any type";
        input.integrity.faults.push(Finding::new(Code::RecordDamaged, location, message));
    }
    origin.note_cut(&mut input);
    input.integrity.faults.extend(input.doubtful_end());
    Ok(input)
}

/// Every output has a new wrapper, so these changes can't be skipped.
fn wrapper_changes(input: &Scanned, request: &RepairRequest) -> Result<Vec<Change>> {
    let mut ledger = Ledger::new(request.allows_loss);
    for finding in wrapper_findings(&input.integrity) {
        if request.skips.contains(&finding.code) {
            let message = format!("{}: no snapshot can be written with that fault", finding.code);
            return Err(Error::invalid(message).about(Setting::Skip));
        }
        ledger.admit(match finding.mend() {
            Some(Mend::Salvage) => Change {
                record: None,
                ..Change::new(&finding, "kept every whole record, under new checksums", true)
            },
            _ => Change::new(&finding, "wrote a new wrapper", false),
        });
    }
    ledger.require(&Code::ALL.iter().copied().collect())?;
    Ok(ledger.made)
}

/// `None` if the content is not in doubt.
fn salvage_if_needed(
    source: &Source,
    input: &Scanned,
    outputs: Option<&Outputs>,
) -> Result<Option<Salvaged>> {
    if !input.integrity.puts_content_in_doubt() {
        return Ok(None);
    }
    let folder = outputs.map_or_else(std::env::temp_dir, |outputs| outputs.snapshot.folder().into());
    Salvaged::new(source, input, &folder).map(Some)
}

fn write(
    rewrite: &Rewrite<'_>,
    changes: &[Change],
    gaps: &[Gap],
    outputs: &Outputs,
) -> Result<(Outcome, Option<Text>)> {
    if gaps.is_empty() && !changes.iter().any(|change| change.loses && change.record.is_some()) {
        return Ok((rewrite.write(&outputs.snapshot)?, None));
    }
    // The side file is whole before the snapshot appears, and appears only with it.
    let side = side_file::draft(
        rewrite.source,
        rewrite.first_pass,
        changes,
        gaps,
        outputs.secrets,
        &outputs.side_file,
    )?;
    let outcome = rewrite.write(&outputs.snapshot)?;
    side.commit()?;
    Ok((outcome, Some(outputs.side_file.name())))
}

impl Repaired {
    /// Whether something is left that the request was meant to fix.
    pub fn falls_short_of(&self, request: &RepairRequest) -> bool {
        chosen_codes(request).is_ok_and(|chosen| self.left.keys().any(|code| chosen.contains(code)))
    }
    /// Accounts for the findings that no change has cured.
    fn add_remaining(&mut self, findings: Vec<Finding>, was_salvaged: bool) {
        for finding in findings {
            match finding.code {
                Code::EndMissing | Code::VersionUnknown if was_salvaged => {}
                Code::EndMissing | Code::VersionUnknown | Code::RootKeyMissing => {
                    self.warnings.push(RepairWarning::Beyond(finding))
                }
                Code::FieldLost => self.warnings.push(RepairWarning::File(FileNote::Finding(finding))),
                code if code.remedy() != Remedy::Elsewhere => *self.left.entry(code).or_default() += 1,
                _ => {}
            }
        }
    }

    fn add_salvage(&mut self, salvaged: Salvaged, input: &Scanned) {
        let Salvaged { mut gaps, zeroed_values, .. } = salvaged;
        for gap in &mut gaps {
            gap.tables_lost.retain(|table| table.is_restored_by(self.target));
        }
        self.gaps = gaps;
        self.zeroed_values = zeroed_values;
        self.warnings.push(RepairWarning::NewChecksums {
            had_mismatch: input.integrity.checksum == Checksum::Mismatch,
        });
    }
}

/// With no outputs, it is a dry run. `source` must be rereadable.
pub(crate) fn repair(
    source: &Source,
    request: &RepairRequest,
    outputs: Option<&Outputs>,
) -> Result<Repaired> {
    let chosen = chosen_codes(request)?;
    let input = scan_input(source)?;
    let mut changes = wrapper_changes(&input, request)?;
    let salvaged = salvage_if_needed(source, &input, outputs)?;
    let (sound, mut scanned) = match &salvaged {
        Some(salvaged) => (&salvaged.source, Pass::open(&salvaged.source)?.run(&Unmapped, |_, ()| Ok(()))?),
        None => (source, input.clone()),
    };
    scanned.integrity.faults.clear();

    let Mending { patch, meta, standard, target, ledger, remaining } = if input.product == Product::Nomad {
        crate::product::nomad::repair::mend(sound, &scanned, request, &chosen)?
    } else {
        let mut rounds = Rounds::new(sound, &scanned, request, chosen);
        if salvaged.is_some() {
            rounds.release_orphaned_locks();
        }
        rounds.run()?
    };
    let uncured = remaining.iter().map(|finding| finding.code);
    let needed: BTreeSet<Code> = uncured.chain(request.fixes.iter().copied()).collect();
    ledger.require(&needed)?;

    let rewrite = Rewrite { source: sound, first_pass: &scanned, patch: &patch, meta, standard };
    let gaps = salvaged.as_ref().map_or(&[][..], |salvaged| &salvaged.gaps);
    let (outcome, side_file) = match outputs {
        Some(outputs) => write(&rewrite, &ledger.made, gaps, outputs)?,
        None => (rewrite.rehearse()?, None),
    };
    changes.extend(ledger.made);
    let mut report = Repaired {
        file: source.name(),
        output: outputs.map(|outputs| outputs.snapshot.name()),
        side_file,
        side_file_has_secrets: outputs.is_some_and(|outputs| outputs.secrets == Secrets::Shown),
        dry_run: outputs.is_none(),
        product: input.product,
        target,
        records: outcome.load.records,
        changes,
        gaps: Vec::new(),
        zeroed_values: Vec::new(),
        left: BTreeMap::new(),
        warnings: source_notes(source).into_iter().map(RepairWarning::File).collect(),
    };
    let was_salvaged = salvaged.is_some();
    if let Some(salvaged) = salvaged {
        report.add_salvage(salvaged, &input);
    }
    report.add_remaining(remaining, was_salvaged);
    Ok(report)
}
