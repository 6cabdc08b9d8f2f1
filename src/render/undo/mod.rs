//! What `undo` would put back, and what it leaves.
