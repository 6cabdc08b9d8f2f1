//! The page of `generate`.

use super::page::{Page, Report, Tone};
use crate::{
    base::units::{bytes, counted, seconds},
    commands::generate::Generated,
};

impl Report for Generated {
    fn page(&self) -> Page {
        let restore = &self.restore;
        let sentences = format!(
            "Wrote {}: {} in {} of state. \
             Restoring it takes an estimated {} of memory and {} on Consul {} ({}).",
            self.output,
            counted(self.records, "record"),
            bytes(self.state_bytes),
            bytes(restore.peak_rss_bytes),
            seconds(restore.seconds),
            restore.target.release,
            restore.describe_basis(),
        );
        let mut page = Page::default();
        page.say(Tone::Plain, sentences);
        page
    }
}
