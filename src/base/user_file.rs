//! The files that users write or pipe, as bytes and as text.
use std::{
    fs::File,
    io,
    io::{BufReader, IsTerminal, Read},
    path::Path,
};

use super::error::{Error, Result};

pub(crate) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub(crate) fn stdin() -> Result<io::Stdin> {
    if io::stdin().is_terminal() {
        Err(Error::invalid("- reads standard input, and nothing is piped to it"))
    } else {
        Ok(io::stdin())
    }
}

/// A file, or standard input.
pub(crate) fn open_bytes(path: &Path) -> Result<Box<dyn Read + Send>> {
    Ok(if is_stdin(path) {
        Box::new(stdin()?)
    } else {
        Box::new(File::open(path).map_err(Error::on("open", path))?)
    })
}

/// Reads bytes as UTF-8. A byte-order mark is honoured.
pub(crate) fn as_text<R: Read>(bytes: R) -> BufReader<impl Read + use<R>> {
    BufReader::new(
        encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes),
    )
}

pub(crate) fn open_text(path: &Path) -> Result<BufReader<impl Read + use<>>> {
    open_bytes(path).map(as_text)
}
