//! What the user has typed, as clap has parsed it.

use std::{ffi::OsString, path::PathBuf, sync::OnceLock};

use clap::{ArgMatches, Command, Parser, parser::ValueSource};

use crate::{
    base::shell::not_a_flag,
    evidence::inventory::request::InventoryFile,
    render::command_line::{CommandLine, RUNNING},
};

/// The options that name a file to write. Every other path on a command line is an input.
const OUTPUT_OPTIONS: [&str; 4] = ["output", "plan", "junit", "agent-script"];

static INPUTS: OnceLock<Vec<PathBuf>> = OnceLock::new();

pub(super) fn inputs() -> impl Iterator<Item = &'static PathBuf> {
    INPUTS.get().into_iter().flatten()
}

fn named_inputs(command: &Command, matches: &ArgMatches) -> Vec<PathBuf> {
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

/// The arguments that were given, in the order in which they were.
fn typed(command: &Command, matches: &ArgMatches, name: String) -> CommandLine {
    let mut words = Vec::new();
    for argument in command.get_arguments() {
        let id = argument.get_id().as_str();
        if matches.value_source(id) == Some(ValueSource::CommandLine) {
            let values = matches.get_raw(id).into_iter().flatten();
            let places = matches.indices_of(id).into_iter().flatten();
            words
                .extend(places.zip(values).map(|(place, value)| (place, argument, value.as_encoded_bytes())));
        }
    }
    words.sort_by_key(|(place, ..)| *place);
    let mut line = CommandLine { command: name, ..CommandLine::default() };
    for (_, argument, value) in words {
        let short = argument.get_short().map(|short| format!("-{short}"));
        match short.or(argument.get_long().map(|long| format!("--{long}"))) {
            Some(flag) => line.flags.push((flag, argument.get_action().takes_values().then(|| value.into()))),
            None => line.operands.push(not_a_flag(value)),
        }
    }
    line
}

/// Parses the command line, and notes what it was and which inputs it names.
pub(super) fn parse<P: Parser>(arguments: impl IntoIterator<Item = OsString>) -> P {
    let mut top = P::command();
    let all = top.try_get_matches_from_mut(arguments).unwrap_or_else(|error| error.exit());
    let (mut command, mut matches, mut names) = (&top, &all, Vec::new());
    while let Some((name, inner)) = matches.subcommand()
        && let Some(subcommand) = command.find_subcommand(name)
    {
        (command, matches) = (subcommand, inner);
        names.push(name);
    }
    INPUTS.get_or_init(|| named_inputs(command, matches));
    RUNNING.get_or_init(|| typed(command, matches, names.join(" ")));
    P::from_arg_matches(&all).unwrap_or_else(|error| error.format(&mut top).exit())
}
