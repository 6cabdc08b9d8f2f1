//! Takes from a state what ties it to its cluster: its peers, the datacenter's name, the CA and the tokens.

use bstr::ByteSlice;
use bumpalo::Bump;

use crate::{
    base::{
        error::{Error, Result},
        text::Text,
        units::counted,
    },
    format::wire::{encode::Encode, value::Value},
    product::{
        consul::{
            entry::Entry,
            identity::Identity,
            state::{Analysis, Parts, Seen, State},
            tables::RecordType,
            views::row::Row,
        },
        mending::Change,
        request::NewIdentity,
    },
    rewrite::{copy::Rewrite, patch::Patch},
    schema::shape::Shape,
};

/// The token of a request that has none. It is no credential, and DNS may depend on its policies.
const ANONYMOUS_ACCESSOR: &[u8] = b"00000000-0000-0000-0000-000000000002";
/// While this index row exists, a server refuses to bootstrap ACLs.
const BOOTSTRAP_ROW: &[u8] = b"acl-token-bootstrap";
/// From 1.14, this key of the system metadata holds a token with every right.
const SERVERS_TOKEN: &[u8] = b"server-management-token";
const CA_ROWS: &[u8] = b"connect-ca-";

struct Stripper<'a> {
    wanted: &'a NewIdentity,
    /// The datacenter's old name and its new one.
    names: Option<(&'a [u8], &'a [u8])>,
    patch: Patch,
    changes: Vec<Change>,
    renamed: u64,
}

/// A copy in which each field that names the `old` datacenter names the `new` one.
fn renamed<'v>(
    value: Value<'v>,
    shape: Shape,
    is_name: bool,
    names: (&[u8], &'v [u8]),
    arena: &'v Bump,
) -> Value<'v> {
    match value {
        Value::Scalar(_) if is_name && value.bytes() == Some(names.0) => Value::raw(names.1),
        Value::Scalar(_) => value,
        Value::List(items) => Value::List(arena.alloc_slice_fill_iter(
            items.iter().map(|&item| renamed(item, shape.item(), is_name, names, arena)),
        )),
        Value::Map(pairs) => Value::Map(arena.alloc_slice_fill_iter(pairs.iter().map(|&(key, item)| {
            let field = key.bytes().unwrap_or_default();
            let is_name = !shape.has_user_keys() && matches!(field, b"Datacenter" | b"Datacenters");
            (key, renamed(item, shape.under(field), is_name, names, arena))
        }))),
    }
}

fn is_of_ca(entry: &Entry<'_>) -> bool {
    match entry.row {
        Row::Index(row) => row.key.starts_with(CA_ROWS),
        _ => matches!(
            entry.record_type(),
            RecordType::CA_ROOT | RecordType::CA_PROVIDER | RecordType::CA_CONFIG
        ),
    }
}

/// Whether it lets a cluster speak as the old one to its peers, or comes from one of them.
fn is_of_peering(entry: &Entry<'_>) -> bool {
    matches!(entry.record_type(), RecordType::PEERING | RecordType::PEERING_SECRET | RecordType::TRUST_BUNDLE)
        || !Identity::of(entry).scope.peer.is_empty()
}

fn holds_gateway_key(entry: &Entry<'_>) -> bool {
    matches!(entry.row, Row::ConfigEntry(config) if config.kind == b"inline-certificate")
}

/// Whether it is a token, gives one out, or keeps the first one from being made.
fn grants_access(entry: &Entry<'_>) -> bool {
    match (entry.row, entry.record_type()) {
        (Row::Token(token), _) => token.accessor != ANONYMOUS_ACCESSOR,
        (Row::Index(row), _) => row.key == BOOTSTRAP_ROW,
        (_, RecordType::SYSTEM_METADATA) => entry.record.body().contains_str(SERVERS_TOKEN),
        (_, RecordType::LEGACY_ACL | RecordType::ACL_BOOTSTRAP) => true,
        (_, RecordType::AUTH_METHOD | RecordType::BINDING_RULE) => true,
        _ => false,
    }
}

