//! Everything that is wrong with a snapshot or with the cluster that it shows.
//!
//! It has the findings of all rules, and those that need the evidence of what is dead.

pub(crate) mod advisor;
pub(crate) mod data_dir;
pub(crate) mod report;
pub(crate) mod restart;
pub(crate) mod upgrade;
pub(crate) mod voters;

use self::{
    advisor::{Advisor, plain_step},
    data_dir::{ExaminedSnapshot, Start, store::Outlook},
    report::{Diagnosis, Found},
    restart::NextRestart,
    upgrade::Upgrade,
};
use super::log::{
    data_dir::DataDir,
    roster::{Mismatch, Roster, Stored},
};
use crate::{
    base::{
        collector::Findings,
        error::{Error, Result},
        finding::{Code, Finding},
        fix::{Fix, FollowUp},
        hint::{Hint, Setting},
        release::Release,
    },
    format::{
        archive::source::{Source, SourceNote},
        scan::pass::Pass,
    },
    memory::{limit::MemoryLimit, model::Restore},
    product::{
        advice::Advice,
        any::{AnyProduct, read_inventories},
        conventions::CommandName,
        questions::{Answers, Questions, Scrutiny},
        request::{Criteria, given},
    },
};

/// The notes about the input. For a data directory, the verdict and the findings tell which snapshot loads,
/// and why.
fn source_notes(source: &Source, start: Option<&Start>) -> Vec<Finding> {
    let is_told = |note: &SourceNote| match (note, start) {
        (SourceNote::Newest { .. }, Some(start)) => start.snapshot.is_some(),
        (SourceNote::DamagedState(_), Some(_)) => true,
        (SourceNote::LogNotUsed(_), Some(start)) => !start.ok,
        _ => false,
    };
    source.source_notes.iter().filter(|note| !is_told(note)).map(SourceNote::finding).collect()
}

/// What a diagnosis checks besides the file.
#[derive(Clone, Copy, Default)]
pub(crate) struct FurtherChecks {
    pub limit: Option<MemoryLimit>,
    /// It takes a pass for each step, so the source must be rereadable if a target is given.
    pub checks_upgrade: bool,
}

/// The finding for a state that does not fit, and the limit. One that the user names comes before that of the
/// servers' pods, and that before the limit of snaptool's own container.
fn memory_excess(
    restore: &Restore,
    limit: Option<MemoryLimit>,
    restart: Option<&NextRestart>,
) -> Option<(Finding, u64)> {
    let is_given = limit.is_some_and(|limit| limit.is_given);
    if let Some(restart) = restart.filter(|restart| !is_given && !restart.pods.is_empty()) {
        return restart.memory_finding().zip(restart.lowest_memory_limit());
    }
    Some((Finding::new(Code::MemoryLimit, None, limit?.excess(restore)?), limit?.bytes))
}

