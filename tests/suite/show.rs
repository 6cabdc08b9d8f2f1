//! `show`, and the globs and near names that it shares with `decode`.

use serde_json::{Value as Json, json};

use crate::support::{
    Desk, column, finish, sample,
    state::{State, uuid},
};

const MESH: &str = "@v1.14.11/rich.snap";

/// The first thing that matches.
fn shown(file: &str, what: &str) -> Json {
    Desk::new().json(&format!("show {file} {what}"))["matches"]["items"][0].clone()
}

/// Some fields of each row of a list, joined by spaces.
fn rows(list: &Json, fields: &[&str]) -> Vec<String> {
    let columns: Vec<Vec<String>> = fields.iter().map(|field| column(&list["items"], field)).collect();
    let row = |at: usize| columns.iter().map(|cells| cells[at].as_str()).collect::<Vec<_>>().join(" ");
    (0..columns[0].len()).map(row).collect()
}

#[test]
fn a_service_comes_with_everything_that_refers_to_it() {
    let web = shown(MESH, "service WEB");
    assert_eq!(
        rows(&web["instances"], &["id", "node", "address", "health", "sidecar"]),
        [
            "web-3 node-03 10.1.1.3:8080 critical passing",
            "web-1 node-01 10.1.1.1:8080 passing passing",
            "web-2 node-02 10.1.1.2:8080 passing passing",
        ]
    );
    assert_eq!(
        rows(&web["upstreams"], &["name"]),
        ["api", "api (peer east)", "cache", "db in dc2", "query nearest"]
    );
    assert_eq!(
        rows(&web["intentions_out"], &["source", "destination", "precedence"]),
        ["web api 9", "* api 8", "* * 5"]
    );
    assert_eq!(
        rows(&web["gateways"], &["name", "by_wildcard"]),
        ["ingress false", "ingress-all true", "terminating-all true"]
    );
    assert_eq!(rows(&web["config_entries"], &["kind"]), ["exported-services", "service-defaults"]);
    assert_eq!(rows(&web["roles"], &["name", "tokens"]), ["deployer 3"]);
    assert_eq!(rows(&web["rules"], &["policy", "access"]), ["web-write write"]);

    let api = shown(MESH, "service api");
    assert_eq!(rows(&api["callers"], &["name", "proxies"]), ["web 3", "search 1"]);
    assert_eq!(rows(&api["intentions_in"], &["source"]), ["web", "search", "web (peer east)", "*", "*"]);
    assert_eq!(api["queries"]["items"], json!(["nearest", "to-peer"]));
    assert_eq!(rows(&api["tokens"], &["description"]), ["local"]);
    assert_eq!(rows(&api["instances"], &["id", "health"]), ["api-2 warning", "api-1 passing"]);
    Desk::new().run(&format!("show {MESH} service payments-saas")).exits(0).says("has no instances");
    // The upstream of web is the db of another datacenter.
    assert!(!rows(&shown(MESH, "service db")["callers"], &["name"]).contains(&"web".into()));
}

#[test]
fn a_peer_s_service_is_a_thing_of_its_own() {
    Desk::new()
        .run(&format!("show {MESH} service api"))
        .exits(0)
        .says("These match too")
        .says("api (peer east)");
    let imported = shown(MESH, "service 'api (peer east)'");
    assert_eq!(imported["name"], "api (peer east)");
    assert_eq!([&imported["intentions_in"]["count"], &imported["tokens"]["count"]], [0, 0]);
}

#[test]
fn intentions_from_before_1_9_count_too() {
    let api = shown("@v1.7.3/rich.snap", "service api");
    assert_eq!(rows(&api["intentions_in"], &["source", "action"]), ["web allow", "shop allow"]);
    assert_eq!(rows(&api["intentions_out"], &["source", "destination", "action"]), ["* db deny"]);
}

