//! What became of an undo's plan.

use serde::Serialize;

use crate::commands::{
    apply::{
        executor::Executed,
        report::{Left, WhyFailed},
    },
    undo::{
        plan::{Object, PlannedKey, PutBack, Restoration},
        report::{Conflict, Conflicting, Loss, PutBackThing, Relinked},
    },
};

pub(super) enum RestoreOutcome {
    /// The thing was put back. In a dry run, it would be.
    PutBack,
    AlreadyBack,
    Conflict(Conflict),
    Failed(WhyFailed),
}

/// What an undo's plan changed.
#[derive(Default, Serialize)]
pub(crate) struct Restored {
    pub put_back: Vec<PutBackThing>,
    pub relinked: Vec<Relinked>,
    pub already_back: u64,
    pub conflicts: Vec<Conflicting>,
    pub missing_links: Vec<MissingLink>,
}

/// A token or a role is left without this link, because the policy or the role is not there.
#[derive(Serialize)]
pub(crate) struct MissingLink {
    pub holder: String,
    pub target: String,
}

pub(super) fn describe(restoration: &Restoration) -> String {
    format!("{} {}", restoration.kind().noun(), restoration.name)
}

impl Executed<Restored> {
    pub(super) fn add(&mut self, restoration: &Restoration, outcome: RestoreOutcome) {
        let (kind, name, changes) = (restoration.kind(), restoration.name.clone(), &mut self.changes);
        match (outcome, &restoration.put_back) {
            (RestoreOutcome::PutBack, PutBack::Links(_)) => changes.relinked.push(Relinked { kind, name }),
            (
                RestoreOutcome::PutBack,
                PutBack::Key(PlannedKey { replaces: None, .. })
                | PutBack::Object(Object { replaces: None, .. }),
            ) => {
                changes.put_back.push(PutBackThing { kind, name, was: Loss::Deleted });
            }
            (RestoreOutcome::PutBack, _) => {
                changes.put_back.push(PutBackThing { kind, name, was: Loss::Overwritten })
            }
            (RestoreOutcome::AlreadyBack, PutBack::Links(_)) => {}
            (RestoreOutcome::AlreadyBack, _) => changes.already_back += 1,
            (RestoreOutcome::Conflict(conflict), _) => {
                changes.conflicts.push(Conflicting { kind, name, conflict })
            }
            (RestoreOutcome::Failed(why), _) => self.failed.push(Left { what: describe(restoration), why }),
        }
    }
}
