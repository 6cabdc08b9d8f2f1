//! The one place that knows which products there are, and picks one for a file.
use std::{fmt, ops::Deref, path::Path};

use bumpalo::Bump;
use serde::{Deserialize, Serialize};

use super::{
    consul,
    consul::{
        entry::FieldCheck,
        views::{register::Register, row::Row},
    },
    conventions::CommandName,
    nomad,
    traits::{Product, View, note_flaw},
    vault,
};
use crate::{
    base::{
        error::{Error, Result},
        hint::{Hint, Setting},
        release::Release,
    },
    evidence::{
        inventory::{Inventories, request::InventoryRequest},
        owner::InventoryKind,
    },
    format::{
        archive::source::Source,
        raftlog,
        raftlog::entry::LogEntry,
        scan::{
            batch::{Batch, Record},
            pass::{Pass, Scanned},
            pipeline::Mapper,
        },
    },
    schema::{present::Disclosure, secrets::Secrets},
};

/// A product. It forwards to its [`Product`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum AnyProduct {
    Consul,
    Nomad,
    Vault,
}

/// A record of any product. It forwards to its [`View`].
pub(crate) enum Item<'a> {
    Consul(consul::entry::Entry<'a>),
    Nomad(nomad::entry::Entry<'a>),
    Vault(vault::entry::Entry<'a>),
}

/// A product at a version. In JSON it is one field, such as `"consul": "1.7.3"`.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Build {
    Consul(Release),
    Nomad(Release),
    Vault(Release),
}

impl Build {
    pub fn parts(self) -> (AnyProduct, Release) {
        match self {
            Self::Consul(release) => (AnyProduct::Consul, release),
            Self::Nomad(release) => (AnyProduct::Nomad, release),
            Self::Vault(release) => (AnyProduct::Vault, release),
        }
    }
}

impl fmt::Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.parts().0, self.parts().1)
    }
}

impl Deref for AnyProduct {
    type Target = dyn Product;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Consul => &consul::product::Consul,
            Self::Nomad => &nomad::product::Nomad,
            Self::Vault => &vault::product::Vault,
        }
    }
}

impl<'a> Deref for Item<'a> {
    type Target = dyn View<'a> + 'a;

    #[inline]
    fn deref(&self) -> &Self::Target {
        match self {
            Self::Consul(entry) => entry,
            Self::Nomad(entry) => entry,
            Self::Vault(entry) => entry,
        }
    }
}

impl AnyProduct {
    /// Consul comes first: a value in its keys may hold anything, so its marks count before the others'.
    pub const ALL: [Self; 3] = [Self::Consul, Self::Nomad, Self::Vault];

    /// Starts a pass over a snapshot, and says whose it is.
    pub fn open(source: &Source) -> Result<(Self, Pass)> {
        let pass = Pass::open(source, &Self::ALL.map(|product| product.conventions().framing))?;
        let product = Self::ALL.into_iter().find(|product| product.name() == pass.framing.name);
        Ok((product.unwrap_or(Self::Consul), pass))
    }

    /// Like [`Self::open`], for a command that must apply to the product with all these settings.
    pub fn open_for(source: &Source, command: CommandName, settings: &[Setting]) -> Result<(Self, Pass)> {
        let (product, pass) = Self::open(source)?;
        product.conventions().admit(command, settings)?;
        Ok((product, pass))
    }

    /// The product that a log entry shows. Many other programs keep such a log too.
    pub fn of_entry(entry: &LogEntry<'_>) -> Option<Self> {
        Self::ALL.into_iter().find(|product| entry.is_command() && product.claims(&entry.data))
    }

    pub fn name(self) -> &'static str {
        self.conventions().name()
    }

    pub fn at(self, release: Release) -> Build {
        match self {
            Self::Consul => Build::Consul(release),
            Self::Nomad => Build::Nomad(release),
            Self::Vault => Build::Vault(release),
        }
    }

    pub fn item<'a>(self, record: Record<'a>, arena: &'a Bump) -> Item<'a> {
        match self {
            Self::Consul => Item::Consul(consul::entry::Entry::read(record, FieldCheck::Viewed, arena)),
            Self::Nomad => Item::Nomad(nomad::entry::Entry::unchecked(record)),
            Self::Vault => Item::Vault(vault::entry::Entry::read(record)),
        }
    }

    /// Shows each record to `visit`, and counts one that can't be read as damage.
    pub fn walk(self, pass: Pass, mut visit: impl FnMut(&Item<'_>) + Send) -> Result<Scanned> {
        let mut flaws = Vec::new();
        let mut scanned = pass.run(&self, |_, items| {
            for item in &items {
                note_flaw(&**item, &mut flaws);
                visit(item);
            }
            Ok(())
        })?;
        scanned.integrity.faults.extend(flaws);
        Ok(scanned)
    }
}

