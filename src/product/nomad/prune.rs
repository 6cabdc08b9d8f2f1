//! Removes from Nomad's state what its collector would, and what a user names.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use super::{
    Type,
    collection::{Cutoffs, collect},
    entry::walk,
    needs::Needs,
    ops,
    ops::{Effects, Operation},
    origin::Origin,
    state::{JobKey, Place, State},
};
use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding},
        hint::{Hint, Setting},
        name_match::Glob,
        text::Text,
        units::{counted, some_of},
    },
    format::{archive::source::Source, scan::pass::Pass},
    product::{
        removal::{Pruned, Reason, Removal, RemovalRequest, Thing},
        request::Names,
        traits::View,
    },
    rewrite::patch::Revision,
};

fn full_name(namespace: &Text, id: &Text) -> Text {
    Text([&namespace.0[..], b"/", &id.0].concat())
}

/// The pattern is for `NAMESPACE/ID`, or for an ID within one namespace.
fn jobs_matching(state: &State, glob: &Glob) -> Result<Vec<JobKey>> {
    let mut jobs = Vec::new();
    let mut namespaces = BTreeSet::new();
    for (key, namespace, id) in state.job_names() {
        if glob.matches(&full_name(namespace, id).0, true) {
            jobs.push(key);
        } else if glob.matches(&id.0, true) {
            jobs.push(key);
            namespaces.insert(namespace);
        }
    }
    if jobs.is_empty() {
        return Err(Error::invalid(format!("{glob} matches no job"))
            .about(Setting::Job)
            .hint("It takes an ID or NAMESPACE/ID, and case matters. A child's ID starts with PARENT/."));
    }
    if namespaces.len() > 1 {
        return Err(Error::invalid(format!(
            "{glob} matches jobs in the namespaces {}",
            some_of(namespaces, 5)
        ))
        .about(Setting::Job)
        .hint(format!("Write NAMESPACE/{glob} for one of them, or */{glob} for all.")));
    }
    Ok(jobs)
}

/// A server can't update a job's allocations without its summary, or lead without its last launch.
fn require_whole_jobs(state: &State, effects: &Effects) -> Result<()> {
    let goes = |place: Place| effects.patch.drops(place.ordinal);
    for row in &state.attachments {
        let is_needed = matches!(row.place.kind, Type::JOB_SUMMARY | Type::PERIODIC_LAUNCH);
        if let Some(job) =
            state.jobs.get(&row.job).filter(|job| is_needed && goes(row.place) && !goes(job.place))
        {
            let (ordinal, kind) = (row.place.ordinal, row.place.kind);
            let message = format!("names record {ordinal}, the {kind} of a job that stays");
            let hint = format!("Name the job too, which is record {}, or neither.", job.place.ordinal);
            return Err(Error::invalid(message).about(Setting::Records).hint(hint));
        }
    }
    Ok(())
}

fn thing_of(kind: Type) -> Thing {
    match kind {
        Type::NODE => Thing::Node,
        Type::JOB => Thing::Job,
        Type::EVAL => Thing::Evaluation,
        Type::ALLOC => Thing::Allocation,
        Type::DEPLOYMENT => Thing::Deployment,
        Type::TOKEN => Thing::Token,
        Type::SERVICE => Thing::Instance,
        _ => Thing::OtherRecord,
    }
}

fn account(source: &Source, state: &State, effects: &Effects) -> Pruned {
    let mut report = Pruned::default();
    for (place, reason) in &effects.removed {
        let name = place.kind.descriptor().map_or("Unknown", |descriptor| descriptor.name);
        report.add_record(thing_of(place.kind), name, *reason, place.bytes.into());
    }
    report.groups.sort_by_key(|group| Reverse(group.bytes));

    let live: BTreeSet<JobKey> = effects.live_jobs.iter().copied().collect();
    let named = state.job_names().filter(|(key, ..)| live.contains(key));
    let names: BTreeSet<Text> = named.map(|(_, namespace, id)| full_name(namespace, id)).collect();
    if !names.is_empty() {
        let jobs = counted(names.len() as u64, "job");
        report.warn(
            Code::TakesLiveWork,
            format!("You named {jobs} that had not ended: {}.", some_of(names, 5)),
        );
    }
    if effects.live_allocations > 0 {
        let allocations = counted(effects.live_allocations, "allocation");
        report.warn(
            Code::TakesLiveWork,
            format!(
                "The prune takes {allocations} that may still run. A client stops what the servers no longer \
                list."
            ),
        );
    }
    let goes = |key: &JobKey| state.jobs.get(key).is_some_and(|job| effects.patch.drops(job.place.ordinal));
    let children =
        state.jobs.iter().filter(|(key, job)| !goes(key) && job.parent.as_ref().is_some_and(goes)).count();
    if children > 0 {
        let message = format!("The prune keeps {} whose parent goes.", counted(children as u64, "job"));
        report.warnings.push(Finding::note(Code::ReferencesStay, message).fixed_by(Hint::NameChildJobs));
    }
    report.warnings.extend(source.notes());
    report.warn(Code::RestoreRollsBack, "A restore undoes every write since the snapshot.");
    report
}

pub(super) fn remove(source: &Source, pass: Pass, request: &RemovalRequest<'_>) -> Result<Removal> {
    let criteria = request.criteria;
    let mut needs = request.later.map(Needs::of).transpose()?;
    let (mut origin, mut state, mut named) = (Origin::default(), State::default(), BTreeMap::new());
    let records = &criteria.names.records;
    let scanned = walk(pass, false, |entry| {
        origin.visit(entry);
        state.visit(entry);
        if let Some(needs) = &mut needs {
            needs.visit(entry);
        }
        let ordinal = entry.record.ordinal();
        if records.get(&ordinal).is_some_and(|stamp| entry.stamp(0).as_ref() == Some(stamp)) {
            named.insert(ordinal, Place::of(entry));
        }
    })?;
    scanned.require_prunable(source)?;
    if let Some(&ordinal) = records.keys().find(|ordinal| !named.contains_key(ordinal)) {
        return Err(Names::foreign_record(ordinal));
    }

    let mut operations: Vec<_> =
        named.into_values().map(|place| (Operation::Delete(place), Reason::NAMED)).collect();
    for glob in &criteria.names.jobs {
        operations.extend(
            jobs_matching(&state, glob)?.into_iter().map(|job| (Operation::PurgeJob(job), Reason::NAMED)),
        );
    }
    if let Some(before) = criteria.evidence.before {
        operations.extend(collect(&state, Cutoffs::given(before, state.saved_at(&scanned))?));
    }
    let needed_later = needs.map_or(0, |needs| needs.spare(&state, &mut operations));
    let effects = ops::carry_out(&state, operations);
    require_whole_jobs(&state, &effects)?;
    let report = Pruned { needed_later, ..account(source, &state, &effects) };
    let (meta, target) = (origin.meta(&scanned), origin.target(criteria.model.choice.target));
    let revision = Revision { patch: effects.patch, meta: Some(meta), target: Some(target) };
    Ok(Removal { scanned, revision, report, plan: None, servers: Vec::new(), weight: None })
}
