//! A change to one snapshot of any product, as data. Records are named by their ordinals.

use std::{collections::BTreeMap, sync::Arc};

use crate::{
    base::{
        error::{Error, Result},
        release::Target,
    },
    format::{
        archive::meta::Meta,
        scan::batch::Record,
        wire::encode::{Encode, set_field},
    },
};

enum Edit {
    /// A field's path, and its new encoded value.
    Set(&'static [&'static str], Vec<u8>),
    /// The whole record.
    Replace(Vec<u8>),
}

/// Gives a whole record at the moment when it is written, so that it need not wait in memory.
pub(crate) type Fetch = Arc<dyn Fn() -> Result<Vec<u8>> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Patch {
    /// One bit a record.
    drops: Vec<u64>,
    edits: BTreeMap<u64, Vec<Edit>>,
    /// Whole records, by the ordinal that they go before.
    insertions: BTreeMap<u64, Vec<Vec<u8>>>,
    /// The same for records that are kept elsewhere. They follow the others.
    fetched: BTreeMap<u64, Vec<Fetch>>,
    /// Records that come later than they did, each with the ordinal that it goes after.
    moves: BTreeMap<u64, u64>,
    /// The raft index that the changed tables now have, for the state's header.
    pub index: Option<u64>,
}

/// Is given each record of the result. One that the patch adds has the ordinal 0.
pub(crate) type Emit<'e> = dyn FnMut(Record<'_>) -> Result<()> + Send + 'e;

/// The records that are on their way to a later place, by the ordinal that they go after.
pub(crate) type Held = BTreeMap<u64, Vec<(u64, u64, Vec<u8>)>>;

impl Patch {
    /// Returns whether the record was still to be kept.
    pub fn drop_record(&mut self, ordinal: u64) -> bool {
        let was_kept = !self.drops(ordinal);
        let word = (ordinal / 64) as usize;
        self.drops.resize(self.drops.len().max(word + 1), 0);
        self.drops[word] |= 1 << (ordinal % 64);
        was_kept
    }

    pub fn drops(&self, ordinal: u64) -> bool {
        self.drops.get((ordinal / 64) as usize).is_some_and(|word| word >> (ordinal % 64) & 1 == 1)
    }

    pub fn is_empty(&self) -> bool {
        let adds_nothing = self.insertions.is_empty() && self.fetched.is_empty();
        adds_nothing && self.drops.is_empty() && self.edits.is_empty() && self.moves.is_empty()
    }

    pub fn set(&mut self, ordinal: u64, path: &'static [&'static str], value: &dyn Encode) {
        self.edits.entry(ordinal).or_default().push(Edit::Set(path, value.encoded()));
    }

    /// Puts any number of whole records in the place of one. The last of them keeps its ordinal.
    pub fn replace(&mut self, ordinal: u64, mut records: Vec<Vec<u8>>) {
        let Some(last) = records.pop() else {
            self.drop_record(ordinal);
            return;
        };
        self.edits.insert(ordinal, vec![Edit::Replace(last)]);
        if !records.is_empty() {
            self.insertions.entry(ordinal).or_default().extend(records);
        }
    }

    pub fn move_after(&mut self, ordinal: u64, later: u64) {
        self.moves.insert(ordinal, later);
    }

    /// Records that go to one place keep the order in which they were added.
    pub fn insert_before(&mut self, ordinal: u64, type_byte: u8, body: &dyn Encode) {
        self.insertions.entry(ordinal).or_default().push([vec![type_byte], body.encoded()].concat());
    }

    pub fn fetch_before(&mut self, ordinal: u64, fetch: Fetch) {
        self.fetched.entry(ordinal).or_default().push(fetch);
    }

    /// Adds a patch that was made for this one's result.
    pub fn extend(&mut self, later: Self) {
        self.drops.resize(self.drops.len().max(later.drops.len()), 0);
        for (own, other) in self.drops.iter_mut().zip(later.drops) {
            *own |= other;
        }
        for (ordinal, edits) in later.edits {
            self.edits.entry(ordinal).or_default().extend(edits);
        }
        for (ordinal, records) in later.insertions {
            self.insertions.entry(ordinal).or_default().extend(records);
        }
        for (ordinal, fetches) in later.fetched {
            self.fetched.entry(ordinal).or_default().extend(fetches);
        }
        self.moves.extend(later.moves);
        self.index = later.index.or(self.index);
    }

    pub fn changes(&self, ordinal: u64) -> bool {
        self.drops(ordinal) || self.edits.contains_key(&ordinal)
    }

    /// Emits the records that go before this ordinal.
    pub(crate) fn inserted(&self, ordinal: u64, emit: &mut Emit<'_>) -> Result<()> {
        for record in self.insertions.get(&ordinal).into_iter().flatten() {
            emit(Record::new(0, 0, record))?;
        }
        for fetch in self.fetched.get(&ordinal).into_iter().flatten() {
            emit(Record::new(0, 0, &fetch()?))?;
        }
        Ok(())
    }

    fn edited(record: Record<'_>, edits: &[Edit]) -> Result<Vec<u8>> {
        let mut bytes = record.bytes().to_vec();
        for edit in edits {
            match edit {
                Edit::Set(path, value) => {
                    let body = set_field(&bytes[1..], path, value).map_err(|error| {
                        Error::damaged(format!("can't edit the record: {}", error.problem))
                            .at(record.location())
                    })?;
                    bytes.splice(1.., body);
                }
                Edit::Replace(replacement) => bytes.clone_from(replacement),
            }
        }
        Ok(bytes)
    }

    /// Emits the records that take this one's place.
    pub(crate) fn apply(&self, record: Record<'_>, held: &mut Held, emit: &mut Emit<'_>) -> Result<()> {
        let (ordinal, offset) = (record.ordinal(), record.offset());
        self.inserted(ordinal, emit)?;
        if !self.drops(ordinal) {
            let edited = self.edits.get(&ordinal).map(|edits| Self::edited(record, edits)).transpose()?;
            let bytes = edited.as_deref().unwrap_or(record.bytes());
            match self.moves.get(&ordinal).filter(|&&later| later > ordinal) {
                Some(&later) => held.entry(later).or_default().push((ordinal, offset, bytes.into())),
                None => emit(Record::new(ordinal, offset, bytes))?,
            }
        }
        for (ordinal, offset, bytes) in held.remove(&ordinal).unwrap_or_default() {
            emit(Record::new(ordinal, offset, &bytes))?;
        }
        Ok(())
    }
}

/// A patch with all that its result needs besides.
pub(crate) struct Revision {
    pub patch: Patch,
    /// The result's metadata, or `None` if nothing tells the raft index of the state.
    pub meta: Option<Meta>,
    /// The version that the result is for. The input settles it, since a patch can remove what tells of it.
    pub target: Option<Target>,
}
