//! A repaired file gives a real server a working CA, and lets nothing through that the original denied.

use serde_json::json;

use crate::support::{
    Desk,
    consul::{Consul, MASTER_TOKEN, wait_for},
    sample,
};

fn mesh_server(default_policy: &str) -> Option<Consul> {
    let tokens = json!({"master": MASTER_TOKEN, "agent": MASTER_TOKEN});
    let acl = json!({"enabled": true, "default_policy": default_policy, "tokens": tokens});
    let server = Consul::start_with(
        Desk::new(),
        json!({"primary_datacenter": "dc1", "acl": acl, "connect": {"enabled": true}}),
    )?;
    wait_for("the CA", || server.call("GET", "connect/ca/configuration", &[]).is_ok());
    Some(server)
}

/// The connections that a real server of a version that can read `file` has denied with it, as
/// source and destination.
fn denied_by_original(file: &str, default_policy: &str) -> Vec<(String, String)> {
    let table = std::fs::read_to_string(sample("denied.tsv")).unwrap();
    let mut denied = Vec::new();
    for line in table.lines() {
        let [name, _, policy, destination, sources] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}");
        };
        if (name, policy) == (file, default_policy) {
            denied.extend(sources.split(',').map(|source| (source.into(), destination.into())));
        }
    }
    denied
}

fn assert_mesh_works_and_stays_shut(file: &str) {
    for default_policy in ["allow", "deny"] {
        let Some(server) = mesh_server(default_policy) else { return };
        let desk = &server.desk;
        let line = format!("repair @{file} --target {} --allow-loss -o out", server.version());
        desk.run(&line).exits(0);
        server.restore(&desk.get("out"));
        wait_for("a leaf certificate", || {
            let leaf = server.call("GET", "agent/connect/ca/leaf/web", &[]).unwrap_or_default();
            String::from_utf8_lossy(&leaf).contains("BEGIN CERTIFICATE")
        });
        let denied = denied_by_original(file, default_policy);
        assert_eq!(denied.is_empty(), file.starts_with("v0.9.3"), "{file} has no recorded denial");
        for (source, destination) in denied {
            let answer =
                server.get(&format!("connect/intentions/check?source={source}&destination={destination}"));
            assert_eq!(
                answer["Allowed"], false,
                "{file}, default {default_policy}: {source} to {destination}"
            );
        }
    }
}

#[test]
#[ignore = "slow, so left to CI"]
fn older_samples_sign_and_stay_shut_once_repaired_for_the_real_server() {
    for file in ["v0.9.3/rich.snap", "v1.7.3/rich.snap", "v1.10.12/rich.snap", "v1.12.0/rich.snap"] {
        assert_mesh_works_and_stays_shut(file);
    }
}

#[test]
#[ignore = "slow, so left to CI"]
fn peered_samples_sign_and_stay_shut_once_repaired_for_the_real_server() {
    for file in ["v1.13.9/rich.snap", "v1.14.11/rich.snap", "cases/peer-intention.snap"] {
        assert_mesh_works_and_stays_shut(file);
    }
}
