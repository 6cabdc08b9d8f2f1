//! Views of the record types that a snapshot has many of.
//!
//! A view borrows from its record and reads only the fields that it names. Unknown fields are
//! skipped and missing ones are zero, so one view serves every Consul version.

use bumpalo::{Bump, collections::Vec as ArenaVec};

use super::{
    config_entry::ConfigEntry,
    register::{LastUpstreams, Register, RegisterPlaces},
    token::{TokenPlaces, TokenView},
};
use crate::{
    base::names::{Scope, unless_default},
    format::{
        scan::{batch::Record, layouts::LayoutId},
        wire::{
            WireResult,
            cursor::Cursor,
            encode::{Encode, Encoded, Fields},
            places::Places,
        },
    },
    product::consul::tables::RecordType,
};

#[derive(Clone, Copy)]
pub(crate) enum Row<'a> {
    Register(&'a Register<'a>),
    Kv(&'a Kv<'a>),
    Tombstone(&'a Kv<'a>),
    Session(&'a SessionView<'a>),
    Token(&'a TokenView<'a>),
    Coordinates(&'a [Coordinate<'a>]),
    Index(&'a IndexRowView<'a>),
    ConfigEntry(&'a ConfigEntry<'a>),
    /// A rare or unknown type, or a record that its view can't read.
    Other,
}

#[derive(Default)]
pub(crate) struct Kv<'a> {
    pub key: &'a [u8],
    /// The ID of the session that holds its lock.
    pub session: &'a [u8],
    pub value: &'a [u8],
    pub flags: u64,
    pub scope: Scope<'a>,
    pub modify_index: u64,
}

#[derive(Default)]
pub(crate) struct SessionView<'a> {
    pub id: &'a [u8],
    pub name: &'a [u8],
    pub node: &'a [u8],
    pub ttl: &'a [u8],
    /// Whether its locks are deleted with it. Otherwise they are released.
    pub deletes_locks: bool,
    /// The checks that end it: a namespace, if one is given, and an ID.
    pub checks: &'a [(&'a [u8], &'a [u8])],
    pub scope: Scope<'a>,
    pub modify_index: u64,
}

#[derive(Default)]
pub(crate) struct Coordinate<'a> {
    pub node: &'a [u8],
    pub segment: &'a [u8],
    pub has_position: bool,
    pub scope: Scope<'a>,
}

/// The last raft index at which a table, or a part of one, changed.
#[derive(Default)]
pub(crate) struct IndexRowView<'a> {
    pub key: &'a [u8],
    pub value: u64,
}

/// The body of a KV entry or, with no value and no `created` index, of a tombstone.
pub(crate) fn encode_kv(
    key: &[u8],
    value: &[u8],
    session: &str,
    created: u64,
    modified: u64,
) -> Encoded<Vec<u8>> {
    let fields: [(&str, &dyn Encode); 7] = [
        ("CreateIndex", &created),
        ("Flags", &0),
        ("Key", &key),
        ("LockIndex", &u64::from(!session.is_empty())),
        ("ModifyIndex", &modified),
        ("Session", &session),
        ("Value", &Some(value).filter(|value| !value.is_empty())),
    ];
    Encoded(Fields(&fields).encoded())
}

/// Reads a field that any Enterprise record may have, or passes an unknown one.
fn scope_or_pass<'a>(cursor: &mut Cursor<'a>, key: &[u8], scope: &mut Scope<'a>) -> WireResult<()> {
    match key {
        b"Namespace" => scope.namespace = unless_default(cursor.text()?),
        b"Partition" => scope.partition = unless_default(cursor.text()?),
        _ => cursor.pass()?,
    }
    Ok(())
}

/// The places of the fields in each layout that has come so far.
#[derive(Default)]
struct PlacesByLayout<P> {
    known: Vec<(LayoutId, P)>,
    /// Room for the places of a record that has no layout.
    latest: P,
}

impl<P: Places> PlacesByLayout<P> {
    fn of(&mut self, record: Record<'_>) -> WireResult<&P> {
        let find = || P::find(&mut Cursor::new(record.body()));
        let Some(layout) = record.layout() else {
            self.latest = find()?;
            return Ok(&self.latest);
        };
        let index = self.known.iter().position(|(known, _)| *known == layout).unwrap_or(self.known.len());
        if index == self.known.len() {
            self.known.push((layout, find()?));
        }
        Ok(&self.known[index].1)
    }
}

/// Reads the views of the records of one batch, which mostly repeat each other.
#[derive(Default)]
pub(crate) struct RowReader<'a> {
    registers: PlacesByLayout<RegisterPlaces>,
    tokens: PlacesByLayout<TokenPlaces>,
    upstreams: LastUpstreams<'a>,
}

impl<'a> RowReader<'a> {
    /// Returns a record's view, and the total length of its string values.
    pub fn read(&mut self, record: Record<'a>, arena: &'a Bump) -> WireResult<(Row<'a>, u64)> {
        let body = record.body();
        match RecordType(record.type_byte()) {
            RecordType::REGISTER => {
                let places = self.registers.of(record)?;
                let register = Register::read(body, places, &mut self.upstreams, arena)?;
                Ok((Row::Register(arena.alloc(register)), places.payload))
            }
            RecordType::TOKEN => {
                let places = self.tokens.of(record)?;
                Ok((Row::Token(arena.alloc(TokenView::read(body, places)?)), places.payload))
            }
            other => {
                let mut cursor = Cursor::new(body);
                Ok((Row::read_in_one_walk(other, &mut cursor, arena)?, cursor.payload()))
            }
        }
    }
}

