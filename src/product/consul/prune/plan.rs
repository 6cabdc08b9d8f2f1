//! Makes the plan of a prune, in which an instance and its sidecars are one step.

use foldhash::HashMap;

use crate::{
    base::{
        error::Result,
        name_table::{Id, ScopeId},
    },
    product::consul::{
        ops::Operation,
        plan,
        select::{Selected, Selection},
        stale::Assessment,
        state::{
            State,
            catalog::{Catalog, Instance},
        },
    },
    rewrite::plan::{Action, OnlinePlan, Removable},
};

struct Planner<'a> {
    state: &'a State,
    catalog: &'a Catalog,
    selection: &'a Selection,
    /// The sidecars that go in one call with the instance that they serve.
    sidecars: HashMap<Id<Instance>, Vec<Id<Instance>>>,
}

impl<'a> Planner<'a> {
    fn new(state: &'a State, selection: &'a Selection) -> Self {
        let mut planner = Self { state, catalog: &state.catalog, selection, sidecars: HashMap::default() };
        for (id, ..) in state.catalog.present_instances() {
            if let Some(served) = planner.goes_with(id).filter(|_| planner.goes_by_itself(id)) {
                planner.sidecars.entry(served).or_default().push(id);
            }
        }
        planner
    }

    /// What goes only because its node does is checked and removed with that node.
    fn goes_by_itself(&self, id: Id<Instance>) -> bool {
        let reason = self.selection.instances[id];
        reason.is_some() && reason != self.selection.nodes[self.catalog.node_of(id)]
    }

    /// For a sidecar, the instance whose call can take it along.
    fn goes_with(&self, sidecar: Id<Instance>) -> Option<Id<Instance>> {
        let served = self.catalog.served_by(sidecar)?;
        (self.goes_by_itself(served) && self.catalog.served_by(served).is_none()).then_some(served)
    }

    /// The call that does an operation, or `None` if another call does what this operation does.
    fn call(&self, operation: &Operation) -> Result<Option<(Removable, ScopeId)>> {
        let Operation::DeregisterInstance(id) = *operation else {
            return plan::call(self.state, operation).map(Some);
        };
        if !self.catalog.is_present(id) || !self.goes_by_itself(id) || self.goes_with(id).is_some() {
            return Ok(None);
        }
        plan::instance_call(self.catalog, id, self.sidecars.get(&id).map_or(&[][..], Vec::as_slice)).map(Some)
    }
}

pub(super) fn make(assessment: &Assessment<'_>, selection: &Selection) -> Result<OnlinePlan> {
    let Assessment { scanned, state, facts, judgement, .. } = assessment;
    let (planner, catalog) = (Planner::new(state, selection), &state.catalog);
    let mut actions = Vec::new();
    for Selected { operation, ruling, owner, .. } in selection.operations(facts, judgement) {
        let Some(call) = planner.call(&operation)? else { continue };
        let is_passing =
            matches!(operation, Operation::DeregisterInstance(id) if !catalog.health(id).is_critical());
        actions.push(Action {
            owner: facts.owner(owner),
            is_passing,
            ..plan::action(catalog, call, ruling)?
        });
    }
    Ok(plan::for_cluster(state, scanned, actions))
}
