//! Nomad's and Vault's snapshots.

mod advice;
mod campaign;
#[cfg(target_os = "linux")]
mod nomad_bench;
mod nomad_doctor;
mod nomad_prune;
mod nomad_repair;
mod nomad_secrets;
mod nomad_verify;
mod nomad_versions;
pub mod servers;
mod vault;
mod vault_leases;

use std::{
    collections::BTreeMap,
    fs,
    path::Path,
    process::{Command, Stdio},
};

use serde_json::{Value as Json, json};

use crate::{
    support::{
        Desk, column, finish,
        programs::program,
        sample,
        state::{State, body, gzip, members, split_records, tar, untar, with},
    },
    verify::change::change_record,
};

const NOMAD: &str = "nomad/nomad-1.11.3";
const VAULT: &str = "vault/vault-1.21.4";

fn nomad() -> State {
    let members = untar(&fs::read(sample(&format!("{NOMAD}.snap"))).unwrap());
    nomad_members(&members)
}

/// Nomad's sample for a real server, which would otherwise launch its periodic job as soon as that is due.
fn nomad_at_rest() -> State {
    let mut state = nomad();
    for job in state.records.iter_mut().filter(|job| job[0] == 1 && body(job)["ID"] == "nightly") {
        set(job, json!(["Periodic", "Spec"]), json!("0 0 1 1 * 2099"));
        set(job, json!(["Periodic", "Specs"]), Json::Null);
    }
    state
}

/// Nomad's sample, as if it had been saved so many hours later.
fn later(hours: u64) -> State {
    let id = format!("2-147-{}", 1_798_188_301_540 + hours * 3_600_000);
    let state = nomad();
    State { meta: with(state.meta.clone(), json!({"ID": id})), ..state }
}

fn nomad_members(members: &BTreeMap<String, Vec<u8>>) -> State {
    // Nomad's header is an empty map, of one byte.
    let records = split_records(&members["state.bin"][1..]);
    State { meta: serde_json::from_slice(&members["meta.json"]).unwrap(), records, ..State::new() }
}

fn nomad_archive(state: &State) -> Vec<u8> {
    let bare = nomad_state(state.records.clone());
    gzip(&tar(&members(&with(state.meta.clone(), json!({"Size": bare.len()})), bare)))
}

/// The first record of a type.
fn first(state: &mut State, type_byte: u8) -> &mut Vec<u8> {
    state.records.iter_mut().find(|record| record[0] == type_byte).unwrap()
}

/// Some type bytes mean nested encodings to the helpers for Consul, and 0 does not.
fn as_type_0<T>(record: &mut Vec<u8>, use_it: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    let type_byte = std::mem::take(&mut record[0]);
    let result = use_it(record);
    record[0] = type_byte;
    result
}

/// `path` is a JSON list of keys and positions.
fn set(record: &mut Vec<u8>, path: Json, value: Json) {
    as_type_0(record, |record| change_record(record, path.as_array().unwrap(), Some(&value)));
}

/// What `inspect --compat` prints.
fn compat(desk: &Desk, arguments: &str) -> String {
    finish(desk.line(&format!("inspect --compat {arguments}")).env("TZ", "UTC"), None).exits(0).out
}

fn nomad_state(records: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    [vec![0x80]].into_iter().chain(records).flatten().collect()
}

#[test]
fn compat_equals_each_product_s_own_output() {
    let cases = [
        (NOMAD, "", "txt"),
        (NOMAD, "-json", "json"),
        (VAULT, "", "txt"),
        (VAULT, "-format=json", "json"),
        (VAULT, "-format json -depth=0", "depth0.json"),
        (VAULT, "-filter=sys/expire/id -depth 5", "leases.txt"),
    ];
    for (file, flags, ending) in cases {
        let expected = fs::read_to_string(sample(&format!("{file}.inspect.{ending}"))).unwrap();
        assert_eq!(compat(&Desk::new(), &format!("{flags} @{file}.snap")), expected);
    }
    Desk::new().run(&format!("inspect --compat -kvdetails @{VAULT}.snap")).exits(2).says("-details, -depth");
}

/// Takes the sample through every container, and gives the result to the product's own `inspect` and to ours.
fn assert_prints_the_same_once_converted(binary: &Path, inspect: &str, file: &str, each_flags: &[&str]) {
    let desk = Desk::new();
    desk.run(&format!("convert @{file}.snap -o a.zst")).exits(0);
    desk.run("convert a.zst --to directory -o dir").exits(0);
    desk.run("convert dir -o b.snap").exits(0);
    for flags in each_flags {
        let mut own = Command::new(binary);
        own.args(format!("{inspect} {flags} b.snap").split_whitespace())
            .current_dir(desk.path(""))
            .env_clear()
            .env("HOME", desk.path(""))
            .envs([("TZ", "UTC"), ("CHECKPOINT_DISABLE", "1")])
            .stdout(Stdio::piped());
        let theirs = finish(&mut own, None).exits(0).out;
        assert_eq!(compat(&desk, &format!("{flags} b.snap")), theirs, "{flags}");
    }
}

#[test]
fn nomad_s_own_inspect_takes_a_converted_archive_and_prints_the_same() {
    let Some(nomad) = program("nomad", "1.11.3") else { return };
    assert_prints_the_same_once_converted(&nomad, "operator snapshot inspect", NOMAD, &["", "-json"]);
}

#[test]
fn vault_s_own_inspect_takes_a_converted_archive_and_prints_the_same() {
    let Some(vault) = program("vault", "1.21.4") else { return };
    let each_flags = [
        "",
        "-details=false",
        "-filter=zz",
        "-filter=core/lock",
        "-depth=1 -format=yaml",
        "-depth=0 -format=yaml",
        "-details=false -format=json",
    ];
    assert_prints_the_same_once_converted(&vault, "operator raft snapshot inspect", VAULT, &each_flags);
}

