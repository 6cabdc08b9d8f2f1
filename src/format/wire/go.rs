//! Go's own encodings, which Consul stores inside msgpack strings.

use jiff::Timestamp;

/// Seconds from the year 1, where Go counts from, to 1970.
const UNIX_EPOCH: i64 = 62_135_596_800;

/// The form of an encoded `time.Time`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TimeForm {
    Usual,
    /// One byte longer, for a zone whose offset has seconds. Go reads it from 1.18.
    Long,
}

pub(crate) fn time_form(bytes: &[u8]) -> Option<TimeForm> {
    match (bytes.first(), bytes.len()) {
        (Some(1), 15) => Some(TimeForm::Usual),
        (Some(2), 16) => Some(TimeForm::Long),
        _ => None,
    }
}

/// Any encoded time, Go's zero time included. The zone is only for display, and is dropped.
pub(crate) fn any_time(bytes: &[u8]) -> Option<Timestamp> {
    time_form(bytes)?;
    let (seconds, rest) = bytes.get(1..)?.split_first_chunk::<8>()?;
    let nanos = i32::from_be_bytes(*rest.first_chunk()?);
    Timestamp::new(i64::from_be_bytes(*seconds).checked_sub(UNIX_EPOCH)?, nanos).ok()
}

/// Go's zero time is no time at all. A year too early for us to hold is a time too.
pub(crate) fn is_set_before_1970(time: &[u8]) -> bool {
    let Some((seconds, rest)) = time.get(1..).and_then(<[u8]>::split_first_chunk::<8>) else { return false };
    let seconds = i64::from_be_bytes(*seconds);
    seconds.wrapping_sub(UNIX_EPOCH) < 0 && (seconds != 0 || !rest.starts_with(&[0; 4]))
}

/// An encoded time that is set.
pub(crate) fn time(bytes: &[u8]) -> Option<Timestamp> {
    any_time(bytes).filter(|time| time.as_second() > 0)
}

/// The payload of msgpack's timestamp extension. Some servers write it as a string.
pub(crate) fn short_time(bytes: &[u8]) -> Option<Timestamp> {
    let number = bytes.iter().take(12).fold(0u128, |sum, &byte| sum << 8 | u128::from(byte));
    let (seconds, nanos) = match bytes.len() {
        4 => (number as i64, 0),
        8 => ((number & ((1 << 34) - 1)) as i64, (number >> 34) as i32),
        12 => (number as i64, (number >> 64) as i32),
        _ => return None,
    };
    Timestamp::new(seconds, nanos).ok()
}

/// A time in the usual form, in UTC.
pub(crate) fn encode_time(time: Timestamp) -> Vec<u8> {
    let seconds = time.as_second() + UNIX_EPOCH;
    [&[1][..], &seconds.to_be_bytes(), &time.subsec_nanosecond().max(0).to_be_bytes(), &[0xff, 0xff]].concat()
}

/// Whether `time.ParseDuration` takes the text.
pub(crate) fn is_duration(text: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(text) else { return false };
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest.is_empty() || rest == "0" {
        return rest == "0";
    }
    let is_number = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0.0;
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(|c| !is_number(c)).unwrap_or(rest.len()));
        let (unit, tail) = tail.split_at(tail.find(is_number).unwrap_or(tail.len()));
        let nanos = match unit {
            "ns" => 1.0,
            "us" | "µs" | "μs" => 1e3,
            "ms" => 1e6,
            "s" => 1e9,
            "m" => 60e9,
            "h" => 3600e9,
            _ => return false,
        };
        let Ok(number) = number.parse::<f64>() else { return false };
        total += number * nanos;
        rest = tail;
    }
    total < i64::MAX as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_time_written_by_consul() {
        let bytes = hex::decode("010000000ee2c0272038e8ced50000").unwrap();
        assert_eq!(time(&bytes).unwrap().to_string(), "2026-12-25T08:58:08.954781397Z");
        let zero = hex::decode("01000000000000000000000000ffff").unwrap();
        assert_eq!(any_time(&zero).unwrap().to_string(), "0001-01-01T00:00:00Z");
        assert_eq!(time(&zero), None);
    }

    #[test]
    fn durations_follow_go() {
        for good in ["15s", "15.000000s", "1h30m", "0", "-1.5h", ".5s"] {
            assert!(is_duration(good.as_bytes()), "{good}");
        }
        for bad in ["", "15", "1d", "s", "1 s", "ten seconds", "9999999h"] {
            assert!(!is_duration(bad.as_bytes()), "{bad}");
        }
    }
}
