//! What a repair loses, as JSON lines: each record as it was, and the bytes of each gap.

use std::{
    collections::BTreeMap,
    io::{self, BufWriter, Write},
};

use bumpalo::Bump;
use serde::Serialize;

use super::{change::Change, salvaged::Gap};
use crate::{
    analysis::decode::Line,
    archive::source::Source,
    edit::{
        output::{Destination, Draft},
        rewrite::reread,
    },
    error::Result,
    finding::Code,
    product::any::{Item, type_name},
    scan::{batch::Record, framing::Product, pass::Scanned},
    secrets::Secrets,
    text::Binary,
};

#[derive(Serialize)]
struct Lost<'a, T> {
    code: Option<Code>,
    #[serde(flatten)]
    what: T,
    /// The type byte and the body, secrets and all.
    raw: Binary<'a>,
}

fn write_line(out: &mut impl Write, line: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    out.write_all(b"\n")
}

fn write_record(
    out: &mut impl Write,
    product: Product,
    record: Record<'_>,
    code: Option<Code>,
    last_index: u64,
) -> io::Result<()> {
    let arena = Bump::new();
    let item = Item::read(product, record, &arena);
    let name = type_name(product, record.type_byte());
    let line = Line::new(&item, &name, last_index, Secrets::Masked, &arena);
    write_line(out, &Lost { code, what: line, raw: Binary(record.bytes()) })
}

pub(super) fn draft<'d>(
    source: &Source,
    scanned: &Scanned,
    changes: &[Change],
    gaps: &[Gap],
    destination: &'d Destination,
) -> Result<Draft<'d>> {
    let (draft, failed) = (destination.draft()?, destination.failed());
    let mut out = BufWriter::new(draft.file());
    for gap in gaps {
        let line = Lost { code: Some(Code::RecordDamaged), what: gap, raw: Binary(&gap.content) };
        write_line(&mut out, &line).map_err(&failed)?;
    }
    let lossy = changes.iter().filter(|change| change.loses);
    let lost: BTreeMap<u64, Option<Code>> =
        lossy.filter_map(|change| Some((change.record?, change.code))).collect();
    reread(source, scanned, |batch| {
        for record in batch.records() {
            if let Some(&code) = lost.get(&record.ordinal()) {
                write_record(&mut out, scanned.product, record, code, batch.header.last_index)
                    .map_err(&failed)?;
            }
        }
        Ok(())
    })?;
    out.flush().map_err(&failed)?;
    drop(out);
    Ok(draft)
}
