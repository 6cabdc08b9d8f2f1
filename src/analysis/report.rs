//! Everything that `report` shows, from one pass over the snapshot.

use super::{
    diff::{
        self, Difference,
        growth::{DEFAULT_TRAILING_LOGS, Limits},
    },
    doctor::{Doctor, report::Diagnosis},
    inspect::{
        self, Inspection,
        owners::{OwnersOptions, OwnersTally},
    },
    memory::model::ModelChoice,
    stale::{
        Criteria,
        nomad::{self, NomadStaleness},
        report::{Case, Staleness},
    },
};
use crate::{
    archive::source::Source,
    consul::entry::{FieldCheck, walk_batches},
    error::{Error, Result},
    scan::{framing::Product, pass::Pass},
};

/// How many owners of each kind are ranked.
const OWNERS: usize = 200;

pub(crate) struct FullReport {
    pub inspection: Inspection,
    pub staleness: Option<Staleness>,
    pub nomad_staleness: Option<NomadStaleness>,
    pub diagnosis: Option<Diagnosis>,
    pub difference: Option<Difference>,
}

/// The sources must be rereadable.
pub(crate) fn full_report(
    source: &Source,
    older: Option<&Source>,
    criteria: Criteria,
    model_choice: ModelChoice,
) -> Result<FullReport> {
    let limits = Limits { max_rss: None, trailing_logs: DEFAULT_TRAILING_LOGS };
    let options = diff::Options {
        filter: Default::default(),
        ignores_indexes: false,
        details: None,
        depth: diff::DEFAULT_DEPTH,
        model_choice,
        limits,
    };
    let difference = older.map(|older| diff::diff(older, source, &options)).transpose()?;
    let owners = OwnersOptions { by: Vec::new(), top: OWNERS, kv_prefix: Vec::new(), kv_depth: None };
    let (options, pass) =
        (inspect::Options { model_choice: options.model_choice, max_rss: None, owners }, Pass::open(source)?);
    if pass.product != Product::Consul {
        if criteria.any() {
            return Err(Error::invalid(format!(
                "this is a {} snapshot, which no inventory or cutoff judges",
                pass.product
            ))
            .hint("Leave those flags out."));
        }
        let inspection = inspect::inspect(source, pass, &options)?;
        let nomad_staleness = (inspection.product == Product::Nomad)
            .then(|| nomad::stale(source, Pass::open(source)?))
            .transpose()?;
        return Ok(FullReport { inspection, staleness: None, nomad_staleness, diagnosis: None, difference });
    }
    let criteria = criteria.or_usual();
    let (mut doctor, mut tally) = (Doctor::new(&criteria, Vec::new()), OwnersTally::new(&options.owners));
    let scanned = walk_batches(pass, FieldCheck::Every, |entries| {
        doctor.visit(entries, |entry, load| tally.visit(entry, load))
    })?;
    let examined = doctor.finish(source, &scanned, &options.model_choice)?;
    let case = Case {
        catalog: &examined.catalog,
        facts: &examined.facts,
        footprint: &examined.footprint,
        judgement: &examined.judgement,
        model: &examined.model,
    };
    Ok(FullReport {
        inspection: Inspection::of_consul(
            source,
            &scanned,
            &examined.origin,
            &examined.footprint,
            tally,
            &options,
        )?,
        staleness: Some(case.report(source.name(), scanned.integrity.is_damaged(), Vec::new())),
        nomad_staleness: None,
        diagnosis: Some(Diagnosis::new(&examined, source, &scanned)),
        difference,
    })
}
