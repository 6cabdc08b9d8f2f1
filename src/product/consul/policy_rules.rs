//! The text of an ACL policy, in HCL or in JSON: its rules, and the kinds of rule that a server would skip.

use bstr::ByteSlice;

use super::versions::{HAS_MESH_RULE, HAS_NAMESPACES, HAS_PARTITIONS};
use crate::{
    base::{release::Release, text::Text},
    schema::{field_check::lost::LostField, shape::KnownTo},
};

/// `peering` and `identity` are not here: a version without such a rule has nothing that it would guard.
const LATER_KINDS: [(&str, KnownTo); 5] = [
    ("mesh", KnownTo::from_version(HAS_MESH_RULE.start, false)),
    ("namespace", KnownTo::from_version(HAS_NAMESPACES.start, true)),
    ("namespace_prefix", KnownTo::from_version(HAS_NAMESPACES.start, true)),
    ("partition", KnownTo::from_version(HAS_PARTITIONS.start, true)),
    ("partition_prefix", KnownTo::from_version(HAS_PARTITIONS.start, true)),
];

#[derive(Debug, PartialEq)]
pub(crate) struct Rule {
    /// That of the block around it, if there is one.
    pub namespace: Option<Text>,
    /// Such as `service` or `key_prefix`.
    pub resource: Text,
    pub name: Text,
    pub access: Text,
}

enum Token {
    Word(Text),
    Assign,
    Open,
    Close,
    OpenList,
    CloseList,
}

fn after<'a>(text: &'a [u8], end: &str) -> &'a [u8] {
    text.split_once_str(end).map_or(&[], |(_, rest)| rest)
}

/// Reads up to the closing quote.
fn quoted(rest: &mut &[u8]) -> Text {
    let mut word = Vec::new();
    loop {
        match *rest {
            [b'\\', byte, tail @ ..] => {
                word.push(*byte);
                *rest = tail;
            }
            [b'"', tail @ ..] => {
                *rest = tail;
                return Text(word);
            }
            [byte, tail @ ..] => {
                word.push(*byte);
                *rest = tail;
            }
            [] => return Text(word),
        }
    }
}

fn next_token(rest: &mut &[u8]) -> Option<Token> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
    loop {
        let text = *rest;
        let (first, tail) = text.split_first()?;
        *rest = tail;
        match (first, tail) {
            (b'#', _) | (b'/', [b'/', ..]) => *rest = after(tail, "\n"),
            (b'/', [b'*', ..]) => *rest = after(tail, "*/"),
            (b'=' | b':', _) => return Some(Token::Assign),
            (b'{', _) => return Some(Token::Open),
            (b'}', _) => return Some(Token::Close),
            (b'[', _) => return Some(Token::OpenList),
            (b']', _) => return Some(Token::CloseList),
            (b'"', _) => return Some(Token::Word(quoted(rest))),
            _ if is_word(first) => {
                let (word, tail) = text.split_at(text.iter().take_while(|byte| is_word(byte)).count());
                *rest = tail;
                return Some(Token::Word(word.into()));
            }
            _ => {}
        }
    }
}

/// `path` has the labels of all blocks around a `policy`.
fn rule_at(path: &[Text], access: Text) -> Option<Rule> {
    let [outer @ .., resource, name] = path else { return None };
    let namespace = match outer {
        [.., block, namespace] if block.0 == b"namespace" => Some(namespace.clone()),
        [.., block, _] if block.0 == b"namespace_prefix" => Some("*".into()),
        _ => None,
    };
    Some(Rule { namespace, resource: resource.clone(), name: name.clone(), access })
}

/// The rules that are about a name.
pub(crate) fn rules(mut text: &[u8]) -> Vec<Rule> {
    let mut rules = Vec::new();
    // The labels of the open blocks, and how many there were before each block.
    let (mut path, mut lengths) = (Vec::new(), Vec::new());
    let mut words: Vec<Text> = Vec::new();
    let mut is_value = false;
    while let Some(token) = next_token(&mut text) {
        match token {
            Token::Word(value) if is_value => {
                is_value = false;
                if words.last().is_some_and(|key| key.0 == b"policy") {
                    rules.extend(rule_at(&path, value));
                }
                words.clear();
            }
            Token::Word(word) => words.push(word),
            Token::Assign => is_value = true,
            Token::Open => {
                is_value = false;
                lengths.push(path.len());
                path.append(&mut words);
            }
            Token::Close => {
                is_value = false;
                path.truncate(lengths.pop().unwrap_or(0));
            }
            Token::OpenList | Token::CloseList => {}
        }
    }
    rules
}

/// The first word of each outermost statement, in HCL or in JSON.
fn kinds_in(rules: &[u8]) -> Vec<Text> {
    let rules = rules.trim_ascii_start();
    let mut rest = rules.strip_prefix(b"{").unwrap_or(rules);
    let (mut kinds, mut depth) = (Vec::new(), 0usize);
    let (mut is_in_statement, mut awaits_value) = (false, false);
    while let Some(token) = next_token(&mut rest) {
        match token {
            Token::Open | Token::OpenList => depth += 1,
            Token::Close | Token::CloseList => {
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
            Token::Word(_) => {}
        }
    }
    kinds
}

pub(super) fn rules_lost(rules: &[u8], target: Release) -> Vec<LostField> {
    let (kinds, mut lost) = (kinds_in(rules), Vec::new());
    for (name, known_to) in LATER_KINDS {
        if !known_to.includes(target) && kinds.iter().any(|kind| kind.0.eq_ignore_ascii_case(name.as_bytes()))
        {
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
        assert_eq!(kinds_in(hcl.as_bytes()), ["key", "operator", "Mesh", "service"].map(Text::from));
        let json = r#" {"key": {"mesh": {"policy": "read"}}, "node": [{"a": {}}], "mesh": "read"}"#;
        assert_eq!(kinds_in(json.as_bytes()), ["key", "node", "mesh"].map(Text::from));
        for end in 0..hcl.len() {
            assert!(kinds_in(&hcl.as_bytes()[..end]).len() <= 4);
        }
    }
}
