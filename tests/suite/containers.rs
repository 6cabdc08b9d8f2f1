//! Every form that a snapshot comes in, whole and damaged.

use serde_json::json;

use crate::support::{
    Desk, column, outside_sample, sample,
    state::{State, gunzip, gzip, members, tar, untar},
};

fn rich() -> Vec<u8> {
    std::fs::read(sample("v1.10.12/rich.snap")).unwrap()
}

#[test]
fn every_container_gives_the_same_report() {
    let (desk, archive) = (Desk::new(), rich());
    let (plain, parts) = (gunzip(&archive), untar(&archive));
    let state = &parts["state.bin"];
    let (first, second) = state.split_at(1000);
    let reordered = [
        ("SHA256SUMS", parts["SHA256SUMS"].clone()),
        ("state.bin", first.into()),
        ("meta.json", parts["meta.json"].clone()),
        ("state.bin", second.into()),
    ];
    let forms = [
        ("plain", plain.clone()),
        ("padded", [plain.clone(), vec![0; 4096]].concat()),
        ("zstd", zstd::encode_all(&plain[..], 1).unwrap()),
        ("gzip-twice", gzip(&archive)),
        ("gzip-in-zstd", zstd::encode_all(&archive[..], 1).unwrap()),
        ("members", [gzip(&plain[..700]), gzip(&[]), gzip(&plain[700..])].concat()),
        ("no-end-blocks", gzip(&plain[..plain.len() - 1024])),
        ("reordered", gzip(&tar(&reordered))),
        ("state.bin", state.clone()),
        ("bare.json", state.clone()),
        ("bare.gz", gzip(state)),
    ];
    let figures = |report: serde_json::Value| {
        [report["types"].clone(), report["restore"].clone(), report["owners"].clone()]
    };
    let expected = figures(desk.json("inspect @v1.10.12/rich.snap"));
    for (name, bytes) in &forms {
        assert_eq!(figures(desk.put(name, bytes).json(&format!("inspect {name}"))), expected, "{name}");
        assert_eq!(
            figures(desk.pipe(bytes, "inspect - --format json").exits(0).json()),
            expected,
            "{name}, piped"
        );
    }
    for way in [
        "",
        "--threads 1",
        "--threads 7",
        "@v1.10.12",
        "@v1.10.12/raft",
        "@v1.10.12/raft/snapshots/2-185-1798189114501",
    ] {
        assert_eq!(figures(desk.json(&format!("inspect {way}"))), expected, "{way}");
    }
}

#[test]
fn a_data_directory_gives_the_snapshot_that_a_server_would_load() {
    let desk = Desk::new();
    for (folder, term, index) in
        [("2-900-1", 2, 900), ("10-1000-1", 10, 1000), ("9-999-1", 9, 999), ("11-2000-1.tmp", 11, 2000)]
    {
        let state = State::new().bare();
        desk.put(
            &format!("data/snapshots/{folder}/meta.json"),
            json!({"ID": folder, "Term": term, "Index": index, "Size": state.len()}).to_string(),
        );
        desk.put(&format!("data/snapshots/{folder}/state.bin"), state);
    }
    let report = desk.json("inspect data");
    assert_eq!(report["snapshot"]["id"], "10-1000-1");
    assert!(report["notes"].to_string().contains("11-2000-1.tmp"));
}

#[test]
fn a_raft_directory_is_checked_by_its_crc() {
    let (desk, folder) = (Desk::new(), sample("v1.7.3/raft/snapshots/2-175-1798189110797"));
    assert_eq!(desk.json(&format!("inspect '{folder}'"))["integrity"]["checksum"], "crc64");
    let mut state = std::fs::read(format!("{folder}/state.bin")).unwrap();
    state[80_000] ^= 1;
    desk.put("state.bin", state).put("meta.json", std::fs::read(format!("{folder}/meta.json")).unwrap());
    desk.run("inspect").exits(1).says("CRC mismatch");
}

