//! JSON that is safe to print: serde_json leaves some characters alone that a terminal acts on.

use std::{io, io::Write};

use serde::Serialize;

use crate::base::text::{escaped, is_unsafe};

/// Escapes what serde_json has written from `start` on, and adds a line end.
fn finish_line(out: &mut Vec<u8>, start: usize) {
    if !out[start..].iter().fold(true, |all, &byte| all & (byte < 0x7f)) {
        let safe = escaped(&String::from_utf8_lossy(&out[start..]), |c| c != '\n' && is_unsafe(c));
        out.splice(start.., safe.into_bytes());
    }
    out.push(b'\n');
}

pub(crate) fn write(value: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    let mut json = serde_json::to_vec_pretty(value)?;
    finish_line(&mut json, 0);
    out.write_all(&json)
}

/// Appends one line.
pub(crate) fn push_line(value: &impl Serialize, out: &mut Vec<u8>) -> io::Result<()> {
    let start = out.len();
    serde_json::to_writer(&mut *out, value)?;
    finish_line(out, start);
    Ok(())
}

pub(crate) fn write_line(value: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    let mut line = Vec::new();
    push_line(value, &mut line).and_then(|()| out.write_all(&line))
}