impl Mapper for AnyProduct {
    type Part<'a> = Vec<Item<'a>>;

    fn map<'a>(&self, batch: &'a Batch, arena: &'a Bump) -> Vec<Item<'a>> {
        match self {
            // Its neighbouring records repeat each other, and are read faster together.
            Self::Consul => FieldCheck::Viewed.map(batch, arena).into_iter().map(Item::Consul).collect(),
            _ => batch.records().map(|record| self.item(record, arena)).collect(),
        }
    }
}

impl fmt::Display for AnyProduct {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl<'a> Item<'a> {
    /// The record as one of Consul's, for what a command says of its catalog alone.
    #[inline]
    pub fn consul(&self) -> Option<&consul::entry::Entry<'a>> {
        if let Self::Consul(entry) = self { Some(entry) } else { None }
    }

    /// How much of the record is shown. A checker that a whole batch shares is faster than this.
    pub fn disclosure(&self, secrets: Secrets) -> Disclosure {
        let product = match self {
            Self::Consul(_) => AnyProduct::Consul,
            Self::Nomad(_) => AnyProduct::Nomad,
            Self::Vault(_) => AnyProduct::Vault,
        };
        Disclosure::of(secrets, || self.fits(&mut product.fit_checker()))
    }

    /// The record as a row of Consul's catalog.
    #[inline]
    pub fn register(&self) -> Option<&'a Register<'a>> {
        if let Row::Register(register) = self.consul()?.row { Some(register) } else { None }
    }
}

/// Starts a pass for a command that only Consul has.
pub(crate) fn open_consul(source: &Source) -> Result<Pass> {
    match AnyProduct::open(source)? {
        (AnyProduct::Consul, pass) => Ok(pass),
        (other, _) => {
            let message =
                format!("{} is a {other} snapshot, and this works only on Consul's", source.path.display());
            Err(Error::unsupported(message).suggest(Hint::UseCommandForAnyProduct))
        }
    }
}

/// Opens a snapshot in any form, or a database that holds a whole state.
pub(crate) fn open_source(path: &Path) -> Result<Source> {
    match vault::database::open(path)? {
        Some(source) => Ok(source),
        None => raftlog::open_source(path),
    }
}

pub(crate) fn read_inventories(request: &InventoryRequest) -> Result<Inventories> {
    request.read(|source, kind| {
        let inventory = match (AnyProduct::open(source)?, kind) {
            ((AnyProduct::Nomad, pass), None | Some(InventoryKind::Allocs)) => {
                nomad::stale::allocations(source, pass)?
            }
            ((product, _), _) => Err(format!("it is a {product} snapshot")),
        };
        inventory.map_err(|why| {
            Error::invalid(format!("{}: {why}", source.name()))
                .about(Setting::Inventory)
                .hint("Of snapshots, only a whole one of Nomad's is an inventory, and it lists allocs.")
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::{archive::integrity::Checksum, scan::pipeline::Unmapped};

    fn listing(path: &str, mmap: bool, batch_bytes: usize, threads: usize) -> Vec<(u64, u64, Vec<u8>)> {
        let mut source = Source::open(&Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap();
        source.mmap = mmap;
        let pass = AnyProduct::open(&source).unwrap().1.with_batch_bytes(batch_bytes);
        let mut records = Vec::new();
        let list = |batch: &Batch, ()| {
            records.extend(
                batch.records().map(|record| (record.ordinal(), record.offset(), record.bytes().to_vec())),
            );
            Ok(())
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let scanned = pool.install(|| pass.run(&Unmapped, list)).unwrap();
        assert!(matches!(scanned.integrity.checksum, Checksum::Sha256 | Checksum::Crc64));
        assert!(scanned.integrity.faults.is_empty(), "{:?}", scanned.integrity);
        records
    }

    #[test]
    fn every_container_batch_size_and_thread_count_gives_the_same_records() {
        let expected = listing("testdata/v1.7.3/rich.snap", false, 1 << 20, 1);
        assert_eq!(expected.len(), 201);
        for (path, mmap) in
            [("testdata/v1.7.3/rich.snap", true), ("testdata/v1.7.3", true), ("testdata/v1.7.3", false)]
        {
            for (batch_bytes, threads) in [(1, 1), (1, 3), (700, 2), (4096, 8), (1 << 20, 2)] {
                assert!(
                    listing(path, mmap, batch_bytes, threads) == expected,
                    "{path} {mmap} {batch_bytes} {threads}"
                );
            }
        }
    }
}
