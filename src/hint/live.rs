//! Hints about inventories and running clusters.

use super::Hint;

#[derive(Clone, Debug)]
pub(crate) enum LiveHint {
    AllowOtherCluster,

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
}

impl From<LiveHint> for Hint {
    fn from(hint: LiveHint) -> Self {
        Self::Live(hint)
    }
}
