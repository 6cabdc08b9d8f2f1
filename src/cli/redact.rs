//! `snaptool redact`

use std::ffi::OsString;

use super::{
    console::{FormatArg, Status},
    input,
    input::{FileArg, TargetArg},
    output::OutputArgs,
    server::ProbeArg,
    trial::Trial,
};
use crate::{
    base::error::Result,
    commands::redact::{RedactRequest, redact},
    product::redaction::Keep,
};

const EXAMPLES: &str = "\
Examples:
  snaptool redact backup.snap -o shareable.snap
  snaptool redact backup.snap --keep-prefix config/ --keep-meta version

It costs the same to restore. Names stay.";

/// Write a copy to share, with its secrets and KV values replaced
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct RedactArgs {
    #[command(flatten)]
    file: FileArg,
    #[command(flatten)]
    output: OutputArgs,
    /// Keep the values of the keys that start with this. It may be given again
    #[arg(long, value_name = "PREFIX")]
    keep_prefix: Vec<OsString>,
    /// Keep the Meta values of this name, which resolvers and queries may filter by
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    keep_meta: Vec<OsString>,
    #[command(flatten)]
    target: TargetArg,
    /// Accept that --target skips some settings
    #[arg(long)]
    allow_loss: bool,
    #[command(flatten)]
    probe: ProbeArg,
    #[command(flatten)]
    format: FormatArg,
}

impl RedactArgs {
    pub fn run(self) -> Result<Status> {
        let trial = Trial::new(&self.probe)?;
        let target = trial.target(self.target.target)?;
        let source = self.file.open()?.require_latest()?;
        let destination = trial.guard(self.output.beside(&source, "redacted.snap")?);
        let source = source.rereadable()?;
        trial.admit(&source)?;
        let keep =
            Keep { key_prefixes: input::names(self.keep_prefix), meta_names: input::names(self.keep_meta) };
        let redacted =
            redact(&source, &RedactRequest { keep, target, allows_loss: self.allow_loss }, &destination)?;
        self.format.print(&redacted)?;
        trial.tell(true);
        Ok(Status::Fine)
    }
}
