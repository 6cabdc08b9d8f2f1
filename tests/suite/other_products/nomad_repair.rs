//! `repair` and `redact` on Nomad's snapshots.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use fastrand::Rng;
use serde_json::json;

use super::{
    NOMAD, first, nomad, nomad_archive, nomad_at_rest, nomad_members, nomad_state, servers::Server, set,
};
use crate::support::{
    Desk, column, length,
    state::{State, body, untar},
};

fn read(desk: &Desk, name: &str) -> State {
    nomad_members(&untar(&desk.get(name)))
}

#[test]
fn a_value_in_the_wrong_form_is_converted_without_loss() {
    let (desk, mut state) = (Desk::new(), nomad());
    let priority = body(first(&mut state, 1))["Priority"].to_string();
    set(first(&mut state, 1), json!(["Priority"]), json!(priority));
    desk.put("a", nomad_archive(&state)).run("repair a -o b").exits(0).says("no loss").says("for Nomad");
    assert_eq!(read(&desk, "b").of_type(1), nomad().of_type(1));
}

#[test]
fn a_poison_record_is_emptied_or_dropped_only_with_consent_and_kept_aside() {
    let (desk, mut state) = (Desk::new(), nomad().add(99, json!({})));
    set(first(&mut state, 1), json!(["Datacenters"]), json!(7));
    set(first(&mut state, 3), json!(["ID"]), json!("x"));
    desk.put("a", nomad_archive(&state)).run("repair a -o b").exits(1).says("--allow-loss");
    assert_eq!(desk.files(), ["a"]);

    let report = desk.json("repair a -o b --allow-loss");
    assert_eq!(column(&report["changes"], "code"), ["field-invalid", "uuid-invalid", "type-unsupported"]);
    assert!(report["changes"][0]["what"].as_str().unwrap().ends_with("at Datacenters"));
    assert_eq!(read(&desk, "b").records.len(), 161);
    let aside = String::from_utf8(desk.get("b.dropped.jsonl")).unwrap();
    assert_eq!(aside.lines().count(), 3);
    assert!(aside.contains(r#""type":"Eval""#), "{aside}");

    let report = desk.json(&format!("repair @{NOMAD}.snap --target 1.8.4 --allow-loss -o old"));
    assert_eq!(length(&report["changes"]), 3);
    desk.run("verify old --target 1.8.4").exits(0);
}

#[test]
fn a_salvage_keeps_every_record_that_the_damage_missed_and_makes_up_none() {
    let records = nomad().records;
    let whole = nomad_state(records.clone());
    let mut rng = Rng::with_seed(17);
    // The first place takes the header and the whole table of indexes.
    let starts =
        std::iter::once(0).chain(std::iter::repeat_with(|| rng.usize(..whole.len() - 8000)).take(12));
    for start in starts {
        let (desk, mut damaged, place) = (Desk::new(), whole.clone(), start..start + 8000);
        damaged[place.clone()].fill(0);
        let report = desk.put("a", damaged).json("repair a -o b --allow-loss");
        assert_eq!(length(&report["gaps"]), 1, "{start}");
        let mut offset = 1;
        let mut untouched = records.clone();
        untouched.retain(|record| {
            offset += record.len();
            offset <= place.start || offset - record.len() >= place.end
        });
        // Launches and summaries that were lost are made anew, and reported.
        let mut salvaged = read(&desk, "b").records;
        salvaged.retain(|record| ![6, 7].contains(&record[0]) || records.contains(record));
        assert!(salvaged == untouched, "{start}");
    }
}

#[cfg(unix)]
#[test]
fn nomad_restores_what_is_salvaged_from_a_cut_archive() {
    let Some(server) = Server::nomad(json!({"num_schedulers": 0})) else { return };
    let (desk, archive) = (Desk::new(), nomad_archive(&nomad_at_rest()));
    desk.put("a", &archive[..archive.len() * 2 / 3])
        .run("repair a -o b --allow-loss")
        .exits(0)
        .says("WrappedRootKeys");
    server.call("PUT", "operator/snapshot", &desk.get("b")).unwrap();
    assert_eq!(length(&server.get("jobs?namespace=*")), 12);
    let reconcile = "nomad system reconcile summaries";
    desk.run("repair a -o c --allow-loss").exits(0).says("summary-missing").says(reconcile);
    server.shell(&desk, reconcile).exits(0);
    let mut summaries = nomad().of_type(7).into_iter();
    let agent = summaries.find(|summary| summary["JobID"] == "agent").unwrap();
    assert_eq!(server.get("job/agent/summary")["Summary"], agent["Summary"]);
}

#[test]
fn redact_leaves_no_secret_and_nomad_restores_the_result() {
    let (desk, mut state) = (Desk::new(), nomad_at_rest().add(99, json!({"Name": "canary-unknown-type"})));
    let token = body(first(&mut state, 12))["SecretID"].clone();
    set(first(&mut state, 11), json!(["Description"]), json!(format!("use {token}")));
    let assertion = json!({"PrivateKey": {"PemKey": "canary-pem"}});
    let config = json!({"OIDCClientSecret": "canary-oidc", "OIDCClientAssertion": assertion});
    set(first(&mut state, 26), json!(["Config"]), config);
    let volume = json!({
        "Namespace": "default", "ID": "disk", "PluginID": "csi", "Newer": "canary-new",
        "Secrets": {"a": "canary-csi"}, "MountOptions": {"MountFlags": ["canary-flag"]},
    });
    state = state.add(18, volume);
    let report = desk.put("a", nomad_archive(&state)).json("redact a -o b");
    assert_eq!((&report["dropped"], &report["copies"]), (&json!({"Unknown(99)": 1}), &json!(1)));

    let mut secrets = BTreeSet::from([b"canary-".to_vec(), b"eyJhbGci".to_vec()]);
    for row in [state.of_type(0), state.of_type(12)].concat() {
        secrets.insert(row["SecretID"].as_str().unwrap().into());
    }
    for key in state.of_type(30) {
        let digits =
            key["WrappedKeys"][0]["KeyEncryptionKey"].as_str().unwrap().strip_prefix("hex:").unwrap();
        secrets.insert(hex::decode(digits).unwrap());
    }
    let [before, after] = ["a", "b"].map(|name| untar(&desk.get(name))["state.bin"].clone());
    for secret in secrets {
        assert!(before.contains_str(&secret) && !after.contains_str(&secret), "{}", secret.as_bstr());
    }

    let Some(server) = Server::nomad(json!({"num_schedulers": 0})) else { return };
    server.call("PUT", "operator/snapshot", &desk.get("b")).unwrap();
    let jobs = column(&server.get("jobs"), "ID");
    assert_eq!(jobs.len(), 11);
    for job in jobs {
        server.get(&format!("job/{job}"));
    }
    let variable = column(&server.get("vars"), "Path").remove(0);
    server.call("GET", &format!("var/{variable}"), &[]).unwrap_err();
}

#[test]
fn nomad_leads_again_once_a_periodic_job_s_lost_launch_is_replaced() {
    let Some(server) = Server::nomad(json!({"num_schedulers": 0})) else { return };
    let (mut lacking, mut poisoned) = (nomad(), nomad());
    lacking.records.retain(|record| record[0] != 6);
    set(first(&mut poisoned, 6), json!(["ID"]), json!(""));
    let desk = Desk::new();
    desk.put("lacking", nomad_archive(&lacking)).run("verify lacking").exits(1).says("launch-missing");
    desk.run("repair lacking -o a").exits(0).says("no loss");
    desk.put("poisoned", nomad_archive(&poisoned)).run("repair poisoned --allow-loss -o b").exits(0);
    for repaired in ["a", "b"] {
        server.call("PUT", "operator/snapshot", &desk.get(repaired)).unwrap();
    }
    let refusal = server.call("PUT", "operator/snapshot", &desk.get("lacking")).unwrap_err();
    assert!(refusal.contains("no recorded periodic launch"), "{refusal}");
}

#[test]
fn a_token_s_expiry_is_refused_only_where_nomad_refuses_it() {
    const YEAR: i64 = 31_557_600;
    for (year, restores) in [(1960, false), (2100, true), (20_000, true)] {
        let (desk, mut state) = (Desk::new(), nomad_at_rest());
        // Go's form: a version, the seconds from the year 1, the nanoseconds and the zone.
        let time = format!("hex:01{:016x}00000000ffff", (year - 1) * YEAR);
        set(first(&mut state, 12), json!(["ExpirationTime"]), json!(time));
        assert_eq!(desk.put("a", nomad_archive(&state)).run("verify a").passes(), restores, "{year}");
        let Some(server) = Server::nomad(json!({"num_schedulers": 0})) else { return };
        assert_eq!(server.call("PUT", "operator/snapshot", &desk.get("a")).is_ok(), restores, "{year}");
    }
}
