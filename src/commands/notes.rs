//! What anyone who reads a file should know about it.

use crate::{
    base::finding::Finding,
    format::archive::source::{Source, SourceNote},
    product::consul::state::origin::Origin,
};

#[derive(Clone, Debug)]
pub(crate) enum FileNote {
    /// How the file was chosen.
    Source(SourceNote),
    /// Damage, or a limit of what we understand of the file.
    Finding(Finding),
    /// Nothing shows that the file is as the server wrote it.
    NoChecksum,
}

pub(crate) fn source_notes(source: &Source) -> Vec<FileNote> {
    source.source_notes.iter().cloned().map(FileNote::Source).collect()
}

pub(crate) fn file_notes(source: &Source, origin: &Origin) -> Vec<FileNote> {
    let mut notes = source_notes(source);
    notes.extend(origin.newer_version().map(FileNote::Finding));
    notes
}
