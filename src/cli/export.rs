//! `snaptool export`

use std::{
    ffi::OsString,
    io,
    io::{BufWriter, IsTerminal, Write},
    path::PathBuf,
};

use clap::builder::PossibleValuesParser;

use super::{
    console,
    console::{Status, unwritable},
    input,
    input::FileArg,
    output,
};
use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding},
        hint::Hint,
        text::Safe,
    },
    commands::export::{Exported, acl, bodies, kv},
    format::archive::source::Source,
    render::{apply::calls, json},
    rewrite::destination::Destination,
};

const EXAMPLES: &str = "\
Examples:
  snaptool export kv backup.snap --prefix app/ | consul kv import -
  snaptool export value backup.snap app/config";

const KV_EXAMPLES: &str = "\
Examples:
  snaptool export kv backup.snap --prefix app/ | consul kv import -";

const VALUE_EXAMPLES: &str = "\
Examples:
  snaptool export value backup.snap app/config > config.json";

const SERVICES_EXAMPLES: &str = "\
Examples:
  snaptool export services backup.snap --service web |
    while read -r body; do
      curl --noproxy '*' -X PUT -d \"$body\" localhost:8500/v1/catalog/register
    done";

const CONFIG_EXAMPLES: &str = "\
Examples:
  snaptool export config backup.snap |
    while read -r entry; do printf %s \"$entry\" | consul config write -; done";

const VIRTUAL_IPS_EXAMPLES: &str = "\
Examples:
  snaptool export virtual-ips backup.snap | sh

The script needs curl, and reaches the cluster by CONSUL_HTTP_ADDR and the like.";

const ACL_EXAMPLES: &str = "\
Examples:
  for kind in policy role auth-method binding-rule token; do
    snaptool export acl backup.snap --kind $kind | while read -r body; do
      printf %s \"$body\" | curl -sS --noproxy '*' -X PUT --data-binary @- \\
        -H \"X-Consul-Token: $CONSUL_HTTP_TOKEN\" $CONSUL_HTTP_ADDR/v1/acl/$kind
    done
  done

Tokens keep their accessors and secrets. Policies and roles get new IDs, so links go by name.";

/// Get keys, services, config, ACLs or servers out of a snapshot
#[derive(clap::Subcommand)]
#[command(after_help = EXAMPLES)]
pub(super) enum ExportCommand {
    /// Keys and values, as the JSON that `consul kv import` reads
    #[command(after_help = KV_EXAMPLES)]
    Kv {
        #[command(flatten)]
        file: FileArg,
        /// Only keys that start with this
        #[arg(long, value_name = "PREFIX")]
        prefix: Vec<OsString>,
        #[command(flatten)]
        to: Delivery,
    },
    /// The bytes of one value
    #[command(after_help = VALUE_EXAMPLES)]
    Value {
        /// The snapshot, in any form
        file: PathBuf,
        /// The key
        key: OsString,
        /// The Enterprise namespace, if several have the key
        #[arg(long, value_name = "NAME")]
        namespace: Option<String>,
        #[command(flatten)]
        to: Delivery,
    },
    /// Nodes, instances and checks, one body for /v1/catalog/register on each line
    #[command(after_help = SERVICES_EXAMPLES)]
    Services {
        #[command(flatten)]
        file: FileArg,
        /// Only this service, with its sidecars and checks
        #[arg(long, value_name = "NAME")]
        service: Vec<OsString>,
        #[command(flatten)]
        to: Delivery,
    },
    /// Config entries, one for `consul config write` on each line
    #[command(after_help = CONFIG_EXAMPLES)]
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
        to: Delivery,
    },
    /// Policies, roles, auth methods, binding rules and tokens, one on each line
    #[command(after_help = ACL_EXAMPLES)]
    Acl {
        #[command(flatten)]
        file: FileArg,
        /// Only this kind, as bodies for /v1/acl/KIND. Without it, each line has a "kind" and a "body"
        #[arg(long, value_name = "KIND")]
        #[arg(value_parser = PossibleValuesParser::new(acl::KINDS.map(|(name, _)| name)))]
        kind: Option<String>,
        #[command(flatten)]
        to: Delivery,
    },
    /// Manual virtual IPs, which a restore drops, as a script that assigns them
    #[command(after_help = VIRTUAL_IPS_EXAMPLES)]
    VirtualIps {
        #[command(flatten)]
        file: FileArg,
        #[command(flatten)]
        to: Delivery,
    },
    Peers(super::peers::PeersArgs),
}

#[derive(clap::Args)]
pub(super) struct To {
    /// Write to this file, which only you can read, instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, requires = "output")]
    pub force: bool,
}

#[derive(clap::Args)]
pub(super) struct Delivery {
    #[command(flatten)]
    to: To,
    /// Export what there is, even if the file is damaged or something must be left out
    #[arg(long)]
    allow_loss: bool,
}

