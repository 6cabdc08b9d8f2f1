//! Vault behind the seam.

use std::collections::BTreeMap;

use bumpalo::Bump;

use super::{
    entry::{NO_NAMES, operations, starts_state, walk},
    leases::{build_up, issuing_path, lease_issuer},
    native_inspect::NATIVE_INSPECT,
    prune::LeaseRemoval,
    rules::{StorageRules, stand_in_seal},
};
use crate::{
    base::{collector::Collector, error::Result, hint::Setting, release::Release},
    format::{
        archive::{meta::Meta, source::Source},
        scan::{
            framing::{Framing, Header},
            pass::Pass,
        },
        wire::value::Value,
    },
    memory::{load::Load, load_groups::LoadGroups},
    product::{
        contents::{
            Contents, TypeTally,
            causes::Causes,
            kv_owners::KvTally,
            ranking::{Owners, Ranking},
        },
        conventions::{ApiManual, CommandName, Conventions},
        log_request::{LogRequest, PresentedRequest},
        mending::wrapper_findings,
        questions::{Answers, Questions, Scrutiny},
        removal::{Removal, RemovalRequest},
        request::{OwnerKind, OwnersRequest},
        touch::{Touch, TouchKind, Touches},
        traits::{Product, Table},
    },
    rewrite::patch::Revision,
    schema::{
        present::{Disclosure, Presented},
        secrets::Secrets,
        shape::Shape,
    },
};

/// Vault's requests are protobuf, with a list in field 1.
const FIRST_BYTE_OF_COMMAND: u8 = 0x0a;
/// The one type that Vault's entries have.
const ENTRY_TYPE: &str = "Entry";

static CONVENTIONS: Conventions = Conventions {
    framing: &Framing {
        name: "Vault",
        header_of: |head| starts_state(head).map(|()| Header::default()),
        new_header: |_| Vec::new(),
        marks: &[],
        has_types: false,
        marks_end: false,
        is_sealed: true,
    },
    // Its values are encrypted, so nothing in them can be mended, replaced or judged.
    lacked_commands: &[CommandName::Repair, CommandName::Redact, CommandName::Stale],
    takes: |command, setting| match setting {
        Setting::LeasePrefix => command == CommandName::Prune,
        other => other == Setting::Prefix,
    },
    owner_kinds: &[OwnerKind::Kv, OwnerKind::Lease],
    usual_cutoff_hours: None,
    unnamed_version: "version",
    version_is_of: "",
    restore_command: "vault operator raft snapshot restore -force",
    members_command: "`vault operator raft autopilot state`",
    stays_unredacted: "",
    native_inspect: NATIVE_INSPECT,
    api: ApiManual {
        prefix: "VAULT",
        http_prefix: "VAULT",
        default_address: "https://127.0.0.1:8200",
        token_header: "X-Vault-Token",
        saved_token: Some(".vault-token"),
        skips_verification: ("VAULT_SKIP_VERIFY", true),
        snapshot_path: "/v1/sys/storage/raft/snapshot",
        region: None,
        serves_stale: false,
        snapshot_right: "the right to read sys/storage/raft/snapshot",
    },
    server: None,
};

pub(crate) struct Vault;

/// What fills Vault's storage.
struct StorageTally {
    types: TypeTally,
    keys: KvTally,
    /// The leases, by the path that issued them.
    leases: LoadGroups,
    top: usize,
}

impl StorageTally {
    fn new(request: &OwnersRequest) -> Self {
        let keys = KvTally::new(&request.kv_prefix, request.kv_depth);
        Self { types: TypeTally::new(), keys, leases: LoadGroups::default(), top: request.top }
    }

    fn add(&mut self, key: &[u8], load: &Load) {
        self.types.add(0, load.bytes);
        self.keys.add(key, load);
        if let Some(issuer) = lease_issuer(key) {
            self.leases.add(issuing_path(issuer), load);
        }
    }

    fn into_contents(self) -> Contents {
        let owners = Owners(BTreeMap::from([
            (OwnerKind::Kv, self.keys.ranking(self.top, None)),
            (OwnerKind::Lease, Ranking::of_groups(&self.leases, self.top, None)),
        ]));
        Contents {
            types: self.types.rows(|_| ENTRY_TYPE.into()),
            causes: Causes::of_owners(&owners),
            owners,
            advice: None,
        }
    }
}

