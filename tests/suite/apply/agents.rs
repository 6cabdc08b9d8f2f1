//! `apply` for what a real client agent holds.

use std::process::{Command, Stdio};

use serde_json::{Value as Json, json};

use crate::support::{
    Desk, Ran, column,
    consul::{Consul, MASTER_TOKEN, wait_for},
    finish,
    state::{State, uuid},
};

struct Cluster {
    server: Consul,
    client: Consul,
}

/// The tokens of these pods have the accessors `uuid(100)` and `uuid(101)`.
const PODS: [&str; 2] = ["live", "dead"];

impl Cluster {
    /// Each pod has a login token, with which it has registered itself at the agent `worker`.
    fn start() -> Option<Self> {
        let tokens = json!({"master": MASTER_TOKEN, "agent": MASTER_TOKEN});
        let acl = json!({"enabled": true, "default_policy": "deny", "tokens": tokens});
        let config = json!({"primary_datacenter": "dc1", "acl": acl});
        let server = Consul::start_with(Desk::new(), config.clone())?;
        let mut state = server.save().add(27, json!({"Name": "k8s", "Type": "kubernetes"}));
        for (index, pod) in (100..).zip(PODS) {
            let description = format!("token created via login: {}", json!({"pod": format!("shop/{pod}")}));
            let identities = json!([{"ServiceName": "web"}]);
            let login =
                json!({"AuthMethod": "k8s", "Description": description, "ServiceIdentities": identities});
            state = state.token(index, 48, login);
        }
        server.restore(&State::taken(state, 1000, 0).archive());
        let client = Consul::start_client(&server, "worker", config)?;
        let cluster = Self { server, client };
        for (index, pod) in (100..).zip(PODS) {
            let meta = json!({"pod-name": pod, "k8s-namespace": "shop"});
            let service = json!({"ID": format!("{pod}-web"), "Name": "web", "Meta": meta});
            let path = format!("agent/service/register?token={}", uuid(index + (1 << 20)));
            wait_for("the agent to know the token", || {
                cluster.client.call("PUT", &path, service.to_string().as_bytes()).is_ok()
            });
        }
        wait_for("the agent to sync", || cluster.instances("web").len() == PODS.len());
        Some(cluster)
    }

    fn instances(&self, service: &str) -> Vec<String> {
        column(&self.server.get(&format!("catalog/service/{service}")), "ServiceID")
    }

    fn has_token(&self, index: u64) -> bool {
        self.server.call("GET", &format!("acl/token/{}", uuid(index)), &[]).is_ok()
    }

    fn plan(&self, selectors: &str) {
        let desk = &self.server.desk;
        desk.put("before", self.server.save().archive()).put("live", "shop/live");
        desk.run(&format!("prune before {selectors} --plan plan.json --force")).exits(0);
    }

    fn apply(&self, flags: &str) -> Ran {
        let mut command = self.server.desk.line(&format!("apply plan.json {flags}"));
        command.env("CONSUL_HTTP_ADDR", &self.server.address).env("CONSUL_HTTP_TOKEN", MASTER_TOKEN);
        finish(&mut command, None)
    }

    /// A run that leaves something undone.
    #[track_caller]
    fn apply_in_part(&self, flags: &str) -> Ran {
        self.apply(flags).exits(1)
    }

    /// Runs a shell as if on the client's host.
    fn shell(&self, arguments: &[&str]) -> Ran {
        let path = self.server.search_path();
        let mut shell = Command::new("sh");
        shell.args(arguments).current_dir(self.server.desk.path("")).env_clear().env("PATH", path);
        shell.env("CONSUL_HTTP_ADDR", &self.client.address).env("CONSUL_HTTP_TOKEN", MASTER_TOKEN);
        finish(shell.stdout(Stdio::piped()).stderr(Stdio::piped()), None)
    }
}

fn calls(report: &Json) -> Vec<&str> {
    let calls = report["agent_calls"]["worker (127.0.0.1)"].as_array().unwrap();
    calls.iter().map(|call| call.as_str().unwrap()).collect()
}

