//! What a prune removes, why, and what that gains.

use std::{cmp::Reverse, collections::BTreeMap};

use crate::{
    base::{name_pattern::pattern, name_table::Id, text::Text},
    evidence::verdict::{Evidence, Ruling, Verdict},
    product::{
        consul::{
            ops::{Cause, Effects, Operation},
            select::{Selected, Selection},
            stale::Assessment,
            state::catalog::Instance,
            tables::RecordType,
        },
        removal::{Pruned, Reason, RemovedGroup, RemovedInstance, Thing},
        staleness::Listing,
    },
    rewrite::agent_call::{AgentCall, AgentCalls, AgentHost},
};

fn is_estimate(reason: Reason, ruling: Ruling) -> bool {
    ruling.estimate && reason == Reason::Dead(ruling.evidence)
}

/// Why something goes that may have been selected by name only.
fn reason_for(cause: Cause) -> Reason {
    match cause {
        Cause::Operation => Reason::NAMED,
        Cause::WithNode => Reason::WithNode,
        Cause::WithInstance => Reason::WithService,
        Cause::WithCheck => Reason::WithCheck,
    }
}

/// Counts what goes by its kind, its name, its reason and whether that is an estimate.
#[derive(Default)]
struct Groups(BTreeMap<(Thing, Text, Reason, bool), u64>);

impl Groups {
    fn add(&mut self, kind: Thing, name: Text, reason: Reason, count: u64) {
        if count > 0 {
            *self.0.entry((kind, name, reason, false)).or_default() += count;
        }
    }

    fn add_judged(&mut self, kind: Thing, name: Text, reason: Reason, ruling: Ruling) {
        *self.0.entry((kind, name, reason, is_estimate(reason, ruling))).or_default() += 1;
    }

    fn largest_first(self) -> Vec<RemovedGroup> {
        let mut groups = Vec::new();
        for ((kind, name, reason, estimate), count) in self.0 {
            groups.push(RemovedGroup { kind, name, count, bytes: None, reason, estimate });
        }
        groups.sort_by_key(|group| Reverse(group.count));
        groups
    }
}

/// What was selected, and what has come of it.
struct RemovalAccount<'a> {
    assessment: &'a Assessment<'a>,
    selection: &'a Selection,
    effects: &'a Effects,
}

