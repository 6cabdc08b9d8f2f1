//! The Consul program, and the configuration that keeps it to itself.

use std::{
    env, fmt, path,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::{Value as Json, json};

use super::{
    keys::{CERTIFICATE, PRIVATE_KEY},
    run::{Isolation, Limits, Mode},
    throwaway::{Home, Ports, Throwaway},
};
use crate::{
    base::{
        error::{Error, Result},
        hint::ServerHint,
    },
    format::scan::framing::Product,
    product::consul::versions::{HAS_CONNECT, HAS_GRPC_TLS_PORT, HAS_LICENSE_REPORTING, HAS_PEERS, Release},
};

pub(super) const NODE_NAME: &str = "snaptool-bench";
pub(super) const NODE_ID: &str = "736e6170-746f-4f6c-8000-62656e636800";
/// In the server's folder. Unlike a port, it reaches into a network namespace and shuts other users out.
pub(super) const SOCKET: &str = "http.sock";

/// The variables that start so configure a server, or hand it credentials.
const WITHHELD: [&str; 5] = ["CONSUL_", "NOMAD_", "VAULT_", "HCP_", "AWS_"];
/// An Enterprise server does not start without one of these.
const LICENSES: [&str; 2] = ["CONSUL_LICENSE", "NOMAD_LICENSE"];
const LICENSE_PATHS: [&str; 2] = ["CONSUL_LICENSE_PATH", "NOMAD_LICENSE_PATH"];

#[derive(Clone)]
pub(crate) struct Binary {
    pub path: PathBuf,
    pub release: Release,
    /// It may lead even where it can't be cut off from the network.
    pub allows_network: bool,
}

/// With no settings or credentials from our environment, except for a licence.
pub(super) fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    for (name, value) in env::vars_os() {
        let text = name.to_string_lossy();
        if LICENSE_PATHS.contains(&&*text) {
            // The server runs in another folder.
            if let Ok(path) = path::absolute(value) {
                command.env(&name, path);
            }
        } else if WITHHELD.iter().any(|prefix| text.starts_with(prefix)) && !LICENSES.contains(&&*text) {
            command.env_remove(&name);
        }
    }
    command.env("CHECKPOINT_DISABLE", "1").stdin(Stdio::null());
    command
}

/// The product's program at `given` or else on PATH, and the version that it says it is.
pub(super) fn locate(product: Product, given: Option<&Path>) -> Result<(PathBuf, Release)> {
    let hint = if product == Product::Nomad { ServerHint::NameNomad } else { ServerHint::NameConsul };
    let refuse = |message: String| Error::invalid(message).suggest(hint.clone());
    let usual_name = product.to_string().to_lowercase();
    let name = given.unwrap_or(Path::new(&usual_name));
    let Some(path) = which::which(name).ok().and_then(|path| path::absolute(path).ok()) else {
        return Err(refuse(format!("there is no {product} program at {}", name.display())));
    };
    let output = command(&path).arg("version").output().map_err(Error::on("run", &path))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let version = text.lines().find_map(|line| line.strip_prefix(&format!("{product} ")));
    match version.and_then(|version| version.parse().ok()) {
        Some(release) => Ok((path, release)),
        None => Err(refuse(format!("{} names no {product} version when it is asked", path.display()))),
    }
}

impl Binary {
    pub fn find(given: Option<&Path>) -> Result<Self> {
        let (path, release) = locate(Product::Consul, given)?;
        Ok(Self { path, release, allows_network: false })
    }

    pub(super) fn start(&self, home: Home, mode: Mode, limits: Limits) -> Result<Throwaway> {
        let agent = || {
            let mut command = command(&self.path);
            command.args(["agent", "-config-file"]);
            command
        };
        let config = self.config(mode, &home);
        let server = home.start(agent, &config, limits)?;
        // A server that is to lead is still empty here.
        if mode == Mode::Put && server.process.isolation() == Isolation::Loopback && !self.allows_network {
            let message = "this system allows no network namespace, and a Consul that leads may dial the \
                           addresses in a snapshot";
            return Err(Error::invalid(message).suggest(ServerHint::AllowNetwork));
        }
        Ok(server)
    }

    /// Paths are relative to the server's folder. Consul refuses settings that are newer than itself.
    fn config(&self, mode: Mode, home: &Home) -> Json {
        let Ports { raft, gossip, http } = home.ports;
        let mut config = json!({
            "server": true,
            "bootstrap": mode == Mode::Put,
            "node_name": NODE_NAME,
            "node_id": NODE_ID,
            "data_dir": "data",
            "bind_addr": "127.0.0.1",
            "client_addr": "127.0.0.1",
            "addresses": {"http": format!("unix://{SOCKET}")},
            "ports": {"server": raft, "serf_lan": gossip, "http": http, "serf_wan": -1, "dns": -1},
            "ca_file": CERTIFICATE,
        "cert_file": CERTIFICATE,
        "key_file": PRIVATE_KEY,
        "verify_incoming_rpc": true,
        "verify_outgoing": true,
        "encrypt": home.gossip_key,
        "disable_update_check": true,
            "enable_debug": true,
            "performance": {"raft_multiplier": 1},
        });
        let version = self.release.version;
        if HAS_CONNECT.contains(&version) {
            config["connect"] = json!({"enabled": false});
        }
        if HAS_PEERS.contains(&version) {
            config["peering"] = json!({"enabled": false});
        }
        if HAS_GRPC_TLS_PORT.contains(&version) {
            config["ports"]["grpc_tls"] = json!(-1);
        }
        if HAS_LICENSE_REPORTING.contains(&version) && self.release.enterprise {
            config["reporting"] = json!({"license": {"enabled": false}});
        }
        config
    }
}

impl fmt::Display for Binary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Consul {}", self.release)
    }
}
