//! A server in a private folder, cut off from the network, that does not outlive us.

use std::{
    fs,
    fs::File,
    io,
    net::TcpListener,
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::{Duration, Instant},
};

use serde_json::Value as Json;

use super::{
    client::Client,
    keys, last_words,
    run::{Failure, Limits},
    stage::Scratch,
    system,
    system::Process,
};
use crate::{
    base::error::{Error, Result},
    product::conventions::{Ports, ServerSetup},
};

const SAMPLE_EVERY: Duration = Duration::from_millis(5);
/// How long an empty server may take to lead.
const START_LIMIT: Duration = Duration::from_secs(120);
/// A leader that is busy reaping answers so although the state is restored.
const BUSY_LEADER: &str = "timed out waiting to re-run leader actions";
const CONFIG: &str = "config.json";
const LOG: &str = "log";

/// The folder and the ports of a server that is yet to start.
pub(crate) struct Home {
    scratch: Scratch,
    pub ports: Ports,
    pub gossip_key: String,
}

fn free_ports() -> io::Result<Ports> {
    let bind = || TcpListener::bind("127.0.0.1:0");
    let (raft, gossip, http) = (bind()?, bind()?, bind()?);
    Ok(Ports {
        raft: raft.local_addr()?.port(),
        gossip: gossip.local_addr()?.port(),
        http: http.local_addr()?.port(),
    })
}

impl Home {
    pub fn new() -> Result<Self> {
        let ports = free_ports().map_err(|error| Error::io("find free ports on loopback", &error))?;
        let scratch = Scratch::new()?;
        let gossip_key =
            keys::make_in(scratch.path()).map_err(|error| Error::io("write a server's keys", &error))?;
        Ok(Self { scratch, ports, gossip_key })
    }

    pub fn path(&self) -> &Path {
        self.scratch.path()
    }

    pub fn data_dir(&self) -> PathBuf {
        self.path().join("data")
    }

    pub fn log_file(&self) -> PathBuf {
        self.path().join(LOG)
    }

    pub fn raft_address(&self) -> String {
        format!("127.0.0.1:{}", self.ports.raft)
    }

    /// `agent` makes the command that starts a server. It lacks only the configuration file's name.
    pub fn start(self, agent: impl Fn() -> Command, config: &Json, limits: Limits) -> Result<Throwaway> {
        let program = PathBuf::from(agent().get_program());
        let cannot_start = Error::on("start", &program);
        fs::write(self.path().join(CONFIG), config.to_string()).map_err(&cannot_start)?;
        let process = Process::start(|| {
            let log = File::create(self.log_file())?;
            let mut command = agent();
            // A server keeps a copy of a snapshot that is put to it in TMPDIR, and leaves it if it dies.
            command.arg(CONFIG).current_dir(self.path()).env("TMPDIR", self.path());
            command.stdout(log.try_clone()?).stderr(log);
            Ok(command)
        });
        Ok(Throwaway { process: process.map_err(&cannot_start)?, home: self, limits, rss: Vec::new() })
    }
}

pub(crate) struct Throwaway {
    // Dropped in this order, so that the server is gone before its folder is.
    pub process: Process,
    pub home: Home,
    limits: Limits,
    /// Resident bytes at even steps of time.
    pub rss: Vec<u64>,
}

/// A throwaway Consul's HTTP API.
pub(crate) struct ThrowawayApi {
    pub client: Client,
    /// The client reaches the socket through it.
    _folder: File,
}

impl Throwaway {
    pub fn api(&self) -> Result<ThrowawayApi> {
        let folder = File::open(self.home.path()).map_err(Error::on("open", self.home.path()))?;
        Ok(ThrowawayApi { client: system::client_in(&folder, ServerSetup::SOCKET)?, _folder: folder })
    }

    /// The server's log, which may hold secrets. Only [`last_words`] may quote it.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.home.log_file()).unwrap_or_default()).into_owned()
    }

    /// Watches the server until `is_done`. After a failure the server is dead.
    pub fn wait_until(&mut self, is_done: impl FnMut() -> bool) -> Result<(), Failure> {
        self.wait_at_most(self.limits.timeout, is_done)
    }

    pub fn wait_at_most(
        &mut self,
        limit: Duration,
        mut is_done: impl FnMut() -> bool,
    ) -> Result<(), Failure> {
        let start = Instant::now();
        loop {
            let has_finished = is_done();
            match self.process.sample() {
                None => return Err(self.death()),
                // A process that is starting or dying has no figure.
                Some(0) => {}
                Some(rss) => self.rss.push(rss),
            }
            if self.process.usage().peak_rss > self.limits.kill_above {
                self.process.end();
                return Err(Failure::OverMemory(self.limits.kill_above));
            }
            if has_finished {
                return Ok(());
            }
            if start.elapsed() > limit {
                self.process.end();
                return Err(Failure::OverTime(limit));
            }
            thread::sleep(SAMPLE_EVERY);
        }
    }

    fn death(&mut self) -> Failure {
        self.process.end();
        Failure::Died { ending: self.process.ending(), last_words: last_words::in_log(&self.log()) }
    }

    /// The error for a server that failed before it was given anything to do.
    pub fn did_not_start(&self, program: impl std::fmt::Display) -> Error {
        Error::invalid(format!("{program} did not start: {}", last_words::in_log(&self.log())))
    }

    /// Waits until an empty Consul that bootstraps itself has registered its own node.
    pub fn wait_for_leader(&mut self, api: &ThrowawayApi) -> Result<(), Failure> {
        self.wait_at_most(START_LIMIT, || {
            let nodes = api.client.call("GET", "/v1/catalog/nodes", ());
            nodes.is_ok_and(|nodes| nodes.status == 200 && nodes.text().contains(ServerSetup::NODE_NAME))
        })
    }

    /// Sends a leading Consul an archive, and watches it until it answers.
    pub fn restore(&mut self, api: &ThrowawayApi, archive: File) -> Result<(), Failure> {
        let answer = thread::scope(|scope| {
            let put = scope.spawn(|| api.client.call("PUT", "/v1/snapshot", archive));
            self.wait_until(|| put.is_finished())?;
            Ok(put.join())
        })?;
        match answer {
            Ok(Ok(answer)) if answer.status == 200 || answer.text().contains(BUSY_LEADER) => Ok(()),
            Ok(Ok(answer)) => Err(Failure::Refused(last_words::without_secrets(&answer.text()))),
            // The connection closes a moment before a dying server is gone.
            _ => match self.wait_at_most(START_LIMIT, || false) {
                Err(Failure::OverTime(_)) => Err(Failure::Refused("it closed the connection".into())),
                outcome => outcome,
            },
        }
    }
}
