//! Reads every record's view on the workers, and shows them to analyses in file order.

use bumpalo::Bump;

use super::{
    fields::check_with,
    tables::{
        RecordType,
        config_kinds::{ConfigKind, UNKNOWN_KIND},
        descriptor::Body,
    },
    views::row::{Row, RowReader},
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
            layouts::LayoutId,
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

/// What the earlier records of a batch tell of the later ones.
#[derive(Default)]
struct BatchReader<'a> {
    rows: RowReader<'a>,
    checker: Checker<'a>,
    /// No record of these layouts can have a flaw.
    sound_layouts: Vec<LayoutId>,
}

impl<'a> BatchReader<'a> {
    fn flaw(&mut self, record: Record<'a>) -> Option<Box<Flaw>> {
        if record.layout().is_some_and(|layout| self.sound_layouts.contains(&layout)) {
            return None;
        }
        let record_type = RecordType(record.type_byte());
        let flaw = check_with(&mut self.checker, record_type, record.body()).err();
        // The other kinds of body are one string, and a layout says nothing of what is in that.
        if flaw.is_none()
            && matches!(record_type.body(), Body::Msgpack { .. })
            && self.checker.went_by_layout()
        {
            self.sound_layouts.extend(record.layout());
        }
        flaw
    }

    #[inline(always)]
    fn read(&mut self, record: Record<'a>, field_check: FieldCheck, arena: &'a Bump) -> Entry<'a> {
        let view = self.rows.read(record, arena);
        // The check also names the field at which a view gave up.
        let flaw = if field_check == FieldCheck::Every || view.is_err() { self.flaw(record) } else { None };
        let (row, payload) = view.unwrap_or((Row::Other, 0));
        Entry { record, row, payload, has_view: view.is_ok(), flaw: flaw.or(view.err().map(Into::into)) }
    }
}

impl<'a> Entry<'a> {
    pub fn read(record: Record<'a>, field_check: FieldCheck, arena: &'a Bump) -> Self {
        BatchReader::default().read(record, field_check, arena)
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

    /// Reads records of one batch. That is quicker than reading each, since neighbours repeat each other.
    pub fn read_all(
        records: impl Iterator<Item = Record<'a>>,
        field_check: FieldCheck,
        arena: &'a Bump,
    ) -> Vec<Self> {
        let mut reader = BatchReader::default();
        records.map(|record| reader.read(record, field_check, arena)).collect()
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

#[cfg(test)]
mod tests {
    use std::{collections::BTreeMap, io, path::Path};

    use super::*;
    use crate::{
        format::{archive::source::Source, scan::framing::encode_header, wire::encode::set_field},
        product::consul::{conventions::CONVENTIONS, identity::stamp},
    };

    fn open(source: &Source) -> Pass {
        Pass::open(source, &[CONVENTIONS.framing]).unwrap()
    }

    /// The longest service, sidecar, check and token of a real server's file.
    fn models() -> Vec<Vec<u8>> {
        let mut longest = BTreeMap::<Option<&str>, Vec<u8>>::new();
        let source = Source::open(Path::new("testdata/v1.14.11/rich.snap")).unwrap();
        let keep_longest = |entries: &[Entry<'_>]| {
            for entry in entries.iter().filter(|entry| entry.record.bytes().len() < 1500) {
                let kept = match entry.row {
                    Row::Register(register) => longest.entry(Some(register.part().plural())).or_default(),
                    Row::Token(_) => longest.entry(None).or_default(),
                    _ => continue,
                };
                if entry.record.bytes().len() > kept.len() {
                    *kept = entry.record.bytes().into();
                }
            }
        };
        walk_batches(open(&source), FieldCheck::Viewed, keep_longest).unwrap();
        longest.into_values().filter(|record| record.len() >= 256).collect()
    }

    /// Reads `record` after `model` and alone. Returns whether the two had one layout.
    fn assert_reads_as_alone(model: &[u8], record: &[u8]) -> bool {
        let state = [&encode_header(1), model, record].concat();
        let source = Source::from_stream(Box::new(io::Cursor::new(state)));
        let (batch, arena) = (open(&source).with_batch_bytes(4096).next_batch().unwrap(), Bump::new());
        let entries = FieldCheck::Every.map(&batch, &arena);
        let [first, after, ..] = &entries[..] else { return false };
        let alone = Record::new(2, after.record.offset(), after.record.bytes());
        let summary = |entry: &Entry<'_>| {
            (entry.flaw_finding().map(|flaw| flaw.message), entry.payload, entry.has_view, stamp(entry, 0))
        };
        assert_eq!(summary(after), summary(&Entry::read(alone, FieldCheck::Every, &arena)));
        first.record.layout() == after.record.layout()
    }

    #[test]
    fn no_changed_byte_makes_a_record_read_otherwise_after_one_like_it() {
        let models = models();
        assert!(models.len() >= 4);
        for model in models {
            let mut alike = 0;
            for place in 0..model.len() {
                for flipped in [0x02, 0x80] {
                    let mut record = model.clone();
                    record[place] ^= flipped;
                    alike += usize::from(assert_reads_as_alone(&model, &record));
                }
            }
            assert!(alike > 100, "{alike}");
        }
    }

    #[test]
    fn a_number_whose_size_matters_is_checked_in_every_record() {
        let token = &models()[0];
        let with_flag =
            |n: u8| [&token[..1], &set_field(&token[1..], &["Local"], &[0xcc, n]).unwrap()].concat();
        let is_flawed = |n: u8| {
            Entry::read(Record::new(1, 0, &with_flag(n)), FieldCheck::Every, &Bump::new()).flaw.is_some()
        };
        assert_eq!([is_flawed(1), is_flawed(2)], [false, true]);
        assert!(assert_reads_as_alone(&with_flag(1), &with_flag(2)));
    }
}
