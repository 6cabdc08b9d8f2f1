//! What is marked, and what removing it would free.

use std::path::Path;

use super::list::full_name;
use crate::{
    base::units::{all_of, bytes, count, counted},
    commands::explore::{
        browser::Browser,
        index::Index,
        preview::{Preview, Removed},
        tree::TreeRow,
    },
    product::request::PruneRequest,
    render::{
        advice::marked::prune_commands,
        page::{Align, Block, Page, Tone},
        prune::describe_things,
    },
};

const MARKS_SHOWN: usize = 200;

/// `10.9 MiB and an estimated 344.5 MiB of memory`
pub(super) fn describe_gain(preview: &Preview) -> String {
    match preview.removed {
        Removed::Consul { memory_before, memory_after, .. } => {
            let memory = bytes(memory_before.saturating_sub(memory_after));
            format!("{} and an estimated {memory} of memory", bytes(preview.bytes))
        }
        Removed::Nomad { .. } | Removed::Vault { .. } => bytes(preview.bytes),
    }
}

/// What an operator may not mean to lose.
pub(super) fn describe_risk(removed: &Removed) -> Option<String> {
    match *removed {
        Removed::Consul { in_service: 0, .. } | Removed::Nomad { live_allocations: 0, live_jobs: 0, .. } => {
            None
        }
        Removed::Consul { in_service, .. } => Some(format!(
            "This takes {} that no check shows to be critical.",
            counted(in_service, "instance")
        )),
        Removed::Nomad { live_allocations, live_jobs, .. } => Some(format!(
            "This takes {} and {} that may still run.",
            counted(live_jobs, "job"),
            counted(live_allocations, "allocation")
        )),
        Removed::Vault { .. } => Some("Vault never revokes a lease that is removed.".into()),
    }
}

fn add_preview(preview: &Preview, page: &mut Page) {
    if let Some(risk) = describe_risk(&preview.removed) {
        page.say(Tone::Warning, risk);
    }
    let (things, mut after) = match &preview.removed {
        Removed::Consul { things, memory_before, memory_after, .. } => {
            let (before, after) = (bytes(*memory_before), bytes(*memory_after));
            (describe_things(things), format!(" A restore's peak would go from {before} to {after}."))
        }
        Removed::Nomad { records, .. } => {
            let kinds = records.iter().map(|(kind, records)| counted(*records, &format!("{kind} record")));
            (all_of(kinds), String::new())
        }
        Removed::Vault { leases, tokens } => {
            (format!("{} and {}", counted(*leases, "lease"), counted(*tokens, "token")), String::new())
        }
    };
    if let Removed::Consul { locks_released: locks @ 1.., .. } = preview.removed {
        after += &format!(" It releases {}.", counted(locks, "lock"));
    }
    let gain = describe_gain(preview);
    page.say(
        Tone::Plain,
        format!("With all that goes along, a prune removes {things}. That frees {gain}.{after}"),
    );
}

pub(super) fn review(browser: &Browser, index: &Index) -> Page {
    let mut page = Page::default();
    match &browser.preview {
        Some(preview) => add_preview(preview, &mut page),
        None => page.say(Tone::Plain, "Working out what goes along with the marked rows…"),
    }
    let row = |&mark: &TreeRow| {
        let (totals, of_type) = (index.tree().totals(mark), index.tree().ancestors(mark).last());
        let of_type = of_type.map(|id| full_name(index, TreeRow::Group(id))).unwrap_or_default();
        vec![full_name(index, mark), of_type, count(totals.records), bytes(totals.bytes)]
    };
    let columns =
        [("Marked", Align::Left), ("In", Align::Left), ("Records", Align::Right), ("Size", Align::Right)];
    page.table(&columns, browser.marks.iter().take(MARKS_SHOWN).map(row));
    if browser.marks.len() > MARKS_SHOWN {
        page.say(
            Tone::Plain,
            format!("{} more are marked.", count((browser.marks.len() - MARKS_SHOWN) as u64)),
        );
    }
    page
}

/// What is printed when the user leaves with the command. `request` is made from the preview.
pub(crate) fn parting_page(preview: &Preview, file: &Path, request: &PruneRequest) -> Page {
    let mut page = Page::default();
    add_preview(preview, &mut page);
    let mut written = "No snapshot has been written.".to_owned();
    for path in &request.names.record_files {
        let records = counted(request.names.records.len() as u64, "record");
        written += &format!(" {} is a new list of {records} for the command.", path.display());
    }
    page.say(Tone::Plain, written);
    page.push(Block::Commands(
        "Next".into(),
        prune_commands(file, request, &preview.selection.lease_prefixes),
    ));
    page
}
