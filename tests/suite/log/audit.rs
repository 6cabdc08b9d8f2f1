//! `log` as an audit trail. The samples' workloads are known, and the story runs on a real server.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::{
    TOKEN, entries,
    stores::{RAFT_DB, RaftDb, RaftEntry, segment, unpacked},
};
use crate::support::{
    Desk, column,
    consul::{Consul, MASTER_TOKEN, wait_for},
};

fn indexes(desk: &Desk, filters: &str) -> Vec<u64> {
    let lines = desk.run(&format!("log data --entries {filters}")).exits(0).lines();
    lines.iter().map(|line| line["index"].as_u64().unwrap()).collect()
}

/// `OP KIND NAME` of each touch.
fn touches(line: &Json) -> Vec<String> {
    let words = |touch: &Json| ["op", "kind", "name"].map(|field| touch[field].as_str().unwrap()).join(" ");
    line["touches"].as_array().unwrap().iter().map(words).collect()
}

fn by_index(desk: &Desk, flags: &str) -> BTreeMap<u64, Json> {
    let lines = desk.run(&format!("log data --entries {flags}")).exits(0).lines();
    lines.into_iter().map(|line| (line["index"].as_u64().unwrap(), line)).collect()
}

#[test]
fn the_caller_of_a_recursive_delete_is_named_from_a_snapshot_or_from_the_log() {
    let acl = json!({"enabled": true, "default_policy": "deny", "tokens": {"master": MASTER_TOKEN}});
    let settings = json!({"primary_datacenter": "dc1", "acl": acl, "raft_trailing_logs": 1});
    let Some(mut server) = Consul::spawn(Desk::new(), settings) else { return };
    wait_for("ACLs", || server.call("PUT", "acl/policy", br#"{"Name": "app"}"#).is_ok());
    let token = |description: &str| {
        server.put(
            "acl/token",
            json!({"Description": description, "Policies": [{"Name": "global-management"}]}),
        )
    };
    let old = token("alice's laptop");
    for number in 0..7 {
        server.put(&format!("kv/app/prod/{number}"), json!(number));
    }
    server
        .put("catalog/register", json!({"Node": "ext", "Address": "10.0.0.1", "Service": {"Service": "db"}}));
    server.put("config", json!({"Kind": "service-defaults", "Name": "db"}));
    server.put("kv/other", json!(0));
    // The compaction leaves all of that only in the snapshot.
    server.save();
    server.put("kv/app/prod/late", json!(0));
    let new = token("deploy bot");
    let run_as = |token: &Json, line: &str| {
        let mut words: Vec<&str> = line.split(' ').collect();
        let flag = format!("-token={}", token["SecretID"].as_str().unwrap());
        words.insert(2, &flag);
        server.command(&words, b"").exits(0);
    };
    run_as(&old, "kv delete -recurse app/prod/");
    run_as(&new, "config delete -kind service-defaults -name db");
    let policies = server.get("acl/policies");
    let policy = policies.as_array().unwrap().iter().find(|policy| policy["Name"] == "app").unwrap();
    server.call("DELETE", &format!("acl/policy/{}", policy["ID"].as_str().unwrap()), &[]).unwrap();
    server.put("catalog/deregister", json!({"Node": "ext"}));
    server.kill();

    let desk = &server.desk;
    assert!(indexes(desk, "--key app/prod/3 --op set").is_empty());
    let worst = desk.json("log data")["destructive"].as_array().unwrap().clone();
    assert_eq!(
        worst.iter().flat_map(touches).collect::<Vec<_>>(),
        [
            "delete-tree prefix app/prod/",
            "deregister node ext",
            "delete policy app",
            "delete config service-defaults/db"
        ]
    );
    assert_eq!([&worst[0]["takes_along"], &worst[1]["takes_along"]], [8, 1]);
    for (event, token) in [(&worst[0], &old), (&worst[3], &new)] {
        let caller =
            json!({"kind": "token", "accessor": token["AccessorID"], "description": token["Description"]});
        assert_eq!(event["caller"], caller);
        let accessor = token["AccessorID"].as_str().unwrap();
        assert_eq!(indexes(desk, &format!("--caller {accessor}")), [event["index"].as_u64().unwrap()]);
    }
    assert_eq!(worst[2]["caller"]["kind"], "not-recorded");
    assert_eq!(indexes(desk, "--service db --op deregister"), [worst[1]["index"].as_u64().unwrap()]);
    desk.run("log data --key app/prod/3").says("alice's laptop").says("app/prod/* (8 known keys)");
    assert_eq!(desk.json("log data --caller ALICE")["entries"], 1);

    let secret = old["SecretID"].as_str().unwrap();
    for flags in ["", "--format json", "--entries --show-secrets", "--entries --format table --show-secrets"]
    {
        assert!(!desk.run(&format!("log data {flags}")).exits(0).out.contains(secret), "{flags}");
    }
    std::fs::remove_dir_all(desk.path("data/raft/snapshots")).unwrap();
    let label = format!("unknown-{}", worst[0]["index"]);
    let unknown = desk.run(&format!("log data --caller {label}")).says("delete-tree").says(&label);
    assert!(!unknown.out.contains(&secret[..8]));
    assert_eq!(desk.json("log data --caller deploy")["entries"], 1);
}

#[test]
fn each_filter_gives_the_workload_s_count_in_the_summary_and_in_the_list() {
    let desk = unpacked("consul-1.10.12");
    let counts = [
        ("--key warm/heartbeat", 60),
        ("--key /config/app-3/key-03", 2),
        ("--prefix config/app-3/key-0", 3),
        ("--prefix config/ --op set", 40),
        ("--op delete-tree", 1),
        ("--key txn/c --op delete", 10),
        ("--key txn/a --op delete", 0),
        ("--key txn/a --key warm/heartbeat", 70),
        ("--node BATCH-NODE", 120),
        ("--node txn-node", 3),
        ("--service worker --op deregister", 60),
        ("--service web", 36),
        ("--type session --op destroy --caller no-token", 1),
        ("--key hot/counter --to 1,265 --caller master", 900),
        ("--prefix marker/ --since 2026-12-25T08:43:45Z --until 08:45:16Z", 1),
        ("--prefix marker/ --from 1265", 2),
    ];
    for (filters, count) in counts {
        assert_eq!(indexes(&desk, filters).len(), count, "{filters}");
        assert_eq!(desk.json(&format!("log data {filters}"))["entries"], count, "{filters}");
    }
    desk.run("log data --op remove").exits(0).says("No entry matches").says("delete-tree");
    desk.run("log data --since 08:45Z --until 08:43Z").exits(2).says("--since is later than --until");
    unpacked("consul-1.7.3").run("log data --since 08:45").exits(2).says("--from and --to");
}

#[test]
fn a_key_s_history_is_a_table_with_its_attempts_marked() {
    let desk = unpacked("consul-1.10.12");
    for flags in ["", "--entries --format table"] {
        let out = desk.run(&format!("log data --key config/cas {flags}")).exits(0).out;
        let rows: Vec<String> =
            out.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
        assert!(rows.contains(&"Time Index Caller Operation Target".into()), "{out}");
        let is_write =
            |row: &&String| row.starts_with("08:44:46") && row.ends_with("cas (attempt) config/cas");
        assert_eq!(
            rows.iter().filter(is_write).filter(|row| row.contains("Master Token")).count(),
            2,
            "{out}"
        );
    }
    let attempts = by_index(&desk, "--type kvs").into_values().filter(|line| line["attempt"] == true);
    // Two compare-and-sets, 91 locks and 90 unlocks.
    assert_eq!(attempts.count(), 183);
    let worst = &desk.json("log data")["destructive"][0];
    assert_eq!(
        (touches(worst), &worst["takes_along"]),
        (vec!["delete-tree prefix config/app-3/".into()], &json!(10))
    );
}

#[test]
fn every_entry_of_a_mesh_says_what_it_touched() {
    let desk = unpacked("consul-1.14.11");
    let lines = by_index(&desk, "");
    let expected = [
        (24, "set auth-method consul-k8s-auth-method"),
        (26, "upsert config proxy-defaults/global"),
        (27, "upsert config mesh"),
        (56, "set peering east"),
        (57, "set-secret peering east"),
        (59, "set trust-bundle east"),
        (214, "delete auth-method temp"),
        (219, "delete config service-splitter/api"),
        (303, "deregister service billing"),
        (310, "terminate peering east2"),
        (311, "delete trust-bundle east2"),
        (313, "delete peering east2"),
    ];
    for (index, touch) in expected {
        assert_eq!(touches(&lines[&index]), [touch]);
    }
    for line in lines.values() {
        assert!(column(&line["touches"], "name").iter().all(|name| !name.is_empty()), "{line}");
        assert!(!line["type"].as_str().unwrap().starts_with("Unknown"), "{line}");
    }
    assert_eq!(lines[&24]["data"]["AuthMethods"][0]["Name"], "consul-k8s-auth-method");
    assert_eq!(lines[&26]["data"]["Entry"]["Config"]["protocol"], "http");
    assert_eq!(lines[&56]["data"]["Peering"]["Name"], "east");
    assert_eq!(lines.values().filter(|line| line["touches"][0]["peer"] == "east").count(), 23);

    let report = desk.json("log data");
    assert_eq!(entries(&report["writers"], "service-defaults/flappy"), 20);
    let names = column(&report["writers"], "name");
    let imported: Vec<&String> = names.iter().filter(|name| name.contains("billing")).collect();
    assert!(
        !imported.is_empty() && imported.iter().all(|name| name.ends_with("(peer east)")),
        "{imported:?}"
    );
}

#[test]
fn secrets_in_requests_are_shown_only_when_asked_for() {
    let desk = unpacked("consul-1.14.11");
    let (masked, shown) = (desk.run("log data --entries").out, by_index(&desk, "--show-secrets"));
    let places = [
        (6, "/Token/SecretID"),
        (8, "/Entry/Value"),
        (26, "/Entry/Config/envoy_dogstatsd_url"),
        (56, "/SecretsRequest/GenerateToken/EstablishmentSecret"),
        (57, "/ExchangeSecret/PendingStreamSecret"),
        (199, "/Query/Token"),
        (211, "/AuthMethods/0/Config/ServiceAccountJWT"),
    ];
    for (index, place) in places {
        let secret = shown[&index]["data"].pointer(place).and_then(Json::as_str).unwrap();
        assert!(secret.len() >= 20 && !masked.contains(secret), "{place}");
    }
    // It sent most of the requests, and shows only where it is created.
    let with_token = shown.values().filter(|line| line.to_string().contains(TOKEN));
    assert_eq!(with_token.map(|line| &line["type"]).collect::<Vec<_>>(), ["ACLBootstrap"]);
}

#[test]
fn a_caller_s_secret_is_masked_under_a_damaged_name_too() {
    let desk = unpacked("consul-1.14.11");
    let mut log = RaftDb::read(desk.get(RAFT_DB));
    // A key and a config entry.
    for index in [23, 26] {
        let command = log.command(index);
        let name = command.windows(6).position(|window| window == b"\xa5Token").unwrap();
        command[name + 1] = b'X';
    }
    let out = desk.put(RAFT_DB, log.bytes).run("log data --entries").exits(0).out;
    assert!(out.matches(r#""Xoken":"<masked>""#).count() == 2 && !out.contains(TOKEN));
}

#[test]
fn a_peak_of_keys_that_were_each_written_once_is_blamed_on_their_folder() {
    let rate = &unpacked("consul-1.10.12").json("log data --prefix config/")["rate"];
    assert_eq!((&rate["peak_writer"], &rate["peak_writer_entries"]), (&json!("config/"), &json!(40)));
    assert_eq!(rate["peak_caller"]["description"], "Master Token");
}

#[test]
fn vault_s_prefixes_are_ranked_and_nomad_s_callers_are_named() {
    let desk = unpacked("vault-1.21.4-bolt");
    let is_of_token = |line: &&Json| {
        line["data"]["Operations"][0][1].as_str().is_some_and(|key| key.starts_with("sys/token/"))
    };
    let count = by_index(&desk, "").values().filter(is_of_token).count();
    assert!(count > 100 && entries(&desk.json("log data")["writers"], "sys/token/") == count);
    desk.run("log data").says("sys/token/id/<hash>");

    let lines = unpacked("nomad-1.11.3").run("log data --entries --op delete --prefix retired").lines();
    assert_eq!(lines.iter().flat_map(touches).collect::<Vec<_>>(), ["deregister job retired"]);
    assert_eq!(lines[0]["caller"]["description"], "Bootstrap Token");
}

#[test]
fn another_program_s_log_is_not_called_consul_s() {
    // JSON, protobuf, and a type byte with msgpack that has one of Consul's field names.
    let commands: [&[u8]; 3] =
        [br#"{"op":"set","key":"a"}"#, b"\x0a\x02\x08\x07", b"\x02\x81\xa5Token\xa6hidden"];
    let entry = |data: &[u8]| RaftEntry { term: 1, kind: 0, data: data.into(), extensions: Vec::new() };
    let desk = Desk::new();
    let file = "data/raft/wal/00000000000000000001-0000000000000000.wal";
    desk.put(file, segment(&(1..).zip(commands.map(entry)).collect()).0);
    let report = desk.json(&format!("log {file}"));
    assert_eq!((&report["product"], entries(&report["types"], "Command")), (&Json::Null, json!(3)));
    desk.run(&format!("log {file}")).exits(0).says("This raft log has 3 entries");
    assert!(!desk.run(&format!("log {file} --entries")).exits(0).out.contains("hidden"));
    desk.run("doctor data").exits(2).says("is of none of Consul, Nomad and Vault");
    desk.run("recover data").exits(2).says("no entry of this raft log is of a product");
}
