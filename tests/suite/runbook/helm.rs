//! The outage under the Helm chart, as `docs/kubernetes.md` prints it.

use serde_json::json;

use super::{SPARED, cluster::Cluster, killed};
use crate::support::{
    kubernetes::{Kubernetes, kubectl},
    project, shell_blocks,
};

/// There is no kubelet, so this plays its part: a rescue pod's folders are here, and it is ready at once.
/// Everything else goes to the real API server.
const KUBELET: &str = r#"
inside() { echo "$2" | sed "s|^/work|work-${1##*-}|; s|^/consul/data|$(volume "${1##*-}")|"; }
volume() { case $1 in 0) echo /mnt/consul-0 ;; 1) echo /mnt/consul-1 ;; 2) echo /mnt/consul-2 ;; esac; }
exists() { real -n consul get pod "$1" >&2; }
place() { case $1 in *:*) exists "${1%:*}" && inside "${1%:*}" "${1#*:}" ;; *) echo "$1" ;; esac; }
kubectl() {
    case "$3 $5" in
    "wait condition=Ready") real -n consul get pod -l "$8" -o name | grep -c . | grep -x 3 ;;
    cp*) cp "$(place "$4")" "$(place "$5")" ;;
    exec*)
        pod=$4 && shift 5 && exists "$pod" && mkdir -p work-0 work-1 work-2 || return
        for word; do shift && set -- "$@" "$(inside "$pod" "$word")"; done
        "$@" ;;
    delete*) real "$@" --wait=false ;;
    *) real "$@" ;;
    esac
}
"#;

#[test]
#[ignore = "slow, so left to CI"]
fn the_servers_come_back_through_one_pod_for_each_volume() {
    let (Some(kubernetes), Some(kubectl)) = (Kubernetes::start(), kubectl()) else { return };
    let Some(mut cluster) = Cluster::running(20).map(killed) else { return };
    cluster.lower_limit();
    kubernetes.add_namespace("consul");
    let labels = json!({"app": "consul", "component": "server"});
    let template =
        json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "consul", "image": "a"}]}});
    let servers = json!({
        "metadata": {"name": "consul-server"},
        "spec": {"replicas": 3, "selector": {"matchLabels": labels}, "template": template},
    });
    kubernetes.post("/apis/apps/v1/namespaces/consul/statefulsets", servers);
    for (pod, node) in [("alive", "client"), ("running", "pods")] {
        let spec = json!({"nodeName": node, "containers": [{"name": "app", "image": "app"}]});
        kubernetes.post("/api/v1/namespaces/shop/pods", json!({"metadata": {"name": pod}, "spec": spec}));
    }
    let desk = &cluster.servers[0].desk;
    kubernetes.give_admin(desk);
    std::os::unix::fs::symlink(project("deploy"), desk.path("deploy")).unwrap();

    for block in shell_blocks("docs/kubernetes.md", "The servers are killed at the start") {
        let real = format!("real() {{ {} \"$@\"; }}", kubectl.display());
        cluster.run(&format!("set -e; {real}{KUBELET}{}", block.join("\n"))).exits(0);
    }
    cluster.start();
    cluster.tell_agent("sh agents.sh");
    cluster.add_server();
    cluster.assert_has_every_write(SPARED.len());
    assert_eq!(cluster.pods(), SPARED);
}
