//! Starts a server on a staged state, and watches it through `/proc` until it has restored.

mod host;
mod isolate;
mod process;

use std::{
    fs::{self, File},
    io,
    net::TcpListener,
    os::fd::AsRawFd,
    thread,
    time::{Duration, Instant},
};

pub(crate) use self::host::available_memory;
use self::process::Process;
use super::{
    binary::{Binary, NODE_NAME, SOCKET},
    client::Client,
    run::{Limits, Mode, Run},
    stage::{Scratch, Staged},
};
use crate::{
    error::{Error, Result},
    units,
};

const SAMPLE_EVERY: Duration = Duration::from_millis(5);
/// How long an empty server may take to lead.
const START_LIMIT: Duration = Duration::from_secs(120);
/// A leader that is busy reaping answers so although the state is restored.
const BUSY_LEADER: &str = "timed out waiting to re-run leader actions";

fn has_registered(api: &Client) -> bool {
    api.call("GET", "/v1/catalog/nodes", ())
        .is_ok_and(|nodes| nodes.status == 200 && nodes.text().contains(NODE_NAME))
}

fn live_heap(api: &Client) -> Option<u64> {
    let profile = api.call("GET", "/debug/pprof/heap?gc=1&debug=1", ()).ok()?;
    profile.text().lines().rev().find_map(|line| line.strip_prefix("# HeapAlloc = "))?.parse().ok()
}

/// Why the watching ended before the awaited thing happened.
enum Stop {
    Exited,
    Memory,
    Time,
}

struct Watch<'a> {
    process: Process,
    limits: &'a Limits,
    rss: Vec<u64>,
}

impl Watch<'_> {
    /// Samples the server until `is_done`. If it stops otherwise, the server is dead on return.
    fn until(&mut self, limit: Duration, mut is_done: impl FnMut() -> bool) -> Result<(), Stop> {
        let start = Instant::now();
        let stop = loop {
            let has_finished = is_done();
            match self.process.sample() {
                None => break Stop::Exited,
                // A process that is starting or dying has no figure.
                Some(0) => {}
                Some(rss) => self.rss.push(rss),
            }
            match () {
                () if self.process.peak > self.limits.kill_above => break Stop::Memory,
                () if has_finished => return Ok(()),
                () if start.elapsed() > limit => break Stop::Time,
                () => thread::sleep(SAMPLE_EVERY),
            }
        };
        self.process.end();
        Err(stop)
    }

    fn explain(&self, stop: &Stop, log: &str) -> String {
        match stop {
            Stop::Memory => format!(
                "stopped when the server passed --kill-above {}",
                units::bytes(self.limits.kill_above)
            ),
            Stop::Time => {
                format!("stopped at the time limit of {}", units::seconds(self.limits.timeout.as_secs_f64()))
            }
            Stop::Exited => format!("the server died ({}): {}", self.process.ending(), reason(log)),
        }
    }
}

/// The line of a log that best says why the server ended.
fn reason(log: &str) -> &str {
    let first = |mark: &str| log.lines().find_map(|line| Some(&line[line.find(mark)?..]));
    let line = ["panic: ", "fatal error: ", "failed to restore", "Failed to restore", "[ERR"]
        .into_iter()
        .find_map(first);
    line.or(log.lines().rfind(|line| !line.trim().is_empty())).unwrap_or("it logged nothing").trim()
}

fn free_ports() -> io::Result<[u16; 3]> {
    let held = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0"));
    let mut ports = [0; 3];
    for (port, listener) in ports.iter_mut().zip(&held) {
        *port = listener.as_ref().map_err(|error| io::Error::from(error.kind()))?.local_addr()?.port();
    }
    Ok(ports)
}

/// An error means that nothing was measured. A restore that fails is a [`Run`] that says why.
pub(crate) fn measure(binary: &Binary, staged: &Staged, limits: &Limits) -> Result<Run> {
    let scratch = Scratch::new()?;
    let (folder, cannot_start) = (scratch.path(), Error::on("start", &binary.path));
    let ports = free_ports().map_err(&cannot_start)?;
    fs::write(folder.join("config.json"), binary.config(staged.mode, ports).to_string())
        .map_err(&cannot_start)?;
    if staged.mode == Mode::Boot {
        staged.install(&folder.join("data"), ports[0])?;
    }
    // Naming the socket through its open folder keeps the path below the limit of 108 bytes.
    let opened = File::open(folder).map_err(&cannot_start)?;
    let api = Client::over_socket(format!("/proc/self/fd/{}/{SOCKET}", opened.as_raw_fd()).into());
    let command = || {
        let (mut command, log) = (binary.command(), File::create(folder.join("log"))?);
        command
            .args(["agent", "-config-file", "config.json"])
            .current_dir(folder)
            // A server keeps a copy of a snapshot that is put to it there, and leaves it if it dies.
            .env("TMPDIR", folder)
            .stdout(log.try_clone()?)
            .stderr(log);
        Ok(command)
    };
    let log = || String::from_utf8_lossy(&fs::read(folder.join("log")).unwrap_or_default()).into_owned();
    let not_started = |why: &str| Error::invalid(format!("Consul {} did not start: {why}", binary.release));

    let mut start = (Instant::now(), 0.0);
    let mut watch =
        Watch { process: Process::start(command).map_err(&cannot_start)?, limits, rss: Vec::new() };
    let mut refusal = None;
    let watched = match staged.mode {
        // The API opens only once the state is loaded.
        Mode::Boot => watch.until(limits.timeout, || folder.join(SOCKET).exists()),
        Mode::Put => match watch.until(START_LIMIT, || has_registered(&api)) {
            Err(Stop::Exited | Stop::Time) => return Err(not_started(reason(&log()))),
            Err(stop) => Err(stop),
            Ok(()) => thread::scope(|scope| {
                (start, watch.rss) = ((Instant::now(), watch.process.cpu_seconds), Vec::new());
                let put = scope.spawn(|| api.call("PUT", "/v1/snapshot", File::open(staged.file())?));
                watch.until(limits.timeout, || put.is_finished())?;
                match put.join() {
                    Ok(Ok(answer)) => {
                        refusal = (answer.status != 200 && !answer.text().contains(BUSY_LEADER))
                            .then(|| answer.text().into_owned())
                    }
                    // The connection closes a moment before a dying server is gone.
                    _ => return watch.until(limits.timeout, || false),
                }
                Ok(())
            }),
        },
    };
    let seconds = start.0.elapsed().as_secs_f64();
    let error = match &watched {
        Err(Stop::Exited)
            if staged.mode == Mode::Boot
                && !watch.process.was_killed()
                && !["panic: ", "fatal error: ", "snapshot"].iter().any(|mark| log().contains(mark)) =>
        {
            return Err(not_started(reason(&log())));
        }
        Err(stop) => Some(watch.explain(stop, &log())),
        Ok(()) => refusal.map(|answer| format!("the server refused it: {}", answer.trim())),
    };
    let (peak_rss_bytes, cpu_seconds, rss) =
        (watch.process.peak, watch.process.cpu_seconds - start.1, std::mem::take(&mut watch.rss));
    // The peak is read first, because writing a heap profile takes memory too.
    let live_heap_bytes = thread::scope(|scope| {
        let heap = scope.spawn(|| error.is_none().then(|| (0..3).find_map(|_| live_heap(&api))).flatten());
        let _ = watch.until(limits.timeout, || heap.is_finished());
        heap.join().ok().flatten()
    });
    Ok(Run {
        peak_rss_bytes,
        live_heap_bytes,
        seconds,
        cpu_seconds,
        error,
        isolation: watch.process.isolation,
        rss,
    })
}
