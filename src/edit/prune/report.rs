//! What a prune removes, why, and what that gains.

use std::{cmp::Reverse, collections::BTreeMap};

use serde::Serialize;

pub(crate) use super::select::Reason;
use super::{cascade::Removal, survey::Survey};
use crate::{
    analysis::{
        memory::model::Model,
        stale::{
            Judgement,
            cutoff::Cutoff,
            evidence::{Evidence, Ruling},
        },
    },
    archive::{integrity::Checksum, source::Source},
    consul::{
        name_pattern::push_pattern,
        state::{load::Load, origin::Target},
        tables::RecordType,
    },
    scan::pass::Scanned,
    text::Text,
    units::{self, counted, some_of},
};

/// How many names a warning spells out.
const NAMES_SHOWN: usize = 3;

#[derive(Serialize)]
pub(crate) struct Pruned {
    pub file: Text,
    pub output: Option<Text>,
    pub dry_run: bool,
    /// The output is a plan for `apply`.
    #[serde(rename = "plan")]
    pub is_plan: bool,
    #[serde(flatten)]
    pub target: Target,
    pub cutoff: Option<Cutoff>,
    pub removed: BTreeMap<Thing, u64>,
    pub locks_released: u64,
    /// Largest first. Checks that go with their instance or node are only counted in `removed`.
    pub groups: Vec<Group>,
    /// Every instance and sidecar that goes.
    pub instances: Vec<RemovedInstance>,
    /// The instances and sidecars that look dead and stay, by the reason.
    pub spared: BTreeMap<Evidence, u64>,
    /// The services that lose their last instance.
    pub emptied_services: Vec<Text>,
    pub before: Size,
    pub after: Size,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Thing {
    Node,
    Instance,
    Sidecar,
    Check,
    Session,
    Key,
    Query,
    Coordinate,
    VirtualIp,
    Token,
    OtherRecord,
}

#[derive(Serialize)]
pub(crate) struct Group {
    pub kind: Thing,
    pub name: Text,
    pub count: u64,
    pub reason: Reason,
    /// Their age is interpolated, not proved.
    pub estimate: bool,
}

#[derive(Serialize)]
pub(crate) struct RemovedInstance {
    pub node: Text,
    pub id: Text,
    pub service: Text,
    pub reason: Reason,
    pub estimate: bool,
}

#[derive(Default, Serialize)]
pub(crate) struct Size {
    pub records: u64,
    pub state_bytes: u64,
    pub file_bytes: Option<u64>,
    pub peak_rss_bytes: u64,
    pub seconds: f64,
}

impl Size {
    pub(super) fn new(load: &Load, file_bytes: Option<u64>, model: &Model) -> Self {
        let restore = model.restore(load);
        Self {
            records: load.records,
            state_bytes: load.bytes,
            file_bytes,
            peak_rss_bytes: restore.peak_rss_bytes,
            seconds: restore.seconds,
        }
    }
}

fn is_estimate(reason: Option<Reason>, ruling: Ruling) -> bool {
    ruling.estimate && reason == Some(Reason::Dead(ruling.evidence))
}

fn groups(survey: &Survey<'_>, removal: &Removal, judgement: &Judgement) -> Vec<Group> {
    let (catalog, selection) = (&survey.catalog, &removal.selection);
    let mut counts = BTreeMap::<(Thing, Text, Reason, bool), u64>::new();
    let mut add_judged = |kind: Thing, name: &dyn Fn() -> Text, reason: Option<Reason>, ruling: Ruling| {
        reason.into_iter().for_each(|why| {
            *counts.entry((kind, name(), why, is_estimate(reason, ruling))).or_default() += 1
        });
    };
    for (id, &reason) in selection.nodes.iter() {
        add_judged(Thing::Node, &|| catalog.node_label(id), reason, judgement.nodes[id]);
    }
    for (id, instance, service) in catalog.present_instances() {
        let kind = if instance.is_sidecar { Thing::Sidecar } else { Thing::Instance };
        add_judged(
            kind,
            &|| catalog.service_label(service),
            selection.instances[id],
            judgement.instances[id],
        );
    }
    for (&reason, &ruling) in selection.tokens.iter().zip(&judgement.tokens) {
        add_judged(Thing::Token, &|| "logins of pods".into(), reason, ruling);
    }
    let mut add = |kind: Thing, name: Text, reason: Option<Reason>, count: u64| {
        if let Some(reason) = reason.filter(|_| count > 0) {
            *counts.entry((kind, name, reason, false)).or_default() += count;
        }
    };
    for (id, &reason) in selection.checks.iter().filter(|(_, reason)| **reason == Some(Reason::NAMED)) {
        add(Thing::Check, catalog.path(&catalog.checks, id), reason, 1);
    }
    for (session, &reason) in
        survey.sessions.iter().zip(&selection.sessions).filter(|(_, reason)| reason.is_some())
    {
        let mut pattern = Vec::new();
        push_pattern(&mut pattern, &session.name);
        add(Thing::Session, Text(pattern), reason, 1);
    }
    for (prefix, scope, keys) in &selection.prefixes {
        add(Thing::Key, catalog.scopes.get(*scope).label(prefix), Some(Reason::NAMED), *keys);
    }
    for (&(record_type, _), &count) in &survey.listed_others {
        let kind = if record_type == RecordType::TOKEN { Thing::Token } else { Thing::OtherRecord };
        add(kind, record_type.to_string().as_str().into(), Some(Reason::NAMED), count);
    }
    for (kind, reason, count) in [
        (Thing::Key, Reason::NAMED, removal.keys_listed),
        (Thing::Key, Reason::WithSession, removal.locks_deleted),
        (Thing::Query, Reason::WithSession, removal.queries),
        (Thing::Coordinate, Reason::WithNode, removal.coordinates),
        (Thing::VirtualIp, Reason::WithService, removal.virtual_ips),
    ] {
        add(kind, Text::default(), Some(reason), count);
    }
    let mut groups: Vec<Group> = counts
        .into_iter()
        .map(|((kind, name, reason, estimate), count)| Group { kind, name, count, reason, estimate })
        .collect();
    groups.sort_by_key(|group| Reverse(group.count));
    groups
}

/// What the user may not have meant.
fn warnings(survey: &Survey<'_>, scanned: &Scanned, removal: &Removal, judgement: &Judgement) -> Vec<String> {
    let (catalog, selection) = (&survey.catalog, &removal.selection);
    let mut warnings = judgement.warnings.clone();
    let mut warn = |names: Vec<Text>, sentence: &dyn Fn(String) -> String| {
        warnings.extend((!names.is_empty()).then(|| sentence(some_of(names, NAMES_SHOWN))));
    };
    let left_behind = catalog.present_instances().filter(|(id, instance, _)| {
        let lost_instance = instance.serves.is_some_and(|served| selection.instances[served].is_some());
        let lost_service = instance.serves.is_none()
            && instance.connects.is_some_and(|service| matches!(removal.services[service], (1.., 0)));
        selection.instances[*id].is_none() && (lost_instance || lost_service)
    });
    warn(left_behind.map(|(id, ..)| catalog.path(&catalog.instances, id)).collect(), &|names| {
        format!(
            "A sidecar is left behind without its service: {names}. Name it with --instance too, or use --service."
        )
    });
    let servers = catalog
        .present_instances()
        .filter(|(id, instance, _)| instance.is_server && selection.instances[*id].is_some());
    warn(servers.map(|(id, ..)| catalog.node_label(catalog.node_of(id))).collect(), &|names| {
        format!("This removes a Consul server from the catalog: {names}. It stays a member of raft.")
    });
    let emptied = judgement.emptied_nodes.iter().filter(|&&id| selection.nodes[id].is_none());
    warn(emptied.map(|&id| catalog.node_label(id)).collect(), &|names| {
        format!("A node with no agent is left empty: {names}. --node removes it.")
    });
    let no_cascade =
        [RecordType::POLICY, RecordType::ROLE, RecordType::AUTH_METHOD, RecordType::CONFIG_ENTRY];
    let dropped = no_cascade
        .into_iter()
        .filter(|&record_type| survey.listed_others.keys().any(|key| key.0 == record_type));
    warn(dropped.map(|record_type| record_type.to_string().as_str().into()).collect(), &|names| {
        format!("What refers to the removed records ({names}) stays as it is.")
    });
    let locked: u64 = survey.prefixes.iter().map(|found| found.locked).sum();
    if locked > 0 {
        warnings
            .push(format!("--kv-prefix removes {} that a session holds as a lock.", counted(locked, "key")));
    }
    if let Some(cutoff) = judgement
        .cutoff
        .and_then(|cutoff| cutoff.time)
        .filter(|_| scanned.meta.as_ref().and_then(|meta| meta.time()).is_none())
    {
        warnings.push(format!(
            "Nothing says when this snapshot was taken, so durations count back from the last time inside it. The cutoff is {}.",
            units::time(cutoff)
        ));
    }
    if scanned.integrity.checksum == Checksum::None {
        warnings
            .push("The input has no checksum, so nothing shows that it is as the server wrote it.".into());
    }
    warnings.extend(survey.origin.warnings(scanned).map(|finding| finding.message));
    warnings
}

impl Pruned {
    /// Without what only the rewrite can tell.
    pub(super) fn new(
        source: &Source,
        survey: &Survey<'_>,
        scanned: &Scanned,
        removal: &Removal,
        judgement: &Judgement,
        model: &Model,
        is_plan: bool,
    ) -> Self {
        let (catalog, selection) = (&survey.catalog, &removal.selection);
        let groups = groups(survey, removal, judgement);
        let mut removed = BTreeMap::new();
        groups.iter().for_each(|group| *removed.entry(group.kind).or_default() += group.count);
        let checks = selection.checks.iter().filter(|(_, reason)| reason.is_some()).count() as u64;
        removed.extend((checks > 0).then_some((Thing::Check, checks)));
        let mut spared = BTreeMap::new();
        let (_, failing) = catalog.failing();
        for (id, ..) in catalog
            .present_instances()
            .filter(|(id, ..)| survey.facts.criteria.any() && selection.instances[*id].is_none())
        {
            let evidence = judgement.instances[id].evidence;
            if evidence.is_spared() || evidence == Evidence::Listed && failing[id] {
                *spared.entry(evidence).or_default() += 1;
            }
        }
        let instances = catalog
            .present_instances()
            .filter(|_| survey.facts.criteria.keeps_owners)
            .filter_map(|(id, _, service)| {
                Some(RemovedInstance {
                    reason: selection.instances[id]?,
                    estimate: is_estimate(selection.instances[id], judgement.instances[id]),
                    node: catalog.node_label(catalog.node_of(id)),
                    id: catalog.instances.name(id).into(),
                    service: catalog.service_label(service),
                })
            });
        let emptied = removal.services.iter().filter(|(_, counts)| matches!(counts, (1.., 0)));
        let mut emptied_services: Vec<Text> = emptied.map(|(id, _)| catalog.service_label(id)).collect();
        emptied_services.sort();
        let mut warnings: Vec<String> =
            source.notes.iter().cloned().chain(warnings(survey, scanned, removal, judgement)).collect();
        warnings.extend((!is_plan).then(|| {
            "A restore rolls the whole cluster back to this snapshot: every later write is lost.".into()
        }));
        warnings.push("Live agents re-register what they own. A removal lasts only where the agent is gone or never knew the entry.".into());
        Self {
            file: source.name(),
            output: None,
            dry_run: true,
            is_plan,
            target: model.target,
            cutoff: judgement.cutoff,
            removed,
            locks_released: removal.locks_released,
            groups,
            instances: instances.collect(),
            spared,
            emptied_services,
            before: Size::new(&survey.footprint.total(), source.file_bytes(), model),
            after: Size::default(),
            warnings,
        }
    }
}
