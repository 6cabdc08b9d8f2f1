//! Values that fill every field of a shape, for the tests that must hold for all descriptors.

use serde_json::{Value as Json, json};

use super::{
    messages::{Message, MessageShape},
    shape::Shape,
};

/// The text of every secret field. It sounds like no credential, so only its place gives it away.
pub(crate) const HIDDEN: &str = "zebra";

/// The text of every other field.
pub(crate) const SHOWN: &str = "plain";

/// A struct can hold itself, so a sample ends at this depth.
const MAX_DEPTH: usize = 12;

/// A value with [`HIDDEN`] in each secret field, and each of `user_keys` in each map whose keys users choose.
pub(crate) fn sample(shape: Shape, user_keys: &[&str]) -> Json {
    fill(shape, SHOWN, user_keys, 0)
}

fn fill(shape: Shape, text: &str, user_keys: &[&str], depth: usize) -> Json {
    let inner = |shape: Shape, text: &str| fill(shape, text, user_keys, depth + 1);
    let map_of = |value: Json| user_keys.iter().map(|key| (*key, value.clone())).collect();
    match shape {
        _ if depth > MAX_DEPTH => Json::Null,
        Shape::Text | Shape::Blob | Shape::Binary | Shape::Loose => json!(text),
        Shape::Uint | Shape::Uint32 | Shape::Bounded(..) | Shape::Int | Shape::Float | Shape::Float32 => {
            json!(1)
        }
        Shape::Bool => json!(true),
        Shape::Time | Shape::Ip | Shape::KeyedMap(..) => Json::Null,
        Shape::SessionId => json!(format!("00000000-0000-4000-8000-{HIDDEN}0000000")),
        Shape::List(item) | Shape::ListWithoutNil(item) => json!([inner(*item, text)]),
        Shape::Map(item) => map_of(inner(*item, text)),
        Shape::Labels => map_of(json!(text)),
        Shape::Free | Shape::Settings(_) => map_of(json!(HIDDEN)),
        Shape::Secret(secret) => inner(*secret, HIDDEN),
        Shape::Struct(fields) => fields.iter().map(|field| (field.name, inner(field.shape, text))).collect(),
    }
}

pub(crate) fn encoded(value: &Json) -> Vec<u8> {
    rmp_serde::to_vec(value).unwrap()
}

/// A protobuf message with [`HIDDEN`] in each secret field.
pub(crate) fn sample_message(message: Message) -> Vec<u8> {
    let mut bytes = Vec::new();
    for field in message {
        let content = match field.kind {
            MessageShape::SecretText | MessageShape::SecretBytes => HIDDEN.into(),
            MessageShape::Text | MessageShape::Texts => SHOWN.into(),
            MessageShape::Message(inner) | MessageShape::Messages(inner) => sample_message(inner),
            _ => continue,
        };
        // Both are varints, which may take two bytes even where one would do.
        for number in [field.number << 3 | 2, content.len() as u64] {
            bytes.extend([number as u8 | 0x80, (number >> 7) as u8]);
        }
        bytes.extend(content);
    }
    bytes
}
