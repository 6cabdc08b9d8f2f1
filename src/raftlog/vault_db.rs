//! Vault's `vault.db` as a snapshot.

use std::path::Path;

use crate::{archive::source::Source, error::Result};

/// `None` unless the path is a `vault.db`, or a folder that holds one.
pub(crate) fn open(_path: &Path) -> Result<Option<Source>> {
    Ok(None)
}
