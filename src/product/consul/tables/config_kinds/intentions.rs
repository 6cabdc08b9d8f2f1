//! Who may connect to whom, and the JWT providers that intentions name.

use super::ConfigKind;
use crate::{
    product::consul::{
        tables::common::{ENTRY_HASH, NAMESPACE, PARTITION},
        versions,
    },
    schema::shape::{CREATED, MODIFIED, SECRET, Shape, Shape::*, TEXTS, field},
};

pub(super) const KINDS: &[ConfigKind] = &[
    ConfigKind {
        name: "service-intentions",
        versions: versions::HAS_INTENTION_ENTRIES,
        needs_enterprise: false,
        shape: SERVICE_INTENTIONS,
    },
    ConfigKind {
        name: "jwt-provider",
        versions: versions::HAS_JWT_PROVIDERS,
        needs_enterprise: false,
        shape: JWT_PROVIDER,
    },
];

const SERVICE_INTENTIONS: Shape = Struct(&[
    CREATED,
    ENTRY_HASH,
    field("JWT", INTENTION_JWT_REQUIREMENT).since(1, 16, 0),
    field("Kind", Text),
    field("Meta", Labels),
    MODIFIED,
    field("Name", Text),
    field("Sources", ListWithoutNil(&SOURCE_INTENTION)),
    NAMESPACE,
    PARTITION,
]);

pub(crate) const INTENTION_JWT_REQUIREMENT: Shape =
    Struct(&[field("Providers", List(&INTENTION_JWT_PROVIDER))]);

const INTENTION_JWT_PROVIDER: Shape =
    Struct(&[field("Name", Text), field("VerifyClaims", List(&INTENTION_JWT_CLAIM_VERIFICATION))]);

const INTENTION_JWT_CLAIM_VERIFICATION: Shape = Struct(&[field("Path", TEXTS), field("Value", Text)]);

const SOURCE_INTENTION: Shape = Struct(&[
    field("Action", Text),
    field("Description", Text),
    field("LegacyCreateTime", Time).derived(),
    field("LegacyID", Text).derived(),
    field("LegacyMeta", Labels).derived(),
    field("LegacyUpdateTime", Time).derived(),
    field("Name", Text),
    field("Peer", Text).since(1, 13, 0),
    field("Permissions", List(&INTENTION_PERMISSION)),
    field("Precedence", Int).derived(),
    field("SamenessGroup", Text).since(1, 16, 0),
    field("Type", Text),
    NAMESPACE,
    PARTITION,
]);

pub(crate) const INTENTION_PERMISSION: Shape = Struct(&[
    field("Action", Text),
    field("HTTP", INTENTION_HTTP_PERMISSION),
    field("JWT", INTENTION_JWT_REQUIREMENT).since(1, 16, 0),
]);

const INTENTION_HTTP_PERMISSION: Shape = Struct(&[
    field("Header", List(&INTENTION_HTTP_HEADER_PERMISSION)),
    field("Methods", TEXTS),
    field("PathExact", Text),
    field("PathPrefix", Text),
    field("PathRegex", Text),
]);

const INTENTION_HTTP_HEADER_PERMISSION: Shape = Struct(&[
    field("Contains", SECRET).since(1, 20, 1),
    field("Exact", SECRET),
    field("IgnoreCase", Bool).since(1, 20, 1),
    field("Invert", Bool),
    field("Name", Text),
    field("Prefix", SECRET),
    field("Present", Bool),
    field("Regex", SECRET),
    field("Suffix", SECRET),
]);

const JWT_PROVIDER: Shape = Struct(&[
    field("Audiences", TEXTS),
    field("CacheConfig", JWT_CACHE),
    field("ClockSkewSeconds", Int),
    CREATED,
    field("Forwarding", JWT_FORWARDING),
    ENTRY_HASH,
    field("Issuer", Text),
    field("JSONWebKeySet", JSON_WEB_KEY_SET),
    field("Kind", Text),
    field("Locations", List(&JWT_LOCATION)),
    field("Meta", Labels),
    MODIFIED,
    field("Name", Text),
    NAMESPACE,
    PARTITION,
]);

const JWT_CACHE: Shape = Struct(&[field("Size", Int)]);

const JWT_FORWARDING: Shape = Struct(&[field("HeaderName", Text), field("PadForwardPayloadHeader", Bool)]);

const JSON_WEB_KEY_SET: Shape = Struct(&[field("Local", LOCAL_JWKS), field("Remote", REMOTE_JWKS)]);

const LOCAL_JWKS: Shape = Struct(&[field("Filename", Text), field("JWKS", SECRET)]);

const REMOTE_JWKS: Shape = Struct(&[
    field("CacheDuration", Int),
    field("FetchAsynchronously", Bool),
    field("JWKSCluster", JWKS_CLUSTER).since(1, 16, 1),
    field("RequestTimeoutMs", Int),
    field("RetryPolicy", JWKS_RETRY_POLICY),
    field("URI", SECRET),
    field("UseSNI", Bool).since(1, 21, 0),
]);

const JWKS_CLUSTER: Shape = Struct(&[
    field("ConnectTimeout", Int),
    field("DiscoveryType", Text),
    field("TLSCertificates", JWKS_TLS_CERTIFICATE),
]);

const JWKS_TLS_CERTIFICATE: Shape = Struct(&[
    field("CaCertificateProviderInstance", JWKS_TLS_CERT_PROVIDER_INSTANCE),
    field("TrustedCA", JWKS_TLS_CERT_TRUSTED_CA),
]);

const JWKS_TLS_CERT_PROVIDER_INSTANCE: Shape =
    Struct(&[field("CertificateName", Text), field("InstanceName", Text)]);

const JWKS_TLS_CERT_TRUSTED_CA: Shape = Struct(&[
    field("EnvironmentVariable", Text),
    field("Filename", Text),
    field("InlineBytes", Blob),
    field("InlineString", Text),
]);

const JWKS_RETRY_POLICY: Shape =
    Struct(&[field("NumRetries", Int), field("RetryPolicyBackOff", RETRY_POLICY_BACK_OFF)]);

const RETRY_POLICY_BACK_OFF: Shape = Struct(&[field("BaseInterval", Int), field("MaxInterval", Int)]);

const JWT_LOCATION: Shape = Struct(&[
    field("Cookie", JWT_LOCATION_COOKIE),
    field("Header", JWT_LOCATION_HEADER),
    field("QueryParam", JWT_LOCATION_QUERY_PARAM),
]);

const JWT_LOCATION_COOKIE: Shape = Struct(&[field("Name", Text)]);

const JWT_LOCATION_HEADER: Shape =
    Struct(&[field("Forward", Bool), field("Name", Text), field("ValuePrefix", Text)]);

const JWT_LOCATION_QUERY_PARAM: Shape = Struct(&[field("Name", Text)]);
