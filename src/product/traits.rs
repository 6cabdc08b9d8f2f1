//! The seam between the commands and the products: what any product does, and what any record shows.
use std::{borrow::Cow, fmt};

use bumpalo::Bump;
use foldhash::quality::RandomState;
use serde::Serialize;

use super::{
    cluster_marks::ClusterMarks,
    conventions::{CommandName, Conventions},
    log_request::{LogRequest, PresentedRequest, RegisteredAgent},
    mending::{MendRequest, Mending},
    questions::{Answers, Questions},
    redaction::{RecordRedactor, credentials::Credentials},
    removal::{Removal, RemovalRequest},
    touch::Touches,
};
use crate::{
    base::{
        error::Result,
        finding::{Code, Finding},
        names::Scope,
        release::{Release, Target},
        text::Text,
    },
    format::{
        archive::source::Source,
        scan::{batch::Record, pass::Pass},
        wire::{WireError, WireResult},
    },
    memory::model::ModelChoice,
    schema::{
        field_check::Checker,
        present::{Disclosure, Presented},
        secrets::Secrets,
    },
};

/// A product whose snapshots and raft logs snaptool reads.
///
/// A command first has [`Conventions::admit`] refuse what the product can't do. So the methods that have a
/// default are only called on a product that has its own.
pub(crate) trait Product: Sync {
    fn conventions(&self) -> &'static Conventions;

    /// The table that the records with this type byte are rows of.
    fn table(&self, type_byte: u8) -> Table;

    /// Reads a whole state once, and answers all the questions from that pass.
    fn read(&self, source: &Source, pass: Pass, questions: Questions<'_>) -> Result<Answers>;

    /// Reads a whole state, and works out the patch that removes what is asked for, with its cascades.
    fn remove(&self, source: &Source, pass: Pass, request: &RemovalRequest<'_>) -> Result<Removal>;

    /// Works out the patch that cures the findings of the `chosen` codes. Every record is whole.
    fn mend(&self, _request: &MendRequest<'_>) -> Result<Mending> {
        Err(self.conventions().lacks(CommandName::Repair))
    }

    /// Whether these bytes begin as a server begins a record. A salvage looks for such places.
    fn starts_record(&self, _bytes: &[u8]) -> bool {
        false
    }

    /// Whether a server can decode the record, and index it.
    fn is_sound(&self, _record: Record<'_>) -> bool {
        true
    }

    /// Whether the target is known to restore the records with this type byte.
    fn restores(&self, _type_byte: u8, _target: Release) -> bool {
        true
    }

    /// The sealed checksums for a changed state, from those that it had. `None` if the product has none.
    fn seal(&self, _old: Option<&[u8]>) -> Option<Vec<u8>> {
        None
    }

    /// The checker for [`View::fits`]. It is faster for a whole batch than a new one for each record.
    fn fit_checker<'a>(&self) -> Checker<'a> {
        Checker::default()
    }

    /// Whether a prune takes this folder of keys as a path of leases.
    fn holds_leases(&self, _folder: &[u8]) -> bool {
        false
    }

    /// The releases that an upgrade passes through, with `to` as the last. It is empty if that is no upgrade,
    /// or if snaptool does not know the product's rules for one.
    fn upgrade_path(&self, _from: Release, _to: Release) -> Vec<Release> {
        Vec::new()
    }

    /// Whether a cluster that runs `release` cures what a later release finds in the file.
    fn is_cured_by(&self, _finding: &Finding, _release: Release) -> bool {
        false
    }

    /// The target for a data directory that has only its log, which may show a version. `None` if a log alone
    /// holds no state.
    fn target_of_log(&self, _choice: &ModelChoice, _logged: Option<Release>) -> Option<Target> {
        None
    }

    /// Whether a command in a raft log shows that the log is this product's.
    fn claims(&self, command: &[u8]) -> bool;

    fn command_name(&self, command: &[u8]) -> String;

    /// Decodes a command of the raft log.
    fn request<'a>(&self, command: &'a [u8], secrets: Secrets, arena: &'a Bump) -> LogRequest<'a>;

    /// What a request writes.
    fn touches(&self, request: &LogRequest<'_>) -> Touches;

    /// A request for serde, with the secrets masked that the descriptors name.
    fn present<'a>(&self, request: &LogRequest<'a>, arena: &'a Bump) -> PresentedRequest<'a>;

    /// The agent that a command registers, if that tells of the servers' version.
    fn registered_agent(&self, _command: &[u8], _arena: &Bump) -> Option<RegisteredAgent> {
        None
    }

    /// Whether a command is of a type that only the Enterprise edition is known to write.
    fn shows_enterprise(&self, _command: &[u8]) -> bool {
        false
    }

    /// Why a server of the target would panic on a command. It completes "entry N …".
    fn command_fault(&self, _command: &[u8], _target: Release) -> Option<String> {
        None
    }
}

/// One record, in the terms that all products share. What a record lacks is empty.
pub(crate) trait View<'a> {
    fn record(&self) -> Record<'a>;

    /// The record's type. It is 0 for a product that has only one.
    fn type_byte(&self) -> u8 {
        self.record().type_byte()
    }

    /// What kept the record from being read, if anything did.
    fn flaw_finding(&self) -> Option<Finding>;

    /// Whether the record's descriptor can be trusted to say where its secrets are.
    fn fits(&self, checker: &mut Checker<'a>) -> bool;

    /// The record's content, for serde.
    fn content<'s>(&'s self, disclosure: Disclosure, arena: &'s Bump) -> WireResult<Presented<'s>>;

    /// The word for such a row, and the name that people know it by. Neither holds a secret.
    fn label(&self) -> (Cow<'static, str>, Text);

    /// A hash that is equal for two records of one row. `None` if only its content identifies it.
    fn identity(&self, hasher: &RandomState) -> Option<u64>;

    /// Ties a decoded line to this record of this snapshot. It leaves the content out, because a digest
    /// of a short secret gives the secret away. `None` if no prune takes the record by its line.
    fn stamp(&self, _last_index: u64) -> Option<String> {
        None
    }

    fn scope(&self) -> Scope<'a> {
        Scope::default()
    }

    /// Whether one of the nodes that the record is, or is on, passes the test.
    fn any_node(&self, _test: &mut dyn FnMut(&[u8]) -> bool) -> bool {
        false
    }

    /// Whether one of the services that the record names as its own passes the test.
    fn any_service(&self, _test: &mut dyn FnMut(&[u8]) -> bool) -> bool {
        false
    }

    /// The entry of a key-value store that the record is.
    fn stored_key(&self) -> Option<StoredKey<'a>> {
        None
    }

    /// What a prefix selects the record by: its key, or the ID of its job. It may hold a secret.
    fn path(&self) -> Option<&'a [u8]> {
        self.stored_key().map(|stored| stored.key)
    }

    /// The record's [`path`](Self::path), fit to be shown.
    fn masked_path(&self) -> Vec<u8> {
        self.path().unwrap_or_default().into()
    }

    /// `namespace/job`, with dispatched and periodic children folded into their parent.
    fn parent_job(&self) -> Option<Vec<u8>> {
        None
    }

    fn status(&self) -> &'a [u8] {
        b""
    }

