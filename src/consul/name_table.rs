//! Rows found by name, with each name stored once and a 32-bit id for joins.

use std::{
    hash::{BuildHasher, Hash},
    marker::PhantomData,
    num::NonZeroU32,
    ops::{Index, IndexMut},
};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::names::{self, Scope};

/// The place of a `T` in its table. Ids count up in the order in which names were first seen.
pub(crate) struct Id<T>(NonZeroU32, PhantomData<fn() -> T>);

impl<T> Id<T> {
    fn new(index: usize) -> Self {
        // With no zero, an `Option` of it takes no more room.
        Self(NonZeroU32::MIN.saturating_add(index as u32), PhantomData)
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

// Derived, these would ask the same of `T`.
impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T> Copy for Id<T> {}
impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}
impl<T> Eq for Id<T> {}
impl<T> PartialOrd for Id<T> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}
impl<T> Ord for Id<T> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.cmp(&other.0)
    }
}
impl<T> Hash for Id<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

struct Slot<K, T> {
    within: K,
    name_end: usize,
    row: T,
}

/// Rows keyed by a name within some `K`, such as a service ID within a node. Names are compared as
/// Consul compares them, without regard to case, and keep the spelling that came first.
pub(crate) struct Table<K, T> {
    /// A slot's index, and enough of its hash to grow the table.
    index: HashTable<(u32, u32)>,
    slots: Vec<Slot<K, T>>,
    names: Vec<u8>,
    hasher: RandomState,
}

impl<K, T> Default for Table<K, T> {
    fn default() -> Self {
        Self { index: HashTable::new(), slots: Vec::new(), names: Vec::new(), hasher: RandomState::default() }
    }
}

/// The hash table reads both ends of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// Hashes a name within `within` alike for all its spellings.
pub(crate) fn hash_name(hasher: &impl BuildHasher, within: impl Hash, name: &[u8]) -> u64 {
    hasher.hash_one((within, &*names::fold(name)))
}

impl<K: Copy + Eq + Hash, T> Table<K, T> {
    fn find_hashed(&self, hash: u32, within: K, name: &[u8]) -> Option<Id<T>> {
        let is_it = |id: Id<T>| {
            self.within(id) == within && (self.name(id) == name || names::same_name(self.name(id), name))
        };
        let found =
            self.index.find(spread(hash), |&(index, own)| own == hash && is_it(Id::new(index as usize)));
        found.map(|&(index, _)| Id::new(index as usize))
    }

    pub fn find(&self, within: K, name: &[u8]) -> Option<Id<T>> {
        self.find_hashed(hash_name(&self.hasher, within, name) as u32, within, name)
    }

    /// Finds a row, or adds an empty one.
    pub fn entry(&mut self, within: K, name: &[u8]) -> Id<T>
    where
        T: Default,
    {
        let hash = hash_name(&self.hasher, within, name) as u32;
        self.find_hashed(hash, within, name).unwrap_or_else(|| {
            let id = Id::new(self.slots.len());
            self.names.extend_from_slice(name);
            self.slots.push(Slot { within, name_end: self.names.len(), row: T::default() });
            self.index.insert_unique(spread(hash), (id.index() as u32, hash), |&(_, hash)| spread(hash));
            id
        })
    }

    pub fn name(&self, id: Id<T>) -> &[u8] {
        let start = id.index().checked_sub(1).map_or(0, |before| self.slots[before].name_end);
        &self.names[start..self.slots[id.index()].name_end]
    }

    pub fn within(&self, id: Id<T>) -> K {
        self.slots[id.index()].within
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id<T>, &T)> {
        self.slots.iter().enumerate().map(|(index, slot)| (Id::new(index), &slot.row))
    }

    /// A value for each row that the table has now.
    pub fn column<V: Clone>(&self, value: V) -> Column<T, V> {
        Column(vec![value; self.len()], PhantomData)
    }
}

impl<K, T> Index<Id<T>> for Table<K, T> {
    type Output = T;

    fn index(&self, id: Id<T>) -> &T {
        &self.slots[id.index()].row
    }
}

impl<K, T> IndexMut<Id<T>> for Table<K, T> {
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        &mut self.slots[id.index()].row
    }
}

/// What some later step has to say about each row of a table.
pub(crate) struct Column<T, V>(Vec<V>, PhantomData<fn() -> T>);

impl<T, V> Default for Column<T, V> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<T, V> Column<T, V> {
    /// For a table that is still growing: adds default values up to this row.
    pub fn reach(&mut self, id: Id<T>) -> &mut V
    where
        V: Default,
    {
        self.0.resize_with(self.0.len().max(id.index() + 1), V::default);
        &mut self.0[id.index()]
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id<T>, &V)> {
        self.0.iter().enumerate().map(|(index, value)| (Id::new(index), value))
    }
}

impl<T, V> Index<Id<T>> for Column<T, V> {
    type Output = V;

    fn index(&self, id: Id<T>) -> &V {
        &self.0[id.index()]
    }
}

impl<T, V> IndexMut<Id<T>> for Column<T, V> {
    fn index_mut(&mut self, id: Id<T>) -> &mut V {
        &mut self.0[id.index()]
    }
}

/// A scope by number. `None` is the one scope of the community edition's own rows.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ScopeId(Option<Id<[Vec<u8>; 3]>>);

#[derive(Default)]
pub(crate) struct Scopes(Table<(), [Vec<u8>; 3]>);

impl Scopes {
    #[inline]
    pub fn id(&mut self, scope: Scope<'_>) -> ScopeId {
        let parts = [scope.partition, scope.peer, scope.namespace];
        if parts.iter().all(|part| part.is_empty()) {
            return ScopeId(None);
        }
        let id = self.0.entry((), parts.map(|part| hex::encode(names::folded(part))).join("/").as_bytes());
        self.0[id] = parts.map(<[u8]>::to_vec);
        ScopeId(Some(id))
    }

    /// The same scope's number in another file's table.
    pub fn find(&self, scope: Scope<'_>) -> Option<ScopeId> {
        self.all().find(|&id| self.get(id) == scope)
    }

    pub fn all(&self) -> impl Iterator<Item = ScopeId> {
        std::iter::once(ScopeId(None)).chain(self.0.iter().map(|(id, _)| ScopeId(Some(id))))
    }

    pub fn get(&self, id: ScopeId) -> Scope<'_> {
        id.0.map_or_else(Scope::default, |id| {
            let [partition, peer, namespace] = &self.0[id];
            Scope { partition, peer, namespace }
        })
    }
}
