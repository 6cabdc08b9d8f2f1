//! Consul's versions and editions, and the name of every boundary between versions.
//!
//! The versions of a single field stand beside that field, in `tables`.

use crate::base::release::{Release, Version, Versions};

impl Version {
    /// The newest release line that our tables describe.
    pub const NEWEST_KNOWN: Self = Self(1, 22, 0);

    pub fn is_newer_than_known(self) -> bool {
        Self(self.0, self.1, 0) > Self::NEWEST_KNOWN
    }
}

// The versions that restore each record type.
pub(crate) const RESTORES_REGISTER: Versions = since(0, 1, 0);
pub(crate) const RESTORES_KV: Versions = since(0, 1, 0);
pub(crate) const RESTORES_SESSION: Versions = since(0, 3, 0);
pub(crate) const RESTORES_TOMBSTONE: Versions = since(0, 5, 0);
pub(crate) const RESTORES_COORDINATES: Versions = since(0, 6, 0);
pub(crate) const RESTORES_QUERY: Versions = since(0, 6, 0);
pub(crate) const RESTORES_AUTOPILOT: Versions = since(0, 8, 0);
pub(crate) const RESTORES_INTENTION: Versions = since(1, 2, 0);
pub(crate) const RESTORES_CA_ROOT: Versions = since(1, 2, 0);
pub(crate) const RESTORES_CA_PROVIDER: Versions = since(1, 2, 1);
pub(crate) const RESTORES_CA_CONFIG: Versions = since(1, 2, 3);
pub(crate) const RESTORES_TOKEN: Versions = since(1, 4, 0);
pub(crate) const RESTORES_POLICY: Versions = since(1, 4, 0);
pub(crate) const RESTORES_INDEX: Versions = since(1, 4, 0);
pub(crate) const RESTORES_ROLE: Versions = since(1, 5, 0);
pub(crate) const RESTORES_BINDING_RULE: Versions = since(1, 5, 0);
pub(crate) const RESTORES_AUTH_METHOD: Versions = since(1, 5, 0);
pub(crate) const RESTORES_CONFIG_ENTRY: Versions = since(1, 5, 0);
pub(crate) const RESTORES_CHUNKING: Versions = since(1, 5, 3);
pub(crate) const RESTORES_FEDERATION: Versions = since(1, 8, 0);
pub(crate) const RESTORES_SYSTEM_METADATA: Versions = since(1, 9, 0);
pub(crate) const RESTORES_VIRTUAL_IP: Versions = since(1, 11, 0);
pub(crate) const RESTORES_FREE_VIRTUAL_IP: Versions = since(1, 11, 0);
pub(crate) const RESTORES_PEERING: Versions = since(1, 13, 0);
pub(crate) const RESTORES_TRUST_BUNDLE: Versions = since(1, 13, 0);
pub(crate) const RESTORES_PEERING_SECRET: Versions = since(1, 13, 0);
pub(crate) const RESTORES_RESOURCE: Versions = since(1, 16, 0);
pub(crate) const RESTORES_LEGACY_ACLS: Versions = Version(0, 4, 0)..NEEDS_ACCESSOR.start;
pub(crate) const RESTORES_ACL_BOOTSTRAP: Versions = Version(0, 9, 1)..NEEDS_ACCESSOR.start;

// The versions that apply a command of the raft log, where they are not those that restore its type.
pub(crate) const APPLIES_LEGACY_ACLS: Versions = RESTORES_LEGACY_ACLS.start.onward();
/// The later ones answer such a command with an error, and change nothing.
pub(crate) const OBEYS_LEGACY_ACLS: Versions = RESTORES_LEGACY_ACLS.start..Version(1, 11, 0);
pub(crate) const APPLIES_TXN: Versions = since(0, 7, 0);
pub(crate) const APPLIES_CA_LEAF: Versions = since(1, 4, 1);
pub(crate) const APPLIES_MANUAL_VIRTUAL_IPS: Versions = since(1, 16, 0);
/// The versions whose log entries carry the time at which they were appended.
pub(crate) const HAS_LOG_TIMES: Versions = since(1, 10, 0);

