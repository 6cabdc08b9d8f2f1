//! A Nomad snapshot as an inventory of its allocations.

use bstr::ByteSlice;

use super::{Inventory, InventoryKind, Sighted, ended_if};
use crate::{
    base::{
        error::{Error, Result},
        hint::Setting,
    },
    format::{
        archive::{meta::Meta, source::Source},
        scan::{framing::Product, pass::Pass},
    },
    product::{
        any::{View, walk_any},
        nomad::Type,
    },
};

/// Whether a file that starts so is a snapshot in some container. No text does.
pub(super) fn starts_snapshot(head: &[u8]) -> bool {
    matches!(head, [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x80 | 0x81, ..])
        || head.starts_with(b"meta.json\0")
}

pub(super) fn read(source: &Source, given: Option<InventoryKind>) -> Result<Inventory> {
    let (pass, name) = (Pass::open(source)?, source.name());
    let refuse = |why: String| {
        Error::invalid(format!("{name}: {why}"))
            .about(Setting::Inventory)
            .hint("Of snapshots, only a whole one of Nomad's is an inventory, and it lists allocs.")
    };
    if pass.product != Product::Nomad || given.is_some_and(|kind| kind != InventoryKind::Allocs) {
        return Err(refuse(format!("it is a {} snapshot", pass.product)));
    }
    let mut inventory =
        Inventory { name: name.clone(), kind: Some(InventoryKind::Allocs), ..Inventory::default() };
    let scanned = walk_any(pass, |item| {
        // A snapshot has every namespace, so none is noted.
        if let View::Nomad(Type::ALLOC, alloc) = item.view {
            let sighting = ended_if(!alloc.may_run(), alloc.modified);
            inventory.add(&Sighted::named(&alloc.id.to_str_lossy(), sighting));
        }
    })?;
    scanned.require_intact().map_err(|error| refuse(error.to_string()))?;
    if inventory.len() == 0 {
        return Err(refuse("it is empty of allocations, which would make everything look dead".into()));
    }
    Ok(Inventory { saved: scanned.meta.as_ref().and_then(Meta::time), ..inventory })
}
