//! Carries a plan out on a running cluster.
//!
//! Nothing goes on the plan's word alone. Each thing is read again, is left alone if it has been
//! written since the snapshot, and is then removed only if it is still as it was read.

mod api;
mod catalog;
pub(crate) mod report;
mod stores;
mod transaction;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Instant,
};

use serde::Deserialize;

use self::{
    api::Api,
    catalog::{Decision, LiveNode},
    report::{Applied, Outcome},
};
use crate::{
    edit::plan::{Action, Cluster, OnlinePlan, Removable},
    error::{Error, Result},
    hint::LiveHint,
    server::client::Client,
    text::Text,
    units::some_of,
};

pub(crate) struct Options {
    pub is_confirmed: bool,
    /// Removals a second.
    pub rate: u32,
    pub allows_other_cluster: bool,
}

/// Fails unless the cluster has the plan's datacenter, and one of its servers.
fn check_cluster(api: &Api<'_>, planned: &Cluster) -> Result<()> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Server {
        #[serde(rename = "ID")]
        id: String,
        #[serde(default)]
        datacenter: String,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Raft {
        servers: Vec<Server>,
    }
    let registered: Vec<Server> =
        api.get("read the servers", "/v1/catalog/service/consul")?.unwrap_or_default();
    // The catalog may still hold the servers of a snapshot that was restored here, so raft is asked
    // too, if the token has the right.
    let servers = match api.get::<Raft>("read the raft configuration", "/v1/operator/raft/configuration") {
        Ok(Some(raft)) => raft.servers.into_iter().map(|server| server.id).collect(),
        Err(error) if registered.is_empty() => return Err(error),
        _ => registered.iter().map(|server| server.id.clone()).collect::<Vec<_>>(),
    };
    let datacenter = registered.iter().map(|server| &server.datacenter).find(|name| !name.is_empty());
    let difference = match (&planned.datacenter, datacenter) {
        (Some(planned), Some(found)) if !planned.0.eq_ignore_ascii_case(found.as_bytes()) => {
            format!("it is datacenter {found}, and the plan is for {planned}")
        }
        _ if planned.servers.is_empty() => "the snapshot named no server to know it by".into(),
        _ if servers
            .iter()
            .any(|id| planned.servers.iter().any(|planned| planned.eq_ignore_ascii_case(id))) =>
        {
            return Ok(());
        }
        _ => format!(
            "its servers are {}, and the plan's were {}",
            some_of(&servers, 3),
            some_of(&planned.servers, 3)
        ),
    };
    Err(Error::invalid(format!("{} is not the plan's cluster: {difference}", api.client.address))
        .suggest(LiveHint::AllowOtherCluster))
}

struct Run<'a> {
    api: Api<'a>,
    index: u64,
    report: Applied,
    /// The owners of which something has stayed.
    in_use: BTreeSet<&'a Text>,
    progress: &'a dyn Fn(u64),
}

fn node_of(action: &Action) -> Option<&str> {
    match &action.target {
        Removable::Instance { node, .. } | Removable::Check { node, .. } | Removable::Node { node } => {
            Some(node)
        }
        _ => None,
    }
}

impl<'a> Run<'a> {
    /// The actions on one node and in one namespace. Instances and checks go first, then the node.
    fn on_node(&mut self, name: &str, actions: &[&'a Action]) -> Result<()> {
        let (of_node, of_parts): (Vec<&Action>, Vec<&Action>) =
            actions.iter().partition(|action| matches!(action.target, Removable::Node { .. }));
        let mut live = None;
        let mut has_kept_part = false;
        for phase in [of_parts, of_node] {
            let Some(first) = phase.first() else { continue };
            if live.is_none() || !self.report.dry_run {
                live = LiveNode::read(&self.api, name, first)?;
            }
            let mut units = Vec::new();
            let mut outcomes: Vec<(&Action, Outcome)> = Vec::new();
            for action in phase {
                match live.as_ref().map_or(Decision::Gone, |live| live.decide(action, self.index)) {
                    Decision::Gone => outcomes.push((action, Outcome::Gone)),
                    Decision::Remove(_) if has_kept_part => {
                        outcomes.push((action, Outcome::Skipped("something on it stays".into())))
                    }
                    Decision::Skip(why) => outcomes.push((action, Outcome::Skipped(why.into()))),
                    Decision::Remove(_) if self.report.dry_run => outcomes.push((action, Outcome::Removed)),
                    Decision::Remove(operations) => units.push((action, operations)),
                }
            }
            let (index, progress) = (self.index, self.progress);
            progress(outcomes.len() as u64);
            let committed = transaction::commit(&mut self.api, &units, |api, action, refusal| {
                let outcome = match refusal {
                    None => Outcome::Removed,
                    // An earlier attempt may have gone through without our hearing of it.
                    Some(why) => match LiveNode::read(api, name, action)?
                        .map_or(Decision::Gone, |live| live.decide(action, index))
                    {
                        Decision::Gone => Outcome::Gone,
                        Decision::Skip(why) => Outcome::Skipped(why.into()),
                        Decision::Remove(_) => Outcome::refused(why),
                    },
                };
                progress(1);
                outcomes.push((action, outcome));
                Ok(())
            });
            for (action, outcome) in outcomes {
                match (&outcome, &mut live) {
                    (Outcome::Removed, Some(live)) => {
                        self.report.add_agent_calls(live.host(), live.agent_calls(action));
                        if let Removable::Instance { id, sidecars, .. } = &action.target {
                            live.forget(&sidecars.iter().chain([id]).collect::<Vec<_>>());
                        }
                    }
                    (Outcome::Skipped(_) | Outcome::Failed(_), _) => {
                        has_kept_part = true;
                        self.in_use.extend(&action.owner);
                    }
                    _ => {}
                }
                self.report.add(&action.target, outcome);
            }
            committed?;
        }
        Ok(())
    }

    fn all(&mut self, actions: &'a [Action]) -> Result<()> {
        let mut by_node = BTreeMap::<_, Vec<&Action>>::new();
        for action in actions {
            // A node's own action has no namespace, and sorts after those of all its namespaces.
            let key =
                node_of(action).map(|node| (&action.partition, node, std::cmp::Reverse(&action.namespace)));
            key.into_iter().for_each(|key| by_node.entry(key).or_default().push(action));
        }
        // Keys come first, because whatever ends a session changes the keys that it had locked.
        self.all_keys(actions)?;
        by_node.iter().try_for_each(|((_, node, _), actions)| self.on_node(node, actions))?;
        self.sessions_and_tokens(actions)
    }
}

/// An error means that nothing was changed. A later failure ends the run, and is in the report.
/// `progress` is told how many more actions have been settled.
pub(crate) fn apply(
    plan: &OnlinePlan,
    client: &Client,
    options: &Options,
    progress: &dyn Fn(u64),
) -> Result<Applied> {
    let api = Api { client, rate: options.rate, next_write: Instant::now() };
    if !options.allows_other_cluster {
        check_cluster(&api, &plan.cluster)?;
    }
    let report = Applied::new(client.address.clone(), !options.is_confirmed);
    let mut run = Run { api, index: plan.index, report, in_use: BTreeSet::new(), progress };
    run.report.error = run.all(&plan.actions).err().map(|error| error.to_string());
    Ok(run.report)
}
