//! Restores a staged state on a throwaway server, and measures that.

use std::{
    fs,
    fs::File,
    thread,
    time::{Duration, Instant},
};

use bstr::ByteSlice;

use super::{
    program::Program,
    run::{Failure, Limits, Mode, Run},
    stage::Staged,
    throwaway::{Home, Throwaway, ThrowawayApi},
};
use crate::{
    base::error::{Error, Result},
    product::conventions::ServerSetup,
};

/// A server whose log has none of these ended before it came to the snapshot.
const SIGNS_OF_RESTORE: [&str; 3] = ["panic: ", "fatal error: ", "snapshot"];
const HEAP_ATTEMPTS: usize = 5;
/// A socket exists before it listens, and on a busy machine that can be a while before.
const HEAP_PAUSE: Duration = Duration::from_millis(200);

/// An error means that nothing was measured. A restore that fails is a [`Run`] that says why.
pub(crate) fn measure(program: &Program, staged: &Staged, limits: &Limits) -> Result<Run> {
    let home = Home::new()?;
    if staged.mode == Mode::Boot {
        staged.install(&program.raft_folder(&home), &home.raft_address())?;
    }
    let (log, start) = (home.log_file(), Instant::now());
    let mut server = program.start(home, staged.mode, *limits)?;
    // Such a server's API is a port inside the isolation, which we can't reach. So there is no figure for its
    // heap.
    if let Some(line) = program.manual.started_line {
        return boot(program, &mut server, start, || fs::read(&log).is_ok_and(|log| log.contains_str(line)));
    }
    let api = server.api()?;
    let mut run = match staged.mode {
        Mode::Boot => {
            // The API opens only once the state is loaded.
            let socket = server.home.path().join(ServerSetup::SOCKET);
            boot(program, &mut server, start, || socket.exists())?
        }
        Mode::Put => put(program, &mut server, &api, staged)?,
    };
    // The peak was read first, because writing a heap profile takes memory too.
    if run.failure.is_none() {
        run.live_heap_bytes = live_heap(&mut server, &api);
    }
    Ok(run)
}

fn boot(
    program: &Program,
    server: &mut Throwaway,
    start: Instant,
    has_loaded: impl FnMut() -> bool,
) -> Result<Run> {
    let outcome = server.wait_until(has_loaded);
    if matches!(outcome, Err(Failure::Died { .. })) && !server.process.was_killed() {
        let log = server.log();
        if !SIGNS_OF_RESTORE.iter().any(|sign| log.contains(sign)) {
            return Err(server.did_not_start(program));
        }
    }
    Ok(figures(server, outcome, start, 0.0))
}

fn put(program: &Program, server: &mut Throwaway, api: &ThrowawayApi, staged: &Staged) -> Result<Run> {
    let start = Instant::now();
    match server.wait_for_leader(api) {
        Ok(()) => {}
        Err(failure @ Failure::OverMemory(_)) => return Ok(figures(server, Err(failure), start, 0.0)),
        Err(_) => return Err(server.did_not_start(program)),
    }
    let archive = File::open(staged.file()).map_err(Error::on("open", &staged.file()))?;
    let (start, cpu_before) = (Instant::now(), server.process.usage().cpu_seconds);
    server.rss.clear();
    let outcome = server.restore(api, archive);
    Ok(figures(server, outcome, start, cpu_before))
}

fn figures(server: &mut Throwaway, outcome: Result<(), Failure>, start: Instant, cpu_before: f64) -> Run {
    let usage = server.process.usage();
    Run {
        peak_rss_bytes: usage.peak_rss,
        live_heap_bytes: None,
        seconds: start.elapsed().as_secs_f64(),
        cpu_seconds: usage.cpu_seconds - cpu_before,
        failure: outcome.err(),
        isolation: server.process.isolation(),
        rss: std::mem::take(&mut server.rss),
    }
}

/// The server's heap after a forced collection.
fn live_heap(server: &mut Throwaway, api: &ThrowawayApi) -> Option<u64> {
    let ask = || {
        let profile = api.client.call("GET", "/debug/pprof/heap?gc=1&debug=1", ()).ok()?;
        profile.text().lines().rev().find_map(|line| line.strip_prefix("# HeapAlloc = "))?.parse().ok()
    };
    let keep_asking = || {
        for _ in 0..HEAP_ATTEMPTS {
            if let Some(bytes) = ask() {
                return Some(bytes);
            }
            thread::sleep(HEAP_PAUSE);
        }
        None
    };
    thread::scope(|scope| {
        let heap = scope.spawn(keep_asking);
        // A server that passes a limit now is ended, and then gives no figure.
        let _ = server.wait_until(|| heap.is_finished());
        heap.join().ok().flatten()
    })
}
