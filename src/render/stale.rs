//! The page of `stale`.

use bstr::ByteSlice;
use jiff::Timestamp;
use serde::Serialize;

use super::{
    advice,
    advice::Worded,
    evidence::{
        FOR_UNLISTED, describe_counts, describe_cutoff, describe_evidence_warning, describe_healthy_loss,
        describe_obstacle, describe_unsettled, describe_witness,
    },
    notes::describe_file_notes,
    page::{Align, Block, Page, Report, Tone},
};
use crate::{
    base::{
        shell::shell_word,
        units,
        units::{bytes, count, counted, seconds, some_of},
    },
    evidence::{
        inventory::InventoryKind,
        verdict::{Evidence, Ruling, Verdict},
    },
    product::{
        consul::{
            registrars::Registrar,
            stale::report::{InstanceRow, ServiceRow, Staleness},
        },
        nomad::stale::{Gone, NomadStaleness, Registration},
    },
};

const PARTIAL: &str = "The snapshot is damaged, and this report is partial. ";

/// JSON has them all.
const ROWS_SHOWN: usize = 20;
const NAMES_SHOWN: usize = 5;

/// The last item of a list that was cut short.
fn describe_rest(rows: usize) -> Option<String> {
    (rows > ROWS_SHOWN).then(|| format!("--format json has {} more.", count((rows - ROWS_SHOWN) as u64)))
}

/// Absence from a list has no date. The time of such a ruling is that of the record's last change.
fn is_dated_by_last_change(evidence: Evidence) -> bool {
    matches!(evidence, Evidence::NotListed | Evidence::Replaced | Evidence::NotMember | Evidence::EmptyNode)
}

fn describe_ruling(ruling: Ruling) -> String {
    let evidence = ruling.evidence.describe();
    let state = if is_dated_by_last_change(ruling.evidence) { "unchanged" } else { "so" };
    match ruling.since.filter(|_| ruling.evidence.looks_dead()).map(units::time) {
        Some(since) if ruling.estimate => {
            format!("{evidence}, and {state} since about {since} (an estimate)")
        }
        Some(since) => format!("{evidence}, and {state} since at least {since}"),
        None => evidence.into(),
    }
}

/// Why a service's instances are dead or look it, since when, and who registered them.
pub(super) fn describe_service(service: &ServiceRow) -> String {
    let mut sentences = Vec::new();
    for (evidence, &n) in service.evidence.iter().filter(|(evidence, _)| evidence.looks_dead()) {
        let fate = match (evidence.is_dead(), n) {
            (true, 1) => "is dead",
            (true, _) => "are dead",
            (false, 1) => "is kept",
            (false, _) => "are kept",
        };
        sentences.push(format!("{} {fate} ({}).", counted(n, "instance"), evidence.describe()));
    }
    if let Some(since) = service.since.map(units::time) {
        sentences.push(if service.evidence.keys().copied().any(is_dated_by_last_change) {
            format!("The dead ones last changed or ended by {since}.")
        } else {
            format!("The dead ones have been so since at least {since}.")
        });
    }
    if service.estimates > 0 {
        sentences.push(format!("The age of {} is an estimate.", count(service.estimates)));
    }
    let known = service.registrars.iter().filter(|registrar| **registrar != Registrar::Unknown);
    let registrars: Vec<&str> = known.map(|registrar| registrar.name()).collect();
    if !registrars.is_empty() {
        sentences.push(format!("The service is registered by {}.", registrars.join(" and ")));
    }
    if service.agent_owned > 0 {
        sentences
            .push(format!("A live agent may register {} of the dead again.", count(service.agent_owned)));
    }
    sentences.join(" ")
}

/// What one entry of such an inventory is called.
fn entry_noun(kind: InventoryKind) -> &'static str {
    match kind {
        InventoryKind::Pods => "pod",
        InventoryKind::Allocs => "allocation",
        InventoryKind::Tasks => "task",
        InventoryKind::Containers => "container",
        InventoryKind::Nodes => "node",
        InventoryKind::Services => "service",
    }
}

/// Most registrars put the name of the pod, allocation or container into the instance's ID.
pub(super) fn id_hides_owner(row: &InstanceRow) -> bool {
    let own_name = row.owner.as_ref().and_then(|owner| owner.0.rsplit(|byte| b" /".contains(byte)).next());
    own_name.is_some_and(|name| !row.id.0.contains_str(name))
}

