//! A salvaged state as a source of its own, with an account of what it lacks.

use std::{io, path::Path};

use bumpalo::Bump;
use serde::Serialize;

use super::salvage::{Piece, salvage};
use crate::{
    archive::{meta::Meta, source::Source, writer::ArchiveWriter},
    consul::{
        entry::{Entry, FieldCheck},
        identity::Identity,
        tables::RecordType,
    },
    error::{Error, Result},
    scan::{batch::Record, framing::encode_header, pass::Scanned},
};

/// How much of all the gaps together is copied to the side file. The input has the rest.
const MAX_KEPT: usize = 64 << 20;
/// A file with more gaps is noise.
const MAX_GAPS: usize = 100_000;

#[derive(Serialize)]
pub(crate) struct Gap {
    /// In the damaged state.
    pub offset: u64,
    pub bytes: u64,
    /// The records on either side. `None` at the start and at the end of what is left.
    pub after: Option<String>,
    pub before: Option<String>,
    /// The tables that would lie wholly inside it. The cluster may not have had them all.
    pub tables_lost: Vec<RecordType>,
    #[serde(skip)]
    pub(super) content: Vec<u8>,
    #[serde(skip)]
    from_section: Option<usize>,
}

pub(super) struct Salvaged {
    pub source: Source,
    pub gaps: Vec<Gap>,
}

fn describe(record: &[u8]) -> String {
    let arena = Bump::new();
    let entry = Entry::read(Record::new(0, 0, record), FieldCheck::Viewed, &arena);
    Identity::of(&entry).describe(&entry)
}

fn tables_between(from: Option<usize>, to: Option<usize>) -> Vec<RecordType> {
    RecordType::in_order()
        .filter(|record_type| {
            record_type.section() > from && to.is_none_or(|to| record_type.section() < Some(to))
        })
        .collect()
}

impl Salvaged {
    /// The records wait, compressed, in an unlinked file in `folder`.
    pub fn new(damaged: &Source, scanned: &Scanned, folder: &Path) -> Result<Self> {
        let failed = |error: io::Error| {
            Error::io(format_args!("keep the salvaged records in {}", folder.display()), &error)
        };
        let mut writer = ArchiveWriter::new(folder).map_err(failed)?;
        writer.write(&encode_header(scanned.header.last_index)).map_err(failed)?;
        let (mut gaps, mut last, mut section, mut kept) = (Vec::<Gap>::new(), Vec::new(), None, 0);
        let gap = |offset: u64, bytes: u64, last: &[u8], from_section: Option<usize>| {
            let after = (!last.is_empty()).then(|| describe(last));
            Gap {
                offset,
                bytes,
                after,
                before: None,
                tables_lost: tables_between(from_section, None),
                content: Vec::new(),
                from_section,
            }
        };
        let end = salvage(damaged, |piece| match piece {
            Piece::Record(record) => {
                section = RecordType::from(record[0]).section().or(section);
                if let Some(gap) = gaps.last_mut().filter(|gap| gap.before.is_none()) {
                    (gap.before, gap.tables_lost) =
                        (Some(describe(record)), tables_between(gap.from_section, section));
                }
                record.clone_into(&mut last);
                writer.write(record).map_err(failed)
            }
            Piece::Gap(..) if gaps.len() >= MAX_GAPS => {
                Err(Error::damaged("the state has over 100,000 damaged places, and is past saving"))
            }
            Piece::Gap(range, head) => {
                let content = head[..head.len().min(MAX_KEPT - kept)].to_vec();
                kept += content.len();
                match gaps.last_mut().filter(|gap| gap.before.is_none()) {
                    Some(open) => (open.bytes, _) = (range.end - open.offset, open.content.extend(content)),
                    None => gaps
                        .push(Gap { content, ..gap(range.start, range.end - range.start, &last, section) }),
                }
                Ok(())
            }
        })?;
        if last.is_empty() {
            return Err(Error::damaged("nothing was written: the file has no whole record to save")
                .hint("Use another backup, or the snapshot in a server's data directory."));
        }
        // A cut between two records leaves nothing to skip, and is a loss all the same.
        let claimed = scanned.meta.as_ref().map_or(0, |meta| meta.size.unsigned_abs());
        let is_cut = section != RecordType::CHUNKING.section() && (claimed > end || !scanned.is_whole());
        match gaps.last_mut().filter(|gap| gap.before.is_none()) {
            Some(open) => open.bytes = open.bytes.max(claimed.saturating_sub(open.offset)),
            None if is_cut && claimed != end => {
                gaps.push(gap(end, claimed.saturating_sub(end), &last, section))
            }
            None => {}
        }
        let file = tempfile::tempfile_in(folder).map_err(failed)?;
        writer
            .finish(&scanned.meta.clone().unwrap_or_else(|| Meta::new(scanned.header.last_index)), &file)
            .map_err(failed)?;
        let mut source = Source::from_file(file);
        (source.path, source.named) = (damaged.path.clone(), damaged.named.clone());
        Ok(Self { source, gaps })
    }
}
