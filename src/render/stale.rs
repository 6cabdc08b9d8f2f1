//! The page of `stale`.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use jiff::Timestamp;
use serde::Serialize;

use super::{
    advice,
    evidence::{FOR_UNLISTED, describe_cutoff, describe_obstacle, describe_unsettled},
    page::{Align, Page, Report, Tone},
};
use crate::{
    base::{
        finding::words_of,
        steps::Steps,
        units,
        units::{all_counted, bytes, count, counted, seconds, some_of},
    },
    commands::stale::StaleReport,
    evidence::{
        clock::summary::ClockSummary,
        owner::Registrar,
        verdict::{Evidence, Ruling, Verdict},
    },
    product::{
        removal::Thing,
        staleness::{InstanceRow, ServiceRow, Staleness, VerdictCounts},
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

pub(super) fn has_dates_of_last_change(service: &ServiceRow) -> bool {
    service.evidence.keys().copied().any(is_dated_by_last_change)
}

/// What an age needs before it, lest it be taken for the time since a death.
pub(super) fn words_before_age(ruling: Ruling) -> String {
    let unchanged = if is_dated_by_last_change(ruling.evidence) { "unchanged for " } else { "" };
    format!("{unchanged}{}", if ruling.estimate { "about " } else { "" })
}

fn describe_ruling(ruling: Ruling) -> String {
    let evidence = ruling.evidence.describe();
    let state = if is_dated_by_last_change(ruling.evidence) { "unchanged" } else { "in that state" };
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
        sentences.push(if has_dates_of_last_change(service) {
            format!("The dead ones last changed or ended by {since}.")
        } else {
            format!("The dead ones have been dead since at least {since}.")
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
            format!("{}{}", words_before_age(row.ruling), seconds(now.duration_since(since).as_secs_f64()))
        }
        None => "-".into(),
    };
    let owner = row.owner.as_ref().map_or("-".into(), ToString::to_string);
    vec![format!("{}/{}", row.node, row.id), verdict.into(), why, age, owner]
}

impl StaleReport {
    fn describe_dead(&self) -> String {
        let staleness = &self.staleness;
        let dead = [
            (staleness.counts.dead, "instance"),
            (staleness.dead_sidecars, "sidecar"),
            (staleness.dead_nodes(), "node"),
            (staleness.dead_tokens, "login token"),
        ];
        let verb = match dead.iter().map(|(n, _)| n).sum::<u64>() {
            0 => return "Nothing is proved dead.".into(),
            1 => "is",
            _ => "are",
        };
        let (dead, state, memory) =
            (all_counted(dead), bytes(staleness.frees.bytes), bytes(staleness.frees.memory_bytes));
        if staleness.clock.is_none() {
            return format!("{dead} {verb} dead, in {state} of state.");
        }
        let server = self.product.conventions().at(self.target);
        format!(
            "{dead} {verb} dead. A prune would free {state} of state, and an estimated {memory} of memory \
     in a restore on {server}."
        )
    }

    pub(super) fn summary(&self) -> String {
        let mut summary = String::from(if self.partial { PARTIAL } else { "" });
        summary += &self.describe_dead();
        let VerdictCounts { alive, not_covered: others, .. } = self.staleness.counts;
        if !self.staleness.inventories.is_empty() {
            summary += &format!(" The inventory shows {} alive.", counted(alive, "instance"));
            if others > 0 {
                summary += &format!(" It does not cover {}.", counted(others, "other instance"));
            }
        } else if others > 0 {
            summary += &format!(
                " It is unknown whether {} still {}, since a dead pod's checks can pass for ever. To find \
                 out, give a list of what runs with --live.",
                counted(others, if self.staleness.counts.dead > 0 { "other instance" } else { "instance" }),
                if others == 1 { "runs" } else { "run" }
            );
        } else if alive > 0 {
            summary += &format!(" The state itself shows {} alive.", counted(alive, "instance"));
        }
        summary
    }

    pub(super) fn warnings_in_words(&self) -> Vec<String> {
        self.staleness
            .healthy_loss
            .iter()
            .map(|loss| loss.finding().words())
            .chain(self.lesser_warnings())
            .collect()
    }

    fn lesser_warnings(&self) -> Vec<String> {
        let mut warnings = words_of(&self.notes);
        warnings.extend(self.staleness.obstacles.iter().map(describe_obstacle));
        warnings.extend(words_of(&self.staleness.warnings));
        warnings
    }
}

impl Staleness {
    /// The snapshot's last known time, from which ages count back.
    pub(super) fn now(&self) -> Option<Timestamp> {
        Some(self.clock.as_ref()?.points.last()?.time)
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
        let titles = ["Service", "Dead", "Alive", "Not covered", "Frees", "Est. memory"];
        let shown = titles.len() - usize::from(self.clock.is_none());
        page.figures(&titles[..shown], rows.into_iter().map(|row| row.into_iter().take(shown).collect()));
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
        let now = self.now();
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

    /// The clock, if anything was held against a time.
    fn deciding_clock(&self) -> Option<&ClockSummary> {
        let has_candidates =
            self.counts.dead + self.counts.spared + self.dead_tokens > 0 || !self.nodes.is_empty();
        self.clock
            .as_ref()
            .filter(|_| has_candidates && self.cutoff.is_some_and(|cutoff| cutoff.time.is_some()))
    }

    fn describe_clock(clock: &ClockSummary) -> String {
        match (clock.points.first(), clock.points.last()) {
            (Some(first), Some(last)) if first.time < last.time => format!(
                "Ages come from {} with a known time. They reach back {}, to {}.",
                counted(clock.count, "raft write"),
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
            let listed = counted(row.entries, row.kind.entry_noun());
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
        facts.extend(self.deciding_clock().map(|clock| ("Clock", Self::describe_clock(clock))));
        facts
    }

    fn add_clock_sources(&self, page: &mut Page) {
        let rows = self.deciding_clock().into_iter().flat_map(|clock| &clock.sources).map(|row| {
            vec![
                row.source.describe().into(),
                count(row.count),
                format!("{} to {}", row.first.index, row.last.index),
                units::time(row.first.time),
            ]
        });
        page.figures(&["Known times from", "Count", "Indexes", "Earliest"], rows);
    }
}

#[derive(Serialize)]
struct StaleJson<'a> {
    #[serde(flatten)]
    report: &'a StaleReport,
    /// What a prune would remove for being dead, counted as its report counts.
    removed: BTreeMap<Thing, u64>,
    warnings: Vec<String>,
    advice: Option<Steps>,
    unlisted_advice: Option<Steps>,
}

impl Report for StaleReport {
    fn page(&self) -> Page {
        let (mut page, staleness) = (Page::default(), &self.staleness);
        if let Some(loss) = &staleness.healthy_loss {
            page.say(Tone::Warning, loss.finding().words());
        }
        page.say(Tone::Plain, self.summary());
        staleness.add_services(&mut page);
        staleness.add_nodes(&mut page);
        staleness.add_unsettled(&mut page);
        staleness.add_instances(&mut page);
        page.fields(staleness.facts());
        staleness.add_clock_sources(&mut page);
        page.list("Warnings", self.lesser_warnings());
        if let Some(advice) = &staleness.advice {
            page.advise(&advice::word(advice));
        }
        if let Some(advice) = &staleness.unlisted_advice {
            page.commands(FOR_UNLISTED, advice::word(advice).commands());
        }
        page
    }

    fn json(&self) -> impl Serialize {
        StaleJson {
            report: self,
            removed: self.staleness.removed(),
            warnings: self.warnings_in_words(),
            advice: self.staleness.advice.as_ref().map(advice::word),
            unlisted_advice: self.staleness.unlisted_advice.as_ref().map(advice::word),
        }
    }
}
