//! What a server says when it fails, with whatever could be a secret taken out.

use crate::base::names::uuid;

/// The starts of the lines that say why a server ended, the most telling first.
const MARKS: [&str; 6] =
    ["panic: ", "fatal error: ", "failed to restore", "Failed to restore", "[ERR", "==> Error"];
const MAX_CHARS: usize = 300;
const UUID_BYTES: usize = 36;

/// The line of a log that best says why the server ended.
pub(super) fn in_log(log: &str) -> String {
    for mark in MARKS {
        if let Some(start) = log.find(mark) {
            return without_secrets(&log[start..]);
        }
    }
    match log.lines().rfind(|line| !line.trim().is_empty()) {
        Some(line) => without_secrets(line),
        None => "it logged nothing".into(),
    }
}

/// The first line of a message, up to the first Go value in it. A server dumps whole requests and
/// records in braces. Every UUID is masked too, since tokens and sessions are named by one.
pub(super) fn without_secrets(message: &str) -> String {
    let line = message.trim().lines().next().unwrap_or_default();
    let mut rest = line.split('{').next().unwrap_or_default().trim_end_matches("[]byte").trim_end();
    let mut safe = String::new();
    for _ in 0..MAX_CHARS {
        if rest.get(..UUID_BYTES).is_some_and(|word| uuid(word.as_bytes()).is_some()) {
            safe.push_str("<uuid>");
            rest = &rest[UUID_BYTES..];
        } else if let Some(next) = rest.chars().next() {
            safe.push(next);
            rest = &rest[next.len_utf8()..];
        }
    }
    safe.trim_end_matches(':').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dumps_and_uuids_are_left_out() {
        let log = "[ERROR] agent: no leader\npanic: failed to apply request: []byte{0x1e, 0x83}\n\ngoroutine";
        assert_eq!(in_log(log), "panic: failed to apply request");
        let answer = "no session \"00000000-0000-4000-8000-00000000f00d\" for é\n";
        assert_eq!(without_secrets(answer), "no session \"<uuid>\" for é");
    }
}