#[test]
fn a_service_with_thousands_of_instances_fits_a_screen_and_costs_what_inspect_says() {
    let desk = Desk::new();
    let ran = finish(desk.line("show @churn.snap service workflow-worker").env("COLUMNS", "80"), None);
    let page = ran.exits(0).says("1,520 instances (1,500 critical)").says("(1,515 more)").out;
    assert!(page.lines().count() <= 24 && page.lines().all(|line| line.chars().count() <= 80), "{page}");
    let cost = &shown("@churn.snap", "service workflow-worker")["cost"];
    let largest = &desk.json("inspect @churn.snap --by service")["owners"]["service"]["top"][0];
    assert_eq!([&cost["bytes"], &cost["memory_bytes"]], [&largest["bytes"], &largest["memory_bytes"]]);
    assert_eq!(cost["records"], 5 * 1520);
}

#[test]
fn nodes_keys_and_sessions_lead_to_each_other() {
    let node = shown(MESH, "node node-02");
    assert_eq!(
        node["counts"],
        json!({"instances": 3, "critical": 0, "sidecars": 3, "critical_sidecars": 0, "nodes": 1})
    );
    assert_eq!(rows(&node["checks"], &["id", "status"]), ["disk warning", "node-alive passing"]);
    assert_eq!(rows(&node["sessions"], &["name"]), ["delete-on-node", "release-on-node"]);
    assert_eq!([&node["meta"]["rack"], &node["status"]], ["r2", "no-agent"]);

    let lock = &shown(MESH, "key locks/db-leader")["lock"];
    assert_eq!([&lock["name"], &lock["node"]], ["release-on-node", "node-02"]);
    let session = shown(MESH, "session 8a10232f");
    assert_eq!(
        [&session["locks"]["items"][0], &session["queries"]["items"][0]],
        ["locks/db-leader", "tied-to-session"]
    );
    assert_eq!(
        rows(&shown(MESH, "key app/flags/f0")["rules"], &["policy", "name"]),
        ["api-write app/", "web-write app/"]
    );
    assert_eq!(shown(MESH, "key once")["is_deleted"], true);
}

#[test]
fn a_token_has_its_policies_roles_owner_and_age() {
    let token = shown(MESH, "token '87be7a27*'");
    assert_eq!(token["owner"], "pod shop/checkout-199d6d29a-3f396");
    assert_eq!(
        [&token["roles"][0]["name"], &token["roles"][0]["policies"][0]["name"]],
        ["deployer", "web-write"]
    );
    let policy = shown(MESH, "policy web-write");
    assert_eq!(rows(&policy["tokens"], &["description"]), ["expiring", "edited"]);
    assert_eq!(rows(&policy["roles"], &["name"]), ["deployer"]);

    let desk = Desk::new();
    desk.put("a", State::new().token(7, 72, json!({"Policies": [{"ID": uuid(9)}]})).archive());
    let ran = desk.run(&format!("show a token {}", uuid(7))).exits(0);
    ran.says("was 3 days old").says(&format!("{} (not in the snapshot)", uuid(9)));
}

#[test]
fn rules_are_found_in_hcl_and_in_json() {
    let hcl = "# service \"web\" { policy = \"deny\" }\nservice_prefix \"w\" { intentions = \"read\"\n\
        policy = \"read\" }\nservice_prefix \"\" { policy = \"read\" }\nnode \"web\" { policy = \"write\" }";
    let in_json = json!({"service": {"api": {"policy": "read"}, "web": {"policy": "write"}}}).to_string();
    let state = State::new().node("a").service("a", "web-1", json!({}));
    let state = state.add(19, json!({"ID": uuid(1), "Name": "hcl", "Rules": hcl}));
    let desk = Desk::new();
    desk.put("a", state.add(19, json!({"ID": uuid(2), "Name": "json", "Rules": in_json})).archive());
    let web = &desk.json("show a service web")["matches"]["items"][0];
    assert_eq!(
        rows(&web["rules"], &["policy", "resource", "access"]),
        ["hcl service_prefix read", "json service write"]
    );
    assert_eq!(rows(&web["instances"], &["health"]), ["no-checks"]);
}

