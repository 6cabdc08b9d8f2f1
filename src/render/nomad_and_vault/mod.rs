//! The pages of the commands that change Nomad's and Vault's state.

mod prune;
mod redact;
