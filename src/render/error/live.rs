//! The words for hints about inventories and running clusters.

use crate::hint::LiveHint;

pub(super) fn describe(hint: &LiveHint) -> String {
    let words = match hint {
        LiveHint::AllowOtherCluster => {
            "Nothing was changed. Check CONSUL_HTTP_ADDR, or plan from a new snapshot. If this cluster was \
             restored from the plan's snapshot, add --allow-other-cluster."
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
             /v2/apps?embed=apps.tasks, or Consul's /v1/agent/members."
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
            "Give the output of `kubectl get pods`, `consul members`, Nomad or Marathon as it is. For a \
             plain list, write --live KIND=FILE, where KIND is pods, allocs, tasks, nodes or services."
        }
    };
    words.into()
}
