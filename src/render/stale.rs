//! The page of `stale`.

use super::page::{Align, Block, Page, Report, Tone};
use crate::{
    analysis::stale::{
        cutoff::Cutoff,
        evidence::{Evidence, Ruling, Verdict},
        nomad::{Gone, NomadStaleness, Registration},
        report::{ServiceRow, Staleness},
    },
    consul::registrars::Registrar,
    units::{self, bytes, count, counted, seconds, shell_word, some_of},
};

/// JSON has them all.
const ROWS_SHOWN: usize = 20;
const NAMES_SHOWN: usize = 5;

pub(super) fn describe_cutoff(cutoff: Cutoff) -> String {
    let estimate =
        cutoff.estimated_index.map(|index| format!("; an estimate puts it at {index}")).unwrap_or_default();
    match (cutoff.time, cutoff.index) {
        (Some(time), Some(index)) => {
            format!("{}, by when raft index {index} had been reached{estimate}", units::time(time))
        }
        (Some(time), None) => format!("{}, before anything that the clock can date", units::time(time)),
        (None, Some(index)) => format!("raft index {index}"),
        (None, None) => "unknown: the file holds no time".into(),
    }
}

pub(super) fn describe_registrar(registrar: Registrar) -> &'static str {
    match registrar {
        Registrar::ConsulK8s => "consul-k8s",
        Registrar::KubernetesSync => "catalog sync",
        Registrar::Nomad => "Nomad",
        Registrar::Marathon => "Marathon",
        Registrar::Mesos => "Mesos",
        Registrar::Registrator => "registrator",
        Registrar::Unknown => "unknown",
    }
}

fn describe_ruling(ruling: Ruling) -> String {
    let since =
        ruling.since.filter(|_| ruling.evidence < Evidence::Listed).map(|since| match ruling.estimate {
            true => format!(", since about {} (an estimate)", units::time(since)),
            false => format!(", since at least {}", units::time(since)),
        });
    format!("{}{}", ruling.evidence.describe(), since.unwrap_or_default())
}

/// Why a service's instances are dead or look it, since when, and who registered them.
pub(super) fn describe_service(service: &ServiceRow) -> String {
    let of_interest = service.evidence.iter().filter(|(evidence, _)| **evidence < Evidence::Listed);
    let mut parts = vec![some_of(
        of_interest.map(|(evidence, n)| format!("{} {}", count(*n), evidence.describe())),
        usize::MAX,
    )];
    parts.extend(service.since.map(|since| format!("dead since at least {}", units::time(since))));
    parts.extend(
        (service.estimates > 0).then(|| format!("the age of {} is an estimate", count(service.estimates))),
    );
    let known = service.registrars.iter().filter(|registrar| **registrar != Registrar::Unknown);
    parts.extend(
        Some(some_of(known.map(|registrar| describe_registrar(*registrar)), usize::MAX))
            .filter(|names| !names.is_empty())
            .map(|names| format!("registered by {names}")),
    );
    parts
        .extend((service.agent_owned > 0).then(|| format!("{} on a live agent", count(service.agent_owned))));
    parts.join("; ")
}

impl Staleness {
    pub(super) fn summary(&self) -> String {
        let dead_nodes = self.nodes.iter().filter(|node| node.verdict == Verdict::Dead).count() as u64;
        let dead = [
            (self.counts.dead, "instance"),
            (self.dead_sidecars, "sidecar"),
            (dead_nodes, "node"),
            (self.dead_tokens, "login token"),
        ];
        let dead =
            some_of(dead.into_iter().filter(|(n, _)| *n > 0).map(|(n, noun)| counted(n, noun)), usize::MAX);
        let first = match dead.is_empty() {
            true => "Nothing is proved dead.".into(),
            false => format!(
                "Dead: {dead}. Removing them frees {} of state and an estimated {} of a restore on Consul {}.",
                bytes(self.frees.bytes),
                bytes(self.frees.memory_bytes),
                self.target.release
            ),
        };
        let rest = match (self.inventories.is_empty(), self.counts.not_covered) {
            (true, 0) => String::new(),
            (true, others) => format!(
                " No inventory covers the other {}, and a dead pod's checks can pass for ever: --live finds those.",
                counted(others, "instance")
            ),
            (false, others) => {
                format!(" Alive: {}. Not covered: {}.", count(self.counts.alive), count(others))
            }
        };
        format!(
            "{}{first}{rest}",
            if self.partial { "The snapshot is damaged, and this report is partial. " } else { "" }
        )
    }

