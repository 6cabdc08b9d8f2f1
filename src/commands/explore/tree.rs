//! The rows of the explorer: groups that hold other groups and records, each with its totals.

use std::{cmp::Reverse, hash::BuildHasher, iter};

use foldhash::{HashMap, quality::RandomState};
use hashbrown::HashTable;

use crate::{
    base::name_table::Id,
    memory::{feature::Feature, load::Load, model::Model},
    product::consul::state::catalog::{Instance, Node, Service},
};

/// A group's place in the tree. A parent's is lower than its children's.
pub(crate) type GroupId = u32;

pub(crate) const ROOT: GroupId = 0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum TreeRow {
    Group(GroupId),
    /// A record, by its ordinal.
    Record(u32),
}

/// What the records of a group have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum GroupOwner {
    Snapshot,
    Type,
    Service(Id<Service>),
    /// An instance, with its sidecar.
    Instance(Id<Instance>),
    Node(Id<Node>),
    /// A folder of keys. Its name is the whole prefix of its keys.
    Folder,
    Job,
    /// Nothing but the group's name.
    Named,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Measure {
    Bytes,
    Memory,
    Count,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Totals {
    pub records: u64,
    pub bytes: u64,
    /// The predicted memory, which is zero until the tree has been weighed.
    pub memory: u64,
}

impl Totals {
    pub fn of(self, measure: Measure) -> u64 {
        match measure {
            Measure::Bytes => self.bytes,
            Measure::Memory => self.memory,
            Measure::Count => self.records,
        }
    }
}

pub(crate) struct Group {
    parent: GroupId,
    pub owner: GroupOwner,
    pub name: Box<[u8]>,
    totals: Totals,
    pub children: Vec<TreeRow>,
}

struct RecordRow {
    group: GroupId,
    bytes: u32,
    /// A place in [`Loads::distinct`].
    load: u32,
    name_length: u32,
    /// The end of its name and the note after it.
    text_end: usize,
}

/// The features that a load has, each by its place in [`Feature::ALL`].
type Amounts = Vec<(u8, u64)>;

/// Records are much alike, so each load is kept only once.
#[derive(Default)]
struct Loads {
    distinct: Vec<Amounts>,
    places: HashMap<Amounts, u32>,
    /// What each adds to the peak of a restore.
    memory: Vec<u64>,
    /// Room for one at a time.
    next: Amounts,
}

impl Loads {
    fn place(&mut self, load: &Load) -> u32 {
        self.next.clear();
        let amounts = Feature::ALL.iter().zip(0..).map(|(&feature, place)| (place, load[feature]));
        self.next.extend(amounts.filter(|&(_, amount)| amount > 0));
        if let Some(&place) = self.places.get(&self.next) {
            return place;
        }
        let place = self.distinct.len() as u32;
        self.distinct.push(self.next.clone());
        self.places.insert(self.next.clone(), place);
        place
    }
}

fn expand(amounts: &Amounts, bytes: u64) -> Load {
    let mut load = Load::sized(1, bytes);
    for &(place, amount) in amounts {
        load[Feature::ALL[usize::from(place)]] = amount;
    }
    load
}

pub(crate) struct GroupTree {
    groups: Vec<Group>,
    /// The groups by their parent, owner and name.
    known_groups: HashTable<GroupId>,
    hasher: RandomState,
    /// The records, in file order.
    records: Vec<RecordRow>,
    texts: Vec<u8>,
    loads: Loads,
}

impl Group {
    fn new(parent: GroupId, owner: GroupOwner, name: &[u8]) -> Self {
        Self { parent, owner, name: name.into(), totals: Totals::default(), children: Vec::new() }
    }

    fn key(&self) -> (GroupId, GroupOwner, &[u8]) {
        (self.parent, self.owner, &self.name)
    }
}

impl GroupTree {
    pub(super) fn new() -> Self {
        Self {
            groups: vec![Group::new(ROOT, GroupOwner::Snapshot, b"")],
            known_groups: HashTable::new(),
            hasher: RandomState::default(),
            records: Vec::new(),
            texts: Vec::new(),
            loads: Loads::default(),
        }
    }

    /// Finds a group, or adds an empty one.
    pub(super) fn group_in(&mut self, parent: GroupId, owner: GroupOwner, name: &[u8]) -> GroupId {
        let key = (parent, owner, name);
        let hash = self.hasher.hash_one(key);
        if let Some(&id) = self.known_groups.find(hash, |&id| self.groups[id as usize].key() == key) {
            return id;
        }
        let id = self.groups.len() as GroupId;
        self.groups.push(Group::new(parent, owner, name));
        self.groups[parent as usize].children.push(TreeRow::Group(id));
        self.known_groups.insert_unique(hash, id, |&id| self.hasher.hash_one(self.groups[id as usize].key()));
        id
    }

    /// Adds the file's next record.
    pub(super) fn add_record(&mut self, group: GroupId, load: &Load, name: &[u8], note: &[u8]) {
        self.texts.extend_from_slice(name);
        self.texts.extend_from_slice(note);
        self.records.push(RecordRow {
            group,
            bytes: load.bytes as u32,
            load: self.loads.place(load),
            name_length: name.len() as u32,
            text_end: self.texts.len(),
        });
        self.groups[group as usize].children.push(TreeRow::Record(self.records.len() as u32));
        let mut id = group;
        loop {
            let group = &mut self.groups[id as usize];
            group.totals.records += 1;
            group.totals.bytes += load.bytes;
            if id == ROOT {
                return;
            }
            id = group.parent;
        }
    }

    /// Fills in the memory. `shared` is what a group costs beyond its records.
    pub(super) fn weigh(&mut self, model: &Model, shared: impl Fn(GroupOwner) -> u64) {
        self.loads.memory = self.loads.distinct.iter().map(|load| model.peak(&expand(load, 0))).collect();
        for record in &self.records {
            self.groups[record.group as usize].totals.memory += self.loads.memory[record.load as usize];
        }
        for id in (1..self.groups.len()).rev() {
            let group = &mut self.groups[id];
            group.totals.memory += shared(group.owner);
            let (parent, memory) = (group.parent as usize, group.totals.memory);
            self.groups[parent].totals.memory += memory;
        }
    }

    pub fn group(&self, id: GroupId) -> &Group {
        &self.groups[id as usize]
    }

    fn record(&self, ordinal: u32) -> &RecordRow {
        &self.records[ordinal as usize - 1]
    }

    /// The name and the note that a record was added with.
    pub(super) fn texts_of(&self, ordinal: u32) -> (&[u8], &[u8]) {
        let start = if ordinal == 1 { 0 } else { self.record(ordinal - 1).text_end };
        let record = self.record(ordinal);
        self.texts[start..record.text_end].split_at(record.name_length as usize)
    }

    pub(super) fn load_of(&self, ordinal: u32) -> Load {
        let record = self.record(ordinal);
        expand(&self.loads.distinct[record.load as usize], record.bytes.into())
    }

    pub fn totals(&self, row: TreeRow) -> Totals {
        match row {
            TreeRow::Group(id) => self.group(id).totals,
            TreeRow::Record(ordinal) => {
                let record = self.record(ordinal);
                let memory = self.loads.memory.get(record.load as usize).copied().unwrap_or(0);
                Totals { records: 1, bytes: record.bytes.into(), memory }
            }
        }
    }

    /// The groups that hold a row, innermost first. The root is not among them.
    pub fn ancestors(&self, row: TreeRow) -> impl Iterator<Item = GroupId> {
        let parent = match row {
            TreeRow::Group(id) => self.group(id).parent,
            TreeRow::Record(ordinal) => self.record(ordinal).group,
        };
        iter::successors(Some(parent), |&id| Some(self.group(id).parent)).take_while(|&id| id != ROOT)
    }

    /// Adds the ordinal of each record that a row is or holds.
    pub(super) fn collect_records(&self, row: TreeRow, ordinals: &mut Vec<u32>) {
        match row {
            TreeRow::Record(ordinal) => ordinals.push(ordinal),
            TreeRow::Group(id) => {
                for &child in &self.group(id).children {
                    self.collect_records(child, ordinals);
                }
            }
        }
    }

    /// The largest first, and equal ones in file order.
    pub(super) fn sorted(&self, rows: &[TreeRow], measure: Measure) -> Vec<TreeRow> {
        let mut keyed: Vec<_> =
            rows.iter().map(|&row| (Reverse(self.totals(row).of(measure)), row)).collect();
        keyed.sort_unstable();
        keyed.into_iter().map(|(_, row)| row).collect()
    }
}
