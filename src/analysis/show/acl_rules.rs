//! Finds the rules of a policy that are about a name. They are written in HCL or in JSON.

use std::mem;

use bstr::ByteSlice;

use crate::text::Text;

#[derive(Debug, PartialEq)]
pub(super) struct Rule {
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

pub(super) fn rules(mut text: &[u8]) -> Vec<Rule> {
    let mut rules = Vec::new();
    // The labels of the open blocks, and how many there were before each block.
    let (mut path, mut lengths) = (Vec::new(), Vec::new());
    let mut words: Vec<Text> = Vec::new();
    let mut is_value = false;
    while let Some(token) = next_token(&mut text) {
        let follows_assign = mem::replace(&mut is_value, matches!(token, Token::Assign));
        match token {
            Token::Word(value) if follows_assign => {
                if words.last().is_some_and(|key| key.0 == b"policy") {
                    rules.extend(rule_at(&path, value));
                }
                words.clear();
            }
            Token::Word(word) => words.push(word),
            Token::Assign => {}
            Token::Open => {
                lengths.push(path.len());
                path.append(&mut words);
            }
            Token::Close => path.truncate(lengths.pop().unwrap_or(0)),
        }
    }
    rules
}
