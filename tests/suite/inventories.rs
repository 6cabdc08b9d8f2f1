//! `--live`: each form of inventory, as people save it, and each guard.

mod absence;
mod clusters;
mod kubectl;
mod leftovers;
mod property;
mod registrars;

use serde_json::{Value as Json, json};

use crate::support::{
    Desk, outside_sample,
    state::{State, uuid, with},
};

/// Every check passes but that of `sick`, so only an inventory can find the dead.
fn pods() -> State {
    let state = ["run", "done", "gone"]
        .into_iter()
        .fold(State::new().agent("n", "passing", 1), |state, pod| state.pod("n", "shop", pod, "passing", 50));
    state
        .pod("n", "shop", "sick", "critical", 60)
        .pod("n", "other", "far", "passing", 50)
        .login("shop/gone", 100, 48)
        .login("shop/run", 101, 48)
        .login("other/old", 102, 48)
}

/// For a list that has everything in the namespaces that it shows, unless the flags say more.
fn whole(flags: &str) -> String {
    if flags.contains("--live-covers") { flags.into() } else { format!("{flags} --live-covers namespaces") }
}

/// The IDs of the instances that a [`whole`] list shows to be dead.
#[track_caller]
fn dead(state: &State, inventory: impl AsRef<[u8]>, flags: &str) -> String {
    dead_with(state, inventory, &whole(flags))
}

