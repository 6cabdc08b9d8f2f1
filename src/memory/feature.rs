//! The things that a restore's cost is linear in.

use serde::{Deserialize, Serialize};

macro_rules! features {
    ($($(#[$doc:meta])* $feature:ident: $label:literal),+ $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub(crate) enum Feature {
            $($(#[$doc])* $feature),+
        }

        impl Feature {
            pub const ALL: &[Feature] = &[$(Feature::$feature),+];

            pub fn label(self) -> &'static str {
                match self {
                    $(Feature::$feature => $label),+
                }
            }
        }
    };
}

features! {
    /// The feature whose amount is always one.
    Base: "the idle server",
    Nodes: "nodes",
    NodeMeta: "pairs of node metadata",
    /// The square of the number of nodes with an ID. Each one is compared with all before it.
    NodesSquared: "comparisons of node IDs",
    /// Sidecars included.
    Services: "service instances",
    /// The node's name and the service's ID, which every index of the table repeats.
    ServiceKeyBytes: "bytes of service IDs in indexes",
    Sidecars: "sidecars",
    ServiceNames: "service names",
    Upstreams: "upstreams",
    /// A service's `Meta`, `TaggedAddresses` and `Proxy.Config`, and a check's `Header`, unless empty.
    ServiceMaps: "maps in services and checks",
    ServiceMeta: "pairs of service metadata",
    /// Each check has its own copy of its service's.
    Tags: "tags",
    Checks: "checks",
    /// The node's name and the check's ID, which every index of the table repeats.
    CheckKeyBytes: "bytes of check IDs in indexes",
    /// Each check of a node times the services on that node.
    NodeCheckServices: "services under node checks",
    Coordinates: "coordinates",
    KvEntries: "keys",
    KvKeyBytes: "bytes of key names in indexes",
    /// The places where keys part ways, each of which is a node in the index's radix tree.
    KvBranches: "branches between keys",
    Locks: "locks",
    Sessions: "sessions",
    SessionChecks: "checks of sessions",
    Tombstones: "tombstones",
    Tokens: "tokens",
    /// Policies, roles, an auth method and an expiry, each of which puts a token in an index.
    TokenLinks: "links of tokens",
    /// Policies, roles, binding rules and auth methods.
    AclRules: "policies and roles",
    Intentions: "intentions",
    ConfigEntries: "config entries",
    Queries: "prepared queries",
    IndexRows: "index rows",
    OtherRecords: "other records",
    /// The length of the string values in services and checks, without the node that they repeat. They
    /// are loaded amid much garbage, which the collector lets grow with them.
    CatalogBytes: "bytes of text in the catalog",
    /// The length of all other string values.
    PayloadBytes: "bytes of text and values",
    /// A gateway with a wildcard has one for every service name.
    GatewayLinks: "links of gateways to services",
    /// Distinct pairs of a service and one of its upstreams.
    Pairs: "service-upstream pairs",
    /// The sum over those pairs of n(n+1)/2, for the n proxies that declare the pair.
    SetEntries: "copies of sidecar list entries",
}
