//! API gateways, with their routes and certificates.

use super::ConfigKind;
use crate::{
    base::release::Version,
    product::consul::{
        tables::common::{ENTRY_HASH, HTTP_HEADER_MODIFIERS, NAMESPACE, PARTITION},
        versions,
    },
    schema::shape::{CREATED, MODIFIED, SECRET, Shape, Shape::*, TEXTS, enterprise, field},
};

pub(super) const KINDS: &[ConfigKind] = &[
    ConfigKind {
        name: "api-gateway",
        versions: versions::HAS_API_GATEWAYS,
        needs_enterprise: false,
        shape: API_GATEWAY,
    },
    ConfigKind {
        name: "bound-api-gateway",
        versions: versions::HAS_API_GATEWAYS,
        needs_enterprise: false,
        shape: BOUND_API_GATEWAY,
    },
    ConfigKind {
        name: "inline-certificate",
        versions: versions::HAS_API_GATEWAYS,
        needs_enterprise: false,
        shape: INLINE_CERTIFICATE,
    },
    ConfigKind {
        name: "http-route",
        versions: versions::HAS_API_GATEWAYS,
        needs_enterprise: false,
        shape: HTTP_ROUTE,
    },
    ConfigKind {
        name: "tcp-route",
        versions: versions::HAS_API_GATEWAYS,
        needs_enterprise: false,
        shape: TCP_ROUTE,
    },
    ConfigKind {
        name: "file-system-certificate",
        versions: versions::HAS_FILE_CERTIFICATES,
        needs_enterprise: false,
        shape: FILE_SYSTEM_CERTIFICATE,
    },
];

const API_GATEWAY: Shape = Struct(&[
    CREATED,
    ENTRY_HASH,
    field("Kind", Text),
    field("Listeners", List(&API_GATEWAY_LISTENER)),
    field("Meta", Labels),
    MODIFIED,
    field("Name", Text),
    field("Status", STATUS).derived(),
    NAMESPACE,
    PARTITION,
]);

const API_GATEWAY_LISTENER: Shape = Struct(&[
    field("Default", API_GATEWAY_POLICY).since(1, 17, 0),
    field("Hostname", Text),
    field("MaxRequestHeadersKB", Uint32).since(1, 21, 5),
    field("Name", Text),
    field("Override", API_GATEWAY_POLICY).since(1, 17, 0),
    field("Port", Int),
    field("Protocol", Text),
    field("TLS", API_GATEWAY_TLS),
]);

const API_GATEWAY_POLICY: Shape = Struct(&[enterprise("JWT", Struct(&[]))]);

const API_GATEWAY_TLS: Shape = Struct(&[
    field("Certificates", List(&RESOURCE_REFERENCE)),
    field("CipherSuites", TEXTS),
    field("MaxVersion", Text),
    field("MinVersion", Text),
]);

const RESOURCE_REFERENCE: Shape = Struct(&[
    field("Kind", Text)
        .with_later_words(&[("file-system-certificate", versions::HAS_FILE_CERTIFICATES.start)]),
    field("Name", Text),
    field("SectionName", Text),
    NAMESPACE,
    PARTITION,
]);

const STATUS: Shape = Struct(&[field("Conditions", List(&CONDITION))]);

const CONDITION: Shape = Struct(&[
    field("LastTransitionTime", Time),
    field("Message", Text),
    field("Reason", Text),
    field("Resource", RESOURCE_REFERENCE),
    field("Status", Text),
    field("Type", Text),
]);

const BOUND_API_GATEWAY: Shape = Struct(&[
    CREATED,
    ENTRY_HASH,
    field("Kind", Text),
    field("Listeners", List(&BOUND_API_GATEWAY_LISTENER)),
    field("Meta", Labels),
    MODIFIED,
    field("Name", Text),
    field("Services", KeyedMap(&SERVICE_NAME, &List(&RESOURCE_REFERENCE)))
        .since(1, 17, 1)
        .backported_to(&[Version(1, 15, 8), Version(1, 16, 4)]),
    NAMESPACE,
    PARTITION,
]);

