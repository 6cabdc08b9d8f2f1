//! Writes msgpack as Consul does: the specification before 2013, with no str8, bin or ext, and each
//! number in its shortest form.

use std::collections::BTreeMap;

use super::{
    Problem, WireError, WireResult,
    cursor::{Cursor, Token},
};

/// A value that can be written in Consul's dialect.
pub(crate) trait Encode {
    fn encode(&self, out: &mut Vec<u8>);

    fn encoded(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.encode(&mut out);
        out
    }
}

pub(crate) struct Nil;

/// A value that is encoded already.
pub(crate) struct Encoded<B>(pub B);

/// A struct or map. Consul's own structs have their keys sorted bytewise.
pub(crate) struct Fields<'a>(pub &'a [(&'a str, &'a dyn Encode)]);

/// Writes the head of a string, list or map: `small` holds lengths below `limit`, and `wide` is the
/// tag with a 16-bit length.
fn head(out: &mut Vec<u8>, length: usize, small: u8, limit: usize, wide: u8) {
    if length < limit {
        out.push(small | length as u8);
    } else if let Ok(length) = u16::try_from(length) {
        out.push(wide);
        out.extend(length.to_be_bytes());
    } else {
        out.push(wide + 1);
        out.extend((length as u32).to_be_bytes());
    }
}

pub(super) fn map_head(out: &mut Vec<u8>, length: usize) {
    head(out, length, 0x80, 16, 0xde);
}

impl Encode for Nil {
    fn encode(&self, out: &mut Vec<u8>) {
        out.push(0xc0);
    }
}

impl Encode for bool {
    fn encode(&self, out: &mut Vec<u8>) {
        out.push(0xc2 | u8::from(*self));
    }
}

impl Encode for u64 {
    fn encode(&self, out: &mut Vec<u8>) {
        let (tag, width) = match *self {
            0..=0x7f => return out.push(*self as u8),
            0x80..=0xff => (0xcc, 1),
            0x100..=0xffff => (0xcd, 2),
            0x1_0000..=0xffff_ffff => (0xce, 4),
            _ => (0xcf, 8),
        };
        out.push(tag);
        out.extend(self.to_be_bytes().iter().skip(8 - width));
    }
}

impl Encode for f64 {
    fn encode(&self, out: &mut Vec<u8>) {
        out.push(0xcb);
        out.extend(self.to_be_bytes());
    }
}

impl<B: AsRef<[u8]>> Encode for Encoded<B> {
    fn encode(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.0.as_ref());
    }
}

impl<T: Encode> Encode for Option<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Some(value) => value.encode(out),
            None => Nil.encode(out),
        }
    }
}

impl<K: Encode, V: Encode> Encode for BTreeMap<K, V> {
    fn encode(&self, out: &mut Vec<u8>) {
        map_head(out, self.len());
        for (key, value) in self {
            key.encode(out);
            value.encode(out);
        }
    }
}

impl Encode for &[u8] {
    fn encode(&self, out: &mut Vec<u8>) {
        head(out, self.len(), 0xa0, 32, 0xda);
        out.extend_from_slice(self);
    }
}

/// An extension has no form in this dialect, and becomes nil.
impl Encode for Token<'_> {
    fn encode(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Nil | Self::Ext(_) => Nil.encode(out),
            Self::Bool(flag) => flag.encode(out),
            Self::Uint(n) => n.encode(out),
            Self::Int(n @ -32..) => out.push(n as u8),
            Self::Int(n) => {
                let width = [1usize, 2, 4].into_iter().find(|width| n >> (8 * width - 1) == -1).unwrap_or(8);
                out.push(0xd0 + width.ilog2() as u8);
                out.extend(n.to_be_bytes().iter().skip(8 - width));
            }
            Self::F32(x) => out.extend([0xca].into_iter().chain(x.to_be_bytes())),
            Self::F64(x) => x.encode(out),
            Self::Raw(bytes) | Self::Bin(bytes) => bytes.encode(out),
            Self::List(count) => head(out, count as usize, 0x90, 16, 0xdc),
            Self::Map(count) => map_head(out, count as usize),
        }
    }
}

impl Encode for &str {
    fn encode(&self, out: &mut Vec<u8>) {
        self.as_bytes().encode(out);
    }
}

impl Encode for String {
    fn encode(&self, out: &mut Vec<u8>) {
        self.as_bytes().encode(out);
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        head(out, self.len(), 0x90, 16, 0xdc);
        for item in self {
            item.encode(out);
        }
    }
}

impl Encode for Fields<'_> {
    fn encode(&self, out: &mut Vec<u8>) {
        map_head(out, self.0.len());
        for (key, value) in self.0 {
            key.encode(out);
            value.encode(out);
        }
    }
}

/// Copies an encoded map with the field at `path` set to the encoded `value`, adding the field if it
/// is missing. Every other byte stays, so unknown fields survive.
pub(crate) fn set_field(map: &[u8], path: &[&str], value: &[u8]) -> WireResult<Vec<u8>> {
    let Some((name, deeper)) = path.split_first() else { return Ok(value.to_vec()) };
    let mut cursor = Cursor::new(map);
    let count = cursor.map()?;
    let (mut pairs, mut found) = (Vec::with_capacity(map.len()), false);
    for _ in 0..count {
        let start = cursor.position();
        let is_wanted = cursor.key()? == name.as_bytes();
        pairs.extend(cursor.since(start));
        let old = cursor.skip()?;
        if is_wanted {
            pairs.extend(set_field(old, deeper, value)?);
            found = true;
        } else {
            pairs.extend(old);
        }
    }
    if !found {
        if !deeper.is_empty() {
            return Err(WireError { problem: Problem::Expected("a map that has the field"), at: 0 });
        }
        name.encode(&mut pairs);
        pairs.extend(value);
    }
    let mut out = Vec::with_capacity(pairs.len() + 5);
    map_head(&mut out, count as usize + usize::from(!found));
    out.extend(pairs);
    Ok(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_of_32_bytes_takes_the_old_16_bit_form() {
        assert_eq!([b'x'; 31].as_slice().encoded()[0], 0xbf);
        assert_eq!([b'x'; 32].as_slice().encoded()[..3], [0xda, 0, 32]);
    }

    #[test]
    fn numbers_match_rmp_serde() {
        for n in [0u64, 127, 128, 255, 256, 65_535, 65_536, 0xffff_ffff, 1 << 32, u64::MAX] {
            assert_eq!(n.encoded(), rmp_serde::to_vec(&n).unwrap());
        }
        for n in [-1i64, -32, -33, -128, -129, -32_769, i64::MIN] {
            assert_eq!(Token::Int(n).encoded(), rmp_serde::to_vec(&n).unwrap());
        }
    }

    #[test]
    fn setting_a_field_keeps_the_other_bytes() {
        // {"Z": str8 "x", "A": {"B": 1}}: unsorted, and in a form that we never write.
        let map = b"\x82\xa1Z\xd9\x01x\xa1A\x81\xa1B\x01";
        assert_eq!(set_field(map, &["A", "B"], &[2]).unwrap(), b"\x82\xa1Z\xd9\x01x\xa1A\x81\xa1B\x02");
        assert_eq!(set_field(map, &["C"], &[3]).unwrap(), b"\x83\xa1Z\xd9\x01x\xa1A\x81\xa1B\x01\xa1C\x03");
    }
}
