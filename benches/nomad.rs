//! Times `verify` and `prune` on 100 MB of Nomad's state against Nomad's own `inspect`.
//! `docs/performance.md` has the figures.
//!
//! It needs Nomad as `$NOMAD_BIN` or on PATH. `$SNAPTOOL_BIN` names another build to measure.

use std::{
    env,
    ffi::OsStr,
    fs::File,
    path::Path,
    process::{Command, ExitCode, Stdio},
    time::Instant,
};

use bstr::ByteSlice;
use flate2::{Compression, write::GzEncoder};
use sha2::{Digest, Sha256};
use wait4::Wait4;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/nomad/nomad-1.11.3.snap");
const STATE_BYTES: usize = 100_000_000;
/// Jobs, evaluations, allocations, launches, summaries, versions, deployments and submissions.
const COPIED_TYPES: [u8; 8] = [1, 3, 4, 6, 7, 9, 10, 29];
const RUNS: usize = 3;
const SHARE_GOAL: f64 = 0.05;
const PEAK_GOAL_MIB: f64 = 128.0;
/// The argument on which this program only writes the file.
const WRITE: &str = "write-state";

/// The sample's metadata and records.
fn read_sample() -> (serde_json::Value, Vec<Vec<u8>>) {
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(File::open(SAMPLE).unwrap()));
    let mut members = archive.entries().unwrap().map(Result::unwrap);
    let meta = serde_json::from_reader(members.next().unwrap()).unwrap();
    let mut state = Vec::new();
    std::io::copy(&mut members.next().unwrap(), &mut state).unwrap();
    let (mut records, mut rest) = (Vec::new(), &state[1..]);
    while let Some(mut after) = rest.get(1..) {
        rmpv::decode::read_value_ref(&mut after).unwrap();
        records.push(rest[..rest.len() - after.len()].to_vec());
        rest = after;
    }
    (meta, records)
}

/// The record in namespaces of the copy's own, with UUIDs that are its own and still match each other.
fn copy_of(record: &[u8], copy: usize) -> Vec<u8> {
    let mut record = record.replace(
        b"\xa9Namespace\xa7default",
        [b"\xa9Namespace\xa7", format!("{copy:07}").as_bytes()].concat(),
    );
    record = record.replace("team-a", format!("t{copy:05}"));
    // The head of a string of 36 bytes.
    let starts: Vec<usize> = record.find_iter(b"\xda\x00\x24").map(|head| head + 3).collect();
    for start in starts {
        let Some(id) = record.get_mut(start..start + 36).filter(|id| id[8] == b'-' && id[23] == b'-') else {
            continue;
        };
        let digits =
            hex::encode(Sha256::new().chain_update(&*id).chain_update(copy.to_be_bytes()).finalize());
        for (byte, digit) in id.iter_mut().zip(digits.bytes()).filter(|(byte, _)| **byte != b'-') {
            *byte = digit;
        }
    }
    record
}

/// The sample, with its jobs and all that hangs on them copied until it is large enough.
fn write_state(path: &Path) {
    let (mut meta, records) = read_sample();
    let is_copied = |record: &&Vec<u8>| COPIED_TYPES.contains(&record[0]);
    let copies = STATE_BYTES.div_ceil(records.iter().filter(is_copied).map(Vec::len).sum());
    let mut state = vec![0x80];
    for table in records.chunk_by(|a, b| a[0] == b[0]) {
        state.extend(table.concat());
        for copy in 0..copies {
            for record in table.iter().filter(is_copied) {
                state.extend(copy_of(record, copy));
            }
        }
    }
    meta["Size"] = state.len().into();
    let meta = meta.to_string().into_bytes();
    let [of_meta, of_state] = [&meta, &state].map(|bytes| hex::encode(Sha256::digest(bytes)));
    let sums = format!("{of_meta}  meta.json\n{of_state}  state.bin\n").into_bytes();
    let mut archive = tar::Builder::new(GzEncoder::new(File::create(path).unwrap(), Compression::default()));
    for (name, content) in [("meta.json", meta), ("state.bin", state), ("SHA256SUMS", sums)] {
        let mut header = tar::Header::new_ustar();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, name, &content[..]).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap();
}

struct Run {
    seconds: f64,
    cpu_seconds: f64,
    peak_mib: f64,
}

/// The run with the median time.
fn measure(program: &OsStr, arguments: &str, folder: &Path) -> Run {
    let run = |_| {
        let mut command = Command::new(program);
        command.args(arguments.split(' ')).current_dir(folder).env("CHECKPOINT_DISABLE", "1");
        let start = Instant::now();
        let ended = command.stdout(Stdio::null()).spawn().expect("no such program").wait4().unwrap();
        assert!(ended.status.success(), "{arguments}");
        Run {
            seconds: start.elapsed().as_secs_f64(),
            cpu_seconds: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
            peak_mib: ended.rusage.maxrss as f64 / f64::from(1 << 20),
        }
    };
    let mut runs: Vec<Run> = (0..RUNS).map(run).collect();
    runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    runs.swap_remove(RUNS / 2)
}

fn print_row(name: &str, Run { seconds, cpu_seconds, peak_mib }: &Run, share: f64) {
    println!(
        "| `{name}` | {seconds:.2} s | {cpu_seconds:.2} s | {:.1}% | {peak_mib:.0} MiB |",
        100.0 * share
    );
}

fn main() -> ExitCode {
    if env::args().any(|argument| argument == WRITE) {
        write_state(Path::new("a.snap"));
        return ExitCode::SUCCESS;
    }
    let nomad = env::var_os("NOMAD_BIN").unwrap_or("nomad".into());
    let snaptool = env::var_os("SNAPTOOL_BIN").unwrap_or(env!("CARGO_BIN_EXE_snaptool").into());
    let folder = tempfile::tempdir().unwrap();
    // A child's peak counts that of its parent, so another process holds the state.
    let mut writer = Command::new(env::current_exe().unwrap());
    assert!(writer.arg(WRITE).current_dir(folder.path()).status().unwrap().success());

    println!("| Command | Wall time | CPU time | Share of Nomad's wall time | Peak RSS |");
    println!("|---|---|---|---|---|");
    let theirs = measure(&nomad, "operator snapshot inspect a.snap", folder.path());
    print_row("nomad operator snapshot inspect", &theirs, 1.0);
    let mut is_met = true;
    for arguments in [
        "verify a.snap",
        "prune a.snap --deregistered-before 0s --force",
        "prune a.snap --job default/retired --force",
    ] {
        let ours = measure(&snaptool, arguments, folder.path());
        let share = ours.seconds / theirs.seconds;
        print_row(&format!("snaptool {arguments}"), &ours, share);
        is_met &= share < SHARE_GOAL && ours.peak_mib < PEAK_GOAL_MIB;
    }
    if is_met {
        return ExitCode::SUCCESS;
    }
    eprintln!("The goal is a share under {:.0}% and a peak under {PEAK_GOAL_MIB} MiB.", 100.0 * SHARE_GOAL);
    ExitCode::FAILURE
}
