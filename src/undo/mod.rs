//! Finds what a write took away, and plans to put only that back.
