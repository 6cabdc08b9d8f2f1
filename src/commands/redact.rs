//! Writes a copy of a snapshot in which every secret is overwritten.

use std::collections::BTreeMap;

use bumpalo::Bump;
use serde::Serialize;

use super::execute::{Standard, no_raft_index};
use crate::{
    base::{
        error::Result,
        finding::{Finding, in_words},
        hint::{Hint, Setting},
        release::Release,
        text::Text,
    },
    format::{
        archive::{source::Source, writer::ArchiveWriter},
        scan::{batch::Batch, pipeline::Mapper},
    },
    product::{
        any::AnyProduct,
        conventions::CommandName,
        questions::{Questions, Scrutiny},
        redaction::{Keep, RecordRedactor, Redactor, credentials::Credentials, disguise::Disguiser},
        request::given,
        traits::{Table, View},
    },
    rewrite::{copy::reread_mapped, destination::Destination},
};

pub(crate) struct RedactRequest {
    pub keep: Keep,
    pub target: Option<Release>,
    pub allows_loss: bool,
}

#[derive(Serialize)]
pub(crate) struct Redacted {
    pub file: Text,
    pub output: Text,
    pub product: AnyProduct,
    pub target: Option<Release>,
    /// By type, the values that were replaced.
    pub replaced: BTreeMap<Table, u64>,
    /// Credentials that stood inside some other text, such as a session's ID in a key.
    pub copies: u64,
    /// By type, the records that were left out because anything in them may be secret.
    pub dropped: BTreeMap<Table, u64>,
    /// The keys whose values were to be kept.
    pub kept_keys: u64,
    pub kept_prefixes: Vec<Text>,
    pub kept_meta: Vec<Text>,
    #[serde(serialize_with = "in_words")]
    pub notes: Vec<Finding>,
}

/// What became of some records. The first two counts are by type byte.
struct RedactionCounts {
    replaced: [u64; 256],
    dropped: [u64; 256],
    copies: u64,
    kept_keys: u64,
}

impl RedactionCounts {
    const NONE: Self = Self { replaced: [0; 256], dropped: [0; 256], copies: 0, kept_keys: 0 };

    fn add(&mut self, other: &Self) {
        for type_byte in 0..256 {
            self.replaced[type_byte] += other.replaced[type_byte];
            self.dropped[type_byte] += other.dropped[type_byte];
        }
        self.copies += other.copies;
        self.kept_keys += other.kept_keys;
    }
}

struct BatchRedactor<'k>(AnyProduct, Redactor<'k>);

impl Mapper for BatchRedactor<'_> {
    /// The header and the records that stay, one after another.
    type Part<'a> = (Vec<u8>, RedactionCounts);

    fn map(&self, batch: &Batch, views: &Bump) -> (Vec<u8>, RedactionCounts) {
        let Self(product, of_file) = self;
        let (mut kept, mut counts) = (Vec::with_capacity(batch.bytes().len()), RedactionCounts::NONE);
        kept.extend_from_slice(batch.header_bytes().unwrap_or_default());
        let (mut checker, mut tree, mut copy) = (product.fit_checker(), Bump::new(), Vec::new());
        for item in product.map(batch, views) {
            let (original, type_byte) = (item.record().bytes(), usize::from(item.type_byte()));
            original.clone_into(&mut copy);
            let mut record = RecordRedactor {
                of_file,
                original,
                copy: &mut copy,
                replaced: 0,
                copies: 0,
                keeps_value: false,
            };
            if item.fits(&mut checker) && item.redact(&mut record, &tree).is_some() {
                counts.replaced[type_byte] += record.replaced;
                counts.copies += record.copies;
                counts.kept_keys += u64::from(record.keeps_value);
                kept.extend_from_slice(&copy);
            } else {
                counts.dropped[type_byte] += 1;
            }
            tree.reset();
        }
        (kept, counts)
    }
}

fn by_table(product: AnyProduct, counts: [u64; 256]) -> BTreeMap<Table, u64> {
    let present = (0..=u8::MAX).zip(counts).filter(|(_, count)| *count > 0);
    present.map(|(type_byte, count)| (product.table(type_byte), count)).collect()
}

/// `source` must be rereadable.
pub(crate) fn redact(
    source: &Source,
    request: &RedactRequest,
    destination: &Destination,
) -> Result<Redacted> {
    let keep = &request.keep;
    let settings = given([
        (Setting::KeepPrefix, !keep.key_prefixes.is_empty()),
        (Setting::KeepMeta, !keep.meta_names.is_empty()),
    ]);
    let (product, pass) = AnyProduct::open_for(source, CommandName::Redact, &settings)?;
    let mut credentials = Credentials::default();
    let mut visit = |view: &dyn View<'_>| view.add_credentials(&mut credentials);
    let questions =
        Questions { visit: Some(&mut visit), ..Questions::checking(Scrutiny::Nothing, request.target) };
    let answers = product.read(source, pass, questions)?;
    answers.scanned.require_known_whole()?;
    answers.scanned.require_intact().map_err(|error| error.suggest(Hint::RepairBeforeRedacting))?;

    let is_newer = answers.newer_version.is_some();
    let redactor =
        Redactor { keep, disguiser: Disguiser::new()?, finder: credentials.into_finder()?, is_newer };
    let mut counts = RedactionCounts::NONE;
    let mut writer = ArchiveWriter::new(destination.folder()).map_err(destination.failed())?;
    reread_mapped(source, &answers.scanned, &BatchRedactor(product, redactor), |_, (bytes, of_batch)| {
        counts.add(&of_batch);
        writer.write(&bytes).map_err(destination.failed())
    })?;
    let meta = answers.meta().ok_or_else(|| no_raft_index(product))?;
    Standard::new(product, answers.target, request.allows_loss).deliver(writer, &meta, None, destination)?;

    let mut notes = source.notes();
    if let Some(mut newer) = answers.newer_version {
        newer.message += " All text in such a field is replaced, since it may be a secret.";
        notes.push(newer);
    }
    Ok(Redacted {
        file: source.name(),
        output: destination.name(),
        product,
        target: answers.target.map(|target| target.release),
        replaced: by_table(product, counts.replaced),
        copies: counts.copies,
        dropped: by_table(product, counts.dropped),
        kept_keys: counts.kept_keys,
        kept_prefixes: keep.key_prefixes.iter().cloned().map(Text).collect(),
        kept_meta: keep.meta_names.iter().cloned().map(Text).collect(),
        notes,
    })
}