/// Diagnoses a snapshot. What `also` asks shares the pass, and is among the answers.
pub(crate) fn examine(
    product: AnyProduct,
    source: &Source,
    pass: Pass,
    criteria: &Criteria,
    also: Questions<'_>,
    FurtherChecks { limit, checks_upgrade }: FurtherChecks,
) -> Result<(Diagnosis, Answers)> {
    let criteria = product.conventions().with_usual_cutoff(criteria);
    let inventories = read_inventories(&criteria.evidence.inventories)?;
    let data_dir = if product.conventions().server.is_some() { DataDir::read(&source.named)? } else { None };
    let logged = |of_snapshot: Option<Release>| data_dir.as_ref()?.version(of_snapshot);
    let questions = Questions {
        criteria: criteria.clone(),
        scrutiny: Scrutiny::Everything,
        weighs: limit.is_some(),
        logged_version: Some(&logged),
        inventories: Some(&inventories),
        owners: also.owners,
        listing: also.listing,
        ..Questions::default()
    };
    let mut answers = product.read(source, pass, questions)?;
    let restore = answers.restore();
    let restart =
        restore.as_ref().and_then(|restore| NextRestart::new(&answers.nodes, &inventories, restore));
    let excess = restore.and_then(|restore| memory_excess(&restore, limit, restart.as_ref()));
    let stored = Stored { meta: answers.scanned.meta.as_ref(), nodes: &answers.nodes };
    let roster = answers.is_complete.then(|| Roster::new(Some(stored), data_dir.as_ref(), &inventories));
    let voters = roster
        .as_ref()
        .map(|roster| voters::examine(product, roster, answers.min_quorum, data_dir.is_some()));
    let mut directory = None;
    if let Some((data_dir, target)) = data_dir.as_ref().zip(answers.target) {
        let examined = source.path.parent().map(|folder| ExaminedSnapshot {
            folder,
            findings: &answers.findings.listed,
            writer: answers.version,
        });
        directory = Some(data_dir::examine(data_dir, examined, target)?);
    }
    if product.conventions().server.is_none() {
        // A sound store shows too little to say that the server would start.
        let verdict = DataDir::read(&source.named)?.as_ref().map(data_dir::examine_store).transpose()?;
        directory = verdict.filter(|verdict| !verdict.start.ok);
    }
    if let Some((finding, limit)) = excess {
        match &mut directory {
            Some(directory) => {
                directory.findings.push(finding.fixed_by(FollowUp::Shrink { limit }));
                directory.start.worsen(Outlook::Fails);
            }
            None => answers.findings.listed.push(finding.fixed_by(Fix::PruneDead)),
        }
    }
    if let Some(finding) = restart.as_ref().and_then(NextRestart::probe_finding) {
        answers.findings.listed.push(finding.fixed_by(Fix::PruneDead));
        if let Some(directory) = &mut directory {
            directory.start.worsen(Outlook::Fails);
        }
    }
    let mut upgrade = None;
    if let Some(from) =
        logged(answers.version).or(answers.version).filter(|_| checks_upgrade && answers.is_complete)
    {
        upgrade = Upgrade::foresee(product, source, from, &answers)?;
        answers.findings.listed.extend(upgrade.iter().flat_map(|upgrade| upgrade.failing_steps(limit)));
    }
    let advisor = Advisor::new(product, source, &criteria, &answers);
    let parts = Found { in_file: &answers.findings, voters: voters.unwrap_or_default(), directory };
    let mut diagnosis =
        Diagnosis::new(source.name(), product, answers.target, parts, |finding| advisor.advise(finding));

    diagnosis.upgrade = upgrade;
    diagnosis.restart = restart;
    diagnosis.partial = !answers.scanned.is_whole();
    diagnosis.notes = source_notes(source, diagnosis.start.as_ref());
    diagnosis.notes.extend(answers.never_saved.clone());
    diagnosis.notes.extend(roster.as_ref().and_then(|roster| roster.note_on_names(product)));
    if let Some(Mismatch::LaterMembership(index)) = roster.and_then(|roster| roster.mismatch)
        && !answers.nodes.is_empty()
    {
        diagnosis.notes.push(Finding::note(
            Code::ServerInDoubt,
            format!(
                "The membership changed at index {index}, after the snapshot, so the snapshot's catalog says \
             nothing of today's voters."
            ),
        ));
    }
    if !inventories.all.is_empty() {
        diagnosis.notes.extend(answers.evidence_warnings.iter().cloned());
    }
    if answers.for_the_dead.is_none()
        && answers
            .findings
            .listed
            .iter()
            .any(|finding| finding.fix == Fix::PruneDead && !finding.code.is_about_limits())
    {
        let message = "prune refuses this file as it is. Repair it first, and then run doctor on the result.";
        diagnosis.notes.push(Finding::note(Code::NotPrunable, message));
    }
    Ok((diagnosis, answers))
}

pub(crate) fn diagnose(
    source: &Source,
    criteria: &Criteria,
    limit: Option<MemoryLimit>,
) -> Result<Diagnosis> {
    let is_given = limit.is_some_and(|limit| limit.is_given);
    let settings = [criteria.settings(), given([(Setting::MemoryLimit, is_given)])].concat();
    let (product, pass) = AnyProduct::open_for(source, CommandName::Doctor, &settings)?;
    Ok(examine(
        product,
        source,
        pass,
        criteria,
        Questions::default(),
        FurtherChecks { limit, checks_upgrade: true },
    )?
    .0)
}

/// Makes the diagnosis for a data directory that has no snapshot to read.
pub(crate) fn diagnose_without_snapshot(data_dir: &DataDir, criteria: &Criteria) -> Result<Diagnosis> {
    data_dir.require_known_product()?;
    let product = data_dir.product();
    product.conventions().admit(CommandName::Doctor, &criteria.settings())?;

    let Some(target) = product.target_of_log(&criteria.model.choice, data_dir.version(None)) else {
        return Err(Error::invalid(format!(
            "{} has {product}'s raft log, but not its state",
            data_dir.path.display()
        ))
        .suggest(Hint::NameDatabase));
    };

    let roster = Roster::new(None, Some(data_dir), &read_inventories(&criteria.evidence.inventories)?);
    let parts = Found {
        in_file: &Findings::default(),
        voters: voters::examine(product, &roster, None, true),
        directory: Some(data_dir::examine(data_dir, None, target)?),
    };
    let advise =
        |finding: &Finding| Some(Advice::for_path(&data_dir.path, plain_step(&finding.fix, criteria)?));
    let mut diagnosis = Diagnosis::new(data_dir.path.as_path().into(), product, Some(target), parts, advise);
    diagnosis.notes.extend(roster.note_on_names(product));
    let message = "There is no snapshot, so the state itself was not examined.";
    diagnosis.notes.push(Finding::note(Code::NoSnapshot, message).fixed_by(Hint::RecoverSnapshot));
    Ok(diagnosis)
}