fn require_no_loss(Exported { scanned, omissions }: &Exported) -> Result<()> {
    let mut losses: Vec<String> = scanned.integrity.damage().map(|fault| format!("{fault}.")).collect();
    losses.extend(omissions.iter().filter(|omission| omission.code == Code::DataLeftOut).map(Finding::words));
    if losses.is_empty() {
        return Ok(());
    }
    Err(Error::harmful("the export would be incomplete").hint(losses.join("\n")).suggest(Hint::ACCEPT_LOSS))
}

impl Delivery {
    /// The output may be piped into an import, so a first pass makes sure that all of it can be written.
    fn run(
        self,
        source: Source,
        export: impl Fn(&Source, &mut (dyn Write + Send)) -> Result<Exported>,
    ) -> Result<Status> {
        let source = source.require_latest()?.rereadable()?;
        let destination = self.to.destination(&[&source])?;
        if !self.allow_loss {
            require_no_loss(&export(&source, &mut io::sink())?)?;
        }
        let exported = match destination {
            None => console::stream_out(|out| export(&source, out))?,
            Some(destination) => {
                let draft = destination.draft()?;
                let mut out = BufWriter::new(draft.file());
                let exported = export(&source, &mut out)?;
                out.into_inner().map_err(|error| destination.failed()(error.into_error()))?;
                draft.commit().map(|()| Some(exported))?
            }
        };
        let Some(Exported { scanned, omissions }) = exported else { return Ok(Status::Fine) };
        let status = input::report_faults(source, &scanned.integrity);
        for omission in &omissions {
            console::tell("warning", &omission.words());
        }
        Ok(status)
    }
}

fn write_pairs(source: &Source, prefixes: &[Vec<u8>], mut out: &mut (dyn Write + Send)) -> Result<Exported> {
    let mut is_first = true;
    let exported = kv::pairs(source, prefixes, |pair| {
        out.write_all(if is_first { b"[\n " } else { b"," }).map_err(unwritable)?;
        is_first = false;
        json::write_line(pair, &mut out).map_err(unwritable)
    })?;
    writeln!(out, "{}", if is_first { "[]" } else { "]" }).map_err(unwritable)?;
    Ok(exported)
}

fn write_acl(source: &Source, wanted: Option<&str>, mut out: &mut (dyn Write + Send)) -> Result<Exported> {
    acl::bodies(source, wanted, |kind, body| {
        let written = match wanted {
            Some(_) => json::write_line(body, &mut out),
            None => json::write_line(&serde_json::json!({"kind": kind, "body": body}), &mut out),
        };
        written.map_err(unwritable)
    })
}

/// A terminal gets the value as text that it won't act on.
fn write_value(value: &[u8], is_terminal: bool, out: &mut dyn Write) -> io::Result<()> {
    if !is_terminal {
        return out.write_all(value);
    }
    for line in value.strip_suffix(b"\n").unwrap_or(value).split(|&byte| byte == b'\n') {
        writeln!(out, "{}", Safe(line))?;
    }
    Ok(())
}

impl ExportCommand {
    pub fn run(self) -> Result<Status> {
        match self {
            Self::Kv { file, prefix, to } => to.run(file.open_for_streaming()?, |source, out| {
                write_pairs(source, &input::names(prefix.clone()), out)
            }),
            Self::Value { file, key, namespace, to } => {
                let is_terminal = to.to.output.is_none() && io::stdout().is_terminal();
                to.run(input::open(&file)?, |source, out| {
                    let (value, exported) = kv::value(source, key.as_encoded_bytes(), namespace.as_deref())?;
                    write_value(&value, is_terminal, out).map_err(unwritable)?;
                    Ok(exported)
                })
            }
            Self::Services { file, service, to } => to.run(file.open_for_streaming()?, |source, mut out| {
                bodies::services(source, &input::names(service.clone()), |body| {
                    json::write_line(body, &mut out).map_err(unwritable)
                })
            }),
            Self::Config { file, kind, name, to } => to.run(file.open_for_streaming()?, |source, mut out| {
                bodies::config(source, kind.as_deref(), name.as_deref(), |entry| {
                    json::write_line(entry, &mut out).map_err(unwritable)
                })
            }),
            Self::Acl { file, kind, to } => {
                to.run(file.open_for_streaming()?, |source, out| write_acl(source, kind.as_deref(), out))
            }
            Self::VirtualIps { file, to } => to.run(file.open_for_streaming()?, |source, out| {
                out.write_all(calls::CONSUL_PUT.as_bytes()).map_err(unwritable)?;
                bodies::manual_ips(source, |scope, body| {
                    writeln!(out, "{}", calls::assign_manual_ips(scope, body)).map_err(unwritable)
                })
            }),
            Self::Peers(args) => args.run(),
        }
    }
}

impl To {
    pub fn destination(&self, inputs: &[&Source]) -> Result<Option<Destination>> {
        self.output.clone().map(|path| output::destination(path, self.force, inputs)).transpose()
    }
}
