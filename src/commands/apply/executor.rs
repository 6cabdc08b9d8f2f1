//! The one executor for clusters. It carries out a plan of removals and a plan of an undo alike.
//!
//! A dry run reads and decides as the real run does. Its [`Api`] only sends no write.

use serde::Serialize;

use super::{
    api::Api,
    cluster,
    report::{Left, WhyFailed},
};
use crate::{
    base::{
        error::{Error, Result},
        interrupt,
    },
    rewrite::plan::Cluster,
    server::client::Client,
};

pub(crate) struct ApplyOptions {
    pub is_confirmed: bool,
    /// The most things to write in a second.
    pub rate: u32,
    pub allows_other_cluster: bool,
    /// The user has made the calls for agents, so no agent holds what is still in the catalog.
    pub agent_calls_are_done: bool,
}

/// What a run did. `C` holds the changes, which depend on the kind of plan.
#[derive(Serialize)]
pub(crate) struct Executed<C> {
    pub address: String,
    pub dry_run: bool,
    #[serde(flatten)]
    pub changes: C,
    pub failed: Vec<Left<WhyFailed>>,
    /// The error that ended the run early. The renderer puts it into words.
    #[serde(skip)]
    pub error: Option<Error>,
}

impl<C> Executed<C> {
    pub fn has_failed(&self) -> bool {
        self.error.is_some() || !self.failed.is_empty()
    }
}

/// Connects to the plan's cluster, and gives `work` the API and an empty report.
///
/// An error means that nothing was changed. A failure of `work` ends the run, and is in the report.
pub(super) fn execute<C: Default>(
    planned: &Cluster,
    client: &Client,
    options: &ApplyOptions,
    work: impl FnOnce(Api<'_>, &mut Executed<C>) -> Result<()>,
) -> Result<Executed<C>> {
    let dry_run = !options.is_confirmed;
    let api = Api::connect(client, options.rate, dry_run)?;
    if !options.allows_other_cluster {
        cluster::check(&api, planned)?;
    }
    interrupt::leave_stopping_to_job();
    let address = client.address.clone();
    let mut report = Executed { address, dry_run, changes: C::default(), failed: Vec::new(), error: None };
    report.error = work(api, &mut report).err();
    Ok(report)
}
