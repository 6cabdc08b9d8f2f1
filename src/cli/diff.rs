//! `snaptool diff`

use std::path::PathBuf;

use super::{
    console::{FormatArg, Status},
    filter::{FilterArgs, SecretsArg},
    input,
    input::ModelArgs,
    values,
};
use crate::{
    base::{error::Result, hint::Setting},
    commands::diff::{
        DEFAULT_DEPTH, DiffRequest, Naming, common_product, diff,
        growth::{DEFAULT_TRAILING_LOGS, GrowthLimits},
    },
    product::{conventions::CommandName, request::given},
};

const EXAMPLES: &str = "\
Examples:
  snaptool diff monday.snap friday.snap --max-rss 4GiB
  snaptool diff before.snap after.snap --service web --details --ignore-indexes

It exits 1 if they differ.";

/// Say what changed between two snapshots, and how fast it grows
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct DiffArgs {
    /// The earlier snapshot, in any form
    old: PathBuf,
    /// The later one
    new: PathBuf,
    /// List every record that differs, with its fields
    #[arg(long)]
    details: bool,
    /// Take no notice of raft indexes
    #[arg(long)]
    ignore_indexes: bool,
    /// Group keys by their first N folders
    #[arg(long, value_name = "N", default_value_t = DEFAULT_DEPTH)]
    depth: usize,
    /// Estimate the date when a restore stops fitting in this much memory
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    max_rss: Option<u64>,
    /// Your servers' raft_trailing_logs
    #[arg(long, value_name = "N", default_value_t = DEFAULT_TRAILING_LOGS)]
    trailing_logs: u64,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    secrets: SecretsArg,
    #[command(flatten)]
    model_choice: ModelArgs,
    #[command(flatten)]
    format: FormatArg,
}

impl DiffArgs {
    pub fn run(self) -> Result<Status> {
        input::only_one_stdin([self.old.as_path(), &self.new].into_iter())?;
        let (old, new) = (input::open(&self.old)?.rereadable()?, input::open(&self.new)?.rereadable()?);
        let (product, model_choice) = (common_product(&old, &new)?, self.model_choice.read()?);
        let settings = [model_choice.settings(), given([(Setting::MaxRss, self.max_rss.is_some())])].concat();
        product.conventions().admit(CommandName::Diff, &settings)?;
        let options = DiffRequest {
            filter: self.filter.for_product(product, CommandName::Diff)?,
            ignores_indexes: self.ignore_indexes,
            details: self.details.then(|| self.secrets.get()),
            naming: Naming::First,
            depth: self.depth,
            model_choice,
            limits: GrowthLimits { max_rss: self.max_rss, trailing_logs: self.trailing_logs },
        };
        let difference = diff(&old, &new, &options)?;
        self.format.print_about(&input::close([old, new]), &difference)?;
        Ok(Status::no_if(difference.partial || difference.total.records() > 0))
    }
}
