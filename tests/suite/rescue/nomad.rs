//! `rescue` on a real Nomad server.

use serde_json::{Value as Json, json};

use crate::{
    other_products::servers::Server,
    support::{column, consul::wait_for},
};

fn register(server: &Server, id: &str) {
    let task = json!({"Name": "task", "Driver": "exec", "Config": {"command": "true"}});
    let job = json!({
        "ID": id, "Type": "batch", "Datacenters": ["dc1"], "TaskGroups": [{"Name": "main", "Tasks": [task]}],
    });
    server.put("jobs", json!({"Job": job}));
}

#[test]
fn a_job_that_a_later_entry_needs_stays_and_the_others_go() {
    let Some(mut server) = Server::nomad(json!({"num_schedulers": 0})) else { return };
    for id in ["junk-1", "junk-2", "junk-3", "kept"] {
        register(&server, id);
    }
    server.call("GET", "operator/snapshot", &[]).unwrap();
    // This write fails unless the job is there.
    server.put("job/junk-2/stable", json!({"JobID": "junk-2", "JobVersion": 0, "Stable": true}));
    register(&server, "later");
    server.desk.run("rescue data --job 'junk-*' --yes").exits(2).says("a server is running");
    server.kill();

    let report = server.desk.json("rescue data --job 'junk-*' --yes");
    assert_eq!(
        [&report["pruned"]["removed"]["job"], &report["needed_by_log"], &report["restore"]],
        [&json!(2), &json!(1), &Json::Null]
    );
    server.restart();
    wait_for("Nomad to lead again", || server.call("GET", "job/later", &[]).is_ok());
    assert_eq!(column(&server.get("jobs"), "ID"), ["junk-2", "kept", "later"]);
    assert_eq!(server.get("job/junk-2")["Stable"], true);
}
