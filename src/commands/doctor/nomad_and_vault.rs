//! What is wrong with a snapshot or a data directory of Nomad's or Vault's.

use std::{collections::BTreeMap, path::Path};

use jiff::Span;

use super::{
    advisor::Repairs,
    data_dir,
    data_dir::ExaminedSnapshot,
    report::{Diagnosis, DoctorNote, grouped},
    voters,
    voters::Voters,
};
use crate::{
    base::{
        collector::Collector,
        error::Result,
        finding::{Code, Finding},
        fix::{Fix, LeakStep},
        text::Safe,
    },
    commands::{
        advice::{Advice, NextStep},
        log::{
            data_dir::DataDir,
            roster::{Roster, Stored},
        },
        notes::source_notes,
        verify::{OtherTarget, check_vault, listed},
    },
    evidence::request::Before,
    format::{
        archive::{meta::Meta, source::Source},
        scan::{
            framing::Product,
            pass::{Pass, Scanned},
        },
    },
    product::{
        consul,
        consul::{rules::wrapper_findings, state::Parts},
        nomad,
        nomad::{health, rules::Rules, state::State},
        request::DoctorRequest,
        vault,
    },
};

/// The shortest of Nomad's own ages for collection. A prune with this cutoff takes all that is overdue.
const SHORTEST_AGE_HOURS: i64 = 1;

/// What has been found, before it is grouped.
struct Gathered<'a> {
    /// The snapshot, unless a data directory has none.
    read: Option<(&'a Source, Scanned)>,
    findings: Collector,
    target: OtherTarget,
    /// Only Nomad's.
    data_dir: Option<&'a DataDir>,
}

/// Neither product's state records the health of servers, so only a list of members shows any.
fn examine_voters(
    meta: Option<&Meta>,
    data_dir: Option<&DataDir>,
    request: &DoctorRequest,
) -> Result<Voters> {
    let no_catalog = consul::state::State::new(Parts::default()).catalog;
    let stored = Stored { meta, catalog: &no_catalog };
    let roster = Roster::new(Some(stored), data_dir, &request.evidence.inventories.read()?);
    let mut voters = voters::examine(&roster, None, true);
    for finding in &mut voters.findings {
        // Those steps are Consul's commands.
        finding.fix = Fix::None;
    }
    let mut by_address = BTreeMap::new();
    for seat in roster.voters() {
        if let Some(other) = by_address.insert(&seat.server.address, seat) {
            let message = format!(
                "voter {} has the same address as voter {}, so one of them can't vote",
                seat.label(),
                Safe(other.server.id.as_bytes())
            );
            voters.findings.push(Finding::new(Code::VoterReplaced, None, message));
        }
    }
    Ok(voters)
}

fn leak_action(step: &LeakStep, target: OtherTarget) -> NextStep {
    let mut request = DoctorRequest::default();
    request.evidence.before = Some(Before::Ago(Span::new().hours(SHORTEST_AGE_HOURS)));
    request.model.choice.target = target.named();
    NextStep::Leak(step.clone(), request)
}

