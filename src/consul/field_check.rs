//! Checks a record's values against the schema, as strictly as Consul's decoder does.

use super::{
    tables::{
        RecordType, config_kinds, messages,
        shape::{self, Lookup, Shape},
    },
    versions::{REFUSES_LONG_TIMES, Version, Versions},
    views::config_entry::ConfigEntry,
};
use crate::{
    text::Safe,
    wire::{
        MAX_DEPTH, MAX_ITEMS, Problem, WireError,
        cursor::{Cursor, Token},
        go::{self, TimeForm},
    },
};

// The expectations that `repair` can meet by converting a value.
pub(crate) const FIELD_NAME: &str = "a field name";
pub(crate) const TEXT: &str = "text";
pub(crate) const UNSIGNED: &str = "an unsigned integer";
pub(crate) const SIGNED: &str = "a signed 64-bit integer";
pub(crate) const TIME: &str = "a time in Go's binary form";
pub(crate) const SHORT_TIME: &str = "a time of 15 bytes, not 16";

const REMEMBERED: usize = 31;

/// A value that a server can't decode.
#[derive(Clone, Debug)]
pub(crate) struct Flaw {
    /// Such as `Service.Port`. Keys that users chose are left out.
    pub field: String,
    /// Its position counts from the start of the body.
    pub error: WireError,
    pub fatal_on: Versions,
}

impl From<WireError> for Box<Flaw> {
    fn from(error: WireError) -> Self {
        Box::new(Flaw { field: String::new(), error, fatal_on: Version::ALL })
    }
}

impl Flaw {
    fn inside(mut self: Box<Self>, key: &[u8]) -> Box<Self> {
        let dot = if self.field.is_empty() { "" } else { "." };
        self.field = format!("{}{dot}{}", Safe(key), self.field);
        self
    }
}

