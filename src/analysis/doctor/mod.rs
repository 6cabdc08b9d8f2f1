//! Everything that is wrong with a snapshot or with the cluster that it shows.
//!
//! It has the findings of all rules, and those that need the evidence of what is dead.

mod advisor;
pub(crate) mod data_dir;
mod logins;
pub(crate) mod report;
mod services;

use self::{logins::Logins, report::Diagnosis};
use super::{
    judge::{
        self, Judgement,
        facts::{Facts, Listing},
    },
    memory::model::Model,
    request::DoctorRequest,
    stale::Assessment,
};
use crate::{
    archive::source::Source,
    consul::{
        rules::{
            self, AllRules,
            collector::Findings,
            quorum::{self, Quorum},
        },
        state::{Analysis, Parts, State},
    },
    error::Result,
    fix::Mend,
    inventory::Inventories,
    scan::pass::{Pass, Scanned},
};

/// The findings, and what was learned on the way to them.
pub(crate) struct Examination<'a> {
    source: &'a Source,
    request: &'a DoctorRequest,
    pub scanned: Scanned,
    pub state: State,
    facts: Facts<'a>,
    judgement: Judgement,
    model: Model,
    findings: Findings,
    quorum: Option<Quorum>,
}

impl<'a> Examination<'a> {
    /// `inventories` are those that the request names. `also` shares the pass.
    pub fn new(
        source: &'a Source,
        pass: Pass,
        request: &'a DoctorRequest,
        inventories: &'a Inventories,
        also: impl Analysis,
    ) -> Result<Self> {
        let mut rules = AllRules::listing_all(Vec::new());
        let mut facts = Facts::new(&request.evidence, inventories, Listing::Totals);
        let mut logins = Logins::default();
        let (state, scanned) = State::read(pass, &mut (&mut rules, &mut facts, &mut logins, also))?;
        let model = request.model.choice.model(&state.origin)?;
        let target = model.target.release;
        rules.finish_identities(target);
        let judgement = judge::judge(&state, &mut facts, source, &scanned)?;

        let assessment = Assessment {
            source,
            scanned: &scanned,
            state: &state,
            facts: &facts,
            judgement: &judgement,
            model: &model,
        };
        let mut findings = rules.finish(&state, &scanned, target, judgement.clock.dating());
        services::find_costly(&assessment, &mut findings);
        let mut quorum = None;
        if rules::is_complete(&state, &scanned) {
            quorum = quorum::examine(source.servers(scanned.meta.as_ref()), &state, &mut findings);
            services::find_down_and_dead(&assessment, &mut findings);
            logins.finish(&assessment, &mut findings);
        }
        let findings = findings.for_version(target.version);
        Ok(Self { source, request, scanned, state, facts, judgement, model, findings, quorum })
    }

    pub fn assessment(&self) -> Assessment<'_> {
        Assessment {
            source: self.source,
            scanned: &self.scanned,
            state: &self.state,
            facts: &self.facts,
            judgement: &self.judgement,
            model: &self.model,
        }
    }

    /// Whether no record keeps the state from being restored. A writer makes a new wrapper anyway.
    pub fn records_restore(&self) -> bool {
        self.findings.errors().all(|error| error.mend() == Some(&Mend::Rewrap))
    }
}

pub(crate) fn diagnose(source: &Source, request: &DoctorRequest) -> Result<Diagnosis> {
    let inventories = request.evidence.inventories.read()?;
    let examination =
        Examination::new(source, Pass::open_consul(source)?, request, &inventories, Parts::default())?;
    Ok(Diagnosis::new(&examination))
}
