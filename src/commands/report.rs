//! Everything that the report page shows, from one pass over the snapshot.

use std::path::PathBuf;

use super::{
    diff,
    diff::{Difference, Naming},
    doctor::{Examination, diagnose, report::Diagnosis},
    inspect,
    inspect::Inspection,
};
use crate::{
    base::{
        error::{Error, Result},
        hint::SelectionHint,
    },
    format::{
        archive::{
            earlier_state::EarlierState,
            source::{Source, SourceNote},
        },
        scan::{framing::Product, pass::Pass},
    },
    product::{
        consul::{
            judge::facts::Listing,
            owners::OwnersTally,
            stale::{loads::InstanceLoads, report::Staleness},
        },
        nomad::{stale, stale::NomadStaleness},
        request::{DoctorRequest, InspectRequest, OwnersRequest},
    },
};

/// How many owners of each kind are ranked.
const OWNERS: usize = 2000;

/// How many records of each kind are named as added, and as removed. It is about what a page holds.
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
    pub staleness: Option<Staleness>,
    pub nomad_staleness: Option<NomadStaleness>,
    pub diagnosis: Option<Diagnosis>,
    pub difference: Option<Difference>,
}

fn inspect_request(request: &DoctorRequest) -> InspectRequest {
    InspectRequest { model: request.model.clone(), max_rss: None, owners: OwnersRequest::all(OWNERS) }
}

fn inputs(source: &Source, older: Option<&Source>, request: &DoctorRequest) -> Vec<PathBuf> {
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

impl FullReport {
    /// With nothing but the inspection.
    fn new(source: &Source, inspection: Inspection) -> Self {
        Self {
            named: source.named.clone(),
            earlier: Vec::new(),
            inputs: Vec::new(),
            inspection,
            staleness: None,
            nomad_staleness: None,
            diagnosis: None,
            difference: None,
        }
    }
}

/// A diagnosis has looked closer than an inspection.
fn note_errors(inspection: &mut Inspection, diagnosis: &Diagnosis) {
    let examples = diagnosis.findings.iter().flat_map(|group| &group.examples);
    inspection.note_errors(examples.map(|example| &example.finding));
}

fn of_other_product(source: &Source, pass: Pass, request: &DoctorRequest) -> Result<FullReport> {
    let product = pass.product;
    if request.evidence.can_prove_death() {
        let message = format!("this is a {product} snapshot, which no inventory or cutoff judges");
        return Err(Error::invalid(message).suggest(SelectionHint::LeaveOutEvidence));
    }
    let mut inspection = inspect::inspect(source, pass, &inspect_request(request))?;
    let diagnosis = diagnose(source, Pass::open(source)?, request)?;
    note_errors(&mut inspection, &diagnosis);
    let mut nomad_staleness = None;
    if product == Product::Nomad {
        nomad_staleness = Some(stale::stale(source, Pass::open(source)?)?);
    }
    Ok(FullReport { nomad_staleness, diagnosis: Some(diagnosis), ..FullReport::new(source, inspection) })
}

fn of_consul(source: &Source, pass: Pass, request: &DoctorRequest) -> Result<FullReport> {
    let request = DoctorRequest { evidence: request.evidence.clone().or_one_day(), ..request.clone() };
    let (inventories, to_inspect) = (request.evidence.inventories.read()?, inspect_request(&request));
    let mut tally = OwnersTally::new(&to_inspect.owners);
    let mut loads = InstanceLoads::default();
    let listing = Listing::Suspects(SUSPECTS);
    let examination =
        Examination::new(source, pass, &request, &inventories, listing, (&mut tally, &mut loads))?;
    let assessment = examination.assessment();
    let mut inspection =
        Inspection::of_consul(source, &examination.scanned, &examination.state, tally, &to_inspect)?;
    let diagnosis = Diagnosis::new(&examination);
    note_errors(&mut inspection, &diagnosis);
    let prune = assessment.prune_advice(&request.clone().into(), examination.records_restore());
    inspection.advice = prune.or_else(|| inspection.closer_look(source, request.clone()));
    Ok(FullReport {
        staleness: Some(assessment.report(&loads)),
        diagnosis: Some(diagnosis),
        ..FullReport::new(source, inspection)
    })
}

/// The sources must be rereadable.
pub(crate) fn full_report(
    source: &Source,
    older: Option<&Source>,
    request: &DoctorRequest,
) -> Result<FullReport> {
    let options = diff::DiffRequest::new(request.model.choice.clone(), Naming::AddedAndRemoved(CHANGES));
    let difference = older.map(|older| diff::diff(older, source, &options)).transpose()?;
    let pass = Pass::open(source)?;
    let report = match pass.product {
        Product::Consul => of_consul(source, pass, request)?,
        Product::Nomad | Product::Vault => of_other_product(source, pass, request)?,
    };
    let earlier = [source].into_iter().chain(older).filter_map(|source| source.earlier.clone()).collect();
    Ok(FullReport { difference, earlier, inputs: inputs(source, older, request), ..report })
}