// The versions that restore each family of config entries.
pub(crate) const HAS_DEFAULTS_ENTRIES: Versions = since(1, 5, 0);
pub(crate) const HAS_DISCOVERY_CHAINS: Versions = since(1, 6, 0);
pub(crate) const HAS_GATEWAYS: Versions = since(1, 8, 0);
pub(crate) const HAS_INTENTION_ENTRIES: Versions = since(1, 9, 0);
pub(crate) const HAS_MESH_ENTRY: Versions = since(1, 10, 0);
pub(crate) const HAS_EXPORTED_SERVICES: Versions = since(1, 11, 0);
pub(crate) const HAS_API_GATEWAYS: Versions = since(1, 15, 0);
pub(crate) const HAS_SAMENESS_GROUPS: Versions = since(1, 16, 0);
pub(crate) const HAS_JWT_PROVIDERS: Versions = since(1, 16, 0);
pub(crate) const HAS_REQUEST_LIMITS: Versions = since(1, 16, 0);
pub(crate) const HAS_FILE_CERTIFICATES: Versions = since(1, 19, 0);

/// A policy's `mesh` rule. Earlier versions skip it, and go by `operator`.
pub(crate) const HAS_MESH_RULE: Versions = since(1, 11, 0);
/// The versions of Consul Enterprise that keep namespaces apart.
pub(crate) const HAS_NAMESPACES: Versions = since(1, 7, 0);
/// The versions of Consul Enterprise that keep partitions apart.
pub(crate) const HAS_PARTITIONS: Versions = since(1, 11, 0);
/// The versions that keep the rows of peers apart from their own.
pub(crate) const HAS_PEERS: Versions = since(1, 13, 0);

/// The versions that tell two spellings of a node's name apart while restoring.
pub(crate) const NODE_CASE_MATTERS: Versions = Version(1, 11, 4).earlier();
/// The versions that may index a service by its ID alone. 1.7.3 does, and 1.10.12 doesn't.
pub(crate) const NEEDS_SERVICE_ID: Versions = Version(1, 10, 0).earlier();
/// The versions without legacy tokens, which are the ones that have no accessor.
pub(crate) const NEEDS_ACCESSOR: Versions = since(1, 15, 0);
/// The last community release that reads the records of the legacy ACL system.
pub(crate) const LAST_WITH_LEGACY_ACLS: Version = Version(1, 14, 11);
/// The versions that look for a virtual IP's service name where later ones no longer put it.
pub(crate) const FLAT_VIRTUAL_IPS: Versions = RESTORES_VIRTUAL_IP.start..HAS_PEERS.start;
/// The versions in which a config entry that names a service holds its virtual IP.
pub(crate) const ENTRIES_HOLD_VIRTUAL_IPS: Versions = since(1, 16, 0);
/// The versions before the first kind of config entry that has no `Kind` field.
pub(crate) const INDEXES_KIND_FIELD: Versions = HAS_MESH_ENTRY.start.earlier();
/// The versions that need an ID for each check of a session.
pub(crate) const NEEDS_SESSION_CHECK_IDS: Versions = since(1, 11, 0);
/// The versions that index a role's links as UUIDs.
pub(crate) const NEEDS_UUIDS_IN_ROLES: Versions = since(1, 10, 0);
/// The versions that index a token's links as UUIDs.
pub(crate) const NEEDS_UUIDS_IN_TOKENS: Versions = since(1, 11, 0);
/// The versions that index tokens by when they expire.
pub(crate) const INDEXES_EXPIRY: Versions = since(1, 5, 0);
/// The one release that looks for a virtual IP's service name only where 1.13 puts it.
pub(crate) const NESTED_VIRTUAL_IPS_ONLY: Versions = FLAT_VIRTUAL_IPS.end..Version(1, 13, 1);
/// The versions that refuse a virtual IP without a service name.
pub(crate) const NEEDS_VIRTUAL_IP_OWNER: Versions = FLAT_VIRTUAL_IPS.end.onward();
/// The versions that allow `consul-wan-federation` in a mesh gateway's metadata.
pub(crate) const HAS_WAN_FEDERATION: Versions = since(1, 8, 0);
/// The versions that panic on a key whose value is nil in the `Config` of `proxy-defaults`.
pub(crate) const REFUSES_NIL_SETTINGS: [Versions; 3] =
    [Version(1, 13, 8).earlier(), Version(1, 14, 0)..Version(1, 14, 7), Version(1, 15, 0)..Version(1, 15, 3)];
