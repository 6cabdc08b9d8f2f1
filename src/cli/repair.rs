//! `snaptool repair`

use super::{
    console::{FormatArg, Status},
    input::{FileArg, TargetArg},
    output::OutputArgs,
};
use crate::{
    edit::{
        output::Destination,
        repair::{Options, Outputs, repair},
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
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    fix: Vec<Code>,
    /// Leave this code unfixed
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    skip: Vec<Code>,
    /// Drop the old servers' nodes, and all sessions with their locks
    #[arg(long)]
    for_new_cluster: bool,
    #[command(flatten)]
    target: TargetArg,
    #[command(flatten)]
    format: FormatArg,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let source = self.file.open()?;
        let outputs = (!self.dry_run).then(|| {
            let snapshot = self.output.beside(&source, "repaired.snap")?;
            let mut side = snapshot.path.clone().into_os_string();
            side.push(".dropped.jsonl");
            Result::Ok(Outputs {
                snapshot,
                side_file: Destination::new(side.into(), self.output.force, &[&source])?,
            })
        });
        let options = Options {
            target: self.target.target,
            allows_loss: self.allow_loss,
            fixes: self.fix,
            skips: self.skip,
            for_new_cluster: self.for_new_cluster,
        };
        let outputs = outputs.transpose()?;
        self.format.print(&repair(&source.rereadable()?, &options, outputs.as_ref())?).map(|()| Status::Fine)
    }
}
