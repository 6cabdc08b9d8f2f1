//! The ways to take text out of a record with its secrets masked.

use bumpalo::Bump;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::{
    base::text::Text,
    format::scan::batch::Record,
    product::any::AnyProduct,
    schema::{
        present::holds_other_records,
        secrets::{MASK, Secrets},
    },
};

/// A record's content as decoding presents it. Null if it can't be decoded.
pub(crate) fn decoded(product: AnyProduct, record: Record<'_>, secrets: Secrets) -> Json {
    let arena = Bump::new();
    let item = product.item(record, &arena);
    let content = item.content(item.disclosure(secrets), &arena);
    content.ok().and_then(|content| serde_json::to_value(content).ok()).unwrap_or_default()
}

/// A JSON string as text. The text is empty for anything that is no text.
pub(crate) fn text_of(value: &Json) -> Text {
    Text::deserialize(value).unwrap_or_default()
}

pub(super) fn items_of(value: &Json) -> &[Json] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A name from a view, unless damage has made it take in other records.
pub(crate) fn sound_name(name: &[u8]) -> &[u8] {
    if holds_other_records(name) { MASK.as_bytes() } else { name }
}
