//! The output of each product's own `snapshot inspect`, byte for byte.

use std::{io, io::Write};

use bstr::ByteSlice;
use serde::Serialize;
use serde_json::{ser::PrettyFormatter, value::RawValue};

use crate::{
    base::{
        release::Version,
        text::{Safe, escaped},
    },
    format::archive::{integrity::Integrity, meta::Meta},
};

/// A size as most of the products print it: `0`, `512B`, `1.2KB`, `5KB`.
pub(crate) fn size(bytes: u64) -> String {
    let Some(power) = bytes.checked_ilog(1024).map(|power| power.min(4)) else { return "0".into() };
    let number = format!("{:.1}", bytes as f64 / 1024f64.powi(power as i32));
    format!("{}{}", number.trim_end_matches(".0"), ["B", "KB", "MB", "GB", "TB"][power as usize])
}

/// Go counts each invalid byte as one character.
pub(crate) fn width(cell: &[u8]) -> usize {
    cell.utf8_chunks().map(|chunk| chunk.valid().chars().count() + chunk.invalid().len()).sum()
}

/// Pads each column but the last to its widest cell and six more.
pub(crate) fn block<const N: usize>(
    rows: &[[Vec<u8>; N]],
    lead: &str,
    out: &mut impl Write,
) -> io::Result<()> {
    let widths: Vec<usize> =
        (0..N).map(|column| rows.iter().map(|row| width(&row[column])).max().unwrap_or(0)).collect();
    for row in rows {
        out.write_all(lead.as_bytes())?;
        for (column, cell) in row.iter().enumerate() {
            out.write_all(cell)?;
            if column + 1 < N {
                out.write_all(&b" ".repeat(widths[column] + 6 - width(cell)))?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

pub(crate) fn total(stats: &[Stat]) -> u64 {
    stats.iter().map(|stat| stat.bytes).sum()
}

/// A string as Go writes it: HTML's characters escaped, and each invalid byte replaced.
pub(crate) fn go_string(text: &[u8], is_terminal: bool) -> serde_json::Result<Box<RawValue>> {
    let mut quoted = String::from('"');
    for chunk in ByteSlice::utf8_chunks(text) {
        let plain = serde_json::to_string(chunk.valid())?;
        let must_escape = |c: char| {
            matches!(c, '<' | '>' | '&' | '\u{2028}' | '\u{2029}')
                || is_terminal && crate::base::text::is_unsafe(c)
        };
        quoted += &escaped(&plain[1..plain.len() - 1], must_escape);
        quoted += &r"\ufffd".repeat(chunk.invalid().len());
    }
    RawValue::from_string(quoted + "\"")
}

/// Names go to a pipe as they are, as the product writes them, and to a terminal escaped.
fn name(name: &[u8], is_terminal: bool) -> Vec<u8> {
    if is_terminal { Safe(name).to_string().into_bytes() } else { name.to_vec() }
}

/// The five lines of metadata that an output starts with.
pub(crate) fn head(meta: &Meta, is_terminal: bool) -> Vec<[Vec<u8>; 2]> {
    vec![
        ["ID".into(), name(meta.id.as_bytes(), is_terminal)],
        ["Size".into(), meta.size.to_string().into()],
        ["Index".into(), meta.index.to_string().into()],
        ["Term".into(), meta.term.to_string().into()],
        ["Version".into(), meta.version.to_string().into()],
    ]
}

/// A table's title, a rule and its rows.
pub(crate) fn table(title: &str, stats: &[Stat], is_terminal: bool) -> Vec<[Vec<u8>; 3]> {
    let mut rows = vec![[title, "Count", "Size"].map(Vec::from), ["----"; 3].map(Vec::from)];
    for stat in stats {
        rows.push([name(&stat.name, is_terminal), stat.count.to_string().into(), size(stat.bytes).into()]);
    }
    rows
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Head {
    #[serde(rename = "ID")]
    pub id: Box<RawValue>,
    pub size: i64,
    pub index: u64,
    pub term: u64,
    pub version: i64,
}

impl Head {
    pub fn new(meta: &Meta, is_terminal: bool) -> serde_json::Result<Self> {
        Ok(Self {
            id: go_string(meta.id.as_bytes(), is_terminal)?,
            size: meta.size,
            index: meta.index,
            term: meta.term,
            version: meta.version,
        })
    }
}

pub(crate) fn write_indented(value: &impl Serialize, indent: usize, out: &mut impl Write) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(
        &mut *out,
        PrettyFormatter::with_indent(&b" ".repeat(indent)),
    ))?;
    writeln!(out)
}

pub(crate) struct Stat {
    pub name: Vec<u8>,
    pub count: u64,
    pub bytes: u64,
}

pub(crate) struct Compat {
    pub meta: Meta,
    pub types: Vec<Stat>,
    pub keys: Vec<Stat>,
    pub integrity: Integrity,
}

/// What a product's own `inspect` takes and prints.
pub(crate) struct NativeInspect {
    /// The command's flags, without their dash. `yaml` stands for that format.
    pub flags: &'static [&'static str],
    /// The same for people.
    pub usage: &'static str,
    /// The command lists keys unless it is told not to, and takes a depth of 0 for whole keys.
    pub lists_keys: bool,
    pub write: fn(Compat, NativeForm, &mut dyn Write) -> io::Result<()>,
}

#[derive(Clone, Copy)]
pub(crate) struct NativeForm {
    pub is_json: bool,
    pub is_yaml: bool,
    pub is_terminal: bool,
    /// The version whose output is wanted.
    pub version: Option<Version>,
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
