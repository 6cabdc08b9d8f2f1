//! Walks the fields of a protobuf message without a schema.

use super::{Problem, WireError, WireResult};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WireValue<'a> {
    /// A varint, or a fixed-width number.
    Number(u64),
    Bytes(&'a [u8]),
}

/// Takes a varint off the front of `bytes`.
pub(crate) fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let length = bytes.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
    let digits = bytes.split_off(..length)?;
    Some(digits.iter().rev().fold(0, |sum, byte| sum << 7 | u64::from(byte & 0x7f)))
}

fn field<'a>(rest: &mut &'a [u8]) -> Option<(u64, WireValue<'a>)> {
    let tag = varint(rest)?;
    let fixed =
        |bytes: &[u8]| WireValue::Number(bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte)));
    let value = match tag & 7 {
        0 => WireValue::Number(varint(rest)?),
        1 => fixed(rest.split_off(..8)?),
        2 => {
            let length = usize::try_from(varint(rest)?).ok()?;
            WireValue::Bytes(rest.split_off(..length)?)
        }
        5 => fixed(rest.split_off(..4)?),
        _ => return None,
    };
    (tag >> 3 != 0).then_some((tag >> 3, value))
}

/// Each field's number and value. The iterator ends after an error.
pub(crate) fn fields(message: &[u8]) -> impl Iterator<Item = WireResult<(u64, WireValue<'_>)>> {
    let mut rest = message;
    std::iter::from_fn(move || {
        let at = message.len() - rest.len();
        (!rest.is_empty()).then(|| {
            field(&mut rest).ok_or_else(|| {
                rest = &[];
                WireError { problem: Problem::Expected("a protobuf message"), at }
            })
        })
    })
}

/// The bytes of a field, if the message has it.
pub(crate) fn bytes_of(message: &[u8], wanted: u64) -> Option<&[u8]> {
    fields(message).flatten().find_map(|field| match field {
        (number, WireValue::Bytes(bytes)) if number == wanted => Some(bytes),
        _ => None,
    })
}

/// Overwrites the start of some bytes so that they read as a message of any type: they become one field, with
/// a number that no message uses. One byte can't be a message, and stays as it is.
pub(crate) fn make_unknown_field(bytes: &mut [u8]) {
    match bytes {
        [] | [_] => {}
        [_, _] => bytes.copy_from_slice(&[15 << 3, 0]),
        [tag, rest @ ..] => {
            // This is field 2047. A length may have more digits than it needs.
            (*tag, rest[0]) = (0xfa, 0x7f);
            let digits = (rest.len() - 1).min(5);
            let length = rest.len() - 1 - digits;
            for (place, digit) in rest[1..=digits].iter_mut().enumerate() {
                *digit = (length >> (7 * place)) as u8 & 0x7f | if place + 1 < digits { 0x80 } else { 0 };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_examples_of_the_protobuf_manual() {
        let read: Vec<_> = fields(b"\x08\x96\x01\x12\x07testing").flatten().collect();
        assert_eq!(read, [(1, WireValue::Number(150)), (2, WireValue::Bytes(b"testing"))]);
    }

    #[test]
    fn bytes_of_any_length_become_one_field() {
        for length in (2..400).chain([70_000]) {
            let mut bytes = vec![0xff; length];
            make_unknown_field(&mut bytes);
            assert!(matches!(fields(&bytes).collect::<Vec<_>>()[..], [Ok(_)]), "{length}");
        }
    }

    #[test]
    fn stops_at_a_lying_length() {
        let read: Vec<_> = fields(b"\x12\xff\xff\xff\xff\x0fab").collect();
        assert!(matches!(read[..], [Err(_)]));
    }
}
