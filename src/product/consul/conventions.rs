//! The plain facts about Consul, and the configuration that keeps a throwaway server to itself.
use serde_json::{Value as Json, json};

use super::{
    native_inspect::NATIVE_INSPECT,
    versions::{
        HAS_CONNECT, HAS_GRPC_TLS_PORT, HAS_LICENSE_REPORTING, HAS_PEERS, HAS_WAL, USES_WAL_BY_DEFAULT,
    },
};
use crate::{
    base::hint::Setting,
    format::scan::framing::{Framing, encode_header, header_with_index},
    product::{
        conventions::{ApiManual, CommandName, Conventions, Ports, ServerManual, ServerSetup},
        request::OwnerKind,
    },
};

pub(crate) static FRAMING: Framing = Framing {
    name: "Consul",
    header_of: header_with_index,
    new_header: encode_header,
    marks: &[b"\xaeSkipNodeUpdate", b"\xa9LockIndex"],
    has_types: true,
    marks_end: true,
    is_sealed: false,
};

pub(crate) static CONVENTIONS: Conventions = Conventions {
    framing: &FRAMING,
    lacked_commands: &[],
    takes: |command, setting| match setting {
        Setting::Job => false,
        Setting::LeasePrefix => command == CommandName::Prune,
        _ => true,
    },
    owner_kinds: &[
        OwnerKind::Service,
        OwnerKind::Node,
        OwnerKind::Kv,
        OwnerKind::Session,
        OwnerKind::SessionNode,
        OwnerKind::SessionTtl,
        OwnerKind::Token,
        OwnerKind::Identity,
        OwnerKind::Lease,
    ],
    usual_cutoff_hours: Some(24),
    unnamed_version: "version",
    version_is_of: "",
    restore_command: "consul snapshot restore",
    members_command: "`consul members -detailed` with --live",
    stays_unredacted: "Names stay: those of nodes, services, checks, keys, sessions and policies, with \
        addresses, tags, descriptions and policy rules. So does the length of every value. Look at \
        `snaptool decode --show-secrets` before you share the file. Its tokens and its CA no longer work, \
        so it is no backup.",
    native_inspect: NATIVE_INSPECT,
    api: ApiManual {
        prefix: "CONSUL",
        http_prefix: "CONSUL_HTTP",
        default_address: "127.0.0.1:8500",
        token_header: "X-Consul-Token",
        saved_token: None,
        skips_verification: ("CONSUL_HTTP_SSL_VERIFY", false),
        snapshot_path: "/v1/snapshot",
        region: None,
        serves_stale: true,
        snapshot_right: "acl = \"write\"",
    },
    server: Some(ServerManual {
        setting: Setting::Consul,
        raft_folder: "raft",
        wal_since: HAS_WAL.start,
        wal_by_default_since: Some(USES_WAL_BY_DEFAULT.start),
        config_flag: "-config-file",
        config: server_config,
        tls_name: "server.dc1.consul",
        started_line: None,
    }),
};

/// Consul refuses settings that are newer than itself.
fn server_config(setup: &ServerSetup<'_>) -> Json {
    let Ports { raft, gossip, http } = setup.ports;
    let mut config = json!({
        "server": true,
        "bootstrap": setup.leads,
        "node_name": ServerSetup::NODE_NAME,
        "node_id": ServerSetup::NODE_ID,
        "data_dir": "data",
        "bind_addr": "127.0.0.1",
        "client_addr": "127.0.0.1",
        "addresses": {"http": format!("unix://{}", ServerSetup::SOCKET)},
        "ports": {"server": raft, "serf_lan": gossip, "http": http, "serf_wan": -1, "dns": -1},
        "ca_file": ServerSetup::CERTIFICATE,
        "cert_file": ServerSetup::CERTIFICATE,
        "key_file": ServerSetup::PRIVATE_KEY,
        "verify_incoming_rpc": true,
        "verify_outgoing": true,
        "encrypt": setup.gossip_key,
        "disable_update_check": true,
        "enable_debug": true,
        "performance": {"raft_multiplier": 1},
    });
    let version = setup.release.version;
    if HAS_CONNECT.contains(&version) {
        config["connect"] = json!({"enabled": false});
    }
    if HAS_PEERS.contains(&version) {
        config["peering"] = json!({"enabled": false});
    }
    if HAS_GRPC_TLS_PORT.contains(&version) {
        config["ports"]["grpc_tls"] = json!(-1);
    }
    if HAS_LICENSE_REPORTING.contains(&version) && setup.release.enterprise {
        config["reporting"] = json!({"license": {"enabled": false}});
    }
    config
}
