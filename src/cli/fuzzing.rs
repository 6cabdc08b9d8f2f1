//! Lets the targets in `fuzz/` run commands inside their own process.

use std::{cell::RefCell, collections::HashMap};

use clap::{ArgMatches, CommandFactory, FromArgMatches};

use super::Cli;

/// Runs a command line on this thread, and ignores how it ends.
pub fn run(line: &'static str) {
    thread_local! {
        /// Parsing a line takes longer than most commands do on a small file.
        static PARSED: RefCell<HashMap<&'static str, ArgMatches>> = RefCell::default();
    }
    let _ = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
    let cli = PARSED.with_borrow_mut(|parsed| {
        let words = ["snaptool"].into_iter().chain(line.split(' '));
        Cli::from_arg_matches(parsed.entry(line).or_insert_with(|| Cli::command().get_matches_from(words)))
    });
    let _ = cli.unwrap_or_else(|error| error.exit()).command.run().map_err(|error| error.to_string());
}
