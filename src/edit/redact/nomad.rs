//! Overwrites the secrets in a snapshot of Nomad's.
