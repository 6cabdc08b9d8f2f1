//! Recognises a record that is laid out as one just before it.
//!
//! The records that bloat a state differ in their names and numbers, and hardly ever in their lengths. A
//! layout is all but those contents: the record's type, each tag and length, the keys of its maps, the sign
//! of each number, and the form of each time. Two records of one layout are equally long, and have the same
//! fields of the same types in the same places. Comparing them is several times faster than following one.

use super::{
    framing,
    framing::{Framing, NoRecord},
};
use crate::format::wire::{
    MAX_DEPTH,
    cursor::{Cursor, Token},
    go,
};

/// A shorter record is followed as fast as it is compared, and a longer one is mostly one value.
const WORTHWHILE_BYTES: std::ops::RangeInclusive<usize> = 256..=8192;

const REMEMBERED: usize = 8;

/// After so many layouts, the records are too varied for comparing them to pay.
const MAX_LEARNED: u8 = 24;

/// So many bytes are compared with no branch, which the compiler does many at a time.
const STRIDE: usize = 64;

const SIGN_BIT: u8 = 0x80;

/// Names a layout within one batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LayoutId(u8);

struct Layout<'a> {
    id: LayoutId,
    record: &'a [u8],
    /// The bits of the record that are a part of its layout.
    mask: Vec<u8>,
}

/// Takes the contents of the next value out of the mask.
fn unmask_contents(cursor: &mut Cursor<'_>, mask: &mut [u8], depth: u32) -> Option<()> {
    let start = cursor.position();
    let token = cursor.token().ok()?;
    let encoded = mask.get_mut(start..cursor.position())?;
    match token {
        Token::Raw(text) | Token::Bin(text) => {
            // The first byte of a time says which form it has.
            let contents = text.len() - usize::from(go::time_form(text).is_some());
            let head = encoded.len() - contents;
            encoded[head..].fill(0);
        }
        Token::Uint(_) | Token::Int(_) | Token::F32(_) | Token::F64(_) => {
            if let [_tag, first, others @ ..] = encoded {
                *first = SIGN_BIT;
                others.fill(0);
            }
        }
        Token::List(count) | Token::Map(count) => {
            for _ in 0..count {
                if matches!(token, Token::Map(_)) {
                    cursor.pass().ok()?;
                }
                unmask_contents(cursor, mask, depth.checked_sub(1)?)?;
            }
        }
        Token::Nil | Token::Bool(_) | Token::Ext(_) => {}
    }
    Some(())
}

impl<'a> Layout<'a> {
    fn of(record: &'a [u8], id: LayoutId) -> Option<Self> {
        let mut mask = vec![0xff; record.len()];
        unmask_contents(&mut Cursor::starting_at(record, 1), &mut mask, MAX_DEPTH)?;
        Some(Self { id, record, mask })
    }

    fn starts(&self, bytes: &[u8]) -> bool {
        let Some(other) = bytes.get(..self.record.len()) else { return false };
        let (strides, own_strides) = (other.as_chunks().0, self.record.as_chunks().0);
        for ((stride, own), mask) in strides.iter().zip(own_strides).zip(self.mask.as_chunks().0) {
            if !agree(stride, own, mask) {
                return false;
            }
        }
        // The last stride overlaps the one before it.
        match (other.last_chunk(), self.record.last_chunk(), self.mask.last_chunk()) {
            (Some(stride), Some(own), Some(mask)) => agree(stride, own, mask),
            _ => false,
        }
    }
}

/// Compares by words, since a build that is not optimised is slow at each step of a loop.
#[inline(always)]
fn agree(left: &[u8; STRIDE], right: &[u8; STRIDE], mask: &[u8; STRIDE]) -> bool {
    let (left, right, mask) = (left.as_chunks().0, right.as_chunks().0, mask.as_chunks().0);
    let mut difference = 0;
    for word in 0..mask.len() {
        let differing = u64::from_ne_bytes(left[word]) ^ u64::from_ne_bytes(right[word]);
        difference |= differing & u64::from_ne_bytes(mask[word]);
    }
    difference == 0
}

/// The layouts of the latest records in one window.
#[derive(Default)]
pub(super) struct Layouts<'a> {
    /// The one that was seen last is first.
    known: Vec<Layout<'a>>,
    learned: u8,
}

impl<'a> Layouts<'a> {
    /// Finds the same end as [`framing::record_end`], and the record's layout if that is worth knowing.
    pub fn record_end(
        &mut self,
        framing: &Framing,
        window: &'a [u8],
        start: usize,
    ) -> Result<(usize, Option<LayoutId>), NoRecord> {
        if !framing.has_types || self.learned > MAX_LEARNED {
            return Ok((framing::record_end(framing, window, start)?, None));
        }
        let rest = window.get(start..).unwrap_or_default();
        if let Some(place) = self.known.iter().position(|layout| layout.starts(rest)) {
            self.known[..=place].rotate_right(1);
            return Ok((start + self.known[0].record.len(), Some(self.known[0].id)));
        }
        let (end, id) = (framing::record_end(framing, window, start)?, LayoutId(self.learned));
        if WORTHWHILE_BYTES.contains(&(end - start))
            && let Some(layout) = Layout::of(&window[start..end], id)
        {
            self.known.truncate(REMEMBERED - 1);
            self.known.insert(0, layout);
            self.learned += 1;
            return Ok((end, Some(id)));
        }
        Ok((end, None))
    }
}

#[cfg(test)]
mod tests {
    use rmpv::Value;

    use super::*;

    const TYPED: Framing = Framing {
        name: "test",
        header_of: |_| None,
        new_header: |_| Vec::new(),
        marks: &[],
        has_types: true,
        marks_end: false,
        is_sealed: false,
    };

    #[test]
    fn no_changed_byte_or_cut_makes_a_known_layout_give_another_end() {
        let fields = [
            Value::from("x".repeat(300)),
            Value::from(vec![Value::from(7), Value::from(70_000), Value::Nil, Value::from(true)]),
            Value::Binary(vec![1; 40]),
            Value::Ext(3, vec![2; 5]),
            Value::from("short"),
        ];
        let mut record = vec![0];
        let map = Value::Map(fields.map(|field| (Value::from("key"), field)).to_vec());
        rmpv::encode::write_value(&mut record, &map).unwrap();
        let assert_same_end = |window: &[u8]| {
            let mut layouts = Layouts::default();
            assert_eq!(layouts.record_end(&TYPED, window, 0).ok(), Some((record.len(), Some(LayoutId(0)))));
            assert_eq!(layouts.known.len(), 1);
            let mut rest = window.get(record.len() + 1..).unwrap_or_default();
            let theirs = rmpv::decode::read_value_ref(&mut rest).ok().map(|_| window.len() - rest.len());
            assert_eq!(layouts.record_end(&TYPED, window, record.len()).ok().map(|(end, _)| end), theirs);
        };
        for place in record.len() + 2..2 * record.len() {
            let mut window = record.repeat(3);
            assert_same_end(&window[..place]);
            for byte in [0x00, 0x05, 0x81, 0x92, 0xa3, 0xc4, 0xcd, 0xff] {
                window[place] = byte;
                assert_same_end(&window);
            }
        }
    }
}