/// `now` is the snapshot's last known time. The owner is the last cell.
fn instance_row(row: &InstanceRow, now: Option<Timestamp>) -> Vec<String> {
    let verdict = match row.verdict {
        Verdict::Dead => "dead",
        Verdict::Alive => "alive",
        Verdict::NotCovered => "not covered",
    };
    let mut why = row.ruling.evidence.describe().to_owned();
    if row.agent_owned && row.verdict == Verdict::Dead {
        why += ", on a live agent";
    }
    let since = row.ruling.since.filter(|_| row.ruling.evidence.looks_dead());
    let age = match since.zip(now).filter(|(since, now)| since < now) {
        Some((since, now)) => {
            let about = if row.ruling.estimate { "about " } else { "" };
            format!("{about}{}", seconds(now.duration_since(since).as_secs_f64()))
        }
        None => "-".into(),
    };
    let owner = row.owner.as_ref().map_or("-".into(), ToString::to_string);
    vec![format!("{}/{}", row.node, row.id), verdict.into(), why, age, owner]
}

impl Staleness {
    fn describe_dead(&self) -> String {
        let dead_nodes = self.nodes.iter().filter(|node| node.verdict == Verdict::Dead).count() as u64;
        let dead = [
            (self.counts.dead, "instance"),
            (self.dead_sidecars, "sidecar"),
            (dead_nodes, "node"),
            (self.dead_tokens, "login token"),
        ];
        let verb = match dead.iter().map(|(n, _)| n).sum::<u64>() {
            0 => return "Nothing is proved dead.".into(),
            1 => "is",
            _ => "are",
        };
        format!(
            "{} {verb} dead. A prune would free {} of state, and an estimated {} of memory in a restore on \
             Consul {}.",
            describe_counts(dead),
            bytes(self.frees.bytes),
            bytes(self.frees.memory_bytes),
            self.target.release
        )
    }

    pub(super) fn summary(&self) -> String {
        let mut summary = String::from(if self.partial { PARTIAL } else { "" });
        summary += &self.describe_dead();
        let others = self.counts.not_covered;
        if !self.inventories.is_empty() {
            summary += &format!(" The inventory shows {} alive.", counted(self.counts.alive, "instance"));
            if others > 0 {
                summary += &format!(" It does not cover {}.", counted(others, "other instance"));
            }
        } else if others > 0 {
            summary += &format!(
                " Nothing proves {} dead or alive, since a dead pod's checks can pass for ever. To judge \
                 them, give a list of what runs with --live.",
                counted(others, "instance")
            );
        }
        summary
    }

    pub(super) fn warnings_in_words(&self) -> Vec<String> {
        self.healthy_loss.iter().map(describe_healthy_loss).chain(self.lesser_warnings()).collect()
    }

    fn lesser_warnings(&self) -> Vec<String> {
        let mut warnings = describe_file_notes(&self.notes);
        warnings.extend(self.obstacles.iter().map(describe_obstacle));
        warnings.extend(self.warnings.iter().map(describe_evidence_warning));
        warnings
    }

    fn add_services(&self, page: &mut Page) {
        let notable: Vec<&ServiceRow> =
            self.services.iter().filter(|service| service.counts.dead + service.counts.spared > 0).collect();
        let (mut rows, mut evidence) = (Vec::new(), Vec::new());
        for service in notable.iter().take(ROWS_SHOWN) {
            rows.push(vec![
                service.name.to_string(),
                count(service.counts.dead),
                count(service.counts.alive),
                count(service.counts.not_covered),
                bytes(service.frees.bytes),
                bytes(service.frees.memory_bytes),
            ]);
            evidence.push(format!("{}: {}", service.name, describe_service(service)));
        }
        if notable.len() > ROWS_SHOWN {
            rows.push(vec![format!(
                "({} more in --format json)",
                count((notable.len() - ROWS_SHOWN) as u64)
            )]);
        }
        let figures =
            ["Dead", "Alive", "Not covered", "Frees", "Est. memory"].map(|title| (title, Align::Right));
        page.table(&[&[("Service", Align::Left)], &figures[..]].concat(), rows);
        page.list("Evidence", evidence);
    }

    fn add_nodes(&self, page: &mut Page) {
        let mut items = Vec::new();
        for node in self.nodes.iter().take(ROWS_SHOWN) {
            let fate = if node.verdict == Verdict::Dead { "goes" } else { "stays" };
            items.push(format!("{} {fate}: {}", node.name, describe_ruling(node.ruling)));
        }
        items.extend(describe_rest(self.nodes.len()));
        page.list("Nodes", items);
    }

    fn add_unsettled(&self, page: &mut Page) {
        let mut items: Vec<String> = self.unsettled.iter().take(ROWS_SHOWN).map(describe_unsettled).collect();
        items.extend(describe_rest(self.unsettled.len()));
        page.list("Perhaps another cluster's", items);
    }

    fn add_instances(&self, page: &mut Page) {
        let now = self.clock.points.last().map(|point| point.time);
        let columns = [
            ("Node/instance", Align::Left),
            ("Verdict", Align::Left),
            ("Why", Align::Left),
            ("Age", Align::Right),
            ("Owner", Align::Left),
        ];
        let shown = columns.len() - usize::from(!self.instances.iter().any(id_hides_owner));
        let mut instances: Vec<&InstanceRow> = self.instances.iter().collect();
        instances.sort_by_key(|row| (!row.ruling.is_dead(), !row.ruling.evidence.looks_dead()));
        page.table(&columns[..shown], instances.iter().map(|row| instance_row(row, now)[..shown].to_vec()));
    }

