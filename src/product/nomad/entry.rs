//! A record with its top-level fields at hand, and the pass that reads a state so.

use bumpalo::Bump;

use super::{Type, View};
use crate::{
    base::{error::Result, text::Safe},
    format::{
        scan::{
            batch::{Batch, Record},
            pass::{Pass, Scanned},
            pipeline::Mapper,
        },
        wire::cursor::{Cursor, Token},
    },
    schema::field_check::{Checker, Flaw},
};

const NIL: &[u8] = &[0xc0];

/// The encoded values of a struct or a map, by name. As in Go, a missing field reads as zero or empty.
/// So does a value of the wrong type, which the field check reports.
#[derive(Default)]
pub(crate) struct FieldMap<'a>(Vec<(&'a [u8], &'a [u8])>);

impl<'a> FieldMap<'a> {
    pub fn read(encoded: &'a [u8]) -> Self {
        let mut pairs = Vec::with_capacity(40);
        let _ = Cursor::new(encoded).fields(|cursor, key| {
            pairs.push((key, cursor.jump()?));
            Ok(())
        });
        Self(pairs)
    }

    pub fn encoded(&self, name: &str) -> &'a [u8] {
        self.0.iter().rfind(|(key, _)| *key == name.as_bytes()).map_or(NIL, |(_, value)| value)
    }

    pub fn values(&self) -> impl Iterator<Item = &'a [u8]> {
        self.0.iter().map(|(_, value)| *value)
    }

    pub fn is_nil(&self, name: &str) -> bool {
        self.encoded(name) == NIL
    }

    pub fn has_nil_value(&self) -> bool {
        self.values().any(|value| value == NIL)
    }

    pub fn text(&self, name: &str) -> &'a [u8] {
        Cursor::new(self.encoded(name)).text().unwrap_or_default()
    }

    /// A negative number reads as 0.
    pub fn number(&self, name: &str) -> u64 {
        Cursor::new(self.encoded(name)).uint().unwrap_or_default()
    }

    pub fn flag(&self, name: &str) -> bool {
        Cursor::new(self.encoded(name)).bool().unwrap_or_default()
    }

    pub fn inner(&self, name: &str) -> Self {
        Self::read(self.encoded(name))
    }

    /// The structs in a list.
    pub fn items(&self, name: &str) -> impl Iterator<Item = Self> + use<'a> {
        let mut cursor = Cursor::new(self.encoded(name));
        let count = if let Ok(Token::List(count)) = cursor.token() { count } else { 0 };
        (0..count).map_while(move |_| cursor.jump().ok().map(Self::read))
    }
}

pub(crate) struct Entry<'a> {
    pub record: Record<'a>,
    pub kind: Type,
    pub fields: FieldMap<'a>,
    /// The first value that a server can't decode.
    pub flaw: Option<Box<Flaw>>,
}

impl<'a> Entry<'a> {
    pub fn read(record: Record<'a>, checker: &mut Checker<'a>) -> Self {
        let mut entry = Self::unchecked(record);
        if let Some(descriptor) = entry.kind.descriptor() {
            entry.flaw = checker.check_shape(&descriptor.shape, record.body()).err();
        }
        entry
    }

    pub fn unchecked(record: Record<'a>) -> Self {
        Self { record, kind: Type(record.type_byte()), fields: FieldMap::read(record.body()), flaw: None }
    }

    /// A server puts a job that has no namespace in the default one.
    pub fn namespace(&self) -> &'a [u8] {
        match self.fields.text("Namespace") {
            b"" => b"default",
            name => name,
        }
    }

    /// Of a job. Its dispatched children keep the block that makes it so.
    pub fn is_parameterized(&self) -> bool {
        !self.fields.is_nil("ParameterizedJob") && !self.fields.flag("Dispatched")
    }

    /// Its type and name. A damaged record gives no name, since a secret may stand in its place.
    pub fn describe(&self) -> String {
        let view = View::read(self.record).ok().filter(|_| self.flaw.is_none());
        match view.map(|view| view.name()) {
            Some(name) if !name.is_empty() => format!("{} {}", self.kind, Safe(&name)),
            _ => format!("a record of type {}", self.kind),
        }
    }
}

/// Reads each record of a batch, and checks its fields.
pub(crate) struct Checked;

impl Mapper for Checked {
    type Part<'a> = Vec<Entry<'a>>;

    fn map<'a>(&self, batch: &'a Batch, _: &'a Bump) -> Vec<Entry<'a>> {
        let mut checker = Checker::default();
        batch.records().map(|record| Entry::read(record, &mut checker)).collect()
    }
}

/// Shows each record to `visit`, in file order.
pub(crate) fn walk(pass: Pass, mut visit: impl FnMut(&Entry<'_>) + Send) -> Result<Scanned> {
    pass.run(&Checked, |_, entries| {
        for entry in &entries {
            visit(entry);
        }
        Ok(())
    })
}
