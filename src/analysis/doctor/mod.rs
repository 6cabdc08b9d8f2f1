//! Everything that is wrong with a snapshot or with the cluster that it shows.
//!
//! It has `verify`'s rules and its own. `repair` fixes the same findings.

mod data_dir;
pub(crate) mod report;
mod services;

use std::collections::BTreeMap;

use super::{
    memory::model::{Model, ModelChoice},
    stale::{self, Criteria, Judgement, facts::Facts},
    verify::Verifier,
};
pub(crate) use crate::consul::rules::quorum::{Quorum, Standing, standing};
use crate::{
    archive::source::Source,
    consul::{
        entry::Entry,
        rules::{
            access::Access, collector::Findings, identities::Identities, keys::Keys, quorum,
            sessions::Sessions,
        },
        state::{catalog::Catalog, footprint::Footprint, load::Load, origin::Origin},
        tables::RecordType,
        views::{on_demand::Autopilot, row::Row},
    },
    error::{Layer, Location, Result},
    finding::{Code, Finding},
    scan::pass::Scanned,
    units::shell_path,
};

/// Takes entries that were read with every field checked.
pub(crate) struct Doctor<'a> {
    verifier: Verifier,
    footprint: Footprint,
    catalog: Catalog,
    facts: Facts<'a>,
    identities: Identities,
    sessions: Sessions,
    keys: Keys,
    access: Access,
    autopilot: Option<(Autopilot, Location)>,
}

/// The findings, and what was learned on the way to them.
pub(crate) struct Examined<'a> {
    pub findings: Vec<Finding>,
    /// By code, the findings past the limit of those that are listed.
    pub unlisted: BTreeMap<Code, u64>,
    pub quorum: Option<Quorum>,
    pub model: Model,
    pub footprint: Footprint,
    pub catalog: Catalog,
    pub facts: Facts<'a>,
    pub judgement: Judgement,
    pub origin: Origin,
    pub last_index: u64,
}

impl<'a> Doctor<'a> {
    /// All findings are listed for the `unlimited` codes.
    pub fn new(criteria: &'a Criteria, unlimited: Vec<Code>) -> Self {
        let (footprint, catalog, identities, sessions, keys, access) = Default::default();
        let mut verifier = Verifier::default();
        verifier.findings = Findings::listing_all(unlimited);
        Self {
            verifier,
            footprint,
            catalog,
            facts: Facts::new(criteria),
            identities,
            sessions,
            keys,
            access,
            autopilot: None,
        }
    }

    /// Also shows each record to `also`, with its load. One table after another takes them all, which
    /// keeps more of that table in the cache.
    pub fn visit(&mut self, entries: &[Entry<'_>], mut also: impl FnMut(&Entry<'_>, &Load)) {
        entries.iter().for_each(|entry| self.verifier.visit(entry));
        self.identities.visit(entries, &mut self.verifier.findings);
        for entry in entries {
            let (load, member) = (self.footprint.visit(entry), self.catalog.visit(entry));
            self.facts.visit(entry, &load, member, &mut self.catalog);
            self.visit_others(entry);
            also(entry, &load);
        }
    }

    fn visit_others(&mut self, entry: &Entry<'_>) {
        self.access.visit(entry);
        match entry.row {
            Row::Session(session) => self.sessions.add(session, entry, &mut self.catalog),
            Row::Kv(kv) => self.keys.add(kv, entry),
            Row::Other if entry.record_type() == RecordType::AUTOPILOT => {
                self.autopilot =
                    entry.record.deserialize().ok().map(|autopilot| (autopilot, entry.record.location()));
            }
            _ => {}
        }
    }

    pub fn finish(
        self,
        source: &Source,
        scanned: &Scanned,
        model_choice: &ModelChoice,
    ) -> Result<Examined<'a>> {
        let Self { mut verifier, footprint, mut catalog, mut facts, .. } = self;
        let model = model_choice.model(&verifier.origin)?;
        let (release, file) = (model.target.release, shell_path(&source.named));
        let (origin, findings) = (&verifier.origin, &mut verifier.findings);
        scanned
            .integrity
            .faults
            .iter()
            .cloned()
            .chain(origin.newer_version())
            .chain(origin.cut(scanned))
            .for_each(|finding| findings.push(finding));
        let last_index = origin.last_index(scanned);
        if let Some(meta) = scanned.meta.as_ref().filter(|meta| meta.index < last_index) {
            findings.push(Finding::new(
                Code::IndexBehind,
                Location::of(Layer::Meta),
                format!("Index is {}, but the state has index {last_index}", meta.index),
            ));
        }
        // This frees the largest table, so it comes before the judging.
        self.identities.finish(&catalog, release, findings);
        let judgement = stale::judge(&mut catalog, &mut facts, source, scanned)?;
        services::quadratic(&footprint, &model, &file, findings);
        // What is missing from a damaged file is not missing from the cluster.
        let is_whole = scanned.is_whole() && origin.cut(scanned).is_none();
        let mut quorum = None;
        if is_whole {
            quorum = quorum::examine(
                source.servers(scanned.meta.as_ref()),
                &catalog,
                self.autopilot.as_ref(),
                &file,
                findings,
            );
            self.sessions.finish(&catalog, findings);
            self.keys.finish(&self.sessions, &catalog, &footprint, findings);
            self.access.finish(&facts, &judgement, &file, findings);
            services::examine(&catalog, &facts, &judgement, &file, findings);
        }
        let origin = std::mem::take(&mut verifier.origin);
        let (findings, unlisted) = verifier.conclude(release);
        Ok(Examined {
            findings,
            unlisted,
            quorum,
            model,
            footprint,
            catalog,
            facts,
            judgement,
            origin,
            last_index,
        })
    }
}