impl Product for Vault {
    fn conventions(&self) -> &'static Conventions {
        &CONVENTIONS
    }

    fn table(&self, type_byte: u8) -> Table {
        Table { type_byte, name: ENTRY_TYPE.into(), section: None }
    }

    fn read(&self, _: &Source, pass: Pass, mut questions: Questions<'_>) -> Result<Answers> {
        let mut rules = questions.scrutiny.checks_every_field().then(StorageRules::default);
        let mut leases = (questions.scrutiny == Scrutiny::Everything).then(LoadGroups::default);
        let mut tally = questions.owners.map(StorageTally::new);
        let (mut findings, mut version, mut visit) = (Collector::default(), None, questions.visit.take());
        let scanned = walk(pass, |entry| {
            let (key, load) = (entry.stored.key, Load::sized(1, entry.record.size()));
            // The storage has a key for each version that has run on it.
            version = version.max(key.strip_prefix(b"core/versions/").and_then(Release::in_text));
            if let Some(rules) = rules.as_mut().filter(|_| entry.flaw.is_none()) {
                findings.extend(rules.visit(entry.stored, entry.record.location()));
            }
            if let Some(leases) = &mut leases
                && let Some(issuer) = lease_issuer(key)
            {
                leases.add(issuer, &load);
            }
            if let Some(tally) = &mut tally {
                tally.add(key, &load);
            }
            if let Some(visit) = &mut visit {
                visit(entry);
            }
        })?;
        findings.extend(rules.map(|rules| rules.finish(&scanned)).unwrap_or_default());
        if let Some(leases) = &leases {
            findings.extend(build_up(leases));
            findings.extend(wrapper_findings(&scanned.integrity));
        }
        let contents = tally.map(StorageTally::into_contents);
        Ok(Answers { version, findings: findings.finish(), contents, ..Answers::new(scanned, None) })
    }

    fn remove(&self, source: &Source, pass: Pass, request: &RemovalRequest<'_>) -> Result<Removal> {
        let mut leases = LeaseRemoval::new(&request.criteria.names.lease_prefixes, false)?;
        let scanned = walk(pass, |entry| leases.add(entry.stored.key, entry.record))?;
        scanned.require_prunable(source)?;
        let (patch, report) = leases.finish(
            source,
            "The restore needs -force, because only the cluster's seal can vouch for a file. It undoes every \
             write since the snapshot.",
        )?;
        let meta = scanned.meta.clone().map(|meta| Meta { has_stale_seal: true, ..meta });
        Ok(Removal {
            scanned,
            revision: Revision { patch, meta, target: None },
            report,
            plan: None,
            servers: Vec::new(),
            weight: None,
        })
    }

    fn seal(&self, old: Option<&[u8]>) -> Option<Vec<u8>> {
        Some(stand_in_seal(old))
    }

    fn holds_leases(&self, folder: &[u8]) -> bool {
        lease_issuer(folder).is_some()
    }

    fn claims(&self, command: &[u8]) -> bool {
        command.first() == Some(&FIRST_BYTE_OF_COMMAND)
            && operations(command).any(|(kind, key)| kind != "Other" && !key.is_empty())
    }

    fn command_name(&self, command: &[u8]) -> String {
        let mut kinds = operations(command).map(|(kind, _)| kind);
        match (kinds.next(), kinds.next()) {
            (None, _) => "Other".into(),
            (Some(only), None) => only.into(),
            (Some(_), Some(_)) => "Transaction".into(),
        }
    }

    /// The request has the kind and the key of each operation, and never a value.
    fn request<'a>(&self, command: &'a [u8], secrets: Secrets, arena: &'a Bump) -> LogRequest<'a> {
        let mut pairs = Vec::new();
        for (kind, key) in operations(command) {
            pairs.push(Value::List(arena.alloc([Value::raw(kind.as_bytes()), Value::raw(key)])));
        }
        let fields = [(Value::raw(b"Operations"), Value::List(arena.alloc_slice_copy(&pairs)))];
        LogRequest::new(command, Value::Map(arena.alloc(fields)), secrets)
    }

    fn touches(&self, request: &LogRequest<'_>) -> Touches {
        let mut touches = Vec::new();
        for operation in request.value.get("Operations").items() {
            if let [kind, key] = operation.items()
                && let Some((kind, key)) = kind.bytes().zip(key.bytes())
                && kind != b"Other"
            {
                touches.push(Touch {
                    unmasked: key.into(),
                    ..Touch::new(TouchKind::Key, &kind.to_ascii_lowercase(), key)
                });
            }
        }
        Touches { touches, is_attempt: false }
    }

    fn present<'a>(&self, request: &LogRequest<'a>, _: &'a Bump) -> PresentedRequest<'a> {
        PresentedRequest::Plain(Presented::new(
            request.value,
            Shape::Loose,
            Disclosure::Everything,
            &NO_NAMES,
        ))
    }
}
