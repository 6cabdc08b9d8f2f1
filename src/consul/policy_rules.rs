//! The kinds of rule in an ACL policy's text. A server skips a kind that it doesn't know.

use bstr::ByteSlice;

use super::{
    field_check::LostField,
    tables::shape::KnownTo,
    versions::{HAS_MESH_RULE, HAS_NAMESPACES, HAS_PARTITIONS, Release},
};

/// `peering` and `identity` are not here: a version without such a rule has nothing that it would guard.
const LATER_KINDS: [(&str, KnownTo); 5] = [
    ("mesh", KnownTo::from_version(HAS_MESH_RULE.start, false)),
    ("namespace", KnownTo::from_version(HAS_NAMESPACES.start, true)),
    ("namespace_prefix", KnownTo::from_version(HAS_NAMESPACES.start, true)),
    ("partition", KnownTo::from_version(HAS_PARTITIONS.start, true)),
    ("partition_prefix", KnownTo::from_version(HAS_PARTITIONS.start, true)),
];

#[derive(PartialEq, Eq)]
enum Token<'a> {
    /// A bare word, or what a pair of quotes holds.
    Word(&'a [u8]),
    Open,
    Close,
    Assign,
    /// White space, a comma or a comment.
    Filler,
}

fn length_through(text: &[u8], end: &[u8]) -> usize {
    text.find(end).map_or(text.len(), |at| at + end.len())
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(byte)
}

/// The first token of a text that is not empty, and its length.
fn first_token(text: &[u8]) -> (Token<'_>, usize) {
    match text {
        [b'#', ..] | [b'/', b'/', ..] => (Token::Filler, length_through(text, b"\n")),
        [b'/', b'*', rest @ ..] => (Token::Filler, 2 + length_through(rest, b"*/")),
        [b'"', rest @ ..] => {
            let mut end = 0;
            while rest.get(end).is_some_and(|&byte| byte != b'"') {
                end += if rest[end] == b'\\' { 2 } else { 1 };
            }
            (Token::Word(&rest[..end.min(rest.len())]), text.len().min(end + 2))
        }
        [b'{' | b'[', ..] => (Token::Open, 1),
        [b'}' | b']', ..] => (Token::Close, 1),
        [b'=' | b':', ..] => (Token::Assign, 1),
        _ => match text.iter().take_while(|byte| is_in_word(byte)).count() {
            0 => (Token::Filler, 1),
            length => (Token::Word(&text[..length]), length),
        },
    }
}

/// The first word of each outermost statement, in HCL or in JSON.
fn kinds_in(rules: &[u8]) -> Vec<&[u8]> {
    let rules = rules.trim_ascii_start();
    let mut rest = rules.strip_prefix(b"{").unwrap_or(rules);
    let (mut kinds, mut depth) = (Vec::new(), 0usize);
    let (mut is_in_statement, mut awaits_value) = (false, false);
    while !rest.is_empty() {
        let (token, length) = first_token(rest);
        rest = &rest[length..];
        match token {
            Token::Open => depth += 1,
            Token::Close => {
                depth = depth.saturating_sub(1);
                (is_in_statement, awaits_value) = (false, false);
            }
            _ if depth > 0 => {}
            Token::Assign => awaits_value = true,
            Token::Word(_) if awaits_value => (is_in_statement, awaits_value) = (false, false),
            Token::Word(kind) if !is_in_statement => {
                kinds.push(kind);
                is_in_statement = true;
            }
            Token::Word(_) | Token::Filler => {}
        }
    }
    kinds
}

pub(super) fn rules_lost(rules: &[u8], target: Release) -> Vec<LostField> {
    let (kinds, mut lost) = (kinds_in(rules), Vec::new());
    for (name, known_to) in LATER_KINDS {
        if !known_to.includes(target) && kinds.iter().any(|kind| kind.eq_ignore_ascii_case(name.as_bytes())) {
            lost.push(LostField { path: format!("Rules.{name}"), known_to: Some(known_to) });
        }
    }
    lost
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_start_of_an_outermost_statement_is_a_kind() {
        let hcl = r#"# mesh = "deny"
            key "mesh" { policy = "read" } /* acl = "read" */ operator = "write" Mesh="read"
            service "a\"}" { mesh = "x" } // keyring = "read""#;
        assert_eq!(kinds_in(hcl.as_bytes()), [&b"key"[..], b"operator", b"Mesh", b"service"]);
        let json = r#" {"key": {"mesh": {"policy": "read"}}, "node": [{"a": {}}], "mesh": "read"}"#;
        assert_eq!(kinds_in(json.as_bytes()), [&b"key"[..], b"node", b"mesh"]);
        for end in 0..hcl.len() {
            assert!(kinds_in(&hcl.as_bytes()[..end]).len() <= 4);
        }
    }
}
