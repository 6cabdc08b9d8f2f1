//! The page of `inspect`.

use std::cmp::Reverse;

use super::page::{Align, Block, Page, Report, Tone, bar};
use crate::{
    analysis::inspect::{
        Inspection, TypeRow,
        owners::{Dimension, Ranking},
    },
    archive::integrity::{Checksum, Container, Integrity},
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

impl Inspection {
    fn header(&self) -> Block {
        let Self { snapshot, restore, .. } = self;
        let taken = snapshot.time.map_or("at an unknown time".into(), units::time);
        let id = snapshot.id.as_deref().unwrap_or("no ID");
        let version =
            snapshot.consul_version.map_or("version not recorded".into(), |version| version.to_string());
        let datacenter = snapshot.datacenter.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
        let servers = snapshot
            .servers
            .iter()
            .map(|server| format!("{}{}", server.address, if server.voter { "" } else { " (non-voter)" }));
        let servers = match snapshot.servers.len() {
            0 => "servers not recorded".into(),
            n => format!("{}: {}", counted(n as u64, "server"), some_of(servers, 7)),
        };
        Block::Fields(vec![
            (
                "Snapshot",
                format!("{id}, taken {taken}, index {}", snapshot.index.unwrap_or(snapshot.last_index)),
            ),
            ("Consul", format!("{version}{datacenter}, {servers}")),
            ("Integrity", describe_integrity(&self.integrity)),
            (
                "Memory",
                format!(
                    "set a limit of {}, or {} more to restore over a running state like this; the live heap settles at {}",
                    bytes(restore.recommended_limit_bytes),
                    bytes(restore.over_existing_state_bytes),
                    bytes(restore.settled_bytes)
                ),
            ),
            ("Model", restore.describe_basis()),
        ])
    }

    fn add_types(&self, page: &mut Page) {
        let total = self.snapshot.state_bytes;
        let row = |lead: &str, row: &TypeRow| {
            let part = share(row.bytes, total);
            vec![
                format!("{lead}{}", row.name),
                count(row.count),
                bytes(row.bytes),
                percent(part),
                bar(part),
                bytes(row.memory_bytes),
            ]
        };
        let rows = self.types.iter().flat_map(|whole| {
            std::iter::once(row("", whole)).chain(whole.parts.iter().map(|part| row("  ", part)))
        });
        let sum = vec![
            "Total, with the server".into(),
            count(self.snapshot.records),
            bytes(total),
            String::new(),
            String::new(),
            bytes(self.restore.peak_rss_bytes),
        ];
        let columns = [
            ("Type", Align::Left),
            ("Count", Align::Right),
            ("Size", Align::Right),
            ("Share", Align::Right),
            ("", Align::Bar),
            ("Est. memory", Align::Right),
        ];
        page.table(&columns, rows.chain([sum]));
    }

    /// Those that were asked for, or else the one or two that matter most.
    fn rankings(&self) -> Vec<(Dimension, &Ranking)> {
        let mut rankings: Vec<_> =
            self.owners.0.iter().map(|(dimension, ranking)| (*dimension, ranking)).collect();
        if !self.is_focused {
            rankings.retain(|(dimension, ranking)| *dimension != Dimension::Node && ranking.count > 0);
            rankings.sort_by_key(|(_, ranking)| Reverse(ranking.memory_bytes));
            rankings.truncate(2);
            if rankings
                .get(1)
                .is_some_and(|(_, second)| share(second.bytes, self.snapshot.state_bytes) < WORTH_SHOWING)
            {
                rankings.pop();
            }
        }
        rankings
    }
}

fn add_ranking(page: &mut Page, dimension: Dimension, ranking: &Ranking) {
    let (title, counts) = match dimension {
        Dimension::Service => ("Service", None),
        Dimension::Node => ("Node", None),
        Dimension::Kv => ("Key prefix", Some("Keys")),
        Dimension::Session => ("Session name", Some("Sessions")),
        Dimension::Token => ("Token source", Some("Tokens")),
    };
    if ranking.count == 0 {
        return page.say(Tone::Plain, format!("There is no {} to list.", title.to_lowercase()));
    }
    let figures = counts
        .map_or(vec!["Healthy", "Critical", "Sidecars"], |counts| vec![counts])
        .into_iter()
        .chain(["Size", "Est. memory"]);
    let columns: Vec<_> =
        std::iter::once((title, Align::Left)).chain(figures.map(|title| (title, Align::Right))).collect();
    let mut rows: Vec<Vec<String>> = Vec::new();
    let (mut left, mut left_bytes, mut left_memory) = (ranking.count, ranking.bytes, ranking.memory_bytes);
    for owner in &ranking.top {
        let figures = owner
            .health
            .map_or(vec![owner.count], |health| vec![health.healthy, health.critical, health.sidecars]);
        let name = if owner.name.0.is_empty() { "(unnamed)".into() } else { owner.name.to_string() };
        rows.push(
            [name]
                .into_iter()
                .chain(figures.into_iter().map(count))
                .chain([bytes(owner.bytes), bytes(owner.memory_bytes)])
                .collect(),
        );
        (left, left_bytes) = (left.saturating_sub(owner.count), left_bytes.saturating_sub(owner.bytes));
        left_memory = left_memory.saturating_sub(owner.memory_bytes);
    }
    if left > 0 {
        let more = if ranking.shortfall_bytes > 0 {
            "many".into()
        } else {
            count(ranking.owners - ranking.top.len() as u64)
        };
        let figures = if counts.is_some() { vec![count(left)] } else { vec![String::new(); 3] };
        rows.push(
            [format!("({more} more)")]
                .into_iter()
                .chain(figures)
                .chain([bytes(left_bytes), bytes(left_memory)])
                .collect(),
        );
    }
    page.table(&columns, rows);
    if ranking.shortfall_bytes > 0 {
        let most = bytes(ranking.shortfall_bytes);
        page.say(
            Tone::Warning,
            format!("Approximate: there were too many names to count each. A row may lack up to {most}."),
        );
    }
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
        if let Some(budget) = &self.budget {
            let (tone, verb) = if budget.ok { (Tone::Good, "is within") } else { (Tone::Bad, "EXCEEDS") };
            page.say(
                tone,
                format!(
                    "The predicted peak of {} {verb} --max-rss {}.",
                    bytes(self.restore.peak_rss_bytes),
                    bytes(budget.max_rss_bytes)
                ),
            );
        }
        page.list("Faults", self.integrity.faults.iter().map(ToString::to_string));
        page.list("Notes", self.notes.iter().cloned());
        page.push(self.header());
        if !self.is_focused {
            self.add_types(&mut page);
        }
        self.rankings()
            .into_iter()
            .for_each(|(dimension, ranking)| add_ranking(&mut page, dimension, ranking));
        page
    }
}
