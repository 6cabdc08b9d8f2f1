//! Applies the fixes of `doctor`'s findings.

mod change;
mod mend;
mod rounds;
mod salvage;
pub(crate) mod salvaged;
mod side_file;

use std::{collections::BTreeMap, path::Path};

use serde::Serialize;

pub(crate) use self::change::{Change, Options};
use self::{
    rounds::Rounds,
    salvaged::{Gap, Salvaged},
};
use super::output::Destination;
use crate::{
    archive::{integrity::Checksum, source::Source},
    consul::versions::Release,
    error::{Error, Result},
    finding::{Code, Finding, Remedy},
    patch::Patch,
    scan::{pass::Pass, pipeline::Unmapped},
    text::Text,
    units::{counted, some_of},
};

#[derive(Serialize)]
pub(crate) struct Repaired {
    pub file: Text,
    pub output: Option<Text>,
    pub side_file: Option<Text>,
    pub dry_run: bool,
    pub target: Release,
    pub records: u64,
    pub changes: Vec<Change>,
    pub gaps: Vec<Gap>,
    /// By code, what `repair` could fix and was not asked or allowed to.
    pub left: BTreeMap<Code, u64>,
    pub warnings: Vec<String>,
}

/// Where the result goes, and what it loses.
pub(crate) struct Outputs {
    pub snapshot: Destination,
    pub side_file: Destination,
}

fn needs_loss<'a>(changes: impl Iterator<Item = &'a Change>) -> Error {
    let lines = changes.map(|change| {
        format!(
            "\n  {}: {}: {}",
            change.code.map(|code| code.to_string()).unwrap_or_default(),
            change.what,
            change.action
        )
    });
    let lines: Vec<String> = lines.collect();
    let more = lines
        .len()
        .checked_sub(8)
        .filter(|&more| more > 0)
        .map(|more| format!("\n  and {more} more"))
        .unwrap_or_default();
    Error::damaged(format!("nothing was written: the file can't be repaired without loss:{}{more}", lines[..lines.len().min(8)].concat()))
        .hint("Add --allow-loss, and with it --dry-run to see every change first. What is dropped goes to a side file.")
}

