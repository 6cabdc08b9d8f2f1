//! The page of `verify`.

use serde::Serialize;

use super::{
    inspect::describe_checksum,
    notes::describe_file_notes,
    page::{Block, Page, Report, Tone},
};
use crate::{
    analysis::verify::Verification,
    archive::integrity::Container,
    finding::Finding,
    text::Text,
    units::{count, counted},
};

#[derive(Serialize)]
pub(crate) struct Verifications {
    pub ok: bool,
    pub results: Vec<Checked>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Checked {
    Read {
        #[serde(flatten)]
        verification: Verification,
        notes: Vec<String>,
    },
    Unread {
        file: Text,
        ok: bool,
        error: String,
    },
}

impl From<Verification> for Checked {
    fn from(verification: Verification) -> Self {
        Self::Read { notes: describe_file_notes(&verification.notes), verification }
    }
}

fn describe(finding: &Finding) -> String {
    let severity = if finding.is_error() { "error" } else { "warning" };
    format!("{severity} [{}] {finding}", finding.code)
}

fn add_verification(page: &mut Page, result: &Verification) {
    let Verification { file, product, .. } = result;
    let target = result.target.map_or_else(
        || format!("{product}, as far as the container and the framing tell"),
        |target| target.describe(),
    );
    let read = format!("{}, {}", counted(result.records, "record"), describe_checksum(result.checksum));
    if result.ok {
        let packing = match result.container {
            Container::Archive | Container::Tar => "",
            Container::Zstd | Container::Directory | Container::Bare => {
                " `snaptool convert` makes it an archive to restore."
            }
        };
        page.say(
            Tone::Good,
            format!("{file}: OK. Nothing found that stops a restore on {} ({read}).{packing}", target),
        );
    } else {
        let errors = result.findings.iter().filter(|finding| finding.is_error()).count() as u64
            + result.unlisted.values().sum::<u64>();
        let intact =
            if result.findings.iter().any(|finding| finding.code.stops_load()) { "" } else { " intact" };
        let partial = if result.partial { " It is damaged, so this check is partial." } else { "" };
        page.say(
            Tone::Bad,
            format!(
                "{file}: FAILED. It will not restore{intact} on {}: {} ({read}).{partial}",
                target,
                counted(errors, "fault")
            ),
        );
    }
    let unlisted =
        result.unlisted.iter().map(|(code, more)| format!("and {} more of [{code}]", count(*more)));
    let items: Vec<String> = result
        .findings
        .iter()
        .map(describe)
        .chain(unlisted)
        .chain(describe_file_notes(&result.notes))
        .collect();
    if !items.is_empty() {
        page.push(Block::List(items));
    }
}

impl Report for Verifications {
    fn page(&self) -> Page {
        let mut page = Page::default();
        for result in &self.results {
            match result {
                Checked::Read { verification, .. } => add_verification(&mut page, verification),
                Checked::Unread { file, .. } => page.say(Tone::Bad, format!("{file}: NOT CHECKED.")),
            }
        }
        page
    }
}
