//! Values in which a disk may have lost a block. Zeros inside a value leave its record whole, so only a
//! failed checksum shows that something is wrong, and only this shows where.

use serde::Serialize;

use crate::{
    base::{
        collector::{Collector, Findings},
        finding::{Code, Finding},
        text::Text,
        units::bytes,
    },
    format::{
        archive::{
            integrity::{Checksum, Integrity},
            sectors::{Zeros, zeroed_sectors},
        },
        scan::batch::Record,
    },
    product::consul::{
        entry::Entry,
        identity::Identity,
        state::{Analysis, Parts, Seen, State},
        tables::RecordType,
    },
};

/// The zeroed sectors of a key's record.
pub(crate) fn zeros_in_key(record: Record<'_>) -> Option<Zeros> {
    if RecordType(record.type_byte()) != RecordType::KV {
        return None;
    }
    zeroed_sectors(record.bytes(), record.offset())
}

#[derive(Serialize)]
pub(crate) struct ZeroedValue {
    key: Text,
    #[serde(flatten)]
    zeros: Zeros,
}

impl ZeroedValue {
    pub fn new(entry: &Entry<'_>, zeros: Zeros) -> Self {
        Self { key: Identity::of(entry).label(entry), zeros }
    }

    pub fn describe(&self) -> String {
        let (key, size, offset) = (&self.key, bytes(self.zeros.bytes), self.zeros.offset);
        format!("key {key} has {size} of zeros in whole disk sectors, from offset {offset}")
    }
}

/// Whether bytes of the state have changed. Zeros in any other file, a cut one too, are the value's own.
pub(crate) fn is_altered(integrity: &Integrity) -> bool {
    match integrity.checksum {
        Checksum::Mismatch => true,
        Checksum::None => integrity.faults.iter().any(|fault| fault.code == Code::RecordDamaged),
        Checksum::Sha256 | Checksum::Crc64 => false,
    }
}

/// The rule about zeroed values. It looks at every key, because the checksum is known only at the end.
#[derive(Default)]
pub(crate) struct ZeroedValues(Collector);

impl Analysis for ZeroedValues {
    fn parts(&self) -> Parts {
        Parts::default()
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, _: &State) {
        let record = seen.entry.record;
        if let Some(zeros) = zeros_in_key(record) {
            let found = ZeroedValue::new(seen.entry, zeros).describe();
            let message = format!("{found}, so its value may be damaged");
            self.0.push(Finding::new(Code::ValueZeroed, record.location(), message));
        }
    }
}

impl ZeroedValues {
    pub fn add_to(self, findings: &mut Findings, integrity: &Integrity) {
        if is_altered(integrity) {
            let zeroed = self.0.finish();
            findings.listed.extend(zeroed.listed);
            findings.unlisted.extend(zeroed.unlisted);
        }
    }
}
