//! What the targets share.

use std::sync::LazyLock;

pub const CONSUL_HEADER: &[u8] = b"\x81\xa9LastIndex\x07";
/// The header and one index row.
pub const NOMAD_START: &[u8] = b"\x80\x02\x82\xa3Key\xa1k\xa5Value\x01";
/// One entry.
pub const VAULT_START: &[u8] = b"\x08\x0a\x03a/b\x12\x01v";

/// Writes a file where the commands will find it by its name.
pub fn put(name: &str, bytes: &[u8]) {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| {
        let folder = tempfile::tempdir().expect("a temporary folder");
        std::env::set_current_dir(&folder).expect("a folder to work in");
        folder
    });
    std::fs::write(FOLDER.path().join(name), bytes).expect("room in the temporary folder");
}
