//! What is marked, and what removing it would free.

use std::path::Path;

use super::list::full_name;
use crate::{
    base::units::{bytes, count, counted},
    commands::explore::{browser::Browser, index::Index, preview::Preview, tree::TreeRow},
    product::request::Criteria,
    render::{
        command_line::CommandLine,
        page::{Align, Page, Tone},
        prune::describe_things,
    },
};

const MARKS_SHOWN: usize = 200;

/// `10.9 MiB and an estimated 344.5 MiB of memory`
pub(super) fn describe_gain(preview: &Preview) -> String {
    match preview.memory {
        Some((before, after)) => format!(
            "{} and an estimated {} of memory",
            bytes(preview.bytes),
            bytes(before.saturating_sub(after))
        ),
        None => bytes(preview.bytes),
    }
}

fn add_preview(preview: &Preview, page: &mut Page) {
    if let Some(risk) = &preview.risk {
        page.say(Tone::Warning, risk.words());
    }
    let (things, gain) = (describe_things(&preview.things), describe_gain(preview));
    let mut text = format!("With all that goes along, a prune removes {things}. That frees {gain}.");
    if let Some((before, after)) = preview.memory {
        text += &format!(" A restore's peak would go from {} to {}.", bytes(before), bytes(after));
    }
    if preview.locks_released > 0 {
        text += &format!(" It releases {}.", counted(preview.locks_released, "lock"));
    }
    page.say(Tone::Plain, text);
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
pub(crate) fn parting_page(preview: &Preview, file: &Path, request: &Criteria) -> Page {
    let mut page = Page::default();
    add_preview(preview, &mut page);
    let mut written = "No snapshot has been written.".to_owned();
    for path in &request.names.record_files {
        let records = counted(request.names.records.len() as u64, "record");
        written += &format!(" {} is a new list of {records} for the command.", path.display());
    }
    page.say(Tone::Plain, written);
    let mut prune = CommandLine::new("prune", file);
    let dry_run = prune.prune(request).clone().switch("--dry-run", true).text();
    page.commands(
        "Next",
        vec![dry_run, prune.switch("--allow-loss", !request.names.lease_prefixes.is_empty()).text()],
    );
    page
}
