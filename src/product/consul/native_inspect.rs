//! `consul snapshot inspect`

use std::{io, io::Write};

use serde::Serialize;
use serde_json::value::RawValue;

use super::versions::INSPECT_LISTS_TYPES;
use crate::{
    base::release::Version,
    product::native_inspect::{
        Compat, Head, NativeInspect, Stat, block, go_string, head, size, table, total, write_indented,
    },
};

pub(crate) fn write_text(
    report: &Compat,
    version: Option<Version>,
    is_terminal: bool,
    out: &mut impl Write,
) -> io::Result<()> {
    let head = head(&report.meta, is_terminal);
    if version.is_some_and(|version| !INSPECT_LISTS_TYPES.contains(&version)) {
        block(&head, "", out)?;
        return writeln!(out);
    }
    block(&head, " ", out)?;
    for (title, stats) in [("Type", &report.types), ("Key Name", &report.keys)] {
        if title == "Type" || !stats.is_empty() {
            let mut rows = table(title, stats, is_terminal);
            rows.extend([["----"; 3].map(Vec::from), ["Total", "", &size(total(stats))].map(Vec::from)]);
            writeln!(out)?;
            block(&rows, " ", out)?;
        }
    }
    Ok(())
}

pub(crate) fn write_json(report: &Compat, is_terminal: bool, out: &mut impl Write) -> io::Result<()> {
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
    let output = Output {
        meta: Head::new(&report.meta, is_terminal)?,
        stats: rows(&report.types)?,
        stats_kv: Some(rows(&report.keys)?).filter(|rows| !rows.is_empty()),
        total_size: total(&report.types),
        total_size_kv: total(&report.keys),
    };
    write_indented(&output, 3, out)
}

pub(super) const NATIVE_INSPECT: NativeInspect = NativeInspect {
    flags: &["kvdetails", "kvdepth", "kvfilter"],
    usage: "-kvdetails, -kvdepth, -kvfilter and -format pretty or json",
    lists_keys: false,
    write: |report, form, mut out| {
        if form.is_json {
            write_json(&report, form.is_terminal, &mut out)
        } else {
            write_text(&report, form.version, form.is_terminal, &mut out)
        }
    },
};
