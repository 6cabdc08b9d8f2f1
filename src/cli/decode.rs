//! `snaptool decode`

use std::{
    ffi::OsString,
    io::{self, BufWriter, IsTerminal, Write},
    sync::Arc,
};

use super::{
    console::{self, Status},
    input::{self, FileArg},
};
use crate::{
    analysis::decode::{Filter, Kind},
    error::{Error, Result},
    product::consul::present::Secrets,
    render,
};

const EXAMPLES: &str = "\
Examples:
  snaptool decode backup.snap --service web | jq .data.Node
  snaptool decode backup.snap --prefix app/ --show-secrets
  snaptool decode backup.snap --type token | jq -c 'select(.data.Local)' > old.jsonl

Each filter can be given several times. A record must pass every kind of filter given.";

/// Print each record as a line of JSON
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    file: FileArg,

    /// Only this type: a name from `inspect`, a number, or node, service, sidecar, check
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    kinds: Vec<Kind>,

    /// Only this node, with its services, checks, sessions and coordinates
    #[arg(long, value_name = "NAME")]
    node: Vec<OsString>,

    /// Only this service, with its sidecars, checks and config entries
    #[arg(long, value_name = "NAME")]
    service: Vec<OsString>,

    /// Only KV entries and tombstones whose key starts with this
    #[arg(long, value_name = "PREFIX")]
    prefix: Vec<OsString>,

    /// Print tokens, keys, KV values, check output and the like instead of <masked>
    #[arg(long)]
    show_secrets: bool,

    /// Accepted for the sake of scripts: the output is always JSON lines
    #[arg(long, hide = true, value_parser = ["json"])]
    format: Option<String>,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let mut source = self.file.open()?;
        if io::stdout().is_terminal() {
            // A bar would be drawn through the lines.
            source.progress = Arc::new(|_, _| {});
        }
        let filter = Filter {
            kinds: self.kinds,
            nodes: input::names(self.node),
            services: input::names(self.service),
            prefixes: input::names(self.prefix),
        };
        let secrets = if self.show_secrets { Secrets::Shown } else { Secrets::Masked };
        let mut out = BufWriter::with_capacity(256 << 10, io::stdout().lock());
        let outcome = render::decode::write(&source, &filter, secrets, &mut out).and_then(|scanned| {
            out.flush().map(|()| scanned).map_err(|error| Error::io("write the output", &error))
        });
        let notes = std::mem::take(&mut source.notes);
        drop(source);
        match outcome {
            Err(error) if console::is_closed_pipe(&error) => Ok(Status::Fine),
            outcome => Ok(input::report_faults(&notes, &outcome?.integrity)),
        }
    }
}
