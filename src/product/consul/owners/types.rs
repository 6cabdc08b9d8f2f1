//! The record types of a Consul state with their memory, and the causes of its cost.

use std::cmp::Reverse;

use super::OwnersTally;
use crate::{
    base::units::share,
    memory::{feature::Feature, load::Load, model::Model},
    product::{
        consul::{
            state::{State, footprint::Footprint},
            tables::RecordType,
            views::register::CatalogPart,
        },
        contents::{
            Contents, TypeRow,
            causes::{Causes, Copies},
        },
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

/// The share of a restore from which something is named as its cause.
const NOTABLE: f64 = 0.1;

fn notable_copies(footprint: &Footprint, model: &Model) -> Option<Copies> {
    let worst = footprint.downstreams().max_by_key(|downstream| downstream.load[Feature::SetEntries])?;
    let memory_bytes = model.copies(&worst.load);
    if share(memory_bytes, model.peak(&footprint.total())) < NOTABLE {
        return None;
    }
    Some(Copies {
        service: worst.scope.label(worst.name),
        sidecars: worst.proxies,
        most_upstreams: worst.most_upstreams,
        is_uniform: worst.is_uniform,
        memory_bytes,
        peak_without: model.peak(&footprint.total().lacking(Feature::SetEntries)),
    })
}

impl OwnersTally {
    /// Call it after the pass that filled `state`.
    pub fn into_contents(self, state: &State, model: &Model) -> Contents {
        let (owners, footprint) = (self.finish(state, model), &state.footprint);
        let causes = Causes {
            state_memory: model.peak(&footprint.total().lacking(Feature::Base)),
            copies: notable_copies(footprint, model),
            ..Causes::of_owners(&owners)
        };
        Contents { types: type_rows(footprint, model), owners, causes, advice: None }
    }
}