/// For the records of one batch.
#[derive(Default)]
pub(crate) struct Checker<'a> {
    cursor: Cursor<'a>,
    /// Where the first time in the long form is.
    long_time: Option<usize>,
    /// The last sound value of some fields, each under the address of its shape and its depth.
    sound: [((usize, u32), &'a [u8]); REMEMBERED],
}

/// The first flaw in a body.
pub(crate) fn check(record_type: RecordType, body: &[u8]) -> Result<(), Box<Flaw>> {
    Checker::default().check(record_type, body)
}

impl<'a> Checker<'a> {
    pub fn check(&mut self, record_type: RecordType, body: &'a [u8]) -> Result<(), Box<Flaw>> {
        (self.cursor, self.long_time) = (Cursor::new(body), None);
        if let Some(message) = messages::of(record_type) {
            return Ok(messages::check(self.cursor.text()?, message, MAX_DEPTH)?);
        }
        if record_type == RecordType::CONFIG_ENTRY {
            return self.config_entry();
        }
        shape::of(record_type).map_or(Ok(()), |shape| self.value(&shape, MAX_DEPTH))?;
        self.long_time.map_or(Ok(()), |at| {
            let error = WireError { problem: Problem::Expected(SHORT_TIME), at };
            Err(Box::new(Flaw { field: String::new(), error, fatal_on: REFUSES_LONG_TIMES }))
        })
    }

    /// A flaw inside it is placed at the start of the body.
    fn config_entry(&mut self) -> Result<(), Box<Flaw>> {
        let view = ConfigEntry::read(&mut self.cursor)?;
        let Some(entry) = config_kinds::of(view.kind) else { return Ok(()) };
        [(view.request, config_kinds::REQUEST), (view.entry, entry)].iter().try_for_each(
            |(encoded, shape)| {
                self.cursor = Cursor::new(encoded);
                self.value(shape, MAX_DEPTH).map_err(|mut flaw| {
                    flaw.error.at = 0;
                    flaw
                })
            },
        )
    }

    /// Like [`Self::value`], but a struct or list that repeats the field's last one is only compared.
    #[inline(always)]
    fn field(&mut self, shape: &'static Shape, depth: u32) -> Result<(), Box<Flaw>> {
        if !matches!(shape, Shape::Struct(_) | Shape::List(_)) {
            return self.value(shape, depth);
        }
        let place = (std::ptr::from_ref(shape).addr(), depth);
        let slot = place.0 / size_of::<shape::Field>() % REMEMBERED;
        let (start, (last_place, last)) = (self.cursor.position(), self.sound[slot]);
        if self.cursor.nil() || last_place == place && self.cursor.pass_if(last) {
            return Ok(());
        }
        self.value(shape, depth)?;
        if self.long_time.is_none() {
            self.sound[slot] = (place, self.cursor.since(start));
        }
        Ok(())
    }

    #[inline(always)]
    fn value(&mut self, shape: &Shape, depth: u32) -> Result<(), Box<Flaw>> {
        if matches!(shape, Shape::Text) && self.cursor.short_text().is_some() {
            return Ok(());
        }
        let at = self.cursor.position();
        let token = self.cursor.token()?;
        match (shape, token) {
            (_, Token::Nil)
            | (Shape::Text, Token::Raw(_))
            | (Shape::Uint, Token::Uint(_))
            | (Shape::Bool, Token::Bool(_)) => Ok(()),
            (Shape::Int, Token::Uint(n)) if i64::try_from(n).is_ok() => Ok(()),
            _ => self.rest_of(shape, token, at, depth),
        }
    }

    fn rest_of(&mut self, shape: &Shape, token: Token<'_>, at: usize, depth: u32) -> Result<(), Box<Flaw>> {
        use Shape::*;
        let depth = depth.checked_sub(1).ok_or(WireError { problem: Problem::TooDeep, at })?;
        let wrong = |what: &'static str| Err(WireError { problem: Problem::Expected(what), at }.into());
        match (shape, token) {
            (Struct(fields), Token::Map(count)) => {
                let mut lookup = Lookup::new(fields);
                for _ in 0..count {
                    let key = self.key()?;
                    self.field(lookup.find(key).unwrap_or(&Loose), depth).map_err(|flaw| flaw.inside(key))?;
                }
                Ok(())
            }
            (Secret(inner), _) => self.rest_of(inner, token, at, depth),
            (List(_), Token::List(count)) if count > MAX_ITEMS => {
                Err(WireError { problem: Problem::TooMany, at }.into())
            }
            (List(item), Token::List(count)) => (0..count).try_for_each(|_| self.value(item, depth)),
            (Free | Loose, Token::List(count)) => (0..count).try_for_each(|_| self.value(shape, depth)),
            (Map(item), Token::Map(count)) => self.pairs(count, &Text, item, depth),
            (IntMap(item), Token::Map(count)) => self.pairs(count, &Uint, item, depth),
            (Labels, Token::Map(count)) => self.pairs(count, &Text, &Text, depth),
            (Settings, Token::Map(count)) => self.pairs(count, &Text, &Free, depth),
            (Free | Loose, Token::Map(count)) => self.pairs(count, &Text, shape, depth),
            (Free | Loose, Token::Ext(_)) => wrong("no msgpack extension"),
            (Time, Token::Raw(bytes) | Token::Bin(bytes)) => match go::time_form(bytes) {
                Some(TimeForm::Usual) => Ok(()),
                Some(TimeForm::Long) => {
                    self.long_time.get_or_insert(at);
                    Ok(())
                }
                None => wrong(TIME),
            },
            (Free | Loose, _)
            | (Text | SessionId | Blob | Binary | Ip, Token::Raw(_))
            | (Blob | Binary | Ip, Token::Bin(_))
            | (Int | Float, Token::Int(_))
            | (Bool, Token::Uint(0..=1))
            | (Float, Token::Uint(_) | Token::F32(_) | Token::F64(_)) => Ok(()),
            (Text | SessionId, _) => wrong(TEXT),
            (Blob | Binary | Ip, _) => wrong("bytes"),
            (Uint, _) => wrong(UNSIGNED),
            (Int, _) => wrong(SIGNED),
            (Bool, _) => wrong("true or false"),
            (Float, _) => wrong("a number"),
            (Time, _) => wrong(TIME),
            (List(_), _) => wrong("a list"),
            (Map(_) | IntMap(_) | Struct(_) | Labels | Settings, _) => wrong("a map"),
        }
    }

    #[inline(always)]
    fn key(&mut self) -> Result<&'a [u8], WireError> {
        if let Some(name) = self.cursor.short_text() {
            return Ok(name);
        }
        let at = self.cursor.position();
        match self.cursor.token()? {
            Token::Raw(name) => Ok(name),
            _ => Err(WireError { problem: Problem::Expected(FIELD_NAME), at }),
        }
    }

    fn pairs(&mut self, count: u32, key: &Shape, value: &Shape, depth: u32) -> Result<(), Box<Flaw>> {
        (0..count).try_for_each(|_| {
            if matches!(key, Shape::Text) {
                self.key().map(drop)?
            } else {
                self.value(key, depth)?
            }
            self.value(value, depth)
        })
    }
}
