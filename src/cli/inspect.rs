//! `snaptool inspect`

use std::ffi::OsString;

use super::{
    compat::{CompatArgs, InspectFormat},
    console::{Format, FormatArg, Status},
    input,
    input::{FileArg, ModelArgs},
    values,
};
use crate::{
    base::error::{Error, Result},
    commands::inspect::{InspectRequest, inspect},
    product::request::{OwnerKind, OwnersRequest},
};

const EXAMPLES: &str = "\
Examples:
  snaptool inspect backup.snap
  snaptool inspect /opt/consul --target 1.16.0 --max-rss 2GiB
  snaptool inspect backup.snap --by service --top 50
  snaptool inspect backup.snap --by kv --prefix vault/ --depth 4
  snaptool inspect --compat -kvdetails -kvdepth 3 backup.snap";

/// Say what fills a snapshot, what a restore costs, and why
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct InspectArgs {
    #[command(flatten)]
    file: FileArg,

    #[command(flatten)]
    model_choice: ModelArgs,
    /// Exit 1 if the recommended memory limit is above this, such as 2GiB
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    max_rss: Option<u64>,

    /// List the largest owners of this kind. identity is the service or node of a token. Each product has
    /// only some of the kinds
    #[arg(long, value_enum, value_name = "KIND", value_delimiter = ',', ignore_case = true)]
    by: Vec<OwnerKind>,

    /// How many owners to list [default: 3, or 20 with --by]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    top: Option<u32>,

    /// List only keys that start with this
    #[arg(long, value_name = "PREFIX")]
    prefix: Option<OsString>,

    /// Group keys by their first N segments [default: as deep as the weight lies]
    #[arg(long, value_name = "N")]
    depth: Option<usize>,

    /// How to print the result
    #[arg(long, value_enum, default_value = "table", ignore_case = true, display_order = 800)]
    format: InspectFormat,

    #[command(flatten)]
    compat: CompatArgs,
}

impl InspectArgs {
    pub fn run(mut self) -> Result<Status> {
        if self.compat.compat {
            let source = self.file.open()?;
            input::tell_if_earlier(&source);
            return self.compat.run(source, self.format, self.depth, self.model_choice.target.target);
        }
        let format = match self.format {
            InspectFormat::Table => Format::Table,
            InspectFormat::Json => Format::Json,
            InspectFormat::Markdown => Format::Markdown,
            InspectFormat::Pretty | InspectFormat::Yaml => {
                return Err(Error::invalid("that format is only for --compat"));
            }
        };
        if self.depth == Some(0) {
            return Err(Error::invalid("--depth 0 would put all keys in one row").hint("Give 1 or more."));
        }
        if (self.prefix.is_some() || self.depth.is_some()) && !self.by.contains(&OwnerKind::Kv) {
            self.by.push(OwnerKind::Kv);
        }
        let is_brief = self.by.is_empty() && format != Format::Json;
        let owners = OwnersRequest {
            top: self.top.map_or(if is_brief { 3 } else { 20 }, |top| top as usize),
            by: self.by,
            kv_prefix: self.prefix.unwrap_or_default().into_encoded_bytes(),
            kv_depth: self.depth,
        };
        let request = InspectRequest { model: self.model_choice.request()?, max_rss: self.max_rss, owners };
        let source = self.file.open()?;
        let inspection = inspect(&source, &request)?;
        FormatArg { format }.print_about(&input::close([source]), &inspection)?;
        Ok(Status::no_if(
            inspection.integrity.is_failure() || inspection.budget.is_some_and(|budget| !budget.ok),
        ))
    }
}
