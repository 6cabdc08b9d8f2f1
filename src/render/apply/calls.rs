//! The calls for agents, as commands and as a script.

use std::collections::BTreeMap;

use crate::{
    apply::agents::{AgentCall, Host, encoded},
    render::shell::shell_word,
};

const SCRIPT_HEAD: &str = r#"#!/bin/sh
# Tells a Consul agent to let go of what a snaptool plan removes. Run it on each host named below:
#   sh THIS_FILE [NODE]
# NODE is the name of that host's agent, and by default the host's own name. The agent is reached by
# CONSUL_HTTP_ADDR and CONSUL_HTTP_TOKEN. Running it again is harmless, but reports what is gone already.
status=0
case "${1:-$(hostname)}" in
"#;

const SCRIPT_TAIL: &str = r#"*)
  echo "There are no calls for this host. If its agent has another name, give that name." >&2
  status=2
  ;;
esac
exit $status
"#;

/// How Nomad starts the IDs of its services and checks.
const NOMAD_PREFIX: &str = "_nomad-";

/// For a terminal, where a control character must not appear as it is.
fn shown_word(text: &str) -> String {
    shell_word(text.as_bytes())
}

/// For any POSIX shell. Not all of them know the `$'…'` of [`shown_word`].
fn script_word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn command_with(word: fn(&str) -> String, host: &Host, call: &AgentCall) -> String {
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
            format!(
                "curl -fsS -X PUT -H \"X-Consul-Token: $CONSUL_HTTP_TOKEN\" \
                 \"${{CONSUL_HTTP_ADDR:-127.0.0.1:8500}}/v1/agent/check/deregister/{}{query}\"",
                encoded(id)
            )
        }
        AgentCall::Leave => "consul leave".into(),
    }
}

pub(super) fn command(host: &Host, call: &AgentCall) -> String {
    command_with(shown_word, host, call)
}

pub(super) fn is_for_nomad(call: &AgentCall) -> bool {
    match call {
        AgentCall::DeregisterService { id, .. } | AgentCall::DeregisterCheck { id, .. } => {
            id.starts_with(NOMAD_PREFIX)
        }
        AgentCall::Leave => false,
    }
}

/// One script for all hosts. It makes only the calls of the host that it runs on, since another
/// agent may have a live service with the same ID.
pub(super) fn script(calls: &BTreeMap<Host, Vec<AgentCall>>) -> String {
    let mut script = SCRIPT_HEAD.to_owned();
    for (host, calls) in calls {
        // Nodes of different partitions may share a name.
        let name = if host.partition.is_empty() {
            host.node.clone()
        } else {
            format!("{}/{}", host.partition, host.node)
        };
        script += &format!("{})\n", script_word(&name));
        for call in calls {
            script += &format!("  {} || status=1\n", command_with(script_word, host, call));
        }
        if calls.iter().any(is_for_nomad) {
            script += "  echo 'If the services of Nomad come back, restart its client here.'\n";
        }
        script += "  ;;\n";
    }
    script + SCRIPT_TAIL
}
