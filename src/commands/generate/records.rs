//! Register records with every field that Consul 1.10 writes. Older versions skip what they lack.

use std::collections::BTreeMap;

use crate::{
    base::error::Result,
    format::wire::encode::{Encode, Encoded, Fields, Nil},
    product::consul::tables::RecordType,
};

pub(super) type Labels<'a> = Option<BTreeMap<&'a str, &'a str>>;

pub(super) struct RecordSink<'a> {
    emit: &'a mut dyn FnMut(&[u8]) -> Result<()>,
    record: Vec<u8>,
    /// A check's `Definition`, which is all zero for a check that an agent runs.
    definition: Vec<u8>,
}

#[derive(Default)]
pub(super) struct MadeNode<'a> {
    pub name: &'a str,
    pub id: &'a str,
    pub address: &'a str,
    pub meta: Labels<'a>,
    pub index: u64,
}

#[derive(Default)]
pub(super) struct MadeService<'a> {
    pub id: &'a str,
    pub name: &'a str,
    /// The instance's address, which is empty for the node's.
    pub address: &'a str,
    pub port: u64,
    pub meta: Labels<'a>,
    pub tags: Vec<&'a str>,
    pub sidecar: Option<Sidecar<'a>>,
    pub index: u64,
}

#[derive(Default)]
pub(super) struct Sidecar<'a> {
    pub id: &'a str,
    pub name: &'a str,
    /// The encoded list.
    pub upstreams: &'a [u8],
}

pub(super) struct MadeCheck<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub kind: &'a str,
    pub service: Option<&'a MadeService<'a>>,
    pub is_passing: bool,
    pub output: &'a str,
    pub index: u64,
}

const MESH_GATEWAY: Fields<'_> = Fields(&[("Mode", &"")]);
const ENVOY_CONFIG: Fields<'_> = Fields(&[("envoy_prometheus_bind_addr", &"127.0.0.1:20200")]);

#[rustfmt::skip]
pub(super) fn upstream(name: &str, port: u64) -> Vec<u8> {
    Fields(&[
        ("CentrallyConfigured", &false), ("Config", &Nil), ("Datacenter", &""), ("DestinationName", &name),
        ("DestinationNamespace", &""), ("DestinationType", &"service"), ("IngressHosts", &Nil),
        ("LocalBindAddress", &""), ("LocalBindPort", &port), ("LocalBindSocketMode", &""),
        ("LocalBindSocketPath", &""), ("MeshGateway", &MESH_GATEWAY),
    ]).encoded()
}

#[rustfmt::skip]
impl<'a> RecordSink<'a> {
    pub fn new(emit: &'a mut dyn FnMut(&[u8]) -> Result<()>) -> Self {
        let definition = Fields(&[
            ("AliasNode", &""), ("AliasService", &""), ("Body", &""), ("DeregisterCriticalServiceAfter", &0),
            ("DisableRedirects", &false), ("DockerContainerID", &""), ("GRPC", &""), ("GRPCUseTLS", &false),
            ("H2PING", &""), ("HTTP", &""), ("Header", &Nil), ("Interval", &0), ("Method", &""),
            ("OutputMaxSize", &0), ("ScriptArgs", &Nil), ("Shell", &""), ("TCP", &""), ("TLSServerName", &""),
            ("TLSSkipVerify", &false), ("TTL", &0), ("Timeout", &0),
        ]);
        Self { emit, record: Vec::new(), definition: definition.encoded() }
    }

    pub fn record(&mut self, record_type: RecordType, body: &dyn Encode) -> Result<()> {
        self.record.clear();
        self.record.push(record_type.into());
        body.encode(&mut self.record);
        (self.emit)(&self.record)
    }

    fn register(&mut self, node: &MadeNode<'_>, service: &dyn Encode, check: &dyn Encode) -> Result<()> {
        let at = &node.address;
        let tagged: [(&str, &dyn Encode); 4] = [("lan", at), ("lan_ipv4", at), ("wan", at), ("wan_ipv4", at)];
        self.record(RecordType::REGISTER, &Fields(&[
            ("Address", at), ("Check", check), ("Checks", &Nil), ("CreateIndex", &node.index),
            ("Datacenter", &"dc1"), ("ID", &node.id), ("ModifyIndex", &node.index), ("Node", &node.name),
            ("NodeMeta", &node.meta), ("Service", service), ("SkipNodeUpdate", &false),
            ("TaggedAddresses", &node.meta.is_some().then_some(Fields(&tagged))), ("Token", &""),
        ]))
    }

