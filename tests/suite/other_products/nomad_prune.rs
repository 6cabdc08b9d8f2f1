//! `prune` on Nomad's snapshots, held against Nomad's own collector.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::{NOMAD, nomad, nomad_archive, nomad_at_rest, nomad_members, servers::Server};
use crate::support::{
    Desk, column,
    consul::wait_for,
    length,
    state::{State, body, untar},
};

const JOB: u8 = 1;
const ALLOCATION: u8 = 4;
const SUMMARY: u8 = 7;
/// Jobs, evaluations, allocations, launches, summaries, versions, deployments, scaling and submissions.
const TYPES_OF_JOBS: [u8; 10] = [1, 3, 4, 6, 7, 9, 10, 16, 19, 29];

fn parse(archive: &[u8]) -> State {
    nomad_members(&untar(archive))
}

fn save(server: &Server) -> Vec<u8> {
    server.call("GET", "operator/snapshot", &[]).unwrap()
}

fn names(state: &State, type_byte: u8) -> BTreeSet<String> {
    let name =
        |row: &Json| ["Namespace", "ID", "JobID", "Version"].map(|field| row[field].to_string()).join(" ");
    state.of_type(type_byte).iter().map(name).collect()
}

fn summaries(state: &State) -> BTreeMap<String, Json> {
    let counts = |row: Json| (row["JobID"].to_string(), json!([row["Summary"], row["Children"]]));
    state.of_type(SUMMARY).into_iter().map(counts).collect()
}

fn wait_until_idle(server: &Server) {
    let is_none = |list: &str, status: &str| {
        length(&server.get(&format!("{list}?namespace=*&filter=Status%3D%3D%22{status}%22"))) == 0
    };
    wait_for("the schedulers to finish", || is_none("evaluations", "pending"));
}

/// The sample's nodes count as ready for an hour, so its jobs get real allocations with no client.
fn server_with_the_sample() -> Option<Server> {
    let server = Server::nomad(json!({"failover_heartbeat_ttl": "1h"}))?;
    server.call("PUT", "operator/snapshot", &nomad_archive(&nomad_at_rest())).unwrap();
    wait_until_idle(&server);
    Some(server)
}

/// Dispatches so many jobs, and stops all but one.
fn add_dead_jobs(server: &Server, count: usize) {
    let task = json!({"Name": "work", "Driver": "raw_exec", "Config": {"command": "/bin/true"},
        "Resources": {"CPU": 1, "MemoryMB": 10}, "LogConfig": {"MaxFiles": 1, "MaxFileSizeMB": 1}});
    let group = json!({"Name": "main", "EphemeralDisk": {"SizeMB": 10}, "Tasks": [task]});
    let job = json!({"ID": "each", "Type": "batch", "ParameterizedJob": {}, "TaskGroups": [group]});
    server.put("jobs", json!({"Job": job}));
    let dispatch =
        || server.put("job/each/dispatch", json!({}))["DispatchedJobID"].as_str().unwrap().to_owned();
    for _ in 0..count / 50 {
        let children: Vec<String> = (0..50).map(|_| dispatch()).collect();
        wait_until_idle(server);
        for child in children {
            server.call("DELETE", &format!("job/{child}"), &[]).unwrap();
        }
    }
    dispatch();
    wait_until_idle(server);
}

#[cfg(unix)]
fn assert_prunes_as_nomad_collects(dead_jobs: usize) {
    let Some(server) = server_with_the_sample() else { return };
    add_dead_jobs(&server, dead_jobs);
    let desk = Desk::new();
    let before = parse(&desk.put("a.snap", save(&server)).get("a.snap"));
    let report = desk.json("prune a.snap --deregistered-before 0s -o b.snap");
    let ours = parse(&desk.get("b.snap"));
    for type_byte in [JOB, ALLOCATION] {
        assert!(names(&before, type_byte).len() > names(&ours, type_byte).len() + dead_jobs);
    }

    server.shell(&desk, "nomad system gc").exits(0);
    // The collector takes one table after another, and deployments last.
    let deployments = names(&ours, 10).len();
    wait_for("the collector", || length(&server.get("deployments?namespace=*")) <= deployments);
    let theirs = parse(&save(&server));
    for type_byte in TYPES_OF_JOBS {
        assert_eq!(names(&ours, type_byte), names(&theirs, type_byte), "type {type_byte}");
    }
    assert_eq!(summaries(&ours), summaries(&theirs));
    println!("{}", json!([report["before"], report["after"], report["removed"]]));

    let fresh = Server::nomad(json!({"num_schedulers": 0})).unwrap();
    fresh.shell(&desk, report["next_commands"][0].as_str().unwrap()).exits(0);
    assert_eq!(length(&fresh.get("jobs?namespace=*")), names(&theirs, JOB).len());
    assert_eq!(length(&fresh.get("allocations?namespace=*")), names(&theirs, ALLOCATION).len());
}

