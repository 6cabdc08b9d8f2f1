//! What is wrong with the file around the records.

use crate::{
    base::{
        collector::Collector,
        error::{Layer, Location},
        finding::{Code, Finding, Severity},
        mend::Mend,
    },
    format::scan::pass::Scanned,
    product::{consul::state::origin::Origin, mending::wrapper_findings},
};

pub(super) fn examine(origin: &Origin, scanned: &Scanned, findings: &mut Collector) {
    for finding in wrapper_findings(&scanned.integrity) {
        findings.push(finding);
    }
    // Under a checksum, the state was saved or repaired so.
    let cut = origin.cut(scanned).map(|cut| Finding { severity: Severity::Warning, ..cut });
    for finding in [origin.newer_version(), cut].into_iter().flatten() {
        findings.push(finding);
    }
    let last_index = origin.last_index(scanned);
    if let Some(meta) = &scanned.meta
        && meta.index < last_index
    {
        let message = format!("Index is {}, but the state has index {last_index}", meta.index);
        findings.push(
            Finding::new(Code::IndexBehind, Location::of(Layer::Meta), message).fixed_by(Mend::RaiseIndex),
        );
    }
}
