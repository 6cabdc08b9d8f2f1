//! The arguments that name the file to write.

use std::path::PathBuf;

use crate::{
    archive::source::Source,
    edit::output::{Destination, default_path},
    error::Result,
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
        Destination::new(
            self.output.clone().unwrap_or_else(|| default_path(&source.named, ending)),
            self.force,
            &[source],
        )
    }

    pub fn or_named(&self, default: &str) -> Result<Destination> {
        Destination::new(self.output.clone().unwrap_or_else(|| default.into()), self.force, &[])
    }
}
