//! Finds where a msgpack value ends. It counts pending values instead of recursing, so neither
//! depth nor a lying length costs memory.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unfinished {
    /// The value needs the buffer to be at least this long.
    Needs(u64),
    /// The byte at this position starts no value.
    Invalid(usize),
}

/// The position just past the value that starts at `start`.
#[inline]
pub(crate) fn value_end(bytes: &[u8], start: usize) -> Result<usize, Unfinished> {
    let mut at = start as u64;
    let mut pending: u64 = 1;
    while pending > 0 {
        let Some(&tag) = usize::try_from(at).ok().and_then(|at| bytes.get(at)) else {
            return Err(Unfinished::Needs(at.saturating_add(pending)));
        };
        pending -= 1;
        at += 1;
        // Field names make short strings half of all values, so they skip the jump table.
        if tag & 0xe0 == 0xa0 {
            at += u64::from(tag & 0x1f);
            continue;
        }
        let mut length = |width: u64| -> Result<u64, Unfinished> {
            let field = bytes.get(at as usize..(at + width) as usize).ok_or(Unfinished::Needs(at + width))?;
            at += width;
            Ok(field.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
        };
        let (payload, values) = match tag {
            0x80..=0x8f => (0, 2 * u64::from(tag & 0x0f)),
            0x90..=0x9f => (0, u64::from(tag & 0x0f)),
            0xc1 => return Err(Unfinished::Invalid(at as usize - 1)),
            0xc4 | 0xd9 => (length(1)?, 0),
            0xc5 | 0xda => (length(2)?, 0),
            0xc6 | 0xdb => (length(4)?, 0),
            0xc7 => (length(1)? + 1, 0),
            0xc8 => (length(2)? + 1, 0),
            0xc9 => (length(4)? + 1, 0),
            0xcc | 0xd0 => (1, 0),
            0xcd | 0xd1 | 0xd4 => (2, 0),
            0xd5 => (3, 0),
            0xca | 0xce | 0xd2 => (4, 0),
            0xd6 => (5, 0),
            0xcb | 0xcf | 0xd3 => (8, 0),
            0xd7 => (9, 0),
            0xd8 => (17, 0),
            0xdc => (0, length(2)?),
            0xdd => (0, length(4)?),
            0xde => (0, 2 * length(2)?),
            0xdf => (0, 2 * length(4)?),
            _ => (0, 0),
        };
        at += payload;
        pending = pending.saturating_add(values);
    }
    if at <= bytes.len() as u64 { Ok(at as usize) } else { Err(Unfinished::Needs(at)) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::wire::cursor::Cursor;

    #[test]
    fn agrees_with_rmpv_on_random_bytes() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let bytes: Vec<u8> = (0..rng.usize(..24))
                .map(|_| if rng.bool() { rng.u8(..3) } else { rng.u8(0xc2..) ^ rng.u8(..2) << 6 })
                .collect();
            let mut rest = &bytes[..];
            let theirs = rmpv::decode::read_value_ref(&mut rest).ok().map(|_| bytes.len() - rest.len());
            assert_eq!(value_end(&bytes, 0).ok(), theirs, "{bytes:02x?}");
            assert_eq!(Cursor::new(&bytes).skip().ok().map(<[u8]>::len), theirs, "{bytes:02x?}");
        }
    }

    #[test]
    fn a_lying_length_is_reported_without_reading() {
        assert_eq!(value_end(&[0xdb, 0xff, 0xff, 0xff, 0xff], 0), Err(Unfinished::Needs(5 + 0xffff_ffff)));
        assert_eq!(value_end(&[0x91, 0xc1], 0), Err(Unfinished::Invalid(1)));
    }
}
