//! Tokens and rules that name what is missing, and tokens that have outlived their use.

use foldhash::{HashSet, quality::RandomState};
use jiff::{SignedDuration, Timestamp};

use super::collector::Findings;
use crate::{
    analysis::stale::{Judgement, facts::Facts},
    consul::{
        entry::Entry,
        name_table::{Id, Table, hash_name},
        names::uuid,
        registrars::{self, Owner, Pod},
        tables::RecordType,
        views::{
            on_demand::Identified,
            row::{Row, Token},
        },
    },
    error::Location,
    finding::{Code, Finding},
    inventory::Kind,
    text::Safe,
    units::{self, counted},
};

/// The leader deletes expired tokens within seconds.
const REAPED_WITHIN: SignedDuration = SignedDuration::from_mins(1);
/// A pod logs in shortly before it is registered, and out shortly after it has gone.
const BETWEEN_LOGIN_AND_CATALOG: SignedDuration = SignedDuration::from_hours(1);
/// The IDs of the built-in policies, which a leader adds if they are missing.
const BUILT_IN: std::ops::RangeInclusive<u128> = 1..=2;

/// A policy or role by its ID, or an auth method by its name.
#[derive(Default)]
struct Target {
    exists: bool,
}

#[derive(Default)]
pub(crate) struct Access {
    targets: Table<RecordType, Target>,
    /// Tokens come before what they name, so each link is kept. The ordinal is that of its holder.
    links: Vec<(u32, Id<Target>)>,
    binding_rules: HashSet<u32>,
    expiring: Vec<(Location, Timestamp)>,
    /// Hashes of the pods that the catalog has.
    pods: Vec<u64>,
    hasher: RandomState,
    /// Each login token's pod, and when it was made, in seconds.
    logins: Vec<(u64, i64)>,
}

impl Access {
    fn pod_hash(&self, pod: Pod<'_>) -> u64 {
        hash_name(&self.hasher, pod.namespace, pod.name)
    }

    fn link(&mut self, entry: &Entry<'_>, kind: RecordType, name: &[u8]) {
        if !name.is_empty() && !uuid(name).is_some_and(|id| BUILT_IN.contains(&id)) {
            self.links.push((entry.record.ordinal() as u32, self.targets.entry(kind, name)));
        }
    }

    fn add_token(&mut self, token: &Token<'_>, entry: &Entry<'_>) {
        token.policies.ids().for_each(|id| self.link(entry, RecordType::POLICY, id));
        token.roles.ids().for_each(|id| self.link(entry, RecordType::ROLE, id));
        self.link(entry, RecordType::AUTH_METHOD, token.auth_method);
        self.expiring.extend(token.expires.map(|time| (entry.record.location(), time)));
        if let (Some(pod), Some(made)) = (registrars::login_pod(token), token.created) {
            self.logins.push((self.pod_hash(pod), made.as_second()));
        }
    }

    pub fn visit(&mut self, entry: &Entry<'_>) {
        let row = || entry.record.deserialize::<Identified<'_>>().unwrap_or_default();
        match (entry.row, entry.record_type()) {
            (Row::Register(register), _) => {
                if let Some((_, Some(Owner::Pod(pod)))) = register.service.map(registrars::registration) {
                    self.pods.push(self.pod_hash(pod));
                }
            }
            (Row::Token(token), _) => self.add_token(token, entry),
            (_, kind @ (RecordType::POLICY | RecordType::ROLE | RecordType::AUTH_METHOD)) => {
                let id = self
                    .targets
                    .entry(kind, if kind == RecordType::AUTH_METHOD { row().name.0 } else { row().id.0 });
                self.targets[id].exists = true;
            }
            (_, RecordType::BINDING_RULE) => {
                self.link(entry, RecordType::AUTH_METHOD, row().auth_method.0);
                self.binding_rules.insert(entry.record.ordinal() as u32);
            }
            _ => {}
        }
    }

    pub fn finish(&self, facts: &Facts<'_>, judgement: &Judgement, file: &str, findings: &mut Findings) {
        for &(ordinal, id) in self.links.iter().filter(|(_, id)| !self.targets[*id].exists) {
            let holder = if self.binding_rules.contains(&ordinal) { "a binding rule" } else { "a token" };
            let (code, what) = match self.targets.within(id) {
                // A secondary datacenter has copies of tokens that were made by the primary's methods.
                RecordType::AUTH_METHOD if judgement.clock.is_secondary && holder == "a token" => continue,
                RecordType::AUTH_METHOD => (Code::AuthMethodMissing, "auth method"),
                RecordType::ROLE => (Code::PolicyMissing, "role"),
                _ => (Code::PolicyMissing, "policy"),
            };
            findings.push(Finding::new(
                code,
                Location::ordinal(ordinal.into()),
                format!("{holder} names the missing {what} {}", Safe(self.targets.name(id))),
            ));
        }
        let Some(now) = judgement.clock.points().last().map(|point| point.time) else { return };
        for &(location, expiry) in
            self.expiring.iter().filter(|(_, expiry)| now.duration_since(*expiry) > REAPED_WITHIN)
        {
            findings.push(Finding::new(
                Code::TokenExpired,
                location,
                format!("a token expired at {}", units::time(expiry)),
            ));
        }
        let (orphans, evidence) =
            match facts.criteria.live.all.iter().any(|inventory| inventory.kind() == Kind::Pods) {
                true => (facts.tokens.len(), "that the inventory shows to be dead"),
                false => {
                    let pods: HashSet<u64> = self.pods.iter().copied().collect();
                    let old = self.logins.iter().filter(|(pod, made)| {
                        now.as_second() - made > BETWEEN_LOGIN_AND_CATALOG.as_secs() && !pods.contains(pod)
                    });
                    (old.count(), "that is not in the catalog")
                }
            };
        if orphans > 0 {
            let finding = Finding::new(
                Code::LoginTokenOrphaned,
                None,
                format!("{}, each of a pod {evidence}", counted(orphans as u64, "login token")),
            );
            findings.push(
                finding.fixed_by(format!("kubectl get pods -A -o json | snaptool prune {file} --live -")),
            );
        }
    }
}
