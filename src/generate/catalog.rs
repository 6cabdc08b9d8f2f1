//! The server, the nodes of the pods, and a fleet of VMs.

use super::{
    pods,
    records::{Check, Labels, Node, Out, Service, address},
    spec::{FIRST_INDEX, Spec, Stream},
};
use crate::{consul::tables::RecordType, error::Result, wire::encode::Fields};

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

pub(super) fn write(spec: &Spec, out: &mut Out<'_>) -> Result<()> {
    let agent_meta = || Some([("consul-network-segment", "")].into());
    let id = |n: u64| spec.uuid(Stream::Node, n, 1 + spec.pod_nodes() + spec.vms);

    let server = Node { name: SERVER, id: &id(0), address: "127.0.0.1", meta: agent_meta(), index: 5 };
    let version = spec.version.map(|version| version.to_string());
    let meta = version.as_deref().map(|version| [("version", version)].into());
    out.node(&server)?;
    out.service(
        &server,
        &Service { id: "consul", name: "consul", port: 8300, meta, index: 5, ..Service::default() },
    )?;
    out.serf_health(&server)?;

    for n in 0..spec.pod_nodes() {
        let node = Node {
            name: &pod_node(n),
            id: &id(1 + n),
            address: &address(n),
            meta: agent_meta(),
            index: FIRST_INDEX - 1,
        };
        pods::write_node(spec, &node, n, out)?;
    }
    for n in 0..spec.vms {
        let id = if spec.is_detailed { id(1 + spec.pod_nodes() + n) } else { String::new() };
        let zone = ["eu-west-1a", "eu-west-1b", "eu-west-1c"][n as usize % 3];
        let meta = spec
            .is_detailed
            .then(|| [("consul-network-segment", ""), ("env", "production"), ("zone", zone)].into());
        let index = spec.pod_index(spec.login_tokens + spec.pods) + n;
        write_vm(
            spec,
            &Node { name: &vm(spec, n), id: &id, address: &address(spec.pod_nodes() + n), meta, index },
            n,
            out,
        )?;
    }
    for n in (0..spec.vms).filter(|_| spec.is_detailed) {
        let mut rng = spec.rng(Stream::Vm, n);
        let position: Vec<f64> = (0..8).map(|_| rng.f64() / 1000.0).collect();
        let coord = Fields(&[("Adjustment", &0.0), ("Error", &0.2), ("Height", &1e-5), ("Vec", &position)]);
        out.record(
            RecordType::COORDINATES,
            &vec![Fields(&[("Coord", &coord), ("Node", &vm(spec, n)), ("Segment", &"")])],
        )?;
    }
    Ok(())
}

fn write_vm(spec: &Spec, node: &Node<'_>, n: u64, out: &mut Out<'_>) -> Result<()> {
    let output: String = "HTTP GET /health: 200 OK Output: "
        .chars()
        .chain("{\"status\":\"UP\"} ".chars().cycle())
        .take(spec.output_bytes)
        .collect();
    let labels: Vec<String> = (0..spec.tags.max(spec.meta_pairs)).map(|n| format!("label-{n}")).collect();
    let each_service = |visit: &mut dyn FnMut(&Service<'_>) -> Result<()>| {
        (0..spec.services_per_vm).try_for_each(|slot| {
            let (name, port) = (
                vm_service((n * spec.services_per_vm + slot) % spec.vm_services.max(1)),
                8000 + slot % 50_000,
            );
            let meta: Labels<'_> = spec
                .is_detailed
                .then(|| labels[..spec.meta_pairs].iter().map(|label| (label.as_str(), "2.14.1")).collect());
            let tags = labels[..spec.tags].iter().filter(|_| spec.is_detailed).map(String::as_str).collect();
            visit(&Service {
                id: &format!("{name}-{slot}"),
                name: &name,
                port,
                meta,
                tags,
                index: node.index,
                ..Service::default()
            })
        })
    };
    out.node(node)?;
    each_service(&mut |service| out.service(node, service))?;
    if spec.is_detailed {
        out.serf_health(node)?;
    }
    each_service(&mut |service| {
        (1..=spec.checks_per_service).try_for_each(|number| {
            let (id, name) =
                (format!("service:{}:{number}", service.id), format!("Service '{}' check", service.name));
            out.check(
                node,
                &Check {
                    id: &id,
                    name: &name,
                    kind: "http",
                    service: Some(service),
                    is_passing: true,
                    output: &output,
                    index: node.index,
                },
            )
        })
    })
}
