//! Ingress and terminating gateways.

use super::ConfigKind;
use crate::{
    base::release::Version,
    product::consul::{
        tables::common::{
            ENTRY_HASH, ENTRY_META, HTTP_HEADER_MODIFIERS, NAMESPACE, PARTITION, PASSIVE_HEALTH_CHECK,
        },
        versions,
    },
    schema::shape::{CREATED, MODIFIED, Shape, Shape::*, TEXTS, field},
};

pub(super) const KINDS: &[ConfigKind] = &[
    ConfigKind {
        name: "ingress-gateway",
        versions: versions::HAS_GATEWAYS,
        needs_enterprise: false,
        shape: INGRESS_GATEWAY,
    },
    ConfigKind {
        name: "terminating-gateway",
        versions: versions::HAS_GATEWAYS,
        needs_enterprise: false,
        shape: TERMINATING_GATEWAY,
    },
];

const INGRESS_GATEWAY: Shape = Struct(&[
    CREATED,
    field("Defaults", INGRESS_DEFAULTS)
        .since(1, 13, 3)
        .backported_to(&[Version(1, 11, 11), Version(1, 12, 6)]),
    ENTRY_HASH,
    field("Kind", Text),
    field("Listeners", List(&INGRESS_LISTENER)),
    ENTRY_META,
    MODIFIED,
    field("Name", Text),
    field("TLS", GATEWAY_TLS),
    NAMESPACE,
    PARTITION,
]);

const INGRESS_DEFAULTS: Shape = Struct(&[
    field("MaxConcurrentRequests", Uint32),
    field("MaxConnections", Uint32),
    field("MaxPendingRequests", Uint32),
    field("PassiveHealthCheck", PASSIVE_HEALTH_CHECK).since(1, 15, 0),
]);

const INGRESS_LISTENER: Shape = Struct(&[
    field("Port", Int),
    field("Protocol", Text),
    field("Services", List(&INGRESS_SERVICE)),
    field("TLS", GATEWAY_TLS).since(1, 11, 0),
]);

const INGRESS_SERVICE: Shape = Struct(&[
    field("Hosts", TEXTS),
    field("MaxConcurrentRequests", Uint32)
        .since(1, 13, 3)
        .backported_to(&[Version(1, 11, 11), Version(1, 12, 6)]),
    field("MaxConnections", Uint32).since(1, 13, 3).backported_to(&[Version(1, 11, 11), Version(1, 12, 6)]),
    field("MaxPendingRequests", Uint32)
        .since(1, 13, 3)
        .backported_to(&[Version(1, 11, 11), Version(1, 12, 6)]),
    ENTRY_META,
    field("Name", Text),
    field("PassiveHealthCheck", PASSIVE_HEALTH_CHECK).since(1, 15, 0),
    field("RequestHeaders", HTTP_HEADER_MODIFIERS).since(1, 11, 0),
    field("ResponseHeaders", HTTP_HEADER_MODIFIERS).since(1, 11, 0),
    field("TLS", GATEWAY_SERVICE_TLS).since(1, 11, 0),
    NAMESPACE,
    PARTITION,
]);

const GATEWAY_SERVICE_TLS: Shape = Struct(&[field("SDS", GATEWAY_TLS_SDS)]);

const GATEWAY_TLS_SDS: Shape = Struct(&[field("CertResource", Text), field("ClusterName", Text)]);

const GATEWAY_TLS: Shape = Struct(&[
    field("CipherSuites", TEXTS).since(1, 11, 2),
    field("Enabled", Bool),
    field("SDS", GATEWAY_TLS_SDS).since(1, 11, 0),
    field("TLSMaxVersion", Text).since(1, 11, 2),
    field("TLSMinVersion", Text).since(1, 11, 2),
]);

const TERMINATING_GATEWAY: Shape = Struct(&[
    CREATED,
    ENTRY_HASH,
    field("Kind", Text),
    ENTRY_META,
    MODIFIED,
    field("Name", Text),
    field("Services", List(&LINKED_SERVICE)),
    NAMESPACE,
    PARTITION,
]);

const LINKED_SERVICE: Shape = Struct(&[
    field("CAFile", Text),
    field("CertFile", Text),
    field("DisableAutoHostRewrite", Bool).since(1, 18, 2),
    field("KeyFile", Text),
    field("Name", Text),
    field("SNI", Text),
    NAMESPACE,
    PARTITION,
]);