    pub fn node(&mut self, node: &MadeNode<'_>) -> Result<()> {
        self.register(node, &Nil, &Nil)
    }

    pub fn service(&mut self, node: &MadeNode<'_>, service: &MadeService<'_>) -> Result<()> {
        let none = Sidecar { upstreams: &[0xc0], ..Sidecar::default() };
        let (is_sidecar, sidecar) = (service.sidecar.is_some(), service.sidecar.as_ref().unwrap_or(&none));
        let if_sidecar = |text: &'static str| if is_sidecar { text } else { "" };
        let endpoint = Fields(&[("Address", &service.address), ("Port", &service.port)]);
        let tagged: [(&str, &dyn Encode); 2] = [("lan_ipv4", &endpoint), ("wan_ipv4", &endpoint)];
        self.register(node, &Fields(&[
            ("Address", &service.address),
            ("Connect", &Fields(&[("Native", &false), ("SidecarService", &Nil)])),
            ("CreateIndex", &service.index), ("EnableTagOverride", &false), ("ID", &service.id),
            ("Kind", &if_sidecar("connect-proxy")), ("LocallyRegisteredAsSidecar", &false),
            ("Meta", &service.meta), ("ModifyIndex", &service.index), ("Port", &service.port),
            ("Proxy", &Fields(&[
                ("Config", &is_sidecar.then_some(ENVOY_CONFIG)),
                ("DestinationServiceID", &sidecar.id), ("DestinationServiceName", &sidecar.name),
                ("Expose", &Fields(&[("Checks", &false), ("Paths", &Nil)])),
                ("LocalServiceAddress", &if_sidecar("127.0.0.1")),
                ("LocalServicePort", &if is_sidecar { 8080 } else { 0 }), ("LocalServiceSocketPath", &""),
                ("MeshGateway", &MESH_GATEWAY), ("Mode", &if_sidecar("transparent")),
                ("TransparentProxy", &Fields(&[("DialedDirectly", &false), ("OutboundListenerPort", &0)])),
                ("Upstreams", &Encoded(sidecar.upstreams)),
            ])),
            ("Service", &service.name), ("SocketPath", &""),
            ("TaggedAddresses", &(!service.address.is_empty()).then_some(Fields(&tagged))),
            ("Tags", &service.tags), ("Weights", &Fields(&[("Passing", &1), ("Warning", &1)])),
        ]), &Nil)
    }

    pub fn check(&mut self, node: &MadeNode<'_>, check: &MadeCheck<'_>) -> Result<()> {
        let none = MadeService::default();
        let (service, definition) = (check.service.unwrap_or(&none), std::mem::take(&mut self.definition));
        let written = self.register(node, &Nil, &Fields(&[
            ("CheckID", &check.id), ("CreateIndex", &check.index), ("Definition", &Encoded(&definition)),
            ("ExposedPort", &0), ("Interval", &""), ("ModifyIndex", &check.index), ("Name", &check.name),
            ("Node", &node.name), ("Notes", &""), ("Output", &check.output), ("ServiceID", &service.id),
            ("ServiceName", &service.name), ("ServiceTags", &service.tags),
            ("Status", &if check.is_passing { "passing" } else { "critical" }), ("Timeout", &""),
            ("Type", &check.kind),
        ]));
        self.definition = definition;
        written
    }

    pub fn serf_health(&mut self, node: &MadeNode<'_>) -> Result<()> {
        self.check(node, &MadeCheck {
            id: "serfHealth", name: "Serf Health Status", kind: "", service: None, is_passing: true,
            output: "Agent alive and reachable", index: node.index,
        })
    }
}

/// All are on loopback, so a server that acts on a generated snapshot reaches nobody.
pub(super) fn address(n: u64) -> String {
    format!("127.{}.{}.{}", 1 + (n >> 16) % 254, (n >> 8) % 256, n % 256)
}
