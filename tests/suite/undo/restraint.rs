//! What `undo` leaves as it is, since putting it back would let somebody in or break something.

use serde_json::json;

use super::cluster::{
    self, APP_ACCESSOR, APP_SECRET, apply, conflicts, delete, entries_of, filled, id_of, intention_path, run,
    save,
};
use crate::support::{
    Desk, column,
    consul::Consul,
    state::{State, uuid, with},
};

fn accepts(server: &Consul, secret: &str) -> bool {
    let ran = server.shell(&format!("consul acl token read -self -token {secret}"));
    ran.out.contains("AccessorID")
}

fn delete_intention(server: &Consul, source: &str) {
    let intentions = server.get("connect/intentions");
    let intention = intentions.as_array().unwrap().iter().find(|one| one["SourceName"] == source).unwrap();
    match intention["ID"].as_str() {
        Some(id) => delete(server, &format!("connect/intentions/{id}")),
        None => delete(server, &intention_path(intention)),
    }
}

#[test]
fn two_snapshots_bring_back_no_access_and_no_old_value_unless_asked() {
    let Some(server) = filled() else { return };
    server.put("kv/app/password", json!("old"));
    save(&server, "good.snap");
    delete(&server, "kv/app/b/c");
    server.put("kv/app/password", json!("new"));
    delete(&server, &format!("acl/token/{APP_ACCESSOR}"));
    let ops = format!("acl/policy/{}", id_of(&server, "acl/policies", "ops"));
    server.put(&ops, json!({"Name": "ops", "Rules": r#"operator = "deny""#}));
    delete_intention(&server, "web");
    save(&server, "now.snap");
    let is_allowed = || server.get("connect/intentions/check?source=web&destination=db")["Allowed"] == true;

    let ran = run(&server, "undo good.snap now.snap --plan plan.json").exits(0).says("puts back 1 key.");
    assert_eq!(column(&apply(&server)["put_back"], "name"), ["app/b/c"]);
    assert!(!accepts(&server, APP_SECRET) && !is_allowed());
    assert_eq!(server.get("kv/app/password?raw"), "new");

    let offered = |flag: &str| {
        let line = ran.out.lines().find(|line| line.contains(flag)).unwrap();
        server.shell(line).exits(0);
        apply(&server);
    };
    offered("--with-overwritten");
    assert_eq!(server.get("kv/app/password?raw"), "old");
    assert!(!accepts(&server, APP_SECRET) && !is_allowed());
    assert_eq!(server.get(&ops)["Rules"], r#"operator = "deny""#);

    run(&server, "undo good.snap now.snap --type token --plan plan.json --force").exits(0);
    assert_eq!(column(&apply(&server)["put_back"], "kind"), ["token"]);
    assert!(accepts(&server, APP_SECRET) && !is_allowed());
    offered("--with-access");
    assert_eq!(server.get(&ops)["Rules"], r#"operator = "deny""#);
}

#[test]
fn another_clusters_backup_is_refused() {
    let (Some(staging), Some(production)) = (filled(), cluster::start()) else { return };
    save(&staging, "good.snap");
    production.desk.put("good.snap", staging.desk.get("good.snap"));
    for n in 0..2 * cluster::last_index(&staging) {
        production.put("kv/counter", json!(n));
    }
    save(&production, "now.snap");
    for output in ["--plan out", "-o out"] {
        let ran = run(&production, &format!("undo good.snap now.snap {output}")).exits(1);
        let offered = ran.says("another cluster").offered();
        assert!(!production.desk.path("out").exists());
        run(&production, &offered).exits(0).says("4 keys");
        std::fs::remove_file(production.desk.path("out")).unwrap();
    }
}

#[test]
fn what_a_later_entry_made_again_and_deleted_stays_deleted() {
    let Some(server) = filled() else { return };
    let token = json!({"AccessorID": APP_ACCESSOR, "SecretID": APP_SECRET});
    let entry = json!({"Kind": "service-defaults", "Name": "db", "Protocol": "tcp"});
    let instance = json!({"Node": "ext-1", "SkipNodeUpdate": true, "Service": {"Service": "cache"}});
    let make = || {
        server.put("acl/token", token.clone());
        server.put("acl/policy", json!({"Name": "wide", "Rules": r#"acl = "write""#}));
        server.put("config", entry.clone());
        server.put("catalog/register", instance.clone());
        server.put("kv/once/a", json!(1));
    };
    let remove = || {
        delete(&server, &format!("acl/token/{APP_ACCESSOR}"));
        delete(&server, &format!("acl/policy/{}", id_of(&server, "acl/policies", "wide")));
        delete(&server, "config/service-defaults/db");
        server.put("catalog/deregister", json!({"Node": "ext-1", "ServiceID": "cache"}));
        delete(&server, "kv/once/?recurse");
    };
    delete(&server, &format!("acl/token/{APP_ACCESSOR}"));
    make();
    let entries = entries_of(&server, remove);
    make();
    remove();

    let report = run(&server, &format!("undo data {entries} --dry-run --format json")).exits(1).json();
    assert_eq!(report["put_back"], json!([]));
    assert_eq!(column(&report["conflicts"], "conflict"), ["written-later"; 5]);
}

#[test]
fn a_token_does_not_come_back_without_a_policy_that_it_had() {
    let policy = |n: u64| json!({"ID": uuid(n), "Name": format!("p{n}"), "Hash": "h"});
    let kept = || State::new().add(19, policy(1));
    let links = json!({"Policies": [{"ID": uuid(1)}, {"ID": uuid(2)}]});
    let good = kept().add(19, policy(2)).token(7, 9, links);
    let desk = Desk::new();
    desk.put("good", good.taken(100, 2).archive()).put("now", kept().taken(200, 1).archive());
    let report = desk.run("undo good now --type token --dry-run --format json").exits(1).json();
    assert_eq!(conflicts(&report), [format!("{} link-gone", uuid(7))]);
    assert_eq!(
        column(&desk.json("undo good now --with-access --dry-run")["put_back"], "kind"),
        ["policy", "token"]
    );
}

#[test]
fn a_snapshot_holds_back_the_config_entries_that_a_server_refuses() {
    let Some(server) = filled() else { return };
    let router = server.get("config/service-router/web");
    let splitter = server.get("config/service-splitter/web");
    let resolver = server.get("config/service-resolver/api");
    save(&server, "good.snap");
    for entry in ["router/web", "splitter/web", "resolver/api"] {
        delete(&server, &format!("config/service-{entry}"));
    }
    let write = |kind: &str, fields| server.put("config", with(json!({"Kind": kind, "Name": "web"}), fields));
    let undo = || {
        save(&server, "now.snap");
        run(&server, "undo good.snap now.snap -o out.snap --force --format json").exits(1).json()
    };
    let is_refused =
        |entry: &serde_json::Value| server.call("PUT", "config", entry.to_string().as_bytes()).is_err();

    write("service-resolver", json!({"Subsets": {"v1": {}}}));
    assert_eq!(conflicts(&undo()), ["service-splitter/web does-not-fit"]);
    assert!(is_refused(&splitter));

    write("service-defaults", json!({"Protocol": "tcp"}));
    assert_eq!(column(&undo()["conflicts"], "conflict"), ["does-not-fit"; 3]);
    assert!([router, splitter, resolver].iter().all(is_refused));
    server.restore(&server.desk.get("out.snap"));
    for service in ["web", "api"] {
        assert_eq!(server.get(&format!("discovery-chain/{service}"))["Chain"]["ServiceName"], service);
    }
}

#[test]
fn a_check_that_follows_a_session_comes_back_critical() {
    let Some(server) = cluster::start() else { return };
    let check = json!({"Name": "leader", "Type": "session", "Status": "passing"});
    server.put("catalog/register", json!({"Node": "ext", "Address": "127.0.0.9", "Check": check}));
    save(&server, "good.snap");
    server.put("catalog/deregister", json!({"Node": "ext"}));
    save(&server, "now.snap");
    let statuses = || column(&server.get("health/node/ext"), "Status");
    run(&server, "undo good.snap now.snap --plan plan.json").exits(0);
    apply(&server);
    assert_eq!(statuses(), ["critical"]);
    run(&server, "undo good.snap now.snap -o out.snap").exits(0);
    server.restore(&server.desk.get("out.snap"));
    assert_eq!(statuses(), ["critical"]);
}

#[test]
fn the_keys_that_a_user_chose_come_back_whatever_they_are_called() {
    let Some(server) = filled() else { return };
    let meta = json!({"Hash": "abc123", "CreateIndex": "1", "canary": "", "tier": "gold"});
    let query =
        json!({"Name": "chosen", "Service": {"Service": "db", "ServiceMeta": meta, "NodeMeta": meta}});
    let id = server.call("POST", "query", query.to_string().as_bytes()).unwrap();
    server.put("config", json!({"Kind": "proxy-defaults", "Name": "global", "Config": meta}));
    save(&server, "good.snap");
    delete(
        &server,
        &format!(
            "query/{}",
            serde_json::from_slice::<serde_json::Value>(&id).unwrap()["ID"].as_str().unwrap()
        ),
    );
    save(&server, "now.snap");
    run(&server, "undo good.snap now.snap --with-access --plan plan.json").exits(0);
    apply(&server);
    let queries = server.get("query");
    let back =
        &queries.as_array().unwrap().iter().find(|query| query["Name"] == "chosen").unwrap()["Service"];
    assert_eq!([&back["ServiceMeta"], &back["NodeMeta"]], [&meta, &meta]);

    let exported = run(&server, "export config good.snap").exits(0).lines();
    assert_eq!(exported.iter().find(|entry| entry["Kind"] == "proxy-defaults").unwrap()["Config"], meta);
}
