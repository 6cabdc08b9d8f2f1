//! Plays the part of consul-k8s: it logs pods in, and registers them.

use std::fs;

use serde_json::{Value as Json, json};

use crate::{
    running::with_acls,
    support::{
        Desk, Ran, column,
        consul::{Consul, MASTER_TOKEN},
        kubernetes::Kubernetes,
        state::with,
    },
};

pub struct Mesh {
    pub kubernetes: Kubernetes,
    pub consul: Consul,
    /// The token of the service account that every pod runs as.
    account_token: String,
}

pub fn instance(pod: &str, uid: &str) -> Json {
    json!({"ID": format!("{pod}-web"), "Meta": {"pod-name": pod, "k8s-namespace": "shop", "pod-uid": uid}})
}

impl Mesh {
    pub fn start() -> Option<Self> {
        let (consul, kubernetes) = (Consul::start_with(Desk::new(), with_acls())?, Kubernetes::start()?);
        kubernetes.give_admin(&consul.desk);
        kubernetes.post("/api/v1/namespaces/shop/serviceaccounts", json!({"metadata": {"name": "web"}}));
        let binding = json!({
            "metadata": {"name": "reviewer"}, "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "ServiceAccount", "name": "web", "namespace": "shop"}],
        });
        kubernetes.post("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", binding);
        let account_token = kubernetes.token_of("shop", "web");
        let config = json!({
            "Host": kubernetes.address, "CACert": fs::read_to_string(kubernetes.certificate()).unwrap(),
            "ServiceAccountJWT": account_token,
        });
        consul.put("acl/auth-method", json!({"Name": "k8s", "Type": "kubernetes", "Config": config}));
        consul
            .put("acl/binding-rule", json!({"AuthMethod": "k8s", "BindType": "service", "BindName": "web"}));
        Some(Self { kubernetes, consul, account_token })
    }

    /// Makes a real login, and returns the token's secret.
    pub fn log_in(&self, meta: Json) -> String {
        let login = json!({"AuthMethod": "k8s", "BearerToken": self.account_token, "Meta": meta});
        let answer =
            ureq::post(format!("http://{}/v1/acl/login", self.consul.address)).config().proxy(None).build();
        let token: Json =
            serde_json::from_reader(answer.send(login.to_string()).unwrap().into_body().into_reader())
                .unwrap();
        token["SecretID"].as_str().unwrap().into()
    }

    /// Registers a pod with its sidecar on its virtual node, whether or not the pod exists.
    pub fn register(&self, pod: &str, uid: &str, status: &str) {
        self.log_in(json!({"pod": format!("shop/{pod}"), "pod-uid": uid}));
        let node =
            json!({"Node": "pool-a-virtual", "Address": "127.0.0.9", "NodeMeta": {"synthetic-node": "true"}});
        let service = with(instance(pod, uid), json!({"Service": "web"}));
        let check = json!({"CheckID": pod, "Name": "ready", "ServiceID": service["ID"], "Status": status});
        let proxy = json!({"DestinationServiceName": "web", "DestinationServiceID": service["ID"]});
        let sidecar = json!({
            "ID": format!("{pod}-web-proxy"), "Service": "web-proxy", "Kind": "connect-proxy", "Port": 1,
            "Proxy": proxy,
        });
        self.consul.put("catalog/register", with(node.clone(), json!({"Service": service, "Check": check})));
        self.consul
            .put("catalog/register", with(node, json!({"Service": with(instance(pod, uid), sidecar)})));
    }

    pub fn start_pod(&self, pod: &str) {
        self.register(pod, &self.kubernetes.add_pod(pod), "passing");
    }

    /// The pods that have an instance, a sidecar and a token. Each must have all three.
    #[track_caller]
    pub fn registered(&self) -> Vec<String> {
        let [instances, sidecars, tokens] = self.traces();
        assert_eq!([&sidecars, &tokens], [&instances; 2]);
        instances
    }

    /// The pods of the instances, of the sidecars and of the tokens, each sorted.
    pub fn traces(&self) -> [Vec<String>; 3] {
        let of_service = |name: &str| {
            let ids = column(&self.consul.get(&format!("catalog/service/{name}")), "ServiceID");
            ids.iter().map(|id| id.trim_end_matches(&format!("-{name}")).to_owned()).collect()
        };
        let pod_of = |text: &String| Some(text.split_once("shop/")?.1.split('"').next()?.to_owned());
        let tokens =
            column(&self.consul.get("acl/tokens"), "Description").iter().filter_map(pod_of).collect();
        [of_service("web"), of_service("web-proxy"), tokens].map(|mut pods: Vec<String>| {
            pods.sort();
            pods
        })
    }

    pub fn run(&self, line: &str) -> Ran {
        self.consul
            .shell(&format!("export CONSUL_HTTP_TOKEN={MASTER_TOKEN} XDG_STATE_HOME=$PWD/state; {line}"))
    }

    pub fn janitor(&self, flags: &str) -> Ran {
        self.run(&format!("snaptool janitor {flags}"))
    }
}
