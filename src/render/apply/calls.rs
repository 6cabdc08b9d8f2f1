//! The calls that only curl or an agent's own host can make, as commands and as a script.

use std::collections::BTreeMap;

use crate::{
    base::{names::Scope, shell::shell_word, text::encoded},
    rewrite::agent_call::{AgentCall, AgentHost},
};

const SCRIPT_HEAD: &str = r#"#!/bin/sh
# Tells a Consul agent to let go of what snaptool removes. Run it on each host named below:
#   sh THIS_FILE [NODE]
# NODE is the name of that host's agent, and by default the host's own name. The agent is reached as the
# consul command reaches it, by CONSUL_HTTP_ADDR and the like, and never through a proxy. Running this
# again is harmless, but reports what is gone already.
unset http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY
node=${1:-$(hostname)}
status=0
"#;

const SCRIPT_TAIL: &str = r#"
echo "There are no calls for this host. If its agent has another name, give that name." >&2
exit 2
"#;

/// Defines a shell function that stands in for the `consul` command, which can't make every call. It takes
/// a path and perhaps a body, reads the same variables, and keeps the token out of the list of processes.
pub(crate) const CONSUL_PUT: &str = include_str!("consul_put.sh");

fn word(text: &str) -> String {
    shell_word(text.as_bytes())
}

/// Whether the call's command needs [`CONSUL_PUT`].
pub(super) fn needs_function(call: &AgentCall) -> bool {
    matches!(call, AgentCall::DeregisterCheck { .. })
}

pub(super) fn command(host: &AgentHost, call: &AgentCall) -> String {
    match call {
        AgentCall::DeregisterService { id, namespace } => {
            let mut command = "consul services deregister".to_owned();
            for (flag, name) in [("-partition", &host.partition), ("-namespace", namespace)] {
                if !name.is_empty() {
                    command += &format!(" {}", word(&format!("{flag}={name}")));
                }
            }
            format!("{command} -id {}", word(id))
        }
        AgentCall::DeregisterCheck { id, namespace } => {
            let query =
                if namespace.is_empty() { String::new() } else { format!("?ns={}", encoded(namespace)) };
            format!("consul_put {}", word(&format!("/v1/agent/check/deregister/{}{query}", encoded(id))))
        }
        AgentCall::Leave => "consul leave".into(),
    }
}

/// The command with all that it needs, for a program that gives each to a shell of its own.
pub(super) fn lone_command(host: &AgentHost, call: &AgentCall) -> String {
    let definition = if needs_function(call) { CONSUL_PUT } else { "" };
    format!("{definition}{}", command(host, call))
}

/// The command that gives a service its manual virtual IPs. It needs [`CONSUL_PUT`].
pub(crate) fn assign_manual_ips(scope: Scope<'_>, body: &serde_json::Value) -> String {
    let parts = [("ns", scope.namespace), ("partition", scope.partition)].into_iter();
    let query: Vec<String> = parts
        .filter(|(_, name)| !name.is_empty())
        .map(|(key, name)| format!("{key}={}", encoded(&String::from_utf8_lossy(name))))
        .collect();
    let path = format!("/v1/internal/service-virtual-ip?{}", query.join("&"));
    format!("consul_put {} {} || exit 1", word(path.trim_end_matches('?')), word(&body.to_string()))
}

/// One script for all hosts. It makes only the calls of the host that it runs on, since another
/// agent may have a live service with the same ID.
pub(crate) fn script(calls: &BTreeMap<AgentHost, Vec<AgentCall>>) -> String {
    let mut script = SCRIPT_HEAD.to_owned();
    if calls.values().flatten().any(needs_function) {
        script += CONSUL_PUT;
    }
    for (host, calls) in calls {
        // Nodes of different partitions may share a name.
        let name = if host.partition.is_empty() {
            host.node.clone()
        } else {
            format!("{}/{}", host.partition, host.node)
        };
        script += &format!("if [ \"$node\" = {} ]; then\n", word(&name));
        for call in calls {
            script += &format!("  {} || status=1\n", command(host, call));
        }
        if let Some(tool) = calls.iter().find_map(AgentCall::registrar) {
            script +=
                &format!("  echo 'If the services of {} come back, restart its client here.'\n", tool.name());
        }
        script += "  exit $status\nfi\n";
    }
    script + SCRIPT_TAIL
}
