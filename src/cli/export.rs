//! `snaptool export`

use std::{
    ffi::OsString,
    io::{self, BufWriter, IsTerminal, Write},
    path::PathBuf,
};

use super::{
    console::{self, Status, unwritable},
    input::{self, FileArg, Reading},
};
use crate::{
    analysis::export::{Exported, bodies, kv, peers},
    archive::source::Source,
    edit::output::Destination,
    error::Result,
    render::json,
    text::Safe,
};

const RECOVERY: &str = "\
To recover with this file:
1. Stop every server, and copy its data directory.
2. Put the same file at <data_dir>/raft/peers.json on each server that it lists.
3. Make sure that raft/peers.info exists beside it, or the server deletes peers.json unread.
4. Start those servers. Each deletes the file once it has used it.
The risks: every entry in a server's log is committed, even one that the cluster never agreed on. \
A server that is left out must not start again with its old data. Health is as of the snapshot.";

/// Get keys, services, config entries or servers out of a snapshot
#[derive(clap::Subcommand)]
#[command(
    after_help = "Examples:\n  snaptool export kv backup.snap --prefix app/ | consul kv import -\n  snaptool export value backup.snap app/config"
)]
pub(super) enum Command {
    /// Keys and values, as the JSON that `consul kv import` reads
    #[command(after_help = "Examples:\n  snaptool export kv backup.snap --prefix app/ | consul kv import -")]
    Kv {
        #[command(flatten)]
        file: FileArg,
        /// Only keys that start with this
        #[arg(long, value_name = "PREFIX")]
        prefix: Vec<OsString>,
        #[command(flatten)]
        to: To,
    },
    /// The bytes of one value
    #[command(after_help = "Examples:\n  snaptool export value backup.snap app/config > config.json")]
    Value {
        /// The snapshot, in any form
        file: PathBuf,
        /// The key
        key: OsString,
        /// The Enterprise namespace, if several have the key
        #[arg(long, value_name = "NAME")]
        namespace: Option<String>,
        #[command(flatten)]
        reading: Reading,
        #[command(flatten)]
        to: To,
    },
    /// Nodes, instances and checks, one body for /v1/catalog/register on each line
    #[command(
        after_help = "Examples:\n  snaptool export services backup.snap --service web |\n    while read -r body; do\n      curl -X PUT -d \"$body\" localhost:8500/v1/catalog/register\n    done"
    )]
    Services {
        #[command(flatten)]
        file: FileArg,
        /// Only this service, with its sidecars and checks
        #[arg(long, value_name = "NAME")]
        service: Vec<OsString>,
        #[command(flatten)]
        to: To,
    },
    /// Config entries, one for `consul config write` on each line
    #[command(
        after_help = "Examples:\n  snaptool export config backup.snap |\n    while read -r entry; do printf %s \"$entry\" | consul config write -; done"
    )]
    Config {
        #[command(flatten)]
        file: FileArg,
        /// Only this kind, such as service-defaults
        #[arg(long, value_name = "KIND")]
        kind: Option<String>,
        /// Only entries of this name
        #[arg(long, value_name = "NAME")]
        name: Option<String>,
        #[command(flatten)]
        to: To,
    },
    /// A peers.json, for a cluster that has lost its quorum
    #[command(after_help = "Examples:\n  snaptool export peers /opt/consul --healthy-only > peers.json")]
    Peers {
        #[command(flatten)]
        file: FileArg,
        /// Leave out this server
        #[arg(long, value_name = "ID|ADDRESS")]
        without: Vec<String>,
        /// Leave out the servers that had failed, or that the catalog lacks
        #[arg(long)]
        healthy_only: bool,
        #[command(flatten)]
        to: To,
    },
}

#[derive(clap::Args)]
pub(super) struct To {
    /// Write to this file, which only you can read, instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, requires = "output")]
    force: bool,
}

impl To {
    fn run(
        self,
        source: Source,
        export: impl FnOnce(&Source, &mut (dyn Write + Send)) -> Result<Exported>,
    ) -> Result<Status> {
        let exported = match self.output {
            None => console::stream_out(|out| export(&source, out))?,
            Some(path) => {
                let destination = Destination::new(path, self.force, &[&source])?;
                let draft = destination.draft()?;
                let mut out = BufWriter::new(draft.file());
                let exported = export(&source, &mut out)?;
                out.into_inner().map_err(|error| destination.failed()(error.into_error()))?;
                draft.commit().map(|()| Some(exported))?
            }
        };
        let Some(Exported { scanned, warnings }) = exported else { return Ok(Status::Fine) };
        let status = input::report_faults(source, &scanned.integrity);
        warnings.iter().for_each(|warning| console::tell("warning", warning));
        Ok(status)
    }
}

impl Command {
    pub fn run(self) -> Result<Status> {
        match self {
            Self::Kv { file, prefix, to } => to.run(file.open_for_streaming()?, |source, mut out| {
                let mut lead = "[\n ";
                let exported = kv::pairs(source, &input::names(prefix), |pair| {
                    out.write_all(std::mem::replace(&mut lead, ",").as_bytes())
                        .and_then(|()| json::write_line(pair, &mut out))
                        .map_err(unwritable)
                })?;
                writeln!(out, "{}", if lead == "," { "]" } else { "[]" })
                    .map(|()| exported)
                    .map_err(unwritable)
            }),
            Self::Value { file, key, namespace, reading, to } => {
                let is_shown = to.output.is_none() && io::stdout().is_terminal();
                to.run(reading.open(&file)?, |source, out| {
                    let (value, exported) = kv::value(source, key.as_encoded_bytes(), namespace.as_deref())?;
                    let mut lines = value.strip_suffix(b"\n").unwrap_or(&value).split(|&byte| byte == b'\n');
                    if is_shown {
                        lines.try_for_each(|line| writeln!(out, "{}", Safe(line)))
                    } else {
                        out.write_all(&value)
                    }
                    .map(|()| exported)
                    .map_err(unwritable)
                })
            }
            Self::Services { file, service, to } => to.run(file.open_for_streaming()?, |source, mut out| {
                bodies::services(source, &input::names(service), |body| {
                    json::write_line(body, &mut out).map_err(unwritable)
                })
            }),
            Self::Config { file, kind, name, to } => to.run(file.open_for_streaming()?, |source, mut out| {
                bodies::config(source, kind.as_deref(), name.as_deref(), |entry| {
                    json::write_line(entry, &mut out).map_err(unwritable)
                })
            }),
            Self::Peers { file, without, healthy_only, to } => {
                let status = to.run(file.open_with_log()?, |source, mut out| {
                    let (peers, exported) = peers::peers(source, &without, healthy_only)?;
                    json::write(&peers, &mut out).map(|()| exported).map_err(unwritable)
                })?;
                console::tell("note", RECOVERY);
                Ok(status)
            }
        }
    }
}
