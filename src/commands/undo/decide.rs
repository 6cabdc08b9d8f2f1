//! Holds each lost row against the newest state. A later write always wins.

use bumpalo::Bump;
use foldhash::HashMap;
use serde_json::Value as Json;

use super::{
    chains::ChainEntry,
    compare::{is_same, is_same_but_for_result},
    kind::UndoKind,
    later::LaterWrites,
    links::{id_of, links_of},
    losses::{Losses, Lost},
    newest::{Newest, Present},
    plan::PlannedLink,
    report::{Conflict, Conflicting, Loss, NotRevived, PutBackThing, Relinked},
    rows::{follows_session, label},
    spool::SpoolPlace,
};
use crate::{
    base::error::Result,
    commands::export::acl::LINK_FIELDS,
    product::consul::{api_body, entry::Entry, views::row::Row},
};

/// A row that goes back in.
pub(super) struct Returning {
    pub kind: UndoKind,
    pub record: SpoolPlace,
    pub replaces: Option<Present>,
    /// The thing is a policy or a role that is back under a new ID. Others may still have to be linked to it.
    pub is_back: bool,
}

/// A token or a role of the newest state, and its links to what comes back.
pub(super) struct Relinking {
    pub kind: UndoKind,
    pub ordinal: u64,
    pub record: SpoolPlace,
    pub links: Vec<PlannedLink>,
}

#[derive(Default)]
pub(super) struct Decisions {
    /// The things that come back, in the order in which a server takes them.
    pub returning: Vec<Returning>,
    pub relinking: Vec<Relinking>,
    /// By the old ID of each policy and role that comes back or is back, its ID in the newest state.
    pub ids: HashMap<String, String>,
}

enum RowFate {
    Create,
    Revert(Present),
    AlreadyBack,
    BackUnder {
        id: String,
    },
    /// Only what a server derives has changed.
    NothingLost,
    OwnedByAgent,
    Conflict(Conflict),
}

struct Decider<'j, 'o> {
    losses: &'j mut Losses<'o>,
    newest: &'j mut Newest,
    later: &'j LaterWrites,
    decisions: Decisions,
}

impl Decider<'_, '_> {
    /// The body of a lost row, with its links as they would be in the newest state.
    fn wanted_body(&self, entry: &Entry<'_>) -> Result<Json> {
        let mut body = api_body::body(entry)?;
        for field in LINK_FIELDS {
            for link in body.get_mut(field).and_then(Json::as_array_mut).into_iter().flatten() {
                if let Some(id) = link["ID"].as_str().and_then(|old| self.decisions.ids.get(old)) {
                    link["ID"] = id.as_str().into();
                }
            }
        }
        Ok(body)
    }

    fn of_present(&self, lost: &Lost, entry: &Entry<'_>, present: Present) -> Result<RowFate> {
        let is_unchanged = lost.left == Some(present.version);
        let is_between_snapshots = lost.last_index.is_none();
        let mut is_as_it_was = present.version.content == lost.was.content;
        if let Some(record) = present.record {
            let wanted = self.wanted_body(entry)?;
            let found = api_body::body(&self.losses.spool.read(record, &Bump::new())?)?;
            is_as_it_was |= is_same(lost.kind, &wanted, &found);
            // An old result would send traffic to what has failed since.
            let has_own_result = is_between_snapshots || follows_session(entry);
            is_as_it_was |=
                has_own_result && lost.kind == UndoKind::Check && is_same_but_for_result(&wanted, &found);
        }
        let is_created_again = present.version.created != lost.was.created;
        Ok(if is_as_it_was && is_unchanged && !is_created_again {
            RowFate::NothingLost
        } else if is_as_it_was {
            RowFate::AlreadyBack
        } else if lost.left.is_none() || is_created_again && is_between_snapshots {
            RowFate::Conflict(Conflict::CreatedAgain)
        } else if !is_unchanged {
            RowFate::Conflict(Conflict::Changed)
        } else if present.version.is_locked {
            RowFate::Conflict(Conflict::Locked)
        } else {
            RowFate::Revert(present)
        })
    }

    /// What else in the newest state keeps a row from going back in.
    fn obstacle(&self, lost: &Lost, entry: &Entry<'_>, is_absent: bool) -> Result<Option<RowFate>> {
        if let Some(claim) = lost.claim
            && let Some(claimant) = self.newest.claimants.get(&claim.what)
            && claimant.by != claim.by
        {
            let arena = Bump::new();
            let other = self.losses.spool.read(claimant.record, &arena)?;
            let is_twin = is_absent
                && !lost.kind.is_in_catalog()
                && is_same(lost.kind, &self.wanted_body(entry)?, &api_body::body(&other)?);
            return Ok(Some(if is_twin {
                RowFate::BackUnder { id: id_of(&other) }
            } else {
                RowFate::Conflict(Conflict::NameTaken)
            }));
        }
        let is_lacking = |link: &PlannedLink| {
            self.losses.deleted_targets.contains(&link.id) && !self.decisions.ids.contains_key(&link.id)
        };
        let conflict = if lost.last_index.is_some_and(|last| self.later.has_one_after(last, lost.kind, entry))
        {
            Conflict::WrittenLater
        } else if lost.parent.is_some_and(|parent| !self.newest.parents.contains(&parent)) {
            Conflict::ParentGone
        } else if links_of(entry).iter().any(is_lacking) {
            Conflict::LinkGone
        } else {
            return Ok(None);
        };
        Ok(Some(RowFate::Conflict(conflict)))
    }

