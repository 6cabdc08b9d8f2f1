//! Views of a Register record, which holds a node and perhaps one of its services or checks.

use bumpalo::{Bump, collections::Vec as ArenaVec};

use crate::{
    base::names::{SERF_HEALTH, SERVER_SERVICE, Scope, unless_default},
    format::wire::{
        WireResult,
        cursor::{Cursor, TextList, TextMap},
        places::{FieldPlace, Places, places},
    },
};

pub(crate) struct Register<'a> {
    pub node: NodeView<'a>,
    pub service: Option<&'a ServiceView<'a>>,
    /// A server writes one at most, and never together with a service.
    pub checks: &'a [CheckView<'a>],
}

/// The node's fields, which every record of that node repeats.
pub(crate) struct NodeView<'a> {
    pub name: &'a [u8],
    pub id: &'a [u8],
    pub address: &'a [u8],
    pub datacenter: &'a [u8],
    pub meta: TextMap<'a>,
    pub scope: Scope<'a>,
    pub skip_update: bool,
    pub modify_index: u64,
}

pub(crate) struct ServiceView<'a> {
    pub id: &'a [u8],
    pub name: &'a [u8],
    /// The kind of service, which is empty for an ordinary service.
    pub kind: &'a [u8],
    pub namespace: &'a [u8],
    pub peer: &'a [u8],
    pub address: &'a [u8],
    /// The port, which is zero unless it is an unsigned integer.
    pub port: u64,
    pub meta: TextMap<'a>,
    pub tags: TextList<'a>,
    pub is_native: bool,
    pub destination_id: &'a [u8],
    pub destination_name: &'a [u8],
    pub upstreams: &'a [Upstream<'a>],
    pub modify_index: u64,
    /// How many of `Meta`, `TaggedAddresses` and `Proxy.Config` have entries.
    pub maps: u8,
    pub payload: u64,
}

#[derive(Default)]
pub(crate) struct Upstream<'a> {
    pub name: &'a [u8],
    pub namespace: &'a [u8],
    pub partition: &'a [u8],
    pub peer: &'a [u8],
    pub datacenter: &'a [u8],
    pub is_query: bool,
}

pub(crate) struct CheckView<'a> {
    pub id: &'a [u8],
    pub node: &'a [u8],
    /// The ID of the check's instance, which is empty for a check of the node itself.
    pub service_id: &'a [u8],
    pub service_name: &'a [u8],
    pub namespace: &'a [u8],
    pub peer: &'a [u8],
    pub status: &'a [u8],
    pub kind: &'a [u8],
    pub session_name: &'a [u8],
    pub tags: TextList<'a>,
    pub has_headers: bool,
    pub modify_index: u64,
    pub payload: u64,
}

places! {
    RegisterPlaces {
        address: FieldPlace = b"Address",
        check: Option<CheckPlaces> = b"Check",
        checks: FieldPlace = b"Checks",
        datacenter: FieldPlace = b"Datacenter",
        id: FieldPlace = b"ID",
        modify_index: FieldPlace = b"ModifyIndex",
        name: FieldPlace = b"Node",
        meta: FieldPlace = b"NodeMeta",
        partition: FieldPlace = b"Partition",
        peer: FieldPlace = b"PeerName",
        service: Option<ServicePlaces> = b"Service",
        skip_update: FieldPlace = b"SkipNodeUpdate",
    }
    ServicePlaces {
        address: FieldPlace = b"Address",
        connect: ConnectPlaces = b"Connect",
        id: FieldPlace = b"ID",
        kind: FieldPlace = b"Kind",
        meta: FieldPlace = b"Meta",
        modify_index: FieldPlace = b"ModifyIndex",
        namespace: FieldPlace = b"Namespace",
        peer: FieldPlace = b"PeerName",
        port: FieldPlace = b"Port",
        proxy: ProxyPlaces = b"Proxy",
        name: FieldPlace = b"Service",
        tagged_addresses: FieldPlace = b"TaggedAddresses",
        tags: FieldPlace = b"Tags",
    }
    ConnectPlaces {
        is_native: FieldPlace = b"Native",
    }
    ProxyPlaces {
        config: FieldPlace = b"Config",
        destination_id: FieldPlace = b"DestinationServiceID",
        destination_name: FieldPlace = b"DestinationServiceName",
        upstreams: FieldPlace = b"Upstreams",
    }
    CheckPlaces {
        id: FieldPlace = b"CheckID",
        definition: FieldPlace = b"Definition",
        modify_index: FieldPlace = b"ModifyIndex",
        namespace: FieldPlace = b"Namespace",
        node: FieldPlace = b"Node",
        peer: FieldPlace = b"PeerName",
        service_id: FieldPlace = b"ServiceID",
        service_name: FieldPlace = b"ServiceName",
        tags: FieldPlace = b"ServiceTags",
        status: FieldPlace = b"Status",
        kind: FieldPlace = b"Type",
    }
}

