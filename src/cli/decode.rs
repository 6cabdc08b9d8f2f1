//! `snaptool decode`

use super::{
    console,
    console::Status,
    filter::{FilterArgs, SecretsArg},
    input,
    input::FileArg,
};
use crate::{
    base::error::Result,
    commands::decode::Unmatched,
    product::{any::AnyProduct, conventions::CommandName},
    render,
};

const EXAMPLES: &str = "\
Examples:
  snaptool decode backup.snap --service web | jq .data.Node
  snaptool decode backup.snap --node 'db-*' --type check
  snaptool decode backup.snap --prefix app/ --show-secrets
  snaptool decode backup.snap --type token | jq -c 'select(.data.Local)'

Names take the wildcards *, ? and [...]. Each filter can be given several times. \
A record must pass every kind of filter given.";

/// Print each record as a line of JSON
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct DecodeArgs {
    #[command(flatten)]
    file: FileArg,

    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    secrets: SecretsArg,
}

impl DecodeArgs {
    pub fn run(self) -> Result<Status> {
        let source = self.file.open_for_streaming()?;
        input::tell_if_earlier(&source);
        let (product, pass) = AnyProduct::open(&source)?;
        let filter = self.filter.for_product(product, CommandName::Decode)?;
        let (secrets, mut unmatched) = (self.secrets.get(), Unmatched::new(&filter));
        let written = console::stream_out(|out| {
            render::decode::write(product, pass, &filter, secrets, &mut unmatched, out)
        })?;
        let Some(scanned) = written else { return Ok(Status::Fine) };
        let status = input::report_faults(source, &scanned.integrity);
        for note in render::decode::describe_unmatched(&unmatched) {
            console::tell("note", &note);
        }
        Ok(status)
    }
}
