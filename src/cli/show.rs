//! `snaptool show`

use std::{ffi::OsString, path::PathBuf};

use super::{
    console::{Format, FormatArg, Status},
    filter::SecretsArg,
    input,
    input::ModelArgs,
};
use crate::{
    base::error::Result,
    commands::show::{ShowKind, ShowRequest, show},
};

const EXAMPLES: &str = "\
Examples:
  snaptool show backup.snap service web
  snaptool show backup.snap node 'db-*'
  snaptool show backup.snap key locks/db-leader
  snaptool show backup.snap token '*shop/checkout*' --format json

If several things match, they are listed. If none does, near names are, and the exit status is 1.";

/// With these, a page about fits one screen.
const ROWS_SHOWN: usize = 5;
const MATCHES_SHOWN: usize = 18;

impl clap::ValueEnum for ShowKind {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Service, Self::Node, Self::Key, Self::Token, Self::Policy, Self::Session]
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(self.noun().into())
    }
}

/// Say all about one service, node, key, token, policy or session
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct ShowArgs {
    /// The snapshot, in any form
    file: PathBuf,
    /// What kind of thing to show
    #[arg(value_enum, ignore_case = true)]
    kind: ShowKind,
    /// Its name, which takes the wildcards *, ? and [...]. A token goes by its accessor or description,
    /// and a policy or session by its ID too
    name: OsString,

    /// How many rows each list has [default: what fits a screen, or all in JSON]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    top: Option<u32>,
    #[command(flatten)]
    secrets: SecretsArg,
    #[command(flatten)]
    model_choice: ModelArgs,
    #[command(flatten)]
    format: FormatArg,
}

impl ShowArgs {
    pub fn run(self) -> Result<Status> {
        let (most_matches, most_rows) = match self.top {
            Some(top) => (top as usize, top as usize),
            None if self.format.format == Format::Json => (usize::MAX, usize::MAX),
            None => (MATCHES_SHOWN, ROWS_SHOWN),
        };
        let (kind, name, secrets) = (self.kind, self.name.into_encoded_bytes(), self.secrets.get());
        let request = ShowRequest { kind, name, most_matches, most_rows, secrets };
        let choice = self.model_choice.read()?;
        let source = input::open(&self.file)?;
        let shown = show(&source, &request, &choice)?;
        self.format.print_about(&input::close([source]), &shown)?;
        Ok(Status::no_if(shown.matches.count == 0 || shown.integrity.is_failure()))
    }
}
