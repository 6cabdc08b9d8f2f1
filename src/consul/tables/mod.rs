//! The type bytes: their names, the versions that restore them, and their order in a file.

pub(crate) mod config_kinds;
pub(crate) mod messages;
pub(crate) mod shape;

use std::fmt;

use super::versions::{Release, Version, Versions};
use crate::wire::cursor::Cursor;

/// The type byte of a Consul record. It prints as Consul's own tools name it.
///
/// Any byte is a valid value, so a program keeps working on files from a newer Consul.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct RecordType(pub(crate) u8);

impl RecordType {
    /// A node, a service instance or a check.
    pub const REGISTER: Self = Self(0);
    /// An entry of the key-value store.
    pub const KV: Self = Self(2);
    /// A session.
    pub const SESSION: Self = Self(3);
    /// An ACL token.
    pub const TOKEN: Self = Self(17);
    /// A configuration entry.
    pub const CONFIG_ENTRY: Self = Self(22);

    pub(crate) const DEREGISTER: Self = Self(1);
    pub(crate) const TXN: Self = Self(8);
    pub(crate) const TOKEN_DELETE: Self = Self(18);
    pub(crate) const LEGACY_ACL: Self = Self(4);
    pub(crate) const TOMBSTONE: Self = Self(5);
    pub(crate) const COORDINATES: Self = Self(6);
    pub(crate) const QUERY: Self = Self(7);
    pub(crate) const AUTOPILOT: Self = Self(9);
    pub(crate) const ACL_BOOTSTRAP: Self = Self(11);
    pub(crate) const INTENTION: Self = Self(12);
    pub(crate) const CA_ROOT: Self = Self(13);
    pub(crate) const CA_PROVIDER: Self = Self(14);
    pub(crate) const CA_CONFIG: Self = Self(15);
    pub(crate) const INDEX: Self = Self(16);
    pub(crate) const POLICY: Self = Self(19);
    pub(crate) const ROLE: Self = Self(23);
    pub(crate) const BINDING_RULE: Self = Self(25);
    pub(crate) const AUTH_METHOD: Self = Self(27);
    pub(crate) const CHUNKING: Self = Self(29);
    pub(crate) const FEDERATION: Self = Self(30);
    pub(crate) const SYSTEM_METADATA: Self = Self(31);
    pub(crate) const VIRTUAL_IP: Self = Self(32);
    pub(crate) const FREE_VIRTUAL_IP: Self = Self(33);
    pub(crate) const PEERING: Self = Self(35);
    pub(crate) const TRUST_BUNDLE: Self = Self(38);
    pub(crate) const PEERING_SECRET: Self = Self(40);
    pub(crate) const RESOURCE: Self = Self(42);
    pub(crate) const NAMESPACE: Self = Self(65);
    pub(crate) const PARTITION: Self = Self(69);
}

/// Which servers restore a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Support {
    Versions(Versions),
    Enterprise,
    /// It exists only in the raft log.
    Never,
    /// It is newer than our tables.
    Unknown,
}

const fn since(major: u16, minor: u16, patch: u16) -> Support {
    Support::Versions(Version(major, minor, patch).onward())
}

/// The release that dropped the legacy ACL system.
const LEGACY_ACLS_END: Version = Version(1, 15, 0);

/// By type byte. Consul has no name for 37.
static TYPES: [(&str, Support); 44] = [
    ("Register", since(0, 1, 0)),
    ("Deregister", Support::Never),
    ("KVS", since(0, 1, 0)),
    ("Session", since(0, 3, 0)),
    ("ACL", Support::Versions(Version(0, 4, 0)..LEGACY_ACLS_END)),
    ("Tombstone", since(0, 5, 0)),
    ("CoordinateBatchUpdate", since(0, 6, 0)),
    ("PreparedQuery", since(0, 6, 0)),
    ("Txn", Support::Never),
    ("Autopilot", since(0, 8, 0)),
    ("Area", Support::Enterprise),
    ("ACLBootstrap", Support::Versions(Version(0, 9, 1)..LEGACY_ACLS_END)),
    ("Intention", since(1, 2, 0)),
    ("ConnectCA", since(1, 2, 0)),
    ("ConnectCAProviderState", since(1, 2, 1)),
    ("ConnectCAConfig", since(1, 2, 3)),
    ("Index", since(1, 4, 0)),
    ("ACLToken", since(1, 4, 0)),
    ("ACLTokenDelete", Support::Never),
    ("ACLPolicy", since(1, 4, 0)),
    ("ACLPolicyDelete", Support::Never),
    ("ConnectCALeaf", Support::Never),
    ("ConfigEntry", since(1, 5, 0)),
    ("ACLRole", since(1, 5, 0)),
    ("ACLRoleDelete", Support::Never),
    ("ACLBindingRule", since(1, 5, 0)),
    ("ACLBindingRuleDelete", Support::Never),
    ("ACLAuthMethod", since(1, 5, 0)),
    ("ACLAuthMethodDelete", Support::Never),
    ("ChunkingState", since(1, 5, 3)),
    ("FederationState", since(1, 8, 0)),
    ("SystemMetadata", since(1, 9, 0)),
    ("ServiceVirtualIP", since(1, 11, 0)),
    ("FreeVirtualIP", since(1, 11, 0)),
    ("KindServiceName", Support::Never),
    ("Peering", since(1, 13, 0)),
    ("PeeringDelete", Support::Never),
    ("Unknown(37)", Support::Never),
    ("PeeringTrustBundle", since(1, 13, 0)),
    ("PeeringTrustBundleDelete", Support::Never),
    ("PeeringSecret", since(1, 13, 0)),
    ("RaftLogVerifierCheckpoint", Support::Never),
    ("Resource", since(1, 16, 0)),
    ("UpdateManualVirtualIPRequestType", Support::Never),
];

