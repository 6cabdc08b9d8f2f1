//! `snaptool prune`

use std::{ffi::OsString, io::Write, path::PathBuf};

use super::{
    console::{Format, FormatArg, Status},
    input,
    input::{FileArg, ModelArgs},
    output,
    output::OutputArgs,
    selectors::Selectors,
    server::ProbeArg,
    trial::Trial,
};
use crate::{
    base::error::Result,
    commands::prune::{Goal, prune},
    product::staleness::Listing,
    render::json,
};

const EXAMPLES: &str = "\
Examples:
  snaptool prune backup.snap --deregistered-before 24h --dry-run
  snaptool prune backup.snap --live pods.json --live-covers cluster --plan plan
  snaptool prune backup.snap --service 'ci-runner-*' --node old-db -o small.snap
  snaptool decode backup.snap --type token | jq 'select(.data.Local)' |
    snaptool prune backup.snap --records -
  snaptool prune nomad.snap --deregistered-before 1h --job 'convert/*'
  snaptool prune vault.snap --lease-prefix auth/approle/login --dry-run

The input is never changed. The result is what deregistering on a live server gives: \
checks, sessions, locks and coordinates go with their owner.";

const OTHER_PRODUCTS: &str = "For Vault";

/// Write a smaller snapshot, without what is dead or what you name
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct PruneArgs {
    #[command(flatten)]
    file: FileArg,
    #[command(flatten)]
    output: OutputArgs,
    /// Write a plan for `snaptool apply` instead of a snapshot
    #[arg(long, value_name = "FILE", conflicts_with = "output")]
    plan: Option<PathBuf>,
    /// Also save, as a shell script, the calls that remove the instances from live agents
    #[arg(long, value_name = "FILE", conflicts_with_all = ["plan", "dry_run"])]
    agent_script: Option<PathBuf>,
    /// Show what would go, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Accept that --target skips some settings, or that Vault never revokes a removed lease
    #[arg(long)]
    allow_loss: bool,
    #[command(flatten)]
    model_choice: ModelArgs,
    #[command(flatten)]
    probe: ProbeArg,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    selectors: Selectors,
    /// Vault's leases from this path, such as auth/approle/login, with their tokens. Nothing is revoked
    #[arg(long, value_name = "PATH", help_heading = OTHER_PRODUCTS, conflicts_with = "job")]
    lease_prefix: Vec<OsString>,
}

impl PruneArgs {
    pub fn run(self) -> Result<Status> {
        let lists = self.format.format == Format::Json || self.plan.is_some() || self.agent_script.is_some();
        let listing = if lists { Listing::EachInstance } else { Listing::Totals };
        let trial = Trial::new(&self.probe)?;
        let mut model = self.model_choice.request()?;
        model.choice.target = trial.target(self.model_choice.target.target)?;
        let mut request = self.selectors.into_request(&self.file.path, model)?;
        request.allows_loss = self.allow_loss;
        request.names.lease_prefixes = input::names(self.lease_prefix);
        request.refuse_empty()?;
        let source = self.file.open_with_log()?.require_latest()?;
        let destination = match &self.plan {
            _ if self.dry_run => None,
            Some(path) => Some(output::destination(path.clone(), self.output.force, &[&source])?),
            None => Some(trial.guard(self.output.beside(&source, "pruned.snap")?)),
        };
        let goal = Goal { is_plan: self.plan.is_some(), destination: destination.as_ref() };
        let script = self
            .agent_script
            .map(|path| output::destination(path, self.output.force, &[&source]))
            .transpose()?;
        let source = source.rereadable()?;
        trial.admit(&source)?;
        let (mut report, plan) = prune(&source, &request, goal, listing)?;
        if let Some(script) = script {
            script.write(|out| out.write_all(report.pruned.agent_script().as_bytes()))?;
            report.agent_script = Some(script.path);
        }
        if let Some((plan, destination)) = plan.zip(goal.destination) {
            destination.write(|out| json::write(&plan, out))?;
        }
        self.format.print(&report)?;
        trial.tell(!goal.is_plan && !self.dry_run);
        Ok(Status::Fine)
    }
}
