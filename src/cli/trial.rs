//! Asks the operator's own Consul whether a file that we have written restores.

use std::path::Path;

use super::{console, server::ProbeArg};
use crate::{
    base::{
        error::{Error, Result},
        release::Release,
    },
    format::archive::source::Source,
    product::any::AnyProduct,
    rewrite::destination::Destination,
    server::{probe::probe, program::Program},
};

/// The program that `--consul` names, if it is given.
pub(super) struct Trial(pub Option<Program>);

fn require_restore(program: &Program, archive: &Path) -> Result<()> {
    match probe(program, archive)? {
        None => Ok(()),
        Some(failure) => Err(Error::damaged(format!(
            "nothing was written: a throwaway Consul {} did not take the result: {failure}",
            program.release
        ))),
    }
}

impl Trial {
    pub fn new(argument: &ProbeArg) -> Result<Self> {
        argument.find().map(Self)
    }

    pub fn is_asked_for(&self) -> bool {
        self.0.is_some()
    }

    /// Refuses another product's snapshot, if there is a trial. `source` must be rereadable.
    pub fn admit(&self, source: &Source) -> Result<()> {
        if self.is_asked_for() { require_consul_s(source) } else { Ok(()) }
    }

    /// The program's version, or else the one that `--target` names.
    pub fn target(&self, named: Option<Release>) -> Result<Option<Release>> {
        match (&self.0, named) {
            (Some(program), Some(named)) if named != program.release => {
                let message = format!("--target is {named}, and --consul is Consul {}", program.release);
                Err(Error::invalid(message).hint("Leave --target out: the program says what it is."))
            }
            (Some(program), _) => Ok(Some(program.release)),
            (None, named) => Ok(named),
        }
    }

    /// An archive then gets its name only once the server has loaded it and become the leader.
    pub fn guard(&self, destination: Destination) -> Destination {
        let Some(program) = self.0.clone() else { return destination };
        destination.with_trial(Some(Box::new(move |draft| require_restore(&program, draft))))
    }

    /// Says what the server has seen. Call it after a command has succeeded.
    pub fn tell(&self, has_written: bool) {
        let Some(Program { release, .. }) = &self.0 else { return };
        let note = if has_written {
            format!("A throwaway Consul {release} loaded the result and became the leader.")
        } else {
            format!("No snapshot was written, so Consul {release} has not tried one.")
        };
        console::tell("note", &note);
    }
}

/// `source` must be rereadable.
pub(super) fn require_consul_s(source: &Source) -> Result<()> {
    match AnyProduct::open(source)?.0 {
        AnyProduct::Consul => Ok(()),
        other => Err(Error::invalid(format!(
            "{} is a {other} snapshot, and --consul tries only Consul's",
            source.name()
        ))),
    }
}
