//! `snaptool doctor`

use super::{
    console::{FormatArg, Status},
    input,
    input::{FileArg, MemoryLimitArg, ModelArgs, Opened},
    selectors::EvidenceArgs,
};
use crate::{
    base::{error::Result, finding::Severity},
    commands::doctor::{diagnose, diagnose_without_snapshot},
    format::archive::directory::holds_state,
    product::request::Criteria,
};

const EXAMPLES: &str = "\
Examples:
  snaptool doctor backup.snap --target 1.22
  snaptool doctor /opt/consul --fail-on warning
  consul members -detailed | snaptool doctor /opt/consul --live -
  snaptool doctor backup.snap --live marathon-apps.json";

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    Error,
    Warning,
}

/// List what is wrong with a snapshot or its cluster, and the cures
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct DoctorArgs {
    #[command(flatten)]
    file: FileArg,
    /// The mildest finding that exits 1
    #[arg(long, value_enum, value_name = "LEVEL", default_value = "error", ignore_case = true)]
    fail_on: FailOn,
    #[command(flatten)]
    limit: MemoryLimitArg,
    #[command(flatten)]
    model_choice: ModelArgs,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    evidence: EvidenceArgs,
}

impl DoctorArgs {
    pub fn run(self) -> Result<Status> {
        let evidence = self.evidence.request([self.file.path.as_path()])?;
        let request = Criteria { evidence, model: self.model_choice.request()?, ..Criteria::default() };
        let (diagnosis, earlier) = match self.file.open_snapshot_or_log()? {
            Opened::Snapshot(mut source) => {
                // An upgrade takes a pass for each of its steps.
                if request.model.choice.target.is_some() {
                    *source = source.rereadable()?;
                }
                let limit = self.limit.read(source.named.is_dir() && !holds_state(&source.named));
                (diagnose(&source, &request, limit)?, input::close([*source]))
            }
            Opened::LogAlone(data_dir) => (diagnose_without_snapshot(&data_dir, &request)?, Vec::new()),
        };
        self.format.print_about(&earlier, &diagnosis)?;
        let mildest = match self.fail_on {
            FailOn::Error => Severity::Error,
            FailOn::Warning => Severity::Warning,
        };
        Ok(Status::no_if(diagnosis.worst().is_some_and(|worst| worst <= mildest)))
    }
}
