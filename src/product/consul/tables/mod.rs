//! One [`Descriptor`] for each record type, in files by family.
//!
//! A new record type needs an entry in its family's `DESCRIPTORS`, and nothing else.

pub(crate) mod config_kinds;
pub(crate) mod descriptor;

mod acl;
mod catalog;
pub(crate) mod cluster;
mod commands;
pub(crate) mod common;
mod enterprise;
mod kv;
mod log_only;
mod mesh;
mod peering;
mod service;
#[cfg(test)]
mod tests;

use std::{fmt, sync::LazyLock};

use self::config_kinds::ConfigKind;
use crate::{
    base::release::Release,
    format::wire::cursor::Cursor,
    schema::{field_names::Vocabulary, shape, shape::Shape},
};

/// The type byte of a Consul record. It prints as Consul's own tools name it.
///
/// Any byte is a valid value, so a program keeps working on files from a newer Consul.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct RecordType(pub(crate) u8);

const FAMILIES: [&[Descriptor]; 8] = [
    acl::DESCRIPTORS,
    catalog::DESCRIPTORS,
    cluster::DESCRIPTORS,
    enterprise::DESCRIPTORS,
    kv::DESCRIPTORS,
    log_only::DESCRIPTORS,
    mesh::DESCRIPTORS,
    peering::DESCRIPTORS,
];

static BY_TYPE_BYTE: [Option<&Descriptor>; 256] = {
    let mut by_byte = [None; 256];
    let mut family = 0;
    while family < FAMILIES.len() {
        let mut rest = FAMILIES[family];
        while let [descriptor, later @ ..] = rest {
            let byte = descriptor.record_type.0 as usize;
            assert!(by_byte[byte].is_none(), "two descriptors have one type byte");
            by_byte[byte] = Some(descriptor);
            rest = later;
        }
        family += 1;
    }
    by_byte
};

impl RecordType {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        (0..=u8::MAX).map(Self)
    }

    /// The type's descriptor, or `None` for a type that we know nothing about.
    #[inline]
    pub(crate) fn descriptor(self) -> Option<&'static Descriptor> {
        BY_TYPE_BYTE[usize::from(self.0)]
    }

    pub(crate) fn support(self) -> Support {
        match (self.descriptor(), self.0) {
            (Some(descriptor), _) => descriptor.support.clone(),
            (None, ..64) => Support::Unknown,
            (None, 64..128) => Support::Enterprise,
            // The top bit is a flag of the raft log, which a restore doesn't mask.
            (None, 128..) => Support::Never,
        }
    }

    /// Whether a release restores the type, or `None` if our tables can't tell.
    pub(crate) fn is_restored_by(self, release: Release) -> Option<bool> {
        self.support().includes(release)
    }

    /// Whether a server applies it as a command of the raft log. `None` if our tables can't tell.
    pub(crate) fn is_applied_by(self, release: Release) -> Option<bool> {
        match self.descriptor() {
            Some(descriptor) => descriptor.applied_by.includes(release),
            None => self.support().includes(release),
        }
    }

    /// Whether the community edition's command of this type is protobuf instead of msgpack.
    pub(crate) fn has_protobuf_command(self) -> bool {
        self.command_message().is_some()
    }

    #[inline]
    pub(crate) fn body(self) -> Body {
        self.descriptor().map_or(Body::Undescribed, |descriptor| descriptor.body)
    }

    /// Whether its body is a string that holds msgpack or protobuf.
    pub(crate) fn has_nested_body(self) -> bool {
        matches!(self.body(), Body::ConfigEntry | Body::Protobuf(_))
    }

    /// Whether the bytes begin as a server begins a record of a community type.
    pub(crate) fn starts_record(bytes: &[u8]) -> bool {
        let Some((&type_byte, body)) = bytes.split_first() else { return false };
        let Some(descriptor) = Self(type_byte).descriptor() else { return false };
        match descriptor.body {
            _ if !matches!(descriptor.support, Support::Versions(_)) => false,
            Body::Msgpack { shape, first_field } => {
                let first_map = match (shape, body) {
                    (shape::Shape::List(_), [0x91, only_item @ ..]) => only_item,
                    _ => body,
                };
                let mut cursor = Cursor::new(first_map);
                cursor.map().is_ok_and(|fields| fields > 0)
                    && cursor.key().is_ok_and(|key| key == first_field.as_bytes())
            }
            // A string that starts with the name of a kind.
            Body::ConfigEntry => matches!(
                body,
                [0xa0..=0xbf, 0xa4..=0xbf, b'a'..=b'z', ..]
                    | [0xda, _, _, 0xa4..=0xbf, b'a'..=b'z', ..]
                    | [0xdb, _, _, _, _, 0xa4..=0xbf, ..]
            ),
            // Each of the messages starts with bytes in field 1.
            Body::Protobuf(_) => matches!(body, [0xa0..=0xbf, 0x0a, ..] | [0xda, _, _, 0x0a, ..]),
            Body::Undescribed => false,
        }
    }

    /// The rank of the type's table in a file that a server wrote. The ranks have gaps.
    pub(crate) fn section(self) -> Option<usize> {
        self.descriptor()?.order
    }
}

impl From<u8> for RecordType {
    fn from(byte: u8) -> Self {
        Self(byte)
    }
}

impl From<RecordType> for u8 {
    fn from(record_type: RecordType) -> Self {
        record_type.0
    }
}

impl fmt::Display for RecordType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.descriptor() {
            Some(descriptor) => f.pad(descriptor.name),
            None => f.pad(&format!("Unknown({})", self.0)),
        }
    }
}

impl serde::Serialize for RecordType {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

fn all_shapes() -> Vec<Shape> {
    let mut shapes: Vec<Shape> = ConfigKind::all().map(|kind| kind.shape).collect();
    for record_type in RecordType::all() {
        if let Body::Msgpack { shape, .. } = record_type.body() {
            shapes.push(shape);
        }
    }
    shapes
}

pub(crate) static RECORD_NAMES: LazyLock<Vocabulary> = LazyLock::new(|| Vocabulary::new(&all_shapes(), &[]));
pub(crate) static REQUEST_NAMES: LazyLock<Vocabulary> =
    LazyLock::new(|| Vocabulary::new(&all_shapes(), commands::REQUEST_FIELDS));
pub(crate) use self::descriptor::{Body, Descriptor, Reference, ReferenceForm, RowIdentity, RowKey, Support};