impl Gathered<'_> {
    fn diagnose(mut self, named: &Path, request: &DoctorRequest) -> Result<Diagnosis> {
        let (source, scanned) = self.read.as_ref().map(|(source, scanned)| (*source, scanned)).unzip();
        for finding in scanned.iter().flat_map(|scanned| wrapper_findings(&scanned.integrity)) {
            self.findings.push(finding);
        }
        let findings = listed(self.findings);
        let voters =
            examine_voters(scanned.and_then(|scanned| scanned.meta.as_ref()), self.data_dir, request)?;
        let mut directory = None;
        if let (Some(data_dir), Some(target)) = (self.data_dir, self.target.of_nomad()) {
            let folder = source.and_then(|source| source.path.parent());
            let examined = folder.map(|folder| ExaminedSnapshot { folder, findings: &findings.listed });
            directory = Some(data_dir::examine(data_dir, examined, target.release)?);
        }

        let repairs = self.target.of_nomad().map(|target| Repairs::new(&findings, target));
        let restores = findings.errors().next().is_none();
        let advise = |finding: &Finding| {
            let action = match &finding.fix {
                Fix::Mend(_) => repairs.as_ref()?.action(finding.code)?,
                Fix::Server(step) => NextStep::Server(step.clone()),
                Fix::Leak(LeakStep::PruneCollectable) if !restores => return None,
                Fix::Leak(step) => leak_action(step, self.target),
                Fix::None | Fix::PruneDead => return None,
            };
            Some(match source {
                Some(source) => Advice::new(source, action),
                None => Advice::for_path(named, action),
            })
        };
        let of_directory = directory.iter().flat_map(|directory| &directory.findings);
        let all = findings.listed.iter().chain(&voters.findings).chain(of_directory);
        Ok(Diagnosis {
            file: source.map_or_else(|| named.into(), Source::name),
            partial: scanned.is_some_and(|scanned| !scanned.is_whole()),
            target: None,
            other_target: Some(self.target),
            quorum: voters.quorum,
            start: directory.as_ref().map(|directory| directory.start.clone()),
            findings: grouped(all, &findings.unlisted, advise),
            notes: match source {
                Some(source) => source_notes(source).into_iter().map(DoctorNote::File).collect(),
                None => vec![DoctorNote::NoSnapshot],
            },
        })
    }
}

fn diagnose_nomad(source: &Source, pass: Pass, request: &DoctorRequest) -> Result<Diagnosis> {
    let (mut rules, mut state) = (Rules::default(), State::default());
    let scanned = nomad::entry::walk(pass, |entry| {
        rules.visit(entry);
        state.visit(entry);
    })?;
    let target = rules.target(request.model.choice.target);
    let mut findings = rules.finish(&scanned, target.release);
    // What lies past damage would seem to be missing.
    if scanned.is_whole() {
        health::examine(&state, state.saved_at(&scanned), &mut findings);
    }
    let data_dir = DataDir::read(&source.named)?;
    let target = OtherTarget::Nomad(target);
    Gathered { read: Some((source, scanned)), findings, target, data_dir: data_dir.as_ref() }
        .diagnose(&source.named, request)
}

fn diagnose_vault(source: &Source, pass: Pass, request: &DoctorRequest) -> Result<Diagnosis> {
    let mut issuers = BTreeMap::<Vec<u8>, u64>::new();
    let mut lease_bytes = 0;
    let (scanned, mut findings) = check_vault(pass, |view, record| {
        if let Some(issuer) = vault::lease_issuer(view.key) {
            *issuers.entry(issuer.into()).or_default() += 1;
            lease_bytes += record.size();
        }
    })?;
    let issuers: Vec<(&[u8], u64)> = issuers.iter().map(|(issuer, leases)| (&issuer[..], *leases)).collect();
    if let Some(finding) = vault::leases::build_up(&issuers, lease_bytes) {
        findings.push(finding);
    }
    let target = OtherTarget::Vault { was_named: request.model.choice.target.is_some() };
    Gathered { read: Some((source, scanned)), findings, target, data_dir: None }
        .diagnose(&source.named, request)
}

pub(super) fn diagnose(source: &Source, pass: Pass, request: &DoctorRequest) -> Result<Diagnosis> {
    match pass.product {
        Product::Vault => diagnose_vault(source, pass, request),
        _ => diagnose_nomad(source, pass, request),
    }
}

/// For a data directory of Nomad's that has only its log.
pub(super) fn diagnose_log(data_dir: &DataDir, request: &DoctorRequest) -> Result<Diagnosis> {
    let target = OtherTarget::Nomad(Rules::default().target(request.model.choice.target));
    Gathered { read: None, findings: Collector::default(), target, data_dir: Some(data_dir) }
        .diagnose(&data_dir.path, request)
}
