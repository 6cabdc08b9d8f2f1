//! The words for cutoffs, clocks and doubts about the evidence.

use super::error;
use crate::{
    base::{
        units,
        units::{all_of, count, counted, some_of},
    },
    evidence::{
        clock::{Point, Witness},
        cutoff::Cutoff,
        inventory::ReadingNote,
    },
    product::consul::{
        judge::{
            coverage::Doubt,
            unsettled::{Things, Unsettled},
            warning::{EvidenceWarning, Obstacle, Unusable},
        },
        registrars::Registrar,
        stale::healthy_loss::HealthyLoss,
    },
};

/// Above the command for what is merely unlisted.
pub(super) const FOR_UNLISTED: &str = "If the inventory is whole, this removes what it lacks too";

const RISK: &str = "Whatever started after it was made looks dead, so fetch it after you take the snapshot.";

/// It starts with the cutoff itself, and lacks the last full stop.
pub(super) fn describe_cutoff(cutoff: Cutoff) -> String {
    let mut text = match (cutoff.time.map(units::time), cutoff.index) {
        (Some(time), Some(index)) => {
            format!("{time}. A record is that old if it last changed at raft index {index} or lower")
        }
        (Some(time), None) => format!("{time}. Nothing in the snapshot dates a raft index that far back"),
        (None, Some(index)) => format!("raft index {index}. A record is old if it has not changed since"),
        (None, None) => "unknown, because the file holds no time".into(),
    };
    if let Some(index) = cutoff.estimated_index {
        text += &format!(". By an estimate, what last changed at index {index} or lower is old too");
    }
    text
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
    format!("A prune would stop with this error: {}", error.replace(".\n", "\n").replace('\n', ". "))
}

pub(super) fn describe_healthy_loss(loss: &HealthyLoss) -> String {
    let mut sentences = Vec::new();
    if let Some(share) = loss.most.filter(|share| share.healthy > 1) {
        let all = counted(share.healthy, "instance");
        sentences.push(format!(
            "This prune removes {} of the {all} that still pass their checks.",
            count(share.taken)
        ));
    }
    if !loss.last_of.is_empty() {
        sentences
            .push(format!("This prune removes the last healthy instance of {}.", some_of(&loss.last_of, 5)));
    } else if sentences.is_empty() {
        sentences.push("This prune removes the one healthy instance that the inventory covers.".into());
    }
    if loss.by_inventory {
        let advice = "Make sure that the inventory is current, and as whole as --live-covers says.";
        sentences.push(advice.into());
    }
    sentences.join(" ")
}

/// Such as `2 nodes, 5 instances and 1 token`, without the kinds of which there are none.
pub(super) fn describe_counts<'a>(counts: impl IntoIterator<Item = (u64, &'a str)>) -> String {
    let present = counts.into_iter().filter(|(n, _)| *n > 0);
    all_of(present.map(|(n, noun)| counted(n, noun)))
}

fn describe_things(things: Things) -> String {
    describe_counts([(things.nodes, "node"), (things.instances, "instance"), (things.tokens, "login token")])
}

fn describe_place(group: &Unsettled) -> String {
    let noun = match group.doubt {
        Doubt::Partition => "partition",
        Doubt::Node | Doubt::SharedNode => "node",
        Doubt::AuthMethod => "auth method",
        Doubt::Service | Doubt::Unlisted => "service",
    };
    format!("{noun} {}", group.name)
}

pub(super) fn describe_unsettled(group: &Unsettled) -> String {
    let why = match group.doubt {
        Doubt::Partition => "No inventory matches anything in that partition.",
        Doubt::Node => "No inventory knows that node.",
        Doubt::SharedNode => "Another cluster may register its pods on that node too.",
        Doubt::AuthMethod => "Nothing ties that auth method to an inventory's cluster.",
        Doubt::Service => "It may be of a Nomad namespace or Mesos framework that no inventory shows.",
        Doubt::Unlisted => "No inventory is known to be whole.",
    };
    format!("A prune keeps {} of {}. {why}", describe_things(group.things), describe_place(group))
}

fn describe_all_unsettled(groups: &[Unsettled]) -> String {
    let total = Things {
        instances: groups.iter().map(|group| group.things.instances).sum(),
        nodes: groups.iter().map(|group| group.things.nodes).sum(),
        tokens: groups.iter().map(|group| group.things.tokens).sum(),
    };
    let mut text = format!(
        "The inventory lacks {} that may belong to another cluster ({}). A prune keeps whatever is in \
         such doubt.",
        describe_things(total),
        some_of(groups.iter().map(describe_place), 3)
    );
    if groups.iter().any(|group| group.doubt != Doubt::Service) {
        text += " A node of this cluster that has vanished looks the same. To settle it, give one --live \
                 for each cluster or, if there is no other, add --live-covers datacenter.";
    }
    if groups.iter().any(|group| group.doubt == Doubt::Service) {
        text += " If the list has every Nomad namespace or Mesos framework, add --live-covers cluster.";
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
        "No inventory can judge {} of {}. To judge them, give {needed}.",
        counted(instances, "instance"),
        registrar.name()
    )
}

pub(super) fn describe_evidence_warning(warning: &EvidenceWarning) -> String {
    match warning {
        EvidenceWarning::Unlisted(things) => format!(
            "A prune keeps {} that the inventory lacks, because a list can be filtered, cut or old. If it \
             has everything in the namespaces that it shows, add --live-covers namespaces.",
            describe_things(*things)
        ),
        EvidenceWarning::InventoryNote { inventory, note: ReadingNote::PhaseNotShown } => format!(
            "{inventory} shows pods as Completed, and they are kept: a running pod looks the same between \
             two restarts. `kubectl get pods -A -o json` tells them apart."
        ),
        EvidenceWarning::InventoryEndsEarlier { inventory, newest } => format!(
            "The inventory {inventory} looks older than the snapshot: the latest time in it is {}. {RISK}",
            units::time(*newest)
        ),
        EvidenceWarning::Unsettled(groups) => describe_all_unsettled(groups),
        EvidenceWarning::Unjudged { registrar, instances } => describe_unjudged(*registrar, *instances),
        EvidenceWarning::InventoryNote { inventory, note: ReadingNote::TakenForTitle { line } } => {
            format!("In {inventory}, line {line} was taken for a title.")
        }
        EvidenceWarning::OneNomadNamespace { inventory, namespace } => format!(
            "{inventory} shows only Nomad's namespace {namespace}. A registration doesn't name its Nomad \
             namespace, so the allocations of any other may look dead. Fetch /v1/allocations?namespace=*, \
             and say so with --live-covers cluster."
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
            format!("These times contradict the others that are known, and were not used: {points}.")
        }
        EvidenceWarning::UnusedHistory(files) => {
            let files =
                files.iter().map(|(path, why)| format!("{} ({})", path.display(), describe_unusable(*why)));
            format!("These files were not used as history: {}.", some_of(files, 5))
        }
        EvidenceWarning::TooFewSnapshots { wanted, distinct } => format!(
            "Nothing can be seen dead {wanted} times: the number of distinct snapshots is {distinct}. Add \
             older ones with --history."
        ),
    }
}
