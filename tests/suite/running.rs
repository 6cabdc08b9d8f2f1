//! A running cluster as the input, and advice that is a plan.

use serde_json::{Value as Json, json};

use crate::{
    other_products::servers::Server,
    support::{
        Desk, column,
        consul::{Consul, MASTER_TOKEN, free_port, wait_for},
        finish,
        state::uuid,
    },
};

/// The flags that Consul's client library gives a lock.
const LOCK: u64 = 3_304_740_253_564_472_344;

pub fn with_acls() -> Json {
    let tokens = json!({"master": MASTER_TOKEN, "agent": MASTER_TOKEN});
    json!({"primary_datacenter": "dc1", "acl": {"enabled": true, "default_policy": "deny", "tokens": tokens}})
}

fn run(server: &Consul, line: &str) -> crate::support::Ran {
    server.shell(&format!("export CONSUL_HTTP_TOKEN={MASTER_TOKEN}; {line}"))
}

#[test]
fn every_reader_takes_the_running_cluster_and_none_advises_a_restore() {
    let Some(server) = Consul::start_with(Desk::new(), with_acls()) else { return };
    server.put("kv/app/key", json!("value"));
    server
        .put("catalog/register", json!({"Node": "n", "Address": "127.0.0.9", "Service": {"Service": "web"}}));
    run(&server, "consul snapshot save before.snap").exits(0);
    let commands = [
        "inspect consul://",
        "verify consul://",
        "doctor consul:// --live consul://",
        "stale consul://",
        "show consul:// service web",
        "diff before.snap consul:// --type kv",
        "undo before.snap consul:// --dry-run",
        "report consul://",
        "repair consul:// --dry-run",
        "prune consul:// --service web",
    ];
    for command in commands {
        let ran = run(&server, &format!("snaptool {command}")).exits(0);
        assert!(!ran.out.contains("snapshot restore") && !ran.out.contains(MASTER_TOKEN), "{}", ran.out);
    }
    run(&server, "snaptool verify consul.pruned.snap && test -s consul.report.html").exits(0);
    run(&server, "snaptool doctor consul:// --live consul://").says("shows 1 of 1 voter alive");
    run(&server, "snaptool export peers consul:// --live consul://").exits(0).says("127.0.0.1");
    assert_eq!(run(&server, "snaptool export kv consul://").json(), run(&server, "consul kv export").json());

    let report = run(&server, "snaptool prune consul:// --service web --dry-run").exits(0).out;
    for command in report.lines().filter(|line| line.starts_with("  snaptool ")) {
        run(&server, command).exits(0);
    }
    assert_eq!(server.get("catalog/service/web"), json!([]));

    server.shell("snaptool inspect consul://").exits(2).says("acl = \"write\"");
    server.shell("snaptool doctor before.snap --live consul://").exits(2).says("read every node");
    let with_address =
        server.shell("snaptool inspect consul://me:hunter2@host").exits(2).says("CONSUL_HTTP_ADDR");
    assert!(!with_address.err.contains("hunter2"));
    run(&server, "echo shop/web | snaptool stale consul:// --live pods=-").exits(2);
}

#[test]
fn a_list_from_before_the_snapshot_judges_only_with_a_cutoff() {
    let Some(server) = Consul::start() else { return };
    for pod in ["old", "new"] {
        let service =
            json!({"ID": pod, "Service": "web", "Meta": {"pod-name": pod, "k8s-namespace": "shop"}});
        server.put("catalog/register", json!({"Node": "n", "Address": "127.0.0.9", "Service": service}));
    }
    let stale = "echo shop/old | snaptool stale consul:// --live pods=- --live-covers cluster --format json";
    server.shell(stale).exits(2).says("was made before the snapshot").says("kube://");
    assert_eq!(server.shell(&format!("{stale} --deregistered-before 10m")).exits(0).json()["dead"], 0);
}

