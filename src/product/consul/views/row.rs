//! Views of the record types that a snapshot has many of.
//!
//! A view borrows from its record and reads only the fields that it names. Unknown fields are
//! skipped and missing ones are zero, so one view serves every Consul version.

use bumpalo::{Bump, collections::Vec as ArenaVec};
use jiff::Timestamp;

use super::{
    config_entry::ConfigEntry,
    register::{LastNode, Register},
};
use crate::{
    base::names::{Scope, unless_default},
    format::wire::{
        WireResult,
        cursor::{Cursor, TextMap},
        encode::{Encode, Encoded, Fields},
        go,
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
pub(crate) struct TokenView<'a> {
    pub accessor: &'a [u8],
    pub secret: &'a [u8],
    pub description: &'a [u8],
    pub auth_method: &'a [u8],
    pub is_local: bool,
    pub policies: LinkList<'a>,
    pub roles: LinkList<'a>,
    pub service_identities: LinkList<'a>,
    pub node_identities: LinkList<'a>,
    pub templated_policies: LinkList<'a>,
    pub expires: Option<Timestamp>,
    /// `expires` leaves such a time out.
    pub expires_before_1970: bool,
    pub created: Option<Timestamp>,
    pub scope: Scope<'a>,
    pub create_index: u64,
    pub modify_index: u64,
}

/// An encoded list of policies, roles or identities, read only when someone asks.
#[derive(Clone, Copy, Default)]
pub(crate) struct LinkList<'a>(&'a [u8]);

impl<'a> LinkList<'a> {
    /// The encoded map of each entry.
    pub fn entries(self) -> impl Iterator<Item = TextMap<'a>> {
        let mut cursor = Cursor::new(self.0);
        (0..cursor.list().unwrap_or(0)).map_while(move |_| cursor.skip().ok().map(TextMap))
    }

    pub fn ids(self) -> impl Iterator<Item = &'a [u8]> {
        self.entries().map(|link| link.get("ID").unwrap_or_default())
    }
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

impl<'a> Row<'a> {
    pub(crate) fn read(
        record_type: RecordType,
        cursor: &mut Cursor<'a>,
        repeats: &mut LastNode<'a>,
        arena: &'a Bump,
    ) -> WireResult<Self> {
        Ok(match record_type {
            RecordType::REGISTER => Self::Register(arena.alloc(Register::read(cursor, repeats, arena)?)),
            RecordType::KV => Self::Kv(arena.alloc(Kv::read(cursor)?)),
            RecordType::TOMBSTONE => Self::Tombstone(arena.alloc(Kv::read(cursor)?)),
            RecordType::SESSION => Self::Session(arena.alloc(SessionView::read(cursor, arena)?)),
            RecordType::TOKEN => Self::Token(arena.alloc(TokenView::read(cursor)?)),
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

/// Go's zero time is no time at all. A year too early for us to hold is a time too.
fn is_set_before_1970(time: &[u8]) -> bool {
    const SECONDS_TO_1970: i64 = 62_135_596_800;
    let Some((seconds, rest)) = time.get(1..).and_then(<[u8]>::split_first_chunk::<8>) else { return false };
    let seconds = i64::from_be_bytes(*seconds);
    seconds.wrapping_sub(SECONDS_TO_1970) < 0 && (seconds != 0 || !rest.starts_with(&[0; 4]))
}

impl<'a> TokenView<'a> {
    fn read(cursor: &mut Cursor<'a>) -> WireResult<Self> {
        let mut token = Self::default();
        cursor.fields(|cursor, key| {
            match key {
                b"AccessorID" => token.accessor = cursor.text()?,
                b"AuthMethod" => token.auth_method = cursor.text()?,
                b"CreateIndex" => token.create_index = cursor.uint()?,
                b"CreateTime" => token.created = go::time(cursor.text()?),
                b"Description" => token.description = cursor.text()?,
                b"ExpirationTime" => {
                    let time = cursor.text()?;
                    token.expires = go::time(time);
                    token.expires_before_1970 = token.expires.is_none() && is_set_before_1970(time);
                }
                b"Local" => token.is_local = cursor.bool()?,
                b"Policies" => token.policies = LinkList(cursor.skip()?),
                b"Roles" => token.roles = LinkList(cursor.skip()?),
                b"ServiceIdentities" => token.service_identities = LinkList(cursor.skip()?),
                b"NodeIdentities" => token.node_identities = LinkList(cursor.skip()?),
                b"TemplatedPolicies" => token.templated_policies = LinkList(cursor.skip()?),
                b"ModifyIndex" => token.modify_index = cursor.uint()?,
                b"SecretID" => token.secret = cursor.text()?,
                _ => scope_or_pass(cursor, key, &mut token.scope)?,
            }
            Ok(())
        })?;
        Ok(token)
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
