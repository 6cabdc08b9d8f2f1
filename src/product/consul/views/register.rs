//! Views of a Register record, which holds a node and perhaps one of its services or checks.

use bumpalo::{Bump, collections::Vec as ArenaVec};

use crate::{
    base::names::{SERF_HEALTH, SERVER_SERVICE, Scope, unless_default},
    format::wire::{
        WireResult,
        cursor::{Cursor, Last, TextList, TextMap},
    },
};

#[derive(Default)]
pub(crate) struct Register<'a> {
    pub node: NodeView<'a>,
    pub service: Option<&'a ServiceView<'a>>,
    /// A server writes one at most, and never together with a service.
    pub checks: &'a [CheckView<'a>],
}

/// The node's fields, which every record of that node repeats.
#[derive(Default)]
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

#[derive(Default)]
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

#[derive(Default)]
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

/// The long values that records in a row mostly share.
#[derive(Default)]
pub(crate) struct LastNode<'a> {
    upstreams: Last<'a, &'a [Upstream<'a>]>,
    definition: Last<'a, &'a [u8]>,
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
    pub(crate) fn read(
        cursor: &mut Cursor<'a>,
        repeats: &mut LastNode<'a>,
        arena: &'a Bump,
    ) -> WireResult<Self> {
        let mut node = NodeView::default();
        let mut service = None;
        let mut checks = ArenaVec::new_in(arena);
        cursor.fields(|cursor, key| {
            match key {
                b"Address" => node.address = cursor.text()?,
                b"Check" | b"Service" if cursor.nil() => {}
                b"Check" => {
                    cursor.allow(1)?;
                    checks.reserve_exact(checks.is_empty().into());
                    checks.push(CheckView::read(cursor, repeats)?);
                }
                b"Checks" => (0..cursor.list()?)
                    .try_for_each(|_| CheckView::read(cursor, repeats).map(|check| checks.push(check)))?,
                b"Datacenter" => node.datacenter = cursor.text()?,
                b"ID" => node.id = cursor.text()?,
                b"ModifyIndex" => node.modify_index = cursor.uint()?,
                b"Node" => node.name = cursor.text()?,
                b"NodeMeta" => node.meta = TextMap(cursor.skip()?),
                b"Partition" => node.scope.partition = unless_default(cursor.text()?),
                b"PeerName" => node.scope.peer = cursor.text()?,
                b"Service" => service = Some(&*arena.alloc(ServiceView::read(cursor, repeats, arena)?)),
                b"SkipNodeUpdate" => node.skip_update = cursor.bool()?,
                _ => cursor.pass()?,
            }
            Ok(())
        })?;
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
    fn read(cursor: &mut Cursor<'a>, repeats: &mut LastNode<'a>, arena: &'a Bump) -> WireResult<Self> {
        let (mut service, payload_before) = (Self::default(), cursor.payload());
        cursor.fields(|cursor, key| {
            match key {
                b"Address" => service.address = Cursor::new(cursor.skip()?).text().unwrap_or_default(),
                b"Connect" => cursor.fields(|cursor, key| match key {
                    b"Native" => cursor.bool().map(|is_native| service.is_native = is_native),
                    _ => cursor.pass(),
                })?,
                b"ID" => service.id = cursor.text()?,
                b"Kind" => service.kind = cursor.text()?,
                b"Meta" => service.meta = service.count_map(cursor)?,
                b"ModifyIndex" => service.modify_index = cursor.uint()?,
                b"Namespace" => service.namespace = unless_default(cursor.text()?),
                b"PeerName" => service.peer = cursor.text()?,
                b"Port" => service.port = Cursor::new(cursor.skip()?).uint().unwrap_or_default(),
                b"Proxy" => service.read_proxy(cursor, repeats, arena)?,
                b"Service" => service.name = cursor.text()?,
                b"TaggedAddresses" => drop(service.count_map(cursor)?),
                b"Tags" => service.tags = TextList(cursor.skip()?),
                _ => cursor.pass()?,
            }
            Ok(())
        })?;
        Ok(Self { payload: cursor.payload() - payload_before, ..service })
    }

    fn count_map(&mut self, cursor: &mut Cursor<'a>) -> WireResult<TextMap<'a>> {
        let map = TextMap(cursor.skip()?);
        self.maps = self.maps.saturating_add(u8::from(map.len() > 0));
        Ok(map)
    }

    fn read_proxy(
        &mut self,
        cursor: &mut Cursor<'a>,
        repeats: &mut LastNode<'a>,
        arena: &'a Bump,
    ) -> WireResult<()> {
        cursor.fields(|cursor, key| {
            match key {
                b"Config" => drop(self.count_map(cursor)?),
                b"DestinationServiceID" => self.destination_id = cursor.text()?,
                b"DestinationServiceName" => self.destination_name = cursor.text()?,
                b"Upstreams" if cursor.nil() => {}
                b"Upstreams" => {
                    self.upstreams = cursor.unless_repeated(&mut repeats.upstreams, |cursor| {
                        let mut upstreams = ArenaVec::new_in(arena);
                        for _ in 0..cursor.list()? {
                            upstreams.push(Upstream::read(cursor)?);
                        }
                        WireResult::Ok(upstreams.into_bump_slice())
                    })?;
                }
                _ => cursor.pass()?,
            }
            Ok(())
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
    fn read(cursor: &mut Cursor<'a>, repeats: &mut LastNode<'a>) -> WireResult<Self> {
        let (mut check, payload_before) = (Self::default(), cursor.payload());
        let mut definition: &[u8] = &[];
        cursor.fields(|cursor, key| {
            match key {
                b"CheckID" => check.id = cursor.text()?,
                b"Definition" => {
                    // That of a check which an agent runs has no text at all, and is not worth a second look.
                    let (before, encoded) =
                        (cursor.payload(), cursor.unless_repeated(&mut repeats.definition, Cursor::skip)?);
                    definition = if cursor.payload() > before { encoded } else { &[] };
                }
                b"ServiceTags" => check.tags = TextList(cursor.skip()?),
                b"ModifyIndex" => check.modify_index = cursor.uint()?,
                b"Namespace" => check.namespace = unless_default(cursor.text()?),
                b"Node" => check.node = cursor.text()?,
                b"PeerName" => check.peer = cursor.text()?,
                b"ServiceID" => check.service_id = cursor.text()?,
                b"ServiceName" => check.service_name = cursor.text()?,
                b"Status" => check.status = cursor.text()?,
                b"Type" => check.kind = cursor.text()?,
                _ => cursor.pass()?,
            }
            Ok(())
        })?;
        if !definition.is_empty() {
            Cursor::new(definition).fields(|cursor, key| match key {
                b"Header" => cursor.skip().map(|headers| check.has_headers = TextMap(headers).len() > 0),
                b"SessionName" if check.kind == b"session" => {
                    cursor.text().map(|name| check.session_name = name)
                }
                _ => cursor.pass(),
            })?;
        }
        Ok(Self { payload: cursor.payload() - payload_before, ..check })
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
