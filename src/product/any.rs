//! A record of any product, for the commands that treat all alike.

use std::fmt;

use bumpalo::Bump;
use serde::Serialize;

use super::{
    consul::{
        entry,
        entry::{FieldCheck, MAX_FLAWS},
        tables::RecordType,
        versions::Release,
    },
    nomad,
    schemaless::Schemaless,
    vault,
};
use crate::{
    base::{
        error::Result,
        finding::{Code, Finding},
        text::{Base64, Safe},
    },
    format::{
        scan::{
            batch::{Batch, Record},
            framing::Product,
            pass::{Pass, Scanned},
            pipeline::Mapper,
        },
        wire::{WireError, WireResult, cursor::Cursor, value::Value},
    },
    schema::{
        field_check::FitChecker,
        present::{Disclosure, Presented},
        secrets::{MASK, Secrets, is_nomad_secret},
    },
};

/// The one type that Vault's entries have.
pub(crate) const VAULT_TYPE: &str = "Entry";

/// A record type of Consul's or Nomad's.
#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub(crate) enum AnyType {
    Consul(RecordType),
    Nomad(nomad::Type),
}

impl AnyType {
    pub fn new(product: Product, type_byte: u8) -> Self {
        match product {
            Product::Nomad => Self::Nomad(nomad::Type(type_byte)),
            _ => Self::Consul(RecordType(type_byte)),
        }
    }

    /// As a server writes its tables.
    pub fn in_order(product: Product) -> Vec<Self> {
        match product {
            Product::Nomad => nomad::Type::in_order().map(Self::Nomad).collect(),
            _ => RecordType::in_order().map(Self::Consul).collect(),
        }
    }

    pub fn section(self) -> Option<usize> {
        match self {
            Self::Consul(kind) => kind.section(),
            Self::Nomad(kind) => kind.section(),
        }
    }

    /// Whether the target is known to restore it.
    pub fn is_restored_by(self, target: Release) -> bool {
        match self {
            Self::Consul(kind) => kind.is_restored_by(target) == Some(true),
            Self::Nomad(kind) => kind.is_restored_by(target),
        }
    }
}

impl fmt::Display for AnyType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Consul(kind) => kind.fmt(f),
            Self::Nomad(kind) => kind.fmt(f),
        }
    }
}

pub(crate) enum View<'a> {
    Consul(entry::Entry<'a>),
    Nomad(nomad::Type, &'a nomad::View<'a>),
    Vault(vault::View<'a>),
}

pub(crate) struct Item<'a> {
    pub record: Record<'a>,
    pub view: View<'a>,
    /// Why the view is empty, unless it is Consul's, which keeps its own.
    flaw: Option<WireError>,
    /// Whether it fits its type, if that has been checked.
    fits: Option<bool>,
}

