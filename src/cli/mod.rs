//! The `snaptool` command. Each file here is one command: its arguments, a library call, a renderer
//! and an exit status.

mod apply;
mod backups;
mod bench;
mod compat;
pub(crate) mod console;
mod convert;
mod decode;
mod diff;
mod doctor;
mod explore;
mod export;
mod filter;
#[cfg(fuzzing)]
pub mod fuzzing;
mod generate;
mod input;
mod inspect;
pub(crate) mod invocation;
mod janitor;
mod live;
mod log;
mod manual;
mod output;
mod peers;
mod prune;
mod recover;
mod redact;
mod repair;
mod report;
pub(crate) mod rescue;
mod selectors;
mod server;
mod show;
mod stale;
mod trial;
mod undo;
mod values;
mod verify;

use std::{io, process::ExitCode};

use clap::{CommandFactory, Parser, Subcommand};

use self::console::Status;
use crate::base::{
    error::{Error, Result},
    interrupt,
};

/// Forensic and repair toolkit for Consul snapshots
#[derive(Parser)]
#[command(name = "snaptool", version, max_term_width = 100, after_help = AFTER_HELP, help_template = HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Worker threads [default: one for each core, up to 8]
    #[arg(long, global = true, value_name = "N", display_order = 900)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: Option<u16>,
}

/// It groups the commands by the operator's situation, and fits 24 lines of 80 columns.
const HELP: &str = "\
{about}
{usage-heading} snaptool <COMMAND> [--help]

The snapshot is too large
  inspect  Say what fills it, and what a restore will cost
  stale    List the registrations that are dead, with the evidence
  prune    Write a smaller snapshot, or a plan of what to remove
  apply    Carry out a plan of prune, repair or undo on a running cluster
The snapshot will not load, or the servers do not start
  verify   Check whether a server would restore it
  doctor   Say what is wrong with it or with a server's disk, and what to do
  repair   Write a snapshot that loads
  rescue   Give their disks a smaller state, and keep every write
  recover  Make a snapshot from a server's disk, up to any moment
Something was deleted
  log      Say who wrote what, and when
  undo     Put back what a write deleted or overwrote
Look around:    show, explore, report, diff, decode
Take data out:  export, redact, convert
Be prepared:    janitor, backups, bench, generate, completions, man{after-help}";

const AFTER_HELP: &str = "\
Examples:  snaptool inspect backup.snap      snaptool doctor /opt/consul
The exit status is 1 if a check fails, and 2 if the job could not be done.";

/// A pass is bound by hashing, which is serial, well before this.
const MAX_DEFAULT_THREADS: usize = 8;

#[derive(Subcommand)]
enum Command {
    Inspect(inspect::InspectArgs),
    Show(show::ShowArgs),
    Explore(explore::ExploreArgs),
    Verify(verify::VerifyArgs),
    Backups(backups::BackupsArgs),
    Doctor(doctor::DoctorArgs),
    Stale(stale::StaleArgs),
    Prune(prune::PruneArgs),
    Undo(undo::UndoArgs),
    Apply(apply::ApplyArgs),
    Janitor(janitor::JanitorArgs),
    Repair(repair::RepairArgs),
    Recover(recover::RecoverArgs),
    Rescue(rescue::RescueArgs),
    Convert(convert::ConvertArgs),
    Decode(decode::DecodeArgs),
    Diff(diff::DiffArgs),
    Log(log::LogArgs),
    #[command(subcommand)]
    Export(export::ExportCommand),
    Redact(redact::RedactArgs),
    Report(report::ReportArgs),
    #[command(subcommand)]
    Bench(bench::BenchCommand),
    Generate(generate::GenerateArgs),
    #[command(hide = true)]
    Completions(manual::CompletionsArgs),
    #[command(hide = true)]
    Man(manual::ManArgs),
}

impl Cli {
    fn run(self) -> Result<Status> {
        let cores =
            || std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_DEFAULT_THREADS));
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.map_or_else(cores, usize::from))
            .build_global();
        pool.map_err(|error| {
            Error::io("start the worker threads", &io::Error::other(error)).hint("Try --threads 1.")
        })?;
        self.command.run()
    }
}

impl Command {
    fn run(self) -> Result<Status> {
        match self {
            Self::Inspect(args) => args.run(),
            Self::Show(args) => args.run(),
            Self::Explore(args) => args.run(),
            Self::Verify(args) => args.run(),
            Self::Backups(args) => args.run(),
            Self::Decode(args) => args.run(),
            Self::Stale(args) => args.run(),
            Self::Prune(args) => args.run(),
            Self::Undo(args) => args.run(),
            Self::Apply(args) => args.run(),
            Self::Janitor(args) => args.run(),
            Self::Doctor(args) => args.run(),
            Self::Log(args) => args.run(),
            Self::Diff(args) => args.run(),
            Self::Export(command) => command.run(),
            Self::Redact(args) => args.run(),
            Self::Report(args) => args.run(),
            Self::Repair(args) => args.run(),
            Self::Recover(args) => args.run(),
            Self::Rescue(args) => args.run(),
            Self::Convert(args) => args.run(),
            Self::Bench(command) => command.run(),
            Self::Generate(args) => args.run(),
            Self::Completions(args) => args.run(Cli::command()),
            Self::Man(args) => args.run(Cli::command()),
        }
    }
}

/// Runs the command that the process's arguments name, and returns its exit status.
pub fn main() -> ExitCode {
    interrupt::install(console::last_words);
    let outcome = invocation::parse::<Cli>(compat::with_two_dashes(std::env::args_os())).run();
    ExitCode::from(outcome.unwrap_or_else(|error| console::complain(&error)) as u8)
}
