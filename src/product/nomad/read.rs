//! Answers a command's questions from one pass over a state of Nomad's.
use jiff::Span;

use super::{
    collection::collection_advice, contents::JobTally, entry::walk, health, keystore::keys_beside,
    origin::Origin, rules::Rules, stale, state::State,
};
use crate::{
    base::error::Result,
    evidence::request::Before,
    format::{archive::source::Source, scan::pass::Pass},
    product::{
        mending::wrapper_findings,
        questions::{Answers, Questions, Scrutiny},
    },
};

/// The shortest of Nomad's own ages for collection. A prune with this cutoff takes all that is overdue.
const SHORTEST_AGE_HOURS: i64 = 1;

pub(super) fn read(source: &Source, pass: Pass, mut questions: Questions<'_>) -> Result<Answers> {
    let (checks_fields, is_diagnosis) =
        (questions.scrutiny.checks_every_field(), questions.scrutiny == Scrutiny::Everything);
    let (mut origin, mut state) = (Origin::default(), State::default());
    let mut rules = checks_fields.then(Rules::default);
    let mut tally = questions.owners.map(JobTally::new);
    let needs_state = is_diagnosis || tally.is_some() || questions.listing.is_some();
    let mut visit = questions.visit.take();
    let scanned = walk(pass, checks_fields, |entry| {
        origin.visit(entry);
        if needs_state {
            state.visit(entry);
        }
        if let Some(rules) = &mut rules {
            rules.visit(entry);
        }
        if let Some(tally) = &mut tally {
            tally.visit(entry);
        }
        if let Some(visit) = &mut visit {
            visit(entry);
        }
    })?;

    let target = questions.target.unwrap_or_else(|| origin.target(questions.named_target()));
    let mut findings = rules.map(|rules| rules.finish(&scanned, &origin, target.release)).unwrap_or_default();
    let before = questions.criteria.evidence.before;
    if is_diagnosis {
        // What lies past damage would seem to be missing.
        if scanned.is_whole() {
            health::find_missing_keys(&state, &keys_beside(source), &mut findings);
            health::examine(&state, state.saved_at(&scanned), before, &mut findings)?;
        }
        findings.extend(wrapper_findings(&scanned.integrity));
    }
    let mut answers = Answers {
        version: origin.version,
        last_index: Some(origin.meta(&scanned).index),
        findings: findings.finish(),
        contents: tally.map(|tally| tally.into_contents(source, &state, &scanned)),
        staleness: questions.listing.map(|listing| stale::report(source, &state, listing)),
        ..Answers::new(scanned, Some(target))
    };
    if is_diagnosis && answers.findings.errors().next().is_none() {
        let before = before.unwrap_or(Before::Ago(Span::new().hours(SHORTEST_AGE_HOURS)));
        answers.for_the_dead = Some(collection_advice(source, before, questions.criteria.model));
    }
    Ok(answers)
}
