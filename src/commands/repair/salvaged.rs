//! A salvaged state as a source of its own, with an account of what it lacks.

use std::{io, ops::Range, path::Path};

use bumpalo::Bump;
use serde::Serialize;

use super::salvage::{SalvagedPiece, salvage};
use crate::{
    base::{
        error::{Error, Result},
        finding::Code,
    },
    format::{
        archive::{meta::Meta, source::Source, writer::ArchiveWriter},
        scan::{batch::Record, pass::Scanned},
    },
    product::{
        any::AnyProduct,
        consul::{
            entry::{Entry, FieldCheck},
            rules::{zeroed, zeroed::ZeroedValue},
        },
        traits::Table,
    },
    schema::{
        present::Disclosure,
        secrets::{MASK, Secrets},
    },
};

/// How much of all the gaps together is copied to the side file. The input has the rest.
const MAX_KEPT: usize = 64 << 20;
/// A file with more gaps is noise.
const MAX_GAPS: usize = 100_000;

#[derive(Serialize)]
pub(crate) struct Gap {
    /// The place in the damaged state.
    pub offset: u64,
    pub bytes: u64,
    /// The records on either side. `None` at the start and at the end of what is left.
    pub after: Option<String>,
    pub before: Option<String>,
    /// The tables that would lie wholly inside it. The cluster may not have had them all.
    pub tables_lost: Vec<Table>,
    #[serde(skip)]
    pub(super) content: Vec<u8>,
    #[serde(skip)]
    from_section: Option<usize>,
}

pub(super) struct Salvaged {
    pub source: Source,
    pub gaps: Vec<Gap>,
    pub zeroed_values: Vec<ZeroedValue>,
}

fn zeroed_value(record: Record<'_>) -> Option<ZeroedValue> {
    let zeros = zeroed::zeros_in_key(record)?;
    Some(ZeroedValue::new(&Entry::read(record, FieldCheck::Viewed, &Bump::new()), zeros))
}

fn describe(product: AnyProduct, record: &[u8]) -> String {
    let arena = Bump::new();
    let item = product.item(Record::new(0, 0, record), &arena);
    match item.label() {
        // A secret may stand where the name should.
        (kind, _) if item.disclosure(Secrets::Masked) == Disclosure::Outline => format!("{kind} {MASK}"),
        (kind, name) => format!("{kind} {name}").trim_end().into(),
    }
}

/// The tables that hold data, in the order in which a server writes them, and the rank of the record that
/// ends a state, if there is one.
fn tables_in_order(product: AnyProduct) -> (Vec<Table>, Option<usize>) {
    let all = (0..=u8::MAX).map(|type_byte| product.table(type_byte));
    let mut tables: Vec<Table> = all.filter(|table| table.section.is_some()).collect();
    tables.sort_by_key(|table| table.section);
    let end = tables.pop_if(|_| product.conventions().framing.marks_end);
    (tables, end.and_then(|table| table.section))
}

fn tables_between(tables: &[Table], from: Option<usize>, to: Option<usize>) -> Vec<Table> {
    let is_between = |table: &&Table| table.section > from && (to.is_none() || table.section < to);
    tables.iter().filter(is_between).cloned().collect()
}

/// Follows a salvage, and describes its gaps.
struct Account {
    product: AnyProduct,
    tables: Vec<Table>,
    /// The rank of the record that ends a state, if the product has one.
    end_section: Option<usize>,
    gaps: Vec<Gap>,
    last_record: Vec<u8>,
    section: Option<usize>,
    kept_bytes: usize,
}

impl Account {
    /// The gap that no record has followed yet.
    fn open_gap(&mut self) -> Option<&mut Gap> {
        self.gaps.last_mut().filter(|gap| gap.before.is_none())
    }

    fn start_gap(&mut self, offset: u64, bytes: u64, content: Vec<u8>) {
        self.gaps.push(Gap {
            offset,
            bytes,
            after: (!self.last_record.is_empty()).then(|| describe(self.product, &self.last_record)),
            before: None,
            tables_lost: tables_between(&self.tables, self.section, None),
            content,
            from_section: self.section,
        });
    }

