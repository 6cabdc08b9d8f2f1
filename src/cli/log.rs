//! `snaptool log`

use std::{ops::ControlFlow, path::PathBuf};

use bumpalo::Bump;

use super::{
    console::{self, Format, FormatArg, Status},
    filter::SecretsArg,
};
use crate::{
    analysis::{
        decode::is_type_named,
        log::{input::LogInput, lines::Line, summarise},
    },
    archive::source::Source,
    error::Result,
    raftlog::Store,
    render::json,
    units::some_of,
};

const EXAMPLES: &str = "\
Examples:
  snaptool log /opt/consul
  snaptool log raft.db --entries --from 1667 --type KVS | jq .data.DirEnt.Key

The store is only read, with no lock. Callers' tokens are never shown.";

const SHOWN_HOLES: usize = 20;
const ENTRIES: &str = "Single entries";

/// Say who keeps writing, from a server's raft log
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("show_secrets", |arg| arg.requires("entries").help_heading(ENTRIES)))]
pub(super) struct Args {
    /// A data directory of Consul, Nomad or Vault, its raft.db, or its wal folder
    path: PathBuf,
    /// How many writers to list [default: 15, or 1000 in JSON]
    #[arg(long, value_name = "N", conflicts_with = "entries")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    top: Option<u32>,
    /// Also use compacted entries that survive in the store's free pages
    #[arg(long)]
    free_pages: bool,
    #[command(flatten)]
    format: FormatArg,
    /// Print each entry as a line of JSON, with chunked writes joined
    #[arg(long, help_heading = ENTRIES)]
    entries: bool,
    /// Only from this index on
    #[arg(long, value_name = "INDEX", requires = "entries", help_heading = ENTRIES)]
    from: Option<u64>,
    /// Only up to this index
    #[arg(long, value_name = "INDEX", requires = "entries", help_heading = ENTRIES)]
    to: Option<u64>,
    /// Only this type, as the report names it
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    #[arg(requires = "entries", help_heading = ENTRIES)]
    types: Vec<String>,
    #[command(flatten)]
    secrets: SecretsArg,
}

impl Args {
    fn is_wanted(&self, line: &Line<'_>) -> bool {
        self.types.is_empty() || self.types.iter().any(|wanted| is_type_named(&line.r#type, wanted))
    }

    fn print_entries(&self, input: &LogInput) -> Result<Status> {
        let product = input.product()?;
        let indexes = self.from.unwrap_or(0)..=self.to.unwrap_or(u64::MAX);
        let mut arena = Bump::new();
        let mut printed = 0;
        let condition = console::stream_out(|out| {
            let mut written = Ok(());
            let condition = input.read(&mut |write| {
                if indexes.contains(&write.entry.index) {
                    arena.reset();
                    let line = Line::new(write, product, self.secrets.get(), &arena);
                    if self.is_wanted(&line) {
                        written = json::write_line(&line, out);
                        printed += 1;
                    }
                }
                if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })?;
            written.map(|()| condition).map_err(console::unwritable)
        })?;
        if printed == 0 {
            let note = "No entry matches. Without --entries, this lists the log's indexes and types.";
            console::tell("note", note);
        }
        let condition = condition.unwrap_or_default();
        if !condition.holes.is_empty() {
            let holes = some_of(&condition.holes, SHOWN_HOLES);
            console::tell("warning", &format!("the log has a hole: it lacks index {holes}"));
        }
        for fault in &condition.faults {
            console::tell("error", &format!("the output is partial: {fault}"));
        }
        Ok(Status::no_if(!condition.faults.is_empty()))
    }

    pub fn run(self) -> Result<Status> {
        let input = LogInput::new(Store::find(&self.path)?, self.free_pages)?;
        if self.entries {
            return self.print_entries(&input);
        }
        let snapshot = if self.path.is_dir() { Source::open(&self.path).ok() } else { None };
        let usual = if self.format.format == Format::Json { 1000 } else { 15 };
        let report = summarise(&input, snapshot.as_ref(), self.top.map_or(usual, |top| top as usize))?;
        self.format.print(&report)?;
        Ok(Status::no_if(report.partial))
    }
}
