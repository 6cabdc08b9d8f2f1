//! The fields of each record type: what they hold, and which are secret.
//!
//! Checking and decoding both read this table. It is the union over all versions, and a field that
//! it lacks is [`Shape::Loose`]. Hot structs list their fields in Consul's order, which is bytewise.

use super::RecordType;

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Text,
    /// Bytes that may well be text, such as a KV value.
    Blob,
    /// Bytes that never are, such as a hash.
    Binary,
    Uint,
    /// Also a duration, in nanoseconds.
    Int,
    Bool,
    Float,
    Time,
    Ip,
    SessionId,
    List(&'static Shape),
    Map(&'static Shape),
    IntMap(&'static Shape),
    Struct(&'static [Field]),
    /// Text by text, chosen by users. A value is secret if its key sounds so.
    Labels,
    /// Any value, chosen by users or unknown to us. All its text may be secret.
    Free,
    /// A map of such values.
    Settings,
    /// Any value, with Consul's own field names. [`LOOSE`] gives the special ones.
    Loose,
    Secret(&'static Shape),
}

pub(crate) type Field = (&'static str, Shape);

use Shape::*;

pub(crate) const TEXTS: Shape = List(&Text);
const SECRET: Shape = Secret(&Text);
pub(crate) const CREATED: Field = ("CreateIndex", Uint);
pub(crate) const MODIFIED: Field = ("ModifyIndex", Uint);
pub(crate) const MESH_GATEWAY: Field = ("MeshGateway", Struct(&[("Mode", Text)]));
const LINKS: Shape = List(&Struct(&[("ID", Text), ("Name", Text)]));
const SERVICE_IDENTITIES: Field =
    ("ServiceIdentities", List(&Struct(&[("Datacenters", TEXTS), ("ServiceName", Text)])));
const NODE_IDENTITIES: Field = ("NodeIdentities", List(&Struct(&[("Datacenter", Text), ("NodeName", Text)])));

/// Fields that mean the same wherever they turn up outside the tables: in config entries, and in
/// what newer versions add.
pub(crate) static LOOSE: &[Field] = &[
    ("Add", Map(&SECRET)),
    ("Arguments", Free),
    ("Config", Free),
    ("Header", Free),
    ("Headers", Free),
    ("JWKS", SECRET),
    ("LastTransitionTime", Time),
    ("LegacyCreateTime", Time),
    ("LegacyMeta", Labels),
    ("LegacyUpdateTime", Time),
    ("Meta", Labels),
    ("QueryParam", Free),
    ("Query", Free),
    ("Set", Map(&SECRET)),
];

/// Keys inside a [`Shape::Free`] value that are settings of Consul's own and no secret.
const HARMLESS: [&str; 12] = [
    "protocol",
    "Name",
    "LeafCertTTL",
    "IntermediateCertTTL",
    "RootCertTTL",
    "RotationPeriod",
    "PrivateKeyType",
    "RootCert",
    "CACert",
    "RootPKIPath",
    "IntermediatePKIPath",
    "envoy_prometheus_bind_addr",
];

/// The keys of system metadata whose values are no secret.
pub(crate) const PUBLIC_SYSTEM_METADATA: [&str; 4] =
    ["intention-format", "virtual-ips", "virtual-ips-term-gateway", "reporting-process-id"];

pub(crate) fn is_harmless_key(key: &[u8]) -> bool {
    HARMLESS.iter().any(|harmless| harmless.as_bytes() == key)
}

/// Whether a key that we don't know names a credential.
pub(crate) fn sounds_secret(key: &[u8]) -> bool {
    const WORDS: [&str; 10] =
        ["secret", "token", "passw", "pwd", "credential", "auth", "key", "bearer", "cookie", "dsn"];
    const INITIALS: u32 = {
        let (mut initials, mut index) = (0, 0);
        while index < WORDS.len() {
            initials |= 1 << (WORDS[index].as_bytes()[0] % 32);
            index += 1;
        }
        initials
    };
    let starts_word = |rest: &[u8]| {
        INITIALS >> (rest[0] % 32) & 1 == 1
            && WORDS.iter().any(|word| {
                rest.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
            })
    };
    (0..key.len()).any(|start| starts_word(&key[start..]))
}

const UPSTREAM: Shape = Struct(&[
    ("CentrallyConfigured", Bool),
    ("Config", Settings),
    ("Datacenter", Text),
    ("DestinationName", Text),
    ("DestinationNamespace", Text),
    ("DestinationPartition", Text),
    ("DestinationPeer", Text),
    ("DestinationType", Text),
    ("IngressHosts", TEXTS),
    ("LocalBindAddress", Text),
    ("LocalBindPort", Int),
    ("LocalBindSocketMode", Text),
    ("LocalBindSocketPath", Text),
    MESH_GATEWAY,
]);

const EXPOSED_PATH: Shape = Struct(&[
    ("ListenerPort", Int),
    ("LocalPathPort", Int),
    ("ParsedFromCheck", Bool),
    ("Path", Text),
    ("Protocol", Text),
]);

pub(crate) const EXPOSE: Field = ("Expose", Struct(&[("Checks", Bool), ("Paths", List(&EXPOSED_PATH))]));

const PROXY: Shape = Struct(&[
    ("Config", Settings),
    ("DestinationServiceID", Text),
    ("DestinationServiceName", Text),
    EXPOSE,
    ("LocalServiceAddress", Text),
    ("LocalServicePort", Int),
    ("LocalServiceSocketPath", Text),
    MESH_GATEWAY,
    ("Mode", Text),
    ("MutualTLSMode", Text),
    ("TransparentProxy", Struct(&[("DialedDirectly", Bool), ("OutboundListenerPort", Int)])),
    ("Upstreams", List(&UPSTREAM)),
]);

const SERVICE: Shape = Struct(&[
    ("Address", Text),
    ("Connect", Struct(&[("Native", Bool), ("SidecarService", Settings)])),
    CREATED,
    ("EnableTagOverride", Bool),
    ("ID", Text),
    ("Kind", Text),
    ("LocallyRegisteredAsSidecar", Bool),
    ("Meta", Labels),
    MODIFIED,
    ("PeerName", Text),
    ("Port", Int),
    ("Proxy", PROXY),
    ("Service", Text),
    ("SocketPath", Text),
    ("TaggedAddresses", Map(&Struct(&[("Address", Text), ("Port", Int)]))),
    ("Tags", TEXTS),
    ("Weights", Struct(&[("Passing", Int), ("Warning", Int)])),
]);

const DEFINITION: Shape = Struct(&[
    ("AliasNode", Text),
    ("AliasService", Text),
    ("Body", SECRET),
    ("DeregisterCriticalServiceAfter", Int),
    ("DisableRedirects", Bool),
    ("DockerContainerID", Text),
    ("GRPC", Text),
    ("GRPCUseTLS", Bool),
    ("H2PING", Text),
    ("H2PingUseTLS", Bool),
    ("HTTP", SECRET),
    ("Header", Map(&List(&SECRET))),
    ("Interval", Int),
    ("Method", Text),
    ("OSService", Text),
    ("OutputMaxSize", Uint),
    ("ScriptArgs", List(&SECRET)),
    ("SessionName", Text),
    ("Shell", Text),
    ("TCP", Text),
    ("TCPUseTLS", Bool),
    ("TLSServerName", Text),
    ("TLSSkipVerify", Bool),
    ("TTL", Int),
    ("Timeout", Int),
    ("UDP", Text),
]);

const CHECK: Shape = Struct(&[
    ("CheckID", Text),
    CREATED,
    ("Definition", DEFINITION),
    ("ExposedPort", Int),
    ("Interval", Text),
    MODIFIED,
    ("Name", Text),
    ("Node", Text),
    ("Notes", SECRET),
    ("Output", SECRET),
    ("PeerName", Text),
    ("ServiceID", Text),
    ("ServiceName", Text),
    ("ServiceTags", TEXTS),
    ("Status", Text),
    ("Timeout", Text),
    ("Type", Text),
]);

const REGISTER: Shape = Struct(&[
    ("Address", Text),
    ("Check", CHECK),
    ("Checks", List(&CHECK)),
    CREATED,
    ("Datacenter", Text),
    ("ID", Text),
    MODIFIED,
    ("Node", Text),
    ("NodeMeta", Labels),
    ("PeerName", Text),
    ("Service", SERVICE),
    ("SkipNodeUpdate", Bool),
    ("TaggedAddresses", Map(&Text)),
    ("Token", SECRET),
]);

const KV: Shape = Struct(&[
    CREATED,
    ("Flags", Uint),
    ("Key", Text),
    ("LockIndex", Uint),
    MODIFIED,
    ("Session", SessionId),
    ("Value", Secret(&Blob)),
]);

const SESSION: Shape = Struct(&[
    ("Behavior", Text),
    ("Checks", TEXTS),
    CREATED,
    ("ID", SessionId),
    ("LockDelay", Int),
    MODIFIED,
    ("Name", Text),
    ("Node", Text),
    ("NodeChecks", TEXTS),
    ("ServiceChecks", List(&Struct(&[("ID", Text), ("Namespace", Text)]))),
    ("TTL", Text),
]);

const TOKEN: Shape = Struct(&[
    ("AccessorID", Text),
    ("AuthMethod", Text),
    CREATED,
    ("CreateTime", Time),
    ("Description", Text),
    ("ExpirationTTL", Int),
    ("ExpirationTime", Time),
    ("Hash", Binary),
    ("Local", Bool),
    MODIFIED,
    NODE_IDENTITIES,
    ("Policies", LINKS),
    ("Roles", LINKS),
    ("Rules", Text),
    ("SecretID", SECRET),
    SERVICE_IDENTITIES,
    ("Type", Text),
]);

const COORD: Shape =
    Struct(&[("Adjustment", Float), ("Error", Float), ("Height", Float), ("Vec", List(&Float))]);

const QUERY_SERVICE: Shape = Struct(&[
    ("Connect", Bool),
    ("Failover", Struct(&[("Datacenters", TEXTS), ("NearestN", Int)])),
    ("IgnoreCheckIDs", TEXTS),
    ("Near", Text),
    ("NodeMeta", Labels),
    ("OnlyPassing", Bool),
    ("Service", Text),
    ("ServiceMeta", Labels),
    ("Tags", TEXTS),
]);

const CHUNK: Shape = Struct(&[
    ("Data", Secret(&Binary)),
    ("NumChunks", Uint),
    ("OpNum", Uint),
    ("SequenceNum", Uint),
    ("Term", Uint),
]);

const FEDERATION_STATE: Shape = Struct(&[
    CREATED,
    ("Datacenter", Text),
    ("MeshGateways", List(&Struct(&[("Checks", List(&CHECK)), ("Service", SERVICE)]))),
    MODIFIED,
    ("PrimaryModifyIndex", Uint),
    ("UpdatedAt", Time),
]);

/// System metadata whose key isn't in [`PUBLIC_SYSTEM_METADATA`].
const SECRET_SYSTEM_METADATA: Shape = Struct(&[CREATED, ("Key", Text), MODIFIED, ("Value", SECRET)]);

/// The shape of a body that is plain msgpack.
#[rustfmt::skip]
pub(crate) fn of(record_type: RecordType) -> Option<Shape> {
    Some(match record_type {
        RecordType::REGISTER => REGISTER,
        RecordType::KV | RecordType::TOMBSTONE => KV,
        RecordType::SESSION => SESSION,
        RecordType::TOKEN => TOKEN,
        RecordType::INDEX => Struct(&[("Key", Text), ("Value", Uint)]),
        RecordType::LEGACY_ACL => Struct(&[CREATED, ("ID", SECRET), MODIFIED, ("Name", Text), ("Rules", Text), ("Type", Text)]),
        RecordType::ACL_BOOTSTRAP => Struct(&[("AllowBootstrap", Bool), CREATED, MODIFIED]),
        RecordType::COORDINATES => List(&Struct(&[("Coord", COORD), ("Node", Text), ("Segment", Text)])),
        RecordType::QUERY => Struct(&[
            CREATED, ("DNS", Struct(&[("TTL", Text)])), ("ID", Text), MODIFIED, ("Name", Text),
            ("Service", QUERY_SERVICE), ("Session", SessionId), ("Token", SECRET),
            ("Template", Struct(&[("Regexp", Text), ("RemoveEmptyTags", Bool), ("Type", Text)])),
        ]),
        RecordType::AUTOPILOT => Struct(&[
            ("CleanupDeadServers", Bool), CREATED, ("DisableUpgradeMigration", Bool), ("LastContactThreshold", Int),
            ("MaxTrailingLogs", Uint), ("MinQuorum", Uint), MODIFIED, ("RedundancyZoneTag", Text),
            ("ServerStabilizationTime", Int), ("UpgradeVersionTag", Text),
        ]),
        RecordType::INTENTION => Struct(&[
            ("Action", Text), CREATED, ("CreatedAt", Time), ("DefaultAddr", Text), ("DefaultPort", Int),
            ("Description", Text), ("DestinationNS", Text), ("DestinationName", Text), ("Hash", Binary), ("ID", Text),
            ("Meta", Labels), MODIFIED, ("Precedence", Int), ("SourceNS", Text), ("SourceName", Text),
            ("SourceType", Text), ("UpdatedAt", Time),
        ]),
        RecordType::CA_ROOT => Struct(&[
            ("Active", Bool), CREATED, ("ExternalTrustDomain", Text), ("ID", Text), ("IntermediateCerts", TEXTS),
            MODIFIED, ("Name", Text), ("NotAfter", Time), ("NotBefore", Time), ("PrivateKeyBits", Int),
            ("PrivateKeyType", Text), ("RootCert", Text), ("RotatedOutAt", Time), ("SerialNumber", Uint),
            ("SigningCert", Text), ("SigningKey", SECRET), ("SigningKeyID", Text),
        ]),
        RecordType::CA_PROVIDER => Struct(&[
            CREATED, ("ID", Text), ("IntermediateCert", Text), MODIFIED, ("PrivateKey", SECRET), ("RootCert", Text),
        ]),
        RecordType::CA_CONFIG => Struct(&[
            ("ClusterID", Text), ("Config", Settings), CREATED, ("ForceWithoutCrossSigning", Bool), MODIFIED,
            ("Provider", Text), ("State", Labels),
        ]),
        RecordType::POLICY => Struct(&[
            CREATED, ("Datacenters", TEXTS), ("Description", Text), ("Hash", Binary), ("ID", Text), MODIFIED,
            ("Name", Text), ("Rules", Text), ("Syntax", Int),
        ]),
        RecordType::ROLE => Struct(&[
            CREATED, ("Description", Text), ("Hash", Binary), ("ID", Text), MODIFIED, ("Name", Text),
            NODE_IDENTITIES, ("Policies", LINKS), SERVICE_IDENTITIES,
        ]),
        RecordType::BINDING_RULE => Struct(&[
            ("AuthMethod", Text), ("BindName", Text), ("BindType", Text), CREATED, ("Description", Text),
            ("ID", Text), MODIFIED, ("Selector", Text),
        ]),
        RecordType::AUTH_METHOD => Struct(&[
            ("Config", Settings), CREATED, ("Description", Text), ("DisplayName", Text), ("MaxTokenTTL", Int), MODIFIED,
            ("Name", Text), ("TokenLocality", Text), ("Type", Text),
        ]),
        RecordType::CHUNKING => Struct(&[("ChunkMap", IntMap(&List(&CHUNK)))]),
        RecordType::FEDERATION => Struct(&[("Datacenter", Text), ("Op", Text), ("State", FEDERATION_STATE), ("Token", SECRET)]),
        RecordType::SYSTEM_METADATA => SECRET_SYSTEM_METADATA,
        RecordType::VIRTUAL_IP => Struct(&[CREATED, ("IP", Ip), ("ManualIPs", TEXTS), MODIFIED]),
        RecordType::FREE_VIRTUAL_IP => Struct(&[("IP", Ip), ("IsCounter", Bool)]),
        _ => return None,
    })
}

/// Finds fields by name. It resumes after the last one found, so sorted keys take one step each.
pub(crate) struct Lookup {
    fields: &'static [Field],
    next: usize,
}

impl Lookup {
    pub fn new(fields: &'static [Field]) -> Self {
        Self { fields, next: 0 }
    }

    fn search(&self, key: &[u8]) -> Option<usize> {
        let is_key = |&index: &usize| is_same(self.fields[index].0.as_bytes(), key);
        (self.next..self.fields.len()).find(is_key).or_else(|| (0..self.next).find(is_key))
    }

    #[inline(always)]
    pub fn find(&mut self, key: &[u8]) -> Option<&'static Shape> {
        let index = match self.fields.get(self.next) {
            Some((name, _)) if is_same(name.as_bytes(), key) => self.next,
            _ => self.search(key)?,
        };
        self.next = index + 1;
        Some(&self.fields[index].1)
    }
}

/// `==`, which for a name of 4 to 16 bytes is two comparisons of words instead of a call.
#[inline(always)]
fn is_same(a: &[u8], b: &[u8]) -> bool {
    fn ends<const N: usize>(name: &[u8]) -> (Option<&[u8; N]>, Option<&[u8; N]>) {
        (name.first_chunk(), name.last_chunk())
    }
    a.len() == b.len()
        && match a.len() {
            4..8 => ends::<4>(a) == ends::<4>(b),
            8..=16 => ends::<8>(a) == ends::<8>(b),
            _ => a == b,
        }
}
