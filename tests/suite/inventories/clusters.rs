//! Several clusters in one datacenter: an inventory speaks only for its own.

use serde_json::{Value as Json, json};

use super::{dead, pod_list};
use crate::support::{
    Desk, column,
    state::{State, uuid, with},
};

const AUTH_METHOD: u8 = 27;
const TOKEN: u8 = 17;

/// A pod of the namespace `shop`, as consul-k8s registers it without agents.
#[derive(Clone, Default)]
pub(super) struct Pod {
    pub name: String,
    pub node: String,
    pub address: String,
    pub uid: String,
    pub partition: String,
    pub is_failing: bool,
}

impl Pod {
    pub fn new(name: &str, node: &str) -> Self {
        Self { name: name.into(), node: node.into(), ..Self::default() }
    }

    pub fn at(self, address: &str) -> Self {
        Self { address: address.into(), ..self }
    }

    pub fn failing(self) -> Self {
        Self { is_failing: true, ..self }
    }

    pub fn within(self, partition: &str) -> Self {
        Self { partition: partition.into(), ..self }
    }

    pub fn register(&self, state: State) -> State {
        let node = format!("{}-virtual", self.node);
        let id = format!("{}-web", self.name);
        let meta = json!({"pod-name": self.name, "k8s-namespace": "shop", "pod-uid": self.uid});
        let service =
            json!({"ID": id, "Service": "web", "Address": self.address, "Meta": meta, "ModifyIndex": 5});
        let status = if self.is_failing { "critical" } else { "passing" };
        let check = json!({"Node": node, "CheckID": id, "ServiceID": id, "Status": status, "ModifyIndex": 5});
        let mut state = state;
        for (field, row) in [("Service", service), ("Check", check)] {
            if self.partition.is_empty() {
                state = state.register(&node, json!({field: row}));
            } else {
                let scope = json!({"Partition": self.partition});
                state = state.register(&node, with(json!({field: with(row, scope.clone())}), scope));
            }
        }
        state
    }

    /// The token's accessor is `uuid(index)`.
    pub fn log_in(&self, state: State, method: &str, index: u64) -> State {
        let login = json!({"pod": format!("shop/{}", self.name), "pod-uid": self.uid});
        let mut token =
            json!({"AuthMethod": method, "Description": format!("token created via login: {login}")});
        if !self.partition.is_empty() {
            token["Partition"] = json!(self.partition);
        }
        state.token(index, 48, token)
    }

    pub fn listed(&self) -> Json {
        json!({
            "kind": "Pod",
            "metadata": {"name": self.name, "namespace": "shop", "uid": self.uid},
            "spec": {"nodeName": self.node},
            "status": {"phase": "Running", "podIP": self.address},
        })
    }
}

pub(super) fn catalog(pods: &[&Pod]) -> State {
    pods.iter().fold(State::new(), |state, pod| pod.register(state))
}

pub(super) fn list(pods: &[&Pod]) -> String {
    pod_list(pods.iter().map(|pod| pod.listed()).collect()).to_string()
}

/// The pods in the descriptions of the tokens that a snapshot has.
pub(super) fn token_owners(state: &State) -> Vec<String> {
    let descriptions = column(&state.of_type(TOKEN).into(), "Description");
    descriptions.iter().map(|description| description.split('"').nth(3).unwrap().into()).collect()
}

fn pruned(desk: &Desk, arguments: &str) -> State {
    desk.run(&format!("prune {} -o out --force", super::whole(arguments))).exits(0);
    State::read(desk.path("out"))
}

fn accessors_left(state: &State, inventory: &str, flags: &str) -> Vec<String> {
    let desk = Desk::new();
    desk.put("a", state.archive()).put("live", inventory);
    column(&pruned(&desk, &format!("a {flags}")).of_type(TOKEN).into(), "AccessorID")
}

#[test]
fn a_token_that_names_no_pod_stays() {
    let after = pruned(&Desk::new(), "@cases/nameless-pods.snap --live @cases/nameless-pods.pods.json");
    assert_eq!(token_owners(&after), ["$(NAMESPACE)/$(POD_NAME)", "shop/cart-1", "shop/"]);
}

