//! A change to one snapshot, as data. Records are named by their ordinals.

use std::collections::BTreeMap;

use crate::{
    error::{Error, Result},
    product::consul::types::RecordType,
    scan::batch::Record,
    wire::encode::{Encode, set_field},
};

/// A field's path, and its new encoded value.
type Patch = (&'static [&'static str], Vec<u8>);

#[derive(Default)]
pub(crate) struct Plan {
    /// One bit a record.
    drops: Vec<u64>,
    patches: BTreeMap<u64, Vec<Patch>>,
    /// Whole records, by the ordinal that they go before.
    insertions: BTreeMap<u64, Vec<Vec<u8>>>,
    /// The raft index at which the change happens, if it is to be the state's new last one.
    pub index: Option<u64>,
}

impl Plan {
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

    pub fn drops_any(&self) -> bool {
        !self.drops.is_empty()
    }

    pub fn set(&mut self, ordinal: u64, path: &'static [&'static str], value: &dyn Encode) {
        self.patches.entry(ordinal).or_default().push((path, value.encoded()));
    }

    /// Records that go to one place keep the order in which they were added.
    pub fn insert_before(&mut self, ordinal: u64, record_type: RecordType, body: &dyn Encode) {
        let mut record = vec![record_type.0];
        body.encode(&mut record);
        self.insertions.entry(ordinal).or_default().push(record);
    }

    /// Gives `emit` the whole records that go before this ordinal.
    pub(super) fn inserted(&self, ordinal: u64, emit: &mut impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.insertions.get(&ordinal).into_iter().flatten().try_for_each(|record| emit(record))
    }

    /// Gives `emit` the whole records that take this one's place.
    pub(super) fn apply(&self, record: Record<'_>, emit: &mut impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.inserted(record.ordinal(), emit)?;
        if self.drops(record.ordinal()) {
            return Ok(());
        }
        let Some(patches) = self.patches.get(&record.ordinal()) else { return emit(record.bytes()) };
        let body = patches
            .iter()
            .try_fold(record.body().to_vec(), |body, (path, value)| set_field(&body, path, value));
        let body = body.map_err(|error| {
            Error::damaged(format!("can't edit the record: {}", error.problem)).at(record.location())
        })?;
        emit(&[&[record.type_byte()], &body[..]].concat())
    }
}
