//! A command in the raft log of any product.

use bumpalo::Bump;
use serde::Serialize;

use crate::{
    base::{release::Release, text::Text},
    format::wire::{
        cursor::{Cursor, Token},
        value::Value,
    },
    schema::{
        present::{Disclosure, Presented},
        secrets::{MASK, Secrets},
    },
};

/// This bit of a command's type only tells an older server to pass over the entry.
pub(crate) const IGNORABLE: u8 = 0x80;

pub(crate) struct LogRequest<'a> {
    /// The type of the command, without its flag.
    pub type_byte: u8,
    pub body: &'a [u8],
    /// Nil if the body can't be decoded. In one that was protobuf, the secrets are masked already.
    pub value: Value<'a>,
    pub secrets: Secrets,
    /// The secret of the caller's token. It is empty if they sent none, and `None` if this kind of request
    /// does not record it.
    pub caller: Option<&'a [u8]>,
    /// The one token that the request writes, or nil. Several are under `Tokens`.
    pub token: Value<'a>,
}

/// A request for serde.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum PresentedRequest<'a> {
    Plain(Presented<'a>),
    /// A request around something that has a descriptor of its own.
    Nested {
        #[serde(flatten)]
        envelope: Presented<'a>,
        #[serde(flatten)]
        content: Presented<'a>,
    },
}

/// An agent that has joined or come back.
pub(crate) struct RegisteredAgent {
    /// The name and the ID of its node. They are empty unless it is a server.
    pub node: Text,
    pub node_id: Text,
    /// The servers were no older than this.
    pub release: Option<Release>,
}

/// A command's type, without its flag, and its body.
pub(crate) fn split_command(command: &[u8]) -> (u8, &[u8]) {
    command.split_first().map_or((0, command), |(first, body)| (first & !IGNORABLE, body))
}

impl<'a> LogRequest<'a> {
    /// A request that has this value, and neither a caller nor a token.
    pub fn new(command: &'a [u8], value: Value<'a>, secrets: Secrets) -> Self {
        let (type_byte, body) = split_command(command);
        Self { type_byte, body, value, secrets, caller: None, token: Value::NIL }
    }

    /// The same request with the caller's token masked whatever was asked for, since that is no part of what
    /// was written. Unless secrets are shown, a text that `is_secret` is masked too, under any name.
    pub fn without_callers(&self, is_secret: &dyn Fn(&[u8]) -> bool, arena: &'a Bump) -> Self {
        let mut value = self.value;
        for field in ["Token", "AuthToken"] {
            let token = value.get(field);
            let is_written = matches!(token, Value::Map(_)) && token == self.token;
            if token != Value::NIL && token.bytes() != Some(b"") && !is_written {
                value = value.with(field, Value::raw(MASK.as_bytes()), arena);
            }
        }
        if self.secrets == Secrets::Masked {
            value = mask_texts(value, is_secret, arena);
        }
        Self { value, ..*self }
    }

    pub fn disclosure(&self) -> Disclosure {
        Disclosure::of(self.secrets, || true)
    }
}

/// Nil unless the bytes are one map or list.
pub(crate) fn read_msgpack<'a>(bytes: &'a [u8], arena: &'a Bump) -> Value<'a> {
    let mut cursor = Cursor::new(bytes);
    match Value::read(&mut cursor, arena) {
        Ok(value @ (Value::Map(_) | Value::List(_))) if cursor.rest().is_empty() => value,
        _ => Value::NIL,
    }
}

fn mask_texts<'a>(value: Value<'a>, is_secret: &dyn Fn(&[u8]) -> bool, arena: &'a Bump) -> Value<'a> {
    let mask = |value: Value<'a>| mask_texts(value, is_secret, arena);
    match value {
        Value::Map(pairs) => Value::Map(
            arena.alloc_slice_fill_iter(pairs.iter().map(|&(name, inner)| (mask(name), mask(inner)))),
        ),
        Value::List(items) => Value::List(arena.alloc_slice_fill_iter(items.iter().map(|&item| mask(item)))),
        Value::Scalar(Token::Raw(text) | Token::Bin(text) | Token::Ext(text)) if is_secret(text) => {
            Value::raw(MASK.as_bytes())
        }
        Value::Scalar(_) => value,
    }
}

/// The names of a request's fields. For a list, those of its first item.
pub(crate) fn field_names(body: &[u8]) -> Vec<&[u8]> {
    let mut cursor = Cursor::new(body);
    if cursor.list().is_err() {
        cursor = Cursor::new(body);
    }
    let mut names = Vec::new();
    let _ = cursor.fields(|cursor, name| {
        names.push(name);
        cursor.jump().map(drop)
    });
    names
}
