//! The pages of `rescue`.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{
    command_line::CommandLine,
    page::{Page, Report, Tone},
    prune::{add_agent_step, describe_things},
};
use crate::{
    base::{
        finding::Finding,
        shell::{not_a_flag, shell_path, shell_word},
        text::path_as_text,
        units::{all_of, bytes, counted},
    },
    commands::{
        log::last_seen::LAST_SEEN_FILE,
        rescue::{
            Rescued,
            install::{RaftChange, ServerChange},
            rollback::RolledBack,
        },
    },
};

/// A rescue, with the script for its agents.
#[derive(Serialize)]
pub(crate) struct RescueReport {
    #[serde(flatten)]
    pub rescued: Rescued,
    #[serde(serialize_with = "path_as_text")]
    pub agent_script: Option<PathBuf>,
}

fn describe_change(server: &ServerChange, dry_run: bool) -> String {
    let mut sentences = vec![match server.change {
        RaftChange::Installed => {
            let verb = if dry_run { "would get" } else { "has" };
            format!(
                "It {verb} the state, and applies {} of its log at the start.",
                counted(server.later_entries, "later entry")
            )
        }
        RaftChange::AlreadyInstalled => "It was given this state before.".into(),
        RaftChange::Empty => "It has no raft state, so its server gets one from the leader.".into(),
        RaftChange::LogAlone => "It has no snapshot, and its log stays as it is.".into(),
    }];
    sentences.extend(server.loss.as_ref().map(|loss| format!("Writes are lost, because {loss}.")));
    sentences.extend(
        server
            .metadata_fault
            .as_ref()
            .map(|fault| format!("Its {LAST_SEEN_FILE} {fault}, and is set aside.")),
    );
    format!("{}: {}", server.directory, sentences.join(" "))
}

impl Rescued {
    fn asides(&self) -> Vec<&Path> {
        self.servers.iter().filter_map(|server| server.set_aside.as_deref()).collect()
    }

    fn summary(&self) -> String {
        let directories = counted(self.asides().len() as u64, "directory");
        match &self.output {
            Some(output) => format!("Wrote {output}, the state for every server. No directory was changed."),
            None if self.asides().is_empty() => "There is nothing to change.".into(),
            None if self.dry_run => {
                format!("This is a dry run, so nothing was changed. The rescue would change {directories}.")
            }
            None => format!("Rescued {directories}."),
        }
    }

    fn add_memory(&self, page: &mut Page) {
        let Some(restore) = &self.restore else {
            return page.say(Tone::Plain, "Nothing predicts the memory of this product's servers.");
        };
        let peak = self.before.as_ref().and_then(|before| before.peak_rss_bytes);
        let before = peak.map(|peak| format!(" The old state takes {}.", bytes(peak))).unwrap_or_default();
        let later = match self.later_entries_memory_bytes {
            0 => String::new(),
            more => format!(" The later entries may add up to about {}.", bytes(more)),
        };
        let needed = restore.recommended_limit_bytes + self.later_entries_memory_bytes;
        let (tone, limit) = match self.memory_limit {
            Some(limit) if limit.bytes < needed => {
                (Tone::Warning, format!("{limit}, which may be too little"))
            }
            Some(limit) => (Tone::Plain, limit.to_string()),
            None => (Tone::Plain, "no limit is known: name it with --memory-limit".into()),
        };
        let (peak, needed) = (bytes(restore.peak_rss_bytes), bytes(needed));
        page.say(
            tone,
            format!(
                "Loading the state takes an estimated {peak}.{before}{later} The next start \
            needs a limit of {needed}, and {limit}."
            ),
        );
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = Vec::new();
        if let Some((snapshot, index)) = self.snapshot.as_ref().zip(self.index) {
            facts.push(("From", format!("{snapshot}, which ends at index {index}")));
        }
        if self.finishes_earlier {
            facts.push((
                "State",
                "An earlier rescue made it and reached only some servers, so nothing more is removed.".into(),
            ));
        }
        if let Some(repaired) = &self.repaired {
            let lossy = repaired.changes.iter().filter(|change| change.loses).count();
            let changes = counted(repaired.changes.len() as u64, "change");
            facts.push(("Repairs", format!("{changes}, {lossy} with loss. JSON lists them.")));
        }
        if let Some(pruned) = &self.pruned {
            facts.push((
                "Removes",
                if pruned.removed.is_empty() { "nothing".into() } else { describe_things(&pruned.removed) },
            ));
        }
        if self.needed_by_log > 0 {
            facts.push((
                "Spares",
                format!("{} that later entries of the log need", counted(self.needed_by_log, "thing")),
            ));
        }
        facts
    }

