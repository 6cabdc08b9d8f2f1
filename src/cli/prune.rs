//! `snaptool prune`

mod nomad_and_vault;

use std::path::PathBuf;

use super::{
    console::{Format, FormatArg, Status},
    input::{FileArg, ModelArgs},
    output::OutputArgs,
    selectors::Selectors,
    server::ProbeArg,
    trial::Trial,
};
use crate::{
    base::error::Result,
    product::consul::{
        judge::facts::Listing,
        prune::{Goal, prune},
    },
    render::json,
    rewrite::destination::Destination,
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
    #[command(flatten)]
    other_products: nomad_and_vault::Args,
}

impl PruneArgs {
    pub fn run(self) -> Result<Status> {
        let lists = self.format.format == Format::Json || self.plan.is_some();
        let listing = if lists { Listing::EachInstance } else { Listing::Totals };
        let trial = Trial::new(&self.probe)?;
        let mut model = self.model_choice.request()?;
        model.choice.target = trial.target(self.model_choice.target.target)?;
        let mut request = self.selectors.into_request(&self.file.path, model)?;
        request.allows_loss = self.allow_loss;
        if self.other_products.is_empty() {
            request.refuse_empty()?;
        }
        let source = self.file.open_with_log()?.require_latest()?;
        let destination = match &self.plan {
            _ if self.dry_run => None,
            Some(path) => Some(Destination::new(path.clone(), self.output.force, &[&source])?),
            None => Some(trial.guard(self.output.beside(&source, "pruned.snap")?)),
        };
        let goal = match &destination {
            None => Goal::DryRun,
            Some(destination) if self.plan.is_some() => Goal::Plan(destination),
            Some(destination) => Goal::Snapshot(destination),
        };
        let writes_snapshot = matches!(goal, Goal::Snapshot(_));
        let source = source.rereadable()?;
        trial.admit(&source)?;
        let is_done = self.other_products.prune(&source, &request, goal, &self.format)?;
        if !is_done {
            let (report, plan) = prune(&source, &request, goal, listing)?;
            if let Some((plan, destination)) = plan.zip(destination) {
                destination.write(|out| json::write(&plan, out))?;
            }
            self.format.print(&report)?;
        }
        trial.tell(writes_snapshot);
        Ok(Status::Fine)
    }
}
