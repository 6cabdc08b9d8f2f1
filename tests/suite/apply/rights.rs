//! `apply` with tokens that have few rights, on a real server.

use serde_json::json;

use super::{Secured, cluster};
use crate::support::{
    column,
    consul::{MASTER_TOKEN, is_1_7},
    finish, project,
    state::{State, uuid},
};

const READ_NODES: &str = r#"node_prefix "" { policy = "read" }"#;

impl Secured {
    /// From now on `apply` has a token with just these rules. Returns its secret.
    fn use_rules(&self, rules: &str) -> String {
        let name = format!("rules-{}", self.server.get("acl/policies").as_array().unwrap().len());
        let policy = self.server.put("acl/policy", json!({"Name": name, "Rules": rules}));
        let token = self.server.put("acl/token", json!({"Policies": [{"ID": policy["ID"]}]}));
        let secret = token["SecretID"].as_str().unwrap().to_owned();
        self.server.desk.put("token", &secret);
        secret
    }

    fn plan(&self, selectors: &str) {
        self.server.desk.run(&format!("prune before {selectors} --plan plan.json --force")).exits(0);
    }

    fn instances_of(&self, service: &str) -> usize {
        self.server.get(&format!("catalog/service/{service}")).as_array().unwrap().len()
    }
}

/// The policy that the manual gives as the least for a plan with every kind of thing.
fn documented_rules() -> String {
    let manual = std::fs::read_to_string(project("docs/stale.md")).unwrap();
    let (_, rest) = manual.split_once("```hcl\n").unwrap();
    rest.split_once("```").unwrap().0.into()
}

#[test]
fn writing_the_plans_services_is_enough_for_their_instances() {
    let Some(secured) = Secured::start() else { return };
    secured.load(cluster());
    secured.plan("--service web");
    let write = r#"service "web" { policy = "write" } service "web-proxy" { policy = "write" }"#;
    secured.use_rules(&format!("{READ_NODES} {write}"));
    let report = secured.run("plan.json --yes --rate 5000 --format json").exits(0).json();
    assert_eq!(report["removed"], json!({"instance": 42, "sidecar": 40}));
    assert_eq!([secured.instances_of("web"), secured.instances_of("web-proxy")], [0, 0]);
    assert_eq!(secured.run("plan.json --yes --format json").exits(0).json()["already_gone"], 42);
}

#[test]
fn the_documented_rights_carry_out_a_plan_with_every_kind_of_thing() {
    let Some(secured) = Secured::start() else { return };
    secured.load(cluster());
    secured.server.desk.put("live", "shop/live");
    secured.plan("--live pods=live --live-covers datacenter --session-name cron --kv-prefix tmp/");
    secured.use_rules(&documented_rules().replace("worker-1", "a").replace("old-host", "k-virtual"));
    let report = secured.run("plan.json --yes --rate 5000 --format json").json();
    for (thing, number) in [("sidecar", 40), ("session", 1), ("key", 2), ("token", 40)] {
        assert_eq!(report["removed"][thing], number, "{report}");
    }
    let failed: &[&str] = if is_1_7() { &["node k-virtual"] } else { &[] };
    assert_eq!(column(&report["failed"], "what"), failed);
}

#[test]
fn a_node_stays_if_a_rule_may_hide_one_of_its_services() {
    let Some(secured) = Secured::start() else { return };
    secured.load(State::new().node("ext"));
    secured.plan("--node ext");
    let hidden = json!({"Node": "ext", "SkipNodeUpdate": true, "Service": {"Service": "vault"}});
    secured.server.put("catalog/register", hidden);
    secured.use_rules(
        r#"node_prefix "" { policy = "write" } service_prefix "" { policy = "write" }
           service "vault" { policy = "deny" }"#,
    );
    let report = secured.run("plan.json --yes --format json").exits(2).json();
    assert_eq!(
        (column(&report["failed"], "what"), secured.instances_of("vault")),
        (vec!["node ext".into()], 1)
    );
}

#[test]
fn what_the_token_may_not_read_is_never_gone() {
    let Some(secured) = Secured::start() else { return };
    secured.load(cluster());
    let write_web = r#"service "web" { policy = "write" }"#;
    let cases = [
        ("--instance down/db-1", format!("{READ_NODES} {write_web}"), "instance down/db-1"),
        ("--check a/shop/p1-web", READ_NODES.into(), "check a/shop/p1-web"),
        ("--instance a/p1-web", write_web.into(), "instance a/p1-web"),
        (
            "--instance a/p1-web --instance a/p1-web-proxy",
            format!("{READ_NODES} {write_web}"),
            "instance a/p1-web",
        ),
        ("--node down", write_web.into(), "node down"),
        ("--node down", r#"node_prefix "" { policy = "write" }"#.into(), "node down"),
        ("--session-name cron", READ_NODES.into(), "session \"cron\" on a"),
        ("--kv-prefix tmp/", READ_NODES.into(), "keys under tmp/"),
    ];
    for (selectors, rules, what) in cases {
        secured.plan(selectors);
        secured.use_rules(&rules);
        for flags in ["", "--yes"] {
            let line = format!("plan.json {flags} --allow-other-cluster --format json");
            let report = secured.run(&line).exits(2).json();
            assert_eq!(column(&report["failed"], "what"), [what], "{report}");
            assert_eq!((&report["already_gone"], &report["removed"]), (&json!(0), &json!({})));
        }
    }
    assert_eq!([secured.instances_of("web"), secured.instances_of("db")], [42, 1]);
}

#[test]
fn a_token_that_is_refused_or_may_not_write_is_an_error() {
    let Some(secured) = Secured::start() else { return };
    secured.load(cluster());
    secured.server.desk.put("live", "shop/live");
    secured.plan("--live pods=live");
    secured.server.desk.put("token", uuid(404));
    for flags in ["", "--yes", "--yes --allow-other-cluster"] {
        let ran = secured.run(&format!("plan.json {flags}")).exits(2).says("ACL not found");
        assert_eq!(ran.out, "");
    }

    secured.plan("--instance a/p1-web");
    secured.use_rules(r#"service "web" { policy = "write" }"#);
    secured.run("plan.json --yes").exits(2).says("cannot recognise the cluster");
    let secret = secured.use_rules(&format!(r#"{READ_NODES} service_prefix "" {{ policy = "read" }}"#));
    let ran = secured.run("plan.json --yes").exits(2).says("Permission denied");
    assert!(!ran.out.contains(&secret) && !ran.err.contains(&secret));
    secured.server.desk.put("token", MASTER_TOKEN);
    finish(secured.apply("plan.json").env_remove("CONSUL_CACERT"), None).exits(2).says("certificate");
}
