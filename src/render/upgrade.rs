//! The part of `doctor`'s page that is about an upgrade.

use super::page::{Align, Block, Page, Tone};
use crate::{
    base::{
        release::Version,
        units::{all_of, bytes, count, counted},
    },
    commands::doctor::upgrade::{CostlyReleases, Upgrade, UpgradeStep},
};

/// The most findings of each step. JSON has more.
const FINDINGS_SHOWN: usize = 10;

fn row(step: &UpgradeStep) -> Vec<String> {
    let changes = match step.findings.len() as u64 + step.unlisted {
        0 => "none found".into(),
        changes => count(changes),
    };
    let loads = if step.loads { "yes" } else { "NO" };
    vec![
        step.release.to_string(),
        loads.into(),
        changes,
        bytes(step.peak_rss_bytes),
        bytes(step.recommended_limit_bytes),
    ]
}

fn describe_costly(releases: &CostlyReleases) -> String {
    let last = match releases.before.version {
        Version(major, minor, 0) => format!("{major}.{}.x", minor.saturating_sub(1)),
        Version(major, minor, patch) => Version(major, minor, patch - 1).to_string(),
    };
    format!("{} to {last} need up to {}", releases.first.version, bytes(releases.recommended_limit_bytes))
}

pub(super) fn add_upgrade(upgrade: &Upgrade, page: &mut Page) {
    let steps = counted(upgrade.steps.len() as u64, "step");
    page.push(Block::Heading(format!("The upgrade from {} takes {steps}", upgrade.from)));
    let columns = [
        ("Release", Align::Left),
        ("Loads", Align::Left),
        ("Changes", Align::Right),
        ("Estimated peak", Align::Right),
        ("Limit to set", Align::Right),
    ];
    page.table(&columns, upgrade.steps.iter().map(row));
    if !upgrade.costly_releases.is_empty() {
        let costly = all_of(upgrade.costly_releases.iter().map(describe_costly));
        page.say(
            Tone::Warning,
            format!("Some releases before the target need a far higher limit: {costly}."),
        );
    }
    for step in &upgrade.steps {
        let shown = step.findings.iter().take(FINDINGS_SHOWN);
        let mut items: Vec<String> =
            shown.map(|finding| format!("[{}] {}", finding.code, finding.message)).collect();
        let in_json = (step.findings.len() - items.len()) as u64;
        if in_json > 0 {
            let all = count(in_json + step.unlisted);
            items.push(format!("There are {all} more, of which --format json lists {}.", count(in_json)));
        }
        page.list(&format!("With {}", step.release), items);
    }
    page.say(
        Tone::Plain,
        "Save a snapshot before each step. That is the way back, since no release is sure to load a \
         later one's.",
    );
}
