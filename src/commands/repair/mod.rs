//! Carries out the fixes that the rules' findings name.

pub(crate) mod plan;
mod salvage;
pub(crate) mod salvaged;
pub(crate) mod side_file;

use std::collections::{BTreeMap, BTreeSet};

use bumpalo::Bump;
use serde::Serialize;

use self::{
    salvaged::{Gap, Salvaged},
    side_file::Outputs,
};
use super::execute::Standard;
use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding, Remedy, in_words},
        hint::Setting,
        mend::Mend,
        release::Release,
        text::Text,
    },
    format::{
        archive::{integrity::Checksum, source::Source},
        scan::{
            pass::{Pass, Scanned},
            pipeline::Unmapped,
        },
    },
    product::{
        any::AnyProduct,
        consul::{
            entry::{Entry, FieldCheck},
            rules::zeroed::ZeroedValue,
            state::origin::Origin,
        },
        conventions::CommandName,
        mending::{Change, Ledger, MendRequest, Mending, chosen_codes, wrapper_findings},
        request::{RepairRequest, given},
    },
    rewrite::destination::Draft,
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
    pub product: AnyProduct,
    pub target: Option<Release>,
    pub records: u64,
    pub changes: Vec<Change>,
    pub gaps: Vec<Gap>,
    /// Values that look zeroed, which are kept as they are.
    pub zeroed_values: Vec<ZeroedValue>,
    /// By code, what a repair could fix and was not asked or allowed to.
    pub left: BTreeMap<Code, u64>,
    #[serde(serialize_with = "in_words")]
    pub warnings: Vec<Finding>,
    /// The commands to run once the result has been restored.
    #[serde(skip)]
    pub after_restore: Vec<String>,
}

/// Reads the input for its wrapper and its framing alone.
fn scan_input(product: AnyProduct, pass: Pass) -> Result<Scanned> {
    let mut misframed = None;
    // Only its records show whether a Consul state with no metadata is cut.
    let needs_origin = product == AnyProduct::Consul && pass.meta().is_none();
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

/// Salvages the state. Returns `None` if the content is not in doubt.
fn salvage_if_needed(
    product: AnyProduct,
    source: &Source,
    input: &Scanned,
    outputs: Option<&Outputs>,
) -> Result<Option<Salvaged>> {
    if !input.integrity.puts_content_in_doubt() {
        return Ok(None);
    }
    let folder = outputs.map_or_else(std::env::temp_dir, |outputs| outputs.snapshot.folder().into());
    Salvaged::new(product, source, input, &folder).map(Some)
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
                    let message =
                        format!("{}. {}", finding.message.trim_end_matches('.'), finding.code.explanation());
                    self.warnings.push(Finding::note(finding.code, message));
                }
                Code::FieldLost => self.warnings.push(finding),
                code if code.remedy() != Remedy::Elsewhere => *self.left.entry(code).or_default() += 1,
                _ => {}
            }
        }
    }

    fn add_salvage(&mut self, salvaged: Salvaged, input: &Scanned) {
        let Salvaged { mut gaps, zeroed_values, .. } = salvaged;
        for gap in &mut gaps {
            gap.tables_lost.retain(|table| {
                self.target.is_some_and(|target| self.product.restores(table.type_byte, target))
            });
        }
        self.gaps = gaps;
        self.zeroed_values = zeroed_values;
        let damage = if input.integrity.checksum == Checksum::Mismatch {
            "The checksum did not match"
        } else {
            "The input is damaged"
        };
        self.warnings.push(Finding::note(Code::NewChecksums, format!(
    "{damage}, and the output has new checksums all the same. Damage inside a value can't be seen, so any \
     record may differ from what was saved."
)));
    }
}

/// Repairs a snapshot. With no outputs, it is a dry run. `source` must be rereadable.
pub(crate) fn repair(
    source: &Source,
    request: &RepairRequest,
    outputs: Option<&Outputs>,
) -> Result<Repaired> {
    let chosen = chosen_codes(request)?;
    let (product, pass) = AnyProduct::open_for(
        source,
        CommandName::Repair,
        &given([(Setting::NewCluster, request.for_new_cluster)]),
    )?;
    let input = scan_input(product, pass)?;
    let mut changes = wrapper_changes(&input, request)?;
    let salvaged = salvage_if_needed(product, source, &input, outputs)?;
    let (sound, mut scanned) = match &salvaged {
        Some(salvaged) => (&salvaged.source, input.reopen(&salvaged.source)?.run(&Unmapped, |_, ()| Ok(()))?),
        None => (source, input.clone()),
    };
    scanned.integrity.faults.clear();

    let is_salvaged = salvaged.is_some();
    let Mending { revision, ledger, remaining, after_restore } = product.mend(&MendRequest {
        source: sound,
        scanned: &scanned,
        repair: request,
        chosen,
        is_salvaged,
    })?;
    let uncured = remaining.iter().map(|finding| finding.code);
    let needed: BTreeSet<Code> = uncured.chain(request.fixes.iter().copied()).collect();
    ledger.require(&needed)?;

    // The side file is whole before the snapshot appears, and appears only with it.
    let gaps = salvaged.as_ref().map_or(&[][..], |salvaged| &salvaged.gaps);
    let loses_any =
        !gaps.is_empty() || ledger.made.iter().any(|change| change.loses && change.record.is_some());
    let with_side_file = outputs.filter(|_| loses_any);
    let side = with_side_file
        .map(|outputs| side_file::draft(product, sound, &scanned, &ledger.made, gaps, outputs))
        .transpose()?;
    // The ledger has asked for consent to each loss.
    let standard = Standard::new(product, revision.target, true);
    let outcome = standard.execute(sound, &scanned, &revision, outputs.map(|outputs| &outputs.snapshot))?;
    side.map(Draft::commit).transpose()?;
    changes.extend(ledger.made);
    let mut report = Repaired {
        file: source.name(),
        output: outputs.map(|outputs| outputs.snapshot.name()),
        side_file: with_side_file.map(|outputs| outputs.side_file.name()),
        side_file_has_secrets: outputs.is_some_and(|outputs| outputs.secrets == Secrets::Shown),
        dry_run: outputs.is_none(),
        product,
        target: revision.target.map(|target| target.release),
        records: outcome.load.records,
        changes,
        gaps: Vec::new(),
        zeroed_values: Vec::new(),
        left: BTreeMap::new(),
        warnings: source.notes(),
        after_restore,
    };
    if let Some(salvaged) = salvaged {
        report.add_salvage(salvaged, &input);
    }
    report.add_remaining(remaining, is_salvaged);
    Ok(report)
}
