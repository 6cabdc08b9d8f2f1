//! `snaptool inspect --compat`, which takes the flags of Consul's, Nomad's and Vault's own `inspect`.

use std::{ffi::OsString, io, io::IsTerminal};

use clap::{ArgAction, builder::BoolishValueParser};

use super::{
    console,
    console::{Format, Status},
    input,
};
use crate::{
    base::error::{Error, Result},
    commands::compat::{KvDetails, compat},
    format::{
        archive::source::Source,
        scan::{framing::Product, pass::Pass},
    },
    product::consul::{native_inspect, versions::Release},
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
    /// Vault: what `--format yaml` stands for
    #[arg(long, requires = "compat", hide = true)]
    yaml: bool,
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
        // No other command has this format, so it is not among the values of `--format`.
        for form in [&["--format=yaml"][..], &["--format", "yaml"]] {
            if is_in_flags && rewritten.iter().rev().take(form.len()).eq(form.iter().rev()) {
                rewritten.splice(rewritten.len() - form.len().., ["--yaml".into()]);
            }
        }
    }
    rewritten
}

impl CompatArgs {
    /// `depth` is Vault's flag, and `inspect`'s own too.
    pub fn run(
        self,
        source: Source,
        format: Format,
        depth: Option<usize>,
        target: Option<Release>,
    ) -> Result<Status> {
        let pass = Pass::open(&source)?;
        let product = pass.product;
        let of_consul = self.kvdetails.is_some() || self.kvdepth.is_some() || self.kvfilter.is_some();
        let of_vault = self.details.is_some() || self.filter.is_some() || depth.is_some() || self.yaml;
        let (is_foreign, own) = match product {
            Product::Consul => {
                (of_vault || self.json, "-kvdetails, -kvdepth, -kvfilter and -format pretty or json")
            }
            Product::Nomad => (of_consul || of_vault, "-json"),
            Product::Vault => {
                (of_consul || self.json, "-details, -depth, -filter and -format table, json or yaml")
            }
        };
        if is_foreign || format == Format::Markdown {
            return Err(Error::invalid(format!(
                "this is a {product} snapshot, and {product}'s inspect has no such flag or format"
            ))
            .hint(format!("It takes {own}.")));
        }
        let details = KvDetails {
            depth: depth.or(self.kvdepth).unwrap_or(DEFAULT_DEPTH),
            filter: self.filter.or(self.kvfilter).unwrap_or_default().into_encoded_bytes(),
        };
        let report = compat(
            pass,
            self.details.or(self.kvdetails).unwrap_or(product == Product::Vault).then_some(&details),
        )?;
        let is_terminal = io::stdout().is_terminal();
        console::write_out(|out| match (product, format == Format::Json || self.json) {
            (Product::Consul, true) => {
                crate::product::consul::native_inspect::write_json(&report, is_terminal, out)
            }
            (Product::Consul, false) => {
                native_inspect::write_text(&report, target.map(|target| target.version), is_terminal, out)
            }
            (Product::Nomad, true) => crate::product::nomad::native_inspect::write_json(&report, out),
            (Product::Nomad, false) => crate::product::nomad::native_inspect::write_text(&report, out),
            (Product::Vault, _) if self.yaml => {
                crate::product::vault::native_inspect::write_yaml(&report, out)
            }
            (Product::Vault, true) => {
                crate::product::vault::native_inspect::write_json(&report, is_terminal, out)
            }
            (Product::Vault, false) => {
                crate::product::vault::native_inspect::write_text(&report, is_terminal, out)
            }
        })?;
        Ok(input::report_faults(source, &report.integrity))
    }
}
