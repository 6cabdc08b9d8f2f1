//! Reads every record's view on the workers, and shows them to analyses in file order.

use bumpalo::Bump;

use super::{
    fields::check_with,
    tables::{
        RecordType,
        config_kinds::{ConfigKind, UNKNOWN_KIND},
        descriptor::Body,
    },
    views::{register::LastNode, row::Row},
};
use crate::{
    base::{
        error::Result,
        finding::{Code, Finding},
        mend::Mend,
    },
    format::{
        scan::{
            batch::{Batch, Record},
            pass::{Pass, Scanned},
            pipeline::Mapper,
        },
        wire::{cursor::Cursor, value::Value},
    },
    product::traits::MAX_FLAWS,
    schema::{
        field_check::{Checker, Flaw},
        shape::Shape,
    },
};

/// A record with its view.
pub(crate) struct Entry<'a> {
    pub record: Record<'a>,
    pub row: Row<'a>,
    /// The total length of its string values.
    pub payload: u64,
    pub flaw: Option<Box<Flaw>>,
    pub(super) has_view: bool,
}

/// How much of each record is looked at for flaws.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FieldCheck {
    /// The fields that its view reads.
    Viewed,
    Every,
}

impl<'a> Entry<'a> {
    pub fn read(record: Record<'a>, field_check: FieldCheck, arena: &'a Bump) -> Self {
        Self::read_next(record, field_check, &mut Default::default(), arena)
    }

    /// The encoded map of its fields, which a config entry has inside a wrapper.
    pub fn own_map(&self) -> &'a [u8] {
        if let Row::ConfigEntry(config) = self.row { config.entry } else { self.record.body() }
    }

    /// The shape of that map.
    pub fn shape(&self) -> Shape {
        match (self.row, self.record_type().body()) {
            (Row::ConfigEntry(config), _) => {
                ConfigKind::named(config.kind).map_or(UNKNOWN_KIND, |kind| kind.shape)
            }
            (_, Body::Msgpack { shape, .. }) => shape,
            _ => Shape::Loose,
        }
    }

    /// The record's fields, or nil if they can't be read.
    pub fn fields(&self, arena: &'a Bump) -> Value<'a> {
        Value::read(&mut Cursor::new(self.own_map()), arena).unwrap_or(Value::NIL)
    }

    /// Reads a batch of records. That is quicker than reading each, since neighbours repeat each other.
    pub fn read_all(
        records: impl Iterator<Item = Record<'a>>,
        field_check: FieldCheck,
        arena: &'a Bump,
    ) -> Vec<Self> {
        let mut earlier = Default::default();
        records.map(|record| Self::read_next(record, field_check, &mut earlier, arena)).collect()
    }

    fn read_next(
        record: Record<'a>,
        field_check: FieldCheck,
        (repeats, checker): &mut (LastNode<'a>, Checker<'a>),
        arena: &'a Bump,
    ) -> Self {
        let record_type = RecordType(record.type_byte());
        let mut cursor = Cursor::new(record.body());
        let row = Row::read(record_type, &mut cursor, repeats, arena);
        // The check also names the field at which a view gave up.
        let is_checked = field_check == FieldCheck::Every || row.is_err();
        let flaw = is_checked.then(|| check_with(checker, record_type, record.body()).err()).flatten();
        Self {
            record,
            row: row.unwrap_or(Row::Other),
            payload: cursor.payload(),
            has_view: row.is_ok(),
            flaw: flaw.or(row.err().map(Into::into)),
        }
    }

    pub fn record_type(&self) -> RecordType {
        RecordType(self.record.type_byte())
    }

    /// The record's flaw, if it has one, as a finding.
    pub fn flaw_finding(&self) -> Option<Finding> {
        let Flaw { field, error, .. } = self.flaw.as_deref()?;
        let place = if field.is_empty() { String::new() } else { format!(", field {field}") };
        let offset = self.record.offset() + 1 + error.at as u64;
        let message = format!("{} record{place}: {} at offset {offset}", self.record_type(), error.problem);
        Some(Finding::new(Code::FieldInvalid, self.record.location(), message).fixed_by(Mend::ConvertFields))
    }
}

impl Mapper for FieldCheck {
    type Part<'a> = Vec<Entry<'a>>;

    fn map<'a>(&self, batch: &'a Batch, arena: &'a Bump) -> Vec<Entry<'a>> {
        Entry::read_all(batch.records(), *self, arena)
    }
}

/// Shows the records to `visit`, some hundreds at a time.
pub(crate) fn walk_batches(
    pass: Pass,
    field_check: FieldCheck,
    mut visit: impl FnMut(&[Entry<'_>]) + Send,
) -> Result<Scanned> {
    pass.run(&field_check, |_, entries| {
        visit(&entries);
        Ok(())
    })
}

/// Adds to `flaws` the records that their view could not read, up to [`MAX_FLAWS`].
pub(crate) fn note_unreadable(entries: &[Entry<'_>], flaws: &mut Vec<Finding>) {
    let room = MAX_FLAWS.saturating_sub(flaws.len());
    flaws.extend(entries.iter().filter(|entry| !entry.has_view).filter_map(Entry::flaw_finding).take(room));
}
