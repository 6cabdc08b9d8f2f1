//! Whether a server opens its log store, and gets all its writes from it.

use serde::Serialize;

use crate::{
    base::{
        error::Result,
        finding::{Code, Finding},
        fix::FollowUp,
        release::{Release, Target},
    },
    commands::log::data_dir::DataDir,
    format::raftlog::{
        Backend,
        condition::Fault,
        wal_start::{WalStart, foresee},
    },
};

/// What becomes of a server at its next start. Where several apply, the last one is reported: a server that
/// fails to start can't lose or damage anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Outlook {
    /// Nothing was found that stops it.
    Starts,
    /// It applies a damaged entry, or dies of that.
    AppliesDamage,
    /// It starts, and lacks writes that it had or may have had.
    LosesWrites,
    Fails,
}

/// `covered` is the index of the snapshot that the server loads.
pub(super) fn find_damage(directory: &DataDir, covered: u64, findings: &mut Vec<Finding>) -> Result<Outlook> {
    let Some(log) = directory.log() else { return Ok(Outlook::Starts) };
    let path = log.store.path.display();
    for fault in log.condition.faults.iter().filter(|fault| matches!(fault, Fault::TornWrite { .. })) {
        findings.push(Finding::new(
            Code::LastWriteDropped,
            None,
            format!("the last write to {path} is incomplete: {fault}"),
        ));
    }
    if directory.damage().next().is_none() {
        return Ok(Outlook::Starts);
    }
    let start = match log.store.backend {
        Backend::Bolt => WalStart::Dies,
        Backend::Wal => foresee(&log.store.path, &directory.timeline, covered)?,
    };
    let (code, outlook, effect) = match start {
        WalStart::Whole => (Code::OldEntriesDamaged, Outlook::Starts, String::new()),
        WalStart::Dies => (Code::LogDamaged, Outlook::Fails, String::new()),
        WalStart::AppliesDamage => (Code::LogDamaged, Outlook::AppliesDamage, String::new()),
        WalStart::EndsAt(last) => (
            Code::LogDamaged,
            Outlook::LosesWrites,
            format!(". A server would have nothing after index {}", last.max(covered)),
        ),
    };
    for fault in directory.damage() {
        findings.push(Finding::new(code, None, format!("{path} is damaged: {fault}{effect}")));
    }
    Ok(outlook)
}

/// Why the target would not open the raft-wal that `writer` left, with the configuration that `writer` had.
fn why_not_opened(directory: &DataDir, target: Release, writer: Option<Release>) -> Option<String> {
    let product = directory.product();
    let manual = product.conventions().server.as_ref()?;
    if target.version < manual.wal_since {
        return Some(format!("{product} {target} has no such store. Start the version that wrote it"));
    }
    let by_default = manual.wal_by_default_since?;
    let was_asked_for = writer.is_some_and(|writer| writer.version < by_default);
    (target.version < by_default && !was_asked_for).then(|| {
        format!(
            "{product} {target} opens that only with `raft_logstore {{ backend = \"wal\" }}` in its \
             configuration"
        )
    })
}

/// Finds a raft-wal that the server would pass over. `writer` is the version that last ran here.
pub(super) fn find_ignored_log(
    directory: &DataDir,
    target: Target,
    writer: Option<Release>,
) -> Option<Finding> {
    let store = &directory.log()?.store;
    if let Some(wal) = &store.second_log {
        let message = format!("{} is a second raft log, beside raft.db", wal.display());
        return Some(
            Finding::new(Code::LogIgnored, None, message).fixed_by(FollowUp::CompareLogs(wal.clone())),
        );
    }
    if store.backend != Backend::Wal || !target.is_given() {
        return None;
    }
    let why = why_not_opened(directory, target.release, writer)?;
    Some(Finding::new(Code::LogIgnored, None, format!("{} is a raft-wal, and {why}", store.path.display())))
}
