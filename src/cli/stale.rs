//! `snaptool stale`

use super::{
    console,
    console::{Format, FormatArg, Status},
    input,
    input::{FileArg, ModelArgs},
    selectors::Selectors,
};
use crate::{
    base::{error::Result, units::counted},
    commands::stale::stale,
    product::staleness::Listing,
};

const EXAMPLES: &str = "\
Examples:
  snaptool stale backup.snap
  kubectl get pods -A -o json | snaptool stale backup.snap --live - --instances
  snaptool stale backup.snap --history backups/ --min-observations 3

The flags and verdicts are prune's. With none, it is --deregistered-before 24h.";

/// Say which registrations are dead, since when, and on what evidence
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct StaleArgs {
    #[command(flatten)]
    file: FileArg,
    /// List each instance
    #[arg(long)]
    instances: bool,
    /// Exit 1 if more instances than this are dead
    #[arg(long, value_name = "N")]
    fail_above: Option<u64>,
    #[command(flatten)]
    model_choice: ModelArgs,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    selectors: Selectors,
}

impl StaleArgs {
    pub fn run(self) -> Result<Status> {
        let lists = self.instances || self.format.format == Format::Json;
        let listing = if lists { Listing::EachInstance } else { Listing::Totals };
        let criteria = self.selectors.into_request(&self.file.path, self.model_choice.request()?)?;
        let source = self.file.open_with_log()?;
        let report = stale(&source, &criteria, listing)?;
        self.format.print_about(&input::close([source]), &report)?;
        let (dead, is_partial) = (report.staleness.counts.dead, report.partial);
        let exceeded = self.fail_above.filter(|&most| dead > most);
        if let Some(most) = exceeded {
            console::tell(
                "error",
                &format!("{} is over --fail-above {most}", counted(dead, "dead instance")),
            );
        }
        Ok(Status::no_if(is_partial || exceeded.is_some()))
    }
}
