//! The words for hints about what is dead, and what is named.

use crate::base::hint::SelectionHint;

pub(super) fn describe(hint: &SelectionHint) -> String {
    let words = match hint {
        SelectionHint::SayWhatToRemove => {
            "Give --deregistered-before 24h, --live, or names. `snaptool prune --help` lists the ways."
        }
        SelectionHint::ListAllKeys => "If you mean that, pipe `snaptool decode --type kv` to --records -.",
        SelectionHint::AllowOutage => {
            "Take a snapshot once the agents have rejoined. If the nodes are really gone, add --allow-outage."
        }
        SelectionHint::SupplyTimes => {
            "Supply an older snapshot with --history, a known point with --clock INDEX=TIME, or \
             --before-index N. Or choose a later cutoff."
        }
        SelectionHint::CheckInventory => {
            "It is probably from another cluster, or from another namespace than --live-namespace says."
        }
        SelectionHint::GiveInventoryOfRegistrar => {
            "consul-k8s's instances need a list of pods, Nomad's its allocations, Marathon's its tasks, \
             mesos-consul's those tasks as JSON, with hosts and ports, and registrator's the `docker ps` \
             of their host. For any other, list the live services: --live services=FILE."
        }
        SelectionHint::PickRecords => {
            "Pick the records with `snaptool decode` and `jq`, and give them to --records."
        }
        SelectionHint::ListNodes => "`snaptool inspect --by node` lists the nodes.",
        SelectionHint::ListInstances => {
            "It takes NODE/ID. `snaptool decode --node NODE --type service` shows the IDs."
        }
        SelectionHint::ListChecks => {
            "It takes NODE/ID. `snaptool decode --node NODE --type check` shows the IDs."
        }
        SelectionHint::ListServices => "`snaptool inspect --by service` lists the services.",
        SelectionHint::ListSessions => "Case matters here. `snaptool inspect --by session` lists the names.",
        SelectionHint::ListSessionNodes => {
            "`snaptool inspect --by session-node` lists the nodes that have any."
        }
        SelectionHint::ListKeyPrefixes => "Case matters here. `snaptool inspect --by kv` lists the prefixes.",
        SelectionHint::GiveDecodedLines => {
            "Give it whole lines from `snaptool decode`, as `jq 'select(…)'` leaves them."
        }
        SelectionHint::DecodeSameFile => "Run `snaptool decode` on the very file that you prune.",
        SelectionHint::LeaveOutEvidence => "Leave out the flags that say what is dead.",
        SelectionHint::LeaveOutModel => "Leave out --max-rss, --target and --profile.",
    };
    words.into()
}
