//! What a list lacks is dead only if the list is known to be whole, or if there is a second sign.

use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;

use super::{
    clusters::{Pod, catalog, list, token_owners},
    dead_with, pods,
};
use crate::support::{
    Desk, sample,
    state::{NOW, State, uuid},
};

#[test]
fn a_filtered_list_removes_only_what_fails_a_check_too() {
    let [live, hidden] = ["live", "hidden"].map(|name| Pod::new(name, "n"));
    let [failing, elsewhere] = [Pod::new("failing", "n").failing(), Pod::new("elsewhere", "spot").failing()];
    let mut state = catalog(&[&live, &hidden, &failing, &elsewhere]);
    for (index, pod) in (100..).zip([&live, &hidden, &failing, &Pod::new("injector", "n")]) {
        state = pod.log_in(state, "k8s", index);
    }
    let filtered = list(&[&live]);
    assert_eq!(dead_with(&state, &filtered, "--live live"), "failing-web");
    assert_eq!(dead_with(&state, &filtered, "--live live --before-index 900"), "failing-web elsewhere-web");

    let desk = Desk::new();
    desk.put("a", state.archive()).put("live", filtered);
    let report = desk.json("stale a --live live");
    assert_eq!(report["unlisted"], json!({"instances": 2, "nodes": 0, "tokens": 2}));
    let ran = desk.run("prune a --live live -o b").exits(0);
    assert_eq!(token_owners(&State::read(desk.path("b"))), ["shop/live", "shop/hidden", "shop/injector"]);

    for (command, output) in
        [(ran.offered(), "b"), (desk.run("stale a --live live").offered(), "a.pruned.snap")]
    {
        desk.run(&command).exits(0);
        let after = State::read(desk.path(output));
        assert_eq!(after.members_of_catalog(), "n-virtual/live-web");
        assert_eq!(token_owners(&after), ["shop/live"]);
    }
}

#[test]
fn no_shape_of_another_cluster_loses_a_passing_instance() {
    let live = Pod::new("live", "n");
    let namesake = |uid: &str, node: &str| Pod { uid: uid.into(), ..Pod::new("db-0", node) };
    let shapes = [
        // It has only a pod that has just failed.
        (catalog(&[&live, &Pod::new("other", "far").failing()]), list(&[&live])),
        // Its node has the name of one of ours, and so has its pod.
        (
            catalog(&[&live, &Pod::new("other", "n"), &namesake("b", "n")]),
            list(&[&live, &namesake("a", "m")]),
        ),
        // It has registered the namesake of a listed pod.
        (catalog(&[&Pod::new("job", "far"), &Pod::new("other", "far")]), "NAMESPACE NAME\nshop job".into()),
    ];
    for (state, inventory) in shapes {
        assert_eq!(dead_with(&state, &inventory, "--live live"), "", "{inventory}");
    }
    let service = |state: State, n: u64| {
        state.service("n", &format!("_nomad-task-{}-web-web-http", uuid(n)), json!({"Service": "web"}))
    };
    let allocations = json!([{"ID": uuid(1), "Namespace": "default", "ClientStatus": "running"}]);
    assert_eq!(
        dead_with(&[1, 2].into_iter().fold(State::new(), service), allocations.to_string(), "--live live"),
        ""
    );
}

#[test]
fn members_that_a_narrow_token_hides_stay() {
    let mut state = State::new().agent("seen", "passing", 1);
    for node in ["hidden-1", "hidden-2"] {
        state = state.agent(node, "passing", 1).service(node, "db-1", json!({}));
    }
    let report =
        Desk::new().put("a", state.archive()).put("live", "seen").json("prune a --live nodes=live --dry-run");
    assert_eq!(report["removed"], json!({}));
}

#[test]
fn a_list_from_before_the_snapshot_is_refused() {
    let desk = Desk::new();
    desk.put("a", pods().archive()).put("live", "shop/run");
    let a_week_before = UNIX_EPOCH + Duration::from_secs(NOW as u64 - 7 * 86_400);
    std::fs::File::open(desk.path("live")).unwrap().set_modified(a_week_before).unwrap();
    desk.run("prune a --live pods=live --live-covers datacenter").exits(2).says("older than the snapshot");
    desk.run_after("exec <live", "stale a --live pods=-").exits(2).says("older than the snapshot");
}

#[test]
fn a_global_token_may_be_of_another_datacenter_s_pod() {
    let desk = Desk::new();
    let prune = "prune @cases/federated-tokens.snap --live @cases/federated-tokens.pods.json -o out";
    desk.run(&format!("{prune} --live-covers datacenter")).exits(0);
    let after = State::read(desk.path("out"));
    assert_eq!(token_owners(&after), ["connect-injector", "shop/cart-1"]);
    assert!(!after.members_of_catalog().contains("cart-0"));
}

#[test]
fn a_pod_that_a_table_shows_as_completed_may_be_between_restarts() {
    let desk = Desk::new();
    let prune = "prune @cases/between-restarts.snap --live @cases/between-restarts.pods.txt -o out";
    desk.run(&format!("{prune} --live-covers datacenter")).exits(0).says("between two restarts");
    assert!(
        State::read(desk.path("out")).records == State::read(sample("cases/between-restarts.snap")).records
    );
}

#[test]
fn an_allocation_that_is_told_to_stop_lives_until_its_client_says_otherwise() {
    let id = |n: u64| format!("_nomad-task-{}-web-web-http", uuid(n));
    let state = State::new().service("n", &id(1), json!({})).service("n", &id(2), json!({}));
    let stopped =
        |n: u64, client: &str| json!({"ID": uuid(n), "DesiredStatus": "stop", "ClientStatus": client});
    let allocations = json!([stopped(1, "running"), stopped(2, "complete")]).to_string();
    assert_eq!(dead_with(&state, allocations, "--live live"), id(2));
}
