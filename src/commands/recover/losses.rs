//! The writes that a replay would lose, and that nobody has agreed to lose.

use std::ops::ControlFlow;

use super::{
    RecoverRequest, Until,
    plan::Plan,
    replay::ReplayTally,
    report::{Beyond, SHOWN},
    survey::Survey,
};
use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding},
        hint::{Hint, Rerun, Setting},
        units::{counted, some_of},
    },
    format::raftlog::{chunks::Wholeness, condition::Indexes},
};

/// Refuses a replay that stops short. With no point named, a replay must get to the last write that there
/// ever was.
pub(super) fn require_last_write(survey: &Survey, plan: &Plan, request: &RecoverRequest) -> Result<()> {
    if request.allows_loss || !matches!(request.until, Until::LastWrite) {
        return Ok(());
    }
    if survey.committed <= plan.last && survey.timeline.is_known_to_end_at(plan.last) {
        return Ok(());
    }
    let (last, committed) = (plan.last, survey.committed);
    let later = if plan.beyond.is_some() || committed > last { "were" } else { "may have been" };
    let mut error =
        Error::harmful(format!("the replay reaches only index {last}, and there {later} later writes"))
            .explained_by(&survey.warnings)
            .explained_by(plan.beyond.as_ref().map(Beyond::finding).as_slice());
    if committed > last {
        error = error.hint(format!("A snapshot shows that the cluster had reached index {committed}."));
    }
    let stop_there = Rerun::WithValue(Setting::UntilIndex, last.to_string().into());
    Err(request
        .with_ways_across(error)
        .suggest(Hint::Rerun("To stop there, and lose any later write", stop_there)))
}

/// The error for a write that the log has only in part.
fn mutilated(why: String) -> Error {
    Error::harmful(why)
        .hint("Name another server's data directory too: its copy may be whole.")
        .suggest(Hint::ACCEPT_LOSS)
}

/// No write on the way may be mutilated.
pub(super) fn require_whole_writes(survey: &Survey, plan: &Plan, request: &RecoverRequest) -> Result<()> {
    if request.allows_loss {
        return Ok(());
    }
    if let Some(&index) = zeroed_entries(survey, plan, request).first() {
        return Err(mutilated(format!(
            "entry {index} has a whole disk sector of zeros, as a lost block leaves"
        )));
    }
    let mut lacking = None;
    if survey.timeline.after(plan.after).any(|slot| slot.is_chunk) {
        survey.timeline.read(plan.after, plan.last, &mut |write| {
            if write.wholeness != Wholeness::LacksChunks || request.skips(write) {
                return ControlFlow::Continue(());
            }
            lacking = Some(write.entry.index);
            ControlFlow::Break(())
        })?;
    }
    let Some(index) = lacking else { return Ok(()) };
    Err(mutilated(format!("the log lacks a chunk of the large write that ends at index {index}")))
}

pub(super) fn zeroed_entries(survey: &Survey, plan: &Plan, request: &RecoverRequest) -> Vec<u64> {
    let replayed = survey.timeline.between(plan.after, plan.last);
    let zeroed = replayed.filter(|slot| slot.may_be_zeroed).map(|slot| slot.index);
    zeroed.filter(|index| !request.skipped.contains(index)).collect()
}

/// What the result of a replay lacks or may lack, apart from what the survey has found.
pub(super) fn of_replay(
    survey: &Survey,
    plan: &Plan,
    request: &RecoverRequest,
    tally: &ReplayTally,
) -> Vec<Finding> {
    let mut losses = Vec::new();
    let mut lose = |message: String| losses.push(Finding::note(Code::WritesLost, message));
    for index in zeroed_entries(survey, plan, request) {
        lose(format!("Entry {index} has a disk sector of zeros, so its value may be damaged."));
    }
    for index in &tally.lacking_chunks {
        lose(format!(
            "The large write that ends at index {index} is lost, because the log lacks one of its chunks."
        ));
    }
    if !plan.gaps.is_empty() {
        lose(format!(
            "The replay went across {} with {} missing: index {}. Their writes are lost, and later \
             writes that depended on them may have had another effect.",
            counted(plan.gaps.len() as u64, "gap"),
            counted(plan.gaps.iter().copied().map(Indexes::count).sum(), "entry"),
            some_of(&plan.gaps, SHOWN),
        ));
    }
    losses.extend(plan.beyond.as_ref().map(Beyond::finding));
    losses
}
