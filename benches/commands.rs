//! Times whole commands beside the products' own tools, in one run. `docs/performance.md` has the method.
//!
//! `cargo bench` prints the main table. `cargo bench -- NAME` prints `scaling`, `shapes` or `others`.

use std::{
    collections::BTreeMap,
    env,
    fs::File,
    io::{self, Read, Write},
    iter,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use sha2::{Digest, Sha256};
use wait4::Wait4;

const SNAPTOOL: &str = env!("CARGO_BIN_EXE_snaptool");
const SEALED: &str = "SHA256SUMS.sealed";

/// The churn of the outage that snaptool was built for: at a scale of 1, as many records in 67 MB.
fn churn(scale: u32) -> String {
    format!("--pods {} --tokens {} --upstreams 4 --dead 99% --target 1.10.12", 7729 * scale, 22_500 * scale)
}

const COMMANDS: [&str; 8] = [
    "inspect a.snap",
    "inspect state.bin",
    "verify a.snap",
    "stale a.snap",
    "doctor a.snap",
    "prune a.snap --deregistered-before 24h -o out.snap --force",
    "decode a.snap",
    "diff a.snap b.snap",
];

/// `$CONSUL_BIN` or the like, or else the program on PATH.
fn program(name: &str) -> PathBuf {
    env::var_os(format!("{}_BIN", name.to_uppercase())).map_or_else(|| name.into(), PathBuf::from)
}

struct Bench {
    folder: tempfile::TempDir,
}

impl Bench {
    /// The wall seconds and the peak MiB of one run. Its output goes through a pipe.
    fn once(&self, program: &Path, arguments: &str) -> io::Result<(f64, f64)> {
        let start = Instant::now();
        let mut child = Command::new(program)
            .args(arguments.split(' '))
            .current_dir(&self.folder)
            .env("CHECKPOINT_DISABLE", "1")
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| io::Error::other(format!("{}: {error}", program.display())))?;
        child.stdout.take().map(|mut out| io::copy(&mut out, &mut io::sink())).transpose()?;
        let used = child.wait4()?;
        // 1 is an answer, such as "these differ".
        match used.status.code() {
            Some(0 | 1) => Ok((start.elapsed().as_secs_f64(), used.rusage.maxrss as f64 / 1_048_576.0)),
            _ => Err(io::Error::other(format!("`{arguments}` ended with {}", used.status))),
        }
    }

    fn snaptool(&self, arguments: &str) -> io::Result<(f64, f64)> {
        self.once(Path::new(SNAPTOOL), arguments)
    }

    /// Prints a row for each command, in units of the first. The rounds take turns, so that a busy
    /// minute on the machine slows all alike.
    fn compare(&self, commands: &[(PathBuf, &str)], rounds: usize) -> io::Result<()> {
        let mut results = vec![Vec::new(); commands.len()];
        for _ in 0..rounds {
            for ((program, arguments), runs) in commands.iter().zip(&mut results) {
                runs.push(self.once(program, arguments)?);
            }
        }
        results.iter_mut().for_each(|runs| runs.sort_by(|a, b| a.0.total_cmp(&b.0)));
        println!("| Command | Seconds | Units | Peak MiB |\n|---|---:|---:|---:|");
        for ((program, arguments), runs) in commands.iter().zip(&results) {
            let (name, seconds) = (program.file_name().unwrap_or_default().display(), runs[rounds / 2].0);
            let (units, peak) =
                (seconds / results[0][rounds / 2].0, runs.iter().map(|run| run.1).fold(0.0, f64::max));
            println!("| `{name} {arguments}` | {seconds:.2} | {units:.3} | {peak:.0} |");
        }
        Ok(())
    }

    fn beside_consul(&self) -> io::Result<()> {
        self.snaptool(&format!("generate {} -o a.snap", churn(10)))?;
        self.snaptool(&format!("generate {} --seed 2 -o b.snap", churn(10)))?;
        self.snaptool("convert a.snap --to state -o state.bin")?;
        let own = COMMANDS.map(|command| (SNAPTOOL.into(), command));
        self.compare(&[&[(program("consul"), "snapshot inspect a.snap")], &own[..]].concat(), 7)
    }

    /// Writes `a.snap`: a sample whose records come again and again, to 100 MB.
    fn enlarge(&self, sample: &str, header_bytes: usize) -> io::Result<()> {
        let mut members = BTreeMap::new();
        let sample = File::open(Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata").join(sample))?;
        for member in tar::Archive::new(GzDecoder::new(sample)).entries()? {
            let (mut member, mut bytes) = (member?, Vec::new());
            member.read_to_end(&mut bytes)?;
            members.insert(member.path()?.display().to_string(), bytes);
        }
        let (header, records) = members["state.bin"].split_at(header_bytes);
        // Nothing large is held in memory, since a child's peak starts at its parent's.
        let pieces = || iter::once(header).chain(iter::repeat_n(records, 100_000_000 / records.len() + 1));
        let mut meta: serde_json::Value = serde_json::from_slice(&members["meta.json"])?;
        meta["Size"] = pieces().map(<[u8]>::len).sum::<usize>().into();
        let (meta, digest) =
            (meta.to_string(), pieces().fold(Sha256::new(), Sha256::chain_update).finalize());
        let sums = format!(
            "{}  meta.json\n{}  state.bin\n",
            hex::encode(Sha256::digest(&meta)),
            hex::encode(digest)
        );
        let file = File::create(self.folder.path().join("a.snap"))?;
        let mut archive = GzEncoder::new(file, Compression::default());
        let content = [
            ("meta.json", vec![meta.as_bytes()]),
            ("state.bin", pieces().collect()),
            ("SHA256SUMS", vec![sums.as_bytes()]),
        ];
        for (name, pieces) in
            content.into_iter().chain(members.get(SEALED).map(|sealed| (SEALED, vec![&sealed[..]])))
        {
            let (mut header, size) =
                (tar::Header::new_ustar(), pieces.iter().map(|piece| piece.len()).sum::<usize>());
            header.set_path(name)?;
            header.set_size(size as u64);
            header.set_cksum();
            let padding = vec![0; size.next_multiple_of(512) - size];
            [&[&header.as_bytes()[..]], &pieces[..], &[&padding]]
                .concat()
                .into_iter()
                .try_for_each(|piece| archive.write_all(piece))?;
        }
        archive.write_all(&[0; 1024]).and_then(|()| archive.try_finish())
    }

    fn others(&self) -> io::Result<()> {
        let own = (PathBuf::from(SNAPTOOL), "inspect a.snap");
        self.enlarge("nomad/nomad-1.11.3.snap", 1)?;
        self.compare(&[(program("nomad"), "operator snapshot inspect a.snap"), own.clone()], 3)?;
        self.enlarge("vault/vault-1.21.4.snap", 0)?;
        self.compare(&[(program("vault"), "operator raft snapshot inspect a.snap"), own], 7)
    }

    fn scaling(&self) -> io::Result<()> {
        println!("| Scale | Command | Seconds | Seconds / scale | Peak MiB |\n|---:|---|---:|---:|---:|");
        for scale in [1, 10, 100] {
            let generate = format!("generate {} -o a.snap --force", churn(scale));
            for command in [&generate, COMMANDS[0], COMMANDS[2], COMMANDS[5]] {
                let (seconds, peak) = self.snaptool(command)?;
                println!(
                    "| {scale} | `{}` | {seconds:.2} | {:.3} | {peak:.0} |",
                    command.split(' ').next().unwrap_or_default(),
                    seconds / f64::from(scale)
                );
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
            self.snaptool("inspect a.snap")
                .map(|(seconds, peak)| println!("| `{shape}` | {seconds:.2} | {peak:.0} |"))?;
        }
        Ok(())
    }
}

fn main() -> io::Result<()> {
    let bench = Bench { folder: tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))? };
    match env::args().skip(1).find(|argument| !argument.starts_with('-')).as_deref() {
        Some("scaling") => bench.scaling(),
        Some("others") => bench.others(),
        Some("shapes") => bench.shapes(),
        _ => bench.beside_consul(),
    }
}
