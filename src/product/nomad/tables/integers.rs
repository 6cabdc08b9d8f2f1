//! Go's narrow integers. A server refuses a number that does not fit one.

use crate::schema::shape::Shape;

pub(super) const INT8: Shape = Shape::Bounded(-128, 127);
pub(super) const INT32: Shape = Shape::Bounded(i32::MIN, i32::MAX);
pub(super) const UINT8: Shape = Shape::Bounded(0, 255);
pub(super) const UINT16: Shape = Shape::Bounded(0, 65_535);
