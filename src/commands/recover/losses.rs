//! The writes that a replay would lose, and that nobody has agreed to lose.

use std::ops::ControlFlow;

use super::{
    RecoverRequest, Until,
    plan::Plan,
    report::{Shortfall, Stop},
    survey::Survey,
};
use crate::format::raftlog::chunks::Wholeness;

/// With no point named, a replay must get to the last write that there ever was.
pub(super) fn require_last_write(survey: &Survey, plan: &Plan, request: &RecoverRequest) -> Result<(), Stop> {
    if request.allows_loss || !matches!(request.until, Until::LastWrite) {
        return Ok(());
    }
    if survey.committed <= plan.last && survey.timeline.is_known_to_end_at(plan.last) {
        return Ok(());
    }
    Err(Stop::Short(Box::new(Shortfall {
        last_index: plan.last,
        committed: survey.committed,
        beyond: plan.beyond.clone(),
        warnings: survey.warnings.clone(),
    })))
}

/// No write on the way may be mutilated.
pub(super) fn require_whole_writes(
    survey: &Survey,
    plan: &Plan,
    request: &RecoverRequest,
) -> Result<(), Stop> {
    if request.allows_loss {
        return Ok(());
    }
    if let Some(&index) = zeroed_entries(survey, plan, request).first() {
        return Err(Stop::Zeroed { index });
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
    lacking.map_or(Ok(()), |index| Err(Stop::LacksChunks { index }))
}

pub(super) fn zeroed_entries(survey: &Survey, plan: &Plan, request: &RecoverRequest) -> Vec<u64> {
    let replayed = survey.timeline.between(plan.after, plan.last);
    let zeroed = replayed.filter(|slot| slot.may_be_zeroed).map(|slot| slot.index);
    zeroed.filter(|index| !request.skipped.contains(index)).collect()
}
