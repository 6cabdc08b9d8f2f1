//! Each path of the runbook, as it is printed, on three real servers under a memory limit.

mod cluster;
#[cfg(feature = "kubernetes")]
mod helm;
mod nomad;

use serde_json::Value as Json;

use self::cluster::Cluster;
use crate::support::{
    consul::wait_for,
    shell_blocks,
    state::{State, body},
};

/// The pods that are listed, or that a later entry of the log needs.
const SPARED: [&str; 5] = ["alive-web", "is-read-web", "locks-web", "recovers-web", "running-web"];
/// The pods of a cluster, without its dead ones.
const LIVE_PODS: usize = 6;

fn runbook(heading: &str, block: usize) -> Vec<String> {
    shell_blocks("docs/outage.md", heading).remove(block)
}

fn killed(mut cluster: Cluster) -> Cluster {
    cluster.kill_all_but(0);
    cluster.list_pods(&["alive", "running"]);
    cluster
}

#[test]
#[ignore = "slow, so left to CI"]
fn servers_that_are_killed_for_memory_come_back_with_every_write() {
    let Some(mut cluster) = Cluster::founded(1200, None).map(killed) else { return };
    cluster.lower_limit();
    let server = &mut cluster.servers[1];
    server.restart();
    wait_for("the server to pass its limit", || server.process.was_killed_for_memory());
    server.kill();
    let doctor =
        cluster.run("snaptool doctor data --live pods.json --live-covers cluster --memory-limit 512MiB");
    let advice = doctor.exits(1).says("[memory-limit]").says("would not start").out;
    let rescue = advice.lines().find(|line| line.contains("snaptool rescue")).unwrap();
    cluster.run(rescue).exits(0).says("no directory is that of").says("-o rescued.snap");
    cluster.run(&format!("{rescue} --yes")).exits(2).says("every server must get the same state");

    let lines = runbook("Rescue the servers in place", 0);
    assert!(lines.len() <= 5);
    let reports = cluster.follow(&lines);
    cluster.start();
    cluster.tell_agent(&reports[3]);
    cluster.add_server();
    cluster.assert_has_every_write(SPARED.len());
    assert_eq!(cluster.pods(), SPARED);
    cluster.run("snaptool rescue data --yes").exits(2).says("a server is running");
}

#[test]
#[ignore = "slow, so left to CI"]
fn one_volume_at_a_time_gives_one_state_too() {
    let Some(mut cluster) = Cluster::running(20).map(killed) else { return };
    cluster.lower_limit();
    // The last server has the newest snapshot, and the shortest log.
    cluster
        .run("snaptool rescue /mnt/consul-2 --live pods.json --live-covers cluster -o short.snap")
        .exits(0);
    cluster.run("snaptool rescue data --install short.snap --yes").exits(1).says("make the file from this");

    let lines = runbook("Rescue the servers in place", 1);
    let reports = cluster.follow(&lines);
    cluster.start();
    cluster.tell_agent(&reports[0]);
    cluster.add_server();
    cluster.assert_has_every_write(SPARED.len());
    assert_eq!(cluster.pods(), SPARED);

    // As an init container, it runs again at every later start.
    cluster.servers[0].call("GET", "snapshot?stale", &[]).unwrap();
    cluster.servers[0].kill();
    assert!(cluster.follow(&lines[1..2])[0].starts_with("There is nothing to change"));
    cluster.run("snaptool rescue data --rollback --yes").exits(1).says("has run on data since");
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_recovered_state_brings_the_cluster_back_with_its_own_ca() {
    let Some(mut cluster) = Cluster::running(20).map(killed) else { return };
    let [recover, install] = &runbook("Rebuild from a disk", 0)[..] else { panic!() };
    cluster.run(recover).exits(0);
    for number in 0..3 {
        cluster.run(&install.replace("data", &format!("/mnt/consul-{number}"))).exits(0);
    }
    cluster.start();
    cluster.add_server();
    cluster.assert_has_every_write(LIVE_PODS + 20);
}

#[test]
#[ignore = "slow, so left to CI"]
fn the_one_server_that_is_left_wins_back_the_quorum() {
    let Some(mut cluster) = Cluster::running(20) else { return };
    cluster.kill_all_but(1);
    cluster.servers.truncate(1);
    wait_for("gossip to notice", || cluster.run("consul members").out.matches("failed").count() == 2);
    let diagnosis = cluster.follow(&runbook("Win back the quorum", 0)).remove(1);
    assert!(diagnosis.contains("[quorum-lost]") && diagnosis.contains("[chunked-write-pending]"));

    cluster.servers[0].kill();
    cluster.follow(&runbook("Rebuild from a disk", 0));
    cluster.run("rm recovered.snap").exits(0);
    cluster.follow(&runbook("Win back the quorum", 1));
    cluster.start();
    assert!(cluster.follow(&runbook("Win back the quorum", 2))[0].contains("leader"));
    cluster.add_server();
    cluster.assert_has_every_write(LIVE_PODS + 20);
}

/// Puts one check before its service, which stops a restore on every version.
fn with_a_fault(mut state: State) -> State {
    let place = |part: &str, field: &str, id: &Json| {
        state.records.iter().position(|record| record[0] == 0 && body(record)[part][field] == *id).unwrap()
    };
    let check = place("Check", "CheckID", &"is-read".into());
    let service = place("Service", "ID", &body(&state.records[check])["Check"]["ServiceID"]);
    state.records[service..=check].rotate_right(1);
    state
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_cluster_that_runs_is_made_smaller_gets_a_deletion_undone_and_restores_a_repaired_backup() {
    let Some(cluster) = Cluster::running(20) else { return };
    cluster.run("consul snapshot save backup.snap").exits(0);
    cluster.follow(&runbook("Find out what is wrong", 0));
    cluster.follow(&runbook("Make it smaller", 0));
    cluster.follow(&runbook("Make it smaller", 1));
    cluster.assert_has_every_write(LIVE_PODS);

    cluster.run("rm plan.json; consul kv delete -recurse before/").exits(0);
    let mut deletions = Vec::new();
    wait_for("the copy", || {
        deletions = cluster.run("snaptool log data --entries --op delete-tree").lines();
        !deletions.is_empty()
    });
    let index = deletions[0]["index"].to_string();
    assert!(cluster.follow(&runbook("Something was deleted", 0))[0].contains(&index));
    let undoing = runbook("Something was deleted", 1);
    cluster.follow(&undoing.iter().map(|line| line.replace("1706", &index)).collect::<Vec<_>>());
    cluster.assert_has_every_write(LIVE_PODS);

    let restoring = runbook("Rehearse, then restore", 0);
    let desk = &cluster.servers[0].desk;
    desk.put("backup.snap", with_a_fault(State::read(desk.path("backup.snap"))).archive());
    cluster.run("snaptool doctor backup.snap").exits(1).says("check-without-service");
    cluster.follow(&runbook("Make it load", 0));
    cluster.follow(&restoring.iter().map(|line| line.replace("small", "fixed")).collect::<Vec<_>>());
    cluster.assert_has_every_write(LIVE_PODS + 20);

    cluster.follow(&restoring);
    cluster.assert_has_every_write(LIVE_PODS);
}
