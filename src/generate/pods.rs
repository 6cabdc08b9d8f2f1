//! Pods as consul-k8s registers them: a service, its sidecar and three checks.

use super::{
    records::{self, Check, Node, Out, Service, Sidecar, address},
    spec::{Spec, Stream},
};
use crate::{
    error::Result,
    wire::encode::{Encode, Encoded},
};

pub(super) const NAMESPACE: &str = "argo";

pub(super) fn service_name(n: u64) -> String {
    if n == 0 { "workflow-worker".into() } else { format!("workflow-worker-{n}") }
}

pub(super) fn pod_name(spec: &Spec, pod: u64) -> String {
    let mut rng = spec.rng(Stream::Pod, pod);
    let run: String = (0..5).map(|_| rng.digit(36)).collect();
    format!("data-pipeline-process-shard-{run}-{pod:010}")
}

pub(super) fn service_of(spec: &Spec, pod: u64) -> String {
    service_name(pod % spec.pod_services().max(1))
}

pub(super) fn write_node(spec: &Spec, node: &Node<'_>, n: u64, out: &mut Out<'_>) -> Result<()> {
    let upstreams = (0..spec.upstreams)
        .map(|n| Encoded(records::upstream(&format!("backend-{n}"), 9001 + n)))
        .collect::<Vec<_>>()
        .encoded();
    let each_pod = |visit: &mut dyn FnMut(u64, &str, &Service<'_>, &Service<'_>) -> Result<()>| {
        (spec.login_tokens + n..spec.login_tokens + spec.pods)
            .step_by(spec.pod_nodes() as usize)
            .try_for_each(|pod| {
                let (pod_name, name, address) = (pod_name(spec, pod), service_of(spec, pod), address(pod));
                let meta = [
                    ("k8s-namespace", NAMESPACE),
                    ("k8s-service-name", &name),
                    ("managed-by", "consul-k8s-endpoints-controller"),
                    ("pod-name", &pod_name),
                ];
                let common = || Service {
                    address: &address,
                    meta: Some(meta.into()),
                    tags: vec!["workflows.argoproj.io/template=etl-nightly"],
                    index: spec.pod_index(pod),
                    ..Service::default()
                };
                let id = format!("{pod_name}-{name}");
                let sidecar = Some(Sidecar { id: &id, name: &name, upstreams: &upstreams });
                visit(
                    pod,
                    &pod_name,
                    &Service { id: &id, name: &name, port: 8080, ..common() },
                    &Service {
                        id: &format!("{id}-sidecar-proxy"),
                        name: &format!("{name}-sidecar-proxy"),
                        port: 20_000,
                        sidecar,
                        ..common()
                    },
                )
            })
    };
    out.node(node)?;
    each_pod(&mut |_, _, service, sidecar| {
        out.service(node, service).and_then(|()| out.service(node, sidecar))
    })?;
    out.serf_health(node)?;
    each_pod(&mut |pod, pod_name, service, sidecar| {
        let is_passing = pod >= spec.first_live_pod();
        let not_ready = format!("Pod \"{NAMESPACE}/{pod_name}\" is not ready");
        let outputs = match is_passing {
            true => [
                "Kubernetes health checks passing".into(),
                format!("TCP connect {}:20000: Success", service.address),
                "All checks passing.".into(),
            ],
            false => [
                not_ready.clone(),
                format!("dial tcp {}:20000: i/o timeout", service.address),
                format!("Aliased check \"Kubernetes Health Check\" failing: {not_ready}"),
            ],
        };
        let checks = [
            (
                format!("{NAMESPACE}/{}/kubernetes-health-check", service.id),
                "Kubernetes Health Check",
                "ttl",
                service,
            ),
            (format!("service:{}:1", sidecar.id), "Proxy Public Listener", "tcp", sidecar),
            (format!("service:{}:2", sidecar.id), "Destination Alias", "alias", sidecar),
        ];
        checks.iter().zip(&outputs).try_for_each(|((id, name, kind, service), output)| {
            out.check(
                node,
                &Check {
                    id,
                    name,
                    kind,
                    service: Some(service),
                    is_passing,
                    output,
                    index: service.index + 2,
                },
            )
        })
    })
}
