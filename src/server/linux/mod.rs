//! Starts a server on a staged state, and watches it through `/proc` until it has restored.

mod host;
mod isolate;
mod process;

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    net::TcpListener,
    os::{fd::AsRawFd, unix::net::UnixStream},
    thread,
    time::{Duration, Instant},
};

pub(crate) use self::host::available_memory;
use self::process::Process;
use super::{
    binary::{Binary, NODE_NAME, SOCKET},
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

/// The server's HTTP API.
struct Api {
    /// Naming the socket through its open folder keeps the path below the limit of 108 bytes.
    folder: File,
}

impl Api {
    /// Whether the status is 200, and the body. HTTP/1.0 has the server end its answer by closing.
    fn call(&self, request: &str, body: Option<File>) -> io::Result<(bool, String)> {
        let mut socket = UnixStream::connect(format!("/proc/self/fd/{}/{SOCKET}", self.folder.as_raw_fd()))?;
        let length = body.as_ref().map_or(Ok(0), |file| file.metadata().map(|metadata| metadata.len()))?;
        write!(socket, "{request} HTTP/1.0\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n")?;
        body.map(|mut file| io::copy(&mut file, &mut socket)).transpose()?;
        let mut answer = String::new();
        socket.read_to_string(&mut answer)?;
        let (head, body) = answer.split_once("\r\n\r\n").ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok((head.split(' ').nth(1) == Some("200"), body.into()))
    }

    fn has_registered(&self) -> bool {
        self.call("GET /v1/catalog/nodes", None)
            .is_ok_and(|(is_ok, nodes)| is_ok && nodes.contains(NODE_NAME))
    }

    fn live_heap(&self) -> Option<u64> {
        let (_, profile) = self.call("GET /debug/pprof/heap?gc=1&debug=1", None).ok()?;
        profile.lines().rev().find_map(|line| line.strip_prefix("# HeapAlloc = "))?.parse().ok()
    }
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
    let api = Api { folder: File::open(folder).map_err(&cannot_start)? };
    let command = || {
        let (mut command, log) = (binary.command(), File::create(folder.join("log"))?);
        command
            .args(["agent", "-config-file", "config.json"])
            .current_dir(folder)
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
        Mode::Put => match watch.until(START_LIMIT, || api.has_registered()) {
            Err(Stop::Exited | Stop::Time) => return Err(not_started(reason(&log()))),
            Err(stop) => Err(stop),
            Ok(()) => thread::scope(|scope| {
                (start, watch.rss) = ((Instant::now(), watch.process.cpu_seconds), Vec::new());
                let put = scope.spawn(|| api.call("PUT /v1/snapshot", Some(File::open(staged.file())?)));
                watch.until(limits.timeout, || put.is_finished())?;
                match put.join() {
                    Ok(Ok((is_ok, answer))) => {
                        refusal = (!is_ok && !answer.contains(BUSY_LEADER)).then_some(answer)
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
        let heap = scope.spawn(|| error.is_none().then(|| (0..3).find_map(|_| api.live_heap())).flatten());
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
