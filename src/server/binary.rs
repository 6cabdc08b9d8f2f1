//! The Consul program, and the configuration that keeps it to itself.

use std::{
    env,
    ffi::OsStr,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::{Value as Json, json};

use super::run::Mode;
use crate::{
    consul::versions::{Release, Version},
    error::{Error, Result},
    hint::ServerHint,
};

pub(super) const NODE_NAME: &str = "snaptool-bench";
pub(super) const NODE_ID: &str = "736e6170-746f-4f6c-8000-62656e636800";
/// In the server's folder. Unlike a port, it reaches into a network namespace and shuts other users out.
pub(super) const SOCKET: &str = "http.sock";

pub(crate) struct Binary {
    pub path: PathBuf,
    pub release: Release,
}

/// Without the variables that configure Consul or hand it credentials.
fn command(path: &Path) -> Command {
    let mut command = Command::new(path);
    let is_ours = |name: &OsStr| {
        ["CONSUL_", "VAULT_", "HCP_", "AWS_"]
            .iter()
            .any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes()))
    };
    for (name, _) in env::vars_os().filter(|(name, _)| is_ours(name)) {
        command.env_remove(name);
    }
    command.env("CHECKPOINT_DISABLE", "1").stdin(Stdio::null());
    command
}

impl Binary {
    pub fn find(given: Option<&Path>) -> Result<Self> {
        let name = given.unwrap_or(Path::new("consul"));
        let path = which::which(name).ok().and_then(|path| std::path::absolute(path).ok());
        let path = path.ok_or_else(|| {
            Error::invalid(format!("there is no Consul program at {}", name.display()))
                .suggest(ServerHint::NameProgram)
        })?;
        let output = command(&path).arg("version").output().map_err(Error::on("run", &path))?;
        let text = String::from_utf8_lossy(&output.stdout);
        let release =
            text.lines().find(|line| line.starts_with("Consul ")).and_then(|line| line.parse().ok());
        let release = release.ok_or_else(|| {
            Error::invalid(format!("`{} version` names no Consul version", path.display()))
                .suggest(ServerHint::NameProgram)
        })?;
        Ok(Self { path, release })
    }

    pub(super) fn command(&self) -> Command {
        command(&self.path)
    }

    /// Paths are relative to the server's folder. Consul refuses settings that are newer than itself.
    pub(super) fn config(&self, mode: Mode, [raft, gossip, http]: [u16; 3]) -> Json {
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
            "disable_update_check": true,
            "enable_debug": true,
            "performance": {"raft_multiplier": 1},
        });
        let since = |minor: u16| self.release.version >= Version(1, minor, 0);
        if since(2) {
            config["connect"] = json!({"enabled": false});
        }
        if since(13) {
            config["peering"] = json!({"enabled": false});
        }
        if since(14) {
            config["ports"]["grpc_tls"] = json!(-1);
        }
        if since(16) && self.release.enterprise {
            config["reporting"] = json!({"license": {"enabled": false}});
        }
        config
    }
}
