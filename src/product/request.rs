//! What a user asks for. The command line parses into these types, and advice is made of them.

use std::{
    collections::BTreeMap,
    fmt,
    io::Read,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    base::{
        error::{Error, Result},
        finding::Code,
        hint::{Hint, Setting},
        name_match::Glob,
        release::Release,
    },
    evidence::request::{Before, EvidenceRequest},
    memory::model::ModelChoice,
};

/// The version that will restore the file.
#[derive(Clone, Default)]
pub(crate) struct ModelRequest {
    pub choice: ModelChoice,
    /// Where the choice's profile was read.
    pub profile_file: Option<PathBuf>,
}

/// What counts as dead or unwanted, and who restores the file. `prune` removes what fits, and `stale`,
/// `doctor` and `report` say what that is.
#[derive(Clone, Default)]
pub(crate) struct Criteria {
    pub evidence: EvidenceRequest,
    pub names: Names,
    /// Go on even if most agents have failed.
    pub allows_outage: bool,
    /// Go on even if the named target would skip a setting.
    pub allows_loss: bool,
    pub model: ModelRequest,
}

/// The settings that have been given, of those that are listed with whether they have.
pub(crate) fn given<const N: usize>(settings: [(Setting, bool); N]) -> Vec<Setting> {
    settings.into_iter().filter(|(_, is_given)| *is_given).map(|(setting, _)| setting).collect()
}

impl ModelChoice {
    pub fn settings(&self) -> Vec<Setting> {
        given([(Setting::Target, self.target.is_some()), (Setting::Profile, self.profile.is_some())])
    }
}

impl Criteria {
    pub fn settings(&self) -> Vec<Setting> {
        let Self { evidence, names, allows_outage, allows_loss: _, model } = self;
        let mut settings = given([
            (Setting::Cutoff, matches!(evidence.before, Some(Before::Ago(_) | Before::Time(_)))),
            (Setting::BeforeIndex, matches!(evidence.before, Some(Before::Index(_)))),
            (Setting::Inventory, !evidence.inventories.files.is_empty()),
            (Setting::History, !evidence.history.is_empty()),
            (Setting::Clock, !evidence.points.is_empty()),
            (Setting::EstimateAge, evidence.estimates),
            (Setting::MinObservations, evidence.min_observations > 1),
            (Setting::AllowOutage, *allows_outage),
            (Setting::Node, !names.nodes.is_empty()),
            (Setting::Instance, !names.instances.is_empty()),
            (Setting::Check, !names.checks.is_empty()),
            (Setting::Service, !names.services.is_empty()),
            (Setting::SessionName, !names.session_names.is_empty()),
            (Setting::SessionNode, !names.session_nodes.is_empty()),
            (Setting::KeyPrefix, !names.kv_prefixes.is_empty()),
            (Setting::Logins, !names.logins.is_empty()),
            (Setting::Records, !names.records.is_empty()),
            (Setting::Job, !names.jobs.is_empty()),
            (Setting::LeasePrefix, !names.lease_prefixes.is_empty()),
        ]);
        settings.extend(model.choice.settings());
        settings
    }
    /// Whether nothing says what to remove.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && !self.evidence.can_prove_death()
    }

    pub fn refuse_empty(&self) -> Result<()> {
        if self.is_empty() {
            return Err(Error::invalid("nothing says what to remove").suggest(Hint::SayWhatToRemove));
        }
        Ok(())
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
    /// The tokens go, with the auth methods and their binding rules.
    pub drops_tokens: bool,
}

