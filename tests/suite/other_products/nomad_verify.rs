//! `verify` on Nomad's snapshots. The campaign holds these rules against the real program.

use serde_json::{Value as Json, json};

use super::{NOMAD, first, nomad, nomad_archive, set};
use crate::support::{Desk, column, state::State};

fn findings(state: &State, flags: &str, exit_code: i32) -> Json {
    let desk = Desk::new();
    let ran = desk.put("a", nomad_archive(state)).run(&format!("verify a --format json {flags}"));
    ran.exits(exit_code).json()["results"][0]["findings"].clone()
}

#[test]
fn a_field_or_an_identity_that_nomad_refuses_is_an_error_that_names_it() {
    let cases = [
        (1, json!(["Priority"]), json!("high"), "field-invalid", "Priority"),
        (1, json!(["TaskGroups", 0, "Tasks"]), json!([null]), "field-invalid", "TaskGroups.Tasks"),
        (4, json!(["Job", "TaskGroups", 0, "Count"]), json!([]), "field-invalid", "Job.TaskGroups.Count"),
        (0, json!(["NodeResources"]), json!({"": null}), "field-invalid", "NodeResources"),
        (3, json!(["ID"]), json!("x"), "uuid-invalid", "ID"),
        (12, json!(["SecretID"]), json!("canary"), "uuid-invalid", "SecretID"),
        (21, json!(["ServiceName"]), json!(""), "identity-empty", "ServiceName"),
    ];
    for (type_byte, path, value, code, field) in cases {
        let mut state = nomad();
        set(first(&mut state, type_byte), path, value);
        let found = findings(&state, "", 1);
        assert_eq!(column(&found, "code"), [code]);
        let message = found[0]["message"].as_str().unwrap();
        assert!(message.contains(field) && !message.contains("canary"), "{message}");
    }
}

#[test]
fn the_target_decides_which_types_nomad_restores() {
    let desk = Desk::new();
    desk.run(&format!("verify @{NOMAD}.snap --target 1.11.3")).exits(0).says("Nomad 1.11.3");
    let old = column(&findings(&nomad(), "--target 1.8.4", 1), "message");
    assert_eq!(old.len(), 2, "{old:?}");
    assert!(old[0].contains("WrappedRootKeys") && old[1].contains("HostVolume"), "{old:?}");

    let unknown = nomad().add(99, json!({}));
    assert_eq!(column(&findings(&unknown, "", 1), "code"), ["type-unsupported"]);
    assert_eq!(column(&findings(&unknown, "--target 1.11.3+ent", 0), "code"), ["type-unknown"]);
    assert_eq!(column(&findings(&nomad().add(20, json!({})), "", 1), "code"), ["type-unsupported"]);
}

#[test]
fn a_row_that_comes_twice_is_a_warning() {
    let mut state = nomad();
    let job = first(&mut state, 1).clone();
    state.records.push(job);
    assert_eq!(column(&findings(&state, "", 0), "code"), ["duplicate"]);
}
