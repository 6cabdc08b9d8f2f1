//! The fixes that a running cluster's API can make, as a plan.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    base::{
        error::Result,
        finding::{Code, Finding},
        mend::Mend,
        names::{uuid, uuid_text},
    },
    evidence::{clock::ClockPoints, verdict::Evidence},
    format::{archive::source::Source, scan::pass::Pass},
    product::{
        consul::{
            ops::{self, Operation},
            plan::{self, key_text, path_text},
            registrars,
            rules::AllRules,
            state::{
                CatalogDetail, Parts, State,
                analysis::{Analysis, Seen},
            },
            tables::RecordType,
            views::row::Row,
        },
        mending::Change,
    },
    rewrite::plan::{Action, OnlinePlan, Removable},
};

pub(crate) struct PlannedRepair {
    pub plan: OnlinePlan,
    pub changes: Vec<Change>,
    /// The findings that the plan does not cure.
    pub remaining: Vec<Finding>,
}

/// Finds the record of each finding that is due.
struct DueRecords<'a> {
    due: BTreeMap<u64, Vec<&'a Finding>>,
    /// What would remove each record, and the ID of one that is a role or a binding rule.
    found: Vec<(u64, Operation, Vec<u8>)>,
    /// The folder of de-duplication whose lock each session holds.
    held_folders: BTreeMap<u128, Vec<u8>>,
}

impl Analysis for DueRecords<'_> {
    fn parts(&self) -> Parts {
        ops::PARTS
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, state: &State) {
        if let Row::Kv(kv) = seen.entry.row
            && let Some((key, session)) = registrars::dedup_key(kv).zip(uuid(kv.session))
        {
            self.held_folders.insert(session, [key.folder, b"/"].concat());
        }
        let ordinal = seen.entry.record.ordinal();
        if self.due.contains_key(&ordinal) {
            self.found.push((ordinal, Operation::removing(seen, state), id_of(seen)));
        }
    }
}

fn id_of(seen: &Seen<'_, '_>) -> Vec<u8> {
    #[derive(serde::Deserialize)]
    struct Identified {
        #[serde(rename = "ID")]
        id: bstr::BString,
    }
    seen.entry.record.deserialize::<Identified>().map(|record| record.id.into()).unwrap_or_default()
}

impl DueRecords<'_> {
    /// The step that cures a finding, and what it does in words.
    fn step(
        &self,
        state: &State,
        finding: &Finding,
        operation: &Operation,
        id: &[u8],
    ) -> Result<(Action, &'static str)> {
        let removes = finding.mend() == Some(&Mend::Remove);
        let (mut call, words) = match *operation {
            Operation::DeleteKey(ref key) if !removes => {
                ((Removable::Lock { key: key_text(key)? }, key.scope), "release the lock")
            }
            Operation::DeleteToken { scope, accessor: Some(accessor), .. } if !removes => {
                ((Removable::TokenLinks { accessor: uuid_text(accessor) }, scope), "remove the link")
            }
            Operation::DeleteRecord { scope, record_type: RecordType::ROLE, .. } if !removes => {
                ((Removable::RoleLinks { id: path_text(id)? }, scope), "remove the link")
            }
            Operation::DeleteRecord { scope, record_type: RecordType::BINDING_RULE, .. } => {
                ((Removable::BindingRule { id: path_text(id)? }, scope), "delete the rule")
            }
            Operation::DestroySession(_) => (plan::call(state, operation)?, "end the session"),
            _ => (plan::call(state, operation)?, "delete it"),
        };
        if let (Operation::DestroySession(place), Removable::Session { unless_written, .. }) =
            (operation, &mut call.0)
            && finding.code == Code::DedupNoData
        {
            let folder = state.sessions.all[*place].id.and_then(|id| self.held_folders.get(&id));
            *unless_written = folder.map(|folder| path_text(folder)).transpose()?;
        }
        let reason = match finding.code {
            Code::SessionOrphaned | Code::DedupDeadLock => Evidence::FailedNode,
            Code::AuthMethodMissing => Evidence::MethodGone,
            _ => Evidence::Named,
        };
        Ok((plan::action(&state.catalog, call, reason.into())?, words))
    }
}

/// Plans the fixes of the chosen codes. `source` must be rereadable.
pub(crate) fn plan_repair(source: &Source, pass: Pass, chosen: &BTreeSet<Code>) -> Result<PlannedRepair> {
    let (mut rules, mut points) =
        (AllRules::listing_all(chosen.iter().copied().collect()), ClockPoints::default());
    let records = Parts { catalog: CatalogDetail::Records, ..Parts::default() };
    let (state, scanned) = State::read(pass, &mut (&mut rules, &mut points, records))?;
    scanned.require_prunable(source)?;
    scanned.require_known_whole()?;
    let target = state.origin.target(None).release;
    let dating = points.into_clock(scanned.meta.as_ref(), Vec::new()).dating();
    let findings = rules.finish(&state, &scanned, target, dating).for_version(target.version).listed;
    drop(state);

    let is_due =
        |finding: &Finding| chosen.contains(&finding.code) && finding.mend().is_some_and(Mend::is_in_api);
    let (due, remaining): (Vec<Finding>, Vec<Finding>) = findings.into_iter().partition(is_due);
    let mut records = DueRecords { due: BTreeMap::new(), found: Vec::new(), held_folders: BTreeMap::new() };
    for finding in &due {
        records.due.entry(finding.ordinal()).or_default().push(finding);
    }
    let (state, _) = State::read(scanned.reopen(source)?, &mut records)?;

    let (mut actions, mut changes) = (Vec::new(), Vec::new());
    for (ordinal, operation, id) in &records.found {
        // One step cures all findings about a record, and a removal goes furthest.
        let findings = &records.due[ordinal];
        let removal = findings.iter().find(|finding| finding.mend() == Some(&Mend::Remove));
        let Some(finding) = removal.or(findings.first()) else { continue };
        let (action, words) = records.step(&state, finding, operation, id)?;
        changes.extend(findings.iter().map(|finding| Change::new(finding, words, removal.is_some())));
        actions.push(action);
    }
    let plan = plan::for_cluster(&state, &scanned, actions);
    Ok(PlannedRepair { plan, changes, remaining })
}
