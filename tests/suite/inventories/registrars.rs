//! The registrations of mesos-consul, marathon-consul and registrator.

use serde_json::json;

use super::{as_people_save, dead};
use crate::support::{Desk, state::State};

#[test]
fn a_mesos_registration_is_matched_by_host_and_port() {
    let report =
        Desk::new().json(&super::whole("stale @cases/mesos-tasks.snap --live @cases/mesos-tasks.json"));
    assert_eq!((&report["dead"], &report["alive"]), (&json!(1), &json!(1)));
    let instances = report["instances"].as_array().unwrap();
    assert_eq!(
        instances.iter().find(|row| row["verdict"] == "dead").unwrap()["id"],
        "mesos-consul:127.1.0.2:billing:127.1.0.2:31999"
    );

    let registrations = [
        ("m1", "10.0.0.1:web:31000", "web"),
        ("m1", "10.0.0.1:web:31999", "web"),
        ("m1", "10.0.0.1:web:192.168.0.7:80", "web"),
        ("m1", "10.0.0.1:spark:10.0.0.1:31500", "spark"),
        ("m1", "10.0.0.1-worker:10.0.0.1", "worker"),
        ("m1", "mesos:10.0.0.1:5050", "mesos"),
        ("m2", "10.0.0.2:web:31000", "web"),
    ];
    let mut state = State::new();
    for (node, id, service) in registrations {
        let address = if id.contains("192.168") { "192.168.0.7" } else { "" };
        state = state.service(
            node,
            &format!("mesos-consul:{id}"),
            json!({"Service": service, "Address": address}),
        );
    }
    for host in ["10.0.0.1", "m1", "M1.example.com"] {
        let tasks = json!({"tasks": [
            {"id": "web.1", "host": host, "ports": [31000]},
            {"id": "web.2", "host": host, "ports": [], "ipAddresses": [{"ipAddress": "192.168.0.7"}]},
        ]});
        assert_eq!(dead(&state, tasks.to_string(), "--live live"), "mesos-consul:10.0.0.1:web:31999");
    }
}

#[test]
fn another_marathon_on_the_same_hosts_is_not_covered() {
    let mut state = State::new();
    for (task, marathon) in [("web.1", "marathon"), ("web.2", "marathon"), ("web.3", "team-b")] {
        let tags = json!([marathon, "http", format!("marathon-task:{task}")]);
        state = state.service("m1", task, json!({"Service": "web", "Tags": tags}));
    }
    assert_eq!(dead(&state, "web.1", "--live tasks=live"), "web.2");
    assert_eq!(dead(&state, "web.1", "--live tasks=live --live-covers cluster"), "web.2 web.3");
}

fn containers() -> State {
    let ids =
        ["h1:web:80", "h1:web:53:udp", "h1:old:80", "h1:stopped:80", "0123456789ab:lost:80", "vault:h1:8200"];
    let state = ids.iter().fold(State::new(), |state, id| state.service("h1", id, json!({"Service": "app"})));
    state.service("h1", "h2:far:80", json!({"Service": "app"}))
}

const DOCKER_TABLE: &str = r#"CONTAINER ID  IMAGE  COMMAND  CREATED  STATUS  PORTS  NAMES
4c01db0b339c  nginx  "sh -c 'Exited (1) # …"  2 days ago  Up 2 days (unhealthy)  80/tcp  proxy/web,web
d7886598dbe2  redis  "redis-server"           3 days ago  Exited (0) 2 days ago          stopped
"#;

#[test]
fn every_form_of_docker_ps_judges_its_own_host() {
    let lines = [
        json!({"ID": "4c01db0b339c", "Names": "web", "State": "running", "Status": "Up 2 days"}),
        json!({"ID": "d7886598dbe2", "Names": "stopped", "State": "exited", "Status": "Exited (0) 2s ago"}),
    ];
    let forms = [
        DOCKER_TABLE.into(),
        "NAMES     STATUS\nweb       Up 2 days\nstopped   Exited (137) 2 days ago\n".into(),
        format!("{}\n{}\n", lines[0], lines[1]),
        json!([{"Id": "4c01", "Names": ["/web"], "State": "paused"}]).to_string(),
        "web\n".into(),
    ];
    for text in forms {
        for saved in as_people_save(&text) {
            let found = dead(&containers(), saved, "--live containers@h1.example.com=live");
            assert_eq!(found, "h1:old:80 h1:stopped:80 0123456789ab:lost:80", "{text}");
        }
    }
    let desk = Desk::new();
    desk.put("a", containers().archive()).put("live", DOCKER_TABLE);
    desk.run("stale a --live live").exits(2).says("containers@HOST=FILE");
    desk.run("stale a --live containers@h9=live").exits(2).says("host h9");
}

#[test]
fn an_inventory_says_which_registrar_it_cannot_judge() {
    let desk = Desk::new();
    let ecs = json!({"Meta": {"source": "consul-ecs", "task-id": "abc"}});
    desk.put("a", containers().service("ecs", "cart-abc", ecs).archive())
        .put("pods", "shop/web")
        .put("ids", "web.1");
    let cases = [
        ("a --live pods=pods", "registrator"),
        ("a --live pods=pods", "consul-ecs"),
        ("@cases/mesos-tasks.snap --live tasks=ids", "hosts and ports"),
    ];
    for (arguments, what) in cases {
        let ran = desk.run(&format!("stale {arguments}")).exits(2).says("can't judge").says(what);
        assert!(!ran.err.contains("another cluster"), "{}", ran.err);
    }
    desk.put("a", containers().pod("h1", "shop", "web", "passing", 5).archive());
    desk.run("stale a --live pods=pods").exits(0).says("No inventory can judge 6 instances of registrator");
}
