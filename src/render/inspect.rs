//! The page of `inspect`.

use std::cmp::Reverse;

use serde::Serialize;

use super::{
    advice,
    page::{Align, Page, Report, Tone, bar},
    verdict::verdict,
};
use crate::{
    base::{
        finding::words_of,
        name_pattern::UNNAMED,
        steps::Steps,
        text::Text,
        units,
        units::{bytes, count, counted, percent, share, some_of},
    },
    commands::inspect::Inspection,
    format::archive::integrity::{Checksum, Container, Integrity},
    memory::model::Restore,
    product::{
        contents::{
            TypeRow,
            ranking::{OwnerRow, Ranking},
        },
        request::OwnerKind,
    },
};

/// Unasked, a kind of owner is shown if it holds this share of the state's bytes.
const WORTH_SHOWING: f64 = 0.1;

pub(super) fn describe_checksum(checksum: Checksum) -> &'static str {
    match checksum {
        Checksum::Sha256 => "SHA-256 verified",
        Checksum::Crc64 => "CRC-64 verified",
        Checksum::Mismatch => "checksum MISMATCH",
        Checksum::None => "no checksum",
    }
}

fn describe_integrity(integrity: &Integrity) -> String {
    let container = match integrity.container {
        Container::Archive => "archive",
        Container::Zstd => "zstd archive",
        Container::Wrapped => "archive that was compressed once more",
        Container::Tar => "plain tar",
        Container::Directory => "state.bin with meta.json",
        Container::Bare => "bare state",
    };
    let damaged = if integrity.is_damaged() { "DAMAGED " } else { "" };
    format!("{damaged}{container}, {}", describe_checksum(integrity.checksum))
}

/// A column of figures, unless the product has none.
fn memory(figure: Option<u64>) -> Option<String> {
    figure.map(bytes)
}

pub(super) fn memory_facts(restore: &Restore) -> Vec<(&'static str, String)> {
    let [limit, extra, settled] =
        [restore.recommended_limit_bytes, restore.over_existing_state_bytes, restore.settled_bytes]
            .map(bytes);
    let memory = format!(
        "Allow the server {limit} for this restore, and {extra} more if it holds such a state already."
    );
    let model = format!(
        "These estimates use a model {}. After the restore, the heap settles at {settled}.",
        restore.describe_basis()
    );
    vec![("Limit", memory), ("Model", model)]
}

impl Inspection {
    pub(super) fn file_facts(&self) -> Vec<(&'static str, String)> {
        let snapshot = &self.snapshot;
        let taken = snapshot.time.map_or("at an unknown time".into(), units::time);
        let id = snapshot.id.as_deref().unwrap_or("no ID");
        let whose = self.product.conventions().version_is_of;
        let version =
            snapshot.version.as_ref().map_or("version not recorded".into(), |own| format!("{own}{whose}"));
        let datacenter = snapshot.datacenter.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
        let servers = match snapshot.servers.len() {
            0 => "servers not recorded".into(),
            n => format!("{}: {}", counted(n as u64, "server"), some_of(&snapshot.servers, 7)),
        };
        vec![
            (
                "Snapshot",
                format!("{id}, taken {taken}, index {}", snapshot.index.unwrap_or(snapshot.last_index)),
            ),
            (self.product.name(), format!("{version}{datacenter}, {servers}")),
            ("Integrity", describe_integrity(&self.integrity)),
        ]
    }

    fn add_types(&self, page: &mut Page) {
        let total = self.snapshot.state_bytes;
        let row = |lead: &str, row: &TypeRow| {
            let part = share(row.bytes, total);
            [format!("{lead}{}", row.name), count(row.count), bytes(row.bytes), percent(part), bar(part)]
                .into_iter()
                .chain(memory(row.memory_bytes))
                .collect()
        };
        let rows = self.types.iter().flat_map(|whole| {
            std::iter::once(row("", whole)).chain(whole.parts.iter().map(|part| row("  ", part)))
        });
        let peak = memory(self.restore.as_ref().map(|restore| restore.peak_rss_bytes));
        let label = if peak.is_some() { "Total, with the server" } else { "Total" };
        let sum: Vec<String> =
            [label.into(), count(self.snapshot.records), bytes(total), String::new(), String::new()]
                .into_iter()
                .chain(peak)
                .collect();
        let columns = [
            ("Type", Align::Left),
            ("Count", Align::Right),
            ("Size", Align::Right),
            ("Share", Align::Right),
            ("", Align::Bar),
            ("Est. memory", Align::Right),
        ];
        page.table(&columns[..sum.len()], rows.chain([sum.clone()]));
    }

