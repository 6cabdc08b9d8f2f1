//! `snaptool backups`

use std::path::PathBuf;

use jiff::Timestamp;

use super::{
    console::{MetricsFormatArg, Status},
    input::ModelArgs,
    values,
};
use crate::{
    base::{
        error::{Error, Result},
        name_match::Glob,
    },
    commands::backups::{BackupsRequest, check, gates::BackupLimits},
    evidence::request::Before,
    format::archive::directory,
    render::backups::prometheus,
};

const EXAMPLES: &str = "\
Examples:
  snaptool backups /backups --max-age 26h --max-shrink 20%
  snaptool backups /backups --match '*.snap' --max-rss 4GiB --format prometheus

It exits 1 if a file is bad or foreign, if there is no backup, or if a limit is
exceeded.";

/// Verify a folder of backups, and watch their age and growth
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct BackupsArgs {
    /// The folder with one cluster's backups. Its subfolders are read too
    folder: PathBuf,
    /// Read only the files whose name matches this, such as '*.snap'
    #[arg(long = "match", value_name = "GLOB")]
    names: Vec<Glob>,
    /// Exit 1 if the newest good backup is older than this, such as 26h or 7d
    #[arg(long, value_name = "DURATION", value_parser = age_in_seconds)]
    max_age: Option<f64>,
    /// Exit 1 if its state has grown by more than this since the backup before it, such as 20%
    #[arg(long, value_name = "SHARE", value_parser = values::share)]
    max_growth: Option<f64>,
    /// Exit 1 if its state has shrunk by more than this since the backup before it
    #[arg(long, value_name = "SHARE", value_parser = values::share)]
    max_shrink: Option<f64>,
    /// Exit 1 if the memory limit that its restore needs is above this, such as 4GiB
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    max_rss: Option<u64>,
    #[command(flatten)]
    model_choice: ModelArgs,
    #[command(flatten)]
    format: MetricsFormatArg,
}

fn age_in_seconds(text: &str) -> Result<f64, String> {
    let (now, before) =
        (Timestamp::now(), text.parse::<Before>().ok().filter(|before| matches!(before, Before::Ago(_))));
    let then = before.ok_or("expected a duration with its unit, such as 26h or 7d")?.time(now);
    Ok(now.duration_since(then.map_err(|error| error.to_string())?.unwrap_or(now)).as_secs_f64())
}

impl BackupsArgs {
    pub fn run(self) -> Result<Status> {
        if self.folder.is_file() || directory::holds_state(&self.folder) {
            let message = format!("{} is not a folder of backups", self.folder.display());
            return Err(
                Error::invalid(message).hint("Name the folder that holds it, or use `snaptool verify`.")
            );
        }
        let backups = check(&BackupsRequest {
            folder: self.folder,
            names: self.names,
            limits: BackupLimits {
                max_age_seconds: self.max_age,
                max_growth: self.max_growth,
                max_shrink: self.max_shrink,
                max_rss: self.max_rss,
            },
            model: self.model_choice.request()?,
            now: Timestamp::now(),
        })?;
        self.format.print(&backups, prometheus::metrics)?;
        Ok(Status::no_if(!backups.ok))
    }
}
