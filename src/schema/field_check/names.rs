//! Tells a field that a newer version has added from a name that was damaged.

use crate::{
    format::wire::cursor::Cursor,
    schema::{field_names::Vocabulary, shape::Field},
};

const LONGEST_NAME: usize = 35;

/// Whether Go could have a field of this name. An ID or a PEM block has no such form.
pub(crate) fn is_field_like(key: &[u8]) -> bool {
    key.first().is_some_and(u8::is_ascii_uppercase)
        && key.len() <= LONGEST_NAME
        && key.iter().all(u8::is_ascii_alphanumeric)
}

fn differ_in_one_byte(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && a.iter().zip(b).filter(|(a, b)| a != b).count() == 1
}

/// Whether field names look damaged. This is for the encoded pairs of a struct that has an unknown field.
///
/// A server writes even the empty fields. So an unknown name beside a missing one is suspect: it may be
/// that name with a flipped bit, or a field of the type that the record had before its first byte changed.
#[cold]
pub(super) fn look_damaged(fields: &[Field], pairs: &[u8], known: &Vocabulary) -> bool {
    let mut missing: Vec<&Field> = fields.iter().collect();
    let mut unknown = Vec::new();
    let mut cursor = Cursor::new(pairs);
    while let (Ok(key), Ok(_)) = (cursor.key(), cursor.jump()) {
        if fields.iter().any(|field| field.name.as_bytes() == key) {
            missing.retain(|field| field.name.as_bytes() != key);
        } else if is_field_like(key) {
            unknown.push(key);
        } else {
            return true;
        }
    }
    let is_misspelled =
        |key: &&[u8]| missing.iter().any(|field| differ_in_one_byte(key, field.name.as_bytes()));
    let lacks_own_field =
        missing.iter().any(|field| field.known_to.is_everyone() && !field.known_to.is_harmless);
    // Most config entries have a `Kind`, so a program that writes one gives it to the others too.
    let is_of_another_type = |key: &&[u8]| known.knows(key) && *key != b"Kind";
    unknown.iter().any(is_misspelled) || lacks_own_field && unknown.iter().any(is_of_another_type)
}
