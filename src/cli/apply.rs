//! `snaptool apply`

use std::{
    cell::Cell,
    io::{Read, Write},
    path::PathBuf,
};

use super::{
    console,
    console::{FormatArg, Status},
    output,
};
use crate::{
    base::{
        error::{Error, Result},
        interrupt,
        user_file::{is_stdin, open_text},
        versioned_json::MAX_BYTES,
    },
    commands::{
        apply::{
            apply,
            executor::{ApplyOptions, Executed},
            restore::restore,
        },
        undo::plan::UndoPlan,
    },
    render,
    render::page::Report,
    rewrite::plan::OnlinePlan,
    server::running,
};

const EXAMPLES: &str = "\
Examples:
  snaptool prune backup.snap --live pods.json --plan plan.json
  snaptool apply plan.json
  snaptool apply plan.json --agent-script calls.sh
  snaptool apply plan.json --yes --rate 50

It reaches Consul as the consul command does: by CONSUL_HTTP_ADDR, CONSUL_HTTP_TOKEN, \
CONSUL_HTTP_TOKEN_FILE, CONSUL_CACERT and the other TLS variables. Whatever has changed \
since the snapshot is skipped, so running it again is safe.";

/// Carry out a plan from `prune`, `repair` or `undo` on a running cluster
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct ApplyArgs {
    /// The plan, or - for standard input
    plan: PathBuf,
    /// Really change the cluster. Without it, the cluster is only read
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    rate: RateArg,
    /// Go on although the cluster has other servers than the plan's, as after a restore
    #[arg(long)]
    allow_other_cluster: bool,
    /// Save the calls that live agents need as a shell script
    #[arg(short = 'o', long, value_name = "FILE")]
    agent_script: Option<PathBuf>,
    /// Replace that script if it exists
    #[arg(long, requires = "agent_script")]
    force: bool,
    /// The calls for agents have been made, so remove what the catalog still has on their nodes
    #[arg(long)]
    agent_calls_done: bool,
    #[command(flatten)]
    format: FormatArg,
}

#[derive(clap::Args)]
pub(super) struct RateArg {
    /// The most things to remove or put back in a second
    #[arg(long, value_name = "N", default_value = "200", value_parser = clap::value_parser!(u32).range(1..))]
    pub rate: u32,
}

/// Tells why a run stopped early if it did, and returns its exit status.
pub(super) fn status_after<C>(report: &Executed<C>, has_left_some: bool) -> Status {
    if let Some(error) = &report.error {
        console::tell("error", &format!("stopped early: {}", render::error::describe(error)));
    }
    if interrupt::is_asked_to_stop() {
        Status::Interrupted
    } else if report.has_failed() {
        Status::Failed
    } else {
        Status::no_if(has_left_some)
    }
}

/// The function that moves a bar on by so many of its `total` steps.
fn progress(verb: &str, total: u64) -> impl Fn(u64) + use<> {
    let (bar, done) = (console::steps(verb), Cell::new(0));
    move |more| {
        done.set(done.get() + more);
        bar(done.get(), total);
    }
}

impl ApplyArgs {
    fn options(&self) -> ApplyOptions {
        ApplyOptions {
            is_confirmed: self.yes,
            rate: self.rate.rate,
            allows_other_cluster: self.allow_other_cluster,
            agent_calls_are_done: self.agent_calls_done,
        }
    }

    /// Prints the report, and returns the run's exit status.
    fn conclude<C>(&self, report: &Executed<C>, has_left_some: bool) -> Result<Status>
    where
        Executed<C>: Report,
    {
        self.format.print(report)?;
        Ok(status_after(report, has_left_some))
    }

    fn remove(&self, plan: &OnlinePlan) -> Result<Status> {
        let script =
            self.agent_script.clone().map(|path| output::destination(path, self.force, &[])).transpose()?;
        let verb = if self.yes { "Removing" } else { "Checking" };
        let client = running::consul()?;
        let report = apply(plan, &client, &self.options(), None, &progress(verb, plan.actions.len() as u64))?;
        let status = self.conclude(&report, !report.changes.skipped.is_empty())?;
        if let Some(script) = script {
            script.write(|out| out.write_all(report.changes.agent_script().as_bytes()))?;
        }
        Ok(status)
    }

    fn put_back(&self, plan: &UndoPlan<'_>) -> Result<Status> {
        if self.agent_script.is_some() || self.agent_calls_done {
            return Err(Error::invalid("the plan of an undo has no calls for agents")
                .hint("Leave --agent-script and --agent-calls-done out."));
        }
        let verb = if self.yes { "Putting back" } else { "Checking" };
        let client = running::consul()?;
        let report = restore(plan, &client, &self.options(), &progress(verb, plan.restorations))?;
        self.conclude(&report, !report.changes.conflicts.is_empty())
    }

    /// The text of a plan that can't be read twice. It is cut just past the limit, which its reader names.
    fn piped_plan(&self) -> Result<Option<Vec<u8>>> {
        if self.plan.is_file() && !is_stdin(&self.plan) {
            return Ok(None);
        }
        let mut text = Vec::new();
        let mut limited = open_text(&self.plan)?.take(MAX_BYTES + 1);
        limited.read_to_end(&mut text).map_err(Error::on("read", &self.plan))?;
        Ok(Some(text))
    }

    pub fn run(self) -> Result<Status> {
        let (name, piped) = (self.plan.display().to_string(), self.piped_plan()?);
        let open = || -> Result<Box<dyn Read + '_>> {
            match &piped {
                Some(text) => Ok(Box::new(text.as_slice())),
                None => Ok(Box::new(open_text(&self.plan)?)),
            }
        };
        match UndoPlan::read(&name, &open)? {
            Some(plan) => self.put_back(&plan),
            None => self.remove(&OnlinePlan::read(&name, open()?)?),
        }
    }
}
