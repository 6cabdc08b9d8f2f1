//! `snaptool repair`

use super::{
    console::{FormatArg, Status},
    input::{FileArg, TargetArg},
    output::OutputArgs,
    server::ProbeArg,
    trial::Trial,
};
use crate::{
    analysis::request::RepairRequest,
    archive::source::Source,
    edit::{
        output::Destination,
        repair::{Outputs, repair},
    },
    error::Result,
    finding::Code,
};

const EXAMPLES: &str = "\
Examples:
  snaptool repair backup.snap -o fixed.snap
  snaptool repair backup.snap --target 1.7.3 --allow-loss --dry-run
  snaptool repair backup.snap --fix token-expired --allow-loss

The input is never changed. What is dropped goes to <output>.dropped.jsonl.";

/// Write a snapshot that restores, from one that does not
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    file: FileArg,
    #[command(flatten)]
    output: OutputArgs,
    /// Show every change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Allow fixes that drop data, as a downgrade or a salvage does
    #[arg(long)]
    allow_loss: bool,
    /// Also make this clean-up, named by its code in `snaptool doctor`
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = code)]
    fix: Vec<Code>,
    /// Leave this code unfixed
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = code)]
    skip: Vec<Code>,
    /// Drop the old servers' nodes, and all sessions with their locks
    #[arg(long)]
    for_new_cluster: bool,
    #[command(flatten)]
    target: TargetArg,
    #[command(flatten)]
    probe: ProbeArg,
    #[command(flatten)]
    format: FormatArg,
}

fn code(text: &str) -> Result<Code, &'static str> {
    Code::named(text).ok_or("expected a code as `snaptool doctor` prints it")
}

impl Args {
    fn outputs(&self, source: &Source, trial: &Trial) -> Result<Outputs> {
        let snapshot = self.output.beside(source, "repaired.snap")?;
        let mut side_path = snapshot.path.clone().into_os_string();
        side_path.push(".dropped.jsonl");
        let side_file = Destination::new(side_path.into(), self.output.force, &[source])?;
        Ok(Outputs { snapshot: trial.guard(snapshot), side_file })
    }

    pub fn run(self) -> Result<Status> {
        let trial = Trial::new(&self.probe)?;
        let source = self.file.open()?;
        let outputs = if self.dry_run { None } else { Some(self.outputs(&source, &trial)?) };
        let request = RepairRequest {
            target: trial.target(self.target.target)?,
            allows_loss: self.allow_loss,
            fixes: self.fix,
            skips: self.skip,
            for_new_cluster: self.for_new_cluster,
        };
        let repaired = repair(&source.rereadable()?, &request, outputs.as_ref())?;
        self.format.print(&repaired)?;
        trial.tell(outputs.is_some());
        Ok(Status::Fine)
    }
}
