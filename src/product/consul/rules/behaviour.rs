//! Records that a later release loads whole, and treats otherwise. Consul's upgrade guide is the source.

use bumpalo::Bump;

use crate::{
    base::{
        collector::Collector,
        finding::{Code, Finding},
        release::{Release, Versions},
    },
    format::wire::{cursor::Cursor, value::Value},
    product::consul::{
        entry::Entry,
        identity::Identity,
        meaning::INTENTIONS_KIND,
        tables::RecordType,
        versions::{IGNORES_LAMBDA_META, NORMALIZES_PATHS, OVERRIDES_NEED_PEER, REFUSES_FIRST_PEERINGS},
        views::row::Row,
    },
};

#[derive(Default)]
pub(super) struct BehaviourRules {
    /// The findings that matter only in a cluster with a peer. Peerings come after the config entries.
    if_peered: Vec<(Versions, Finding)>,
}

/// The finding, if the writer is from before these versions.
fn change(entry: &Entry<'_>, writer: Release, versions: Versions, what: &str) -> Option<(Versions, Finding)> {
    let message = format!("from {}, {} {what}", versions.start, Identity::of(entry).describe(entry));
    let finding = Finding::new(Code::BehaviourChanged, entry.record.location(), message);
    (writer.version < versions.start).then_some((versions, finding))
}

fn matches_paths(intentions: Value<'_>) -> bool {
    let mut permissions =
        intentions.get("Sources").items().iter().flat_map(|source| source.get("Permissions").items());
    permissions.any(|rule| {
        ["PathExact", "PathPrefix", "PathRegex"].iter().any(|path| !rule.get("HTTP").text(path).is_empty())
    })
}

fn has_lambda_meta(defaults: Value<'_>) -> bool {
    let mut keys = defaults.get("Meta").pairs().iter().filter_map(|(key, _)| key.bytes());
    keys.any(|key| key.starts_with(b"serverless.consul.hashicorp.com/"))
}

fn overrides_without_peer(defaults: Value<'_>) -> bool {
    let overrides = defaults.get("UpstreamConfig").get("Overrides").items();
    !overrides.is_empty() && overrides.iter().all(|each| each.text("Peer").is_empty())
}

impl BehaviourRules {
    pub fn visit(&mut self, entry: &Entry<'_>, writer: Release, findings: &mut Collector) {
        let mut found = Vec::new();
        if entry.record_type() == RecordType::PEERING {
            found.append(&mut self.if_peered);
            let what = "no longer works. Delete it before the upgrade, and make it again afterwards";
            found.extend(change(entry, writer, REFUSES_FIRST_PEERINGS, what));
        } else if let Row::ConfigEntry(config) = entry.row {
            if config.kind != INTENTIONS_KIND && config.kind != b"service-defaults" {
                return;
            }
            let arena = Bump::new();
            let fields = Value::read(&mut Cursor::new(config.entry), &arena).unwrap_or(Value::NIL);
            if config.kind == INTENTIONS_KIND && matches_paths(fields) {
                found.extend(change(
                    entry,
                    writer,
                    NORMALIZES_PATHS,
                    "sees a request for /a/../b as one for /b, so check its rules about paths",
                ));
            }
            if config.kind == b"service-defaults" && has_lambda_meta(fields) {
                let what = "no longer reaches its Lambda. Move those keys of Meta to EnvoyExtensions";
                found.extend(change(entry, writer, IGNORES_LAMBDA_META, what));
            }
            if config.kind == b"service-defaults" && overrides_without_peer(fields) {
                let what = "applies its overrides to a peer's service only if they name that peer";
                self.if_peered.extend(change(entry, writer, OVERRIDES_NEED_PEER, what));
            }
        }
        for (versions, finding) in found {
            findings.add(versions, finding);
        }
    }
}