#[track_caller]
fn dead_with(state: &State, inventory: impl AsRef<[u8]>, flags: &str) -> String {
    let report =
        Desk::new().put("a", state.archive()).put("live", inventory).json(&format!("stale a {flags}"));
    let dead =
        report["instances"].as_array().unwrap().iter().filter(|instance| instance["verdict"] == "dead");
    dead.map(|instance| instance["id"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

fn pod(name: &str, phase: &str) -> Json {
    let metadata = json!({"name": name, "namespace": "shop", "uid": format!("uid-of-{name}")});
    json!({"kind": "Pod", "metadata": metadata, "status": {"phase": phase}})
}

fn pod_list(items: Vec<Json>) -> Json {
    json!({"apiVersion": "v1", "kind": "List", "metadata": {"resourceVersion": ""}, "items": items})
}

const TABLE: &str = "\
NAMESPACE   NAME   READY   STATUS             RESTARTS        AGE
shop        run    1/1     Running            2 (3m52s ago)   5d
shop        done   0/1     Succeeded          0               5d
shop        sick   0/1     CrashLoopBackOff   9 (1m ago)      5d
";

const WIDE_TABLE: &str = "\
NAME   READY   STATUS    RESTARTS        AGE   IP         NODE   NOMINATED NODE   READINESS GATES
run    1/1     Running   2 (3m52s ago)   5d    10.0.0.1   n      <none>           <none>
done   0/2     Failed    0               5d    <none>     n      <none>           <none>
sick   0/1     Error     0               5d    <none>     n      <none>           <none>
";

const MEMBERS: &str = "\
Node  Address         Status  Type    Build  Protocol  DC   Segment
A     127.0.0.1:8301  alive   server  1.7.3  2         dc1  <all>
b     127.0.0.2:8301  left    client  1.7.3  2         dc1  <default>
c     127.0.0.3:8301  alive   client  1.7.3  2         dc1  <default>
";

/// As it is, as PowerShell saves it, and as it is pasted from a terminal.
fn as_people_save(text: &str) -> [Vec<u8>; 3] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let pasted = format!(
        "\u{feff}[me@box ~]$ list it\nWarning: version difference\nLive pods\n\
         # today\n\n  {}  \n\nme@box:~$ \n",
        text.replace('\n', " \n\n")
    );
    [text.into(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect(), pasted.into()]
}

#[test]
fn every_form_of_a_pod_list_finds_the_same_dead() {
    let list = pod_list(vec![pod("run", "Running"), pod("done", "Succeeded"), pod("sick", "Pending")]);
    let forms = [
        (list.to_string(), "--live live"),
        (format!("{list:#}"), "--live PODS=live"),
        (list["items"].to_string(), "--live live"),
        (
            list.to_string().replacen("\"Pod\"", "\" pod\"", 1).replacen("\"run\"", "\"run \"", 1),
            "--live live",
        ),
        (TABLE.into(), "--live live"),
        (
            TABLE.replace("NAMESPACE", "\x1b[1mNAMESPACE").replace("run ", "\x1b[36mrun\x1b[0m "),
            "--live live",
        ),
        (TABLE.split_once('\n').unwrap().1.into(), "--live live"),
        (WIDE_TABLE.into(), "--live live --live-namespace shop"),
        ("shop/run\nshop/sick".into(), "--live pods=live"),
        ("pod/run\nsick\n".into(), "--live pods=live --live-namespace shop"),
    ];
    for (text, flags) in forms {
        for saved in as_people_save(&text) {
            assert_eq!(
                dead(&pods(), &saved, flags),
                "done-web gone-web",
                "{}",
                String::from_utf8_lossy(&saved)
            );
        }
    }
    Desk::new()
        .put("a", pods().archive())
        .pipe(TABLE, &whole("stale a --live -"))
        .exits(0)
        .says("2 instances and 1 login token are dead");
}

#[test]
fn an_inventory_judges_its_own_namespaces_and_beats_health() {
    assert_eq!(dead(&pods(), TABLE, "--live live --live-covers cluster"), "done-web gone-web far-web");
    let state = pods()
        .pod("n", "other", "failing", "critical", 50)
        .service("n", "db-1", json!({}))
        .check("n", "db", "db-1", "critical", 50);
    assert_eq!(dead(&state, TABLE, "--live live"), "done-web gone-web");
    assert_eq!(
        dead(&state, TABLE, "--live live --deregistered-before 24h"),
        "done-web gone-web failing-web db-1"
    );
    // A live pod keeps its failed node.
    let state = State::new()
        .agent("up", "passing", 1)
        .agent("n", "critical", 5)
        .pod("n", "shop", "run", "critical", 5)
        .pod("n", "other", "far", "passing", 5);
    let desk = Desk::new();
    desk.put("a", state.archive())
        .put("live", TABLE)
        .run("prune a --live live --before-index 100 -o b")
        .exits(0);
    assert_eq!(State::read(desk.path("b")).members_of_catalog(), "up n n/run-web");
}

#[test]
fn a_reused_name_is_another_pod_and_a_dead_one_must_be_old() {
    let mut reborn = pod("run", "Running");
    reborn["metadata"]["uid"] = json!("new");
    let finished = |name: &str, at: &str| {
        let mut pod = pod(name, "Failed");
        pod["status"]["containerStatuses"] = json!([{"state": {"terminated": {"finishedAt": at}}}]);
        pod
    };
    let list = pod_list(vec![
        reborn,
        finished("done", "2026-12-24T23:00:00Z"),
        finished("late", "2026-12-20T00:00:00Z"),
        pod("sick", "Running"),
    ])
    .to_string();
    let state = pods().pod("n", "shop", "late", "passing", 900).pod("n", "shop", "new", "passing", 900);
    assert_eq!(dead(&state, &list, "--live live"), "run-web done-web gone-web late-web new-web");
    assert_eq!(dead(&state, &list, "--live live --deregistered-before 24h"), "run-web gone-web late-web");
}

fn task(n: u64) -> String {
    format!("_nomad-task-{}-web-web-http", uuid(n))
}

/// Nomad's and Marathon's services on `a`, and a database on each other node.
fn schedulers() -> State {
    let mut state = State::new().agent("a", "passing", 1);
    for n in 1..=4 {
        state = state.service("a", &task(n), json!({"Service": "job"}));
    }
    state = state.service("a", "_nomad-client-x", json!({"Service": "nomad-client"}));
    for n in 1..=4 {
        let tags = json!(["marathon", format!("marathon-task:app.{n}")]);
        state = state.service("a", &format!("app-{n}"), json!({"Tags": tags}));
    }
    state
        .agent("b", "passing", 1)
        .service("b", "db-b", json!({}))
        .agent("c", "critical", 1)
        .service("c", "db-c", json!({}))
        .service("external", "db-x", json!({}))
}

#[test]
fn nomad_marathon_members_and_plain_lists() {
    let state = schedulers();
    let alloc = |n: u64, client: &str| {
        let status = json!({"DesiredStatus": "run", "ClientStatus": client, "TaskStates": null});
        with(json!({"ID": uuid(n), "Name": "job.web[0]", "Namespace": "default"}), status)
    };
    let allocs = json!([alloc(1, "running"), alloc(2, "complete"), alloc(3, "unknown")]).to_string();
    let tasks = json!([
        {"id": "app.1", "appId": "/app", "state": "TASK_RUNNING"},
        {"id": "app.2", "state": "TASK_KILLED"},
        {"id": "app.3", "state": "TASK_UNREACHABLE"},
    ]);
    let member = |name: &str, status: u64| json!({"Name": name, "Addr": "127.0.0.1", "Status": status});
    let of_nomad = format!("{} {}", task(2), task(4));
    let cases = [
        (allocs, "live", &*of_nomad),
        (format!("{}\n{}\n", uuid(1), uuid(3).to_uppercase()), "allocs=live", &of_nomad),
        (json!({"tasks": tasks}).to_string(), "live", "app-2 app-4"),
        (
            json!({"apps": [{"id": "/app", "instances": 2, "tasks": tasks}]}).to_string(),
            "live",
            "app-2 app-4",
        ),
        ("app.1\napp.3\n".into(), "tasks=live", "app-2 app-4"),
        (MEMBERS.into(), "live --before-index 9", "db-b"),
        (json!([member("a", 1), member("b", 4), member("c", 2)]).to_string(), "live", "db-b"),
        ("a\nc\n".into(), "nodes=live", "db-b"),
        ("job\nnomad-client\nApp\n".into(), "services=live", "db-b db-c db-x"),
    ];
    for (inventory, flags, expected) in cases {
        assert_eq!(dead(&state, &inventory, &format!("--live {flags}")), expected, "{inventory}");
    }
}

#[test]
fn an_inventory_that_cannot_be_trusted_is_refused() {
    let mut page = pod_list(vec![pod("run", "Running")]);
    page["metadata"]["continue"] = json!("token");
    let whole = pod_list(vec![pod("run", "Running")]).to_string();
    let cases = [
        (String::new(), "pods=", "is empty"),
        ("No resources found\n".into(), "", "is empty"),
        (pod_list(vec![]).to_string(), "", "is empty"),
        (page.to_string(), "", "one page of several"),
        ("HTTP/1.1 200 OK\nX-Nomad-NextToken: abc\n\n[]".into(), "", "one page of several"),
        ("NAME READY STATUS RESTARTS AGE\nrun 1/1 Running 0 5d\n".into(), "", "--live-namespace"),
        ("run\n".into(), "pods=", "--live-namespace"),
        (whole.replace("\"Pod\"", "\"Pod.\""), "", "none that Kubernetes has"),
        (whole.replace("\"run\"", "\"<b>run</b>\""), "", "no pod's namespace and name"),
        ("shop/stranger\n".into(), "pods=", "another cluster"),
        ("shop/run\n".into(), "", "KIND=FILE"),
        ("shop/run\nshop/done, shop/sick\n".into(), "pods=", "line 2"),
        (whole[..whole.len() - 30].into(), "", "cut short"),
        (pod("run", "Running").to_string(), "", "no list of pods"),
        (format!("{TABLE}Error from server (Timeout): try again\n"), "", "may be incomplete"),
        (TABLE.into(), "nodes=", "where nodes were expected"),
        ("1a2b3c4d\n".into(), "allocs=", "whole allocation ID"),
        (
            json!({"apps": [{"id": "/a", "instances": 1, "tasksRunning": 1}]}).to_string(),
            "",
            "embed=apps.tasks",
        ),
    ];
    let desk = Desk::new();
    desk.put("a", pods().archive());
    for (inventory, kind, why) in cases {
        for command in ["stale", "prune"] {
            desk.put("live", &inventory).run(&format!("{command} a --live {kind}live")).exits(2).says(why);
        }
    }
    assert_eq!(desk.files(), ["a", "live"]);
}

#[test]
fn an_inventory_that_looks_older_is_warned_of() {
    let mut old = pod("run", "Running");
    old["metadata"]["creationTimestamp"] = json!("2026-01-01T00:00:00Z");
    let desk = Desk::new();
    desk.put("a", pods().archive())
        .pipe(pod_list(vec![old]).to_string(), "stale a --live -")
        .exits(0)
        .says("looks older than the snapshot");
    desk.put("a", pods().pod("n", "shop", "new", "passing", 900).archive())
        .pipe(TABLE, &whole("stale a --live -"))
        .exits(0)
        .says("lacks the latest registration");
}

#[test]
#[ignore = "slow, so left to CI"]
fn the_large_sample_prunes_to_its_live_pods_and_their_tokens() {
    let Some(folder) = outside_sample("churn") else { return };
    let desk = Desk::new();
    let counts = || [0, 17].map(|kind| State::read(desk.path("out")).of_type(kind).len());
    let prune = format!("prune '{folder}/seed-scale.snap' --live 'pods={folder}/live-pods.txt' -o out");
    let ran = desk.run(&prune).exits(0);
    assert!(counts()[0] == 453 && counts()[1] > 82);
    let wider = ran
        .out
        .lines()
        .find(|line| line.starts_with("  snaptool") && line.contains("--live-covers"))
        .unwrap();
    desk.run(wider.trim().strip_prefix("snaptool ").unwrap()).exits(0);
    assert_eq!(counts(), [453, 82]);
}
