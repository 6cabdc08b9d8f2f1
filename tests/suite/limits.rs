//! Input past a limit is refused within 1 GiB of address space, and without being read to its end.
#![cfg(target_os = "linux")]

use crate::support::{
    Desk, Ran,
    state::{State, gzip},
};

const HEADER: &[u8] = b"\x81\xa9LastIndex\x07";
const PIECE: usize = 16 << 20;

fn capped(file: &[u8], line: &str) -> Ran {
    Desk::new().put("file", file).run_after("ulimit -v 1048576", &format!("{line} --threads 2"))
}

/// An archive whose one member has `start`, and then `byte` for 64 GiB.
fn bomb(member: &str, start: &[u8], byte: u8) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.set_path(member).unwrap();
    header.set_size((start.len() + 4096 * PIECE) as u64);
    header.set_cksum();
    let pack = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
    [pack(&[header.as_bytes(), start].concat()), pack(&vec![byte; PIECE]).repeat(4096)].concat()
}

#[test]
fn compression_bombs_are_left_unread() {
    let endless_value = [HEADER, b"\x02\x81\xa5Value\xdb\xff\xff\xff\xff"].concat();
    for (file, message) in [
        (bomb("state.bin", HEADER, 0), "zero bytes where a record should start"),
        (bomb("state.bin", &endless_value, b'a'), "over the limit of 64 MiB"),
        (bomb("meta.json", b"", b' '), "over the limit of 1 MiB"),
        (bomb("other", b"", 0), "over the limit of 1 GiB"),
    ] {
        let read = capped(&file, "inspect file --format json").exits(1).says(message).json();
        assert!(read["snapshot"]["state_bytes"].as_u64().unwrap() < 300 << 20);
    }
}

#[test]
fn millions_of_tiny_items_in_one_record_are_refused() {
    let count = 4_000_000u32;
    let list = |item: &[u8]| [&[0xdd][..], &count.to_be_bytes(), &item.repeat(count as usize)].concat();
    let records = [
        [&b"\x00\x81\xa6Checks"[..], &list(b"\x80")].concat(),
        [&b"\x00\x81\xa7Service\x81\xa5Proxy\x81\xa9Upstreams"[..], &list(b"\x80")].concat(),
        [&b"\x03\x81\xa6Checks"[..], &list(b"\xa0")].concat(),
        [&b"\x06"[..], &list(b"\x80")].concat(),
    ];
    for record in records {
        capped(&gzip(&[HEADER, &record].concat()), "inspect file")
            .exits(1)
            .says("over the limit of 65536 items");
    }
    let checks = [&b"\x00\xdf"[..], &count.to_be_bytes(), &b"\xa5Check\x80".repeat(count as usize)].concat();
    capped(&gzip(&[HEADER, &checks].concat()), "inspect file").exits(1).says("expected each field only once");
}

#[test]
fn a_huge_name_is_cut_in_messages() {
    let name = "n".repeat(1 << 20);
    let ran = capped(&State::new().node(&name).node(&name).bare(), "doctor file").says("more bytes)");
    assert!(ran.out.len() < 100_000);
}

#[test]
#[ignore = "writes and reads 8 GiB several times"]
fn a_state_over_8_gib_survives_each_container() {
    let desk = Desk::new();
    let mut state = zstd::encode_all(HEADER, 1).unwrap();
    let record = |n: u32| {
        [
            &b"\x02"[..],
            b"\x82\xa3Key\xa8",
            format!("{n:08}").as_bytes(),
            b"\xa5Value\xdb\x00\x07\x00\x00",
            &[7; 7 << 16],
        ]
        .concat()
    };
    let count = 19_000;
    for n in 0..count {
        state.extend(zstd::encode_all(&record(n)[..], 1).unwrap());
    }
    let bytes = HEADER.len() as u64 + u64::from(count) * record(0).len() as u64;
    assert!(bytes > 8 << 30);
    desk.put("bare", state).run("convert bare --to archive -o a.snap").exits(0);
    desk.run("convert a.snap --to zstd -o b.snap.zst").exits(0);
    assert_eq!(desk.json("inspect b.snap.zst")["snapshot"]["state_bytes"], bytes);
    desk.run("diff bare b.snap.zst").exits(0);
    let Some(consul) = crate::support::programs::program("consul", "1.7.3") else { return };
    let inspected = std::process::Command::new(consul)
        .args(["snapshot", "inspect"])
        .arg(desk.path("a.snap"))
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&inspected.stdout).contains(&bytes.to_string()), "{inspected:?}");
}
