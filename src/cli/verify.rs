//! `snaptool verify`

use std::path::{Path, PathBuf};

use super::{
    console,
    console::{FormatArg, Status},
    input,
    input::{DEFAULT_FILE, TargetArg},
    server::ProbeArg,
    trial::{Trial, require_consul_s},
};
use crate::{
    base::error::Result,
    commands::{
        convert::{Conversion, OutputForm},
        verify::{TrialOutcome, Verification, verify},
    },
    format::archive::{earlier_state::EarlierState, integrity::Container, source::Source},
    render,
    render::verify::{Verifications, VerifiedFile},
    rewrite::destination::Destination,
    server::{probe::probe, program::Program, stage::Scratch},
};

const EXAMPLES: &str = "\
Examples:
  snaptool verify backups/*.snap
  snaptool verify backup.snap --target 1.7.3 --format json
  snaptool verify backup.snap --consul /usr/bin/consul";

/// Check that snapshots will restore, and list every fault
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct VerifyArgs {
    /// Saved snapshots, state.bin files, snapshot or data directories, or - for standard input
    #[arg(default_value = DEFAULT_FILE, value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    target: TargetArg,

    #[command(flatten)]
    probe: ProbeArg,

    #[command(flatten)]
    format: FormatArg,
}

fn try_archive(program: &Program, archive: &Path) -> Result<TrialOutcome> {
    Ok(match probe(program, archive)? {
        None => TrialOutcome::Led,
        Some(failure) => TrialOutcome::Failed(failure.to_string()),
    })
}

/// A server takes only an archive, so any other input is packed as `convert` would pack it.
fn try_repacked(program: &Program, source: &Source) -> Result<TrialOutcome> {
    let folder = Scratch::new()?;
    let destination = Destination::new(folder.path().join("trial.snap"), false, &[source])?;
    Conversion::new(source, OutputForm::Archive, Some(program.release), true)?.into_file(&destination)?;
    try_archive(program, &destination.path)
}

/// The target is the program's own release.
fn verify_with_server(source: Source, program: &Program) -> Result<Verification> {
    let is_regular_file = source.file_bytes().is_some() && source.path != Path::new("-");
    let source = source.rereadable()?;
    require_consul_s(&source)?;
    let mut verification = verify(&source, Some(program.release))?;
    if is_regular_file && verification.container == Container::Archive {
        verification.add_trial(try_archive(program, &source.path)?);
    } else if verification.ok {
        verification.add_trial(try_repacked(program, &source)?);
    }
    Ok(verification)
}

impl VerifyArgs {
    fn verify(
        &self,
        path: &Path,
        program: Option<&Program>,
        earlier: &mut Vec<EarlierState>,
    ) -> Result<Verification> {
        let source = input::open(path)?;
        earlier.extend(source.earlier.clone());
        match program {
            Some(program) => verify_with_server(source, program),
            None => verify(&source, self.target.target),
        }
    }

    pub fn run(self) -> Result<Status> {
        let trial = Trial::new(&self.probe)?;
        trial.target(self.target.target)?;
        let mut status = Status::Fine;
        let (mut results, mut earlier) = (Vec::new(), Vec::new());
        for path in &self.files {
            match self.verify(path, trial.0.as_ref(), &mut earlier) {
                Ok(verification) => {
                    status = status.max(Status::no_if(!verification.ok));
                    results.push(VerifiedFile::Read(verification));
                }
                Err(error) => {
                    status = status.max(console::complain(&error));
                    let error = render::error::describe(&error);
                    results.push(VerifiedFile::Unread { file: path.as_path().into(), ok: false, error });
                }
            }
        }
        self.format.print_about(&earlier, &Verifications { ok: status == Status::Fine, results })?;
        Ok(status)
    }
}
