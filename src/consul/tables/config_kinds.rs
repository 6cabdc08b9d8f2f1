//! The fields of the kinds of config entry that 1.7.3 has, on which they have been tried.
//!
//! Only checking reads this table. Later kinds are not in it, and have maps that no shape describes.

use super::shape::{
    CREATED, EXPOSE, Field, MESH_GATEWAY, MODIFIED,
    Shape::{self, *},
    TEXTS,
};

const KIND: Field = ("Kind", Text);
const NAME: Field = ("Name", Text);
const NAMESPACE: Field = ("Namespace", Text);
const SERVICE: Field = ("Service", Text);
const SUBSET: Field = ("ServiceSubset", Text);

/// Around the entry. The view has found that already.
pub(crate) const REQUEST: Shape = Struct(&[("Datacenter", Text), ("Op", Text), ("Token", Text)]);

#[rustfmt::skip]
const MATCHERS: Shape = List(&Struct(&[
    ("Exact", Text), ("Invert", Bool), NAME, ("Prefix", Text), ("Present", Bool), ("Regex", Text), ("Suffix", Text),
]));

#[rustfmt::skip]
const ROUTE: Shape = Struct(&[
    ("Destination", Struct(&[
        NAMESPACE, ("NumRetries", Uint), ("PrefixRewrite", Text), ("RequestTimeout", Int),
        ("RetryOnConnectFailure", Bool), ("RetryOnStatusCodes", List(&Uint)), SERVICE, SUBSET,
    ])),
    ("Match", Struct(&[("HTTP", Struct(&[
        ("Header", MATCHERS), ("Methods", TEXTS), ("PathExact", Text), ("PathPrefix", Text), ("PathRegex", Text),
        ("QueryParam", MATCHERS),
    ]))])),
]);

#[rustfmt::skip]
pub(crate) fn of(kind: &[u8]) -> Option<Shape> {
    Some(match kind {
        b"proxy-defaults" => Struct(&[("Config", Settings), CREATED, EXPOSE, KIND, MESH_GATEWAY, MODIFIED, NAME]),
        b"service-defaults" => Struct(&[
            CREATED, EXPOSE, ("ExternalSNI", Text), KIND, MESH_GATEWAY, MODIFIED, NAME, ("Protocol", Text),
        ]),
        b"service-resolver" => Struct(&[
            ("ConnectTimeout", Int), CREATED, ("DefaultSubset", Text),
            ("Failover", Map(&Struct(&[("Datacenters", TEXTS), NAMESPACE, SERVICE, SUBSET]))),
            KIND, MODIFIED, NAME, ("Redirect", Struct(&[("Datacenter", Text), NAMESPACE, SERVICE, SUBSET])),
            ("Subsets", Map(&Struct(&[("Filter", Text), ("OnlyPassing", Bool)]))),
        ]),
        b"service-router" => Struct(&[CREATED, KIND, MODIFIED, NAME, ("Routes", List(&ROUTE))]),
        b"service-splitter" => Struct(&[
            CREATED, KIND, MODIFIED, NAME, ("Splits", List(&Struct(&[NAMESPACE, SERVICE, SUBSET, ("Weight", Float)]))),
        ]),
        _ => return None,
    })
}
