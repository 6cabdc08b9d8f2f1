//! A real kube-apiserver with its etcd, on loopback. There is no kubelet, so a pod is only its record.

use std::{fs::File, path::PathBuf, process::Command};

use serde_json::{Value as Json, json};
use ureq::tls::TlsConfig;

use super::{
    Desk,
    consul::{free_port, wait_for},
    process::Process,
    programs::program_of,
};

pub const ADMIN_TOKEN: &str = "admin-token-of-the-tests";

pub struct Kubernetes {
    /// The API server and etcd, which end when this does.
    _processes: [Process; 2],
    pub desk: Desk,
    pub address: String,
    agent: ureq::Agent,
}

pub fn kubectl() -> Option<PathBuf> {
    program_of("kubernetes-client", "kubectl", "1.34")
}

/// A kubeconfig whose one context is called `test`.
pub fn kubeconfig(cluster: Json, user: Json) -> String {
    json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "test",
        "clusters": [{"name": "test", "cluster": cluster}], "users": [{"name": "test", "user": user}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
    })
    .to_string()
}

fn spawn(program: PathBuf, desk: &Desk, arguments: &str) -> Process {
    let log = File::create(desk.path("").join(program.file_name().unwrap()).with_extension("log")).unwrap();
    let mut command = Command::new(program);
    command.args(arguments.split_whitespace()).current_dir(desk.path("")).env_clear().stderr(log);
    Process::spawn(&mut command, None)
}

impl Kubernetes {
    pub fn start() -> Option<Self> {
        let programs =
            (program_of("etcd", "etcd", "3")?, program_of("kubernetes-server", "kube-apiserver", "1.34")?);
        let (desk, key) = (Desk::new(), rcgen::KeyPair::generate().unwrap());
        desk.put("signing.key", key.serialize_pem()).put("signing.pub", key.public_key_pem());
        desk.put("tokens.csv", format!("{ADMIN_TOKEN},admin,admin,system:masters\n"));
        let (store, peers, port) = (free_port(), free_port(), free_port());
        let etcd = format!(
            "--data-dir etcd --listen-client-urls http://127.0.0.1:{store} \
             --advertise-client-urls http://127.0.0.1:{store} --listen-peer-urls http://127.0.0.1:{peers} \
             --initial-advertise-peer-urls http://127.0.0.1:{peers} \
             --initial-cluster default=http://127.0.0.1:{peers}"
        );
        // No controller makes the service account that a pod would get by default.
        let api = format!(
            "--etcd-servers http://127.0.0.1:{store} --bind-address 127.0.0.1 --advertise-address 127.0.0.1 \
             --secure-port {port} --cert-dir certs --endpoint-reconciler-type none --authorization-mode RBAC \
             --token-auth-file tokens.csv --service-account-issuer https://kubernetes.test \
             --service-account-key-file signing.pub --service-account-signing-key-file signing.key \
             --service-cluster-ip-range 10.96.0.0/24 --disable-admission-plugins ServiceAccount"
        );
        let tls = TlsConfig::builder().disable_verification(true).build();
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).tls_config(tls);
        let cluster = Self {
            _processes: [spawn(programs.1, &desk, &api), spawn(programs.0, &desk, &etcd)],
            desk,
            address: format!("https://127.0.0.1:{port}"),
            agent: config.build().into(),
        };
        wait_for("the API server", || cluster.call("GET", "/readyz", &Json::Null).is_ok());
        cluster.add_namespace("shop");
        Some(cluster)
    }

    pub fn call(&self, method: &str, path: &str, body: &Json) -> Result<Json, String> {
        let kind = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.address))
            .header("Authorization", format!("Bearer {ADMIN_TOKEN}"))
            .header("Content-Type", kind);
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let mut response = self.agent.run(request.body(body).unwrap()).map_err(|error| error.to_string())?;
        let text = response.body_mut().read_to_string().map_err(|error| error.to_string())?;
        if response.status().is_success() {
            Ok(serde_json::from_str(&text).unwrap_or_default())
        } else {
            Err(text)
        }
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Json) -> Json {
        self.call("POST", path, &body).unwrap()
    }

    pub fn add_namespace(&self, name: &str) {
        self.post("/api/v1/namespaces", json!({"metadata": {"name": name}}));
    }

    /// Adds a pod to the namespace `shop`, on the node `pool-a`, and returns its UID.
    pub fn add_pod(&self, name: &str) -> String {
        self.add_pod_with("shop", name, json!({"name": "app", "image": "app"}))
    }

    pub fn add_pod_with(&self, namespace: &str, name: &str, container: Json) -> String {
        let pod =
            json!({"metadata": {"name": name}, "spec": {"nodeName": "pool-a", "containers": [container]}});
        self.post(&format!("/api/v1/namespaces/{namespace}/pods"), pod)["metadata"]["uid"]
            .as_str()
            .unwrap()
            .into()
    }

    pub fn set_status(&self, namespace: &str, name: &str, status: Json) {
        let path = format!("/api/v1/namespaces/{namespace}/pods/{name}/status");
        self.call("PATCH", &path, &json!({"status": status})).unwrap();
    }

    pub fn delete_pod(&self, name: &str) {
        let path = format!("/api/v1/namespaces/shop/pods/{name}?gracePeriodSeconds=0");
        self.call("DELETE", &path, &Json::Null).unwrap();
    }

    /// A token of a service account that exists.
    pub fn token_of(&self, namespace: &str, account: &str) -> String {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token");
        self.post(&path, json!({"spec": {}}))["status"]["token"].as_str().unwrap().into()
    }

    pub fn certificate(&self) -> PathBuf {
        self.desk.path("certs/apiserver.crt")
    }

    /// Makes this the cluster of the commands that run on a desk.
    pub fn give_access(&self, desk: &Desk, user: Json) {
        let cluster = json!({"server": self.address, "certificate-authority": self.certificate()});
        desk.put("kubeconfig", kubeconfig(cluster, user));
    }

    pub fn give_admin(&self, desk: &Desk) {
        self.give_access(desk, json!({"token": ADMIN_TOKEN}));
    }
}
