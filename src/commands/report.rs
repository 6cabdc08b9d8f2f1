//! Everything that the report page shows, from one pass over the snapshot.

use std::path::PathBuf;

use super::{
    diff,
    diff::{Naming, report::Difference},
    doctor::{FurtherChecks, examine, report::Diagnosis},
    inspect::Inspection,
    stale::StaleReport,
};
use crate::{
    base::error::Result,
    format::archive::{
        earlier_state::EarlierState,
        source::{Source, SourceNote},
    },
    product::{
        advice::{Advice, NextStep},
        any::AnyProduct,
        conventions::CommandName,
        questions::Questions,
        request::{Criteria, OwnersRequest},
        staleness::Listing,
    },
};

/// How many owners of each kind are ranked.
const OWNERS: usize = 2000;

/// How many records of each kind are named as added, removed and changed. It is about what a page holds.
const CHANGES: usize = 30_000;

/// How many dead instances are named. A page has no room for more, even if their names are short.
const SUSPECTS: usize = 40_000;

pub(crate) struct FullReport {
    /// The snapshot, as the user named it.
    pub named: PathBuf,
    /// The paths of that and of every other input, which the findings and the advice may mention.
    pub inputs: Vec<PathBuf>,
    /// The inputs that are not their server's latest state.
    pub earlier: Vec<EarlierState>,
    pub inspection: Inspection,
    /// What is stale, or `None` for a product that has no registrations.
    pub staleness: Option<StaleReport>,
    pub diagnosis: Diagnosis,
    pub difference: Option<Difference>,
}

fn inputs(source: &Source, older: Option<&Source>, request: &Criteria) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for source in [source].into_iter().chain(older) {
        paths.push(source.named.clone());
        for note in &source.source_notes {
            if let SourceNote::LaterEntries { data_dir, .. } = note {
                paths.push(data_dir.clone());
            }
        }
    }
    paths.extend(request.evidence.inventories.files.iter().map(|file| file.path.clone()));
    paths.extend(request.evidence.history.iter().cloned());
    paths.extend(request.model.profile_file.clone());
    paths
}

/// With an `older` source, both must be rereadable.
pub(crate) fn full_report(source: &Source, older: Option<&Source>, request: &Criteria) -> Result<FullReport> {
    let (product, pass) = AnyProduct::open_for(source, CommandName::Report, &request.settings())?;
    let owners = OwnersRequest::all(OWNERS);
    let questions = Questions {
        owners: Some(&owners),
        listing: Some(Listing::Suspects(SUSPECTS)),
        ..Questions::default()
    };
    let options = diff::DiffRequest::new(request.model.choice.clone(), Naming::OfEachKind(CHANGES));
    let (diagnosis, mut answers) =
        examine(product, source, pass, request, questions, FurtherChecks::default())?;

    let mut inspection = Inspection::new(product, source, &mut answers, &[]);
    let examples = diagnosis.findings.iter().flat_map(|group| &group.examples);
    inspection.note_errors(examples.map(|example| &example.finding));
    match answers.for_the_dead.take() {
        Some(prune @ Advice { action: NextStep::Prune { .. }, .. }) => inspection.advice = Some(prune),
        _ => inspection.look_closer(source, product.conventions().with_usual_cutoff(request)),
    }
    Ok(FullReport {
        named: source.named.clone(),
        inputs: inputs(source, older, request),
        earlier: [source].into_iter().chain(older).filter_map(|source| source.earlier.clone()).collect(),
        inspection,
        staleness: StaleReport::new(product, source, &mut answers),
        diagnosis,
        difference: older.map(|older| diff::diff(older, source, &options)).transpose()?,
    })
}
