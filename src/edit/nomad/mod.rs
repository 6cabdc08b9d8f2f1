//! Edits of Nomad's snapshots.
