//! `snaptool bench restore` and `snaptool bench calibrate`

use std::{path::PathBuf, sync::Arc, time::Duration};

use clap::{ValueEnum, builder::PossibleValue};

use super::{
    console,
    console::{FormatArg, Status},
    input,
    input::DEFAULT_FILE,
    output,
    output::OutputArgs,
    server::{NetworkArg, ServerArgs},
    values,
};
use crate::{
    base::{
        error::{Error, Result},
        user_file::open_text,
    },
    commands::bench::{
        calibrate::calibrate,
        gates::{Baseline, Gates},
        restore::{BenchRequest, benchmark},
    },
    format::archive::source::Source,
    memory::model::ModelChoice,
    product::any::AnyProduct,
    render::{json, junit},
    server::{program::Program, run::Mode},
};

const RESTORE_EXAMPLES: &str = "\
Examples:
  snaptool bench restore backup.snap backup.pruned.snap --runs 3
  snaptool bench restore backup.snap --max-rss 2GiB --junit out.xml
  snaptool bench restore backup.snap --baseline old.json --max-regression 10%
  snaptool bench restore nomad.snap --nomad /usr/bin/nomad";

const CALIBRATE_EXAMPLES: &str = "\
Examples:
  snaptool bench calibrate --consul /usr/bin/consul -o profile.json
  snaptool inspect backup.snap --profile profile.json";

const GATES: &str = "Gates (exit 1)";

/// Measure restores on a real, isolated server
#[derive(clap::Subcommand)]
#[command(
    after_help = "Examples:\n  snaptool bench restore backup.snap\n  snaptool bench calibrate -o profile.json"
)]
pub(super) enum BenchCommand {
    Restore(RestoreArgs),
    Calibrate(CalibrateArgs),
}

impl ValueEnum for Mode {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Boot, Self::Put]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Boot => PossibleValue::new("boot")
                .help("A non-voter starts from the snapshot, as a restarted follower does"),
            Self::Put => PossibleValue::new("put")
                .help("A running leader is sent the snapshot, as by `consul snapshot restore`"),
        })
    }
}

/// Restore snapshots on a throwaway server, and report its memory and time
#[derive(clap::Args)]
#[command(after_help = RESTORE_EXAMPLES)]
pub(super) struct RestoreArgs {
    /// Saved snapshots, state.bin files, snapshot or data directories, or - for standard input
    #[arg(default_value = DEFAULT_FILE, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// How the server gets the snapshot
    #[arg(long, value_enum, default_value = "boot", ignore_case = true)]
    mode: Mode,
    /// Restore each file this often, each time on a fresh server
    #[arg(long, value_name = "N", default_value = "1")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1000))]
    runs: u32,
    #[command(flatten)]
    server: ServerArgs,
    #[command(flatten)]
    network: NetworkArg,
    /// The Nomad program, for Nomad's snapshots [default: the one on PATH]
    #[arg(long, value_name = "PATH", conflicts_with_all = ["consul", "profile"])]
    nomad: Option<PathBuf>,
    /// Predict with this file from `snaptool bench calibrate`
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Replace the JUnit file if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    format: FormatArg,

    /// The highest peak that passes, such as 2GiB
    #[arg(long, value_name = "SIZE", value_parser = values::size, help_heading = GATES)]
    max_rss: Option<u64>,
    /// The longest time that passes, such as 30s
    #[arg(long, value_name = "TIME", value_parser = values::duration, help_heading = GATES)]
    max_time: Option<Duration>,
    /// Compare the peak with this earlier output of --format json
    #[arg(long, value_name = "FILE", help_heading = GATES)]
    baseline: Option<PathBuf>,
    /// How far the peak may rise above the baseline's
    #[arg(long, value_name = "SHARE", default_value = "10%", value_parser = values::share)]
    #[arg(requires = "baseline", help_heading = GATES)]
    max_regression: f64,
}

/// Fit the memory model to a Consul program, in a few minutes
#[derive(clap::Args)]
#[command(after_help = CALIBRATE_EXAMPLES)]
pub(super) struct CalibrateArgs {
    #[command(flatten)]
    output: OutputArgs,
    /// Measure each of some 30 shapes at this many sizes
    #[arg(long, value_name = "N", default_value = "2")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=20))]
    runs: u32,
    #[command(flatten)]
    server: ServerArgs,
    #[command(flatten)]
    format: FormatArg,
}

impl BenchCommand {
    pub fn run(self) -> Result<Status> {
        match self {
            Self::Restore(args) => args.run(),
            Self::Calibrate(args) => args.run(),
        }
    }
}

impl CalibrateArgs {
    fn run(self) -> Result<Status> {
        let limits = self.server.limits()?;
        let program = self.server.find_consul()?;
        let destination = self.output.or_named("profile.json")?.sparing([&program.path])?;
        let calibration = calibrate(&program, &limits, self.runs, &console::steps("Measuring"))?;
        destination.write(|out| json::write(&calibration, out))?;
        let note = format!("Wrote {}. `snaptool inspect --profile` uses it.", destination.name());
        console::tell("note", &note);
        self.format.print(&calibration)?;
        Ok(Status::Fine)
    }
}

impl RestoreArgs {
    /// Unless a flag names a program, the first file decides.
    fn program(&self, first: Option<&Source>) -> Result<Program> {
        let of_file = first.and_then(|file| AnyProduct::open(file).ok()).map(|(product, _)| product);
        let (product, path) = match (&self.nomad, &self.server.consul) {
            (Some(path), _) => (AnyProduct::Nomad, Some(path.as_path())),
            (None, Some(path)) => (AnyProduct::Consul, Some(path.as_path())),
            (None, None) => (
                of_file
                    .filter(|product| product.conventions().server.is_some())
                    .unwrap_or(AnyProduct::Consul),
                None,
            ),
        };
        if self.mode != Mode::Boot && product != AnyProduct::Consul {
            return Err(Error::invalid("--mode put is for Consul")
                .hint(format!("Leave it out: {product} boots from the file.")));
        }
        Ok(self.network.grant(Program::find(product, path)?))
    }

    fn options(&self, program: Program) -> Result<BenchRequest> {
        let limits = self.server.limits()?;
        let baseline = match &self.baseline {
            Some(path) => Some(Baseline::read(&path.display().to_string(), open_text(path)?)?),
            None => None,
        };
        Ok(BenchRequest {
            model_choice: ModelChoice {
                target: Some(program.release),
                profile: self.profile.as_deref().map(input::read_profile).transpose()?,
            },
            gates: Gates {
                max_rss: self.max_rss,
                max_time: self.max_time,
                baseline,
                max_regression: self.max_regression,
            },
            program,
            mode: self.mode,
            runs: self.runs,
            limits,
        })
    }

    fn run(self) -> Result<Status> {
        let mut sources: Vec<Source> = Vec::new();
        for path in &self.files {
            let mut source = input::open(path)?.rereadable()?;
            // One bar covers all the restores.
            source.progress = Arc::new(|_, _| {});
            sources.push(source);
        }
        let options = self.options(self.program(sources.first())?)?;
        let inputs: Vec<&Source> = sources.iter().collect();
        let junit = match self.junit {
            Some(path) => {
                Some(output::destination(path, self.force, &inputs)?.sparing([&options.program.path])?)
            }
            None => None,
        };
        let benchmark = benchmark(&sources, &options, &console::steps("Restoring"))?;
        self.format.print_about(&input::close(sources), &benchmark)?;
        if let Some(junit) = junit {
            junit.write(|out| junit::write(&benchmark, out))?;
        }
        Ok(Status::no_if(!benchmark.ok))
    }
}
