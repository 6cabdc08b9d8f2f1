//! Something wrong with a snapshot, under a stable code.

use std::fmt;

use serde::Serialize;

use super::{
    error::{Error, Location},
    fix::Fix,
    mend::Mend,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    /// The restore fails, or loses something.
    Error,
    /// Something is wrong with the cluster, or may go wrong with the restore.
    Warning,
    Info,
}

/// What `repair` does about a code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Remedy {
    /// The finding is fixed unless it is skipped.
    Repair,
    /// A restore doesn't need it, so it is fixed only when it is chosen.
    CleanUp,
    /// No change to the file helps.
    Elsewhere,
}

/// Declares [`Code`], so that nothing that is said of all codes can fall behind it.
macro_rules! codes {
    ($($severity:ident, $remedy:ident { $($code:ident: $explanation:literal,)+ })+; $($note:ident,)+) => {
        /// The codes of the rules come worst first. Those of notes follow, whose message says all.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        #[serde(rename_all = "kebab-case")]
        pub(crate) enum Code {
            $($($code,)+)+
            $($note,)+
        }

        impl Code {
            /// The codes of the rules.
            pub const ALL: &[Code] = &[$($(Code::$code),+),+];

            /// The codes of the notes.
pub const NOTES: &[Code] = &[$(Code::$note),+];

fn traits(self) -> (Severity, Remedy, &'static str) {
                match self {
                    $($(Code::$code => (Severity::$severity, Remedy::$remedy, $explanation),)+)+
                    $(Code::$note)|+ => (Severity::Warning, Remedy::Elsewhere, ""),
                }
            }
        }
    };
}

