//! The state that is to be installed, once it has passed the rules of a restore.

use std::path::Path;

use crate::{
    base::{
        error::{Error, Result},
        finding::Finding,
        hint::Hint,
        release::Release,
        units::bytes,
    },
    commands::{execute::Standard, log::data_dir::DataDir},
    format::{
        archive::{digests::crc_text, meta::Meta, source::Source},
        scan::pass::{Pass, Scanned},
    },
    memory::{
        limit::MemoryLimit,
        model::{Model, Restore},
    },
    product::{
        any::AnyProduct,
        questions::{Answers, Questions, Scrutiny},
        request::Criteria,
    },
    rewrite::{
        copy::{Rewrite, Sink},
        destination::Destination,
        patch::{Patch, Revision},
    },
};

/// The state is never stored on its way. Each server's copy is made anew from the source, and must have the
/// CRC of the bytes that passed the rules.
pub(super) struct NewState {
    source: Source,
    first_pass: Scanned,
    revision: Revision,
    pub standard: Standard,
    pub meta: Meta,
    pub bytes: u64,
    pub crc: u64,
    /// The estimate of loading it, if the product has a memory model.
    pub restore: Option<Restore>,
    /// The model of the version that will load it.
    pub model: Option<Model>,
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

/// Reads a state for the version that runs in these directories.
fn examine(
    state: &Source,
    product: AnyProduct,
    directories: &[&DataDir],
    criteria: &Criteria,
) -> Result<Answers> {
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
    product.read(state, Pass::open(state, &[product.conventions().framing])?, questions)
}

impl NewState {
    /// Checks a rereadable source as it is.
    pub fn of_file(source: Source, directories: &[&DataDir], criteria: &Criteria) -> Result<Self> {
        let product = AnyProduct::open(&source)?.0;
        require_rescuable(product)?;
        let answers = examine(&source, product, directories, criteria)?;
        answers.scanned.require_intact().map_err(|error| error.suggest(Hint::diagnose(&source.named)))?;
        let revision = Revision { patch: Patch::default(), meta: answers.meta(), target: answers.target };
        let standard = Standard::new(product, answers.target, criteria.allows_loss);
        Self::new(source, answers.scanned.clone(), revision, standard, &answers)
    }

    /// Checks the result of a revision, and also returns the warnings about it.
    pub fn of_revision(
        source: Source,
        first_pass: Scanned,
        revision: Revision,
        standard: Standard,
        directories: &[&DataDir],
        criteria: &Criteria,
    ) -> Result<(Self, Vec<Finding>)> {
        let answers = standard.read_unstored(&source, &first_pass, &revision, |result| {
            examine(result, standard.product, directories, criteria)
        })?;
        // In the middle of an upgrade, some servers still run the version that wrote the snapshot.
        if answers.target.map(|target| target.release) != standard.target.map(|target| target.release) {
            standard.execute(&source, &first_pass, &revision, None)?;
        }
        let standard = Standard { target: answers.target, ..standard };
        Ok((Self::new(source, first_pass, revision, standard, &answers)?, answers.findings.listed))
    }

    fn new(
        source: Source,
        first_pass: Scanned,
        revision: Revision,
        standard: Standard,
        answers: &Answers,
    ) -> Result<Self> {
        standard.require_met(&answers.findings.listed)?;
        let Some(meta) = answers.meta().filter(|meta| !meta.servers().is_empty()) else {
            let message = format!(
                "{} names no servers, so nothing shows that it is this cluster's",
                source.named.display()
            );
            return Err(Error::invalid(message)
                .hint("Give an archive that was saved, or made from a data directory."));
        };
        let (bytes, crc) = (answers.scanned.state_bytes, answers.scanned.crc);
        let (restore, model) = (answers.restore(), answers.model.clone());
        Ok(Self { source, first_pass, revision, standard, meta, bytes, crc, restore, model })
    }

    /// Gives `write` the state's bytes.
    pub fn stream(&self, write: &mut Sink<'_>) -> Result<()> {
        Rewrite { source: &self.source, first_pass: &self.first_pass, patch: &self.revision.patch }
            .stream(write)
    }

    pub fn write_archive(&self, destination: &Destination) -> Result<()> {
        self.standard.execute(&self.source, &self.first_pass, &self.revision, Some(destination)).map(drop)
    }

    pub fn mark(&self) -> String {
        mark(self.meta.index, &crc_text(self.crc))
    }

    /// Fails unless the directory is of the state's product, and knows one of its servers.
    pub fn require_same_cluster(&self, directory: &DataDir, named: &Path) -> Result<()> {
        let known = known_servers(directory);
        let knows_one = self
            .meta
            .servers()
            .iter()
            .any(|server| known.iter().any(|id| id.eq_ignore_ascii_case(&server.id)));
        if knows_one && directory.servers.product.is_none_or(|product| product == self.standard.product) {
            return Ok(());
        }
        let message = format!(
            "{} is of another cluster than the snapshot: it knows none of its servers",
            named.display()
        );
        Err(Error::invalid(message).hint("Nothing was changed."))
    }

    /// `later_bytes` is the allowance for the entries that a server applies after it has loaded the state.
    pub fn require_fit(&self, limit: Option<MemoryLimit>, later_bytes: u64) -> Result<()> {
        let Some((limit, restore)) = limit.zip(self.restore.as_ref()) else { return Ok(()) };
        let needed = restore.recommended_limit_bytes + later_bytes;
        if let Some(excess) = limit.excess(restore) {
            let message = format!("the result would still not fit: {excess}");
            let mut error = Error::harmful(message);
            if later_bytes > 0 {
                error = error.hint(format!("With the log's later entries, allow {}.", bytes(needed)));
            }
            return Err(error.suggest(Hint::MakeItFit));
        }
        if limit.bytes >= needed {
            return Ok(());
        }
        let (needed, later) = (bytes(needed), bytes(later_bytes));
        let message = format!("the result may still not fit: the next start needs {needed}, and {limit}");
        Err(Error::harmful(message)
            .hint(format!(
                "Of that, {later} is a rough bound for the log's later entries. They take less if they only \
                 rewrite the same rows. To try that, name a higher --memory-limit than the servers have."
            ))
            .suggest(Hint::MakeItFit))
    }
}
