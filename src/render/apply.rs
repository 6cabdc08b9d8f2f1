//! The page of `apply`.

mod calls;

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    error,
    page::{Block, Page, Report, Tone},
    prune::describe_things,
};
use crate::{
    base::units::{count, counted},
    commands::apply::{
        agents::{AgentCall, AgentHost},
        report::{Applied, Left, Skip, WhyFailed},
    },
};

/// JSON has them all.
const ITEMS_SHOWN: usize = 50;

fn describe_skip(skip: &Skip) -> String {
    let words = match skip {
        Skip::Changed => "it has changed since the snapshot",
        Skip::ChangedDuringRun => "it changed while the plan was being applied",
        Skip::Recovered => "it has recovered since the snapshot",
        Skip::LiveMember => "its agent is alive, although the list of members for this plan said otherwise",
        Skip::NotEmpty => "it is not empty",
        Skip::PartStays => "something on it stays",
        Skip::InstanceStays => "its pod's instance stays",
        Skip::HeldByAgent => "it waits for a call to a live agent",
        Skip::NeededByAgent => "a live agent holds an instance of its pod, and needs it to deregister that",
        Skip::NoOwner => "it names no pod, so nothing shows that its owner is dead",
        Skip::ImportedNamesake { peer } => {
            return format!(
                "one of that name is imported from peer {peer}, and this older plan doesn't say which it \
                 means. Make the plan again"
            );
        }
        Skip::ImportsHidden => {
            "this older plan may mean one imported from a peer, and the token may not read the imports. \
             Make the plan again"
        }
    };
    words.into()
}

pub(super) fn describe_failure(failure: &WhyFailed) -> String {
    let words = match failure {
        WhyFailed::Hidden => {
            "it is still there, but the token may not read all of it. That takes read on its node, its \
             service and its sidecar's service"
        }
        WhyFailed::PartlyHidden => {
            "the token may not read every service, so the node may hold more than it shows. That takes \
             service_prefix \"\" with read, in every namespace"
        }
        WhyFailed::Unreadable => "the token may not read all of it, so it may still be there",
        WhyFailed::NoSuchScope => "this cluster has no partitions or namespaces",
        WhyFailed::NotUtf8 => "its name is not UTF-8, which the API can't express",
        WhyFailed::NameRefused => {
            "Consul refuses its name in a URL, so only a prune of a snapshot removes it"
        }
        WhyFailed::NeedsManagement => {
            "before 1.11, Consul doesn't say if a rule hides a service on the node. Use a management token"
        }
        WhyFailed::LinkNotBack(target) => {
            return format!("it is held back, because its {target} is not back");
        }
        WhyFailed::LoginToken => "it was a login token, and the API can make only ordinary ones",
        WhyFailed::Refused(why) => why,
    };
    words.into()
}

pub(super) fn in_words<Why>(left: &[Left<Why>], describe: fn(&Why) -> String) -> Vec<Left<String>> {
    left.iter().map(|left| Left { what: left.what.clone(), why: describe(&left.why) }).collect()
}

fn describe_host(host: &AgentHost) -> String {
    if host.partition.is_empty() {
        format!("{} ({})", host.node, host.address)
    } else {
        format!("{}/{} ({})", host.partition, host.node, host.address)
    }
}

pub(super) fn add_list(page: &mut Page, heading: &str, mut items: impl Iterator<Item = String>) {
    let mut shown: Vec<String> = items.by_ref().take(ITEMS_SHOWN).collect();
    let more = items.count();
    if more > 0 {
        shown.push(format!("and {} more in --format json", count(more as u64)));
    }
    page.list(heading, shown);
}

impl Applied {
    pub(crate) fn agent_script(&self) -> String {
        calls::script(&self.agent_calls)
    }

