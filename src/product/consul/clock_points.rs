//! The records of Consul's that have both a raft index and a time.

use jiff::{SignedDuration, Timestamp};

use super::{
    entry::Entry,
    state::{Analysis, Parts, Seen, State},
    tables::RecordType,
    views::{
        on_demand::{CaConfig, CaProvider, CaRoot, Federation, Intention, SystemMetadata},
        row::Row,
    },
};
use crate::evidence::clock::{ClockPoints, Witness};

/// The time in the first ten characters of a ULID.
fn ulid_time(ulid: &[u8]) -> Option<Timestamp> {
    const DIGITS: &[u8] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
    let digits = ulid.get(..10).filter(|_| ulid.len() == 26)?;
    let millis = digits
        .iter()
        .try_fold(0, |sum, digit| Some(sum << 5 | DIGITS.iter().position(|known| known == digit)? as i64));
    Timestamp::from_millisecond(millis?).ok()
}

impl Analysis for ClockPoints {
    fn parts(&self) -> Parts {
        Parts::default()
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, _: &State) {
        self.visit_entry(seen.entry);
    }
}

impl ClockPoints {
    fn visit_entry(&mut self, entry: &Entry<'_>) {
        match entry.row {
            Row::Token(token) => {
                self.add(
                    if token.is_local { Witness::LocalToken } else { Witness::GlobalToken },
                    token.create_index,
                    token.created,
                );
            }
            Row::Other => drop(self.visit_rare(entry)),
            _ => {}
        }
    }

    fn visit_rare(&mut self, entry: &Entry<'_>) -> Option<()> {
        let record = entry.record;
        match entry.record_type() {
            RecordType::INTENTION => {
                let intention: Intention<'_> = record.deserialize().ok()?;
                self.add(Witness::Intention, intention.create_index, intention.created_at.time());
                self.add(Witness::Intention, intention.modify_index, intention.updated_at.time());
            }
            RecordType::FEDERATION => {
                let state = record.deserialize::<Federation<'_>>().ok()?.state?;
                self.is_secondary |= state.primary_modify_index != state.modify_index;
                self.add(Witness::FederationState, state.modify_index, state.updated_at.time());
            }
            RecordType::CA_ROOT => {
                let root: CaRoot<'_> = record.deserialize().ok()?;
                // A certificate's time is cut to the second.
                let made = root.not_before.time()?.checked_add(SignedDuration::from_secs(1)).ok();
                self.add(Witness::CaRoot, root.create_index, made);
            }
            RecordType::CA_PROVIDER => {
                self.is_secondary |=
                    !record.deserialize::<CaProvider<'_>>().ok()?.intermediate_cert.0.is_empty()
            }
            RecordType::CA_CONFIG => {
                let config: CaConfig<'_> = record.deserialize().ok()?;
                self.generates_roots = config.provider.0 == b"consul"
                    && config.config.is_none_or(|config| config.root_cert.0.is_empty());
            }
            RecordType::SYSTEM_METADATA => {
                let row = record
                    .deserialize::<SystemMetadata<'_>>()
                    .ok()
                    .filter(|row| row.key.0 == b"reporting-process-id")?;
                self.add(Witness::ReportingId, row.create_index, ulid_time(row.value.0));
            }
            _ => {}
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_example_of_the_ulid_specification() {
        assert_eq!(ulid_time(b"01ARYZ6S41TSV4RRFFQ69G5FAV").unwrap().as_millisecond(), 1_469_918_176_385);
    }
}
