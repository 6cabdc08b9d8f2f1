//! What is wrong with a Nomad cluster whose state restores.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::{
    Type,
    collection::{Cutoffs, collect},
    ops::carry_out,
    state::{KeyMaterial, State},
};
use crate::{
    base::{
        collector::Collector,
        error::Result,
        finding::{Code, Finding},
        fix::Fix,
        mend::Mend,
        names::uuid_text,
        text::Text,
        units,
        units::{all_of, bytes, counted, some_of},
    },
    evidence::request::Before,
};

/// The collector runs every few minutes, so a busy cluster always has a few records that are overdue.
const MANY_UNCOLLECTED: u64 = 1000;

/// `in_keystore` has the IDs of the keys that lie beside the state.
pub(crate) fn find_missing_keys(state: &State, in_keystore: &BTreeSet<Text>, findings: &mut Collector) {
    for (id, key) in &state.root_keys {
        let why = match key.material {
            KeyMaterial::Present => continue,
            KeyMaterial::NoRecord => "is not in the snapshot",
            _ if in_keystore.contains(id) => continue,
            KeyMaterial::Removed => "has no key material, as after a redaction",
            KeyMaterial::InKeystore => {
                "is not here, since Nomad before 1.9 keeps it only in server/keystore of each data directory"
            }
        };
        let loss = match key.variables {
            0 if key.is_active => "it is the active one, which signs identities".into(),
            0 => continue,
            variables => format!("{} can't be read without it", counted(variables, "variable")),
        };
        findings.push(Finding::new(Code::RootKeyMissing, None, format!("root key {id} {why}: {loss}")));
    }
}

fn find_orphaned_registrations(state: &State, findings: &mut Collector) {
    let may_run: HashMap<u128, bool> =
        state.allocations.iter().map(|allocation| (allocation.id, allocation.may_run)).collect();
    for registration in &state.registrations {
        let why = match may_run.get(&registration.allocation) {
            Some(true) => continue,
            Some(false) => "has ended",
            None => "does not exist",
        };
        let message = format!("service {} is registered for an allocation that {why}", registration.service);
        let finding = Finding::new(Code::RegistrationOrphaned, registration.place.location(), message);
        findings.push(finding.fixed_by(Mend::Drop));
    }
}

fn find_orphaned_claims(state: &State, findings: &mut Collector) {
    let existing: HashSet<u128> = state.allocations.iter().map(|allocation| allocation.id).collect();
    for volume in &state.volumes {
        let gone: Vec<u128> =
            volume.allocations.iter().filter(|id| !existing.contains(id)).copied().collect();
        if !gone.is_empty() {
            let (count, ids) =
                (counted(gone.len() as u64, "missing allocation"), gone.iter().copied().map(uuid_text));
            let message = format!("{} is claimed by {count}: {}", volume.name, some_of(ids, 3));
            let finding = Finding::new(Code::ClaimOrphaned, volume.place.location(), message);
            findings.push(finding.fixed_by(Mend::ReleaseClaims(gone)));
        }
    }
}

fn find_expired_tokens(state: &State, now: Timestamp, findings: &mut Collector) {
    for token in state.tokens.iter().filter(|token| token.expires < now) {
        let message = format!("token {} expired at {}", token.accessor, units::time(token.expires));
        // Nomad keeps an expired token for an hour.
        let is_overdue = now.duration_since(token.expires).as_hours() >= 1;
        let finding = Finding::new(Code::TokenExpired, token.place.location(), message);
        findings.push(finding.info_unless(is_overdue).fixed_by(Mend::Drop));
    }
}

fn find_uncollected(state: &State, cutoffs: Cutoffs, since_when: &str, findings: &mut Collector) {
    let overdue = carry_out(state, collect(state, cutoffs));
    let kinds = [
        (Type::JOB, "dead job"),
        (Type::ALLOC, "terminal allocation"),
        (Type::EVAL, "terminal evaluation"),
        (Type::DEPLOYMENT, "finished deployment"),
        (Type::NODE, "down node"),
    ];
    let mut things = Vec::new();
    for (kind, noun) in kinds {
        if overdue.count(kind) > 0 {
            things.push(counted(overdue.count(kind), noun));
        }
    }
    if things.is_empty() {
        return;
    }
    let total = overdue.total();
    let message = format!("{}, in {}, {since_when}", all_of(things), bytes(total.bytes));
    let finding = Finding::new(Code::Uncollected, None, message).fixed_by(Fix::PruneDead);
    findings.push(finding.info_unless(total.records >= MANY_UNCOLLECTED));
}

/// `now` is when the state was saved.
pub(crate) fn examine(
    state: &State,
    now: Timestamp,
    before: Option<Before>,
    findings: &mut Collector,
) -> Result<()> {
    find_orphaned_claims(state, findings);
    find_orphaned_registrations(state, findings);
    find_expired_tokens(state, now, findings);
    match before {
        Some(before) => {
            find_uncollected(state, Cutoffs::given(before, now)?, "had ended by the cutoff", findings)
        }
        None => find_uncollected(
            state,
            Cutoffs::by_default(now),
            "are past Nomad's default ages for collection",
            findings,
        ),
    }
    Ok(())
}
