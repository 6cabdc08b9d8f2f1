//! Overwrites every secret in place, so that each record keeps its length and a restore its cost.

mod disguise;

use std::collections::BTreeMap;

use aho_corasick::AhoCorasick;
use bstr::ByteSlice;
use bumpalo::Bump;
use foldhash::HashSet;
use serde::Serialize;

use self::disguise::Disguiser;
use super::{
    output::Destination,
    rewrite::{deliver, reread},
};
use crate::{
    archive::{meta::Meta, source::Source, writer::ArchiveWriter},
    consul::{
        entry::{Entry, FieldCheck, walk_views},
        names::uuid,
        present,
        state::origin::Origin,
        tables::RecordType,
        versions::Release,
        views::row::Row,
    },
    error::{Error, Result},
    scan::pass::Pass,
    text::Text,
};

/// The secret of the token that anyone may use.
const ANONYMOUS: &[u8] = b"anonymous";
/// A shorter credential would be found inside ordinary words.
const FINDABLE: usize = 8;
/// A config entry's hash, which would confirm a guess at its content. A restore works it out anew.
const ENTRY_HASH: &[u8] = b"\xa4Hash\xcf";

#[derive(Serialize)]
pub(crate) struct Redacted {
    pub file: Text,
    pub output: Text,
    pub target: Release,
    /// By type, the values that were replaced.
    pub replaced: BTreeMap<RecordType, u64>,
    /// Credentials that stood inside some other text, such as a session's ID in a key.
    pub copies: u64,
    /// By type, the records that were left out because anything in them may be secret.
    pub dropped: BTreeMap<RecordType, u64>,
    pub notes: Vec<String>,
}

/// The tokens' secrets and the sessions' IDs, which are looked for in all other text too.
#[derive(Default)]
struct Credentials {
    uuids: HashSet<u128>,
    others: HashSet<Vec<u8>>,
}

impl Credentials {
    fn visit(&mut self, entry: &Entry<'_>) {
        let mut add = |secret: &[u8]| match uuid(secret) {
            Some(id) => _ = self.uuids.insert(id),
            None if secret.len() >= FINDABLE && secret != ANONYMOUS => _ = self.others.insert(secret.into()),
            None => {}
        };
        match (entry.row, entry.record_type()) {
            (Row::Token(token), _) => add(token.secret),
            (Row::Session(session), _) => add(session.id),
            (Row::Kv(kv), _) => add(kv.session),
            (
                _,
                RecordType::LEGACY_ACL
                | RecordType::QUERY
                | RecordType::SYSTEM_METADATA
                | RecordType::PEERING_SECRET,
            ) => {
                present::texts(entry, &Bump::new(), &mut |text, is_secret| {
                    if is_secret && (uuid(text).is_some() || entry.record_type() != RecordType::QUERY) {
                        add(text)
                    }
                });
            }
            _ => {}
        }
    }
}

struct Redactor {
    disguiser: Disguiser,
    uuids: HashSet<u128>,
    others: AhoCorasick,
    report: Redacted,
}

impl Redactor {
    /// The places of credentials inside a text that stays.
    fn copies(&self, text: &[u8]) -> Vec<std::ops::Range<usize>> {
        let starts = text.find_iter("-").filter_map(|hyphen| hyphen.checked_sub(8));
        let uuids = starts.map(|start| start..start + 36).filter(|place| {
            text.get(place.clone()).and_then(uuid).is_some_and(|id| self.uuids.contains(&id))
        });
        uuids.chain(self.others.find_iter(text).map(|found| found.range())).collect()
    }

    /// `None` if the record is dropped.
    fn redact(&mut self, entry: &Entry<'_>, arena: &Bump) -> Option<Vec<u8>> {
        let (original, record_type) = (entry.record.bytes(), entry.record_type());
        let mut bytes = original.to_vec();
        let is_known = present::texts(entry, arena, &mut |text, is_secret| {
            // The names that presenting a record adds are no part of it.
            let start = (text.as_ptr() as usize).wrapping_sub(original.as_ptr() as usize);
            let Some(out) = bytes
                .get_mut(start..)
                .and_then(|rest| rest.get_mut(..text.len()))
                .filter(|out| !out.is_empty())
            else {
                return;
            };
            let is_anonymous = text == ANONYMOUS
                && matches!(record_type, RecordType::TOKEN | RecordType::LEGACY_ACL | RecordType::QUERY);
            // Before 1.4, the ID of the CA's state held the configured key itself. An intention's hash covers its metadata.
            let is_derived = text.contains_str("PRIVATE KEY-----")
                || record_type == RecordType::INTENTION && text.len() == 32 && !text.is_utf8();
            if is_secret && !is_anonymous || is_derived {
                *self.report.replaced.entry(record_type).or_default() += 1;
                return self.disguiser.disguise(text, out);
            }
            for place in self.copies(text) {
                self.report.copies += 1;
                self.disguiser.disguise(&text[place.clone()], &mut out[place]);
            }
        });
        if is_known.is_none() {
            *self.report.dropped.entry(record_type).or_default() += 1;
        }
        for at in original.find_iter(ENTRY_HASH).filter(|_| record_type == RecordType::CONFIG_ENTRY) {
            bytes.iter_mut().skip(at + ENTRY_HASH.len()).take(8).for_each(|byte| *byte = 0);
        }
        is_known.map(|()| bytes)
    }
}

/// `source` must be rereadable.
pub(crate) fn redact(
    source: &Source,
    target: Option<Release>,
    destination: &Destination,
) -> Result<Redacted> {
    let (mut origin, mut credentials) = (Origin::default(), Credentials::default());
    let scanned = walk_views(Pass::open_consul(source)?, |entry| {
        origin.visit(entry);
        credentials.visit(entry);
    })?;
    scanned.require_intact().map_err(|error| {
        error.hint("Secrets can't be found in what is damaged. Run `snaptool repair` first.")
    })?;

    let (target, (replaced, dropped)) = (origin.target(target).release, Default::default());
    let notes = source
        .notes
        .iter()
        .cloned()
        .chain(origin.newer_version().map(|finding| {
            finding.message + " A secret in such a field is replaced only if its name sounds like one."
        }))
        .collect();
    let mut redactor = Redactor {
        disguiser: Disguiser::new()?,
        others: AhoCorasick::new(&credentials.others).map_err(|error| {
            Error::invalid(format!("there are too many token secrets to search for: {error}"))
        })?,
        uuids: credentials.uuids,
        report: Redacted {
            file: source.name(),
            output: destination.name(),
            target,
            replaced,
            copies: 0,
            dropped,
            notes,
        },
    };
    let (mut writer, mut arena) =
        (ArchiveWriter::new(destination.folder()).map_err(destination.failed())?, Bump::new());
    reread(source, &scanned, |batch| {
        writer.write(batch.header_bytes().unwrap_or_default()).map_err(destination.failed())?;
        batch.records().try_for_each(|record| {
            let redacted = redactor.redact(&Entry::read(record, FieldCheck::Viewed, &arena), &arena);
            arena.reset();
            writer.write(&redacted.unwrap_or_default()).map_err(destination.failed())
        })
    })?;
    let meta = scanned.meta.clone().unwrap_or_else(|| Meta::new(origin.last_index(&scanned)));
    deliver(writer, &meta, target, destination).map(|_| redactor.report)
}
