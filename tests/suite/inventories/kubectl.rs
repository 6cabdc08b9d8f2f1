//! What `kubectl` prints besides JSON and tables of pods.

use serde_json::json;

use super::{dead, pods};
use crate::support::Desk;

/// As `kubectl get pods -A -o yaml` lays it out. An annotation holds JSON, and a command has a dash.
const YAML: &str = r#"apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"v1","kind":"Pod"}
    creationTimestamp: "2026-12-20T09:00:00Z"
    name: run
    namespace: shop
    uid: uid-of-run
  spec:
    containers:
    - env:
      - name: PASSWORD
        value: hunter2
      name: app
  status:
    phase: Running
- apiVersion: v1
  kind: Pod
  metadata:
    name: done
    namespace: shop
    uid: uid-of-done
  status:
    phase: Succeeded
- apiVersion: v1
  kind: Pod
  metadata:
    name: sick
    namespace: shop
kind: List
metadata:
  resourceVersion: ""
"#;

#[test]
fn yaml_reads_however_it_was_saved() {
    let indent =
        |line: &str| if line.starts_with(['-', ' ']) { format!("  {line}\n") } else { format!("{line}\n") };
    let utf16: Vec<u8> = format!("\u{feff}{YAML}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [
        YAML.into(),
        YAML.replace('\n', "\r\n").into(),
        YAML.lines().map(indent).collect::<String>().into(),
        format!("$ kubectl get pods -A -o yaml\n---\n{YAML}\n\n").into(),
        format!("{YAML}---\n{YAML}").into(),
        utf16,
    ];
    for form in forms {
        assert_eq!(dead(&pods(), form, "--live live"), "done-web gone-web");
    }
}

#[test]
fn yaml_that_is_cut_anywhere_is_refused_and_never_quoted() {
    let desk = Desk::new();
    desk.put("a", pods().archive());
    let end = YAML.find("kind: List").unwrap() + "kind: Lis".len();
    for length in (12..end).step_by(23).chain([end]) {
        let refused = desk.pipe(&YAML[..length], "stale a --live - --live-covers cluster").exits(2);
        assert!(!refused.err.contains("hunter2"));
    }
    let broken = desk.pipe(YAML.replace("hunter2", "[hunter2"), "stale a --live -").exits(2).says("YAML");
    assert!(!broken.err.contains("hunter2"));
    desk.pipe(format!("{YAML}  continue: next\n"), "stale a --live -").exits(2).says("one page of several");
}

#[test]
fn names_need_only_their_namespace() {
    let names = "pod/run\npod/sick\nservice/web\ndeployment.apps/web\n";
    assert_eq!(dead(&pods(), names, "--live live --live-namespace shop"), "done-web gone-web");
    Desk::new().put("a", pods().archive()).pipe(names, "stale a --live -").exits(2).says("--live-namespace");
}

#[test]
fn a_list_of_nodes_or_services_is_named_as_such() {
    let list = |kind: &str| {
        json!({"kind": "List", "items": [{"kind": kind, "metadata": {"name": "a"}}]}).to_string()
    };
    let lists = [
        ("nodes", list("Node")),
        ("services", list("Service")),
        ("nodes", r#"{"kind": "NodeList", "items": [{"metadata": {"name": "a"}}]}"#.into()),
        ("nodes", YAML.replace("kind: Pod\n", "kind: Node\n")),
        ("nodes", "node/pool-a\nnode/pool-b\n".into()),
        (
            "nodes",
            "NAME     STATUS   ROLES    AGE   VERSION\npool-a   Ready    <none>   5d    v1.34.0\n".into(),
        ),
        (
            "services",
            "NAMESPACE NAME TYPE CLUSTER-IP EXTERNAL-IP PORT(S) AGE\nshop run ClusterIP None <none> 80 5d"
                .into(),
        ),
    ];
    let desk = Desk::new();
    desk.put("a", pods().archive());
    for (kind, list) in lists {
        desk.pipe(list, "stale a --live -")
            .exits(2)
            .says(&format!("it lists Kubernetes' {kind}, and no pods"));
    }
}
