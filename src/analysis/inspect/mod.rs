//! What fills a snapshot, and what restoring it costs.

mod catalog_owners;
mod foreign;
pub(crate) mod groups;
mod kv_owners;
pub(crate) mod owners;
pub(crate) mod pattern;
mod verdict;

use std::cmp::Reverse;

use jiff::Timestamp;
use serde::Serialize;

use self::owners::{Owners, OwnersOptions, OwnersTally};
use super::{
    memory::{
        footprint::Footprint,
        load::Load,
        model::{Aim, Model, Restore},
    },
    origin::Origin,
};
use crate::{
    archive::{
        integrity::Integrity,
        meta::{Meta, Server},
        source::Source,
    },
    error::Result,
    product::consul::{register::Part, types::RecordType, walk::walk_views},
    scan::{
        framing::Product,
        pass::{Pass, Scanned},
    },
    text::Text,
};

pub(crate) struct Options {
    pub aim: Aim,
    pub max_rss: Option<u64>,
    pub owners: OwnersOptions,
}

#[derive(Serialize)]
pub(crate) struct Inspection {
    pub file: Text,
    pub product: Product,
    /// The file is damaged, and the figures cover what could be read.
    pub partial: bool,
    pub verdict: Vec<String>,
    pub next_command: Option<String>,
    pub notes: Vec<String>,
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

/// Whether the predicted peak is within `--max-rss`.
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
    /// With no verdict yet, and none of what only Consul has.
    fn new(
        source: &Source,
        scanned: &Scanned,
        origin: &Origin,
        types: Vec<TypeRow>,
        owners: Owners,
        options: &Options,
    ) -> Self {
        Self {
            file: source.name(),
            product: scanned.product,
            partial: scanned.integrity.is_damaged(),
            verdict: Vec::new(),
            next_command: None,
            notes: source
                .notes
                .iter()
                .cloned()
                .chain(origin.warnings(scanned).map(|finding| finding.message))
                .collect(),
            snapshot: Summary::new(source, scanned, origin),
            integrity: scanned.integrity.clone(),
            restore: None,
            budget: None,
            types,
            owners,
            is_focused: !options.owners.by.is_empty(),
        }
    }

    /// From what one pass over a Consul state has gathered.
    pub fn of_consul(
        source: &Source,
        scanned: &Scanned,
        origin: &Origin,
        footprint: &Footprint,
        tally: OwnersTally,
        options: &Options,
    ) -> Result<Self> {
        let model = options.aim.model(origin)?;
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
