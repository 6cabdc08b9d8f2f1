//! Meets each record with the findings about it, in one pass.

use foldhash::HashMap;

use super::{
    mend,
    mend::{Mended, OddSessions},
};
use crate::{
    base::{finding::Finding, mend::Mend, release::Release},
    product::{
        consul::{
            entry::Entry,
            identity::Identity,
            state::{Analysis, Parts, Seen, State},
            tables::RecordType,
            views::row::Row,
        },
        mending::{Change, Ledger},
    },
    rewrite::patch::Patch,
};

struct Proposal {
    change: Change,
    records: Vec<Vec<u8>>,
    record_type: RecordType,
}

pub(super) struct RecordMender<'a> {
    /// Each of these findings stands for all records of a type, or all config entries of a kind.
    by_type: HashMap<RecordType, &'a Finding>,
    by_kind: HashMap<&'a [u8], &'a Finding>,
    /// A record's findings of one code. Those of other codes wait for the next round.
    by_record: HashMap<u64, Vec<&'a Finding>>,
    odd_sessions: &'a OddSessions,
    target: Release,
    proposals: Vec<Proposal>,
}

pub(super) struct Aftermath {
    /// A session was dropped, or lost a field.
    pub lost_session: bool,
}

impl<'a> RecordMender<'a> {
    /// Prepares the mending. Of the findings about one record, the first decides which are mended.
    pub fn new(findings: &[&'a Finding], odd_sessions: &'a OddSessions, target: Release) -> Self {
        let mut mender = Self {
            by_type: HashMap::default(),
            by_kind: HashMap::default(),
            by_record: HashMap::default(),
            odd_sessions,
            target,
            proposals: Vec::new(),
        };
        for &finding in findings {
            mender.add(finding);
        }
        mender
    }

    fn add(&mut self, finding: &'a Finding) {
        match finding.mend() {
            Some(Mend::DropType(byte) | Mend::ClearLogFlag(byte)) => {
                self.by_type.insert(RecordType(*byte), finding);
            }
            Some(Mend::DropConfigKind(kind)) => {
                self.by_kind.insert(&kind.0, finding);
            }
            Some(Mend::DropCa) => {
                self.by_type.entry(RecordType::CA_ROOT).or_insert(finding);
                self.by_type.entry(RecordType::CA_CONFIG).or_insert(finding);
            }
            _ => {
                let of_record = self.by_record.entry(finding.ordinal()).or_default();
                if of_record.first().is_none_or(|first| first.code == finding.code) {
                    of_record.push(finding);
                }
            }
        }
    }

    fn findings_about(&self, entry: &Entry<'_>) -> &[&'a Finding] {
        let mut of_table = self.by_type.get(&entry.record_type());
        if let Row::ConfigEntry(config) = entry.row {
            of_table = of_table.or(self.by_kind.get(config.kind));
        }
        match of_table {
            Some(finding) => std::slice::from_ref(finding),
            None => self.by_record.get(&entry.record.ordinal()).map_or(&[], Vec::as_slice),
        }
    }

    /// Adds to `round` the changes that the ledger admits.
    pub fn carry_out(self, ledger: &mut Ledger, round: &mut Patch) -> Aftermath {
        let mut aftermath = Aftermath { lost_session: false };
        for Proposal { change, records, record_type } in self.proposals {
            let (ordinal, loses) = (change.record.unwrap_or(0), change.loses);
            if !ledger.admit(change) {
                continue;
            }
            aftermath.lost_session |= loses && record_type == RecordType::SESSION;
            round.replace(ordinal, records);
        }
        aftermath
    }
}

impl Analysis for RecordMender<'_> {
    fn parts(&self) -> Parts {
        Parts::default()
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, _: &State) {
        let (entry, findings) = (seen.entry, self.findings_about(seen.entry));
        let Some(Finding { code, message, .. }) = findings.first() else { return };
        let Some(Mended { records, loses, action }) =
            mend::mend(findings, entry, self.odd_sessions, self.target)
        else {
            return;
        };
        // Such a message names the record, and says what the target would make of it.
        let what = if code.changes_meaning() { message.clone() } else { Identity::of(entry).describe(entry) };
        let change = Change { code: Some(*code), record: Some(entry.record.ordinal()), what, action, loses };
        self.proposals.push(Proposal { change, records, record_type: entry.record_type() });
    }
}
