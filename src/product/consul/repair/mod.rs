//! Turns findings into changes, round after round: one fix can bring the next fault to light.

pub(crate) mod adapt;
pub(crate) mod catalog;
pub(crate) mod intentions;
pub(crate) mod mend;
mod new_cluster;
pub(crate) mod plan;
pub(crate) mod records;
pub(crate) mod removal;

use std::collections::BTreeSet;

use self::{mend::OddSessions, records::RecordMender};
use super::{
    rules::AllRules,
    state::{CatalogDetail, Parts, State},
};
use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding},
        hint::Hint,
        mend::Mend,
        release::{Release, Target, TargetSource},
    },
    evidence::clock::ClockPoints,
    format::{
        archive::{meta::Meta, source::Source},
        scan::pass::Scanned,
    },
    product::{
        mending::{Change, Ledger, MendRequest, Mending},
        request::RepairRequest,
    },
    rewrite::{
        copy::Rewrite,
        patch::{Patch, Revision},
    },
};

/// No record has anything near this many faults.
const MAX_ROUNDS: usize = 16;

pub(crate) struct Rounds<'a> {
    source: &'a Source,
    scanned: &'a Scanned,
    request: &'a RepairRequest,
    /// The codes that are fixed.
    chosen: BTreeSet<Code>,
    patch: Patch,
    ledger: Ledger,
    /// The input settles it, before a fix can take away what tells of the writer.
    target: Option<Release>,
    writer: Option<Release>,
    last_index: u64,
    /// The metadata's index is behind, and is to stay so.
    keeps_meta_index: bool,
    is_salvaged: bool,
}

/// The result so far, and what is still wrong with it.
struct Examined {
    state: State,
    findings: Vec<Finding>,
    odd_sessions: OddSessions,
}

impl<'a> Rounds<'a> {
    pub fn new(
        MendRequest { source, scanned, repair: request, chosen, is_salvaged }: &MendRequest<'a>,
    ) -> Self {
        let mut rounds = Self {
            source,
            scanned,
            request,
            chosen: chosen.clone(),
            patch: Patch::default(),
            ledger: Ledger::new(request.allows_loss),
            target: request.target,
            writer: None,
            last_index: 0,
            keeps_meta_index: false,
            is_salvaged: *is_salvaged,
        };
        if *is_salvaged {
            rounds.release_orphaned_locks();
        }
        rounds
    }

    fn target(&self) -> Release {
        self.target.unwrap_or(Release::NEWEST_KNOWN)
    }

    /// The locks of a session that has been lost would be stuck.
    pub fn release_orphaned_locks(&mut self) {
        if !self.request.skips.contains(&Code::LockOrphaned) {
            self.chosen.insert(Code::LockOrphaned);
        }
    }

