//! Checks a record's values against its descriptor, at least as strictly as a server's decoder does.
//!
//! A value of the wrong type is a flaw for every version, even for one that would skip its field.

pub(crate) mod convert;
pub(crate) mod lost;
pub(crate) mod message;
pub(crate) mod names;

use self::names::is_field_like;
use super::{
    field_names::Vocabulary,
    shape::{Field, FieldLookup, Shape},
};
use crate::{
    base::{
        release::{Version, Versions},
        text::Safe,
    },
    format::wire::{
        MAX_DEPTH, MAX_ITEMS, Problem, WireError,
        cursor::{Cursor, Token},
        go,
        go::TimeForm,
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
    /// The field's path, such as `Service.Port`. Keys that users chose are left out.
    pub field: String,
    /// The decoder's error. Its position counts from the start of the body.
    pub error: WireError,
    pub fatal_on: Versions,
}

pub(crate) type CheckResult = Result<(), Box<Flaw>>;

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

/// Checks fields against their descriptors. One serves for the records of one batch.
#[derive(Default)]
pub(crate) struct Checker<'a> {
    cursor: Cursor<'a>,
    /// Where the first time in the long form is.
    long_time: Option<usize>,
    /// The size of a number in the last value has mattered, and not only its type and sign.
    has_weighed_number: bool,
    /// The known names. They are set if a field's name that looks damaged, among these names, is a flaw too.
    names: Option<&'static Vocabulary>,
    /// Some decoders panic on a field with an empty name.
    refuses_empty_names: bool,
    /// The last sound value of some fields, each under the address of its shape and its depth.
    sound: [((usize, u32), &'a [u8]); REMEMBERED],
}

impl<'a> Checker<'a> {
    /// A stricter checker, for telling whether a descriptor can be trusted to say where a record's secrets
    /// are.
    pub fn refusing_damaged_names(names: &'static Vocabulary) -> Self {
        Self { names: Some(names), ..Self::default() }
    }

    pub fn refusing_empty_names() -> Self {
        Self { refuses_empty_names: true, ..Self::default() }
    }

    /// Finds the first flaw in a value. If there is none, it returns where the first time in Go's long form
    /// is.
    #[inline]
    pub fn check(&mut self, shape: &Shape, encoded: &'a [u8]) -> Result<Option<usize>, Box<Flaw>> {
        self.cursor = Cursor::new(encoded);
        self.long_time = None;
        self.has_weighed_number = false;
        self.value(shape, MAX_DEPTH)?;
        Ok(self.long_time)
    }

    /// Whether the last check holds for every value with the same keys, types, signs and forms of time.
    pub fn went_by_layout(&self) -> bool {
        !self.has_weighed_number
    }

    /// Checks the fields of a struct one by one, without the one that is `left_out`.
    pub fn check_fields(&mut self, shape: Shape, encoded: &'a [u8], left_out: &[u8]) -> CheckResult {
        self.cursor = Cursor::new(encoded);
        for _ in 0..self.cursor.map()? {
            let key = self.key()?;
            if key == left_out {
                self.cursor.pass()?;
            } else {
                self.value(&shape.under(key), MAX_DEPTH).map_err(|flaw| flaw.inside(key))?;
            }
        }
        Ok(())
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
        if self.long_time.is_none() && !self.has_weighed_number {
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
            (Settings(_), Token::Map(count)) => self.pairs(count, &Text, &Free, depth),
            (Free | Loose, Token::Map(count)) => self.pairs(count, &Text, shape, depth),
            (Time, Token::Raw(bytes) | Token::Bin(bytes)) => self.time(bytes, at),
            (Bounded(..) | Uint32 | Float32 | Bool, _) => {
                self.has_weighed_number = true;
                check_scalar(shape, token, at)
            }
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
            && self.names.is_some_and(|known| names::look_damaged(fields, self.cursor.since(start), known))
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
        (Map(_) | KeyedMap(..) | Struct(_) | Labels | Settings(_), _) => "a map",
    };
    expected(what, at)
}
