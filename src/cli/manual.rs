//! `snaptool completions` and `snaptool man`, both made from the definitions of the commands.

use std::{fs, io::Write, path::PathBuf};

use clap_complete::Shell;

use super::{console, console::Status};
use crate::base::error::{Error, Result};

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  snaptool completions bash > ~/.local/share/bash-completion/completions/snaptool";

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = COMPLETIONS_EXAMPLES)]
pub(super) struct CompletionsArgs {
    /// The shell
    shell: Shell,
}

/// Write the man pages into a folder
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  snaptool man ~/.local/share/man/man1")]
pub(super) struct ManArgs {
    /// The folder, which is made if it is missing
    folder: PathBuf,
}

impl CompletionsArgs {
    pub fn run(self, mut command: clap::Command) -> Result<Status> {
        // The generator panics if it can't write, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "snaptool", &mut script);
        console::write_out(|out| out.write_all(&script)).map(|()| Status::Fine)
    }
}

impl ManArgs {
    pub fn run(self, command: clap::Command) -> Result<Status> {
        let written =
            fs::create_dir_all(&self.folder).and_then(|()| clap_mangen::generate_to(command, &self.folder));
        written.map(|()| Status::Fine).map_err(Error::on("write to", &self.folder))
    }
}