#[test]
fn no_malformed_owner_is_covered() {
    let live = Pod { uid: "real".into(), ..Pod::new("live", "n") };
    let mut state = live.log_in(catalog(&[&live]), "k8s", 100);
    let names =
        ["", " ", "$(POD_NAME)", "${POD_NAME}", "POD_NAME", "{{ .Name }}", "<no value>", "a/b", "cart-"];
    let unexpanded_uid = Pod { uid: "$(POD_UID)".into(), ..live.clone() };
    for (index, pod) in (101..).zip(names.map(|name| Pod::new(name, "n")).into_iter().chain([unexpanded_uid]))
    {
        state = pod.log_in(pod.register(state), "k8s", index);
    }
    let flags = "--live live --live-covers datacenter";
    assert_eq!(dead(&state, list(&[&live]), flags), "");
    assert_eq!(accessors_left(&state, &list(&[&live]), flags).len(), 2 + names.len());
}

#[test]
fn the_other_cluster_is_reported_apart_until_it_is_settled() {
    let desk = Desk::new();
    let east = "@cases/two-clusters.snap --live @cases/two-clusters.pods.json";
    let after = pruned(&desk, east);
    assert_eq!(token_owners(&after), ["shop/cart-7", "shop/cart-1"]);
    assert!(
        after
            .members_of_catalog()
            .contains("west-0-virtual/cart-7-cart west-0-virtual/cart-7-cart-sidecar-proxy")
    );
    assert!(!after.members_of_catalog().contains("cart-0"));

    let unsettled = json!([
        {"doubt": "node", "name": "west-0-virtual", "instances": 1, "nodes": 0, "tokens": 0},
        {"doubt": "auth-method", "name": "west-k8s-auth-method", "instances": 0, "nodes": 0, "tokens": 1},
    ]);
    assert_eq!(desk.json(&format!("stale {east}"))["unsettled"], unsettled);
    for command in ["stale", "prune --dry-run"] {
        let ran = desk.run(&format!("{command} {east}")).exits(0).says("node west-0-virtual");
        ran.says("one --live for each cluster").says("--live-covers datacenter");
    }

    desk.put("west", list(&[&Pod::new("cart-7", "west-0")]));
    assert_eq!(desk.json(&format!("stale {east} --live west"))["unsettled"], json!([]));
    assert_eq!(pruned(&desk, &format!("{east} --live west")).catalog(), after.catalog());
    let alone = pruned(&desk, &format!("{east} --live-covers datacenter"));
    assert_eq!(token_owners(&alone), ["shop/cart-1"]);
    assert!(!alone.members_of_catalog().contains("west"));
}

#[test]
fn without_a_uid_another_address_and_node_mean_another_pod() {
    let desk = Desk::new();
    let wide = "NAMESPACE NAME READY STATUS RESTARTS AGE IP NODE NOMINATED NODE READINESS GATES\n\
        shop db-0 2/2 Running 1 (5m ago) 1d 127.1.0.6 pool-b <none> <none>\n\
        shop cart-1 2/2 Running 0 1d 127.1.0.4 pool-a <none> <none>\n";
    desk.put("wide", wide).put("headless", wide.split_once('\n').unwrap().1);
    for list in ["@cases/stateful-set.pods.json", "wide", "headless"] {
        let after = pruned(&desk, &format!("@cases/stateful-set.snap --live {list}")).members_of_catalog();
        assert!(
            after.contains("pool-b-virtual/db-0-db ") && !after.contains("pool-a-virtual/db-0"),
            "{after}"
        );
    }

    let neighbour = Pod::new("cart", "a");
    let db = Pod::new("db-0", "a").at("10.0.0.1");
    let state = catalog(&[&neighbour, &db]);
    for (node, address) in [("a", "10.0.0.2"), ("b", "10.0.0.1"), ("b", ""), ("b", "fd00::1")] {
        let listed = Pod::new("db-0", node).at(address);
        assert_eq!(dead(&state, list(&[&neighbour, &listed]), "--live live"), "", "{node} {address}");
    }
}

#[test]
fn a_namesake_ties_no_node_or_auth_method_to_the_list() {
    let east = [Pod::new("db-0", "east").at("10.0.0.1"), Pod::new("cart-a", "east")];
    let west = [Pod::new("db-0", "west").at("10.1.0.1"), Pod::new("cart-b", "west")];
    let mut state = State::new();
    for (index, pod) in (100..).zip(east.iter().chain(&west)) {
        state = pod.log_in(pod.register(state), &pod.node, index);
    }
    let lists =
        [(list(&[&east[0], &east[1]]), "--live live"), ("shop/db-0\nshop/cart-a".into(), "--live pods=live")];
    for (inventory, flags) in lists {
        assert_eq!(dead(&state, &inventory, flags), "");
        assert_eq!(accessors_left(&state, &inventory, flags).len(), 4);
    }
}

