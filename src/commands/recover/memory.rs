//! Makes a replay fit the memory that there is, or refuses it before a server is started and killed.

use std::ops::ControlFlow;

use super::{RecoverRequest, plan::Plan};
use crate::{
    base::{
        error::{Error, Result},
        hint::Hint,
        units::bytes,
    },
    format::{archive::source::Source, raftlog::timeline::Timeline},
    memory::model::Restore,
    product::{
        any::AnyProduct,
        consul::shelf::Shelf,
        questions::{Questions, Scrutiny},
    },
    rewrite::copy::Rewrite,
    server::{
        program::Program,
        run::Mode,
        stage::{Staged, Stager},
    },
};

/// What a replay's base lacks, with the whole base that it is read from.
pub(super) struct Shelved {
    pub shelf: Shelf,
    _whole: Staged,
}

pub(super) struct MemoryBudget<'a> {
    pub limit: u64,
    pub program: &'a Program,
    pub timeline: &'a Timeline,
    pub plan: &'a Plan,
    pub request: &'a RecoverRequest,
}

impl MemoryBudget<'_> {
    fn estimate(&self, staged: &Staged) -> Result<Option<Restore>> {
        let source = Source::open(&staged.file())?;
        let (product, pass) = AnyProduct::open(&source)?;
        let questions =
            Questions { weighs: true, ..Questions::checking(Scrutiny::Nothing, Some(self.program.release)) };
        Ok(product.read(&source, pass, questions)?.restore())
    }

    fn read_later(&self, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        self.timeline.read(self.plan.after, self.plan.last, &mut |write| {
            if write.entry.is_command() && !self.request.skips(write) {
                visit(&write.entry.data);
            }
            ControlFlow::Continue(())
        })
    }

    /// Returns the base to replay on. That is the whole one if it fits.
    pub fn fit(&self, whole: Staged) -> Result<(Staged, Option<Shelved>)> {
        if self.program.product != AnyProduct::Consul
            || self.estimate(&whole)?.is_none_or(|restore| restore.fits(self.limit))
        {
            return Ok((whole, None));
        }
        let source = Source::open(&whole.file())?.rereadable()?;
        let (shelf, patch, scanned) =
            Shelf::fill(&source, AnyProduct::open(&source)?.1, &|visit| self.read_later(visit))?;
        let mut stager = Stager::new(Mode::Boot)?;
        Rewrite { source: &source, first_pass: &scanned, patch: &patch }
            .stream(&mut |bytes| stager.write(bytes))?;
        let smaller = stager.finish(self.plan.after)?;
        if let Some(restore) = self.estimate(&smaller)?.filter(|restore| restore.peak_rss_bytes > self.limit)
        {
            let (peak, limit) = (bytes(restore.peak_rss_bytes), bytes(self.limit));
            let message = format!("the replay would take an estimated {peak}, and its limit is {limit}");
            return Err(Error::invalid(message).suggest(Hint::RaiseLimits).suggest(Hint::RescueInstead));
        }
        Ok((smaller, Some(Shelved { shelf, _whole: whole })))
    }
}
