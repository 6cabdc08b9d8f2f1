//! Lets the targets in `fuzz/` run commands inside their own process.

use std::{cell::RefCell, collections::HashMap, fs, ops::ControlFlow, path::Path};

use clap::{ArgMatches, CommandFactory, FromArgMatches};

use super::{Cli, recover::moment};
use crate::format::raftlog::{LogStore, bolt_writer::BoltWriter, entry::LogEntry};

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

/// Writes a `raft.db` that has these commands from index 1, as `recover` writes its own.
pub fn write_log(path: &Path, commands: &[&[u8]]) {
    let _ = fs::remove_file(path);
    let mut writer = BoltWriter::create(path).expect("a new file");
    for (index, &command) in (1..).zip(commands) {
        writer.append(&LogEntry::command(index, 1, command.into())).expect("room for an entry");
    }
    writer.finish().expect("room for the last pages");
}

/// The commands in a log. It panics unless the store is sound.
pub fn read_log(path: &Path) -> Vec<Vec<u8>> {
    let mut commands = Vec::new();
    let condition = LogStore::find(path).expect("a store").read(&mut |write| {
        commands.push(write.entry.data.to_vec());
        ControlFlow::Continue(())
    });
    let condition = condition.expect("a readable store");
    assert!(condition.faults.is_empty() && condition.holes.is_empty() && condition.free_bytes == 0);
    commands
}

/// Parses a time as `--until` does.
pub fn parse_moment(text: &str) {
    let zone = jiff::tz::TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").expect("a valid zone");
    let _ = moment::parse(text, &zone);
}
