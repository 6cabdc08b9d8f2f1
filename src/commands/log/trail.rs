//! The log as an audit trail: each write with its caller, and with what it touched.

use std::{cmp::Reverse, collections::BTreeSet, ops::ControlFlow, path::PathBuf};

use bumpalo::Bump;
use jiff::Timestamp;

use super::{
    callers,
    callers::{Caller, Callers},
    command,
    filter::LogFilter,
    input::LogInput,
    lookup,
    recall::Recall,
};
use crate::{
    base::{error::Result, text::Text},
    format::raftlog::{
        chunks::Write,
        condition::{Condition, Indexes},
    },
    product::{
        any::AnyProduct,
        log_request::LogRequest,
        touch::{Touch, TouchKind, Touches},
    },
    schema::secrets::Secrets,
};

/// A write that has passed a filter.
pub(crate) struct Step<'a> {
    pub write: &'a Write<'a>,
    /// The product whose log it is, or `None` if the log is of a program that we don't know.
    pub product: Option<AnyProduct>,
    pub type_name: String,
    /// The decoded request, or `None` unless it is a command of a product that we know.
    pub request: Option<LogRequest<'a>>,
    pub caller: &'a Caller,
    /// What the write touched. The list is never empty.
    pub touches: Vec<Touch>,
    pub is_attempt: bool,
    pub arena: &'a Bump,
    pub(super) callers: &'a Callers,
}

pub(crate) struct Trail<'a> {
    pub input: &'a LogInput,
    pub product: Option<AnyProduct>,
    pub span: Option<Indexes>,
    /// The earliest and the latest time of an entry.
    pub times: Option<(Timestamp, Timestamp)>,
    /// All that the log has.
    pub operations: BTreeSet<Text>,
    /// The snapshots that could not be read to their end.
    pub unread: Vec<PathBuf>,
    callers: Callers,
    recall: Recall,
}

fn request_in<'a>(
    write: &'a Write<'_>,
    product: Option<AnyProduct>,
    secrets: Secrets,
    arena: &'a Bump,
) -> Option<LogRequest<'a>> {
    command::type_byte(&write.entry)?;
    Some(product?.request(&write.entry.data, secrets, arena))
}

/// An entry that names nothing closer touches what its type stands for.
fn effect_of(product: Option<AnyProduct>, request: Option<&LogRequest<'_>>, name: &str) -> Touches {
    let mut effect =
        product.zip(request).map(|(product, request)| product.touches(request)).unwrap_or_default();
    if effect.touches.is_empty() {
        let op = request.map(|request| request.value.text("Op")).unwrap_or_default();
        effect.touches.push(Touch::new(TouchKind::Command, op, name.as_bytes()));
    }
    effect
}

impl<'a> Trail<'a> {
    /// Reads the log once, and then the snapshots beside it if it leaves a caller or a name open.
    pub fn survey(input: &'a LogInput) -> Result<Self> {
        let product = input.product()?;
        let mut trail = Self {
            input,
            product,
            span: None,
            times: None,
            operations: BTreeSet::new(),
            unread: Vec::new(),
            callers: Callers::default(),
            recall: Recall::new(product),
        };
        let mut arena = Bump::new();
        input.read(&mut |write| {
            arena.reset();
            trail.survey_write(write, &arena);
            ControlFlow::Continue(())
        })?;
        trail.callers.name_by_log();
        let mut snapshots = input.snapshots();
        snapshots.sort_by_key(|snapshot| Reverse(snapshot.meta.index));
        for snapshot in snapshots {
            let Self { callers, recall, unread, .. } = &mut trail;
            let is_needed = callers.any_is_unknown() || recall.needs_names() || recall.has_trees();
            if is_needed && lookup::look_up(&snapshot.folder, snapshot.meta.index, callers, recall).is_err() {
                unread.push(snapshot.folder);
            }
        }
        Ok(trail)
    }

    fn survey_write(&mut self, write: &Write<'_>, arena: &Bump) {
        let span = self.span.get_or_insert(Indexes { first: write.first_index(), last: 0 });
        span.last = span.last.max(write.entry.index);
        if let Some(time) = write.entry.time {
            let (first, last) = self.times.unwrap_or((time, time));
            self.times = Some((first.min(time), last.max(time)));
        }
        let request = request_in(write, self.product, Secrets::Masked, arena);
        if let Some(request) = &request {
            self.callers.survey(request, write.entry.index);
        }
        for touch in effect_of(self.product, request.as_ref(), "").touches {
            self.recall.survey(&touch);
            if !touch.op.0.is_empty() {
                self.operations.insert(touch.op);
            }
        }
    }

    /// Gives `visit` each write that passes the filter, in order, until it breaks.
    pub fn walk(
        &self,
        filter: &LogFilter,
        secrets: Secrets,
        visit: &mut dyn FnMut(Step<'_>) -> ControlFlow<()>,
    ) -> Result<Condition> {
        let mut recall = self.recall.clone();
        let mut arena = Bump::new();
        self.input.read(&mut |write| {
            arena.reset();
            let (product, type_name) = (self.product, command::name_in(write, self.product));
            let request = request_in(write, product, secrets, &arena);
            let mut effect = effect_of(product, request.as_ref(), &type_name);
            recall.complete(&mut effect, write.entry.index);
            let caller = match &request {
                Some(request) => self.callers.of(request),
                None if write.entry.is_command() => &callers::NOT_RECORDED,
                None => &callers::SERVER,
            };
            let Touches { touches, is_attempt } = effect;
            let step = Step {
                write,
                product,
                type_name,
                request,
                caller,
                touches,
                is_attempt,
                arena: &arena,
                callers: &self.callers,
            };
            if filter.passes(&step) { visit(step) } else { ControlFlow::Continue(()) }
        })
    }
}
