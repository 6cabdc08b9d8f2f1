//! Whether two request bodies say the same, although a snapshot and the API spell things differently.

use jiff::SignedDuration;
use serde_json::{Number, Value as Json};

use super::kind::UndoKind;
use crate::{commands::export::acl::LINK_FIELDS, product::consul::api_body, schema::shape::Shape};

fn remove(object: &mut Json, fields: &[&str]) {
    if let Some(object) = object.as_object_mut() {
        object.retain(|key, _| !fields.contains(&key.as_str()));
    }
}

/// What a write to this thing can change. An instance and a check repeat their node, and a check and a
/// link repeat names that belong to others.
fn own_part(kind: UndoKind, body: &Json) -> (Json, Shape) {
    let whole = api_body::shape_of(kind.record_type(), body);
    let (mut own, shape) = match kind {
        UndoKind::Instance => (body["Service"].clone(), whole.under(b"Service")),
        UndoKind::Check => (body["Check"].clone(), whole.under(b"Check")),
        _ => (body.clone(), whole),
    };
    match kind {
        UndoKind::Check => remove(&mut own, &["Node", "ServiceName", "ServiceTags"]),
        UndoKind::Token | UndoKind::Role => {
            remove(&mut own, &["ExpirationTime"]);
            for field in LINK_FIELDS {
                let Some(links) = own.get_mut(field).and_then(Json::as_array_mut) else { continue };
                for link in links.iter_mut() {
                    remove(link, &["Name"]);
                }
                links.sort_by_key(Json::to_string);
            }
        }
        _ => {}
    }
    (own, shape)
}

/// The API leaves most such values out, and a snapshot has them all.
fn is_unset(value: &Json, shape: Shape) -> bool {
    match value {
        Json::Null => true,
        Json::Bool(flag) => !flag,
        Json::Number(number) => number.as_f64() == Some(0.0),
        Json::String(text) => text.is_empty() || text == "0s",
        Json::Array(items) => items.is_empty(),
        Json::Object(fields) if shape.has_user_keys() => fields.is_empty(),
        Json::Object(fields) => {
            fields.iter().all(|(key, value)| is_unset(value, shape.under(key.as_bytes())))
        }
    }
}

/// Consul keeps the weights of splits in 32 bits.
fn is_same_number(a: &Number, b: &Number) -> bool {
    if !a.is_f64() && !b.is_f64() {
        return a == b;
    }
    a.as_f64().map(|a| a as f32) == b.as_f64().map(|b| b as f32)
}

fn is_same_duration(text: &str, nanoseconds: &Number) -> bool {
    text.parse::<SignedDuration>().is_ok_and(|duration| Some(duration.as_nanos()) == nanoseconds.as_i128())
}

fn is_same_value(a: &Json, b: &Json, shape: Shape) -> bool {
    match (a, b) {
        (Json::Null, other) | (other, Json::Null) => is_unset(other, shape),
        (Json::Number(a), Json::Number(b)) => is_same_number(a, b),
        (Json::String(text), Json::Number(number)) | (Json::Number(number), Json::String(text)) => {
            is_same_duration(text, number)
        }
        (Json::Array(a), Json::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same_value(a, b, shape.item()))
        }
        // In a map whose keys users choose, even a key with an empty value means something.
        (Json::Object(of_a), Json::Object(of_b)) if shape.has_user_keys() && !of_a.keys().eq(of_b.keys()) => {
            false
        }
        (Json::Object(of_a), Json::Object(of_b)) => {
            let only_of_b = of_b.keys().filter(|key| !of_a.contains_key(*key));
            of_a.keys()
                .chain(only_of_b)
                .all(|key| is_same_value(&a[key], &b[key], shape.under(key.as_bytes())))
        }
        _ => a == b,
    }
}

pub(crate) fn is_same(kind: UndoKind, a: &Json, b: &Json) -> bool {
    let ((a, shape), (b, _)) = (own_part(kind, a), own_part(kind, b));
    is_same_value(&a, &b, shape)
}

/// Whether two checks differ at most in their latest results.
pub(super) fn is_same_but_for_result(a: &Json, b: &Json) -> bool {
    let [(a, shape), (b, _)] = [a, b].map(|body| {
        let (mut check, shape) = own_part(UndoKind::Check, body);
        remove(&mut check, &["Output", "Status"]);
        (check, shape)
    });
    is_same_value(&a, &b, shape)
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeMap, fs::File};

    use bumpalo::Bump;
    use flate2::read::GzDecoder;
    use serde_json::json;

    use super::*;
    use crate::{
        Reader,
        format::scan::batch::Record,
        product::consul::entry::{Entry, FieldCheck},
    };

    #[test]
    fn each_record_is_the_same_as_what_consul_1_22_answers_for_it() {
        let packed = File::open("testdata/v1.22.0/rich.answers.json.gz").unwrap();
        let answers: BTreeMap<String, Vec<Json>> = serde_json::from_reader(GzDecoder::new(packed)).unwrap();
        let (mut reader, mut compared) = (Reader::open("testdata/v1.22.0/rich.snap").unwrap(), 0);
        while let Some(record) = reader.next_record().unwrap() {
            let (arena, bytes) = (Bump::new(), [&[record.type_byte()], record.body()].concat());
            let entry = Entry::read(Record::new(1, 0, &bytes), FieldCheck::Viewed, &arena);
            let Some(kind) = UndoKind::of(&entry) else { continue };
            let body = api_body::body(&entry).unwrap();
            let path = match kind {
                UndoKind::ConfigEntry => format!("config/{}", body["Kind"].as_str().unwrap()),
                _ => format!("acl/{}s", kind.noun().replace(' ', "-")),
            };
            let Some(answers) = answers.get(&path) else { continue };
            let mut shown =
                answers.iter().map(|answer| api_body::from_answer(kind.record_type(), answer.clone()));
            assert!(shown.any(|shown| is_same(kind, &body, &shown)), "{body}");
            compared += 1;
        }
        let records = answers.iter().filter(|(path, _)| !path.starts_with("catalog/"));
        assert_eq!(compared, records.map(|(_, answers)| answers.len()).sum::<usize>());
    }

    #[test]
    fn only_the_spelling_may_differ() {
        let stored = json!({
            "ConnectTimeout": 90_000_000_000_u64, "Weight": f64::from(33.33_f32), "Expose": {"Checks": false},
            "Meta": {"a": ""},
        });
        let shown = json!({"ConnectTimeout": "1m30s", "Weight": 33.33, "Meta": {"a": ""}});
        assert!(is_same(UndoKind::ConfigEntry, &stored, &shown));
        for (field, value) in [("ConnectTimeout", json!("1m")), ("Weight", json!(33.34)), ("Meta", json!({}))]
        {
            let mut other = shown.clone();
            other[field] = value;
            assert!(!is_same(UndoKind::ConfigEntry, &stored, &other), "{field}");
        }
    }
}