#[test]
fn other_products_and_other_files_are_named() {
    let desk = Desk::new();
    for (file, product) in [("nomad/nomad-1.11.3.snap", "Nomad"), ("vault/vault-1.21.4.snap", "Vault")] {
        desk.put("bare", &untar(&std::fs::read(sample(file)).unwrap())["state.bin"]);
        for input in [&format!("@{file}"), "bare"] {
            desk.run(&format!("prune --node x {input}")).exits(2).says(&format!("a {product} snapshot"));
        }
    }
    desk.put("denied", "Permission denied\n")
        .run("inspect denied")
        .exits(2)
        .says("not a snapshot: it is text");
    desk.run("inspect").exits(2).says("cannot open state.bin");
    desk.run("inspect .").exits(2).says("no snapshot in");
    desk.put("empty", "").run("verify empty").exits(1).says("the state is empty");
}

#[test]
fn an_archive_that_was_compressed_again_verifies_and_converts() {
    let (desk, wrapped) = (Desk::new(), gzip(&rich()));
    desk.put("a.gz", &wrapped).run("verify a.gz").exits(0).says("`snaptool convert` makes it an archive");
    desk.run("convert a.gz -o a.snap").exits(0);
    assert_eq!(untar(&desk.get("a.snap"))["state.bin"], untar(&rich())["state.bin"]);
    desk.put("cut", &wrapped[..wrapped.len() / 2]).run("verify cut").exits(1).says("cut short");
}

#[test]
fn other_wrappers_and_other_tars_are_named_and_not_called_damaged() {
    // The starts of what xz, bzip2 and `gpg -c` write, and of a message for an RSA key by RFC 4880.
    let start = |digits: &str| [hex::decode(digits).unwrap(), rich()].concat();
    let file = |name: &'static str| (name, b"{}".to_vec());
    let cases = [
        (start("fd377a585a000004e6d6b446"), "compressed with xz"),
        (start("425a6839314159265359"), "compressed with bzip2"),
        (start("8c0d0409030297c14d2c"), "encrypted with gpg"),
        (start("85010c03"), "encrypted with gpg"),
        (b"-----BEGIN PGP MESSAGE-----\n".to_vec(), "encrypted with gpg"),
        ([&b"age-encryption.org/v1\n-> X25519 "[..], &rich()].concat(), "encrypted with age"),
        (gzip(&gzip(&rich())), "compressed three times"),
        (tar(&[file("notes"), ("monday/a.snap", rich())]), "a tar that holds one, as monday/a.snap"),
        (gzip(&tar(&[("backup", rich())])), "a tar that holds one, as backup"),
        (gzip(&tar(&[file("out/agent.json"), file("out/index.json")])), "a Consul debug bundle"),
        (gzip(&tar(&[file("etc/hosts")])), "a tar of other files, such as etc/hosts"),
    ];
    let desk = Desk::new();
    for (bytes, what) in cases {
        desk.put("a", bytes);
        for command in ["inspect a", "verify a", "repair a"] {
            let ran = desk.run(command).exits(2).says(&format!("a is not a snapshot: it is {what}"));
            assert!(!ran.err.contains("damaged") && !ran.out.contains("damaged"), "{command}: {what}");
        }
    }
}

#[test]
fn a_cut_file_gets_a_partial_report_that_says_where() {
    let (desk, state) = (Desk::new(), State::parse(&rich()));
    let whole = State { records: state.records[..100].to_vec(), ..state.clone() }.bare().len();
    desk.put("cut", &state.bare()[..whole + 9]);
    let report = desk.run("inspect cut --format json").exits(1).json();
    assert_eq!((&report["partial"], &report["snapshot"]["records"]), (&json!(true), &json!(100)));
    assert_eq!(
        report["integrity"]["faults"][0]["location"],
        json!({"layer": "state.bin", "offset": whole, "record": 101})
    );
    assert_eq!(desk.run("decode cut").exits(1).says("record 101").lines().len(), 100);
    desk.run("prune cut --node node-01").exits(1).says("can't show what is safe to remove");

    desk.put("cut.snap", &rich()[..9000])
        .run("inspect cut.snap")
        .exits(1)
        .says("gzip, offset")
        .says("partial")
        .says("Register");
    desk.put("between", &state.bare()[..whole]).run("verify between").exits(1).says("end-missing");
    assert_eq!(desk.files(), ["between", "cut", "cut.snap"]);
}

