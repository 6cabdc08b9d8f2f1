//! Everything that is known about one record type.

use super::RecordType;
use crate::{
    base::release::{Release, Versions},
    format::wire::{WireResult, cursor::Cursor},
    memory::feature::Feature,
    schema::{
        messages::Message,
        shape::{Required, Shape},
    },
};

/// All that is known of one type of record. It has no defaults, so a type that leaves a part out does not
/// compile.
pub(crate) struct Descriptor {
    pub record_type: RecordType,
    /// The type's name, as Consul's own tools print it.
    pub name: &'static str,
    /// The servers that restore it from a snapshot.
    pub support: Support,
    /// The servers that apply it as a command of the raft log.
    pub applied_by: Support,
    /// A server writes its tables by rising rank, after the Enterprise ones.
    pub order: Option<usize>,
    /// The type's fields, and which of them are secret.
    pub body: Body,
    pub identity: RowIdentity,
    /// The row that says when its table last changed, for the types with no cascade of their own.
    pub index_row: Option<&'static str>,
    /// What a record counts as in the memory model, unless its view tells more.
    pub counted_as: Feature,
    /// What dropping such a record means.
    pub loss: &'static str,
    /// The fields without which the server's index fails, for the types that have no view.
    pub required: &'static [Required],
    /// The top-level fields that name other records.
    pub references: &'static [Reference],
}

/// Which servers know a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Support {
    Versions(Versions),
    Enterprise,
    /// The type exists only in the raft log, or only in snapshots.
    Never,
    /// The type is newer than our tables.
    Unknown,
}

impl Support {
    /// Whether a release has the type, or `None` if our tables can't tell.
    pub fn includes(&self, release: Release) -> Option<bool> {
        match self {
            Self::Versions(versions) => Some(versions.contains(&release.version)),
            Self::Enterprise => Some(release.enterprise),
            Self::Unknown if release.version.is_newer_than_known() => None,
            Self::Unknown | Self::Never => Some(false),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Body {
    /// A server sorts the fields, so each type has a first one.
    Msgpack {
        shape: Shape,
        first_field: &'static str,
    },
    /// A message inside a msgpack string.
    Protobuf(Message),
    /// A kind and a request, as msgpack inside a msgpack string.
    ConfigEntry,
    Undescribed,
}

/// What makes two records of a type the same row.
#[derive(Clone, Copy)]
pub(crate) enum RowIdentity {
    /// The type has a view, which has read the key already.
    FromView,
    /// `kind` is the word for such a row.
    Keyed { kind: &'static str, key: RowKey },
    /// Only records with equal bytes are the same row.
    Bytes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RowKey {
    /// The table has one row.
    Singleton,
    /// `ID`, within a namespace. People know the row by its `Name`, if it has one.
    Id,
    /// The same, but the ID is a credential and is never shown.
    SecretId,
    /// `Name`, within a namespace.
    Name,
    /// The text under these nested keys.
    Path(&'static [&'static str]),
    /// The service, whose name has moved between versions.
    VirtualIpOwner,
    /// The flag `IsCounter`.
    IsCounter,
    /// One or two fields of a protobuf message, and the field that people know the row by.
    Numbered { first: u64, second: Option<u64>, name: Option<u64> },
    /// The bytes of the inner message in this field.
    EncodedMessage(u64),
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Reference {
    pub field: &'static str,
    pub target: RecordType,
    pub form: ReferenceForm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReferenceForm {
    /// A list of `{ID, Name}`, of which the IDs count.
    Links,
    Id,
    Name,
}

impl Descriptor {
    /// Shows `visit` each ID or name by which a body refers to another record, unless it is empty.
    /// It stops at a value of the wrong type, which the field check reports.
    pub fn visit_references<'a>(&self, body: &'a [u8], mut visit: impl FnMut(&'static Reference, &'a [u8])) {
        if self.references.is_empty() {
            return;
        }
        let _ = Cursor::new(body).fields(|cursor, key| {
            match self.references.iter().find(|reference| reference.field.as_bytes() == key) {
                Some(reference) => reference.read(cursor, &mut visit),
                None => cursor.pass(),
            }
        });
    }
}

impl Reference {
    fn read<'a>(
        &'static self,
        cursor: &mut Cursor<'a>,
        visit: &mut impl FnMut(&'static Self, &'a [u8]),
    ) -> WireResult<()> {
        let mut read_one = |cursor: &mut Cursor<'a>| {
            let target = cursor.text()?;
            if !target.is_empty() {
                visit(self, target);
            }
            Ok(())
        };
        match self.form {
            ReferenceForm::Id | ReferenceForm::Name => read_one(cursor),
            ReferenceForm::Links => {
                for _ in 0..cursor.list()? {
                    cursor
                        .fields(|cursor, key| if key == b"ID" { read_one(cursor) } else { cursor.pass() })?;
                }
                Ok(())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_refers_to_its_links_but_not_to_an_empty_auth_method() {
        let body = b"\x83\xaaAuthMethod\xa0\xa8Policies\x92\x82\xa2ID\xa1a\xa4Name\xa1n\x81\xa2ID\xa1b\
            \xa5Roles\x91\x81\xa2ID\xa1c";
        let mut found = Vec::new();
        let token = RecordType::TOKEN.descriptor().unwrap();
        token.visit_references(body, |reference, id| found.push((reference.target, id[0])));
        assert_eq!(found, [(RecordType::POLICY, b'a'), (RecordType::POLICY, b'b'), (RecordType::ROLE, b'c')]);
    }
}
