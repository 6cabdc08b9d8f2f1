//! The page of `apply`.

pub(crate) mod calls;

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    error,
    page::{Page, Report, Tone},
    prune::describe_things,
};
use crate::{
    base::units::{count, counted},
    commands::apply::{
        executor::Executed,
        report::{Removed, Skip},
    },
    rewrite::agent_call::{AgentCall, AgentHost},
};

/// JSON has them all.
const ITEMS_SHOWN: usize = 50;

fn describe_host(host: &AgentHost) -> String {
    if host.partition.is_empty() {
        format!("{} ({})", host.node, host.address)
    } else {
        format!("{}/{} ({})", host.partition, host.node, host.address)
    }
}

pub(super) fn add_list(page: &mut Page, heading: &str, items: impl Iterator<Item = String>) {
    page.short_list(heading, ITEMS_SHOWN, items);
}

/// Labelled numbers, without the zeroes: ` Conflicts: 2. Already back: 1.`
pub(super) fn tally(numbers: &[(&str, u64)]) -> String {
    let shown = numbers.iter().filter(|(_, number)| *number > 0);
    shown.map(|(label, number)| format!(" {label}: {}.", count(*number))).collect()
}

#[derive(Serialize)]
struct ExecutedJson<'a, C> {
    #[serde(flatten)]
    report: &'a Executed<C>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent_calls: Option<BTreeMap<String, Vec<String>>>,
    error: Option<String>,
}

impl<C: Serialize> Executed<C> {
    /// Says what was done, or what would be. `verbs` has the past and the infinitive.
    pub(super) fn add_summary(
        &self,
        page: &mut Page,
        verbs: [&str; 2],
        object: &str,
        numbers: &[(&str, u64)],
        is_whole: bool,
    ) {
        let lead = if self.dry_run {
            format!("Nothing was changed. With --yes, this would {}", verbs[1])
        } else {
            verbs[0].into()
        };
        let tone = if self.has_failed() {
            Tone::Bad
        } else if self.dry_run || !is_whole {
            Tone::Plain
        } else {
            Tone::Good
        };
        let failed = tally(&[("Failed", self.failed.len() as u64)]);
        page.say(tone, format!("{lead} {object} {}.{}{failed}", self.address, tally(numbers)));
    }

    pub(super) fn json_with(&self, agent_calls: Option<BTreeMap<String, Vec<String>>>) -> impl Serialize {
        ExecutedJson { report: self, agent_calls, error: self.error.as_ref().map(error::describe) }
    }
}

impl Removed {
    pub(crate) fn agent_script(&self) -> String {
        calls::script(&self.agent_calls)
    }

    /// `other_ways` has the sentences that name the command's own flags.
    fn add_agent_calls(&self, page: &mut Page, other_ways: &str) {
        if self.agent_calls.is_empty() {
            return;
        }
        let agents = counted(self.agent_calls.len() as u64, "live agent");
        page.say(
            Tone::Warning,
            format!(
                "First make these calls, on the hosts of {agents}. An agent registers again what it still \
                 holds, and it needs an instance's token to deregister it. Then run this again for the \
                 rest. {other_ways}"
            ),
        );
        if self.agent_calls.values().flatten().any(calls::needs_function) {
            let definition = calls::CONSUL_PUT.lines().map(Into::into).collect();
            page.commands("Where a call is consul_put, paste this first", definition);
        }
        let mut room = ITEMS_SHOWN;
        for (host, calls) in &self.agent_calls {
            let shown = calls.len().min(room.max(1));
            room = room.saturating_sub(shown);
            let mut commands: Vec<String> =
                calls[..shown].iter().map(|call| calls::command(host, call)).collect();
            if shown < calls.len() {
                commands.push(format!("# and {} more in --format json", count((calls.len() - shown) as u64)));
            }
            page.commands(&format!("On {}", describe_host(host)), commands);
        }
        if let Some(tool) = self.agent_calls.values().flatten().find_map(AgentCall::registrar) {
            page.say(
                Tone::Warning,
                format!(
                    "{}'s client registers again what it believes to be running. If its services come \
                 back, the client on that host may need a restart.",
                    tool.name()
                ),
            );
        }
    }
}

impl Executed<Removed> {
    pub(super) fn add_to(&self, page: &mut Page, other_ways: &str) {
        let changes = &self.changes;
        changes.add_agent_calls(page, other_ways);
        let (waiting, skipped): (Vec<_>, Vec<_>) =
            changes.skipped.iter().partition(|left| left.why == Skip::HeldByAgent);
        let things =
            if changes.removed.is_empty() { "nothing".into() } else { describe_things(&changes.removed) };
        let numbers = [
            ("Already gone", changes.already_gone),
            ("Waiting for agents", waiting.len() as u64),
            ("Skipped", skipped.len() as u64),
        ];
        self.add_summary(
            page,
            ["Removed", "remove"],
            &format!("{things} from"),
            &numbers,
            waiting.is_empty(),
        );
        if self.dry_run {
            add_list(page, "Would remove", changes.removed_names.iter().cloned());
        }
        add_list(page, "Waiting for agents", waiting.iter().map(|left| left.what.clone()));
        add_list(page, "Skipped", skipped.iter().map(ToString::to_string));
        add_list(page, "Failed", self.failed.iter().map(ToString::to_string));
    }
}

impl Report for Executed<Removed> {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let other_ways = "--agent-script FILE saves the calls. If an agent doesn't know what the catalog \
                          still has, add --agent-calls-done.";
        self.add_to(&mut page, other_ways);
        page
    }

    fn json(&self) -> impl Serialize {
        let mut agent_calls = BTreeMap::new();
        for (host, calls) in &self.changes.agent_calls {
            let commands = calls.iter().map(|call| calls::lone_command(host, call)).collect();
            agent_calls.insert(describe_host(host), commands);
        }
        self.json_with(Some(agent_calls))
    }
}