#[cfg(unix)]
#[test]
#[ignore = "slow, so left to CI"]
fn a_prune_leaves_what_nomad_s_collector_does() {
    assert_prunes_as_nomad_collects(50);
}

#[cfg(unix)]
#[test]
#[ignore = "takes some minutes"]
fn a_prune_of_thousands_of_jobs_leaves_what_nomad_s_collector_does() {
    assert_prunes_as_nomad_collects(2000);
}

#[test]
fn purging_a_child_that_runs_counts_it_as_nomad_does() {
    let Some(server) = server_with_the_sample() else { return };
    add_dead_jobs(&server, 0);
    let child = column(&server.get("jobs?prefix=each/"), "ID").remove(0);
    let desk = Desk::new();
    desk.put("a", save(&server)).run("prune a --job 'each/*' -o b").exits(0).says("had not ended");
    server.call("DELETE", &format!("job/{child}?purge=true"), &[]).unwrap();
    assert_eq!(summaries(&parse(&desk.get("b"))), summaries(&parse(&save(&server))));
}

#[test]
fn nothing_goes_that_ended_after_the_cutoff() {
    let report = Desk::new().json(&format!("prune @{NOMAD}.snap --deregistered-before 1h --dry-run"));
    assert_eq!((&report["removed"], &report["after"]["records"]), (&json!({}), &report["before"]["records"]));
}

#[test]
fn a_named_job_goes_with_all_that_hangs_on_it_and_nothing_else() {
    let desk = Desk::new();
    desk.run(&format!("prune @{NOMAD}.snap --job web -o a"))
        .exits(0)
        .says("default/web")
        .says("3 allocations");
    let is_of_web = |record: &Vec<u8>| {
        let row = body(record);
        [&row["ID"], &row["JobID"], &row["Target"]["Job"]].contains(&&json!("web"))
    };
    let mut expected = nomad().records;
    expected.retain(|record| !is_of_web(record));
    assert!(parse(&desk.get("a")).records == expected);

    let dry_run = |flags: &str| desk.run(&format!("prune @{NOMAD}.snap --dry-run {flags}"));
    dry_run("--job team-a/api").exits(0).says("team-a/api");
    dry_run("--job convert").exits(0).says("keeps 2 jobs");
    dry_run("--job 'a*'").exits(2).says("default").says("team-a");
    dry_run("--job Web").exits(2).says("--job Web matches no job");
    dry_run("--job web --node a").exits(2).says("a Nomad snapshot");
    dry_run("--before-index 5").exits(2).says("does not apply to a Nomad snapshot");
    dry_run("--job web --target 1.8.0").exits(1).says("would not restore on Nomad 1.8.0");
    desk.run("prune @v1.7.3/rich.snap --job web --dry-run").exits(2).says("a Consul snapshot");
}

#[test]
fn a_listed_allocation_takes_its_registration_and_its_count_along() {
    let desk = Desk::new();
    let lines = desk.run(&format!("decode @{NOMAD}.snap")).exits(0).lines();
    let of_web = |kind: &str, status: Json| {
        let fits = |line: &&Json| line["data"]["JobID"] == "web" && line["data"]["ClientStatus"] == status;
        lines.iter().filter(|line| line["type"] == kind).find(fits).unwrap().to_string()
    };
    let running = of_web("Alloc", json!("running"));
    desk.pipe(&running, &format!("prune @{NOMAD}.snap --records - -o a")).exits(0).says("may still run");
    let (before, after) = (nomad(), parse(&desk.get("a")));
    assert_eq!(after.of_type(21).len(), 2);
    let running_count = |state: &State| {
        summaries(state)["\"web\""][0].as_object().unwrap().values().next().unwrap()["Running"].clone()
    };
    assert_eq!([running_count(&before), running_count(&after)], [3, 2]);

    desk.pipe(&running, "prune a --records - --dry-run").exits(2).says("another snapshot");
    let summary = of_web("JobSummary", Json::Null);
    desk.pipe(summary, &format!("prune @{NOMAD}.snap --records - --dry-run"))
        .exits(2)
        .says("a job that stays");
}
