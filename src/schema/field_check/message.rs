//! Checks a protobuf message as Go's decoder does. That decoder skips a field of the wrong wire type.

use super::{CheckResult, expected};
use crate::{
    base::names::uuid,
    format::wire::{WireError, cursor::Cursor, protobuf, protobuf::WireValue},
    schema::messages::{Message, MessageShape, NumberedField},
};

const HIGHEST_FIELD_NUMBER: u64 = (1 << 29) - 1;

/// No message holds itself, so the descriptors bound the depth.
pub(crate) fn check_message(bytes: &[u8], message: Message) -> CheckResult {
    check_fields(bytes, &|number, bytes| match NumberedField::find(message, number) {
        Some(field) => check_value(bytes, field.kind).map_err(|flaw| flaw.inside(field.name.as_bytes())),
        None => Ok(()),
    })
}

fn check_fields(bytes: &[u8], check_bytes: &dyn Fn(u64, &[u8]) -> CheckResult) -> CheckResult {
    for field in protobuf::fields(bytes) {
        let (number, value) = field.map_err(|error| WireError { at: 0, ..error })?;
        if number > HIGHEST_FIELD_NUMBER {
            return expected("a protobuf message", 0);
        }
        if let WireValue::Bytes(bytes) = value {
            check_bytes(number, bytes)?;
        }
    }
    Ok(())
}

fn check_value(bytes: &[u8], kind: MessageShape) -> CheckResult {
    match kind {
        MessageShape::Text | MessageShape::Texts | MessageShape::Uuid | MessageShape::SecretText => {
            match str::from_utf8(bytes) {
                Ok(_) => Ok(()),
                Err(_) => expected("text in UTF-8", 0),
            }
        }
        MessageShape::Message(inner) | MessageShape::Messages(inner) => check_message(bytes, inner),
        MessageShape::Time => check_message(bytes, &[]),
        MessageShape::Map(item) => {
            check_fields(bytes, &|number, bytes| check_value(bytes, item.in_map_entry(number)))
        }
        MessageShape::SecretBytes | MessageShape::Number | MessageShape::Enum(_) => Ok(()),
    }
}

/// An ID that is no UUID may have taken in the fields after it, or be one of them with a damaged number.
pub(crate) fn has_plausible_ids(body: &[u8], message: Message) -> bool {
    let bytes = Cursor::new(body).text().unwrap_or_default();
    protobuf::fields(bytes).flatten().all(|(number, value)| {
        match (MessageShape::of(message, number), value) {
            (MessageShape::Uuid, WireValue::Bytes(id)) => uuid(id).is_some(),
            _ => true,
        }
    })
}
