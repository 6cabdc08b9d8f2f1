//! The part of `snaptool prune` that is for Nomad and Vault.

use crate::{
    analysis::request::PruneRequest, archive::source::Source, cli::console::FormatArg, edit::prune::Goal,
    error::Result,
};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Args {}

impl Args {
    pub fn is_empty(&self) -> bool {
        true
    }

    /// Returns false, and does nothing, if this is an ordinary prune of a snapshot of Consul's.
    pub fn prune(&self, _: &Source, _: &PruneRequest, _: Goal<'_>, _: &FormatArg) -> Result<bool> {
        Ok(false)
    }
}
