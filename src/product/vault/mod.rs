//! Vault's entries: a path in the clear, and a value that is encrypted.

pub(crate) mod database;
pub(crate) mod leases;
pub(crate) mod native_inspect;
pub(crate) mod prune;
pub(crate) mod removal;
pub(crate) mod rules;

use bstr::ByteSlice;

use crate::format::{
    scan::batch::Record,
    wire::{WireResult, protobuf, protobuf::WireValue},
};

#[derive(Default)]
pub(crate) struct View<'a> {
    pub key: &'a [u8],
    pub value: &'a [u8],
    /// Without its length prefix, which is how Vault's `inspect` counts it.
    pub size: u64,
}

impl<'a> View<'a> {
    pub fn read(record: Record<'a>) -> WireResult<Self> {
        let mut message = record.bytes();
        let mut view = Self { size: protobuf::varint(&mut message).unwrap_or(0), ..Self::default() };
        for field in protobuf::fields(message) {
            match field? {
                (1, WireValue::Bytes(key)) => view.key = key,
                (2, WireValue::Bytes(value)) => view.value = value,
                _ => {}
            }
        }
        Ok(view)
    }

    /// A version of Vault that has run on this storage.
    pub fn version(&self) -> Option<&'a [u8]> {
        self.key.strip_prefix(b"core/versions/")
    }
}

const LEASES: &[u8] = b"sys/expire/id/";

/// For the key of a lease, the key up to the path that issued it. Consul's keys have a prefix before Vault's.
pub(crate) fn lease_issuer(key: &[u8]) -> Option<&[u8]> {
    let start = key.find(LEASES).filter(|&at| at == 0 || key[at - 1] == b'/')? + LEASES.len();
    Some(&key[..start + key[start..].rfind_byte(b'/')?])
}

/// The request path in what [`lease_issuer`] returns.
pub(crate) fn issuing_path(issuer: &[u8]) -> &[u8] {
    issuer.split_once_str(LEASES).map_or(issuer, |(_, path)| path)
}

/// Appends an entry to a state.
pub(crate) fn encode_entry(key: &[u8], value: &[u8], out: &mut Vec<u8>) {
    let mut message = vec![0x0a];
    push_delimited(key, &mut message);
    if !value.is_empty() {
        message.push(0x12);
        push_delimited(value, &mut message);
    }
    push_delimited(&message, out);
}

fn push_delimited(bytes: &[u8], out: &mut Vec<u8>) {
    let mut length = bytes.len();
    while length >= 0x80 {
        out.push(length as u8 | 0x80);
        length >>= 7;
    }
    out.push(length as u8);
    out.extend_from_slice(bytes);
}

/// The kind and key of each operation in a log entry.
pub(crate) fn operations(data: &[u8]) -> impl Iterator<Item = (&'static str, &[u8])> {
    protobuf::fields(data).flatten().filter_map(|field| match field {
        (1, WireValue::Bytes(operation)) => Some(kind_and_key(operation)),
        _ => None,
    })
}

fn kind_and_key(operation: &[u8]) -> (&'static str, &[u8]) {
    let mut kind = "Other";
    let mut key = &[][..];
    for field in protobuf::fields(operation).flatten() {
        match field {
            (1, WireValue::Number(1)) => kind = "Delete",
            (1, WireValue::Number(2)) => kind = "Put",
            (3, WireValue::Bytes(bytes)) => key = bytes,
            _ => {}
        }
    }
    (kind, key)
}
