//! What the real server of these tests can't show: races, Enterprise, peers and filtered answers.

use std::sync::Arc;

use serde_json::{Value as Json, json};
use tiny_http::{Header, Response, Server};

use crate::support::{Desk, Ran, column, finish, state::with};

struct Call {
    /// Without `/v1/`, and with its query.
    path: String,
    body: Json,
}

struct Reply {
    status: u16,
    body: Json,
    is_filtered: bool,
}

fn reply(status: u16, body: Json) -> Option<Reply> {
    Some(Reply { status, body, is_filtered: false })
}

fn filtered(body: Json) -> Option<Reply> {
    Some(Reply { status: 200, body, is_filtered: true })
}

/// As a community server without ACLs or peers answers.
fn usual_reply(call: &Call) -> Option<Reply> {
    match call.path.split('?').next().unwrap() {
        _ if call.path.contains("ns=") => reply(400, json!("Namespaces are a Consul Enterprise feature")),
        "internal/acl/authorize" => reply(401, json!("ACL support disabled")),
        "txn" => reply(200, json!({})),
        _ => reply(404, Json::Null),
    }
}

/// Applies actions at index 10. Returns the run and the transactions that it sent.
fn apply(
    version: u32,
    actions: Json,
    mut answer: impl FnMut(&Call) -> Option<Reply> + Send,
) -> (Ran, Vec<Json>) {
    let plan = json!({
        "format": "snaptool-plan", "format_version": version, "cluster": {"servers": []}, "index": 10,
        "actions": actions,
    });
    let desk = Desk::new();
    desk.put("plan.json", plan.to_string());
    let mock = Arc::new(Server::http("127.0.0.1:0").unwrap());
    let mut command = desk.line("apply plan.json --yes --allow-other-cluster --format json");
    command.env("CONSUL_HTTP_ADDR", mock.server_addr().to_string());
    let mut transactions = Vec::new();
    let ran = std::thread::scope(|scope| {
        scope.spawn(|| {
            for mut request in mock.incoming_requests() {
                let body = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let call = Call { path: request.url()["/v1/".len()..].into(), body };
                let reply = answer(&call).or_else(|| usual_reply(&call)).unwrap();
                let header = format!("X-Consul-Results-Filtered-By-ACLs: {}", reply.is_filtered);
                let response = Response::from_string(reply.body.to_string()).with_status_code(reply.status);
                request.respond(response.with_header(header.parse::<Header>().unwrap())).unwrap();
                if call.path == "txn" {
                    transactions.push(call.body);
                }
            }
        });
        let ran = finish(&mut command, None);
        mock.unblock();
        ran
    });
    (ran, transactions)
}

fn service(id: &str) -> Json {
    json!({"ID": id, "Service": "web", "ModifyIndex": 5})
}

fn listing(services: Json) -> Json {
    json!({"Node": {"Node": "n", "Address": "", "ModifyIndex": 5}, "Services": services})
}

fn instance(id: &str) -> Json {
    json!({"remove": "instance", "node": "n", "id": id, "service": "web", "reason": "named"})
}

fn empty_node() -> Json {
    json!({"remove": "node", "node": "n", "reason": "empty-node"})
}

fn is_node_listing(call: &Call) -> bool {
    call.path.starts_with("catalog/node-services/")
}

fn first_reason(ran: Ran, list: &str) -> String {
    column(&ran.json()[list], "why").remove(0)
}

#[test]
fn one_conflict_does_not_sink_its_batch_and_a_busy_server_is_asked_again() {
    let conflict = json!({"Errors": [{"OpIndex": 0, "What": "failed to delete service, index is stale"}]});
    let mut troubles = vec![reply(409, conflict), reply(503, json!("busy"))];
    let (ran, sent) = apply(2, json!([instance("web-1"), instance("web-2")]), |call| match &*call.path {
        "txn" => troubles.pop().flatten(),
        _ if is_node_listing(call) => reply(200, listing(json!([service("web-1"), service("web-2")]))),
        _ => None,
    });
    let report = ran.exits(1).json();
    assert_eq!(report["removed_names"], json!(["instance n/web-2"]));
    assert_eq!(column(&report["skipped"], "what"), ["instance n/web-1"]);
    assert_eq!(
        sent[2],
        json!([{"Service": {"Verb": "delete-cas", "Node": "n", "Service": service("web-2")}}])
    );
}

#[test]
fn a_filtered_answer_stops_only_the_removal_of_the_whole_node() {
    let answer =
        |call: &Call| if is_node_listing(call) { filtered(listing(json!([service("web-1")]))) } else { None };
    let (ran, sent) = apply(2, json!([instance("web-1")]), answer);
    assert_eq!((&ran.exits(0).json()["removed"], sent.len()), (&json!({"instance": 1}), 1));

    let answer = |call: &Call| if is_node_listing(call) { filtered(listing(json!([]))) } else { None };
    let (ran, sent) = apply(2, json!([empty_node()]), answer);
    assert!(first_reason(ran.exits(2), "failed").contains("may hold more than it shows") && sent.is_empty());
}

