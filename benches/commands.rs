//! Times whole commands beside the products' own tools, in one run. `docs/performance.md` has the method.
//!
//! `cargo bench --bench commands` prints the main table, and with `-- NAME` that of `scaling`, `shapes`,
//! `others` or `repair`. `$SNAPTOOL_BIN` names another build to measure in place of this one.

use std::{
    collections::BTreeMap,
    env,
    fs::File,
    io::{self, BufWriter, Read, Write},
    iter,
    path::{self, Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};
use wait4::Wait4;

const SEALED: &str = "SHA256SUMS.sealed";

/// Ten times the faults may cost `repair` at most this many times the time.
const REPAIR_GOAL: f64 = 12.0;

/// The churn of the outage that snaptool was built for: at a scale of 1, as many records in 67 MB.
fn churn(scale: u32) -> String {
    format!("--pods {} --tokens {} --upstreams 4 --dead 99% --target 1.10.12", 7729 * scale, 22_500 * scale)
}

const INSPECT: &str = "inspect a.snap";
const VERIFY: &str = "verify a.snap";
const PRUNE: &str = "prune a.snap --deregistered-before 24h -o out.snap --force";
const COMMANDS: [&str; 12] = [
    INSPECT,
    "inspect state.bin",
    VERIFY,
    "stale a.snap",
    "doctor a.snap",
    "report a.snap -o page.html --force",
    PRUNE,
    "prune a.snap --service consul -o out.snap --force",
    "repair a.snap -o out.snap --force",
    "redact a.snap -o out.snap --force",
    "decode a.snap",
    "diff a.snap b.snap",
];

/// `$CONSUL_BIN` or the like, or else the program on PATH.
fn program(name: &str) -> PathBuf {
    env::var_os(format!("{}_BIN", name.to_uppercase())).map_or_else(|| name.into(), PathBuf::from)
}

#[derive(Clone, Copy)]
struct Run {
    /// By the wall clock.
    seconds: f64,
    peak_mib: f64,
    answered_yes: bool,
}

fn median_seconds(runs: &[Run]) -> f64 {
    let mut seconds: Vec<f64> = runs.iter().map(|run| run.seconds).collect();
    seconds.sort_by(f64::total_cmp);
    seconds[seconds.len() / 2]
}

fn highest_peak(runs: &[Run]) -> f64 {
    runs.iter().map(|run| run.peak_mib).fold(0.0, f64::max)
}

/// A kind of fault for `repair` to mend.
#[derive(Clone, Copy)]
enum Fault {
    OrphanCheck,
    OrphanLock,
    Duplicate,
}

impl Fault {
    fn code(self) -> &'static str {
        match self {
            Self::OrphanCheck => "check-without-service",
            Self::OrphanLock => "lock-orphaned",
            Self::Duplicate => "duplicate",
        }
    }

    /// The type byte and body of each record that makes the `n`th fault.
    fn records(self, n: u32) -> Vec<(u8, Json)> {
        let name = format!("name-{n:07}");
        match self {
            Self::OrphanCheck => {
                let check = json!({"Node": "a", "CheckID": name, "ServiceID": name, "Status": "passing"});
                vec![(0, json!({"Node": "a", "Address": "127.0.0.9", "Check": check}))]
            }
            Self::OrphanLock => {
                let session = format!("{n:08x}-0000-4000-8000-000000000000");
                vec![(2, json!({"Key": name, "Session": session}))]
            }
            Self::Duplicate => {
                vec![(2, json!({"Key": name, "Value": "1"})), (2, json!({"Key": name, "Value": "2"}))]
            }
        }
    }

    /// Writes a bare state with `count` of these.
    fn write_state(self, count: u32, path: &Path) -> io::Result<()> {
        let encode = |value: &Json| rmp_serde::to_vec(value).map_err(io::Error::other);
        let mut out = BufWriter::new(File::create(path)?);
        out.write_all(&encode(&json!({"LastIndex": 1000}))?)?;
        for (type_byte, body) in (0..count).flat_map(|n| self.records(n)) {
            out.write_all(&[type_byte])?;
            out.write_all(&encode(&body)?)?;
        }
        out.flush()
    }
}

