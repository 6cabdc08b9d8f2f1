//! The page of `inspect`.

use std::cmp::Reverse;

use super::page::{Align, Block, Page, Report, Tone, bar};
use crate::{
    analysis::inspect::{
        Inspection, TypeRow,
        owners::Dimension,
        ranking::{OwnerRow, Ranking},
    },
    archive::integrity::{Checksum, Container, Integrity},
    scan::framing::Product,
    units::{self, bytes, count, counted, percent, share, some_of},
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

impl Inspection {
    pub(super) fn facts(&self) -> Vec<(&'static str, String)> {
        let snapshot = &self.snapshot;
        let taken = snapshot.time.map_or("at an unknown time".into(), units::time);
        let id = snapshot.id.as_deref().unwrap_or("no ID");
        let version = snapshot.version.as_deref().unwrap_or("version not recorded");
        let datacenter = snapshot.datacenter.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
        let servers = match snapshot.servers.len() {
            0 => "servers not recorded".into(),
            n => format!("{}: {}", counted(n as u64, "server"), some_of(&snapshot.servers, 7)),
        };
        let mut facts = vec![
            (
                "Snapshot",
                format!("{id}, taken {taken}, index {}", snapshot.index.unwrap_or(snapshot.last_index)),
            ),
            (self.product.name(), format!("{version}{datacenter}, {servers}")),
            ("Integrity", describe_integrity(&self.integrity)),
        ];
        if let Some(restore) = &self.restore {
            let [limit, extra, settled] =
                [restore.recommended_limit_bytes, restore.over_existing_state_bytes, restore.settled_bytes]
                    .map(bytes);
            facts.push(("Limit", format!("allow {limit}, and {extra} more over existing state")));
            facts.push(("Model", format!("{}; the heap settles at {settled}", restore.describe_basis())));
        }
        facts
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

    /// Those that were asked for, or else the one or two that matter most.
    fn rankings(&self) -> Vec<(Dimension, &Ranking)> {
        let mut rankings: Vec<_> =
            self.owners.0.iter().map(|(dimension, ranking)| (*dimension, ranking)).collect();
        if !self.is_focused {
            rankings.retain(|(dimension, ranking)| *dimension != Dimension::Node && ranking.count > 0);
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
pub(super) fn titles(dimension: Dimension) -> (&'static str, &'static [&'static str]) {
    const HEALTH: &[&str] = &["Healthy", "Critical", "Sidecars"];
    const WORK: &[&str] = &["Allocs", "Ended", "Evals", "Ended", "Versions"];
    match dimension {
        Dimension::Service => ("Service", HEALTH),
        Dimension::Node => ("Node", HEALTH),
        Dimension::Kv => ("Key prefix", &["Keys"]),
        Dimension::Session => ("Session name", &["Sessions"]),
        Dimension::Token => ("Token source", &["Tokens"]),
        Dimension::Job => ("Job", WORK),
        Dimension::Namespace => ("Namespace", WORK),
        Dimension::Lease => ("Leases from", &["Leases"]),
    }
}

/// In the order of [`titles`].
pub(super) fn counts(owner: &OwnerRow) -> Vec<u64> {
    match (owner.health, owner.work) {
        (Some(health), _) => vec![health.healthy, health.critical, health.sidecars],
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
    if owner.name.0.is_empty() { "(unnamed)".into() } else { owner.name.to_string() }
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
            "Approximate: there were too many names to count each. A row may lack up to {}.",
            bytes(ranking.shortfall_bytes)
        )
    })
}

fn add_ranking(page: &mut Page, dimension: Dimension, ranking: &Ranking) {
    let (title, count_titles) = titles(dimension);
    if ranking.count == 0 {
        return page.say(Tone::Plain, format!("There is no {dimension} to list."));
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
    page.table(&columns, ranking.top.iter().chain(&the_rest(ranking)).map(row));
    approximation(ranking).into_iter().for_each(|warning| page.say(Tone::Warning, warning));
    if dimension == Dimension::Node {
        page.say(
            Tone::Plain,
            "A node's memory leaves out what its sidecars cost by sharing upstreams. --by service has that.",
        );
    }
}

impl Report for Inspection {
    fn page(&self) -> Page {
        let mut page = Page::default();
        page.say(if self.partial { Tone::Bad } else { Tone::Plain }, self.verdict.join(" "));
        if let Some(command) = self.next_command.clone().filter(|_| !self.is_focused) {
            page.push(Block::Commands("Next".into(), vec![command]));
        }
        if let Some((budget, restore)) = self.budget.as_ref().zip(self.restore.as_ref()) {
            let (tone, verb) = if budget.ok { (Tone::Good, "is within") } else { (Tone::Bad, "EXCEEDS") };
            page.say(
                tone,
                format!(
                    "The predicted peak of {} {verb} --max-rss {}.",
                    bytes(restore.peak_rss_bytes),
                    bytes(budget.max_rss_bytes)
                ),
            );
        }
        page.list("Faults", self.integrity.faults.iter().map(ToString::to_string));
        page.list("Notes", self.notes.iter().cloned());
        page.push(Block::Fields(self.facts()));
        if !self.is_focused && self.product != Product::Vault {
            self.add_types(&mut page);
        }
        self.rankings()
            .into_iter()
            .for_each(|(dimension, ranking)| add_ranking(&mut page, dimension, ranking));
        page
    }
}
