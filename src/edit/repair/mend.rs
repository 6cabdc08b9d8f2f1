//! The fixes that look at one record.

use bumpalo::Bump;
use foldhash::HashSet;

use crate::{
    analysis::verify::meta_pair_fault,
    consul::{
        entry::Entry,
        field_check,
        identity::derived_uuid,
        names::{folded, uuid},
        tables::RecordType,
        versions::Release,
        views::{on_demand::Identified, row::Row},
    },
    finding::Code,
    wire::{
        Problem,
        cursor::{Cursor, Token},
        encode::{Encode, Nil, set_field},
        go,
        value::Value,
    },
};

/// The most values that are mended in one record before it is given up.
const MAX_FLAWS: usize = 100;

pub(super) struct Fix {
    /// The whole new record, or `None` to drop it.
    pub record: Option<Vec<u8>>,
    pub loses: bool,
    /// What is done, for people.
    pub action: &'static str,
}

const DROP: Fix = Fix { record: None, loses: true, action: "dropped" };

/// What the fix of one record needs to know of others.
#[derive(Default)]
pub(super) struct Context {
    /// The IDs of sessions that are no UUIDs.
    odd_sessions: HashSet<Vec<u8>>,
    /// Of policies and roles.
    link_targets: HashSet<Vec<u8>>,
}

impl Context {
    pub fn visit(&mut self, entry: &Entry<'_>) {
        match (entry.row, entry.record_type()) {
            (Row::Session(session), _) if uuid(session.id).is_none() => {
                _ = self.odd_sessions.insert(session.id.into())
            }
            (_, RecordType::POLICY | RecordType::ROLE) => self
                .link_targets
                .extend(entry.record.deserialize::<Identified<'_>>().map(|row| folded(row.id.0))),
            _ => {}
        }
    }
}

/// The same value in a form that is expected, if there is one.
fn converted(found: Token<'_>, expected: &str) -> Option<Vec<u8>> {
    let time = |time: jiff::Timestamp| go::encode_time(time).as_slice().encoded();
    let text = |bytes: &[u8]| String::from_utf8(bytes.into()).ok();
    match (expected, found) {
        (field_check::TEXT | field_check::FIELD_NAME, Token::Bin(bytes)) => Some(bytes.encoded()),
        (field_check::TEXT | field_check::FIELD_NAME, Token::Uint(n)) => Some(n.to_string().encoded()),
        (field_check::UNSIGNED, Token::Raw(digits)) => Some(text(digits)?.parse::<u64>().ok()?.encoded()),
        (field_check::SIGNED, Token::Raw(digits)) => {
            Some(u64::try_from(text(digits)?.parse::<i64>().ok()?).ok()?.encoded())
        }
        (field_check::SHORT_TIME, Token::Raw(bytes) | Token::Bin(bytes)) => go::any_time(bytes).map(time),
        (field_check::TIME, Token::Ext([0xff, payload @ ..])) => go::short_time(payload).map(time),
        (field_check::TIME, Token::Raw(bytes)) => text(bytes)?.parse().ok().map(time),
        _ => None,
    }
}

/// Converts each value that a server can't decode, or else empties it.
fn mend_fields(record_type: RecordType, body: &[u8], target: Release) -> Option<Fix> {
    let (mut body, mut loses) = (body.to_vec(), false);
    for _ in (0..MAX_FLAWS).take_while(|_| !record_type.has_nested_body()) {
        let Some(flaw) = field_check::check(record_type, &body)
            .err()
            .filter(|flaw| flaw.fatal_on.contains(&target.version))
        else {
            let action =
                if loses { "emptied the field" } else { "wrote the value in the form that Consul reads" };
            return Some(Fix { record: Some([&[record_type.into()], &body[..]].concat()), loses, action });
        };
        let (Problem::Expected(expected), at @ 1..) = (flaw.error.problem, flaw.error.at) else { break };
        let mut cursor = Cursor::new(body.get(at..)?);
        let value = converted(cursor.clone().token().ok()?, expected);
        if value.is_none() && expected == field_check::FIELD_NAME {
            break;
        }
        let end = at + cursor.skip().ok()?.len();
        loses |= value.is_none();
        body.splice(at..end, value.unwrap_or_else(|| Nil.encoded()));
    }
    None
}

struct Mender<'a> {
    entry: &'a Entry<'a>,
    body: Value<'a>,
    context: &'a Context,
    arena: &'a Bump,
}

