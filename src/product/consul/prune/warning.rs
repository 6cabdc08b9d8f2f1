//! What the user of a prune may not have meant, or may not know.

use std::collections::BTreeSet;

use crate::{
    base::{
        finding::{Code, Finding, no_checksum},
        hint::{Hint, Setting},
        text::Text,
        units,
        units::{counted, some_of},
    },
    format::archive::{integrity::Checksum, meta::Meta},
    product::consul::{
        ops::{Effects, Operation},
        select::Selection,
        stale::Assessment,
        tables::RecordType,
    },
};

const NAMES_SHOWN: usize = 3;

/// The types that others refer to, and whose removal has no cascade.
const REFERRED_TO: [RecordType; 4] =
    [RecordType::POLICY, RecordType::ROLE, RecordType::AUTH_METHOD, RecordType::CONFIG_ENTRY];

fn about_catalog(assessment: &Assessment<'_>, effects: &Effects, warnings: &mut Vec<Finding>) {
    let catalog = &assessment.state.catalog;
    let (mut left_behind, mut servers) = (Vec::new(), Vec::new());
    for (id, instance, _) in catalog.present_instances() {
        if effects.instances[id].is_some() {
            if instance.is_server {
                servers.push(catalog.node_label(catalog.node_of(id)));
            }
            continue;
        }
        let names_no_instance = catalog.served_by(id).is_none();
        if names_no_instance && instance.connects.is_some_and(|service| effects.services[service].all_go()) {
            left_behind.push(catalog.path(&catalog.instances, id));
        }
    }
    if !left_behind.is_empty() {
        let message =
            format!("A sidecar is left behind without its service: {}.", some_of(left_behind, NAMES_SHOWN));
        warnings.push(Finding::note(Code::SidecarsLeftBehind, message).fixed_by(Hint::NameSidecar));
    }
    if !servers.is_empty() {
        let names = some_of(servers, NAMES_SHOWN);
        let message =
            format!("This removes a Consul server from the catalog: {names}. It stays a member of raft.");
        warnings.push(Finding::note(Code::ServersRemoved, message));
    }
    let left_empty = assessment.judgement.emptied_nodes.iter().filter(|&&id| !effects.nodes[id]);
    let left_empty: Vec<Text> = left_empty.map(|&id| catalog.node_label(id)).collect();
    if !left_empty.is_empty() {
        let message = format!("A node with no agent is left empty: {}.", some_of(left_empty, NAMES_SHOWN));
        warnings.push(Finding::note(Code::NodesLeftEmpty, message).fixed_by(Hint::NameNode));
    }
}

fn about_names(selection: &Selection, warnings: &mut Vec<Finding>) {
    let mut referred_to = BTreeSet::new();
    for deletion in &selection.deletions {
        if let Operation::DeleteRecord { record_type, .. } = deletion
            && REFERRED_TO.contains(record_type)
        {
            referred_to.insert(*record_type);
        }
    }
    if !referred_to.is_empty() {
        let message = format!(
            "What refers to the removed records ({}) stays as it is.",
            some_of(referred_to, NAMES_SHOWN)
        );
        warnings.push(Finding::note(Code::ReferencesStay, message));
    }
    if selection.old_logins_of_pods > 0 {
        let message = format!(
            "{} passes over {} of pods, since a pod can run for longer. Only a list of pods judges those.",
            Setting::Logins,
            counted(selection.old_logins_of_pods, "old token")
        );
        warnings.push(Finding::note(Code::LoginsOfPodsStay, message));
    }
    if selection.locks_in_trees > 0 {
        let keys = counted(selection.locks_in_trees, "key");
        let message = format!("{} removes {keys} that a session holds as a lock.", Setting::KeyPrefix);
        warnings.push(Finding::note(Code::LocksRemoved, message));
    }
}

fn about_file(assessment: &Assessment<'_>, warnings: &mut Vec<Finding>) {
    let Assessment { scanned, state, judgement, .. } = assessment;
    if let Some(cutoff) = judgement.cutoff.and_then(|cutoff| cutoff.time)
        && scanned.meta.as_ref().and_then(Meta::time).is_none()
    {
        let message = format!(
            "Nothing says when this snapshot was taken, so durations count back from the last time inside \
             it. The cutoff is {}.",
            units::time(cutoff)
        );
        warnings.push(Finding::note(Code::CutoffFromLastKnownTime, message));
    }
    if scanned.integrity.checksum == Checksum::None {
        warnings.push(no_checksum());
    }
    warnings.extend(state.origin.newer_version());
}

pub(super) fn gather(
    assessment: &Assessment<'_>,
    selection: &Selection,
    effects: &Effects,
    is_plan: bool,
) -> Vec<Finding> {
    let mut warnings = Vec::new();
    warnings.extend(assessment.healthy_loss(|id| effects.instances[id].is_some()).map(|loss| loss.finding()));
    warnings.extend(assessment.source.notes());
    warnings.extend(assessment.judgement.warnings.iter().cloned());
    about_catalog(assessment, effects, &mut warnings);
    about_names(selection, &mut warnings);
    about_file(assessment, &mut warnings);
    if !is_plan {
        let message = "A restore rolls the whole cluster back to this snapshot: every later write is lost.";
        warnings.push(Finding::note(Code::RestoreRollsBack, message));
    }
    let message = "Live agents re-register what they own. A removal lasts only where the agent is gone or \
                   never knew the entry.";
    warnings.push(Finding::note(Code::AgentsRegisterAgain, message));
    warnings
}
