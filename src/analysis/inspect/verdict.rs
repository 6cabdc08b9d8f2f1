//! The few sentences that an operator reads first.

use std::path::Path;

use super::{owners::Dimension, ranking::OwnerRow, report::Inspection};
use crate::{
    analysis::memory::model::{COPIES_CAME_AND_WENT, Model, Restore},
    consul::state::{
        footprint::{Downstream, Footprint},
        load::Feature,
    },
    units::{bytes, count, counted, percent, seconds, share, shell_path},
};

/// The share of a restore from which something is named as its cause.
const NOTABLE: f64 = 0.1;
/// A state that adds less than this to an idle server is nobody's memory problem.
const SMALL: u64 = 32 << 20;

pub(super) fn partial(inspection: &Inspection) -> String {
    format!(
        "This snapshot is damaged, and this report is partial: it covers the {} that could be read.",
        counted(inspection.snapshot.records, "record")
    )
}

/// The sentences, and the command to run next.
pub(super) fn judge(
    inspection: &Inspection,
    restore: &Restore,
    footprint: &Footprint,
    model: &Model,
    named: &Path,
) -> (Vec<String>, Option<String>) {
    let file = shell_path(named);

    let (peak, state) = (restore.peak_rss_bytes, bytes(inspection.snapshot.state_bytes));
    if inspection.partial {
        let sentence = partial(inspection);
        return (vec![sentence], Some(format!("snaptool doctor {file}")));
    }
    let mut sentences = vec![format!(
        "Restoring this {state} state takes an estimated {} of memory and {} on {}.",
        bytes(peak),
        seconds(restore.seconds),
        restore.target.describe()
    )];
    let of_state = model.peak(&footprint.total().lacking(Feature::Base));
    if of_state < SMALL {
        sentences.push(format!(
            "The state is small: this explains about {} MiB; look elsewhere if a server uses far more than that and its idle {}.",
            of_state.div_ceil(1 << 20),
            bytes(peak - of_state), ));
    }
    let largest = largest_owner(inspection);
    let copies = |downstream: &Downstream<'_>| model.copies(&downstream.load);
    let worst = footprint.downstreams().max_by_key(|downstream| downstream.load[Feature::SetEntries]);
    if let Some(worst) = worst.filter(|worst| share(copies(worst), peak) >= NOTABLE) {
        let without = model.peak(&footprint.total().lacking(Feature::SetEntries));
        sentences.push(format!(
            "{} of {}, with {}{} each, cause {} of that: the restore copies the list of them once for each one.",
            counted(worst.proxies, "sidecar"),
            worst.scope.label(worst.name),
            if worst.is_uniform { "" } else { "up to " },
            counted(worst.most_upstreams, "upstream"),
            percent(share(copies(&worst), peak)),
        ));
        sentences.push(format!(
            "That cost {COPIES_CAME_AND_WENT}; without it the peak is about {}.",
            bytes(without)
        ));
    } else if let Some((dimension, owner)) = largest {
        let what = match dimension {
            Dimension::Kv => format!("{} at {}", counted(owner.count, "key"), owner.name),
            Dimension::Session => format!("{} named \"{}\"", counted(owner.count, "session"), owner.name),
            Dimension::Token => format!("{} ({})", counted(owner.count, "token"), owner.name),
            _ => format!("{dimension} {}", owner.name),
        };
        let (memory, file_share) = (
            bytes(owner.memory_bytes.unwrap_or(0)),
            percent(share(owner.bytes, inspection.snapshot.state_bytes)),
        );
        sentences.push(format!(
            "The largest part is {what}: {memory} of that memory, and {file_share} of the state."
        ));
    }
    let Some((dimension, owner)) = largest.filter(|_| of_state >= SMALL) else { return (sentences, None) };
    let next = match owner.health.filter(|health| health.critical > 0) {
        Some(health) => {
            let instances = counted(health.healthy + health.critical, "instance");
            let verb = if health.critical == 1 { "is" } else { "are" };
            sentences.push(format!(
                "Of the {instances} of {}, {} {verb} critical.",
                owner.name,
                count(health.critical)
            ));
            format!("snaptool prune {file} --deregistered-before 24h --dry-run")
        }
        None => format!("snaptool inspect {file} --by {dimension}"),
    };
    (sentences, Some(next))
}

fn largest_owner(inspection: &Inspection) -> Option<(Dimension, &OwnerRow)> {
    let rankings = inspection.owners.0.iter().filter(|(dimension, _)| **dimension != Dimension::Node);
    rankings
        .filter_map(|(dimension, ranking)| Some((*dimension, ranking.top.first()?)))
        .max_by_key(|(_, owner)| owner.memory_bytes)
}
