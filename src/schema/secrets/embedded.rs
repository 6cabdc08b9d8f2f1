//! Credentials inside a text that is otherwise no secret: a tag such as `Authorization=Bearer …`, or a URL
//! with a password.

use std::{borrow::Cow, ops::Range};

use bstr::ByteSlice;

use super::{MASK, sounds_secret};

/// A user's name in a URL that is this long is taken for a token.
const SHORTEST_TOKEN: usize = 16;
/// Bounds the search in a text that is made of schemes.
const LONGEST_LOGIN: usize = 2048;

/// The place of the first of these bytes from `start` on, or the text's end.
fn end_at(text: &[u8], start: usize, stops: &[u8]) -> usize {
    text[start..].find_byteset(stops).map_or(text.len(), |length| start + length)
}

/// The place of the password in the `user:password@` that may start at `start`.
fn password_at(text: &[u8], start: usize) -> Option<Range<usize>> {
    let near = &text[..text.len().min(start + LONGEST_LOGIN)];
    let word = &near[start..end_at(near, start, b" \t\r\n\"'")];
    let authority = &word[..end_at(word, 0, b"/?#")];
    let colon = authority.find_byte(b':');
    // What follows the colon is no port, so it is a password with a slash in it.
    let runs_on = colon.is_some_and(|colon| {
        !authority.starts_with(b"[") && !authority[colon + 1..].iter().all(u8::is_ascii_digit)
    });
    let at = authority.rfind_byte(b'@').or(word.rfind_byte(b'@').filter(|_| runs_on))?;
    match colon.filter(|&colon| colon < at) {
        Some(colon) => Some(start + colon + 1..start + at),
        None => (at >= SHORTEST_TOKEN).then_some(start..start + at),
    }
}

/// Whether a name suggests a credential. Only the last part of a dotted name counts, since the others name a
/// router or a service.
fn is_name_of_credential(name: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    match name.rsplit_str(".").next().unwrap_or_default() {
        // This is a rule of an ACL policy.
        b"keyring" => false,
        b"users" | b"basic" | b"digest" => name.contains_str("auth"),
        last => sounds_secret(last) || matches!(last, b"pass" | b"sig" | b"signature"),
    }
}

/// Whether what follows is a part of a key's path. A domain, as in `example.com/token=`, starts a label.
fn is_folder(before: &[u8]) -> bool {
    let Some(path) = before.strip_suffix(b"/") else { return false };
    let last = path.rsplit(|byte| b"/ =:".contains(byte)).next().unwrap_or_default();
    !last.contains(&b'.')
}

/// The value after the `=` or `:` at `sign`, if the name before that is a credential's.
fn value_after(text: &[u8], sign: usize) -> Option<Range<usize>> {
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.[]".contains(byte);
    let name_start = sign - text[..sign].iter().rev().take_while(is_in_name).count();
    let name = &text[name_start..sign];
    let is_header = name.last_chunk::<13>().is_some_and(|end| end.eq_ignore_ascii_case(b"authorization"));
    let is_setting = text[sign] == b'=' && !is_folder(&text[..name_start]) && is_name_of_credential(name);
    if !is_header && !is_setting {
        return None;
    }
    match text.get(sign + 1)? {
        b'=' | b'{' => None,
        quote @ (b'"' | b'\'') => Some(sign + 2..end_at(text, sign + 2, &[*quote])),
        _ if is_header || name_start == 0 => Some(sign + 1..end_at(text, sign + 1, b"\r\n")),
        _ => Some(sign + 1..end_at(text, sign + 1, b"&; \t\r\n\"'")),
    }
}

/// Finds the credentials in a text. They come in order, and don't overlap.
pub(crate) fn credentials_in(text: &[u8]) -> Vec<Range<usize>> {
    // Most texts have neither sign.
    if text.find_byteset(b"=:").is_none() {
        return Vec::new();
    }
    let (mut places, mut next) = (Vec::new(), 0);
    // MySQL's driver for Go takes `user:password@tcp(host)`, with no scheme.
    if text.contains(&b'@')
        && let Some(at) = text.find("@tcp(")
        && let Some(colon) = text[..at].rfind_byte(b':')
    {
        places = credentials_in(&text[..colon]);
        places.push(colon + 1..at);
        next = at;
    }
    while let Some(sign) = text[next..].find_byteset(b"=:").map(|distance| next + distance) {
        let is_url = text[sign..].starts_with(b"://");
        let found = if is_url { password_at(text, sign + 3) } else { value_after(text, sign) };
        next = found.as_ref().map_or(sign + 1, |place| place.end);
        places.extend(found);
    }
    places.retain(|place| !place.is_empty());
    places
}

#[inline]
pub(crate) fn without_credentials(text: &[u8]) -> Cow<'_, [u8]> {
    let (mut masked, mut next) = (Vec::new(), 0);
    for place in credentials_in(text) {
        masked.extend_from_slice(&text[next..place.start]);
        masked.extend_from_slice(MASK.as_bytes());
        next = place.end;
    }
    if masked.is_empty() {
        return Cow::Borrowed(text);
    }
    masked.extend_from_slice(&text[next..]);
    Cow::Owned(masked)
}
