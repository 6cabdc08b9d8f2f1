//! `rescue` on three real Nomad servers that are killed for memory.

use serde_json::{Value as Json, json};

use crate::{
    other_products::servers::{Server, nomad_binary},
    support::{Desk, column, consul::wait_for},
};

/// Each job of junk has a template of this size, and all of them together pass the limit.
const TEMPLATE: usize = 256 << 10;
const JUNK: usize = 300;
const MEMORY_LIMIT: u64 = 220 << 20;

fn write(server: &Server, path: &str, body: &Json) {
    wait_for(path, || server.call("PUT", path, body.to_string().as_bytes()).is_ok());
}

fn register(server: &Server, id: &str, template: usize) {
    let templates = json!([{"EmbeddedTmpl": "x".repeat(template), "DestPath": "local/x"}]);
    let task =
        json!({"Name": "task", "Driver": "exec", "Config": {"command": "true"}, "Templates": templates});
    let job = json!({
        "ID": id, "Type": "batch", "Datacenters": ["dc1"], "TaskGroups": [{"Name": "main", "Tasks": [task]}],
    });
    write(server, "jobs", &json!({"Job": job}));
}

/// The jobs by a server's own copy.
fn jobs(server: &Server) -> Vec<String> {
    let listing = server.call("GET", "jobs?stale", &[]).unwrap_or("[]".into());
    column(&serde_json::from_slice(&listing).unwrap(), "ID")
}

/// Does what `retry_join` would. Nomad itself looks for its old peers only once, as it starts.
fn join(servers: &[Server]) {
    for other in &servers[1..] {
        let config: Json = serde_json::from_slice(&other.desk.get("config.json")).unwrap();
        let join = format!("agent/join?address=127.0.0.1:{}", config["ports"]["serf"]);
        wait_for("a server to join", || {
            let answer = servers[0].call("PUT", &join, &[]).unwrap_or_default();
            serde_json::from_slice::<Json>(&answer).is_ok_and(|answer| answer["num_joined"] == 1)
        });
    }
}

fn cluster() -> Option<Vec<Server>> {
    let settings = json!({"num_schedulers": 0, "bootstrap_expect": 3, "raft_trailing_logs": 20});
    let binary = nomad_binary()?;
    let servers: Vec<Server> =
        (0..3).map(|_| Server::spawn_nomad(binary.clone(), Desk::new(), settings.clone())).collect();
    join(&servers);
    Some(servers)
}

#[test]
#[ignore = "slow, so left to CI"]
fn nomad_comes_back_with_its_variables_and_the_job_that_a_later_entry_needs() {
    let Some(mut servers) = cluster() else { return };
    register(&servers[0], "kept", 1);
    write(&servers[0], "var/app", &json!({"Items": {"password": "encrypted"}}));
    for number in 0..JUNK {
        register(&servers[0], &format!("junk-{number}"), TEMPLATE);
    }
    for server in &servers {
        wait_for("the copy", || jobs(server).len() == JUNK + 1);
        server.call("GET", "operator/snapshot?stale", &[]).unwrap();
    }
    // This write fails unless the job is there.
    write(&servers[0], "job/junk-2/stable", &json!({"JobID": "junk-2", "JobVersion": 0, "Stable": true}));
    register(&servers[0], "later", 1);
    wait_for("the copy", || jobs(&servers[0]).contains(&"later".into()));
    servers[0].desk.run("rescue data --job 'junk-*' --yes").exits(2).says("a server is running");
    for server in servers.iter_mut().rev() {
        server.kill();
        server.memory_limit = Some(MEMORY_LIMIT);
    }
    servers[1].restart();
    wait_for("the server to pass its limit", || servers[1].process.was_killed_for_memory());
    servers[1].kill();

    let directories = servers.iter().map(|server| server.desk.path("data").display().to_string());
    let directories = directories.collect::<Vec<_>>().join(" ");
    let report = servers[0].desk.json(&format!("rescue {directories} --job 'junk-*' --yes"));
    assert_eq!(
        [&report["pruned"]["removed"]["job"], &report["needed_by_log"], &report["restore"]],
        [&json!(JUNK - 1), &json!(1), &Json::Null]
    );
    servers.iter_mut().for_each(Server::restart);
    join(&servers);
    register(&servers[0], "afterwards", 1);
    for server in &servers {
        wait_for("one state on all servers", || jobs(server) == ["afterwards", "junk-2", "kept", "later"]);
        assert_eq!(server.get("job/junk-2?stale")["Stable"], true);
        assert_eq!(server.get("var/app?stale")["Items"]["password"], "encrypted");
        assert!(!server.process.was_killed_for_memory());
    }
}
