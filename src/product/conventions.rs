//! The plain facts about a product, and the one refusal of what does not apply to it.
use std::{fmt, path::Path};

use jiff::Span;
use serde::Serialize;
use serde_json::Value as Json;

use super::{
    native_inspect::NativeInspect,
    request::{Criteria, OwnerKind},
};
use crate::{
    base::{
        error::{Error, Result},
        hint::{Hint, Setting},
        release::{Release, Target, TargetSource, Version},
    },
    evidence::request::Before,
    format::scan::framing::Framing,
};

/// What sets one product's manners apart. It prints as the product's name, and is that name in lower case in
/// JSON.
pub(crate) struct Conventions {
    pub framing: &'static Framing,
    /// The commands that the product has no use for.
    pub lacked_commands: &'static [CommandName],
    /// Whether a setting of a command applies to the product.
    pub takes: fn(CommandName, Setting) -> bool,
    pub owner_kinds: &'static [OwnerKind],
    /// For how long a thing must have been dead, in a report that was given no evidence.
    pub usual_cutoff_hours: Option<i64>,
    /// Completes "the file names no …", where a target had to be assumed.
    pub unnamed_version: &'static str,
    /// Follows the version that a state names, if that is not its servers'.
    pub version_is_of: &'static str,
    /// The command that restores a file of ours, without the file.
    pub restore_command: &'static str,
    /// How to learn which servers are alive.
    pub members_command: &'static str,
    /// What a redaction leaves in the file.
    pub stays_unredacted: &'static str,
    pub native_inspect: NativeInspect,
    pub api: ApiManual,
    /// How to run the product's server, or `None` if snaptool starts no server of this product.
    pub server: Option<ServerManual>,
}

/// The commands whose settings depend on the product. It prints as it is typed.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum CommandName {
    Convert,
    Decode,
    Diff,
    Doctor,
    Explore,
    Inspect,
    Prune,
    Redact,
    Repair,
    Report,
    Stale,
    Verify,
}

/// How the product's own command reaches a running cluster.
pub(crate) struct ApiManual {
    /// How the names of its variables start, as in `CONSUL_CACERT`.
    pub prefix: &'static str,
    /// The same for those of the address, the token and the login, as in `CONSUL_HTTP_ADDR`.
    pub http_prefix: &'static str,
    pub default_address: &'static str,
    pub token_header: &'static str,
    /// The file in the user's home folder in which a login leaves its token.
    pub saved_token: Option<&'static str>,
    /// The variable, and its value, that turn the check of the server's certificate off.
    pub skips_verification: (&'static str, bool),
    pub snapshot_path: &'static str,
    /// The variable that names another region than the agent's own.
    pub region: Option<&'static str>,
    /// Any server gives its own state if it is asked with `stale`.
    pub serves_stale: bool,
    /// What a token needs for a snapshot.
    pub snapshot_right: &'static str,
}

/// How to start a server that keeps to itself.
pub(crate) struct ServerManual {
    /// The setting that names the program.
    pub setting: Setting,
    /// The raft folder, below the data directory.
    pub raft_folder: &'static str,
    /// The first version that can keep its log in raft-wal, and the first that does so unasked, if any does.
    pub wal_since: Version,
    pub wal_by_default_since: Option<Version>,
    /// The agent's flag for its file of configuration.
    pub config_flag: &'static str,
    pub config: fn(&ServerSetup<'_>) -> Json,
    /// The name that the product expects in a server's certificate.
    pub tls_name: &'static str,
    /// What a server logs once it has loaded its state. `None` if it opens its API on a socket then.
    pub started_line: Option<&'static str>,
}

/// What differs between two throwaway servers. The files are in the server's own folder.
pub(crate) struct ServerSetup<'a> {
    pub release: Release,
    pub leads: bool,
    pub data_dir: &'a Path,
    pub ports: Ports,
    pub gossip_key: &'a str,
}

impl ServerSetup<'_> {
    pub const NODE_NAME: &'static str = "snaptool-bench";
    pub const NODE_ID: &'static str = "736e6170-746f-4f6c-8000-62656e636800";
    /// Unlike a port, a socket reaches into a network namespace and shuts other users out.
    pub const SOCKET: &'static str = "http.sock";
    /// The certificate is its own authority, and the only one that the server trusts.
    pub const CERTIFICATE: &'static str = "server.pem";
    pub const PRIVATE_KEY: &'static str = "server-key.pem";
}

impl Conventions {
    pub fn name(&self) -> &'static str {
        self.framing.name
    }

    /// Refuses a command that the product has no use for, or the first of its settings that does not apply.
    pub fn admit(&self, command: CommandName, settings: &[Setting]) -> Result<()> {
        if self.lacked_commands.contains(&command) {
            return Err(self.lacks(command));
        }
        match settings.iter().find(|&&setting| !(self.takes)(command, setting)) {
            Some(&setting) => Err(Error::invalid(format!("does not apply to a {self} snapshot"))
                .about(setting)
                .hint("Leave it out.")),
            None => Ok(()),
        }
    }

    pub fn lacks(&self, command: CommandName) -> Error {
        Error::unsupported(format!("this is a {self} snapshot, and {command} does not work on {self}'s"))
            .suggest(Hint::UseCommandForAnyProduct)
    }

    /// `Consul 1.7.3`, and how that was chosen. There is no target where all versions have the same rules.
    pub fn describe(&self, target: Option<Target>) -> String {
        let Some(Target { release, source }) = target else {
            return format!("{self}, as far as can be told without its keys");
        };
        match source {
            TargetSource::Given => format!("{self} {release}"),
            TargetSource::Writer => format!("{self} {release}, which wrote the file"),
            TargetSource::Log => format!("{self} {release}, which is the version in the raft log"),
            TargetSource::Assumed => {
                format!("{self} {release}, assumed because the file names no {}", self.unnamed_version)
            }
        }
    }

    /// `Consul 1.7.3`, or the name alone.
    pub fn at(&self, target: Option<Target>) -> String {
        target.map_or_else(|| self.to_string(), |target| format!("{self} {}", target.release))
    }

    /// The same criteria, with the usual cutoff if they have no evidence at all.
    pub fn with_usual_cutoff(&self, criteria: &Criteria) -> Criteria {
        let mut criteria = criteria.clone();
        if criteria.is_empty() {
            criteria.evidence.before =
                self.usual_cutoff_hours.map(|hours| Before::Ago(Span::new().hours(hours)));
        }
        criteria
    }
}

impl fmt::Display for Conventions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Conventions {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.name().to_lowercase())
    }
}

impl fmt::Display for CommandName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Ports {
    pub raft: u16,
    pub gossip: u16,
    pub http: u16,
}
