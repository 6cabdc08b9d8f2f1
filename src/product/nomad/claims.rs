//! The claims that allocations have on a CSI volume.

use bumpalo::Bump;

use super::entry::Entry;
use crate::{
    base::names::uuid,
    format::wire::{
        cursor::Cursor,
        encode::{Encode, set_field},
        value::Value,
    },
};

/// A volume's maps whose keys are the IDs of allocations.
const BY_ALLOCATION: [&str; 5] = ["PastClaims", "ReadAllocs", "ReadClaims", "WriteAllocs", "WriteClaims"];

fn fields<'a>(volume: &Entry<'a>, arena: &'a Bump) -> Value<'a> {
    Value::read(&mut Cursor::new(volume.record.body()), arena).unwrap_or(Value::NIL)
}

/// The allocations that claim a volume, each once.
pub(super) fn claimants(volume: &Entry<'_>) -> Vec<u128> {
    let arena = Bump::new();
    let fields = fields(volume, &arena);
    let pairs = BY_ALLOCATION.iter().flat_map(|map| fields.get(map).pairs());
    let mut ids: Vec<u128> = pairs.filter_map(|(id, _)| uuid(id.bytes()?)).collect();
    ids.sort();
    ids.dedup();
    ids
}

/// The volume's record as a server leaves it when it frees the claims of these allocations.
pub(super) fn release(volume: &Entry<'_>, allocations: &[u128]) -> Option<Vec<u8>> {
    let arena = Bump::new();
    let (fields, mut body) = (fields(volume, &arena), volume.record.body().to_vec());
    let is_freed = |id: Value<'_>| id.bytes().and_then(uuid).is_some_and(|id| allocations.contains(&id));
    let mut is_claimed = false;
    for map in BY_ALLOCATION {
        let kept: Vec<_> = fields.get(map).pairs().iter().filter(|(id, _)| !is_freed(*id)).copied().collect();
        is_claimed |= !kept.is_empty();
        body = set_field(&body, &[map], &Value::Map(&kept).encoded()).ok()?;
    }
    if !is_claimed {
        for mode in ["AccessMode", "AttachmentMode"] {
            body = set_field(&body, &[mode], &"".encoded()).ok()?;
        }
    }
    Some([&[volume.kind.0], &body[..]].concat())
}
