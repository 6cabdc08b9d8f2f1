//! What removing the marked rows would free, by the operations and cascades that a prune uses.

use std::collections::{BTreeMap, BTreeSet};

use bumpalo::Bump;

use super::{index::Index, selection::Marked, task::Wanted, tree::TreeRow};
use crate::{
    base::error::Result,
    format::scan::{batch::Record, framing::Product},
    memory::{load::Load, model::Model},
    product::{
        consul::{
            entry::{Entry, FieldCheck},
            identity::Identity,
            ops,
            ops::Operation,
            prune::report::Thing,
            state::{Seen, catalog::Member, footprint::Footprint},
            tables::RecordType,
            views::row,
        },
        nomad,
        nomad::state::Place,
        vault,
        vault::removal::{LeaseFinder, LeasePart},
    },
    rewrite::patch::{Held, Patch},
};

pub(crate) struct Preview {
    pub selection: Marked,
    /// What the state shrinks by.
    pub bytes: u64,
    pub removed: Removed,
}

pub(crate) enum Removed {
    Consul {
        things: BTreeMap<Thing, u64>,
        locks_released: u64,
        /// The instances among them that are not critical.
        in_service: u64,
        /// Estimates of a restore's peak.
        memory_before: u64,
        memory_after: u64,
    },
    Nomad {
        records: BTreeMap<nomad::Type, u64>,
        /// The allocations among them that may still run.
        live_allocations: u64,
        live_jobs: u64,
    },
    Vault {
        leases: u64,
        tokens: u64,
    },
}

impl Index {
    fn visit_all(&self, wanted: &Wanted, mut visit: impl FnMut(Record<'_>) -> Result<()>) -> Result<()> {
        for frame in &self.store.frames {
            wanted.check()?;
            frame.visit(&mut visit)?;
        }
        Ok(())
    }

    fn removing(&self, seen: &Seen<'_, '_>) -> Operation {
        if let row::Row::Session(_) = seen.entry.row {
            let ordinal = seen.entry.record.ordinal();
            let sessions = &self.state.sessions.all;
            return Operation::DestroySession(sessions.partition_point(|session| session.ordinal < ordinal));
        }
        let scope = self.state.catalog.scopes.find(Identity::of(seen.entry).scope).unwrap_or_default();
        Operation::removing(&Seen { scope, ..*seen }, &self.state)
    }

    /// `None` for what a prune only keeps right, such as an index row.
    fn thing_of(&self, record: Record<'_>, selection: &Marked) -> Option<Thing> {
        let ordinal = record.ordinal() as u32;
        Some(match (self.member(ordinal), RecordType(record.type_byte())) {
            (Some(Member::Node(_)), _) => Thing::Node,
            (Some(Member::Instance(id)), _) if self.state.catalog.instances[id].is_sidecar => Thing::Sidecar,
            (Some(Member::Instance(_)), _) => Thing::Instance,
            (Some(_), _) => Thing::Check,
            (_, RecordType::SESSION) => Thing::Session,
            (_, RecordType::KV) => Thing::Key,
            (_, RecordType::TOKEN) => Thing::Token,
            _ if selection.picked.binary_search(&ordinal).is_ok() => Thing::OtherRecord,
            (_, RecordType::QUERY) => Thing::Query,
            (_, RecordType::COORDINATES) => Thing::Coordinate,
            (_, RecordType::VIRTUAL_IP) => Thing::VirtualIp,
            _ => return None,
        })
    }

    /// The load of the state that a patch leaves, and what it drops.
    fn weigh(
        &self,
        patch: &Patch,
        selection: &Marked,
        wanted: &Wanted,
    ) -> Result<(Load, BTreeMap<Thing, u64>)> {
        let (mut footprint, mut arena) = (Footprint::default(), Bump::new());
        let mut keep = |record: Record<'_>| -> Result<()> {
            arena.reset();
            footprint.visit(&Entry::read(record, FieldCheck::Viewed, &arena));
            Ok(())
        };
        let (mut held, mut things, mut last) = (Held::new(), BTreeMap::new(), 0);
        self.visit_all(wanted, |record| {
            last = record.ordinal();
            if patch.drops(last)
                && let Some(thing) = self.thing_of(record, selection)
            {
                *things.entry(thing).or_default() += 1;
            }
            patch.apply(record, &mut held, &mut keep)
        })?;
        patch.inserted(last + 1, &mut keep)?;
        Ok((footprint.total(), things))
    }