#[test]
fn a_token_stays_and_the_calls_are_repeated_until_the_agent_has_let_go() {
    let Some(cluster) = Cluster::start() else { return };
    cluster.plan("--live pods=live --live-covers namespaces");
    assert!(cluster.apply_in_part("").out.starts_with("First make these calls"));
    for _ in 0..2 {
        let report = cluster.apply_in_part("--yes --agent-script calls.sh --force --format json").json();
        assert_eq!(calls(&report), ["consul services deregister -id dead-web"]);
        assert_eq!(
            column(&report["skipped"], "what"),
            ["instance worker/dead-web", &format!("token {}", uuid(101))]
        );
        assert!(cluster.has_token(101));
    }

    cluster.shell(&["calls.sh", "another-host"]).exits(2).says("no calls for this host");
    assert_eq!(cluster.instances("web"), ["dead-web", "live-web"]);
    cluster.shell(&["calls.sh", "worker"]).exits(0);
    wait_for("the agent to deregister it", || cluster.instances("web") == ["live-web"]);

    let report = cluster.apply("--yes --format json").exits(0).json();
    assert_eq!((&report["removed"], &report["agent_calls"]), (&json!({"token": 1}), &json!({})));
    assert_eq!([cluster.has_token(100), cluster.has_token(101)], [true, false]);
    assert!(!cluster.client.log().contains("ACL not found"), "{}", cluster.client.log());
}

#[test]
fn a_token_stays_for_an_instance_that_the_plan_does_not_name() {
    let Some(cluster) = Cluster::start() else { return };
    cluster.plan("--live pods=live --live-covers namespaces");
    let desk = &cluster.server.desk;
    let whole = desk.get("plan.json");
    let mut plan: Json = serde_json::from_slice(&whole).unwrap();
    plan["actions"].as_array_mut().unwrap().retain(|action| action["remove"] == "token");
    desk.put("plan.json", plan.to_string());
    cluster.apply_in_part("--yes").says("a live agent holds an instance of its pod");
    assert!(cluster.has_token(101));

    desk.put("plan.json", whole);
    let report = cluster.apply("--yes --agent-calls-done --format json").exits(0).json();
    assert_eq!(report["removed"], json!({"instance": 1, "token": 1}));
}

#[test]
fn a_live_agent_that_a_list_of_members_lacked_is_not_told_to_leave() {
    let Some(cluster) = Cluster::start() else { return };
    let server = cluster.server.get("agent/self")["Config"]["NodeName"].clone();
    cluster.server.desk.put("members", server.as_str().unwrap());
    cluster.plan("--live nodes=members --live-covers namespaces");
    let report = cluster.apply_in_part("--yes --format json").says("its agent is alive").json();
    assert_eq!((&report["removed"], &report["agent_calls"]), (&json!({}), &json!({})));
    assert_eq!(cluster.instances("web"), ["dead-web", "live-web"]);
}

#[test]
#[ignore = "slow, so left to CI"]
fn every_kind_of_call_works_as_printed_and_from_the_script() {
    let Some(cluster) = Cluster::start() else { return };
    let ids = [format!("_nomad-task-{}-web-web-http", uuid(1)), "it's $(touch odd); `touch odd`".into()];
    let register = || {
        for id in &ids {
            cluster.client.put("agent/service/register", json!({"ID": id, "Name": "job"}));
        }
        cluster.client.put("agent/check/register", json!({"Name": "disk $x", "TTL": "1h"}));
    };
    let checks = || cluster.server.get("health/node/worker").as_array().unwrap().len();
    let has_synced = || cluster.instances("job").len() == 2 && checks() == 2;
    let has_let_go = || cluster.instances("job").is_empty() && checks() == 1;
    for uses_script in [false, true] {
        register();
        wait_for("the agent to sync", has_synced);
        cluster.plan("--service job --check 'worker/disk $x'");
        cluster.apply_in_part("--agent-script calls.sh --force").says("may need a restart");
        if uses_script {
            cluster.shell(&["calls.sh", "worker"]).exits(0).says("restart its client");
        } else {
            for call in calls(&cluster.apply("--format json").json()) {
                cluster.shell(&["-c", call]).exits(0);
            }
        }
        wait_for("the agent to let go", has_let_go);
    }
    assert!(!cluster.server.desk.path("odd").exists());

    wait_for("the agent to sync its node", || {
        cluster.server.get("catalog/node/worker")["Node"]["TaggedAddresses"].get("lan").is_some()
    });
    cluster.plan("--node worker");
    assert_eq!(calls(&cluster.apply("--yes --format json").json()), ["consul leave"]);
    cluster.shell(&["-c", "consul leave"]).exits(0);
    wait_for("the node to go", || cluster.instances("web").is_empty());
    cluster.apply("--yes").exits(0).says("Already gone: 1");
}
