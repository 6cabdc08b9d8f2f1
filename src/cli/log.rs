//! `snaptool log`

use std::path::PathBuf;

use bumpalo::Bump;

use super::{
    console::{self, Format, FormatArg, Status},
    filter::SecretsArg,
};
use crate::{
    analysis::{
        decode::is_type_named,
        log::{command, lines::Line, summarise},
    },
    archive::source::Source,
    error::Result,
    raftlog::Store,
    render::json,
};

const EXAMPLES: &str = "\
Examples:
  snaptool log /opt/consul
  snaptool log raft.db --entries --from 1667 --type KVS | jq .data.DirEnt.Key

The store is only read, with no lock. Callers' tokens are never shown.";

const ENTRIES: &str = "Single entries";

/// Say who keeps writing, from a server's raft log
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("show_secrets", |arg| arg.requires("entries").help_heading(ENTRIES)))]
pub(super) struct Args {
    /// A data directory of Consul, Nomad or Vault, its raft.db, or its wal folder
    path: PathBuf,
    /// How many writers to list [default: 15, or 1000 in JSON]
    #[arg(long, value_name = "N", conflicts_with = "entries", value_parser = clap::value_parser!(u32).range(1..))]
    top: Option<u32>,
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
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',', requires = "entries", help_heading = ENTRIES)]
    types: Vec<String>,
    #[command(flatten)]
    secrets: SecretsArg,
}

impl Args {
    fn print_entries(&self, store: &Store) -> Result<Status> {
        let (product, indexes) =
            (command::product(store)?, self.from.unwrap_or(0)..=self.to.unwrap_or(u64::MAX));
        let (mut arena, mut printed) = (Bump::new(), 0);
        let condition = console::stream_out(|out| {
            let mut written = Ok(());
            let condition = store.read(&mut |write| {
                arena.reset();
                let line = indexes
                    .contains(&write.entry.index)
                    .then(|| Line::new(write, product, self.secrets.get(), &arena));
                if let Some(line) = line.filter(|line| {
                    self.types.is_empty()
                        || self.types.iter().any(|wanted| is_type_named(&line.r#type, wanted))
                }) {
                    (written, printed) = (json::write_line(&line, out), printed + 1);
                }
                written.is_ok()
            })?;
            written.map(|()| condition).map_err(console::unwritable)
        })?;
        if printed == 0 {
            console::tell(
                "note",
                "No entry matches. Without --entries, this lists the log's indexes and types.",
            );
        }
        let faults = condition.map_or(Vec::new(), |condition| condition.faults);
        faults.iter().for_each(|fault| console::tell("error", &format!("the output is partial: {fault}")));
        Ok(Status::no_if(!faults.is_empty()))
    }

    pub fn run(self) -> Result<Status> {
        let store = Store::find(&self.path)?;
        if self.entries {
            return self.print_entries(&store);
        }
        let snapshot = self.path.is_dir().then(|| Source::open(&self.path).ok()).flatten();
        let most =
            self.top.map_or(if self.format.format == Format::Json { 1000 } else { 15 }, |top| top as usize);
        let report = summarise(&store, snapshot.as_ref(), most)?;
        self.format.print(&report).map(|()| Status::no_if(report.partial))
    }
}
