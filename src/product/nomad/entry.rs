//! A record with its top-level fields at hand, and the pass that reads a state so.

use bumpalo::Bump;

use super::Type;
use crate::{
    base::{error::Result, text::Safe},
    evidence::owner::{alloc_may_run, is_terminal_alloc},
    format::{
        scan::{
            batch::{Batch, Record},
            pass::{Pass, Scanned},
            pipeline::Mapper,
        },
        wire::{
            cursor::{Cursor, Token},
            field_map::FieldMap,
        },
    },
    product::traits::note_flaw,
    schema::field_check::{Checker, Flaw},
};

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
            entry.flaw = checker.check(&descriptor.shape, record.body()).err();
        }
        entry
    }

    pub fn unchecked(record: Record<'a>) -> Self {
        let (kind, (fields, outcome)) = (Type(record.type_byte()), FieldMap::read_whole(record.body()));
        let has_fields = kind.is_known() && kind != Type::TIME_TABLE;
        Self {
            record,
            kind,
            fields: if has_fields { fields } else { FieldMap::default() },
            flaw: outcome.err().filter(|_| has_fields).map(Into::into),
        }
    }

    /// A server puts a job that has no namespace in the default one.
    pub fn namespace(&self) -> &'a [u8] {
        match self.fields.text("Namespace") {
            b"" => b"default",
            name => name,
        }
    }

    /// Whether a job is parameterized. Its dispatched children keep the block that makes it so.
    pub fn is_parameterized(&self) -> bool {
        !self.fields.is_nil("ParameterizedJob") && !self.fields.flag("Dispatched")
    }

    /// The record's type and name. A damaged record gives no name, since a secret may stand in its place.
    pub fn describe(&self) -> String {
        match self.name() {
            name if name.is_empty() || self.flaw.is_some() => format!("a record of type {}", self.kind),
            name => format!("{} {}", self.kind, Safe(&name)),
        }
    }

    /// The record's namespace and identifying fields, joined by slashes.
    pub fn name(&self) -> Vec<u8> {
        let mut parts = Vec::new();
        if !self.fields.text("Namespace").is_empty() {
            parts.push(self.namespace().to_vec());
        }
        for field in self.kind.descriptor().map_or(&[][..], |descriptor| descriptor.identity) {
            match Cursor::new(self.fields.encoded(field)).token() {
                Ok(Token::Raw(text)) => parts.push(text.to_vec()),
                Ok(Token::Uint(version)) => parts.push(format!("v{version}").into()),
                _ => {}
            }
        }
        bstr::join("/", parts)
    }

    /// The ID of the job that the record is, or belongs to.
    pub fn job(&self) -> &'a [u8] {
        let is_job = matches!(self.kind, Type::JOB | Type::JOB_VERSION | Type::PERIODIC_LAUNCH);
        self.fields.text(if is_job { "ID" } else { "JobID" })
    }

    /// Whether the record is an allocation or an evaluation that has ended.
    pub fn is_terminal(&self) -> bool {
        match self.kind {
            Type::ALLOC => {
                is_terminal_alloc(self.fields.text("DesiredStatus"), self.fields.text("ClientStatus"))
            }
            Type::EVAL => matches!(self.fields.text("Status"), b"complete" | b"failed" | b"canceled"),
            _ => false,
        }
    }

    /// Whether the record is an allocation that may still run.
    pub fn may_run(&self) -> bool {
        alloc_may_run(self.fields.text("DesiredStatus"), self.fields.text("ClientStatus"))
    }
}

/// Reads each record of a batch, and checks its fields if it is told to.
struct EntryReader {
    checks_fields: bool,
}

impl Mapper for EntryReader {
    type Part<'a> = Vec<Entry<'a>>;

    fn map<'a>(&self, batch: &'a Batch, _: &'a Bump) -> Vec<Entry<'a>> {
        let mut checker = Checker::refusing_empty_names();
        let read = |record| {
            if self.checks_fields { Entry::read(record, &mut checker) } else { Entry::unchecked(record) }
        };
        batch.records().map(read).collect()
    }
}

/// Shows each record to `visit`, in file order. One that can't be read counts as damage, unless every field
/// is checked and the caller so reports it.
pub(crate) fn walk(
    pass: Pass,
    checks_fields: bool,
    mut visit: impl FnMut(&Entry<'_>) + Send,
) -> Result<Scanned> {
    let mut flaws = Vec::new();
    let mut scanned = pass.run(&EntryReader { checks_fields }, |_, entries| {
        for entry in &entries {
            if !checks_fields {
                note_flaw(entry, &mut flaws);
            }
            visit(entry);
        }
        Ok(())
    })?;
    scanned.integrity.faults.extend(flaws);
    Ok(scanned)
}