#[test]
#[ignore = "slow, so left to CI"]
fn stale_reads_a_server_that_has_no_leader() {
    let Some(first) =
        Consul::start_with(Desk::new(), json!({"autopilot": {"server_stabilization_time": "1s"}}))
    else {
        return;
    };
    let joining = json!({"bootstrap": false, "node_name": "second", "retry_join": [first.gossip_address]});
    let mut second = Consul::spawn(Desk::new(), joining).unwrap();
    wait_for("two voters", || {
        column(&first.get("operator/raft/configuration")["Servers"], "Voter") == ["true"; 2]
    });
    // A server takes no snapshot while a change of membership is its last entry.
    first.put("kv/key", json!(1));
    second.kill();
    wait_for("the leader to step down", || first.read("status/leader") == "");
    first.shell("snaptool inspect consul://").exits(2).says("'consul://?stale'");
    assert_eq!(first.shell("snaptool export kv 'consul://?stale'").exits(0).json()[0]["key"], "key");
}

#[test]
fn a_snapshot_whose_answer_is_cut_is_no_snapshot() {
    let (desk, port) = (Desk::new(), free_port());
    let listener = std::net::TcpListener::bind(("127.0.0.1", port)).unwrap();
    let whole = std::fs::read(crate::support::sample("churn.snap")).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            use std::io::{Read, Write};
            let (mut stream, _) = listener.accept().unwrap();
            assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
            write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", whole.len()).unwrap();
            stream.write_all(&whole[..whole.len() / 2]).unwrap();
        });
        let mut prune = desk.line("prune consul:// --deregistered-before 24h --plan plan.json");
        finish(prune.env("CONSUL_HTTP_ADDR", format!("127.0.0.1:{port}")), None).exits(2).says("consul://");
    });
    assert!(desk.files().is_empty());
}

#[test]
fn nomad_and_vault_are_read_as_their_own_commands_read_them() {
    let (Some(nomad), Some(vault)) = (Server::nomad(json!({})), Server::vault()) else { return };
    let desk = Desk::new();
    nomad.put("var/app", json!({"Items": {"a": "b"}}));
    for name in ["nomad://", "'nomad://?stale'"] {
        nomad.shell(&desk, &format!("snaptool verify {name}")).exits(0).says("Nomad");
    }
    nomad.shell(&desk, "NOMAD_REGION=elsewhere snaptool inspect nomad://").exits(2).says("region");
    vault.shell(&desk, "snaptool verify vault://").exits(0).says("Vault");
    vault.shell(&desk, "VAULT_TOKEN= snaptool verify vault://").exits(2).says("VAULT_TOKEN");
    vault.shell(&desk, "echo $VAULT_TOKEN >.vault-token; VAULT_TOKEN= snaptool verify vault://").exits(0);
}

/// The commands of each piece of `doctor`'s advice, by its code.
fn advice(server: &Consul) -> Vec<(String, Vec<String>)> {
    let report = run(server, "snaptool doctor consul:// --format json").json();
    let commands = |advice: &Json| {
        let later = advice["then"].as_array().into_iter().flatten();
        [&advice["command"]].into_iter().chain(later).map(|line| line.as_str().unwrap().to_owned()).collect()
    };
    let groups = report["findings"].as_array().unwrap().iter();
    groups
        .map(|group| (group["code"].as_str().unwrap().into(), commands(&group["examples"][0]["advice"])))
        .collect()
}

fn hold_without_data(server: &Consul, template: &str) -> String {
    let session = server.put("session/create", json!({"Name": template, "LockDelay": "0s"}))["ID"].take();
    let key =
        format!("kv/dedup/{}/data?flags={LOCK}&acquire={}", template.repeat(32), session.as_str().unwrap());
    server.call("PUT", &key, b"__NO_DATA__").unwrap();
    key
}

