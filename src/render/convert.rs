//! The page of `convert`.

use super::page::{Page, Report, Tone};
use crate::{
    base::{finding::words_of, units::bytes},
    commands::convert::{Converted, OutputForm},
};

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
        page.list("Warnings", words_of(&self.warnings));
        page
    }
}