/// The members of an archive in `testdata`.
fn sample_members(sample: &str) -> io::Result<BTreeMap<String, Vec<u8>>> {
    let file = File::open(Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata").join(sample))?;
    let mut members = BTreeMap::new();
    for member in tar::Archive::new(GzDecoder::new(file)).entries()? {
        let mut member = member?;
        let mut bytes = Vec::new();
        member.read_to_end(&mut bytes)?;
        members.insert(member.path()?.display().to_string(), bytes);
    }
    Ok(members)
}

/// Appends a tar member whose content is `pieces`, one after another.
fn write_member(archive: &mut impl Write, name: &str, pieces: &[&[u8]]) -> io::Result<()> {
    let size: usize = pieces.iter().map(|piece| piece.len()).sum();
    let mut header = tar::Header::new_ustar();
    header.set_path(name)?;
    header.set_size(size as u64);
    header.set_cksum();
    archive.write_all(header.as_bytes())?;
    for piece in pieces {
        archive.write_all(piece)?;
    }
    archive.write_all(&vec![0; size.next_multiple_of(512) - size])
}

struct Bench {
    snaptool: PathBuf,
    folder: tempfile::TempDir,
}

impl Bench {
    /// The command's output goes through a pipe.
    fn once(&self, program: &Path, arguments: &str) -> io::Result<Run> {
        let start = Instant::now();
        let mut child = Command::new(program)
            .args(arguments.split(' '))
            .current_dir(&self.folder)
            .env("CHECKPOINT_DISABLE", "1")
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| io::Error::other(format!("{}: {error}", program.display())))?;
        if let Some(mut out) = child.stdout.take() {
            io::copy(&mut out, &mut io::sink())?;
        }
        let used = child.wait4()?;
        // 1 is an answer, such as "these differ".
        if !matches!(used.status.code(), Some(0 | 1)) {
            return Err(io::Error::other(format!("`{arguments}` ended with {}", used.status)));
        }
        Ok(Run {
            seconds: start.elapsed().as_secs_f64(),
            peak_mib: used.rusage.maxrss as f64 / 1_048_576.0,
            answered_yes: used.status.success(),
        })
    }

    fn snaptool(&self, arguments: &str) -> io::Result<Run> {
        self.once(&self.snaptool, arguments)
    }

    /// The runs of each command. They take turns, so that a busy minute on the machine slows all alike.
    fn take_turns(&self, commands: &[(&Path, &str)], rounds: usize) -> io::Result<Vec<Vec<Run>>> {
        let mut results = vec![Vec::new(); commands.len()];
        for _ in 0..rounds {
            for ((program, arguments), runs) in commands.iter().zip(&mut results) {
                runs.push(self.once(program, arguments)?);
            }
        }
        Ok(results)
    }

    /// Prints a row for each command, in units of the first.
    fn compare(&self, commands: &[(&Path, &str)], rounds: usize) -> io::Result<()> {
        let results = self.take_turns(commands, rounds)?;
        println!("| Command | Seconds | Units | Peak MiB |\n|---|---:|---:|---:|");
        for ((program, arguments), runs) in commands.iter().zip(&results) {
            let name = program.file_name().unwrap_or_default().display();
            let seconds = median_seconds(runs);
            let units = seconds / median_seconds(&results[0]);
            println!("| `{name} {arguments}` | {seconds:.2} | {units:.3} | {:.0} |", highest_peak(runs));
        }
        Ok(())
    }

    fn beside_consul(&self) -> io::Result<()> {
        self.snaptool(&format!("generate {} -o a.snap", churn(10)))?;
        self.snaptool(&format!("generate {} --seed 2 -o b.snap", churn(10)))?;
        self.snaptool("convert a.snap --to state -o state.bin")?;
        let consul = program("consul");
        let mut commands = vec![(consul.as_path(), "snapshot inspect a.snap")];
        for command in COMMANDS {
            commands.push((&self.snaptool, command));
        }
        self.compare(&commands, 7)
    }

    /// Writes `a.snap`: a sample whose records come again and again, to 100 MB.
    fn enlarge(&self, sample: &str, header_bytes: usize) -> io::Result<()> {
        let members = sample_members(sample)?;
        let (header, records) = members["state.bin"].split_at(header_bytes);
        // Nothing large is held in memory, since a child's peak starts at its parent's.
        let mut state = vec![header];
        state.extend(iter::repeat_n(records, 100_000_000 / records.len() + 1));

        let mut meta: Json = serde_json::from_slice(&members["meta.json"])?;
        meta["Size"] = state.iter().map(|piece| piece.len()).sum::<usize>().into();
        let meta = meta.to_string();
        let meta_hash = hex::encode(Sha256::digest(&meta));
        let state_hash = hex::encode(state.iter().fold(Sha256::new(), Sha256::chain_update).finalize());
        let sums = format!("{meta_hash}  meta.json\n{state_hash}  state.bin\n");

        let file = File::create(self.folder.path().join("a.snap"))?;
        let mut archive = GzEncoder::new(file, Compression::default());
        write_member(&mut archive, "meta.json", &[meta.as_bytes()])?;
        write_member(&mut archive, "state.bin", &state)?;
        write_member(&mut archive, "SHA256SUMS", &[sums.as_bytes()])?;
        if let Some(sealed) = members.get(SEALED) {
            write_member(&mut archive, SEALED, &[sealed])?;
        }
        archive.write_all(&[0; 1024])?;
        archive.try_finish()
    }

    fn others(&self) -> io::Result<()> {
        let own = (self.snaptool.as_path(), INSPECT);
        self.enlarge("nomad/nomad-1.11.3.snap", 1)?;
        self.compare(&[(&program("nomad"), "operator snapshot inspect a.snap"), own], 3)?;
        self.enlarge("vault/vault-1.21.4.snap", 0)?;
        self.compare(&[(&program("vault"), "operator raft snapshot inspect a.snap"), own], 7)
    }

    /// Writes a state with so many faults, and returns the command that repairs it.
    fn prepare_repair(&self, fault: Fault, count: u32) -> io::Result<String> {
        fault.write_state(count, &self.folder.path().join(format!("{count}.bin")))?;
        let choice = if matches!(fault, Fault::OrphanLock) { " --fix lock-orphaned" } else { "" };
        Ok(format!("repair {count}.bin --target 1.10.12 --allow-loss{choice} -o {count}.snap --force"))
    }

    fn is_healthy(&self, file: &str) -> io::Result<bool> {
        Ok(self.snaptool(&format!("doctor {file} --target 1.10.12 --fail-on warning"))?.answered_yes)
    }

    fn repair(&self) -> io::Result<()> {
        println!("| Fault | Seconds for 10,000 | For 100,000 | Peak MiB | Ratio | At most {REPAIR_GOAL} |");
        println!("|---|---:|---:|---:|---:|---|");
        for fault in [Fault::OrphanCheck, Fault::OrphanLock, Fault::Duplicate] {
            let code = fault.code();
            let few = self.prepare_repair(fault, 10_000)?;
            let many = self.prepare_repair(fault, 100_000)?;
            let results = self.take_turns(&[(&self.snaptool, &few), (&self.snaptool, &many)], 5)?;
            // A repair that refuses, or finds nothing to do, would be quick too.
            let all_wrote = results.iter().flatten().all(|run| run.answered_yes);
            if !all_wrote || self.is_healthy("10000.bin")? || !self.is_healthy("100000.snap")? {
                return Err(io::Error::other(format!("`{many}` did not mend {code}")));
            }
            let (short, long) = (median_seconds(&results[0]), median_seconds(&results[1]));
            let peak = highest_peak(&results[1]);
            let ratio = long / short;
            let verdict = if ratio <= REPAIR_GOAL { "met" } else { "MISSED" };
            println!("| `{code}` | {short:.3} | {long:.3} | {peak:.0} | {ratio:.1} | {verdict} |");
        }
        Ok(())
    }

    fn scaling(&self) -> io::Result<()> {
        println!("| Scale | Command | Seconds | Seconds / scale | Peak MiB |\n|---:|---|---:|---:|---:|");
        for scale in [1, 10, 100] {
            let generate = format!("generate {} -o a.snap --force", churn(scale));
            for command in [&generate, INSPECT, VERIFY, PRUNE] {
                let Run { seconds, peak_mib, .. } = self.snaptool(command)?;
                let name = command.split(' ').next().unwrap_or_default();
                let per_scale = seconds / f64::from(scale);
                println!("| {scale} | `{name}` | {seconds:.2} | {per_scale:.3} | {peak_mib:.0} |");
            }
        }
        Ok(())
    }

    fn shapes(&self) -> io::Result<()> {
        println!("| `generate` | `inspect` seconds | Peak MiB |\n|---|---:|---:|");
        for shape in
            ["--kv 5000000 --value-size 40", "--sessions 2000000", "--pods 77290 --upstreams 4 --services 0"]
        {
            self.snaptool(&format!("generate {shape} -o a.snap --force"))?;
            let Run { seconds, peak_mib, .. } = self.snaptool(INSPECT)?;
            println!("| `{shape}` | {seconds:.2} | {peak_mib:.0} |");
        }
        Ok(())
    }
}

fn main() -> io::Result<()> {
    let snaptool = match env::var_os("SNAPTOOL_BIN") {
        // Commands run in a folder of their own, where a relative path would mean something else.
        Some(other) => path::absolute(other)?,
        None => env!("CARGO_BIN_EXE_snaptool").into(),
    };
    eprintln!("Measuring {}", snaptool.display());
    let bench = Bench { snaptool, folder: tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))? };
    match env::args().skip(1).find(|argument| !argument.starts_with('-')).as_deref() {
        Some("scaling") => bench.scaling(),
        Some("others") => bench.others(),
        Some("shapes") => bench.shapes(),
        Some("repair") => bench.repair(),
        Some(other) => Err(io::Error::other(format!("{other} is not scaling, shapes, others or repair"))),
        None => bench.beside_consul(),
    }
}
