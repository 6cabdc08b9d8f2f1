//! A whole msgpack value as a tree in an arena, for work that needs every field.

use bumpalo::Bump;

use super::{
    MAX_DEPTH, Problem, WireError, WireResult,
    cursor::{Cursor, Token},
    encode::{Encode, map_head},
};

/// The most values that one tree holds. It bounds the memory that a record of tiny values can claim.
const MAX_VALUES: u32 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Value<'a> {
    /// A single value, never `Token::List` or `Token::Map`.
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
                for (key, value) in pairs {
                    key.encode(out);
                    value.encode(out);
                }
            }
        }
    }
}

/// Reads each value straight into its place.  Returning them through memory stalls the processor.
struct Builder<'c, 'a> {
    cursor: &'c mut Cursor<'a>,
    arena: &'a Bump,
    budget: u32,
}

impl<'a> Builder<'_, 'a> {
    #[inline(always)]
    fn fill(&mut self, place: &mut Value<'a>, depth: u32) -> WireResult<()> {
        match self.cursor.short_text() {
            Some(text) => *place = Value::raw(text),
            None => self.fill_other(place, depth)?,
        }
        Ok(())
    }

    fn fill_other(&mut self, place: &mut Value<'a>, depth: u32) -> WireResult<()> {
        let at = self.cursor.position();
        match self.cursor.token()? {
            Token::Nil => {}
            Token::Bool(flag) => *place = Value::Scalar(Token::Bool(flag)),
            Token::Uint(n) => *place = Value::Scalar(Token::Uint(n)),
            Token::Raw(text) => *place = Value::raw(text),
            Token::List(count) => {
                let depth = self.descend(count, depth, at)?;
                let items = self.arena.alloc_slice_fill_copy(count as usize, Value::NIL);
                items.iter_mut().try_for_each(|item| self.fill(item, depth))?;
                *place = Value::List(items);
            }
            Token::Map(count) => {
                let depth = self.descend(count, depth, at)?;
                let pairs = self.arena.alloc_slice_fill_copy(count as usize, (Value::NIL, Value::NIL));
                for (key, value) in pairs.iter_mut() {
                    self.fill(key, depth)?;
                    self.fill(value, depth)?;
                }
                *place = Value::Map(pairs);
            }
            token => *place = Value::Scalar(token),
        }
        Ok(())
    }

    /// The depth that is left inside a list or map of `count` items.
    fn descend(&mut self, count: u32, depth: u32, at: usize) -> WireResult<u32> {
        let depth = depth.checked_sub(1).ok_or(WireError { problem: Problem::TooDeep, at })?;
        // Each item takes a byte at least, so a lying count claims no memory.
        if count as usize > self.cursor.rest().len() {
            return Err(WireError { problem: Problem::Cut, at });
        }
        let too_many = WireError { problem: Problem::Expected("at most 1,048,576 values in a record"), at };
        self.budget = self.budget.checked_sub(count).ok_or(too_many)?;
        Ok(depth)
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
        let mut value = Self::NIL;
        Builder { cursor, arena, budget: MAX_VALUES }.fill(&mut value, MAX_DEPTH).map(|()| value)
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
