//! A borrowing msgpack reader. As in Consul's decoder, nil reads as the zero value of any type.

use super::{MAX_DEPTH, MAX_ITEMS, Problem, WireError, WireResult};

/// A scalar, or the head of a list or map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token<'a> {
    Nil,
    Bool(bool),
    Uint(u64),
    /// An integer that is always negative.
    Int(i64),
    F32(f32),
    F64(f64),
    /// Text or bytes: Consul writes both this way.
    Raw(&'a [u8]),
    Bin(&'a [u8]),
    /// The type byte, then the data.
    Ext(&'a [u8]),
    List(u32),
    Map(u32),
}

#[derive(Clone, Default)]
pub(crate) struct Cursor<'a> {
    bytes: &'a [u8],
    at: usize,
    payload: u64,
    items: u32,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self::starting_at(bytes, 0)
    }

    #[inline]
    pub fn starting_at(bytes: &'a [u8], at: usize) -> Self {
        Self { bytes, at, payload: 0, items: 0 }
    }

    pub fn position(&self) -> usize {
        self.at
    }

    /// The bytes between an earlier position and this one.
    pub fn since(&self, start: usize) -> &'a [u8] {
        self.bytes.get(start..self.at).unwrap_or_default()
    }

    pub fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }

    /// The total length of the string values passed so far. Map keys don't count.
    pub fn payload(&self) -> u64 {
        self.payload
    }

    #[inline(always)]
    fn take(&mut self, length: usize) -> WireResult<&'a [u8]> {
        let taken = self.rest().get(..length).ok_or(WireError { problem: Problem::Cut, at: self.at })?;
        self.at += length;
        Ok(taken)
    }

    #[inline(always)]
    fn number(&mut self, width: usize) -> WireResult<u64> {
        Ok(self.take(width)?.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    }

    #[inline(always)]
    fn sized(&mut self, width: usize) -> WireResult<&'a [u8]> {
        let length = self.number(width)?;
        self.take(length as usize)
    }

    #[inline(always)]
    pub fn token(&mut self) -> WireResult<Token<'a>> {
        let tag = self.number(1)? as u8;
        if tag & 0xe0 == 0xa0 {
            return self.take(usize::from(tag & 0x1f)).map(Token::Raw);
        }
        Ok(match tag {
            0x00..=0x7f => Token::Uint(tag.into()),
            0x80..=0x8f => Token::Map(u32::from(tag & 0x0f)),
            0x90..=0x9f => Token::List(u32::from(tag & 0x0f)),
            0xc0 => Token::Nil,
            0xc2 | 0xc3 => Token::Bool(tag == 0xc3),
            0xcd => Token::Uint(self.number(2)?),
            0xce => Token::Uint(self.number(4)?),
            0xda => Token::Raw(self.sized(2)?),
            0xde => Token::Map(self.number(2)? as u32),
            _ => self.rare_token(tag)?,
        })
    }

    fn rare_token(&mut self, tag: u8) -> WireResult<Token<'a>> {
        let integer = |n: i64| u64::try_from(n).map_or(Token::Int(n), Token::Uint);
        Ok(match tag {
            0xc4..=0xc6 => Token::Bin(self.sized(1 << (tag - 0xc4))?),
            0xc7..=0xc9 => {
                let length = self.number(1 << (tag - 0xc7))? as usize;
                Token::Ext(self.take(length.saturating_add(1))?)
            }
            0xca => Token::F32(f32::from_bits(self.number(4)? as u32)),
            0xcb => Token::F64(f64::from_bits(self.number(8)?)),
            0xcc..=0xcf => Token::Uint(self.number(1 << (tag - 0xcc))?),
            0xd0..=0xd3 => {
                let width = 1 << (tag - 0xd0);
                let spare = 64 - 8 * width;
                integer((self.number(width)? << spare) as i64 >> spare)
            }
            0xd4..=0xd8 => Token::Ext(self.take(1 + (1 << (tag - 0xd4)))?),
            0xd9..=0xdb => Token::Raw(self.sized(1 << (tag - 0xd9))?),
            0xdc | 0xdd => Token::List(self.number(2 << (tag - 0xdc))? as u32),
            0xde | 0xdf => Token::Map(self.number(2 << (tag - 0xde))? as u32),
            0xe0..=0xff => Token::Int(i64::from(tag as i8)),
            _ => return Err(WireError { problem: Problem::Reserved, at: self.at - 1 }),
        })
    }

    #[inline(always)]
    fn expect<T: Default>(
        &mut self,
        what: &'static str,
        pick: impl FnOnce(Token<'a>) -> Option<T>,
    ) -> WireResult<T> {
        let at = self.at;
        match self.token()? {
            Token::Nil => Ok(T::default()),
            token => pick(token).ok_or(WireError { problem: Problem::Expected(what), at }),
        }
    }

    /// A string that doesn't count as payload.
    #[inline(always)]
    pub fn key(&mut self) -> WireResult<&'a [u8]> {
        if let Some(text) = self.short_text() {
            return Ok(text);
        }
        self.expect("text", |token| match token {
            Token::Raw(bytes) | Token::Bin(bytes) => Some(bytes),
            _ => None,
        })
    }

    #[inline]
    pub fn text(&mut self) -> WireResult<&'a [u8]> {
        let text = self.key()?;
        self.payload += text.len() as u64;
        Ok(text)
    }

    #[inline]
    pub fn uint(&mut self) -> WireResult<u64> {
        self.expect("an unsigned integer", |token| if let Token::Uint(n) = token { Some(n) } else { None })
    }

    #[inline]
    pub fn bool(&mut self) -> WireResult<bool> {
        self.expect("true or false", |token| match token {
            Token::Bool(flag) => Some(flag),
            Token::Uint(n @ 0..=1) => Some(n == 1),
            _ => None,
        })
    }

    /// The head of a list whose items will be kept.
    #[inline]
    pub fn list(&mut self) -> WireResult<u32> {
        let count = self.expect("a list", |token| if let Token::List(n) = token { Some(n) } else { None })?;
        self.allow(count).map(|()| count)
    }

    /// Counts items that will be kept against the limit.
    #[inline]
    pub fn allow(&mut self, items: u32) -> WireResult<()> {
        self.items = self.items.saturating_add(items);
        if self.items <= MAX_ITEMS {
            Ok(())
        } else {
            Err(WireError { problem: Problem::TooMany, at: self.at })
        }
    }

    #[inline]
    pub fn map(&mut self) -> WireResult<u32> {
        self.expect("a map", |token| if let Token::Map(n) = token { Some(n) } else { None })
    }

    /// Passes the next value if it is a string of up to 31 bytes, as most values are. It counts no payload.
    #[inline(always)]
    pub fn short_text(&mut self) -> Option<&'a [u8]> {
        let (tag, rest) = self.rest().split_first().filter(|(tag, _)| *tag & 0xe0 == 0xa0)?;
        rest.get(..usize::from(tag & 0x1f)).inspect(|text| self.at += 1 + text.len())
    }

    /// Passes the next value if it is nil.
    #[inline]
    pub fn nil(&mut self) -> bool {
        let is_nil = self.bytes.get(self.at) == Some(&0xc0);
        self.at += usize::from(is_nil);
        is_nil
    }

    /// Passes the next value if it is this one. It counts no payload.
    #[inline]
    pub fn pass_if(&mut self, encoded: &[u8]) -> bool {
        let is_next = !encoded.is_empty() && self.rest().starts_with(encoded);
        self.at += if is_next { encoded.len() } else { 0 };
        is_next
    }

    /// Calls `field` with each key of a map. It must read or skip that key's value.
    #[inline(always)]
    pub fn fields(&mut self, mut field: impl FnMut(&mut Self, &'a [u8]) -> WireResult<()>) -> WireResult<()> {
        for _ in 0..self.map()? {
            let key = self.key()?;
            field(self, key)?;
        }
        Ok(())
    }

    /// Passes the next value.
    #[inline(always)]
    pub fn pass(&mut self) -> WireResult<()> {
        self.pass_within(MAX_DEPTH)
    }

    /// Passes the next value and returns its encoded bytes.
    #[inline]
    pub fn skip(&mut self) -> WireResult<&'a [u8]> {
        let start = self.at;
        self.pass()?;
        Ok(self.since(start))
    }

    /// Like [`Self::skip`], but faster, since it counts no payload.
    #[inline]
    pub fn jump(&mut self) -> WireResult<&'a [u8]> {
        let start = self.at;
        self.at = crate::format::wire::skip::value_end(self.bytes, start)
            .map_err(|_| WireError { problem: Problem::Cut, at: start })?;
        Ok(self.since(start))
    }

    #[inline(always)]
    fn pass_within(&mut self, depth: u32) -> WireResult<()> {
        match self.token()? {
            Token::Raw(bytes) | Token::Bin(bytes) => self.payload += bytes.len() as u64,
            Token::List(count) => self.pass_items(count, false, depth)?,
            Token::Map(count) => self.pass_items(count, true, depth)?,
            _ => {}
        }
        Ok(())
    }

    fn pass_items(&mut self, count: u32, keyed: bool, depth: u32) -> WireResult<()> {
        let depth = depth.checked_sub(1).ok_or(WireError { problem: Problem::TooDeep, at: self.at })?;
        for _ in 0..count {
            if keyed {
                let payload = self.payload;
                self.pass_within(depth)?;
                self.payload = payload;
            }
            self.pass_within(depth)?;
        }
        Ok(())
    }
}

