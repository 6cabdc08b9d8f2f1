//! The page of `prune`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    evidence::{FOR_UNLISTED, describe_cutoff, describe_evidence_warning, describe_healthy_loss},
    invocation::Invocation,
    notes::describe_file_note,
    page::{Align, Block, Page, Report, Tone, WithWarnings},
};
use crate::{
    base::{
        name_pattern::UNNAMED,
        shell::{not_a_flag, shell_word},
        units,
        units::{all_of, bytes, count, counted, seconds, some_of},
    },
    product::consul::{
        judge::warning::EvidenceWarning,
        prune::{
            report::{Pruned, RemovedGroup, Size, Thing},
            warning::PruneWarning,
        },
        select::Reason,
    },
};

/// JSON has all groups and names.
const GROUPS_SHOWN: usize = 25;
const NAMES_SHOWN: usize = 20;
const NAMES_IN_WARNING: usize = 3;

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
    all_of(things.iter().map(|(thing, n)| counted(*n, noun(*thing))))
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

fn describe_warning(warning: &PruneWarning) -> String {
    match warning {
        PruneWarning::TakesHealthy(loss) => describe_healthy_loss(loss),
        PruneWarning::File(note) => describe_file_note(note),
        PruneWarning::Evidence(warning) => describe_evidence_warning(warning),
        PruneWarning::SidecarsLeftBehind(names) => format!(
            "A sidecar is left behind without its service: {}. Name it with --instance too, or use \
             --service.",
            some_of(names, NAMES_IN_WARNING)
        ),
        PruneWarning::ServersRemoved(names) => format!(
            "This removes a Consul server from the catalog: {}. It stays a member of raft.",
            some_of(names, NAMES_IN_WARNING)
        ),
        PruneWarning::NodesLeftEmpty(names) => format!(
            "A node with no agent is left empty: {}. --node removes it.",
            some_of(names, NAMES_IN_WARNING)
        ),
        PruneWarning::ReferencesStay(types) => format!(
            "What refers to the removed records ({}) stays as it is.",
            some_of(types, NAMES_IN_WARNING)
        ),
        PruneWarning::LocksRemoved(locks) => {
            format!("--kv-prefix removes {} that a session holds as a lock.", counted(*locks, "key"))
        }
        PruneWarning::CutoffFromLastKnownTime(cutoff) => format!(
            "Nothing says when this snapshot was taken, so durations count back from the last time inside \
             it. The cutoff is {}.",
            units::time(*cutoff)
        ),
        PruneWarning::RestoreRollsBack => {
            "A restore rolls the whole cluster back to this snapshot: every later write is lost.".into()
        }
        PruneWarning::AgentsRegisterAgain => {
            "Live agents re-register what they own. A removal lasts only where the agent is gone or never \
             knew the entry."
                .into()
        }
    }
}

fn group_row(group: &RemovedGroup) -> Vec<String> {
    let estimate = if group.estimate { " (an estimate)" } else { "" };
    let why = format!("{}{estimate}", describe_reason(group.reason));
    let is_unnamed = group.kind == Thing::Session && group.name.0.is_empty();
    let name = if is_unnamed { UNNAMED.into() } else { group.name.to_string() };
    vec![counted(group.count, noun(group.kind)), name, why]
}

fn size_row(label: &str, size: &Size) -> Vec<String> {
    let file = size.file_bytes.map_or("-".into(), bytes);
    vec![
        label.into(),
        count(size.records),
        bytes(size.state_bytes),
        file,
        bytes(size.peak_rss_bytes),
        seconds(size.seconds),
    ]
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
            (None, true) => "This is a dry run. There is nothing to remove.".into(),
            (None, false) => format!(
                "This is a dry run, so nothing was written. A prune would remove {things}.{released} \
                 The result {restores}."
            ),
            (Some(output), true) => {
                format!("There was nothing to remove. {output} has the same state, and {restores}.")
            }
            (Some(output), false) => format!("Removed {things}.{released} Wrote {output}, which {restores}."),
        }
    }

    fn describe_spared(&self) -> String {
        if self.spared.is_empty() {
            return "No instance that looks dead is kept.".into();
        }
        let reasons =
            self.spared.iter().map(|(evidence, n)| format!("{} ({})", count(*n), evidence.describe()));
        format!("Of the instances and sidecars that look dead, this keeps {}.", all_of(reasons))
    }

    fn describe_emptied(&self) -> String {
        let names = some_of(&self.emptied_services, NAMES_SHOWN);
        match self.emptied_services.len() {
            0 => "No service loses its last instance.".into(),
            1 => format!("1 service loses its last instance: {names}."),
            services => format!("{} services lose their last instance: {names}.", count(services as u64)),
        }
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = Vec::new();
        if let Some(cutoff) = self.cutoff {
            facts.push(("Cutoff", describe_cutoff(cutoff) + "."));
        }
        if self.cutoff.is_some() || !self.spared.is_empty() {
            facts.push(("Spared", self.describe_spared()));
        }
        if self.removed.contains_key(&Thing::Instance) || !self.emptied_services.is_empty() {
            facts.push(("Emptied", self.describe_emptied()));
        }
        facts
    }
}

impl Report for Pruned {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let (first, others): (Vec<_>, Vec<_>) =
            self.warnings.iter().partition(|warning| matches!(warning, PruneWarning::TakesHealthy(_)));
        for warning in first {
            page.say(Tone::Warning, describe_warning(warning));
        }
        page.say(if self.dry_run { Tone::Plain } else { Tone::Good }, self.summary());
        let mut rows: Vec<Vec<String>> = self.groups.iter().take(GROUPS_SHOWN).map(group_row).collect();
        if self.groups.len() > GROUPS_SHOWN {
            let more = counted((self.groups.len() - GROUPS_SHOWN) as u64, "row");
            rows.push(vec![String::new(), format!("({more} more in --format json)"), String::new()]);
        }
        page.table(&[("What goes", Align::Right), ("Name", Align::Left), ("Why", Align::Left)], rows);
        let facts = self.facts();
        if !facts.is_empty() {
            page.push(Block::Fields(facts));
        }
        let figures =
            ["Records", "State", "File", "Est. memory", "Est. time"].map(|title| (title, Align::Right));
        page.table(
            &[&[("", Align::Left)], &figures[..]].concat(),
            [size_row("Before", &self.before), size_row("After", &self.after)],
        );
        let (heading, next) = if self.is_plan {
            ("Before you apply it", "snaptool apply")
        } else {
            ("Before you restore", "consul snapshot restore")
        };
        let has_unlisted = others
            .iter()
            .any(|warning| matches!(warning, PruneWarning::Evidence(EvidenceWarning::Unlisted(_))));
        page.list(heading, others.into_iter().map(describe_warning));
        if has_unlisted {
            let mut again = Invocation::current().with_value("--live-covers", "namespaces");
            if self.output.is_some() {
                again = again.with("--force");
            }
            page.push(Block::Commands(FOR_UNLISTED.into(), vec![again.text()]));
        }
        if let Some(output) = self.output.as_ref().filter(|_| !self.removed.is_empty()) {
            page.push(Block::Commands(
                "Next".into(),
                vec![format!("{next} {}", shell_word(&not_a_flag(&output.0)))],
            ));
        }
        page
    }

    fn json(&self) -> impl Serialize {
        WithWarnings { report: self, warnings: self.warnings.iter().map(describe_warning).collect() }
    }
}