#[test]
fn each_fix_that_the_api_can_make_is_advised_as_a_plan_that_cures_it() {
    let Some(server) = Consul::start_with(Desk::new(), with_acls()) else { return };
    hold_without_data(&server, "a");
    server.call("PUT", &format!("kv/dedup/{}/data?flags={LOCK}", "b".repeat(32)), b"old").unwrap();
    let policies =
        ["kept", "deleted"].map(|name| json!({"ID": server.put("acl/policy", json!({"Name": name}))["ID"]}));
    let token = server.put("acl/token", json!({"Policies": policies, "Description": "mine"}));
    server.put("acl/role", json!({"Name": "role", "Policies": policies}));
    server.call("DELETE", &format!("acl/policy/{}", policies[1]["ID"].as_str().unwrap()), &[]).unwrap();
    // Only a restore brings these about.
    let mut state = server
        .save()
        .add(2, json!({"Key": "stuck", "Value": "kept", "Flags": 7, "Session": uuid(1), "ModifyIndex": 2}))
        .add(
            25,
            json!({
                "ID": uuid(2), "AuthMethod": "gone", "BindType": "service", "BindName": "a", "ModifyIndex": 2,
            }),
        )
        .token(3, 1, json!({"AuthMethod": "gone"}));
    state.records.sort_by_key(|record| record[0] == 16);
    server.restore(&state.archive());

    let found = advice(&server);
    let mut codes: Vec<&str> = found.iter().map(|(code, _)| code.as_str()).collect();
    codes.sort();
    assert_eq!(
        codes,
        ["auth-method-missing", "dedup-no-data", "dedup-orphaned", "lock-orphaned", "policy-missing"]
    );
    for command in found.iter().flat_map(|(_, commands)| commands) {
        run(&server, command).exits(0);
    }
    // The key of the session that has ended is left without a holder.
    for command in advice(&server).iter().flat_map(|(_, commands)| commands) {
        run(&server, &command.replace(" --plan", " --force --plan")).exits(0);
    }
    assert_eq!(advice(&server), []);
    let stuck = server.get("kv/stuck");
    assert_eq!(
        [&stuck[0]["Value"], &stuck[0]["Flags"], &stuck[0]["Session"]],
        [&json!("a2VwdA=="), &json!(7), &Json::Null]
    );
    let now = server.get(&format!("acl/token/{}", token["AccessorID"].as_str().unwrap()));
    assert_eq!([&now["SecretID"], &now["Description"]], [&token["SecretID"], &token["Description"]]);
    assert_eq!(column(&now["Policies"], "Name"), ["kept"]);
    assert!(!run(&server, "cat *.plan.json").out.contains(token["SecretID"].as_str().unwrap()));
}

#[test]
fn a_session_stays_if_its_holder_has_come_back_since_the_plan() {
    let Some(server) = Consul::start() else { return };
    let key = hold_without_data(&server, "a");
    let serf = |status: &str| {
        let check = json!({"CheckID": "serfHealth", "Name": "serf", "Status": status});
        server.put("catalog/register", json!({"Node": "far", "Address": "127.0.0.9", "Check": check}));
    };
    serf("critical");
    server.put("session/create", json!({"Node": "far", "Checks": [], "NodeChecks": []}));
    server
        .shell("snaptool repair consul:// --fix dedup-no-data,session-orphaned --plan plan")
        .exits(0)
        .says("2 changes");
    server.call("PUT", &key, b"rendered").unwrap();
    serf("passing");
    server.shell("snaptool apply plan --yes").exits(1).says("Skipped: 2");
    assert_eq!(column(&server.get("session/list"), "Name").len(), 2);
}

#[test]
fn a_plan_says_what_only_the_repair_of_a_file_can_fix() {
    let desk = Desk::new();
    desk.run("repair @v1.7.3/unrestorable-node-case.snap --plan plan").exits(1).says("[check-node-mismatch]");
    desk.run("repair @nomad/nomad-1.11.3.snap --plan other").exits(2).says("does not apply");
}
