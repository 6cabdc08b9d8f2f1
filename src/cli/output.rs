//! The arguments that name the file to write, and the guard that keeps it off every input.

use std::{ffi::OsString, path::PathBuf};

use clap::{ArgMatches, Command, Parser};

use crate::{
    base::error::Result,
    evidence::inventory::InventoryFile,
    format::archive::source::Source,
    rewrite::destination::{Destination, default_path, spare_in_every_destination},
};

/// The options that name a file to write. Every other path on a command line is an input.
const OUTPUT_OPTIONS: [&str; 4] = ["output", "plan", "junit", "agent-script"];

fn named_inputs(command: &Command, matches: &ArgMatches) -> Vec<PathBuf> {
    if let Some((name, matches)) = matches.subcommand()
        && let Some(subcommand) = command.find_subcommand(name)
    {
        return named_inputs(subcommand, matches);
    }
    let mut inputs = Vec::new();
    for argument in command.get_arguments() {
        if argument.get_long().is_some_and(|long| OUTPUT_OPTIONS.contains(&long)) {
            continue;
        }
        let id = argument.get_id().as_str();
        if let Ok(Some(paths)) = matches.try_get_many::<PathBuf>(id) {
            inputs.extend(paths.cloned());
        }
        if let Ok(Some(lists)) = matches.try_get_many::<InventoryFile>(id) {
            inputs.extend(lists.map(|list| list.path.clone()));
        }
    }
    inputs
}

/// Parses the command line. No file that is written afterwards replaces an input that it names.
pub(super) fn parse_sparing_inputs<P: Parser>(arguments: impl IntoIterator<Item = OsString>) -> P {
    let mut command = P::command();
    let matches = command.try_get_matches_from_mut(arguments).unwrap_or_else(|error| error.exit());
    spare_in_every_destination(named_inputs(&command, &matches));
    P::from_arg_matches(&matches).unwrap_or_else(|error| error.format(&mut command).exit())
}

#[derive(clap::Args)]
pub(super) struct OutputArgs {
    /// The file to write [default: in this folder, named after the input or the command]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Replace the output if it exists
    #[arg(long)]
    pub force: bool,
}

impl OutputArgs {
    /// By default `<stem>.<ending>`, after the input.
    pub fn beside(&self, source: &Source, ending: &str) -> Result<Destination> {
        Destination::new(
            self.output.clone().unwrap_or_else(|| default_path(&source.named, ending)),
            self.force,
            &[source],
        )
    }

    pub fn or_named(&self, default: &str) -> Result<Destination> {
        Destination::new(self.output.clone().unwrap_or_else(|| default.into()), self.force, &[])
    }
}
