//! `nomad operator snapshot inspect`

use std::{io, io::Write};

use jiff::tz::TimeZone;
use serde_json::json;

use crate::{
    base::text::Safe,
    product::native_inspect::{Compat, NativeInspect, total, write_indented},
};

/// Nomad's way: `71 B`, `3.4 KiB`, `211 KiB`. It rounds twice.
fn size(bytes: u64) -> String {
    let Some(power) = bytes.checked_ilog(1024).filter(|_| bytes >= 10) else { return format!("{bytes} B") };
    let number = (bytes as f64 / 1024f64.powi(power as i32) * 10.0 + 0.5).floor() / 10.0;
    format!(
        "{number:.*} {}",
        usize::from(number < 10.0),
        ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power as usize]
    )
}

pub(crate) fn write_text(report: &Compat, out: &mut impl Write) -> io::Result<()> {
    let meta = &report.meta;
    let created = meta.time().map(|time| {
        time.to_zoned_datetime(TimeZone::system())
            .strftime("%Y-%m-%dT%H:%M:%S%:z")
            .to_string()
            .replace("+00:00", "Z")
    });
    let head = [
        ("Created", created.unwrap_or("<none>".into())),
        ("ID", Safe(meta.id.as_bytes()).to_string()),
        ("Size", size(meta.size.unsigned_abs())),
        ("Index", meta.index.to_string()),
        ("Term", meta.term.to_string()),
        ("Version", meta.version.to_string()),
    ];
    for (label, value) in head {
        writeln!(out, "{label:7} = {value}")?;
    }
    let mut rows = vec![["Type", "Count", "Size"].map(String::from)];
    rows.extend(
        report
            .types
            .iter()
            .map(|stat| [Safe(&stat.name).to_string(), stat.count.to_string(), size(stat.bytes)]),
    );
    let count: u64 = report.types.iter().map(|stat| stat.count).sum();
    rows.push(["", "", ""].map(String::from));
    rows.push(["Total".into(), count.to_string(), size(total(&report.types))]);
    let [first, second] = [0, 1].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    writeln!(out)?;
    for [name, count, size] in rows {
        writeln!(out, "{name:first$}  {count:second$}  {size}")?;
    }
    Ok(())
}

/// Writes the report as JSON. Its keys are sorted, as serde_json's own maps are.
pub(crate) fn write_json(report: &Compat, out: &mut impl Write) -> io::Result<()> {
    let stats: Vec<_> = report
        .types
        .iter()
        .map(|stat| json!({"Count": stat.count, "Name": Safe(&stat.name), "Sum": stat.bytes}))
        .collect();
    let mut meta = report.meta.clone();
    meta.crc = None;
    write_indented(&json!({"Meta": meta, "Stats": stats}), 4, out)
}

pub(super) const NATIVE_INSPECT: NativeInspect = NativeInspect {
    flags: &["json"],
    usage: "-json",
    lists_keys: false,
    write: |report, form, mut out| {
        if form.is_json { write_json(&report, &mut out) } else { write_text(&report, &mut out) }
    },
};
