//! What a state of Nomad's says of its version and of its raft index.

use super::{Type, entry::Entry};
use crate::{
    base::release::{Release, Target, TargetSource, Version},
    format::{archive::meta::Meta, scan::pass::Scanned},
};

/// The newest release line that the tables describe.
pub(super) const NEWEST_KNOWN: Version = Version(2, 0, 0);

#[derive(Default)]
pub(crate) struct Origin {
    /// The newest among the clients.
    pub version: Option<Release>,
    has_enterprise_client: bool,
    /// The highest index at which a table changed.
    pub last_index: u64,
}

impl Origin {
    pub fn visit(&mut self, entry: &Entry<'_>) {
        match entry.kind {
            Type::INDEX => self.last_index = self.last_index.max(entry.fields.number("Value")),
            Type::NODE => {
                let version = Release::in_text(entry.fields.inner("Attributes").text("nomad.version"));
                self.has_enterprise_client |= version.is_some_and(|release| release.enterprise);
                self.version = self.version.max(version);
            }
            _ => {}
        }
    }

    /// The metadata for a file that is made from this state.
    pub fn meta(&self, scanned: &Scanned) -> Meta {
        Meta::covering(scanned.meta.as_ref(), self.last_index)
    }

    /// A state names the versions of its clients only, and servers are upgraded first.
    pub fn target(&self, given: Option<Release>) -> Target {
        let assumed = Release { version: NEWEST_KNOWN, enterprise: self.has_enterprise_client };
        Target {
            release: given.unwrap_or(assumed),
            source: if given.is_some() { TargetSource::Given } else { TargetSource::Assumed },
        }
    }
}
