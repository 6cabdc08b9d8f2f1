//! The flags that ask for inventories, and the words for hints about those and about running clusters.

use clap::{ValueEnum, builder::PossibleValue};

use crate::{
    base::hint::LiveHint,
    evidence::inventory::{Covers, InventoryRequest},
};

impl ValueEnum for Covers {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Namespaces, Self::Cluster, Self::Datacenter]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let (name, help) = match self {
            Self::Unknown => return None,
            Self::Namespaces => ("namespaces", "Each list has everything in the namespaces that it shows"),
            Self::Cluster => ("cluster", "Each list has everything in its cluster"),
            Self::Datacenter => ("datacenter", "The same, and no other cluster uses this datacenter"),
        };
        Some(PossibleValue::new(name).help(help))
    }
}

impl InventoryRequest {
    /// The words of a command line that asks for these inventories, before any quoting.
    pub(crate) fn flags(&self) -> Vec<Vec<u8>> {
        let mut words: Vec<Vec<u8>> = Vec::new();
        for file in &self.files {
            let label = match (file.kind, &file.host) {
                (Some(kind), Some(host)) => format!("{kind}@{host}="),
                (Some(kind), None) => format!("{kind}="),
                (None, _) => String::new(),
            };
            words.push("--live".into());
            words.push([label.as_bytes(), file.path.as_os_str().as_encoded_bytes()].concat());
        }
        if let Some(namespace) = &self.namespace {
            words.push(format!("--live-namespace={namespace}").into());
        }
        if let Some(level) = self.covers.to_possible_value() {
            words.extend(["--live-covers".into(), level.get_name().into()]);
        }
        words
    }
}

pub(super) fn describe(hint: &LiveHint) -> String {
    let words = match hint {
        LiveHint::AllowOtherCluster => {
            "Nothing was changed. Check CONSUL_HTTP_ADDR, or plan from a new snapshot. If this cluster was \
             restored from the plan's snapshot, add --allow-other-cluster."
        }
        LiveHint::CheckAddress => {
            "Check CONSUL_HTTP_ADDR and the TLS variables, and that the cluster has a leader. Running this \
             again is safe."
        }
        LiveHint::UseHttps => "If that port speaks TLS, start CONSUL_HTTP_ADDR with https://.",
        LiveHint::RemoveFromSnapshot => "Consul refuses a name with a character that it can't print.",
        LiveHint::GrantRights => {
            "Set CONSUL_HTTP_TOKEN or CONSUL_HTTP_TOKEN_FILE to a token that may read all nodes and write \
             what the plan removes, and has acl = \"write\" if the plan has tokens."
        }
        LiveHint::GrantServerRights => {
            "Nothing was changed. Check CONSUL_HTTP_ADDR, and use a token that may read a server's node or \
             has operator = \"read\". If this cluster was restored from the plan's snapshot, add \
             --allow-other-cluster."
        }
        LiveHint::FetchAllPages => {
            "Fetch the whole list in one call: whatever is on the other pages would look dead."
        }
        LiveHint::NameNamespace => {
            "List all namespaces with `kubectl get pods -A`, write namespace/name, or name the one \
             namespace with --live-namespace."
        }
        LiveHint::GiveKnownJson => {
            "Give `kubectl get pods -o json`, Nomad's /v1/allocations, Marathon's /v2/tasks or \
             /v2/apps?embed=apps.tasks, `docker ps --format json`, or Consul's /v1/agent/members."
        }
        LiveHint::WritePodNames => "Write one namespace/name on each line, or give kubectl's own output.",
        LiveHint::GiveWholeAllocationIds => {
            "Nomad shortens IDs unless it is given -verbose. Its /v1/allocations has them whole."
        }
        LiveHint::GiveAsFetched => "Give the list as it was fetched.",
        LiveHint::GiveEachKindApart => {
            "Give each kind its own --live, and leave KIND= out for JSON and tables."
        }
        LiveHint::ListOnlyRunning => "List only what is still running.",
        LiveHint::GiveKnownForm => "An inventory is JSON, a table, or one name on each line.",
        LiveHint::CheckItsCommand => {
            "Check that the command which made it succeeded, and for the right cluster."
        }
        LiveHint::RunItsCommandAgain => "Run that command again.",
        LiveHint::WriteNamesInUtf8 => "Write one name on each line, in UTF-8.",
        LiveHint::GiveTableAsPrinted => {
            "Give the table as the command prints it, whole and with no wrapped lines."
        }
        LiveHint::GiveJsonAlone => "Give the JSON alone.",
        LiveHint::WriteOneNamePerLine => "Write one name on each line, and start a comment with #.",
        LiveHint::EmbedTasks => "Fetch /v2/apps?embed=apps.tasks.",
        LiveHint::FetchAgain => "Fetch it again.",
        LiveHint::FetchWithoutWarnings => "Fetch it again, and keep warnings out of the file.",
        LiveHint::NameKind => {
            "Give the output of `kubectl get pods`, `docker ps`, `consul members`, Nomad or Marathon as it \
             is. For a plain list, write --live KIND=FILE, where KIND is pods, allocs, tasks, nodes, \
             services or containers@HOST."
        }
        LiveHint::NameHost => "Write --live containers@HOST=FILE, once for each host.",
    };
    words.into()
}
