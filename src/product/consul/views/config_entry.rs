//! Config entries, which are msgpack inside a msgpack string.
//!
//! The string holds two values in a row: the kind, then a request whose `Entry` is the entry. For
//! `proxy-defaults` that entry is wrapped in one more string. Some kinds have no `Kind` or `Name`.

use crate::{
    base::{
        names::{Scope, unless_default},
        release::Version,
    },
    format::wire::{
        Problem, WireError, WireResult,
        cursor::{Cursor, Token},
        encode::{Encode, set_field},
    },
    product::consul::tables::{RecordType, config_kinds::ConfigKind},
};

#[derive(Default)]
pub(crate) struct ConfigEntry<'a> {
    pub kind: &'a [u8],
    pub name: &'a [u8],
    /// Whether the entry repeats its kind in a field of its own.
    pub has_kind: bool,
    pub scope: Scope<'a>,
    pub modify_index: u64,
    /// The encoded map around the entry.
    pub request: &'a [u8],
    /// The encoded map of the entry itself.
    pub entry: &'a [u8],
}

/// The first version that restores a kind.
pub(crate) fn kind_since(kind: &[u8]) -> Option<Version> {
    ConfigKind::named(kind).map(|kind| kind.versions.start)
}

impl<'a> ConfigEntry<'a> {
    pub(crate) fn read(outer: &mut Cursor<'a>) -> WireResult<Self> {
        let nested = outer.text()?;
        Self::read_nested(nested).map_err(|error| WireError { at: outer.position() - nested.len(), ..error })
    }

    fn read_nested(nested: &'a [u8]) -> WireResult<Self> {
        let mut cursor = Cursor::new(nested);
        let mut view = Self { kind: cursor.text()?, request: cursor.rest(), ..Self::default() };
        cursor.fields(|cursor, key| match key {
            b"Entry" => cursor.skip().map(|entry| view.entry = entry),
            _ => cursor.pass(),
        })?;
        match Cursor::new(view.entry).token() {
            Ok(Token::Raw(wrapped) | Token::Bin(wrapped)) if view.kind == b"proxy-defaults" => {
                view.entry = wrapped
            }
            Ok(Token::Map(_) | Token::Raw(_)) if kind_since(view.kind).is_none() => return Ok(view),
            Ok(Token::Map(_)) if view.kind != b"proxy-defaults" => {}
            _ => return Err(WireError { problem: Problem::Expected("a config entry"), at: 0 }),
        }
        Cursor::new(view.entry).fields(|cursor, key| {
            match key {
                b"Kind" => view.has_kind = !cursor.text()?.is_empty(),
                b"ModifyIndex" => view.modify_index = cursor.uint()?,
                b"Name" => view.name = cursor.text()?,
                b"Namespace" => view.scope.namespace = unless_default(cursor.text()?),
                b"Partition" => view.scope.partition = unless_default(cursor.text()?),
                _ => cursor.pass()?,
            }
            Ok(())
        })?;
        Ok(view)
    }

    /// The whole record, with another encoded entry in its request.
    pub fn record_with(&self, entry: &[u8]) -> Option<Vec<u8>> {
        let entry = if self.kind == b"proxy-defaults" { entry.encoded() } else { entry.to_vec() };
        let nested = [self.kind.encoded(), set_field(self.request, &["Entry"], &entry).ok()?].concat();
        Some([vec![RecordType::CONFIG_ENTRY.into()], nested.as_slice().encoded()].concat())
    }

    /// Whether it lacks the name by which a server would index it. The mesh entry has a fixed one.
    pub fn is_nameless(&self) -> bool {
        self.name.is_empty() && self.kind != b"mesh" && kind_since(self.kind).is_some()
    }

    /// The services that a terminating or ingress gateway links. `*` stands for all.
    pub fn linked_services(&self) -> Vec<&'a [u8]> {
        fn collect<'a>(cursor: &mut Cursor<'a>, path: &[&str], names: &mut Vec<&'a [u8]>) -> WireResult<()> {
            cursor.fields(|cursor, key| match path {
                [] if key == b"Name" => cursor.text().map(|name| names.push(name)),
                [list, deeper @ ..] if key == list.as_bytes() => {
                    (0..cursor.list()?).try_for_each(|_| collect(cursor, deeper, names))
                }
                _ => cursor.pass(),
            })
        }
        let path: &[&str] = match self.kind {
            b"terminating-gateway" => &["Services"],
            b"ingress-gateway" => &["Listeners", "Services"],
            _ => return Vec::new(),
        };
        let mut names = Vec::new();
        // An entry that can't be read is reported by the check of its shape.
        let _ = collect(&mut Cursor::new(self.entry), path, &mut names);
        names
    }
}
