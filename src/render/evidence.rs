//! The words for cutoffs, clocks and doubts about the evidence.

use super::error;
use crate::{
    analysis::{
        clock::{Point, Witness},
        judge::{
            cutoff::Cutoff,
            warning::{EvidenceWarning, Obstacle, Unusable},
        },
    },
    units::{self, some_of},
};

const RISK: &str = "Whatever started after it was made looks dead, so fetch it after you take the snapshot.";

pub(super) fn describe_cutoff(cutoff: Cutoff) -> String {
    let estimate =
        cutoff.estimated_index.map(|index| format!("; an estimate puts it at {index}")).unwrap_or_default();
    match (cutoff.time, cutoff.index) {
        (Some(time), Some(index)) => {
            format!("{}, by when raft index {index} had been reached{estimate}", units::time(time))
        }
        (Some(time), None) => format!("{}, before anything that the clock can date", units::time(time)),
        (None, Some(index)) => format!("raft index {index}"),
        (None, None) => "unknown: the file holds no time".into(),
    }
}

pub(super) fn describe_witness(witness: Witness) -> &'static str {
    match witness {
        Witness::SnapshotId => "the snapshot's ID",
        Witness::LocalToken => "local tokens",
        Witness::GlobalToken => "global tokens",
        Witness::Intention => "intentions",
        Witness::FederationState => "federation states",
        Witness::CaRoot => "the CA's root",
        Witness::ReportingId => "the reporting ID",
        Witness::Log => "the raft log",
        Witness::History => "older snapshots",
        Witness::Given => "--clock",
    }
}

fn describe_point(point: &Point) -> String {
    format!("index {} at {} ({})", point.index, units::time(point.time), describe_witness(point.source))
}

fn describe_unusable(why: Unusable) -> &'static str {
    match why {
        Unusable::Newer => "it is newer",
        Unusable::NoConsulSnapshot => "no Consul snapshot",
        Unusable::Damaged => "damaged",
        Unusable::OtherCluster => "from another cluster",
    }
}

pub(super) fn describe_obstacle(obstacle: &Obstacle) -> String {
    let error = error::describe(&obstacle.to_error());
    format!("prune would stop here: {}", error.replace(".\n", "\n").replace('\n', ". "))
}

pub(super) fn describe_evidence_warning(warning: &EvidenceWarning) -> String {
    match warning {
        EvidenceWarning::InventorySavedEarlier { inventory, saved } => format!(
            "The inventory {inventory} looks older than the snapshot: its file was written at {}. {RISK}",
            units::time(*saved)
        ),
        EvidenceWarning::InventoryEndsEarlier { inventory, newest } => format!(
            "The inventory {inventory} looks older than the snapshot: the latest time in it is {}. {RISK}",
            units::time(*newest)
        ),
        EvidenceWarning::InventoryNote { inventory, note } => format!("In {inventory}, {note}."),
        EvidenceWarning::OneNomadNamespace { inventory, namespace } => format!(
            "{inventory} shows only Nomad's namespace {namespace}. A registration doesn't name its Nomad \
             namespace, so the allocations of any other look dead. Fetch /v1/allocations?namespace=*, and \
             say so with --live-complete."
        ),
        EvidenceWarning::LatestInstanceUnlisted(path) => format!(
            "The inventory may be older than the snapshot: it lacks the latest registration, {path}, which \
             is healthy. {RISK}"
        ),
        EvidenceWarning::CutoffNotBeforeSnapshot => {
            "The cutoff is not before the snapshot's last known time, so even what failed a moment earlier \
             counts as old."
                .into()
        }
        EvidenceWarning::InconsistentPoints(points) => {
            let points = some_of(points.iter().map(describe_point), 3);
            format!("Inconsistent with the clock's other points, and not used: {points}.")
        }
        EvidenceWarning::UnusedHistory(files) => {
            let files =
                files.iter().map(|(path, why)| format!("{} ({})", path.display(), describe_unusable(*why)));
            format!("Not used as history: {}.", some_of(files, 5))
        }
        EvidenceWarning::TooFewSnapshots { wanted, distinct } => format!(
            "Nothing can be seen dead {wanted} times: the number of distinct snapshots is {distinct}. Add \
             older ones with --history."
        ),
    }
}
