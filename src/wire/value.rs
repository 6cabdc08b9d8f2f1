//! A whole msgpack value as a tree in an arena, for work that needs every field.

use bumpalo::{Bump, collections::Vec as ArenaVec};

use super::{
    MAX_DEPTH, Problem, WireError, WireResult,
    cursor::{Cursor, Token},
    encode::{Encode, map_head},
};

/// The most values that one tree holds. It bounds the memory that a record of tiny values can claim.
const MAX_VALUES: u32 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Value<'a> {
    /// Never `Token::List` or `Token::Map`.
    Scalar(Token<'a>),
    List(&'a [Value<'a>]),
    Map(&'a [(Value<'a>, Value<'a>)]),
}

impl Encode for Value<'_> {
    fn encode(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Scalar(token) => token.encode(out),
            Self::List(items) => items.to_vec().encode(out),
            Self::Map(pairs) => {
                map_head(out, pairs.len());
                pairs.iter().flat_map(|(key, value)| [key, value]).for_each(|part| part.encode(out));
            }
        }
    }
}

impl<'a> Value<'a> {
    /// A list's items, or none.
    pub fn items(self) -> &'a [Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// A map's pairs, or none.
    pub fn pairs(self) -> &'a [(Self, Self)] {
        if let Self::Map(pairs) = self { pairs } else { &[] }
    }

    /// A map's text for `key`, or none.
    pub fn text(self, key: &str) -> &'a [u8] {
        self.get(key).bytes().unwrap_or_default()
    }

    pub const NIL: Self = Self::Scalar(Token::Nil);

    pub fn raw(bytes: &'a [u8]) -> Self {
        Self::Scalar(Token::Raw(bytes))
    }

    pub fn read(cursor: &mut Cursor<'a>, arena: &'a Bump) -> WireResult<Self> {
        Self::read_within(cursor, arena, MAX_DEPTH, &mut { MAX_VALUES })
    }

    #[inline(always)]
    fn read_within(
        cursor: &mut Cursor<'a>,
        arena: &'a Bump,
        depth: u32,
        budget: &mut u32,
    ) -> WireResult<Self> {
        let at = cursor.position();
        match cursor.token()? {
            Token::List(count) => Self::read_items(cursor, (at, count, false), arena, depth, budget),
            Token::Map(count) => Self::read_items(cursor, (at, count, true), arena, depth, budget),
            token => Ok(Self::Scalar(token)),
        }
    }

    fn read_items(
        cursor: &mut Cursor<'a>,
        (at, count, keyed): (usize, u32, bool),
        arena: &'a Bump,
        depth: u32,
        budget: &mut u32,
    ) -> WireResult<Self> {
        let depth = depth.checked_sub(1).ok_or(WireError { problem: Problem::TooDeep, at })?;
        let too_many = WireError { problem: Problem::Expected("at most 1,048,576 values in a record"), at };
        *budget = budget.checked_sub(count).ok_or(too_many)?;
        if !keyed {
            let mut items = ArenaVec::with_capacity_in(count as usize, arena);
            for _ in 0..count {
                items.push(Self::read_within(cursor, arena, depth, budget)?);
            }
            return Ok(Self::List(items.into_bump_slice()));
        }
        let mut pairs = ArenaVec::with_capacity_in(count as usize, arena);
        for _ in 0..count {
            let key = Self::read_within(cursor, arena, depth, budget)?;
            pairs.push((key, Self::read_within(cursor, arena, depth, budget)?));
        }
        Ok(Self::Map(pairs.into_bump_slice()))
    }

    pub fn bytes(self) -> Option<&'a [u8]> {
        match self {
            Self::Scalar(Token::Raw(bytes) | Token::Bin(bytes)) => Some(bytes),
            _ => None,
        }
    }

    /// A map's value for `key`, or nil.
    pub fn get(self, key: &str) -> Self {
        let Self::Map(pairs) = self else { return Self::NIL };
        pairs.iter().rfind(|(name, _)| name.bytes() == Some(key.as_bytes())).map_or(Self::NIL, |pair| pair.1)
    }

    /// A copy of a map in which `key` has another value.
    pub fn with(self, key: &str, value: Self, arena: &'a Bump) -> Self {
        let Self::Map(pairs) = self else { return self };
        let replace = |&(name, old): &(Self, Self)| {
            (name, if name.bytes() == Some(key.as_bytes()) { value } else { old })
        };
        Self::Map(arena.alloc_slice_fill_iter(pairs.iter().map(replace)))
    }
}
