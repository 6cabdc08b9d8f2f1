//! `snaptool verify`

use std::path::PathBuf;

use super::{
    console::{self, FormatArg, Status},
    input::{DEFAULT_FILE, Reading, TargetArg},
};
use crate::{
    analysis::verify::verify,
    error::Result,
    render::{
        self,
        verify::{Checked, Verifications},
    },
};

const EXAMPLES: &str = "\
Examples:
  snaptool verify backups/*.snap
  snaptool verify backup.snap --target 1.7.3 --format json";

/// Check that snapshots will restore, and list every fault
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Saved snapshots, state.bin files, snapshot or data directories, or - for standard input
    #[arg(default_value = DEFAULT_FILE, value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    target: TargetArg,

    #[command(flatten)]
    reading: Reading,

    #[command(flatten)]
    format: FormatArg,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let mut status = Status::Fine;
        let results = self.files.iter().map(|path| {
            match self.reading.open(path).and_then(|source| verify(&source, self.target.target)) {
                Ok(verification) => {
                    status = status.max(Status::no_if(!verification.ok));
                    Checked::from(verification)
                }
                Err(error) => {
                    status = status.max(console::complain(&error));
                    Checked::Unread {
                        file: path.as_path().into(),
                        ok: false,
                        error: render::error::describe(&error),
                    }
                }
            }
        });
        let results = results.collect();
        self.format.print(&Verifications { ok: status == Status::Fine, results })?;
        Ok(status)
    }
}
