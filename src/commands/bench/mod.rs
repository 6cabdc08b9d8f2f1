//! Restores on a real server: measured, held against limits, and used to fit the memory model.

pub(crate) mod calibrate;
mod fit;
pub(crate) mod gates;
pub(crate) mod restore;
mod shapes;
