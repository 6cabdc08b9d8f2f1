//! What a user can do about an error or a warning, in the words of the command line.
//!
//! The library leaves these sentences out, since its callers have no flags. What holds for any caller is
//! given to [`Error::hint`](super::error::Error::hint) instead.

use std::path::{Path, PathBuf};

use super::{shell::shell_path, units::counted};

macro_rules! hints {
    ($($(#[$attribute:meta])* $name:ident: $words:literal,)+) => {
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub(crate) enum Hint {
            $($(#[$attribute])* $name,)+
            /// Sentences that name a file or a number.
            Worded(String),
            /// The same command line, changed so, serves the purpose that these words start a sentence with.
            Rerun(&'static str, Rerun),
        }

        impl Hint {
            /// The advice in words. For a rerun, these are only the words that lead to the command.
            pub fn words(&self) -> &str {
                match self {
                    $($(#[$attribute])* Self::$name => $words,)+
                    Self::Worded(words) => words,
                    Self::Rerun(purpose, _) => purpose,
                }
            }
        }
    };
}

hints! {
    // An input that can't be read.
    GiveSnapshot: "Give a saved snapshot of Consul, Nomad or Vault, a state.bin, or a server's data \
        directory.",
    SaveSnapshot: "Name a snapshot file, a directory that holds state.bin, or a server's data directory. A \
        young server has no snapshot on disk until one is saved.",
    NameDatabase: "Name the server's vault.db, the folder that holds it, or a snapshot.",
    GoToLastWrite: "Leave the flag out to go to the last write.",
    StopServer: "Nothing was changed. Stop the server for good first, as by scaling its StatefulSet to \
        zero. One in a crash loop would start again in the middle of the rescue.",
    RescueOneByOne: "Nothing was changed. Name the directories of all servers. Or make the state once with \
        -o FILE, and give it to each server with --install FILE --yes.",
    MakeItFit: "Select more to remove: `snaptool inspect` says what fills the state. Or give the servers \
        more memory, and name that limit with --memory-limit.",
    ReadAsLog: "`snaptool log` reads raft.db and the segments of a raft log.",
    UseCommandForAnyProduct: "snaptool's inspect, decode, verify, doctor, prune, diff, convert and report \
        read it.",

    // What is dead, and what is named.
    SayWhatToRemove: "Give --deregistered-before 24h, --live, or names. `snaptool prune --help` lists the \
        ways.",
    ListAllKeys: "If you mean that, pipe `snaptool decode --type kv` to --records -.",
    AllowOutage: "Take a snapshot once the agents have rejoined. If the nodes are really gone, add \
        --allow-outage.",
    SupplyTimes: "Supply an older snapshot with --history, a known point with --clock INDEX=TIME, or \
        --before-index N. Or choose a later cutoff.",
    CheckInventory: "It is probably from another cluster, or from another namespace than --live-namespace \
        says.",
    GiveInventoryOfRegistrar: "consul-k8s's instances need a list of pods, Nomad's its allocations, \
        Marathon's its tasks, mesos-consul's those tasks as JSON, with hosts and ports, and registrator's \
        the `docker ps` of their host. For any other, list the live services: --live services=FILE.",
    PickRecords: "Pick the records with `snaptool decode` and `jq`, and give them to --records.",
    ListNodes: "`snaptool inspect --by node` lists the nodes.",
    ListInstances: "It takes NODE/ID. `snaptool decode --node NODE --type service` shows the IDs.",
    ListChecks: "It takes NODE/ID. `snaptool decode --node NODE --type check` shows the IDs.",
    ListServices: "`snaptool inspect --by service` lists the services.",
    ListSessions: "Case matters here. `snaptool inspect --by session` lists the names.",
    ListSessionNodes: "`snaptool inspect --by session-node` lists the nodes that have any.",
    ListAuthMethods: "`consul acl auth-method list` lists the auth methods.",
    ListKeyPrefixes: "Case matters here. `snaptool inspect --by kv` lists the prefixes.",
    GiveDecodedLines: "Give it whole lines from `snaptool decode`, as `jq 'select(…)'` leaves them.",
    DecodeSameFile: "Run `snaptool decode` on the very file that you prune.",

    // Names that match nothing, or too much.
    ListPrefixesOfKey: "Case matters. `snaptool inspect --by kv` lists the prefixes.",
    ListTypesAndParts: "Give a type as `snaptool inspect` names it, or its number, or node, service, sidecar \
        or check.",
    ListTypes: "Give a type as `snaptool inspect` names it, or its number.",
    ChooseNamespace: "Choose one with --namespace.",
    RepairBeforeRedacting: "Secrets can't be found in what is damaged. Run `snaptool repair` first.",

    // Where a result is written.
    NameFile: "Name a file with -o.",
    NameAnotherFile: "Name another file with -o.",
    ReplaceFile: "Name another file with -o, or add --force to replace it.",
    ReplaceDirectory: "Name another folder with -o. --force replaces a snapshot directory.",

    // A file that can't be changed as asked.
    RepairInput: "`snaptool doctor` says how to repair the input. If another version will restore the file, \
        name it with --target.",
    SupplyMeta: "Put the snapshot's meta.json beside state.bin. If that is lost, `snaptool repair \
        --allow-loss` packs the state as it is.",
    RemoveCollisions: "`snaptool doctor --target` lists every collision. Remove one side of each with \
        `snaptool prune --records` first.",
    FollowDiagnosis: "`snaptool doctor` prints the command that does.",
    ReportBug: "Please report this, with the output of `snaptool doctor`.",

    // Servers.
    NameTheDead: "Name each server that is gone with --without instead.",
    BringLiveEvidence: "Pipe `consul members -detailed` to --live -, name each server that is gone with \
        --without, or keep only the directory's own with --only-this-server.",
    #[cfg(not(target_os = "linux"))]
    PredictInstead: "Run this in a Linux container. On any system, `snaptool inspect --max-rss` predicts a \
        restore's peak, and `snaptool convert` takes a data directory's newest snapshot.",

    // Inventories and running clusters.
    CheckCluster: "Nothing was changed. Check CONSUL_HTTP_ADDR, or plan from a new snapshot. If this cluster \
        was restored from the plan's snapshot, add --allow-other-cluster.",
    CheckAddress: "Check CONSUL_HTTP_ADDR and the TLS variables, and that the cluster has a leader. Running \
        this again is safe.",
    UseHttps: "If that port speaks TLS, start CONSUL_HTTP_ADDR with https://.",
    RemoveFromSnapshot: "Consul refuses a name with a character that it can't print.",
    GrantRights: "Set CONSUL_HTTP_TOKEN or CONSUL_HTTP_TOKEN_FILE to a token that may read all nodes and \
        write what the plan removes, and has acl = \"write\" if the plan has tokens.",
    GrantServerRights: "Nothing was changed. Check CONSUL_HTTP_ADDR, and use a token that may read a \
        server's node or has operator = \"read\". If this cluster was restored from the plan's snapshot, add \
        --allow-other-cluster.",
    CheckKubeconfig: "Check that `kubectl get pods -A` works here. snaptool finds the cluster as that does.",
    GrantPodRights: "It takes a ClusterRole that may get and list pods.",
    RunAgain: "Nothing was judged by a part of the list. Run this again.",
    ListAfterSnapshot: "Give --live kube://, which lists the pods after the snapshot. Or add \
        --deregistered-before 10m, which spares whatever is younger.",
    FetchAllPages: "Fetch the whole list in one call: whatever is on the other pages would look dead.",
    NameNamespace: "List all namespaces with `kubectl get pods -A`, write namespace/name, or name the one \
        namespace with --live-namespace.",
    GiveKnownJson: "Give `kubectl get pods -o json`, Nomad's /v1/allocations, Marathon's /v2/tasks or \
        /v2/apps?embed=apps.tasks, `docker ps --format json`, or Consul's /v1/agent/members.",
    ListPods: "Give the output of `kubectl get pods -A -o json`, or --live kube://.",
    WritePodNames: "Write one namespace/name on each line, or give kubectl's own output.",
    GiveWholeAllocationIds: "Nomad shortens IDs unless it is given -verbose. Its /v1/allocations has them \
        whole.",
    GiveAsFetched: "Give the list as it was fetched.",
    GiveEachKindApart: "Give each kind its own --live, and leave KIND= out for JSON and tables.",
    ListOnlyRunning: "List only what is still running.",
    GiveKnownForm: "An inventory is JSON, a table, or one name on each line.",
    CheckItsCommand: "Check that the command which made it succeeded, and for the right cluster.",
    RunItsCommandAgain: "Run that command again.",
    WriteNamesInUtf8: "Write one name on each line, in UTF-8.",
    GiveTableAsPrinted: "Give the table as the command prints it, whole and with no wrapped lines.",
    GiveJsonAlone: "Give the JSON alone.",
    WriteOneNamePerLine: "Write one name on each line, and start a comment with #.",
    EmbedTasks: "Fetch /v2/apps?embed=apps.tasks.",
    FetchAgain: "Fetch it again.",
    FetchWithoutWarnings: "Fetch it again, and keep warnings out of the file.",
    NameKind: "Give the output of `kubectl get pods`, `docker ps`, `consul members`, Nomad or Marathon as it \
        is. For a plain list, write --live KIND=FILE, where KIND is pods, allocs, tasks, nodes, services or \
        containers@HOST.",
    NameHost: "Write --live containers@HOST=FILE, once for each host.",

    // Our own files.
    RemakePlan: "`snaptool prune --plan` writes one.",
    RemakeProfile: "`snaptool bench calibrate` writes one.",
    RemakeBaseline: "`snaptool bench restore --format json` writes one.",

    // Warnings.
    PreviewLoss: "What is dropped goes to a side file, and --allow-loss --dry-run lists every change.",
    CompareLogs: "`snaptool log` shows what each of them has.",
    NameDamagedFolder: "Name that folder to read it all the same.",
    CheckCoverage: "Make sure that the inventory is current, and as whole as --live-covers says.",
    CoverNamespaces: "If it has everything in the namespaces that it shows, add --live-covers namespaces.",
    CoverCluster: "If the list has every Nomad namespace or Mesos framework, add --live-covers cluster.",
    CoverDatacenter: "A node of this cluster that has vanished looks the same. To settle it, give one \
        --live for each cluster or, if there is no other, add --live-covers datacenter.",
    FetchAllNamespaces: "Fetch /v1/allocations?namespace=*, and say so with --live-covers cluster.",
    AddHistory: "Add older ones with --history.",
    NameSidecar: "Name it with --instance too, or use --service.",
    NameNode: "--node removes it.",
    NameChildJobs: "--job 'PARENT/*' names a parent's children.",
    ExportValue: "`snaptool export value` reads those.",
    PipeMembers: "To check, pipe `consul members -detailed` to this command with --live -.",
    RecoverSnapshot: "`snaptool recover` makes one.",

    // Replays.
    ListEntries: "`snaptool log` lists the entries, with their indexes and times.",
    GiveBase: "If you have a backup, give it with --base.",
    UseFreePages: "Add --free-pages to look for the entries in the store's free pages.",
    CrossGaps: "Add --allow-loss to go on without them.",
    RaiseLimits: "A replay takes as much memory as a restore. --kill-above and --timeout set its limits.",
    RescueInstead: "If the servers themselves run out of memory, `snaptool rescue` brings them back with no \
        replay.",
    NameServersVersion: "Name the version that the servers ran with --consul PATH.",
    RecoverInTwoSteps: "If they were upgraded later, recover up to the upgrade with the older program and \
        --until-index, and give the result to --base.",
}

/// A change to the command line that is running.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Rerun {
    With(Setting),
    /// The setting gets this value, in place of any that it has.
    WithValue(Setting, Vec<u8>),
    WithInput {
        old: PathBuf,
        new: PathBuf,
    },
    /// A recovery writes `state.bin` instead of an archive.
    ToBareState,
}

pub(crate) fn recover_command(data_dir: &Path) -> String {
    format!("snaptool recover {} -o recovered.snap", shell_path(data_dir))
}

impl Hint {
    pub const ACCEPT_LOSS: Self = Self::Rerun("To accept the loss", Rerun::With(Setting::AllowLoss));

    pub fn diagnose(file: &Path) -> Self {
        Self::Worded(format!("`snaptool doctor {}` says what can be saved.", shell_path(file)))
    }

    /// The command follows `lead`, on a line of its own.
    pub fn recover(lead: &str, data_dir: &Path) -> Self {
        Self::Worded(format!("{lead}:\n  {}", recover_command(data_dir)))
    }

    pub fn recover_from_log(data_dir: &Path, entries: u64) -> Self {
        let entries = counted(entries, "entry");
        Self::recover(&format!("Its raft log has {entries}, from which this makes a snapshot"), data_dir)
    }

    pub fn with_input(purpose: &'static str, old: &Path, new: &Path) -> Self {
        Self::Rerun(purpose, Rerun::WithInput { old: old.into(), new: new.into() })
    }
}

macro_rules! settings {
    ($($name:ident: $flag:literal,)+) => {
        /// A part of a request, which a message can be about. It prints as its flag.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Setting {
            $($name,)+
        }

        impl Setting {

            pub fn flag(self) -> &'static str {
                match self {
                    $(Self::$name => $flag,)+
                }
            }
        }
    };
}

settings! {
    AllowLoss: "--allow-loss",
    AllowNetwork: "--allow-network",
    AllowOtherCluster: "--allow-other-cluster",
    AllowOutage: "--allow-outage",
    BeforeIndex: "--before-index",
    Check: "--check",
    Clock: "--clock",
    Consul: "--consul",
    Cutoff: "--deregistered-before",
    DeadShare: "--dead",
    EstimateAge: "--estimate-age",
    Fix: "--fix",
    History: "--history",
    Instance: "--instance",
    Inventory: "--live",
    Job: "--job",
    KeepMeta: "--keep-meta",
    KeepPrefix: "--keep-prefix",
    KeyPrefix: "--kv-prefix",
    KillAbove: "--kill-above",
    LeasePrefix: "--lease-prefix",
    Logins: "--logins",
    MaxRss: "--max-rss",
    MemoryLimit: "--memory-limit",
    MinObservations: "--min-observations",
    Namespace: "--namespace",
    NewCluster: "--for-new-cluster",
    Node: "--node",
    Nomad: "--nomad",
    OwnerKind: "--by",
    Partition: "--partition",
    Peer: "--peer",
    Plan: "--plan",
    Prefix: "--prefix",
    Profile: "--profile",
    Records: "--records",
    RecordType: "--type",
    Service: "--service",
    ServicesPerVm: "--services-per-vm",
    SessionName: "--session-name",
    SessionNode: "--session-node",
    Skip: "--skip",
    SkipIndex: "--skip-index",
    Target: "--target",
    Until: "--until",
    UntilIndex: "--until-index",
    Upstreams: "--upstreams",
    ValueSize: "--value-size",
    WithoutServer: "--without",
}

impl Setting {
    /// What the setting is called for a caller that has no flags.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Inventory => "inventory",
            Self::KeyPrefix => "key prefix",
            other => other.flag().trim_start_matches('-'),
        }
    }
}

impl std::fmt::Display for Setting {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.flag())
    }
}
