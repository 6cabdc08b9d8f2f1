//! `snaptool report`

use std::{io::Write, path::PathBuf};

use super::{
    console,
    console::Status,
    input,
    input::{FileArg, ModelArgs},
    output,
    output::OutputArgs,
    selectors::EvidenceArgs,
};
use crate::{
    base::error::Result, commands::report::full_report, product::request::Criteria, render::html,
    rewrite::destination::default_path,
};

const EXAMPLES: &str = "\
Examples:
  snaptool report backup.snap -o report.html
  snaptool report friday.snap --compare monday.snap --live pods.json

The page makes no network request, and holds names but no secrets or KV values.";

/// Write one HTML page with all the findings, for a post-mortem
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct ReportArgs {
    #[command(flatten)]
    file: FileArg,
    #[command(flatten)]
    output: OutputArgs,
    /// Also show what has changed since this earlier snapshot
    #[arg(long, value_name = "OLD")]
    compare: Option<PathBuf>,
    #[command(flatten)]
    model_choice: ModelArgs,
    #[command(flatten)]
    evidence: EvidenceArgs,
}

impl ReportArgs {
    pub fn run(self) -> Result<Status> {
        let evidence =
            self.evidence.request(self.compare.as_deref().into_iter().chain([self.file.path.as_path()]))?;
        let request = Criteria { evidence, model: self.model_choice.request()?, ..Criteria::default() };
        let mut source = self.file.open_with_log()?;
        if self.compare.is_some() {
            source = source.rereadable()?;
        }
        let older = self.compare.as_ref().map(|path| input::open(path)?.rereadable()).transpose()?;
        let path = self.output.output.unwrap_or_else(|| default_path(&source.named, "report.html"));
        let destination =
            output::destination(path, self.output.force, &older.iter().chain([&source]).collect::<Vec<_>>())?;
        let report = full_report(&source, older.as_ref(), &request)?;
        drop((source, older));
        destination.write(|out| out.write_all(html::page(&report).as_bytes()))?;
        console::write_out(|out| writeln!(out, "Wrote {}.", destination.name()))?;
        Ok(Status::no_if(report.inspection.partial))
    }
}
