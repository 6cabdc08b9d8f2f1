//! What a repair loses, as JSON lines: each record as it was, and the bytes of each gap.

use std::{
    collections::BTreeMap,
    io::{BufWriter, Write},
};

use bumpalo::Bump;
use serde::Serialize;

use super::{change::Change, salvaged::Gap};
use crate::{
    analysis::decode::Line,
    archive::source::Source,
    consul::present::Secrets,
    edit::{
        output::{Destination, Draft},
        rewrite::reread,
    },
    error::Result,
    finding::Code,
    product::any::{Item, type_name},
    scan::{framing::Product, pass::Scanned},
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

pub(super) fn draft<'d>(
    source: &Source,
    scanned: &Scanned,
    changes: &[Change],
    gaps: &[Gap],
    destination: &'d Destination,
) -> Result<Draft<'d>> {
    fn write_line(out: &mut impl Write, line: &impl Serialize) -> std::io::Result<()> {
        serde_json::to_writer(&mut *out, line)?;
        out.write_all(b"\n")
    }
    let (draft, failed) = (destination.draft()?, destination.failed());
    let mut out = BufWriter::new(draft.file());
    gaps.iter()
        .try_for_each(|gap| {
            write_line(
                &mut out,
                &Lost { code: Some(Code::RecordDamaged), what: gap, raw: Binary(&gap.content) },
            )
        })
        .map_err(&failed)?;
    let lost: BTreeMap<u64, Option<Code>> = changes
        .iter()
        .filter(|change| change.loses)
        .filter_map(|change| Some((change.record?, change.code)))
        .collect();
    reread(source, scanned, |batch| {
        batch.records().filter_map(|record| Some((record, *lost.get(&record.ordinal())?))).try_for_each(
            |(record, code)| {
                let arena = Bump::new();
                let name = type_name(Product::Consul, record.type_byte());
                let line = Line::new(
                    &Item::read(Product::Consul, record, &arena),
                    &name,
                    batch.header.last_index,
                    Secrets::Masked,
                    &arena,
                );
                write_line(&mut out, &Lost { code, what: line, raw: Binary(record.bytes()) }).map_err(&failed)
            },
        )
    })?;
    out.flush().map_err(&failed)?;
    drop(out);
    Ok(draft)
}