#[test]
fn a_partition_in_which_nothing_matches_is_not_covered() {
    let live = Pod::new("live", "n");
    let far = Pod::new("far", "n").within("west").failing();
    let state = catalog(&[&live, &Pod::new("gone", "n"), &far]);
    assert_eq!(dead(&state, list(&[&live]), "--live live"), "gone-web");
    let report =
        Desk::new().put("a", state.archive()).put("live", list(&[&live])).json("stale a --live live");
    assert_eq!(column(&report["unsettled"], "name"), ["west"]);

    let serf = json!({"Node": "w", "CheckID": "serfHealth", "Status": "passing", "Partition": "west"});
    let state = State::new().agent("a", "passing", 1).agent("b", "passing", 1).agent("c", "passing", 1);
    let state = state.register("w", json!({"Partition": "west", "Check": serf}));
    let desk = Desk::new();
    desk.put("a", state.archive()).put("live", "a\nb\n");
    assert!(pruned(&desk, "a --live nodes=live").catalog().iter().eq([
        "a",
        "a#serfHealth",
        "b",
        "b#serfHealth",
        "w#serfHealth"
    ]));
}

#[test]
fn other_evidence_settles_a_vanished_node() {
    let live = Pod::new("live", "n");
    let spot = Pod::new("spot", "vanished");
    let inventory = list(&[&live]);
    assert_eq!(dead(&catalog(&[&live, &spot]), &inventory, "--live live"), "");
    assert_eq!(dead(&catalog(&[&live, &spot.clone().failing()]), &inventory, "--live live"), "spot-web");

    // An unready pod of another cluster fails its checks too.
    let two_clusters = catalog(&[&live, &spot.clone().failing(), &Pod::new("far", "west")]);
    assert_eq!(dead(&two_clusters, &inventory, "--live live"), "");
    assert_eq!(dead(&two_clusters, &inventory, "--live live --before-index 9"), "spot-web");

    let state = spot.log_in(live.log_in(catalog(&[&live, &spot]), "k8s", 100), "k8s", 101);
    for (kind, expected, tokens) in [("kubernetes", "spot-web", 1), ("jwt", "", 2)] {
        let state = state.clone().add(AUTH_METHOD, json!({"Name": "k8s", "Type": kind}));
        assert_eq!(dead(&state, &inventory, "--live live"), expected);
        assert_eq!(accessors_left(&state, &inventory, "--live live").len(), tokens);
    }
}

#[test]
fn a_token_stays_as_long_as_its_instance_does() {
    let live = Pod::new("live", "n");
    let held = Pod::new("held", "n");
    let state = held.log_in(live.log_in(catalog(&[&live, &held]), "k8s", 100), "k8s", 101);
    assert_eq!(accessors_left(&state, &list(&[&live]), "--live live"), [uuid(100)]);
    let state = state.check("n-virtual", "_service_maintenance:held-web", "held-web", "critical", 5);
    assert_eq!(accessors_left(&state, &list(&[&live]), "--live live"), [uuid(100), uuid(101)]);
}

#[test]
fn another_nomad_region_is_not_covered() {
    let id = |n: u64| format!("_nomad-task-{}-web-web-http", uuid(n));
    let mut state = State::new();
    for (n, node) in [(1, "eu-1"), (2, "eu-1"), (3, "eu-2"), (4, "us-1")] {
        state = state.agent(node, "passing", 1).service(node, &id(n), json!({"Service": "web"}));
    }
    let running = |n: u64, node: &str| json!({"ID": uuid(n), "NodeName": node, "ClientStatus": "running"});
    let allocations = json!([running(1, "eu-1"), running(9, "eu-2")]).to_string();
    assert_eq!(dead(&state, allocations, "--live live"), format!("{} {}", id(2), id(3)));
}

