//! `snaptool stale`

use super::{
    console,
    console::{Format, FormatArg, Status},
    input,
    input::{FileArg, ModelArgs},
    selectors::Selectors,
};
use crate::{
    base::{
        error::{Error, Result},
        hint::SelectionHint,
        units::counted,
    },
    format::scan::{framing::Product, pass::Pass},
    product::consul::judge::facts::Listing,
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
        let mut request = self.selectors.into_request(&self.file.path, self.model_choice.request()?)?;
        let source = self.file.open_with_log()?;
        let pass = Pass::open(&source)?;
        let (dead, is_partial) = if pass.product == Product::Nomad {
            if !request.is_empty() {
                let error = Error::invalid("this is a Nomad snapshot, which is its own evidence");
                return Err(error.suggest(SelectionHint::LeaveOutEvidence));
            }
            let report = crate::product::nomad::stale::stale(&source, pass)?;
            self.format.print_about(&input::close([source]), &report)?;
            (report.dead, report.partial)
        } else {
            if request.is_empty() {
                request.evidence = request.evidence.or_one_day();
            }
            let report =
                crate::product::consul::stale::stale(&source, pass.of_consul(&source)?, &request, listing)?;
            self.format.print_about(&input::close([source]), &report)?;
            (report.counts.dead, report.partial)
        };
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
