//! Writing a smaller snapshot, for other programs.

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
    time::Duration,
};

use super::ConsulVersion;
use crate::{
    base::{error::Error, finding::Code, hint::Setting},
    commands::prune::{Goal, PruneReport},
    evidence::{
        inventory::{Covers, InventoryFile, InventoryRequest},
        request::{Before, EvidenceRequest},
    },
    memory::model::ModelChoice,
    product::{
        any,
        any::open_consul,
        removal::Thing,
        request::{Criteria, ModelRequest, Names},
        staleness::Listing,
    },
    rewrite::destination::Destination,
};

/// What [`prune`] is to remove, and where the result goes. By default it names nothing, which is refused.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PruneOptions {
    /// What had provably been dead for this long when the snapshot was taken.
    pub dead_for: Option<Duration>,
    /// Files that list what is alive, such as Kubernetes' pods or a scheduler's allocations. What they
    /// show to be dead goes. With `dead_for`, it must be that old too.
    pub inventories: Vec<PathBuf>,
    /// What those files show in full. By default, what they lack goes only if it fails a check too.
    pub inventories_cover: Covers,
    /// Nodes, with all that is on them.
    pub nodes: Vec<String>,
    /// Services, with their sidecars. `*`, `?` and `[…]` are wildcards.
    pub services: Vec<String>,
    /// The keys that start with one of these.
    pub key_prefixes: Vec<String>,
    /// The Consul that will restore the result. By default that is the one that wrote the input.
    pub target: Option<ConsulVersion>,
    /// Go on even if that Consul would skip a setting that the snapshot uses.
    pub allow_loss: bool,
    /// The file to write. With none, nothing is written, and the answer says what would go.
    pub output: Option<PathBuf>,
    /// The output may exist already. It is never the input.
    pub replace: bool,
}

/// What a prune has removed, or would.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pruned {
    /// The instances and sidecars.
    pub instances: Vec<RemovedInstance>,
    /// The number of nodes.
    pub nodes: u64,
    /// The number of keys.
    pub keys: u64,
    /// The number of tokens.
    pub tokens: u64,
    /// The services that lose their last instance.
    pub emptied_services: Vec<String>,
    /// The number of records in the input.
    pub records_before: u64,
    /// The number of records in the result.
    pub records_after: u64,
    /// The server's resident memory at the peak of restoring the result.
    pub estimated_peak_bytes: u64,
    /// A stable name for each reason to look twice before a restore, such as `inventory-older`.
    pub warnings: Vec<&'static str>,
}

/// An instance that goes. Its names have control characters and invalid bytes escaped.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RemovedInstance {
    /// The name of its node.
    pub node: String,
    /// Its ID on that node.
    pub id: String,
    /// The name of its service.
    pub service: String,
}

impl PruneOptions {
    fn names(&self) -> Result<Names, Error> {
        let bytes = |names: &[String]| names.iter().map(|name| name.as_bytes().to_vec()).collect();
        let mut names =
            Names { nodes: bytes(&self.nodes), kv_prefixes: bytes(&self.key_prefixes), ..Names::default() };
        for pattern in &self.services {
            let refuse = |why: String| Error::invalid(format!("{pattern}: {why}")).about(Setting::Service);
            names.services.push(pattern.parse().map_err(refuse)?);
        }
        names.refuse_empty_prefix()?;
        Ok(names)
    }

    fn evidence(&self) -> Result<EvidenceRequest, Error> {
        let span = self.dead_for.map(jiff::Span::try_from).transpose();
        let span = span.map_err(|_| Error::invalid("that duration reaches back too far"))?;
        let files = self
            .inventories
            .iter()
            .map(|path| InventoryFile { path: path.clone(), ..InventoryFile::default() });
        let inventories =
            InventoryRequest { files: files.collect(), namespace: None, covers: self.inventories_cover };
        Ok(EvidenceRequest { before: span.map(Before::Ago), inventories, ..EvidenceRequest::default() })
    }

    fn request(&self) -> Result<Criteria, Error> {
        let choice = ModelChoice { target: self.target.map(|target| target.0), profile: None };
        let model = ModelRequest { choice, profile_file: None };
        let request = Criteria {
            evidence: self.evidence()?,
            names: self.names()?,
            allows_outage: false,
            allows_loss: self.allow_loss,
            model,
        };
        request.refuse_empty()?;
        Ok(request)
    }
}

/// The findings of the rules share one name.
fn warning_name(code: Code) -> &'static str {
    static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| Code::NOTES.iter().map(Code::to_string).collect());
    Code::NOTES.iter().position(|note| *note == code).map_or("finding", |place| &NAMES[place])
}

fn public_report(whole: &PruneReport) -> Pruned {
    let report = &whole.pruned;
    let removed = |thing: Thing| report.removed.get(&thing).copied().unwrap_or(0);
    let instances = report.instances.iter().map(|instance| RemovedInstance {
        node: instance.node.to_string(),
        id: instance.id.to_string(),
        service: instance.service.to_string(),
    });
    Pruned {
        instances: instances.collect(),
        nodes: removed(Thing::Node),
        keys: removed(Thing::Key),
        tokens: removed(Thing::Token),
        emptied_services: report.emptied_services.iter().map(ToString::to_string).collect(),
        records_before: whole.before.records,
        records_after: whole.after.records,
        estimated_peak_bytes: whole.after.peak_rss_bytes.unwrap_or(0),
        warnings: report.warnings.iter().map(|warning| warning_name(warning.code)).collect(),
    }
}

/// Writes a Consul snapshot without what is dead or named, as deregistering it on a server would leave it.
///
/// The input is never changed. The output appears only after it has been read back and has passed
/// [`verify`](crate::verify).
///
/// ```
/// let folder = tempfile::tempdir()?;
/// let mut options = snaptool::PruneOptions::default();
/// options.dead_for = Some(std::time::Duration::from_secs(24 * 3600));
/// options.output = Some(folder.path().join("small.snap"));
///
/// let pruned = snaptool::prune("testdata/churn.snap", &options)?;
/// assert_eq!((pruned.instances.len(), pruned.records_after), (3000, 2073));
/// assert!(folder.path().join("small.snap").is_file());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the input is damaged, a name matches nothing, the evidence can't be trusted, or the result would
/// not restore. Also for a data directory whose raft log may have later writes: name the snapshot's own
/// folder to go without them. Nothing is written then.
pub fn prune(path: impl AsRef<Path>, options: &PruneOptions) -> Result<Pruned, Error> {
    let request = options.request()?;
    let source = any::open_source(path.as_ref())?.require_latest()?.rereadable()?;
    let destination = match &options.output {
        Some(output) => {
            Some(Destination::new(output.clone(), options.replace, &[&source])?.ignoring_signals())
        }
        None => None,
    };
    open_consul(&source)?;
    let goal = Goal { is_plan: false, destination: destination.as_ref() };
    let (report, _) = crate::commands::prune::prune(&source, &request, goal, Listing::EachInstance)?;
    Ok(public_report(&report))
}
