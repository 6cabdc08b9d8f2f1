//! The arguments that name the file to write, and the guard that keeps it off every input.

use std::path::PathBuf;

use super::invocation;
use crate::{
    base::error::Result,
    format::archive::source::Source,
    rewrite::destination::{Destination, default_path},
};

#[derive(clap::Args)]
pub(super) struct OutputArgs {
    /// The file to write [default: in this folder, named after the input or the command]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Replace the output if it exists
    #[arg(long)]
    pub force: bool,
}

impl OutputArgs {
    /// By default `<stem>.<ending>`, after the input.
    pub fn beside(&self, source: &Source, ending: &str) -> Result<Destination> {
        destination(
            self.output.clone().unwrap_or_else(|| default_path(&source.named, ending)),
            self.force,
            &[source],
        )
    }

    pub fn or_named(&self, default: &str) -> Result<Destination> {
        destination(self.output.clone().unwrap_or_else(|| default.into()), self.force, &[])
    }
}

/// Every file that a command writes is named through this, so that none replaces any of its inputs.
pub(super) fn destination(path: PathBuf, force: bool, inputs: &[&Source]) -> Result<Destination> {
    Destination::new(path, force, inputs)?.sparing(invocation::inputs())
}
