//! How Consul compares names, and the names that mean something to it.

use std::borrow::Cow;

use bstr::ByteSlice;
use uuid::{Uuid, fmt::Hyphenated};

use super::text::Text;

/// The check that every node with a running agent has.
pub(crate) const SERF_HEALTH: &[u8] = b"serfHealth";

/// The ID of the service that every server has.
pub(crate) const SERVER_SERVICE: &[u8] = b"consul";

/// A node, service or check name in the lower case in which Consul compares them.
pub(crate) fn folded(name: &[u8]) -> Vec<u8> {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    // Go maps one character to one character, and each invalid byte to the replacement character.
    let chars = name.utf8_chunks().flat_map(|chunk| {
        let lower = chunk.valid().chars().filter_map(|c| c.to_lowercase().next());
        lower.chain(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER))
    });
    chars.collect::<String>().into_bytes()
}

/// Whether it is ASCII, with no upper case.
#[inline]
pub(crate) fn is_folded(name: &[u8]) -> bool {
    name.iter().fold(true, |all, byte| all & byte.is_ascii() & !byte.is_ascii_uppercase())
}

/// [`folded`], with no copy of a name that is so already.
#[inline]
pub(crate) fn fold(name: &[u8]) -> Cow<'_, [u8]> {
    if is_folded(name) { Cow::Borrowed(name) } else { Cow::Owned(folded(name)) }
}

/// Whether it has only ASCII letters, digits and `marks`.
#[inline(always)]
pub(crate) fn is_alphanumeric_or<const N: usize>(text: &[u8], marks: &[u8; N]) -> bool {
    // With no early exit, the compiler looks at many bytes at once.
    let is_mark = |byte: u8| marks.iter().fold(false, |any, &mark| any | (mark == byte));
    text.iter().fold(true, |all, &byte| all & (byte.is_ascii_alphanumeric() | is_mark(byte)))
}

pub(crate) fn same_name(a: &[u8], b: &[u8]) -> bool {
    a.eq_ignore_ascii_case(b) || !(a.is_ascii() && b.is_ascii()) && folded(a) == folded(b)
}

/// Like Consul, it wants 32 hex digits and four hyphens, but doesn't mind where.
pub(crate) fn is_uuid(text: &[u8]) -> bool {
    let Ok(text) = <&[u8; 36]>::try_from(text) else { return false };
    // Counting has no branches, so the compiler looks at many bytes at once.
    let digits: u8 = text.iter().map(|byte| u8::from(byte.is_ascii_hexdigit())).sum();
    let hyphens: u8 = text.iter().map(|&byte| u8::from(byte == b'-')).sum();
    (digits, hyphens) == (32, 4)
}

/// The 16 bytes of an ID in UUID form.
pub(crate) fn uuid(text: &[u8]) -> Option<u128> {
    if text.len() != Hyphenated::LENGTH {
        return None;
    }
    // Consul also takes one whose hyphens stand elsewhere.
    let without_hyphens = || Uuid::try_parse_ascii(&text.replace("-", "")).ok();
    Uuid::try_parse_ascii(text).ok().or_else(without_hyphens).map(|id| id.as_u128())
}

pub(crate) fn uuid_text(id: u128) -> String {
    Uuid::from_u128(id).to_string()
}

/// An Enterprise partition or namespace, with `default` as the empty name that it equals.
pub(crate) fn unless_default(name: &[u8]) -> &[u8] {
    if name.eq_ignore_ascii_case(b"default") { b"" } else { name }
}

/// Where a row lives. All three parts are empty for a local row of the community edition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Scope<'a> {
    pub partition: &'a [u8],
    pub peer: &'a [u8],
    pub namespace: &'a [u8],
}

impl Scope<'_> {
    /// A name for people to read: `web`, or `web (namespace team-a)` outside the default scope.
    pub fn label(self, name: &[u8]) -> Text {
        let parts = [("partition ", self.partition), ("peer ", self.peer), ("namespace ", self.namespace)];
        let set = parts.iter().filter(|(_, part)| !part.is_empty());
        match bstr::join(", ", set.map(|(label, part)| [label.as_bytes(), part].concat())) {
            scope if scope.is_empty() => name.into(),
            scope => Text([name, b" (", &scope, b")"].concat()),
        }
    }
}

/// Whether a server redirects a path with this name to another one, as it does `a//b` to `a/b`.
pub(crate) fn is_tidied_in_url(name: &str) -> bool {
    let mut segments = name.strip_suffix('/').unwrap_or(name).split('/');
    segments.any(|segment| matches!(segment, "" | "." | ".."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_compared_in_go_s_lower_case() {
        assert!(same_name(b"External-DB", b"external-db"));
        assert!(same_name("ÉCOLE-Σ".as_bytes(), "école-σ".as_bytes()));
        assert!(!same_name(b"web", b"web "));
    }

    #[test]
    fn a_uuid_has_32_digits_and_four_hyphens() {
        assert_eq!(uuid(b"00000000-0000-4000-8000-00000000C0de"), Some(0x4000_8000_0000_0000_c0de));
        for bad in
            ["", "node-1", "00000000-0000-4000-8000-00000000c0dg", "000000000000000000000000000000000000"]
        {
            assert_eq!(uuid(bad.as_bytes()), None, "{bad}");
        }
    }
}
