//! The arguments that name inventories.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::PathBuf,
};

use clap::ValueEnum;

use super::input;
use crate::{
    archive::source::Source,
    error::{Error, Result},
    inventory::{self, Inventories, Kind, snapshot},
};

const HEADING: &str = "By what is really alive";

#[derive(Clone)]
struct Live {
    kind: Option<Kind>,
    path: PathBuf,
}

fn live(text: &str) -> Result<Live, String> {
    match text.split_once('=').map(|(kind, path)| (Kind::from_str(kind.trim(), true), kind, path)) {
        Some((Ok(kind), _, path)) => Ok(Live { kind: Some(kind), path: path.into() }),
        Some((Err(_), kind, _))
            if !fs::exists(text).unwrap_or(false) && kind.chars().all(char::is_alphanumeric) =>
        {
            Err("KIND is one of pods, allocs, tasks, nodes and services".into())
        }
        _ => Ok(Live { kind: None, path: text.into() }),
    }
}

#[derive(clap::Args)]
pub(super) struct LiveArgs {
    /// An inventory, or - for standard input: kubectl's pods, Nomad's allocations or snapshot, Marathon's tasks or
    /// `consul members`. A plain list needs its KIND: pods, allocs, tasks, nodes or services
    #[arg(long, value_name = "[KIND=]FILE", value_parser = live, allow_hyphen_values = true, help_heading = HEADING)]
    live: Vec<Live>,
    /// The namespace of pods that are listed without one
    #[arg(long, value_name = "NAME", requires = "live", help_heading = HEADING)]
    live_namespace: Option<String>,
    /// The inventories cover every namespace, so one that they don't show has nothing alive
    #[arg(long, requires = "live", help_heading = HEADING)]
    live_complete: bool,
}

impl LiveArgs {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.live.iter().map(|live| &live.path)
    }

    pub fn read(&self) -> Result<Inventories> {
        let read = |Live { kind, path }: &Live| {
            if path.is_dir() {
                return snapshot::read(&Source::open(path)?, *kind);
            }
            let mut bytes = BufReader::new(input::open_bytes(path)?);
            if snapshot::starts_snapshot(bytes.fill_buf().map_err(Error::on("read", path))?) {
                let mut source = Source::from_stream(Box::new(bytes));
                source.path.clone_from(path);
                return snapshot::read(&source, *kind);
            }
            let mut inventory = inventory::read::read(
                path.as_path().into(),
                input::as_text(bytes),
                *kind,
                self.live_namespace.as_deref(),
            )?;
            let metadata =
                fs::metadata(path).ok().filter(|metadata| metadata.is_file() && !input::is_stdin(path));
            inventory.saved = metadata.and_then(|metadata| metadata.modified().ok()?.try_into().ok());
            Ok(inventory)
        };
        Ok(Inventories {
            all: self.live.iter().map(read).collect::<Result<_>>()?,
            is_complete: self.live_complete,
        })
    }
}
