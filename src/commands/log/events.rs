//! Writes as rows for people, and the most destructive of them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::{callers::Caller, filter::LogFilter, trail::Step};
use crate::product::touch::{Touch, TouchKind};

/// What the removal of something that others depend on counts as, in single keys.
const SHARED_WEIGHT: u64 = 10;

/// A write, with those of its touches that were asked for.
#[derive(Clone, Serialize)]
pub(crate) struct Event {
    pub index: u64,
    pub time: Option<Timestamp>,
    pub caller: Caller,
    pub attempt: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub recovered: bool,
    /// The write only clears dead registrations or logins away.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub clean_up: bool,
    pub touches: Vec<Touch>,
    /// How many keys or instances it is known to take along. It may have taken more.
    pub takes_along: u64,
}

impl Event {
    pub fn new(step: Step<'_>, filter: &LogFilter) -> Self {
        let Step { write, caller, mut touches, is_attempt, .. } = step;
        touches.retain(|touch| filter.wants(touch));
        Self {
            index: write.entry.index,
            time: write.entry.time,
            caller: caller.clone(),
            attempt: is_attempt,
            recovered: write.entry.is_recovered,
            clean_up: !touches.is_empty() && touches.iter().all(Touch::is_clean_up),
            takes_along: touches.iter().map(|touch| touch.takes_along).sum(),
            touches,
        }
    }
}

fn weight(touch: &Touch) -> u64 {
    match touch.kind {
        _ if !touch.removes() => 0,
        // These end in the ordinary course of things.
        TouchKind::Session
        | TouchKind::Command
        | TouchKind::Evaluation
        | TouchKind::Allocation
        | TouchKind::Deployment => 0,
        TouchKind::Key | TouchKind::Service | TouchKind::Check => 1,
        TouchKind::Token if !touch.login.is_empty() => 1,
        _ => SHARED_WEIGHT + touch.takes_along,
    }
}

/// Keeps the writes that remove most. Of equal ones it keeps the later. Clean-ups come last.
#[derive(Default)]
pub(super) struct Destructive(BTreeMap<(bool, u64, u64), Event>);

impl Destructive {
    pub fn add(&mut self, event: &Event, most: usize) {
        let weight = event.touches.iter().map(weight).sum();
        if weight == 0 {
            return;
        }
        let mut event = event.clone();
        event.touches.retain(Touch::removes);
        self.0.insert((!event.clean_up, weight, event.index), event);
        if self.0.len() > most {
            self.0.pop_first();
        }
    }

    pub fn ranked(self) -> Vec<Event> {
        self.0.into_values().rev().collect()
    }
}
