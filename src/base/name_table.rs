//! Rows found by name, with each name stored once and a 32-bit id for joins.

use std::{
    hash::{BuildHasher, Hash},
    marker::PhantomData,
    num::NonZeroU32,
    ops::{Index, IndexMut},
};

use foldhash::quality::RandomState;
use hashbrown::HashTable;

use super::{name_list::NameList, names, names::Scope};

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

struct NameSlot<K, T> {
    within: K,
    row: T,
}

/// What finds a table's rows.
#[derive(Default)]
struct Search {
    places: HashTable<u32>,
    /// The hash of each row's `within` and name.
    hashes: Vec<u64>,
}

impl Search {
    fn find(&self, hash: u64, is_wanted: impl Fn(usize) -> bool) -> Option<usize> {
        let found =
            self.places.find(hash, |&place| self.hashes[place as usize] == hash && is_wanted(place as usize));
        found.map(|&place| place as usize)
    }

    fn push(&mut self, hash: u64) {
        let place = self.hashes.len() as u32;
        self.hashes.push(hash);
        self.places.insert_unique(hash, place, |&place| self.hashes[place as usize]);
    }
}

/// Rows keyed by a name within some `K`, such as a service ID within a node. Names are compared as
/// Consul compares them, without regard to case, and keep the spelling that came first.
pub(crate) struct NameTable<K, T> {
    /// The lookup by name, or `None` once no row is to be found by name any more.
    search: Option<Search>,
    slots: Vec<NameSlot<K, T>>,
    keeps_names: bool,
    names: NameList,
    hasher: RandomState,
}

impl<K, T> Default for NameTable<K, T> {
    fn default() -> Self {
        Self::new(true)
    }
}

impl<K, T> NameTable<K, T> {
    /// A table that keeps no names tells its rows apart by a 64-bit hash, and gives each the empty
    /// name. Long names are most of a table's memory.
    pub fn new(keeps_names: bool) -> Self {
        Self {
            search: Some(Search::default()),
            slots: Vec::new(),
            keeps_names,
            names: NameList::default(),
            hasher: RandomState::default(),
        }
    }

    /// Frees what finds rows by name. From then on they are reached by their ids alone.
    pub fn end_searches(&mut self) {
        self.search = None;
    }
}

/// Hashes a name within `within` alike for all its spellings.
pub(crate) fn hash_name(hasher: &impl BuildHasher, within: impl Hash, name: &[u8]) -> u64 {
    hasher.hash_one((within, &*names::fold(name)))
}

impl<K: Copy + Eq + Hash, T> NameTable<K, T> {
    fn find_hashed(&self, hash: u64, within: K, name: &[u8]) -> Option<Id<T>> {
        let is_wanted = |place: usize| {
            if self.slots[place].within != within {
                return false;
            }
            let kept = self.name(Id::new(place));
            !self.keeps_names || kept == name || names::same_name(kept, name)
        };
        self.search.as_ref()?.find(hash, is_wanted).map(Id::new)
    }

    pub fn find(&self, within: K, name: &[u8]) -> Option<Id<T>> {
        self.find_hashed(hash_name(&self.hasher, within, name), within, name)
    }

    /// Finds a row, or adds an empty one.
    pub fn entry(&mut self, within: K, name: &[u8]) -> Id<T>
    where
        T: Default,
    {
        let hash = hash_name(&self.hasher, within, name);
        if let Some(id) = self.find_hashed(hash, within, name) {
            return id;
        }
        let place = self.slots.len();
        self.slots.push(NameSlot { within, row: T::default() });
        if self.keeps_names {
            self.names.push(name);
        }
        if let Some(search) = &mut self.search {
            search.push(hash);
        }
        Id::new(place)
    }

    pub fn name(&self, id: Id<T>) -> &[u8] {
        self.names.get(id.index()).unwrap_or_default()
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

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.slots.iter_mut().map(|slot| &mut slot.row)
    }

    /// A value for each row that the table has now.
    pub fn column<V: Clone>(&self, value: V) -> Column<T, V> {
        Column(vec![value; self.len()], PhantomData)
    }
}

impl<K, T> Index<Id<T>> for NameTable<K, T> {
    type Output = T;

    fn index(&self, id: Id<T>) -> &T {
        &self.slots[id.index()].row
    }
}

impl<K, T> IndexMut<Id<T>> for NameTable<K, T> {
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
    /// Returns a row's value. It is for a table that is still growing: adds default values up to this row.
    pub fn reach(&mut self, id: Id<T>) -> &mut V
    where
        V: Default,
    {
        self.0.resize_with(self.0.len().max(id.index() + 1), V::default);
        &mut self.0[id.index()]
    }

    /// A row's value, or `None` for a row that the column has not reached.
    pub fn get(&self, id: Id<T>) -> Option<&V> {
        self.0.get(id.index())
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
pub(crate) struct Scopes(NameTable<(), [Vec<u8>; 3]>);

/// The same for all spellings of a scope, and different for any other.
fn scope_key(scope: Scope<'_>) -> String {
    [scope.partition, scope.peer, scope.namespace].map(|part| hex::encode(names::folded(part))).join("/")
}

impl Scopes {
    #[inline]
    pub fn id(&mut self, scope: Scope<'_>) -> ScopeId {
        let parts = [scope.partition, scope.peer, scope.namespace];
        if parts.iter().all(|part| part.is_empty()) {
            return ScopeId(None);
        }
        let id = self.0.entry((), scope_key(scope).as_bytes());
        self.0[id] = parts.map(<[u8]>::to_vec);
        ScopeId(Some(id))
    }

    /// The ID of a scope, or `None` if no row has that scope.
    pub fn find(&self, scope: Scope<'_>) -> Option<ScopeId> {
        if scope == Scope::default() {
            return Some(ScopeId(None));
        }
        self.0.find((), scope_key(scope).as_bytes()).map(|id| ScopeId(Some(id)))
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
