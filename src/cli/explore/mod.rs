//! `snaptool explore`

mod keys;
mod screen;

use std::{
    collections::BTreeMap,
    io,
    io::IsTerminal,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use super::{
    console,
    console::{Format, FormatArg, Status},
    filter::SecretsArg,
    input,
    input::{FileArg, ModelArgs},
    output,
};
use crate::{
    base::{
        error::{Error, Result},
        text::Text,
        units::share,
    },
    commands::{
        explore::{
            browser::{Browser, Exit},
            preview::Preview,
        },
        prune::{Goal, prune},
    },
    format::archive::source::Source,
    product::{
        any::AnyProduct,
        conventions::CommandName,
        request::{Criteria, ModelRequest},
        staleness::Listing,
    },
    render::{
        explore::{Painter, marks::parting_page},
        json,
    },
    rewrite::destination::{Destination, default_path},
};

const EXAMPLES: &str = "\
Examples:
  snaptool explore backup.snap
  snaptool explore /opt/consul --target 1.16.0

Press ? for the keys. Mark rows with Space, and leave with c for the prune command or with p for a \
plan. It never writes a snapshot.";

/// Browse a snapshot in the terminal, and mark what to prune
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct ExploreArgs {
    #[command(flatten)]
    file: FileArg,
    #[command(flatten)]
    secrets: SecretsArg,
    #[command(flatten)]
    model_choice: ModelArgs,
}

/// A file in this folder, named after the input, that is not there yet.
fn new_file(source: &Source, ending: &str) -> Result<Destination> {
    let mut path = default_path(&source.named, ending);
    for number in 2u64.. {
        if path.symlink_metadata().is_err() {
            break;
        }
        path = default_path(&source.named, &format!("{number}.{ending}"));
    }
    output::destination(path, false, &[source])
}

fn write_records(source: &Source, stamps: &BTreeMap<u64, String>) -> Result<PathBuf> {
    let destination = new_file(source, "marked.jsonl")?;
    destination.write(|out| {
        for (ordinal, stamp) in stamps {
            json::write_line(&serde_json::json!({"ordinal": ordinal, "stamp": stamp}), out)?;
        }
        Ok(())
    })?;
    Ok(destination.path)
}

fn print_command(source: &Source, preview: &Preview, mut request: Criteria) -> Result<()> {
    if !request.names.records.is_empty() {
        request.names.record_files.push(write_records(source, &request.names.records)?);
    }
    // The marks are of this snapshot, and a prune takes it only by its own folder.
    input::tell_if_earlier(source);
    let file = source.earlier.as_ref().map_or(&source.named, |earlier| &earlier.folder);
    console::print_page(&parting_page(preview, file, &request))
}

fn write_plan(source: &Source, request: &Criteria) -> Result<()> {
    let destination = new_file(source, "plan.json")?;
    let (report, plan) = prune(
        source,
        request,
        Goal { is_plan: true, destination: Some(&destination) },
        Listing::EachInstance,
    )?;
    if let Some(plan) = plan {
        destination.write(|out| json::write(&plan, out))?;
    }
    FormatArg { format: Format::Table }.print(&report)
}

fn leave_with_marks(
    exit: Exit,
    mut browser: Browser,
    source: &Source,
    model: ModelRequest,
) -> Result<Status> {
    let Some(mut preview) = browser.take_preview()? else { return Ok(Status::Fine) };
    browser.index.read().stamp_records(&mut preview.selection)?;
    // A plan takes memory of its own.
    drop(browser);
    let names = std::mem::take(&mut preview.selection.names);
    let request = Criteria { names, model, ..Criteria::default() };
    let mut status = Status::Fine;
    if exit == Exit::Plan {
        match write_plan(source, &request) {
            Ok(()) => return Ok(status),
            // The command follows, so that the marks are not lost.
            Err(error) => status = console::complain(&error),
        }
    }
    print_command(source, &preview, request).map(|()| status)
}

impl ExploreArgs {
    pub fn run(self) -> Result<Status> {
        if !io::stdout().is_terminal() {
            return Err(Error::invalid("explore needs a terminal, and its output is not one")
                .hint("For a script, use `snaptool inspect`, `snaptool show` or `snaptool decode`."));
        }
        let model = self.model_choice.request()?;
        let mut source = self.file.open()?.rereadable()?;
        let (bytes_read, file_bytes) = (Arc::new(AtomicU64::new(0)), source.file_bytes().unwrap_or(0));
        let counter = bytes_read.clone();
        source.progress = Arc::new(move |read, _| counter.store(read, Ordering::Relaxed));

        let (product, pass) = AnyProduct::open_for(&source, CommandName::Explore, &model.choice.settings())?;
        let mut browser = Browser::open(product, pass, model.choice.clone(), self.secrets.get())?;
        let name = source.named.file_name().map_or(source.named.as_path(), AsRef::as_ref);
        let mut title = Text::from(name);
        if let Some(earlier) = &source.earlier {
            title.0.extend(format!(" at the earlier index {}", earlier.index).bytes());
        }
        let share_read = || share(bytes_read.load(Ordering::Relaxed), file_bytes);
        let exit = screen::browse(&mut browser, Painter::new(title), share_read)?;

        let integrity = browser.index.read().scanned.as_ref().map(|scanned| scanned.integrity.clone());
        let status = match exit {
            Exit::Nothing => Status::Fine,
            Exit::Command | Exit::Plan => leave_with_marks(exit, browser, &source, model)?,
        };
        Ok(integrity.map_or(status, |integrity| status.max(input::report_faults(source, &integrity))))
    }
}
