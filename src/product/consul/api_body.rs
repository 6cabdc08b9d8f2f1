//! A record as the body of the request that makes it again.

use base64::{Engine, prelude::BASE64_STANDARD};
use bumpalo::Bump;
use serde_json::Value as Json;

use super::{
    entry::Entry,
    fields::present,
    tables::{
        RecordType,
        config_kinds::{ConfigKind, UNKNOWN_KIND},
        descriptor::Body,
    },
};
use crate::{
    base::error::{Error, Result},
    schema::{present::Disclosure, shape::Shape},
};

/// A server checks an entry against those that it has, so they must come in this order. Others follow.
const KINDS_IN_ORDER: [&str; 8] = [
    "mesh",
    "jwt-provider",
    "sameness-group",
    "proxy-defaults",
    "service-defaults",
    "service-resolver",
    "service-splitter",
    "service-router",
];

/// Leaves out the fields that are derived or unset, so that a version which lacks such a field takes the body
/// too. Where users choose the keys, every key stays.
fn tidy(value: &mut Json, shape: Shape) {
    match value {
        Json::Array(items) => {
            for item in items {
                tidy(item, shape.item());
            }
        }
        Json::Object(fields) => {
            if !shape.has_user_keys() {
                let is_derived =
                    |key: &str| shape.field(key.as_bytes()).is_some_and(|field| field.is_derived);
                fields.retain(|key, value| !is_derived(key) && !value.is_null() && *value != "");
            }
            for (key, value) in fields {
                tidy(value, shape.under(key.as_bytes()));
            }
        }
        _ => {}
    }
}

/// Spells an answer of the API as a snapshot does. The API has some names in lower case, and bytes in base64.
fn respell(value: &mut Json, shape: Shape) {
    match value {
        Json::Array(items) => {
            for item in items {
                respell(item, shape.item());
            }
        }
        Json::Object(fields) => {
            for (key, mut value) in std::mem::take(fields) {
                let field = shape.fields().iter().find(|field| field.name.eq_ignore_ascii_case(&key));
                let name = field.map_or(key, |field| field.name.into());
                respell(&mut value, shape.under(name.as_bytes()));
                fields.insert(name, value);
            }
        }
        Json::String(text) if matches!(shape, Shape::Blob) => {
            if let Ok(bytes) = BASE64_STANDARD.decode(&text) {
                *text = String::from_utf8_lossy(&bytes).into();
            }
        }
        _ => {}
    }
}

/// The shape of a thing as a snapshot or the API shows it. A config entry's depends on its kind.
pub(crate) fn shape_of(record_type: RecordType, json: &Json) -> Shape {
    match record_type.body() {
        Body::Msgpack { shape, .. } => shape,
        _ => {
            let kind = ConfigKind::named(json["Kind"].as_str().unwrap_or_default().as_bytes());
            kind.map_or(UNKNOWN_KIND, |kind| kind.shape)
        }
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

/// Whether a server writes a status into the entries of a kind, and so moves their indexes by itself.
pub(crate) fn has_status(kind: &[u8]) -> bool {
    ConfigKind::named(kind).is_some_and(|kind| kind.shape.field(b"Status").is_some())
}

/// Makes the body of a request from a thing as the API shows it.
pub(crate) fn from_answer(record_type: RecordType, mut json: Json) -> Json {
    let shape = shape_of(record_type, &json);
    respell(&mut json, shape);
    tidy(&mut json, shape);
    json
}

/// A config entry's body as `consul config write` takes it. That command puts bytes into base64, and a server
/// stores that text as it comes.
pub(crate) fn for_config_write(mut body: Json) -> Json {
    let shape = shape_of(RecordType::CONFIG_ENTRY, &body);
    respell(&mut body, shape);
    body
}

pub(crate) fn body(entry: &Entry<'_>) -> Result<Json> {
    let arena = Bump::new();
    let record_type = entry.record_type();
    let json = present(record_type, entry.record.body(), Disclosure::Everything, &arena)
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
    let shape = shape_of(record_type, &json);
    tidy(&mut json, shape);
    Ok(json)
}
