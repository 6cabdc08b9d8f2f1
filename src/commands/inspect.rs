//! What fills a snapshot, and what restoring it costs.

use jiff::Timestamp;
use serde::Serialize;

use crate::{
    base::{
        error::{Error, Result},
        finding::{Finding, in_words},
        hint::Setting,
        text::Text,
        units::all_of,
    },
    format::archive::{
        integrity::Integrity,
        meta::{Meta, Server},
        source::Source,
    },
    memory::model::Restore,
    product::{
        advice::{Advice, NextStep},
        any::AnyProduct,
        contents::{Contents, TypeRow, causes::Causes, ranking::Owners},
        conventions::CommandName,
        questions::{Answers, Questions, Scrutiny},
        request::{Criteria, ModelRequest, OwnerKind, OwnersRequest, given},
    },
};

pub(crate) fn inspect(source: &Source, request: &InspectRequest) -> Result<Inspection> {
    let settings =
        [request.model.choice.settings(), given([(Setting::MaxRss, request.max_rss.is_some())])].concat();
    let (product, pass) = AnyProduct::open_for(source, CommandName::Inspect, &settings)?;
    let kinds = product.conventions().owner_kinds;
    if let Some(kind) = request.owners.by.iter().find(|kind| !kinds.contains(kind)) {
        let error =
            Error::invalid(format!("{kind}: a {product} snapshot has none")).about(Setting::OwnerKind);
        return Err(error.hint(format!("It has: {}.", all_of(kinds))));
    }
    let criteria = Criteria { model: request.model.clone(), ..Criteria::default() };
    let questions = Questions {
        criteria: criteria.clone(),
        scrutiny: Scrutiny::Quick,
        owners: Some(&request.owners),
        ..Questions::default()
    };
    let mut answers = product.read(source, pass, questions)?;

    let mut inspection = Inspection::new(product, source, &mut answers, &request.owners.by);
    inspection.note_errors(answers.findings.errors());
    inspection.look_closer(source, criteria);
    if let Some((max_rss_bytes, restore)) = request.max_rss.zip(inspection.restore.as_ref()) {
        inspection.budget = Some(Budget { max_rss_bytes, ok: restore.fits(max_rss_bytes) });
    }
    Ok(inspection)
}

#[derive(Serialize)]
pub(crate) struct Inspection {
    pub file: Text,
    pub product: AnyProduct,
    /// The file is damaged, and the figures cover what could be read.
    pub partial: bool,
    /// What keeps the file from being restored intact. An inspection makes only the checks that are
    /// cheap, so `None` proves nothing.
    pub restore_error: Option<Finding>,
    #[serde(skip)]
    pub causes: Causes,
    #[serde(skip)]
    pub advice: Option<Advice>,
    #[serde(serialize_with = "in_words")]
    pub notes: Vec<Finding>,
    pub snapshot: Summary,
    pub integrity: Integrity,
    /// The predicted cost of a restore, or `None` for a product that has no memory model.
    pub restore: Option<Restore>,
    pub budget: Option<Budget>,
    pub types: Vec<TypeRow>,
    pub owners: Owners,
    /// The user chose the kinds of owner.
    #[serde(skip)]
    pub is_focused: bool,
}

/// Whether the recommended limit is within the limit that the user set.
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
    /// The version of the product that wrote it.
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
    fn new(source: &Source, Answers { scanned, version, datacenter, .. }: &Answers) -> Self {
        let meta = scanned.meta.as_ref();
        let servers = meta.map(Meta::servers).unwrap_or_default().iter();
        Self {
            id: meta.map(|meta| meta.id.clone()),
            time: meta.and_then(Meta::time),
            index: meta.map(|meta| meta.index),
            term: meta.map(|meta| meta.term),
            last_index: scanned.header.last_index,
            version: version.map(|release| release.to_string()),
            datacenter: datacenter.clone(),
            servers: servers.map(ServerRow::from).collect(),
            file_bytes: source.file_bytes(),
            state_bytes: scanned.state_bytes,
            records: scanned.records,
        }
    }
}

#[derive(Clone)]
pub(crate) struct InspectRequest {
    pub model: ModelRequest,
    pub max_rss: Option<u64>,
    pub owners: OwnersRequest,
}

impl Inspection {
    /// Takes the contents out of the answers. `focus` has the kinds of owner that the user chose.
    pub fn new(product: AnyProduct, source: &Source, answers: &mut Answers, focus: &[OwnerKind]) -> Self {
        let Contents { types, mut owners, causes, advice } = answers.contents.take().unwrap_or_default();
        owners.0.retain(|kind, _| focus.is_empty() || focus.contains(kind));
        let integrity = &answers.scanned.integrity;
        let mut inspection = Self {
            file: source.name(),
            product,
            partial: integrity.is_damaged(),
            restore_error: None,
            causes,
            advice,
            notes: source.notes().into_iter().chain(answers.newer_version.clone()).collect(),
            snapshot: Summary::new(source, answers),
            integrity: integrity.clone(),
            restore: answers.restore(),
            budget: None,
            types,
            owners,
            is_focused: !focus.is_empty(),
        };
        inspection.note_errors(integrity.faults.iter());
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

    /// An inspection proves nothing dead, so it advises only a closer look, with these criteria.
    pub fn look_closer(&mut self, source: &Source, criteria: Criteria) {
        let step = match self.causes.largest_owner().filter(|_| !self.causes.is_small()) {
            _ if self.partial || self.restore_error.is_some() => NextStep::Doctor(criteria),
            Some((_, owner)) if owner.health.is_some_and(|health| health.critical > 0) => {
                NextStep::Stale(self.product.conventions().with_usual_cutoff(&criteria))
            }
            Some((kind, _)) => NextStep::ListOwners { kind, model: criteria.model },
            None => return,
        };
        self.advice = Some(Advice::new(source, step));
    }
}