/// Has `web-1` in the namespace `team`, and nothing in the default one.
fn enterprise(call: &Call) -> Option<Reply> {
    if is_node_listing(call) {
        let is_asked_for = call.path.ends_with("ns=*") || call.path.ends_with("ns=team");
        let services =
            if is_asked_for { vec![with(service("web-1"), json!({"Namespace": "team"}))] } else { vec![] };
        return reply(200, listing(services.into()));
    }
    if call.path == "txn?consistent" {
        return reply(
            409,
            json!({"Errors": [{"OpIndex": 0, "What": "service \"web-1\" on node \"n\" doesn't exist"}]}),
        );
    }
    if call.path.contains("ns=") { reply(200, json!([])) } else { None }
}

#[test]
fn on_enterprise_a_node_is_empty_only_if_every_namespace_is() {
    let (ran, sent) = apply(2, json!([empty_node()]), enterprise);
    assert_eq!((first_reason(ran.exits(1), "skipped"), sent.len()), ("it is not empty".into(), 0));
}

#[test]
fn a_namespace_or_partition_is_part_of_every_request() {
    let (ran, sent) = apply(2, json!([instance("web-1")]), enterprise);
    assert_eq!((&ran.exits(0).json()["already_gone"], sent.len()), (&json!(1), 0));

    let in_team = json!([with(instance("web-1"), json!({"namespace": "team"}))]);
    let (ran, sent) = apply(2, in_team.clone(), enterprise);
    assert_eq!(ran.exits(0).json()["removed_names"], json!(["instance n/web-1 (namespace team)"]));
    let deleted = &sent[0][0]["Service"]["Service"];
    assert_eq!((&deleted["Namespace"], &deleted["Partition"]), (&json!("team"), &json!("default")));

    let community = |call: &Call| {
        if is_node_listing(call) { reply(200, listing(json!([service("web-1")]))) } else { None }
    };
    for actions in [in_team, json!([with(instance("web-1"), json!({"partition": "west"}))])] {
        let (ran, sent) = apply(2, actions, community);
        assert!(first_reason(ran.exits(2), "failed").contains("no partitions") && sent.is_empty());
    }
}

#[test]
fn a_name_is_not_taken_for_the_start_of_another_nodes_id() {
    let (ran, sent) =
        apply(2, json!([with(empty_node(), json!({"node": "db"}))]), |call| match &*call.path {
            "txn?consistent" => {
                reply(409, json!({"Errors": [{"OpIndex": 0, "What": "node \"db\" doesn't exist"}]}))
            }
            _ if is_node_listing(call) => reply(200, listing(json!([]))),
            _ => None,
        });
    assert_eq!((&ran.exits(0).json()["already_gone"], sent.len()), (&json!(1), 0));
}

/// Has a local node `n` with two instances, and one from the peer `east` with `web-1` alone.
fn peered(call: &Call) -> Option<Reply> {
    match call.path.split('?').next().unwrap() {
        "peerings" => reply(200, json!([{"Name": "east"}])),
        "internal/ui/nodes" => {
            reply(200, json!([{"Node": "N", "PeerName": "east", "Services": [service("web-1")]}]))
        }
        _ if is_node_listing(call) => reply(200, listing(json!([service("web-1"), service("web-2")]))),
        _ => None,
    }
}

#[test]
fn an_older_plan_spares_what_has_an_imported_namesake() {
    let node = with(empty_node(), json!({"reason": "named"}));
    let (ran, _) = apply(1, json!([instance("web-1"), instance("web-2"), node]), peered);
    let report = ran.exits(1).says("imported from peer east").json();
    assert_eq!(report["removed_names"], json!(["instance n/web-2"]));
    assert_eq!(column(&report["skipped"], "what"), ["instance n/web-1", "node n"]);

    let (ran, _) = apply(2, json!([instance("web-1")]), peered);
    assert_eq!(ran.exits(0).json()["removed_names"], json!(["instance n/web-1"]));
}

#[test]
fn an_older_plan_spares_a_token_that_names_no_pod() {
    let token = json!({"remove": "token", "accessor": "a", "reason": "not-listed", "owner": "pod shop/"});
    let (ran, _) = apply(1, json!([token]), |call| {
        let description = r#"token created via login: {"pod":"shop/"}"#;
        if call.path.starts_with("acl/token/a?") {
            reply(200, json!({"Description": description}))
        } else {
            None
        }
    });
    assert!(first_reason(ran.exits(1), "skipped").contains("names no pod"));
}

#[test]
fn a_name_that_consul_refuses_fails_only_its_own_thing() {
    let odd = with(instance("web-1"), json!({"node": "n\r"}));
    let keys = json!({"remove": "keys-under", "prefix": "a\u{a0}b/", "reason": "named"});
    let (ran, _) = apply(2, json!([odd, keys, instance("web-2")]), |call| {
        if call.path.contains("%0D") || call.path.contains("%C2%A0") {
            return reply(400, json!(""));
        }
        if is_node_listing(call) { reply(200, listing(json!([service("web-2")]))) } else { None }
    });
    let report = ran.exits(2).json();
    assert_eq!((&report["removed_names"], &report["error"]), (&json!(["instance n/web-2"]), &Json::Null));
    assert_eq!(column(&report["failed"], "what").len(), 2);
}

#[test]
fn on_enterprise_a_node_has_a_partition_and_no_namespace() {
    let (ran, sent) = apply(2, json!([empty_node()]), |call| {
        if is_node_listing(call) { reply(200, listing(json!([]))) } else { enterprise(call) }
    });
    ran.exits(0);
    assert_eq!(sent[0][0]["Node"]["Node"], json!({"Node": "n", "ModifyIndex": 5, "Partition": "default"}));
}
