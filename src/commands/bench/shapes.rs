//! The snapshots that a calibration measures. Each takes a linear Consul less than 1 GiB.

use crate::{
    base::release::Version, commands::generate::spec::Spec, product::consul::versions::HAS_GATEWAYS,
};

/// The same pods under one service name and under many. Only a quadratic restore tells them apart.
pub(super) fn probe() -> [Spec; 2] {
    [1, 100].map(|pod_services| Spec { pods: 1500, upstreams: 4, pod_services, ..Spec::default() })
}

/// Each stresses a few features. `size` multiplies its counts: the collector's cycles fall
/// differently at each size, and several sizes average that out.
pub(super) fn fitted(version: Version, size: f64) -> Vec<Spec> {
    let n = |count: u64| (count as f64 * size) as u64;
    let none = Spec::default;
    let plain = || Spec { is_detailed: false, services_per_vm: 20, checks_per_service: 0, ..none() };
    let pods = || Spec { pods: n(3000), pod_services: 100, upstreams: 0, ..none() };
    let mut shapes = vec![
        none(),
        Spec { vms: n(50_000), services_per_vm: 0, ..plain() },
        Spec { vms: n(3000), services_per_vm: 0, ..none() },
        Spec { vms: n(1500), ..plain() },
        Spec { vms: n(1500), name_padding: 120, ..plain() },
        Spec { vms: n(1500), vm_services: u64::MAX, ..plain() },
        Spec { vms: n(500), services_per_vm: 60, checks_per_service: 0, ..none() },
        Spec { vms: n(400), checks_per_service: 3, ..plain() },
        Spec { vms: n(400), checks_per_service: 3, name_padding: 120, ..plain() },
        Spec { vms: n(400), checks_per_service: 2, output_bytes: 2000, ..plain() },
        Spec { vms: n(2000), services_per_vm: 6, ..none() },
        Spec { vms: n(300), services_per_vm: 30, tags: 40, ..none() },
        Spec { vms: n(300), services_per_vm: 30, meta_pairs: 30, ..none() },
        pods(),
        Spec { upstreams: 12, ..pods() },
        Spec { upstreams: 3, pod_services: 0, ..pods() },
        Spec { keys: n(200_000), value_bytes: 32, ..none() },
        Spec { keys: n(100_000), value_bytes: 32, key_padding: 180, ..none() },
        Spec { keys: n(100_000), value_bytes: 800, ..none() },
        Spec { keys: n(10_000), value_bytes: 16_000, ..none() },
        Spec { tombstones: n(150_000), ..none() },
        Spec { sessions: n(100_000), ..none() },
        Spec { sessions: n(40_000), sessions_check: true, ..none() },
        Spec { sessions: n(40_000), sessions_lock: true, ..none() },
        Spec { keys: n(150_000), value_bytes: 32, keys_per_folder: 2, ..none() },
        Spec { login_tokens: n(40_000), ..none() },
        Spec { plain_tokens: n(40_000), ..none() },
        Spec { plain_tokens: n(30_000), policies: 200, policies_per_token: 4, ..none() },
        Spec { policies: n(60_000), ..none() },
        Spec { intentions: n(30_000), ..none() },
        Spec { config_entries: n(50_000), ..none() },
        Spec { queries: n(60_000), ..none() },
        Spec {
            sessions: n(15_000),
            sessions_check: true,
            sessions_lock: true,
            plain_tokens: n(5000),
            keys: n(150_000),
            value_bytes: 10,
            ..none()
        },
        Spec { keys: n(60_000), value_bytes: 500, login_tokens: n(8000), upstreams: 2, ..pods() },
        Spec { vms: n(1200), keys: n(40_000), value_bytes: 2000, sessions: n(5000), ..none() },
    ];
    if HAS_GATEWAYS.contains(&version) {
        shapes.push(Spec { vms: n(200), vm_services: u64::MAX, wildcard_gateways: 12, ..plain() });
    }
    shapes
}

/// Mixtures that the fit never sees.
pub(super) fn held_out() -> Vec<(&'static str, Spec)> {
    let none = || Spec { seed: 2, ..Spec::default() };
    let small_cluster = Spec {
        vms: 400,
        pods: 400,
        pod_services: 20,
        keys: 20_000,
        sessions: 500,
        sessions_check: true,
        sessions_lock: true,
        ..none()
    };
    let mesh_with_churn = Spec {
        pods: 5000,
        pod_services: 12,
        upstreams: 3,
        dead: 0.8,
        login_tokens: 6000,
        config_entries: 300,
        intentions: 900,
        ..none()
    };
    let vm_fleet = Spec {
        vms: 3000,
        services_per_vm: 7,
        checks_per_service: 2,
        output_bytes: 300,
        name_padding: 20,
        keys: 15_000,
        ..none()
    };
    let mostly_keys = Spec {
        keys: 350_000,
        value_bytes: 400,
        key_padding: 30,
        tombstones: 20_000,
        vms: 300,
        sessions: 3000,
        ..none()
    };
    let locks_and_tokens = Spec {
        sessions: 30_000,
        sessions_check: true,
        sessions_lock: true,
        plain_tokens: 25_000,
        policies: 3000,
        policies_per_token: 2,
        vms: 500,
        ..none()
    };
    let a_name_for_each_pod =
        Spec { pods: 9000, pod_services: 0, upstreams: 2, dead: 0.3, keys: 30_000, ..none() };
    let everything = Spec {
        pods: 7000,
        pod_services: 70,
        vms: 2500,
        keys: 180_000,
        value_bytes: 900,
        sessions: 20_000,
        login_tokens: 20_000,
        queries: 500,
        ..none()
    };
    vec![
        ("small cluster", small_cluster),
        ("mesh with churn", mesh_with_churn),
        ("VM fleet", vm_fleet),
        ("mostly keys", mostly_keys),
        ("locks and tokens", locks_and_tokens),
        ("a name for each pod", a_name_for_each_pod),
        ("everything", everything),
    ]
}