codes! {
    Error, Repair {
        StreamDamaged: "The file is cut or altered, and a server refuses it.",
        RecordDamaged: "A server panics when it reaches the damage.",
        EndMissing: "The file restores, silently without everything after the cut.",
        ChecksumMismatch: "The content is not what was saved, and a server refuses it.",
        MemberMissing: "A server refuses an archive that lacks one of its three members.",
        SumsInvalid: "A server refuses an archive whose list of checksums it can't use.",
        MetaInvalid: "A server refuses a snapshot whose metadata it can't use.",
        NotGzip: "A server takes only a gzipped tar.",
        TarPadding: "A server refuses any byte after the tar's two end blocks.",
        StreamEnd: "A server reads the archive to its very end, and refuses what it finds there.",
        MemberUnexpected: "A server refuses an archive with any other member.",
        SizeMismatch: "The product's own inspect doesn't notice this, but a restore does.",
        MetaVersion: "A server restores only version 1 of raft's metadata.",
        DirectoryName: "A server opens a snapshot directory by the ID in its metadata.",
        TypeUnsupported: "A server panics on a record type that it doesn't know.",
        ConfigKindUnsupported: "A server panics on a kind of config entry that it doesn't know.",
        FieldInvalid: "A server panics on a value that it can't decode or use.",
        CheckWithoutService: "A server panics on a check whose service it has not loaded yet.",
        CheckNodeMismatch:
            "A server panics on this, although servers write such files when a node is registered again in \
             another case.",
        NodeNameReserved: "A server panics when a healthy node's name comes again with another ID.",
        ServiceMetaInvalid:
            "A server validates service metadata while it restores, and panics if that fails.",
        UuidInvalid: "A server panics on an ID that its index can't parse.",
        IdentityEmpty: "A server panics on a row that it can't index.",
        QueryTemplateInvalid:
            "A server compiles query templates while it restores, and panics if that fails.",
        CoordinateMissing: "A server panics on a coordinate with no position.",
        PeerMismatch: "A server panics when a row and its node belong to different peers.",
        SessionTtlInvalid: "The state loads, but the leader fails when it starts the session timers.",
        LaunchMissing: "The state loads, but no Nomad server can become the leader with it.",
        NodeIdShared:
            "The restore takes it for a rename, and silently deletes the earlier node with all its \
             services.",
        VirtualIpsMerged:
            "The restore takes all virtual IPs for one nameless row, so no service keeps its address. A \
             later Consul then dies on that server's snapshots.",
        AccessWidened:
            "A server skips the fields that it doesn't know. The file loads, and lets in what it kept out \
             before.",
        CaKeyMisplaced:
            "The state loads, but with Connect on the leader can't set up its CA, and the restore fails.",
    }
    Error, Elsewhere {
        RestoreEndsEarly: "The restore succeeds with nothing loaded, and the server runs on an empty state.",
        LogDamaged: "A server dies of the damage, or runs on a state that the other servers don't have.",
        LogGap: "A server can't replay the entries that lie between its snapshot and its log.",
        LogIgnored: "A server that uses raft.db starts without the writes in a wal folder beside it.",
        EntryUnsupported: "A server panics on this log entry at every start.",
        TermBehind:
            "A server sorts its snapshots by term, so it deletes each new one at once, and every save \
             fails.",
        NoSnapshotLoads: "A server tries only its two newest snapshots, and does not start if neither loads.",
        MemoryLimit: "The kernel kills a server that loads this state, at every start.",
        ProbeLimit: "Kubernetes restarts a server before it has loaded this state, at every start.",
        RejoinRefused: "A server refuses to start, even with its raft folder moved aside, unless its \
            server_rejoin_age_max allows that age.",
        ServerRemoved: "Vault refuses every unseal on this directory. Empty it, and join the server again.",
        SealInvalid:
            "Vault can't open such a sealed checksum, and panics on some, unless the restore is forced.",
        CoreEntryMissing: "Vault takes the file, and then can't unseal or has lost its mounts.",
        ScopeCollision:
            "The target has no namespaces or partitions, so it would silently keep only one of the \
             two.",
    }
    Warning, Elsewhere {
        ValueZeroed:
            "The file is damaged, and a disk that loses a block leaves such zeros. Compare the value with \
             another copy.",
        QuorumLost: "Raft needs a majority of its voters, dead ones included, to elect a leader.",
        VoterReplaced: "The old ID still counts towards the quorum, and will never vote again.",
        VoterMissing: "It counts towards the quorum, and nothing shows that it still exists.",
        VoterFailed: "It counts towards the quorum until it comes back or is removed.",
        ToleranceReduced: "The cluster survives fewer failures than its number of servers suggests.",
        AutopilotCleanupOff: "Replaced servers stay voters, until a rolling replacement costs the quorum.",
        SnapshotUnusable:
            "A server tries only its two newest snapshots, and does not start if neither loads.",
        OldEntriesDamaged:
            "The snapshot covers these entries, so a server starts and loses nothing. They go at a later \
             compaction. Until then it can't be trusted to send them to a server that is far behind.",
        LastWriteDropped:
            "A server drops it and starts. If a crash or a power cut ended the server, that write was never \
             acknowledged. Otherwise it may have been, so compare with another server's log.",
        LogMissing: "A server starts from the snapshot, without any later write and with its term at 0.",
        ChunkedWritePending: "Consul's own peers.json recovery panics on a chunked write.",
        ServersRenewed: "The catalog is of other servers than raft's, as after a restore on fresh ones.",
        FieldLost: "A server skips what it doesn't know, so these settings no longer enforce anything.",
        BehaviourChanged: "The record loads as it is, and Consul's upgrade guide says that it then acts \
                           otherwise.",
        UpgradeStepFails: "An upgrade passes through this release, so its servers must load the state too.",
        VirtualIpUnassigned: "A server gives that address to the next new service too, so traffic can reach \
            the wrong one. Register the sidecar again, which assigns it an address.",
        ManualIpsDropped:
            "Consul drops these addresses whenever it loads a snapshot, and transparent proxies then no \
             longer know the services by them.",
        QuadraticRestore:
            "This version copies the list of a service's sidecars once for each of them, and keeps all \
             copies until the restore ends.",
        ServiceDown: "Lookups of it return nothing.",
        AppDown: "Marathon waits longer after each failed launch, so it may not be trying just now.",
        StaleRegistrations:
            "They cost memory and time in every restore, and one whose checks still pass is sent traffic.",
        NodesEmpty: "consul-k8s made these for Kubernetes' nodes, and may leave them when those are gone.",
        AuthMethodNotSaved:
            "This version saves only its first auth method, so the backup lacks the others. After a restore, \
             create the method again under the same name. Its rules and tokens then work as before.",
        CaExpiring:
            "The mesh stops when that certificate ends. `consul connect ca set-config` with a new key makes \
             a new root. A leader renews an intermediate itself, and logs why if it can't.",
        LoginTokenOrphaned: "A pod that dies without logging out leaves a valid token behind.",
        SessionsUnbounded:
            "Such a session outlives its client, until its TTL ends if it has one, so each crashed client \
             leaves one.",
        MuchCritical:
            "Lookups leave these out. Either they are dead and nobody deregisters them, or much is down.",
        NodeFailed:
            "Its instances are left out of lookups, and stay in the catalog until it returns or is removed.",
        TokensExcessive: "Something logs in or creates tokens, and does not log out. Each token stays valid.",
        VaultIndexLeak: "Vault keeps at most one such entry for each lease, so the rest are left over.",
        VaultLockBroken: "A Vault server must hold this lock to be the active one.",
        DedupLarge:
            "Once it passes Consul's limit for a value, the template stops updating on every instance but \
             one.",
        VaultLeases: "Vault loads every lease into memory when it unseals, and its storage holds them all.",
        RootKeyMissing:
            "The restore succeeds, and what that key encrypted or signed can't be read afterwards.",
        Uncollected:
            "Nomad's collector should have removed these by now, so it is behind, stuck or set to keep \
             more.",
        ForceNeeded:
            "Only the cluster's seal can vouch for a file, so Vault restores this one only by force.",
        Tombstones:
            "The leader drops them after about 15 minutes, so many mean heavy deleting or a stuck leader.",
        VersionUnknown: "What is newer than snaptool's tables is kept, and not checked.",
        TypeUnknown: "Whether the target restores them is not known.",
        QueryTemplateUnchecked: "Whether it compiles is not known. A server panics if it doesn't.",
    }
    Warning, Repair {
        IndexBehind:
            "After a restore, new writes get lower indexes than existing rows, and blocking queries miss \
             them.",
        SummaryMissing: "Nomad can't list any job until its summaries are reconciled.",
        Duplicate: "The restore silently keeps only the later one.",
        MeaningChanged:
            "The target doesn't know a part of this rule. The file loads, and the rule means something else.",
        ScopeLost: "The target has no namespaces or partitions, and takes these rows for its own.",
        CaConfigBlank:
            "Old servers wrote this with Connect off. Before 1.4.1, a server that restores it can't set up \
             its CA.",
    }
    Warning, CleanUp {
        CaIncomplete: "Without its key the CA can sign nothing. With no CA at all, a server makes a new one.",
        PolicyMissing: "The link grants nothing. Consul leaves it in place when a policy or role is deleted.",
        AuthMethodMissing:
            "Deleting an auth method deletes these too, so it was lost in another way, such as a restore of \
             a backup from before 1.9.5. If you still need it, create it again under that name, and don't \
             repair.",
        VirtualIpShared: "A transparent proxy can send the traffic for one service to the other.",
        LockOrphaned: "The key stays locked for ever: nobody can acquire it, and no session can release it.",
        SessionOrphaned: "Its locks are held for a client that is gone.",
        DedupDeadLock: "The other consul-template instances wait for data that will not come.",
        DedupNoData:
            "Until the lock's holder writes its data, no other consul-template instance renders the \
             template.",
        DedupOrphaned: "Each edit of a template leaves one behind. The next leader writes its own again.",
        RegistrationOrphaned: "Lookups return an address at which nothing of that allocation runs.",
        ClaimOrphaned:
            "No other allocation gets a single-writer volume while the claim stands. Try `nomad volume \
             detach` first: the repair frees the claim, and does not detach the volume from its node.",
        TokenExpired: "The leader should have deleted it.",
    }
    Info, Elsewhere {
        SnapshotUnfinished: "A server was stopped while it wrote this. It is ignored, and only takes room.",
    };
    // About an input.
    ChosenFromDirectory, NoChecksum, InputDamaged, NoSnapshot, NoLocality, OtherSetUp, NoRate,
    // About the evidence of what is dead.
    Unlisted, MaybeOtherCluster, RegistrarNotJudged, InventoryOlder, InventoryInDoubt, OneNomadNamespace,
    CutoffNotBeforeSnapshot, CutoffFromLastKnownTime, InconsistentClock, HistoryUnused, TooFewSnapshots,
    NotPrunable, ServerInDoubt,
    // About a result.
    TakesHealthy, TakesLiveWork, SidecarsLeftBehind, ServersRemoved, NodesLeftEmpty, ReferencesStay,
    LocksRemoved, LoginsOfPodsStay, LeasesNotRevoked,
    TokensEnded, RestoreRollsBack, AgentsRegisterAgain, NewChecksums,
    WritesLost, DataLeftOut, LeftOut, ResultInDoubt,
}

