//! What fills a snapshot, and what restoring it costs.

use std::cmp::Reverse;

use jiff::Timestamp;
use serde::Serialize;

use super::{
    advice::{Advice, NextStep},
    notes::{FileNote, file_notes},
};
use crate::{
    base::{error::Result, finding::Finding, text::Text},
    format::{
        archive::{
            integrity::Integrity,
            meta::{Meta, Server},
            source::Source,
        },
        scan::{
            framing::Product,
            pass::{Pass, Scanned},
        },
    },
    memory::{
        load::Load,
        model::{Model, Restore},
    },
    product::{
        consul::{
            owners,
            owners::{Owners, OwnersTally},
            rules::RestoreRules,
            state::{State, footprint::Footprint, origin::Origin},
            tables::RecordType,
            views::register::CatalogPart,
        },
        contents::causes::Causes,
        nomad::contents,
        request::{DoctorRequest, InspectRequest, OwnersRequest},
    },
};

fn type_row(name: String, load: &Load, model: &Model) -> TypeRow {
    TypeRow {
        name,
        count: load.records,
        bytes: load.bytes,
        memory_bytes: Some(model.peak(load)),
        parts: Vec::new(),
    }
}

fn type_rows(footprint: &Footprint, model: &Model) -> Vec<TypeRow> {
    let mut rows = Vec::new();
    for record_type in RecordType::all() {
        let mut row = type_row(record_type.to_string(), &footprint.of_type(record_type), model);
        if record_type == RecordType::REGISTER {
            for part in CatalogPart::ALL {
                row.parts.push(type_row(part.plural().into(), &footprint.of_part(part), model));
            }
        }
        if row.count > 0 {
            rows.push(row);
        }
    }
    rows.sort_by_key(|row| (Reverse(row.bytes), row.name.clone()));
    rows
}

impl Inspection {
    /// `tally` has been in the pass that filled `state`. It gives no advice yet.
    pub fn of_consul(
        source: &Source,
        scanned: &Scanned,
        state: &State,
        tally: OwnersTally,
        request: &InspectRequest,
    ) -> Result<Self> {
        let model = request.model.choice.model(&state.origin)?;
        let restore = model.restore(&state.footprint.total());
        let owners = tally.finish(state, &model);
        let causes = Causes::of_consul(&state.footprint, &owners, &model);
        let types = type_rows(&state.footprint, &model);
        let mut inspection =
            Self::new(source, scanned, &state.origin, types, owners, causes, &request.owners);
        if let Some(max_rss_bytes) = request.max_rss {
            inspection.budget = Some(Budget { max_rss_bytes, ok: restore.peak_rss_bytes <= max_rss_bytes });
        }
        inspection.restore = Some(restore);
        Ok(inspection)
    }

    /// An inspection proves nothing dead, so it advises only a closer look, with this request.
    pub fn closer_look(&self, source: &Source, request: DoctorRequest) -> Option<Advice> {
        if self.partial || self.restore_error.is_some() {
            return Some(Advice::new(source, NextStep::Doctor(request)));
        }
        let (kind, owner) = self.causes.largest_owner().filter(|_| !self.causes.is_small())?;
        let action = if owner.health.is_some_and(|health| health.critical > 0) {
            NextStep::Stale(DoctorRequest { evidence: request.evidence.or_one_day(), ..request }.into())
        } else {
            NextStep::ListOwners { kind, model: request.model }
        };
        Some(Advice::new(source, action))
    }
}

pub(crate) fn inspect(source: &Source, pass: Pass, request: &InspectRequest) -> Result<Inspection> {
    owners::check_kinds(&request.owners, pass.product)?;
    if pass.product != Product::Consul {
        return contents::inspect(source, pass, request);
    }
    let mut tally = OwnersTally::new(&request.owners);
    let mut rules = RestoreRules::new().without_field_check();
    let (state, scanned) = State::read(pass, &mut (&mut tally, &mut rules))?;
    let mut inspection = Inspection::of_consul(source, &scanned, &state, tally, request)?;
    if let Some(target) = inspection.restore.as_ref().map(|restore| restore.target.release) {
        inspection.note_errors(rules.finish(&state, target).errors());
    }
    let without_evidence = DoctorRequest { model: request.model.clone(), ..DoctorRequest::default() };
    inspection.advice = inspection.closer_look(source, without_evidence);
    Ok(inspection)
}

