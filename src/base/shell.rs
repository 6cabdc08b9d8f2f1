//! Words of a command, for any POSIX shell. Dash knows no `$'…'`, so none is used.

use std::path::Path;

use super::text::is_unsafe;

/// No argument can hold a NUL, and a shell would drop it and so name something else. This ends the command.
const UNWRITABLE: &str = "\"${SNAPTOOL_NAME?a command line cannot hold the NUL byte in this name}\"";

/// A shell starts with a space, a tab and a line feed in `IFS`.
const LINE_FEED: &str = "\"${IFS#??}\"";

/// A format for `printf` that prints these bytes, and has no character that a shell or a terminal acts on.
fn printf_format(bytes: &[u8]) -> String {
    let mut format = String::new();
    for &byte in bytes {
        // `printf` takes a first hyphen for a flag.
        let is_inner_hyphen = byte == b'-' && !format.is_empty();
        if byte.is_ascii_alphanumeric() || b"./_".contains(&byte) || is_inner_hyphen {
            format.push(byte.into());
        } else {
            format += &format!("\\{byte:03o}");
        }
    }
    format
}

/// One word of a shell command that stands for exactly this text.
pub(crate) fn shell_word(text: &[u8]) -> String {
    if let Ok(text) = str::from_utf8(text)
        && !text.contains(is_unsafe)
        && let Ok(word) = shlex::try_quote(text)
    {
        return word.into_owned();
    }
    if text.contains(&0) {
        return UNWRITABLE.into();
    }
    // A command substitution loses the line feeds at its end.
    let last_feeds = text.iter().rev().take_while(|&&byte| byte == b'\n').count();
    let format = printf_format(&text[..text.len() - last_feeds]);
    format!("\"$(printf '{format}')\"{}", LINE_FEED.repeat(last_feeds))
}

/// The same path, in a form that no command takes for a flag.
pub(crate) fn not_a_flag(path: &[u8]) -> Vec<u8> {
    if path.len() > 1 && path.starts_with(b"-") { [b"./", path].concat() } else { path.to_vec() }
}

pub(crate) fn path_bytes(path: &Path) -> Vec<u8> {
    not_a_flag(path.as_os_str().as_encoded_bytes())
}

/// A path as a word of a shell command, and never as a flag.
pub(crate) fn shell_path(path: &Path) -> String {
    shell_word(&path_bytes(path))
}
