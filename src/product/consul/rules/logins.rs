//! Login tokens whose pod is gone, and identities with far more tokens than instances.

use std::cmp::Reverse;

use foldhash::{HashSet, quality::RandomState};
use jiff::SignedDuration;

use crate::{
    base::{
        collector::Collector,
        finding::{Code, Finding},
        fix::{Fix, FollowUp},
        name_table::hash_name,
        units::counted,
    },
    evidence::{
        owner::{Owner, Pod},
        verdict::Verdict,
    },
    product::consul::{
        owners::identities::{Holder, Identities},
        registrars,
        stale::Assessment,
        state::{Analysis, Parts, Seen, State},
        views::row::Row,
    },
};

/// A pod logs in shortly before it is registered, and out shortly after it has gone.
const BETWEEN_LOGIN_AND_CATALOG: SignedDuration = SignedDuration::from_hours(1);

/// An identity has too many tokens if it has this many, and over [`TOKENS_PER_INSTANCE`] for each instance.
const MANY_TOKENS: u64 = 100;
const TOKENS_PER_INSTANCE: u64 = 10;

/// Pods are kept as hashes.
#[derive(Default)]
pub(crate) struct Logins {
    hasher: RandomState,
    registered_pods: Vec<u64>,
    /// The pod of each workload's login token, and when the token was made, in seconds.
    tokens: Vec<(u64, i64)>,
    /// How many tokens each has, made by a login or otherwise.
    identities: Identities<u64>,
}

impl Analysis for Logins {
    fn parts(&self) -> Parts {
        Parts::default()
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, _: &State) {
        match seen.entry.row {
            Row::Register(register) => {
                if let Some((_, Some(Owner::Pod(pod)))) = register.service.map(registrars::registration) {
                    self.registered_pods.push(self.hash(pod));
                }
            }
            Row::Token(token) => {
                self.identities.add(token, seen.scope, |tokens| *tokens += 1);
                if let (Some(pod), Some(made)) = (registrars::workload_pod(token), token.created) {
                    self.tokens.push((self.hash(pod), made.as_second()));
                }
            }
            _ => {}
        }
    }
}

impl Logins {
    fn hash(&self, pod: Pod<'_>) -> u64 {
        hash_name(&self.hasher, pod.namespace, pod.name)
    }

    /// The tokens that are old enough for their pod to be in the catalog, and whose pod is not.
    fn unregistered(&self, assessment: &Assessment<'_>) -> u64 {
        let Some(now) = assessment.judgement.clock.points().last() else { return 0 };
        let old_before = now.time.as_second() - BETWEEN_LOGIN_AND_CATALOG.as_secs();
        let pods: HashSet<u64> = self.registered_pods.iter().copied().collect();
        self.tokens.iter().filter(|(pod, made)| *made < old_before && !pods.contains(pod)).count() as u64
    }

    /// Finds identities with many tokens. That is advice only: nothing says which of an identity's tokens are
    /// in use.
    fn find_excess(&self, assessment: &Assessment<'_>, findings: &mut Collector) {
        let catalog = &assessment.state.catalog;
        let mut live = catalog.services.column(0);
        for (id, instance, service) in catalog.present_instances() {
            let is_live = match assessment.judgement.instances[id].evidence.verdict() {
                Verdict::Alive => true,
                Verdict::Dead => false,
                Verdict::NotCovered => !catalog.health(id).is_critical(),
            };
            live[service] += u64::from(is_live && !instance.is_sidecar);
        }
        let mut heavy: Vec<_> =
            self.identities.0.iter().filter(|(_, tokens)| **tokens >= MANY_TOKENS).collect();
        heavy.sort_by_key(|(_, tokens)| Reverse(**tokens));
        for (id, &tokens) in heavy {
            let instances = match self.identities.holder(id, catalog) {
                Holder::Service(service) => live[service],
                Holder::Node(node) => u64::from(catalog.failed_since(node).is_none()),
                Holder::Nothing => 0,
            };
            if tokens > TOKENS_PER_INSTANCE * instances {
                let message = format!(
                    "{} has {} for {} in this datacenter",
                    self.identities.label(id, catalog),
                    counted(tokens, "token"),
                    counted(instances, "live instance")
                );
                findings.push(
                    Finding::new(Code::TokensExcessive, None, message).fixed_by(FollowUp::ListIdentities),
                );
            }
        }
    }

    pub fn finish(&self, assessment: &Assessment<'_>, findings: &mut Collector) {
        self.find_excess(assessment, findings);
        let has_pod_list = assessment.facts.inventories.has_pod_list();
        let (orphans, evidence, fix) = if has_pod_list {
            (assessment.judgement.dead_tokens(), "that the inventory shows to be dead", Fix::PruneDead)
        } else {
            (self.unregistered(assessment), "that is not in the catalog", FollowUp::JudgeByPods.into())
        };
        if orphans > 0 {
            let message = format!("{}, each of a pod {evidence}", counted(orphans, "login token"));
            findings.push(Finding::new(Code::LoginTokenOrphaned, None, message).fixed_by(fix));
        }
    }
}