#[test]
fn each_fault_of_a_wrapper_has_its_code_and_its_repair() {
    let state = State::new().node("a");
    let good = tar(&state.members());
    let edited = |at: usize, edit: fn(&mut Vec<u8>)| {
        let mut parts = state.members();
        edit(&mut parts[at].1);
        gzip(&tar(&parts))
    };
    let meta = |meta: serde_json::Value| gzip(&tar(&members(&meta, state.bare())));
    let renamed: Vec<_> = ["./meta.json", "./state.bin", "./SHA256SUMS"]
        .into_iter()
        .zip(state.members())
        .map(|(name, part)| (name, part.1))
        .collect();
    let (archive, size) = (gzip(&good), state.bare().len());
    let cases = [
        ("not-gzip", good.clone()),
        ("tar-padding", gzip(&[good.clone(), vec![0]].concat())),
        ("stream-end", [archive.clone(), vec![0; 20]].concat()),
        ("stream-end", archive[..archive.len() - 4].into()),
        ("member-unexpected", gzip(&tar(&renamed))),
        ("member-missing", gzip(&tar(&state.members()[..2]))),
        ("checksum-mismatch", edited(0, |meta| meta.push(b' '))),
        ("sums-invalid", edited(2, |sums| sums.push(b'\n'))),
        ("size-mismatch", meta(json!({"Version": 1, "Size": 1}))),
        ("meta-version", meta(json!({"Size": size}))),
        (
            "meta-invalid",
            meta(json!({"Version": 1, "Size": size, "Configuration": {"Servers": [{"Suffrage": "Voter"}]}})),
        ),
    ];
    let desk = Desk::new();
    let server = crate::support::consul::Consul::start();
    for (code, file) in cases {
        let report = desk.put("a", &file).run("verify a --format json").exits(1).json();
        assert_eq!(column(&report["results"][0]["findings"], "code").first().unwrap(), code);
        assert!(
            server.as_ref().is_none_or(|server| server.call("PUT", "snapshot", &file).is_err()),
            "{code}"
        );
        let flag = if code == "checksum-mismatch" {
            desk.run("repair a").exits(1).says("--allow-loss");
            "--allow-loss"
        } else {
            ""
        };
        desk.run(&format!("repair a -o b --force {flag}")).exits(0).says(code);
        assert_eq!(State::read(desk.path("b")).records, state.records, "{code}");
        server.iter().for_each(|server| server.restore(&desk.get("b")));
    }
    let tolerated = edited(2, |sums| {
        *sums = String::from_utf8_lossy(sums).trim().replace("  ", " ").replace('\n', "\r\n").into()
    });
    desk.put("a", &tolerated).run("verify a").exits(0);
    server.inspect(|server| server.restore(&tolerated));
}

#[test]
fn upstream_s_broken_archives_get_clear_messages() {
    let Some(folder) = outside_sample("consul/upstream/archive") else { return };
    let desk = Desk::new();
    for (name, message) in [
        ("corrupt-meta", "hash check failed: meta.json"),
        ("corrupt-state", "hash check failed: state.bin"),
        ("corrupt-sha", "a hash for \"nope\""),
        ("missing-meta", "has no meta.json"),
        ("missing-state", "has no state.bin"),
        ("missing-sha", "has no SHA256SUMS"),
        ("empty", "has no meta.json"),
        ("extra", "unexpected file \"nope\""),
        ("spaces-meta", "1536 bytes follow the end of the tar"),
    ] {
        let plain = std::fs::read(format!("{folder}/{name}.tar")).unwrap();
        desk.put("a.snap", gzip(&plain)).put("a.tar", plain);
        for line in
            ["verify a.tar", "verify a.snap", "inspect a.snap", "inspect --compat a.snap", "decode a.snap"]
        {
            desk.run(line).exits(1).says(message);
        }
    }
}

