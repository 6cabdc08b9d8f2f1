//! What fills a snapshot, and what restoring it costs.

mod catalog_owners;
pub(crate) mod causes;
mod foreign;
pub(crate) mod identities;
mod kv_owners;
mod kv_paths;
pub(crate) mod owners;
pub(crate) mod ranking;
mod report;

use std::cmp::Reverse;

pub(crate) use self::report::{Inspection, ServerRow, TypeRow};
use self::{causes::Causes, owners::OwnersTally, report::Budget};
use super::{
    advice::{Action, Advice},
    memory::model::Model,
    request::{DoctorRequest, InspectRequest},
};
use crate::{
    archive::source::Source,
    consul::{
        rules::RestoreRules,
        state::{State, footprint::Footprint, load::Load},
        tables::RecordType,
        views::register::Part,
    },
    error::Result,
    scan::{
        framing::Product,
        pass::{Pass, Scanned},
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
            for part in Part::ALL {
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
            return Some(Advice::new(source, Action::Doctor(request)));
        }
        let (kind, owner) = self.causes.largest_owner().filter(|_| !self.causes.is_small())?;
        let action = if owner.health.is_some_and(|health| health.critical > 0) {
            Action::Stale(DoctorRequest { evidence: request.evidence.or_one_day(), ..request }.into())
        } else {
            Action::ListOwners { kind, model: request.model }
        };
        Some(Advice::new(source, action))
    }
}

pub(crate) fn inspect(source: &Source, pass: Pass, request: &InspectRequest) -> Result<Inspection> {
    owners::check_kinds(&request.owners, pass.product)?;
    if pass.product != Product::Consul {
        return foreign::inspect(source, pass, request);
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