    fn add_services(&self, page: &mut Page) {
        let notable: Vec<&ServiceRow> =
            self.services.iter().filter(|service| service.counts.dead + service.counts.spared > 0).collect();
        let row = |service: &&ServiceRow| {
            let counts = [service.counts.dead, service.counts.alive, service.counts.not_covered].map(count);
            [service.name.to_string()]
                .into_iter()
                .chain(counts)
                .chain([service.frees.bytes, service.frees.memory_bytes].map(bytes))
                .collect()
        };
        let more = (notable.len() > ROWS_SHOWN)
            .then(|| vec![format!("({} more in --format json)", count((notable.len() - ROWS_SHOWN) as u64))]);
        let figures =
            ["Dead", "Alive", "Not covered", "Frees", "Est. memory"].map(|title| (title, Align::Right));
        page.table(
            &[&[("Service", Align::Left)], &figures[..]].concat(),
            notable.iter().take(ROWS_SHOWN).map(row).chain(more),
        );
        page.list(
            "Evidence",
            notable
                .iter()
                .take(ROWS_SHOWN)
                .map(|service| format!("{}: {}", service.name, describe_service(service))),
        );
    }

    fn add_instances(&self, page: &mut Page) {
        page.list(
            "Instances",
            self.instances.iter().map(|row| {
                let verdict = match row.verdict {
                    Verdict::Dead => "dead",
                    Verdict::Alive => "alive",
                    Verdict::NotCovered => "not covered",
                };
                let owner = row.owner.as_ref().map(|owner| format!(" for {owner}")).unwrap_or_default();
                format!(
                    "{}/{}: {verdict} ({}); registrar {}{owner}; {}; frees {} and {} of memory",
                    row.node,
                    row.id,
                    describe_ruling(row.ruling),
                    describe_registrar(row.registrar),
                    if row.agent_owned { "on a live agent" } else { "no live agent" },
                    bytes(row.frees.bytes),
                    bytes(row.frees.memory_bytes),
                )
            }),
        );
    }

    fn add_clock(&self, page: &mut Page) {
        let reach = match (self.clock.points.first(), self.clock.points.last()) {
            (Some(first), Some(last)) if first.time < last.time => {
                format!(
                    "{}, reaching back {} to {}",
                    counted(self.clock.count, "point"),
                    seconds(last.time.duration_since(first.time).as_secs_f64()),
                    units::time(first.time)
                )
            }
            _ => "nothing earlier than the snapshot can be dated; --history and --clock add points".into(),
        };
        let mut fields: Vec<_> =
            self.cutoff.map(|cutoff| ("Cutoff", describe_cutoff(cutoff))).into_iter().collect();
        fields.extend(self.inventories.iter().map(|row| {
            (
                "Inventory",
                format!(
                    "{}: {} {}, which own {}",
                    row.file,
                    count(row.entries),
                    row.kind,
                    counted(row.matched, "record")
                ),
            )
        }));
        fields.extend((!self.orphaned_sidecars.is_empty()).then(|| {
            (
                "Orphans",
                format!("sidecars whose service is gone: {}", some_of(&self.orphaned_sidecars, NAMES_SHOWN)),
            )
        }));
        fields.extend((!self.emptied_nodes.is_empty()).then(|| {
            ("Emptied", format!("nodes with no agent: {}", some_of(&self.emptied_nodes, NAMES_SHOWN)))
        }));
        fields.push(("Clock", reach));
        page.push(Block::Fields(fields));
        let rows = self.clock.sources.iter().map(|row| {
            vec![
                row.source.describe().into(),
                count(row.count),
                format!("{} to {}", row.first.index, row.last.index),
                units::time(row.first.time),
            ]
        });
        page.table(
            &[
                ("Points from", Align::Left),
                ("Count", Align::Right),
                ("Indexes", Align::Right),
                ("Earliest", Align::Right),
            ],
            rows,
        );
    }
}

impl Report for Staleness {
    fn page(&self) -> Page {
        let mut page = Page::default();
        page.say(Tone::Plain, self.summary());
        self.add_services(&mut page);
        let nodes = self.nodes.iter().take(ROWS_SHOWN).map(|node| {
            format!(
                "{} {}: {}",
                node.name,
                if node.verdict == Verdict::Dead { "goes" } else { "stays" },
                describe_ruling(node.ruling)
            )
        });
        page.list(
            "Nodes",
            nodes.chain((self.nodes.len() > ROWS_SHOWN).then(|| "more in --format json".into())),
        );
        self.add_instances(&mut page);
        self.add_clock(&mut page);
        page.list("Warnings", self.warnings.iter().cloned());
        page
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
        let partial = if self.partial { "The snapshot is damaged, and this report is partial. " } else { "" };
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