/// The order in which a server writes its tables, after the Enterprise ones.
const ORDER: [u8; 28] =
    [32, 33, 0, 6, 3, 4, 11, 17, 19, 23, 25, 27, 2, 5, 7, 9, 12, 13, 14, 15, 22, 30, 31, 16, 35, 38, 40, 42];

impl RecordType {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        (0..=u8::MAX).map(Self)
    }

    pub(crate) fn support(self) -> Support {
        match (TYPES.get(usize::from(self.0)), self.0) {
            (Some((_, support)), _) => support.clone(),
            (None, ..64) => Support::Unknown,
            (None, 64..128) => Support::Enterprise,
            // The top bit is a flag of the raft log, which a restore doesn't mask.
            (None, 128..) => Support::Never,
        }
    }

    /// `None` if our tables can't tell.
    pub(crate) fn is_restored_by(self, release: Release) -> Option<bool> {
        match self.support() {
            Support::Versions(versions) => Some(versions.contains(&release.version)),
            Support::Enterprise => Some(release.enterprise),
            Support::Unknown if release.version.is_newer_than_known() => None,
            Support::Unknown | Support::Never => Some(false),
        }
    }

    /// Whether its body is a string that holds msgpack or protobuf.
    pub(crate) fn has_nested_body(self) -> bool {
        matches!(
            self,
            Self::CONFIG_ENTRY
                | Self::PEERING
                | Self::TRUST_BUNDLE
                | Self::PEERING_SECRET
                | Self::RESOURCE
                | Self::NAMESPACE
                | Self::PARTITION
        )
    }

    /// Whether the bytes begin as a server begins a record: it sorts the fields, so each type has a first one.
    pub(crate) fn starts_record(bytes: &[u8]) -> bool {
        let Some((&type_byte, body)) = bytes.split_first() else { return false };
        let first_field = match type_byte {
            0 => "Address",
            2 | 4 | 5 | 7 | 14 | 19 | 23 | 31 | 32 => "CreateIndex",
            3 => "Behavior",
            6 => "Coord",
            9 => "CleanupDeadServers",
            11 => "AllowBootstrap",
            12 => "Action",
            13 => "Active",
            15 => "ClusterID",
            16 => "Key",
            17 => "AccessorID",
            25 => "AuthMethod",
            27 => "Config",
            29 => "ChunkMap",
            30 => "Datacenter",
            33 => "IP",
            22 => {
                return matches!(
                    body,
                    [0xa0..=0xbf, 0xa4..=0xbf, b'a'..=b'z', ..]
                        | [0xda, _, _, 0xa4..=0xbf, b'a'..=b'z', ..]
                        | [0xdb, _, _, _, _, 0xa4..=0xbf, ..]
                );
            }
            // Each of these messages starts with a text in field 1.
            35 | 38 | 40 | 42 => return matches!(body, [0xa0..=0xbf, 0x0a, ..] | [0xda, _, _, 0x0a, ..]),
            _ => return false,
        };
        let mut cursor = Cursor::new(body.strip_prefix(&[0x91]).filter(|_| type_byte == 6).unwrap_or(body));
        cursor.map().is_ok_and(|fields| fields > 0)
            && cursor.key().is_ok_and(|key| key == first_field.as_bytes())
    }

    /// The types in the order of a file that a server wrote.
    pub(crate) fn in_order() -> impl Iterator<Item = Self> {
        ORDER.into_iter().map(Self)
    }

    /// Its table's place in a file that a server wrote.
    pub(crate) fn section(self) -> Option<usize> {
        ORDER.iter().chain([&Self::CHUNKING.0]).position(|&byte| byte == self.0)
    }
}

impl From<u8> for RecordType {
    fn from(byte: u8) -> Self {
        Self(byte)
    }
}

impl From<RecordType> for u8 {
    fn from(record_type: RecordType) -> Self {
        record_type.0
    }
}

impl fmt::Display for RecordType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match TYPES.get(usize::from(self.0)) {
            Some((name, _)) => f.pad(name),
            None => f.pad(&format!("Unknown({})", self.0)),
        }
    }
}

impl serde::Serialize for RecordType {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
