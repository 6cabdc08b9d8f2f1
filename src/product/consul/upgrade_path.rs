//! The releases that Consul's upgrade guide makes a cluster pass through.

use super::{
    tables::RecordType,
    versions::{NEEDS_ACCESSOR, RESTORES_TOKEN},
};
use crate::base::{
    finding::Finding,
    mend::Mend,
    release::{Release, Version},
};

/// The guide has a page for each of these steps: a cluster before the first version goes to the second.
const FIXED_STEPS: [(Version, Version); 4] = [
    (Version(1, 2, 4), Version(1, 2, 4)),
    (Version(1, 6, 9), Version(1, 6, 10)),
    (Version(1, 8, 0), Version(1, 8, 19)),
    (Version(1, 10, 0), Version(1, 10, 12)),
];

/// The last community release that we know of each later line.
const LATER_LINES: [Version; 13] = [
    Version(1, 10, 12),
    Version(1, 11, 11),
    Version(1, 12, 9),
    Version(1, 13, 9),
    Version(1, 14, 11),
    Version(1, 15, 10),
    Version(1, 16, 6),
    Version(1, 17, 3),
    Version(1, 18, 2),
    Version(1, 19, 2),
    Version(1, 20, 6),
    Version(1, 21, 5),
    Version(1, 22, 7),
];

/// One step may cross so many of those lines.
const LINES_IN_A_STEP: usize = 2;

/// The furthest release that one step reaches. `None` if that is past the lines that we know.
fn furthest_step(from: Version) -> Option<Version> {
    if let Some((_, to)) = FIXED_STEPS.iter().find(|(end, _)| from < *end) {
        return Some(*to);
    }
    LATER_LINES.iter().copied().filter(|last| last.line() > from.line()).nth(LINES_IN_A_STEP - 1)
}

/// The releases after `from`, with `to` as the last. It is empty unless `to` is of a later line.
pub(super) fn releases_between(from: Release, to: Release) -> Vec<Release> {
    if to.version.line() <= from.version.line() {
        return Vec::new();
    }
    let steps = std::iter::successors(furthest_step(from.version), |&version| furthest_step(version));
    let before_target = steps.take_while(|version| version.line() < to.version.line());
    before_target.map(|version| Release { version, ..to }).chain([to]).collect()
}

/// Whether a leader of `release` rewrites the record that a later release finds fault with. It does so for
/// the tokens from before 1.4.
pub(super) fn is_converted_by(finding: &Finding, release: Release) -> bool {
    let is_legacy = match finding.mend() {
        Some(Mend::DropType(byte)) => {
            matches!(RecordType(*byte), RecordType::LEGACY_ACL | RecordType::ACL_BOOTSTRAP)
        }
        mend => mend == Some(&Mend::DeriveAccessor),
    };
    is_legacy && (RESTORES_TOKEN.start..NEEDS_ACCESSOR.start).contains(&release.version)
}
