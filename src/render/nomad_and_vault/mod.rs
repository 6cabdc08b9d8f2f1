//! The pages that only Nomad's and Vault's snapshots have.
