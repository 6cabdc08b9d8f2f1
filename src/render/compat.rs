//! The output of `consul snapshot inspect`, byte for byte.

use std::io::{self, Write};

use bstr::ByteSlice;
use serde::Serialize;
use serde_json::{ser::PrettyFormatter, value::RawValue};

use super::json;
use crate::{
    analysis::compat::{Compat, Stat},
    archive::meta::Meta,
    product::consul::version::Version,
    text::Safe,
};

/// Consul prints only the metadata before this version.
const FIRST_WITH_TYPES: Version = Version(1, 9, 0);

/// Consul's own way: `0`, `512B`, `1.2KB`, `5KB`.
fn size(bytes: u64) -> String {
    let Some(power) = bytes.checked_ilog(1024).map(|power| power.min(4)) else { return "0".into() };
    let number = format!("{:.1}", bytes as f64 / 1024f64.powi(power as i32));
    format!("{}{}", number.trim_end_matches(".0"), ["B", "KB", "MB", "GB", "TB"][power as usize])
}

/// Go counts each invalid byte as one character.
fn width(cell: &[u8]) -> usize {
    cell.utf8_chunks().map(|chunk| chunk.valid().chars().count() + chunk.invalid().len()).sum()
}

/// Pads each column but the last to its widest cell and six more.
fn block<const N: usize>(rows: &[[Vec<u8>; N]], lead: &str, out: &mut impl Write) -> io::Result<()> {
    let widths: Vec<usize> =
        (0..N).map(|column| rows.iter().map(|row| width(&row[column])).max().unwrap_or(0)).collect();
    for row in rows {
        out.write_all(lead.as_bytes())?;
        for (column, cell) in row.iter().enumerate() {
            out.write_all(cell)?;
            out.write_all(&if column + 1 < N {
                b" ".repeat(widths[column] + 6 - width(cell))
            } else {
                b"\n".into()
            })?;
        }
    }
    Ok(())
}

fn total(stats: &[Stat]) -> u64 {
    stats.iter().map(|stat| stat.bytes).sum()
}

/// Names go to a pipe as they are, as Consul writes them, and to a terminal escaped.
pub(crate) fn write_text(
    report: &Compat,
    version: Option<Version>,
    is_terminal: bool,
    out: &mut impl Write,
) -> io::Result<()> {
    let name = |name: &[u8]| if is_terminal { Safe(name).to_string().into_bytes() } else { name.to_vec() };
    let meta = &report.meta;
    let numbers = [
        ("Size", meta.size.to_string()),
        ("Index", meta.index.to_string()),
        ("Term", meta.term.to_string()),
        ("Version", meta.version.to_string()),
    ];
    let mut head = vec![[b"ID".to_vec(), name(meta.id.as_bytes())]];
    head.extend(numbers.map(|(label, value)| [label.into(), value.into()]));
    if version.is_some_and(|version| version < FIRST_WITH_TYPES) {
        return block(&head, "", out).and_then(|()| writeln!(out));
    }
    block(&head, " ", out)?;
    for (title, stats) in [("Type", &report.types), ("Key Name", &report.keys)] {
        if title == "Type" || !stats.is_empty() {
            let rule = ["----"; 3].map(Vec::from);
            let mut rows = vec![[title, "Count", "Size"].map(Vec::from), rule.clone()];
            rows.extend(
                stats
                    .iter()
                    .map(|stat| [name(&stat.name), stat.count.to_string().into(), size(stat.bytes).into()]),
            );
            rows.extend([rule, ["Total", "", &size(total(stats))].map(Vec::from)]);
            writeln!(out)?;
            block(&rows, " ", out)?;
        }
    }
    Ok(())
}

/// A string as Go writes it: HTML's characters escaped, and each invalid byte replaced.
fn go_string(text: &[u8], is_terminal: bool) -> serde_json::Result<Box<RawValue>> {
    let mut quoted = String::from('"');
    for chunk in ByteSlice::utf8_chunks(text) {
        let plain = serde_json::to_string(chunk.valid())?;
        let must_escape = |c: char| {
            matches!(c, '<' | '>' | '&' | '\u{2028}' | '\u{2029}') || is_terminal && crate::text::is_unsafe(c)
        };
        quoted += &json::escaped(&plain[1..plain.len() - 1], must_escape);
        quoted += &r"\ufffd".repeat(chunk.invalid().len());
    }
    RawValue::from_string(quoted + "\"")
}

pub(crate) fn write_json(report: &Compat, is_terminal: bool, out: &mut impl Write) -> io::Result<()> {
    #[derive(Serialize)]
    #[serde(rename_all = "PascalCase")]
    struct Head {
        #[serde(rename = "ID")]
        id: Box<RawValue>,
        size: i64,
        index: u64,
        term: u64,
        version: i64,
    }
    #[derive(Serialize)]
    #[serde(rename_all = "PascalCase")]
    struct Row {
        name: Box<RawValue>,
        sum: u64,
        count: u64,
    }
    #[derive(Serialize)]
    #[serde(rename_all = "PascalCase")]
    struct Output {
        meta: Head,
        stats: Vec<Row>,
        #[serde(rename = "StatsKV")]
        stats_kv: Option<Vec<Row>>,
        total_size: u64,
        #[serde(rename = "TotalSizeKV")]
        total_size_kv: u64,
    }
    let rows = |stats: &[Stat]| -> serde_json::Result<Vec<Row>> {
        stats
            .iter()
            .map(|stat| {
                Ok(Row { name: go_string(&stat.name, is_terminal)?, sum: stat.bytes, count: stat.count })
            })
            .collect()
    };
    let Meta { size, index, term, version, .. } = report.meta;
    let output = Output {
        meta: Head { id: go_string(report.meta.id.as_bytes(), is_terminal)?, size, index, term, version },
        stats: rows(&report.types)?,
        stats_kv: Some(rows(&report.keys)?).filter(|rows| !rows.is_empty()),
        total_size: total(&report.types),
        total_size_kv: total(&report.keys),
    };
    output.serialize(&mut serde_json::Serializer::with_formatter(
        &mut *out,
        PrettyFormatter::with_indent(b"   "),
    ))?;
    writeln!(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_round_as_consul_s_do() {
        assert_eq!(
            [0, 10, 1280, 1792, 5141, 1_048_569].map(size),
            ["0", "10B", "1.2KB", "1.8KB", "5KB", "1024KB"]
        );
    }
}
