//! The secrets that a real Nomad writes to its log and its state.

use serde_json::{Value as Json, json};

use super::servers::Server;
use crate::support::{consul::wait_for, state::with};

#[test]
fn no_secret_of_a_token_or_a_tag_is_printed_or_kept() {
    let Some(mut server) = Server::nomad(json!({})) else { return };
    let service = json!({"Name": "web", "Provider": "nomad", "Tags": ["a.basicauth.users=ann:hunter2"]});
    let task = json!({"Name": "web", "Driver": "exec", "Config": {"command": "x"}, "Services": [service]});
    server.put("jobs", json!({"Job": {"ID": "web", "TaskGroups": [{"Name": "web", "Tasks": [task]}]}}));
    server.desk.put("saved", server.call("GET", "operator/snapshot", &[]).unwrap());
    server.kill();
    let config: Json = serde_json::from_slice(&server.desk.get("config.json")).unwrap();
    server.desk.put("config.json", with(config, json!({"acl": {"enabled": true}})).to_string());
    server.restart();
    let mut token = Json::Null;
    wait_for("ACLs to be bootstrapped", || {
        let answer = server.call("POST", "acl/bootstrap", &[]);
        answer.map(|body| token = serde_json::from_slice(&body).unwrap()).is_ok()
    });
    let secret = token["SecretID"].as_str().unwrap();
    let request = format!("curl -sf -X POST -H 'X-Nomad-Token: {secret}' $NOMAD_ADDR/v1/acl/token/onetime");
    let one_time = server.shell(&server.desk, &request).exits(0).json();
    server.kill();

    let desk = &server.desk;
    let [masked, shown] =
        ["", "--show-secrets"].map(|flag| desk.run(&format!("log data --entries {flag}")).out);
    for secret in [one_time["OneTimeToken"]["OneTimeSecretID"].as_str().unwrap(), secret, "hunter2"] {
        assert!(shown.contains(secret) && !masked.contains(secret), "{secret}");
    }
    assert!(!desk.run("decode saved").exits(0).out.contains("hunter2"));
    desk.run("redact saved -o copy").exits(0);
    let copy = desk.run("decode copy --show-secrets").exits(0).says("a.basicauth.users=");
    assert!(!copy.out.contains("hunter2"));
}
