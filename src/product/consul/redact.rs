//! Overwrites every secret in place, so that each record keeps its length and a restore its cost.

use std::sync::LazyLock;

use bstr::{ByteSlice, Finder};
use bumpalo::Bump;
use serde::Serialize;

use super::{
    entry::{Entry, FieldCheck, walk_views},
    state::origin::Origin,
    tables::RecordType,
    versions::Release,
    views::row::Row,
};
use crate::{
    base::{error::Result, finding::Finding, hint::LookupHint, text::Text},
    format::{
        archive::{
            meta::Meta,
            source::{Source, SourceNote},
            writer::ArchiveWriter,
        },
        scan::{batch::Batch, pass::Pass, pipeline::Mapper},
    },
    product::redaction::{
        Replacements,
        credentials::{ANONYMOUS, CopyFinder, Credentials},
        disguise::Disguiser,
    },
    rewrite::{
        copy::{Standard, hand_over, reread_mapped},
        destination::Destination,
    },
    schema::{field_check::FitChecker, present},
};

/// A config entry's hash, which would confirm a guess at its content. A restore works it out anew.
const ENTRY_HASH: &[u8] = b"\xa4Hash\xcf";
const INTENTION_HASH_LENGTH: usize = 32;

/// The values that stay, apart from any credential inside them.
#[derive(Default)]
pub(crate) struct Keep {
    pub key_prefixes: Vec<Vec<u8>>,
    pub meta_names: Vec<Vec<u8>>,
}

#[derive(Serialize)]
pub(crate) struct Redacted {
    pub file: Text,
    pub output: Text,
    pub target: Release,
    #[serde(flatten)]
    pub counts: Replacements<RecordType>,
    /// The keys whose values were to be kept.
    pub kept_keys: u64,
    pub kept_prefixes: Vec<Text>,
    pub kept_meta: Vec<Text>,
    #[serde(skip)]
    pub source_notes: Vec<SourceNote>,
    /// Set if the file may have fields that no descriptor has.
    #[serde(skip)]
    pub newer_version: Option<Finding>,
}

/// What became of one batch.
struct RedactedBatch {
    /// The records that stay, one after another.
    records: Vec<u8>,
    counts: Replacements<RecordType>,
    kept_keys: u64,
}

struct Redactor<'k> {
    keep: &'k Keep,
    disguiser: Disguiser,
    finder: CopyFinder,
    /// Whether the file's writer is newer than our tables.
    is_newer: bool,
}

fn is_anonymous_token(text: &[u8], record_type: RecordType) -> bool {
    text == ANONYMOUS && matches!(record_type, RecordType::TOKEN | RecordType::LEGACY_ACL | RecordType::QUERY)
}

/// Before 1.4, the ID of the CA's state held the configured key itself. An intention's hash covers
/// its metadata.
fn is_made_from_secret(text: &[u8], record_type: RecordType) -> bool {
    static PEM_KEY: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("PRIVATE KEY-----"));
    text.len() >= PEM_KEY.needle().len() && PEM_KEY.find(text).is_some()
        || record_type == RecordType::INTENTION && text.len() == INTENTION_HASH_LENGTH && !text.is_utf8()
}

/// The place in `copy` that `text` has in `original`. The names that presenting a record adds have none.
pub(crate) fn same_place<'c>(text: &[u8], original: &[u8], copy: &'c mut [u8]) -> Option<&'c mut [u8]> {
    let start = text.as_ptr().addr().checked_sub(original.as_ptr().addr())?;
    copy.get_mut(start..)?.get_mut(..text.len())
}

impl Mapper for Redactor<'_> {
    type Part<'a> = RedactedBatch;

    fn map(&self, batch: &Batch, views: &Bump) -> RedactedBatch {
        let mut counts = Replacements::default();
        let mut kept_keys = 0;
        let mut records = Vec::with_capacity(batch.bytes().len());
        let mut checker = FitChecker::default();
        let mut tree = Bump::new();
        for entry in FieldCheck::Viewed.map(batch, views) {
            let start = records.len();
            records.extend_from_slice(entry.record.bytes());
            let kept_value = self.kept_value(&entry);
            let is_redacted = checker.fits(entry.record_type(), entry.record.body())
                && self.redact(&entry, kept_value, &mut records[start..], &mut counts, &tree).is_some();
            if !is_redacted {
                records.truncate(start);
                *counts.dropped.entry(entry.record_type()).or_default() += 1;
            } else if kept_value.is_some() {
                kept_keys += 1;
            }
            tree.reset();
        }
        RedactedBatch { records, counts, kept_keys }
    }
}

