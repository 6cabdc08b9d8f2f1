//! Later writes win, whether they come before the plan is made or after.

use serde_json::json;

use super::cluster::{
    self, APP_ACCESSOR, APPLY, EVERYTHING, apply, conflicts, delete, entries_of, filled, id_of, run, run_as,
    save, view,
};
use crate::support::{column, sample, state::uuid};

#[test]
fn everything_comes_back_at_once_in_an_order_that_consul_takes() {
    let Some(server) = filled() else { return };
    // In base64 this is over the limit for a transaction, and JSON can't hold the other key.
    server.call("PUT", "kv/big", &vec![7; 500 << 10]).unwrap();
    server.call("PUT", "kv/odd%ff", b"1").unwrap();
    let before = view(&server);
    save(&server, "good.snap");

    delete(&server, "kv/?recurse");
    for entry in
        ["router/web", "splitter/web", "resolver/api", "resolver/web", "defaults/api", "defaults/web"]
    {
        delete(&server, &format!("config/service-{entry}"));
    }
    for token in [APP_ACCESSOR, &uuid(2)] {
        delete(&server, &format!("acl/token/{token}"));
    }
    delete(&server, &format!("acl/role/{}", id_of(&server, "acl/roles", "team")));
    for policy in ["app", "ops"] {
        delete(&server, &format!("acl/policy/{}", id_of(&server, "acl/policies", policy)));
    }
    delete(&server, "acl/auth-method/k8s");
    server.put("catalog/deregister", json!({"Node": "ext-1"}));
    save(&server, "now.snap");

    run(&server, &format!("undo good.snap now.snap {EVERYTHING} --plan plan.json")).exits(0);
    let dry = run(&server, "apply - --format json < plan.json").exits(0).json();
    let done = apply(&server);
    assert_eq!((&dry["missing_links"], &done["missing_links"]), (&json!([]), &json!([])));
    assert_eq!(view(&server), before);
    assert_eq!(server.call("GET", "kv/odd%ff?raw", &[]).unwrap(), b"1");
    assert_eq!(apply(&server)["put_back"], json!([]));
}

#[test]
fn a_write_after_the_accident_wins_in_the_plan_and_on_the_cluster() {
    let Some(server) = filled() else { return };
    let defaults = |mode: &str| {
        let gateway = json!({"Mode": mode});
        let entry =
            json!({"Kind": "service-defaults", "Name": "api", "Protocol": "http", "MeshGateway": gateway});
        server.put("config", entry);
    };
    let entries = entries_of(&server, || {
        delete(&server, "kv/app/b/c");
        server.put("kv/app/a", json!("wrong"));
        server.put("kv/app/b/", json!("wrong"));
        delete(&server, &format!("acl/policy/{}", id_of(&server, "acl/policies", "app")));
        defaults("local");
        server.put("catalog/deregister", json!({"Node": "ext-1"}));
    });
    run(&server, &format!("undo data {entries} --plan plan.json")).exits(0);

    server.put("kv/app/b/c", json!("hotfix"));
    server.put("kv/app/a", json!("hotfix"));
    delete(&server, "kv/app/b/");
    server.put("acl/policy", json!({"Name": "app", "Rules": r#"acl = "write""#}));
    defaults("remote");
    server.put("catalog/register", json!({"Node": "renamed", "ID": uuid(7), "Address": "127.0.0.9"}));
    let settled = cluster::last_index(&server);

    let mut expected = vec!["app/a changed", "app/b/ deleted", "app/b/c created-again", "app created-again"];
    expected.extend(["service-defaults/api changed", "ext-1 name-taken"]);
    let applied = run(&server, APPLY).exits(1).json();
    assert_eq!(conflicts(&applied)[..6], expected);
    assert_eq!(column(&applied["missing_links"], "holder"), [&format!("token {APP_ACCESSOR}"), "role team"]);
    assert_eq!(cluster::last_index(&server), settled, "{applied}");

    let planned = run(&server, &format!("undo data {entries} --dry-run --format json")).exits(1).json();
    expected[3] = "app name-taken";
    assert_eq!(conflicts(&planned)[..6], expected);
    assert_eq!((&planned["put_back"], &planned["relinked"]), (&json!([]), &json!([])));
}

#[test]
fn entries_are_undone_together_and_a_failed_one_changed_nothing() {
    let Some(server) = cluster::start() else { return };
    let set =
        |key: &str, value: u64| entries_of(&server, || _ = server.put(&format!("kv/{key}"), json!(value)));
    let remove = |key: &str| entries_of(&server, || delete(&server, &format!("kv/{key}")));
    for key in ["twice", "between", "failed", "again"] {
        set(key, 1);
    }
    let mut entries = vec![set("twice", 2), set("between", 2), remove("again"), set("new", 1)];
    set("between", 3);
    set("again", 2);
    remove("again");
    entries.extend([remove("twice"), remove("between"), remove("new"), set("stays", 1)]);
    entries.push(entries_of(&server, || assert_eq!(server.put("kv/failed?cas=1", json!(2)), false)));

    let undo = format!("undo data {} --plan plan.json --format json", entries.join(" "));
    let report = run(&server, &undo).exits(1).json();
    assert_eq!((conflicts(&report), &report["created"]), (vec!["again written-later".into()], &json!(1)));
    apply(&server);
    assert_eq!(server.get("kv/?keys"), json!(["between", "failed", "stays", "twice"]));
    let values = ["between", "failed", "twice"].map(|key| server.get(&format!("kv/{key}?raw")));
    assert_eq!(values, [3, 1, 1]);

    run(&server, "undo data --index 9999 --dry-run").exits(2).says("index 9999").says("snaptool log");
}

#[test]
fn a_token_without_the_rights_fails_and_another_cluster_is_refused() {
    let (Some(server), Some(other)) = (filled(), cluster::start()) else { return };
    save(&server, "good.snap");
    delete(&server, "kv/?recurse");
    delete(&server, &format!("acl/token/{}", uuid(2)));
    save(&server, "now.snap");
    run(&server, &format!("undo good.snap now.snap {EVERYTHING} --plan plan.json")).exits(0);

    let rules = r#"key_prefix "app/" { policy = "write" } node_prefix "" { policy = "read" }"#;
    server.put("acl/policy", json!({"Name": "narrow", "Rules": rules}));
    server.put("acl/token", json!({"SecretID": uuid(3), "Policies": [{"Name": "narrow"}]}));
    let ran =
        run_as(&server, &uuid(3), "apply plan.json --yes").exits(2).says("Put back 3 keys").says("Failed: 2");
    ran.says("Permission denied");
    assert_eq!(column(&apply(&server)["put_back"], "kind"), ["key", "token"]);

    other.desk.put("plan.json", server.desk.get("plan.json"));
    run(&other, "apply plan.json --yes").exits(2).says("is not the plan's cluster");
}

#[test]
fn the_stored_plan_still_applies() {
    let Some(server) = cluster::start() else { return };
    let plan = sample("formats/plan-2-undo.json");
    run(&server, &format!("apply {plan} --yes --allow-other-cluster")).exits(1).says("Conflicts: 4");
    server.shell(&format!("consul kv get -token {} app/a", uuid(1 + (1 << 20)))).exits(0).says("one");
}
