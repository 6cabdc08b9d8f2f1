//! What the user of a prune may not have meant, or may not know.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::{
    base::text::Text,
    commands::notes::{FileNote, source_notes},
    format::archive::{integrity::Checksum, meta::Meta},
    product::consul::{
        judge::warning::EvidenceWarning,
        ops::{Effects, Operation},
        select::Selection,
        stale::{Assessment, healthy_loss::HealthyLoss},
        state::catalog::Catalog,
        tables::RecordType,
    },
};

pub(crate) enum PruneWarning {
    TakesHealthy(HealthyLoss),
    File(FileNote),
    Evidence(EvidenceWarning),
    /// These proxies name no instance, and stay although their service loses its last one.
    SidecarsLeftBehind(Vec<Text>),
    /// These nodes lose the `consul` service.
    ServersRemoved(Vec<Text>),
    /// These nodes have no agent, and stay with nothing on them.
    NodesLeftEmpty(Vec<Text>),
    /// Other records may refer to removed ones of these types.
    ReferencesStay(Vec<RecordType>),
    /// So many keys under the named prefixes are locks.
    LocksRemoved(u64),
    /// The snapshot has no time of its own, and this cutoff counts back from the last one inside it.
    CutoffFromLastKnownTime(Timestamp),
    RestoreRollsBack,
    AgentsRegisterAgain,
}

impl PruneWarning {
    /// What the library calls it. A name never changes.
    pub fn name(&self) -> &'static str {
        match self {
            Self::TakesHealthy(_) => "takes-healthy",
            Self::File(FileNote::Source(_)) => "chosen-from-directory",
            Self::File(FileNote::Finding(_)) => "finding",
            Self::File(FileNote::NoChecksum) => "no-checksum",
            Self::Evidence(warning) => warning.name(),
            Self::SidecarsLeftBehind(_) => "sidecars-left-behind",
            Self::ServersRemoved(_) => "servers-removed",
            Self::NodesLeftEmpty(_) => "nodes-left-empty",
            Self::ReferencesStay(_) => "references-stay",
            Self::LocksRemoved(_) => "locks-removed",
            Self::CutoffFromLastKnownTime(_) => "cutoff-from-last-known-time",
            Self::RestoreRollsBack => "restore-rolls-back",
            Self::AgentsRegisterAgain => "agents-register-again",
        }
    }
}

/// The types that others refer to, and whose removal has no cascade.
const REFERRED_TO: [RecordType; 4] =
    [RecordType::POLICY, RecordType::ROLE, RecordType::AUTH_METHOD, RecordType::CONFIG_ENTRY];

fn about_instances(catalog: &Catalog, effects: &Effects, warnings: &mut Vec<PruneWarning>) {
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
        warnings.push(PruneWarning::SidecarsLeftBehind(left_behind));
    }
    if !servers.is_empty() {
        warnings.push(PruneWarning::ServersRemoved(servers));
    }
}

fn about_names(selection: &Selection, warnings: &mut Vec<PruneWarning>) {
    let mut referred_to = BTreeSet::new();
    for deletion in &selection.deletions {
        if let Operation::DeleteRecord { record_type, .. } = deletion
            && REFERRED_TO.contains(record_type)
        {
            referred_to.insert(*record_type);
        }
    }
    if !referred_to.is_empty() {
        warnings.push(PruneWarning::ReferencesStay(referred_to.into_iter().collect()));
    }
    if selection.locks_in_trees > 0 {
        warnings.push(PruneWarning::LocksRemoved(selection.locks_in_trees));
    }
}

fn about_file(assessment: &Assessment<'_>, warnings: &mut Vec<PruneWarning>) {
    let Assessment { scanned, state, judgement, .. } = assessment;
    if let Some(cutoff) = judgement.cutoff.and_then(|cutoff| cutoff.time)
        && scanned.meta.as_ref().and_then(Meta::time).is_none()
    {
        warnings.push(PruneWarning::CutoffFromLastKnownTime(cutoff));
    }
    if scanned.integrity.checksum == Checksum::None {
        warnings.push(PruneWarning::File(FileNote::NoChecksum));
    }
    warnings.extend(state.origin.newer_version().map(FileNote::Finding).map(PruneWarning::File));
}

pub(super) fn gather(
    assessment: &Assessment<'_>,
    selection: &Selection,
    effects: &Effects,
    is_plan: bool,
) -> Vec<PruneWarning> {
    let (catalog, judgement) = (&assessment.state.catalog, assessment.judgement);
    let mut warnings = Vec::new();
    if let Some(loss) = assessment.healthy_loss(|id| effects.instances[id].is_some()) {
        warnings.push(PruneWarning::TakesHealthy(loss));
    }
    warnings.extend(source_notes(assessment.source).into_iter().map(PruneWarning::File));
    warnings.extend(judgement.warnings.iter().cloned().map(PruneWarning::Evidence));
    about_instances(catalog, effects, &mut warnings);
    let left_empty = judgement.emptied_nodes.iter().filter(|&&id| !effects.nodes[id]);
    let left_empty: Vec<Text> = left_empty.map(|&id| catalog.node_label(id)).collect();
    if !left_empty.is_empty() {
        warnings.push(PruneWarning::NodesLeftEmpty(left_empty));
    }
    about_names(selection, &mut warnings);
    about_file(assessment, &mut warnings);
    if !is_plan {
        warnings.push(PruneWarning::RestoreRollsBack);
    }
    warnings.push(PruneWarning::AgentsRegisterAgain);
    warnings
}