    fn verdict(&self, identity: u64, lost: &Lost, entry: &Entry<'_>) -> Result<RowFate> {
        let present = self.newest.present.get(&identity);
        let verdict = match present {
            Some(&present) => self.of_present(lost, entry, present)?,
            None if lost.left.is_some() => RowFate::Conflict(Conflict::Deleted),
            None => RowFate::Create,
        };
        let has_agent = matches!(entry.row, Row::Register(register)
            if self.losses.nodes_of_agents.contains(&self.losses.rows.node(register)));
        Ok(match verdict {
            RowFate::NothingLost | RowFate::AlreadyBack => verdict,
            _ if has_agent => RowFate::OwnedByAgent,
            RowFate::Create | RowFate::Revert(_) => {
                self.obstacle(lost, entry, present.is_none())?.unwrap_or(verdict)
            }
            _ => verdict,
        })
    }

    fn put_back(&mut self, lost: &Lost, entry: &Entry<'_>, replaces: Option<Present>) {
        let (kind, report) = (lost.kind, &mut self.losses.report);
        let was = if replaces.is_some() { Loss::Overwritten } else { Loss::Deleted };
        report.put_back.push(PutBackThing { kind, name: label(entry), was });
        if was == Loss::Deleted {
            if kind.link_field().is_some() {
                self.decisions.ids.insert(id_of(entry), id_of(entry));
            }
            self.newest.parents.extend(self.losses.rows.as_parent(entry));
        }
        self.decisions.returning.push(Returning { kind, record: lost.record, replaces, is_back: false });
    }

    fn judge(&mut self, identity: u64, lost: &Lost, arena: &Bump) -> Result<()> {
        let (kind, entry) = (lost.kind, &self.losses.spool.read(lost.record, arena)?);
        match self.verdict(identity, lost, entry)? {
            RowFate::Create => self.put_back(lost, entry, None),
            RowFate::Revert(present) => self.put_back(lost, entry, Some(present)),
            RowFate::BackUnder { id } if kind.link_field().is_some() => {
                self.losses.report.already_back += 1;
                self.decisions.ids.insert(id_of(entry), id);
                self.decisions.returning.push(Returning {
                    kind,
                    record: lost.record,
                    replaces: None,
                    is_back: true,
                });
            }
            RowFate::AlreadyBack | RowFate::BackUnder { .. } => {
                self.losses.report.already_back += 1;
                self.losses.deleted_targets.remove(&id_of(entry));
            }
            RowFate::NothingLost => {}
            RowFate::OwnedByAgent => self.losses.report.omit(NotRevived::OwnedByAgent),
            RowFate::Conflict(conflict) => {
                self.losses.report.conflicts.push(Conflicting { kind, name: label(entry), conflict });
            }
        }
        Ok(())
    }

    /// A running server refuses a config entry that doesn't fit the others. A snapshot would take it.
    fn hold_back_misfits(&mut self) -> Result<()> {
        let (mut places, mut entries) = (Vec::new(), Vec::new());
        let new_rows = self.decisions.returning.iter().filter(|returning| !returning.is_back);
        for (place, returning) in new_rows.enumerate().filter(|(_, row)| row.kind == UndoKind::ConfigEntry) {
            places.push((place, returning.record));
            entries.push(ChainEntry::read(&self.losses.spool.read(returning.record, &Bump::new())?)?);
        }
        // The last goes first, so that the earlier ones keep their places in the report.
        for unfit in std::mem::take(&mut self.newest.chains).unfit(&entries).into_iter().rev() {
            let (place, record) = places[unfit];
            self.decisions.returning.retain(|returning| returning.record != record);
            let PutBackThing { kind, name, .. } = self.losses.report.put_back.remove(place);
            self.losses.report.conflicts.push(Conflicting { kind, name, conflict: Conflict::DoesNotFit });
        }
        Ok(())
    }

    fn relink(&mut self) -> Result<()> {
        let mut holders = Vec::new();
        for (identity, links) in std::mem::take(&mut self.losses.holders.0) {
            if let Some(&Present { ordinal, record: Some(record), .. }) = self.newest.present.get(&identity) {
                holders.push((ordinal, record, links));
            }
        }
        holders.sort_by_key(|(ordinal, ..)| *ordinal);
        for (ordinal, record, links) in holders {
            let arena = Bump::new();
            let entry = self.losses.spool.read(record, &arena)?;
            let held = links_of(&entry);
            let is_due = |link: &PlannedLink| match self.decisions.ids.get(&link.id) {
                Some(id) => *id == link.id || !held.iter().any(|held| held.id == *id),
                None => false,
            };
            let links: Vec<PlannedLink> = links.into_iter().filter(is_due).collect();
            if let Some(kind) = UndoKind::of(&entry).filter(|_| !links.is_empty()) {
                self.losses.report.relinked.push(Relinked { kind, name: label(&entry) });
                self.decisions.relinking.push(Relinking { kind, ordinal, record, links });
            }
        }
        Ok(())
    }
}

/// Decides what comes back. It takes the lost rows out of `losses`, and fills in the report there.
pub(super) fn decide(losses: &mut Losses<'_>, newest: &mut Newest, later: &LaterWrites) -> Result<Decisions> {
    let lost = std::mem::take(&mut losses.lost);
    let mut in_order: Vec<(&u64, &Lost)> = lost.iter().collect();
    in_order.sort_by_key(|(_, lost)| (lost.kind, lost.rank, lost.record));

    let mut judge = Decider { losses, newest, later, decisions: Decisions::default() };
    let mut arena = Bump::new();
    for (&identity, lost) in in_order {
        judge.judge(identity, lost, &arena)?;
        arena.reset();
    }
    if judge.losses.options.is_for_snapshot {
        judge.hold_back_misfits()?;
    }
    judge.relink()?;
    Ok(judge.decisions)
}
