//! What cures a finding, as data.

mod leak;
mod mend;
mod server;

pub(crate) use self::{
    leak::LeakStep,
    mend::Mend,
    server::{Rebuild, Replay, ServerStep},
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Fix {
    /// Nothing that we know of helps, or nothing needs to.
    #[default]
    None,
    /// A repair changes the file so.
    Mend(Mend),
    /// A prune removes what the evidence at hand shows to be dead.
    PruneDead,
    Server(ServerStep),
    Leak(LeakStep),
}

impl From<Mend> for Fix {
    fn from(mend: Mend) -> Self {
        Self::Mend(mend)
    }
}

impl From<ServerStep> for Fix {
    fn from(step: ServerStep) -> Self {
        Self::Server(step)
    }
}

impl From<LeakStep> for Fix {
    fn from(step: LeakStep) -> Self {
        Self::Leak(step)
    }
}