impl Redactor<'_> {
    /// The value of a key under a prefix that is to be kept.
    fn kept_value<'e>(&self, entry: &Entry<'e>) -> Option<&'e [u8]> {
        let Row::Kv(kv) = entry.row else { return None };
        self.keep.key_prefixes.iter().any(|prefix| kv.key.starts_with(prefix)).then_some(kv.value)
    }

    /// Overwrites the secrets in a copy of the record. `None` if we don't know where they are.
    fn redact(
        &self,
        entry: &Entry<'_>,
        kept_value: Option<&[u8]>,
        copy: &mut [u8],
        counts: &mut Replacements<RecordType>,
        arena: &Bump,
    ) -> Option<()> {
        let original = entry.record.bytes();
        let record_type = entry.record_type();
        present::texts(entry, &self.keep.meta_names, self.is_newer, arena, &mut |text, is_secret| {
            let is_kept = kept_value.is_some_and(|value| std::ptr::eq(value, text));
            if !text.is_empty()
                && let Some(out) = same_place(text, original, copy)
            {
                self.redact_text(text, is_secret && !is_kept, is_kept, record_type, out, counts);
            }
        })?;
        if record_type == RecordType::CONFIG_ENTRY {
            for at in original.find_iter(ENTRY_HASH) {
                let start = at + ENTRY_HASH.len();
                copy.get_mut(start..start + size_of::<u64>()).unwrap_or_default().fill(0);
            }
        }
        Some(())
    }

    fn redact_text(
        &self,
        text: &[u8],
        is_secret: bool,
        is_kept: bool,
        record_type: RecordType,
        out: &mut [u8],
        counts: &mut Replacements<RecordType>,
    ) {
        if is_secret && !is_anonymous_token(text, record_type) || is_made_from_secret(text, record_type) {
            *counts.replaced.entry(record_type).or_default() += 1;
            self.disguiser.disguise(text, out);
            return;
        }
        let places = if is_kept { self.finder.find(text) } else { self.finder.find_all(text) };
        for place in places {
            counts.copies += 1;
            self.disguiser.disguise(&text[place.clone()], &mut out[place]);
        }
    }
}

/// `source` must be rereadable.
pub(crate) fn redact(
    source: &Source,
    target: Option<Release>,
    allows_loss: bool,
    keep: &Keep,
    destination: &Destination,
) -> Result<Redacted> {
    let mut origin = Origin::default();
    let mut credentials = Credentials::default();
    let mut scanned = walk_views(Pass::open_consul(source)?, |entry| {
        origin.visit(entry);
        credentials.visit(entry);
    })?;
    origin.note_cut(&mut scanned);
    scanned.require_intact().map_err(|error| error.suggest(LookupHint::RepairBeforeRedacting))?;

    let redactor = Redactor {
        keep,
        disguiser: Disguiser::new()?,
        finder: credentials.into_finder()?,
        is_newer: origin.newer_version().is_some(),
    };
    let mut counts = Replacements::default();
    let mut kept_keys = 0;
    let mut writer = ArchiveWriter::new(destination.folder()).map_err(destination.failed())?;
    reread_mapped(source, &scanned, &redactor, |batch, redacted| {
        counts.add(redacted.counts);
        kept_keys += redacted.kept_keys;
        writer.write(batch.header_bytes().unwrap_or_default()).map_err(destination.failed())?;
        writer.write(&redacted.records).map_err(destination.failed())
    })?;

    let target = origin.target(target);
    let meta = scanned.meta.clone().unwrap_or_else(|| Meta::new(origin.last_index(&scanned)));
    hand_over(writer, &meta, None, Standard::for_consul(target, allows_loss), destination)?;
    Ok(Redacted {
        file: source.name(),
        output: destination.name(),
        target: target.release,
        counts,
        kept_keys,
        kept_prefixes: keep.key_prefixes.iter().cloned().map(Text).collect(),
        kept_meta: keep.meta_names.iter().cloned().map(Text).collect(),
        source_notes: source.source_notes.clone(),
        newer_version: origin.newer_version(),
    })
}
