//! Winning back the quorum, on real clusters.

use std::fs;

use serde_json::{Value as Json, json};

use super::recover::{Saved, key};
use crate::support::{
    Desk, Ran, column,
    consul::{Consul, free_port, wait_for},
    sample, shell_blocks,
    state::{untar, with},
};

fn settings(name: &str, extra: Json) -> Json {
    // Elections are slower than other tests have them, so that a busy machine starts none.
    let autopilot = json!({"server_stabilization_time": "1s", "cleanup_dead_servers": false});
    let own = json!({"node_name": name, "performance": {"raft_multiplier": 3}, "autopilot": autopilot});
    with(own, extra)
}

fn join(first: &Consul, name: &str, extra: Json) -> Consul {
    let joining = json!({"bootstrap": false, "retry_join": [first.gossip_address], "retry_interval": "1s"});
    Consul::spawn(Desk::new(), settings(name, with(joining, extra))).unwrap()
}

/// By the server's own copy of the membership and the catalog.
fn wait_for_voters(server: &Consul, count: usize) {
    wait_for("the voters", || {
        let raft = server.read("operator/raft/configuration?stale");
        let voters = raft["Servers"].as_array().into_iter().flatten().filter(|peer| peer["Voter"] == true);
        let registered = server.read("catalog/service/consul?stale");
        voters.count() == count && registered.as_array().is_some_and(|all| all.len() >= count)
    });
}

fn wait_for_failures(server: &Consul, count: usize) {
    wait_for("gossip to notice", || server.shell("consul members").out.matches("failed").count() == count);
}

fn write_last_key(server: &Consul) {
    wait_for("a write", || server.call("PUT", "kv/last", b"write").is_ok());
    wait_for("its copy", || server.read("kv/last?stale").is_array());
}

fn leads_with_last_key(server: &mut Consul) {
    server.restart();
    server.wait_for_leader();
    wait_for("a consistent read", || server.read("kv/last?consistent")[0]["Value"] == "d3JpdGU=");
    assert_eq!(server.get("status/peers"), json!([server.get("status/leader")]));
}

#[test]
#[ignore = "slow, so left to CI"]
fn the_runbook_brings_back_one_of_three_servers_with_the_last_write() {
    let founding = json!({"bootstrap": false, "bootstrap_expect": 3});
    let Some(first) = Consul::spawn(Desk::new(), settings("s1", founding.clone())) else { return };
    let mut servers = vec![join(&first, "s2", founding.clone()), join(&first, "s3", founding), first];
    wait_for_voters(&servers[0], 3);
    let leads = |server: &Consul| server.read("agent/self")["Stats"]["consul"]["leader"] == "true";
    let mut survivor = servers.remove(servers.iter().position(|server| !leads(server)).unwrap());
    wait_for_voters(&survivor, 3);
    write_last_key(&survivor);
    let names: Vec<Json> =
        servers.iter().map(|dead| dead.get("agent/self")["Config"]["NodeName"].clone()).collect();
    drop(servers);

    // There is no snapshot, and nothing on the disk shows the failures.
    let stored = survivor.desk.json("doctor data");
    assert_eq!(
        stored["quorum"],
        json!({"voters": 3, "healthy": null, "failure_tolerance": null, "evidence": "none"})
    );
    survivor.desk.run("export peers data --healthy-only").exits(2).says("can't record its failures");
    let own = survivor.desk.run("export peers data --only-this-server").exits(0).json();
    assert_eq!(column(&own, "id"), [String::from_utf8(survivor.desk.get("data/node-id")).unwrap()]);
    let by_name = format!("export peers data --without {} --without {}", names[0], names[1]);
    assert_eq!(survivor.desk.run(&by_name).exits(0).json(), own);

    wait_for_failures(&survivor, 2);
    let [while_running, while_stopped, afterwards] =
        &shell_blocks("docs/outage.md", "Win back the quorum")[..]
    else {
        panic!()
    };
    let follow = |server: &Consul, lines: &[String]| -> Ran {
        let mut all: Vec<Ran> = lines.iter().map(|line| server.shell(line).exits(0)).collect();
        all.pop().unwrap()
    };
    let diagnosis = follow(&survivor, while_running).says("[quorum-lost]").says("1 of 3 voters alive");
    assert!(!diagnosis.out.contains("remove-peer"));
    let suggested = diagnosis.out.lines().find(|line| line.contains("export peers")).unwrap();
    assert_eq!(survivor.shell(suggested).exits(0).json(), own);
    survivor.kill();
    follow(&survivor, while_stopped);
    leads_with_last_key(&mut survivor);
    follow(&survivor, afterwards).says("leader");
    assert!(key(&Saved::parse(&survivor.desk.get("recovered.snap")), "last").is_some());
}

