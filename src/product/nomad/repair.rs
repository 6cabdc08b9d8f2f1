//! Mends Nomad's records. No fix brings another fault to light, but for a job's lost companions.

use std::collections::BTreeMap;

use super::{
    Type,
    claims::release,
    companions::Companions,
    entry::{Entry, walk},
    health,
    keystore::keys_beside,
    origin::Origin,
    rules::{Rules, fault},
    state::State,
};
use crate::{
    base::{
        error::Result,
        finding::{Code, Finding},
        mend::Mend,
    },
    format::scan::{batch::Record, pass::Pass},
    product::mending::{Change, Ledger, MendRequest, Mending},
    rewrite::patch::{Patch, Revision},
    schema::field_check::{Checker, convert::convert_values},
};

/// What a finding's record could become. Without a replacement, it is dropped.
struct ProposedChange {
    change: Change,
    replacement: Option<Vec<u8>>,
}

fn dropping(entry: &Entry<'_>, finding: &Finding) -> ProposedChange {
    let action = match entry.kind {
        _ if finding.code == Code::Duplicate => "dropped the earlier one",
        Type::JOB => "dropped; submit the job again, or Nomad stops its allocations",
        Type::ALLOC => "dropped; its client stops it",
        Type::NODE => "dropped; its client registers again",
        Type::TOKEN => "dropped; the token no longer works",
        Type::ROOT_KEY => "dropped; the variables that it encrypted can't be read",
        _ => "dropped",
    };
    let what = if finding.code == Code::TypeUnsupported { entry.describe() } else { finding.message.clone() };
    let change = Change { record: Some(entry.record.ordinal()), what, ..Change::new(finding, action, true) };
    ProposedChange { change, replacement: None }
}

/// The change that converts a record, or `None` if a server would refuse the converted record too.
fn converting(entry: &Entry<'_>, finding: &Finding) -> Option<ProposedChange> {
    let (shape, field) = (&entry.kind.descriptor()?.shape, &entry.flaw.as_ref()?.field);
    let (body, loses) =
        convert_values(entry.record.body(), |body| Checker::refusing_empty_names().check(shape, body).err())?;
    let record = [&[entry.kind.0], &body[..]].concat();
    let mended = Entry::unchecked(Record::new(0, 0, &record));
    if fault(&mended).is_some() {
        return None;
    }
    let action = if loses { "emptied the field" } else { "wrote the value in the form that Nomad reads" };
    let change =
        Change { what: format!("{}, at {field}", mended.describe()), ..Change::new(finding, action, loses) };
    Some(ProposedChange { change, replacement: Some(record) })
}

/// Meets each record with the finding about it or about its type.
/// `companions` is shown the result.
fn propose(pass: Pass, due: &[&Finding], companions: &mut Companions) -> Result<Vec<ProposedChange>> {
    let (mut by_type, mut by_record) = (BTreeMap::new(), BTreeMap::new());
    for &finding in due {
        match finding.mend() {
            Some(Mend::DropType(byte)) => _ = by_type.insert(Type(*byte), finding),
            Some(Mend::Drop | Mend::ConvertFields | Mend::ReleaseClaims(_)) => {
                _ = by_record.entry(finding.ordinal()).or_insert(finding)
            }
            _ => {}
        }
    }
    let mut proposals = Vec::new();
    walk(pass, true, |entry| {
        let Some(finding) = by_type.get(&entry.kind).or(by_record.get(&entry.record.ordinal())) else {
            return companions.visit(entry);
        };
        let proposal = match finding.mend() {
            Some(Mend::ConvertFields) => {
                converting(entry, finding).unwrap_or_else(|| dropping(entry, finding))
            }
            Some(Mend::ReleaseClaims(allocations)) => {
                let Some(record) = release(entry, allocations) else { return };
                let change =
                    Change::new(finding, "freed those claims; the volume may still be attached", true);
                ProposedChange { change, replacement: Some(record) }
            }
            _ => dropping(entry, finding),
        };
        if let Some(record) = &proposal.replacement {
            companions.visit(&Entry::unchecked(Record::new(
                entry.record.ordinal(),
                entry.record.offset(),
                record,
            )));
        }
        proposals.push(proposal);
    })?;
    Ok(proposals)
}

pub(super) fn mend(
    MendRequest { source, scanned, repair: request, chosen, .. }: &MendRequest<'_>,
) -> Result<Mending> {
    let mut rules = Rules::listing_all(chosen.iter().copied().collect());
    let (mut origin, mut state) = (Origin::default(), State::default());
    walk(scanned.reopen(source)?, true, |entry| {
        rules.visit(entry);
        origin.visit(entry);
        state.visit(entry);
    })?;
    let (mut meta, target) = (origin.meta(scanned), origin.target(request.target));
    let mut findings = rules.finish(scanned, &origin, target.release);
    health::find_missing_keys(&state, &keys_beside(source), &mut findings);
    health::examine(&state, state.saved_at(scanned), None, &mut findings)?;
    let mut remaining = findings.finish().listed;

    let (mut patch, mut ledger) = (Patch::default(), Ledger::new(request.allows_loss));
    let due: Vec<&Finding> = remaining.iter().filter(|finding| chosen.contains(&finding.code)).collect();
    let mut companions = Companions::for_making();
    for ProposedChange { change, replacement } in propose(scanned.reopen(source)?, &due, &mut companions)? {
        let ordinal = change.record.unwrap_or(0);
        if ledger.admit(change) {
            patch.replace(ordinal, Vec::from_iter(replacement));
        }
    }
    remaining
        .retain(|finding| !patch.changes(finding.ordinal()) && finding.mend() != Some(&Mend::AddCompanion));
    // A server's launches end where its summaries begin.
    let place = state.summaries.values().map(|summary| summary.ordinal).min().unwrap_or(scanned.records + 1);
    let saved_at = state.saved_at(scanned);
    for missing in companions.missing() {
        let finding = missing.finding();
        if !chosen.contains(&finding.code) {
            remaining.push(finding);
            continue;
        }
        let action = match missing.kind {
            Type::PERIODIC_LAUNCH => "recorded one at the time of the snapshot",
            _ => "added one whose counts are 0 until Nomad reconciles its summaries",
        };
        ledger.admit(Change::new(&finding, action, false));
        patch.insert_before(place, missing.kind.0, &missing.made_at(saved_at, meta.index));
    }
    if let Some(place) = remaining.iter().position(|finding| finding.code == Code::IndexBehind) {
        if chosen.contains(&Code::IndexBehind) {
            ledger.admit(Change::new(&remaining.remove(place), "raised it", false));
        } else {
            meta = scanned.meta.clone().unwrap_or(meta);
        }
    }
    let mut after_restore = Vec::new();
    if ledger.made.iter().any(|change| change.code == Some(Code::SummaryMissing)) {
        after_restore.push("nomad system reconcile summaries".into());
    }
    Ok(Mending {
        revision: Revision { patch, meta: Some(meta), target: Some(target) },
        ledger,
        remaining,
        after_restore,
    })
}
