//! `snaptool bench restore` and `snaptool bench calibrate`

use std::{path::PathBuf, sync::Arc, time::Duration};

use super::{
    console::{self, FormatArg, Status},
    input::{self, DEFAULT_FILE, Reading},
    output::OutputArgs,
    values,
};
use crate::{
    analysis::memory::model::ModelChoice,
    archive::source::Source,
    bench::{
        calibrate::calibrate,
        gates::{Baseline, Gates},
        restore::{Options, benchmark},
    },
    edit::output::Destination,
    error::Result,
    render::{json, junit},
    server::{
        binary::Binary,
        run::{Limits, Mode},
        system,
    },
};

const RESTORE_EXAMPLES: &str = "\
Examples:
  snaptool bench restore backup.snap backup.pruned.snap --runs 3
  snaptool bench restore backup.snap --max-rss 2GiB --junit out.xml
  snaptool bench restore backup.snap --baseline old.json --max-regression 10%";

const CALIBRATE_EXAMPLES: &str = "\
Examples:
  snaptool bench calibrate --consul /usr/bin/consul -o profile.json
  snaptool inspect backup.snap --profile profile.json";

const GATES: &str = "Gates (exit 1)";

/// Measure restores on a real, isolated Consul server
#[derive(clap::Subcommand)]
#[command(
    after_help = "Examples:\n  snaptool bench restore backup.snap\n  snaptool bench calibrate -o profile.json"
)]
pub(super) enum Command {
    Restore(RestoreArgs),
    Calibrate(CalibrateArgs),
}

#[derive(clap::Args)]
struct ServerArgs {
    /// The Consul program [default: the one on PATH]
    #[arg(long, value_name = "PATH")]
    consul: Option<PathBuf>,
    /// Stop a server that takes more memory than this [default: 80% of what is available]
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    kill_above: Option<u64>,
    /// Stop a restore that takes longer than this
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = values::duration)]
    timeout: Duration,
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
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u32).range(1..=1000))]
    runs: u32,
    #[command(flatten)]
    server: ServerArgs,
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
    #[command(flatten)]
    reading: Reading,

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
    #[arg(long, value_name = "SHARE", default_value = "10%", value_parser = values::share, requires = "baseline", help_heading = GATES)]
    max_regression: f64,
}

/// Fit the memory model to a Consul program, in a few minutes
#[derive(clap::Args)]
#[command(after_help = CALIBRATE_EXAMPLES)]
pub(super) struct CalibrateArgs {
    #[command(flatten)]
    output: OutputArgs,
    /// Measure each of some 30 shapes at this many sizes
    #[arg(long, value_name = "N", default_value = "2", value_parser = clap::value_parser!(u32).range(1..=20))]
    runs: u32,
    #[command(flatten)]
    server: ServerArgs,
    #[command(flatten)]
    format: FormatArg,
}

impl ServerArgs {
    fn find(&self) -> Result<(Binary, Limits)> {
        let safe = system::available_memory()? / 5 * 4;
        Ok((
            Binary::find(self.consul.as_deref())?,
            Limits { kill_above: self.kill_above.unwrap_or(safe), timeout: self.timeout },
        ))
    }
}

impl Command {
    pub fn run(self) -> Result<Status> {
        match self {
            Self::Restore(args) => args.run(),
            Self::Calibrate(args) => {
                let ((binary, limits), destination) =
                    (args.server.find()?, args.output.or_named("profile.json")?);
                let calibration = calibrate(&binary, &limits, args.runs, &console::steps("Measuring"))?;
                destination.write(|out| json::write(&calibration, out))?;
                console::tell(
                    "note",
                    &format!("Wrote {}. `snaptool inspect --profile` uses it.", destination.name()),
                );
                args.format.print(&calibration).map(|()| Status::Fine)
            }
        }
    }
}

impl RestoreArgs {
    fn run(self) -> Result<Status> {
        let (binary, limits) = self.server.find()?;
        let baseline = self
            .baseline
            .map(|path| Baseline::read(&path.display().to_string(), input::open_text(&path)?))
            .transpose()?;
        let options = Options {
            model_choice: ModelChoice {
                target: Some(binary.release),
                profile: self.profile.as_deref().map(input::read_profile).transpose()?,
            },
            gates: Gates {
                max_rss: self.max_rss,
                max_time: self.max_time,
                baseline,
                max_regression: self.max_regression,
            },
            binary,
            mode: self.mode,
            runs: self.runs,
            limits,
        };
        let mut sources: Vec<Source> =
            self.files.iter().map(|path| self.reading.open(path)).collect::<Result<_>>()?;
        sources.iter_mut().for_each(|source| source.progress = Arc::new(|_, _| {}));
        let junit = self
            .junit
            .map(|path| Destination::new(path, self.force, &sources.iter().collect::<Vec<_>>()))
            .transpose()?;
        let benchmark = benchmark(&sources, &options, &console::steps("Restoring"))?;
        self.format.print(&benchmark)?;
        junit.map_or(Ok(()), |junit| junit.write(|out| junit::write(&benchmark, out)))?;
        Ok(Status::no_if(!benchmark.ok))
    }
}
