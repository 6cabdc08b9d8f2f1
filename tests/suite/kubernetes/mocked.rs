//! Answers that a real API server gives only at a bad moment.

use std::{sync::Arc, thread};

use serde_json::{Value as Json, json};
use tiny_http::{Response, Server};

use crate::support::{Desk, column, consul::Consul, kubernetes::kubeconfig, state::State};

/// It serves until it is dropped.
pub struct Mock(Arc<Server>);

impl Mock {
    /// `answer` is given the method and URL of each request, and its body.
    pub fn start(answer: impl Fn(&str, &str) -> (u16, String) + Send + 'static) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let serving = server.clone();
        thread::spawn(move || {
            for mut request in serving.incoming_requests() {
                let body = std::io::read_to_string(request.as_reader()).unwrap();
                let (status, text) = answer(&format!("{} {}", request.method(), request.url()), &body);
                request.respond(Response::from_string(text).with_status_code(status)).unwrap();
            }
        });
        Self(server)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.0.server_addr())
    }

    fn stand_in_on(self, desk: &Desk) -> Self {
        desk.put("kubeconfig", kubeconfig(json!({"server": self.url()}), json!({})));
        self
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.0.unblock();
    }
}

fn pod(name: &str) -> Json {
    let metadata = json!({"name": name, "namespace": "shop", "uid": format!("uid-of-{name}")});
    json!({"kind": "Pod", "metadata": metadata, "spec": {"nodeName": "n"}, "status": {"phase": "Running"}})
}

fn page(name: &str, metadata: Json) -> String {
    json!({"kind": "PodList", "metadata": metadata, "items": [pod(name)]}).to_string()
}

#[test]
fn a_list_that_breaks_off_is_an_error_and_never_a_shorter_list() {
    let state = State::new()
        .node("n")
        .pod("n", "shop", "first", "passing", 5)
        .pod("n", "shop", "second", "passing", 5);
    let whole = page("second", json!({}));
    let expired = json!({"kind": "Status", "reason": "Expired", "metadata": {"continue": "inconsistent"}});
    let second_pages = [
        (410, expired.to_string(), "expired"),
        (403, json!({"message": "pods is forbidden"}).to_string(), "forbidden"),
        (200, whole[..whole.len() - 1].into(), "cut short"),
        (200, String::new(), "cut short"),
        (200, json!({"kind": "Status", "metadata": {}, "items": []}).to_string(), "no list of pods"),
        (200, page("second", json!({"remainingItemCount": 5})), "one page of several"),
        (200, page("first", json!({"continue": "a/b"})), "comes again"),
        (200, whole, ""),
    ];
    for (status, second, complaint) in second_pages {
        let desk = Desk::new();
        let answer = move |request: &str, _: &str| match request.split_once("continue=") {
            None => (200, page("first", json!({"continue": "a/b"}))),
            Some((_, token)) => {
                (status, second.clone().repeat(usize::from(token.replace("%2F", "/") == "a/b")))
            }
        };
        let _api = Mock::start(answer).stand_in_on(&desk);
        let ran = desk.put("a", state.archive()).run("prune a --live kube:// -o b");
        if complaint.is_empty() {
            ran.exits(0).says("nothing to remove");
        } else {
            ran.exits(2).says(complaint);
            assert!(!desk.path("b").exists());
        }
    }
}

#[test]
fn a_kubeconfig_s_secrets_stay_out_of_its_errors() {
    let desk = Desk::new();
    desk.put("a", State::new().node("n").archive());
    desk.run("stale a --live kube://").exits(2).says("there is no kubeconfig");
    let with_plugin = |script: &str| {
        let exec =
            json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script]});
        kubeconfig(json!({"server": "https://127.0.0.1:1"}), json!({"exec": exec}))
    };
    let configs = [
        "users:\n- user: {token: hunter2\n".into(),
        "users: hunter2\n".into(),
        with_plugin("echo hunter2; exit 1"),
        with_plugin("echo '{\"status\": \"hunter2\"}'"),
    ];
    for config in configs {
        let refused = desk.put("kubeconfig", config).run("stale a --live kube://").exits(2).says("kubectl");
        assert!(!refused.err.contains("hunter2"), "{}", refused.err);
    }
}

#[test]
fn each_pod_is_asked_for_again_and_only_the_api_s_own_word_shows_it_gone() {
    let Some(consul) = Consul::start() else { return };
    for name in ["listed", "late", "gone"] {
        let service =
            json!({"ID": name, "Service": "web", "Meta": {"pod-name": name, "k8s-namespace": "shop"}});
        consul.put("catalog/register", json!({"Node": "n", "Address": "127.0.0.9", "Service": service}));
    }
    let left_after = |not_found: &'static str, status: i32| {
        let answer = move |request: &str, _: &str| match request.rsplit('/').next().unwrap() {
            "late" => (200, pod("late").to_string()),
            "gone" => (404, not_found.into()),
            _ => (200, page("listed", json!({}))),
        };
        let _api = Mock::start(answer).stand_in_on(&consul.desk);
        consul.shell("snaptool janitor --state state --grace 0s --yes").exits(status);
        column(&consul.get("catalog/service/web"), "ServiceID")
    };
    assert_eq!(left_after("404 page not found", 2), ["gone", "late", "listed"]);
    assert_eq!(left_after(r#"{"kind": "Status", "reason": "NotFound"}"#, 0), ["late", "listed"]);
}

#[test]
fn another_cluster_s_list_removes_nothing() {
    let Some(consul) = Consul::start() else { return };
    let service =
        json!({"ID": "mine", "Service": "web", "Meta": {"pod-name": "mine", "k8s-namespace": "shop"}});
    consul.put("catalog/register", json!({"Node": "n", "Address": "127.0.0.9", "Service": service}));
    let _api = Mock::start(|_, _| (200, page("theirs", json!({})))).stand_in_on(&consul.desk);
    consul.shell("snaptool janitor --state state --grace 0s --yes").exits(2).says("shares nothing");
    assert_eq!(column(&consul.get("catalog/service/web"), "ServiceID"), ["mine"]);
}
