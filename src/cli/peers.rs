//! `snaptool export peers`

use std::path::PathBuf;

use super::{
    console,
    console::Status,
    export::To,
    input,
    input::{FileArg, Opened},
    live::inventory_file,
};
use crate::{
    base::error::Result,
    commands::export::peers::{Peers, PeersRequest, peers, peers_of_log},
    evidence::inventory::request::{InventoryFile, InventoryRequest},
    product::any::read_inventories,
    render::json,
};

const EXAMPLES: &str = "\
Examples:
  consul members -detailed | snaptool export peers /opt/consul --live -
  snaptool export peers /opt/consul --only-this-server > peers.json
  snaptool export peers backup.snap --without server-2 --without server-3";

/// A peers.json, for a cluster that has lost its quorum
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct PeersArgs {
    #[command(flatten)]
    file: FileArg,
    /// Leave out this server
    #[arg(long, value_name = "NAME|ID|ADDRESS")]
    without: Vec<String>,
    /// Keep only the server whose data directory this is
    #[arg(long, conflicts_with_all = ["live", "healthy_only"])]
    only_this_server: bool,
    /// Leave out the servers that are recorded as failed. It refuses if the rest are still a quorum
    #[arg(long)]
    healthy_only: bool,
    #[command(flatten)]
    to: To,
    /// Keep only the servers that this output of `consul members -detailed` shows alive
    #[arg(long, value_name = "[KIND=]FILE", value_parser = inventory_file, allow_hyphen_values = true)]
    live: Vec<InventoryFile>,
}

impl PeersArgs {
    fn choose(&self) -> Result<Peers> {
        let inventories =
            read_inventories(&InventoryRequest { files: self.live.clone(), ..InventoryRequest::default() })?;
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
        let notes = source.notes();
        // That clears its progress bar.
        drop(source);
        for note in &notes {
            console::tell("note", &note.words());
        }
        Ok(chosen)
    }

    pub fn run(self) -> Result<Status> {
        input::only_one_stdin(
            self.live.iter().map(|list| &list.path).chain([&self.file.path]).map(PathBuf::as_path),
        )?;
        let destination = self.to.destination(&[])?;
        let Peers { peers, warnings } = self.choose()?;
        match destination {
            Some(destination) => destination.write(|out| json::write(&peers, out))?,
            None => console::write_out(|out| json::write(&peers, out))?,
        }
        console::tell("note", STEPS);
        for warning in &warnings {
            console::tell("warning", &warning.words());
        }
        Ok(Status::Fine)
    }
}

pub(crate) const STEPS: &str = "\
To recover with this file:
1. Stop every server, and copy its data directory.
2. Put the same file at <data_dir>/raft/peers.json on each server that it lists. Its user must be able \
to read it.
3. Make sure that raft/peers.info exists beside it, or the server deletes peers.json unread.
4. Start those servers. Each deletes the file once it has used it.
This commits every entry in a server's log, even one that the cluster never agreed on. \
A server that is left out must not start again with its old data.";