/// With no outputs, it is a dry run. `source` must be rereadable.
pub(crate) fn repair(source: &Source, options: &Options, outputs: Option<&Outputs>) -> Result<Repaired> {
    let mut chosen = options.chosen()?;
    let mut misframed = None;
    let mut input = Pass::open_consul(source)?.run(&Unmapped, |batch, ()| {
        misframed = misframed.or_else(|| {
            batch
                .records()
                .find(|record| !salvage::is_plausible(record.bytes()))
                .map(|record| record.location())
        });
        Ok(())
    })?;
    // Damage can leave bytes that parse as records until, by chance, they meet a real start again.
    if let Some(location) = misframed.filter(|_| input.is_whole()) {
        input.integrity.faults.push(Finding::new(
            Code::RecordDamaged,
            location,
            "what stands here is no record of any type",
        ));
    }
    let (faults, is_in_doubt) = (&input.integrity.faults, input.integrity.puts_content_in_doubt());
    if let Some(fault) = faults.iter().find(|fault| options.skips.contains(&fault.code)) {
        return Err(Error::invalid(format!(
            "--skip {}: no snapshot can be written with that fault",
            fault.code
        )));
    }
    let of_wrapper = |fault: &Finding| match is_in_doubt
        && input.integrity.damage().any(|damage| damage.code == fault.code)
    {
        true => Change {
            record: None,
            ..Change::new(fault, "kept every whole record, under new checksums", true)
        },
        false => Change::new(fault, "wrote a new wrapper", false),
    };
    let mut changes: Vec<Change> = faults.iter().map(of_wrapper).collect();
    if is_in_doubt && !options.allows_loss {
        return Err(needs_loss(changes.iter().filter(|change| change.loses)));
    }
    let mut warnings = source.notes.clone();
    let temporary = std::env::temp_dir();
    let folder: &Path = outputs.map_or(&temporary, |outputs| outputs.snapshot.folder());
    let salvaged = is_in_doubt.then(|| Salvaged::new(source, &input, folder)).transpose()?;
    let rescanned = salvaged
        .as_ref()
        .map(|salvaged| Pass::open(&salvaged.source)?.run(&Unmapped, |_, ()| Ok(())))
        .transpose()?;
    if is_in_doubt {
        let why = if input.integrity.checksum == Checksum::Mismatch {
            "The checksum did not match"
        } else {
            "The input is damaged"
        };
        warnings.push(format!("{why}, and the output has new checksums all the same. Damage inside a value can't be seen, so any record may differ from what was saved."));
        chosen.extend(Some(Code::LockOrphaned).filter(|code| !options.skips.contains(code)));
    }

    let (state, mut scanned) = (
        salvaged.as_ref().map_or(source, |salvaged| &salvaged.source),
        rescanned.unwrap_or_else(|| input.clone()),
    );
    scanned.integrity.faults.clear();
    let (plan, withheld) = (Patch::default(), BTreeMap::new());
    let mut rounds = Rounds {
        source: state,
        scanned: &scanned,
        options,
        chosen,
        plan,
        changes: Vec::new(),
        withheld,
        target: options.target,
        last_index: 0,
    };
    let findings = rounds.run()?;
    let target = rounds.target.unwrap_or(Release::NEWEST_KNOWN);
    let is_needed = |code: &Code| {
        options.fixes.contains(code)
            || findings.iter().any(|finding| finding.code == *code && finding.is_error())
    };
    let needed: Vec<&Change> =
        rounds.withheld.iter().filter(|((code, _), _)| is_needed(code)).map(|(_, change)| change).collect();
    if !needed.is_empty() {
        return Err(needs_loss(needed.into_iter()));
    }

    let mut left = BTreeMap::new();
    for finding in &findings {
        match finding.code {
            Code::IndexBehind => changes.push(Change::new(finding, "raised it", false)),
            Code::EndMissing | Code::VersionUnknown if !is_in_doubt => warnings.push(format!(
                "{}. {}",
                finding.message.trim_end_matches('.'),
                finding.code.explanation()
            )),
            Code::ScopeLost => {}
            code if code.remedy() != Remedy::Elsewhere => *left.entry(code).or_default() += 1,
            _ => {}
        }
    }
    let merged: Vec<&str> = findings
        .iter()
        .filter(|finding| finding.code == Code::ScopeLost)
        .map(|finding| finding.message.as_str())
        .collect();
    warnings.extend((!merged.is_empty()).then(|| {
        format!(
            "{} will land in the default namespace and partition: {}.",
            counted(merged.len() as u64, "row"),
            some_of(merged, 3)
        )
    }));

    let gaps = salvaged.as_ref().map_or(&[][..], |salvaged| &salvaged.gaps);
    let loses = !gaps.is_empty() || rounds.changes.iter().any(|change| change.loses);
    let rewrite = rounds.rewrite(target);
    let outcome = match outputs {
        None => rewrite.rehearse()?,
        Some(outputs) => {
            // The side file is whole before the snapshot appears, and appears only with it.
            let side = loses
                .then(|| side_file::draft(state, &scanned, &rounds.changes, gaps, &outputs.side_file))
                .transpose()?;
            let outcome = rewrite.write(&outputs.snapshot)?;
            side.map_or(Ok(()), |side| side.commit()).map(|()| outcome)?
        }
    };
    changes.extend(rounds.changes);
    let mut gaps = salvaged.map_or(Vec::new(), |salvaged| salvaged.gaps);
    gaps.iter_mut()
        .for_each(|gap| gap.tables_lost.retain(|table| table.is_restored_by(target) == Some(true)));
    Ok(Repaired {
        file: source.name(),
        output: outputs.map(|outputs| outputs.snapshot.name()),
        side_file: outputs.filter(|_| loses).map(|outputs| outputs.side_file.name()),
        dry_run: outputs.is_none(),
        target,
        records: outcome.load.records,
        changes,
        gaps,
        left,
        warnings,
    })
}
