//! Fills a Consul state from the result of a patch, without writing that.

use bumpalo::Bump;

use super::{
    entry::{Entry, FieldCheck},
    state::{Analysis, State},
};
use crate::{
    base::error::Result,
    format::scan::{batch::Batch, pipeline::Mapper},
    rewrite::{
        copy::{Rewrite, reread_mapped},
        patch::{Held, Patch},
    },
};

/// Reads the views of the records that a patch leaves as they are.
struct Untouched<'p> {
    patch: &'p Patch,
    field_check: FieldCheck,
}

impl Mapper for Untouched<'_> {
    type Part<'a> = Vec<Entry<'a>>;

    fn map<'a>(&self, batch: &'a Batch, arena: &'a Bump) -> Vec<Entry<'a>> {
        let records = batch.records().filter(|record| !self.patch.changes(record.ordinal()));
        Entry::read_all(records, self.field_check, arena)
    }
}

impl Rewrite<'_> {
    /// Fills a Consul state from the result, whose records keep the ordinals and offsets of the input.
    pub fn preview(&self, analysis: &mut impl Analysis) -> Result<State> {
        let field_check = analysis.parts().field_check();
        let mut state = State::new(analysis.parts());
        let mut held = Held::new();
        let mapper = Untouched { patch: self.patch, field_check };
        reread_mapped(self.source, self.first_pass, &mapper, |batch, untouched| {
            // The views that have had their turn, and that the state has yet to take.
            let mut waiting = 0..0;
            for record in batch.records() {
                self.patch.apply(record, &mut held, &mut |result| {
                    let next = untouched.get(waiting.end);
                    if next.is_some_and(|entry| std::ptr::eq(entry.record.bytes(), result.bytes())) {
                        waiting.end += 1;
                    } else {
                        state.add(&untouched[waiting.clone()], analysis);
                        waiting.start = waiting.end;
                        state.add(&[Entry::read(result, field_check, &Bump::new())], analysis);
                    }
                    Ok(())
                })?;
            }
            state.add(&untouched[waiting], analysis);
            Ok(())
        })?;
        self.patch.inserted(self.first_pass.records + 1, &mut |record| {
            state.add(&[Entry::read(record, field_check, &Bump::new())], analysis);
            Ok(())
        })?;
        state.finish(self.first_pass);
        Ok(state)
    }
}
