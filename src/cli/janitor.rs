//! `snaptool janitor`

use std::{
    env,
    path::{Path, PathBuf},
    time::Duration,
};

use super::{
    apply::{RateArg, status_after},
    console::{MetricsFormatArg, Status},
    input::{self, ModelArgs},
    values,
};
use crate::{
    base::{
        error::{Error, Result},
        user_file::scheme_and_rest,
    },
    commands::{
        apply::executor::ApplyOptions,
        janitor::{JanitorRequest, janitor},
    },
    evidence::{inventory::Covers, owner::is_name},
    product::request::OldLogins,
    render::janitor::prometheus,
    server::{kubernetes::Kubernetes, pushgateway::Pushgateway, running},
};

const EXAMPLES: &str = "\
Examples:
  snaptool janitor
  snaptool janitor --yes --namespace ci --grace 1h
  snaptool janitor --yes --logins ci-jwt=7d --pushgateway http://gateway:9091

It finds Consul as the consul command does, and Kubernetes as kubectl does. It removes only what the list of \
pods shows to be dead, virtual nodes that are empty, and what --logins names.";

fn cluster(text: &str) -> Result<PathBuf, &'static str> {
    match scheme_and_rest(Path::new(text)) {
        Some((scheme, _)) if scheme.eq_ignore_ascii_case("kube") => Ok(text.into()),
        _ => Err("expected kube:// or kube://CONTEXT, since each pod is asked for again before its removal"),
    }
}

/// A namespace that can't exist would make the run do nothing, and say that all is well.
fn namespace(text: &str) -> Result<String, &'static str> {
    let name = text.trim().to_ascii_lowercase();
    if is_name(name.as_bytes(), b"-") { Ok(name) } else { Err("expected the name of a namespace") }
}

/// Remove what dead pods have left in a running cluster
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct JanitorArgs {
    /// Really change the cluster. Without it, the cluster is only read
    #[arg(long)]
    yes: bool,
    /// Spare what is younger than this, or can't be dated. 0s spares nothing
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = values::duration)]
    grace: Duration,
    /// If more dead instances than this still pass their checks, remove none of those, and exit 1
    #[arg(long, value_name = "N", default_value = "100", value_parser = values::count)]
    max_remove: u32,
    /// Remove only what the pods of this Kubernetes namespace have left. It can be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = namespace)]
    namespace: Vec<String>,
    /// Also remove the login tokens of this auth method that are older than AGE, and name no pod
    #[arg(long, value_name = "METHOD=AGE")]
    logins: Vec<OldLogins>,
    /// The folder for its snapshots, one for each cluster [default: $XDG_STATE_HOME/snaptool/janitor]
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// How many snapshots to keep from the runs that removed something
    #[arg(long, value_name = "N", default_value = "10", value_parser = clap::value_parser!(u16).range(1..))]
    keep: u16,
    /// A Kubernetes cluster whose pods register here. It can be repeated
    #[arg(long, value_name = "kube://[CONTEXT]", default_value = "kube://", value_parser = cluster)]
    live: Vec<PathBuf>,
    /// Say `datacenter` if no other cluster registers here. What is on a vanished node then goes too
    #[arg(long, value_enum, value_name = "SCOPE", ignore_case = true)]
    live_covers: Option<Covers>,
    /// The port of the client agents' API [default: that of CONSUL_HTTP_ADDR]
    #[arg(long, value_name = "PORT")]
    agent_port: Option<u16>,
    #[command(flatten)]
    rate: RateArg,
    /// Also send the metrics to this Prometheus Pushgateway
    #[arg(long, value_name = "URL")]
    pushgateway: Option<String>,
    #[command(flatten)]
    model_choice: ModelArgs,
    #[command(flatten)]
    format: MetricsFormatArg,
}

fn default_state() -> Result<PathBuf> {
    let named = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let home = named.or_else(|| Some(env::home_dir()?.join(".local/state")));
    let missing =
        || Error::invalid("there is no home folder to keep snapshots in").hint("Name one with --state.");
    Ok(home.ok_or_else(missing)?.join("snaptool/janitor"))
}

impl JanitorArgs {
    pub fn run(self) -> Result<Status> {
        let gateway = self.pushgateway.as_deref().map(Pushgateway::new).transpose()?;
        let request = JanitorRequest {
            clusters: self.live.iter().map(|name| Kubernetes::connect(name)).collect::<Result<_>>()?,
            covers: self.live_covers.unwrap_or_default(),
            grace: self.grace.try_into().map_err(|_| Error::invalid("that grace is too long"))?,
            max_remove: self.max_remove.into(),
            namespaces: self.namespace,
            logins: self.logins,
            state: self.state.map_or_else(default_state, Ok)?,
            keep: self.keep.into(),
            agent_port: self.agent_port,
            model: self.model_choice.request()?,
            options: ApplyOptions {
                is_confirmed: self.yes,
                rate: self.rate.rate,
                allows_other_cluster: false,
                agent_calls_are_done: false,
            },
        };
        let report = janitor(&request, &running::consul()?, input::open(Path::new("consul://"))?)?;
        self.format.print(&report, prometheus::metrics)?;
        let status = status_after(&report.applied, report.needs_a_person());
        if let Some(gateway) = gateway {
            let datacenter = report.datacenter.clone().unwrap_or_default().to_string();
            gateway.push("snaptool-janitor", &datacenter, &prometheus::metrics(&report))?;
        }
        Ok(status)
    }
}
