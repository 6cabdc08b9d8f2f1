//! `snaptool redact`

use super::{
    console::{FormatArg, Status},
    input::{FileArg, TargetArg},
    output::OutputArgs,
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
    format: FormatArg,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let source = self.file.open()?;
        let destination = self.output.beside(&source, "redacted.snap")?;
        let redacted = redact(&source.rereadable()?, self.target.target, &destination)?;
        self.format.print(&redacted).map(|()| Status::Fine)
    }
}
