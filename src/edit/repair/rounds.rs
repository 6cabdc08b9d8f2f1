//! Turns findings into fixes, round after round: one fix can bring the next fault to light.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    change::{Change, Options},
    mend::{Context, mend},
};
use crate::{
    analysis::{
        doctor::{Doctor, Examined},
        memory::model::ModelChoice,
        stale::Criteria,
    },
    archive::{meta::Meta, source::Source},
    consul::{
        entry::Entry,
        identity::Identity,
        names::uuid_text,
        state::catalog::{Catalog, Member},
        tables::RecordType,
        versions::Release,
        views::{config_entry::kind_since, row::Row},
    },
    edit::{prune, rewrite::Rewrite},
    error::{Error, Result},
    finding::{Code, Finding},
    patch::Patch,
    scan::pass::Scanned,
};

/// No record has anything near this many faults.
const MAX_ROUNDS: usize = 16;
/// The clean-ups that remove something as a running server would, with all that hangs on it.
const REMOVALS: [Code; 6] = [
    Code::TokenExpired,
    Code::AuthMethodMissing,
    Code::SessionOrphaned,
    Code::DedupDeadLock,
    Code::DedupNoData,
    Code::DedupOrphaned,
];

pub(super) struct Rounds<'a> {
    pub source: &'a Source,
    pub scanned: &'a Scanned,
    pub options: &'a Options,
    /// The codes that are fixed.
    pub chosen: Vec<Code>,
    pub plan: Patch,
    pub changes: Vec<Change>,
    /// The fixes that were held back for want of `--allow-loss`.
    pub withheld: BTreeMap<(Code, u64), Change>,
    pub target: Option<Release>,
    pub last_index: u64,
}

fn is_removal(code: Code) -> bool {
    REMOVALS.contains(&code)
}