#[derive(Clone)]
pub(crate) struct OwnersRequest {
    /// The kinds of owner to rank. The list is empty for all.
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
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum OwnerKind {
    Service,
    Node,
    Kv,
    Session,
    SessionNode,
    SessionTtl,
    Token,
    // The service or node that a token stands for.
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

#[derive(Clone, Default)]
pub(crate) struct Names {
    pub nodes: Vec<Vec<u8>>,
    /// `NODE/ID`.
    pub instances: Vec<Vec<u8>>,
    /// `NODE/ID`.
    pub checks: Vec<Vec<u8>>,
    pub services: Vec<Glob>,
    pub session_names: Vec<Glob>,
    /// The nodes whose sessions go. With `session_names`, a session must fit both.
    pub session_nodes: Vec<Vec<u8>>,
    pub kv_prefixes: Vec<Vec<u8>>,
    pub logins: Vec<OldLogins>,
    pub jobs: Vec<Glob>,
    pub lease_prefixes: Vec<Vec<u8>>,
    /// The stamp that each named ordinal must have.
    pub records: BTreeMap<u64, String>,
    /// Where those were read.
    pub record_files: Vec<PathBuf>,
}

/// The tokens that logins with one auth method made before some time.
#[derive(Clone)]
pub(crate) struct OldLogins {
    pub method: String,
    pub before: Before,
}

impl std::str::FromStr for OldLogins {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (method, age) = text.split_once('=').ok_or("expected METHOD=AGE, such as ci-jwt=7d")?;
        Ok(Self { method: method.trim().into(), before: age.parse()? })
    }
}

impl Names {
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
            && self.instances.is_empty()
            && self.services.is_empty()
            && !self.reach_beyond_instances()
    }

    /// Whether they can name more than nodes and instances.
    pub fn reach_beyond_instances(&self) -> bool {
        !(self.checks.is_empty()
            && self.session_names.is_empty()
            && self.session_nodes.is_empty()
            && self.kv_prefixes.is_empty()
            && self.logins.is_empty()
            && self.jobs.is_empty()
            && self.lease_prefixes.is_empty()
            && self.records.is_empty())
    }

    pub fn refuse_empty_prefix(&self) -> Result<()> {
        if self.kv_prefixes.iter().any(Vec::is_empty) {
            let error = Error::invalid("is empty, which would remove every key").about(Setting::KeyPrefix);
            return Err(error.suggest(Hint::ListAllKeys));
        }
        Ok(())
    }

    /// Adds the records that decoded lines name. They may be indented or in an array, as `jq` leaves them.
    pub fn add_records(&mut self, file: &Path, text: impl Read) -> Result<()> {
        let refuse = |why: String| {
            Error::invalid(format!("{}{why}", file.display()))
                .about(Setting::Records)
                .suggest(Hint::GiveDecodedLines)
        };
        let before = self.records.len();
        for lines in serde_json::Deserializer::from_reader(text).into_iter::<OneOrMany>() {
            // serde_json's own message may quote the text, which can hold secrets.
            let lines = lines.map_err(|error| {
                let what = if error.is_data() { "an object with an `ordinal` and a `stamp`" } else { "JSON" };
                refuse(format!(", line {}: expected {what}", error.line()))
            })?;
            for LineRef { ordinal, stamp } in lines.0 {
                if self.records.insert(ordinal, stamp.clone()).is_some_and(|other| other != stamp) {
                    return Err(Self::foreign_record(ordinal));
                }
            }
        }
        if self.records.len() == before {
            return Err(refuse(" names no new record".into()));
        }
        self.record_files.push(file.into());
        Ok(())
    }

    pub fn foreign_record(ordinal: u64) -> Error {
        Error::invalid(format!("has a line for record {ordinal} that is from another snapshot"))
            .about(Setting::Records)
            .hint("Nothing was written.")
            .suggest(Hint::DecodeSameFile)
    }
}

/// Unlike an untagged enum, this passes over each line's `data` without storing it.
struct OneOrMany(Vec<LineRef>);

impl<'de> Deserialize<'de> for OneOrMany {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use serde::de::{MapAccess, SeqAccess, Visitor, value};
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = Vec<LineRef>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("decoded lines")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                LineRef::deserialize(value::MapAccessDeserializer::new(map)).map(|line| vec![line])
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(value::SeqAccessDeserializer::new(items))
            }
        }
        deserializer.deserialize_any(Either).map(Self)
    }
}

/// The part of a decoded line that names its record.
#[derive(Deserialize)]
pub(crate) struct LineRef {
    pub ordinal: u64,
    pub stamp: String,
}