    fn add_record(&mut self, record: &[u8]) {
        let section = self.product.table(record[0]).section.or(self.section);
        if let Some(gap) = self.gaps.last_mut().filter(|gap| gap.before.is_none()) {
            gap.before = Some(describe(self.product, record));
            gap.tables_lost = tables_between(&self.tables, gap.from_section, section);
        }
        self.section = section;
        record.clone_into(&mut self.last_record);
    }

    fn add_gap(&mut self, range: Range<u64>, head: &[u8]) -> Result<()> {
        if self.gaps.len() >= MAX_GAPS {
            return Err(Error::damaged("the state has over 100,000 damaged places, and is past saving"));
        }
        let content = head[..head.len().min(MAX_KEPT - self.kept_bytes)].to_vec();
        self.kept_bytes += content.len();
        match self.open_gap() {
            Some(gap) => {
                gap.bytes = range.end - gap.offset;
                gap.content.extend(content);
            }
            None => self.start_gap(range.start, range.end - range.start, content),
        }
        Ok(())
    }

    /// A cut between two records leaves nothing to skip, and is a loss all the same.
    fn add_missing_end(&mut self, end: u64, scanned: &Scanned) {
        let claimed = scanned.meta.as_ref().map_or(0, |meta| meta.size.unsigned_abs());
        let is_cut = if self.end_section.is_none() {
            claimed > end || scanned.integrity.faults.iter().any(|fault| fault.code == Code::StreamDamaged)
        } else {
            self.section != self.end_section && (claimed > end || !scanned.is_whole())
        };
        match self.open_gap() {
            Some(gap) => gap.bytes = gap.bytes.max(claimed.saturating_sub(gap.offset)),
            None if is_cut && claimed != end => self.start_gap(end, claimed.saturating_sub(end), Vec::new()),
            None => {}
        }
    }
}

impl Salvaged {
    /// The records wait, compressed, in an unlinked file in `folder`.
    pub fn new(product: AnyProduct, damaged: &Source, scanned: &Scanned, folder: &Path) -> Result<Self> {
        let failed = |error: io::Error| {
            Error::io(format_args!("keep the salvaged records in {}", folder.display()), &error)
        };
        let mut writer = ArchiveWriter::new(folder).map_err(failed)?;
        let (tables, end_section) = tables_in_order(product);
        writer.write(&(scanned.framing.new_header)(scanned.header.last_index)).map_err(failed)?;
        let mut account = Account {
            product,
            tables,
            end_section,
            gaps: Vec::new(),
            last_record: Vec::new(),
            section: None,
            kept_bytes: 0,
        };
        let is_altered = product == AnyProduct::Consul && zeroed::is_altered(&scanned.integrity);
        let mut zeroed_values = Vec::new();
        let end = salvage(damaged, product, |piece| match piece {
            SalvagedPiece::Record(record) => {
                if is_altered {
                    zeroed_values.extend(zeroed_value(record));
                }
                account.add_record(record.bytes());
                writer.write(record.bytes()).map_err(failed)
            }
            SalvagedPiece::Gap(range, head) => account.add_gap(range, head),
        })?;
        if account.last_record.is_empty() {
            return Err(Error::damaged("nothing was written: the file has no whole record to save")
                .hint("Use another backup, or the snapshot in a server's data directory."));
        }
        account.add_missing_end(end, scanned);
        let file = tempfile::tempfile_in(folder).map_err(failed)?;
        let meta = scanned.meta.clone().unwrap_or_else(|| Meta::new(scanned.header.last_index));
        writer.finish(&meta, &file).map_err(failed)?;
        let mut source = Source::from_file(file);
        source.path.clone_from(&damaged.path);
        source.named.clone_from(&damaged.named);
        Ok(Self { source, gaps: account.gaps, zeroed_values })
    }
}
