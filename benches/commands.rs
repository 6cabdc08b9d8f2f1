//! Times whole commands beside the products' own tools, in one run. `docs/performance.md` has the method.
//!
//! `cargo bench` prints the main table. `cargo bench -- scaling` and `cargo bench -- shapes` print the others.

use std::{
    env, io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Instant,
};

use wait4::Wait4;

/// The churn of the outage that snaptool was built for: 69 MiB of state at a scale of 1.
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
            .spawn()?;
        child.stdout.take().map(|mut out| io::copy(&mut out, &mut io::sink())).transpose()?;
        let used = child.wait4()?;
        // 1 is an answer, such as "these differ".
        match used.status.code() {
            Some(0 | 1) => Ok((start.elapsed().as_secs_f64(), used.rusage.maxrss as f64 / 1_048_576.0)),
            _ => Err(io::Error::other(format!("`{arguments}` ended with {}", used.status))),
        }
    }

    /// The median time and the highest peak.
    fn time(&self, program: &Path, arguments: &str, runs: usize) -> io::Result<(f64, f64)> {
        let mut results = (0..runs).map(|_| self.once(program, arguments)).collect::<io::Result<Vec<_>>>()?;
        results.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok((results[runs / 2].0, results.iter().map(|result| result.1).fold(0.0, f64::max)))
    }

    fn snaptool(&self, arguments: &str, runs: usize) -> io::Result<(f64, f64)> {
        self.time(Path::new(env!("CARGO_BIN_EXE_snaptool")), arguments, runs)
    }

    fn beside_consul(&self) -> io::Result<()> {
        self.snaptool(&format!("generate {} -o a.snap --force", churn(10)), 1)?;
        self.snaptool(&format!("generate {} --seed 2 -o b.snap --force", churn(10)), 1)?;
        self.snaptool("convert a.snap --to state -o state.bin --force", 1)?;
        let consul = env::var_os("CONSUL_BIN").map_or_else(|| PathBuf::from("consul"), PathBuf::from);
        let (unit, peak) = self
            .time(&consul, "snapshot inspect a.snap", 3)
            .map_err(|error| io::Error::other(format!("Consul 1.7.3 ($CONSUL_BIN): {error}")))?;
        println!(
            "| Command | Seconds | Units | Peak MiB |\n|---|---:|---:|---:|\n| `consul snapshot inspect` | {unit:.2} | 1 | {peak:.0} |"
        );
        COMMANDS.iter().try_for_each(|command| {
            self.snaptool(command, 3).map(|(seconds, peak)| {
                println!("| `{command}` | {seconds:.2} | {:.2} | {peak:.0} |", seconds / unit)
            })
        })
    }

    fn scaling(&self) -> io::Result<()> {
        println!("| Scale | Command | Seconds | Seconds / scale | Peak MiB |\n|---:|---|---:|---:|---:|");
        for scale in [1, 10, 100] {
            let generate = format!("generate {} -o a.snap --force", churn(scale));
            for command in [&generate, COMMANDS[0], COMMANDS[2], COMMANDS[5]] {
                let (seconds, peak) = self.snaptool(command, 1)?;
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
            self.snaptool(&format!("generate {shape} -o a.snap --force"), 1)?;
            self.snaptool("inspect a.snap", 3)
                .map(|(seconds, peak)| println!("| `{shape}` | {seconds:.2} | {peak:.0} |"))?;
        }
        Ok(())
    }
}

fn main() -> io::Result<()> {
    let bench = Bench { folder: tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))? };
    match env::args().skip(1).find(|argument| !argument.starts_with('-')).as_deref() {
        Some("scaling") => bench.scaling(),
        Some("shapes") => bench.shapes(),
        _ => bench.beside_consul(),
    }
}
