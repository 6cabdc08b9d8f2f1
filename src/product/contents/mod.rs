//! What fills a state: its types, and the owners that hold the most.

pub(crate) mod causes;
pub(crate) mod kv_owners;
pub(crate) mod kv_paths;
pub(crate) mod ranking;

use std::cmp::Reverse;

use serde::Serialize;

use self::{causes::Causes, ranking::Owners};
use super::advice::Advice;

#[derive(Default)]
pub(crate) struct Contents {
    /// The largest type first.
    pub types: Vec<TypeRow>,
    pub owners: Owners,
    pub causes: Causes,
    /// The step that would make the state much smaller, if the state itself shows one.
    pub advice: Option<Advice>,
}

/// The records and the bytes of each type, by type byte.
pub(crate) struct TypeTally([(u64, u64); 256]);

impl TypeTally {
    pub fn new() -> Self {
        Self([(0, 0); 256])
    }

    pub fn add(&mut self, type_byte: u8, size: u64) {
        let (records, bytes) = &mut self.0[usize::from(type_byte)];
        *records += 1;
        *bytes += size;
    }

    /// The types that have a record, largest first.
    pub fn rows(&self, name_of: impl Fn(u8) -> String) -> Vec<TypeRow> {
        let mut rows = Vec::new();
        for (type_byte, &(count, bytes)) in (0..=u8::MAX).zip(&self.0) {
            if count > 0 {
                rows.push(TypeRow {
                    name: name_of(type_byte),
                    count,
                    bytes,
                    memory_bytes: None,
                    parts: Vec::new(),
                });
            }
        }
        rows.sort_by_key(|row| (Reverse(row.bytes), row.name.clone()));
        rows
    }
}

#[derive(Serialize)]
pub(crate) struct TypeRow {
    pub name: String,
    pub count: u64,
    pub bytes: u64,
    pub memory_bytes: Option<u64>,
    /// Register's nodes, services, sidecars and checks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<TypeRow>,
}
