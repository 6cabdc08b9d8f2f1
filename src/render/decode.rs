//! Writes a JSON line for each record. The workers make the lines, so they stream at their speed.

use std::{io::Write, ops::Range};

use bumpalo::Bump;

use super::{json, show::describe_near_names};
use crate::{
    base::{
        error::{Error, Result},
        finding::Finding,
        shell::shell_word,
    },
    commands::decode::{Passes, RecordFilter, RecordLine, Sieve, Unmatched},
    format::scan::{
        batch::Batch,
        pass::{Pass, Scanned},
        pipeline::Mapper,
    },
    product::{
        any::{AnyProduct, Item},
        traits::{MAX_FLAWS, undecodable},
    },
    schema::{present::Disclosure, secrets::Secrets},
};

struct LineMaker<'f> {
    product: AnyProduct,
    /// The types' names, by type byte.
    type_names: Vec<String>,
    filter: &'f RecordFilter,
    secrets: Secrets,
}

struct MadeLines<'a> {
    text: Vec<u8>,
    /// Each record, and its line in `text` if it may pass.
    items: Vec<(Item<'a>, Passes, Range<usize>)>,
    flaws: Vec<Finding>,
}

impl Mapper for LineMaker<'_> {
    type Part<'a> = MadeLines<'a>;

    fn map<'a>(&self, batch: &'a Batch, arena: &'a Bump) -> MadeLines<'a> {
        let items = self.product.map(batch, arena);
        let mut part = MadeLines {
            text: Vec::with_capacity(2 * batch.bytes().len()),
            items: Vec::with_capacity(items.len()),
            flaws: Vec::new(),
        };
        let mut checker = self.product.fit_checker();
        let mut tree = Bump::new();
        for item in items {
            let passes = self.filter.passes(&item);
            let start = part.text.len();
            let mut error = None;
            if passes != Passes::No {
                let disclosure = Disclosure::of(self.secrets, || item.fits(&mut checker));
                let type_name = &self.type_names[usize::from(item.type_byte())];
                let line = RecordLine::new(&item, type_name, batch.header.last_index, disclosure, &tree);
                error = line.error;
                // Writing to memory can't fail, and a line has no key that JSON refuses.
                let _ = json::push_line(&line, &mut part.text);
                tree.reset();
            }
            if part.flaws.len() < MAX_FLAWS {
                part.flaws.extend(item.flaw_finding().or_else(|| Some(undecodable(item.record(), error?))));
            }
            part.items.push((item, passes, start..part.text.len()));
        }
        part
    }
}

/// Returns what the pass found, with the records that could not be decoded among the faults.
pub(crate) fn write(
    product: AnyProduct,
    pass: Pass,
    filter: &RecordFilter,
    secrets: Secrets,
    unmatched: &mut Unmatched,
    out: &mut (impl Write + Send),
) -> Result<Scanned> {
    let (mut sieve, mut flaws) = (Sieve::default(), Vec::new());
    let lines = LineMaker {
        product,
        type_names: (0..=u8::MAX).map(|byte| product.table(byte).name).collect(),
        filter,
        secrets,
    };
    let mut scanned = pass.run(&lines, |_, part| {
        for (item, ..) in &part.items {
            unmatched.visit(item);
        }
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

/// A sentence or two for each name that matches nothing.
pub(crate) fn describe_unmatched(unmatched: &Unmatched) -> Vec<String> {
    let mut notes = Vec::new();
    for (flag, search) in &unmatched.0 {
        let (typed, near) = (shell_word(&search.pattern.typed), describe_near_names(&search.near_names()));
        notes.push(format!("{flag} {typed} matches nothing in this snapshot. {near}"));
    }
    notes
}