/// An encoded map of strings to strings, read only when someone asks.
#[derive(Clone, Copy, Default)]
pub(crate) struct TextMap<'a>(pub &'a [u8]);

impl<'a> TextMap<'a> {
    pub fn len(self) -> u32 {
        Cursor::new(self.0).map().unwrap_or(0)
    }

    /// The pairs, up to the first that isn't text.
    pub fn iter(self) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        let mut cursor = Cursor::new(self.0);
        (0..cursor.map().unwrap_or(0)).map_while(move |_| Some((cursor.key().ok()?, cursor.key().ok()?)))
    }

    pub fn get(self, key: &str) -> Option<&'a [u8]> {
        self.iter().find(|(name, _)| *name == key.as_bytes()).map(|(_, value)| value)
    }
}

/// An encoded list of strings, read only when someone asks.
#[derive(Clone, Copy, Default)]
pub(crate) struct TextList<'a>(pub &'a [u8]);

impl<'a> TextList<'a> {
    pub fn len(self) -> u32 {
        Cursor::new(self.0).list().unwrap_or(0)
    }

    /// The items, up to the first that isn't text.
    pub fn iter(self) -> impl Iterator<Item = &'a [u8]> {
        let mut cursor = Cursor::new(self.0);
        (0..cursor.list().unwrap_or(0)).map_while(move |_| cursor.key().ok())
    }
}