/// The versions that read the protocol from that `Config` while they restore.
pub(crate) const COMPUTES_PROTOCOL: [Versions; 3] =
    [Version(1, 15, 10)..Version(1, 16, 0), Version(1, 16, 6)..Version(1, 17, 0), since(1, 17, 3)];
/// The versions that store the built-in CA's state under a hash that also covers the key's type and size.
pub(crate) const CA_ID_COVERS_KEY_TYPE: Versions = since(1, 11, 0);
/// A deregistration looks at the links that a terminating gateway's wildcard made before it removes them,
/// so they hold the service's virtual IP.
pub(crate) const WILDCARD_HOLDS_VIRTUAL_IPS: [Versions; 2] =
    [Version(1, 11, 8)..Version(1, 12, 0), since(1, 12, 4)];
/// The versions built with a Go older than 1.18, which can't read a time of 16 bytes.
pub(crate) const REFUSES_LONG_TIMES: Versions = Version(1, 12, 0).earlier();

/// The versions that save only the first of their auth methods, by the order of the names.
pub(crate) const SAVES_ONE_AUTH_METHOD: [Versions; 3] =
    [Version(1, 7, 14).earlier(), Version(1, 8, 0)..Version(1, 8, 10), Version(1, 9, 0)..Version(1, 9, 5)];
/// The versions whose nodes can have a locality, which none of them saves.
pub(crate) const HAS_LOCALITIES: Versions = since(1, 16, 0);

// The versions from which the upgrade guide says that a record acts otherwise.
pub(crate) const REFUSES_FIRST_PEERINGS: Versions = since(1, 14, 0);
pub(crate) const IGNORES_LAMBDA_META: Versions = since(1, 15, 0);
pub(crate) const OVERRIDES_NEED_PEER: Versions = since(1, 16, 0);
pub(crate) const NORMALIZES_PATHS: Versions = since(1, 20, 1);

/// The versions that can keep their log in raft-wal, and those that do so unless they are told otherwise.
pub(crate) const HAS_WAL: Versions = since(1, 15, 0);
pub(crate) const USES_WAL_BY_DEFAULT: Versions = since(1, 20, 0);

/// The versions whose answers say when ACLs have left something out.
pub(crate) const REPORTS_FILTERING: Versions = since(1, 11, 0);
/// The versions whose configuration has `connect`.
pub(crate) const HAS_CONNECT: Versions = since(1, 2, 0);
/// The versions whose configuration has `ports.grpc_tls`.
pub(crate) const HAS_GRPC_TLS_PORT: Versions = since(1, 14, 0);
/// The versions of Consul Enterprise whose configuration has `reporting`.
pub(crate) const HAS_LICENSE_REPORTING: Versions = since(1, 16, 0);
/// The versions whose `snapshot inspect` prints a table of types after the metadata.
pub(crate) const INSPECT_LISTS_TYPES: Versions = since(1, 9, 0);
/// A version whose built-in memory profile has every term.
pub(crate) const PROFILE_WITH_ALL_TERMS: Version = Version(1, 10, 12);

/// The community releases whose verdicts on changed files the rules were held against. Of 1.22, only a build
/// from before its release was run.
const RUN_AGAINST: [Version; 8] = [
    Version(1, 7, 3),
    Version(1, 10, 12),
    Version(1, 12, 0),
    Version(1, 13, 9),
    Version(1, 14, 11),
    Version(1, 15, 10),
    Version(1, 17, 3),
    Version(1, 19, 2),
];

const fn since(major: u16, minor: u16, patch: u16) -> Versions {
    Version(major, minor, patch).onward()
}

impl Release {
    pub const NEWEST_KNOWN: Self = Self { version: Version::NEWEST_KNOWN, enterprise: false };

    /// Whether we know it from a real server, and not only from source.
    pub fn was_run(self) -> bool {
        !self.enterprise && RUN_AGAINST.contains(&self.version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_versions_as_people_write_them() {
        let cases = [
            ("1.12", "1.12.0"),
            ("Consul v1.7.3", "1.7.3"),
            ("1.9.0dev", "1.9.0"),
            (" V1.19.2+ENT ", "1.19.2+ent"),
        ];
        for (typed, meant) in cases {
            assert_eq!(typed.parse::<Release>().unwrap().to_string(), meant);
        }
        for bad in ["", "1", "latest", "1.2.3.4", "1..2"] {
            assert!(bad.parse::<Release>().is_err(), "{bad}");
        }
    }
}
