//! What a redaction did to the records of any product.

pub(crate) mod credentials;
pub(crate) mod disguise;

use std::collections::BTreeMap;

use serde::Serialize;

/// `T` is the product's record type.
#[derive(Serialize)]
pub(crate) struct Replacements<T> {
    /// By type, the values that were replaced.
    pub replaced: BTreeMap<T, u64>,
    /// Credentials that stood inside some other text, such as a session's ID in a key.
    pub copies: u64,
    /// By type, the records that were left out because anything in them may be secret.
    pub dropped: BTreeMap<T, u64>,
}

// Derived, this would ask for a default record type.
impl<T> Default for Replacements<T> {
    fn default() -> Self {
        Self { replaced: BTreeMap::new(), copies: 0, dropped: BTreeMap::new() }
    }
}

impl<T: Ord> Replacements<T> {
    pub(super) fn add(&mut self, other: Self) {
        for (record_type, count) in other.replaced {
            *self.replaced.entry(record_type).or_default() += count;
        }
        for (record_type, count) in other.dropped {
            *self.dropped.entry(record_type).or_default() += count;
        }
        self.copies += other.copies;
    }
}