    fn preview_consul(&self, selection: &Marked, model: &Model, wanted: &Wanted) -> Result<(u64, Removed)> {
        let (state, catalog) = (&self.state, &self.state.catalog);
        let mut operations: Vec<_> = selection.trees.iter().cloned().map(Operation::DeleteTree).collect();
        self.store.visit(&selection.picked, |record| {
            operations.push(self.see_again(record, |seen| self.removing(seen)));
            wanted.check()
        })?;
        let mut is_marked = catalog.instances.column(false);
        for operation in &operations {
            if let Operation::DeregisterInstance(id) = operation {
                is_marked[*id] = true;
            }
        }
        operations
            .extend(catalog.sidecars_of(|id| is_marked[id]).into_iter().map(Operation::DeregisterInstance));
        let last_index = self.scanned.as_ref().map_or(0, |scanned| state.origin.last_index(scanned));
        let (patch, effects) = ops::carry_out(state, operations, last_index);
        let (before, (after, things)) = (state.footprint.total(), self.weigh(&patch, selection, wanted)?);
        let in_service = catalog.present_instances().filter(|&(id, instance, _)| {
            effects.instances[id].is_some() && !instance.is_sidecar && !catalog.health(id).is_critical()
        });
        let removed = Removed::Consul {
            things,
            locks_released: effects.with_them.locks_released,
            in_service: in_service.count() as u64,
            memory_before: model.peak(&before),
            memory_after: model.peak(&after),
        };
        Ok((before.bytes.saturating_sub(after.bytes), removed))
    }

    fn preview_nomad(&self, selection: &Marked, wanted: &Wanted) -> Result<(u64, Removed)> {
        let (mut state, mut operations) = (nomad::state::State::default(), Vec::new());
        self.visit_all(wanted, |record| {
            let entry = nomad::entry::Entry::unchecked(record);
            state.visit(&entry);
            if selection.picked.binary_search(&(record.ordinal() as u32)).is_ok() {
                operations.push(nomad::ops::Operation::Delete(Place::of(&entry)));
            }
            Ok(())
        })?;
        let effects = nomad::ops::carry_out(&state, operations);
        let removed = Removed::Nomad {
            records: effects.removed.iter().map(|(kind, removed)| (*kind, removed.records)).collect(),
            live_allocations: effects.live_allocations,
            live_jobs: effects.live_jobs.len() as u64,
        };
        Ok((effects.removed.values().map(|removed| removed.bytes).sum(), removed))
    }

    fn preview_vault(&self, selection: &Marked, wanted: &Wanted) -> Result<(u64, Removed)> {
        let mut finder = LeaseFinder::new(&selection.lease_prefixes, false)?;
        let (mut bytes, mut leases, mut tokens) = (0, 0, 0);
        self.visit_all(wanted, |record| {
            if let Some(part) = finder.visit(vault::View::read(record).unwrap_or_default().key) {
                bytes += record.bytes().len() as u64;
                leases += u64::from(part == LeasePart::Lease);
                tokens += u64::from(part == LeasePart::Token);
            }
            Ok(())
        })?;
        Ok((bytes, Removed::Vault { leases, tokens }))
    }

    /// The whole file must have been read.
    pub(super) fn preview(&self, marks: &BTreeSet<TreeRow>, wanted: &Wanted) -> Result<Preview> {
        let selection = self.select(marks);
        let (bytes, removed) = match (&self.model, self.product) {
            (Some(model), _) => self.preview_consul(&selection, model, wanted)?,
            (None, Product::Nomad) => self.preview_nomad(&selection, wanted)?,
            (None, _) => self.preview_vault(&selection, wanted)?,
        };
        Ok(Preview { selection, bytes, removed })
    }
}
