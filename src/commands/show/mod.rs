//! One service, node, key, token, policy or session, with everything that refers to it.
//!
//! The [`Directory`] keeps what the rare types say, whoever asks. A [`Gatherer`] is shown the records
//! of the plentiful types, and keeps only what they say about the names that it was asked for.

mod config_entries;
pub(crate) mod directory;
pub(crate) mod gatherer;
pub(crate) mod mentions;
pub(crate) mod report;
pub(crate) mod texts;
pub(crate) mod views;

use serde::Serialize;

use self::{directory::Directory, gatherer::Gatherer, report::Shown, views::Context};
use crate::{
    base::{
        error::Result,
        name_match::{Compared, NamePattern},
        text::Text,
    },
    format::archive::source::Source,
    memory::model::ModelChoice,
    product::{any::open_consul, consul::state::State},
    schema::secrets::Secrets,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ShowKind {
    Service,
    Node,
    Key,
    Token,
    Policy,
    Session,
}

impl ShowKind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Service => "service",
            Self::Node => "node",
            Self::Key => "key",
            Self::Token => "token",
            Self::Policy => "policy",
            Self::Session => "session",
        }
    }
}

#[derive(Clone)]
pub(crate) struct ShowRequest {
    pub kind: ShowKind,
    /// The name to show, which may be a glob.
    pub name: Vec<u8>,
    /// How many things are described, if more match.
    pub most_matches: usize,
    /// How many rows each of their lists has. The rest are counted.
    pub most_rows: usize,
    pub secrets: Secrets,
}

impl ShowRequest {
    fn pattern(&self) -> NamePattern {
        let compared = if self.kind == ShowKind::Key { Compared::Key } else { Compared::Name };
        NamePattern::new(self.name.clone(), compared)
    }
}

pub(crate) fn show(source: &Source, request: &ShowRequest, choice: &ModelChoice) -> Result<Shown> {
    let mut directory = Directory::new(if request.kind == ShowKind::Policy { request.most_rows } else { 0 });
    let mut gatherer = Gatherer::new(request.clone());
    let (state, scanned) = State::read(open_consul(source)?, &mut (&mut directory, &mut gatherer))?;
    let model = choice.model(&state.origin)?;
    let taken = scanned.meta.as_ref().and_then(|meta| meta.time());
    let (matches, near) =
        gatherer.finish(&Context::new(&state, &directory, &model, taken, request.most_rows));
    let mut notes = source.notes();
    notes.extend(state.origin.newer_version());
    notes.extend(scanned.integrity.faults.iter().cloned());
    Ok(Shown {
        file: source.name(),
        kind: request.kind,
        pattern: Text(request.name.clone()),
        partial: scanned.integrity.is_damaged(),
        target: model.target,
        matches,
        near,
        integrity: scanned.integrity,
        notes,
    })
}