#[derive(Serialize)]
pub(crate) struct Inspection {
    pub file: Text,
    pub product: Product,
    /// The file is damaged, and the figures cover what could be read.
    pub partial: bool,
    /// What keeps the file from being restored intact. An inspection makes only the checks that are
    /// cheap, so `None` proves nothing.
    pub restore_error: Option<Finding>,
    #[serde(skip)]
    pub causes: Causes,
    #[serde(skip)]
    pub advice: Option<Advice>,
    #[serde(skip)]
    pub notes: Vec<FileNote>,
    pub snapshot: Summary,
    pub integrity: Integrity,
    /// `None` for Nomad and Vault, for which no model is calibrated.
    pub restore: Option<Restore>,
    pub budget: Option<Budget>,
    pub types: Vec<TypeRow>,
    pub owners: Owners,
    /// The user chose the kinds of owner.
    #[serde(skip)]
    pub is_focused: bool,
}

/// Whether the predicted peak is within the limit that the user set.
#[derive(Serialize)]
pub(crate) struct Budget {
    pub max_rss_bytes: u64,
    pub ok: bool,
}

#[derive(Serialize)]
pub(crate) struct Summary {
    pub id: Option<String>,
    pub time: Option<Timestamp>,
    pub index: Option<u64>,
    pub term: Option<u64>,
    pub last_index: u64,
    /// Of the product that wrote it.
    pub version: Option<String>,
    pub datacenter: Option<Text>,
    pub servers: Vec<ServerRow>,
    pub file_bytes: Option<u64>,
    pub state_bytes: u64,
    pub records: u64,
}

#[derive(Serialize)]
pub(crate) struct ServerRow {
    pub id: String,
    pub address: String,
    pub voter: bool,
}

#[derive(Serialize)]
pub(crate) struct TypeRow {
    pub name: String,
    pub count: u64,
    pub bytes: u64,
    pub memory_bytes: Option<u64>,
    /// Register's nodes, services, sidecars and checks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<TypeRow>,
}

impl From<&Server> for ServerRow {
    fn from(server: &Server) -> Self {
        Self { id: server.id.clone(), address: server.address.clone(), voter: server.is_voter() }
    }
}

impl std::fmt::Display for ServerRow {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.address, if self.voter { "" } else { " (non-voter)" })
    }
}

impl Summary {
    fn new(source: &Source, scanned: &Scanned, origin: &Origin) -> Self {
        let meta = scanned.meta.as_ref();
        let servers = meta.map(Meta::servers).unwrap_or_default().iter();
        Self {
            id: meta.map(|meta| meta.id.clone()),
            time: meta.and_then(Meta::time),
            index: meta.map(|meta| meta.index),
            term: meta.map(|meta| meta.term),
            last_index: scanned.header.last_index,
            version: origin.writer().map(|release| release.to_string()),
            datacenter: origin.datacenter.clone(),
            servers: servers.map(ServerRow::from).collect(),
            file_bytes: source.file_bytes(),
            state_bytes: scanned.state_bytes,
            records: scanned.records,
        }
    }
}

impl Inspection {
    /// With none of what only Consul has.
    pub(crate) fn new(
        source: &Source,
        scanned: &Scanned,
        origin: &Origin,
        types: Vec<TypeRow>,
        mut owners: Owners,
        causes: Causes,
        request: &OwnersRequest,
    ) -> Self {
        let is_focused = !request.by.is_empty();
        if is_focused {
            owners.0.retain(|kind, _| request.by.contains(kind));
        }
        let mut inspection = Self {
            file: source.name(),
            product: scanned.product,
            partial: scanned.integrity.is_damaged(),
            restore_error: None,
            causes,
            advice: None,
            notes: file_notes(source, origin),
            snapshot: Summary::new(source, scanned, origin),
            integrity: scanned.integrity.clone(),
            restore: None,
            budget: None,
            types,
            owners,
            is_focused,
        };
        inspection.note_errors(scanned.integrity.faults.iter());
        inspection
    }

    /// Keeps the first error that stops the file from loading, or else the first one.
    pub fn note_errors<'a>(&mut self, findings: impl Iterator<Item = &'a Finding>) {
        for error in findings.filter(|finding| finding.is_error()) {
            let is_worse = |known: &Finding| error.code.stops_load() && !known.code.stops_load();
            if self.restore_error.as_ref().is_none_or(is_worse) {
                self.restore_error = Some(error.clone());
            }
        }
    }
}
