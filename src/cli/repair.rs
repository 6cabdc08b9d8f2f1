//! `snaptool repair`

use std::path::PathBuf;

use super::{
    console::{FormatArg, Status},
    input::{FileArg, TargetArg},
    output,
    output::OutputArgs,
    server::ProbeArg,
    trial::Trial,
};
use crate::{
    base::{error::Result, finding::Code},
    commands::repair::{plan::plan, repair, side_file::Outputs},
    format::archive::source::Source,
    product::request::{NewIdentity, RepairRequest},
    render::json,
    rewrite::destination::Destination,
    schema::secrets::Secrets,
};

const EXAMPLES: &str = "\
Examples:
  snaptool repair backup.snap -o fixed.snap
  snaptool repair backup.snap --target 1.7.3 --allow-loss --dry-run
  snaptool repair backup.snap --fix token-expired --allow-loss
  snaptool repair consul:// --fix dedup-no-data --plan plan.json
  snaptool repair backup.snap --for-new-cluster --datacenter staging --fresh-ca

The input is never changed. What is dropped goes to <output>.dropped.jsonl.";

/// Write a snapshot that restores, from one that does not
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct RepairArgs {
    #[command(flatten)]
    file: FileArg,
    #[command(flatten)]
    output: OutputArgs,
    /// Write a plan for `snaptool apply` instead, with the fixes that a running cluster's API can make
    #[arg(long, value_name = "FILE", conflicts_with_all = ["output", "for_new_cluster", "target", "consul"])]
    plan: Option<PathBuf>,
    /// Show every change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Allow fixes that drop data, as a downgrade or a salvage does
    #[arg(long)]
    allow_loss: bool,
    /// Also make this clean-up, named by its code in `snaptool doctor`
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = code)]
    fix: Vec<Code>,
    /// Leave this code unfixed
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = code)]
    skip: Vec<Code>,
    /// Drop the old servers' nodes, all sessions with their locks, peerings and inline certificates
    #[arg(long)]
    for_new_cluster: bool,
    /// For a new cluster that takes the old one's place: keep its peerings and inline certificates
    #[arg(long, requires = "for_new_cluster")]
    as_replacement: bool,
    /// For a new cluster: give the datacenter this name, wherever it is named
    #[arg(long, value_name = "NAME", requires = "for_new_cluster", value_parser = datacenter)]
    datacenter: Option<String>,
    /// For a new cluster: drop the CA, so that its servers make their own
    #[arg(long, requires = "for_new_cluster")]
    fresh_ca: bool,
    /// For a new cluster: drop tokens and auth methods, so that ACLs can be bootstrapped again
    #[arg(long, requires = "for_new_cluster")]
    drop_tokens: bool,
    /// Write what is dropped to the side file whole, secrets included
    #[arg(long)]
    show_secrets: bool,
    #[command(flatten)]
    target: TargetArg,
    #[command(flatten)]
    probe: ProbeArg,
    #[command(flatten)]
    format: FormatArg,
}

/// A server takes the name in its configuration in lower case.
fn datacenter(text: &str) -> Result<String, &'static str> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    if text.is_empty() || !text.chars().all(is_allowed) {
        return Err("expected letters, digits, - and _, as Consul does");
    }
    Ok(text.to_ascii_lowercase())
}

fn code(text: &str) -> Result<Code, &'static str> {
    Code::named(text).ok_or("expected a code as `snaptool doctor` prints it")
}

impl RepairArgs {
    fn outputs(&self, source: &Source, trial: &Trial) -> Result<Outputs> {
        let snapshot = self.output.beside(source, "repaired.snap")?;
        let mut side_path = snapshot.path.clone().into_os_string();
        side_path.push(".dropped.jsonl");
        let side_file = output::destination(side_path.into(), self.output.force, &[source])?;
        let secrets = if self.show_secrets { Secrets::Shown } else { Secrets::Masked };
        Ok(Outputs { snapshot: trial.guard(snapshot), side_file, secrets })
    }

    pub fn run(self) -> Result<Status> {
        let trial = Trial::new(&self.probe)?;
        let source = self.file.open()?.require_latest()?;
        let outputs =
            if self.dry_run || self.plan.is_some() { None } else { Some(self.outputs(&source, &trial)?) };
        let request = RepairRequest {
            target: trial.target(self.target.target)?,
            allows_loss: self.allow_loss,
            fixes: self.fix,
            skips: self.skip,
            for_new_cluster: self.for_new_cluster,
            new_identity: NewIdentity {
                replaces_old: self.as_replacement,
                datacenter: self.datacenter,
                has_fresh_ca: self.fresh_ca,
                drops_tokens: self.drop_tokens,
            },
        };
        let source = source.rereadable()?;
        if let Some(path) = self.plan {
            let destination =
                (!self.dry_run).then(|| output::destination(path, self.output.force, &[&source]));
            let destination = destination.transpose()?;
            let (report, plan) = plan(&source, &request, destination.as_ref().map(Destination::name))?;
            if let Some(destination) = destination {
                destination.write(|out| json::write(&plan, out))?;
            }
            self.format.print(&report)?;
            return Ok(Status::no_if(!report.beyond_plan.is_empty()));
        }
        trial.admit(&source)?;
        let repaired = repair(&source, &request, outputs.as_ref())?;
        self.format.print(&repaired)?;
        trial.tell(outputs.is_some());
        Ok(Status::no_if(repaired.falls_short_of(&request)))
    }
}
