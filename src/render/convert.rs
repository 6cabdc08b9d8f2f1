//! The page of `convert`.

use super::page::{Page, Report, Tone};
use crate::{
    edit::convert::{Converted, Form},
    units::bytes,
};

impl Report for Converted {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let form = match self.to {
            Form::Archive => "an archive to restore",
            Form::Directory => "a snapshot directory",
            Form::State => "a bare state",
            Form::Zstd => "a zstd archive for storage; convert it back to restore it",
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
        page.list("Warnings", self.warnings.iter().cloned());
        page
    }
}
