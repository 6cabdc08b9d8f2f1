//! What fills a snapshot, and what restoring it costs.

mod catalog_owners;
mod foreign;
mod kv_owners;
pub(crate) mod owners;
pub(crate) mod ranking;
mod report;
mod verdict;

use std::cmp::Reverse;

pub(crate) use self::report::{Inspection, Options, ServerRow, TypeRow};
use self::{owners::OwnersTally, report::Budget};
use super::memory::model::Model;
use crate::{
    archive::source::Source,
    consul::{
        entry::walk_views,
        state::{footprint::Footprint, load::Load, origin::Origin},
        tables::RecordType,
        views::register::Part,
    },
    error::Result,
    scan::{
        framing::Product,
        pass::{Pass, Scanned},
    },
};

fn type_rows(footprint: &Footprint, model: &Model) -> Vec<TypeRow> {
    let row = |name: String, load: Load, parts: Vec<TypeRow>| TypeRow {
        name,
        count: load.records,
        bytes: load.bytes,
        memory_bytes: Some(model.peak(&load)),
        parts,
    };
    let rows = RecordType::all().map(|record_type| {
        let parts = Part::ALL.into_iter().filter(|_| record_type == RecordType::REGISTER);
        let parts = parts.map(|part| row(part.plural().into(), footprint.of_part(part), Vec::new()));
        row(record_type.to_string(), footprint.of_type(record_type), parts.collect())
    });
    let mut rows: Vec<TypeRow> = rows.filter(|row| row.count > 0).collect();
    rows.sort_by_key(|row| (Reverse(row.bytes), row.name.clone()));
    rows
}

impl Inspection {
    /// From what one pass over a Consul state has gathered.
    pub fn of_consul(
        source: &Source,
        scanned: &Scanned,
        origin: &Origin,
        footprint: &Footprint,
        tally: OwnersTally,
        options: &Options,
    ) -> Result<Self> {
        let model = options.model_choice.model(origin)?;
        let restore = model.restore(&footprint.total());
        let mut inspection = Self::new(
            source,
            scanned,
            origin,
            type_rows(footprint, &model),
            tally.finish(footprint, &model),
            options,
        );
        inspection.budget = options
            .max_rss
            .map(|max_rss_bytes| Budget { max_rss_bytes, ok: restore.peak_rss_bytes <= max_rss_bytes });
        (inspection.verdict, inspection.next_command) =
            verdict::judge(&inspection, &restore, footprint, &model, &source.named);
        inspection.restore = Some(restore);
        inspection.owners.keep(&options.owners);
        Ok(inspection)
    }
}

pub(crate) fn inspect(source: &Source, pass: Pass, options: &Options) -> Result<Inspection> {
    options.owners.check(pass.product)?;
    if pass.product != Product::Consul {
        return foreign::inspect(source, pass, options);
    }
    let (mut origin, mut footprint, mut tally) =
        (Origin::default(), Footprint::default(), OwnersTally::new(&options.owners));
    let scanned = walk_views(pass, |entry| {
        origin.visit(entry);
        tally.visit(entry, &footprint.visit(entry));
    })?;
    Inspection::of_consul(source, &scanned, &origin, &footprint, tally, options)
}