/// The upstreams that were read last. The sidecars of one service mostly have the same.
#[derive(Default)]
pub(super) struct LastUpstreams<'a> {
    encoded: &'a [u8],
    upstreams: &'a [Upstream<'a>],
}

/// The part of the catalog that a record is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum CatalogPart {
    Node,
    Service,
    Sidecar,
    Check,
}

impl CatalogPart {
    pub const ALL: [Self; 4] = [Self::Node, Self::Service, Self::Sidecar, Self::Check];

    pub fn plural(self) -> &'static str {
        ["nodes", "services", "sidecars", "checks"][self as usize]
    }
}

impl<'a> Register<'a> {
    pub(super) fn read(
        body: &'a [u8],
        places: &RegisterPlaces,
        last: &mut LastUpstreams<'a>,
        arena: &'a Bump,
    ) -> WireResult<Self> {
        let node = NodeView {
            name: places.name.text(body)?,
            id: places.id.text(body)?,
            address: places.address.text(body)?,
            datacenter: places.datacenter.text(body)?,
            meta: TextMap(places.meta.encoded(body)),
            scope: Scope {
                partition: unless_default(places.partition.text(body)?),
                peer: places.peer.text(body)?,
                namespace: b"",
            },
            skip_update: places.skip_update.cursor(body).bool()?,
            modify_index: places.modify_index.uint(body)?,
        };
        let mut checks = ArenaVec::with_capacity_in(places.check.is_some().into(), arena);
        if let Some(check) = &places.check {
            checks.push(CheckView::read(body, check)?);
        }
        let mut listed = places.checks.cursor(body);
        for _ in 0..listed.list()? {
            checks.push(CheckView::read(body, &CheckPlaces::find(&mut listed)?)?);
        }
        let service = match &places.service {
            Some(service) => Some(&*arena.alloc(ServiceView::read(body, service, last, arena)?)),
            None => None,
        };
        Ok(Self { node, service, checks: checks.into_bump_slice() })
    }

    pub fn part(&self) -> CatalogPart {
        match self.service {
            Some(service) if service.is_sidecar() => CatalogPart::Sidecar,
            Some(_) => CatalogPart::Service,
            None if self.checks.is_empty() => CatalogPart::Node,
            None => CatalogPart::Check,
        }
    }

    /// The scope of a service or check of this node.
    pub fn scope(&self, namespace: &'a [u8]) -> Scope<'a> {
        Scope { namespace, ..self.node.scope }
    }
}

impl<'a> ServiceView<'a> {
    fn read(
        body: &'a [u8],
        places: &ServicePlaces,
        last: &mut LastUpstreams<'a>,
        arena: &'a Bump,
    ) -> WireResult<Self> {
        let proxy = &places.proxy;
        let has_entries = |map: FieldPlace| u8::from(TextMap(map.encoded(body)).len() > 0);
        Ok(Self {
            id: places.id.text(body)?,
            name: places.name.text(body)?,
            kind: places.kind.text(body)?,
            namespace: unless_default(places.namespace.text(body)?),
            peer: places.peer.text(body)?,
            address: places.address.text(body).unwrap_or_default(),
            port: places.port.uint(body).unwrap_or_default(),
            meta: TextMap(places.meta.encoded(body)),
            tags: TextList(places.tags.encoded(body)),
            is_native: places.connect.is_native.cursor(body).bool()?,
            destination_id: proxy.destination_id.text(body)?,
            destination_name: proxy.destination_name.text(body)?,
            upstreams: last.read(body, proxy.upstreams, arena)?,
            modify_index: places.modify_index.uint(body)?,
            maps: has_entries(places.meta) + has_entries(places.tagged_addresses) + has_entries(proxy.config),
            payload: places.payload,
        })
    }

