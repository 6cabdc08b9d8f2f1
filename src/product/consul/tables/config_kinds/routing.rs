//! The discovery chain: routers, splitters and resolvers.

use super::ConfigKind;
use crate::{
    base::release::Version,
    product::consul::{
        tables::common::{
            ENTRY_HASH, ENTRY_META, HTTP_HEADER_MODIFIERS, MODE, NAMESPACE, PARTITION,
            RESOLVER_FAILOVER_POLICY,
        },
        versions,
    },
    schema::shape::{CREATED, MODIFIED, SECRET, Shape, Shape::*, TEXTS, field},
};

pub(super) const KINDS: &[ConfigKind] = &[
    ConfigKind {
        name: "service-router",
        versions: versions::HAS_DISCOVERY_CHAINS,
        needs_enterprise: false,
        shape: SERVICE_ROUTER,
    },
    ConfigKind {
        name: "service-splitter",
        versions: versions::HAS_DISCOVERY_CHAINS,
        needs_enterprise: false,
        shape: SERVICE_SPLITTER,
    },
    ConfigKind {
        name: "service-resolver",
        versions: versions::HAS_DISCOVERY_CHAINS,
        needs_enterprise: false,
        shape: SERVICE_RESOLVER,
    },
];

const SERVICE_ROUTER: Shape = Struct(&[
    CREATED,
    ENTRY_HASH,
    field("Kind", Text),
    ENTRY_META,
    MODIFIED,
    field("Name", Text),
    field("Routes", List(&SERVICE_ROUTE)),
    NAMESPACE,
    PARTITION,
]);

const SERVICE_ROUTE: Shape = Struct(&[field("Destination", ROUTE_DESTINATION), field("Match", ROUTE_MATCH)]);

const ROUTE_DESTINATION: Shape = Struct(&[
    field("IdleTimeout", Int).since(1, 14, 2),
    field("Namespace", Text),
    field("NumRetries", Uint32),
    field("Partition", Text).since(1, 11, 0),
    field("PrefixRewrite", Text),
    field("RequestHeaders", HTTP_HEADER_MODIFIERS).since(1, 11, 0),
    field("RequestTimeout", Int),
    field("ResponseHeaders", HTTP_HEADER_MODIFIERS).since(1, 11, 0),
    field("RetryOn", TEXTS).since(1, 14, 0),
    field("RetryOnConnectFailure", Bool),
    field("RetryOnStatusCodes", List(&Uint32)),
    field("Service", Text),
    field("ServiceSubset", Text),
]);

const ROUTE_MATCH: Shape = Struct(&[field("HTTP", ROUTE_HTTP_MATCH)]);

const ROUTE_HTTP_MATCH: Shape = Struct(&[
    field("CaseInsensitive", Bool).since(1, 17, 3),
    field("Header", List(&ROUTE_HTTP_MATCH_HEADER)),
    field("Methods", TEXTS),
    field("PathExact", Text),
    field("PathPrefix", Text),
    field("PathRegex", Text),
    field("QueryParam", List(&ROUTE_HTTP_MATCH_QUERY_PARAM)),
]);

const ROUTE_HTTP_MATCH_HEADER: Shape = Struct(&[
    field("Exact", SECRET),
    field("Invert", Bool),
    field("Name", Text),
    field("Prefix", SECRET),
    field("Present", Bool),
    field("Regex", SECRET),
    field("Suffix", SECRET),
]);

const ROUTE_HTTP_MATCH_QUERY_PARAM: Shape =
    Struct(&[field("Exact", SECRET), field("Name", Text), field("Present", Bool), field("Regex", SECRET)]);

const SERVICE_SPLITTER: Shape = Struct(&[
    CREATED,
    ENTRY_HASH,
    field("Kind", Text),
    ENTRY_META,
    MODIFIED,
    field("Name", Text),
    field("Splits", List(&SERVICE_SPLIT)),
    NAMESPACE,
    PARTITION,
]);

const SERVICE_SPLIT: Shape = Struct(&[
    field("Namespace", Text),
    field("Partition", Text).since(1, 11, 0),
    field("RequestHeaders", HTTP_HEADER_MODIFIERS).since(1, 11, 0),
    field("ResponseHeaders", HTTP_HEADER_MODIFIERS).since(1, 11, 0),
    field("Service", Text),
    field("ServiceSubset", Text),
    field("Weight", Float32),
]);

const SERVICE_RESOLVER: Shape = Struct(&[
    field("ConnectTimeout", Int),
    CREATED,
    field("DefaultSubset", Text),
    field("Failover", Map(&RESOLVER_FAILOVER)),
    ENTRY_HASH,
    field("Kind", Text),
    field("LoadBalancer", LOAD_BALANCER).since(1, 9, 0),
    ENTRY_META,
    MODIFIED,
    field("Name", Text),
    field("PrioritizeByLocality", MODE).since(1, 16, 0),
    field("Redirect", RESOLVER_REDIRECT),
    field("RequestTimeout", Int).since(1, 15, 1).backported_to(&[Version(1, 13, 7), Version(1, 14, 5)]),
    field("Subsets", Map(&RESOLVER_SUBSET)),
    NAMESPACE,
    PARTITION,
]);

const RESOLVER_FAILOVER: Shape = Struct(&[
    field("Datacenters", TEXTS),
    field("Namespace", Text),
    field("Policy", RESOLVER_FAILOVER_POLICY).since(1, 16, 0),
    field("SamenessGroup", Text).since(1, 16, 0),
    field("Service", Text),
    field("ServiceSubset", Text),
    field("Targets", List(&RESOLVER_FAILOVER_TARGET)).since(1, 14, 0),
]);

const RESOLVER_FAILOVER_TARGET: Shape = Struct(&[
    field("Datacenter", Text),
    field("Namespace", Text),
    field("Partition", Text),
    field("Peer", Text),
    field("Service", Text),
    field("ServiceSubset", Text),
]);

const LOAD_BALANCER: Shape = Struct(&[
    field("HashPolicies", List(&HASH_POLICY)),
    field("LeastRequestConfig", LEAST_REQUEST),
    field("Policy", Text),
    field("RingHashConfig", RING_HASH),
]);

const HASH_POLICY: Shape = Struct(&[
    field("CookieConfig", COOKIE),
    field("Field", Text),
    field("FieldValue", Text),
    field("SourceIP", Bool),
    field("Terminal", Bool),
]);

const COOKIE: Shape = Struct(&[field("Path", Text), field("Session", Bool), field("TTL", Int)]);

const LEAST_REQUEST: Shape = Struct(&[field("ChoiceCount", Uint32)]);

const RING_HASH: Shape = Struct(&[field("MaximumRingSize", Uint), field("MinimumRingSize", Uint)]);

const RESOLVER_REDIRECT: Shape = Struct(&[
    field("Datacenter", Text),
    field("Namespace", Text),
    field("Partition", Text).since(1, 11, 0),
    field("Peer", Text).since(1, 14, 0),
    field("SamenessGroup", Text).since(1, 16, 0),
    field("Service", Text),
    field("ServiceSubset", Text),
]);

const RESOLVER_SUBSET: Shape = Struct(&[field("Filter", Text), field("OnlyPassing", Bool)]);
