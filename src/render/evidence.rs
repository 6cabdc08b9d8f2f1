//! The words for cutoffs, clocks and doubts about the evidence.

use super::error;
use crate::{
    analysis::{
        clock::{Point, Witness},
        judge::{
            coverage::Doubt,
            cutoff::Cutoff,
            unsettled::{Things, Unsettled},
            warning::{EvidenceWarning, Obstacle, Unusable},
        },
        stale::healthy_loss::HealthyLoss,
    },
    consul::registrars::Registrar,
    inventory::Note,
    units::{self, count, counted, some_of},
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

pub(super) fn describe_healthy_loss(loss: &HealthyLoss) -> String {
    let mut sentences = Vec::new();
    if let Some(share) = loss.most.filter(|share| share.healthy > 1) {
        let all = counted(share.healthy, "instance");
        sentences
            .push(format!("This takes {} of the {all} that still pass their checks.", count(share.taken)));
    }
    if !loss.last_of.is_empty() {
        sentences.push(format!("This takes the last healthy instance of {}.", some_of(&loss.last_of, 5)));
    } else if sentences.is_empty() {
        sentences.push("This takes the one healthy instance that the inventory covers.".into());
    }
    if loss.by_inventory {
        let advice =
            "A list that was filtered, as with `kubectl -l`, looks the same. Make sure that it is whole.";
        sentences.push(advice.into());
    }
    sentences.join(" ")
}

fn describe_things(things: Things) -> String {
    let counts = [(things.nodes, "node"), (things.instances, "instance"), (things.tokens, "login token")];
    some_of(counts.into_iter().filter(|(n, _)| *n > 0).map(|(n, noun)| counted(n, noun)), usize::MAX)
}

fn describe_place(group: &Unsettled) -> String {
    let noun = match group.doubt {
        Doubt::Partition => "partition",
        Doubt::Node => "node",
        Doubt::AuthMethod => "auth method",
        Doubt::Service => "service",
    };
    format!("{noun} {}", group.name)
}

pub(super) fn describe_unsettled(group: &Unsettled) -> String {
    let why = match group.doubt {
        Doubt::Partition => "no inventory matches anything in it",
        Doubt::Node => "no inventory knows it",
        Doubt::AuthMethod => "nothing ties these to an inventory's cluster",
        Doubt::Service => "it may be of a Nomad namespace or Mesos framework that no inventory shows",
    };
    format!("{}: {}; {why}", describe_place(group), describe_things(group.things))
}

fn describe_all_unsettled(groups: &[Unsettled]) -> String {
    let total = Things {
        instances: groups.iter().map(|group| group.things.instances).sum(),
        nodes: groups.iter().map(|group| group.things.nodes).sum(),
        tokens: groups.iter().map(|group| group.things.tokens).sum(),
    };
    let mut text = format!(
        "Not in the inventory, but kept as perhaps another cluster's: {} ({}).",
        describe_things(total),
        some_of(groups.iter().map(describe_place), 3)
    );
    if groups.iter().any(|group| group.doubt != Doubt::Service) {
        text += " A node that has vanished looks the same. Give one --live for each cluster or, if there \
                 is no other, add --live-no-other-cluster.";
    }
    if groups.iter().any(|group| group.doubt == Doubt::Service) {
        text += " If the list has every Nomad namespace or Mesos framework, add --live-complete.";
    }
    text
}

fn describe_unjudged(registrar: Registrar, instances: u64) -> String {
    let needed = match registrar {
        Registrar::ConsulK8s | Registrar::KubernetesSync => "a list of pods",
        Registrar::Nomad => "Nomad's allocations",
        Registrar::Marathon => "Marathon's tasks",
        Registrar::Mesos => "Marathon's tasks as JSON, with hosts and ports",
        Registrar::Registrator => "the `docker ps` of their host, as --live containers@HOST=FILE",
        Registrar::ConsulEcs | Registrar::ConsulEsm | Registrar::Unknown => {
            "a list of the live services' IDs, as --live services=FILE"
        }
    };
    format!(
        "No inventory can judge {} of {}. That takes {needed}.",
        counted(instances, "instance"),
        registrar.name()
    )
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
        EvidenceWarning::Unsettled(groups) => describe_all_unsettled(groups),
        EvidenceWarning::Unjudged { registrar, instances } => describe_unjudged(*registrar, *instances),
        EvidenceWarning::InventoryNote { inventory, note: Note::TakenForTitle { line } } => {
            format!("In {inventory}, line {line} was taken for a title.")
        }
        EvidenceWarning::OneNomadNamespace { inventory, namespace } => format!(
            "{inventory} shows only Nomad's namespace {namespace}. A registration doesn't name its Nomad \
             namespace, so the allocations of any other may look dead. Fetch /v1/allocations?namespace=*, and \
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
