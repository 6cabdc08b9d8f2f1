//! `snaptool rescue`

use std::{io::Write, path::PathBuf};

use super::{
    console::{FormatArg, Status},
    input,
    input::{MemoryLimitArg, ModelArgs},
    output,
    selectors::Selectors,
};
use crate::{
    base::error::{Error, Result},
    commands::rescue::{RescueRequest, Rescued, rescue, rollback::roll_back},
    format::archive::source::Source,
    product::removal::Pruned,
    render::rescue::RescueReport,
    rewrite::destination::Destination,
};

const EXAMPLES: &str = "\
Examples:
  snaptool rescue server0 server1 server2 --live pods.json --live-covers cluster
  snaptool rescue server0 server1 server2 --deregistered-before 24h --yes
  snaptool rescue /opt/consul --deregistered-before 24h -o rescued.snap
  snaptool rescue /opt/consul --install rescued.snap --yes
  snaptool rescue /opt/consul --rollback --yes

Stop every server for good first. Each gets the same snapshot and keeps the later entries of its log. \
Whatever those entries need is spared. What is replaced goes to before-rescue in the data directory.";

/// Bring stopped servers back in place, with a smaller state and every write
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct RescueArgs {
    /// The data directories of stopped servers
    #[arg(required = true, value_name = "DIR")]
    directories: Vec<PathBuf>,
    /// Really change the directories. Without it, they are only read
    #[arg(long)]
    yes: bool,
    /// Only make the state, for --install on each server
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["yes", "install", "rollback"])]
    output: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, requires = "output")]
    force: bool,
    /// Install this snapshot: one from -o, recover, repair or undo, or a backup
    #[arg(long, value_name = "FILE", conflicts_with = "rollback")]
    install: Option<PathBuf>,
    /// Put the directories back as they were before the last rescue
    #[arg(long)]
    rollback: bool,
    /// Go on although writes are lost, or a repair drops data
    #[arg(long)]
    allow_loss: bool,
    #[command(flatten)]
    limit: MemoryLimitArg,
    #[command(flatten)]
    model_choice: ModelArgs,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    selectors: Selectors,
}

/// Writes the calls for live agents beside the output, or else into the first folder that was set aside.
fn write_agent_script(rescued: &Rescued, beside_output: Option<Destination>) -> Result<Option<PathBuf>> {
    let has_calls = |pruned: &&Pruned| !pruned.agent_calls.is_empty() && !rescued.dry_run;
    let Some(pruned) = rescued.pruned.as_ref().filter(has_calls) else { return Ok(None) };
    let script = match (beside_output, rescued.servers.iter().find_map(|server| server.set_aside.as_ref())) {
        (Some(script), _) => script,
        (None, Some(aside)) => Destination::new(aside.join("agents.sh"), false, &[])?,
        (None, None) => return Ok(None),
    };
    script.write(|out| out.write_all(pruned.agent_script().as_bytes()))?;
    Ok(Some(script.path))
}

impl RescueArgs {
    pub fn run(self) -> Result<Status> {
        let file = self.install.as_deref();
        let mut criteria = self
            .selectors
            .into_request(file.unwrap_or(&self.directories[0]), self.model_choice.request()?)?;
        criteria.allows_loss = self.allow_loss;
        if !criteria.is_empty() && (self.rollback || file.is_some()) {
            return Err(Error::invalid("--install and --rollback remove nothing, so they take no selector")
                .hint("Leave the selectors out."));
        }
        if self.rollback {
            self.format.print(&roll_back(&self.directories, self.yes, self.allow_loss)?)?;
            return Ok(Status::Fine);
        }
        let beside = |ending: &str| {
            let mut path = self.output.clone()?.into_os_string();
            path.push(ending);
            Some(output::destination(path.into(), self.force, &[]))
        };
        let (output, script) = (beside("").transpose()?, beside(".agents.sh").transpose()?);
        let request = RescueRequest {
            directories: self.directories,
            criteria,
            limit: self.limit.read(true),
            is_confirmed: self.yes,
            output: output.as_ref(),
            open: &|path| input::open(path).and_then(Source::require_latest),
        };
        let rescued = rescue(&request, file)?;
        let agent_script = write_agent_script(&rescued, script)?;
        self.format.print(&RescueReport { rescued, agent_script })?;
        Ok(Status::Fine)
    }
}
