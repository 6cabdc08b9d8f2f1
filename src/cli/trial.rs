//! Asks the operator's own Consul whether a file that we have written restores.

use std::path::Path;

use super::{console, server::ProbeArg};
use crate::{
    base::error::{Error, Result},
    format::{
        archive::source::Source,
        scan::{framing::Product, pass::Pass},
    },
    product::consul::versions::Release,
    rewrite::destination::Destination,
    server::{binary::Binary, probe::probe},
};

/// The program that `--consul` names, if it is given.
pub(super) struct Trial(Option<Binary>);

fn try_archive(binary: &Binary, archive: &Path) -> Result<()> {
    match probe(binary, archive)? {
        None => Ok(()),
        Some(failure) => Err(Error::damaged(format!(
            "nothing was written: a throwaway Consul {} did not take the result: {failure}",
            binary.release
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
        if !self.is_asked_for() {
            return Ok(());
        }
        match Pass::open(source)?.product {
            Product::Consul => Ok(()),
            other => Err(Error::invalid(format!(
                "{} is a {other} snapshot, and --consul tries only Consul's",
                source.name()
            ))),
        }
    }

    /// The program's version, or else the one that `--target` names.
    pub fn target(&self, named: Option<Release>) -> Result<Option<Release>> {
        match (&self.0, named) {
            (Some(binary), Some(named)) if named != binary.release => {
                let message = format!("--target is {named}, and --consul is Consul {}", binary.release);
                Err(Error::invalid(message).hint("Leave --target out: the program says what it is."))
            }
            (Some(binary), _) => Ok(Some(binary.release)),
            (None, named) => Ok(named),
        }
    }

    /// An archive then gets its name only once the server has loaded it and led with it.
    pub fn guard(&self, destination: Destination) -> Destination {
        let Some(binary) = self.0.clone() else { return destination };
        destination.with_trial(Some(Box::new(move |draft| try_archive(&binary, draft))))
    }

    /// Says what the server has seen. Call it after a command has succeeded.
    pub fn tell(&self, has_written: bool) {
        let Some(Binary { release, .. }) = &self.0 else { return };
        let note = if has_written {
            format!("A throwaway Consul {release} loaded the result, and led with it.")
        } else {
            format!("No snapshot was written, so Consul {release} has not tried one.")
        };
        console::tell("note", &note);
    }
}