    fn add_next(&self, page: &mut Page) {
        let mut again = CommandLine::running();
        let directory = again.operands.first().map(|named| shell_word(named)).unwrap_or_default();
        if let Some(output) = &self.output {
            let label = "Install it on each server, and start none before all have it";
            page.commands(
                label,
                vec![format!(
                    "snaptool rescue {directory} --install {} --yes",
                    shell_word(&not_a_flag(&output.0))
                )],
            );
        } else if self.dry_run && !self.missing_servers.is_empty() {
            let missing = all_of(&self.missing_servers);
            page.say(
                Tone::Plain,
                format!("Every server must get the same state, and no directory is that of {missing}."),
            );
            page.commands(
                "Add their directories to the command. Or make the state once, to install it on each server",
                vec![again.value("-o", "rescued.snap").text()],
            );
        } else if self.dry_run && !self.asides().is_empty() {
            page.commands("To do it", vec![again.switch("--yes", true).text()]);
        } else if !self.asides().is_empty() {
            page.say(
                Tone::Plain,
                "Start the servers once all of them have this state. Until then, \
                --rollback undoes the rescue.",
            );
            let asides: Vec<String> = self.asides().into_iter().map(shell_path).collect();
            let label = "Once the cluster has a leader and you have a new backup, remove what was set aside";
            page.commands(label, vec![format!("rm -r {}", asides.join(" "))]);
        }
    }
}

impl Report for RescueReport {
    fn page(&self) -> Page {
        let (mut page, rescued) = (Page::default(), &self.rescued);
        let loses = rescued.servers.iter().any(|server| server.loss.is_some());
        page.say(
            if loses {
                Tone::Warning
            } else if rescued.dry_run {
                Tone::Plain
            } else {
                Tone::Good
            },
            rescued.summary(),
        );
        if rescued.snapshot.is_some() {
            page.fields(rescued.facts());
        }
        if let Some(pruned) = &rescued.pruned {
            pruned.add_groups(&mut page);
            page.list("Warnings", pruned.warnings.iter().map(Finding::words));
        }
        page.list("Servers", rescued.servers.iter().map(|server| describe_change(server, rescued.dry_run)));
        if rescued.snapshot.is_some() {
            rescued.add_memory(&mut page);
        }
        rescued.add_next(&mut page);
        if let Some(pruned) = &rescued.pruned {
            add_agent_step(&mut page, pruned, self.agent_script.as_deref());
        }
        page
    }
}

impl Report for RolledBack {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let changed = self.servers.iter().filter(|server| server.from.is_some()).count() as u64;
        let directories = counted(changed, "directory");
        page.say(
            Tone::Plain,
            match changed {
                0 => "No rescue has set anything aside here, so there is nothing to roll back.".into(),
                _ if self.dry_run => format!(
                    "This is a dry run, so nothing was changed. A rollback would put \
                {directories} back."
                ),
                _ => format!(
                    "Put {directories} back as before the rescue. All servers must have one state \
                before any starts."
                ),
            },
        );
        let later = self.servers.iter().filter_map(|server| server.later_writes.as_ref());
        page.list("The raft folders with the later writes go to", later.map(ToString::to_string));
        if self.dry_run && changed > 0 {
            page.commands("To do it", vec![CommandLine::running().switch("--yes", true).text()]);
        }
        page
    }
}