const BOUND_API_GATEWAY_LISTENER: Shape = Struct(&[
    field("Certificates", List(&RESOURCE_REFERENCE)),
    field("Name", Text),
    field("Routes", List(&RESOURCE_REFERENCE)),
]);

const SERVICE_NAME: Shape = Struct(&[]);

const INLINE_CERTIFICATE: Shape = Struct(&[
    field("Certificate", Text),
    CREATED,
    ENTRY_HASH,
    field("Kind", Text),
    field("Meta", Labels),
    MODIFIED,
    field("Name", Text),
    field("PrivateKey", SECRET),
    NAMESPACE,
    PARTITION,
]);

const FILE_SYSTEM_CERTIFICATE: Shape = Struct(&[
    field("Certificate", Text),
    CREATED,
    ENTRY_HASH,
    field("Kind", Text),
    field("Meta", Labels),
    MODIFIED,
    field("Name", Text),
    field("PrivateKey", SECRET),
    NAMESPACE,
    PARTITION,
]);

const HTTP_ROUTE: Shape = Struct(&[
    CREATED,
    ENTRY_HASH,
    field("Hostnames", TEXTS),
    field("Kind", Text),
    field("Meta", Labels),
    MODIFIED,
    field("Name", Text),
    field("Parents", List(&RESOURCE_REFERENCE)),
    field("Rules", List(&HTTP_ROUTE_RULE)),
    field("Status", STATUS).derived(),
    NAMESPACE,
    PARTITION,
]);

const HTTP_ROUTE_RULE: Shape = Struct(&[
    field("Filters", HTTP_FILTERS),
    field("Matches", List(&HTTP_MATCH)),
    field("ResponseFilters", HTTP_RESPONSE_FILTERS).since(1, 17, 0),
    field("Services", List(&HTTP_SERVICE)),
]);

const HTTP_FILTERS: Shape = Struct(&[
    field("Headers", List(&HTTP_HEADER_MODIFIERS)),
    enterprise("JWT", Struct(&[])).since(1, 17, 0),
    field("RetryFilter", RETRY_FILTER).since(1, 17, 0),
    field("TimeoutFilter", TIMEOUT_FILTER).since(1, 17, 0),
    field("URLRewrite", URL_REWRITE),
]);

const RETRY_FILTER: Shape = Struct(&[
    field("NumRetries", Uint32),
    field("RetryOn", TEXTS),
    field("RetryOnConnectFailure", Bool),
    field("RetryOnStatusCodes", List(&Uint32)),
]);

const TIMEOUT_FILTER: Shape = Struct(&[field("IdleTimeout", Int), field("RequestTimeout", Int)]);

const URL_REWRITE: Shape = Struct(&[field("Path", Text)]);

const HTTP_MATCH: Shape = Struct(&[
    field("Headers", List(&HTTP_VALUE_MATCH)),
    field("Method", Text),
    field("Path", HTTP_PATH_MATCH),
    field("Query", List(&HTTP_VALUE_MATCH)),
]);

const HTTP_VALUE_MATCH: Shape = Struct(&[field("Match", Text), field("Name", Text), field("Value", SECRET)]);

const HTTP_PATH_MATCH: Shape = Struct(&[field("Match", Text), field("Value", Text)]);

const HTTP_RESPONSE_FILTERS: Shape = Struct(&[field("Headers", List(&HTTP_HEADER_MODIFIERS))]);

const HTTP_SERVICE: Shape = Struct(&[
    field("Filters", HTTP_FILTERS),
    field("Name", Text),
    field("ResponseFilters", HTTP_RESPONSE_FILTERS).since(1, 17, 0),
    field("Weight", Int),
    NAMESPACE,
    PARTITION,
]);

const TCP_ROUTE: Shape = Struct(&[
    CREATED,
    ENTRY_HASH,
    field("Kind", Text),
    field("Meta", Labels),
    MODIFIED,
    field("Name", Text),
    field("Parents", List(&RESOURCE_REFERENCE)),
    field("Services", List(&TCP_SERVICE)),
    field("Status", STATUS).derived(),
    NAMESPACE,
    PARTITION,
]);

const TCP_SERVICE: Shape = Struct(&[field("Name", Text), NAMESPACE, PARTITION]);
