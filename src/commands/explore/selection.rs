//! Turns marked rows into what a prune is asked for: names where they say exactly that, and else records.

use std::{collections::BTreeSet, ops::Range};

use bumpalo::Bump;

use super::{
    index::Index,
    tree::{GroupId, GroupOwner, TreeRow},
};
use crate::{
    base::{
        error::Result,
        hint::Setting,
        name_match::Glob,
        name_table::{Column, Id, ScopeId},
        text::is_unsafe,
    },
    product::{
        any::AnyProduct,
        consul::{
            ops,
            select::lookup,
            state::catalog::{Instance, Member},
            tables::RecordType,
        },
        conventions::CommandName,
        request::Names,
    },
};

/// More names would make a command that nobody reads. The rest go into the list of records.
const MAX_NAMES: usize = 20;

/// Why a row can't be marked.
#[derive(Clone, Copy)]
pub(crate) enum Unmarkable {
    Damaged,
    /// Of this product's state, a prune removes nothing but the leases from a path.
    NoLeases,
}

#[derive(Default)]
pub(crate) struct Marked {
    /// The selection's names. Its list of records stays empty until [`Index::stamp_records`].
    pub names: Names,
    /// The ordinals of the records that no name covers.
    pub unnamed: Vec<u32>,
    /// The ordinals of all that must be removed one by one. The others go with these, or with a prefix.
    pub(super) picked: Vec<u32>,
    pub(super) trees: Vec<ops::KeyTree>,
}

/// Whether it can be typed, and passed as an argument.
fn is_plain(name: &[u8]) -> bool {
    !name.is_empty() && str::from_utf8(name).is_ok_and(|name| !name.contains(is_unsafe))
}

fn ranges(ordinals: &[u32]) -> Vec<Range<u64>> {
    let runs = ordinals.chunk_by(|a, b| a + 1 == *b);
    runs.map(|run| u64::from(run[0])..u64::from(run[0]) + run.len() as u64).collect()
}

impl Marked {
    fn has_room_for_a_name(&self) -> bool {
        let Names { nodes, instances, checks, services, kv_prefixes, .. } = &self.names;
        nodes.len() + instances.len() + checks.len() + services.len() + kv_prefixes.len() < MAX_NAMES
    }
}

impl Index {
    /// Whether a prune takes single records of this product's. Otherwise it takes only paths of leases.
    fn prunes_records(&self) -> bool {
        (self.product.conventions().takes)(CommandName::Prune, Setting::Records)
    }

    pub(super) fn check_markable(&self, row: TreeRow) -> Result<(), Unmarkable> {
        if self.scanned.as_ref().is_some_and(|scanned| scanned.integrity.is_damaged()) {
            return Err(Unmarkable::Damaged);
        }
        let holds_leases = |name: &[u8]| is_plain(name) && self.product.holds_leases(name);
        match row {
            _ if self.prunes_records() => Ok(()),
            TreeRow::Group(id) if holds_leases(&self.tree().group(id).name) => Ok(()),
            _ => Err(Unmarkable::NoLeases),
        }
    }

    /// Whether its name, as a prefix, removes exactly its keys.
    fn is_key_prefix(&self, id: GroupId) -> bool {
        let (group, keys) = (self.tree().group(id), self.placement.type_group(RecordType::KV.into()));
        self.product == AnyProduct::Consul
            && self.placement.has_plain_folders
            && group.owner == GroupOwner::Folder
            && is_plain(&group.name)
            && self.tree().ancestors(TreeRow::Group(id)).last() == keys
    }

    fn records_in(&self, rows: impl IntoIterator<Item = TreeRow>) -> Vec<u32> {
        let mut ordinals = Vec::new();
        for row in rows {
            self.tree().collect_records(row, &mut ordinals);
        }
        ordinals.sort_unstable();
        ordinals
    }

    /// Leaves out what goes with its instance or its node anyway. Returns the instances that go.
    fn drop_dependents(&self, picked: &mut Vec<u32>) -> Column<Instance, bool> {
        let catalog = &self.state.catalog;
        let (mut nodes, mut instances) = (catalog.nodes.column(false), catalog.instances.column(false));
        for &ordinal in picked.iter() {
            match self.member(ordinal) {
                Some(Member::Node(id)) => nodes[id] = true,
                Some(Member::Instance(id)) => instances[id] = true,
                _ => {}
            }
        }
        picked.retain(|&ordinal| match self.member(ordinal) {
            None | Some(Member::Node(_)) => true,
            Some(Member::Instance(id)) => !nodes[catalog.node_of(id)],
            Some(check) => {
                let (node, instance) = catalog.place_of(check);
                !nodes[node] && !instance.is_some_and(|id| instances[id])
            }
        });
        instances
    }

