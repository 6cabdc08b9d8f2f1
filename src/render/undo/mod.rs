//! The page of `undo`, and the parts that it shares with the page of applying its plan.

mod applied;

use std::{collections::BTreeMap, path::PathBuf};

use serde::Serialize;

use super::{
    apply::{add_list, tally},
    command_line::CommandLine,
    page::{Page, Report, Tone},
};
use crate::{
    base::{
        finding::words_of,
        release::Release,
        shell::shell_path,
        text::Text,
        units::{all_of, counted},
    },
    commands::undo::{
        kind::UndoKind,
        report::{Conflict, Conflicting, Loss, NotRevived, PutBackThing, Relinked, Undone},
    },
};

/// What an undo has written.
pub(crate) enum Written {
    Nothing,
    Plan(PathBuf),
    Snapshot { path: PathBuf, target: Release },
}

#[derive(Serialize)]
pub(crate) struct UndoReport {
    #[serde(flatten)]
    pub undone: Undone,
    #[serde(skip)]
    pub written: Written,
    /// The undo compared two snapshots, between which there may be other writes too.
    #[serde(skip)]
    pub is_between_snapshots: bool,
}

/// `70 keys, 1 policy and 2 tokens`
fn count_kinds(kinds: impl Iterator<Item = UndoKind>) -> String {
    let mut counts: BTreeMap<UndoKind, u64> = BTreeMap::new();
    for kind in kinds {
        *counts.entry(kind).or_default() += 1;
    }
    if counts.is_empty() {
        return "nothing".into();
    }
    all_of(counts.into_iter().map(|(kind, n)| counted(n, kind.noun())))
}

fn describe_conflict(Conflicting { kind, name, conflict }: &Conflicting) -> String {
    let why = match conflict {
        Conflict::Changed => "it has been changed since",
        Conflict::CreatedAgain => "it has been created again, with other content",
        Conflict::Deleted => "it has been deleted since",
        Conflict::NameTaken if kind.is_in_catalog() => "a node of another name now has its node's ID",
        Conflict::NameTaken if *kind == UndoKind::Token => "another token now has its accessor",
        Conflict::NameTaken => "another one now has its name",
        Conflict::ParentGone if *kind == UndoKind::Check => "its instance is gone",
        Conflict::ParentGone => "its auth method is gone",
        Conflict::Locked => "a session holds it now",
        Conflict::WrittenLater => "a later entry of the log writes or removes it",
        Conflict::LinkGone => {
            "a policy or role that it had does not come back, and may have denied something"
        }
        Conflict::DoesNotFit => "it no longer fits the other config entries of its service",
        Conflict::AgentJoined => "an agent now owns its node",
    };
    format!("{} {name}: {why}", kind.noun())
}

/// The conflicts come first, and keys last in each list, where thousands of them hide nothing.
fn add_lists(page: &mut Page, put_back: &[PutBackThing], relinked: &[Relinked], conflicts: &[Conflicting]) {
    let is_key = |kind: UndoKind| kind == UndoKind::Key;
    let mut conflicts: Vec<&Conflicting> = conflicts.iter().collect();
    conflicts.sort_by_key(|conflict| is_key(conflict.kind));
    add_list(page, "Conflicts, where the later write stays", conflicts.into_iter().map(describe_conflict));
    for (heading, loss) in
        [("Deleted things to put back", Loss::Deleted), ("Overwritten things to put back", Loss::Overwritten)]
    {
        let mut things: Vec<&PutBackThing> = put_back.iter().filter(|thing| thing.was == loss).collect();
        things.sort_by_key(|thing| is_key(thing.kind));
        add_list(page, heading, things.iter().map(|thing| format!("{} {}", thing.kind.noun(), thing.name)));
    }
    let holders = relinked.iter().map(|holder| format!("{} {}", holder.kind.noun(), holder.name));
    add_list(page, "Tokens and roles to link again to a policy or role", holders);
}

fn describe_omission(omission: NotRevived, n: u64) -> String {
    match omission {
        NotRevived::Access => format!(
            "{} of ACLs, intentions, exports or prepared queries. They may have been revoked on purpose.",
            counted(n, "record")
        ),
        NotRevived::Overwritten => format!("The old values of {}.", counted(n, "overwritten record")),
        NotRevived::LoginToken => format!("{}. Their owners must log in again.", counted(n, "login token")),
        NotRevived::Session => format!("{}. Their owners must create new ones.", counted(n, "session")),
        NotRevived::Lock => format!("{}. Their owners must acquire them again.", counted(n, "lock")),
        NotRevived::EndsWithSession => {
            format!("{} bound to a session, as a key or a prepared query can be.", counted(n, "record"))
        }
        NotRevived::OwnedByAgent => format!(
            "{} on nodes that have an agent. An agent registers again what it holds, and removes the rest.",
            counted(n, "catalog entry")
        ),
        NotRevived::ImportedFromPeer => format!("{} imported from a peer.", counted(n, "catalog entry")),
        NotRevived::ExpiredToken => format!("{}.", counted(n, "expired token")),
        NotRevived::LegacyToken => {
            format!("{}, whose rules the API does not take.", counted(n, "legacy token"))
        }
        NotRevived::OtherType(record_type) => {
            format!("{} of type {record_type}, which undo does not cover.", counted(n, "record"))
        }
    }
}

