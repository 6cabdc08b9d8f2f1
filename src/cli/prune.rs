//! `snaptool prune`

use std::{ffi::OsString, path::PathBuf};

use super::{
    console::{Format, FormatArg, Status},
    input::{self, AimArgs, FileArg},
    output::OutputArgs,
};
use crate::{
    analysis::stale::Before,
    edit::prune::{
        prune,
        request::{Glob, Request},
    },
    error::{Error, Result},
};

const EXAMPLES: &str = "\
Examples:
  snaptool prune backup.snap --deregistered-before 24h --dry-run
  snaptool prune backup.snap --service 'ci-runner-*' --node old-db -o small.snap
  snaptool decode backup.snap --type token | jq 'select(.data.AuthMethod == \"old\")' |
    snaptool prune backup.snap --records -

The input is never changed. The result is what deregistering on a live server gives: checks,
sessions, locks and coordinates go with their owner.";

const BY_AGE: &str = "By age";
const BY_NAME: &str = "By name (each can be repeated)";

/// Write a smaller snapshot, without what is dead or what you name
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    file: FileArg,

    #[command(flatten)]
    output: OutputArgs,
    /// Show what would go, and write nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    aim: AimArgs,

    #[command(flatten)]
    format: FormatArg,

    #[command(flatten)]
    selectors: Selectors,
}

#[derive(clap::Args)]
struct Selectors {
    /// What has provably been critical since before this: 24h or 7d before the snapshot, a date
    /// (00:00 UTC) or an RFC 3339 time
    #[arg(long, value_name = "WHEN", help_heading = BY_AGE)]
    deregistered_before: Option<Before>,

    /// What has been critical and unchanged since this raft index or earlier
    #[arg(long, value_name = "N", help_heading = BY_AGE, conflicts_with = "deregistered_before")]
    before_index: Option<u64>,

    /// A node, with all that is on it
    #[arg(long, value_name = "NAME", help_heading = BY_NAME)]
    node: Vec<OsString>,

    /// One service instance and its checks, but not its sidecar
    #[arg(long, value_name = "NODE/ID", help_heading = BY_NAME)]
    instance: Vec<OsString>,

    /// One check
    #[arg(long, value_name = "NODE/ID", help_heading = BY_NAME)]
    check: Vec<OsString>,

    /// All instances of the services that match, with their sidecars
    #[arg(long, value_name = "GLOB", help_heading = BY_NAME)]
    service: Vec<Glob>,

    /// The sessions whose name matches
    #[arg(long, value_name = "GLOB", help_heading = BY_NAME)]
    session_name: Vec<Glob>,

    /// The keys that start with this
    #[arg(long, value_name = "PREFIX", help_heading = BY_NAME)]
    kv_prefix: Vec<OsString>,

    /// The records whose lines from `snaptool decode` are in this file, or - for standard input
    #[arg(long, value_name = "FILE", help_heading = BY_NAME)]
    records: Vec<PathBuf>,
}

impl Selectors {
    fn into_request(self, snapshot: &FileArg) -> Result<Request> {
        if self.records.iter().chain([&snapshot.path]).filter(|path| input::is_stdin(path)).count() > 1 {
            return Err(Error::invalid("- is given twice, and standard input can be read only once"));
        }
        if self.kv_prefix.iter().any(|prefix| prefix.is_empty()) {
            return Err(Error::invalid("--kv-prefix is empty, which would remove every key")
                .hint("If you mean that, pipe `snaptool decode --type kv` to --records -."));
        }
        let mut request = Request {
            nodes: input::names(self.node),
            instances: input::names(self.instance),
            checks: input::names(self.check),
            services: self.service,
            session_names: self.session_name,
            kv_prefixes: input::names(self.kv_prefix),
            before: self.deregistered_before.or(self.before_index.map(Before::Index)),
            ..Request::default()
        };
        for path in &self.records {
            request.add_records(&format!("--records {}", path.display()), input::open_text(path)?)?;
        }
        Ok(request)
    }
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let request = self.selectors.into_request(&self.file)?;
        if request.is_empty() {
            return Err(Error::invalid("nothing says what to remove")
                .hint("Give --deregistered-before 24h, or names. `snaptool prune --help` lists the ways."));
        }
        let request =
            Request { aim: self.aim.read()?, lists_instances: self.format.format == Format::Json, ..request };
        let source = self.file.open()?;
        let destination = (!self.dry_run)
            .then(|| self.output.beside(&self.file.path, &source, "pruned.snap"))
            .transpose()?;
        let report = prune(&source.rereadable()?, &request, destination.as_ref())?;
        self.format.print(&report)?;
        Ok(Status::Fine)
    }
}
