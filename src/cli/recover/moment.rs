//! A moment as people type it, or copy it from a server's log.

use jiff::{
    civil::{Date, Time},
    fmt::strtime,
    tz::{Offset, TimeZone},
};

use crate::commands::recover::Until;

const EXPECTED: &str = "expected a time such as 09:41, '2026-12-25 09:41:30' or 2026-12-25T08:41:30Z, \
    with the year first and any zone as UTC or an offset";

const DATES: [&str; 2] = ["%Y-%m-%d", "%Y/%m/%d"];
/// Without spaces.
const TIMES: [&str; 5] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f%p", "%I:%M%p", "%I%p"];

/// Splits a leading date from the rest.
fn split_date(text: &str) -> Result<(Option<Date>, &str), String> {
    let (first, rest) = text.split_once([' ', 'T', '_']).unwrap_or((text, ""));
    if first.contains(':') || !first.contains(['-', '/', '.']) {
        return Ok((None, text));
    }
    // With the year last, nothing says which of the others is the month.
    let starts_with_year = first.get(..4).is_some_and(|year| year.bytes().all(|byte| byte.is_ascii_digit()));
    match DATES.iter().find_map(|form| Date::strptime(form, first).ok()) {
        Some(date) if starts_with_year => Ok((Some(date), rest)),
        _ => Err(EXPECTED.into()),
    }
}

/// Splits the zone from a time. Go prints an offset and then a name, of which the offset counts.
fn split_zone(text: &str) -> Result<(&str, Option<Offset>), String> {
    if let Some(sign) = text.find(['+', '-']) {
        let offset = text[sign..].trim_end_matches(char::is_alphabetic);
        let parsed =
            ["%:z", "%z", "%:::z"].iter().find_map(|form| strtime::parse(form, offset).ok()?.offset());
        return Ok((text[..sign].trim_end_matches("UTC"), Some(parsed.ok_or(EXPECTED)?)));
    }
    match ["UTC", "GMT", "Z"].iter().find_map(|name| text.strip_suffix(name)) {
        Some(time) => Ok((time, Some(Offset::UTC))),
        None => Ok((text, None)),
    }
}

/// `local` is the zone of a time that names none. A date alone is its midnight.
pub(crate) fn parse(text: &str, local: &TimeZone) -> Result<Until, String> {
    let text = text.trim().to_uppercase();
    let (date, rest) = split_date(&text)?;
    let rest = rest.replace(' ', "");
    let (time, offset) = split_zone(&rest)?;
    let zone = offset.map_or_else(|| local.clone(), TimeZone::fixed);
    let time = match TIMES.iter().find_map(|form| Time::strptime(form, time).ok()) {
        Some(time) => time,
        None if time.is_empty() && date.is_some() => Time::MIN,
        None => return Err(EXPECTED.into()),
    };
    let Some(date) = date else { return Ok(Until::TimeOfDay(time, zone)) };
    match zone.to_ambiguous_timestamp(date.to_datetime(time)).unambiguous() {
        Ok(moment) => Ok(Until::Time(moment)),
        Err(_) => {
            Err("the clocks changed then, so that is not one moment: add its offset, such as +02:00".into())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<String, String> {
        let berlin = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        Ok(match parse(text, &berlin)? {
            Until::Time(moment) => moment.to_string(),
            Until::TimeOfDay(time, zone) => format!("{time} {}", zone.to_offset(jiff::Timestamp::UNIX_EPOCH)),
            other => format!("{other:?}"),
        })
    }

    #[test]
    fn one_moment_is_read_in_many_spellings() {
        let spellings = [
            "2026-12-25T08:41:00Z",
            "2026-12-25 09:41",
            " 2026-12-25t09:41:00 ",
            "2026/12/25 9:41:00",
            "2026-12-25 9:41 am",
            "2026-12-25 08:41:00 utc",
            "2026-12-25T03:41:00.000-0500",
            "2026-12-25 10:41:00 +0200 EET",
            "2026-12-25 14:11+05:30",
        ];
        for text in spellings {
            assert_eq!(read(text).as_deref(), Ok("2026-12-25T08:41:00Z"), "{text}");
        }
        assert_eq!(read("2026-07-01").unwrap(), "2026-06-30T22:00:00Z");
        assert_eq!(read("9:41pm").unwrap(), "21:41:00 +01");
        assert_eq!(read("08:41:30.25Z").unwrap(), "08:41:30.25 +00");
    }

    #[test]
    fn what_could_mean_two_things_is_refused() {
        for text in ["01/02/2026 09:41", "01/02/03", "1265", "9", "09:41 CST", "yesterday", ""] {
            assert_eq!(read(text), Err(EXPECTED.into()), "{text}");
        }
        assert!(read("2026-10-25 02:30").unwrap_err().contains("clocks changed"));
    }
}