impl UndoReport {
    fn summary(&self) -> String {
        let undone = &self.undone;
        let things = count_kinds(undone.put_back.iter().map(|thing| thing.kind));
        let sentence = match &self.written {
            Written::Nothing => {
                format!("This is a dry run, so nothing was written. The undo would put back {things}.")
            }
            Written::Plan(path) => format!("Wrote {}, a plan that puts back {things}.", path.display()),
            Written::Snapshot { path, target } => format!(
                "Wrote {}, the state at index {} with {things} put back. It passes verify for Consul \
                 {target}.",
                path.display(),
                undone.index
            ),
        };
        sentence
            + &tally(&[("Conflicts", undone.conflicts.len() as u64), ("Already back", undone.already_back)])
    }

    fn not_revived(&self) -> Vec<String> {
        self.undone.omitted.iter().map(|(&omission, &n)| describe_omission(omission, n)).collect()
    }

    fn notes(&self) -> Vec<String> {
        let undone = &self.undone;
        let mut notes = words_of(&undone.notes);
        if self.is_between_snapshots && !undone.put_back.is_empty() {
            notes.push(
                "Two snapshots don't show which writes were mistakes, so this also undoes what was done \
                 on purpose between them. The filters narrow it. With a server's data directory, --index \
                 undoes one write exactly."
                    .into(),
            );
        }
        if undone.created > 0 {
            notes.push(format!(
                "These writes also created {}. An undo deletes nothing.",
                counted(undone.created, "thing")
            ));
        }
        notes
    }

    /// The command that also puts back what was left out unasked.
    fn add_wider(&self, page: &mut Page) {
        let flags = [(NotRevived::Access, "--with-access"), (NotRevived::Overwritten, "--with-overwritten")];
        for (omission, flag) in flags.into_iter().filter(|_| self.is_between_snapshots) {
            let mut again = CommandLine::running();
            again
                .without("--only-deleted")
                .switch(flag, true)
                .switch("--force", !matches!(self.written, Written::Nothing));
            if self.undone.omitted.contains_key(&omission) {
                let what =
                    if omission == NotRevived::Access { "what grants access" } else { "the old values" };
                page.commands(&format!("To put back {what} too"), vec![again.text()]);
            }
        }
    }

    fn add_next(&self, page: &mut Page) {
        match &self.written {
            Written::Nothing => {}
            Written::Plan(path) => {
                let warning =
                    "The plan holds values and secrets. Only you can read it; delete it when you are done.";
                page.say(Tone::Warning, warning);
                let apply = format!("snaptool apply {}", shell_path(path));
                let label = "Check it against the running cluster, then carry it out";
                page.commands(label, vec![apply.clone(), format!("{apply} --yes")]);
            }
            Written::Snapshot { path, .. } => {
                let label = format!("A restore discards every write after index {}", self.undone.index);
                page.commands(&label, vec![format!("consul snapshot restore {}", shell_path(path))]);
            }
        }
    }
}

#[derive(Serialize)]
struct UndoJson<'a> {
    plan: Option<Text>,
    output: Option<Text>,
    #[serde(flatten)]
    undone: &'a Undone,
    not_revived: Vec<String>,
    notes: Vec<String>,
}

impl Report for UndoReport {
    fn page(&self) -> Page {
        let undone = &self.undone;
        let mut page = Page::default();
        let is_whole = undone.conflicts.is_empty() && !undone.put_back.is_empty();
        let is_written = !matches!(self.written, Written::Nothing);
        page.say(if is_whole && is_written { Tone::Good } else { Tone::Plain }, self.summary());
        add_lists(&mut page, &undone.put_back, &undone.relinked, &undone.conflicts);
        page.list("Lost, and not revived", self.not_revived());
        self.add_wider(&mut page);
        page.list("Notes", self.notes());
        self.add_next(&mut page);
        page
    }

    fn json(&self) -> impl Serialize {
        let (plan, output) = match &self.written {
            Written::Nothing => (None, None),
            Written::Plan(path) => (Some(path.as_path().into()), None),
            Written::Snapshot { path, .. } => (None, Some(path.as_path().into())),
        };
        UndoJson { plan, output, undone: &self.undone, not_revived: self.not_revived(), notes: self.notes() }
    }
}