    /// The rankings that were asked for, or else the one or two that matter most.
    fn rankings(&self) -> Vec<(OwnerKind, &Ranking)> {
        let mut rankings: Vec<_> = self.owners.0.iter().map(|(kind, ranking)| (*kind, ranking)).collect();
        if !self.is_focused {
            rankings.retain(|(kind, ranking)| *kind != OwnerKind::Node && ranking.count > 0);
            rankings.sort_by_key(|(_, ranking)| Reverse(ranking.memory_bytes));
            rankings.truncate(2);
            if rankings.get(1).is_some_and(|(_, second)| {
                self.restore.is_some() && share(second.bytes, self.snapshot.state_bytes) < WORTH_SHOWING
            }) {
                rankings.pop();
            }
        }
        rankings
    }
}

/// What one owner is called, and the titles of its counts.
pub(super) fn titles(kind: OwnerKind) -> (&'static str, &'static [&'static str]) {
    const HEALTH: &[&str] = &["Healthy", "Critical", "Sidecars"];
    const WORK: &[&str] = &["Allocs", "Ended allocs", "Evals", "Ended evals", "Versions"];
    match kind {
        OwnerKind::Service => ("Service", HEALTH),
        OwnerKind::Node => ("Node", &["Healthy", "Critical", "Sidecars", "Sessions"]),
        OwnerKind::Kv => ("Key prefix", &["Keys"]),
        OwnerKind::Session => ("Session name", &["Sessions"]),
        OwnerKind::SessionNode => ("Node", &["Sessions"]),
        OwnerKind::SessionTtl => ("TTL", &["Sessions"]),
        OwnerKind::Token => ("Token source", &["Tokens"]),
        OwnerKind::Identity => ("Identity", &["Tokens", "Healthy", "Critical"]),
        OwnerKind::Job => ("Job", WORK),
        OwnerKind::Namespace => ("Namespace", WORK),
        OwnerKind::Lease => ("Leases from", &["Leases"]),
    }
}

/// An owner's counts, in the order of [`titles`].
pub(super) fn counts(owner: &OwnerRow) -> Vec<u64> {
    match (owner.health, owner.work) {
        (Some(health), _) => match (owner.tokens, owner.sessions) {
            (Some(tokens), _) => vec![tokens, health.healthy, health.critical],
            (_, Some(sessions)) => vec![health.healthy, health.critical, health.sidecars, sessions],
            _ => vec![health.healthy, health.critical, health.sidecars],
        },
        (_, Some(work)) => vec![
            work.allocations,
            work.terminal_allocations,
            work.evaluations,
            work.terminal_evaluations,
            work.job_versions,
        ],
        _ => vec![owner.count],
    }
}

pub(super) fn owner_name(owner: &OwnerRow) -> String {
    if owner.name.0.is_empty() { UNNAMED.into() } else { owner.name.to_string() }
}

/// The top owners, with the totals of their folders among them.
pub(super) fn with_folders(ranking: &Ranking) -> Vec<OwnerRow> {
    let total = |folder: &OwnerRow| OwnerRow {
        name: Text([&folder.name.0[..], b" (in all)"].concat()),
        ..folder.clone()
    };
    let mut rows: Vec<OwnerRow> =
        ranking.folders.iter().map(total).chain(ranking.top.iter().cloned()).collect();
    rows.sort_by(OwnerRow::larger_first);
    rows
}

/// The owners that are not among the top, as one.
pub(super) fn the_rest(ranking: &Ranking) -> Option<OwnerRow> {
    let left =
        |all: u64, figure: fn(&OwnerRow) -> u64| all.saturating_sub(ranking.top.iter().map(figure).sum());
    let more = if ranking.shortfall_bytes > 0 {
        "many".into()
    } else {
        count(ranking.owners - ranking.top.len() as u64)
    };
    Some(OwnerRow {
        name: format!("({more} more)").as_str().into(),
        count: Some(left(ranking.count, |owner| owner.count)).filter(|&count| count > 0)?,
        bytes: left(ranking.bytes, |owner| owner.bytes),
        memory_bytes: ranking.memory_bytes.map(|all| left(all, |owner| owner.memory_bytes.unwrap_or(0))),
        ..OwnerRow::default()
    })
}

pub(super) fn approximation(ranking: &Ranking) -> Option<String> {
    (ranking.shortfall_bytes > 0).then(|| {
        format!(
            "These figures are approximate, as there were too many names to count. A row may lack up to {}.",
            bytes(ranking.shortfall_bytes)
        )
    })
}

fn add_ranking(page: &mut Page, kind: OwnerKind, ranking: &Ranking) {
    let (title, count_titles) = titles(kind);
    if ranking.count == 0 {
        return page.say(Tone::Plain, format!("The snapshot has nothing to list by {kind}."));
    }
    let figures =
        count_titles.iter().copied().chain(["Size"]).chain(ranking.memory_bytes.map(|_| "Est. memory"));
    let columns: Vec<_> =
        std::iter::once((title, Align::Left)).chain(figures.map(|title| (title, Align::Right))).collect();
    let row = |owner: &OwnerRow| {
        let counts = Some(counts(owner)).filter(|counts| counts.len() == count_titles.len());
        let counts = counts.map_or(vec![String::new(); count_titles.len()], |counts| {
            counts.into_iter().map(count).collect()
        });
        [owner_name(owner)]
            .into_iter()
            .chain(counts)
            .chain([bytes(owner.bytes)])
            .chain(memory(owner.memory_bytes))
            .collect()
    };
    page.table(&columns, with_folders(ranking).iter().chain(&the_rest(ranking)).map(row));
    if let Some(warning) = approximation(ranking) {
        page.say(Tone::Warning, warning);
    }
    if kind == OwnerKind::Node {
        page.say(
            Tone::Plain,
            "A node's memory leaves out what sidecars cost by sharing upstreams. --by service includes it.",
        );
    }
}

#[derive(Serialize)]
struct InspectionJson<'a> {
    #[serde(flatten)]
    inspection: &'a Inspection,
    verdict: Vec<String>,
    advice: Option<Steps>,
}

