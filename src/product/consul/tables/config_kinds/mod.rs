//! The kinds of config entry, in files by family. A new kind needs an entry in its family's `KINDS`.

mod api_gateways;
mod defaults;
mod gateways;
pub(super) mod intentions;
mod routing;

use super::common::{ENTRY_HASH, ENTRY_META};
use crate::{
    base::release::{Release, Versions},
    schema::shape::{CREATED, MODIFIED, SECRET, Shape, field},
};

pub(crate) struct ConfigKind {
    pub name: &'static str,
    pub versions: Versions,
    /// The community edition refuses it in a restore.
    pub needs_enterprise: bool,
    pub shape: Shape,
}

const FAMILIES: [&[ConfigKind]; 5] =
    [defaults::KINDS, intentions::KINDS, routing::KINDS, gateways::KINDS, api_gateways::KINDS];

/// Around the entry, whose shape depends on its kind.
pub(crate) const REQUEST: Shape =
    Shape::Struct(&[field("Datacenter", Shape::Text), field("Op", Shape::Text), field("Token", SECRET)]);

impl ConfigKind {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        FAMILIES.into_iter().flatten()
    }

    pub fn named(name: &[u8]) -> Option<&'static Self> {
        Self::all().find(|kind| kind.name.as_bytes() == name)
    }

    pub fn is_restored_by(&self, release: Release) -> bool {
        self.versions.contains(&release.version) && (release.enterprise || !self.needs_enterprise)
    }
}

/// What every kind has, for one that is newer than our tables.
pub(crate) const UNKNOWN_KIND: Shape = Shape::Struct(&[CREATED, ENTRY_HASH, ENTRY_META, MODIFIED]);
