//! Everything that the report page shows, from one pass over the snapshot.

use super::{
    diff::{
        self, Difference,
        growth::{DEFAULT_TRAILING_LOGS, Limits},
    },
    doctor::{Examination, report::Diagnosis},
    inspect::{self, Inspection, owners::OwnersTally},
    request::{DoctorRequest, InspectRequest, OwnersRequest},
    stale::{
        nomad::{self, NomadStaleness},
        report::Staleness,
    },
};
use crate::{
    archive::source::Source,
    error::{Error, Result},
    hint::SelectionHint,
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

fn inspect_request(request: &DoctorRequest) -> InspectRequest {
    InspectRequest { model: request.model.clone(), max_rss: None, owners: OwnersRequest::all(OWNERS) }
}

fn compare(older: &Source, source: &Source, request: &DoctorRequest) -> Result<Difference> {
    let options = diff::Options {
        filter: Default::default(),
        ignores_indexes: false,
        details: None,
        naming: diff::Naming::First,
        depth: diff::DEFAULT_DEPTH,
        model_choice: request.model.choice.clone(),
        limits: Limits { max_rss: None, trailing_logs: DEFAULT_TRAILING_LOGS },
    };
    diff::diff(older, source, &options)
}

fn of_other_product(source: &Source, pass: Pass, request: &DoctorRequest) -> Result<FullReport> {
    let product = pass.product;
    if request.evidence.can_prove_death() {
        let message = format!("this is a {product} snapshot, which no inventory or cutoff judges");
        return Err(Error::invalid(message).suggest(SelectionHint::LeaveOutEvidence));
    }
    let inspection = inspect::inspect(source, pass, &inspect_request(request))?;
    let mut nomad_staleness = None;
    if product == Product::Nomad {
        nomad_staleness = Some(nomad::stale(source, Pass::open(source)?)?);
    }
    Ok(FullReport { inspection, staleness: None, nomad_staleness, diagnosis: None, difference: None })
}

fn of_consul(source: &Source, pass: Pass, request: &DoctorRequest) -> Result<FullReport> {
    let request = DoctorRequest { evidence: request.evidence.clone().or_one_day(), ..request.clone() };
    let (inventories, to_inspect) = (request.evidence.inventories.read()?, inspect_request(&request));
    let mut tally = OwnersTally::new(&to_inspect.owners);
    let examination = Examination::new(source, pass, &request, &inventories, &mut tally)?;
    let assessment = examination.assessment();
    let mut inspection =
        Inspection::of_consul(source, &examination.scanned, &examination.state, tally, &to_inspect)?;
    let prune = assessment.prune_advice(&request.clone().into(), examination.records_restore());
    inspection.advice = prune.or_else(|| inspection.closer_look(source, request.clone()));
    Ok(FullReport {
        inspection,
        staleness: Some(assessment.report()),
        nomad_staleness: None,
        diagnosis: Some(Diagnosis::new(&examination)),
        difference: None,
    })
}

/// The sources must be rereadable.
pub(crate) fn full_report(
    source: &Source,
    older: Option<&Source>,
    request: &DoctorRequest,
) -> Result<FullReport> {
    let difference = older.map(|older| compare(older, source, request)).transpose()?;
    let pass = Pass::open(source)?;
    let report = match pass.product {
        Product::Consul => of_consul(source, pass, request)?,
        Product::Nomad | Product::Vault => of_other_product(source, pass, request)?,
    };
    Ok(FullReport { difference, ..report })
}
