//! The page of `convert`.

use serde::Serialize;

use super::{
    notes::describe_file_note,
    page::{Page, Report, Tone, WithWarnings},
};
use crate::{
    base::{shell::shell_path, units::bytes},
    commands::convert::{ConvertWarning, Converted, OutputForm},
};

fn describe_warning(warning: &ConvertWarning) -> String {
    match warning {
        ConvertWarning::File(note) => describe_file_note(note),
        ConvertWarning::WouldNotRestore { target, error, file } => format!(
            "The state would not restore on Consul {target}: {}. `snaptool doctor {}` says what can be done.",
            error.message,
            shell_path(file)
        ),
        ConvertWarning::LaterWritesInLog => {
            "Later writes are only in the server's raft log, and are not in this snapshot.".into()
        }
        ConvertWarning::LosesSeal => {
            "A bare state has no sealed checksum, so it can't be made an archive again.".into()
        }
        ConvertWarning::NamesNoServers => {
            "The input names no servers. A server loads this directory, but elects a leader only with a \
             peers.json."
                .into()
        }
    }
}

impl Report for Converted {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let form = match self.to {
            OutputForm::Archive => "an archive to restore",
            OutputForm::Directory => "a snapshot directory",
            OutputForm::State => "a bare state",
            OutputForm::Zstd => "a zstd archive for storage; convert it back to restore it",
        };
        page.say(
            Tone::Good,
            format!(
                "Wrote {}, {form}. Its {} of {} state are unchanged.",
                self.output,
                bytes(self.state_bytes),
                self.product
            ),
        );
        page.list("Warnings", self.warnings.iter().map(describe_warning));
        page
    }

    fn json(&self) -> impl Serialize {
        WithWarnings { report: self, warnings: self.warnings.iter().map(describe_warning).collect() }
    }
}