    /// The pattern for a service, and the instances that it removes, unless one of those is to stay.
    fn service_name(&self, name: &[u8], going: &Column<Instance, bool>) -> Option<(Glob, Vec<Id<Instance>>)> {
        let catalog = &self.state.catalog;
        let glob =
            glob::Pattern::escape(str::from_utf8(name).ok().filter(|_| is_plain(name))?).parse().ok()?;
        let matches = lookup::instances_of_services(catalog, &glob).ok()?;
        let mut reach = Vec::new();
        for (id, ..) in catalog.present_instances() {
            if matches[id] || catalog.served_by(id).is_some_and(|served| matches[served]) {
                reach.push(id);
            }
        }
        reach.iter().all(|&id| going[id]).then_some((glob, reach))
    }

    /// Adds its name, if a prune would find it by that and nothing else.
    fn add_name(&self, member: Member, names: &mut Names) -> bool {
        let catalog = &self.state.catalog;
        let node = catalog.nodes.name(catalog.place_of(member).0);
        let path = |id: &[u8]| [node, b"/", id].concat();
        let (list, name, found) = match member {
            Member::Node(_) => {
                (&mut names.nodes, node.to_vec(), lookup::node(catalog, node).map(Member::Node))
            }
            Member::Instance(id) => {
                let path = path(catalog.instances.name(id));
                let found = lookup::instance(catalog, &path).map(Member::Instance);
                (&mut names.instances, path, found)
            }
            Member::Check(id) => {
                let path = path(catalog.checks.name(id));
                let found = lookup::check(catalog, &path).map(Member::Check);
                (&mut names.checks, path, found)
            }
            Member::UnkeptNodeCheck(_) | Member::UnkeptInstanceCheck(_) => return false,
        };
        let is_its_name = is_plain(&name) && found.is_ok_and(|found| found == member);
        if is_its_name {
            list.push(name);
        }
        is_its_name
    }

    fn name_picked(&self, marks: &[TreeRow], selection: &mut Marked) {
        let going = self.drop_dependents(&mut selection.picked);
        let mut is_named = self.state.catalog.instances.column(false);
        for &row in marks {
            if let TreeRow::Group(id) = row
                && let GroupOwner::Service(_) = self.tree().group(id).owner
                && selection.has_room_for_a_name()
                && let Some((glob, reach)) = self.service_name(self.label(row).name, &going)
            {
                selection.names.services.push(glob);
                for id in reach {
                    is_named[id] = true;
                }
            }
        }
        for place in 0..selection.picked.len() {
            let ordinal = selection.picked[place];
            let has_name = match self.member(ordinal) {
                Some(Member::Instance(id)) if is_named[id] => true,
                Some(member) => {
                    selection.has_room_for_a_name() && self.add_name(member, &mut selection.names)
                }
                None => false,
            };
            if !has_name {
                selection.unnamed.push(ordinal);
            }
        }
    }

    /// No mark may lie inside another.
    pub(super) fn select(&self, marks: &BTreeSet<TreeRow>) -> Marked {
        let (mut selection, mut others) = (Marked::default(), Vec::new());
        for &row in marks {
            let name = self.label(row).name;
            match row {
                _ if !self.prunes_records() => selection.names.lease_prefixes.push(name.into()),
                TreeRow::Group(id) if self.is_key_prefix(id) && selection.has_room_for_a_name() => {
                    let records = ranges(&self.records_in([row]));
                    selection.trees.push(ops::KeyTree {
                        prefix: name.into(),
                        scope: ScopeId::default(),
                        records,
                    });
                    selection.names.kv_prefixes.push(name.into());
                }
                _ => others.push(row),
            }
        }
        selection.picked = self.records_in(others.iter().copied());
        self.name_picked(&others, &mut selection);
        selection
    }

    /// Fills the selection's list of records.
    pub fn stamp_records(&self, selection: &mut Marked) -> Result<()> {
        let last_index = self.scanned.as_ref().map_or(0, |scanned| scanned.header.last_index);
        self.store.visit(&selection.unnamed, |record| {
            let stamp = self.product.item(record, &Bump::new()).stamp(last_index);
            selection.names.records.extend(stamp.map(|stamp| (record.ordinal(), stamp)));
            Ok(())
        })
    }
}
