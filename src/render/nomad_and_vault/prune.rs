//! The page of `prune` for Nomad's jobs and Vault's leases.

use serde::Serialize;

use crate::{
    base::{
        shell::shell_word,
        units::{bytes, count, counted, percent, share, some_of},
    },
    commands::prune::{Pruned, Warning},
    format::scan::framing::Product,
    render::{
        notes::describe_file_note,
        page::{Align, Block, Page, Report, Tone},
    },
};

const NAMES_SHOWN: usize = 5;

fn describe_warning(warning: &Warning) -> String {
    match warning {
        Warning::File(note) => describe_file_note(note),
        Warning::LiveJobs(names) => format!(
            "You named {} that had not ended: {}.",
            counted(names.len() as u64, "job"),
            some_of(names, NAMES_SHOWN)
        ),
        Warning::LiveAllocations(allocations) => format!(
            "The prune takes {} that may still run. A client stops what the servers no longer list.",
            counted(*allocations, "allocation")
        ),
        Warning::ChildJobsStay(children) => format!(
            "The prune keeps {} whose parent goes. --job 'PARENT/*' names a parent's children.",
            counted(*children, "job")
        ),
        Warning::NotRevoked(paths) => format!(
            "Nothing is revoked at the source: a database user, a cloud key or a certificate stays valid, \
             and Vault will never revoke it. This affects every client of {}, and not only the one that \
             leaks.",
            some_of(paths, NAMES_SHOWN)
        ),
        Warning::TokensGone(tokens) => format!(
            "The prune ends {}, so those clients must log in again. Their accessors and cubbyholes stay \
             until the token tidy below has run.",
            counted(*tokens, "token")
        ),
        Warning::Orphans(tokens) => format!(
            "The prune keeps {} whose parent goes. A child stays valid until it expires.",
            counted(*tokens, "token")
        ),
        Warning::HeldLeases(leases) => format!(
            "The removed tokens had obtained {}. Unless you named its path too, such a lease stays until it \
             expires, or until `vault write -force sys/leases/tidy` revokes it.",
            counted(*leases, "lease")
        ),
    }
}

impl Pruned {
    fn summary(&self) -> String {
        let records: u64 = self.removed.iter().map(|removed| removed.records).sum();
        let size: u64 = self.removed.iter().map(|removed| removed.bytes).sum();
        let part = percent(share(size, self.before.state_bytes));
        let what = match records {
            0 => "removes nothing: no record had ended by then".into(),
            _ => format!("removes {} in {}, {part} of the state", counted(records, "record"), bytes(size)),
        };
        match &self.output {
            Some(output) => format!("Wrote {output}. The prune {what}."),
            None => format!("Dry run, nothing was written. The prune {what}."),
        }
    }

    fn warnings_in_words(&self) -> Vec<String> {
        let mut words: Vec<String> = self.warnings.iter().map(describe_warning).collect();
        let of_restore = match self.product {
            Product::Nomad => "A restore undoes every write since the snapshot.",
            Product::Vault => {
                "The restore needs -force, because only the cluster's seal can vouch for a file. It undoes \
                 every write since the snapshot."
            }
            Product::Consul => {
                "Stop every Vault server before the restore, and start and unseal them after it. The restore \
                 undoes every write to Consul since the snapshot, and not only Vault's."
            }
        };
        words.push(of_restore.into());
        words
    }

    fn next_commands(&self) -> Vec<String> {
        let Some(output) = self.output.as_ref().filter(|_| !self.removed.is_empty()) else {
            return Vec::new();
        };
        let restore = match self.product {
            Product::Nomad => "nomad operator snapshot restore",
            Product::Vault => "vault operator raft snapshot restore -force",
            Product::Consul => "consul snapshot restore",
        };
        let mut commands = vec![format!("{restore} {}", shell_word(&output.0))];
        if self.warnings.iter().any(|warning| matches!(warning, Warning::TokensGone(_))) {
            commands.push("vault write -force auth/token/tidy".into());
        }
        commands
    }
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    pruned: &'a Pruned,
    warnings: Vec<String>,
    next_commands: Vec<String>,
}

impl Report for Pruned {
    fn page(&self) -> Page {
        let mut page = Page::default();
        page.say(if self.dry_run { Tone::Plain } else { Tone::Good }, self.summary());
        let row = |name: &str, records: u64, size: u64| vec![name.into(), count(records), bytes(size)];
        let columns = |title| [(title, Align::Left), ("Records", Align::Right), ("Size", Align::Right)];
        let removed = self.removed.iter().map(|removed| row(&removed.what, removed.records, removed.bytes));
        page.table(&columns("What goes"), removed);
        let sizes = [("Before", &self.before), ("After", &self.after)];
        page.table(&columns(""), sizes.map(|(name, size)| row(name, size.records, size.state_bytes)));
        page.list("Before you restore", self.warnings_in_words());
        let commands = self.next_commands();
        if !commands.is_empty() {
            page.push(Block::Commands("Next".into(), commands));
        }
        page
    }

    fn json(&self) -> impl Serialize {
        Json { pruned: self, warnings: self.warnings_in_words(), next_commands: self.next_commands() }
    }
}
