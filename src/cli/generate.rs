//! `snaptool generate`

use super::{
    console,
    console::{FormatArg, Status},
    output::OutputArgs,
    server::ProbeArg,
    trial::Trial,
    values::{count, share, size},
};
use crate::{
    base::{
        error::{Error, Result},
        release::Release,
    },
    commands::generate::{generate, spec::Spec},
};

const EXAMPLES: &str = "\
Examples:
  snaptool generate --pods 7700 --upstreams 4 --dead 99% --target 1.12.0
  snaptool generate --vms 2000 --kv 500000 --sessions 1000 -o fleet.snap

The kinds of content mix freely. The same flags give the same bytes.";

/// Make up a snapshot, for capacity planning and benchmarks
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct GenerateArgs {
    #[command(flatten)]
    output: OutputArgs,
    /// Another number gives other names, IDs and values
    #[arg(long, value_name = "N", default_value = "1")]
    seed: u64,
    /// The Consul version that the snapshot names as its writer
    #[arg(long, value_name = "VERSION")]
    target: Option<Release>,
    #[command(flatten)]
    probe: ProbeArg,
    #[command(flatten)]
    format: FormatArg,

    /// Kubernetes pods, each with a service, a sidecar, three checks and a login token
    #[arg(long, value_name = "N", default_value = "0", value_parser = count, help_heading = "Pods")]
    pods: u32,
    /// Upstreams of each sidecar
    #[arg(long, value_name = "N", default_value = "2", value_parser = count, help_heading = "Pods")]
    upstreams: u32,
    /// The share of pods that died days ago and are still registered
    #[arg(long, value_name = "SHARE", default_value = "0%", value_parser = share, help_heading = "Pods")]
    dead: f64,
    /// Service names that the pods share; 0 gives each pod its own
    #[arg(long, value_name = "N", default_value = "1", value_parser = count, help_heading = "Pods")]
    services: u32,
    /// Nodes that the pods run on [default: one for each 300 pods]
    #[arg(long, value_name = "N", value_parser = count, help_heading = "Pods")]
    nodes: Option<u32>,

    /// Machines with an agent, metadata and a coordinate
    #[arg(long, value_name = "N", default_value = "0", value_parser = count, help_heading = "VMs")]
    vms: u32,
    /// Services on each, with one check apiece
    #[arg(long, value_name = "N", default_value = "4", value_parser = count, help_heading = "VMs")]
    services_per_vm: u32,

    /// Keys
    #[arg(long, value_name = "N", default_value = "0", value_parser = count, help_heading = OTHER)]
    kv: u32,
    /// The mean size of a value
    #[arg(long, value_name = "SIZE", default_value = "200", value_parser = size, help_heading = OTHER)]
    value_size: u64,
    /// Sessions with no TTL
    #[arg(long, value_name = "N", default_value = "0", value_parser = count, help_heading = OTHER)]
    sessions: u32,
    /// Tie each session to its node's health, and give it a lock
    #[arg(long, help_heading = OTHER)]
    locks: bool,
    /// Login tokens of pods that have left the catalog
    #[arg(long, value_name = "N", default_value = "0", value_parser = count, help_heading = OTHER)]
    tokens: u32,
}

const OTHER: &str = "Keys, sessions and tokens";

impl GenerateArgs {
    pub fn run(self) -> Result<Status> {
        if [self.pods, self.vms, self.kv, self.sessions, self.tokens] == [0; 5] {
            return Err(Error::invalid("nothing says what to generate")
                .hint("Give --pods, --vms, --kv, --sessions or --tokens."));
        }
        let trial = Trial::new(&self.probe)?;
        let spec = Spec {
            seed: self.seed,
            version: trial.target(self.target)?,
            pods: self.pods.into(),
            pod_services: self.services.into(),
            upstreams: self.upstreams.into(),
            dead: self.dead,
            pod_nodes: self.nodes.unwrap_or(0).into(),
            vms: self.vms.into(),
            services_per_vm: self.services_per_vm.into(),
            keys: self.kv.into(),
            value_bytes: self.value_size,
            sessions: self.sessions.into(),
            sessions_check: self.locks,
            sessions_lock: self.locks,
            login_tokens: self.tokens.into(),
            ..Spec::default()
        };
        let destination = trial.guard(self.output.or_named("generated.snap")?);
        let generated = generate(&spec, &destination, &console::steps("Writing"))?;
        self.format.print(&generated)?;
        trial.tell(true);
        Ok(Status::Fine)
    }
}
