//! What a log says of the servers that wrote it.

use bumpalo::Bump;

use crate::{
    base::release::Release,
    format::raftlog::entry::LogEntry,
    product::{any::AnyProduct, log_request::RegisteredAgent},
};

#[derive(Default)]
pub(crate) struct Servers {
    /// The product whose log it is, by the first request that shows it.
    pub product: Option<AnyProduct>,
    has_commands: bool,
    /// A server's version does not say which edition it is, so only its commands show that.
    pub are_enterprise: bool,
    /// The agents that have registered, in order, each with the term in which it did.
    pub agents: Vec<(u64, RegisteredAgent)>,
    arena: Bump,
}

impl Servers {
    pub fn visit(&mut self, entry: &LogEntry<'_>) {
        if !entry.is_command() {
            return;
        }
        self.has_commands = true;
        self.product = self.product.or_else(|| AnyProduct::of_entry(entry));
        self.are_enterprise |= self.product.is_some_and(|product| product.shows_enterprise(&entry.data));
        self.arena.reset();
        let agent = self.product.and_then(|product| product.registered_agent(&entry.data, &self.arena));
        self.agents.extend(agent.map(|agent| (entry.term, agent)));
    }

    /// The log has commands, and none of them looks like one of a product that we know.
    pub fn is_of_unknown_program(&self) -> bool {
        self.has_commands && self.product.is_none()
    }

    /// The newest version that ran in `term` or before. A leader writes before it registers itself, so
    /// an upgrade can be dated only by its term.
    pub fn newest_by_term(&self, term: u64) -> Option<Release> {
        self.agents
            .iter()
            .filter(|(registered, _)| *registered <= term)
            .filter_map(|(_, agent)| agent.release)
            .max()
    }
}
