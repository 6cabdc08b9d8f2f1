//! Whether a program would make of a log what the servers that wrote it did.

use std::ops::ControlFlow;

use bumpalo::Bump;

use super::{
    RecoverRequest,
    plan::Plan,
    replay,
    replay::Program,
    report::{Skipped, Stop},
    survey::{Base, Survey},
};
use crate::{
    base::error::Result,
    commands::{log::command, verify::verify},
    format::{
        archive::source::Source,
        raftlog::entry::LogEntry,
        scan::framing::Product,
        wire::{encode::Encode, value::Value},
    },
    product::consul::{
        log::request::read_msgpack,
        tables::RecordType,
        versions::{HAS_LOG_TIMES, OBEYS_LEGACY_ACLS, Release},
    },
    schema::field_check::fields_lost,
};

/// What the program would pass over in one entry, if anything.
fn skipped_in(entry: &LogEntry<'_>, program: Release) -> Option<String> {
    let record_type = RecordType::from(command::type_byte(entry)?);
    if record_type == RecordType::LEGACY_ACL && !OBEYS_LEGACY_ACLS.contains(&program.version) {
        return Some("a change to a legacy ACL token".into());
    }
    // A request is the record itself, or has it or a list of them in one of its fields.
    let (body, arena) = (&entry.data[1..], Bump::new());
    let mut records = vec![body.to_vec()];
    for (_, field) in read_msgpack(body, &arena).pairs() {
        match field {
            Value::Map(_) => records.push(field.encoded()),
            Value::List(items) => records.extend(items.iter().map(Encode::encoded)),
            Value::Scalar(_) => {}
        }
    }
    // A field that no descriptor has may be the request's own.
    let mut lost = records.iter().flat_map(|record| fields_lost(record_type, record, program));
    let lost = lost.find(|field| field.known_to.is_some())?;
    Some(format!("the field {}", lost.path))
}

fn skipped_in_log(
    survey: &Survey,
    plan: &Plan,
    request: &RecoverRequest,
    program: Release,
) -> Result<Option<Skipped>> {
    let mut found = None;
    survey.timeline.read(plan.after, plan.last, &mut |write| {
        let Some(what) = skipped_in(&write.entry, program).filter(|_| !request.skips(write)) else {
            return ControlFlow::Continue(());
        };
        found = Some(Skipped::Entry(replay::name_entry(write, Product::Consul), what));
        ControlFlow::Break(())
    })?;
    Ok(found)
}

fn skipped_in_base(base: &Base, program: Release) -> Result<Option<Skipped>> {
    let findings = verify(&Source::open(&base.path)?, Some(program))?.findings;
    Ok(findings.into_iter().find(|finding| finding.code.changes_meaning()).map(Skipped::InBase))
}

/// The newest version that is known to have written what is replayed. For Nomad, that is a client's.
pub(super) fn writer(survey: &Survey, plan: &Plan, of_base: Option<Release>) -> Option<Release> {
    let replayed = survey.timeline.between(plan.after, plan.last);
    let last_term = replayed.map(|slot| slot.term).max().unwrap_or(0);
    survey.servers.newest_by_term(last_term).max(of_base)
}

/// An older program drops the fields that it does not know, and says nothing.
fn require_new_enough(
    survey: &Survey,
    plan: &Plan,
    program: &Program,
    writer: Option<Release>,
) -> Result<(), Stop> {
    let (product, release) = (program.product(), program.release());
    let mut writers: Vec<Release> = writer.into_iter().collect();
    let mut replayed = survey.timeline.between(plan.after, plan.last);
    if product == Product::Consul && replayed.any(|slot| slot.time.is_some()) {
        writers.push(Release { version: HAS_LOG_TIMES.start, enterprise: false });
    }
    writers.retain(|writer| release.version < writer.version || writer.enterprise && !release.enterprise);
    match writers.into_iter().max() {
        Some(writer) => Err(Stop::ProgramTooOld { product, program: release, writer }),
        None => Ok(()),
    }
}

pub(super) fn require_fit(
    survey: &Survey,
    plan: &Plan,
    request: &RecoverRequest,
    program: &Program,
    writer: Option<Release>,
) -> Result<(), Stop> {
    require_new_enough(survey, plan, program, writer)?;
    let (product, release) = (program.product(), program.release());
    let is_own_line = writer.is_some_and(|writer| writer.version.line() == release.version.line());
    let was_named =
        if product == Product::Nomad { request.nomad.is_some() } else { request.consul.is_some() };
    // Nomad's servers never record their version, so a log without clients can't ask for one.
    let can_tell = writer.is_some() || product == Product::Consul;
    if !is_own_line && !was_named && can_tell {
        return Err(Stop::OtherProgramOnPath {
            product,
            program: release,
            path: program.path().into(),
            writer,
        });
    }
    // From the newest snapshot, a server of this line would do just the same at its next start.
    if product == Product::Nomad || is_own_line && plan.after >= survey.committed {
        return Ok(());
    }
    let mut skipped = skipped_in_log(survey, plan, request, release)?;
    if let Some(base) = plan.base.as_ref().filter(|_| skipped.is_none() && !is_own_line) {
        skipped = skipped_in_base(base, release)?;
    }
    skipped.map_or(Ok(()), |skipped| Err(Stop::ProgramSkips { program: release, skipped: Box::new(skipped) }))
}
