//! Removes things from a snapshot as a running server would, or plans that for a running cluster.

use std::path::PathBuf;

use serde::Serialize;

use super::execute::Standard;
use crate::{
    base::{
        error::{Error, Result},
        finding::Code,
        hint::{Hint, Setting},
        release::{Target, target_or_null},
        shell::shell_path,
        text::{Text, path_as_text},
        user_file::is_running_cluster,
    },
    format::archive::source::Source,
    memory::{load::Load, model::Model},
    product::{
        any::{AnyProduct, read_inventories},
        conventions::CommandName,
        questions::Scrutiny,
        removal::{Pruned, Removal, RemovalRequest},
        request::{Criteria, given},
        staleness::Listing,
    },
    rewrite::{destination::Destination, plan::OnlinePlan},
};

/// What becomes of the result.
#[derive(Clone, Copy)]
pub(crate) struct Goal<'a> {
    /// The result is a plan for a running cluster. The caller writes it.
    pub is_plan: bool,
    /// Where the result goes, or `None` for a dry run.
    pub destination: Option<&'a Destination>,
}

#[derive(Serialize)]
pub(crate) struct PruneReport {
    pub file: Text,
    pub output: Option<Text>,
    pub dry_run: bool,
    #[serde(rename = "plan")]
    pub is_plan: bool,
    pub product: AnyProduct,
    #[serde(flatten, serialize_with = "target_or_null")]
    pub target: Option<Target>,
    #[serde(flatten)]
    pub pruned: Pruned,
    pub before: StateSize,
    pub after: StateSize,
    /// The input is a running cluster, which only a plan should change.
    #[serde(skip)]
    pub needs_plan: bool,
    /// The commands that put the result to use.
    pub next_commands: Vec<String>,
    /// The script with the calls for live agents, if one was asked for.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "path_as_text")]
    pub agent_script: Option<PathBuf>,
}

#[derive(Serialize)]
pub(crate) struct StateSize {
    pub records: u64,
    pub state_bytes: u64,
    pub file_bytes: Option<u64>,
    /// Estimates of a restore, for a product that has a memory model.
    pub peak_rss_bytes: Option<u64>,
    pub seconds: Option<f64>,
}

impl StateSize {
    pub fn new(load: &Load, file_bytes: Option<u64>, model: Option<&Model>) -> Self {
        let estimates = model.map(|model| model.restore(load));
        let (peak_rss_bytes, seconds) =
            estimates.map(|restore| (restore.peak_rss_bytes, restore.seconds)).unzip();
        Self { records: load.records, state_bytes: load.bytes, file_bytes, peak_rss_bytes, seconds }
    }
}

/// A dry run is how a user looks before they consent.
fn require_consent(criteria: &Criteria, goal: Goal<'_>) -> Result<()> {
    if criteria.names.lease_prefixes.is_empty()
        || criteria.allows_loss
        || goal.destination.is_none()
        || goal.is_plan
    {
        return Ok(());
    }
    let message = "nothing was written: a lease that is removed is never revoked at its source, and every \
        client of that path is affected";
    Err(Error::invalid(message).hint("Look at --dry-run first.").suggest(Hint::ACCEPT_LOSS))
}

fn next_commands(product: AnyProduct, source: &Source, goal: Goal<'_>, pruned: &Pruned) -> Vec<String> {
    let Some(destination) = goal.destination.filter(|_| !pruned.removed.is_empty()) else {
        return Vec::new();
    };
    // A restore would cost a running cluster its later writes.
    if is_running_cluster(&source.named) && !goal.is_plan {
        return Vec::new();
    }
    let command = if goal.is_plan { "snaptool apply" } else { product.conventions().restore_command };
    let mut commands = vec![format!("{command} {}", shell_path(&destination.path))];
    commands.extend(pruned.after_restore.iter().cloned());
    commands
}

/// `source` must be rereadable.
pub(crate) fn prune(
    source: &Source,
    criteria: &Criteria,
    goal: Goal<'_>,
    listing: Listing,
) -> Result<(PruneReport, Option<OnlinePlan>)> {
    let settings = [criteria.settings(), given([(Setting::Plan, goal.is_plan)])].concat();
    let (product, pass) = AnyProduct::open_for(source, CommandName::Prune, &settings)?;
    require_consent(criteria, goal)?;
    let inventories = read_inventories(&criteria.evidence.inventories)?;
    let request =
        RemovalRequest { later: None, criteria, inventories: &inventories, listing, is_plan: goal.is_plan };
    let Removal { scanned, revision, report: mut pruned, plan, weight, .. } =
        product.remove(source, pass, &request)?;
    drop(inventories);
    scanned.require_known_whole()?;

    let mut standard = Standard::new(product, revision.target, criteria.allows_loss);
    if goal.is_plan {
        // A running cluster doesn't restore anything, so faults that would stop a restore don't matter.
        standard.scrutiny = Scrutiny::Nothing;
    }
    let outcome =
        standard.execute(source, &scanned, &revision, goal.destination.filter(|_| !goal.is_plan))?;
    // The product's own warning about the restore has said that it must be forced.
    pruned.warnings.extend(outcome.warnings.into_iter().filter(|warning| warning.code != Code::ForceNeeded));

    let (load, model) = weight.unzip();
    let load = load.unwrap_or(Load::sized(scanned.records, scanned.state_bytes));
    let report = PruneReport {
        file: source.name(),
        output: goal.destination.map(Destination::name),
        dry_run: goal.destination.is_none(),
        is_plan: goal.is_plan,
        product,
        target: revision.target,
        before: StateSize::new(&load, source.file_bytes(), model.as_ref()),
        after: StateSize::new(&outcome.load, outcome.file_bytes, model.as_ref()),
        next_commands: next_commands(product, source, goal, &pruned),
        needs_plan: is_running_cluster(&source.named)
            && !goal.is_plan
            && product.conventions().admit(CommandName::Prune, &[Setting::Plan]).is_ok(),
        agent_script: None,
        pruned,
    };
    Ok((report, plan))
}
