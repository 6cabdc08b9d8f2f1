//! `snaptool inspect --compat`, which takes the flags of Consul's, Nomad's and Vault's own `inspect`.

use std::{ffi::OsString, io, io::IsTerminal};

use clap::{ArgAction, builder::BoolishValueParser};

use super::{console, console::Status, input};
use crate::{
    base::{
        error::{Error, Result},
        release::Release,
    },
    commands::compat::{KvDetails, compat},
    format::archive::source::Source,
    product::{any::AnyProduct, native_inspect::NativeForm},
};

const HEADING: &str = "The product's own output";
/// Both products group keys by this many segments unless they are told otherwise.
const DEFAULT_DEPTH: usize = 2;

#[derive(clap::Args)]
pub(super) struct CompatArgs {
    /// Print what Consul's, Nomad's or Vault's `snapshot inspect` prints. Their flags take one dash or two
    #[arg(long, help_heading = HEADING, conflicts_with_all = ["by", "top", "prefix", "max_rss", "profile"])]
    pub compat: bool,
    /// Consul: add the table of key prefixes
    #[arg(long, help_heading = HEADING, requires = "compat", value_name = "BOOL")]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    kvdetails: Option<bool>,
    /// Consul: how many segments of a key name its row [default: 2]
    #[arg(long, help_heading = HEADING, requires = "compat", value_name = "N")]
    kvdepth: Option<usize>,
    /// Consul: count only keys that start with this
    #[arg(long, help_heading = HEADING, requires = "compat", value_name = "PREFIX")]
    kvfilter: Option<OsString>,
    /// Nomad: print JSON
    #[arg(long, help_heading = HEADING, requires = "compat")]
    json: bool,
    /// Vault: false leaves out the table of key prefixes
    #[arg(long, help_heading = HEADING, requires = "compat", value_name = "BOOL")]
    #[arg(action = ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    details: Option<bool>,
    /// Vault: count only keys that start with this
    #[arg(long, help_heading = HEADING, requires = "compat", value_name = "PREFIX")]
    filter: Option<OsString>,
}

/// Gives the products' flags a second dash, which is the only form that clap knows.
pub(super) fn with_two_dashes(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    const FLAGS: [&str; 9] = [
        "-compat",
        "-depth",
        "-details",
        "-filter",
        "-format",
        "-json",
        "-kvdepth",
        "-kvdetails",
        "-kvfilter",
    ];
    let mut is_in_flags = false;
    let mut rewritten: Vec<OsString> = Vec::new();
    for argument in arguments {
        is_in_flags = (is_in_flags || argument == "inspect") && argument != "--";
        let flag = argument.as_encoded_bytes().split(|&byte| byte == b'=').next().unwrap_or_default();
        let needs_dash = is_in_flags && FLAGS.iter().any(|known| known.as_bytes() == flag);
        let mut word = OsString::from(if needs_dash { "-" } else { "" });
        word.push(&argument);
        rewritten.push(word);
    }
    rewritten
}

impl CompatArgs {
    /// `depth` is Vault's flag, and `inspect`'s own too.
    pub fn run(
        self,
        source: Source,
        format: InspectFormat,
        depth: Option<usize>,
        target: Option<Release>,
    ) -> Result<Status> {
        let (product, pass) = AnyProduct::open(&source)?;
        let native = &product.conventions().native_inspect;
        let flags = [
            ("kvdetails", self.kvdetails.is_some()),
            ("kvdepth", self.kvdepth.is_some()),
            ("kvfilter", self.kvfilter.is_some()),
            ("json", self.json),
            ("details", self.details.is_some()),
            ("depth", depth.is_some()),
            ("filter", self.filter.is_some()),
            ("yaml", format == InspectFormat::Yaml),
            ("markdown", format == InspectFormat::Markdown),
        ];
        if flags.iter().any(|(flag, is_given)| *is_given && !native.flags.contains(flag)) {
            let message =
                format!("this is a {product} snapshot, and {product}'s inspect has no such flag or format");
            return Err(Error::invalid(message).hint(format!("It takes {}.", native.usage)));
        }
        let details = KvDetails {
            depth: depth.or(self.kvdepth).unwrap_or(DEFAULT_DEPTH),
            filter: self.filter.or(self.kvfilter).unwrap_or_default().into_encoded_bytes(),
        };
        let lists_keys = self.details.or(self.kvdetails).unwrap_or(native.lists_keys);
        let report = compat(product, pass, lists_keys.then_some(&details))?;
        let form = NativeForm {
            is_json: format == InspectFormat::Json || self.json,
            is_yaml: format == InspectFormat::Yaml,
            is_terminal: io::stdout().is_terminal(),
            version: target.map(|target| target.version),
        };
        let integrity = report.integrity.clone();
        console::write_out(|out| (native.write)(report, form, out))?;
        Ok(input::report_faults(source, &integrity))
    }
}

/// The formats of `inspect`. The last two are the products' own, and only for `--compat`.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum InspectFormat {
    Table,
    Json,
    Markdown,
    #[value(hide = true)]
    Pretty,
    #[value(hide = true)]
    Yaml,
}
