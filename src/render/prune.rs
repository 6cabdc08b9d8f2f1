//! The page of `prune`.

use std::collections::BTreeMap;

use super::{
    page::{Align, Block, Page, Report, Tone},
    stale::describe_cutoff,
};
use crate::{
    analysis::stale::evidence::Evidence,
    edit::prune::report::{Pruned, Reason, Size, Thing},
    units::{bytes, count, counted, seconds, shell_word, some_of},
};

/// JSON has all groups and names.
const GROUPS_SHOWN: usize = 25;
const NAMES_SHOWN: usize = 20;

fn noun(thing: Thing) -> &'static str {
    match thing {
        Thing::Node => "node",
        Thing::Instance => "instance",
        Thing::Sidecar => "sidecar",
        Thing::Check => "check",
        Thing::Session => "session",
        Thing::Key => "key",
        Thing::Query => "query",
        Thing::Coordinate => "coordinate",
        Thing::VirtualIp => "virtual IP",
        Thing::Token => "token",
        Thing::OtherRecord => "other record",
    }
}

pub(super) fn describe_things(things: &BTreeMap<Thing, u64>) -> String {
    some_of(things.iter().map(|(thing, n)| counted(*n, noun(*thing))), usize::MAX)
}

fn describe_reason(reason: Reason) -> &'static str {
    match reason {
        Reason::WithNode => "its node goes",
        Reason::WithService => "its service goes",
        Reason::WithCheck => "its check goes",
        Reason::WithSession => "its session ends",
        Reason::Dead(evidence) => evidence.describe(),
    }
}

impl Pruned {
    fn summary(&self) -> String {
        let things = describe_things(&self.removed);
        let released = if self.locks_released > 0 {
            format!(" That releases {}.", counted(self.locks_released, "lock"))
        } else {
            String::new()
        };
        let restores = format!("passes verify for Consul {}", self.target.release);
        match (&self.output, self.removed.is_empty()) {
            (Some(plan), false) if self.is_plan => format!(
                "Wrote the plan {plan}, which removes {things}.{released} Nothing has been changed yet."
            ),
            (Some(plan), true) if self.is_plan => {
                format!("There is nothing to remove, so the plan {plan} is empty.")
            }
            (None, true) => "Dry run: there is nothing to remove.".into(),
            (None, false) => format!(
                "Dry run, nothing was written. This would remove {things}.{released} The result {restores}."
            ),
            (Some(output), true) => {
                format!("There was nothing to remove. {output} has the same state, and {restores}.")
            }
            (Some(output), false) => format!("Removed {things}.{released} Wrote {output}, which {restores}."),
        }
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = Vec::new();
        facts.extend(self.cutoff.map(|cutoff| ("Cutoff", describe_cutoff(cutoff))));
        if self.cutoff.is_some() || !self.spared.is_empty() {
            let undated = self.spared.get(&Evidence::Undated).copied().unwrap_or(0);
            let others = self.spared.iter().filter(|(evidence, _)| **evidence != Evidence::Undated);
            let others: String =
                others.map(|(evidence, n)| format!("; {} {}", count(*n), evidence.describe())).collect();
            facts.push((
                "Spared",
                format!("{} for lack of proof of age{others}", counted(undated, "instance")),
            ));
        }
        if !self.removed.is_empty() {
            facts.push((
                "Emptied",
                match self.emptied_services.len() {
                    0 => "no service loses its last instance".into(),
                    1 => format!("1 service loses its last instance: {}", some_of(&self.emptied_services, 1)),
                    n => format!(
                        "{} services lose their last instance: {}",
                        count(n as u64),
                        some_of(&self.emptied_services, NAMES_SHOWN)
                    ),
                },
            ));
        }
        facts
    }
}

impl Report for Pruned {
    fn page(&self) -> Page {
        let mut page = Page::default();
        page.say(if self.dry_run { Tone::Plain } else { Tone::Good }, self.summary());
        let groups = self.groups.iter().take(GROUPS_SHOWN);
        let groups = groups.map(|group| {
            vec![
                counted(group.count, noun(group.kind)),
                group.name.to_string(),
                format!(
                    "{}{}",
                    describe_reason(group.reason),
                    if group.estimate { " (an estimate)" } else { "" }
                ),
            ]
        });
        let more = self.groups.len().checked_sub(GROUPS_SHOWN).filter(|&more| more > 0);
        let more = more.map(|more| {
            vec![
                String::new(),
                format!("({} more in --format json)", counted(more as u64, "row")),
                String::new(),
            ]
        });
        page.table(
            &[("What goes", Align::Right), ("Name", Align::Left), ("Why", Align::Left)],
            groups.chain(more),
        );
        let facts = self.facts();
        if !facts.is_empty() {
            page.push(Block::Fields(facts));
        }
        let row = |label: &str, size: &Size| {
            let file = size.file_bytes.map_or("-".into(), bytes);
            vec![
                label.into(),
                count(size.records),
                bytes(size.state_bytes),
                file,
                bytes(size.peak_rss_bytes),
                seconds(size.seconds),
            ]
        };
        let figures =
            ["Records", "State", "File", "Est. memory", "Est. time"].map(|title| (title, Align::Right));
        page.table(
            &[&[("", Align::Left)], &figures[..]].concat(),
            [row("Before", &self.before), row("After", &self.after)],
        );
        page.list(
            if self.is_plan { "Before you apply it" } else { "Before you restore" },
            self.warnings.iter().cloned(),
        );
        if let Some(output) = self.output.as_ref().filter(|_| !self.removed.is_empty()) {
            page.push(Block::Commands(
                "Next".into(),
                vec![format!(
                    "{} {}",
                    if self.is_plan { "snaptool apply" } else { "consul snapshot restore" },
                    shell_word(&output.0)
                )],
            ));
        }
        page
    }
}