impl<'a> Row<'a> {
    fn read_in_one_walk(
        record_type: RecordType,
        cursor: &mut Cursor<'a>,
        arena: &'a Bump,
    ) -> WireResult<Self> {
        Ok(match record_type {
            RecordType::KV => Self::Kv(arena.alloc(Kv::read(cursor)?)),
            RecordType::TOMBSTONE => Self::Tombstone(arena.alloc(Kv::read(cursor)?)),
            RecordType::SESSION => Self::Session(arena.alloc(SessionView::read(cursor, arena)?)),
            RecordType::INDEX => Self::Index(arena.alloc(IndexRowView::read(cursor)?)),
            RecordType::CONFIG_ENTRY => Self::ConfigEntry(arena.alloc(ConfigEntry::read(cursor)?)),
            RecordType::COORDINATES => {
                let mut coordinates = ArenaVec::new_in(arena);
                for _ in 0..cursor.list()? {
                    coordinates.push(Coordinate::read(cursor)?);
                }
                Self::Coordinates(coordinates.into_bump_slice())
            }
            _ => cursor.pass().map(|()| Self::Other)?,
        })
    }

    /// The highest raft index that the view shows.
    pub fn highest_index(&self) -> u64 {
        match self {
            Self::Register(register) => {
                let checks = register.checks.iter().map(|check| check.modify_index);
                checks
                    .chain(register.service.map(|service| service.modify_index))
                    .fold(register.node.modify_index, u64::max)
            }
            Self::Kv(kv) | Self::Tombstone(kv) => kv.modify_index,
            Self::Session(session) => session.modify_index,
            Self::Token(token) => token.modify_index,
            Self::ConfigEntry(entry) => entry.modify_index,
            // That row holds a counter instead.
            Self::Index(row) if row.key != b"connect-ca-builtin-serial" => row.value,
            Self::Index(_) | Self::Coordinates(_) | Self::Other => 0,
        }
    }
}

impl<'a> Kv<'a> {
    fn read(cursor: &mut Cursor<'a>) -> WireResult<Self> {
        let mut kv = Self::default();
        cursor.fields(|cursor, key| {
            match key {
                b"Flags" => kv.flags = cursor.uint()?,
                b"Key" => kv.key = cursor.text()?,
                b"Value" => kv.value = cursor.text()?,
                b"ModifyIndex" => kv.modify_index = cursor.uint()?,
                b"Session" => kv.session = cursor.text()?,
                _ => scope_or_pass(cursor, key, &mut kv.scope)?,
            }
            Ok(())
        })?;
        Ok(kv)
    }
}

impl<'a> SessionView<'a> {
    fn read(cursor: &mut Cursor<'a>, arena: &'a Bump) -> WireResult<Self> {
        let mut session = Self::default();
        let mut checks = ArenaVec::<(&[u8], &[u8])>::new_in(arena);
        cursor.fields(|cursor, key| {
            match key {
                b"Behavior" => session.deletes_locks = cursor.text()? == b"delete",
                b"Checks" | b"NodeChecks" => {
                    (0..cursor.list()?).try_for_each(|_| cursor.text().map(|id| checks.push((b"", id))))?;
                }
                b"ID" => session.id = cursor.text()?,
                b"ModifyIndex" => session.modify_index = cursor.uint()?,
                b"Name" => session.name = cursor.text()?,
                b"Node" => session.node = cursor.text()?,
                b"ServiceChecks" => {
                    for _ in 0..cursor.list()? {
                        let mut namespace = &[][..];
                        let mut id = &[][..];
                        cursor.fields(|cursor, key| match key {
                            b"ID" => cursor.text().map(|text| id = text),
                            b"Namespace" => cursor.text().map(|text| namespace = text),
                            _ => cursor.pass(),
                        })?;
                        checks.push((namespace, id));
                    }
                }
                b"TTL" => session.ttl = cursor.text()?,
                _ => scope_or_pass(cursor, key, &mut session.scope)?,
            }
            Ok(())
        })?;
        Ok(Self { checks: checks.into_bump_slice(), ..session })
    }
}

impl<'a> Coordinate<'a> {
    fn read(cursor: &mut Cursor<'a>) -> WireResult<Self> {
        let mut coordinate = Self::default();
        cursor.fields(|cursor, key| match key {
            b"Coord" if cursor.nil() => Ok(()),
            b"Coord" => cursor.pass().map(|()| coordinate.has_position = true),
            b"Node" => cursor.text().map(|node| coordinate.node = node),
            b"Segment" => cursor.text().map(|segment| coordinate.segment = segment),
            _ => scope_or_pass(cursor, key, &mut coordinate.scope),
        })?;
        Ok(coordinate)
    }
}

impl<'a> IndexRowView<'a> {
    fn read(cursor: &mut Cursor<'a>) -> WireResult<Self> {
        let mut row = Self::default();
        cursor.fields(|cursor, key| match key {
            b"Key" => cursor.text().map(|key| row.key = key),
            b"Value" => cursor.uint().map(|value| row.value = value),
            _ => cursor.pass(),
        })?;
        Ok(row)
    }
}
