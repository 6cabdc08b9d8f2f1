//! `snaptool convert`

use std::path::Path;

use super::{
    console::{FormatArg, Status},
    input::{FileArg, TargetArg},
    output::OutputArgs,
    server::ProbeArg,
    trial::Trial,
};
use crate::{
    base::{error::Result, release::Release},
    commands::convert::{Conversion, OutputForm},
    format::archive::source::Source,
    rewrite::destination::{Destination, default_path},
    server::stage::Scratch,
};

const EXAMPLES: &str = "\
Examples:
  snaptool convert /opt/consul -o backup.snap
  snaptool convert backup.snap -o backup.snap.zst
  snaptool convert backup.snap --to directory -o data/raft/snapshots";

/// Move a state into another container, unchanged
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct ConvertArgs {
    #[command(flatten)]
    file: FileArg,
    #[command(flatten)]
    output: OutputArgs,
    /// The container [default: by the output's ending (.zst, .bin or /), else archive]
    #[arg(long, value_enum, value_name = "FORM", ignore_case = true)]
    to: Option<OutputForm>,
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

fn form_of(output: &Path) -> OutputForm {
    let ends_in = |ending: &str| output.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending));
    if output.is_dir() || output.as_os_str().as_encoded_bytes().ends_with(b"/") {
        OutputForm::Directory
    } else if ends_in("zst") || ends_in("zstd") {
        OutputForm::Zstd
    } else if ends_in("bin") {
        OutputForm::State
    } else {
        OutputForm::Archive
    }
}

/// A server is sent only archives, and the state is the same in every form.
fn try_as_archive(source: &Source, target: Option<Release>, allows_loss: bool, trial: &Trial) -> Result<()> {
    let folder = Scratch::new()?;
    let destination = trial.guard(Destination::new(folder.path().join("trial.snap"), false, &[])?);
    Conversion::new(source, OutputForm::Archive, target, allows_loss)?.into_file(&destination).map(drop)
}

impl ConvertArgs {
    pub fn run(self) -> Result<Status> {
        let to = self.to.or(self.output.output.as_deref().map(form_of)).unwrap_or(OutputForm::Archive);
        let trial = Trial::new(&self.probe)?;
        let target = trial.target(self.target.target)?;
        let source = self.file.open()?.require_latest()?;
        let destination = match to {
            OutputForm::Archive => Some(trial.guard(self.output.beside(&source, "converted.snap")?)),
            OutputForm::State => Some(self.output.beside(&source, "state.bin")?),
            OutputForm::Zstd => Some(self.output.beside(&source, "snap.zst")?),
            OutputForm::Directory => None,
        };
        let source = source.rereadable()?;
        let conversion = Conversion::new(&source, to, target, self.allow_loss)?;
        if to != OutputForm::Archive && trial.is_asked_for() {
            try_as_archive(&source, target, self.allow_loss, &trial)?;
        }
        let converted = match destination {
            Some(destination) => conversion.into_file(&destination)?,
            None => conversion.into_directory(
                &self.output.output.unwrap_or_else(|| default_path(&source.named, "snapshots")),
                self.output.force,
            )?,
        };
        self.format.print(&converted)?;
        trial.tell(true);
        Ok(Status::Fine)
    }
}
