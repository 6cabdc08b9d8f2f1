//! The page of `verify`.

use serde::Serialize;

use super::{
    inspect::describe_checksum,
    page::{Block, Page, Report, Tone},
};
use crate::{
    base::{
        finding::{Finding, words_of},
        release::Version,
        text::Text,
        units::{count, counted},
    },
    commands::verify::{TrialOutcome, Verification},
    format::archive::integrity::Container,
    product::questions::RulesBasis,
};

#[derive(Serialize)]
pub(crate) struct Verifications {
    pub ok: bool,
    pub results: Vec<VerifiedFile>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum VerifiedFile {
    Read(Verification),
    Unread { file: Text, ok: bool, error: String },
}

fn describe(finding: &Finding) -> String {
    let severity = if finding.is_error() { "error" } else { "warning" };
    format!("{severity} [{}] {finding}", finding.code)
}

fn describe_basis(basis: RulesBasis) -> String {
    const ASK: &str = "Add --consul PATH to try the file on your own program.";
    match basis {
        RulesBasis::OwnProgram => {
            "The file was also tried on a throwaway server of your Consul program.".into()
        }
        RulesBasis::RealServer => "These rules were checked against a real server of this version.".into(),
        RulesBasis::Source => format!("For this version, the rules come from Consul's source only. {ASK}"),
        RulesBasis::OlderSource => {
            let Version(major, minor, _) = Version::NEWEST_KNOWN;
            format!("This version is newer than the rules, which end at {major}.{minor}. {ASK}")
        }
    }
}

fn describe_verdict(result: &Verification) -> String {
    let file = &result.file;
    let target = result.product.conventions().describe(result.target);
    let read = format!("{}, {}", counted(result.records, "record"), describe_checksum(result.checksum));
    if result.ok {
        let packing = match result.container {
            Container::Archive | Container::Tar => "",
            Container::Zstd | Container::Wrapped | Container::Directory | Container::Bare => {
                " `snaptool convert` makes it an archive to restore."
            }
        };
        return format!(
            "{file}: OK. No check found a fault that stops a restore on {target} ({read}).{packing}"
        );
    }
    let mut errors = result.findings.iter().filter(|finding| finding.is_error());
    let unlisted =
        result.unlisted.iter().filter(|(code, _)| errors.clone().any(|error| error.code == **code));
    let count = errors.clone().count() as u64 + unlisted.map(|(_, more)| more).sum::<u64>();
    let is_refused = matches!(result.trial, Some(TrialOutcome::Failed(_)));
    let faults = counted(count + u64::from(is_refused && count == 0), "fault");
    let intact = if is_refused || errors.any(|finding| finding.code.stops_load()) { "" } else { " intact" };
    let partial = if result.partial { " It is damaged, so this check is partial." } else { "" };
    format!("{file}: FAILED. It will not restore{intact} on {target}: {faults} ({read}).{partial}")
}

fn describe_trial(trial: &TrialOutcome) -> String {
    match trial {
        TrialOutcome::Led => "That server loaded the file and became the leader.".into(),
        TrialOutcome::Failed(why) => format!("The trial failed: {why}"),
    }
}

fn add_verification(page: &mut Page, result: &Verification) {
    page.say(if result.ok { Tone::Good } else { Tone::Bad }, describe_verdict(result));
    let mut items: Vec<String> = result.findings.iter().map(describe).collect();
    for (code, more) in &result.unlisted {
        items.push(format!("and {} more of [{code}]", count(*more)));
    }
    items.extend(words_of(&result.notes));
    if let Some(basis) = result.basis {
        let mut words = describe_basis(basis);
        if let Some(trial) = &result.trial {
            words = format!("{words} {}", describe_trial(trial));
        }
        items.push(words);
    }
    for unchecked in &result.unchecked {
        items.push(format!("Not checked: {unchecked}."));
    }
    if !items.is_empty() {
        page.push(Block::List(items));
    }
}

impl Report for Verifications {
    fn page(&self) -> Page {
        let mut page = Page::default();
        for result in &self.results {
            match result {
                VerifiedFile::Read(verification) => add_verification(&mut page, verification),
                VerifiedFile::Unread { file, .. } => page.say(Tone::Bad, format!("{file}: NOT CHECKED.")),
            }
        }
        page
    }
}
