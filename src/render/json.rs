//! JSON that is safe to print: serde_json leaves some characters alone that a terminal acts on.

use std::io::{self, Write};

use serde::Serialize;

use crate::text::is_unsafe;

/// Escapes each character for which `must_escape` holds. Such characters occur only inside strings.
pub(super) fn escaped(json: &str, must_escape: impl Fn(char) -> bool) -> String {
    let mut out = String::with_capacity(json.len());
    for c in json.chars() {
        if must_escape(c) {
            out.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            out.push(c);
        }
    }
    out
}

/// Writes JSON text that serde_json made, and a line end.
fn write_safely(json: &[u8], out: &mut impl Write) -> io::Result<()> {
    if json.iter().fold(true, |all, &byte| all & (byte < 0x7f)) {
        out.write_all(json)?;
    } else {
        out.write_all(escaped(&String::from_utf8_lossy(json), |c| c != '\n' && is_unsafe(c)).as_bytes())?;
    }
    out.write_all(b"\n")
}

pub(crate) fn write(value: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    write_safely(&serde_json::to_vec_pretty(value)?, out)
}

/// One line. `scratch` saves an allocation for each.
pub(crate) fn write_line(
    value: &impl Serialize,
    scratch: &mut Vec<u8>,
    out: &mut impl Write,
) -> io::Result<()> {
    scratch.clear();
    serde_json::to_writer(&mut *scratch, value)?;
    write_safely(scratch, out)
}