    fn describe_clock(&self) -> String {
        match (self.clock.points.first(), self.clock.points.last()) {
            (Some(first), Some(last)) if first.time < last.time => format!(
                "Ages come from {} with a known time. They reach back {}, to {}.",
                counted(self.clock.count, "raft write"),
                seconds(last.time.duration_since(first.time).as_secs_f64()),
                units::time(first.time)
            ),
            _ => "Nothing earlier than the snapshot can be dated. --history and --clock add known times."
                .into(),
        }
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = Vec::new();
        if let Some(cutoff) = self.cutoff {
            facts.push(("Cutoff", describe_cutoff(cutoff) + "."));
        }
        for row in &self.inventories {
            let listed = counted(row.entries, entry_noun(row.kind));
            let owned = counted(row.matched, "record");
            facts.push((
                "Inventory",
                format!("{} lists {listed}, and matches {owned} of the snapshot.", row.file),
            ));
        }
        if !self.orphaned_sidecars.is_empty() {
            let names = some_of(&self.orphaned_sidecars, NAMES_SHOWN);
            facts.push(("Orphans", format!("These sidecars have lost their instance: {names}.")));
        }
        if !self.emptied_nodes.is_empty() {
            let names = some_of(&self.emptied_nodes, NAMES_SHOWN);
            facts.push((
                "Emptied",
                format!("These nodes have no agent, and lose their last instance: {names}."),
            ));
        }
        facts.push(("Clock", self.describe_clock()));
        facts
    }

    fn add_clock_sources(&self, page: &mut Page) {
        let rows = self.clock.sources.iter().map(|row| {
            vec![
                describe_witness(row.source).into(),
                count(row.count),
                format!("{} to {}", row.first.index, row.last.index),
                units::time(row.first.time),
            ]
        });
        page.table(
            &[
                ("Known times from", Align::Left),
                ("Count", Align::Right),
                ("Indexes", Align::Right),
                ("Earliest", Align::Right),
            ],
            rows,
        );
    }
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    staleness: &'a Staleness,
    warnings: Vec<String>,
    advice: Option<Worded>,
    unlisted_advice: Option<Worded>,
}

impl Report for Staleness {
    fn page(&self) -> Page {
        let mut page = Page::default();
        if let Some(loss) = &self.healthy_loss {
            page.say(Tone::Warning, describe_healthy_loss(loss));
        }
        page.say(Tone::Plain, self.summary());
        self.add_services(&mut page);
        self.add_nodes(&mut page);
        self.add_unsettled(&mut page);
        self.add_instances(&mut page);
        page.push(Block::Fields(self.facts()));
        self.add_clock_sources(&mut page);
        page.list("Warnings", self.lesser_warnings());
        if let Some(advice) = &self.advice {
            advice::word(advice).add_to(&mut page);
        }
        if let Some(advice) = &self.unlisted_advice {
            page.push(Block::Commands(FOR_UNLISTED.into(), advice::word(advice).commands()));
        }
        page
    }

    fn json(&self) -> impl Serialize {
        Json {
            staleness: self,
            warnings: self.warnings_in_words(),
            advice: self.advice.as_ref().map(advice::word),
            unlisted_advice: self.unlisted_advice.as_ref().map(advice::word),
        }
    }
}

pub(super) fn describe_gone(row: &Registration) -> String {
    match row.evidence {
        Gone::AllocationMissing => format!("allocation {} is missing", row.allocation),
        Gone::AllocationTerminal => format!("allocation {} is terminal", row.allocation),
        Gone::NodeMissing => format!("node {} is missing", row.node),
        Gone::NodeDown => format!("node {} is down", row.node),
    }
}

impl Report for NomadStaleness {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let partial = if self.partial { PARTIAL } else { "" };
        page.say(
            Tone::Plain,
            format!(
                "{partial}Of Nomad's {}, {} have lost their allocation or node.",
                counted(self.dead + self.alive, "service registration"),
                count(self.dead)
            ),
        );
        page.list(
            "Dead",
            self.instances
                .iter()
                .map(|row| format!("{}/{}: {}", row.namespace, row.service, describe_gone(row))),
        );
        let delete = |row: &Registration| {
            format!(
                "nomad service delete -namespace {} -- {} {}",
                shell_word(&row.namespace.0),
                shell_word(&row.service.0),
                shell_word(&row.id.0)
            )
        };
        if self.dead > 0 {
            page.push(Block::Commands("Next".into(), self.instances.iter().map(delete).collect()));
        }
        page
    }
}
