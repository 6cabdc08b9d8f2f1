//! Words of a shell command.

use std::path::Path;

use crate::text::is_unsafe;

/// One word of a shell command that stands for exactly this text.
pub(crate) fn shell_word(text: &[u8]) -> String {
    if let Ok(text) = str::from_utf8(text)
        && !text.contains(is_unsafe)
        && let Ok(word) = shlex::try_quote(text)
    {
        return word.into_owned();
    }
    format!("$'{}'", text.escape_ascii())
}

/// A path that no command takes for a flag.
pub(super) fn path_bytes(path: &Path) -> Vec<u8> {
    let bytes = path.as_os_str().as_encoded_bytes();
    if bytes.len() > 1 && bytes.starts_with(b"-") { [b"./", bytes].concat() } else { bytes.to_vec() }
}

/// A path as a word of a shell command, and never as a flag.
pub(crate) fn shell_path(path: &Path) -> String {
    shell_word(&path_bytes(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_word_can_run_nothing() {
        assert_eq!(shell_word(b"web-1"), "web-1");
        assert_eq!(shell_word(b"a b;$(x)"), "'a b;$(x)'");
        assert_eq!(shell_word(b"a'\n\x1b\xff"), r"$'a\'\n\x1b\xff'");
    }
}