impl Report for Inspection {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let is_bad = self.partial || self.restore_error.is_some();
        page.say(if is_bad { Tone::Bad } else { Tone::Plain }, verdict(self).join(" "));
        if let Some(advice) = self.advice.as_ref().filter(|_| !self.is_focused) {
            page.advise(&advice::word(advice));
        }
        if let Some((budget, restore)) = self.budget.as_ref().zip(self.restore.as_ref()) {
            let (tone, verb) = if budget.ok { (Tone::Good, "is within") } else { (Tone::Bad, "EXCEEDS") };
            page.say(
                tone,
                format!(
                    "The recommended limit of {} {verb} --max-rss {}.",
                    bytes(restore.recommended_limit_bytes),
                    bytes(budget.max_rss_bytes)
                ),
            );
        }
        page.list("Faults", self.integrity.faults.iter().map(ToString::to_string));
        page.list("Notes", words_of(&self.notes));
        let mut facts = self.file_facts();
        facts.extend(self.restore.iter().flat_map(memory_facts));
        page.fields(facts);
        if !self.is_focused && self.product.conventions().framing.has_types {
            self.add_types(&mut page);
        }
        for (kind, ranking) in self.rankings() {
            add_ranking(&mut page, kind, ranking);
        }
        page
    }

    fn json(&self) -> impl Serialize {
        InspectionJson {
            inspection: self,
            verdict: verdict(self),
            advice: self.advice.as_ref().map(advice::word),
        }
    }
}
