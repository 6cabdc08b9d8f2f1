//! `snaptool undo`

use std::{ops::RangeInclusive, path::PathBuf};

use super::{
    console::{FormatArg, Status},
    filter::FilterArgs,
    input, output, recover,
    server::{NetworkArg, ProbeArg, ServerArgs},
    trial::Trial,
    values,
};
use crate::{
    base::error::{Error, Result},
    commands::{
        recover::{RecoverRequest, Until},
        undo::{Undo, UndoRequest, replay::Replays},
    },
    format::archive::source::Source,
    product::{any::AnyProduct, conventions::CommandName},
    render::undo::{UndoReport, Written},
    rewrite::destination::Destination,
};

const EXAMPLES: &str = "\
Examples:
  snaptool undo /opt/consul --index 1706 --dry-run
  snaptool undo /opt/consul --index 1706 --index 1710-1712 --plan plan.json
  snaptool undo good.snap now.snap --prefix app/prod/ --plan plan.json
  snaptool apply plan.json --yes

`snaptool log` finds the index. Later writes win, and nothing is deleted.
Sessions and locks are not revived.";

const SNAPSHOTS: &str = "With two snapshots";
const REPLAY: &str = "With --index";

/// At least one of these says what becomes of the result.
fn result_flags() -> clap::ArgGroup {
    clap::ArgGroup::new("result").args(["plan", "output", "dry_run"]).required(true).multiple(true)
}

/// Put back what a write deleted or overwrote, and keep later writes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group = result_flags())]
pub(super) struct UndoArgs {
    /// A good snapshot and a later one. With --index, data directories of one cluster
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Write a plan for `snaptool apply`. It holds values and secrets
    #[arg(long, value_name = "FILE", conflicts_with = "output")]
    plan: Option<PathBuf>,
    /// Write the newest state with those things put back, for a cluster that is down
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long)]
    force: bool,
    /// Show what would be put back, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Leave what was overwritten as it is. Without --index, that is the default
    #[arg(long)]
    only_deleted: bool,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    server: ServerArgs,
    #[command(flatten)]
    network: NetworkArg,
    #[command(flatten)]
    format: FormatArg,

    /// Also give what was overwritten its old value
    #[arg(long, conflicts_with = "only_deleted", help_heading = SNAPSHOTS)]
    with_overwritten: bool,
    /// Also put back ACLs, intentions, exports and prepared queries, revoked or not
    #[arg(long, help_heading = SNAPSHOTS)]
    with_access: bool,
    /// Go on although the two seem to be of different clusters
    #[arg(long, conflicts_with = "index", help_heading = SNAPSHOTS)]
    allow_other_cluster: bool,
    /// The entry of the raft log to reverse, or a range such as 1706-1710. It may be given again
    #[arg(long, value_name = "N", value_parser = entries, help_heading = REPLAY)]
    index: Vec<RangeInclusive<u64>>,
    /// Start from this backup, if the directories' snapshots are later than the entry
    #[arg(long, value_name = "SNAPSHOT", requires = "index", help_heading = REPLAY)]
    base: Option<PathBuf>,
    /// Also use compacted entries that survive in the store's free pages
    #[arg(long, requires = "index", help_heading = REPLAY)]
    free_pages: bool,
    /// Take the state at this entry for the newest, and ignore later writes
    #[arg(long, value_name = "N", value_parser = values::index, requires = "index", help_heading = REPLAY)]
    until_index: Option<u64>,
    /// Go on across missing or damaged entries
    #[arg(long, requires = "index", help_heading = REPLAY)]
    allow_loss: bool,
}

/// Both ends of a range are in it.
fn entries(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let ends = ["..=", "..", "-", " to "].iter().find_map(|between| text.split_once(between));
    let (first, last) = ends.unwrap_or((text, text));
    match (values::index(first), values::index(last)) {
        (Ok(first), Ok(last)) if (1..=last).contains(&first) => Ok(first..=last),
        _ => Err("expected a raft index such as 1706, or a rising range such as 1706-1710"),
    }
}

impl UndoArgs {
    /// A program that is named tries the snapshot, as it does for every command that writes one.
    fn trial(&self) -> Result<Trial> {
        Trial::new(&ProbeArg {
            consul: self.server.consul.clone().filter(|_| self.output.is_some()),
            network: self.network,
        })
    }

    fn destination(&self, inputs: &[&Source], trial: &Trial) -> Result<Option<Destination>> {
        let path = self.plan.as_ref().or(self.output.as_ref()).filter(|_| !self.dry_run);
        path.map(|path| Ok(trial.guard(output::destination(path.clone(), self.force, inputs)?))).transpose()
    }

    fn write(&self, undo: Undo<'_>, destination: Option<Destination>) -> Result<UndoReport> {
        let written = if self.output.is_some() {
            let target = undo.write_snapshot(destination.as_ref())?;
            destination.map(|destination| Written::Snapshot { path: destination.path, target })
        } else {
            undo.write_plan(destination.as_ref())?;
            destination.map(|destination| Written::Plan(destination.path))
        };
        let written = written.unwrap_or(Written::Nothing);
        Ok(UndoReport { undone: undo.report, written, is_between_snapshots: self.index.is_empty() })
    }

    fn between_snapshots(&self, options: &UndoRequest, trial: &Trial) -> Result<UndoReport> {
        let [good, now] = &self.inputs[..] else {
            return Err(Error::invalid("nothing says what to undo")
                .hint("Name a good snapshot and a later one, or a data directory and --index N."));
        };
        input::only_one_stdin([good.as_path(), now].into_iter())?;
        let good = input::open(good)?.require_latest()?.rereadable()?;
        let now = input::open(now)?.require_latest()?.rereadable()?;
        let destination = self.destination(&[&good, &now], trial)?;
        self.write(Undo::between(&good, &now, options)?, destination)
    }

    fn by_replay(&self, options: &UndoRequest, trial: &Trial) -> Result<UndoReport> {
        let destination = self.destination(&[], trial)?;
        let request = RecoverRequest {
            inputs: self.inputs.clone(),
            base: self.base.clone(),
            until: self.until_index.map(Until::Index).unwrap_or_default(),
            allows_loss: self.allow_loss,
            uses_free_pages: self.free_pages,
            programs: Vec::from_iter(self.server.consul.clone().map(|path| (AnyProduct::Consul, path))),
            kill_above: self.server.kill_above,
            timeout: self.server.timeout,
            skipped: Vec::new(),
            is_bare: false,
        };
        let progress = recover::progress_bar();
        let replays = Replays::new(&request, &progress)?;
        let newest = replays.newest()?;
        self.write(replays.undo(&self.index, &newest, options)?, destination)
    }

    pub fn run(self) -> Result<Status> {
        // One entry is known to be the mistake. Between two snapshots, most writes were meant.
        let is_exact = !self.index.is_empty();
        let options = UndoRequest {
            filter: self.filter.for_product(AnyProduct::Consul, CommandName::Diff)?,
            reverts: self.with_overwritten || is_exact && !self.only_deleted,
            revives_access: self.with_access || is_exact,
            is_for_snapshot: self.output.is_some(),
            allows_other_cluster: self.allow_other_cluster,
        };
        let trial = self.trial()?;
        let report = if self.index.is_empty() {
            self.between_snapshots(&options, &trial)?
        } else {
            self.by_replay(&options, &trial)?
        };
        self.format.print(&report)?;
        trial.tell(!self.dry_run);
        Ok(Status::no_if(!report.undone.conflicts.is_empty()))
    }
}
