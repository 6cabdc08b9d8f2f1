//! `snaptool export peers`

use std::path::PathBuf;

use super::{
    console,
    console::Status,
    export::To,
    input,
    input::{FileArg, Opened},
    live::LiveArgs,
};
use crate::{
    base::error::Result,
    commands::export::peers::{Peers, PeersRequest, peers, peers_of_log},
    render,
    render::{json, log::describe_source_note},
    rewrite::destination::Destination,
};

const EXAMPLES: &str = "\
Examples:
  consul members | snaptool export peers /opt/consul --live - > peers.json
  snaptool export peers /opt/consul --only-this-server > peers.json
  snaptool export peers backup.snap --without server-2 --without server-3";

const LIVE_HELP: &str = "Keep only the servers that this output of `consul members` shows alive";

/// A peers.json, for a cluster that has lost its quorum
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("live", |arg| arg.help(LIVE_HELP)))]
#[command(mut_arg("live_namespace", |arg| arg.hide(true)), mut_arg("live_covers", |arg| arg.hide(true)))]
pub(super) struct PeersArgs {
    #[command(flatten)]
    file: FileArg,
    /// Leave out this server
    #[arg(long, value_name = "NAME|ID|ADDRESS")]
    without: Vec<String>,
    /// Keep only the server whose data directory this is
    #[arg(long, conflicts_with_all = ["live", "healthy_only"])]
    only_this_server: bool,
    /// Leave out the servers that are recorded as failed. It refuses if that explains no lost quorum
    #[arg(long)]
    healthy_only: bool,
    #[command(flatten)]
    to: To,
    #[command(flatten)]
    live: LiveArgs,
}

impl PeersArgs {
    fn choose(&self) -> Result<Peers> {
        let inventories = self.live.request().read()?;
        let request = PeersRequest {
            without: &self.without,
            inventories: &inventories,
            only_healthy: self.healthy_only,
            only_own: self.only_this_server,
        };
        let source = match self.file.open_snapshot_or_log()? {
            Opened::Snapshot(source) => source,
            Opened::LogAlone(directory) => return peers_of_log(&directory, &request),
        };
        let chosen = peers(&source, &request)?;
        let notes = source.source_notes.clone();
        // That clears its progress bar.
        drop(source);
        for note in &notes {
            console::tell("note", &describe_source_note(note));
        }
        Ok(chosen)
    }

    pub fn run(self) -> Result<Status> {
        let inputs: Vec<&PathBuf> = self.live.paths().chain([&self.file.path]).collect();
        input::only_one_stdin(inputs.iter().map(|path| path.as_path()))?;
        let destination = match &self.to.output {
            Some(path) => Some(Destination::new(path.clone(), self.to.force, &[])?.sparing(inputs)?),
            None => None,
        };
        let Peers { peers, warnings } = self.choose()?;
        match destination {
            Some(destination) => destination.write(|out| json::write(&peers, out))?,
            None => console::write_out(|out| json::write(&peers, out))?,
        }
        console::tell("note", render::log::peers::STEPS);
        for warning in &warnings {
            console::tell("warning", &render::log::peers::describe(warning));
        }
        Ok(Status::Fine)
    }
}
