//! Nomad's records. Each is a type byte and a msgpack value.

mod claims;
pub(crate) mod collection;
mod commands;
pub(crate) mod companions;
pub(crate) mod contents;
pub(crate) mod entry;
pub(crate) mod health;
mod keystore;
pub(crate) mod native_inspect;
pub(crate) mod needs;
pub(crate) mod ops;
pub(crate) mod origin;
pub(crate) mod product;
pub(crate) mod prune;
pub(crate) mod read;
pub(crate) mod repair;
pub(crate) mod rules;
pub(crate) mod stale;
pub(crate) mod state;
pub(crate) mod tables;
pub(crate) mod touches;
pub(crate) mod view;

use std::fmt;

use self::tables::Descriptor;
use crate::{base::release::Release, format::wire::cursor::Cursor, schema::shape::FieldLookup};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Type(pub u8);

impl Type {
    pub const NODE: Self = Self(0);
    pub const JOB: Self = Self(1);
    pub const INDEX: Self = Self(2);
    pub const EVAL: Self = Self(3);
    pub const ALLOC: Self = Self(4);
    pub const TIME_TABLE: Self = Self(5);
    pub const PERIODIC_LAUNCH: Self = Self(6);
    pub const JOB_SUMMARY: Self = Self(7);
    pub const JOB_VERSION: Self = Self(9);
    pub const DEPLOYMENT: Self = Self(10);
    pub const TOKEN: Self = Self(12);
    pub const CLUSTER: Self = Self(14);
    pub const SCALING_POLICY: Self = Self(16);
    pub const CSI_VOLUME: Self = Self(18);
    pub const SCALING_EVENTS: Self = Self(19);
    pub const SERVICE: Self = Self(21);
    pub const VARIABLE: Self = Self(22);
    pub const ROOT_KEY_META: Self = Self(24);
    pub const JOB_SUBMISSION: Self = Self(29);
    pub const ROOT_KEY: Self = Self(30);
    pub const NAMESPACE: Self = Self(64);

    pub fn descriptor(self) -> Option<&'static Descriptor> {
        tables::descriptor(self)
    }

    pub fn is_known(self) -> bool {
        self.descriptor().is_some()
    }

    pub fn is_restored_by(self, target: Release) -> bool {
        let all = self.descriptor().map_or(&[][..], |descriptor| descriptor.restored_by);
        all.iter().any(|versions| versions.contains(&target.version))
    }

    /// Whether the bytes begin with a known type, and a map whose first key is one of its fields.
    pub fn starts_record(bytes: &[u8]) -> bool {
        let Some((&type_byte, body)) = bytes.split_first() else { return false };
        let Some(descriptor) = Self(type_byte).descriptor() else { return false };
        let mut cursor = Cursor::new(body);
        cursor.map().is_ok_and(|fields| fields > 1)
            && cursor.key().is_ok_and(|key| FieldLookup::new(descriptor.shape.fields()).find(key).is_some())
    }

    /// The place of its table among those that a server writes.
    pub fn section(self) -> Option<usize> {
        tables::ORDER.iter().position(|&byte| byte == self.0)
    }
}

impl serde::Serialize for Type {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.descriptor() {
            Some(descriptor) => f.write_str(descriptor.name),
            None => write!(f, "Unknown({})", self.0),
        }
    }
}
