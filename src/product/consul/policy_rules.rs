//! The text of an ACL policy, in HCL or in JSON: its rules, and the kinds of rule that a server would skip.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex_lite::Regex;

use super::versions::{HAS_MESH_RULE, HAS_NAMESPACES, HAS_PARTITIONS};
use crate::{
    base::{
        release::{Release, Version},
        text::Text,
    },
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
    /// The namespace of the block around it, if there is one.
    pub namespace: Option<Text>,
    /// The kind of resource, such as `service` or `key_prefix`.
    pub resource: Text,
    pub name: Text,
    pub access: Text,
}

enum Lexeme {
    Word(Text),
    Assign,
    Open,
    Close,
    OpenList,
    CloseList,
}

/// Splits a text into lexemes, and leaves its comments out. Consul reads HCL 1, which the parsers of
/// HCL 2 refuse in part, so this takes any text.
fn lexemes(text: &str) -> impl Iterator<Item = Lexeme> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)(?:#|//)[^\n]*|/\*.*?(?:\*/|$)|"(?:\\.|[^"])*"?|[\w.-]+|[=:{}\[\]]"#)
            .expect("it is a constant")
    });
    PATTERN.find_iter(text).filter_map(|found| match found.as_str() {
        "=" | ":" => Some(Lexeme::Assign),
        "{" => Some(Lexeme::Open),
        "}" => Some(Lexeme::Close),
        "[" => Some(Lexeme::OpenList),
        "]" => Some(Lexeme::CloseList),
        comment if comment.starts_with(['#', '/']) => None,
        word => {
            let unquoted = serde_json::from_str::<String>(word);
            Some(Lexeme::Word(unquoted.as_deref().unwrap_or(word.trim_matches('"')).into()))
        }
    })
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
pub(crate) fn rules(text: &[u8]) -> Vec<Rule> {
    let mut rules = Vec::new();
    // The labels of the open blocks, and how many there were before each block.
    let (mut path, mut lengths) = (Vec::new(), Vec::new());
    let mut words: Vec<Text> = Vec::new();
    let mut is_value = false;
    for lexeme in lexemes(&text.to_str_lossy()) {
        match lexeme {
            Lexeme::Word(value) if is_value => {
                is_value = false;
                if words.last().is_some_and(|key| key.0 == b"policy") {
                    rules.extend(rule_at(&path, value));
                }
                words.clear();
            }
            Lexeme::Word(word) => words.push(word),
            Lexeme::Assign => is_value = true,
            Lexeme::Open => {
                is_value = false;
                lengths.push(path.len());
                path.append(&mut words);
            }
            Lexeme::Close => {
                is_value = false;
                path.truncate(lengths.pop().unwrap_or(0));
            }
            Lexeme::OpenList | Lexeme::CloseList => {}
        }
    }
    rules
}

/// The templated policies that came after the first ones, each with its release.
pub(crate) const LATER_TEMPLATES: &[(&str, Version)] =
    &[("builtin/api-gateway", Version(1, 17, 1)), ("builtin/nomad-client", Version(1, 17, 1))];

/// What one of Consul's templated policies allows.
pub(crate) fn grants_of_template(name: &[u8]) -> Option<&'static str> {
    Some(match name {
        b"builtin/api-gateway" => "write that service; read the mesh, all nodes and all services",
        b"builtin/dns" => "read all nodes, services and queries",
        b"builtin/node" => "write that node; read all services",
        b"builtin/nomad-client" => "write all services; read all agents, nodes and keys",
        b"builtin/nomad-server" => {
            "acl:write, which can make any token; write all services; read all agents and nodes"
        }
        b"builtin/service" => "write that service and its sidecar; read all nodes and services",
        _ => return None,
    })
}

/// The first word of each outermost statement, in HCL or in JSON.
fn kinds_in(rules: &[u8]) -> Vec<Text> {
    let rules = rules.trim_ascii_start();
    let rest = rules.strip_prefix(b"{").unwrap_or(rules);
    let (mut kinds, mut depth) = (Vec::new(), 0usize);
    let (mut is_in_statement, mut awaits_value) = (false, false);
    for lexeme in lexemes(&rest.to_str_lossy()) {
        match lexeme {
            Lexeme::Open | Lexeme::OpenList => depth += 1,
            Lexeme::Close | Lexeme::CloseList => {
                depth = depth.saturating_sub(1);
                (is_in_statement, awaits_value) = (false, false);
            }
            _ if depth > 0 => {}
            Lexeme::Assign => awaits_value = true,
            Lexeme::Word(_) if awaits_value => (is_in_statement, awaits_value) = (false, false),
            Lexeme::Word(kind) if !is_in_statement => {
                kinds.push(kind);
                is_in_statement = true;
            }
            Lexeme::Word(_) => {}
        }
    }
    kinds
}

pub(super) fn rules_lost(rules: &[u8], target: Release) -> Vec<LostField> {
    let (kinds, mut lost) = (kinds_in(rules), Vec::new());
    for (name, known_to) in LATER_KINDS {
        if !known_to.includes(target) && kinds.iter().any(|kind| kind.0.eq_ignore_ascii_case(name.as_bytes()))
        {
            lost.push(LostField { path: format!("Rules.{name}"), known_to: Some(known_to), word: None });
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
