//! Removes from Nomad's state what its collector would, and what a user names.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{Timestamp, tz::TimeZone};

use super::{
    Type, View,
    collection::{Cutoffs, collect},
    entry::{Entry, walk},
    ops,
    ops::{Effects, Operation},
    rules::Rules,
    state::{JobKey, Place, State},
};
use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding},
        hint::Setting,
        name_match::Glob,
        text::Text,
        units::some_of,
    },
    commands::{
        prune::{Pruned, Removed, Warning, carry_out, require_intact},
        verify::listed,
    },
    evidence::request::Before,
    format::{archive::source::Source, scan::pass::Pass},
    product::{consul::versions::Release, request::Names},
    rewrite::{
        copy::{Rewrite, Standard},
        destination::Destination,
    },
};

pub(crate) struct Request<'a> {
    pub before: Option<Before>,
    pub jobs: &'a [Glob],
    /// The stamp that each named ordinal must have.
    pub records: &'a BTreeMap<u64, String>,
    pub target: Option<Release>,
}

fn cutoffs(before: Before, now: Timestamp) -> Result<Cutoffs> {
    let cutoff = match before {
        Before::Time(time) => time,
        Before::Ago(span) => {
            let then = now.to_zoned_datetime(TimeZone::UTC).checked_sub(span);
            then.map_err(|_| Error::invalid("that duration reaches back too far"))?.timestamp()
        }
        Before::Index(_) => {
            return Err(Error::invalid("Nomad dates its records, so the cutoff is a time and not an index"));
        }
    };
    Ok(Cutoffs::all_at(cutoff, now))
}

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

fn is_stamped(entry: &Entry<'_>, stamp: &str) -> bool {
    View::read(entry.record).unwrap_or_default().stamp(entry.record) == stamp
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

/// So that a dry run refuses what a real one would.
fn require_restorable(findings: Vec<Finding>, effects: &Effects, standard: Standard) -> Result<()> {
    let mut errors: Vec<Finding> = findings.into_iter().filter(Finding::is_error).collect();
    errors.retain(|error| error.code == Code::TypeUnsupported || !effects.patch.drops(error.ordinal()));
    if errors.is_empty() { Ok(()) } else { Err(standard.refusal(&errors)) }
}

fn warnings(state: &State, effects: &Effects) -> Vec<Warning> {
    let mut warnings = Vec::new();
    let live: BTreeSet<JobKey> = effects.live_jobs.iter().copied().collect();
    let named = state.job_names().filter(|(key, ..)| live.contains(key));
    let mut names: Vec<Text> = named.map(|(_, namespace, id)| full_name(namespace, id)).collect();
    names.sort();
    if !names.is_empty() {
        warnings.push(Warning::LiveJobs(names));
    }
    if effects.live_allocations > 0 {
        warnings.push(Warning::LiveAllocations(effects.live_allocations));
    }
    let goes = |key: &JobKey| state.jobs.get(key).is_some_and(|job| effects.patch.drops(job.place.ordinal));
    let children = state.jobs.iter().filter(|(key, job)| !goes(key) && job.parent.as_ref().is_some_and(goes));
    match children.count() {
        0 => {}
        children => warnings.push(Warning::ChildJobsStay(children as u64)),
    }
    warnings
}

/// `source` must be rereadable.
pub(crate) fn prune(
    source: &Source,
    pass: Pass,
    request: &Request<'_>,
    destination: Option<&Destination>,
) -> Result<Pruned> {
    let (mut rules, mut state) = (Rules::listing_all(Code::ALL.to_vec()), State::default());
    let mut named = BTreeMap::new();
    let scanned = walk(pass, |entry| {
        rules.visit(entry);
        state.visit(entry);
        let ordinal = entry.record.ordinal();
        if request.records.get(&ordinal).is_some_and(|stamp| is_stamped(entry, stamp)) {
            named.insert(ordinal, Place::of(entry));
        }
    })?;
    require_intact(source, &scanned)?;
    if let Some(&ordinal) = request.records.keys().find(|ordinal| !named.contains_key(ordinal)) {
        return Err(Names::foreign_record(ordinal));
    }

    let mut operations: Vec<Operation> = named.into_values().map(Operation::Delete).collect();
    for glob in request.jobs {
        operations.extend(jobs_matching(&state, glob)?.into_iter().map(Operation::PurgeJob));
    }
    if let Some(before) = request.before {
        operations.extend(collect(&state, cutoffs(before, state.saved_at(&scanned))?));
    }
    let effects = ops::carry_out(&state, operations);
    require_whole_jobs(&state, &effects)?;
    let (meta, target) = (rules.meta(&scanned), rules.target(request.target).release);
    let standard = Standard::Nomad(target);
    require_restorable(listed(rules.finish(&scanned, target)).listed, &effects, standard)?;

    let warnings = warnings(&state, &effects);
    drop(state);
    let mut removed = Vec::new();
    for (kind, &ops::Removed { records, bytes }) in &effects.removed {
        removed.push(Removed { what: kind.to_string(), records, bytes });
    }
    removed.sort_by_key(|removed| std::cmp::Reverse(removed.bytes));
    let rewrite = Rewrite { source, first_pass: &scanned, patch: &effects.patch, meta, standard };
    carry_out(&rewrite, destination, removed, warnings)
}