#[test]
fn lying_lengths_and_deep_nesting_are_refused() {
    let desk = Desk::new();
    let after_header = |record: &[u8]| [&State::new().bare(), record].concat();
    desk.put("a", after_header(b"\x02\xdb\xff\xff\xff\xff"))
        .run("inspect a")
        .exits(1)
        .says("over the limit of 64 MiB");
    desk.put("a", after_header(&[0; 4096])).run("inspect a").exits(1).says("zero bytes");
    desk.put("a", after_header(&[b"\x09\x81\xa1X", &[0x91; 100_000][..], b"\xc0"].concat()));
    for command in ["inspect a", "verify a", "decode a"] {
        desk.run(command).exits(1).says("deeper than the limit");
    }
}

#[test]
fn no_mutation_of_a_state_causes_a_panic() {
    let (desk, mut rng) = (Desk::new(), fastrand::Rng::with_seed(2));
    let mut state = State::parse(&rich());
    state.records.retain(|record| record.len() < 5000);
    for _ in 0..40 {
        let mut bytes = state.bare();
        for _ in 0..rng.usize(1..30) {
            let at = rng.usize(11..bytes.len());
            // Values of one byte in each other's place keep the framing whole, and so reach the views.
            bytes[at] = if matches!(bytes[at], 0xa0 | 0xc0 | 0xc2 | 0) {
                [0xc0, 0xa0, 0x80, 0x90, 0xff, 1][rng.usize(..6)]
            } else {
                bytes[at] ^ rng.u8(..2)
            };
        }
        desk.put("a", bytes);
        for command in
            ["inspect a", "verify a", "decode a", "prune a --node node-02 --before-index 150 --dry-run"]
        {
            let ran = desk.run(command);
            assert!(
                ran.code <= 2 && ran.code >= 0 && !ran.err.contains("panicked"),
                "{command}: {}",
                ran.err
            );
        }
    }
}

#[test]
fn a_bare_state_that_is_cut_between_two_records_gets_no_checksums_unasked() {
    let desk = Desk::new();
    for version in ["1.7.3", "1.14.11"] {
        let whole = State::read(sample(&format!("v{version}/rich.snap")));
        desk.put("whole", whole.bare()).run("verify whole").exits(0);
        let last = whole.records.len() - 1;
        for kept in (0..4).chain((4..last).step_by(23)).chain([last]) {
            let cut = State { records: whole.records[..kept].to_vec(), ..whole.clone() };
            desk.put("cut", cut.bare()).run("verify cut").exits(1).says("end-missing");
        }
    }
    let writers =
        ["convert cut", "prune cut --kv-prefix app/", "redact cut", "export config cut", "undo whole cut"];
    for writer in writers {
        desk.run(&format!("{writer} -o out")).exits(1).says("cut between two records");
    }
    let refused = desk.run("repair cut -o out").exits(1);
    assert_eq!(desk.files(), ["cut", "whole"]);
    desk.run(&refused.offered()).exits(0).says("the rest at offset");

    // Nothing marks the end of Nomad's state.
    let nomad = untar(&std::fs::read(sample("nomad/nomad-1.11.3.snap")).unwrap());
    desk.put("nomad", &nomad["state.bin"]);
    for writer in ["prune nomad --deregistered-before 1h", "redact nomad", "repair nomad"] {
        desk.run(&format!("{writer} -o new")).exits(1).says("whether it was cut");
    }
    desk.run("repair nomad -o new --allow-loss").exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_mapped_file_that_shrinks_ends_in_an_error() {
    use std::io::Read;

    let desk = Desk::new();
    let key = |n: u32| serde_json::json!({"Key": format!("k{n:05}"), "Value": "v".repeat(500)});
    let state = (0..4000).fold(State::new(), |state, n| state.add(2, key(n)));
    // The export waits inside a mapped window. `decode` waits between two, and then finds a clean end.
    let after_window = State { records: state.records[..2000].to_vec(), ..state.clone() }.bare().len();
    for (line, length) in [("export kv bare --allow-loss", 0), ("decode bare --threads 1", after_window)] {
        desk.put("bare", state.bare());
        let mut child = desk.line(line).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        std::fs::File::options().write(true).open(desk.path("bare")).unwrap().set_len(length as u64).unwrap();
        let output = child.wait_with_output().unwrap();
        let complaint = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(2) && complaint.contains("became shorter"),
            "{line}: {complaint}"
        );
    }
}
