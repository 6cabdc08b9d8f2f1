//! Checks a record's values against its descriptor, at least as strictly as Consul's decoder does.
//!
//! A value of the wrong type is a flaw for every version, even for one that would skip its field.

mod lost;
mod message;
mod names;

pub(crate) use self::{
    lost::{LostField, fields_lost},
    names::is_field_like,
};
use super::shape::{Field, FieldLookup, Shape};
use crate::{
    base::text::Safe,
    format::wire::{
        MAX_DEPTH, MAX_ITEMS, Problem, WireError,
        cursor::{Cursor, Token},
        go,
        go::TimeForm,
    },
    product::consul::{
        tables::{Body, RecordType, config_kinds, config_kinds::ConfigKind},
        versions::{REFUSES_LONG_TIMES, Version, Versions},
        views::config_entry::ConfigEntry,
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

type CheckResult = Result<(), Box<Flaw>>;

impl From<WireError> for Box<Flaw> {
    fn from(error: WireError) -> Self {
        Box::new(Flaw { field: String::new(), error, fatal_on: Version::ALL })
    }
}

impl Flaw {
    fn inside(mut self: Box<Self>, key: &[u8]) -> Box<Self> {
        // In a damaged record, a secret may stand where a name should.
        let name = if is_field_like(key) { key } else { b"?" };
        let dot = if self.field.is_empty() { "" } else { "." };
        self.field = format!("{}{dot}{}", Safe(name), self.field);
        self
    }
}

fn expected(what: &'static str, at: usize) -> CheckResult {
    Err(WireError { problem: Problem::Expected(what), at }.into())
}

/// For the records of one batch.
#[derive(Default)]
pub(crate) struct Checker<'a> {
    cursor: Cursor<'a>,
    /// Where the first time in the long form is.
    long_time: Option<usize>,
    /// Whether a field's name that looks damaged is a flaw too.
    refuses_damaged_names: bool,
    /// Nomad's decoder panics on a field with an empty name.
    refuses_empty_names: bool,
    /// The last sound value of some fields, each under the address of its shape and its depth.
    sound: [((usize, u32), &'a [u8]); REMEMBERED],
}

/// The first flaw in a body.
pub(crate) fn check(record_type: RecordType, body: &[u8]) -> CheckResult {
    Checker::default().check(record_type, body)
}

/// Tells whether a descriptor can be trusted to say where a record's secrets are. For one batch.
pub(crate) struct FitChecker<'a>(Checker<'a>);

impl Default for FitChecker<'_> {
    fn default() -> Self {
        Self(Checker { refuses_damaged_names: true, ..Checker::default() })
    }
}

impl<'a> FitChecker<'a> {
    pub fn fits(&mut self, record_type: RecordType, body: &'a [u8]) -> bool {
        match (self.0.check(record_type, body), record_type.body()) {
            (Err(flaw), _) => flaw.fatal_on != Version::ALL,
            (Ok(()), Body::Protobuf(fields)) => message::has_plausible_ids(body, fields),
            (Ok(()), _) => true,
        }
    }
}

impl<'a> Checker<'a> {
    pub fn check(&mut self, record_type: RecordType, body: &'a [u8]) -> CheckResult {
        self.cursor = Cursor::new(body);
        self.long_time = None;
        match record_type.body() {
            Body::Msgpack { shape, .. } => self.value(&shape, MAX_DEPTH)?,
            Body::Protobuf(fields) => message::check(self.cursor.text()?, fields)?,
            Body::ConfigEntry => {
                // Positions inside the nested string say nothing of the body, so they become its start.
                let checked = self.config_entry();
                self.long_time = self.long_time.map(|_| 0);
                checked?;
            }
            Body::Undescribed => {}
        }
        let Some(at) = self.long_time else { return Ok(()) };
        let error = WireError { problem: Problem::Expected(SHORT_TIME), at };
        Err(Box::new(Flaw { field: String::new(), error, fatal_on: REFUSES_LONG_TIMES }))
    }

    /// For a body of Nomad's, which reads both forms of a time.
    pub fn check_shape(&mut self, shape: &Shape, body: &'a [u8]) -> CheckResult {
        self.cursor = Cursor::new(body);
        self.long_time = None;
        self.refuses_empty_names = true;
        self.value(shape, MAX_DEPTH)
    }

    fn config_entry(&mut self) -> CheckResult {
        let view = ConfigEntry::read(&mut self.cursor)?;
        let Some(kind) = ConfigKind::named(view.kind) else { return Ok(()) };
        self.request_and_entry(&view, kind).map_err(|mut flaw| {
            flaw.error.at = 0;
            flaw
        })
    }

    fn request_and_entry(&mut self, view: &ConfigEntry<'a>, kind: &ConfigKind) -> CheckResult {
        self.cursor = Cursor::new(view.request);
        let mut lookup = FieldLookup::new(config_kinds::REQUEST.fields());
        for _ in 0..self.cursor.map()? {
            let key = self.key()?;
            if key == b"Entry" {
                self.cursor.pass()?;
            } else {
                let shape = lookup.find(key).map_or(&Shape::Loose, |field| &field.shape);
                self.value(shape, MAX_DEPTH).map_err(|flaw| flaw.inside(key))?;
            }
        }
        self.cursor = Cursor::new(view.entry);
        self.value(&kind.shape, MAX_DEPTH)
    }

    /// Like [`Self::value`], but a struct or list that repeats the field's last one is only compared.
    #[inline(always)]
    fn field(&mut self, shape: &'static Shape, depth: u32) -> CheckResult {
        if !matches!(shape, Shape::Struct(_) | Shape::List(_)) {
            return self.value(shape, depth);
        }
        let place = (std::ptr::from_ref(shape).addr(), depth);
        let slot = place.0 / size_of::<Field>() % REMEMBERED;
        let start = self.cursor.position();
        let (last_place, last) = self.sound[slot];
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
    fn value(&mut self, shape: &Shape, depth: u32) -> CheckResult {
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

    /// Checks a value whose first token has been read.
    fn rest_of(&mut self, shape: &Shape, token: Token<'_>, at: usize, depth: u32) -> CheckResult {
        use Shape::*;
        let depth = depth.checked_sub(1).ok_or(WireError { problem: Problem::TooDeep, at })?;
        match (shape, token) {
            (Struct(fields), Token::Map(count)) => self.struct_fields(fields, count, depth),
            (Secret(inner), _) => self.rest_of(inner, token, at, depth),
            (List(_) | ListWithoutNil(_), Token::List(count)) if count > MAX_ITEMS => {
                Err(WireError { problem: Problem::TooMany, at }.into())
            }
            (List(item), Token::List(count)) => (0..count).try_for_each(|_| self.value(item, depth)),
            (ListWithoutNil(item), Token::List(count)) => {
                for _ in 0..count {
                    if self.cursor.nil() {
                        return expected("a list with no nil in it", at);
                    }
                    self.value(item, depth)?;
                }
                Ok(())
            }
            (Free | Loose, Token::List(count)) => (0..count).try_for_each(|_| self.value(shape, depth)),
            (Map(item), Token::Map(count)) => self.pairs(count, &Text, item, depth),
            (KeyedMap(key, item), Token::Map(count)) => self.pairs(count, key, item, depth),
            (Labels, Token::Map(count)) => self.pairs(count, &Text, &Text, depth),
            (Settings, Token::Map(count)) => self.pairs(count, &Text, &Free, depth),
            (Free | Loose, Token::Map(count)) => self.pairs(count, &Text, shape, depth),
            (Time, Token::Raw(bytes) | Token::Bin(bytes)) => self.time(bytes, at),
            _ => check_scalar(shape, token, at),
        }
    }

    #[inline(always)]
    fn struct_fields(&mut self, fields: &'static [Field], count: u32, depth: u32) -> CheckResult {
        let start = self.cursor.position();
        let mut lookup = FieldLookup::new(fields);
        let mut has_unknown_field = false;
        for _ in 0..count {
            let key = self.key()?;
            let shape = match lookup.find(key) {
                Some(field) => &field.shape,
                None if key.is_empty() && self.refuses_empty_names => return expected(FIELD_NAME, start),
                None => {
                    has_unknown_field = true;
                    &Shape::Loose
                }
            };
            self.field(shape, depth).map_err(|flaw| flaw.inside(key))?;
        }
        if has_unknown_field
            && self.refuses_damaged_names
            && names::look_damaged(fields, self.cursor.since(start))
        {
            return expected(FIELD_NAME, start);
        }
        Ok(())
    }

    fn time(&mut self, bytes: &[u8], at: usize) -> CheckResult {
        match go::time_form(bytes) {
            Some(TimeForm::Usual) => Ok(()),
            Some(TimeForm::Long) => {
                self.long_time.get_or_insert(at);
                Ok(())
            }
            None => expected(TIME, at),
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

    fn pairs(&mut self, count: u32, key: &Shape, value: &Shape, depth: u32) -> CheckResult {
        for _ in 0..count {
            if matches!(key, Shape::Text) {
                self.key()?;
            } else {
                self.value(key, depth)?;
            }
            self.value(value, depth)?;
        }
        Ok(())
    }
}

/// Checks a token that starts no list, map or time where the shape has one.
#[inline(always)]
fn check_scalar(shape: &Shape, token: Token<'_>, at: usize) -> CheckResult {
    use Shape::*;
    let what = match (shape, token) {
        (Bounded(_, most), Token::Uint(n)) if i32::try_from(n).is_ok_and(|n| n <= *most) => return Ok(()),
        (Bounded(least, _), Token::Int(n)) if n >= i64::from(*least) => return Ok(()),
        (Bounded(..), _) => "a small integer",
        (Free | Loose, Token::Ext(_)) => "no msgpack extension",
        (Float32, Token::F64(x)) if x.is_finite() && x.abs() > f32::MAX.into() => "a 32-bit number",
        (Free | Loose | Secret(_), _)
        | (Text | SessionId | Blob | Binary | Ip, Token::Raw(_))
        | (Blob | Binary | Ip, Token::Bin(_))
        | (Uint32, Token::Uint(0..=0xffff_ffff))
        | (Int, Token::Int(_))
        | (Bool, Token::Uint(0..=1))
        | (Float | Float32, Token::Uint(_) | Token::Int(_) | Token::F32(_) | Token::F64(_)) => return Ok(()),
        (Text | SessionId, _) => TEXT,
        (Blob | Binary | Ip, _) => "bytes",
        (Uint32, Token::Uint(_)) => "an unsigned 32-bit integer",
        (Uint | Uint32, _) => UNSIGNED,
        (Int, _) => SIGNED,
        (Bool, _) => "true or false",
        (Float | Float32, _) => "a number",
        (Time, _) => TIME,
        (List(_) | ListWithoutNil(_), _) => "a list",
        (Map(_) | KeyedMap(..) | Struct(_) | Labels | Settings, _) => "a map",
    };
    expected(what, at)
}
