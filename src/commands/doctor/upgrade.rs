//! What each release on the way to a newer target makes of a state.

use serde::Serialize;

use crate::{
    base::{
        error::Result,
        finding::{Code, Finding},
        release::{Release, Target, TargetSource, Version},
        units::bytes,
    },
    format::archive::source::Source,
    memory::{
        limit::MemoryLimit,
        model::{ModelChoice, Restore},
        profile::alike_versions,
    },
    product::{
        any::AnyProduct,
        questions::{Answers, Questions, Scrutiny},
    },
};

/// A release is worth avoiding if it needs this many times the memory of the target.
const COSTLY: u64 = 2;

#[derive(Serialize)]
pub(crate) struct Upgrade {
    pub from: Release,
    /// The last step is the target.
    pub steps: Vec<UpgradeStep>,
    pub costly_releases: Vec<CostlyReleases>,
}

#[derive(Serialize)]
pub(crate) struct UpgradeStep {
    pub release: Release,
    /// The state loads, once the steps before have converted what they do.
    pub loads: bool,
    /// What goes wrong or changes its meaning with this step, and not with an earlier one.
    pub findings: Vec<Finding>,
    /// How many more such findings there are.
    pub unlisted: u64,
    pub peak_rss_bytes: u64,
    pub recommended_limit_bytes: u64,
}

/// Some releases in a row between the writer and the target that need far more memory than the target.
#[derive(Serialize)]
pub(crate) struct CostlyReleases {
    pub first: Release,
    /// The first release after them.
    pub before: Release,
    pub recommended_limit_bytes: u64,
}

/// Whether the finding is about what a release makes of a record, and not about the record alone.
fn depends_on_release(finding: &Finding) -> bool {
    finding.is_error() || finding.code.changes_meaning() || finding.code == Code::BehaviourChanged
}

/// The estimate by the built-in coefficients. A profile that the user gave is for the target alone.
fn restore_on(release: Release, answers: &Answers) -> Result<Restore> {
    if let Some(own) = answers.restore().filter(|own| own.target.release == release) {
        return Ok(own);
    }
    Ok(ModelChoice::default()
        .model_for(Target { release, source: TargetSource::Given })?
        .restore(&answers.load))
}

fn costly_releases(from: Release, to: Release, answers: &Answers) -> Result<Vec<CostlyReleases>> {
    let of_target = restore_on(to, answers)?.recommended_limit_bytes;
    let mut costly: Vec<CostlyReleases> = Vec::new();
    let next_line = Version(from.version.0, from.version.1 + 1, 0);
    for versions in alike_versions()? {
        let [first, before] = [versions.start.max(next_line), versions.end.min(to.version)]
            .map(|version| Release { version, ..to });
        let limit = restore_on(first, answers)?.recommended_limit_bytes;
        match costly.last_mut() {
            _ if first >= before || limit <= COSTLY * of_target => {}
            Some(last) if last.before == first => {
                last.before = before;
                last.recommended_limit_bytes = last.recommended_limit_bytes.max(limit);
            }
            _ => costly.push(CostlyReleases { first, before, recommended_limit_bytes: limit }),
        }
    }
    Ok(costly)
}

impl Upgrade {
    /// Reads the state once more for each step. `answers` are those for the target, and `from` is the version
    /// that the cluster runs. The result is `None` if that is no upgrade.
    pub(super) fn foresee(
        product: AnyProduct,
        source: &Source,
        from: Release,
        answers: &Answers,
    ) -> Result<Option<Self>> {
        let Some(target) = answers.target.filter(|target| target.is_given()) else { return Ok(None) };
        let path = product.upgrade_path(from, target.release);
        let mut steps: Vec<UpgradeStep> = Vec::new();
        for &release in &path {
            let questions = Questions::checking(Scrutiny::Restore, Some(release));
            let found = product.read(source, answers.scanned.reopen(source)?, questions)?.findings;
            let mut findings: Vec<Finding> = found.listed.into_iter().filter(depends_on_release).collect();
            findings.retain(|finding| !steps.iter().any(|step| product.is_cured_by(finding, step.release)));
            let loads = !findings.iter().any(|finding| finding.code.stops_load());
            let earlier = || steps.iter().flat_map(|step| &step.findings);
            findings.retain(|finding| {
                !earlier().any(|told| (told.code, told.location) == (finding.code, finding.location))
            });
            let is_listed = |code: Code| findings.iter().any(|finding| finding.code == code);
            let unlisted =
                found.unlisted.iter().filter(|((_, code), _)| is_listed(*code)).map(|(_, more)| more).sum();
            let Restore { peak_rss_bytes, recommended_limit_bytes, .. } = restore_on(release, answers)?;
            steps.push(UpgradeStep {
                release,
                loads,
                findings,
                unlisted,
                peak_rss_bytes,
                recommended_limit_bytes,
            });
        }
        if steps.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self { from, steps, costly_releases: costly_releases(from, target.release, answers)? }))
    }

    /// A finding for each step before the target that a server would not survive.
    pub(super) fn failing_steps(&self, limit: Option<MemoryLimit>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for UpgradeStep { release, loads, recommended_limit_bytes, .. } in
            self.steps.iter().rev().skip(1).rev()
        {
            let why = match limit.filter(|limit| limit.bytes < *recommended_limit_bytes) {
                _ if !loads => "can't load the state".into(),
                Some(limit) => format!("needs a limit of {}, and {limit}", bytes(*recommended_limit_bytes)),
                None => continue,
            };
            findings.push(Finding::new(Code::UpgradeStepFails, None, format!("the step to {release} {why}")));
        }
        findings
    }
}
