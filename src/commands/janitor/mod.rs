//! Keeps a running cluster free of what its dead pods leave: a snapshot, a list of pods, a plan, and `apply`.

pub(crate) mod report;
mod saved;

use std::path::PathBuf;

use jiff::{SignedDuration, Span, Timestamp};

use self::{
    report::{Dead, JanitorReport, UNLISTED},
    saved::StateFolder,
};
use super::{
    apply::{Unattended, apply, executor::ApplyOptions, report::Skip},
    doctor::restart::NextRestart,
};
use crate::{
    base::{
        error::{Error, Result},
        finding::Code,
        hint::Hint,
    },
    evidence::{
        inventory::{Covers, Inventories, InventoryFile, InventoryRequest},
        owner::Pod,
        request::{Before, EvidenceRequest},
        verdict::Evidence,
    },
    format::archive::source::Source,
    product::{
        any::{AnyProduct, open_consul},
        removal::{Removal, RemovalRequest},
        request::{Criteria, ModelRequest, Names, OldLogins},
        staleness::Listing,
    },
    rewrite::plan::Action,
    server::{client::Client, kubernetes::Kubernetes},
};

/// The warnings of a prune that hold for the janitor too.
const WARNINGS: [Code; 5] = [
    Code::MaybeOtherCluster,
    Code::HistoryUnused,
    Code::InconsistentClock,
    Code::LoginsOfPodsStay,
    Code::VersionUnknown,
];

pub(crate) struct JanitorRequest {
    /// Each Kubernetes cluster that registers its pods here.
    pub clusters: Vec<Kubernetes>,
    pub covers: Covers,
    pub grace: SignedDuration,
    pub max_remove: u64,
    /// Kubernetes' namespaces, or none for all.
    pub namespaces: Vec<String>,
    pub logins: Vec<OldLogins>,
    pub state: PathBuf,
    /// How many snapshots stay of the runs that removed something.
    pub keep: usize,
    pub agent_port: Option<u16>,
    pub model: ModelRequest,
    pub options: ApplyOptions,
}

impl JanitorRequest {
    /// A failing check alone is no evidence here: nobody watches, and its service may not be a pod's.
    fn criteria(&self, history: Vec<PathBuf>) -> Result<Criteria> {
        let span = Span::try_from(self.grace).map_err(|_| Error::invalid("that grace is too long"))?;
        let before = (!self.grace.is_zero()).then_some(Before::Ago(span));
        let list =
            |cluster: &Kubernetes| InventoryFile { path: cluster.name.clone(), ..InventoryFile::default() };
        let files = self.clusters.iter().map(list).collect();
        let inventories = InventoryRequest { files, namespace: None, covers: self.covers };
        Ok(Criteria {
            evidence: EvidenceRequest {
                before,
                is_grace: true,
                inventories,
                history,
                ..EvidenceRequest::default()
            },
            names: Names { logins: self.logins.clone(), ..Names::default() },
            allows_outage: true,
            allows_loss: false,
            model: self.model.clone(),
        })
    }

    fn list_pods(&self) -> Result<Inventories> {
        let mut all = Vec::new();
        for cluster in &self.clusters {
            all.push(cluster.pods()?.covering(self.covers));
        }
        Ok(Inventories { all })
    }

    /// A node is in no namespace, so a run that is narrowed leaves the nodes.
    fn is_in_reach(&self, action: &Action) -> bool {
        let is_named = |pod: Pod<'_>| self.namespaces.iter().any(|name| name.as_bytes() == pod.namespace);
        self.namespaces.is_empty() || action.reason == Evidence::Named || pod_of(action).is_some_and(is_named)
    }

    /// Asks each cluster again. The pod that replaced the dead one was known to the judge already.
    fn has_started_since(&self, action: &Action, pod: Pod<'_>, lists: &Inventories) -> Result<bool> {
        for (cluster, list) in self.clusters.iter().zip(&lists.all) {
            let Some(now) = cluster.pod(pod)?.filter(|now| !now.has_ended) else { continue };
            if action.reason == Evidence::NotListed || !list.has_pod(Pod { uid: now.uid.as_bytes(), ..pod }) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn pod_of(action: &Action) -> Option<Pod<'_>> {
    Pod::from_label(action.owner.as_ref()?)
}

/// Makes one run. `live` is the snapshot that the cluster is sending.
pub(crate) fn janitor(request: &JanitorRequest, client: &Client, live: Source) -> Result<JanitorReport> {
    let folder = StateFolder(&request.state);
    folder.create()?;
    let mut saved = folder.save(&live)?;
    drop(live);
    let criteria = request.criteria(folder.thin_out(saved, request.grace, request.keep)?)?;
    let source = Source::open(&folder.path_of(saved))?;
    let inventories = request.list_pods()?;

    let removal = RemovalRequest {
        later: None,
        criteria: &criteria,
        inventories: &inventories,
        listing: Listing::Owners,
        is_plan: true,
    };
    let Removal { report: mut pruned, plan, weight, servers, .. } =
        AnyProduct::Consul.remove(&source, open_consul(&source)?, &removal)?;
    let mut plan = plan.ok_or_else(|| Error::invalid("no plan was made").suggest(Hint::ReportBug))?;
    plan.actions.retain(|action| request.is_in_reach(action));
    let dead = Dead::new(&plan.actions);

    let objection = |action: &Action| match pod_of(action) {
        _ if action.is_passing && dead.passing_instances > request.max_remove => Ok(Some(Skip::OverLimit)),
        Some(pod) => Ok(request.has_started_since(action, pod, &inventories)?.then_some(Skip::PodRuns)),
        None => Ok(None),
    };
    saved = folder.mark(saved, request.options.is_confirmed && !plan.actions.is_empty())?;
    let unattended = Unattended { objection: &objection, agent_port: request.agent_port };
    let applied = apply(&plan, client, &request.options, Some(unattended), &|_| {})?;
    if applied.changes.removed.is_empty() && !applied.has_failed() {
        saved = folder.mark(saved, false)?;
    }

    pruned.warnings.retain(|warning| WARNINGS.contains(&warning.code));
    Ok(JanitorReport {
        time: Timestamp::now(),
        datacenter: plan.cluster.datacenter,
        snapshot: folder.path_of(saved).as_path().into(),
        dead,
        unlisted: UNLISTED.iter().map(|why| (*why, pruned.spared.get(why).copied().unwrap_or(0))).collect(),
        max_remove: request.max_remove,
        restart: weight
            .and_then(|(load, model)| NextRestart::new(&servers, &inventories, &model.restore(&load))),
        applied,
        warnings: pruned.warnings,
    })
}