#[test]
#[ignore = "slow, so left to CI"]
fn only_a_dead_voter_is_removed_and_only_while_the_others_have_a_quorum() {
    let Some(mut first) = Consul::start_with(Desk::new(), settings("s1", json!({}))) else { return };
    first.save();
    let (second, third) = (join(&first, "s2", json!({})), join(&first, "s3", json!({})));
    wait_for_voters(&first, 3);
    write_last_key(&first);
    let third_id = third.get("agent/self")["Config"]["NodeID"].as_str().unwrap().to_owned();

    // The snapshot's catalog has never heard of the other two.
    let stored = first.desk.run("doctor data").exits(0).says("The membership changed").out;
    assert!(!stored.contains("[voter-") && !stored.contains("remove-peer"), "{stored}");
    let live = "consul members -detailed | snaptool doctor data --live -";
    first.shell(live).says("3 of 3 voters alive. The cluster survives the failure of 1 more");

    drop(third);
    wait_for_failures(&first, 1);
    let advice = first.shell(live).says("[tolerance-reduced]").out;
    let removals: Vec<&str> = advice.lines().filter(|line| line.contains("remove-peer")).collect();
    assert_eq!(removals, [format!("  consul operator raft remove-peer -id {third_id}")]);
    wait_for("the removal", || first.shell(removals[0]).code == 0);
    wait_for_voters(&first, 2);

    drop(second);
    wait_for_failures(&first, 2);
    assert!(!first.shell(live).says("[quorum-lost]").out.contains("remove-peer"));
    first
        .shell("consul members -detailed | snaptool export peers data --live - -o data/raft/peers.json")
        .exits(0);
    leads_with_last_key(&mut first);
}

#[test]
fn a_chunked_write_that_crashes_consul_s_own_recovery_gets_no_peers_json() {
    let limits = json!({"limits": {"kv_max_value_size": 2_000_000}});
    let Some(mut server) = Consul::start_with(Desk::new(), limits) else { return };
    server.call("PUT", "kv/large", &vec![b'x'; 700_000]).unwrap();
    server.kill();
    let warning = &server.desk.json("doctor data")["findings"][0];
    assert_eq!(warning["code"], "chunked-write-pending");
    let exported = server.desk.run("export peers data --only-this-server -o data/raft/peers.json").exits(1);
    exported
        .says("would crash on a peers.json")
        .says(warning["examples"][0]["advice"]["command"].as_str().unwrap());
    assert!(!server.desk.path("data/raft/peers.json").exists());

    let id = String::from_utf8(server.desk.get("data/node-id")).unwrap();
    server.desk.put("data/raft/peers.json", json!([{"id": id, "address": "127.0.0.1:1"}]).to_string());
    server.desk.run("doctor data").exits(1).says("A server would not start");

    server.restart();
    wait_for("the server to die", || !server.is_running());
    assert!(server.log().contains("failed to decode request"));
    server.shell(warning["examples"][0]["advice"]["command"].as_str().unwrap()).exits(0);
    fs::remove_file(server.desk.path("recovered.snap")).unwrap();
    for line in shell_blocks("docs/outage.md", "Rebuild from a disk").concat() {
        server.shell(&line).exits(0);
    }
    server.restart();
    wait_for("a write", || server.call("PUT", "kv/afterwards", &[]).is_ok());
    assert_eq!(server.call("GET", "kv/large?raw", &[]).unwrap().len(), 700_000);
}

