//! snaptool's own JSON files. Each names its format and its version, and no version is ever dropped.

use std::io::Read;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    error::{Error, Result},
    hint::Hint,
};

/// The most bytes that such a file may have. A plan takes some 400 for each instance.
pub(crate) const MAX_BYTES: u64 = 512 << 20;

pub(crate) struct OwnFormat {
    pub name: &'static str,
    /// The newest, which is the one that is written.
    pub version: u32,
    pub remake: Hint,
}

/// What a file starts with.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct FormatLabel {
    format: String,
    format_version: u32,
}

impl FormatLabel {
    pub fn version(&self) -> u32 {
        self.format_version
    }
}

impl OwnFormat {
    pub fn label(&self) -> FormatLabel {
        FormatLabel { format: self.name.into(), format_version: self.version }
    }
}

/// `name` is the file's, for errors.
pub(crate) fn read<T: DeserializeOwned>(format: &OwnFormat, name: &str, text: impl Read) -> Result<T> {
    let refuse = |why: String| {
        Error::invalid(format!("{name} is no {} file: {why}", format.name)).suggest(format.remake.clone())
    };
    let mut json = Vec::new();
    text.take(MAX_BYTES + 1)
        .read_to_end(&mut json)
        .map_err(|error| Error::io(format_args!("read {name}"), &error))?;
    if json.len() as u64 > MAX_BYTES {
        return Err(refuse(format!("it is over the limit of {} MiB", MAX_BYTES >> 20)));
    }
    let label: FormatLabel = serde_json::from_slice(&json).map_err(|error| match error.is_data() {
        true => refuse("it has no \"format\" and \"format_version\"".into()),
        false => refuse(format!("its JSON is broken at line {}, column {}", error.line(), error.column())),
    })?;
    if label.format != format.name {
        return Err(refuse(format!("its format is \"{}\"", label.format)));
    }
    if !(1..=format.version).contains(&label.format_version) {
        let message = format!(
            "{name} has format version {}, and this snaptool reads up to {}",
            label.format_version, format.version
        );
        return Err(Error::invalid(message).hint("Use the snaptool that wrote it, or a newer one."));
    }
    serde_json::from_slice(&json).map_err(|error| refuse(error.to_string()))
}
