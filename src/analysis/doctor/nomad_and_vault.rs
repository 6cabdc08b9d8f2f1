//! Everything that is wrong with a snapshot of Nomad's or Vault's.
