//! Which registrations are dead, by the verdicts that a prune with the same criteria would act on.

use serde::Serialize;

use crate::{
    base::{
        error::Result,
        finding::Finding,
        release::{Target, target_or_null},
        text::Text,
    },
    format::archive::source::Source,
    product::{
        advice::{Advice, NextStep},
        any::{AnyProduct, read_inventories},
        conventions::CommandName,
        questions::{Answers, Questions, Scrutiny},
        request::Criteria,
        staleness::{Listing, Staleness},
    },
};

#[derive(Serialize)]
pub(crate) struct StaleReport {
    pub file: Text,
    pub product: AnyProduct,
    /// The file is damaged, and the report covers what could be read.
    pub partial: bool,
    #[serde(flatten, serialize_with = "target_or_null")]
    pub target: Option<Target>,
    #[serde(flatten)]
    pub staleness: Staleness,
    /// What the user should know about the file itself.
    #[serde(skip)]
    pub notes: Vec<Finding>,
}

impl StaleReport {
    /// Takes the verdicts out of the answers. `None` for a product that has no registrations.
    pub fn new(product: AnyProduct, source: &Source, answers: &mut Answers) -> Option<Self> {
        let integrity = &answers.scanned.integrity;
        let notes = source
            .notes()
            .into_iter()
            .chain(answers.newer_version.clone())
            .chain(integrity.damage().cloned());
        Some(Self {
            file: source.name(),
            product,
            partial: integrity.is_damaged(),
            target: answers.target,
            notes: notes.collect(),
            staleness: answers.staleness.take()?,
        })
    }
}

pub(crate) fn stale(source: &Source, criteria: &Criteria, listing: Listing) -> Result<StaleReport> {
    let (product, pass) = AnyProduct::open_for(source, CommandName::Stale, &criteria.settings())?;
    let criteria = product.conventions().with_usual_cutoff(criteria);
    let inventories = read_inventories(&criteria.evidence.inventories)?;
    let questions = Questions {
        criteria: criteria.clone(),
        scrutiny: Scrutiny::Restore,
        inventories: Some(&inventories),
        listing: Some(listing),
        ..Questions::default()
    };
    let mut answers = product.read(source, pass, questions)?;
    let report = StaleReport::new(product, source, &mut answers);
    let mut report = report.ok_or_else(|| product.conventions().lacks(CommandName::Stale))?;
    if report.partial || !answers.records_restore() {
        report.staleness.advice = Some(Advice::new(source, NextStep::Doctor(criteria)));
    }
    Ok(report)
}
