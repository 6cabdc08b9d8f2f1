//! The fixes that look at one record.

use bumpalo::Bump;
use foldhash::HashSet;

use super::{adapt, intentions};
use crate::{
    base::{
        finding::Finding,
        mend::Mend,
        names::{folded, uuid, uuid_text},
        release::Release,
    },
    format::wire::{
        cursor::Cursor,
        encode::{Encode, Encoded, Fields, Nil, set_field},
        value::Value,
    },
    product::consul::{
        entry::Entry,
        fields,
        identity::derived_uuid,
        meaning::{GLOBAL_MANAGEMENT, INTENTIONS_KIND},
        rules::{
            records::LOG_FLAG,
            registrations::{is_federation_mark, meta_pair_fault},
        },
        state::{
            Analysis, Parts, Seen, State,
            virtual_ips::{address_at, stored, tagged_address},
        },
        tables::{RecordType, Reference, ReferenceForm},
        versions::HAS_WAN_FEDERATION,
        views::{register::Register, row::Row, token::TokenView},
    },
    schema::field_check::convert::convert_values,
};

const ANONYMOUS_ACCESSOR: u128 = 2;

pub(super) struct Mended {
    /// The whole records that take its place. With none, it is dropped.
    pub records: Vec<Vec<u8>>,
    pub loses: bool,
    /// What is done, for people.
    pub action: &'static str,
}

/// The IDs of sessions that are no UUIDs.
#[derive(Default)]
pub(super) struct OddSessions(HashSet<Vec<u8>>);

impl Analysis for OddSessions {
    fn parts(&self) -> Parts {
        Parts::default()
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, _: &State) {
        if let Row::Session(session) = seen.entry.row
            && uuid(session.id).is_none()
        {
            self.0.insert(session.id.into());
        }
    }
}

fn convert_fields(record_type: RecordType, body: &[u8], target: Release) -> Option<Mended> {
    if record_type.has_nested_body() {
        return None;
    }
    let (body, loses) = convert_values(body, |body| {
        fields::check(record_type, body).err().filter(|flaw| flaw.fatal_on.contains(&target.version))
    })?;
    let action = if loses { "emptied the field" } else { "wrote the value in the form that Consul reads" };
    Some(Mended { records: vec![[&[record_type.into()], &body[..]].concat()], loses, action })
}

pub(super) fn dropped(entry: &Entry<'_>) -> Mended {
    let action = match entry.row {
        Row::ConfigEntry(config) if config.kind == INTENTIONS_KIND => {
            "dropped; these intentions no longer allow or deny anything"
        }
        _ => entry.record_type().descriptor().map_or("dropped", |descriptor| descriptor.loss),
    };
    Mended { records: Vec::new(), loses: true, action }
}

/// A record whose fields are set one by one. Every other byte of it stays.
struct RecordEditor<'a> {
    entry: &'a Entry<'a>,
    /// The record's body, as it was.
    body: Value<'a>,
    edited: Vec<u8>,
    target: Release,
    arena: &'a Bump,
}

impl<'a> RecordEditor<'a> {
    fn new(entry: &'a Entry<'a>, target: Release, arena: &'a Bump) -> Option<Self> {
        let body = Value::read(&mut Cursor::new(entry.record.body()), arena).ok()?;
        Some(Self { entry, body, edited: entry.record.body().to_vec(), target, arena })
    }

    fn set(&mut self, path: &[&str], value: &dyn Encode) -> Option<()> {
        self.edited = set_field(&self.edited, path, &value.encoded()).ok()?;
        Some(())
    }

