//! `snaptool inspect`

use std::ffi::OsString;

use super::{
    compat::CompatArgs,
    console::{Format, FormatArg, Status},
    input,
    input::{FileArg, ModelArgs},
    values,
};
use crate::{
    base::error::{Error, Result},
    commands::inspect::inspect,
    format::scan::pass::Pass,
    product::request::{InspectRequest, OwnerKind, OwnersRequest},
};

const EXAMPLES: &str = "\
Examples:
  snaptool inspect backup.snap
  snaptool inspect /opt/consul --target 1.16.0 --max-rss 2GiB
  snaptool inspect backup.snap --by service --top 50
  snaptool inspect backup.snap --by kv --prefix vault/ --depth 4
  snaptool inspect --compat -kvdetails -kvdepth 3 backup.snap";

impl clap::ValueEnum for OwnerKind {
    fn value_variants<'a>() -> &'a [Self] {
        &[
            Self::Service,
            Self::Node,
            Self::Kv,
            Self::Session,
            Self::SessionNode,
            Self::SessionTtl,
            Self::Token,
            Self::Identity,
            Self::Job,
            Self::Namespace,
            Self::Lease,
        ]
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        let name = match self {
            Self::Service => "service",
            Self::Node => "node",
            Self::Kv => "kv",
            Self::Session => "session",
            Self::SessionNode => "session-node",
            Self::SessionTtl => "session-ttl",
            Self::Token => "token",
            Self::Identity => "identity",
            Self::Job => "job",
            Self::Namespace => "namespace",
            Self::Lease => "lease",
        };
        Some(name.into())
    }
}

/// Say what fills a snapshot, what a restore costs, and why
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct InspectArgs {
    #[command(flatten)]
    file: FileArg,

    #[command(flatten)]
    model_choice: ModelArgs,
    /// Exit 1 if the predicted peak is above this, such as 2GiB
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    max_rss: Option<u64>,

    /// List the largest owners of this kind. identity is the service or node of a token. job and namespace
    /// are Nomad's, and lease is Vault's, also on Consul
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

    #[command(flatten)]
    format: FormatArg,

    #[command(flatten)]
    compat: CompatArgs,
}

impl InspectArgs {
    pub fn run(mut self) -> Result<Status> {
        if self.compat.compat {
            let source = self.file.open()?;
            input::tell_if_earlier(&source);
            return self.compat.run(source, self.format.format, self.depth, self.model_choice.target.target);
        }
        if self.depth == Some(0) {
            return Err(Error::invalid("--depth 0 would put all keys in one row").hint("Give 1 or more."));
        }
        if (self.prefix.is_some() || self.depth.is_some()) && !self.by.contains(&OwnerKind::Kv) {
            self.by.push(OwnerKind::Kv);
        }
        let is_brief = self.by.is_empty() && self.format.format != Format::Json;
        let owners = OwnersRequest {
            top: self.top.map_or(if is_brief { 3 } else { 20 }, |top| top as usize),
            by: self.by,
            kv_prefix: self.prefix.unwrap_or_default().into_encoded_bytes(),
            kv_depth: self.depth,
        };
        let request = InspectRequest { model: self.model_choice.request()?, max_rss: self.max_rss, owners };
        let source = self.file.open()?;
        let inspection = inspect(&source, Pass::open(&source)?, &request)?;
        self.format.print_about(&input::close([source]), &inspection)?;
        Ok(Status::no_if(
            inspection.integrity.is_failure() || inspection.budget.is_some_and(|budget| !budget.ok),
        ))
    }
}
