//! What a repair loses, as JSON lines: each record as it was, and the bytes of each gap.

use std::{
    collections::BTreeMap,
    io,
    io::{BufWriter, Write},
};

use bumpalo::Bump;
use serde::Serialize;

use super::salvaged::Gap;
use crate::{
    base::{error::Result, finding::Code, text::Base64},
    commands::decode::RecordLine,
    format::{
        archive::source::Source,
        scan::{batch::Record, pass::Scanned},
    },
    product::{any::AnyProduct, mending::Change},
    rewrite::{
        copy::reread,
        destination::{Destination, Draft},
    },
    schema::secrets::Secrets,
};

#[derive(Serialize)]
struct LostLine<'a, T> {
    code: Option<Code>,
    #[serde(flatten)]
    what: T,
    /// The type byte and the body. They are left out if they may hold a secret that was not asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    raw: Option<Base64<'a>>,
}

fn write_line(out: &mut impl Write, line: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    out.write_all(b"\n")
}

fn write_record(
    out: &mut impl Write,
    product: AnyProduct,
    record: Record<'_>,
    code: Option<Code>,
    last_index: u64,
    secrets: Secrets,
) -> io::Result<()> {
    let arena = Bump::new();
    let item = product.item(record, &arena);
    let name = product.table(record.type_byte()).name;
    let [line, shown] = [secrets, Secrets::Shown]
        .map(|secrets| RecordLine::new(&item, &name, last_index, item.disclosure(secrets), &arena));
    let hides_nothing = serde_json::to_vec(&line)? == serde_json::to_vec(&shown)?;
    write_line(out, &LostLine { code, what: line, raw: hides_nothing.then_some(Base64(record.bytes())) })
}

pub(super) fn draft<'d>(
    product: AnyProduct,
    source: &Source,
    scanned: &Scanned,
    changes: &[Change],
    gaps: &[Gap],
    outputs: &'d Outputs,
) -> Result<Draft<'d>> {
    let (secrets, destination) = (outputs.secrets, &outputs.side_file);
    let (draft, failed) = (destination.draft()?, destination.failed());
    let mut out = BufWriter::new(draft.file());
    for gap in gaps {
        let raw = (secrets == Secrets::Shown).then_some(Base64(&gap.content));
        let line = LostLine { code: Some(Code::RecordDamaged), what: gap, raw };
        write_line(&mut out, &line).map_err(&failed)?;
    }
    let lossy = changes.iter().filter(|change| change.loses);
    let lost: BTreeMap<u64, Option<Code>> =
        lossy.filter_map(|change| Some((change.record?, change.code))).collect();
    reread(source, scanned, |batch| {
        for record in batch.records() {
            if let Some(&code) = lost.get(&record.ordinal()) {
                write_record(&mut out, product, record, code, batch.header.last_index, secrets)
                    .map_err(&failed)?;
            }
        }
        Ok(())
    })?;
    out.flush().map_err(&failed)?;
    drop(out);
    Ok(draft)
}

/// Where the result goes, and what it loses.
pub(crate) struct Outputs {
    pub snapshot: Destination,
    pub side_file: Destination,
    /// The secrets of the side file.
    pub secrets: Secrets,
}
