//! Whether a program would make of a log what the servers that wrote it did.

use std::ops::ControlFlow;

use bumpalo::Bump;

use super::{
    RecoverRequest,
    plan::Plan,
    replay,
    survey::{Base, Survey},
};
use crate::{
    base::{
        error::{Error, Result},
        finding::Finding,
        hint::{Hint, Rerun},
        release::Release,
    },
    commands::{log::command, verify::verify},
    format::{
        archive::source::Source,
        raftlog::entry::LogEntry,
        wire::{encode::Encode, value::Value},
    },
    product::{
        any::AnyProduct,
        consul::{
            fields::fields_lost,
            tables::RecordType,
            versions::{HAS_LOG_TIMES, OBEYS_LEGACY_ACLS},
        },
        log_request::read_msgpack,
    },
    server::program::Program,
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
) -> Result<Option<Error>> {
    let mut found = None;
    survey.timeline.read(plan.after, plan.last, &mut |write| {
        let Some(what) = skipped_in(&write.entry, program).filter(|_| !request.skips(write)) else {
            return ControlFlow::Continue(());
        };
        let entry = replay::name_entry(write, AnyProduct::Consul);
        let error = Error::harmful(format!("Consul {program} would skip {what} in {entry}"));
        found = Some(error.suggest(Hint::NameServersVersion).suggest(Hint::RecoverInTwoSteps));
        ControlFlow::Break(())
    })?;
    Ok(found)
}

fn skipped_in_base(base: &Base, program: Release) -> Result<Option<Error>> {
    let findings = verify(&Source::open(&base.path)?, Some(program))?.findings;
    let skipped = findings.into_iter().find(|finding| finding.code.changes_meaning());
    let refusal = |finding: Finding| Error::harmful(format!("in the snapshot, {}", finding.message));
    Ok(skipped.map(|finding| refusal(finding).suggest(Hint::NameServersVersion)))
}

/// The newest version that is known to have written what is replayed. Only Consul's log shows a server's own.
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
) -> Result<()> {
    let (product, release) = (program.product, program.release);
    let mut writers: Vec<Release> = writer.into_iter().collect();
    let mut replayed = survey.timeline.between(plan.after, plan.last);
    if product == AnyProduct::Consul && replayed.any(|slot| slot.time.is_some()) {
        writers.push(Release { version: HAS_LOG_TIMES.start, enterprise: false });
    }
    writers.retain(|writer| release.version < writer.version || writer.enterprise && !release.enterprise);
    let Some(writer) = writers.into_iter().max() else { return Ok(()) };
    let message = format!(
        "{product} {release} is too old: {product} {writer} or later wrote this, and an older program \
     would drop what it does not know"
    );
    Err(Error::invalid(message)
        .hint(format!("Name one that is no older with {} PATH.", program.manual.setting)))
}

pub(super) fn require_fit(
    survey: &Survey,
    plan: &Plan,
    request: &RecoverRequest,
    program: &Program,
    writer: Option<Release>,
) -> Result<()> {
    require_new_enough(survey, plan, program, writer)?;
    let (product, release) = (program.product, program.release);
    let is_own_line = writer.is_some_and(|writer| writer.version.line() == release.version.line());
    let was_named = request.program_of(product).is_some();
    // Where the servers never record their version, a log without clients can't ask for one.
    let can_tell = writer.is_some() || product == AnyProduct::Consul;
    if !is_own_line && !was_named && can_tell {
        let of_log = match writer {
            Some(writer) if product == AnyProduct::Consul => format!("{writer} wrote this log"),
            Some(writer) => format!("this log's clients ran {writer}"),
            None => "nothing shows which version wrote this log".into(),
        };
        let (setting, path) = (program.manual.setting, program.path.as_os_str().as_encoded_bytes());
        return Err(Error::harmful(format!("the program on PATH is {product} {release}, and {of_log}"))
            .hint(format!(
                "Another version can make another state of the same entries. Name the servers' own with \
                 {setting} PATH."
            ))
            .suggest(Hint::Rerun("To replay with this one", Rerun::WithValue(setting, path.into()))));
    }
    // From the newest snapshot, a server of this line would do just the same at its next start.
    if product != AnyProduct::Consul || is_own_line && plan.after >= survey.committed {
        return Ok(());
    }
    let mut skipped = skipped_in_log(survey, plan, request, release)?;
    if let Some(base) = plan.base.as_ref().filter(|_| skipped.is_none() && !is_own_line) {
        skipped = skipped_in_base(base, release)?;
    }
    skipped.map_or(Ok(()), Err)
}
