//! `vault operator raft snapshot inspect`

use std::{io, io::Write};

use serde::Serialize;
use serde_json::value::RawValue;

use crate::{
    commands::compat::Compat,
    product::native_inspect::{Head, block, go_string, head, size, table, total, width, write_indented},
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

/// A name that is an ordinary path stands bare, as in Vault's output. Any other keeps JSON's quotes,
/// which mean the same in YAML although Vault might choose others.
fn scalar(json: &RawValue) -> &str {
    let bare = json.get().trim_matches('"');
    let is_word = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"]
        .iter()
        .any(|word| bare.eq_ignore_ascii_case(word));
    let is_path = bare.starts_with(|c: char| c.is_ascii_alphabetic())
        && !bare.ends_with(':')
        && bare.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-_.:+=@".contains(&byte));
    if is_path && !is_word { bare } else { json.get() }
}

pub(crate) fn write_yaml(report: &Compat, out: &mut impl Write) -> io::Result<()> {
    let Output { meta: Head { id, size, index, term, version }, stats, count, size: total } =
        Output::new(report, true)?;
    writeln!(
        out,
        "Meta:\n  ID: {}\n  Index: {index}\n  Size: {size}\n  Term: {term}\n  Version: {version}",
        scalar(&id)
    )?;
    writeln!(out, "StatsKV:{}", if stats.is_none() { " null" } else { "" })?;
    for row in stats.iter().flatten() {
        writeln!(out, "- Count: {}\n  Name: {}\n  Size: {}", row.count, scalar(&row.name), row.size)?;
    }
    writeln!(out, "TotalCountKV: {count}\nTotalSizeKV: {total}")
}