    fn add_agent_calls(&self, page: &mut Page) {
        if self.agent_calls.is_empty() {
            return;
        }
        let agents = counted(self.agent_calls.len() as u64, "live agent");
        page.say(
            Tone::Warning,
            format!(
                "First make these calls, on the hosts of {agents}. An agent registers again what it still \
                 holds, and it needs an instance's token to deregister it. --agent-script FILE saves the \
                 calls. Then run this again for the rest. If an agent doesn't know what the catalog still \
                 has, add --agent-calls-done."
            ),
        );
        if self.agent_calls.values().flatten().any(calls::needs_function) {
            let definition = calls::CONSUL_PUT.lines().map(Into::into).collect();
            page.push(Block::Commands("Where a call is consul_put, paste this first".into(), definition));
        }
        let mut room = ITEMS_SHOWN;
        for (host, calls) in &self.agent_calls {
            let shown = calls.len().min(room.max(1));
            room = room.saturating_sub(shown);
            let mut commands: Vec<String> =
                calls[..shown].iter().map(|call| calls::command(host, call)).collect();
            if shown < calls.len() {
                commands.push(format!("# and {} more in the script", count((calls.len() - shown) as u64)));
            }
            page.push(Block::Commands(format!("On {}", describe_host(host)), commands));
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

    fn add_summary(&self, page: &mut Page) {
        let things = if self.removed.is_empty() { "nothing".into() } else { describe_things(&self.removed) };
        let mut text = if self.dry_run {
            format!("Nothing was changed. With --yes, this would remove {things} from {}.", self.address)
        } else {
            format!("Removed {things} from {}.", self.address)
        };
        let waiting = self.skipped.iter().filter(|left| left.why == Skip::HeldByAgent).count();
        let others = [
            ("Already gone", self.already_gone),
            ("Waiting for agents", waiting as u64),
            ("Skipped", (self.skipped.len() - waiting) as u64),
            ("Failed", self.failed.len() as u64),
        ];
        for (label, number) in others {
            if number > 0 {
                text += &format!(" {label}: {}.", count(number));
            }
        }
        let tone = if self.has_failed() {
            Tone::Bad
        } else if self.dry_run || waiting > 0 {
            Tone::Plain
        } else {
            Tone::Good
        };
        page.say(tone, text);
    }
}

#[derive(Serialize)]
struct AppliedJson<'a> {
    #[serde(flatten)]
    report: &'a Applied,
    skipped: Vec<Left<String>>,
    failed: Vec<Left<String>>,
    agent_calls: BTreeMap<String, Vec<String>>,
    error: Option<String>,
}

impl Report for Applied {
    fn page(&self) -> Page {
        let mut page = Page::default();
        self.add_agent_calls(&mut page);
        self.add_summary(&mut page);
        if self.dry_run {
            add_list(&mut page, "Would remove", self.removed_names.iter().cloned());
        }
        let (waiting, skipped): (Vec<_>, Vec<_>) =
            self.skipped.iter().partition(|left| left.why == Skip::HeldByAgent);
        add_list(&mut page, "Waiting for agents", waiting.iter().map(|left| left.what.clone()));
        let skipped = skipped.iter().map(|left| format!("{}: {}", left.what, describe_skip(&left.why)));
        add_list(&mut page, "Skipped", skipped);
        let failed = self.failed.iter().map(|left| format!("{}: {}", left.what, describe_failure(&left.why)));
        add_list(&mut page, "Failed", failed);
        page
    }

    fn json(&self) -> impl Serialize {
        let mut agent_calls = BTreeMap::new();
        for (host, calls) in &self.agent_calls {
            let commands = calls.iter().map(|call| calls::lone_command(host, call)).collect();
            agent_calls.insert(describe_host(host), commands);
        }
        AppliedJson {
            report: self,
            skipped: in_words(&self.skipped, describe_skip),
            failed: in_words(&self.failed, describe_failure),
            agent_calls,
            error: self.error.as_ref().map(error::describe),
        }
    }
}
