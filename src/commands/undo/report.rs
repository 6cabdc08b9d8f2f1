//! What an undo puts back, and what it leaves.

use std::collections::BTreeMap;

use serde::Serialize;

use super::kind::UndoKind;
use crate::{
    base::{finding::Finding, text::Text},
    product::consul::tables::RecordType,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Loss {
    Deleted,
    Overwritten,
}

/// A later write, which wins.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Conflict {
    Changed,
    CreatedAgain,
    Deleted,
    /// Another thing has its name, its accessor or its node's ID.
    NameTaken,
    /// The instance of a check, or the auth method of a binding rule, is gone.
    ParentGone,
    /// A session holds the key, so the value is its holder's.
    Locked,
    /// A later entry of the log writes or removes it, although the newest state doesn't show that.
    WrittenLater,
    /// A policy or a role that it linked to does not come back, and may have denied something.
    LinkGone,
    /// The config entry no longer fits the others of its service.
    DoesNotFit,
    /// An agent has joined under the node's name.
    AgentJoined,
}

/// What was lost, and does not come back as it was.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum NotRevived {
    /// The record grants access, and nobody asked for such things.
    Access,
    /// The record was overwritten, and nobody asked for old values.
    Overwritten,
    Session,
    Lock,
    /// A key or a prepared query that lasts only as long as a session.
    EndsWithSession,
    OwnedByAgent,
    ImportedFromPeer,
    ExpiredToken,
    LegacyToken,
    /// The API could make it only as an ordinary one, which no logout removes.
    LoginToken,
    OtherType(RecordType),
}

#[derive(Serialize)]
pub(crate) struct PutBackThing {
    pub kind: UndoKind,
    pub name: Text,
    pub was: Loss,
}

#[derive(Serialize)]
pub(crate) struct Conflicting {
    pub kind: UndoKind,
    pub name: Text,
    pub conflict: Conflict,
}

#[derive(Serialize)]
pub(crate) struct Relinked {
    pub kind: UndoKind,
    pub name: Text,
}

#[derive(Default, Serialize)]
pub(crate) struct Undone {
    /// The raft index of the newest state, against which conflicts were found.
    pub index: u64,
    pub put_back: Vec<PutBackThing>,
    /// The tokens and roles that named a policy or a role which comes back.
    pub relinked: Vec<Relinked>,
    pub conflicts: Vec<Conflicting>,
    pub already_back: u64,
    /// What the undone writes created. It stays.
    pub created: u64,
    #[serde(skip)]
    pub omitted: BTreeMap<NotRevived, u64>,
    #[serde(skip)]
    pub notes: Vec<Finding>,
}

impl Undone {
    pub(super) fn omit(&mut self, omission: NotRevived) {
        *self.omitted.entry(omission).or_default() += 1;
    }
}