    pub fn is_sidecar(&self) -> bool {
        self.kind == b"connect-proxy"
    }

    pub fn is_server(&self) -> bool {
        self.id == SERVER_SERVICE
    }

    /// The service that it is charged to: its own, or the one that it is a sidecar of.
    pub fn owner(&self) -> &'a [u8] {
        if self.is_sidecar() && !self.destination_name.is_empty() { self.destination_name } else { self.name }
    }
}

impl<'a> LastUpstreams<'a> {
    fn read(&mut self, body: &'a [u8], place: FieldPlace, arena: &'a Bump) -> WireResult<&'a [Upstream<'a>]> {
        let mut cursor = place.cursor(body);
        let count = cursor.list()?;
        if count == 0 {
            return Ok(&[]);
        }
        if place.encoded(body) != self.encoded {
            let mut upstreams = ArenaVec::new_in(arena);
            for _ in 0..count {
                upstreams.push(Upstream::read(&mut cursor)?);
            }
            *self = Self { encoded: place.encoded(body), upstreams: upstreams.into_bump_slice() };
        }
        Ok(self.upstreams)
    }
}

impl<'a> Upstream<'a> {
    fn read(cursor: &mut Cursor<'a>) -> WireResult<Self> {
        let mut upstream = Self::default();
        cursor.fields(|cursor, key| {
            match key {
                b"Datacenter" => upstream.datacenter = cursor.text()?,
                b"DestinationName" => upstream.name = cursor.text()?,
                b"DestinationNamespace" => upstream.namespace = cursor.text()?,
                b"DestinationPartition" => upstream.partition = cursor.text()?,
                b"DestinationPeer" => upstream.peer = cursor.text()?,
                b"DestinationType" => upstream.is_query = cursor.text()? == b"prepared_query",
                _ => cursor.pass()?,
            }
            Ok(())
        })?;
        Ok(upstream)
    }
}

impl<'a> CheckView<'a> {
    fn read(body: &'a [u8], places: &CheckPlaces) -> WireResult<Self> {
        let mut check = Self {
            id: places.id.text(body)?,
            node: places.node.text(body)?,
            service_id: places.service_id.text(body)?,
            service_name: places.service_name.text(body)?,
            namespace: unless_default(places.namespace.text(body)?),
            peer: places.peer.text(body)?,
            status: places.status.text(body)?,
            kind: places.kind.text(body)?,
            session_name: b"",
            tags: TextList(places.tags.encoded(body)),
            has_headers: false,
            modify_index: places.modify_index.uint(body)?,
            payload: places.payload,
        };
        // The definition of a check which an agent runs has no text at all, and is not worth a second look.
        if places.definition.payload > 0 {
            places.definition.cursor(body).fields(|cursor, key| match key {
                b"Header" => cursor.skip().map(|headers| check.has_headers = TextMap(headers).len() > 0),
                b"SessionName" if check.kind == b"session" => {
                    cursor.text().map(|name| check.session_name = name)
                }
                _ => cursor.pass(),
            })?;
        }
        Ok(check)
    }

    /// A restore takes an empty status for critical.
    pub fn is_critical(&self) -> bool {
        matches!(self.status, b"critical" | b"")
    }

    pub fn is_serf_health(&self) -> bool {
        self.id == SERF_HEALTH
    }

    /// Whether it is the critical check by which an operator took a node or service out of use.
    pub fn is_maintenance(&self) -> bool {
        self.id == b"_node_maintenance"
            || self.id.starts_with(b"_service_maintenance:")
            || self.kind == b"maintenance"
    }
}
