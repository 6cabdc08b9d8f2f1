//! What a repair does, and what it is allowed to.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::request::RepairRequest;
use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding, Remedy},
        hint::{Hint, Setting},
        mend::Mend,
    },
    format::{
        archive::{integrity::Integrity, source::Source},
        scan::pass::Scanned,
    },
    rewrite::patch::Revision,
};

/// How many changes the refusal of a loss lists.
const MAX_SHOWN: usize = 8;

#[derive(Serialize)]
pub(crate) struct Change {
    /// The finding that the change mends, or `None` for what goes with another change, or for a new cluster.
    pub code: Option<Code>,
    /// The record's ordinal. After a salvage, only the salvaged records are counted.
    pub record: Option<u64>,
    pub what: String,
    pub action: &'static str,
    pub loses: bool,
}

impl Change {
    pub(crate) fn new(finding: &Finding, action: &'static str, loses: bool) -> Self {
        Self {
            code: Some(finding.code),
            record: finding.location.and_then(|location| location.record),
            what: finding.message.clone(),
            action,
            loses,
        }
    }
}

/// The changes that are made, and those that are held back because they would lose something.
pub(crate) struct Ledger {
    allows_loss: bool,
    pub made: Vec<Change>,
    /// The changes that were not allowed, by code and record.
    pub withheld: BTreeMap<(Code, u64), Change>,
}

impl Ledger {
    pub fn new(allows_loss: bool) -> Self {
        Self { allows_loss, made: Vec::new(), withheld: BTreeMap::new() }
    }

    /// Whether the change may be made. It is noted either way.
    pub fn admit(&mut self, change: Change) -> bool {
        match change.code {
            Some(code) if change.loses && !self.allows_loss => {
                self.withheld.insert((code, change.record.unwrap_or(0)), change);
                false
            }
            _ => {
                self.made.push(change);
                true
            }
        }
    }

    /// Like [`Self::admit`], for a loss that alters no record and so names none.
    pub fn admit_skip(&mut self, finding: &Finding, action: &'static str) -> bool {
        let change = Change { record: None, ..Change::new(finding, action, true) };
        if self.allows_loss {
            self.made.push(change);
        } else {
            self.withheld.insert((finding.code, self.withheld.len() as u64), change);
        }
        self.allows_loss
    }

    pub fn has_withheld(&self, finding: &Finding) -> bool {
        self.withheld.contains_key(&(finding.code, finding.ordinal()))
    }

    /// Refuses if a change of one of the `needed` codes has been held back.
    pub fn require(&self, needed: &BTreeSet<Code>) -> Result<()> {
        let withheld = self.withheld.iter().filter(|((code, _), _)| needed.contains(code));
        let mut lines: Vec<(Code, &Change)> = withheld.map(|((code, _), change)| (*code, change)).collect();
        if lines.is_empty() {
            return Ok(());
        }
        // A loss that may let somebody in must not hide behind many of a plainer kind.
        lines.sort_by_key(|(code, _)| !code.changes_meaning());
        let mut message = String::from("nothing was written: the file can't be repaired without loss:");
        for (code, change) in lines.iter().take(MAX_SHOWN) {
            message += &format!("\n  [{code}] {}; {}", change.what, change.action);
        }
        if lines.len() > MAX_SHOWN {
            message += &format!("\n  and {} more", lines.len() - MAX_SHOWN);
        }
        Err(Error::damaged(message).suggest(Hint::PreviewLoss).suggest(Hint::ACCEPT_LOSS))
    }
}

/// The codes whose findings are to be fixed.
pub(crate) fn chosen_codes(request: &RepairRequest) -> Result<BTreeSet<Code>> {
    if let Some(code) = request.fixes.iter().find(|code| code.remedy() == Remedy::Elsewhere) {
        return Err(Error::invalid(format!("{code}: no change to the file fixes that"))
            .about(Setting::Fix)
            .suggest(Hint::FollowDiagnosis));
    }
    let is_wanted = |code: &&Code| code.remedy() == Remedy::Repair || request.fixes.contains(code);
    Ok(Code::ALL.iter().filter(is_wanted).filter(|code| !request.skips.contains(code)).copied().collect())
}

/// The container's faults, each with its fix.
pub(crate) fn wrapper_findings(integrity: &Integrity) -> Vec<Finding> {
    let mut findings = Vec::new();
    for fault in &integrity.faults {
        let is_damage = integrity.damage().any(|damage| damage.code == fault.code);
        let mend = if is_damage && integrity.puts_content_in_doubt() { Mend::Salvage } else { Mend::Rewrap };
        findings.push(fault.clone().fixed_by(mend));
    }
    findings
}

pub(crate) struct MendRequest<'a> {
    pub source: &'a Source,
    pub scanned: &'a Scanned,
    pub repair: &'a RepairRequest,
    /// The codes whose findings are to be fixed.
    pub chosen: BTreeSet<Code>,
    /// The records are what a salvage has left.
    pub is_salvaged: bool,
}

/// The changes to the records, and the findings that they leave.
pub(crate) struct Mending {
    pub revision: Revision,
    pub ledger: Ledger,
    pub remaining: Vec<Finding>,
    /// The commands to run once the result has been restored.
    pub after_restore: Vec<String>,
}
