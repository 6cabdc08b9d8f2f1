//! `snaptool apply`

use std::{cell::Cell, path::PathBuf};

use super::{
    console::{self, FormatArg, Status},
    input,
};
use crate::{
    apply::{Options, apply},
    edit::plan::OnlinePlan,
    error::Result,
    server::client::Client,
};

const EXAMPLES: &str = "\
Examples:
  snaptool prune backup.snap --live pods.json --plan plan.json
  snaptool apply plan.json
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
    #[command(flatten)]
    format: FormatArg,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let plan = OnlinePlan::read(&self.plan.display().to_string(), input::open_text(&self.plan)?)?;
        let options = Options {
            is_confirmed: self.yes,
            rate: self.rate,
            allows_other_cluster: self.allow_other_cluster,
        };
        let (bar, done) = (console::steps(if self.yes { "Removing" } else { "Checking" }), Cell::new(0));
        let report = apply(&plan, &Client::from_environment()?, &options, &|more| {
            done.set(done.get() + more);
            bar(done.get(), plan.actions.len() as u64);
        })?;
        drop(bar);
        self.format.print(&report)?;
        report.error.iter().for_each(|error| console::tell("error", &format!("stopped early: {error}")));
        Ok(if report.error.is_some() || !report.failed.is_empty() { Status::Failed } else { Status::Fine })
    }
}
