//! Records as lines for other programs, and those lines as a way to name records.

use bumpalo::Bump;
use serde::{Deserialize, Serialize};

use crate::{
    product::consul::{
        names::same_name,
        present::{Presented, Secrets},
        register::Part,
        row::Row,
        types::RecordType,
        walk::Entry,
    },
    text::Binary,
    wire::WireError,
};

/// A type, or a part of Register.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Type(RecordType),
    Part(Part),
}

impl std::str::FromStr for Kind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let plain = |name: &str| name.to_ascii_lowercase().replace(['-', '_', ' '], "");
        let wanted = plain(text);
        let is_named = |name: &str| {
            wanted == plain(name) || wanted == plain(name) + "s" || wanted.clone() + "s" == plain(name)
        };
        let short = [
            ("token", RecordType::TOKEN),
            ("policy", RecordType::POLICY),
            ("query", RecordType::QUERY),
            ("coordinate", RecordType::COORDINATES),
        ];
        let by_number = text.parse().ok().map(RecordType);
        let by_name = || RecordType::all().find(|record_type| is_named(&record_type.to_string()));
        let by_short_name =
            || short.into_iter().find(|(name, _)| is_named(name)).map(|(_, record_type)| record_type);
        let part = Part::ALL.into_iter().find(|part| is_named(part.plural())).map(Self::Part);
        by_number.or_else(by_name).or_else(by_short_name).map(Self::Type).or(part).ok_or_else(|| {
            "expected a type as `inspect` names it (Register, KVS, ACLToken, ...), its number, or node, service, sidecar or check".into()
        })
    }
}

/// A record must pass each list that isn't empty, by matching anything in it.
#[derive(Default)]
pub(crate) struct Filter {
    pub kinds: Vec<Kind>,
    pub nodes: Vec<Vec<u8>>,
    pub services: Vec<Vec<u8>>,
    pub prefixes: Vec<Vec<u8>>,
}

/// Whether a record passes a filter, as far as the record alone can tell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Passes {
    Yes,
    No,
    /// It is a check that passes if its instance did.
    WithItsInstance,
}

impl Filter {
    pub fn passes(&self, entry: &Entry<'_>) -> Passes {
        let is_kind = |kind: &Kind| match (kind, entry.row) {
            (Kind::Type(record_type), _) => *record_type == entry.record_type(),
            (Kind::Part(part), row) => matches!(row, Row::Register(register) if register.part() == *part),
        };
        let is_node = |node: &Vec<u8>| match entry.row {
            Row::Register(register) => same_name(register.node.name, node),
            Row::Session(session) => same_name(session.node, node),
            Row::Coordinates(coordinates) => {
                coordinates.iter().any(|coordinate| same_name(coordinate.node, node))
            }
            _ => false,
        };
        let is_under = |prefix: &Vec<u8>| matches!(entry.row, Row::Kv(kv) | Row::Tombstone(kv) if kv.key.starts_with(prefix));
        fn allows<T>(list: &[T], test: impl Fn(&T) -> bool) -> bool {
            list.is_empty() || list.iter().any(test)
        }
        match entry.row {
            _ if !(allows(&self.kinds, is_kind)
                && allows(&self.nodes, is_node)
                && allows(&self.prefixes, is_under)) =>
            {
                Passes::No
            }
            _ if self.services.is_empty() || self.names_service(entry) => Passes::Yes,
            Row::Register(register) if register.checks.iter().any(|check| !check.service_id.is_empty()) => {
                Passes::WithItsInstance
            }
            _ => Passes::No,
        }
    }

    fn names_service(&self, entry: &Entry<'_>) -> bool {
        self.services.iter().any(|wanted| match entry.row {
            Row::Register(register) => {
                let of_service =
                    register.service.into_iter().flat_map(|service| [service.name, service.owner()]);
                of_service
                    .chain(register.checks.iter().map(|check| check.service_name))
                    .any(|name| same_name(name, wanted))
            }
            Row::ConfigEntry(config) => same_name(config.name, wanted),
            _ => false,
        })
    }

    /// The node and ID of the instance that a record belongs to, and whether it is a wanted instance
    /// itself. A sidecar's checks name only the sidecar, so they are found through this.
    pub fn instance<'a>(&self, entry: &Entry<'a>) -> Option<(&'a [u8], &'a [u8], bool)> {
        let Row::Register(register) = entry.row else { return None };
        match register.service {
            _ if self.services.is_empty() => None,
            Some(service) => Some((register.node.name, service.id, self.names_service(entry))),
            None => Some((register.node.name, register.checks.first()?.service_id, false)),
        }
    }
}

/// Ties a line to one record of one snapshot, in whatever container.
///
/// It covers the state's last index, the record's place and size, and its name and index. It leaves
/// the content out, because a digest of a short secret gives the secret away.
pub(crate) fn stamp(entry: &Entry<'_>, last_index: u64) -> String {
    let mut digest = crc64fast::Digest::new();
    let record = entry.record;
    let numbers = [
        last_index,
        record.ordinal(),
        record.offset(),
        record.size(),
        record.type_byte().into(),
        entry.row.highest_index(),
    ];
    numbers.iter().for_each(|number| digest.write(&number.to_be_bytes()));
    match entry.row {
        Row::Register(register) => {
            let ids = register
                .service
                .map(|service| service.id)
                .into_iter()
                .chain(register.checks.iter().map(|check| check.id));
            [register.node.name, register.node.id].into_iter().chain(ids).for_each(|name| digest.write(name));
        }
        Row::Kv(kv) | Row::Tombstone(kv) => {
            digest.write(kv.key.get(..kv.key.len().saturating_sub(kv.session.len())).unwrap_or_default())
        }
        Row::Session(session) => digest.write(session.id.get(..8).unwrap_or_default()),
        Row::Token(token) => digest.write(token.accessor),
        Row::ConfigEntry(config) => digest.write(config.name),
        Row::Index(row) => digest.write(row.key),
        Row::Coordinates(_) | Row::Other => {}
    }
    format!("{:016x}", digest.sum64())
}

#[derive(Serialize)]
pub(crate) struct Line<'a> {
    r#type: RecordType,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<Part>,
    ordinal: u64,
    offset: u64,
    bytes: usize,
    stamp: String,
    data: Option<Presented<'a>>,
    /// Why there is no `data`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<WireError>,
    /// The body that could not be decoded, if secrets are shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Binary<'a>>,
}

/// The part of a [`Line`] that names its record.
#[derive(Deserialize)]
pub(crate) struct LineRef {
    pub ordinal: u64,
    pub stamp: String,
}

impl<'a> Line<'a> {
    pub fn new(entry: &Entry<'a>, last_index: u64, secrets: Secrets, arena: &'a Bump) -> Self {
        let record = entry.record;
        let data = Presented::new(entry.record_type(), record.body(), secrets, arena);
        Self {
            r#type: entry.record_type(),
            kind: if let Row::Register(register) = entry.row { Some(register.part()) } else { None },
            ordinal: record.ordinal(),
            offset: record.offset(),
            bytes: record.bytes().len(),
            stamp: stamp(entry, last_index),
            data: data.ok(),
            error: data.err(),
            body: (data.is_err() && secrets == Secrets::Shown).then_some(Binary(record.body())),
        }
    }
}
