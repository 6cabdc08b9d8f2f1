//! Structs that the catalog and the config entries share.

use crate::{
    product::consul::versions::Version,
    schema::shape::{SECRET, Shape, Shape::*, TEXTS, field},
};

pub(super) const LOCALITY: Shape = Struct(&[field("Region", Text), field("Zone", Text)]);

pub(super) const MODE: Shape = Struct(&[field("Mode", Text)]);

pub(super) const EXPOSE: Shape = Struct(&[field("Checks", Bool), field("Paths", List(&EXPOSE_PATH))]);

const EXPOSE_PATH: Shape = Struct(&[
    field("ListenerPort", Int),
    field("LocalPathPort", Int),
    field("ParsedFromCheck", Bool),
    field("Path", Text),
    field("Protocol", Text),
]);

pub(super) const TRANSPARENT_PROXY: Shape =
    Struct(&[field("DialedDirectly", Bool), field("OutboundListenerPort", Int)]);

pub(super) const ENVOY_EXTENSION: Shape = Struct(&[
    field("Arguments", Settings),
    field("ConsulVersion", Text).since(1, 16, 0),
    field("EnvoyVersion", Text).since(1, 16, 0),
    field("Name", Text),
    field("Required", Bool),
]);

pub(super) const ACCESS_LOGS: Shape = Struct(&[
    field("DisableListenerLogs", Bool),
    field("Enabled", Bool),
    field("JSONFormat", Text),
    field("Path", Text),
    field("TextFormat", Text),
    field("Type", Text),
]);

pub(super) const HTTP_HEADER_MODIFIERS: Shape =
    Struct(&[field("Add", Map(&SECRET)), field("Remove", TEXTS), field("Set", Map(&SECRET))]);

pub(super) const PASSIVE_HEALTH_CHECK: Shape = Struct(&[
    field("BaseEjectionTime", Int).since(1, 15, 3).backported_to(&[Version(1, 14, 7)]),
    field("EnforcingConsecutive5xx", Uint32).since(1, 13, 2).backported_to(&[Version(1, 12, 5)]),
    field("Interval", Int),
    field("MaxEjectionPercent", Uint32).since(1, 15, 3).backported_to(&[Version(1, 14, 7)]),
    field("MaxFailures", Uint32),
]);

pub(super) const RESOLVER_FAILOVER_POLICY: Shape = Struct(&[field("Mode", Text), field("Regions", TEXTS)]);
