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
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "verify" -d 'Check that snapshots will restore, and list every fault'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "decode" -d 'Print each record as a line of JSON'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "prune" -d 'Write a smaller snapshot, without what is dead or what you name'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "completions" -d 'Print a shell\'s completion script'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "man" -d 'Write the man pages into a folder'
complete -c snaptool -n "__fish_snaptool_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l target -d 'The Consul that will restore it, such as 1.12.0 or 1.19.2+ent [default: the one that wrote it]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l by -d 'List the largest owners of this kind' -r -f -a "service\t''
node\t''
kv\t''
session\t''
token\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l top -d 'How many owners to list [default: 3, or 20 with --by]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l prefix -d 'List only keys that start with this' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l depth -d 'Group keys by their first N segments [default: as deep as the weight lies]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l format -d 'How to print the result' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l kvdetails -d 'Add the table of key prefixes' -r -f -a "true\t''
false\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l kvdepth -d 'How many segments of a key name its row' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l kvfilter -d 'Count only keys that start with this' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l no-mmap -d 'Read an uncompressed file instead of mapping it'
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -l compat -d 'Print what `consul snapshot inspect` prints. Its flags take one dash or two'
complete -c snaptool -n "__fish_snaptool_using_subcommand inspect" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand verify" -l target -d 'The Consul that will restore it, such as 1.12.0 or 1.19.2+ent [default: the one that wrote it]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand verify" -l format -d 'How to print the result' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand verify" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand verify" -l no-mmap -d 'Read an uncompressed file instead of mapping it'
complete -c snaptool -n "__fish_snaptool_using_subcommand verify" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand decode" -l type -d 'Only this type: a name from `inspect`, a number, or node, service, sidecar, check' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand decode" -l node -d 'Only this node, with its services, checks, sessions and coordinates' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand decode" -l service -d 'Only this service, with its sidecars, checks and config entries' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand decode" -l prefix -d 'Only KV entries and tombstones whose key starts with this' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand decode" -l format -d 'Accepted for the sake of scripts: the output is always JSON lines' -r -f -a "json\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand decode" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand decode" -l no-mmap -d 'Read an uncompressed file instead of mapping it'
complete -c snaptool -n "__fish_snaptool_using_subcommand decode" -l show-secrets -d 'Print tokens, keys, KV values, check output and the like instead of <masked>'
complete -c snaptool -n "__fish_snaptool_using_subcommand decode" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -s o -l output -d 'The file to write [default: <stem>.pruned.snap in this folder]' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l target -d 'The Consul that will restore it, such as 1.12.0 or 1.19.2+ent [default: the one that wrote it]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l format -d 'How to print the result' -r -f -a "table\t''
json\t''
markdown\t''"
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l deregistered-before -d 'What has provably been critical since before this: 24h or 7d before the snapshot, a date (00:00 UTC) or an RFC 3339 time' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l before-index -d 'What has been critical and unchanged since this raft index or earlier' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l node -d 'A node, with all that is on it' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l instance -d 'One service instance and its checks, but not its sidecar' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l check -d 'One check' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l service -d 'All instances of the services that match, with their sidecars' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l session-name -d 'The sessions whose name matches' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l kv-prefix -d 'The keys that start with this' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l records -d 'The records whose lines from `snaptool decode` are in this file, or - for standard input' -r -F
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l no-mmap -d 'Read an uncompressed file instead of mapping it'
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l force -d 'Replace the output if it exists'
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -l dry-run -d 'Show what would go, and write nothing'
complete -c snaptool -n "__fish_snaptool_using_subcommand prune" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand completions" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand completions" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand man" -l threads -d 'Worker threads [default: one for each core, up to 8]' -r
complete -c snaptool -n "__fish_snaptool_using_subcommand man" -s h -l help -d 'Print help'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect verify decode prune completions man help" -f -a "inspect" -d 'Say what fills a snapshot, what a restore costs, and why'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect verify decode prune completions man help" -f -a "verify" -d 'Check that snapshots will restore, and list every fault'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect verify decode prune completions man help" -f -a "decode" -d 'Print each record as a line of JSON'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect verify decode prune completions man help" -f -a "prune" -d 'Write a smaller snapshot, without what is dead or what you name'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect verify decode prune completions man help" -f -a "completions" -d 'Print a shell\'s completion script'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect verify decode prune completions man help" -f -a "man" -d 'Write the man pages into a folder'
complete -c snaptool -n "__fish_snaptool_using_subcommand help; and not __fish_seen_subcommand_from inspect verify decode prune completions man help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
