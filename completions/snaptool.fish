# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_snaptool_global_optspecs
    string join \n threads= h/help V/version
end

function __fish_snaptool_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_snaptool_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_snaptool_using_subcommand
    set -l cmd (__fish_snaptool_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c snaptool -n "__fish_snaptool_needs_command" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_needs_command" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_needs_command" -s V -l version -d 'Print version'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "inspect" -d 'Say what fills a snapshot, what a restore costs, and why'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "show" -d 'Say all about one service, node, key, token, policy or session'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "explore" -d 'Browse a snapshot in the terminal, and mark what to prune'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "verify" -d 'Check that snapshots will restore, and list every fault'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "backups" -d 'Verify a folder of backups, and watch their age and growth'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "doctor" -d 'List what is wrong with a snapshot or its cluster, and the cures'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "stale" -d 'Say which registrations are dead, since when, and on what evidence'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "prune" -d 'Write a smaller snapshot, without what is dead or what you name'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "undo" -d 'Put back what a write deleted or overwrote, and keep later writes'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "apply" -d 'Carry out a plan from `prune`, `repair` or `undo` on a running cluster'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "janitor" -d 'Remove what dead pods have left in a running cluster'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "repair" -d 'Write a snapshot that restores, from one that does not'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "recover" -d 'Rebuild a dead server\'s state from its disk, to any moment'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "rescue" -d 'Bring stopped servers back in place, with a smaller state and every write'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "convert" -d 'Move a state into another container, unchanged'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "decode" -d 'Print each record as a line of JSON'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "diff" -d 'Say what changed between two snapshots, and how fast it grows'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "log" -d 'Say who wrote or deleted what, from a server\'s raft log'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "export" -d 'Get keys, services, config, ACLs or servers out of a snapshot'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "redact" -d 'Write a copy to share, with its secrets and KV values replaced'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "report" -d 'Write one HTML page with all the findings, for a post-mortem'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "bench" -d 'Measure restores on a real, isolated server'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "generate" -d 'Make up a snapshot, for capacity planning and benchmarks'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "completions" -d 'Print a shell\'s completion script'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "man" -d 'Write the man pages into a folder'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l target -d 'The version that will restore it, such as 1.12.0 or 1.19.2+ent [default: the one that wrote it]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l profile -d 'Predict with this file from `snaptool bench calibrate`' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l max-rss -d 'Exit 1 if the recommended memory limit is above this, such as 2GiB' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l by -d 'List the largest owners of this kind. identity is the service or node of a token. Each product has only some of the kinds' -r -f -a "service\t''
node\t''
kv\t''
session\t''
session-node\t''
session-ttl\t''
token\t''
identity\t''
job\t''
namespace\t''
lease\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l top -d 'How many owners to list [default: 3, or 20 with --by]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l prefix -d 'List only keys that start with this' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l depth -d 'Group keys by their first N segments [default: as deep as the weight lies]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l format -d 'How to print the result' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l kvdetails -d 'Consul: add the table of key prefixes' -r -f -a "true\t''
false\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l kvdepth -d 'Consul: how many segments of a key name its row [default: 2]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l kvfilter -d 'Consul: count only keys that start with this' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l details -d 'Vault: false leaves out the table of key prefixes' -r -f -a "true\t''
false\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l filter -d 'Vault: count only keys that start with this' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l compat -d 'Print what Consul\'s, Nomad\'s or Vault\'s `snapshot inspect` prints. Their flags take one dash or two'
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l json -d 'Nomad: print JSON'
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand show" -l top -d 'How many rows each list has [default: what fits a screen, or all in JSON]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand show" -l target -d 'The version that will restore it, such as 1.12.0 or 1.19.2+ent [default: the one that wrote it]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand show" -l profile -d 'Predict with this file from `snaptool bench calibrate`' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand show" -l format -d 'How to print the result' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand show" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand show" -l show-secrets -d 'Print tokens, keys, KV values, check output and the like instead of masking them'
complete -c snaptool -n "__fish_snaptool_using_subcommand show" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand explore" -l target -d 'The version that will restore it, such as 1.12.0 or 1.19.2+ent [default: the one that wrote it]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand explore" -l profile -d 'Predict with this file from `snaptool bench calibrate`' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand explore" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand explore" -l show-secrets -d 'Print tokens, keys, KV values, check output and the like instead of masking them'
complete -c snaptool -n "__fish_snaptool_using_subcommand explore" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand verify" -l target -d 'The version that will restore it, such as 1.12.0 or 1.19.2+ent [default: the one that wrote it]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand verify" -l consul -d 'Your Consul program. A throwaway server of it must restore the snapshot and become the leader' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand verify" -l format -d 'How to print the result' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand verify" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand verify" -l allow-network -d 'Let a throwaway server lead where the system allows no network namespace. It may dial out'
complete -c snaptool -n "__fish_snaptool_using_subcommand verify" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand backups" -l match -d 'Read only the files whose name matches this, such as \'*.snap\'' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand backups" -l max-age -d 'Exit 1 if the newest good backup is older than this, such as 26h or 7d' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand backups" -l max-growth -d 'Exit 1 if its state has grown by more than this since the backup before it, such as 20%' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand backups" -l max-shrink -d 'Exit 1 if its state has shrunk by more than this since the backup before it' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand backups" -l max-rss -d 'Exit 1 if the memory limit that its restore needs is above this, such as 4GiB' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand backups" -l target -d 'The version that will restore it, such as 1.12.0 or 1.19.2+ent [default: the one that wrote it]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand backups" -l profile -d 'Predict with this file from `snaptool bench calibrate`' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand backups" -l format -d 'How to print the result. prometheus is for the node exporter\'s textfile collector' -r -f -a "table\t''
json\t''
markdown\t''
prometheus\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand backups" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand backups" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand doctor" -l fail-on -d 'The mildest finding that exits 1' -r -f -a "error\t''
warning\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand doctor" -l memory-limit -d 'The servers\' memory limit, such as 512MiB [default for a data directory: this container\'s own]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand doctor" -l target -d 'The version that will restore it, such as 1.12.0 or 1.19.2+ent [default: the one that wrote it]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand doctor" -l profile -d 'Predict with this file from `snaptool bench calibrate`' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand doctor" -l format -d 'How to print the result' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand doctor" -l deregistered-before -d 'What has provably been dead since before this: 24h or 7d before the snapshot, a date (00:00 UTC) or an RFC 3339 time' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand doctor" -l before-index -d 'What has been dead and unchanged since this raft index or earlier' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand doctor" -l history -d 'Older snapshots of this cluster, or folders of them' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand doctor" -l clock -d 'A raft index that had been reached by a time' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand doctor" -l min-observations -d 'A thing must be dead in this many snapshots in a row, this one included' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand doctor" -l live -d 'An inventory, or - for standard input: kubectl\'s pods, Nomad\'s allocations or snapshot, Marathon\'s tasks or `consul members`. A plain list needs its KIND: pods, allocs, tasks, nodes or services. `docker ps` is containers@HOST=FILE. `kube://[CONTEXT]` asks Kubernetes for its pods, and consul:// asks for the members' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand doctor" -l live-namespace -d 'The namespace of pods that are listed without one' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand doctor" -l live-covers -d 'What the inventories show in full. Without it, what they lack is dead only if it fails a check too' -r -f -a "namespaces\t'Each list has everything in the namespaces that it shows'
cluster\t'Each list has everything in its cluster'
datacenter\t'The same, and no other cluster uses this datacenter'"
complete -c snaptool -n "__fish_snaptool_using_subcommand doctor" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand doctor" -l estimate-age -d 'Interpolate ages that can\'t be proved, and label them as estimates'
complete -c snaptool -n "__fish_snaptool_using_subcommand doctor" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l fail-above -d 'Exit 1 if more instances than this are dead' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l target -d 'The version that will restore it, such as 1.12.0 or 1.19.2+ent [default: the one that wrote it]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l profile -d 'Predict with this file from `snaptool bench calibrate`' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l format -d 'How to print the result' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l deregistered-before -d 'What has provably been dead since before this: 24h or 7d before the snapshot, a date (00:00 UTC) or an RFC 3339 time' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l before-index -d 'What has been dead and unchanged since this raft index or earlier' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l history -d 'Older snapshots of this cluster, or folders of them' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l clock -d 'A raft index that had been reached by a time' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l min-observations -d 'A thing must be dead in this many snapshots in a row, this one included' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l live -d 'An inventory, or - for standard input: kubectl\'s pods, Nomad\'s allocations or snapshot, Marathon\'s tasks or `consul members`. A plain list needs its KIND: pods, allocs, tasks, nodes or services. `docker ps` is containers@HOST=FILE. `kube://[CONTEXT]` asks Kubernetes for its pods, and consul:// asks for the members' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l live-namespace -d 'The namespace of pods that are listed without one' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l live-covers -d 'What the inventories show in full. Without it, what they lack is dead only if it fails a check too' -r -f -a "namespaces\t'Each list has everything in the namespaces that it shows'
cluster\t'Each list has everything in its cluster'
datacenter\t'The same, and no other cluster uses this datacenter'"
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l node -d 'A node, with all that is on it' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l instance -d 'One service instance, with its sidecar and their checks' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l check -d 'One check' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l service -d 'All instances of the services that match, with their sidecars' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l session-name -d 'The sessions whose name matches, or is as `inspect` prints it, such as `job-<n>` or `(unnamed)`' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l session-node -d 'The sessions of this node. With --session-name, only those that match it too' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l kv-prefix -d 'The keys that start with this' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l logins -d 'The login tokens of this auth method that are older than AGE, such as 7d, and name no pod' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l job -d 'Nomad\'s jobs whose ID or NAMESPACE/ID matches, with their versions, evaluations and allocations' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l records -d 'The records whose lines from `snaptool decode` are in this file, or - for standard input' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l instances -d 'List each instance'
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l estimate-age -d 'Interpolate ages that can\'t be proved, and label them as estimates'
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -l allow-outage -d 'Go on although most agents have failed, which looks like an outage'
complete -c snaptool -n "__fish_snaptool_using_subcommand stale" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -s o -l output -d 'The file to write [default: in this folder, named after the input or the command]' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l plan -d 'Write a plan for `snaptool apply` instead of a snapshot' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l agent-script -d 'Also save, as a shell script, the calls that remove the instances from live agents' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l target -d 'The version that will restore it, such as 1.12.0 or 1.19.2+ent [default: the one that wrote it]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l profile -d 'Predict with this file from `snaptool bench calibrate`' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l consul -d 'Your Consul program. A throwaway server of it must restore the snapshot and become the leader' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l format -d 'How to print the result' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l deregistered-before -d 'What has provably been dead since before this: 24h or 7d before the snapshot, a date (00:00 UTC) or an RFC 3339 time' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l before-index -d 'What has been dead and unchanged since this raft index or earlier' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l history -d 'Older snapshots of this cluster, or folders of them' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l clock -d 'A raft index that had been reached by a time' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l min-observations -d 'A thing must be dead in this many snapshots in a row, this one included' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l live -d 'An inventory, or - for standard input: kubectl\'s pods, Nomad\'s allocations or snapshot, Marathon\'s tasks or `consul members`. A plain list needs its KIND: pods, allocs, tasks, nodes or services. `docker ps` is containers@HOST=FILE. `kube://[CONTEXT]` asks Kubernetes for its pods, and consul:// asks for the members' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l live-namespace -d 'The namespace of pods that are listed without one' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l live-covers -d 'What the inventories show in full. Without it, what they lack is dead only if it fails a check too' -r -f -a "namespaces\t'Each list has everything in the namespaces that it shows'
cluster\t'Each list has everything in its cluster'
datacenter\t'The same, and no other cluster uses this datacenter'"
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l node -d 'A node, with all that is on it' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l instance -d 'One service instance, with its sidecar and their checks' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l check -d 'One check' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l service -d 'All instances of the services that match, with their sidecars' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l session-name -d 'The sessions whose name matches, or is as `inspect` prints it, such as `job-<n>` or `(unnamed)`' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l session-node -d 'The sessions of this node. With --session-name, only those that match it too' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l kv-prefix -d 'The keys that start with this' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l logins -d 'The login tokens of this auth method that are older than AGE, such as 7d, and name no pod' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l job -d 'Nomad\'s jobs whose ID or NAMESPACE/ID matches, with their versions, evaluations and allocations' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l records -d 'The records whose lines from `snaptool decode` are in this file, or - for standard input' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l lease-prefix -d 'Vault\'s leases from this path, such as auth/approle/login, with their tokens. Nothing is revoked' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l force -d 'Replace the output if it exists'
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l dry-run -d 'Show what would go, and write nothing'
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l allow-loss -d 'Accept that --target skips some settings, or that Vault never revokes a removed lease'
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l allow-network -d 'Let a throwaway server lead where the system allows no network namespace. It may dial out'
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l estimate-age -d 'Interpolate ages that can\'t be proved, and label them as estimates'
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l allow-outage -d 'Go on although most agents have failed, which looks like an outage'
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l plan -d 'Write a plan for `snaptool apply`. It holds values and secrets' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -s o -l output -d 'Write the newest state with those things put back, for a cluster that is down' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l type -d 'Only this type: a name from `inspect`, a number, or node, service, sidecar, check' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l node -d 'Only this node, with its services, checks, sessions and coordinates. Without --peer, a peer\'s node of that name too' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l service -d 'Only this service, with its sidecars, checks and config entries. Without --peer, a peer\'s service of that name too' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l prefix -d 'Only keys, or jobs, that start with this' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l peer -d 'Only what was imported from this peer; \'\' for only the local records' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l partition -d 'Only this Enterprise partition' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l namespace -d 'Only this namespace' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l consul -d 'Your Consul program. A throwaway server of it does the job [default: the one on PATH]' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l kill-above -d 'Stop a server that takes more memory than this [default: 80% of what is available]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l timeout -d 'Stop a server that takes longer than this' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l format -d 'How to print the result' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l index -d 'The entry of the raft log to reverse, or a range such as 1706-1710. It may be given again' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l base -d 'Start from this backup, if the directories\' snapshots are later than the entry' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l until-index -d 'Take the state at this entry for the newest, and ignore later writes' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l force -d 'Replace that file if it exists'
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l dry-run -d 'Show what would be put back, and write nothing'
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l only-deleted -d 'Leave what was overwritten as it is. Without --index, that is the default'
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l allow-network -d 'Let a throwaway server lead where the system allows no network namespace. It may dial out'
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l with-overwritten -d 'Also give what was overwritten its old value'
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l with-access -d 'Also put back ACLs, intentions, exports and prepared queries, revoked or not'
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l allow-other-cluster -d 'Go on although the two seem to be of different clusters'
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l free-pages -d 'Also use compacted entries that survive in the store\'s free pages'
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -l allow-loss -d 'Go on across missing or damaged entries'
complete -c snaptool -n "__fish_snaptool_using_subcommand undo" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand apply" -l rate -d 'The most things to remove or put back in a second' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand apply" -s o -l agent-script -d 'Save the calls that live agents need as a shell script' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand apply" -l format -d 'How to print the result' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand apply" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand apply" -l yes -d 'Really change the cluster. Without it, the cluster is only read'
complete -c snaptool -n "__fish_snaptool_using_subcommand apply" -l allow-other-cluster -d 'Go on although the cluster has other servers than the plan\'s, as after a restore'
complete -c snaptool -n "__fish_snaptool_using_subcommand apply" -l force -d 'Replace that script if it exists'
complete -c snaptool -n "__fish_snaptool_using_subcommand apply" -l agent-calls-done -d 'The calls for agents have been made, so remove what the catalog still has on their nodes'
complete -c snaptool -n "__fish_snaptool_using_subcommand apply" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand janitor" -l grace -d 'Spare what is younger than this, or can\'t be dated. 0s spares nothing' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand janitor" -l max-remove -d 'If more dead instances than this still pass their checks, remove none of those, and exit 1' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand janitor" -l namespace -d 'Remove only what the pods of this Kubernetes namespace have left. It can be repeated' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand janitor" -l logins -d 'Also remove the login tokens of this auth method that are older than AGE, and name no pod' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand janitor" -l state -d 'The folder for its snapshots, one for each cluster [default: $XDG_STATE_HOME/snaptool/janitor]' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand janitor" -l keep -d 'How many snapshots to keep from the runs that removed something' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand janitor" -l live -d 'A Kubernetes cluster whose pods register here. It can be repeated' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand janitor" -l live-covers -d 'Say `datacenter` if no other cluster registers here. What is on a vanished node then goes too' -r -f -a "namespaces\t'Each list has everything in the namespaces that it shows'
cluster\t'Each list has everything in its cluster'
datacenter\t'The same, and no other cluster uses this datacenter'"
complete -c snaptool -n "__fish_snaptool_using_subcommand janitor" -l agent-port -d 'The port of the client agents\' API [default: that of CONSUL_HTTP_ADDR]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand janitor" -l rate -d 'The most things to remove or put back in a second' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand janitor" -l pushgateway -d 'Also send the metrics to this Prometheus Pushgateway' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand janitor" -l target -d 'The version that will restore it, such as 1.12.0 or 1.19.2+ent [default: the one that wrote it]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand janitor" -l profile -d 'Predict with this file from `snaptool bench calibrate`' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand janitor" -l format -d 'How to print the result. prometheus is for the node exporter\'s textfile collector' -r -f -a "table\t''
json\t''
markdown\t''
prometheus\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand janitor" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand janitor" -l yes -d 'Really change the cluster. Without it, the cluster is only read'
complete -c snaptool -n "__fish_snaptool_using_subcommand janitor" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c snaptool -n "__fish_snaptool_using_subcommand repair" -s o -l output -d 'The file to write [default: in this folder, named after the input or the command]' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand repair" -l plan -d 'Write a plan for `snaptool apply` instead, with the fixes that a running cluster\'s API can make' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand repair" -l fix -d 'Also make this clean-up, named by its code in `snaptool doctor`' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand repair" -l skip -d 'Leave this code unfixed' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand repair" -l datacenter -d 'For a new cluster: give the datacenter this name, wherever it is named' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand repair" -l target -d 'The version that will restore it, such as 1.12.0 or 1.19.2+ent [default: the one that wrote it]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand repair" -l consul -d 'Your Consul program. A throwaway server of it must restore the snapshot and become the leader' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand repair" -l format -d 'How to print the result' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand repair" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand repair" -l force -d 'Replace the output if it exists'
complete -c snaptool -n "__fish_snaptool_using_subcommand repair" -l dry-run -d 'Show every change, and write nothing'
complete -c snaptool -n "__fish_snaptool_using_subcommand repair" -l allow-loss -d 'Allow fixes that drop data, as a downgrade or a salvage does'
complete -c snaptool -n "__fish_snaptool_using_subcommand repair" -l for-new-cluster -d 'Drop the old servers\' nodes, all sessions with their locks, peerings and inline certificates'
complete -c snaptool -n "__fish_snaptool_using_subcommand repair" -l as-replacement -d 'For a new cluster that takes the old one\'s place: keep its peerings and inline certificates'
complete -c snaptool -n "__fish_snaptool_using_subcommand repair" -l fresh-ca -d 'For a new cluster: drop the CA, so that its servers make their own'
complete -c snaptool -n "__fish_snaptool_using_subcommand repair" -l drop-tokens -d 'For a new cluster: drop tokens and auth methods, so that ACLs can be bootstrapped again'
complete -c snaptool -n "__fish_snaptool_using_subcommand repair" -l show-secrets -d 'Write what is dropped to the side file whole, secrets included'
complete -c snaptool -n "__fish_snaptool_using_subcommand repair" -l allow-network -d 'Let a throwaway server lead where the system allows no network namespace. It may dial out'
complete -c snaptool -n "__fish_snaptool_using_subcommand repair" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand recover" -s o -l output -d 'The file to write [default: in this folder, named after the input or the command]' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand recover" -l consul -d 'Your Consul program. A throwaway server of it does the job [default: the one on PATH]' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand recover" -l kill-above -d 'Stop a server that takes more memory than this [default: 80% of what is available]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand recover" -l timeout -d 'Stop a server that takes longer than this' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand recover" -l nomad -d 'The Nomad program [default: the one on PATH]' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand recover" -l format -d 'How to print the result' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand recover" -l until-index -d 'Stop after this entry [default: the last]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand recover" -l until -d 'Stop at this time, such as 09:41 or \'2026-12-25 09:41:30\'. It is local unless it has a zone' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand recover" -l skip-index -d 'Leave out this entry. It may be given again' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand recover" -l base -d 'Start from this backup instead of the directories\' snapshots' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand recover" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand recover" -l force -d 'Replace the output if it exists'
complete -c snaptool -n "__fish_snaptool_using_subcommand recover" -l bare -d 'Write a bare state.bin, even if it would not restore'
complete -c snaptool -n "__fish_snaptool_using_subcommand recover" -l free-pages -d 'Also use compacted entries that survive in the store\'s free pages'
complete -c snaptool -n "__fish_snaptool_using_subcommand recover" -l allow-loss -d 'Go on across missing entries, and list them'
complete -c snaptool -n "__fish_snaptool_using_subcommand recover" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -s o -l output -d 'Only make the state, for --install on each server' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l install -d 'Install this snapshot: one from -o, recover, repair or undo, or a backup' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l memory-limit -d 'The servers\' memory limit, such as 512MiB [default for a data directory: this container\'s own]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l target -d 'The version that will restore it, such as 1.12.0 or 1.19.2+ent [default: the one that wrote it]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l profile -d 'Predict with this file from `snaptool bench calibrate`' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l format -d 'How to print the result' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l deregistered-before -d 'What has provably been dead since before this: 24h or 7d before the snapshot, a date (00:00 UTC) or an RFC 3339 time' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l before-index -d 'What has been dead and unchanged since this raft index or earlier' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l history -d 'Older snapshots of this cluster, or folders of them' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l clock -d 'A raft index that had been reached by a time' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l min-observations -d 'A thing must be dead in this many snapshots in a row, this one included' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l live -d 'An inventory, or - for standard input: kubectl\'s pods, Nomad\'s allocations or snapshot, Marathon\'s tasks or `consul members`. A plain list needs its KIND: pods, allocs, tasks, nodes or services. `docker ps` is containers@HOST=FILE. `kube://[CONTEXT]` asks Kubernetes for its pods, and consul:// asks for the members' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l live-namespace -d 'The namespace of pods that are listed without one' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l live-covers -d 'What the inventories show in full. Without it, what they lack is dead only if it fails a check too' -r -f -a "namespaces\t'Each list has everything in the namespaces that it shows'
cluster\t'Each list has everything in its cluster'
datacenter\t'The same, and no other cluster uses this datacenter'"
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l node -d 'A node, with all that is on it' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l instance -d 'One service instance, with its sidecar and their checks' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l check -d 'One check' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l service -d 'All instances of the services that match, with their sidecars' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l session-name -d 'The sessions whose name matches, or is as `inspect` prints it, such as `job-<n>` or `(unnamed)`' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l session-node -d 'The sessions of this node. With --session-name, only those that match it too' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l kv-prefix -d 'The keys that start with this' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l logins -d 'The login tokens of this auth method that are older than AGE, such as 7d, and name no pod' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l job -d 'Nomad\'s jobs whose ID or NAMESPACE/ID matches, with their versions, evaluations and allocations' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l records -d 'The records whose lines from `snaptool decode` are in this file, or - for standard input' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l yes -d 'Really change the directories. Without it, they are only read'
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l force -d 'Replace that file if it exists'
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l rollback -d 'Put the directories back as they were before the last rescue'
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l allow-loss -d 'Go on although writes are lost, or a repair drops data'
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l estimate-age -d 'Interpolate ages that can\'t be proved, and label them as estimates'
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -l allow-outage -d 'Go on although most agents have failed, which looks like an outage'
complete -c snaptool -n "__fish_snaptool_using_subcommand rescue" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c snaptool -n "__fish_snaptool_using_subcommand convert" -s o -l output -d 'The file to write [default: in this folder, named after the input or the command]' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand convert" -l to -d 'The container [default: by the output\'s ending (.zst, .bin or /), else archive]' -r -f -a "archive\t'What `consul snapshot restore` takes'
directory\t'ID/meta.json and ID/state.bin, as a server keeps them in raft/snapshots'
state\t'A bare state.bin'
zstd\t'The archive with zstd for gzip: smaller, and only for storage'"
complete -c snaptool -n "__fish_snaptool_using_subcommand convert" -l target -d 'The version that will restore it, such as 1.12.0 or 1.19.2+ent [default: the one that wrote it]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand convert" -l consul -d 'Your Consul program. A throwaway server of it must restore the snapshot and become the leader' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand convert" -l format -d 'How to print the result' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand convert" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand convert" -l force -d 'Replace the output if it exists'
complete -c snaptool -n "__fish_snaptool_using_subcommand convert" -l allow-loss -d 'Accept that --target skips some settings'
complete -c snaptool -n "__fish_snaptool_using_subcommand convert" -l allow-network -d 'Let a throwaway server lead where the system allows no network namespace. It may dial out'
complete -c snaptool -n "__fish_snaptool_using_subcommand convert" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c snaptool -n "__fish_snaptool_using_subcommand decode" -l type -d 'Only this type: a name from `inspect`, a number, or node, service, sidecar, check' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand decode" -l node -d 'Only this node, with its services, checks, sessions and coordinates. Without --peer, a peer\'s node of that name too' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand decode" -l service -d 'Only this service, with its sidecars, checks and config entries. Without --peer, a peer\'s service of that name too' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand decode" -l prefix -d 'Only keys, or jobs, that start with this' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand decode" -l peer -d 'Only what was imported from this peer; \'\' for only the local records' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand decode" -l partition -d 'Only this Enterprise partition' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand decode" -l namespace -d 'Only this namespace' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand decode" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand decode" -l show-secrets -d 'Print tokens, keys, KV values, check output and the like instead of masking them'
complete -c snaptool -n "__fish_snaptool_using_subcommand decode" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand diff" -l depth -d 'Group keys by their first N folders' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand diff" -l max-rss -d 'Estimate the date when a restore stops fitting in this much memory' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand diff" -l trailing-logs -d 'Your servers\' raft_trailing_logs' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand diff" -l type -d 'Only this type: a name from `inspect`, a number, or node, service, sidecar, check' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand diff" -l node -d 'Only this node, with its services, checks, sessions and coordinates. Without --peer, a peer\'s node of that name too' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand diff" -l service -d 'Only this service, with its sidecars, checks and config entries. Without --peer, a peer\'s service of that name too' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand diff" -l prefix -d 'Only keys, or jobs, that start with this' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand diff" -l peer -d 'Only what was imported from this peer; \'\' for only the local records' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand diff" -l partition -d 'Only this Enterprise partition' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand diff" -l namespace -d 'Only this namespace' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand diff" -l target -d 'The version that will restore it, such as 1.12.0 or 1.19.2+ent [default: the one that wrote it]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand diff" -l profile -d 'Predict with this file from `snaptool bench calibrate`' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand diff" -l format -d 'How to print the result' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand diff" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand diff" -l details -d 'List every record that differs, with its fields'
complete -c snaptool -n "__fish_snaptool_using_subcommand diff" -l ignore-indexes -d 'Take no notice of raft indexes'
complete -c snaptool -n "__fish_snaptool_using_subcommand diff" -l show-secrets -d 'Print tokens, keys, KV values, check output and the like instead of masking them'
complete -c snaptool -n "__fish_snaptool_using_subcommand diff" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand log" -l top -d 'How many rows each table has [default: 15, or 1000 in JSON]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand log" -l format -d 'How to print the result [default: table, or json with --entries]' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand log" -l from -d 'Only from this index on' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand log" -l to -d 'Only up to this index' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand log" -l since -d 'Only from this time on, such as 14:02 or \'2026-12-25 14:02:30\'. It is local unless it has a zone' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand log" -l until -d 'Only up to this time' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand log" -l key -d 'Only this key, with the recursive deletes that cover it' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand log" -l prefix -d 'Only keys, or jobs, that start with this' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand log" -l node -d 'Only this node, with its services, checks and sessions' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand log" -l service -d 'Only this service or instance, with its sidecars, checks and config entries' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand log" -l op -d 'Only this operation, such as set or delete-tree. `delete` means all that remove something' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand log" -l caller -d 'Only this caller: its token\'s accessor, or a part of the token\'s description' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand log" -l type -d 'Only this type of entry, as the summary names it' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand log" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand log" -l free-pages -d 'Also use compacted entries that survive in the store\'s free pages'
complete -c snaptool -n "__fish_snaptool_using_subcommand log" -l entries -d 'List every entry instead of a summary: as lines of JSON, or with --format table for people'
complete -c snaptool -n "__fish_snaptool_using_subcommand log" -l show-secrets -d 'Print tokens, keys, KV values, check output and the like instead of masking them'
complete -c snaptool -n "__fish_snaptool_using_subcommand log" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and not __fish_seen_subcommand_from kv value services config acl virtual-ips peers help" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and not __fish_seen_subcommand_from kv value services config acl virtual-ips peers help" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and not __fish_seen_subcommand_from kv value services config acl virtual-ips peers help" -f -a "kv" -d 'Keys and values, as the JSON that `consul kv import` reads'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and not __fish_seen_subcommand_from kv value services config acl virtual-ips peers help" -f -a "value" -d 'The bytes of one value'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and not __fish_seen_subcommand_from kv value services config acl virtual-ips peers help" -f -a "services" -d 'Nodes, instances and checks, one body for /v1/catalog/register on each line'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and not __fish_seen_subcommand_from kv value services config acl virtual-ips peers help" -f -a "config" -d 'Config entries, one for `consul config write` on each line'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and not __fish_seen_subcommand_from kv value services config acl virtual-ips peers help" -f -a "acl" -d 'Policies, roles, auth methods, binding rules and tokens, one on each line'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and not __fish_seen_subcommand_from kv value services config acl virtual-ips peers help" -f -a "virtual-ips" -d 'Manual virtual IPs, which a restore drops, as a script that assigns them'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and not __fish_seen_subcommand_from kv value services config acl virtual-ips peers help" -f -a "peers" -d 'A peers.json, for a cluster that has lost its quorum'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and not __fish_seen_subcommand_from kv value services config acl virtual-ips peers help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from kv" -l prefix -d 'Only keys that start with this' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from kv" -s o -l output -d 'Write to this file, which only you can read, instead of standard output' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from kv" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from kv" -l force -d 'Replace that file if it exists'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from kv" -l allow-loss -d 'Export what there is, even if the file is damaged or something must be left out'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from kv" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from value" -l namespace -d 'The Enterprise namespace, if several have the key' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from value" -s o -l output -d 'Write to this file, which only you can read, instead of standard output' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from value" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from value" -l force -d 'Replace that file if it exists'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from value" -l allow-loss -d 'Export what there is, even if the file is damaged or something must be left out'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from value" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from services" -l service -d 'Only this service, with its sidecars and checks' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from services" -s o -l output -d 'Write to this file, which only you can read, instead of standard output' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from services" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from services" -l force -d 'Replace that file if it exists'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from services" -l allow-loss -d 'Export what there is, even if the file is damaged or something must be left out'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from services" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from config" -l kind -d 'Only this kind, such as service-defaults' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from config" -l name -d 'Only entries of this name' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from config" -s o -l output -d 'Write to this file, which only you can read, instead of standard output' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from config" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from config" -l force -d 'Replace that file if it exists'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from config" -l allow-loss -d 'Export what there is, even if the file is damaged or something must be left out'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from config" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from acl" -l kind -d 'Only this kind, as bodies for /v1/acl/KIND. Without it, each line has a "kind" and a "body"' -r -f -a "policy\t''
role\t''
auth-method\t''
binding-rule\t''
token\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from acl" -s o -l output -d 'Write to this file, which only you can read, instead of standard output' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from acl" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from acl" -l force -d 'Replace that file if it exists'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from acl" -l allow-loss -d 'Export what there is, even if the file is damaged or something must be left out'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from acl" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from virtual-ips" -s o -l output -d 'Write to this file, which only you can read, instead of standard output' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from virtual-ips" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from virtual-ips" -l force -d 'Replace that file if it exists'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from virtual-ips" -l allow-loss -d 'Export what there is, even if the file is damaged or something must be left out'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from virtual-ips" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from peers" -l without -d 'Leave out this server' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from peers" -s o -l output -d 'Write to this file, which only you can read, instead of standard output' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from peers" -l live -d 'Keep only the servers that this output of `consul members -detailed` shows alive' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from peers" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from peers" -l only-this-server -d 'Keep only the server whose data directory this is'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from peers" -l healthy-only -d 'Leave out the servers that are recorded as failed. It refuses if the rest are still a quorum'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from peers" -l force -d 'Replace that file if it exists'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from peers" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from help" -f -a "kv" -d 'Keys and values, as the JSON that `consul kv import` reads'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from help" -f -a "value" -d 'The bytes of one value'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from help" -f -a "services" -d 'Nodes, instances and checks, one body for /v1/catalog/register on each line'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from help" -f -a "config" -d 'Config entries, one for `consul config write` on each line'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from help" -f -a "acl" -d 'Policies, roles, auth methods, binding rules and tokens, one on each line'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from help" -f -a "virtual-ips" -d 'Manual virtual IPs, which a restore drops, as a script that assigns them'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from help" -f -a "peers" -d 'A peers.json, for a cluster that has lost its quorum'
complete -c snaptool -n "__fish_snaptool_using_subcommand export; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c snaptool -n "__fish_snaptool_using_subcommand redact" -s o -l output -d 'The file to write [default: in this folder, named after the input or the command]' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand redact" -l keep-prefix -d 'Keep the values of the keys that start with this. It may be given again' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand redact" -l keep-meta -d 'Keep the Meta values of this name, which resolvers and queries may filter by' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand redact" -l target -d 'The version that will restore it, such as 1.12.0 or 1.19.2+ent [default: the one that wrote it]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand redact" -l consul -d 'Your Consul program. A throwaway server of it must restore the snapshot and become the leader' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand redact" -l format -d 'How to print the result' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand redact" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand redact" -l force -d 'Replace the output if it exists'
complete -c snaptool -n "__fish_snaptool_using_subcommand redact" -l allow-loss -d 'Accept that --target skips some settings'
complete -c snaptool -n "__fish_snaptool_using_subcommand redact" -l allow-network -d 'Let a throwaway server lead where the system allows no network namespace. It may dial out'
complete -c snaptool -n "__fish_snaptool_using_subcommand redact" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand report" -s o -l output -d 'The file to write [default: in this folder, named after the input or the command]' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand report" -l compare -d 'Also show what has changed since this earlier snapshot' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand report" -l target -d 'The version that will restore it, such as 1.12.0 or 1.19.2+ent [default: the one that wrote it]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand report" -l profile -d 'Predict with this file from `snaptool bench calibrate`' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand report" -l deregistered-before -d 'What has provably been dead since before this: 24h or 7d before the snapshot, a date (00:00 UTC) or an RFC 3339 time' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand report" -l before-index -d 'What has been dead and unchanged since this raft index or earlier' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand report" -l history -d 'Older snapshots of this cluster, or folders of them' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand report" -l clock -d 'A raft index that had been reached by a time' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand report" -l min-observations -d 'A thing must be dead in this many snapshots in a row, this one included' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand report" -l live -d 'An inventory, or - for standard input: kubectl\'s pods, Nomad\'s allocations or snapshot, Marathon\'s tasks or `consul members`. A plain list needs its KIND: pods, allocs, tasks, nodes or services. `docker ps` is containers@HOST=FILE. `kube://[CONTEXT]` asks Kubernetes for its pods, and consul:// asks for the members' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand report" -l live-namespace -d 'The namespace of pods that are listed without one' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand report" -l live-covers -d 'What the inventories show in full. Without it, what they lack is dead only if it fails a check too' -r -f -a "namespaces\t'Each list has everything in the namespaces that it shows'
cluster\t'Each list has everything in its cluster'
datacenter\t'The same, and no other cluster uses this datacenter'"
complete -c snaptool -n "__fish_snaptool_using_subcommand report" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand report" -l force -d 'Replace the output if it exists'
complete -c snaptool -n "__fish_snaptool_using_subcommand report" -l estimate-age -d 'Interpolate ages that can\'t be proved, and label them as estimates'
complete -c snaptool -n "__fish_snaptool_using_subcommand report" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and not __fish_seen_subcommand_from restore calibrate help" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and not __fish_seen_subcommand_from restore calibrate help" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and not __fish_seen_subcommand_from restore calibrate help" -f -a "restore" -d 'Restore snapshots on a throwaway server, and report its memory and time'
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and not __fish_seen_subcommand_from restore calibrate help" -f -a "calibrate" -d 'Fit the memory model to a Consul program, in a few minutes'
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and not __fish_seen_subcommand_from restore calibrate help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from restore" -l mode -d 'How the server gets the snapshot' -r -f -a "boot\t'A non-voter starts from the snapshot, as a restarted follower does'
put\t'A running leader is sent the snapshot, as by `consul snapshot restore`'"
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from restore" -l runs -d 'Restore each file this often, each time on a fresh server' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from restore" -l consul -d 'Your Consul program. A throwaway server of it does the job [default: the one on PATH]' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from restore" -l kill-above -d 'Stop a server that takes more memory than this [default: 80% of what is available]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from restore" -l timeout -d 'Stop a server that takes longer than this' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from restore" -l nomad -d 'The Nomad program, for Nomad\'s snapshots [default: the one on PATH]' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from restore" -l profile -d 'Predict with this file from `snaptool bench calibrate`' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from restore" -l junit -d 'Also write the results as JUnit XML' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from restore" -l format -d 'How to print the result' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from restore" -l max-rss -d 'The highest peak that passes, such as 2GiB' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from restore" -l max-time -d 'The longest time that passes, such as 30s' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from restore" -l baseline -d 'Compare the peak with this earlier output of --format json' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from restore" -l max-regression -d 'How far the peak may rise above the baseline\'s' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from restore" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from restore" -l allow-network -d 'Let a throwaway server lead where the system allows no network namespace. It may dial out'
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from restore" -l force -d 'Replace the JUnit file if it exists'
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from restore" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from calibrate" -s o -l output -d 'The file to write [default: in this folder, named after the input or the command]' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from calibrate" -l runs -d 'Measure each of some 30 shapes at this many sizes' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from calibrate" -l consul -d 'Your Consul program. A throwaway server of it does the job [default: the one on PATH]' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from calibrate" -l kill-above -d 'Stop a server that takes more memory than this [default: 80% of what is available]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from calibrate" -l timeout -d 'Stop a server that takes longer than this' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from calibrate" -l format -d 'How to print the result' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from calibrate" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from calibrate" -l force -d 'Replace the output if it exists'
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from calibrate" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from help" -f -a "restore" -d 'Restore snapshots on a throwaway server, and report its memory and time'
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from help" -f -a "calibrate" -d 'Fit the memory model to a Consul program, in a few minutes'
complete -c snaptool -n "__fish_snaptool_using_subcommand bench; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -s o -l output -d 'The file to write [default: in this folder, named after the input or the command]' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -l seed -d 'Another number gives other names, IDs and values' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -l target -d 'The Consul version that the snapshot names as its writer' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -l consul -d 'Your Consul program. A throwaway server of it must restore the snapshot and become the leader' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -l format -d 'How to print the result' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -l pods -d 'Kubernetes pods, each with a service, a sidecar, three checks and a login token' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -l upstreams -d 'Upstreams of each sidecar' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -l dead -d 'The share of pods that died days ago and are still registered' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -l services -d 'Service names that the pods share; 0 gives each pod its own' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -l nodes -d 'Nodes that the pods run on [default: one for each 300 pods]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -l vms -d 'Machines with an agent, metadata and a coordinate' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -l services-per-vm -d 'Services on each, with one check apiece' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -l kv -d 'Keys' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -l value-size -d 'The mean size of a value' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -l sessions -d 'Sessions with no TTL' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -l tokens -d 'Login tokens of pods that have left the catalog' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -l force -d 'Replace the output if it exists'
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -l allow-network -d 'Let a throwaway server lead where the system allows no network namespace. It may dial out'
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -l locks -d 'Tie each session to its node\'s health, and give it a lock'
complete -c snaptool -n "__fish_snaptool_using_subcommand generate" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand completions" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand completions" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand man" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand man" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "inspect" -d 'Say what fills a snapshot, what a restore costs, and why'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "show" -d 'Say all about one service, node, key, token, policy or session'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "explore" -d 'Browse a snapshot in the terminal, and mark what to prune'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "verify" -d 'Check that snapshots will restore, and list every fault'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "backups" -d 'Verify a folder of backups, and watch their age and growth'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "doctor" -d 'List what is wrong with a snapshot or its cluster, and the cures'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "stale" -d 'Say which registrations are dead, since when, and on what evidence'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "prune" -d 'Write a smaller snapshot, without what is dead or what you name'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "undo" -d 'Put back what a write deleted or overwrote, and keep later writes'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "apply" -d 'Carry out a plan from `prune`, `repair` or `undo` on a running cluster'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "janitor" -d 'Remove what dead pods have left in a running cluster'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "repair" -d 'Write a snapshot that restores, from one that does not'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "recover" -d 'Rebuild a dead server\'s state from its disk, to any moment'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "rescue" -d 'Bring stopped servers back in place, with a smaller state and every write'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "convert" -d 'Move a state into another container, unchanged'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "decode" -d 'Print each record as a line of JSON'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "diff" -d 'Say what changed between two snapshots, and how fast it grows'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "log" -d 'Say who wrote or deleted what, from a server\'s raft log'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "export" -d 'Get keys, services, config, ACLs or servers out of a snapshot'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "redact" -d 'Write a copy to share, with its secrets and KV values replaced'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "report" -d 'Write one HTML page with all the findings, for a post-mortem'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "bench" -d 'Measure restores on a real, isolated server'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "generate" -d 'Make up a snapshot, for capacity planning and benchmarks'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "completions" -d 'Print a shell\'s completion script'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "man" -d 'Write the man pages into a folder'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect show explore verify backups doctor stale prune undo apply janitor repair recover rescue convert decode diff log export redact report bench generate completions man help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and __fish_seen_subcommand_from export" -f -a "kv" -d 'Keys and values, as the JSON that `consul kv import` reads'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and __fish_seen_subcommand_from export" -f -a "value" -d 'The bytes of one value'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and __fish_seen_subcommand_from export" -f -a "services" -d 'Nodes, instances and checks, one body for /v1/catalog/register on each line'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and __fish_seen_subcommand_from export" -f -a "config" -d 'Config entries, one for `consul config write` on each line'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and __fish_seen_subcommand_from export" -f -a "acl" -d 'Policies, roles, auth methods, binding rules and tokens, one on each line'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and __fish_seen_subcommand_from export" -f -a "virtual-ips" -d 'Manual virtual IPs, which a restore drops, as a script that assigns them'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and __fish_seen_subcommand_from export" -f -a "peers" -d 'A peers.json, for a cluster that has lost its quorum'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and __fish_seen_subcommand_from bench" -f -a "restore" -d 'Restore snapshots on a throwaway server, and report its memory and time'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and __fish_seen_subcommand_from bench" -f -a "calibrate" -d 'Fit the memory model to a Consul program, in a few minutes'
