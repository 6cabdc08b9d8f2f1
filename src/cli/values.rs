//! Sizes, durations and shares as people type them.

use std::time::Duration;

/// `2GiB`, `512Mi`, `1.5 GB` or a number of bytes.
pub(super) fn size(text: &str) -> Result<u64, String> {
    text.trim()
        .parse::<bytesize::ByteSize>()
        .map(|size| size.0)
        .map_err(|_| "expected a size such as 512MiB or 2GiB".into())
}

pub(super) fn duration(text: &str) -> Result<Duration, String> {
    let parsed = text
        .trim()
        .to_lowercase()
        .parse::<jiff::SignedDuration>()
        .ok()
        .and_then(|duration| duration.try_into().ok());
    parsed.ok_or_else(|| "expected a duration with its unit, such as 30s or 5m".into())
}

/// `10%`, or a fraction such as `0.1`. A bare `10` could be either, and is refused.
pub(super) fn share(text: &str) -> Result<f64, String> {
    let share = match text.trim().strip_suffix('%') {
        Some(percent) => percent.trim().parse::<f64>().ok().map(|percent| percent / 100.0),
        None => text.trim().parse().ok().filter(|&fraction| fraction <= 1.0),
    };
    share
        .filter(|share| share.is_finite() && *share >= 0.0)
        .ok_or_else(|| "expected a percentage such as 10%".into())
}

/// A whole number, which may have `_` or `,` between its thousands.
fn whole_number<N: std::str::FromStr>(text: &str) -> Option<N> {
    let groups: Vec<&str> = text.trim().split([',', '_']).collect();
    groups.concat().parse().ok().filter(|_| groups.iter().skip(1).all(|group| group.len() == 3))
}

pub(super) fn count(text: &str) -> Result<u32, String> {
    whole_number(text).ok_or_else(|| "expected a whole number up to 4,294,967,295".into())
}

pub(super) fn index(text: &str) -> Result<u64, String> {
    whole_number(text).ok_or_else(|| "expected one raft index, such as 1265".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_are_read_in_any_case_and_never_guessed() {
        assert_eq!(
            ["2GiB", "2 gib", "2048Mi", "2GB"].map(|text| size(text).unwrap()),
            [2 << 30, 2 << 30, 2 << 30, 2_000_000_000]
        );
        assert_eq!(["90s", "1M30S", "1.5m"].map(|text| duration(text).unwrap().as_secs()), [90; 3]);
        assert_eq!(["10%", "10 %", "0.1"].map(|text| share(text).unwrap()), [0.1; 3]);
        assert_eq!(count("1,000_000"), Ok(1_000_000));
        assert!(
            size("lots").is_err() && duration("30").is_err() && share("10").is_err() && count("1,5").is_err()
        );
    }
}
