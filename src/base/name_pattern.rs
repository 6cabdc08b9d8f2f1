//! Folds the generated parts of a name, so that names made by one program count as one.

use super::{names, text::Safe};

/// What a run of letters and digits stands for, if it looks generated.
fn placeholder(word: &[u8], is_whole_segment: bool) -> Option<&'static str> {
    let has = |test: fn(&u8) -> bool| word.iter().any(test);
    // No counter has as many digits as a hash.
    if word.len() < 32 && word.iter().all(u8::is_ascii_digit) {
        return (is_whole_segment || word.len() >= 5).then_some("<n>");
    }
    // Some programs put one letter before their hashes.
    if word.len() >= 16 && word[1..].iter().all(u8::is_ascii_hexdigit)
        || word.len() >= 8 && has(u8::is_ascii_digit) && word.iter().all(u8::is_ascii_hexdigit)
    {
        return Some("<hash>");
    }
    let changes = word.windows(2).filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
    (word.len() >= 20 && changes >= 4).then_some("<id>")
}

/// `name` with each UUID, hash, long number and random ID replaced by a placeholder.
pub(crate) fn pattern(name: &[u8]) -> Vec<u8> {
    let mut pattern = Vec::new();
    push_pattern(&mut pattern, name);
    pattern
}

/// What stands for the empty name, where a name is shown and where one is selected.
pub(crate) const UNNAMED: &str = "(unnamed)";

/// The [`pattern`] of a name as it is shown, with its control characters escaped.
pub(crate) fn shown_pattern(name: &[u8]) -> String {
    if name.is_empty() { UNNAMED.into() } else { Safe(&pattern(name)).to_string() }
}

/// Appends the [`pattern`] of a name.
pub(crate) fn push_pattern(out: &mut Vec<u8>, name: &[u8]) {
    let mut at = 0;
    while let Some(&first) = name.get(at) {
        let rest = &name[at..];
        let length = rest.iter().position(|byte| !byte.is_ascii_alphanumeric()).unwrap_or(rest.len());
        if length == 0 {
            out.push(first);
            at += 1;
        } else if length == 8 && rest.get(..36).and_then(names::uuid).is_some() {
            out.extend(b"<uuid>");
            at += 36;
        } else {
            let is_whole_segment =
                (at == 0 || name[at - 1] == b'/') && rest.get(length).is_none_or(|&next| next == b'/');
            out.extend(placeholder(&rest[..length], is_whole_segment).map_or(&rest[..length], str::as_bytes));
            at += length;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folds_what_programs_generate_and_nothing_else() {
        let cases = [
            (
                "consul-template/dedup/9e107d9d372bb6826bd81d3542a419d6/data",
                "consul-template/dedup/<hash>/data",
            ),
            ("sem/96034e7e-1dc3-b8f7-948a-6edfbbddbe9f", "sem/<uuid>"),
            ("task-96034e7e-1dc3-b8f7-948a-6edfbbddbe9f-web", "task-<uuid>-web"),
            ("token/id/h9e107d9d372bb6826bd81d3542a419d6", "token/id/<hash>"),
            ("jobs/17/run-1798189114", "jobs/<n>/run-<n>"),
            ("pki/issue/web/2Fq7sX9kLm3Vb8Zt1Rc4Nw6y", "pki/issue/web/<id>"),
            ("app/v2/node-01/decaffeinated/k8s", "app/v2/node-01/decaffeinated/k8s"),
        ];
        for (name, pattern) in cases {
            let mut out = Vec::new();
            push_pattern(&mut out, name.as_bytes());
            assert_eq!(String::from_utf8(out).unwrap(), pattern);
        }
    }
}
