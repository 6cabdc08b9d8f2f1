//! Writes a JSON line for each record. The workers make the lines, so they stream at their speed.

use std::{io::Write, ops::Range};

use bumpalo::Bump;

use super::json;
use crate::{
    analysis::decode::{Filter, Line, Passes},
    archive::source::Source,
    error::{Error, Result},
    product::consul::{
        present::Secrets,
        table::Table,
        walk::{Entry, MAX_FLAWS, Scrutiny},
    },
    scan::{
        batch::Batch,
        pass::{Pass, Scanned},
        pipeline::Mapper,
    },
};

struct Lines<'f> {
    filter: &'f Filter,
    secrets: Secrets,
}

struct Part<'a> {
    text: Vec<u8>,
    /// Each record, and its line in `text` if it may pass.
    entries: Vec<(Entry<'a>, Passes, Range<usize>)>,
}

impl Mapper for Lines<'_> {
    type Part<'a> = Part<'a>;

    fn map<'a>(&self, batch: &'a Batch, arena: &'a Bump) -> Part<'a> {
        let (mut text, mut scratch, mut tree) =
            (Vec::with_capacity(2 * batch.bytes().len()), Vec::new(), Bump::new());
        let entries = batch.records().map(|record| {
            let mut entry = Entry::read(record, Scrutiny::Views, arena);
            let (passes, start) = (self.filter.passes(&entry), text.len());
            if passes != Passes::No {
                let line = Line::new(&entry, batch.header.last_index, self.secrets, &tree);
                let error = line.error;
                // Writing to memory can't fail, and a line has no key that JSON refuses.
                let _ = json::write_line(&line, &mut scratch, &mut text);
                entry.flaw = entry.flaw.take().or(error.map(Into::into));
                tree.reset();
            }
            (entry, passes, start..text.len())
        });
        Part { entries: entries.collect(), text }
    }
}

/// Returns what the pass found, with the records that could not be decoded among the faults.
pub(crate) fn write(
    source: &Source,
    filter: &Filter,
    secrets: Secrets,
    out: &mut impl Write,
) -> Result<Scanned> {
    let (mut nodes, mut wanted_instances) = (Table::<(), ()>::default(), Table::<_, ()>::default());
    let mut flaws = Vec::new();
    let mut scanned = Pass::open_consul(source)?.run(&Lines { filter, secrets }, |_, part| {
        for (entry, passes, line) in &part.entries {
            let is_of_wanted_instance = filter.instance(entry).is_some_and(|(node, id, is_wanted)| {
                let node = nodes.entry((), node);
                if is_wanted {
                    wanted_instances.entry(node, id);
                }
                wanted_instances.find(node, id).is_some()
            });
            if *passes == Passes::Yes || is_of_wanted_instance {
                out.write_all(&part.text[line.clone()])
                    .map_err(|error| Error::io("write the output", &error))?;
            }
            if flaws.len() < MAX_FLAWS {
                flaws.extend(entry.flaw_finding());
            }
        }
        Ok(())
    })?;
    scanned.integrity.faults.extend(flaws);
    Ok(scanned)
}
