//! Answers a command's questions from one pass over a Consul state.
use super::{
    judge,
    judge::facts::Facts,
    owners::OwnersTally,
    rules,
    rules::{
        AllRules, RestoreRules, gaps::UncheckedParts, logins::Logins, quorum, services, zeroed::ZeroedValues,
    },
    select::{Selection, finder::Finder},
    stale::{Assessment, loads::InstanceLoads, rule_on_names},
    state::{
        State,
        analysis::{Analysis, Parts, Seen},
    },
};
use crate::{
    base::{
        collector::Findings,
        error::Result,
        release::{Release, Target, TargetSource},
    },
    format::{
        archive::source::Source,
        scan::pass::{Pass, Scanned},
    },
    product::{
        questions::{Answers, Questions, RulesBasis, Scrutiny, Visit},
        staleness::Listing,
    },
};

/// Shows each record to the command.
struct Visitor<'v>(&'v mut Visit<'v>);

impl Analysis for Visitor<'_> {
    fn parts(&self) -> Parts {
        Parts::default()
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, _: &State) {
        self.0(seen.entry);
    }
}

/// The rules that share the pass. Only those that the scrutiny asks for are there.
#[derive(Default)]
struct RuleSets {
    restore: Option<RestoreRules>,
    all: Option<(AllRules, Logins)>,
    blind_spots: Option<(UncheckedParts, ZeroedValues)>,
}

impl RuleSets {
    fn new(scrutiny: Scrutiny, named: Option<Release>) -> Self {
        let mut sets = Self::default();
        match scrutiny {
            Scrutiny::Nothing => {}
            Scrutiny::Quick => sets.restore = Some(RestoreRules::new().without_field_check()),
            Scrutiny::NodeByNode => sets.restore = Some(RestoreRules::new().node_by_node()),
            Scrutiny::Restore => sets.restore = Some(RestoreRules::for_target(named)),
            Scrutiny::Verify => {
                sets.restore = Some(RestoreRules::for_target(named));
                sets.blind_spots = Some(Default::default());
            }
            Scrutiny::Everything => {
                sets.all = Some((AllRules::listing_all(Vec::new()).for_target(named), Logins::default()))
            }
        }
        sets
    }

    /// Adds the findings that need no judgement, and frees the largest table of the others.
    fn finish_restore(&mut self, state: &State, target: Release, answers: &mut Answers) {
        if let Some(rules) = self.restore.take() {
            answers.findings = rules.finish(state, target);
        }
        if let Some((unchecked, zeroed)) = self.blind_spots.take() {
            answers.findings.listed.splice(..0, state.origin.newer_version());
            zeroed.add_to(&mut answers.findings, &answers.scanned.integrity);
            answers.unchecked = unchecked.finish(target);
            answers.basis = Some(RulesBasis::of(target));
        }
        if let Some((rules, _)) = &mut self.all {
            rules.finish_identities(target);
        }
    }
}

/// Picks the target. Unless the user names a target, a data directory is judged for the version that its log
/// shows.
pub(super) fn logged_target(own: Target, logged: Option<Release>) -> Target {
    let Some(logged) = logged.filter(|_| !own.is_given()) else { return own };
    let release = Release { enterprise: logged.enterprise || own.release.enterprise, ..logged };
    Target { release, source: TargetSource::Log }
}

fn all_findings(rules: AllRules, logins: Logins, assessment: &Assessment<'_>) -> Findings {
    let Assessment { scanned, state, judgement, model, .. } = *assessment;
    let mut findings = rules.finish(state, scanned, model.target.release, judgement.clock.dating());
    services::find_costly(assessment, &mut findings);
    if rules::is_complete(state, scanned) {
        quorum::examine_autopilot(state, &mut findings);
        services::find_down_and_dead(assessment, &mut findings);
        logins.finish(assessment, &mut findings);
    }
    findings.for_version(model.target.release.version)
}

fn first_answers(state: &State, scanned: Scanned, target: Target) -> Answers {
    Answers {
        version: state.origin.writer(),
        datacenter: state.origin.datacenter.clone(),
        last_index: Some(state.origin.last_index(&scanned)),
        newer_version: state.origin.newer_version(),
        never_saved: state.origin.never_saved(),
        load: state.footprint.total(),
        min_quorum: state.settings.autopilot.as_ref().map(|(autopilot, _)| autopilot.min_quorum),
        is_complete: rules::is_complete(state, &scanned),
        ..Answers::new(scanned, Some(target))
    }
}

pub(super) fn read(source: &Source, pass: Pass, mut questions: Questions<'_>) -> Result<Answers> {
    let visitor = questions.visit.take().map(Visitor);
    let Questions { criteria, scrutiny, owners, inventories, listing, .. } = &questions;
    let mut sets = RuleSets::new(*scrutiny, questions.named_target());
    let mut tally = owners.map(OwnersTally::new);
    let mut facts =
        inventories.map(|lists| Facts::new(&criteria.evidence, lists, listing.unwrap_or(Listing::Totals)));
    let mut finder = (!criteria.names.is_empty()).then(|| Finder::new(&criteria.names, &pass));
    let mut loads = listing.map(|_| InstanceLoads::default());
    let weight = Parts { footprint: questions.weighs, ..Parts::default() };

    let rules = (&mut sets.restore, &mut sets.all, &mut sets.blind_spots);
    let of_the_dead = (&mut facts, &mut finder, &mut loads);
    let (state, mut scanned) = State::read(pass, &mut (rules, of_the_dead, &mut tally, weight, visitor))?;
    if listing.is_some() && sets.all.is_none() {
        scanned.integrity.faults.extend(state.unreadable.iter().cloned());
    }

    let logged = questions.logged_version.and_then(|logged| logged(state.origin.writer()));
    let target = questions
        .target
        .unwrap_or_else(|| logged_target(criteria.model.choice.target_for(&state.origin), logged));
    let mut answers = first_answers(&state, scanned, target);
    sets.finish_restore(&state, target.release, &mut answers);
    if !questions.weighs && tally.is_none() && facts.is_none() {
        return Ok(answers);
    }
    let model = criteria.model.choice.model_for(target)?;
    if let Some(facts) = &mut facts {
        let scanned = &answers.scanned.clone();
        let mut judgement = judge::judge(&state, facts, source, scanned)?;
        if let Some(finder) = finder {
            rule_on_names(&mut judgement, &Selection::by_name(finder, &state, scanned)?, &state);
        }
        let assessment =
            Assessment { source, scanned, state: &state, facts, judgement: &judgement, model: &model };
        if let Some((rules, logins)) = sets.all {
            answers.findings = all_findings(rules, logins, &assessment);
            answers.nodes = quorum::known_nodes(&state.catalog);
        }
        assessment.answer(criteria, loads.as_ref(), &mut answers);
    }
    answers.contents = tally.map(|tally| tally.into_contents(&state, &model));
    answers.model = Some(model);
    Ok(answers)
}
