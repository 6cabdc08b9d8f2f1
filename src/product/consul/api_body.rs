//! A record as the body of the request that makes it again.

use bumpalo::Bump;
use serde_json::Value as Json;

use super::{entry::Entry, tables::RecordType};
use crate::{
    base::error::{Error, Result},
    schema::present::{Disclosure, Presented},
};

/// Maps whose keys users choose. An empty value in one means something.
const FREE_MAPS: [&str; 9] =
    ["Add", "Arguments", "Config", "Header", "LegacyMeta", "Meta", "NodeMeta", "Set", "TaggedAddresses"];
/// What a server works out itself, and refuses or ignores in a request.
const DERIVED: [&str; 10] = [
    "CreateIndex",
    "Hash",
    "LegacyCreateTime",
    "LegacyID",
    "LegacyMeta",
    "LegacyUpdateTime",
    "LocallyRegisteredAsSidecar",
    "ModifyIndex",
    "Precedence",
    "SkipNodeUpdate",
];
/// A server checks an entry against those that it has, so they must come in this order. Others follow.
const KINDS_IN_ORDER: [&str; 5] =
    ["proxy-defaults", "service-defaults", "service-resolver", "service-splitter", "service-router"];

pub(crate) fn is_free_map(field: &str) -> bool {
    FREE_MAPS.contains(&field)
}

/// Leaves out what is derived or unset, so that a version which lacks such a field takes the body too.
fn tidy(value: &mut Json) {
    match value {
        Json::Array(items) => {
            for item in items {
                tidy(item);
            }
        }
        Json::Object(fields) => {
            fields.retain(|key, value| !DERIVED.contains(&key.as_str()) && !value.is_null() && *value != "");
            for (key, value) in fields {
                if !is_free_map(key) {
                    tidy(value);
                }
            }
        }
        _ => {}
    }
}

/// Entries of a lower rank must be written first.
pub(crate) fn config_rank(kind: &[u8]) -> usize {
    KINDS_IN_ORDER.iter().position(|known| known.as_bytes() == kind).unwrap_or(KINDS_IN_ORDER.len())
}

/// A server derives that kind from the others.
pub(crate) fn is_derived_kind(kind: &[u8]) -> bool {
    kind == b"bound-api-gateway"
}

/// The top-level fields that a server stores, and takes in no request that creates such a record.
fn stored_only(record_type: RecordType) -> &'static [&'static str] {
    match record_type {
        // With a datacenter, the request would be sent on to the one that the snapshot is from.
        RecordType::REGISTER => &["Datacenter", "Token"],
        RecordType::CONFIG_ENTRY => &["Status"],
        RecordType::TOKEN => &["AuthMethod", "AuthMethodNamespace", "CreateTime", "ExpirationTTL", "Type"],
        RecordType::POLICY => &["ID", "Syntax"],
        RecordType::ROLE | RecordType::BINDING_RULE | RecordType::QUERY => &["ID"],
        RecordType::INTENTION => &["CreatedAt", "ID", "UpdatedAt"],
        _ => &[],
    }
}

/// From a thing as a snapshot or the API shows it.
pub(crate) fn from_stored(record_type: RecordType, mut json: Json) -> Json {
    tidy(&mut json);
    if let Some(fields) = json.as_object_mut() {
        fields.retain(|key, _| !stored_only(record_type).contains(&key.as_str()));
    }
    json
}

pub(crate) fn body(entry: &Entry<'_>) -> Result<Json> {
    let arena = Bump::new();
    let record_type = entry.record_type();
    let json = Presented::new(record_type, entry.record.body(), Disclosure::Everything, &arena)
        .ok()
        .and_then(|shown| serde_json::to_value(shown).ok());
    let Some(mut json @ Json::Object(_)) = json else {
        return Err(Error::damaged("the record can't be decoded").at(entry.record.location()));
    };
    if record_type == RecordType::CONFIG_ENTRY {
        let mut fields = json["Entry"].as_object_mut().map(std::mem::take).unwrap_or_default();
        fields.insert("Kind".into(), json["Kind"].take());
        json = Json::Object(fields);
    }
    Ok(from_stored(record_type, json))
}