#[test]
fn a_glob_lists_its_matches_and_a_slip_gets_near_names() {
    let desk = Desk::new();
    let names = |what: &str| rows(&desk.json(&format!("show {MESH} {what}"))["matches"], &["name"]);
    assert_eq!(names("service 'ch*'"), ["checkout"]);
    assert_eq!(names("service web-sidecar-proxy"), ["web-sidecar-proxy"]);
    assert_eq!(names("key 'app/*/case'"), ["app/config/case"]);
    desk.run(&format!("show {MESH} key 'locks/*' --top 2")).exits(0).says("6 keys match").says("4 more");
    for (what, near) in [
        ("service wbe", "web"),
        ("service 'chekc*'", "checkout"),
        ("node external", "External-DB"),
        ("key App/Config/Password", "app/config/password"),
        ("policy web-wirte", "web-write"),
        ("session survivr", "survivor"),
    ] {
        desk.run(&format!("show {MESH} {what}")).exits(1).says("in this snapshot matches").says(near);
        assert_eq!(desk.run(&format!("show {MESH} {what} --format json")).exits(1).json()["near"][0], near);
    }
    desk.run(&format!("show {MESH} token zzzzzz")).exits(1).says("No name comes near it.");
    desk.run("show @nomad/nomad-1.11.3.snap node a").exits(2).says("only on Consul's");
}

#[test]
fn decode_takes_globs_and_says_what_matches_nothing() {
    let desk = Desk::new();
    let decode = |flags: &str| desk.run(&format!("decode {MESH} {flags}")).exits(0);
    let globbed = decode("--node 'NODE-0[12]' --type node --peer ''");
    assert_eq!((globbed.lines().len(), globbed.err.as_str()), (2, ""));
    assert_eq!(decode("--service 'ca?he'").out, decode("--service cache").out);
    assert_eq!(decode("--prefix 'locks/*/'").lines().len(), 2);
    decode("--service wbe").says("--service wbe matches nothing in this snapshot. The nearest name is web.");
    decode("--prefix lokcs/ --peer eats").says("name is locks/.").says("name is east.");

    desk.put("a", State::new().node("a[1]").node("b[").archive());
    assert_eq!(desk.run("decode a --node 'a[1]' --node 'b['").exits(0).lines().len(), 2);
}

#[test]
fn secrets_are_masked_unless_they_are_asked_for() {
    let (desk, state) = (Desk::new(), State::read(sample("v1.14.11/rich.snap")));
    let field = |type_byte: u8, name: &str| column(&state.of_type(type_byte).into(), name);
    let mut secrets = [field(3, "ID"), field(17, "SecretID")].concat();
    secrets.retain(|secret| secret != "anonymous");
    let everything = |flags: &str| {
        let kinds = ["service", "node", "key", "token", "policy", "session"];
        kinds
            .map(|kind| desk.run(&format!("show {MESH} {kind} '*' --format json {flags}")).exits(0).out)
            .concat()
    };
    let (masked, open) = (everything(""), everything("--show-secrets"));
    for secret in &secrets {
        assert!(!masked.contains(secret) && open.contains(secret), "{secret}");
    }
    assert_eq!(shown(MESH, "key app/config/password")["value"], "<masked>");
}

#[test]
fn hostile_names_stay_text() {
    let name = "a\u{1b}[2J\u{202e}\n";
    let state = State::new().node(name).service(name, &format!("{name}-1"), json!({}));
    let desk = Desk::new();
    desk.put("a", state.add(2, json!({"Key": name})).token(7, 1, json!({"Description": name})).archive());
    for what in ["service '*'", "node '*'", "key '*'", "token '*'", "node 2J"] {
        let ran = desk.run(&format!("show a {what}")).says(r"a\x1b[2J\u{202e}\n");
        assert!(!ran.out.contains(['\u{1b}', '\u{202e}']), "{what}");
    }
}
