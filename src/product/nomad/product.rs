//! Nomad behind the seam.
use bumpalo::Bump;
use serde_json::{Value as Json, json};

use super::{
    Type, commands::command_name, entry::Entry, native_inspect::NATIVE_INSPECT, origin::Origin, prune, read,
    repair, rules::fault, tables::REQUEST_NAMES, touches,
};
use crate::{
    base::{
        error::Result,
        hint::Setting,
        release::{Release, Target, Version},
        text::Text,
    },
    format::{
        archive::source::Source,
        scan::{
            batch::Record,
            framing::{Framing, Header},
            pass::Pass,
        },
    },
    memory::model::ModelChoice,
    product::{
        conventions::{ApiManual, CommandName, Conventions, Ports, ServerManual, ServerSetup},
        log_request::{
            LogRequest, PresentedRequest, RegisteredAgent, field_names, read_msgpack, split_command,
        },
        mending::{MendRequest, Mending},
        questions::{Answers, Questions},
        removal::{Removal, RemovalRequest},
        request::OwnerKind,
        touch::Touches,
        traits::{Product, Table},
    },
    schema::{field_check::Checker, present::Presented, secrets::Secrets, shape::Shape},
};

/// The first Nomad whose configuration has `job_tracked_versions`. Earlier ones always keep six.
const LIMITS_JOB_VERSIONS_FROM: Version = Version(1, 6, 2);
/// A log does not say how many versions of a job its servers kept. Nomad makes room for this many at each
/// registration, so it can't simply be the highest number.
const JOB_VERSIONS_KEPT: u32 = 10_000;
const REGISTER_NODE: u8 = 0;

static CONVENTIONS: Conventions = Conventions {
    framing: &Framing {
        name: "Nomad",
        // An empty map, and then an index row or, before 1.9.2, the time table.
        header_of: |head| {
            matches!(head, [0x80, 2, 0x82, ..] | [0x80, 5, 0x90..=0x9f | 0xdc, ..])
                .then_some(Header { length: 1, last_index: 0 })
        },
        new_header: |_| vec![0x80],
        marks: &[b"\xaeJobModifyIndex", b"\xb5SchedulingEligibility"],
        has_types: true,
        marks_end: false,
        is_sealed: false,
    },
    lacked_commands: &[],
    takes,
    owner_kinds: &[OwnerKind::Job, OwnerKind::Namespace],
    usual_cutoff_hours: None,
    unnamed_version: "version of its servers",
    version_is_of: " on its newest client",
    restore_command: "nomad operator snapshot restore",
    members_command: "`nomad server members -verbose` with --live",
    stays_unredacted: "Names stay: those of nodes, jobs, tasks, services, variables and environment \
        variables, with addresses, attributes, task events and policy rules. So does the length of nearly \
        every value. Look at `snaptool decode --show-secrets` before you share the file. Its tokens, jobs \
        and variables no longer work, so it is no backup.",
    native_inspect: NATIVE_INSPECT,
    api: ApiManual {
        prefix: "NOMAD",
        http_prefix: "NOMAD",
        default_address: "127.0.0.1:4646",
        token_header: "X-Nomad-Token",
        saved_token: None,
        skips_verification: ("NOMAD_SKIP_VERIFY", true),
        snapshot_path: "/v1/operator/snapshot",
        region: Some("NOMAD_REGION"),
        serves_stale: true,
        snapshot_right: "the type management",
    },
    server: Some(ServerManual {
        setting: Setting::Nomad,
        raft_folder: "server/raft",
        wal_since: Version(2, 0, 0),
        wal_by_default_since: None,
        config_flag: "-config",
        config: server_config,
        tls_name: "server.global.nomad",
        started_line: Some("Nomad agent started"),
    }),
};

fn takes(command: CommandName, setting: Setting) -> bool {
    use crate::product::conventions::CommandName::*;
    match setting {
        // No memory is predicted for Nomad, so a target counts only where a file is checked.
        Setting::Target => !matches!(command, Inspect | Diff | Explore | Stale),
        Setting::Cutoff => matches!(command, Prune | Doctor | Report),
        Setting::Inventory => matches!(command, Doctor | Report),
        Setting::Job | Setting::Records => command == Prune,
        Setting::Node | Setting::Service | Setting::Prefix | Setting::Namespace => {
            matches!(command, Decode | Diff)
        }
        _ => false,
    }
}

