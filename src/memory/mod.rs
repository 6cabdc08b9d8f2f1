//! What a restore costs: features counted from the records, times a version's coefficients.

pub(crate) mod feature;
pub(crate) mod limit;
pub(crate) mod load;
pub(crate) mod load_groups;
pub(crate) mod model;
pub(crate) mod profile;
