//! `vault operator raft snapshot inspect`

use std::{cmp::Reverse, io, io::Write};

use serde::Serialize;
use serde_json::value::RawValue;

use crate::product::native_inspect::{
    Compat, Head, NativeForm, NativeInspect, block, go_string, head, size, table, total, width,
    write_indented,
};

pub(crate) fn write_text(report: &Compat, is_terminal: bool, out: &mut impl Write) -> io::Result<()> {
    block(&head(&report.meta, is_terminal), " ", out)?;
    writeln!(out)?;
    if report.keys.is_empty() {
        return Ok(());
    }
    const TOTAL: &str = "Total Size";
    let mut rows = table("Key Name", &report.keys, is_terminal);
    // The last two lines have a cell less, and the title of the total may be the widest of its column.
    let first = rows.iter().map(|row| width(&row[0])).fold(TOTAL.len(), usize::max);
    rows[0][0].resize(first, b' ');
    writeln!(out)?;
    block(&rows, " ", out)?;
    writeln!(out, " {:first$}      ----\n {TOTAL:first$}      {:8}{}", "----", "", size(total(&report.keys)))
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct KeyStat {
    name: Box<RawValue>,
    count: u64,
    size: u64,
}

#[derive(Serialize)]
struct Output {
    #[serde(rename = "Meta")]
    meta: Head,
    #[serde(rename = "StatsKV")]
    stats: Option<Vec<KeyStat>>,
    #[serde(rename = "TotalCountKV")]
    count: u64,
    #[serde(rename = "TotalSizeKV")]
    size: u64,
}

impl Output {
    fn new(report: &Compat, is_terminal: bool) -> serde_json::Result<Self> {
        let rows = report.keys.iter().map(|stat| {
            Ok(KeyStat { name: go_string(&stat.name, is_terminal)?, count: stat.count, size: stat.bytes })
        });
        Ok(Self {
            meta: Head::new(&report.meta, is_terminal)?,
            stats: Some(rows.collect::<serde_json::Result<Vec<_>>>()?).filter(|rows| !rows.is_empty()),
            count: report.keys.iter().map(|stat| stat.count).sum(),
            size: total(&report.keys),
        })
    }
}

pub(crate) fn write_json(report: &Compat, is_terminal: bool, out: &mut impl Write) -> io::Result<()> {
    write_indented(&Output::new(report, is_terminal)?, 2, out)
}

/// Vault makes its YAML of its JSON, and so sorts the fields.
fn write_yaml(report: &Compat, out: &mut impl Write) -> io::Result<()> {
    let json: serde_json::Value = serde_json::from_str(&serde_json::to_string(&Output::new(report, true)?)?)?;
    serde_norway::to_writer(out, &json).map_err(io::Error::other)
}

fn write(mut report: Compat, form: NativeForm, mut out: &mut dyn Write) -> io::Result<()> {
    report.keys.sort_by(|a, b| (Reverse(a.count), &a.name).cmp(&(Reverse(b.count), &b.name)));
    if form.is_yaml {
        write_yaml(&report, &mut out)
    } else if form.is_json {
        write_json(&report, form.is_terminal, &mut out)
    } else {
        write_text(&report, form.is_terminal, &mut out)
    }
}

pub(super) const NATIVE_INSPECT: NativeInspect = NativeInspect {
    flags: &["details", "depth", "filter", "yaml"],
    usage: "-details, -depth, -filter and -format table, json or yaml",
    lists_keys: true,
    write,
};
