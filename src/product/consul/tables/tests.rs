//! What must hold for every one of Consul's descriptors.

use bumpalo::Bump;
use serde_json::{Value as Json, json};

use super::{Body, RecordType, config_kinds::ConfigKind};
use crate::{
    format::wire::{encode::Encode, value::Value},
    product::{
        any::AnyProduct,
        consul::api_body::from_answer,
        marker::{assert_command_is_masked, assert_record_is_masked},
    },
    schema::{
        present::message_value,
        sample::{encoded, sample, sample_message},
        secrets::Secrets,
        shape::Shape,
    },
};

/// The shape of each type that is msgpack, and of each kind of config entry.
fn all_shapes() -> Vec<(RecordType, Option<&'static str>, Shape)> {
    let mut shapes: Vec<_> =
        ConfigKind::all().map(|kind| (RecordType::CONFIG_ENTRY, Some(kind.name), kind.shape)).collect();
    for record_type in RecordType::all() {
        if let Body::Msgpack { shape, .. } = record_type.body() {
            shapes.push((record_type, None, shape));
        }
    }
    shapes
}

#[test]
fn no_secret_field_shows_in_a_record_or_a_command() {
    let mut with_secrets = Vec::new();
    for (record_type, kind, shape) in all_shapes() {
        let value = sample(shape, &["name"]);
        let (record, command) = match kind {
            Some(kind) => {
                // This one kind is encoded once more.
                let entry = if kind == "proxy-defaults" {
                    encoded(&value).as_slice().encoded()
                } else {
                    encoded(&value)
                };
                let nested = [&encoded(&json!(kind))[..], b"\x81\xa5Entry", &entry].concat();
                (nested.as_slice().encoded(), nested.as_slice().encoded())
            }
            // A request holds such a thing under a name of its own.
            None if record_type == RecordType::SESSION => {
                (encoded(&value), encoded(&json!({"Session": value})))
            }
            None => (encoded(&value), encoded(&json!({"Things": [value]}))),
        };
        let has_secret =
            assert_record_is_masked(AnyProduct::Consul, &[&[record_type.0], &record[..]].concat());
        let command = [&[record_type.0], &command[..]].concat();
        if record_type.is_applied_by("1.22.0".parse().unwrap()) == Some(true)
            || record_type == RecordType::LEGACY_ACL
        {
            assert_eq!(assert_command_is_masked(AnyProduct::Consul, &command), has_secret, "{record_type}");
        }
        with_secrets.extend(has_secret.then_some(record_type));
    }
    for record_type in [RecordType::KV, RecordType::TOKEN, RecordType::CA_ROOT, RecordType::CONFIG_ENTRY] {
        assert!(with_secrets.contains(&record_type), "{record_type}");
    }
}

#[test]
fn no_secret_field_shows_in_a_message() {
    let mut secrets = 0;
    for record_type in RecordType::all() {
        if let Body::Protobuf(message) = record_type.body() {
            let record = [vec![record_type.0], sample_message(message).as_slice().encoded()].concat();
            secrets += u32::from(assert_record_is_masked(AnyProduct::Consul, &record));
        }
        if let Some(message) = record_type.command_message() {
            let command = [vec![record_type.0], sample_message(message)].concat();
            secrets += u32::from(assert_command_is_masked(AnyProduct::Consul, &command));
        }
    }
    assert!(secrets >= 2, "peerings have secrets in a snapshot and in the log");
}

/// Asserts that each map with the key `canary` in `stored` is in `body` too, with all its keys. Returns their
/// number.
fn assert_keeps_user_maps(stored: &mut Json, body: &Json, path: &str) -> usize {
    match stored {
        Json::Object(map) if map.contains_key("canary") => {
            assert_eq!(Some(map.len()), body.as_object().map(|kept| kept.len()), "{path}");
            1 + assert_keeps_user_maps(&mut map["Hash"], &body["Hash"], path)
        }
        Json::Object(fields) => {
            let kept = fields.iter_mut().filter(|(name, _)| body.get(name).is_some());
            kept.map(|(name, value)| assert_keeps_user_maps(value, &body[name], &format!("{path}.{name}")))
                .sum()
        }
        Json::Array(items) => {
            items.first_mut().map_or(0, |item| assert_keeps_user_maps(item, &body[0], path))
        }
        _ => 0,
    }
}

fn empty_each_canary(value: &mut Json) {
    match value {
        Json::Object(map) => {
            for (key, inner) in map {
                if key == "canary" { *inner = json!("") } else { empty_each_canary(inner) }
            }
        }
        Json::Array(items) => items.iter_mut().for_each(empty_each_canary),
        _ => {}
    }
}

/// `undo` and `export` make every request with [`from_answer`].
#[test]
fn a_request_keeps_every_key_that_a_user_chose() {
    let mut maps = 0;
    for (record_type, kind, shape) in all_shapes() {
        let mut stored = sample(shape, &["Hash", "CreateIndex", "ModifyIndex", "ID", "Status", "canary"]);
        empty_each_canary(&mut stored);
        if let Some(kind) = kind {
            stored["Kind"] = kind.into();
        }
        let body = from_answer(record_type, stored.clone());
        maps += assert_keeps_user_maps(&mut stored, &body, &format!("{record_type} {kind:?}"));
    }
    assert!(maps > 50, "{maps}");
}

#[test]
fn a_resource_has_names_maps_and_times_but_no_data() {
    // ID{Name: "a"}, Status{"s": {UpdatedAt: 60 s}}, Data{Value: "pw"}, and an unknown field 9.
    let bytes = b"\x0a\x03\x12\x01a\x32\x09\x0a\x01s\x12\x04\x1a\x02\x08\x3c\x3a\x04\x12\x02pw\x4a\x01x";
    let arena = Bump::new();
    let Body::Protobuf(message) = RecordType::RESOURCE.body() else { panic!("no message") };
    let resource = message_value(bytes, message, Secrets::Masked, &arena).unwrap();
    assert_eq!(resource.get("ID").get("Name"), Value::raw(b"a"));
    assert_eq!(resource.get("Status").get("s").get("UpdatedAt"), Value::raw(b"1970-01-01T00:01:00Z"));
    assert_eq!(resource.get("Data").get("Value"), Value::raw(b"<masked>"));
    assert_eq!(resource.get("9"), Value::raw(b"<masked>"));
}
