//! The pages about a raft log, and the notes about a data directory that other pages share.

pub(crate) mod events;
pub(crate) mod peers;
pub(crate) mod recover;
mod summary;

use std::path::Path;

use crate::{commands::recover::RecoverRequest, format::archive::source::SourceNote};

/// The command that recovers all that is in a data directory.
pub(crate) fn recover_command(data_dir: &Path) -> String {
    recover::command(&RecoverRequest::new(data_dir.into(), "recovered.snap".into()))
}

/// A note about an input, in the words of the command line.
pub(crate) fn describe_source_note(note: &SourceNote) -> String {
    match note {
        SourceNote::LaterEntries { data_dir, count, is_damaged, .. } if *count > 0 || *is_damaged => {
            format!("{note} `{}` replays the log.", recover_command(data_dir))
        }
        SourceNote::DamagedState(_) => format!("{note} Name that folder to read it all the same."),
        _ => note.to_string(),
    }
}