impl Code {
    pub fn remedy(self) -> Remedy {
        self.traits().1
    }

    /// Whether a server fails to load a file with such an error. It loads the others, and they do their
    /// harm afterwards.
    pub fn stops_load(self) -> bool {
        self.traits().0 == Severity::Error
            && !matches!(
                self,
                Self::NodeIdShared
                    | Self::AccessWidened
                    | Self::CaKeyMisplaced
                    | Self::CoreEntryMissing
                    | Self::EndMissing
                    | Self::LaunchMissing
                    | Self::RestoreEndsEarly
                    | Self::ScopeCollision
                    | Self::SessionTtlInvalid
                    | Self::VirtualIpsMerged
            )
    }

    /// Whether it is about the limits that a server runs under, and no fault of the file.
    pub fn is_about_limits(self) -> bool {
        matches!(self, Self::MemoryLimit | Self::ProbeLimit)
    }

    /// Whether the target loads the file, and takes it to mean something else than its writer did.
    pub fn changes_meaning(self) -> bool {
        matches!(self, Self::AccessWidened | Self::FieldLost | Self::MeaningChanged | Self::ScopeLost)
    }

    /// Why it matters.
    pub fn explanation(self) -> &'static str {
        self.traits().2
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Code {
    /// The code that a user means, in whatever case.
    pub fn named(text: &str) -> Option<Self> {
        let wanted = text.trim().to_ascii_lowercase().replace('_', "-");
        Self::ALL.iter().copied().find(|code| code.to_string() == wanted)
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Finding {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    pub location: Option<Location>,
    #[serde(skip)]
    pub fix: Fix,
}

impl Finding {
    pub fn new(code: Code, location: impl Into<Option<Location>>, message: impl Into<String>) -> Self {
        Self {
            code,
            severity: code.traits().0,
            message: message.into(),
            location: location.into(),
            fix: Fix::None,
        }
    }

    /// A warning about a command's input or result, in whole sentences.
    pub fn note(code: Code, message: impl Into<String>) -> Self {
        Self::new(code, None, message)
    }

    /// The finding as an item of a list of warnings, with its hint.
    pub fn words(&self) -> String {
        match &self.fix {
            Fix::Hint(hint) => format!("{} {}", self.message, hint.words()),
            // This is about more than the one place that it names.
            _ if self.code == Code::FieldLost => self.message.clone(),
            _ => self.to_string(),
        }
    }

    /// Lowers the severity to info unless it is serious. This is for something that is worth a warning only
    /// in great numbers.
    pub fn info_unless(self, is_serious: bool) -> Self {
        if is_serious { self } else { Self { severity: Severity::Info, ..self } }
    }

    pub fn fixed_by(self, fix: impl Into<Fix>) -> Self {
        Self { fix: fix.into(), ..self }
    }

    /// The finding's fix, if that is a change to the file.
    pub fn mend(&self) -> Option<&Mend> {
        match &self.fix {
            Fix::Mend(mend) => Some(mend),
            _ => None,
        }
    }

    /// The ordinal of its record, or 0.
    pub fn ordinal(&self) -> u64 {
        self.location.and_then(|location| location.record).unwrap_or(0)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn to_error(&self) -> Error {
        let error = Error::damaged(&self.message);
        match self.location {
            Some(location) => error.at(location),
            None => error,
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.location {
            Some(location) => write!(f, "{location}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

pub(crate) fn words_of(warnings: &[Finding]) -> Vec<String> {
    warnings.iter().map(Finding::words).collect()
}

/// Serializes warnings. It is for serde's `serialize_with`: a report's warnings are sentences in JSON.
pub(crate) fn in_words<S: serde::Serializer>(warnings: &[Finding], serializer: S) -> Result<S::Ok, S::Error> {
    words_of(warnings).serialize(serializer)
}

/// The note for an input that nothing vouches for.
pub(crate) fn no_checksum() -> Finding {
    let message = "The input has no checksum, so nothing shows that it is as the server wrote it.";
    Finding::note(Code::NoChecksum, message)
}

impl Error {
    /// Adds a line for each of the warnings that led up to the error.
    pub(crate) fn explained_by(self, warnings: &[Finding]) -> Self {
        warnings.iter().fold(self, |error, warning| error.hint(warning.words()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_code_under_its_severity_and_remedy() {
        let mut listed = Vec::new();
        for section in include_str!("../../docs/findings.md").split("\n### ").skip(1) {
            let heading = section.lines().next().unwrap();
            for row in section.lines().filter(|line| line.starts_with("| `")) {
                let codes = row.split('|').nth(1).unwrap().split(',');
                listed.extend(codes.map(|code| (code.trim().trim_matches('`').to_owned(), heading)));
            }
        }
        for code in Code::ALL {
            let heading = match code.traits() {
                (Severity::Error, Remedy::Repair, _) => "Errors that [`repair`](repair.md) fixes",
                (Severity::Error, ..) => "Errors that need another cure",
                (Severity::Warning, Remedy::Repair, _) => "Warnings that `repair` fixes",
                (Severity::Warning, Remedy::CleanUp, _) => "Warnings that `repair --fix CODE` cleans up",
                (Severity::Warning, Remedy::Elsewhere, _) => "Other warnings",
                (Severity::Info, ..) => "For information",
            };
            assert!(listed.contains(&(code.to_string(), heading)), "{code} is not under {heading}");
        }
        assert_eq!(listed.len(), Code::ALL.len());
    }
}
