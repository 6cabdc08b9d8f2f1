//! Converts the values that a server can't decode.

use super::{FIELD_NAME, Flaw, SHORT_TIME, SIGNED, TEXT, TIME, UNSIGNED};
use crate::format::wire::{
    Problem,
    cursor::{Cursor, Token},
    encode::{Encode, Nil},
    go,
};

/// The most values that are mended in one record before it is given up.
const MAX_CONVERTED: usize = 100;

/// The same value in a form that is expected, if there is one.
fn converted(found: Token<'_>, expected: &str) -> Option<Vec<u8>> {
    let time = |time: jiff::Timestamp| go::encode_time(time).as_slice().encoded();
    let text = |bytes: &[u8]| String::from_utf8(bytes.into()).ok();
    match (expected, found) {
        (TEXT | FIELD_NAME, Token::Bin(bytes)) => Some(bytes.encoded()),
        (TEXT | FIELD_NAME, Token::Uint(n)) => Some(n.to_string().encoded()),
        (UNSIGNED, Token::Raw(digits)) => Some(text(digits)?.parse::<u64>().ok()?.encoded()),
        (SIGNED, Token::Raw(digits)) => {
            Some(u64::try_from(text(digits)?.parse::<i64>().ok()?).ok()?.encoded())
        }
        (SHORT_TIME, Token::Raw(bytes) | Token::Bin(bytes)) => go::any_time(bytes).map(time),
        (TIME, Token::Ext([0xff, payload @ ..])) => go::short_time(payload).map(time),
        (TIME, Token::Raw(bytes)) => text(bytes)?.parse().ok().map(time),
        _ => None,
    }
}

/// Converts each value in which `first_flaw` finds one, or else empties it. Also says whether it emptied any.
pub(crate) fn convert_values(
    body: &[u8],
    first_flaw: impl Fn(&[u8]) -> Option<Box<Flaw>>,
) -> Option<(Vec<u8>, bool)> {
    let (mut body, mut loses) = (body.to_vec(), false);
    for _ in 0..MAX_CONVERTED {
        let Some(flaw) = first_flaw(&body) else { return Some((body, loses)) };
        let (Problem::Expected(expected), at @ 1..) = (flaw.error.problem, flaw.error.at) else {
            return None;
        };
        let mut cursor = Cursor::new(body.get(at..)?);
        let value = converted(cursor.clone().token().ok()?, expected);
        if value.is_none() && expected == FIELD_NAME {
            return None;
        }
        let end = at + cursor.skip().ok()?.len();
        loses |= value.is_none();
        body.splice(at..end, value.unwrap_or_else(|| Nil.encoded()));
    }
    None
}
