//! The page of `prune`.

use std::{collections::BTreeMap, path::Path};

use super::{
    advice::running::plan_and_apply,
    apply::calls,
    command_line::CommandLine,
    evidence::{FOR_UNLISTED, describe_cutoff},
    page::{Align, Page, Report, Tone},
};
use crate::{
    base::{
        finding::{Code, Finding},
        name_pattern::UNNAMED,
        shell::shell_path,
        units::{all_of, bytes, count, counted, seconds, some_of},
    },
    commands::prune::{PruneReport, StateSize},
    product::removal::{Pruned, Reason, RemovedGroup, Thing},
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
        Thing::Lock => "lock",
        Thing::DeadLink => "dead link",
        Thing::Job => "job",
        Thing::Allocation => "allocation",
        Thing::Evaluation => "evaluation",
        Thing::Deployment => "deployment",
        Thing::Lease => "lease",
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
        Reason::WithJob => "its job goes",
        Reason::WithAllocation => "its allocation goes",
        Reason::WithLease => "its lease goes",
        Reason::Dead(evidence) => evidence.describe(),
    }
}

fn group_row(group: &RemovedGroup) -> Vec<String> {
    let estimate = if group.estimate { " (an estimate)" } else { "" };
    let why = format!("{}{estimate}", describe_reason(group.reason));
    let is_unnamed = group.kind == Thing::Session && group.name.0.is_empty();
    let name = if is_unnamed { UNNAMED.into() } else { group.name.to_string() };
    let size = group.bytes.map(|size| format!(" ({})", bytes(size))).unwrap_or_default();
    vec![counted(group.count, noun(group.kind)), name + &size, why]
}

/// A row of sizes. It has the estimates only if the product has a memory model.
fn size_row(label: &str, size: &StateSize) -> Vec<String> {
    let mut row = vec![
        label.into(),
        count(size.records),
        bytes(size.state_bytes),
        size.file_bytes.map_or("-".into(), bytes),
    ];
    row.extend(size.peak_rss_bytes.map(bytes).into_iter().chain(size.seconds.map(seconds)));
    row
}

impl PruneReport {
    fn summary(&self) -> String {
        let things = describe_things(&self.pruned.removed);
        let released = match self.pruned.locks_released {
            0 => String::new(),
            locks => format!(" That releases {}.", counted(locks, "lock")),
        };
        let restores = format!("passes verify for {}", self.product.conventions().at(self.target));
        match (&self.output, self.pruned.removed.is_empty()) {
            (None, false) if self.is_plan => format!(
                "This is a dry run, so nothing was written. The plan would remove {things}.{released}"
            ),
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
}
/// Tells how to remove the instances from the agents that may still hold them. `script` has those calls.
pub(super) fn add_agent_step(page: &mut Page, pruned: &Pruned, script: Option<&Path>) {
    if pruned.held_by_agents.is_empty() {
        return;
    }
    let instances = counted(pruned.held_by_agents.iter().sum(), "removed instance");
    let agents = counted(pruned.held_by_agents.len() as u64, "live agent");
    page.say(Tone::Plain, format!(
        "{agents} may still hold {instances}. An agent registers such an instance again or, if its token is \
         gone, logs `ACL not found` for ever."
    ));
    if let Some(script) = script {
        let label = "Once the cluster has the result, run this on the host of each such agent";
        page.commands(label, vec![format!("sh {}", shell_path(script))]);
    }
}

impl Pruned {
    pub(crate) fn agent_script(&self) -> String {
        calls::script(&self.agent_calls)
    }

    pub(super) fn add_groups(&self, page: &mut Page) {
        let mut rows: Vec<Vec<String>> = self.groups.iter().take(GROUPS_SHOWN).map(group_row).collect();
        if self.groups.len() > GROUPS_SHOWN {
            let more = counted((self.groups.len() - GROUPS_SHOWN) as u64, "row");
            rows.push(vec![String::new(), format!("({more} more in --format json)"), String::new()]);
        }
        page.table(&[("What goes", Align::Right), ("Name", Align::Left), ("Why", Align::Left)], rows);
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

impl Report for PruneReport {
    fn page(&self) -> Page {
        let (mut page, pruned) = (Page::default(), &self.pruned);
        let (first, others): (Vec<&Finding>, Vec<&Finding>) =
            pruned.warnings.iter().partition(|warning| warning.code == Code::TakesHealthy);
        for warning in first {
            page.say(Tone::Warning, warning.words());
        }
        page.say(if self.dry_run { Tone::Plain } else { Tone::Good }, self.summary());

        pruned.add_groups(&mut page);
        page.fields(pruned.facts());
        let sizes = [size_row("Before", &self.before), size_row("After", &self.after)];
        page.figures(&["", "Records", "State", "File", "Est. memory", "Est. time"][..sizes[0].len()], sizes);

        let heading = if self.is_plan { "Before you apply it" } else { "Before you restore" };
        page.list(heading, others.iter().map(|warning| warning.words()));
        if others.iter().any(|warning| warning.code == Code::Unlisted) {
            let mut again = CommandLine::running();
            again
                .without("--live-covers")
                .value("--live-covers", "namespaces")
                .switch("--force", self.output.is_some());
            page.commands(FOR_UNLISTED, vec![again.text()]);
        }
        page.commands("Next", self.next_commands.clone());
        if self.needs_plan && !pruned.removed.is_empty() {
            let mut again = CommandLine::running();
            for flag in ["-o", "--dry-run", "--agent-script"] {
                again.without(flag);
            }
            let steps = plan_and_apply(&mut again, "plan.json");
            page.commands("To remove the same from the running cluster", steps.commands());
        } else if !self.is_plan && !self.dry_run {
            add_agent_step(&mut page, pruned, self.agent_script.as_deref());
            if self.agent_script.is_none() && !pruned.held_by_agents.is_empty() {
                let mut again = CommandLine::running();
                again.without("--force").switch("--force", true).value("--agent-script", "agents.sh");
                page.commands("To save the calls that remove them there", vec![again.text()]);
            }
        }
        page
    }
}
