//! What a comparison has found.

use serde::Serialize;

use super::{
    fields::FieldChange,
    growth::Growth,
    tally::{Delta, DeltaRow, How},
};
use crate::{
    base::{
        finding::{Finding, in_words},
        release::Target,
        text::Text,
    },
    product::{any::AnyProduct, consul::views::register::CatalogPart},
};

#[derive(Serialize)]
pub(crate) struct Difference {
    pub product: AnyProduct,
    pub partial: bool,
    #[serde(flatten)]
    pub target: Option<Target>,
    pub old: Side,
    pub new: Side,
    #[serde(flatten)]
    pub total: Delta,
    pub types: Vec<DeltaRow>,
    /// The records of Consul's catalog, as nodes, services, sidecars and checks.
    pub catalog: Vec<PartRow>,
    pub services: Vec<DeltaRow>,
    pub jobs: Vec<DeltaRow>,
    pub prefixes: Vec<DeltaRow>,
    /// All of them only if details were asked for.
    pub changes: Vec<ChangedRecord>,
    #[serde(skip)]
    pub has_details: bool,
    pub growth: Option<Growth>,
    #[serde(serialize_with = "in_words")]
    pub notes: Vec<Finding>,
}

#[derive(Serialize)]
pub(crate) struct PartRow {
    pub part: CatalogPart,
    #[serde(flatten)]
    pub delta: Delta,
}

#[derive(Serialize)]
pub(crate) struct Side {
    pub file: Text,
    pub index: Option<u64>,
    pub time: Option<jiff::Timestamp>,
    pub records: u64,
    pub state_bytes: u64,
    pub peak_rss_bytes: Option<u64>,
}

#[derive(Serialize)]
pub(crate) struct ChangedRecord {
    pub kind: String,
    /// The part of the catalog, or `None` outside Consul's catalog.
    #[serde(skip)]
    pub part: Option<CatalogPart>,
    pub change: How,
    pub name: Text,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<FieldChange>,
}