#[test]
fn vault_s_sealed_member_is_kept_and_never_left_out() {
    let desk = Desk::new();
    let before = untar(&fs::read(sample(&format!("{VAULT}.snap"))).unwrap());
    desk.run(&format!("convert @{VAULT}.snap -o a.zst")).exits(0);
    desk.run("convert a.zst -o b.snap").exits(0);
    assert!(untar(&desk.get("b.snap")) == before);
    desk.run("convert b.snap -o c.bin").exits(0);
    desk.run("convert c.bin -o d.snap").exits(2).says("SHA256SUMS.sealed");
    let unsealed = ["meta.json", "state.bin", "SHA256SUMS"].map(|name| (name, before[name].clone()));
    desk.put("e", gzip(&tar(&unsealed))).run("verify e").exits(1).says("Vault crashes");
    desk.run(&format!("verify @{VAULT}.snap @{NOMAD}.snap")).exits(0);
}

#[test]
fn jobs_and_leases_are_counted_as_the_live_servers_did() {
    let desk = Desk::new();
    let report = desk.json(&format!("inspect @{NOMAD}.snap"));
    let jobs = &report["owners"]["job"]["top"];
    let sum = |field: &str| column(jobs, field).iter().map(|n| n.parse::<u64>().unwrap()).sum::<u64>();
    assert_eq!(
        ["allocations", "terminal_allocations", "evaluations", "terminal_evaluations", "job_versions"]
            .map(sum),
        [17, 13, 27, 25, 16]
    );
    assert_eq!(column(jobs, "name").len(), 9);
    assert_eq!(report["restore"], Json::Null);
    assert_eq!(report["snapshot"]["version"], "1.11.3");

    let leases = &desk.json(&format!("inspect @{VAULT}.snap"))["owners"]["lease"]["top"];
    assert_eq!(
        column(leases, "name"),
        ["auth/approle/login", "pki/issue/web", "auth/token/create", "auth/userpass/login/alice"]
    );
    assert_eq!(column(leases, "count"), ["40", "6", "5", "4"]);
}

#[test]
fn decode_masks_nomad_s_secrets_and_diff_finds_what_changed() {
    let desk = Desk::new();
    let masked = desk.run(&format!("decode @{NOMAD}.snap")).exits(0);
    assert_eq!(masked.lines().len(), 162);
    let shown = desk.run(&format!("decode @{NOMAD}.snap --show-secrets")).exits(0);
    for secret in ["canary-", "4000-8000-000000000001", "eyJ"] {
        assert!(shown.out.contains(secret), "the sample lacks {secret}");
        assert!(!masked.out.contains(secret), "{secret} is shown");
    }
    desk.run(&format!("decode @{NOMAD}.snap --type job --show-secrets")).says("canary-env-secret");
    assert_eq!(desk.run(&format!("decode @{VAULT}.snap --prefix sys/expire/id/")).lines().len(), 55);

    desk.put("less", nomad_state(nomad().records.into_iter().filter(|record| record[0] != 3)));
    let report = desk.run(&format!("diff @{NOMAD}.snap less --format json")).exits(1).json();
    assert_eq!(column(&report["types"], "name"), ["Eval"]);
    assert_eq!(report["removed"], 27);
    desk.run(&format!("diff @{VAULT}.snap @{VAULT}.snap")).exits(0);
}

#[test]
fn a_nomad_snapshot_knows_its_own_stale_services_and_judges_consul_s() {
    let desk = Desk::new();
    let state = nomad();
    assert_eq!(desk.json(&format!("stale @{NOMAD}.snap"))["dead"], 0);
    let gone = state.of_type(21)[0]["AllocID"].clone();
    let others = state.records.iter().filter(|record| record[0] != 4 || body(record)["ID"] != gone);
    desk.put("less", nomad_state(others.cloned()));
    assert_eq!(
        column(&desk.json("stale less")["instances"], "evidence"),
        ["allocation-missing", "allocation-runs", "allocation-runs"]
    );

    let registered = state.of_type(4).iter().fold(State::new(), |state, alloc| {
        state.service("a", &format!("_nomad-task-{}-web", alloc["ID"].as_str().unwrap()), json!({}))
    });
    let report = desk.put("consul", registered.archive()).json(&format!("stale consul --live @{NOMAD}.snap"));
    assert_eq!([&report["dead"], &report["alive"]], [13, 4]);
}

#[test]
fn a_trial_on_consul_is_refused_for_nomad_s_snapshot() {
    let Some(consul) = program("consul", "1.7.3") else { return };
    let desk = Desk::new();
    for command in ["prune --job web", "repair", "redact"] {
        let mut line = desk.line(&format!("{command} @{NOMAD}.snap -o out --consul"));
        finish(line.arg(&consul), None).exits(2).says("tries only Consul's");
    }
}

#[test]
fn every_other_command_refuses_them_by_name() {
    let for_consul = ["prune --node a", "export kv", "inspect --max-rss 1GiB"];
    let of_nomad = for_consul.map(|command| (NOMAD, "Nomad", command));
    let of_vault =
        for_consul.into_iter().chain(["repair", "redact"]).map(|command| (VAULT, "Vault", command));
    for (file, product, command) in of_nomad.into_iter().chain(of_vault) {
        let ran = Desk::new().run(&format!("{command} @{file}.snap")).exits(2);
        assert!(!ran.says(&format!("a {product} snapshot")).err.contains("consul snapshot"));
    }
}
