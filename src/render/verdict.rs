//! The few sentences of an inspection that an operator reads first.

use crate::{
    base::units::{bytes, count, counted, percent, seconds, share},
    commands::inspect::Inspection,
    memory::model::{COPIES_CAME_AND_WENT, Restore},
    product::{
        contents::{
            causes::{Copies, Leader},
            ranking::OwnerRow,
        },
        request::OwnerKind,
    },
};

fn describe_copies(copies: &Copies, peak: u64) -> [String; 2] {
    let cause = format!(
        "{} of {}, with {}{} each, cause {} of that memory, because the restore copies the whole \
         list of them once for each.",
        counted(copies.sidecars, "sidecar"),
        copies.service,
        if copies.is_uniform { "" } else { "up to " },
        counted(copies.most_upstreams, "upstream"),
        percent(share(copies.memory_bytes, peak)),
    );
    [
        cause,
        format!(
            "That cost {COPIES_CAME_AND_WENT}; without it the peak is about {}.",
            bytes(copies.peak_without)
        ),
    ]
}

fn describe_largest(kind: OwnerKind, owner: &OwnerRow, state_bytes: u64) -> String {
    let what = match kind {
        OwnerKind::Kv => format!("{} at {}", counted(owner.count, "key"), owner.name),
        OwnerKind::Session if owner.name.0.is_empty() => counted(owner.count, "unnamed session"),
        OwnerKind::Session => format!("{} named \"{}\"", counted(owner.count, "session"), owner.name),
        OwnerKind::Token => format!("{} ({})", counted(owner.count, "token"), owner.name),
        _ => format!("{kind} {}", owner.name),
    };
    format!(
        "The largest part is {what}: {} of the restore's memory, and {} of the state.",
        bytes(owner.memory_bytes.unwrap_or(0)),
        percent(share(owner.bytes, state_bytes))
    )
}

/// A sentence about an owner's health, or `None` if none of its instances is critical.
fn describe_critical(owner: &OwnerRow) -> Option<String> {
    let health = owner.health.filter(|health| health.critical > 0)?;
    let instances = counted(health.healthy + health.critical, "instance");
    let verb = if health.critical == 1 { "is" } else { "are" };
    Some(format!("Of the {instances} of {}, {} {verb} critical.", owner.name, count(health.critical)))
}

fn of_consul(inspection: &Inspection, restore: &Restore) -> Vec<String> {
    let (causes, peak, state_bytes) =
        (&inspection.causes, restore.peak_rss_bytes, inspection.snapshot.state_bytes);
    let restores = inspection.restore_error.is_none();
    let mut sentences = vec![format!(
        "{} this {} state takes an estimated {} of memory and {} on {}.",
        if restores { "Restoring" } else { "Once it is repaired, restoring" },
        bytes(state_bytes),
        bytes(peak),
        seconds(restore.seconds),
        restore.target.describe()
    )];
    if causes.is_small() && restores {
        sentences.push(format!(
            "The state is small. It explains about {} MiB of a server's memory, and an idle server takes \
             {}. If yours uses far more, look elsewhere for the cause.",
            causes.state_memory.div_ceil(1 << 20),
            bytes(peak.saturating_sub(causes.state_memory))
        ));
    }
    let largest = causes.largest_owner();
    if let Some(copies) = &causes.copies {
        sentences.extend(describe_copies(copies, peak));
    } else if let Some((kind, owner)) = largest {
        sentences.push(describe_largest(kind, owner, state_bytes));
    }
    if let Some((_, owner)) = largest.filter(|_| !causes.is_small()) {
        sentences.extend(describe_critical(owner));
    }
    sentences
}

fn of_other_product(inspection: &Inspection) -> Vec<String> {
    let (state, product) = (inspection.snapshot.state_bytes, inspection.product);
    let of_state = |size: u64| format!("{}, {} of the state", bytes(size), percent(share(size, state)));
    let records = counted(inspection.snapshot.records, "record");
    let mut sentences = vec![format!("This is {} of {product}'s state, in {records}.", bytes(state))];
    for Leader { kind, owner, total_count, total_bytes } in &inspection.causes.leaders {
        let OwnerRow { name, count: held, bytes: size, .. } = owner;
        sentences.push(match kind {
            OwnerKind::Job => format!("The largest job is {name}: {}.", of_state(*size)),
            OwnerKind::Kv => {
                format!("The largest part is {} at {name}: {}.", counted(*held, "key"), of_state(*size))
            }
            OwnerKind::Lease => format!(
                "There are {}, {}; {} are from {name}.",
                counted(*total_count, "lease"),
                of_state(*total_bytes),
                count(*held)
            ),
            _ => continue,
        });
    }
    if let Some((work, size)) = inspection.causes.terminal {
        sentences.push(format!(
            "{} and {} are terminal: {}.",
            counted(work.allocations, "allocation"),
            counted(work.evaluations, "evaluation"),
            of_state(size)
        ));
    }
    if let Some((jobs, records, size)) = inspection.causes.collectable {
        sentences.push(format!(
            "A collection would remove {} and {} in all: {}.",
            counted(jobs, "dead job"),
            counted(records, "record"),
            of_state(size)
        ));
    }
    sentences.push(format!("No memory is predicted, since no model is calibrated for {product}."));
    sentences
}

/// Why the file will not restore, or `None` unless the file is known not to restore as it is.
pub(super) fn describe_obstacle(inspection: &Inspection) -> Option<String> {
    let error = inspection.restore_error.as_ref()?;
    let intact = if error.code.stops_load() { "" } else { " intact" };
    Some(match &inspection.restore {
        _ if inspection.partial => format!("This snapshot is damaged, and will not restore{intact}."),
        Some(restore) => format!("This snapshot will not restore{intact} on {}.", restore.target.describe()),
        None => format!("This snapshot will not restore{intact}."),
    })
}

pub(super) fn describe_contents(inspection: &Inspection) -> Vec<String> {
    if inspection.partial {
        let records = counted(inspection.snapshot.records, "record");
        return vec![format!("This report is partial: it covers the {records} that could be read.")];
    }
    match &inspection.restore {
        Some(restore) => of_consul(inspection, restore),
        None => of_other_product(inspection),
    }
}

pub(super) fn verdict(inspection: &Inspection) -> Vec<String> {
    let mut sentences = Vec::from_iter(describe_obstacle(inspection));
    // The faults of a damaged file are listed apart.
    if let Some(error) = inspection.restore_error.as_ref().filter(|_| !inspection.partial) {
        let place = error.location.map(|location| format!(" ({location})")).unwrap_or_default();
        sentences.push(format!("The cause: {}{place}.", error.message));
    }
    sentences.extend(describe_contents(inspection));
    sentences
}
