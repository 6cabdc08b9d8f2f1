//! `snaptool redact`

use super::{
    console::{FormatArg, Status},
    input::{FileArg, TargetArg},
    output::OutputArgs,
    server::ProbeArg,
    trial::Trial,
};
use crate::{edit::redact::redact, error::Result};

const EXAMPLES: &str = "\
Examples:
  snaptool redact backup.snap -o shareable.snap

It costs the same to restore. Names stay.";

/// Write a copy to share, with its secrets and KV values replaced
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    file: FileArg,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    target: TargetArg,
    #[command(flatten)]
    probe: ProbeArg,
    #[command(flatten)]
    format: FormatArg,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let trial = Trial::new(&self.probe)?;
        let target = trial.target(&self.target)?;
        let source = self.file.open()?;
        let destination = trial.guard(self.output.beside(&source, "redacted.snap")?);
        let redacted = redact(&source.rereadable()?, target, &destination)?;
        self.format.print(&redacted)?;
        trial.tell(true);
        Ok(Status::Fine)
    }
}
