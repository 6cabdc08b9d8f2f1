//! Whether the target knows each type of record, and each kind of config entry, that a file has.

use super::LOG_FLAG;
use crate::{
    base::{
        error::Location,
        finding::{Code, Finding},
        mend::Mend,
        release::Release,
        text::Safe,
        units::counted,
    },
    product::consul::tables::{RecordType, Support, config_kinds::ConfigKind},
};

/// The records of one type or kind.
#[derive(Clone, Copy)]
pub(super) struct Occurrences {
    pub count: u64,
    pub first: Location,
}

pub(super) struct RestoredBy {
    pub target: Release,
    pub wrote_the_file: bool,
}

const ONLY_ENTERPRISE: &str = "only Consul Enterprise has it";

impl RestoredBy {
    /// A warning, if the target may know what our tables lack. A server restores what it writes, and
    /// Enterprise's source is closed. The tables have all that a known community release can write, so
    /// anything else in its file is damage.
    fn may_know(&self, what: &str, found: Occurrences) -> Option<Finding> {
        let why = if self.target.version.is_newer_than_known() {
            "no version that snaptool knows has it"
        } else if self.wrote_the_file && self.target.enterprise {
            "snaptool doesn't know it, but the target wrote this file"
        } else {
            return None;
        };
        Some(Finding::new(Code::TypeUnknown, found.first, format!("{what} went unchecked: {why}")))
    }

    /// The finding about a type, or `None` if the target restores the type.
    pub fn judge_type(&self, record_type: RecordType, found: Occurrences) -> Option<Finding> {
        let target = self.target;
        if record_type.is_restored_by(target) == Some(true) {
            return None;
        }
        let records = format!("{} of type {} ({record_type})", counted(found.count, "record"), record_type.0);
        let why = match record_type.support() {
            Support::Versions(versions) if target.version < versions.start => {
                format!("it was added in {}", versions.start)
            }
            Support::Versions(versions) => format!("it was dropped in {}", versions.end),
            Support::Enterprise => ONLY_ENTERPRISE.into(),
            Support::Never => "no version has it in a snapshot".into(),
            Support::Unknown => match self.may_know(&records, found) {
                Some(warning) => return Some(warning),
                None => "no version that snaptool knows has it".into(),
            },
        };
        let is_only_flagged = RecordType(record_type.0 & !LOG_FLAG).is_restored_by(target) == Some(true);
        let mend =
            if is_only_flagged { Mend::ClearLogFlag(record_type.0) } else { Mend::DropType(record_type.0) };
        let message = format!("Consul {target} can't restore {records}: {why}");
        Some(Finding::new(Code::TypeUnsupported, found.first, message).fixed_by(mend))
    }

    /// The finding about a kind of config entry, or `None` if the target restores that kind of config entry.
    pub fn judge_kind(&self, name: &[u8], found: Occurrences) -> Option<Finding> {
        let target = self.target;
        let entries = format!("{} of kind \"{}\"", counted(found.count, "config entry"), Safe(name));
        let why = match ConfigKind::named(name) {
            Some(kind) if kind.is_restored_by(target) => return None,
            Some(kind) if kind.versions.contains(&target.version) => ONLY_ENTERPRISE.into(),
            Some(kind) => format!("that kind was added in {}", kind.versions.start),
            None => match self.may_know(&entries, found) {
                Some(warning) => return Some(warning),
                None => "no version that snaptool knows has that kind".into(),
            },
        };
        let message = format!("Consul {target} can't restore {entries}: {why}");
        let finding = Finding::new(Code::ConfigKindUnsupported, found.first, message);
        Some(finding.fixed_by(Mend::DropConfigKind(name.into())))
    }
}
