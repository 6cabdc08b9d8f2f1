//! Shell commands for an operator to run, with what they affect.

use serde::Serialize;

use super::finding::Code;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Steps {
    /// What shows the effect of the command, and changes nothing.
    pub dry_run: Option<String>,
    pub command: String,
    /// The commands that follow it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub then: Vec<String>,
    /// All that the command affects.
    pub reach: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removes: Option<Removals>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mends: Vec<Code>,
}

impl Steps {
    pub fn command(command: impl Into<String>) -> Self {
        Self { command: command.into(), ..Self::default() }
    }

    pub fn after_dry_run(self, dry_run: impl Into<String>) -> Self {
        Self { dry_run: Some(dry_run.into()), ..self }
    }

    /// Adds a sentence to its reach.
    pub fn reaching(self, sentence: impl Into<String>) -> Self {
        let reach = match self.reach {
            Some(earlier) => format!("{earlier} {}", sentence.into()),
            None => sentence.into(),
        };
        Self { reach: Some(reach), ..self }
    }

    /// The commands, in the order in which to run them.
    pub fn commands(&self) -> Vec<String> {
        self.dry_run.iter().chain([&self.command]).chain(&self.then).cloned().collect()
    }
}

/// What a prune removes by itself. What hangs on those things goes too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Removals {
    pub instances: u64,
    pub sidecars: u64,
    pub nodes: u64,
    pub tokens: u64,
    /// How many of those instances are on the node of an agent that is alive.
    #[serde(skip)]
    pub on_live_agents: u64,
}
