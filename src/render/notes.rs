//! The words for what is noted about a file.

use super::log::describe_source_note;
use crate::{base::finding::Code, commands::notes::FileNote};

pub(super) fn describe_file_note(note: &FileNote) -> String {
    match note {
        FileNote::Source(note) => describe_source_note(note),
        // This is about more than the one place that it names.
        FileNote::Finding(finding) if finding.code == Code::FieldLost => finding.message.clone(),
        FileNote::Finding(finding) => finding.to_string(),
        FileNote::NoChecksum => {
            "The input has no checksum, so nothing shows that it is as the server wrote it.".into()
        }
    }
}

pub(super) fn describe_file_notes(notes: &[FileNote]) -> Vec<String> {
    notes.iter().map(describe_file_note).collect()
}