/// A server only: a client would look for Docker and for cloud metadata.
fn server_config(setup: &ServerSetup<'_>) -> Json {
    let Ports { raft, gossip, http } = setup.ports;
    let mut config = json!({
        "name": ServerSetup::NODE_NAME,
        "data_dir": setup.data_dir.to_string_lossy(),
        "bind_addr": "127.0.0.1",
        "advertise": {"http": "127.0.0.1", "rpc": "127.0.0.1", "serf": "127.0.0.1"},
        "ports": {"http": http, "rpc": raft, "serf": gossip},
        "disable_update_check": true,
        "tls": {
            "http": true,
            "rpc": true,
            "ca_file": ServerSetup::CERTIFICATE,
            "cert_file": ServerSetup::CERTIFICATE,
            "key_file": ServerSetup::PRIVATE_KEY,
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
        "server": {"enabled": true, "num_schedulers": 0, "encrypt": setup.gossip_key},
    });
    if setup.release.version >= LIMITS_JOB_VERSIONS_FROM {
        config["server"]["job_tracked_versions"] = json!(JOB_VERSIONS_KEPT);
    }
    config
}

pub(crate) struct Nomad;

impl Product for Nomad {
    fn conventions(&self) -> &'static Conventions {
        &CONVENTIONS
    }

    fn table(&self, type_byte: u8) -> Table {
        Table { type_byte, name: Type(type_byte).to_string(), section: Type(type_byte).section() }
    }

    fn read(&self, source: &Source, pass: Pass, questions: Questions<'_>) -> Result<Answers> {
        read::read(source, pass, questions)
    }

    fn remove(&self, source: &Source, pass: Pass, request: &RemovalRequest<'_>) -> Result<Removal> {
        prune::remove(source, pass, request)
    }

    fn mend(&self, request: &MendRequest<'_>) -> Result<Mending> {
        repair::mend(request)
    }

    fn starts_record(&self, bytes: &[u8]) -> bool {
        Type::starts_record(bytes)
    }

    fn is_sound(&self, record: Record<'_>) -> bool {
        fault(&Entry::read(record, &mut self.fit_checker())).is_none()
    }

    fn restores(&self, type_byte: u8, target: Release) -> bool {
        Type(type_byte).is_restored_by(target)
    }

    fn fit_checker<'a>(&self) -> Checker<'a> {
        Checker::refusing_empty_names()
    }

    fn target_of_log(&self, choice: &ModelChoice, _: Option<Release>) -> Option<Target> {
        Some(Origin::default().target(choice.target))
    }

    fn command_fault(&self, command: &[u8], target: Release) -> Option<String> {
        super::commands::command_fault(command, target)
    }

    fn claims(&self, command: &[u8]) -> bool {
        let names = field_names(split_command(command).1);
        names.contains(&&b"Region"[..]) && names.contains(&&b"AuthToken"[..])
    }

    fn command_name(&self, command: &[u8]) -> String {
        command_name(split_command(command).0)
    }

    fn request<'a>(&self, command: &'a [u8], secrets: Secrets, arena: &'a Bump) -> LogRequest<'a> {
        let value = read_msgpack(split_command(command).1, arena);
        LogRequest {
            caller: value.get("AuthToken").bytes(),
            token: value.get("Token"),
            ..LogRequest::new(command, value, secrets)
        }
    }

    fn touches(&self, request: &LogRequest<'_>) -> Touches {
        touches::of_request(request)
    }

    fn present<'a>(&self, request: &LogRequest<'a>, _: &'a Bump) -> PresentedRequest<'a> {
        PresentedRequest::Plain(Presented::new(
            request.value,
            Shape::Loose,
            request.disclosure(),
            &REQUEST_NAMES,
        ))
    }

    /// The client that a command registers. Only clients record their version, and of that only the release
    /// line binds the servers.
    fn registered_agent(&self, command: &[u8], arena: &Bump) -> Option<RegisteredAgent> {
        let (REGISTER_NODE, body) = split_command(command) else { return None };
        let attributes = read_msgpack(body, arena).get("Node").get("Attributes");
        let (major, minor) = Release::in_text(attributes.text("nomad.version"))?.version.line();
        let release = Some(Release { version: Version(major, minor, 0), enterprise: false });
        Some(RegisteredAgent { node: Text::default(), node_id: Text::default(), release })
    }
}