impl<'a> Mender<'a> {
    /// Splices fields in, so that every other byte stays.
    fn set(&self, fields: &[(&[&str], &dyn Encode)], loses: bool, action: &'static str) -> Option<Fix> {
        let record = self.entry.record;
        let body = fields
            .iter()
            .try_fold(record.body().to_vec(), |body, (path, value)| set_field(&body, path, &value.encoded()))
            .ok()?;
        Some(Fix { record: Some([&[record.type_byte()], &body[..]].concat()), loses, action })
    }

    /// A token's policies or roles, each with the ID that `keep` gives it.
    fn links(&self, field: &str, keep: impl Fn(&'a [u8]) -> Option<&'a [u8]>) -> Value<'a> {
        let links: Vec<Value<'a>> = self
            .body
            .get(field)
            .items()
            .iter()
            .filter_map(|link| Some(link.with("ID", Value::raw(keep(link.text("ID"))?), self.arena)))
            .collect();
        if links.is_empty() { Value::NIL } else { Value::List(self.arena.alloc_slice_copy(&links)) }
    }

    /// Every mention of one odd ID gets the same UUID, so what referred to it still does.
    fn mend_uuids(&self) -> Option<Fix> {
        let mended = |id: &'a [u8]| -> &'a [u8] {
            if uuid(id).is_some() { id } else { self.arena.alloc_slice_copy(derived_uuid(id).as_bytes()) }
        };
        let optional =
            |field: &str| Some(self.body.text(field)).filter(|id| !id.is_empty()).map_or(&[][..], mended);
        let session = self.body.text("Session");
        let session = if self.context.odd_sessions.contains(session) || uuid(session).is_some() {
            optional("Session")
        } else {
            b""
        };
        let action = "replaced it with a UUID made from it";
        match self.entry.record_type() {
            RecordType::KV if session.is_empty() => {
                self.set(&[(&["Session"], &"")], false, "released the lock, which no session holds")
            }
            RecordType::KV => self.set(&[(&["Session"], &session)], false, action),
            RecordType::QUERY => {
                self.set(&[(&["ID"], &mended(self.body.text("ID"))), (&["Session"], &session)], false, action)
            }
            RecordType::TOKEN => {
                let [policies, roles] = ["Policies", "Roles"]
                    .map(|field| self.links(field, |id| Some(id).filter(|id| !id.is_empty()).map(mended)));
                self.set(
                    &[
                        (&["AccessorID"], &optional("AccessorID")),
                        (&["Policies"], &policies),
                        (&["Roles"], &roles),
                    ],
                    false,
                    action,
                )
            }
            _ => self.set(&[(&["ID"], &mended(self.body.text("ID")))], false, action),
        }
    }

    fn mend_identity(&self) -> Option<Fix> {
        let check_name = self.body.get("Check").text("Name");
        match self.entry.row {
            Row::Token(token) if !token.secret.is_empty() => {
                self.set(&[(&["AccessorID"], &derived_uuid(token.secret))], false, "gave it an accessor")
            }
            Row::Register(register) if register.node.name.is_empty() => None,
            Row::Register(register) => match register.service {
                Some(service) if !service.name.is_empty() => self.set(
                    &[(&["Service", "ID"], &service.name)],
                    false,
                    "took its name for its ID, as Consul does",
                ),
                None if !check_name.is_empty() => self.set(
                    &[(&["Check", "CheckID"], &check_name)],
                    false,
                    "took its name for its ID, as Consul does",
                ),
                _ => None,
            },
            Row::Other if matches!(self.entry.record_type(), RecordType::POLICY | RecordType::ROLE) => self
                .set(&[(&["Name"], &self.body.text("ID"))], false, "took its ID for its name")
                .filter(|_| !self.body.text("ID").is_empty()),
            _ => None,
        }
    }