/// A record's content, for serde.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Content<'a> {
    Consul(Presented<'a>),
    Nomad(Schemaless<'a>),
    #[serde(rename_all = "PascalCase")]
    Vault {
        key: Safe<'a>,
        value: VaultValue<'a>,
    },
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum VaultValue<'a> {
    Masked(&'static str),
    Shown(Base64<'a>),
}

impl<'a> Item<'a> {
    pub fn read(product: Product, record: Record<'a>, arena: &'a Bump) -> Self {
        let (view, flaw) = match product {
            Product::Consul => (View::Consul(entry::Entry::read(record, FieldCheck::Viewed, arena)), None),
            Product::Nomad => {
                let view = nomad::View::read(record);
                let flaw = view.as_ref().err().copied();
                (View::Nomad(nomad::Type(record.type_byte()), arena.alloc(view.unwrap_or_default())), flaw)
            }
            Product::Vault => vault::View::read(record).map_or_else(
                |flaw| (View::Vault(vault::View::default()), Some(flaw)),
                |view| (View::Vault(view), None),
            ),
        };
        Self { record, view, flaw, fits: None }
    }

    /// Checks it ahead with the checker of its batch, which is faster than one of its own.
    pub fn check_fit(&mut self, checker: &mut FitChecker<'a>) {
        self.fits = Some(self.fits_by(checker));
    }

    /// Whether we know where its secrets are. If not, they may be in its name too.
    pub fn fits_its_type(&self) -> bool {
        self.fits.unwrap_or_else(|| self.fits_by(&mut FitChecker::default()))
    }

    fn fits_by(&self, checker: &mut FitChecker<'a>) -> bool {
        match &self.view {
            View::Consul(entry) => checker.fits(entry.record_type(), self.record.body()),
            View::Nomad(..) | View::Vault(_) => self.flaw.is_none(),
        }
    }

    /// Vault's entries count as type 0.
    pub fn type_byte(&self) -> u8 {
        if let View::Vault(_) = self.view { 0 } else { self.record.type_byte() }
    }

    pub fn content(&self, secrets: Secrets, arena: &'a Bump) -> WireResult<Content<'a>> {
        if let Some(flaw) = self.flaw {
            return Err(flaw);
        }
        Ok(match &self.view {
            View::Consul(entry) => {
                let disclosure = match secrets {
                    Secrets::Shown => Disclosure::Everything,
                    Secrets::Masked if self.fits_its_type() => Disclosure::AllButSecrets,
                    Secrets::Masked => Disclosure::Outline,
                };
                Content::Consul(Presented::new(entry.record_type(), self.record.body(), disclosure, arena)?)
            }
            View::Nomad(kind, _) => {
                let value = Value::read(&mut Cursor::new(self.record.body()), arena)?;
                let mut content = Schemaless::new(value, secrets, is_nomad_secret);
                content.is_masked = !kind.is_known();
                Content::Nomad(content)
            }
            View::Vault(view) => {
                let value = if secrets == Secrets::Masked {
                    VaultValue::Masked(MASK)
                } else {
                    VaultValue::Shown(Base64(view.value))
                };
                Content::Vault { key: Safe(view.key), value }
            }
        })
    }

    pub fn flaw_finding(&self) -> Option<Finding> {
        match &self.view {
            View::Consul(entry) => entry.flaw_finding(),
            _ => self.flaw.map(|flaw| undecodable(self.record, flaw)),
        }
    }
}

pub(crate) fn undecodable(record: Record<'_>, flaw: WireError) -> Finding {
    Finding::new(
        Code::FieldInvalid,
        record.location(),
        format!("the record can't be decoded: {}", flaw.problem),
    )
}

/// As the product's own tool names it.
pub(crate) fn type_name(product: Product, type_byte: u8) -> String {
    match product {
        Product::Consul | Product::Nomad => AnyType::new(product, type_byte).to_string(),
        Product::Vault => VAULT_TYPE.into(),
    }
}

impl Mapper for Product {
    type Part<'a> = Vec<Item<'a>>;

    fn map<'a>(&self, batch: &'a Batch, arena: &'a Bump) -> Vec<Item<'a>> {
        if *self != Product::Consul {
            return batch.records().map(|record| Item::read(*self, record, arena)).collect();
        }
        let entries = FieldCheck::Viewed.map(batch, arena).into_iter();
        entries
            .map(|entry| Item { record: entry.record, view: View::Consul(entry), flaw: None, fits: None })
            .collect()
    }
}

/// Shows each record to `visit`, and counts one that its view can't read as damage.
pub(crate) fn walk_any(pass: Pass, mut visit: impl FnMut(&Item<'_>) + Send) -> Result<Scanned> {
    let (product, mut flaws) = (pass.product, Vec::new());
    let mut scanned = pass.run(&product, |_, items| {
        for item in &items {
            if flaws.len() < MAX_FLAWS {
                flaws.extend(item.flaw_finding());
            }
            visit(item);
        }
        Ok(())
    })?;
    scanned.integrity.faults.extend(flaws);
    Ok(scanned)
}
