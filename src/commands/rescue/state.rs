//! The state that is to be installed, once it has passed the rules of a restore.

use std::path::Path;

use crate::{
    base::{
        error::{Error, Result},
        hint::Hint,
        release::{Release, Target},
    },
    commands::{execute::Standard, log::data_dir::DataDir},
    format::{
        archive::{digests::crc_text, meta::Meta, source::Source},
        scan::pass::Scanned,
    },
    memory::{limit::MemoryLimit, model::Restore},
    product::{
        any::AnyProduct,
        questions::{Questions, Scrutiny},
        request::Criteria,
    },
};

pub(super) struct NewState {
    pub source: Source,
    pub scanned: Scanned,
    pub product: AnyProduct,
    pub target: Option<Target>,
    pub meta: Meta,
    /// The estimate of loading it, if the product has a memory model.
    pub restore: Option<Restore>,
}

/// How the name of a [`mark`] starts.
pub(super) const MARK: &str = "snaptool-installed-";

/// The name of the empty file that a raft folder gets with the state of this index and CRC.
pub(super) fn mark(index: u64, crc: &str) -> String {
    format!("{MARK}{index}-{}", hex::encode(crc))
}

/// Refuses a product whose servers don't start from a snapshot and a log.
pub(super) fn require_rescuable(product: AnyProduct) -> Result<()> {
    if product.conventions().server.is_some() {
        return Ok(());
    }
    Err(Error::unsupported(format!("this is {product}'s, and rescue does not work on {product}")))
}

/// The IDs of all servers that a directory knows of.
fn known_servers(directory: &DataDir) -> Vec<String> {
    let stored = directory.snapshots.listed.iter().flat_map(|snapshot| snapshot.meta.servers());
    let logged = directory.timeline.memberships().flat_map(|change| &change.servers);
    stored.chain(logged).map(|server| server.id.clone()).chain(directory.node_id().ok()).collect()
}

impl NewState {
    /// Checks a rereadable source for the version that runs in these directories.
    pub fn read(source: Source, directories: &[&DataDir], criteria: &Criteria) -> Result<Self> {
        let (product, pass) = AnyProduct::open(&source)?;
        require_rescuable(product)?;
        let logged = |of_snapshot: Option<Release>| {
            directories.iter().filter_map(|directory| directory.version(of_snapshot)).max()
        };
        let questions = Questions {
            criteria: Criteria { model: criteria.model.clone(), ..Criteria::default() },
            scrutiny: Scrutiny::Restore,
            logged_version: Some(&logged),
            weighs: true,
            ..Questions::default()
        };
        let answers = product.read(&source, pass, questions)?;
        answers.scanned.require_intact().map_err(|error| error.suggest(Hint::diagnose(&source.named)))?;
        Standard::new(product, answers.target, criteria.allows_loss).require_met(&answers.findings.listed)?;
        let Some(meta) = answers.meta().filter(|meta| !meta.servers().is_empty()) else {
            let message = format!(
                "{} names no servers, so nothing shows that it is this cluster's",
                source.named.display()
            );
            return Err(Error::invalid(message)
                .hint("Give an archive that was saved, or made from a data directory."));
        };
        Ok(Self {
            restore: answers.restore(),
            scanned: answers.scanned,
            source,
            product,
            target: answers.target,
            meta,
        })
    }

    pub fn mark(&self) -> String {
        mark(self.meta.index, &crc_text(self.scanned.crc))
    }

    /// Fails unless the directory is of the state's product, and knows one of its servers.
    pub fn require_same_cluster(&self, directory: &DataDir, named: &Path) -> Result<()> {
        let known = known_servers(directory);
        let knows_one = self
            .meta
            .servers()
            .iter()
            .any(|server| known.iter().any(|id| id.eq_ignore_ascii_case(&server.id)));
        if knows_one && directory.servers.product.is_none_or(|product| product == self.product) {
            return Ok(());
        }
        let message = format!(
            "{} is of another cluster than the snapshot: it knows none of its servers",
            named.display()
        );
        Err(Error::invalid(message).hint("Nothing was changed."))
    }

    pub fn require_fit(&self, limit: Option<MemoryLimit>) -> Result<()> {
        match limit.zip(self.restore.as_ref()).and_then(|(limit, restore)| limit.excess(restore)) {
            Some(excess) => {
                Err(Error::harmful(format!("the result would still not fit: {excess}"))
                    .suggest(Hint::MakeItFit))
            }
            None => Ok(()),
        }
    }
}
