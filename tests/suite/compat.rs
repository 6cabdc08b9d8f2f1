//! `inspect --compat` against what Consul printed.

use crate::support::{Desk, outside_sample, sample, state::State};

#[track_caller]
fn same(flags: &str, snapshot: &str, expected: &str) {
    let ran = Desk::new().run(&format!("inspect --compat {flags} '{snapshot}'")).exits(0);
    assert!(ran.bytes == std::fs::read(expected).unwrap(), "{expected} differs from:\n{}", ran.out);
}

#[test]
fn equals_consul_on_every_sample() {
    let forms = [
        ("", "inspect.txt"),
        ("-format=json", "inspect.json"),
        ("-kvdetails", "kvdetails.txt"),
        ("--kvdetails --format json", "kvdetails.json"),
        ("-kvdetails=true -kvdepth 3 -kvfilter app/ -format pretty", "kvdetails-depth3-filter-app.txt"),
        ("--kvdetails -kvdepth=3 --kvfilter=app/", "kvdetails-depth3-filter-app.txt"),
        ("-kvdetails=false -kvdepth 3", "inspect.txt"),
    ];
    for version in ["v0.9.3", "v1.7.3", "v1.10.12"] {
        for (flags, expected) in forms {
            let stem = sample(&format!("{version}/rich"));
            same(flags, &format!("{stem}.snap"), &format!("{stem}.{expected}"));
        }
    }
    for (flags, expected) in &forms[..3] {
        same(flags, &sample("v1.22.0/rich.snap"), &sample(&format!("v1.22.0/rich.{expected}")));
    }
    for pair in
        ["v1.7.3/cascade/before", "v1.7.3/cascade/after", "v1.10.12/cascade/before", "v1.10.12/cascade/after"]
    {
        same("-format json", &sample(&format!("{pair}.snap")), &sample(&format!("{pair}.inspect.json")));
    }
    let vault = sample("vault/vault-on-consul-1.10.12");
    same("-kvdetails -kvdepth 3", &format!("{vault}.snap"), &format!("{vault}.inspect.txt"));
    same("--target 1.7.3", &sample("v1.7.3/rich.snap"), &sample("v1.7.3/rich.inspect-by-1.7.3.txt"));
}

#[test]
fn equals_consul_on_upstream_s_samples_and_the_large_one() {
    let Some(samples) = outside_sample("") else { return };
    let upstream = format!("{samples}/consul/upstream/inspect");
    same("", &format!("{upstream}/backup.snap"), &format!("{upstream}/TestSnapshotInspectCommand.golden"));
    same(
        "",
        &format!("{upstream}/raw/state.bin"),
        &format!("{upstream}/TestSnapshotInspectCommandRaw.golden"),
    );
    same(
        "",
        &format!("{samples}/churn/seed-scale.snap"),
        &format!("{samples}/churn/seed-scale.inspect-1.10.12.txt"),
    );
}

#[test]
fn json_escapes_as_go_does() {
    let desk = Desk::new();
    desk.put("a.snap", State::new().add(2, serde_json::json!({"Key": "<a>&é"})).archive());
    desk.run("inspect --compat -kvdetails -format json a.snap")
        .exits(0)
        .says(r#""Name": "\u003ca\u003e\u0026é""#);
}
