//! Finds what one state has and the next one lacks, or has otherwise.

use bumpalo::Bump;
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::{
    UndoRequest,
    kind::UndoKind,
    links::Holders,
    report::{NotRevived, Undone},
    rows::{Claim, Met, RowHasher, RowVersion},
    spool::{Spool, SpoolPlace},
};
use crate::{
    base::{error::Result, names::uuid},
    format::archive::source::Source,
    product::{
        cluster_marks::ClusterMarks,
        consul::{api_body, entry::Entry, tables::RecordType, views::row::Row},
        traits::View,
    },
};

/// The servers keep these up themselves, so nobody misses one.
const BOOKKEEPING: [RecordType; 9] = [
    RecordType::CA_PROVIDER,
    RecordType::CHUNKING,
    RecordType::COORDINATES,
    RecordType::FEDERATION,
    RecordType::FREE_VIRTUAL_IP,
    RecordType::INDEX,
    RecordType::SYSTEM_METADATA,
    RecordType::TOMBSTONE,
    RecordType::VIRTUAL_IP,
];

/// Two states, and what is known of the writes between them.
pub(super) struct Transition<'s> {
    pub before: &'s Source,
    pub after: &'s Source,
    /// The last of those writes, if they are all to be undone. Between two snapshots there are others too.
    pub last_index: Option<u64>,
}

/// A row that a step has deleted or overwritten.
pub(super) struct Lost {
    pub kind: UndoKind,
    /// Among config entries.
    pub rank: usize,
    /// The row as it was.
    pub record: SpoolPlace,
    pub was: RowVersion,
    /// What the step left in its place.
    pub left: Option<RowVersion>,
    pub last_index: Option<u64>,
    pub claim: Option<Claim>,
    pub parent: Option<u64>,
}

pub(super) struct Losses<'o> {
    pub options: &'o UndoRequest,
    pub rows: RowHasher<'o>,
    pub spool: Spool,
    /// The lost rows, by identity.
    pub lost: HashMap<u64, Lost>,
    pub holders: Holders,
    /// The IDs of the policies and roles that the steps have deleted, be they selected or not.
    pub deleted_targets: HashSet<String>,
    pub nodes_of_agents: HashSet<u64>,
    pub report: Undone,
    /// What the steps so far have created, as they left it.
    created: HashMap<u64, RowVersion>,
    /// The sessions that have ended and have taken their keys along.
    ended_sessions: HashSet<u128>,
    now: Timestamp,
}

/// A row of the state after a step.
struct Later {
    version: RowVersion,
    /// The row is selected, of a kind that we put back, and has not been met in the earlier state.
    is_new: bool,
}

impl<'o> Losses<'o> {
    pub fn new(options: &'o UndoRequest) -> Result<Self> {
        Ok(Self {
            options,
            rows: RowHasher::new(&options.filter),
            spool: Spool::new()?,
            lost: HashMap::default(),
            holders: Holders::default(),
            deleted_targets: HashSet::default(),
            nodes_of_agents: HashSet::default(),
            report: Undone::default(),
            created: HashMap::default(),
            ended_sessions: HashSet::default(),
            now: Timestamp::now(),
        })
    }

    /// Steps must come in the order in which they happened. Returns the marks of its two states.
    pub fn add(&mut self, step: &Transition<'_>) -> Result<[ClusterMarks; 2]> {
        let [mut of_before, mut of_after] = [ClusterMarks::default(), ClusterMarks::default()];
        let rows = self.rows.clone();
        let mut after: HashMap<u64, Later> = HashMap::default();
        let scanned = rows.read(step.after, |met| {
            met.entry.add_marks(&mut of_after);
            if !BOOKKEEPING.contains(&met.entry.record_type()) {
                let is_new = met.is_selected && UndoKind::of(met.entry).is_some();
                after.insert(met.identity, Later { version: met.version, is_new });
            }
            Ok(())
        })?;

        of_after.finish(&scanned);

        let mut link_targets = HashSet::default();
        let scanned = rows.read(step.before, |met| {
            met.entry.add_marks(&mut of_before);
            self.nodes_of_agents.extend(rows.node_of_agent(met.entry));
            let left = after.get_mut(&met.identity).map(|later| {
                later.is_new = false;
                later.version
            });
            if left.is_none() {
                self.deleted_targets.extend(Holders::id_of_target(met.entry));
            }
            if self.compare(met, left, step.last_index)? && left.is_none() {
                link_targets.extend(Holders::id_of_target(met.entry));
            }
            Ok(())
        })?;

        of_before.finish(&scanned);

        for (identity, later) in after {
            match self.lost.get_mut(&identity) {
                _ if !later.is_new => {}
                // An earlier step deleted it, and this one is undone too.
                Some(lost) if lost.left.is_none() => lost.left = Some(later.version),
                _ => _ = self.created.insert(identity, later.version),
            }
        }
        self.report.created = self.created.len() as u64;
        self.holders.find(&rows, [step.before, step.after], &link_targets)?;
        Ok([of_before, of_after])
    }

