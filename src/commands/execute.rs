//! The one executor for files. It carries a patch out, and hands the result over only if it will restore.
//!
//! A dry run makes the same result and holds it against the same rules. It only stores none of it.

use crate::{
    base::{
        error::{Error, Result},
        finding::Finding,
        hint::Hint,
        release::{Release, Target, TargetSource},
        units::counted,
    },
    format::{
        archive::{
            integrity::Claims,
            members::Members,
            meta::{LogPosition, Meta},
            source::Source,
            writer::ArchiveWriter,
        },
        scan::pass::{Pass, Scanned},
    },
    memory::load::Load,
    product::{
        any::AnyProduct,
        questions::{Questions, Scrutiny},
    },
    rewrite::{copy::Rewrite, destination::Destination, patch::Revision, pipe::read_as_made},
};

/// How many of a refused result's faults the error lists.
const MAX_FAULTS_SHOWN: usize = 5;

/// The rules that a result must pass.
#[derive(Clone, Copy)]
pub(crate) struct Standard {
    pub product: AnyProduct,
    pub target: Option<Target>,
    /// A target that the user has named may skip fields, or lack scopes.
    pub allows_loss: bool,
    pub scrutiny: Scrutiny,
    /// The last entry of the raft log whose needs the patch has spared, if it has spared any.
    pub fits_up_to: Option<LogPosition>,
}

/// The new state, as it was read back.
pub(crate) struct Outcome {
    pub load: Load,
    /// The size of the written file, or `None` for a dry run.
    pub file_bytes: Option<u64>,
    pub warnings: Vec<Finding>,
}

fn listed(findings: &[&Finding]) -> String {
    let shown = findings.iter().take(MAX_FAULTS_SHOWN);
    shown.map(|finding| format!("\n  {}: {}", finding.code, finding.message)).collect()
}

impl Standard {
    pub fn new(product: AnyProduct, target: Option<Target>, allows_loss: bool) -> Self {
        Self { product, target, allows_loss, scrutiny: Scrutiny::Restore, fits_up_to: None }
    }

    /// Refuses a result that would not restore, or would lose something on the target unasked.
    pub fn require_met(self, findings: &[Finding]) -> Result<()> {
        let server = self.product.conventions().at(self.target);
        let errors: Vec<&Finding> = findings.iter().filter(|finding| finding.is_error()).collect();
        if !errors.is_empty() {
            let (faults, list) = (counted(errors.len() as u64, "fault"), listed(&errors));
            let message = format!(
                "nothing was written: the result would not restore on {server}. It has {faults}:{list}"
            );
            return Err(Error::damaged(message).suggest(Hint::RepairInput));
        }
        let losses: Vec<&Finding> =
            findings.iter().filter(|finding| finding.code.changes_meaning()).collect();
        if losses.is_empty() || self.allows_loss || !self.target.is_some_and(Target::is_given) {
            return Ok(());
        }
        let why = format!("on {server} the result would mean something else:{}", listed(&losses));
        Err(Error::harmful(why).suggest(Hint::ACCEPT_LOSS))
    }

    fn read_back(self, result: &Source) -> Result<Outcome> {
        let questions =
            Questions { scrutiny: self.scrutiny, target: self.target, weighs: true, ..Questions::default() };
        let answers = self.product.read(
            result,
            Pass::open(result, &[self.product.conventions().framing])?,
            questions,
        )?;
        // The result of a dry run has no wrapper.
        let mut findings =
            if result.file_bytes().is_some() { answers.scanned.integrity.faults } else { Vec::new() };
        findings.extend(answers.findings.listed);
        self.require_met(&findings)?;
        Ok(Outcome { load: answers.load, file_bytes: result.file_bytes(), warnings: findings })
    }

    /// Finishes an archive, reads it back, and only then gives it its name.
    pub fn deliver(
        self,
        writer: ArchiveWriter,
        meta: &Meta,
        sealed: Option<Vec<u8>>,
        destination: &Destination,
    ) -> Result<Outcome> {
        let draft = destination.draft()?;
        let members = Members::new(meta, writer.length()).map_err(destination.failed())?.with_sealed(sealed);
        writer.finish_with(&members, draft.file()).map_err(destination.failed())?;
        let outcome = self.read_back(&Source::open(draft.path())?)?;
        draft.commit()?;
        Ok(outcome)
    }

    /// The metadata that the result of a revision gets.
    fn meta_of(self, revision: &Revision) -> Result<Meta> {
        let meta = revision.meta.as_ref().ok_or_else(|| no_raft_index(self.product))?;
        let mut meta = if revision.patch.is_empty() { meta.clone() } else { meta.of_edited_copy() };
        meta.fits_up_to = meta.fits_up_to.map(|own| self.fits_up_to.unwrap_or(own));
        Ok(meta)
    }

    /// Lets `read` have the result of a revision while that is made, with none of it stored. The result has
    /// no wrapper, so the faults of one mean nothing.
    pub fn read_unstored<T>(
        self,
        source: &Source,
        scanned: &Scanned,
        revision: &Revision,
        read: impl FnOnce(&Source) -> Result<T>,
    ) -> Result<T> {
        let sealed = self.product.seal(scanned.claims.sealed.as_deref());
        let claims = Claims { meta: self.meta_of(revision)?.to_bytes().ok(), sealed, ..Claims::default() };
        let rewrite = Rewrite { source, first_pass: scanned, patch: &revision.patch };
        read_as_made(|write| rewrite.stream(write), |result| read(&result.with_claims(claims)))
    }

    /// Carries a revision out on the file that `scanned` is the first pass of. With no destination, it is a
    /// dry run.
    pub fn execute(
        self,
        source: &Source,
        scanned: &Scanned,
        revision: &Revision,
        destination: Option<&Destination>,
    ) -> Result<Outcome> {
        let Some(destination) = destination else {
            return self.read_unstored(source, scanned, revision, |result| self.read_back(result));
        };
        let (meta, sealed) = (self.meta_of(revision)?, self.product.seal(scanned.claims.sealed.as_deref()));
        let rewrite = Rewrite { source, first_pass: scanned, patch: &revision.patch };
        let mut writer = ArchiveWriter::new(destination.folder()).map_err(destination.failed())?;
        rewrite.stream(&mut |bytes| writer.write(bytes).map_err(destination.failed()))?;
        self.deliver(writer, &meta, sealed, destination)
    }
}

pub(crate) fn no_raft_index(product: AnyProduct) -> Error {
    Error::invalid(format!("nothing was written: {product}'s state does not hold its raft index"))
        .hint("Put the snapshot's meta.json beside state.bin, or use the archive that was saved.")
}

/// Hands over a Consul state that was made up, in flat memory. Its nodes must be distinct by construction.
pub(crate) fn deliver_node_by_node(
    writer: ArchiveWriter,
    meta: &Meta,
    release: Release,
    destination: &Destination,
) -> Result<Outcome> {
    let target = Some(Target { release, source: TargetSource::Writer });
    let standard =
        Standard { scrutiny: Scrutiny::NodeByNode, ..Standard::new(AnyProduct::Consul, target, false) };
    standard.deliver(writer, meta, None, destination)
}
