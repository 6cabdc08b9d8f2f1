//! Hints about inventories and running clusters.

use super::Hint;

#[derive(Clone, Debug)]
pub(crate) enum LiveHint {
    AllowOtherCluster,
    CheckAddress,
    UseHttps,
    /// Consul refuses a name in a URL.
    RemoveFromSnapshot,
    GrantRights,
    /// To tell which cluster this is.
    GrantServerRights,

    FetchAllPages,
    NameNamespace,
    GiveKnownJson,
    WritePodNames,
    GiveWholeAllocationIds,
    GiveAsFetched,
    GiveEachKindApart,
    ListOnlyRunning,
    GiveKnownForm,
    CheckItsCommand,
    RunItsCommandAgain,
    WriteNamesInUtf8,
    GiveTableAsPrinted,
    GiveJsonAlone,
    WriteOneNamePerLine,
    EmbedTasks,
    FetchAgain,
    FetchWithoutWarnings,
    NameKind,
    NameHost,
}

impl From<LiveHint> for Hint {
    fn from(hint: LiveHint) -> Self {
        Self::Live(hint)
    }
}
