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

/// The two parts of a name such as `kube://staging`, which stands for a running cluster and for no file.
pub(crate) fn scheme_and_rest(path: &Path) -> Option<(&str, &str)> {
    let (scheme, rest) = path.to_str()?.split_once("://")?;
    (!scheme.is_empty() && scheme.bytes().all(|byte| byte.is_ascii_alphabetic())).then_some((scheme, rest))
}

pub(crate) fn is_running_cluster(path: &Path) -> bool {
    scheme_and_rest(path).is_some()
}
