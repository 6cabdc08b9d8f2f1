//! What removing the marked rows would free, by the operations and cascades that a prune uses.

use std::collections::{BTreeMap, BTreeSet};

use bumpalo::Bump;

use super::{index::Index, selection::Marked, task::Wanted, tree::TreeRow};
use crate::{
    base::{
        error::Result,
        finding::{Code, Finding},
        units::counted,
    },
    evidence::inventory::Inventories,
    format::scan::{batch::Record, pass::Pass},
    memory::{load::Load, model::Model},
    product::{
        consul::{
            entry::{Entry, FieldCheck},
            identity::Identity,
            ops,
            ops::Operation,
            state::{Seen, catalog::Member, footprint::Footprint},
            tables::RecordType,
            views::row,
        },
        removal::{Removal, RemovalRequest, Thing},
        request::Criteria,
        staleness::Listing,
    },
    rewrite::{
        copy::Sink,
        patch::{Held, Patch},
        pipe::read_as_made,
    },
};

#[derive(Default)]
pub(crate) struct Preview {
    pub selection: Marked,
    /// What the state shrinks by.
    pub bytes: u64,
    pub things: BTreeMap<Thing, u64>,
    pub locks_released: u64,
    /// Estimates of a restore's peak before and after, for a product that has a memory model.
    pub memory: Option<(u64, u64)>,
    /// What an operator may not mean to lose.
    pub risk: Option<Finding>,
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

    /// The kind of thing that a record is, or `None` for what a prune only keeps right, such as an index row.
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

    fn preview_consul(&self, selection: &Marked, model: &Model, wanted: &Wanted) -> Result<Preview> {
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
        let in_service = in_service.count() as u64;
        let risk =
            format!("This takes {} that no check shows to be critical.", counted(in_service, "instance"));
        Ok(Preview {
            bytes: before.bytes.saturating_sub(after.bytes),
            things,
            locks_released: effects.with_them.locks_released,
            memory: Some((model.peak(&before), model.peak(&after))),
            risk: (in_service > 0).then(|| Finding::note(Code::TakesHealthy, risk)),
            ..Preview::default()
        })
    }

    /// Has the product work the removal out from the kept records, as it does for a prune.
    fn preview_by_prune(&self, selection: &mut Marked, wanted: &Wanted) -> Result<Preview> {
        self.stamp_records(selection)?;
        let criteria = Criteria { names: selection.names.clone(), ..Criteria::default() };
        let request = RemovalRequest {
            later: None,
            criteria: &criteria,
            inventories: &Inventories::default(),
            listing: Listing::Totals,
            is_plan: false,
        };
        let framing = self.product.conventions().framing;
        let write_state = |write: &mut Sink<'_>| {
            write(&(framing.new_header)(0))?;
            self.visit_all(wanted, |record| write(record.bytes()))
        };
        let removal = read_as_made(write_state, |state| {
            self.product.remove(&state, Pass::open(&state, &[framing])?, &request)
        });
        wanted.check()?;
        Ok(match removal {
            Ok(Removal { report, .. }) => Preview {
                bytes: report.groups.iter().filter_map(|group| group.bytes).sum(),
                things: report.removed,
                risk: report
                    .warnings
                    .into_iter()
                    .find(|warning| matches!(warning.code, Code::TakesLiveWork | Code::LeasesNotRevoked)),
                ..Preview::default()
            },
            Err(refusal) => {
                let risk = Finding::note(Code::NotPrunable, format!("A prune would refuse this: {refusal}"));
                Preview { risk: Some(risk), ..Preview::default() }
            }
        })
    }

    /// The whole file must have been read.
    pub(super) fn preview(&self, marks: &BTreeSet<TreeRow>, wanted: &Wanted) -> Result<Preview> {
        let mut selection = self.select(marks);
        let preview = match &self.model {
            Some(model) => self.preview_consul(&selection, model, wanted)?,
            None => self.preview_by_prune(&mut selection, wanted)?,
        };
        Ok(Preview { selection, ..preview })
    }
}