/// What a dropped table means to the cluster.
fn consequence(entry: &Entry<'_>) -> &'static str {
    match (entry.record_type(), entry.row) {
        (_, Row::ConfigEntry(config)) if config.kind == b"service-intentions" => {
            "dropped; these intentions no longer allow or deny anything"
        }
        (RecordType::FEDERATION | RecordType::SYSTEM_METADATA, _) => {
            "dropped; a version that needs it writes it again"
        }
        (RecordType::LEGACY_ACL, _) => "dropped; the token stops working",
        (RecordType::VIRTUAL_IP | RecordType::FREE_VIRTUAL_IP, _) => {
            "dropped; services lose their virtual IPs"
        }
        (RecordType::PEERING | RecordType::TRUST_BUNDLE | RecordType::PEERING_SECRET, _) => {
            "dropped; the peering ends"
        }
        _ => "dropped",
    }
}

impl Rounds<'_> {
    pub fn rewrite(&self, target: Release) -> Rewrite<'_> {
        let meta = self.scanned.meta.clone().unwrap_or_else(|| Meta::new(0));
        let index = self.plan.index.unwrap_or(self.last_index);
        let meta =
            if meta.index == index && !meta.id.is_empty() { meta } else { meta.moved_to(index, meta.time()) };
        Rewrite { source: self.source, first_pass: self.scanned, plan: &self.plan, meta, target }
    }

    fn preview(&self, visit: impl FnMut(&Entry<'_>) + Send) -> Result<()> {
        self.rewrite(Release::NEWEST_KNOWN).preview(visit)
    }

    fn examine<'c>(&mut self, criteria: &'c Criteria) -> Result<(Examined<'c>, Context)> {
        let (mut doctor, mut context) = (Doctor::new(criteria, self.chosen.clone()), Context::default());
        self.preview(|entry| doctor.visit(std::slice::from_ref(entry), |entry, _| context.visit(entry)))?;
        // The target is settled by the input, before a fix can take away what tells of its writer.
        let examined =
            doctor.finish(self.source, self.scanned, &ModelChoice { target: self.target, profile: None })?;
        (self.target, self.last_index) =
            (Some(examined.model.target.release), self.last_index.max(examined.last_index));
        Ok((examined, context))
    }

    /// Whether the change may be made. It is noted either way.
    fn admit(&mut self, change: Change) -> bool {
        let is_allowed = !change.loses || self.options.allows_loss;
        match (is_allowed, change.code) {
            (false, Some(code)) => _ = self.withheld.insert((code, change.record.unwrap_or(0)), change),
            _ => self.changes.push(change),
        }
        is_allowed
    }

    /// The fixes that need the whole catalog. Returns the records that they have dealt with.
    fn mend_catalog(&mut self, findings: &[&Finding], catalog: &Catalog, round: &mut Patch) -> BTreeSet<u64> {
        let members: BTreeMap<u64, Member> = catalog.records.iter().copied().collect();
        let (mut instances, mut of_node) = (catalog.instances.column(0), catalog.nodes.column(Vec::new()));
        for &(ordinal, member) in &catalog.records {
            of_node[catalog.node_of_member(member)].push(ordinal);
            if let Member::Instance(id) = member {
                instances[id] = ordinal;
            }
        }
        let (mut done, mut mended_nodes) = (BTreeSet::new(), BTreeSet::new());
        for finding in findings {
            let Some((&ordinal, &member)) =
                finding.location.and_then(|location| members.get_key_value(&location.record?))
            else {
                continue;
            };
            let node = catalog.node_of_member(member);
            let (records, name) = (&of_node[node], catalog.nodes.name(node));
            let service = if let Member::Check(check) = member {
                catalog.checks[check].instance.map_or(0, |id| instances[id])
            } else {
                0
            };
            let change = |action: &'static str, loses: bool| Change::new(finding, action, loses);
            match finding.code {
                Code::CheckWithoutService if service > ordinal => {
                    self.admit(change("moved the check after its service", false));
                    round.move_after(ordinal, service);
                }
                Code::CheckWithoutService if service == 0 => continue,
                Code::CheckWithoutService | Code::NodeIdShared | Code::NodeNameReserved
                    if !mended_nodes.insert(node) => {}
                // The service is there, and a rename deletes it: the node comes in two spellings, or shares its ID.
                Code::CheckWithoutService | Code::NodeIdShared => {
                    let action = if finding.code == Code::NodeIdShared {
                        "cleared the earlier node's ID"
                    } else {
                        "wrote its node in one spelling and with no ID"
                    };
                    self.admit(change(action, false));
                    for &ordinal in records {
                        round.set(ordinal, &["Node"], &name);
                        round.set(ordinal, &["ID"], &"");
                    }
                }
                Code::NodeNameReserved
                    if self.admit(change("gave all the node's records its first ID", true)) =>
                {
                    records.iter().for_each(|&ordinal| {
                        round.set(
                            ordinal,
                            &["ID"],
                            &catalog.nodes[node].uuid.map(uuid_text).unwrap_or_default(),
                        )
                    });
                }
                Code::NodeNameReserved => {}
                _ => continue,
            }
            done.insert(ordinal);
        }
        done
    }

    /// Returns whether anything was changed.
    fn round(&mut self, examined: &Examined<'_>, context: &Context) -> Result<bool> {
        let target = examined.model.target.release;
        let mut findings: Vec<&Finding> = examined
            .findings
            .iter()
            .filter(|finding| self.chosen.contains(&finding.code) && !is_removal(finding.code))
            .collect();
        // A record that can't be decoded is missing from the catalog, and makes sound ones look wrong.
        if findings.iter().any(|finding| {
            finding.code == Code::FieldInvalid
                && !self.withheld.contains_key(&(finding.code, finding.ordinal()))
        }) {
            findings.retain(|finding| finding.code == Code::FieldInvalid);
        }
        findings.sort_by_key(|finding| (finding.code != Code::NodeIdShared, finding.code));
        let (before, mut round) = (self.changes.len(), Patch::default());
        let done = self.mend_catalog(&findings, &examined.catalog, &mut round);
        let mut by_record = BTreeMap::new();
        for finding in findings
            .iter()
            .rev()
            .filter(|finding| !done.contains(&finding.ordinal()) && !round.changes(finding.ordinal()))
        {
            by_record.insert(finding.ordinal(), *finding);
        }
        let has = |code: Code| findings.iter().any(|finding| finding.code == code);
        let mut fixes = Vec::new();
        self.preview(|entry| {
            let (record_type, ordinal) = (entry.record_type(), entry.record.ordinal());
            let is_unknown_kind = matches!(entry.row, Row::ConfigEntry(config) if kind_since(config.kind).map_or(!target.version.is_newer_than_known(), |since| since > target.version));
            // These findings each stand for a whole table.
            let code = match by_record.get(&ordinal) {
                _ if has(Code::TypeUnsupported) && record_type.is_restored_by(target) == Some(false) => Code::TypeUnsupported,
                _ if has(Code::ConfigKindUnsupported) && is_unknown_kind => Code::ConfigKindUnsupported,
                _ if has(Code::CaIncomplete) && matches!(record_type, RecordType::CA_ROOT | RecordType::CA_CONFIG) => Code::CaIncomplete,
                Some(finding) => finding.code,
                None => return,
            };
            let identity = Identity::of(entry);
            // A namespace's rows move into the default one as they are. A peer's are copies, and must not pass for ours.
            if code != Code::ScopeLost || !identity.scope.peer.is_empty() {
                let fix = mend(code, entry, context, target);
                let action = if fix.record.is_none() && fix.loses { consequence(entry) } else { fix.action };
                fixes.push((Change { code: Some(code), record: Some(ordinal), what: identity.describe(entry), action, loses: fix.loses }, fix.record));
            }
        })?;
        for (change, record) in fixes {
            let ordinal = change.record.unwrap_or(0);
            match (self.admit(change), record) {
                (true, Some(record)) => round.replace(ordinal, record),
                (true, None) => _ = round.drop_record(ordinal),
                (false, _) => {}
            }
        }
        self.plan.extend(round);
        Ok(self.changes.len() > before)
    }

    /// Removes what the chosen clean-ups and `--for-new-cluster` name.
    fn remove(&mut self, examined: &Examined<'_>) -> Result<()> {
        let mut listed = BTreeMap::new();
        for finding in examined.findings.iter().filter(|finding| is_removal(finding.code)) {
            if self.chosen.contains(&finding.code)
                && (self.options.allows_loss || self.admit(Change::new(finding, "removed", true)))
            {
                listed.insert(finding.ordinal(), Some(finding.code));
            }
        }
        let (catalog, is_moving) = (&examined.catalog, self.options.for_new_cluster);
        let mut of_servers = catalog.nodes.column(false);
        for &(ordinal, member) in catalog.records.iter().filter(|_| is_moving) {
            let node = catalog.node_of_member(member);
            if catalog.nodes[node].is_server
                && !catalog.is_imported(node)
                && !std::mem::replace(&mut of_servers[node], true)
            {
                listed.insert(ordinal, None);
            }
        }
        if listed.is_empty() && !is_moving {
            return Ok(());
        }
        let is_listed = |entry: &Entry<'_>| {
            listed.contains_key(&entry.record.ordinal()) || is_moving && matches!(entry.row, Row::Session(_))
        };
        let next = self
            .last_index
            .checked_add(1)
            .ok_or_else(|| Error::damaged("the snapshot's raft index is the highest there can be"))?;
        let removal = prune::remove(&self.rewrite(examined.model.target.release), next, is_listed)?;
        let mut changes = Vec::new();
        self.preview(|entry| {
            let ordinal = entry.record.ordinal();
            if removal.changes(ordinal) && !matches!(entry.row, Row::Index(_)) {
                let action = match (removal.drops(ordinal), is_listed(entry)) {
                    (false, _) => "released, since its session ends",
                    (true, true) => "removed",
                    (true, false) => "removed with its owner",
                };
                let code = listed.get(&ordinal).copied().flatten();
                changes.push(Change {
                    code,
                    record: Some(ordinal),
                    what: Identity::of(entry).describe(entry),
                    action,
                    loses: removal.drops(ordinal),
                });
            }
        })?;
        self.changes.extend(changes);
        self.plan.extend(removal);
        Ok(())
    }

    /// Returns the findings that are left.
    pub fn run(&mut self) -> Result<Vec<Finding>> {
        let criteria = Criteria::default();
        for _ in 0..MAX_ROUNDS {
            let (examined, context) = self.examine(&criteria)?;
            if let Some(collision) =
                examined.findings.iter().find(|finding| finding.code == Code::ScopeCollision)
            {
                return Err(Error::invalid(format!("nothing was written: {}", collision.message))
                    .hint("`snaptool doctor --target` lists every collision. Remove one side of each with `snaptool prune --records` first."));
            }
            if !self.round(&examined, &context)? {
                self.remove(&examined)?;
                let is_left =
                    |finding: &Finding| !(is_removal(finding.code) && self.plan.drops(finding.ordinal()));
                return Ok(examined.findings.into_iter().filter(is_left).collect());
            }
            // The locks of a session that a fix has dropped would be stuck.
            if self.changes.iter().any(|change| change.loses && change.what.starts_with("session"))
                && !self.options.skips.contains(&Code::LockOrphaned)
            {
                self.chosen.push(Code::LockOrphaned);
            }
        }
        Err(Error::damaged("nothing was written: the fixes did not come to an end")
            .hint("Please report this, with the output of `snaptool doctor`."))
    }
}