    fn references(&self) -> &'static [Reference] {
        self.entry.record_type().descriptor().map_or(&[], |descriptor| descriptor.references)
    }

    /// Gives each link in a field the ID that `new_id` returns, and removes it if that returns none.
    fn relink(&mut self, field: &str, new_id: impl Fn(&'a [u8]) -> Option<&'a [u8]>) -> Option<()> {
        let (old, mut links) = (self.body.get(field).items(), Vec::new());
        for link in old {
            if let Some(id) = new_id(link.text("ID")) {
                links.push(link.with("ID", Value::raw(id), self.arena));
            }
        }
        if links == old {
            return Some(());
        }
        self.set(&[field], &if links.is_empty() { Value::NIL } else { Value::List(&links) })
    }

    fn unlink(&mut self, findings: &[&Finding]) -> Option<&'static str> {
        let mut missing = HashSet::default();
        for finding in findings {
            if let Some(Mend::Unlink(target, id)) = finding.mend() {
                missing.insert((RecordType(*target), folded(&id.0)));
            }
        }
        for reference in self.references().iter().filter(|reference| reference.form == ReferenceForm::Links) {
            self.relink(reference.field, |id| {
                Some(id).filter(|id| !missing.contains(&(reference.target, folded(id))))
            })?;
        }
        Some("removed the link")
    }

    fn retag(&mut self, findings: &[&Finding]) -> Option<&'static str> {
        for finding in findings {
            if let Some(Mend::RetagVirtualIp(tag, offset)) = finding.mend() {
                self.set(&tagged_address(tag), &address_at(*offset).to_string())?;
            }
        }
        Some("gave it the service's new virtual IP")
    }

    /// Every mention of one odd ID gets the same UUID, so what referred to it still does.
    fn derive_uuids(&mut self, odd_sessions: &OddSessions) -> Option<&'static str> {
        let arena = self.arena;
        let as_uuid = |id: &'a [u8]| -> &'a [u8] {
            if uuid(id).is_some() { id } else { arena.alloc_slice_copy(derived_uuid(id).as_bytes()) }
        };
        let mut action = "replaced it with a UUID made from it";
        for Reference { field, form, .. } in self.references() {
            let id = self.body.text(field);
            match form {
                ReferenceForm::Links => self.relink(field, |id| (!id.is_empty()).then(|| as_uuid(id)))?,
                ReferenceForm::Id if id.is_empty() || uuid(id).is_some() => {}
                ReferenceForm::Id if odd_sessions.0.contains(id) => self.set(&[field], &as_uuid(id))?,
                ReferenceForm::Id => {
                    self.set(&[field], &"")?;
                    action = "released it from a session that does not exist";
                }
                ReferenceForm::Name => {}
            }
        }
        match self.entry.row {
            Row::Kv(_) => {}
            Row::Token(token) if token.accessor.is_empty() => {}
            Row::Token(token) => self.set(&["AccessorID"], &as_uuid(token.accessor))?,
            _ => self.set(&["ID"], &as_uuid(self.body.text("ID")))?,
        }
        Some(action)
    }

    /// A server before 1.15 does the same to a token from before 1.4.
    fn upgrade_token(&mut self, token: &TokenView<'_>) -> Option<&'static str> {
        let is_anonymous = token.secret == b"anonymous";
        let accessor = if is_anonymous { uuid_text(ANONYMOUS_ACCESSOR) } else { derived_uuid(token.secret) };
        self.set(&["AccessorID"], &accessor)?;
        self.set(&["Hash"], &Nil)?;
        let grants = ["Policies", "Roles", "ServiceIdentities", "NodeIdentities"];
        let has_grants = grants.iter().any(|field| !self.body.get(field).items().is_empty());
        if has_grants || self.body.text("Type") != b"management" {
            return Some("gave it an accessor");
        }
        let link = Fields(&[("ID", &uuid_text(GLOBAL_MANAGEMENT)), ("Name", &"global-management")]).encoded();
        self.set(&["Policies"], &vec![Encoded(link)])?;
        self.set(&["Type"], &"")?;
        Some("gave it an accessor and the global-management policy")
    }

    fn use_name_as_id(&mut self, register: &Register<'_>) -> Option<&'static str> {
        let (path, name) = match register.service {
            Some(service) => (["Service", "ID"], service.name),
            None => (["Check", "CheckID"], self.body.get("Check").text("Name")),
        };
        if name.is_empty() {
            return None;
        }
        self.set(&path, &name)?;
        Some("took its name for its ID, as Consul does")
    }

    fn drop_invalid_meta(&mut self, register: &Register<'_>) -> Option<&'static str> {
        let (kind, mut kept) = (register.service?.kind, Vec::new());
        for &(key, value) in self.body.get("Service").get("Meta").pairs() {
            let (name, text) = (key.bytes()?, value.bytes().unwrap_or_default());
            let is_too_new =
                is_federation_mark(kind, name) && !HAS_WAN_FEDERATION.contains(&self.target.version);
            if !is_too_new && meta_pair_fault(kind, kept.len(), name, text).is_none() {
                kept.push((key, value));
            }
        }
        self.set(&["Service", "Meta"], &Value::Map(&kept))?;
        Some("dropped the pairs that Consul refuses")
    }

    /// Returns what it has done, or `None` if the mend doesn't work on this record.
    fn edit(
        &mut self,
        mend: &Mend,
        findings: &[&Finding],
        odd_sessions: &OddSessions,
    ) -> Option<&'static str> {
        match (mend, self.entry.row) {
            (Mend::DeriveUuids, _) => self.derive_uuids(odd_sessions),
            (Mend::Unlink(..), _) => self.unlink(findings),
            (Mend::UseNameAsId, Row::Register(register)) => self.use_name_as_id(register),
            (Mend::DropInvalidMeta, Row::Register(register)) => self.drop_invalid_meta(register),
            (Mend::DeriveAccessor, Row::Token(token)) => self.upgrade_token(token),
            (Mend::SetCaProviderId(id), _) => {
                self.set(&["ID"], id)?;
                Some("stored it under the ID that the target looks for")
            }
            (Mend::MoveVirtualIp(offset), _) => {
                self.set(&["IP"], &&stored(*offset)[..])?;
                Some("moved it past the addresses that are in use")
            }
            (Mend::RetagVirtualIp(..), _) => self.retag(findings),
            (Mend::UseIdAsName, _) => {
                self.set(&["Name"], &self.body.text("ID"))?;
                Some("took its ID for its name")
            }
            (Mend::RespellCheckNode, Row::Register(register)) => {
                self.set(&["Check", "Node"], &register.node.name)?;
                Some("gave the check its node's spelling")
            }
            (Mend::CopyNodePeer, Row::Register(register)) => {
                let part = if register.service.is_some() { "Service" } else { "Check" };
                self.set(&[part, "PeerName"], &register.node.scope.peer)?;
                Some("gave it its node's peer")
            }
            (Mend::SetLongestTtl, _) => {
                self.set(&["TTL"], &"24h")?;
                Some("gave it the longest TTL that Consul allows")
            }
            (Mend::ReleaseLock, _) => {
                self.set(&["Session"], &"")?;
                Some("released the lock")
            }
            _ => None,
        }
    }
}

fn edit(
    mend: &Mend,
    findings: &[&Finding],
    entry: &Entry<'_>,
    odd_sessions: &OddSessions,
    target: Release,
) -> Option<Mended> {
    let arena = Bump::new();
    let mut editor = RecordEditor::new(entry, target, &arena)?;
    let action = editor.edit(mend, findings, odd_sessions)?;
    let loses = matches!(mend, Mend::DropInvalidMeta | Mend::SetLongestTtl);
    Some(Mended { records: vec![[&[entry.record.type_byte()], &editor.edited[..]].concat()], loses, action })
}

/// Dropping intentions would allow what they deny, so they are kept wherever the target has any.
fn drop_or_translate(entry: &Entry<'_>, target: Release) -> Option<Mended> {
    match entry.row {
        Row::ConfigEntry(config)
            if config.kind == INTENTIONS_KIND
                && RecordType::INTENTION.is_restored_by(target) == Some(true) =>
        {
            intentions::to_legacy_records(config)
        }
        _ => Some(dropped(entry)),
    }
}

/// Mends a record's findings of one code. A record that stops a restore is dropped if its mend doesn't
/// work. Any other is left as it is, and the answer is `None`.
pub(super) fn mend(
    findings: &[&Finding],
    entry: &Entry<'_>,
    odd_sessions: &OddSessions,
    target: Release,
) -> Option<Mended> {
    let (first, record) = (findings.first()?, entry.record);
    let mended = match first.mend()? {
        Mend::Drop | Mend::DropType(_) | Mend::DropCa => Some(dropped(entry)),
        Mend::DropConfigKind(_) => drop_or_translate(entry, target),
        Mend::RenameFields | Mend::AdaptRules => adapt::adapt(entry, target),
        Mend::TranslateVirtualIp => adapt::translate_virtual_ip(entry),
        Mend::DropEmpty => {
            Some(Mended { records: Vec::new(), loses: false, action: "dropped it, since it holds nothing" })
        }
        Mend::ConvertFields => convert_fields(entry.record_type(), record.body(), target),
        Mend::ClearLogFlag(byte) => Some(Mended {
            records: vec![[&[byte & !LOG_FLAG], record.body()].concat()],
            loses: false,
            action: "cleared the flag that only the raft log uses",
        }),
        other => edit(other, findings, entry, odd_sessions, target),
    };
    // A fix that changes nothing would be tried for ever.
    let mended = mended.filter(|mended| mended.records != [record.bytes()]);
    mended.or_else(|| first.is_error().then(|| dropped(entry)))
}
