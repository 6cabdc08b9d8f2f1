//! The server, the nodes of the pods, and a fleet of VMs.

use super::{
    pods,
    records::{Labels, MadeCheck, MadeNode, MadeService, RecordSink, address},
    spec::{FIRST_INDEX, Spec, Stream},
};
use crate::{base::error::Result, format::wire::encode::Fields, product::consul::tables::RecordType};

const SERVER: &str = "consul-server-0";

fn pod_node(n: u64) -> String {
    format!("ip-127-1-{:03}-{:03}.eu-west-1.compute.internal", n >> 8, n % 256)
}

fn vm(spec: &Spec, n: u64) -> String {
    format!("vm-{n:06}{}", "-".repeat(spec.name_padding))
}

pub(super) fn vm_service(n: u64) -> String {
    format!("app-{n:03}")
}

/// Some node that the catalog has.
pub(super) fn any_node(spec: &Spec, n: u64) -> String {
    match (n.checked_rem(spec.vms), n.checked_rem(spec.pod_nodes())) {
        (Some(n), _) => vm(spec, n),
        (_, Some(n)) => pod_node(n),
        _ => SERVER.into(),
    }
}

pub(super) fn write(spec: &Spec, out: &mut RecordSink<'_>) -> Result<()> {
    write_server(spec, out)?;
    for n in 0..spec.pod_nodes() {
        let node = MadeNode {
            name: &pod_node(n),
            id: &node_id(spec, 1 + n),
            address: &address(n),
            meta: agent_meta(),
            index: FIRST_INDEX - 1,
        };
        pods::write_node(spec, &node, n, out)?;
    }
    for n in 0..spec.vms {
        write_vm(spec, n, out)?;
    }
    if spec.is_detailed {
        for n in 0..spec.vms {
            write_coordinate(spec, n, out)?;
        }
    }
    Ok(())
}

fn agent_meta() -> Labels<'static> {
    Some([("consul-network-segment", "")].into())
}

/// Nodes are numbered in this order: the server, those of the pods, the VMs.
fn node_id(spec: &Spec, n: u64) -> String {
    spec.uuid(Stream::Node, n, 1 + spec.pod_nodes() + spec.vms)
}

fn write_server(spec: &Spec, out: &mut RecordSink<'_>) -> Result<()> {
    let node =
        MadeNode { name: SERVER, id: &node_id(spec, 0), address: "127.0.0.1", meta: agent_meta(), index: 5 };
    let version = spec.version.map(|version| version.to_string());
    let meta = version.as_deref().map(|version| [("version", version)].into());
    let service =
        MadeService { id: "consul", name: "consul", port: 8300, meta, index: 5, ..MadeService::default() };
    out.node(&node)?;
    out.service(&node, &service)?;
    out.serf_health(&node)
}

fn write_coordinate(spec: &Spec, n: u64, out: &mut RecordSink<'_>) -> Result<()> {
    let mut rng = spec.rng(Stream::Vm, n);
    let position: Vec<f64> = (0..8).map(|_| rng.f64() / 1000.0).collect();
    let coord = Fields(&[("Adjustment", &0.0), ("Error", &0.2), ("Height", &1e-5), ("Vec", &position)]);
    let row = Fields(&[("Coord", &coord), ("Node", &vm(spec, n)), ("Segment", &"")]);
    out.record(RecordType::COORDINATES, &vec![row])
}

fn write_vm(spec: &Spec, n: u64, out: &mut RecordSink<'_>) -> Result<()> {
    let id = node_id(spec, 1 + spec.pod_nodes() + n);
    let mut node = MadeNode {
        name: &vm(spec, n),
        id: "",
        address: &address(spec.pod_nodes() + n),
        meta: None,
        index: spec.pod_index(spec.login_tokens + spec.pods) + n,
    };
    let labels: Vec<String> = (0..spec.tags.max(spec.meta_pairs)).map(|n| format!("label-{n}")).collect();
    // The services share all but their ID, name and port, which `Slot::fill` sets for each in turn.
    let mut common = MadeService { index: node.index, ..MadeService::default() };
    if spec.is_detailed {
        let zone = ["eu-west-1a", "eu-west-1b", "eu-west-1c"][n as usize % 3];
        node.id = &id;
        node.meta = Some([("consul-network-segment", ""), ("env", "production"), ("zone", zone)].into());
        common.meta = Some(labels[..spec.meta_pairs].iter().map(|label| (&label[..], "2.14.1")).collect());
        common.tags = labels[..spec.tags].iter().map(String::as_str).collect();
    }
    let slots: Vec<InstanceSlot> =
        (0..spec.services_per_vm).map(|slot| InstanceSlot::new(spec, n, slot)).collect();

    out.node(&node)?;
    for slot in &slots {
        out.service(&node, slot.fill(&mut common))?;
    }
    if spec.is_detailed {
        out.serf_health(&node)?;
    }
    let endless_output =
        "HTTP GET /health: 200 OK Output: ".chars().chain("{\"status\":\"UP\"} ".chars().cycle());
    let output: String = endless_output.take(spec.output_bytes).collect();
    for slot in &slots {
        write_http_checks(spec, &node, slot.fill(&mut common), &output, out)?;
    }
    Ok(())
}

/// What tells one of a VM's services from the others.
struct InstanceSlot {
    id: String,
    name: String,
    port: u64,
}

impl InstanceSlot {
    fn new(spec: &Spec, vm: u64, slot: u64) -> Self {
        let name = vm_service((vm * spec.services_per_vm + slot) % spec.vm_services.max(1));
        Self { id: format!("{name}-{slot}"), name, port: 8000 + slot % 50_000 }
    }

    fn fill<'a, 's>(&'a self, service: &'s mut MadeService<'a>) -> &'s MadeService<'a> {
        service.id = &self.id;
        service.name = &self.name;
        service.port = self.port;
        service
    }
}

fn write_http_checks(
    spec: &Spec,
    node: &MadeNode<'_>,
    service: &MadeService<'_>,
    output: &str,
    out: &mut RecordSink<'_>,
) -> Result<()> {
    for number in 1..=spec.checks_per_service {
        let check = MadeCheck {
            id: &format!("service:{}:{number}", service.id),
            name: &format!("Service '{}' check", service.name),
            kind: "http",
            service: Some(service),
            is_passing: true,
            output,
            index: node.index,
        };
        out.check(node, &check)?;
    }
    Ok(())
}
