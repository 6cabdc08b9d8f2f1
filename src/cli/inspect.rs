//! `snaptool inspect`

use std::{
    ffi::OsString,
    io::{self, IsTerminal},
};

use clap::{ArgAction, builder::BoolishValueParser};

use super::{
    console::{self, Format, FormatArg, Status},
    input::{self, AimArgs, FileArg},
    values,
};
use crate::{
    analysis::{
        compat::{KvDetails, compat},
        inspect::{
            Options, inspect,
            owners::{Dimension, OwnersOptions},
        },
    },
    error::{Error, Result},
    render,
};

const EXAMPLES: &str = "\
Examples:
  snaptool inspect backup.snap
  snaptool inspect /opt/consul --target 1.16.0 --max-rss 2GiB
  snaptool inspect backup.snap --by service --top 50
  snaptool inspect backup.snap --by kv --prefix vault/ --depth 4
  snaptool inspect --compat -kvdetails -kvdepth 3 backup.snap";

const COMPAT: &str = "Consul's own output";

/// Say what fills a snapshot, what a restore costs, and why
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    file: FileArg,

    #[command(flatten)]
    aim: AimArgs,
    /// Exit 1 if the predicted peak is above this, such as 2GiB
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    max_rss: Option<u64>,

    /// List the largest owners of this kind
    #[arg(long, value_enum, value_name = "KIND", value_delimiter = ',', ignore_case = true)]
    by: Vec<Dimension>,

    /// How many owners to list [default: 3, or 20 with --by]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    top: Option<u32>,

    /// List only keys that start with this
    #[arg(long, value_name = "PREFIX")]
    prefix: Option<OsString>,

    /// Group keys by their first N segments [default: as deep as the weight lies]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    depth: Option<u32>,

    #[command(flatten)]
    format: FormatArg,

    /// Print what `consul snapshot inspect` prints. Its flags take one dash or two
    #[arg(long, help_heading = COMPAT, conflicts_with_all = ["by", "top", "prefix", "depth", "max_rss", "profile"])]
    compat: bool,

    /// Add the table of key prefixes
    #[arg(long, help_heading = COMPAT, requires = "compat", action = ArgAction::Set, num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", value_parser = BoolishValueParser::new(), value_name = "BOOL", hide_possible_values = true)]
    kvdetails: Option<bool>,

    /// How many segments of a key name its row
    #[arg(long, help_heading = COMPAT, requires = "compat", value_name = "N", default_value = "2")]
    kvdepth: usize,

    /// Count only keys that start with this
    #[arg(long, help_heading = COMPAT, requires = "compat", value_name = "PREFIX")]
    kvfilter: Option<OsString>,
}

/// Gives Consul's flags a second dash, which is the only form that clap knows.
pub(super) fn with_two_dashes(arguments: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    let mut is_in_flags = false;
    arguments.map(move |argument| {
        is_in_flags = (is_in_flags || argument == "inspect") && argument != "--";
        let flag = argument.as_encoded_bytes().split(|&byte| byte == b'=').next();
        let needs_dash = is_in_flags
            && matches!(flag, Some(b"-kvdetails" | b"-kvdepth" | b"-kvfilter" | b"-format" | b"-compat"));
        [if needs_dash { "-" } else { "" }.as_ref(), argument.as_os_str()].into_iter().collect()
    })
}

impl Args {
    pub fn run(mut self) -> Result<Status> {
        if self.compat {
            return self.run_compat();
        }
        if (self.prefix.is_some() || self.depth.is_some()) && !self.by.contains(&Dimension::Kv) {
            self.by.push(Dimension::Kv);
        }
        let is_brief = self.by.is_empty() && self.format.format != Format::Json;
        let owners = OwnersOptions {
            top: self.top.map_or(if is_brief { 3 } else { 20 }, |top| top as usize),
            by: self.by,
            kv_prefix: self.prefix.unwrap_or_default().into_encoded_bytes(),
            kv_depth: self.depth.map(|depth| depth as usize),
        };
        let inspection =
            inspect(&self.file.open()?, &Options { aim: self.aim.read()?, max_rss: self.max_rss, owners })?;
        self.format.print(&inspection)?;
        Ok(Status::no_if(
            inspection.integrity.is_failure() || inspection.budget.is_some_and(|budget| !budget.ok),
        ))
    }

    fn run_compat(self) -> Result<Status> {
        if self.format.format == Format::Markdown {
            return Err(Error::invalid("Consul has no Markdown output")
                .hint("Leave out --compat, or use --format pretty or json."));
        }
        let details =
            KvDetails { depth: self.kvdepth, filter: self.kvfilter.unwrap_or_default().into_encoded_bytes() };
        let report = compat(&self.file.open()?, (self.kvdetails == Some(true)).then_some(&details))?;
        let is_terminal = io::stdout().is_terminal();
        console::write_out(|out| match self.format.format {
            Format::Json => render::compat::write_json(&report, is_terminal, out),
            _ => render::compat::write_text(
                &report,
                self.aim.target.target.map(|target| target.version),
                is_terminal,
                out,
            ),
        })?;
        Ok(input::report_faults(&[], &report.integrity))
    }
}