impl RemovalAccount<'_> {
    /// Why an instance goes, or `None` if the instance stays.
    fn reason(&self, id: Id<Instance>) -> Option<Reason> {
        self.selection.instances[id].or(self.effects.instances[id].map(reason_for))
    }

    fn add_selected(&self, groups: &mut Groups) {
        let Assessment { state, facts, judgement, .. } = self.assessment;
        let catalog = &state.catalog;
        for Selected { operation, reason, ruling, .. } in self.selection.operations(facts, judgement) {
            match operation {
                Operation::DeregisterNode(id) => {
                    groups.add_judged(Thing::Node, catalog.node_label(id), reason, ruling)
                }
                Operation::DeregisterCheck(id) if self.effects.checks[id] == Some(Cause::Operation) => {
                    groups.add(Thing::Check, catalog.path(&catalog.checks, id), reason, 1);
                }
                // These are counted with those that a cascade adds.
                Operation::DeregisterCheck(_)
                | Operation::DeregisterInstance(_)
                | Operation::DestroySession(_) => {}
                Operation::Put(_) | Operation::Set(..) => {}
                Operation::DeleteKey(_) => groups.add(Thing::Key, Text::default(), reason, 1),
                Operation::DeleteTree(tree) => {
                    groups.add(
                        Thing::Key,
                        catalog.scopes.get(tree.scope).label(&tree.prefix),
                        reason,
                        tree.keys(),
                    );
                }
                Operation::DeleteToken { .. } if reason == Reason::NAMED => {
                    groups.add(Thing::Token, RecordType::TOKEN.to_string().as_str().into(), reason, 1);
                }
                Operation::DeleteToken { .. } => {
                    groups.add_judged(Thing::Token, "logins of pods".into(), reason, ruling)
                }
                Operation::DeleteRecord { record_type, .. } => {
                    groups.add(Thing::OtherRecord, record_type.to_string().as_str().into(), reason, 1);
                }
            }
        }
    }

    fn groups(&self) -> Vec<RemovedGroup> {
        let Assessment { state, judgement, .. } = self.assessment;
        let mut groups = Groups::default();
        self.add_selected(&mut groups);
        for (id, instance, service) in state.catalog.present_instances() {
            if let Some(reason) = self.reason(id) {
                let kind = if instance.is_sidecar { Thing::Sidecar } else { Thing::Instance };
                groups.add_judged(
                    kind,
                    state.catalog.service_label(service),
                    reason,
                    judgement.instances[id],
                );
            }
        }
        for (session, cause) in state.sessions.all.iter().zip(&self.effects.sessions) {
            if let Some(cause) = *cause {
                groups.add(Thing::Session, Text(pattern(&session.name)), reason_for(cause), 1);
            }
        }
        let side_effects = self.effects.with_them;
        groups.add(Thing::Key, Text::default(), Reason::WithSession, side_effects.locks_deleted);
        groups.add(Thing::Query, Text::default(), Reason::WithSession, side_effects.queries);
        groups.add(Thing::Coordinate, Text::default(), Reason::WithNode, side_effects.coordinates);
        groups.add(Thing::VirtualIp, Text::default(), Reason::WithService, side_effects.virtual_ips);
        groups.largest_first()
    }

    fn totals(&self, groups: &[RemovedGroup]) -> BTreeMap<Thing, u64> {
        let mut totals = BTreeMap::new();
        for group in groups {
            *totals.entry(group.kind).or_default() += group.count;
        }
        let checks = self.effects.checks.iter().filter(|(_, cause)| cause.is_some()).count() as u64;
        if checks > 0 {
            totals.insert(Thing::Check, checks);
        }
        totals
    }

    fn spared(&self) -> BTreeMap<Evidence, u64> {
        let Assessment { state, facts, judgement, .. } = self.assessment;
        let mut spared = BTreeMap::new();
        if !facts.request.can_prove_death() {
            return spared;
        }
        for (id, ..) in state.catalog.present_instances() {
            let evidence = judgement.instances[id].evidence;
            let is_critical_but_listed =
                evidence == Evidence::Listed && state.catalog.health(id).is_critical();
            if self.effects.instances[id].is_none() && (evidence.is_spared() || is_critical_but_listed) {
                *spared.entry(evidence).or_default() += 1;
            }
        }
        spared
    }

    fn instances(&self) -> Vec<RemovedInstance> {
        let Assessment { state, facts, judgement, .. } = self.assessment;
        let (catalog, mut instances) = (&state.catalog, Vec::new());
        if matches!(facts.listing, Listing::Totals | Listing::Owners) {
            return instances;
        }
        for (id, instance, service) in catalog.present_instances() {
            let Some(reason) = self.reason(id) else { continue };
            instances.push(RemovedInstance {
                node: catalog.node_label(catalog.node_of(id)),
                id: catalog.instances.name(id).into(),
                service: catalog.service_label(service),
                sidecar: instance.is_sidecar,
                verdict: Verdict::Dead,
                reason,
                estimate: is_estimate(reason, judgement.instances[id]),
            });
        }
        instances
    }

    /// The instances that go, and that a live agent may still hold.
    fn held_by_agents(&self) -> impl Iterator<Item = Id<Instance>> {
        let catalog = &self.assessment.state.catalog;
        let going = catalog
            .present_instances()
            .filter(|(id, instance, _)| self.effects.instances[*id].is_some() && !instance.is_server);
        going.map(|(id, ..)| id).filter(|&id| catalog.is_on_live_agent(id))
    }

    fn held_counts(&self) -> Vec<u64> {
        let catalog = &self.assessment.state.catalog;
        let mut by_node = catalog.nodes.column(0);
        for id in self.held_by_agents() {
            by_node[catalog.node_of(id)] += 1;
        }
        by_node.iter().map(|(_, &held)| held).filter(|&held| held > 0).collect()
    }

    fn agent_calls(&self) -> AgentCalls {
        let (catalog, mut calls) = (&self.assessment.state.catalog, AgentCalls::new());
        if self.assessment.facts.listing == Listing::Totals {
            return calls;
        }
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        for id in self.held_by_agents() {
            let (node, scope) = catalog.instances.within(id);
            let scope = catalog.scopes.get(scope);
            let host = AgentHost {
                node: text(catalog.nodes.name(node)),
                address: text(&catalog.nodes[node].address),
                partition: text(scope.partition),
            };
            let call = AgentCall::DeregisterService {
                id: text(catalog.instances.name(id)),
                namespace: text(scope.namespace),
            };
            calls.entry(host).or_default().push(call);
        }
        calls
    }

    fn emptied_services(&self) -> Vec<Text> {
        let emptied = self.effects.services.iter().filter(|(_, instances)| instances.all_go());
        let mut names: Vec<Text> =
            emptied.map(|(id, _)| self.assessment.state.catalog.service_label(id)).collect();
        names.sort();
        names
    }
}

pub(super) fn account(assessment: &Assessment<'_>, selection: &Selection, effects: &Effects) -> Pruned {
    let removal = RemovalAccount { assessment, selection, effects };
    let groups = removal.groups();
    Pruned {
        cutoff: assessment.judgement.cutoff,
        removed: removal.totals(&groups),
        locks_released: effects.with_them.locks_released,
        groups,
        instances: removal.instances(),
        spared: removal.spared(),
        unsettled: assessment.judgement.unsettled.clone(),
        emptied_services: removal.emptied_services(),
        held_by_agents: removal.held_counts(),
        agent_calls: removal.agent_calls(),
        ..Pruned::default()
    }
}