    /// `None` if nothing short of dropping the record helps.
    fn mend(&self, code: Code) -> Option<Fix> {
        match (code, self.entry.row) {
            (Code::UuidInvalid, _) => self.mend_uuids(),
            (Code::IdentityEmpty, _) => self.mend_identity(),
            (Code::CheckNodeMismatch, Row::Register(register)) => self.set(
                &[(&["Check", "Node"], &register.node.name)],
                false,
                "gave the check its node's spelling",
            ),
            (Code::PeerMismatch, Row::Register(register)) => self.set(
                &[(
                    &[if register.service.is_some() { "Service" } else { "Check" }, "PeerName"],
                    &register.node.scope.peer,
                )],
                false,
                "gave it its node's peer",
            ),
            (Code::ServiceMetaInvalid, Row::Register(register)) => {
                let (kind, mut kept) = (register.service?.kind, Vec::new());
                for &(key, value) in self.body.get("Service").get("Meta").pairs() {
                    if meta_pair_fault(kind, kept.len(), key.bytes()?, value.bytes().unwrap_or_default())
                        .is_none()
                    {
                        kept.push((key, value));
                    }
                }
                self.set(
                    &[(&["Service", "Meta"], &Value::Map(&kept))],
                    true,
                    "dropped the pairs that Consul refuses",
                )
            }
            (Code::SessionTtlInvalid, _) => {
                self.set(&[(&["TTL"], &"24h")], true, "gave it the longest TTL that Consul allows")
            }
            (Code::LockOrphaned, _) => self.set(&[(&["Session"], &"")], false, "released the lock"),
            (Code::PolicyMissing, _) => {
                let is_built_in = |id: &[u8]| uuid(id).is_some_and(|id| id <= 2);
                let [policies, roles] = ["Policies", "Roles"].map(|field| {
                    self.links(field, |id| {
                        Some(id)
                            .filter(|id| is_built_in(id) || self.context.link_targets.contains(&folded(id)))
                    })
                });
                self.set(&[(&["Policies"], &policies), (&["Roles"], &roles)], false, "removed the link")
            }
            _ => None,
        }
    }
}

pub(super) fn mend(code: Code, entry: &Entry<'_>, context: &Context, target: Release) -> Fix {
    let (record, arena) = (entry.record, Bump::new());
    let unflagged = RecordType::from(record.type_byte() & 0x7f);
    let fix = match code {
        Code::FieldInvalid => mend_fields(entry.record_type(), record.body(), target),
        Code::TypeUnsupported
            if record.type_byte() > 0x7f && unflagged.is_restored_by(target) == Some(true) =>
        {
            Some(Fix {
                record: Some([&[unflagged.into()], record.body()].concat()),
                loses: false,
                action: "cleared the flag that only the raft log uses",
            })
        }
        Code::CaConfigBlank => {
            Some(Fix { loses: false, action: "dropped it, since it holds nothing", ..DROP })
        }
        Code::CoordinateMissing if matches!(entry.row, Row::Coordinates([_])) => {
            Some(Fix { loses: false, action: "dropped it, since it holds nothing", ..DROP })
        }
        _ => Value::read(&mut Cursor::new(record.body()), &arena)
            .ok()
            .and_then(|body| Mender { entry, body, context, arena: &arena }.mend(code)),
    };
    // A fix that changes nothing would be tried for ever.
    fix.filter(|fix| fix.record.as_deref() != Some(record.bytes())).unwrap_or(DROP)
}