    fn rewrite(&self) -> Rewrite<'_> {
        Rewrite { source: self.source, first_pass: self.scanned, patch: &self.patch }
    }

    fn meta(&self) -> Meta {
        let mut meta = self.scanned.meta.clone().unwrap_or_else(|| Meta::new(0));
        let index = if self.keeps_meta_index { meta.index } else { self.last_index };
        if meta.index != index || meta.id.is_empty() {
            meta = meta.moved_to(index, meta.time());
        }
        if self.request.for_new_cluster {
            meta = meta.for_new_cluster(self.writer.map(|writer| writer.to_string()));
        }
        meta
    }

    fn examine(&mut self) -> Result<Examined> {
        let listed_in_full = self.chosen.iter().copied().chain([Code::FieldLost]).collect();
        let mut rules =
            AllRules::listing_all(listed_in_full).for_target(self.request.target).salvaged(self.is_salvaged);
        let (mut points, mut odd_sessions) = (ClockPoints::default(), OddSessions::default());
        let records = Parts { catalog: CatalogDetail::Records, ..Parts::default() };
        let state = self.rewrite().preview(&mut (&mut rules, &mut points, &mut odd_sessions, records))?;
        let target = *self.target.get_or_insert(state.origin.target(None).release);
        self.writer = self.writer.or(state.origin.writer());
        self.last_index = self.last_index.max(state.origin.last_index(self.scanned));
        let dating = points.into_clock(self.scanned.meta.as_ref(), Vec::new()).dating();
        let findings = rules.finish(&state, self.scanned, target, dating).for_version(target.version).listed;
        if let Some(collision) = findings.iter().find(|finding| finding.code == Code::ScopeCollision) {
            return Err(Error::invalid(format!("nothing was written: {}", collision.message))
                .suggest(Hint::RemoveCollisions));
        }
        Ok(Examined { state, findings, odd_sessions })
    }

    /// The findings that this round takes on, in the order in which they get their turn at a record.
    fn due<'f>(&self, findings: &'f [Finding]) -> Vec<&'f Finding> {
        let mut due: Vec<&Finding> =
            findings.iter().filter(|finding| self.chosen.contains(&finding.code)).collect();
        due.retain(|finding| !matches!(finding.mend(), None | Some(Mend::Remove | Mend::RaiseIndex)));
        // A record that can't be decoded is missing from the catalog, and makes sound ones look wrong.
        if due.iter().any(|finding| finding.code == Code::FieldInvalid && !self.ledger.has_withheld(finding))
        {
            due.retain(|finding| finding.code == Code::FieldInvalid);
        }
        // A shared ID makes the checks of the earlier node look orphaned.
        due.sort_by_key(|finding| (finding.code != Code::NodeIdShared, finding.code));
        due
    }

    /// Returns whether anything was changed.
    fn mend(&mut self, examined: &Examined) -> Result<bool> {
        let (changes_before, mut round) = (self.ledger.made.len(), Patch::default());
        let due = self.due(&examined.findings);
        let mut of_records = catalog::mend(due, &examined.state.catalog, &mut self.ledger, &mut round);
        of_records.retain(|finding| !round.changes(finding.ordinal()));
        if !of_records.is_empty() {
            let mut mender = RecordMender::new(&of_records, &examined.odd_sessions, self.target());
            self.rewrite().preview(&mut mender)?;
            if mender.carry_out(&mut self.ledger, &mut round).lost_session {
                self.release_orphaned_locks();
            }
        }
        self.patch.extend(round);
        Ok(self.ledger.made.len() > changes_before)
    }

    /// Makes the changes that come last: the raising of the index, and the removals with their cascades.
    /// Returns the findings that are left.
    fn conclude(&mut self, Examined { state, mut findings, .. }: Examined) -> Result<Vec<Finding>> {
        if let Some(place) = findings.iter().position(|finding| finding.mend() == Some(&Mend::RaiseIndex)) {
            if self.chosen.contains(&Code::IndexBehind) {
                self.ledger.admit(Change::new(&findings.remove(place), "raised it", false));
            } else {
                self.keeps_meta_index = true;
            }
        }
        let mut list = removal::List::default();
        for finding in findings.iter().filter(|finding| finding.mend() == Some(&Mend::Remove)) {
            if !self.chosen.contains(&finding.code) {
                continue;
            }
            if self.request.allows_loss {
                list.add(finding);
            } else {
                self.ledger.admit(Change::new(finding, "removed", true));
            }
        }
        if self.request.for_new_cluster {
            list.add_old_cluster(&state);
        }
        let datacenter = state.origin.datacenter.clone();
        drop(state);
        if !list.is_empty() {
            let (patch, changes) = list.carry_out(&self.rewrite(), self.last_index)?;
            self.patch.extend(patch);
            self.ledger.made.extend(changes);
        }
        if self.request.for_new_cluster {
            let (patch, changes) =
                new_cluster::strip(&self.rewrite(), &self.request.new_identity, datacenter.as_ref())?;
            self.patch.extend(patch);
            self.ledger.made.extend(changes);
        }
        findings.retain(|finding| {
            !(finding.mend() == Some(&Mend::Remove) && self.patch.drops(finding.ordinal()))
        });
        findings.retain(|finding| !self.accept_skip(finding));
        Ok(findings)
    }

    /// Enters a loss that happens on the target, to a record that stays as it is. Returns whether the
    /// finding is such a loss, and has been accepted.
    fn accept_skip(&mut self, finding: &Finding) -> bool {
        let action = match finding.code {
            code if self.request.skips.contains(&code) => return false,
            Code::FieldLost => "the target will run without it, and without what it enforces",
            Code::ScopeLost => "it will land in the default namespace and partition",
            _ => return false,
        };
        self.ledger.admit_skip(finding, action)
    }

    pub fn run(mut self) -> Result<Mending> {
        for _ in 0..MAX_ROUNDS {
            let examined = self.examine()?;
            if !self.mend(&examined)? {
                let remaining = self.conclude(examined)?;
                let source =
                    if self.request.target.is_some() { TargetSource::Given } else { TargetSource::Writer };
                let (meta, target) = (Some(self.meta()), Some(Target { release: self.target(), source }));
                let revision = Revision { patch: self.patch, meta, target };
                return Ok(Mending { revision, ledger: self.ledger, remaining, after_restore: Vec::new() });
            }
        }
        Err(Error::damaged("nothing was written: the fixes did not come to an end").suggest(Hint::ReportBug))
    }
}
