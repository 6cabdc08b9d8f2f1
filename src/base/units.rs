//! Numbers as people read them.

use jiff::Timestamp;
use num_format::{Locale, ToFormattedString};

/// `38,698`
pub(crate) fn count(n: u64) -> String {
    n.to_formatted_string(&Locale::en)
}

/// `1 node`, `2 nodes`, `3 entries`. The noun's last word takes the plural.
pub(crate) fn counted(n: u64, noun: &str) -> String {
    match noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o'])) {
        _ if n == 1 => format!("1 {noun}"),
        Some(stem) => format!("{} {stem}ies", count(n)),
        None => format!("{} {noun}s", count(n)),
    }
}

/// `69.0 MiB`
pub(crate) fn bytes(n: u64) -> String {
    bytesize::ByteSize(n).display().iec().to_string()
}

pub(crate) fn share(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

/// `93%`. Only nothing is `0%`, and only everything is `100%`.
pub(crate) fn percent(share: f64) -> String {
    match share * 100.0 {
        percent if percent > 0.0 && percent < 0.5 => "<1%".into(),
        percent if (99.5..100.0).contains(&percent) => ">99%".into(),
        percent => format!("{percent:.0}%"),
    }
}

/// `+3.0 MiB`, `-512 B`, `0 B`
pub(crate) fn signed_bytes(n: i64) -> String {
    let sign = match n {
        ..0 => "-",
        0 => "",
        1.. => "+",
    };
    format!("{sign}{}", bytes(n.unsigned_abs()))
}

/// `+4.2%`
pub(crate) fn change(share: f64) -> String {
    format!("{:+.1}%", 100.0 * share)
}

/// `0.4 s`, `45 s`, `3 min`, `5 h`, `12 days`
pub(crate) fn seconds(seconds: f64) -> String {
    match seconds {
        ..0.095 => format!("{seconds:.2} s"),
        ..9.95 => format!("{seconds:.1} s"),
        ..120.0 => format!("{seconds:.0} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        ..172_800.0 => format!("{:.0} h", seconds / 3600.0),
        _ => counted((seconds / 86_400.0) as u64, "day"),
    }
}

/// `2026-12-25 09:06:05 UTC`
pub(crate) fn time(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

/// `a, b, c and 4 more`
pub(crate) fn some_of<T: ToString>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {} more", count(more as u64)),
    }
}

/// `a, b and c`
pub(crate) fn all_of<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let words: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match words.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => words.concat(),
    }
}

/// `2 nodes, 5 instances and 1 token`, without the kinds of which there are none.
pub(crate) fn all_counted<'a>(counts: impl IntoIterator<Item = (u64, &'a str)>) -> String {
    let present = counts.into_iter().filter(|(n, _)| *n > 0);
    all_of(present.map(|(n, noun)| counted(n, noun)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plurals() {
        assert_eq!(
            [counted(1, "key"), counted(2, "key"), counted(1000, "query")],
            ["1 key", "2 keys", "1,000 queries"]
        );
    }
}
