//! What a user can do about an error, where that depends on how they called us.
//!
//! The command line words a hint with its flags and commands, and the library leaves it out. What
//! holds for any caller is given to [`Error::hint`](crate::base::error::Error::hint) as a sentence instead.

pub(crate) mod edit;
mod input;
mod live;
mod lookup;
mod output;
mod selection;
mod server;

pub(crate) use self::{
    edit::EditHint, input::InputHint, live::LiveHint, lookup::LookupHint, output::OutputHint,
    selection::SelectionHint, server::ServerHint,
};

#[derive(Clone, Debug)]
pub(crate) enum Hint {
    Input(InputHint),
    Selection(SelectionHint),
    Output(OutputHint),
    Edit(EditHint),
    /// Make such a file anew.
    Remake(OwnFile),
    Lookup(LookupHint),
    Server(ServerHint),
    Live(LiveHint),
}

/// The kinds of JSON file that snaptool writes and reads again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OwnFile {
    Plan,
    Profile,
    Baseline,
}

/// The part of a request that an error's message is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setting {
    Check,
    DeadShare,
    Fix,
    Instance,
    Inventory,
    Job,
    KeyPrefix,
    LeasePrefix,
    Node,
    OwnerKind,
    Records,
    RecordType,
    Service,
    ServicesPerVm,
    SessionName,
    SessionNode,
    Skip,
    Upstreams,
    ValueSize,
    WithoutServer,
}

impl Setting {
    /// For a caller that has no flags.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Check => "check",
            Self::DeadShare => "the share of dead pods",
            Self::Fix => "the clean-up",
            Self::Instance => "instance",
            Self::Inventory => "inventory",
            Self::Job => "job",
            Self::KeyPrefix => "key prefix",
            Self::LeasePrefix => "lease prefix",
            Self::Node => "node",
            Self::OwnerKind => "the kind of owner",
            Self::Records => "the list of records",
            Self::RecordType => "type",
            Self::Service => "service",
            Self::ServicesPerVm => "the number of services on a VM",
            Self::SessionName => "session name",
            Self::SessionNode => "session node",
            Self::Skip => "the skipped code",
            Self::Upstreams => "the number of upstreams",
            Self::ValueSize => "the size of a value",
            Self::WithoutServer => "server",
        }
    }
}