    /// Whether the record only says when some table last changed.
    fn is_index_row(&self) -> bool {
        false
    }

    /// Whether the record may be a token, by which a caller in the raft log can be named.
    fn is_token(&self) -> bool {
        false
    }

    fn add_marks(&self, _marks: &mut ClusterMarks) {}

    /// Adds the record's secrets that may have been copied into other text.
    fn add_credentials(&self, _credentials: &mut Credentials) {}

    /// Overwrites the secrets in the redactor's copy of the record. `None` if it is unknown where they are.
    fn redact(&self, _redactor: &mut RecordRedactor<'_>, _arena: &Bump) -> Option<()> {
        None
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct StoredKey<'a> {
    pub key: &'a [u8],
    pub value: &'a [u8],
    /// The entry's size, as the product's own `inspect` counts it.
    pub size: u64,
}

/// A record type. It prints as the product's own tools name it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Table {
    pub type_byte: u8,
    pub name: String,
    /// The table's rank in a file that a server wrote.
    pub section: Option<usize>,
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Serialize for Table {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// How many flawed records a reader lists among the faults. `verify` lists more.
pub(crate) const MAX_FLAWS: usize = 5;

/// Adds a record's flaw to the first few.
pub(crate) fn note_flaw(view: &dyn View<'_>, flaws: &mut Vec<Finding>) {
    if flaws.len() < MAX_FLAWS {
        flaws.extend(view.flaw_finding());
    }
}

pub(crate) fn undecodable(record: Record<'_>, flaw: WireError) -> Finding {
    Finding::new(
        Code::FieldInvalid,
        record.location(),
        format!("the record can't be decoded: {}", flaw.problem),
    )
}
