//! The page of `janitor`.

pub(crate) mod prometheus;

use serde::Serialize;

use super::{
    advice::running::plan_and_apply,
    command_line::CommandLine,
    doctor::describe_restart,
    page::{Page, Report, Tone},
};
use crate::{
    base::{
        finding::words_of,
        shell::not_a_flag,
        units::{all_of, count, counted},
    },
    commands::janitor::report::JanitorReport,
    evidence::verdict::Evidence,
    product::removal::Thing,
};

/// More services than this make a command that nobody can read.
const SERVICES_NAMED: usize = 20;

impl JanitorReport {
    /// The commands that put the instances and nodes back. Consul's API can't make a login token.
    fn undo_commands(&self) -> Vec<String> {
        let removed = &self.applied.changes.removed;
        if self.applied.dry_run || removed.keys().all(|thing| *thing == Thing::Token) {
            return Vec::new();
        }
        let operands = vec![not_a_flag(&self.snapshot.0), b"consul://".into()];
        let mut undo = CommandLine { command: "undo".into(), operands, flags: Vec::new() };
        if (1..=SERVICES_NAMED).contains(&self.dead.services.len()) {
            undo.values("--service", &self.dead.services);
        }
        plan_and_apply(undo.value("--type", "Register"), "undo.json").commands()
    }

    fn add_limit(&self, page: &mut Page) {
        let (passing, most) = (self.dead.passing_instances, count(self.max_remove));
        let message = format!(
            "{} of dead pods still pass their checks, and --max-remove is {most}. None of those is removed, \
             since a list from the wrong cluster looks the same.",
            counted(passing, "instance")
        );
        page.say(Tone::Bad, message);
        let mut again = CommandLine::running();
        // The gateway's URL may hold a password.
        again.without("--pushgateway").without("--max-remove").value("--max-remove", passing.to_string());
        let review = again.clone().without("--yes").text();
        page.commands("If those pods are really gone", vec![review, again.switch("--yes", true).text()]);
    }

    fn describe_unlisted(&self) -> Option<String> {
        let reason = |(evidence, &number): (&Evidence, &u64)| {
            let why = match evidence {
                Evidence::Recent => "younger than the grace",
                Evidence::Undated => "of unknown age, which a later run can tell",
                other => other.describe(),
            };
            (number > 0).then(|| format!("{} ({why})", count(number)))
        };
        let reasons: Vec<String> = self.unlisted.iter().filter_map(reason).collect();
        (!reasons.is_empty())
            .then(|| format!("Of the instances and sidecars with no pod, this keeps {}.", all_of(reasons)))
    }

    fn restart_findings(&self) -> Vec<String> {
        let findings =
            self.restart.iter().flat_map(|restart| [restart.memory_finding(), restart.probe_finding()]);
        findings
            .flatten()
            .map(|finding| format!("With the state from before this run, {}.", finding.message))
            .collect()
    }
}

#[derive(Serialize)]
struct JanitorJson<'a, A> {
    #[serde(flatten)]
    report: &'a JanitorReport,
    #[serde(flatten)]
    applied: A,
    undo_commands: Vec<String>,
    warnings: Vec<String>,
}

impl Report for JanitorReport {
    fn page(&self) -> Page {
        let mut page = Page::default();
        if self.is_over_limit() {
            self.add_limit(&mut page);
        }
        for warning in self.restart_findings() {
            page.say(Tone::Warning, warning);
        }
        self.applied.add_to(&mut page, "Or name the agents' port with --agent-port.");
        page.list(
            "Agents that were not reached",
            self.applied.changes.unreached_agents.iter().map(ToString::to_string),
        );
        let mut fields = vec![("Snapshot", self.snapshot.to_string())];
        fields.extend(self.describe_unlisted().map(|text| ("Spared", text)));
        fields.extend(self.restart.as_ref().map(|restart| ("Restart", describe_restart(restart))));
        page.fields(fields);
        page.list("Notes", words_of(&self.warnings));
        page.commands("To put the instances back, without their login tokens", self.undo_commands());
        page
    }

    fn json(&self) -> impl Serialize {
        let warnings = [self.restart_findings(), words_of(&self.warnings)].concat();
        JanitorJson {
            report: self,
            applied: self.applied.json(),
            undo_commands: self.undo_commands(),
            warnings,
        }
    }
}
