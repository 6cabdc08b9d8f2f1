//! What to generate, and the history that all its parts share.

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};

use crate::base::{
    error::{Error, Result},
    hint::Setting,
    names::uuid_text,
    release::Release,
};

/// Fixed, so that a seed always gives the same bytes: 2026-01-01T00:00:00Z.
pub(super) const TAKEN: Timestamp = Timestamp::constant(1_767_225_600, 0);
const DAY: f64 = 86_400.0;
/// The indexes below this are the cluster's set-up.
pub(super) const FIRST_INDEX: u64 = 100;
/// A pod is registered in this many writes.
const WRITES_PER_POD: u64 = 8;
/// Consul's own limit for a value.
const MAX_VALUE: u64 = 512 << 10;

#[derive(Clone, Debug)]
pub(crate) struct Spec {
    pub seed: u64,
    /// The version that the server's record names.
    pub version: Option<Release>,

    pub pods: u64,
    /// The service names that the pods share. Zero gives each pod its own.
    pub pod_services: u64,
    pub upstreams: u64,
    /// The share of pods that are gone and still registered.
    pub dead: f64,
    /// The number of nodes for pods, or zero for one to each 300 pods.
    pub pod_nodes: u64,

    pub vms: u64,
    pub services_per_vm: u64,
    pub checks_per_service: u64,
    /// The service names that the VMs share.
    pub vm_services: u64,
    /// Bytes added to each VM's name, and so to every index of its services and checks.
    pub name_padding: usize,
    pub output_bytes: usize,
    /// The number of tags of each VM service, if it is detailed.
    pub tags: usize,
    pub meta_pairs: usize,
    /// Whether VMs have IDs, metadata and coordinates, and their services metadata.
    pub is_detailed: bool,

    pub keys: u64,
    /// Up to 100.
    pub keys_per_folder: u64,
    pub key_padding: usize,
    /// The mean. Values range from half of it to one and a half times.
    pub value_bytes: u64,
    pub tombstones: u64,
    pub sessions: u64,
    /// Whether each session depends on its node's `serfHealth`.
    pub sessions_check: bool,
    pub sessions_lock: bool,

    /// Login tokens of pods that have left the catalog. Each registered pod has one besides.
    pub login_tokens: u64,
    /// Tokens with no auth method, and the policies that each names.
    pub plain_tokens: u64,
    pub policies_per_token: u64,
    pub policies: u64,
    pub intentions: u64,
    pub config_entries: u64,
    pub queries: u64,
    /// Terminating gateways that link every service. They need Consul 1.8.
    pub wildcard_gateways: u64,
}

impl Default for Spec {
    fn default() -> Self {
        Self {
            seed: 1,
            version: None,
            pods: 0,
            pod_services: 1,
            upstreams: 2,
            dead: 0.0,
            pod_nodes: 0,
            vms: 0,
            services_per_vm: 4,
            checks_per_service: 1,
            vm_services: 50,
            name_padding: 0,
            output_bytes: 60,
            tags: 2,
            meta_pairs: 2,
            is_detailed: true,
            keys: 0,
            keys_per_folder: 50,
            key_padding: 0,
            value_bytes: 200,
            tombstones: 0,
            sessions: 0,
            sessions_check: false,
            sessions_lock: false,
            login_tokens: 0,
            plain_tokens: 0,
            policies_per_token: 0,
            policies: 0,
            intentions: 0,
            config_entries: 0,
            queries: 0,
            wildcard_gateways: 0,
        }
    }
}

/// The kinds of thing that have random parts. Each has its own stream of them.
#[derive(Clone, Copy)]
pub(super) enum Stream {
    Pod,
    Node,
    Vm,
    Key,
    Session,
    Token,
    Policy,
    Intention,
    Query,
}

impl Spec {
    pub(super) fn check(&self) -> Result<()> {
        if self.dead > 1.0 {
            return Err(Error::invalid("is over 100%").about(Setting::DeadShare));
        }
        if self.upstreams > 1000 {
            return Err(Error::invalid("is over the limit of 1,000").about(Setting::Upstreams));
        }
        if self.services_per_vm > 100_000 {
            return Err(Error::invalid("is over the limit of 100,000").about(Setting::ServicesPerVm));
        }
        if self.value_bytes > MAX_VALUE {
            return Err(Error::invalid("is over Consul's limit of 512 KiB").about(Setting::ValueSize));
        }
        Ok(())
    }

    pub(super) fn rng(&self, stream: Stream, n: u64) -> Rng {
        let mixed = Rng::with_seed(self.seed).u64(..) ^ Rng::with_seed(n << 4 | stream as u64).u64(..);
        Rng::with_seed(mixed)
    }

    /// The `n`th of `count` distinct random UUIDs in rising order, as a server writes them.
    pub(super) fn uuid(&self, stream: Stream, n: u64, count: u64) -> String {
        let step = u128::MAX / u128::from(count.max(1));
        uuid_text(u128::from(n) * step + self.rng(stream, n).fork().u128(..step))
    }

    pub(super) fn value_length(&self, rng: &mut Rng) -> usize {
        rng.u64(self.value_bytes / 2..=self.value_bytes + self.value_bytes / 2).min(MAX_VALUE) as usize
    }

    pub(super) fn pod_nodes(&self) -> u64 {
        if self.pod_nodes == 0 { self.pods.div_ceil(300) } else { self.pod_nodes }
    }

    pub(super) fn pod_services(&self) -> u64 {
        if self.pod_services == 0 { self.pods } else { self.pod_services.min(self.pods) }
    }

    /// Pods are numbered in the order of their start: those that left only a token, the dead, the live.
    pub(super) fn first_live_pod(&self) -> u64 {
        self.login_tokens + (self.pods as f64 * self.dead).round() as u64
    }

    pub(super) fn pod_index(&self, pod: u64) -> u64 {
        FIRST_INDEX + pod * WRITES_PER_POD
    }

    /// Pods that are gone started 30 to 2 days before the snapshot, and the others in its last 12 hours.
    pub(super) fn pod_time(&self, pod: u64) -> Timestamp {
        let (gone, all) = (self.first_live_pod(), self.login_tokens + self.pods);
        let age = match pod.checked_sub(gone) {
            None => 30.0 - 28.0 * pod as f64 / gone as f64,
            Some(live) => 0.5 - 0.5 * live as f64 / (all - gone + 1) as f64,
        };
        TAKEN - SignedDuration::from_secs((age * DAY) as i64)
    }

    pub fn last_index(&self) -> u64 {
        self.pod_index(self.login_tokens + self.pods) + self.most_records()
    }

    pub(super) fn most_records(&self) -> u64 {
        let per_vm = 3 + self.services_per_vm * (1 + self.checks_per_service);
        let catalog = 6 * self.pods + 2 * self.pod_services() + 2 * self.pod_nodes() + self.vms * per_vm;
        let rest = [
            self.keys,
            self.tombstones,
            self.sessions,
            self.login_tokens,
            self.plain_tokens,
            self.policies,
            self.intentions,
            self.config_entries,
            self.queries,
        ];
        catalog + rest.iter().sum::<u64>() + if self.sessions_lock { self.sessions } else { 0 } + FIRST_INDEX
    }
}
