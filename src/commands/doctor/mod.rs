//! Everything that is wrong with a snapshot or with the cluster that it shows.
//!
//! It has the findings of all rules, and those that need the evidence of what is dead.

mod advisor;
pub(crate) mod data_dir;
mod nomad_and_vault;
pub(crate) mod report;
pub(crate) mod voters;

use self::{
    data_dir::{DirectoryVerdict, ExaminedSnapshot},
    report::Diagnosis,
    voters::Voters,
};
use super::log::{
    data_dir::DataDir,
    roster::{Roster, Stored},
};
use crate::{
    base::{
        collector::Findings,
        error::{Error, Result},
        mend::Mend,
    },
    evidence::inventory::Inventories,
    format::{
        archive::source::Source,
        scan::{
            framing::Product,
            pass::{Pass, Scanned},
        },
    },
    memory::model::{Model, ModelChoice},
    product::{
        consul::{
            judge,
            judge::{
                Judgement,
                facts::{Facts, Listing},
            },
            rules,
            rules::{AllRules, logins::Logins, quorum, services},
            stale::Assessment,
            state::{
                Analysis, Parts, State,
                origin::{Origin, TargetSource},
            },
        },
        request::DoctorRequest,
    },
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
    /// `None` if the file is not whole.
    roster: Option<Roster>,
    voters: Voters,
    /// `None` unless the user named a data directory.
    directory: Option<DirectoryVerdict>,
}

/// Unless the user names a target, a data directory is judged for the version that its log shows.
fn model_for(choice: &ModelChoice, origin: &Origin, directory: Option<&DataDir>) -> Result<Model> {
    let model = choice.model(origin)?;
    let Some(directory) = directory.filter(|_| model.target.source != TargetSource::Given) else {
        return Ok(model);
    };
    let Some(mut release) = directory.version(origin.writer()) else { return Ok(model) };
    release.enterprise |= model.target.release.enterprise;
    let mut model = ModelChoice { target: Some(release), ..choice.clone() }.model(origin)?;
    model.target.source = TargetSource::Log;
    Ok(model)
}

impl<'a> Examination<'a> {
    /// `inventories` are those that the request names. `also` shares the pass.
    pub fn new(
        source: &'a Source,
        pass: Pass,
        request: &'a DoctorRequest,
        inventories: &'a Inventories,
        listing: Listing,
        also: impl Analysis,
    ) -> Result<Self> {
        let mut rules = AllRules::listing_all(Vec::new()).for_target(request.model.choice.target);
        let mut facts = Facts::new(&request.evidence, inventories, listing);
        let mut logins = Logins::default();
        let (state, scanned) = State::read(pass, &mut (&mut rules, &mut facts, &mut logins, also))?;
        let data_dir = DataDir::read(&source.named)?;
        let model = model_for(&request.model.choice, &state.origin, data_dir.as_ref())?;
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
        let mut roster = None;
        let mut voters = Voters::default();
        if rules::is_complete(&state, &scanned) {
            let stored = Stored { meta: scanned.meta.as_ref(), catalog: &state.catalog };
            let min_quorum = state.settings.autopilot.as_ref().map(|(autopilot, _)| autopilot.min_quorum);
            let servers = roster.insert(Roster::new(Some(stored), data_dir.as_ref(), inventories));
            voters = voters::examine(servers, min_quorum, data_dir.is_some());
            quorum::examine_autopilot(&state, &mut findings);
            services::find_down_and_dead(&assessment, &mut findings);
            logins.finish(&assessment, &mut findings);
        }
        let findings = findings.for_version(target.version);
        let examined =
            source.path.parent().map(|folder| ExaminedSnapshot { folder, findings: &findings.listed });
        let directory =
            data_dir.map(|data_dir| data_dir::examine(&data_dir, examined, target)).transpose()?;
        Ok(Self {
            source,
            request,
            scanned,
            state,
            facts,
            judgement,
            model,
            findings,
            roster,
            voters,
            directory,
        })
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

pub(crate) fn diagnose(source: &Source, pass: Pass, request: &DoctorRequest) -> Result<Diagnosis> {
    if pass.product != Product::Consul {
        return nomad_and_vault::diagnose(source, pass, request);
    }
    let inventories = request.evidence.inventories.read()?;
    let examination =
        Examination::new(source, pass, request, &inventories, Listing::Totals, Parts::default())?;
    Ok(Diagnosis::new(&examination))
}

/// For a data directory that has no snapshot to read.
pub(crate) fn diagnose_without_snapshot(data_dir: &DataDir, request: &DoctorRequest) -> Result<Diagnosis> {
    if data_dir.product() == Product::Nomad {
        return nomad_and_vault::diagnose_log(data_dir, request);
    }
    if data_dir.product() == Product::Vault {
        let path = data_dir.path.display();
        return Err(Error::invalid(format!("{path} has Vault's raft log, but not its state"))
            .hint("Name the server's vault.db, the folder that holds it, or a snapshot."));
    }
    data_dir.require_consul()?;
    let inventories = request.evidence.inventories.read()?;
    let target = model_for(&request.model.choice, &Origin::default(), Some(data_dir))?.target;
    let directory = data_dir::examine(data_dir, None, target.release)?;
    let roster = Roster::new(None, Some(data_dir), &inventories);
    let voters = voters::examine(&roster, None, true);
    Ok(Diagnosis::without_snapshot(&data_dir.path, target, &directory, &voters))
}
