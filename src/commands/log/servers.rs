//! What a log says of the servers that wrote it.

use bstr::ByteSlice;
use bumpalo::Bump;

use super::command;
use crate::{
    base::text::Text,
    format::{raftlog::entry::LogEntry, scan::framing::Product, wire::value::Value},
    product::consul::{
        log::request::read_msgpack,
        tables::RecordType,
        versions::{Release, Version},
    },
};

/// The field `Service` with the value `consul`, which only a server's registration has.
const CONSUL_SERVICE: &[u8] = b"\xa7Service\xa6consul";
const NOMAD_VERSION: &str = "nomad.version";
/// Consul's command that registers a node, and Nomad's.
const REGISTER: u8 = RecordType::REGISTER.0;

/// The leader registers a server whenever it joins or comes back, with its version.
pub(crate) struct ServerRegistration {
    pub term: u64,
    pub node: Text,
    pub node_id: Text,
    pub release: Option<Release>,
}

#[derive(Default)]
pub(crate) struct Servers {
    /// By the first request that shows it.
    pub product: Option<Product>,
    has_commands: bool,
    /// Consul's, in the order in which they were seen.
    pub registrations: Vec<ServerRegistration>,
    /// The term of each Nomad client's registration, and its release line. Its servers were no older.
    nomad_clients: Vec<(u64, Release)>,
    arena: Bump,
}

fn release_in(meta: Value<'_>, key: &str) -> Option<Release> {
    str::from_utf8(meta.text(key)).ok()?.parse().ok()
}

impl Servers {
    pub fn visit(&mut self, entry: &LogEntry<'_>) {
        self.has_commands |= entry.is_command();
        if self.product.is_none() {
            self.product = command::product_of(entry);
        }
        if command::type_byte(entry) != Some(REGISTER) {
            return;
        }
        self.arena.reset();
        if self.product == Some(Product::Nomad) {
            let node = read_msgpack(&entry.data[1..], &self.arena).get("Node");
            if let Some(Release { version: Version(major, minor, _), .. }) =
                release_in(node.get("Attributes"), NOMAD_VERSION)
            {
                let line = Release { version: Version(major, minor, 0), enterprise: false };
                self.nomad_clients.push((entry.term, line));
            }
        } else if entry.data.contains_str(CONSUL_SERVICE) {
            let request = read_msgpack(&entry.data[1..], &self.arena);
            let service = request.get("Service");
            let is_imported = !request.text("PeerName").is_empty() || !service.text("PeerName").is_empty();
            if service.text("Service") == b"consul" && !is_imported {
                self.registrations.push(ServerRegistration {
                    term: entry.term,
                    node: request.text("Node").into(),
                    node_id: request.text("ID").into(),
                    release: release_in(service.get("Meta"), "version"),
                });
            }
        }
    }

    /// The log has commands, and none of them looks like one of Consul's, Nomad's or Vault's.
    pub fn is_of_unknown_program(&self) -> bool {
        self.has_commands && self.product.is_none()
    }

    /// The newest version that ran in `term` or before. A leader writes before it registers itself, so
    /// an upgrade can be dated only by its term.
    pub fn newest_by_term(&self, term: u64) -> Option<Release> {
        let consuls = self.registrations.iter().filter(|server| server.term <= term);
        let nomads = self.nomad_clients.iter().filter(|(registered, _)| *registered <= term);
        consuls.filter_map(|server| server.release).chain(nomads.map(|(_, release)| *release)).max()
    }
}