impl Stripper<'_> {
    fn reason_to_drop(&self, entry: &Entry<'_>) -> Option<&'static str> {
        let is_copy = !self.wanted.replaces_old;
        if is_copy && is_of_peering(entry) {
            Some("dropped, so that the copy does not dial the original's peers")
        } else if is_copy && holds_gateway_key(entry) {
            Some("dropped, since it holds the original's private key")
        } else if self.wanted.has_fresh_ca && is_of_ca(entry) {
            Some("dropped, so that the new servers make their own CA")
        } else if self.wanted.drops_tokens && grants_access(entry) {
            Some("dropped, so that ACLs can be bootstrapped again")
        } else if (is_copy || self.names.is_some()) && entry.record_type() == RecordType::FEDERATION {
            Some("dropped, since it leads to the old datacenters' gateways")
        } else {
            None
        }
    }

    fn note(&mut self, entry: &Entry<'_>, action: &'static str) {
        let (record, what) = (Some(entry.record.ordinal()), Identity::of(entry).describe(entry));
        self.changes.push(Change { code: None, record, what, action, loses: true });
    }

    /// The record under the datacenter's new name, if it has the old one.
    fn renamed_record(&self, entry: &Entry<'_>) -> Option<Vec<u8>> {
        let names = self.names.filter(|(old, _)| entry.record.body().contains_str(old))?;
        let arena = Bump::new();
        let old = entry.fields(&arena);
        let new = renamed(old, entry.shape(), false, names, &arena).encoded();
        match entry.row {
            _ if new == old.encoded() => None,
            Row::ConfigEntry(config) => config.record_with(&new),
            _ => Some([vec![entry.record.type_byte()], new].concat()),
        }
    }
}

/// A prepared query may run with a token of its own.
fn holds_token(entry: &Entry<'_>) -> bool {
    entry.record_type() == RecordType::QUERY && !entry.fields(&Bump::new()).text("Token").is_empty()
}

impl Analysis for Stripper<'_> {
    fn parts(&self) -> Parts {
        Parts::default()
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, _: &State) {
        let (entry, ordinal) = (seen.entry, seen.entry.record.ordinal());
        // A record that the repair has added has no ordinal by which to change it.
        if ordinal == 0 {
            return;
        }
        if let Some(action) = self.reason_to_drop(entry) {
            self.patch.drop_record(ordinal);
            return self.note(entry, action);
        }
        if let Some(record) = self.renamed_record(entry) {
            self.patch.replace(ordinal, vec![record]);
            self.renamed += 1;
        }
        if self.wanted.drops_tokens && holds_token(entry) {
            self.patch.set(ordinal, &["Token"], &"");
            self.note(entry, "dropped its token");
        }
    }
}

/// The patch that gives a rewrite's result the `wanted` identity. `datacenter` is its present name.
pub(super) fn strip(
    rewrite: &Rewrite<'_>,
    wanted: &NewIdentity,
    datacenter: Option<&Text>,
) -> Result<(Patch, Vec<Change>)> {
    let names = match (datacenter, &wanted.datacenter) {
        (_, None) => None,
        (Some(old), Some(new)) => Some((old.0.as_slice(), new.as_bytes())),
        (None, Some(_)) => {
            return Err(Error::invalid(
                "no server in this snapshot's catalog says what the datacenter is called",
            )
            .hint("Nothing was written. Rename it in a snapshot that still has its servers."));
        }
    };
    let mut stripper = Stripper { wanted, names, patch: Patch::default(), changes: Vec::new(), renamed: 0 };
    rewrite.preview(&mut stripper)?;
    if let (Some(old), Some(new)) = (datacenter, &wanted.datacenter) {
        let what = format!("datacenter {old}, now {new}, in {}", counted(stripper.renamed, "record"));
        stripper.changes.push(Change { code: None, record: None, what, action: "renamed", loses: false });
    }
    Ok((stripper.patch, stripper.changes))
}
