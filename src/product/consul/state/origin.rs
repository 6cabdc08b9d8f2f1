//! Which Consul wrote a file, and so which one to judge it for.

use bstr::ByteSlice;

use crate::{
    base::{
        error::{Layer, Location, Result},
        finding::{Code, Finding},
        release::{Release, Target, TargetSource, Version},
        text::Text,
    },
    format::scan::pass::Scanned,
    memory::{
        model::{Model, ModelChoice},
        profile::Profile,
    },
    product::consul::{
        conventions::CONVENTIONS,
        entry::Entry,
        tables::{RecordType, Support},
        versions::{HAS_LOCALITIES, LAST_WITH_LEGACY_ACLS},
        views::row::Row,
    },
};

#[derive(Default)]
pub(crate) struct Origin {
    /// The newest among the servers in the catalog. The leader was no newer.
    version: Option<Release>,
    has_enterprise_types: bool,
    has_legacy_acls: bool,
    /// Whether a record has the fields of 1.6. That tells of the writer where the file was cut before a
    /// server's record.
    has_fields_of_1_6: bool,
    has_seen_service: bool,
    /// A server has written a node, and no service has followed yet. Its own always does.
    awaits_service: bool,
    last_type: Option<RecordType>,
    pub datacenter: Option<Text>,
    pub highest_index: u64,
}

impl Target {
    /// `Consul 1.7.3`, and how that was chosen.
    pub fn describe(self) -> String {
        CONVENTIONS.describe(Some(self))
    }
}

impl Origin {
    pub fn visit(&mut self, entry: &Entry<'_>) {
        self.highest_index = self.highest_index.max(entry.row.highest_index());
        self.last_type = Some(entry.record_type());
        match entry.row {
            Row::Register(register) => {
                if !self.has_seen_service {
                    let has_field = |name: &[u8]| entry.record.body().contains_str(name);
                    self.has_seen_service = register.service.is_some();
                    self.has_fields_of_1_6 = has_field(b"\xabMeshGateway");
                    self.awaits_service = !self.has_seen_service && has_field(b"\xaeSkipNodeUpdate");
                }
                let is_own = register.node.scope.peer.is_empty();
                let Some(server) = register.service.filter(|service| is_own && service.is_server()) else {
                    return;
                };
                let version =
                    server.meta.get("version").and_then(|text| str::from_utf8(text).ok()?.parse().ok());
                self.version = self.version.max(version);
                if !register.node.datacenter.is_empty() {
                    self.datacenter = Some(register.node.datacenter.into());
                }
            }
            Row::Other => {
                let record_type = entry.record_type();
                self.has_enterprise_types |= record_type.support() == Support::Enterprise;
                self.has_legacy_acls |=
                    matches!(record_type, RecordType::LEGACY_ACL | RecordType::ACL_BOOTSTRAP);
            }
            _ => {}
        }
    }

    /// A file that was made for a new cluster has no server in its catalog, and names its writer itself.
    pub fn finish(&mut self, scanned: &Scanned) {
        let named = scanned.meta.as_ref().and_then(|meta| meta.writer.as_deref()?.parse().ok());
        self.version = self.version.or(named);
    }

    /// The raft index that the state is known to have reached.
    pub fn last_index(&self, scanned: &Scanned) -> u64 {
        scanned
            .meta
            .as_ref()
            .map_or(0, |meta| meta.index)
            .max(scanned.header.last_index)
            .max(self.highest_index)
    }

    pub fn writer(&self) -> Option<Release> {
        self.version
            .map(|release| Release { enterprise: release.enterprise || self.has_enterprise_types, ..release })
    }

    /// Counts a cut as damage, if nothing else would show one. Call it after the last record.
    pub fn note_cut(&self, scanned: &mut Scanned) {
        if scanned.framing.marks_end && !scanned.has_proven_end() {
            scanned.integrity.faults.extend(self.cut(scanned));
        }
    }

    pub fn newer_version(&self) -> Option<Finding> {
        let writer = self.writer().filter(|writer| writer.version.is_newer_than_known())?;
        let Version(major, minor, _) = Version::NEWEST_KNOWN;
        let message = format!(
            "Consul {writer} wrote this file, and snaptool's tables end at {major}.{minor}. Newer types and \
             fields are kept as they are, but are not checked, and a prune does not follow references in \
             them."
        );
        Some(Finding::new(Code::VersionUnknown, None, message))
    }

    pub fn never_saved(&self) -> Option<Finding> {
        self.writer().filter(|writer| HAS_LOCALITIES.contains(&writer.version))?;
        let message = "Consul saves no node's Locality. After a restore, a node has none until its agent or \
            its registrar writes it again.";
        Some(Finding::note(Code::NoLocality, message))
    }

    fn ends_before_catalog(&self) -> bool {
        let is_earlier = |section: usize| Some(section) < RecordType::REGISTER.section();
        self.last_type.is_none_or(|last| last.section().is_some_and(is_earlier))
    }

    /// The finding about a cut file. Only the missing last record shows a cut between two records.
    pub fn cut(&self, scanned: &Scanned) -> Option<Finding> {
        let writes_end = match self.writer() {
            Some(writer) => RecordType::CHUNKING.is_restored_by(writer) == Some(true),
            None if self.ends_before_catalog() => !scanned.has_proven_end() && scanned.header.last_index > 0,
            None => {
                self.has_fields_of_1_6 || self.awaits_service && self.last_type == Some(RecordType::REGISTER)
            }
        };
        if !writes_end || !scanned.is_whole() || self.last_type == Some(RecordType::CHUNKING) {
            return None;
        }
        let message = "the state does not end with the records that Consul writes last, \
                       so it was probably cut between two records";
        Some(Finding::new(Code::EndMissing, Location::at(Layer::State, scanned.state_bytes), message))
    }

    pub fn target(&self, given: Option<Release>) -> Target {
        match (given, self.writer()) {
            (Some(release), _) => Target { release, source: TargetSource::Given },
            (None, Some(release)) => Target { release, source: TargetSource::Writer },
            (None, None) => {
                let version =
                    if self.has_legacy_acls { LAST_WITH_LEGACY_ACLS } else { Version::NEWEST_KNOWN };
                Target {
                    release: Release { version, enterprise: self.has_enterprise_types },
                    source: TargetSource::Assumed,
                }
            }
        }
    }
}

impl ModelChoice {
    /// The model for the Consul that will restore a file of this origin.
    pub fn model(&self, origin: &Origin) -> Result<Model> {
        self.model_for(self.target_for(origin))
    }

    pub fn target_for(&self, origin: &Origin) -> Target {
        origin.target(self.target.or(self.profile.as_ref().map(|profile| profile.consul)))
    }

    pub fn model_for(&self, target: Target) -> Result<Model> {
        let profile = self.profile.clone().map_or_else(|| Profile::built_in(target.release.version), Ok)?;
        Ok(Model::new(target, &profile))
    }
}