    /// Returns whether the row is lost, and can be put back.
    fn compare(
        &mut self,
        met: &Met<'_, '_>,
        left: Option<RowVersion>,
        last_index: Option<u64>,
    ) -> Result<bool> {
        let entry = met.entry;
        if let (Row::Session(session), None) = (entry.row, left)
            && session.deletes_locks
        {
            self.ended_sessions.extend(uuid(session.id));
        }
        let is_derived =
            matches!(entry.row, Row::ConfigEntry(config) if api_body::is_derived_kind(config.kind));
        if !met.is_selected || is_derived || BOOKKEEPING.contains(&entry.record_type()) {
            return Ok(false);
        }
        if met.version.is_locked && !left.is_some_and(|left| left.is_locked) {
            self.report.omit(NotRevived::Lock);
        }
        if left.is_some_and(|left| left.content == met.version.content) {
            return Ok(false);
        }
        // The results of checks change all the time, and are no loss to tell of.
        if left.is_some() && !self.options.reverts && UndoKind::of(entry) == Some(UndoKind::Check) {
            return Ok(false);
        }
        let not_asked_for = || self.options.not_asked_for(entry, left.is_some());
        if let Some(omission) = self.omission(entry, left).or_else(not_asked_for) {
            self.report.omit(omission);
            return Ok(false);
        }
        self.keep(met, left, last_index)
    }

    fn omission(&self, entry: &Entry<'_>, left: Option<RowVersion>) -> Option<NotRevived> {
        let has = |field: &str| !entry.fields(&Bump::new()).text(field).is_empty();
        match (UndoKind::of(entry), entry.row) {
            (_, Row::Session(_)) => Some(NotRevived::Session),
            (None, _) => Some(NotRevived::OtherType(entry.record_type())),
            (_, Row::Kv(kv)) if left.is_none() => {
                let has_ended = uuid(kv.session).is_some_and(|id| self.ended_sessions.contains(&id));
                has_ended.then_some(NotRevived::EndsWithSession)
            }
            (_, Row::Register(register)) if !register.node.scope.peer.is_empty() => {
                Some(NotRevived::ImportedFromPeer)
            }
            (_, Row::Token(token)) if token.expires.is_some_and(|time| time <= self.now) => {
                Some(NotRevived::ExpiredToken)
            }
            (_, Row::Token(token)) if !token.auth_method.is_empty() && !self.options.is_for_snapshot => {
                Some(NotRevived::LoginToken)
            }
            (Some(UndoKind::Token), _) if has("Rules") => Some(NotRevived::LegacyToken),
            (Some(UndoKind::Query), _) if has("Session") => Some(NotRevived::EndsWithSession),
            _ => None,
        }
    }

    fn keep(&mut self, met: &Met<'_, '_>, left: Option<RowVersion>, last_index: Option<u64>) -> Result<bool> {
        let Some(kind) = UndoKind::of(met.entry) else { return Ok(false) };
        // Before the steps, there was no such row.
        if self.created.get(&met.identity) == Some(&met.version) {
            match left {
                Some(left) => self.created.insert(met.identity, left),
                None => self.created.remove(&met.identity),
            };
            return Ok(false);
        }
        // If another write came between two steps, that write wins over the earlier one.
        if let Some(earlier) = self.lost.get_mut(&met.identity)
            && earlier.left == Some(met.version)
        {
            earlier.left = left;
            earlier.last_index = last_index;
            return Ok(true);
        }
        let lost = Lost {
            kind,
            rank: if let Row::ConfigEntry(config) = met.entry.row {
                api_body::config_rank(config.kind)
            } else {
                0
            },
            record: self.spool.keep(met.entry.record.bytes())?,
            was: met.version,
            left,
            last_index,
            claim: self.rows.claim(met),
            parent: self.rows.parent(met.entry),
        };
        self.lost.insert(met.identity, lost);
        Ok(true)
    }
}
