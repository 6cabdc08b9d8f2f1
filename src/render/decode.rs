//! Writes a JSON line for each record. The workers make the lines, so they stream at their speed.

use std::{io::Write, ops::Range};

use bumpalo::Bump;

use super::json;
use crate::{
    analysis::decode::{Filter, Line, Passes, Sieve},
    consul::{entry::MAX_FLAWS, present::Secrets},
    error::{Error, Result},
    finding::Finding,
    product::any::{Item, type_name, undecodable},
    scan::{
        batch::Batch,
        framing::Product,
        pass::{Pass, Scanned},
        pipeline::Mapper,
    },
};

struct Lines<'f> {
    product: Product,
    /// By type byte.
    type_names: Vec<String>,
    filter: &'f Filter,
    secrets: Secrets,
}

struct Part<'a> {
    text: Vec<u8>,
    /// Each record, and its line in `text` if it may pass.
    items: Vec<(Item<'a>, Passes, Range<usize>)>,
    flaws: Vec<Finding>,
}

impl Mapper for Lines<'_> {
    type Part<'a> = Part<'a>;

    fn map<'a>(&self, batch: &'a Batch, arena: &'a Bump) -> Part<'a> {
        let (mut text, mut tree, mut flaws) =
            (Vec::with_capacity(2 * batch.bytes().len()), Bump::new(), Vec::new());
        let items = batch.records().map(|record| {
            let item = Item::read(self.product, record, arena);
            let (passes, start, mut error) = (self.filter.passes(&item), text.len(), None);
            if passes != Passes::No {
                let line = Line::new(
                    &item,
                    &self.type_names[usize::from(item.type_byte())],
                    batch.header.last_index,
                    self.secrets,
                    &tree,
                );
                error = line.error;
                // Writing to memory can't fail, and a line has no key that JSON refuses.
                let _ = json::push_line(&line, &mut text);
                tree.reset();
            }
            if flaws.len() < MAX_FLAWS {
                flaws.extend(item.flaw_finding().or_else(|| Some(undecodable(record, error?))));
            }
            (item, passes, start..text.len())
        });
        Part { items: items.collect(), text, flaws }
    }
}

/// Returns what the pass found, with the records that could not be decoded among the faults.
pub(crate) fn write(
    pass: Pass,
    filter: &Filter,
    secrets: Secrets,
    out: &mut (impl Write + Send),
) -> Result<Scanned> {
    let (product, mut sieve, mut flaws) = (pass.product, Sieve::default(), Vec::new());
    let lines = Lines {
        product,
        type_names: (0..=u8::MAX).map(|byte| type_name(product, byte)).collect(),
        filter,
        secrets,
    };
    let mut scanned = pass.run(&lines, |_, part| {
        // Lines that follow each other go out in one write.
        let mut runs: Vec<Range<usize>> = Vec::new();
        for (_, _, line) in part.items.iter().filter(|(item, passes, _)| sieve.keeps(filter, item, *passes)) {
            match runs.last_mut().filter(|run| run.end == line.start) {
                Some(run) => run.end = line.end,
                None => runs.push(line.clone()),
            }
        }
        flaws.extend(part.flaws.into_iter().take(MAX_FLAWS - flaws.len()));
        runs.into_iter()
            .try_for_each(|run| out.write_all(&part.text[run]))
            .map_err(|error| Error::io("write the output", &error))
    })?;
    scanned.integrity.faults.extend(flaws);
    Ok(scanned)
}
