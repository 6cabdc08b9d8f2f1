//! The Nomad program, and the configuration that keeps it to itself.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{
    binary,
    keys::{CERTIFICATE, PRIVATE_KEY},
    run::Limits,
    throwaway::{Home, Ports, Throwaway},
};
use crate::{
    base::error::Result,
    format::scan::framing::Product,
    product::consul::versions::{Release, Version},
};

/// The first Nomad whose configuration has `job_tracked_versions`. Earlier ones always keep six.
const LIMITS_JOB_VERSIONS_FROM: Version = Version(1, 6, 2);

/// A log does not say how many versions of a job its servers kept. Nomad makes room for this many at each
/// registration, so it can't simply be the highest number.
const JOB_VERSIONS_KEPT: u32 = 10_000;

pub(crate) struct Nomad {
    pub path: PathBuf,
    pub release: Release,
}

impl Nomad {
    pub fn find(given: Option<&Path>) -> Result<Self> {
        let (path, release) = binary::locate(Product::Nomad, given)?;
        Ok(Self { path, release })
    }

    /// A server only: a client would look for Docker and for cloud metadata.
    pub(super) fn start(&self, home: Home, limits: Limits) -> Result<Throwaway> {
        let Ports { raft, gossip, http } = home.ports;
        let mut config = json!({
            "name": binary::NODE_NAME,
            "data_dir": home.data_dir().to_string_lossy(),
            "bind_addr": "127.0.0.1",
            "advertise": {"http": "127.0.0.1", "rpc": "127.0.0.1", "serf": "127.0.0.1"},
            "ports": {"http": http, "rpc": raft, "serf": gossip},
            "disable_update_check": true,
            "tls": {
                "http": true,
                "rpc": true,
                "ca_file": CERTIFICATE,
                "cert_file": CERTIFICATE,
                "key_file": PRIVATE_KEY,
                "verify_https_client": true,
                "verify_server_hostname": true,
            },
            // Nothing listens there, so it can't reach a Consul agent on this machine.
            "consul": {
                "address": "unix://no-consul.sock",
                "auto_advertise": false,
                "server_auto_join": false,
                "client_auto_join": false,
            },
            "server": {"enabled": true, "num_schedulers": 0, "encrypt": home.gossip_key},
        });
        if self.release.version >= LIMITS_JOB_VERSIONS_FROM {
            config["server"]["job_tracked_versions"] = json!(JOB_VERSIONS_KEPT);
        }
        let agent = || {
            let mut command = binary::command(&self.path);
            command.args(["agent", "-config"]);
            command
        };
        home.start(agent, &config, limits)
    }
}
