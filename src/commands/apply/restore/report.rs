//! What became of an undo's plan.

use serde::Serialize;

use crate::{
    base::error::Error,
    commands::{
        apply::report::{Left, WhyFailed},
        undo::{
            plan::{Object, PlannedKey, PutBack, Restoration},
            report::{Conflict, Conflicting, Loss, PutBackThing, Relinked},
        },
    },
};

pub(super) enum Outcome {
    /// In a dry run, it would be.
    PutBack,
    AlreadyBack,
    Conflict(Conflict),
    Failed(WhyFailed),
}

/// The renderer adds the skipped fields to its JSON, in words.
#[derive(Serialize)]
pub(crate) struct Restored {
    pub address: String,
    pub dry_run: bool,
    pub put_back: Vec<PutBackThing>,
    pub relinked: Vec<Relinked>,
    pub already_back: u64,
    pub conflicts: Vec<Conflicting>,
    pub missing_links: Vec<MissingLink>,
    #[serde(skip)]
    pub failed: Vec<Left<WhyFailed>>,
    /// Why the run ended early.
    #[serde(skip)]
    pub error: Option<Error>,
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

impl Restored {
    pub(super) fn new(address: String, dry_run: bool) -> Self {
        Self {
            address,
            dry_run,
            put_back: Vec::new(),
            relinked: Vec::new(),
            already_back: 0,
            conflicts: Vec::new(),
            missing_links: Vec::new(),
            failed: Vec::new(),
            error: None,
        }
    }

    pub fn has_failed(&self) -> bool {
        self.error.is_some() || !self.failed.is_empty()
    }

    pub(super) fn add(&mut self, restoration: &Restoration, outcome: Outcome) {
        let (kind, name) = (restoration.kind(), restoration.name.clone());
        match (outcome, &restoration.put_back) {
            (Outcome::PutBack, PutBack::Links(_)) => self.relinked.push(Relinked { kind, name }),
            (
                Outcome::PutBack,
                PutBack::Key(PlannedKey { replaces: None, .. })
                | PutBack::Object(Object { replaces: None, .. }),
            ) => {
                self.put_back.push(PutBackThing { kind, name, was: Loss::Deleted });
            }
            (Outcome::PutBack, _) => self.put_back.push(PutBackThing { kind, name, was: Loss::Overwritten }),
            (Outcome::AlreadyBack, PutBack::Links(_)) => {}
            (Outcome::AlreadyBack, _) => self.already_back += 1,
            (Outcome::Conflict(conflict), _) => self.conflicts.push(Conflicting { kind, name, conflict }),
            (Outcome::Failed(why), _) => self.failed.push(Left { what: describe(restoration), why }),
        }
    }
}
