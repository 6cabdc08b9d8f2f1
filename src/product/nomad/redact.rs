//! Overwrites the secrets in Nomad's records.

use bumpalo::Bump;
use serde::Serialize;

use super::{
    Type,
    entry::{Entry, walk},
    rules::Rules,
};
use crate::{
    base::{error::Result, hint::LookupHint, text::Text},
    format::{
        archive::{
            source::{Source, SourceNote},
            writer::ArchiveWriter,
        },
        scan::{batch::Batch, pass::Pass},
        wire::{
            cursor::Cursor,
            encode::{Encode, Nil, set_field},
            go,
            value::Value,
        },
    },
    product::{
        consul::{redact::same_place, versions::Release},
        redaction::{
            Replacements,
            credentials::{CopyFinder, Credentials},
            disguise::Disguiser,
        },
    },
    rewrite::{
        copy::{Standard, hand_over, reread},
        destination::Destination,
    },
    schema::{
        field_check::Checker,
        secrets::{is_nomad_secret, sounds_secret},
        shape::{FieldLookup, Shape},
    },
};

#[derive(Serialize)]
pub(crate) struct Redacted {
    pub file: Text,
    pub output: Text,
    pub target: Release,
    #[serde(flatten)]
    pub counts: Replacements<Type>,
    #[serde(skip)]
    pub source_notes: Vec<SourceNote>,
}

struct Redactor {
    disguiser: Disguiser,
    finder: CopyFinder,
    counts: Replacements<Type>,
}

/// Is given each text of a record, and whether it is secret.
type Visit<'v> = dyn FnMut(&[u8], bool) + 'v;

/// A field that no descriptor has is secret, and so is the hash that would confirm a guess at one.
fn visit_texts(value: Value<'_>, shape: Shape, is_secret: bool, visit: &mut Visit<'_>) {
    if let Some(text) = value.bytes() {
        let is_time = matches!(shape, Shape::Time | Shape::Loose) && go::any_time(text).is_some();
        if !text.is_empty() && !is_time {
            visit(text, is_secret);
        }
    }
    for &item in value.items() {
        visit_texts(item, shape.item(), is_secret, visit);
    }
    let mut lookup = FieldLookup::new(shape.fields());
    for &(key, inner) in value.pairs() {
        let name = key.bytes().unwrap_or_default();
        let (shape, is_secret_too) = match shape {
            Shape::Struct(_) => match lookup.find(name) {
                Some(field) => (field.shape, is_nomad_secret(name) || name == b"Hash"),
                None => (Shape::Loose, true),
            },
            Shape::Map(item) | Shape::KeyedMap(_, item) => (*item, false),
            _ => (Shape::Free, sounds_secret(name)),
        };
        visit_texts(inner, shape, is_secret || is_secret_too, visit);
    }
}

/// Empties what a server would try to open, and fail on, if it were only overwritten.
fn without_packed_values(entry: &Entry<'_>, body: Vec<u8>) -> Option<Vec<u8>> {
    let fields = &entry.fields;
    let emptied = |path: &[&str]| set_field(&body, path, &Nil.encoded()).ok();
    match entry.kind {
        Type::JOB | Type::JOB_VERSION if !fields.is_nil("Payload") => emptied(&["Payload"]),
        Type::ALLOC if !fields.inner("Job").is_nil("Payload") => emptied(&["Job", "Payload"]),
        // With no active key, a leader makes a new one.
        Type::ROOT_KEY => set_field(&emptied(&["WrappedKeys"])?, &["State"], &"inactive".encoded()).ok(),
        _ => Some(body),
    }
}

impl Redactor {
    /// The record's body with no secret in it. `None` if we don't know where they are.
    fn redact(&mut self, entry: &Entry<'_>, arena: &Bump) -> Option<Vec<u8>> {
        let descriptor = entry.kind.descriptor().filter(|_| entry.flaw.is_none())?;
        let original = entry.record.body();
        let value = Value::read(&mut Cursor::new(original), arena).ok()?;
        let mut copy = original.to_vec();
        visit_texts(value, descriptor.shape, false, &mut |text, is_secret| {
            let Some(out) = same_place(text, original, &mut copy) else { return };
            if is_secret {
                *self.counts.replaced.entry(entry.kind).or_default() += 1;
                return self.disguiser.disguise(text, out);
            }
            for place in self.finder.find_all(text) {
                self.counts.copies += 1;
                self.disguiser.disguise(&text[place.clone()], &mut out[place]);
            }
        });
        without_packed_values(entry, copy)
    }

    /// The header and the records of a batch that stay, one after another.
    fn redact_batch(&mut self, batch: &Batch) -> Vec<u8> {
        let mut kept = batch.header_bytes().unwrap_or_default().to_vec();
        let (mut checker, mut arena) = (Checker::default(), Bump::new());
        for record in batch.records() {
            let entry = Entry::read(record, &mut checker);
            match self.redact(&entry, &arena) {
                Some(body) => {
                    kept.push(record.type_byte());
                    kept.extend(body);
                }
                None => *self.counts.dropped.entry(entry.kind).or_default() += 1,
            }
            arena.reset();
        }
        kept
    }
}

/// `source` must be rereadable.
pub(crate) fn redact(
    source: &Source,
    target: Option<Release>,
    destination: &Destination,
) -> Result<Redacted> {
    let (mut rules, mut credentials) = (Rules::default(), Credentials::default());
    let scanned = walk(Pass::open(source)?, |entry| {
        rules.visit(entry);
        credentials.add(entry.fields.text("SecretID"));
    })?;
    scanned.require_known_whole()?;
    scanned.require_intact().map_err(|error| error.suggest(LookupHint::RepairBeforeRedacting))?;

    let mut redactor = Redactor {
        disguiser: Disguiser::new()?,
        finder: credentials.into_finder()?,
        counts: Replacements::default(),
    };
    let mut writer = ArchiveWriter::new(destination.folder()).map_err(destination.failed())?;
    reread(source, &scanned, |batch| {
        writer.write(&redactor.redact_batch(batch)).map_err(destination.failed())
    })?;

    let target = rules.target(target).release;
    hand_over(writer, &rules.meta(&scanned), None, Standard::Nomad(target), destination)?;
    Ok(Redacted {
        file: source.name(),
        output: destination.name(),
        target,
        counts: redactor.counts,
        source_notes: source.source_notes.clone(),
    })
}
