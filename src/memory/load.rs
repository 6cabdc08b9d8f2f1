//! The things that a restore's cost is linear in, and how many of each some records bring.

use std::ops::{AddAssign, Index, IndexMut};

use super::feature::Feature;

/// An amount of each feature, and the records and file bytes that brought them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Load {
    pub records: u64,
    pub bytes: u64,
    pub amounts: [u64; Feature::ALL.len()],
}

impl Default for Load {
    fn default() -> Self {
        Self::NONE
    }
}

impl Load {
    pub const NONE: Self = Self { records: 0, bytes: 0, amounts: [0; Feature::ALL.len()] };

    /// A load with no features, for a product that has no memory model.
    pub fn sized(records: u64, bytes: u64) -> Self {
        Self { records, bytes, ..Self::default() }
    }

    pub fn only(feature: Feature, amount: u64) -> Self {
        let mut load = Self::default();
        load[feature] = amount;
        load
    }

    /// The same records, if a feature cost nothing.
    pub fn lacking(mut self, feature: Feature) -> Self {
        self[feature] = 0;
        self
    }

    /// What remains when a part of it is taken away.
    pub fn without(mut self, part: &Self) -> Self {
        self.records = self.records.saturating_sub(part.records);
        self.bytes = self.bytes.saturating_sub(part.bytes);
        for (own, other) in self.amounts.iter_mut().zip(part.amounts) {
            *own = own.saturating_sub(other);
        }
        self
    }
}

impl AddAssign<&Load> for Load {
    #[inline]
    fn add_assign(&mut self, other: &Self) {
        self.records += other.records;
        self.bytes += other.bytes;
        for (own, other) in self.amounts.iter_mut().zip(&other.amounts) {
            *own = own.wrapping_add(*other);
        }
    }
}

impl<'a> std::iter::Sum<&'a Load> for Load {
    fn sum<I: Iterator<Item = &'a Load>>(loads: I) -> Self {
        let mut total = Self::default();
        for load in loads {
            total += load;
        }
        total
    }
}

impl Index<Feature> for Load {
    type Output = u64;

    fn index(&self, feature: Feature) -> &u64 {
        &self.amounts[feature as usize]
    }
}

impl IndexMut<Feature> for Load {
    fn index_mut(&mut self, feature: Feature) -> &mut u64 {
        &mut self.amounts[feature as usize]
    }
}
