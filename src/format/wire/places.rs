//! Where a record has the fields that a view reads. Finding them takes a walk over the whole record, and the
//! result serves every record that is laid out alike.

use super::{Problem, WireError, WireResult, cursor::Cursor};

/// Something that is found by a walk over one value.
pub(crate) trait Places: Default {
    fn find(cursor: &mut Cursor<'_>) -> WireResult<Self>;

    /// Takes the value of a key. Of a key that comes twice, the later value counts.
    #[inline(always)]
    fn take_value(&mut self, cursor: &mut Cursor<'_>) -> WireResult<()> {
        *self = Self::find(cursor)?;
        Ok(())
    }
}

/// Where one field's value is in a record's body. A field that is missing reads as nil.
#[derive(Clone, Copy, Default)]
pub(crate) struct FieldPlace {
    start: u32,
    end: u32,
    /// The total length of the strings in the value.
    pub payload: u32,
}

impl FieldPlace {
    #[inline(always)]
    pub fn encoded(self, body: &[u8]) -> &[u8] {
        body.get(self.start as usize..self.end as usize).unwrap_or_default()
    }

    #[inline(always)]
    pub fn cursor(self, body: &[u8]) -> Cursor<'_> {
        if self.end == 0 { Cursor::new(&[0xc0]) } else { Cursor::starting_at(body, self.start as usize) }
    }

    #[inline(always)]
    pub fn text(self, body: &[u8]) -> WireResult<&[u8]> {
        if self.end == 0 { Ok(&[]) } else { self.cursor(body).key() }
    }

    #[inline(always)]
    pub fn uint(self, body: &[u8]) -> WireResult<u64> {
        self.cursor(body).uint()
    }
}

impl Places for FieldPlace {
    /// A record is far shorter than 4 GiB.
    #[inline(always)]
    fn find(cursor: &mut Cursor<'_>) -> WireResult<Self> {
        let (start, payload_before) = (cursor.position() as u32, cursor.payload());
        cursor.pass()?;
        Ok(Self { start, end: cursor.position() as u32, payload: (cursor.payload() - payload_before) as u32 })
    }
}

impl<P: Places> Places for Option<P> {
    fn find(cursor: &mut Cursor<'_>) -> WireResult<Self> {
        if cursor.nil() { Ok(None) } else { P::find(cursor).map(Some) }
    }

    /// A server merges two structs under one key, so neither alone shows what it would load.
    fn take_value(&mut self, cursor: &mut Cursor<'_>) -> WireResult<()> {
        if self.is_some() {
            return Err(WireError {
                problem: Problem::Expected("each field only once"),
                at: cursor.position(),
            });
        }
        *self = Self::find(cursor)?;
        Ok(())
    }
}

/// Declares the [`Places`] of a map: each wanted field, with its key. `payload` is that of the whole map.
macro_rules! places {
    ($($name:ident { $($field:ident: $type:ty = $key:literal,)+ })+) => {$(
        #[derive(Default)]
        pub(super) struct $name {
            $($field: $type,)+
            pub payload: u64,
        }

        impl Places for $name {
            fn find(cursor: &mut Cursor<'_>) -> WireResult<Self> {
                let (mut places, payload_before) = (Self::default(), cursor.payload());
                cursor.fields(|cursor, key| {
                    match key {
                        $($key => places.$field.take_value(cursor)?,)+
                        _ => cursor.pass()?,
                    }
                    Ok(())
                })?;
                places.payload = cursor.payload() - payload_before;
                Ok(places)
            }
        }
    )+};
}

pub(crate) use places;
