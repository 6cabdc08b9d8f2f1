//! Pods as consul-k8s registers them: a service, its sidecar and three checks.

use super::{
    records,
    records::{MadeCheck, MadeNode, MadeService, RecordSink, Sidecar, address},
    spec::{Spec, Stream},
};
use crate::{
    base::error::Result,
    format::wire::encode::{Encode, Encoded},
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

/// Writes the `n`th node: its pods' services, and then their checks.
pub(super) fn write_node(spec: &Spec, node: &MadeNode<'_>, n: u64, out: &mut RecordSink<'_>) -> Result<()> {
    let upstream = |n: u64| Encoded(records::upstream(&format!("backend-{n}"), 9001 + n));
    let upstreams = (0..spec.upstreams).map(upstream).collect::<Vec<_>>().encoded();
    let numbers = (spec.login_tokens + n..spec.login_tokens + spec.pods).step_by(spec.pod_nodes() as usize);
    out.node(node)?;
    for number in numbers.clone() {
        let pod = MadePod::new(spec, number);
        out.service(node, &pod.service())?;
        out.service(node, &pod.sidecar(&upstreams))?;
    }
    out.serf_health(node)?;
    for number in numbers {
        MadePod::new(spec, number).write_checks(node, &upstreams, out)?;
    }
    Ok(())
}

struct MadePod {
    name: String,
    address: String,
    service_id: String,
    service_name: String,
    sidecar_id: String,
    sidecar_name: String,
    index: u64,
    is_alive: bool,
}

impl MadePod {
    fn new(spec: &Spec, number: u64) -> Self {
        let name = pod_name(spec, number);
        let service_name = service_of(spec, number);
        let service_id = format!("{name}-{service_name}");
        Self {
            address: address(number),
            sidecar_id: format!("{service_id}-sidecar-proxy"),
            sidecar_name: format!("{service_name}-sidecar-proxy"),
            index: spec.pod_index(number),
            is_alive: number >= spec.first_live_pod(),
            name,
            service_id,
            service_name,
        }
    }

    fn service(&self) -> MadeService<'_> {
        let meta = [
            ("k8s-namespace", NAMESPACE),
            ("k8s-service-name", &self.service_name),
            ("managed-by", "consul-k8s-endpoints-controller"),
            ("pod-name", &self.name),
        ];
        MadeService {
            id: &self.service_id,
            name: &self.service_name,
            address: &self.address,
            port: 8080,
            meta: Some(meta.into()),
            tags: vec!["workflows.argoproj.io/template=etl-nightly"],
            sidecar: None,
            index: self.index,
        }
    }

    fn sidecar<'a>(&'a self, upstreams: &'a [u8]) -> MadeService<'a> {
        let sidecar = Some(Sidecar { id: &self.service_id, name: &self.service_name, upstreams });
        MadeService {
            id: &self.sidecar_id,
            name: &self.sidecar_name,
            port: 20_000,
            sidecar,
            ..self.service()
        }
    }

    /// The output of each of the three checks.
    fn outputs(&self) -> [String; 3] {
        if self.is_alive {
            return [
                "Kubernetes health checks passing".into(),
                format!("TCP connect {}:20000: Success", self.address),
                "All checks passing.".into(),
            ];
        }
        let not_ready = format!("Pod \"{NAMESPACE}/{}\" is not ready", self.name);
        let of_alias = format!("Aliased check \"Kubernetes Health Check\" failing: {not_ready}");
        [not_ready, format!("dial tcp {}:20000: i/o timeout", self.address), of_alias]
    }

    fn write_checks(&self, node: &MadeNode<'_>, upstreams: &[u8], out: &mut RecordSink<'_>) -> Result<()> {
        let service = self.service();
        let sidecar = self.sidecar(upstreams);
        let readiness_id = format!("{NAMESPACE}/{}/kubernetes-health-check", service.id);
        let checks = [
            (readiness_id, "Kubernetes Health Check", "ttl", &service),
            (format!("service:{}:1", sidecar.id), "Proxy Public Listener", "tcp", &sidecar),
            (format!("service:{}:2", sidecar.id), "Destination Alias", "alias", &sidecar),
        ];
        let is_passing = self.is_alive;
        let index = self.index + 2;
        for ((id, name, kind, service), output) in checks.iter().zip(&self.outputs()) {
            out.check(
                node,
                &MadeCheck { id, name, kind, service: Some(service), is_passing, output, index },
            )?;
        }
        Ok(())
    }
}
