//! Random datacenters of one to three clusters, in which it is known which pods are alive.

use fastrand::Rng;
use serde_json::json;

use super::{clusters::Pod, pod_list};
use crate::support::{
    Desk, column,
    state::{State, uuid},
};

const SEEDS: u64 = 60;

struct Cluster {
    partition: String,
    method: String,
    live: Vec<Pod>,
    dead: Vec<Pod>,
}

struct Datacenter {
    clusters: Vec<Cluster>,
    state: State,
    /// Of the live pods.
    accessors: Vec<String>,
}

fn random_cluster(rng: &mut Rng, number: usize, has_partitions: bool) -> Cluster {
    let partition = if has_partitions && number > 0 { format!("part-{number}") } else { String::new() };
    let has_uids = rng.bool();
    let mut made = 0;
    let mut pod = |rng: &mut Rng, name: String, nodes: u32| {
        made += 1;
        // Each partition may use the same node names.
        let owner = if has_partitions { 0 } else { number };
        Pod {
            name,
            node: format!("node-{owner}-{}", rng.u32(..nodes)),
            address: format!("10.{number}.0.{made}"),
            uid: if has_uids { format!("uid-{number}-{made}") } else { String::new() },
            partition: partition.clone(),
            is_failing: made > 1 && rng.u8(..4) == 0,
        }
    };
    // Every cluster has the same names for the pods of its StatefulSets. Some nodes have vanished.
    let mut live: Vec<Pod> = (0..rng.u32(1..4)).map(|n| pod(rng, format!("db-{n}"), 3)).collect();
    live.extend((0..rng.u32(0..6)).map(|n| pod(rng, format!("cart-c{number}-live{n}"), 3)));
    let mut dead: Vec<Pod> =
        (0..rng.u32(0..6)).map(|n| pod(rng, format!("cart-c{number}-dead{n}"), 5)).collect();
    let ordinal = rng.u32(..4);
    dead.push(pod(rng, format!("db-{ordinal}"), 5));
    // A pod that comes back on the same node overwrites its registration.
    dead.retain(|old| !live.iter().any(|new| (&new.name, &new.node) == (&old.name, &old.node)));
    Cluster { partition, method: format!("k8s-{number}"), live, dead }
}

fn random_datacenter(rng: &mut Rng) -> Datacenter {
    let has_partitions = rng.u8(..4) == 0;
    let has_logins = rng.u8(..4) > 0;
    let shares_method = rng.u8(..4) == 0;
    let mut datacenter = Datacenter { clusters: Vec::new(), state: State::new(), accessors: Vec::new() };
    let mut state = State::new();
    let mut index = 100;
    for number in 0..rng.usize(1..=3) {
        let cluster = random_cluster(rng, number, has_partitions);
        let (method, kind) = if shares_method { ("shared", "jwt") } else { (&*cluster.method, "kubernetes") };
        let mut record = json!({"Name": method, "Type": kind});
        if !cluster.partition.is_empty() {
            record["Partition"] = json!(cluster.partition);
        }
        state = state.add(27, record);
        for (position, pod) in cluster.live.iter().chain(&cluster.dead).enumerate() {
            let is_live = position < cluster.live.len();
            if is_live || rng.u8(..4) > 0 {
                state = pod.register(state);
            }
            if has_logins {
                index += 1;
                let written =
                    if rng.u8(..10) == 0 { Pod { name: String::new(), ..pod.clone() } } else { pod.clone() };
                state = written.log_in(state, method, index);
                if is_live {
                    datacenter.accessors.push(uuid(index));
                }
            }
        }
        datacenter.clusters.push(cluster);
    }
    Datacenter { state, ..datacenter }
}

/// A cluster's full list, as JSON, as a wide table or as plain names.
fn random_list(rng: &mut Rng, pods: &[Pod]) -> String {
    let row = |pod: &Pod| {
        format!("shop {} 1/1 Running 0 1d {} {} <none> <none>\n", pod.name, pod.address, pod.node)
    };
    match rng.u8(..3) {
        0 => pod_list(pods.iter().map(Pod::listed).collect()).to_string(),
        1 => pods.iter().map(row).collect(),
        _ => pods.iter().map(|pod| format!("shop/{}\n", pod.name)).collect(),
    }
}

/// Each pod has an address of its own.
fn addresses(state: &State) -> Vec<String> {
    state
        .of_type(0)
        .iter()
        .filter_map(|record| record["Service"]["Address"].as_str().map(Into::into))
        .collect()
}

#[test]
#[ignore = "slow, so left to CI"]
fn no_list_of_one_cluster_removes_a_live_instance_or_token() {
    let desk = Desk::new();
    let (mut removed_instances, mut removed_tokens) = (0, 0);
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let Datacenter { clusters, state, accessors } = random_datacenter(&mut rng);
        desk.put("a", state.archive());
        for (number, cluster) in clusters.iter().enumerate() {
            desk.put("live", random_list(&mut rng, &cluster.live));
            let complete = if rng.bool() { "--live-covers cluster" } else { "--live-covers namespaces" };
            desk.run(&format!("prune a --live pods=live {complete} -o out --force")).exits(0);
            let after = State::read(desk.path("out"));
            let instances = addresses(&after);
            for pod in clusters.iter().flat_map(|cluster| &cluster.live) {
                assert!(instances.contains(&pod.address), "seed {seed}, list {number}: {} went", pod.address);
            }
            let tokens = column(&after.of_type(17).into(), "AccessorID");
            for accessor in &accessors {
                assert!(tokens.contains(accessor), "seed {seed}, list {number}: token {accessor} went");
            }
            removed_instances += addresses(&state).len() - instances.len();
            removed_tokens += state.of_type(17).len() - tokens.len();
        }
    }
    // Keeping everything would pass too.
    assert!(
        removed_instances as u64 > SEEDS && removed_tokens as u64 > SEEDS,
        "{removed_instances} {removed_tokens}"
    );
}