#[test]
fn a_backup_that_was_restored_on_fresh_servers_costs_no_voter() {
    let desk = Desk::new();
    let report = desk.json("doctor @cases/renewed-servers.snap");
    assert_eq!(column(&report["findings"], "code"), ["servers-renewed"]);
    let repair = report["findings"][0]["examples"][0]["advice"]["command"].as_str().unwrap();
    assert!(repair.ends_with("--for-new-cluster"));
    desk.run(&format!("{} -o new.snap", repair.strip_prefix("snaptool ").unwrap())).exits(0);
    let repaired = desk.json("doctor new.snap");
    assert_eq!((&repaired["findings"], &repaired["target"]), (&json!([]), &json!("1.10.12")));

    // Its servers are found by their addresses, which show none of them dead.
    let members = "Node Address Status Type\nsrv-0 127.0.0.1:8301 alive server\n\
        srv-1 127.0.0.2:8301 alive server\nsrv-2 127.0.0.3:8301 alive server\n";
    let live = desk.pipe(members, "doctor @cases/renewed-servers.snap --live -").says("has no node IDs");
    assert!(!live.out.contains("remove-peer") && !live.out.contains("voter-failed"));
}

#[test]
#[ignore = "slow, so left to CI"]
fn servers_that_were_wiped_do_not_count_as_the_voters_whose_names_they_have() {
    let Some(mut first) = Consul::start_with(Desk::new(), settings("s1", json!({}))) else { return };
    let mut others = ["s2", "s3"].map(|name| join(&first, name, json!({})));
    wait_for_voters(&first, 3);
    write_last_key(&first);
    others.iter_mut().for_each(Consul::kill);
    wait_for_failures(&first, 2);
    for wiped in &mut others {
        fs::remove_dir_all(wiped.desk.path("data")).unwrap();
        // At its old raft address it would vote for the survivor, which would then mend the membership.
        let mut config: Json = serde_json::from_slice(&wiped.desk.get("config.json")).unwrap();
        config["ports"]["server"] = json!(free_port());
        wiped.desk.put("config.json", config.to_string());
        wiped.restart();
    }
    wait_for_failures(&first, 0);

    let by_name = first.shell("consul members | snaptool doctor data --live -").says("has no node IDs");
    assert!(!by_name.out.contains("voters alive"), "{}", by_name.out);
    first
        .shell("consul members | snaptool export peers data --live -")
        .exits(2)
        .says("consul members -detailed");
    first
        .shell("consul members -detailed | snaptool doctor data --live -")
        .says("[quorum-lost]")
        .says("1 of 3 voters alive");
    let peers =
        first.shell("consul members -detailed | snaptool export peers data --live - -o data/raft/peers.json");
    peers.exits(0);
    first.restart();
    wait_for_voters(&others[0], 3);
    wait_for("the last write", || others[0].read("kv/last?consistent").is_array());
}

#[test]
fn a_peers_file_has_a_server_s_new_host_and_is_made_for_every_product() {
    let desk = Desk::new();
    let old = desk.run("export peers @v1.7.3/rich.snap").exits(0).json();
    let (id, port) =
        (old[0]["id"].as_str().unwrap(), old[0]["address"].as_str().unwrap().rsplit(':').next().unwrap());
    let members =
        format!("Node Address Status Tags\nrenamed 10.9.9.9:8301 alive dc=dc1,id={id},role=consul\n");
    let moved = desk.pipe(members, "export peers @v1.7.3/rich.snap --live -").exits(0).json();
    assert_eq!(moved, json!([{"id": id, "address": format!("10.9.9.9:{port}"), "non_voter": false}]));
    for file in ["nomad/nomad-1.11.3.snap", "vault/vault-1.21.4.snap"] {
        let meta: Json =
            serde_json::from_slice(&untar(&fs::read(sample(file)).unwrap())["meta.json"]).unwrap();
        let peers = desk.run(&format!("export peers @{file}")).exits(0).json();
        assert_eq!(column(&peers, "id"), column(&meta["Configuration"]["Servers"], "ID"));
    }
}
