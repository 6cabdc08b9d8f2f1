//! The part of `snaptool prune` that is for Nomad and Vault.

use std::ffi::OsString;

use crate::{
    base::{
        error::{Error, Result},
        hint::EditHint,
        name_match::Glob,
    },
    cli::{console::FormatArg, input},
    evidence::request::EvidenceRequest,
    format::{
        archive::source::Source,
        scan::{framing::Product, pass::Pass},
    },
    product::{
        consul::prune::Goal,
        nomad::prune,
        request::{Names, PruneRequest},
    },
    rewrite::destination::Destination,
};

const HEADING: &str = "For Nomad and Vault";

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Args {
    /// Nomad's jobs whose ID or NAMESPACE/ID matches, with their versions, evaluations and allocations
    #[arg(long, value_name = "GLOB", help_heading = HEADING)]
    job: Vec<Glob>,
    /// Vault's leases from this path, such as auth/approle/login, with their tokens. Nothing is revoked
    #[arg(long, value_name = "PATH", help_heading = HEADING, conflicts_with = "job")]
    lease_prefix: Vec<OsString>,
}

/// Whether it has anything but a cutoff and a list of records.
fn has_consul_selectors(request: &PruneRequest) -> bool {
    let EvidenceRequest { inventories, history, points, estimates, min_observations, .. } = &request.evidence;
    let names = Names { records: Default::default(), ..request.names.clone() };
    !(names.is_empty() && inventories.files.is_empty() && history.is_empty() && points.is_empty())
        || *estimates
        || *min_observations > 1
        || request.model.profile_file.is_some()
}

fn destination(goal: Goal<'_>) -> Result<Option<&Destination>> {
    match goal {
        Goal::DryRun => Ok(None),
        Goal::Snapshot(destination) => Ok(Some(destination)),
        Goal::Plan(_) => Err(Error::invalid("--plan is for Consul's own catalog, keys and tokens").hint(
            "On a running cluster, `nomad system gc` collects and `vault lease revoke -prefix` revokes.",
        )),
    }
}

fn misfit(source: &Source, product: Product) -> Error {
    let selectors = match product {
        Product::Consul => "--job is for Nomad's. --lease-prefix takes no other selector beside it.",
        Product::Nomad => "Its selectors are --deregistered-before, --job and --records.",
        Product::Vault => "Its one selector is --lease-prefix.",
    };
    Error::invalid(format!("{} is a {product} snapshot, which can't be pruned so", source.name()))
        .hint(selectors)
}

fn require_consent(request: &PruneRequest, destination: Option<&Destination>) -> Result<()> {
    if request.allows_loss || destination.is_none() {
        return Ok(());
    }
    let message = "nothing was written: a lease that is removed is never revoked at its source, and \
                   every client of that path is affected";
    Err(Error::invalid(message).hint("Look at --dry-run first.").suggest(EditHint::AcceptLoss))
}

impl Args {
    pub fn is_empty(&self) -> bool {
        self.job.is_empty() && self.lease_prefix.is_empty()
    }

    /// Returns false, and does nothing, if this is an ordinary prune of a snapshot of Consul's.
    pub fn prune(
        &self,
        source: &Source,
        request: &PruneRequest,
        goal: Goal<'_>,
        format: &FormatArg,
    ) -> Result<bool> {
        let pass = Pass::open(source)?;
        if pass.product == Product::Consul && self.is_empty() {
            return Ok(false);
        }
        let (destination, target) = (destination(goal)?, request.model.choice.target);
        let pruned = match pass.product {
            product if has_consul_selectors(request) => return Err(misfit(source, product)),
            Product::Nomad if self.lease_prefix.is_empty() => {
                let (before, records) = (request.evidence.before, &request.names.records);
                prune::prune(
                    source,
                    pass,
                    &prune::Request { before, jobs: &self.job, records, target },
                    destination,
                )?
            }
            Product::Consul | Product::Vault if !self.lease_prefix.is_empty() && request.is_empty() => {
                require_consent(request, destination)?;
                crate::product::vault::prune::prune(
                    source,
                    pass,
                    &input::names(self.lease_prefix.clone()),
                    target,
                    destination,
                )?
            }
            product => return Err(misfit(source, product)),
        };
        format.print(&pruned).map(|()| true)
    }
}
