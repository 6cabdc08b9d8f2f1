//! What a restore costs: features counted from the records, times a version's coefficients.

pub(crate) mod model;
pub(crate) mod profile;
