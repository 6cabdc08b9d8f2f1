//! What a user asks for. The command line parses into these types, and advice is made of them.

mod evidence;
mod names;

use std::path::PathBuf;

use serde::Serialize;

pub(crate) use self::{
    evidence::{Before, EvidenceRequest},
    names::{Glob, Names},
};
use super::memory::model::ModelChoice;
use crate::{
    consul::versions::Release,
    error::{Error, Result},
    finding::Code,
    hint::SelectionHint,
};

/// The Consul that will restore the file.
#[derive(Clone, Default)]
pub(crate) struct ModelRequest {
    pub choice: ModelChoice,
    /// Where the choice's profile was read.
    pub profile_file: Option<PathBuf>,
}

/// For `stale` too, which reports what this would remove.
#[derive(Clone, Default)]
pub(crate) struct PruneRequest {
    pub evidence: EvidenceRequest,
    pub names: Names,
    /// Go on even if most agents have failed.
    pub allows_outage: bool,
    /// Go on even if the named target would skip a setting.
    pub allows_loss: bool,
    pub model: ModelRequest,
}

impl PruneRequest {
    /// Whether nothing says what to remove.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && !self.evidence.can_prove_death()
    }

    pub fn refuse_empty(&self) -> Result<()> {
        if self.is_empty() {
            return Err(Error::invalid("nothing says what to remove").suggest(SelectionHint::SayWhatToRemove));
        }
        Ok(())
    }
}

/// For `report` too.
#[derive(Clone, Default)]
pub(crate) struct DoctorRequest {
    pub evidence: EvidenceRequest,
    pub model: ModelRequest,
}

impl From<DoctorRequest> for PruneRequest {
    fn from(DoctorRequest { evidence, model }: DoctorRequest) -> Self {
        Self { evidence, model, ..Self::default() }
    }
}

#[derive(Clone, Default)]
pub(crate) struct RepairRequest {
    pub target: Option<Release>,
    pub allows_loss: bool,
    /// Clean-ups that are wanted too.
    pub fixes: Vec<Code>,
    pub skips: Vec<Code>,
    pub for_new_cluster: bool,
    pub new_identity: NewIdentity,
}

/// What else a new cluster must not share with the old one.
#[derive(Clone, Default)]
pub(crate) struct NewIdentity {
    /// The old cluster is gone, so this one keeps its peerings and its gateways' certificates.
    pub replaces_old: bool,
    pub datacenter: Option<String>,
    pub has_fresh_ca: bool,
    /// With the auth methods and their binding rules.
    pub drops_tokens: bool,
}

#[derive(Clone)]
pub(crate) struct InspectRequest {
    pub model: ModelRequest,
    pub max_rss: Option<u64>,
    pub owners: OwnersRequest,
}

#[derive(Clone)]
pub(crate) struct OwnersRequest {
    /// Empty for all.
    pub by: Vec<OwnerKind>,
    pub top: usize,
    pub kv_prefix: Vec<u8>,
    pub kv_depth: Option<usize>,
}

impl OwnersRequest {
    /// The `top` largest of every kind.
    pub fn all(top: usize) -> Self {
        Self { by: Vec::new(), top, kv_prefix: Vec::new(), kv_depth: None }
    }
}

/// What records can be charged to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum OwnerKind {
    Service,
    Node,
    Kv,
    Session,
    SessionNode,
    SessionTtl,
    Token,
    /// The service or node that a token stands for.
    Identity,
    Job,
    Namespace,
    Lease,
}

impl std::fmt::Display for OwnerKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
