//! `snaptool stale`

use super::{
    console::{self, Format, FormatArg, Status},
    input::{AimArgs, FileArg},
    selectors::Selectors,
};
use crate::{edit::prune::stale, error::Result, units::counted};

const EXAMPLES: &str = "\
Examples:
  snaptool stale backup.snap
  kubectl get pods -A -o json | snaptool stale backup.snap --live - --instances
  snaptool stale backup.snap --history backups/ --min-observations 3 --fail-above 100

The flags and verdicts are prune's. With none, it is --deregistered-before 24h.";

/// Say which registrations are dead, since when, and on what evidence
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    file: FileArg,
    /// List each instance
    #[arg(long)]
    instances: bool,
    /// Exit 1 if more instances than this are dead
    #[arg(long, value_name = "N")]
    fail_above: Option<u64>,
    #[command(flatten)]
    aim: AimArgs,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    selectors: Selectors,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let lists = self.instances || self.format.format == Format::Json;
        let mut request = self.selectors.into_request(&self.file.path, self.aim.read()?, lists)?;
        if request.is_empty() {
            request.criteria = request.criteria.or_usual();
        }
        let report = stale(&self.file.open()?, &request)?;
        self.format.print(&report)?;
        let exceeded = self.fail_above.filter(|&most| report.counts.dead > most);
        if let Some(most) = exceeded {
            console::tell(
                "error",
                &format!("{} is over --fail-above {most}", counted(report.counts.dead, "dead instance")),
            );
        }
        Ok(Status::no_if(report.partial || exceeded.is_some()))
    }
}
