//! What no list of pods covers: virtual nodes that are empty already, and logins that name no pod.

use serde_json::json;

use super::{TABLE, pods};
use crate::support::{
    Desk, column,
    state::{State, uuid},
};

fn virtual_node(state: State, name: &str, index: u64) -> State {
    state.register(name, json!({"NodeMeta": {"synthetic-node": "true"}, "ModifyIndex": index}))
}

/// The token dates index 100 as two days old.
fn with_virtual_nodes() -> State {
    let state =
        (0..400).fold(pods(), |state, number| virtual_node(state, &format!("spot-{number}-virtual"), 9));
    let in_use = virtual_node(state, "in-use-virtual", 9).check("in-use-virtual", "disk", "", "passing", 9);
    virtual_node(in_use, "young-virtual", 999).node("external")
}

#[test]
fn empty_virtual_nodes_are_reported_and_go_by_age_or_with_a_list_of_pods() {
    let desk = Desk::new();
    desk.put("a", with_virtual_nodes().archive()).put("pods", TABLE);
    desk.run("doctor a --fail-on warning").exits(1).says("[nodes-empty]").says("401 virtual nodes");
    let nodes_left = |flags: &str| {
        desk.run(&format!("prune a {flags} -o b --force")).exits(0);
        let mut nodes = State::read(desk.path("b")).catalog();
        nodes.retain(|name| !name.contains(['/', '#']));
        nodes
    };
    assert_eq!(nodes_left("--deregistered-before 24h"), ["n", "in-use-virtual", "young-virtual", "external"]);
    assert_eq!(nodes_left("--live pods"), ["n", "in-use-virtual", "external"]);
    assert_eq!(nodes_left("--node external").len(), 403);
}

#[test]
fn logins_go_by_their_method_and_age_unless_they_name_a_pod() {
    let login = |method: &str| json!({"AuthMethod": method, "Description": "token created via login"});
    let state = State::new()
        .token(1, 200, login("ci"))
        .token(2, 200, login("other"))
        .token(3, 200, json!({}))
        .login("shop/long-running", 4, 200)
        .token(5, 100, login("ci"))
        .add(27, json!({"Name": "unused"}));
    let desk = Desk::new();
    desk.put("a", state.archive());
    desk.run("prune a --logins CI=7d --logins k8s=7d -o b").exits(0).says("passes over 1 old token of pods");
    let left = State::read(desk.path("b")).of_type(17).into();
    assert_eq!(column(&left, "AccessorID"), [2, 3, 4, 5].map(uuid));

    assert_eq!(desk.json("prune a --logins unused=1h --dry-run")["removed"], json!({}));
    desk.run("prune a --logins cj=7d --dry-run").exits(2).says("no such auth method");
    desk.put("bare", state.bare()).run("prune bare --logins ci=7d --dry-run").exits(2).says("Give a date");
}
