//! The arguments that say what is dead, and what else to remove.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use super::{input, input::ModelArgs, live::LiveArgs};
use crate::{
    base::{error::Result, name_match::Glob, user_file::open_text},
    evidence::{
        clock::{Point, Witness},
        request::{Before, EvidenceRequest},
    },
    product::request::{Criteria, ModelRequest, Names, OldLogins},
};

const BY_AGE: &str = "By age";
const BY_NAME: &str = "By name (each can be repeated)";

fn point(text: &str) -> Result<Point, String> {
    let (index, time) =
        text.split_once('=').ok_or("expected INDEX=TIME, such as 171995=2026-12-24T09:00:00Z")?;
    match (index.trim().parse(), time.trim().parse()) {
        (Ok(index), Ok(time)) => Ok(Point { index, time, source: Witness::Given }),
        (Err(_), _) => Err("INDEX is a raft index, such as 171995".into()),
        (_, Err(_)) => Err("TIME needs a time of day and a zone, such as 2026-12-24T09:00:00Z".into()),
    }
}

#[derive(clap::Args)]
pub(super) struct EvidenceArgs {
    /// What has provably been dead since before this: 24h or 7d before the snapshot, a date
    /// (00:00 UTC) or an RFC 3339 time
    #[arg(long, value_name = "WHEN", help_heading = BY_AGE)]
    deregistered_before: Option<Before>,
    /// What has been dead and unchanged since this raft index or earlier
    #[arg(long, value_name = "N", help_heading = BY_AGE, conflicts_with = "deregistered_before")]
    before_index: Option<u64>,
    /// Older snapshots of this cluster, or folders of them
    #[arg(long, value_name = "PATH", num_args = 1.., help_heading = BY_AGE)]
    history: Vec<PathBuf>,
    /// A raft index that had been reached by a time
    #[arg(long, value_name = "INDEX=TIME", value_parser = point, help_heading = BY_AGE)]
    clock: Vec<Point>,
    /// Interpolate ages that can't be proved, and label them as estimates
    #[arg(long, help_heading = BY_AGE)]
    estimate_age: bool,
    /// A thing must be dead in this many snapshots in a row, this one included
    #[arg(long, value_name = "N", default_value = "1", help_heading = BY_AGE)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    min_observations: u32,
    #[command(flatten)]
    live: LiveArgs,
}

impl ModelArgs {
    pub fn request(&self) -> Result<ModelRequest> {
        Ok(ModelRequest { choice: self.read()?, profile_file: self.profile.clone() })
    }
}

impl EvidenceArgs {
    /// `others` are the command's other inputs, of which one at most may be standard input.
    pub fn request<'a>(&'a self, others: impl IntoIterator<Item = &'a Path>) -> Result<EvidenceRequest> {
        input::only_one_stdin(others.into_iter().chain(self.live.paths().map(PathBuf::as_path)))?;
        Ok(EvidenceRequest {
            before: self.deregistered_before.or(self.before_index.map(Before::Index)),
            is_grace: false,
            inventories: self.live.request(),
            history: self.history.clone(),
            points: self.clock.clone(),
            estimates: self.estimate_age,
            min_observations: self.min_observations,
        })
    }
}

#[derive(clap::Args)]
pub(super) struct Selectors {
    #[command(flatten)]
    evidence: EvidenceArgs,
    /// Go on although most agents have failed, which looks like an outage
    #[arg(long, help_heading = BY_AGE)]
    allow_outage: bool,
    /// A node, with all that is on it
    #[arg(long, value_name = "NAME", help_heading = BY_NAME)]
    node: Vec<OsString>,

    /// One service instance, with its sidecar and their checks
    #[arg(long, value_name = "NODE/ID", help_heading = BY_NAME)]
    instance: Vec<OsString>,

    /// One check
    #[arg(long, value_name = "NODE/ID", help_heading = BY_NAME)]
    check: Vec<OsString>,

    /// All instances of the services that match, with their sidecars
    #[arg(long, value_name = "GLOB", help_heading = BY_NAME)]
    service: Vec<Glob>,

    /// The sessions whose name matches, or is as `inspect` prints it, such as `job-<n>` or `(unnamed)`
    #[arg(long, value_name = "GLOB", help_heading = BY_NAME)]
    session_name: Vec<Glob>,

    /// The sessions of this node. With --session-name, only those that match it too
    #[arg(long, value_name = "NAME", help_heading = BY_NAME)]
    session_node: Vec<OsString>,

    /// The keys that start with this
    #[arg(long, value_name = "PREFIX", help_heading = BY_NAME)]
    kv_prefix: Vec<OsString>,

    /// The login tokens of this auth method that are older than AGE, such as 7d, and name no pod
    #[arg(long, value_name = "METHOD=AGE", help_heading = BY_NAME)]
    logins: Vec<OldLogins>,
    /// Nomad's jobs whose ID or NAMESPACE/ID matches, with their versions, evaluations and allocations
    #[arg(long, value_name = "GLOB", help_heading = BY_NAME)]
    job: Vec<Glob>,
    /// The records whose lines from `snaptool decode` are in this file, or - for standard input
    #[arg(long, value_name = "FILE", help_heading = BY_NAME)]
    records: Vec<PathBuf>,
}

impl Selectors {
    pub fn into_request(self, snapshot: &Path, model: ModelRequest) -> Result<Criteria> {
        let evidence = self.evidence.request(self.records.iter().map(PathBuf::as_path).chain([snapshot]))?;
        let mut names = Names {
            nodes: input::names(self.node),
            instances: input::names(self.instance),
            checks: input::names(self.check),
            services: self.service,
            session_names: self.session_name,
            session_nodes: input::names(self.session_node),
            kv_prefixes: input::names(self.kv_prefix),
            logins: self.logins,
            jobs: self.job,
            ..Names::default()
        };
        names.refuse_empty_prefix()?;
        for path in &self.records {
            names.add_records(path, open_text(path)?)?;
        }
        Ok(Criteria { evidence, names, allows_outage: self.allow_outage, allows_loss: false, model })
    }
}
