//! `snaptool recover`

pub(super) mod moment;

use std::{path::PathBuf, time::Duration};

use jiff::tz::TimeZone;

use super::{
    console,
    console::{FormatArg, Status},
    output::OutputArgs,
    server::ServerArgs,
    values,
};
use crate::{
    base::error::Result,
    commands::recover::{RecoverRequest, Stage, Until, recover},
    product::any::AnyProduct,
    render::log::recover::describe_stage,
};

const EXAMPLES: &str = "\
Examples:
  snaptool recover /opt/consul -o recovered.snap
  snaptool recover /opt/consul --until '2026-12-25 09:41' -o before.snap
  snaptool recover server1/ server2/ --base nightly.snap -o recovered.snap

The product's own program replays the log, on a server that dials nobody. The
inputs are only read.";

const POINT: &str = "How far";
const GAPS: &str = "When entries are missing";
/// Reading, checking the base, replaying and writing.
const STAGES: u64 = 4;

/// Rebuild a dead server's state from its disk, to any moment
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct RecoverArgs {
    /// Data directories of one Consul or Nomad cluster
    #[arg(required = true, value_name = "DATA_DIR")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
    /// Write a bare state.bin, even if it would not restore
    #[arg(long)]
    bare: bool,
    #[command(flatten)]
    server: ServerArgs,
    /// The Nomad program [default: the one on PATH]
    #[arg(long, value_name = "PATH")]
    nomad: Option<PathBuf>,
    #[command(flatten)]
    format: FormatArg,

    /// Stop after this entry [default: the last]
    #[arg(long, value_name = "N", value_parser = values::index, help_heading = POINT)]
    until_index: Option<u64>,
    /// Stop at this time, such as 09:41 or '2026-12-25 09:41:30'. It is local unless it has a zone
    #[arg(long, value_name = "TIME", conflicts_with = "until_index", help_heading = POINT)]
    #[arg(value_parser = |text: &str| moment::parse(text, &TimeZone::system()))]
    until: Option<Until>,
    /// Leave out this entry. It may be given again
    #[arg(long, value_name = "N", value_parser = values::index, help_heading = POINT)]
    skip_index: Vec<u64>,

    /// Start from this backup instead of the directories' snapshots
    #[arg(long, value_name = "SNAPSHOT", help_heading = GAPS)]
    base: Option<PathBuf>,
    /// Also use compacted entries that survive in the store's free pages
    #[arg(long, help_heading = GAPS)]
    free_pages: bool,
    /// Go on across missing entries, and list them
    #[arg(long, help_heading = GAPS)]
    allow_loss: bool,
}

/// The server does not say how far it is, so the bar moves by stages and the clock shows life.
pub(super) fn progress_bar() -> impl Fn(Stage) {
    let bar = console::progress_bar("{msg} {wide_bar} {elapsed}");
    bar.set_length(STAGES);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(250));
    }
    move |stage| {
        bar.set_message(describe_stage(stage));
        bar.set_position(match stage {
            Stage::Reading => 0,
            Stage::CheckingBase => 1,
            Stage::Replaying { .. } | Stage::Searching { .. } => 2,
            Stage::Writing => 3,
        });
    }
}

impl RecoverArgs {
    pub fn run(self) -> Result<Status> {
        let destination = self.output.or_named(if self.bare { "state.bin" } else { "recovered.snap" })?;
        let named = [(AnyProduct::Consul, self.server.consul), (AnyProduct::Nomad, self.nomad)];
        let request = RecoverRequest {
            inputs: self.inputs,
            base: self.base,
            until: self.until_index.map(Until::Index).or(self.until).unwrap_or_default(),
            skipped: self.skip_index,
            allows_loss: self.allow_loss,
            uses_free_pages: self.free_pages,
            is_bare: self.bare,
            programs: named.into_iter().filter_map(|(product, path)| Some((product, path?))).collect(),
            kill_above: self.server.kill_above,
            timeout: self.server.timeout,
        };
        let outcome = recover(&request, destination, &progress_bar())?;
        match outcome {
            Ok(recovered) => self.format.print(&recovered).map(|()| Status::Fine),
            Err(fatal) => self.format.print(&fatal).map(|()| Status::No),
        }
    }
}
