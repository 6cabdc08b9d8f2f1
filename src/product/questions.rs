//! What a command can ask of one pass over a state, and what any product answers.

use serde::Serialize;

use super::{
    advice::Advice,
    contents::Contents,
    request::{Criteria, OwnersRequest},
    staleness::{Listing, Staleness},
    traits::View,
};
use crate::{
    base::{
        collector::Findings,
        finding::Finding,
        mend::Mend,
        release::{Release, Target},
        text::Text,
        units::counted,
    },
    evidence::inventory::Inventories,
    format::{archive::meta::Meta, scan::pass::Scanned},
    memory::{
        load::Load,
        model::{Model, Restore},
    },
};

/// Which rules a state is held against.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Scrutiny {
    #[default]
    Nothing,
    /// The rules of a restore that need no check of every field.
    Quick,
    /// The rules by which a server refuses a file or dies on it.
    Restore,
    /// The same in flat memory, for a state whose nodes are distinct by construction.
    NodeByNode,
    /// The rules of a restore, with what they can't see and what damage may have hit.
    Verify,
    /// The rules of a restore, and also the rules about the wrapper, and about the cluster that the file
    /// shows.
    Everything,
}

impl Scrutiny {
    pub fn checks_every_field(self) -> bool {
        !matches!(self, Self::Nothing | Self::Quick)
    }
}

/// Is shown each record, in file order.
pub(crate) type Visit<'v> = dyn FnMut(&dyn View<'_>) + Send + 'v;

/// Gives the version that a raft log shows, from the one that wrote the snapshot beside it.
pub(crate) type LoggedVersion<'l> = dyn Fn(Option<Release>) -> Option<Release> + 'l;

/// What a command asks of a pass. Only what is asked for is worked out, and only that takes memory.
#[derive(Default)]
pub(crate) struct Questions<'a> {
    pub criteria: Criteria,
    pub scrutiny: Scrutiny,
    /// The target, if another file has settled it. It overrules the criteria.
    pub target: Option<Target>,
    pub logged_version: Option<&'a LoggedVersion<'a>>,
    /// Asks what a restore costs.
    pub weighs: bool,
    /// Asks what fills the state.
    pub owners: Option<&'a OwnersRequest>,
    /// Asks what is dead, by these inventories and the rest of the criteria.
    pub inventories: Option<&'a Inventories>,
    /// Asks for a report of what is dead, in this much detail.
    pub listing: Option<Listing>,
    pub visit: Option<&'a mut Visit<'a>>,
}

impl Questions<'_> {
    /// Asks for the findings of some rules, for the version that the user has named if they have.
    pub fn checking(scrutiny: Scrutiny, named: Option<Release>) -> Self {
        let mut questions = Self { scrutiny, ..Self::default() };
        questions.criteria.model.choice.target = named;
        questions
    }

    /// The version that the user has named.
    pub fn named_target(&self) -> Option<Release> {
        match self.target {
            Some(target) => target.is_given().then_some(target.release),
            None => self.criteria.model.choice.target,
        }
    }
}

pub(crate) struct Answers {
    pub scanned: Scanned,
    /// The version that the file was checked for, or `None` where all versions have the same rules.
    pub target: Option<Target>,
    /// The newest version that the state names.
    pub version: Option<Release>,
    pub datacenter: Option<Text>,
    /// The raft index that the state is known to have reached. `None` if nothing in it tells.
    pub last_index: Option<u64>,
    /// A warning that is set if the writer is newer than the product's descriptors.
    pub newer_version: Option<Finding>,
    pub findings: Findings,
    /// What the writer leaves out of every snapshot, so that no rule can see it.
    pub never_saved: Option<Finding>,
    pub basis: Option<RulesBasis>,
    pub unchecked: Vec<Unchecked>,
    pub load: Load,
    /// The memory model, or `None` unless a cost was asked for, and the product has a memory model.
    pub model: Option<Model>,
    pub contents: Option<Contents>,
    pub staleness: Option<Staleness>,
    /// What the user should know about the evidence of what is dead.
    pub evidence_warnings: Vec<Finding>,
    /// The step that removes what is dead, or else says why none can.
    pub for_the_dead: Option<Advice>,
    /// What the state records of the nodes that raft's servers may be.
    pub nodes: Vec<KnownNode>,
    /// The number of voters below which autopilot removes none.
    pub min_quorum: Option<u64>,
    /// All of the state was read. What is missing from a damaged file is not missing from the cluster.
    pub is_complete: bool,
}

impl Answers {
    /// What any pass knows, with no question answered yet.
    pub fn new(scanned: Scanned, target: Option<Target>) -> Self {
        Self {
            target,
            version: None,
            datacenter: None,
            last_index: scanned.meta.as_ref().map(|meta| meta.index),
            newer_version: None,
            findings: Findings::default(),
            never_saved: None,
            basis: None,
            unchecked: Vec::new(),
            load: Load::sized(scanned.records, scanned.state_bytes),
            model: None,
            contents: None,
            staleness: None,
            evidence_warnings: Vec::new(),
            for_the_dead: None,
            nodes: Vec::new(),
            min_quorum: None,
            is_complete: scanned.is_whole(),
            scanned,
        }
    }

    /// The faults of the file and the findings about its records, worst first.
    pub fn all_findings(&self) -> Vec<Finding> {
        let mut findings = [&self.scanned.integrity.faults[..], &self.findings.listed].concat();
        findings.sort_by_key(|finding| finding.severity);
        findings
    }

    /// The metadata for a file that is made from this state.
    pub fn meta(&self) -> Option<Meta> {
        self.last_index.map(|index| Meta::covering(self.scanned.meta.as_ref(), index))
    }

    /// The estimate of a restore, if there is a model.
    pub fn restore(&self) -> Option<Restore> {
        self.model.as_ref().map(|model| model.restore(&self.load))
    }

    /// Whether no record keeps the state from being restored. A writer makes a new wrapper anyway.
    pub fn records_restore(&self) -> bool {
        self.findings.errors().all(|error| error.mend() == Some(&Mend::Rewrap))
    }
}

/// A node in a state's catalog.
pub(crate) struct KnownNode {
    pub name: Text,
    pub uuid: Option<u128>,
    pub address: Box<[u8]>,
    pub is_server: bool,
    pub has_failed: bool,
}

/// What the rules for a release were held against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum RulesBasis {
    /// The program that the user named has tried this very file.
    OwnProgram,
    /// The verdicts of a real server of this very release.
    RealServer,
    /// The source of the community edition.
    Source,
    /// The source of an older version, since this one is newer than our tables.
    OlderSource,
}

/// Something that may stop a restore, and that no rule can see.
#[derive(Clone, Debug)]
pub(crate) enum Unchecked {
    /// What Consul Enterprise adds to a restore, with so many records that only it defines.
    Enterprise { records: u64 },
    /// The leader asks this provider for its certificates during a restore.
    ExternalCa(Text),
}

impl std::fmt::Display for Unchecked {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Enterprise { records: 0 } => f.write_str("what Consul Enterprise adds to a restore"),
            Self::Enterprise { records } => write!(
                f,
                "what Consul Enterprise adds to a restore, and the content of {} that only it defines",
                counted(*records, "record")
            ),
            Self::ExternalCa(provider) => {
                write!(f, "whether a leader with Connect on can reach the CA's provider, {provider}")
            }
        }
    }
}

impl Serialize for Unchecked {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