#[test]
fn a_list_of_one_nomad_namespace_spares_the_healthy_services_that_it_lacks() {
    let id = |n: u64| format!("_nomad-task-{}-web-web-http", uuid(n));
    let mut state = State::new();
    for (n, service) in [(1, "web"), (2, "web"), (3, "billing")] {
        state = state.service("n", &id(n), json!({"Service": service}));
    }
    let allocations = json!([{"ID": uuid(1), "Namespace": "default", "ClientStatus": "running"}]).to_string();
    assert_eq!(dead(&state, &allocations, "--live live"), id(2));
    let of_cluster = dead(&state, &allocations, "--live live --live-covers cluster");
    assert_eq!(of_cluster, format!("{} {}", id(2), id(3)));
}

#[test]
fn a_prune_that_takes_most_of_what_is_healthy_says_so_first() {
    let mut state = State::new().node("n").service("n", "db-1", json!({}));
    for name in ["a", "b", "c", "d", "e"] {
        state = state.pod("n", "shop", name, "passing", 5);
    }
    let desk = Desk::new();
    desk.put("a", state.archive()).put("filtered", "shop/a").put("whole", "shop/a\nshop/b\nshop/c\nshop/d");
    for command in ["stale a", "prune a --dry-run", "prune a --force -o b", "prune a --force --plan b"] {
        let command = super::whole(command);
        let ran = desk.run(&format!("{command} --live pods=filtered")).exits(0).says("as whole as");
        assert!(ran.out.starts_with("This prune removes 4 of the 5 instances"), "{}", ran.out);
        assert!(
            !desk.run(&format!("{command} --live pods=whole")).exits(0).out.contains("This prune removes")
        );
    }
    let ran = desk.run("prune a --instance n/db-1 --dry-run").exits(0);
    assert!(ran.out.starts_with("This prune removes the last healthy instance of db."), "{}", ran.out);
}

/// Registers a pod as catalog sync does, on a node that is the same for all.
fn sync(state: State, pod: &Pod, tag: &str) -> State {
    let meta = json!({
        "external-source": "kubernetes",
        "external-k8s-ns": "shop",
        "external-k8s-ref-kind": "Pod",
        "external-k8s-ref-name": pod.name,
        "external-k8s-node-name": pod.node,
    });
    let service = json!({"ID": pod.name, "Service": "web", "Tags": [tag], "Meta": meta, "ModifyIndex": 5});
    state.register("k8s-sync", json!({"Service": service}))
}

#[test]
fn the_node_of_catalog_sync_ties_no_pod_of_another_cluster() {
    let live = Pod::new("live", "east-a");
    let east = || sync(sync(State::new(), &live, "k8s"), &Pod::new("gone", "east-a"), "k8s");
    let west = Pod::new("west", "west-a");

    let same_tag = sync(east(), &west, "k8s");
    assert_eq!(dead(&same_tag, list(&[&live]), "--live live"), "gone");
    assert_eq!(dead(&same_tag, list(&[&live]), "--live live --live-covers datacenter"), "gone west");

    let own_tag = sync(east(), &west, "k8s-west");
    assert_eq!(dead(&own_tag, "shop/live", "--live pods=live"), "gone");
    let desk = Desk::new();
    desk.put("a", own_tag.archive()).put("east", "shop/live").put("west", "shop/west");
    let unsettled = &desk.json("stale a --live pods=east")["unsettled"];
    assert_eq!((&unsettled[0]["doubt"], &unsettled[0]["name"]), (&json!("shared-node"), &json!("k8s-sync")));
    assert_eq!(desk.json("stale a --live pods=east --live pods=west")["unsettled"], json!([]));
}

#[test]
fn auth_methods_tell_apart_two_clusters_whose_nodes_have_one_name() {
    let [live, gone, west] = ["live", "gone", "west"].map(|name| Pod::new(name, "worker"));
    let mut state = catalog(&[&live, &gone, &west]);
    for method in ["east", "west"] {
        state = state.add(AUTH_METHOD, json!({"Name": method, "Type": "kubernetes"}));
    }
    for (index, (pod, method)) in (100..).zip([(&live, "east"), (&gone, "east"), (&west, "west")]) {
        state = pod.log_in(state, method, index);
    }
    assert_eq!(dead(&state, list(&[&live]), "--live live"), "gone-web");
    assert_eq!(accessors_left(&state, &list(&[&live]), "--live live"), [uuid(100), uuid(102)]);
}
