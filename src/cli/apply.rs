//! `snaptool apply`

use std::{cell::Cell, io::Write, path::PathBuf};

use super::{
    console::{self, FormatArg, Status},
    input,
};
use crate::{
    apply::{Options, apply},
    edit::{output::Destination, plan::OnlinePlan},
    error::{Error, Result},
    render,
    server::client::Client,
};

const EXAMPLES: &str = "\
Examples:
  snaptool prune backup.snap --live pods.json --plan plan.json
  snaptool apply plan.json
  snaptool apply plan.json --agent-script calls.sh
  snaptool apply plan.json --yes --rate 50

It reaches Consul as the consul command does: by CONSUL_HTTP_ADDR, CONSUL_HTTP_TOKEN, \
CONSUL_HTTP_TOKEN_FILE, CONSUL_CACERT and the other TLS variables. Whatever has changed \
since the snapshot is skipped, so running it again is safe.";

/// Carry out a plan from `prune --plan` on a running cluster
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The plan, or - for standard input
    plan: PathBuf,
    /// Really remove. Without it, the cluster is only read
    #[arg(long)]
    yes: bool,
    /// The most removals a second
    #[arg(long, value_name = "N", default_value = "200", value_parser = clap::value_parser!(u32).range(1..))]
    rate: u32,
    /// Go on although the cluster has other servers than the plan's, as after a restore
    #[arg(long)]
    allow_other_cluster: bool,
    /// Save the calls that live agents need as a shell script
    #[arg(short = 'o', long, value_name = "FILE")]
    agent_script: Option<PathBuf>,
    /// Replace that script if it exists
    #[arg(long, requires = "agent_script")]
    force: bool,
    /// The calls for agents have been made, so remove what the catalog still has on their nodes
    #[arg(long)]
    agent_calls_done: bool,
    #[command(flatten)]
    format: FormatArg,
}

impl Args {
    fn script_destination(&self) -> Result<Option<Destination>> {
        let Some(path) = &self.agent_script else { return Ok(None) };
        if same_file::is_same_file(path, &self.plan).unwrap_or(false) {
            let message = format!("{} is the plan, which snaptool never changes", path.display());
            return Err(Error::invalid(message).hint("Name another file for the script."));
        }
        Destination::new(path.clone(), self.force, &[]).map(Some)
    }

    pub fn run(self) -> Result<Status> {
        let plan = OnlinePlan::read(&self.plan.display().to_string(), input::open_text(&self.plan)?)?;
        let script = self.script_destination()?;
        let options = Options {
            is_confirmed: self.yes,
            rate: self.rate,
            allows_other_cluster: self.allow_other_cluster,
            agent_calls_are_done: self.agent_calls_done,
        };
        let bar = console::steps(if self.yes { "Removing" } else { "Checking" });
        let done = Cell::new(0);
        let report = apply(&plan, &Client::from_environment()?, &options, &|more| {
            done.set(done.get() + more);
            bar(done.get(), plan.actions.len() as u64);
        })?;
        drop(bar);
        self.format.print(&report)?;
        if let Some(error) = &report.error {
            console::tell("error", &format!("stopped early: {}", render::error::describe(error)));
        }
        if let Some(script) = script {
            script.write(|out| out.write_all(report.agent_script().as_bytes()))?;
        }
        Ok(if report.has_failed() { Status::Failed } else { Status::Fine })
    }
}
