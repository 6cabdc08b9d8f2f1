//! `undo` and `apply` while a real server is busy, or its answers fail or get lost.

use std::{
    process::{Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use serde_json::json;
use tiny_http::{Response, Server};

use super::cluster::{self, APP_ACCESSOR, APPLY, apply, delete, entries_of, id_of, run, save};
use crate::support::{
    Ran, column,
    consul::{Consul, MASTER_TOKEN, wait_for},
    finish, length, with_signals,
};

enum Fault {
    /// The server never sees the request.
    Refuse(u16),
    /// The server carries it out, and the caller gets an error.
    LoseAnswer,
}

/// Applies `plan.json` through a relay, which asks `fault` about each write by its path. Returns the run,
/// and how many bytes the server sent.
fn apply_through(server: &Consul, mut fault: impl FnMut(&str) -> Option<Fault> + Send) -> (Ran, usize) {
    let relay = Server::http("127.0.0.1:0").unwrap();
    let mut command = server.desk.line(APPLY);
    command.env("CONSUL_HTTP_ADDR", relay.server_addr().to_string()).env("CONSUL_HTTP_TOKEN", MASTER_TOKEN);
    let mut bytes = 0;
    let ran = std::thread::scope(|scope| {
        scope.spawn(|| {
            for mut request in relay.incoming_requests() {
                let (method, path) = (request.method().to_string(), request.url()["/v1/".len()..].to_owned());
                let mut body = Vec::new();
                request.as_reader().read_to_end(&mut body).unwrap();
                let pass_on = || match server.call(&method, &path, &body) {
                    Ok(answer) => (200, answer),
                    Err(error) => (error[..3].parse().unwrap(), error.split_once(": ").unwrap().1.into()),
                };
                let is_write = method != "GET" && path != "txn?consistent";
                let (status, answer) = match is_write.then(|| fault(&path)).flatten() {
                    None => pass_on(),
                    Some(Fault::Refuse(status)) => (status, b"busy".into()),
                    Some(Fault::LoseAnswer) => {
                        pass_on();
                        (504, b"timeout".into())
                    }
                };
                bytes += answer.len();
                request.respond(Response::from_data(answer).with_status_code(status)).unwrap();
            }
        });
        let ran = finish(&mut command, None);
        relay.unblock();
        ran
    });
    (ran, bytes)
}

/// Plans to undo what `destroy` does.
fn plan(server: &Consul, destroy: impl FnOnce()) {
    save(server, "good.snap");
    destroy();
    save(server, "now.snap");
    run(server, "undo good.snap now.snap --with-access --plan plan.json --force").exits(0);
}

fn lose_token_and_policy(server: &Consul) {
    plan(server, || {
        delete(server, &format!("acl/token/{APP_ACCESSOR}"));
        delete(server, &format!("acl/policy/{}", id_of(server, "acl/policies", "app")));
    });
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_token_waits_for_its_policy_and_a_busy_server_is_asked_again() {
    let Some(server) = cluster::filled() else { return };
    lose_token_and_policy(&server);
    let token = format!("acl/token/{APP_ACCESSOR}");
    let (ran, _) =
        apply_through(&server, |path| path.starts_with("acl/policy").then_some(Fault::Refuse(500)));
    let failed = column(&ran.exits(2).json()["failed"], "what");
    assert_eq!(failed[..2], ["policy app".to_owned(), format!("token {APP_ACCESSOR}")]);
    assert!(server.call("GET", &token, &[]).is_err());

    let mut faults = vec![Fault::Refuse(429), Fault::Refuse(500)];
    apply_through(&server, |_| faults.pop()).0.exits(0);
    assert_eq!(column(&server.get(&token)["Policies"], "Name"), ["app"]);
}

#[test]
fn a_write_whose_answer_is_lost_is_no_conflict_and_is_not_made_twice() {
    let Some(server) = cluster::filled() else { return };
    let before = cluster::view(&server);
    plan(&server, || {
        delete(&server, "kv/?recurse");
        delete(&server, "config/service-router/web");
        delete(&server, "acl/auth-method/k8s");
        delete(&server, &format!("query/{}", id_of(&server, "query", "")));
        delete(&server, &format!("acl/policy/{}", id_of(&server, "acl/policies", "app")));
    });
    let mut has_lost_one = false;
    let (ran, _) = apply_through(&server, |path| {
        // Only a transaction is sent again unread, and then it gets its answer.
        let is_second = path == "txn" && std::mem::replace(&mut has_lost_one, true);
        (!is_second).then_some(Fault::LoseAnswer)
    });
    let report = ran.exits(0).json();
    assert_eq!((length(&report["put_back"]), &report["already_back"]), (10, &json!(0)), "{report}");
    assert_eq!(cluster::view(&server), before);
}

#[test]
fn what_is_read_grows_with_a_nodes_instances_and_not_with_their_square() {
    let Some(server) = cluster::start() else { return };
    let bytes = [20, 80].map(|instances| {
        for n in 0..instances {
            let service = json!({"ID": format!("db-{n}"), "Service": "db"});
            let check = json!({"Name": format!("up-{n}"), "ServiceID": format!("db-{n}")});
            let body = json!({"Node": "ext", "Address": "127.0.0.9", "Service": service, "Check": check});
            server.put("catalog/register", body);
        }
        plan(&server, || _ = server.put("catalog/deregister", json!({"Node": "ext"})));
        let (ran, bytes) = apply_through(&server, |_| None);
        assert_eq!(length(&ran.exits(0).json()["put_back"]), 1 + 2 * instances);
        bytes
    });
    assert!(bytes[1] < bytes[0] * 5, "{bytes:?}");
}

#[test]
fn an_interrupted_run_says_what_it_has_done() {
    let Some(server) = cluster::start() else { return };
    for n in 0..100 {
        server.put(&format!("kv/app/{n}"), json!(n));
    }
    plan(&server, || delete(&server, "kv/?recurse"));
    let keys = || server.call("GET", "kv/?keys", &[]).map_or(0, |_| length(&server.get("kv/?keys")));
    let mut command = server.desk.line("apply plan.json --yes --rate 2 --format json");
    command.env("CONSUL_HTTP_ADDR", &server.address).env("CONSUL_HTTP_TOKEN", MASTER_TOKEN);
    let child = with_signals(&command, "").stdout(Stdio::piped()).spawn().unwrap();
    wait_for("the first keys", || keys() > 0);
    Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    let output = child.wait_with_output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let done = keys();
    assert_eq!((output.status.code(), length(&report["put_back"])), (Some(130), done));
    assert_eq!(length(&apply(&server)["put_back"]), 100 - done);
}

#[test]
fn an_entry_is_undone_while_the_server_takes_writes() {
    let Some(server) = cluster::start() else { return };
    server.put("kv/precious", json!(1));
    let entries = entries_of(&server, || delete(&server, "kv/precious"));
    let is_done = AtomicBool::new(false);
    let ran = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                server.put("kv/busy", json!("x".repeat(2000)));
                std::thread::sleep(Duration::from_millis(10));
            }
        });
        let ran = run(&server, &format!("undo data {entries} --plan plan.json"));
        is_done.store(true, Ordering::Relaxed);
        ran
    });
    ran.exits(0);
    assert_eq!(column(&apply(&server)["put_back"], "name"), ["precious"]);
}
