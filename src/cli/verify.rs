//! `snaptool verify`

use std::path::{Path, PathBuf};

use super::{
    console,
    console::{FormatArg, Status},
    input,
    input::{DEFAULT_FILE, TargetArg},
    server::ProbeArg,
};
use crate::{
    base::error::{Error, Result},
    commands::{
        convert::{Conversion, OutputForm},
        verify::{Verification, verify},
    },
    format::{
        archive::{earlier_state::EarlierState, integrity::Container, source::Source},
        scan::framing::Product,
    },
    product::consul::rules::gaps::TrialOutcome,
    render,
    render::verify::{Verifications, VerifiedFile},
    rewrite::destination::Destination,
    server::{binary::Binary, probe::probe, stage::Scratch},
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

fn try_archive(binary: &Binary, archive: &Path) -> Result<TrialOutcome> {
    Ok(match probe(binary, archive)? {
        None => TrialOutcome::Led,
        Some(failure) => TrialOutcome::Failed(failure.to_string()),
    })
}

/// A server takes only an archive, so any other input is packed as `convert` would pack it.
fn try_repacked(binary: &Binary, source: &Source) -> Result<TrialOutcome> {
    let folder = Scratch::new()?;
    let destination = Destination::new(folder.path().join("trial.snap"), false, &[source])?;
    Conversion::new(source, OutputForm::Archive, Some(binary.release), true)?.into_file(&destination)?;
    try_archive(binary, &destination.path)
}

/// The target is the program's own release.
fn verify_with_server(source: Source, binary: &Binary) -> Result<Verification> {
    let is_regular_file = source.file_bytes().is_some() && source.path != Path::new("-");
    let source = source.rereadable()?;
    let mut verification = verify(&source, Some(binary.release))?;
    if verification.product != Product::Consul {
        let (file, product) = (source.name(), verification.product);
        return Err(Error::invalid(format!(
            "{file} is a {product} snapshot, and --consul tries only Consul's"
        )));
    }
    if is_regular_file && verification.container == Container::Archive {
        verification.add_trial(try_archive(binary, &source.path)?);
    } else if verification.ok {
        verification.add_trial(try_repacked(binary, &source)?);
    }
    Ok(verification)
}

impl VerifyArgs {
    fn verify(
        &self,
        path: &Path,
        binary: Option<&Binary>,
        earlier: &mut Vec<EarlierState>,
    ) -> Result<Verification> {
        let source = input::open(path)?;
        earlier.extend(source.earlier.clone());
        match binary {
            Some(binary) => verify_with_server(source, binary),
            None => verify(&source, self.target.target),
        }
    }

    pub fn run(self) -> Result<Status> {
        let binary = self.probe.find()?;
        if let (Some(binary), Some(target)) = (&binary, self.target.target)
            && binary.release != target
        {
            let message = format!("--target is {target}, but --consul names Consul {}", binary.release);
            return Err(Error::invalid(message).hint("Leave out --target: the program decides it."));
        }
        let mut status = Status::Fine;
        let (mut results, mut earlier) = (Vec::new(), Vec::new());
        for path in &self.files {
            match self.verify(path, binary.as_ref(), &mut earlier) {
                Ok(verification) => {
                    status = status.max(Status::no_if(!verification.ok));
                    results.push(VerifiedFile::from(verification));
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
