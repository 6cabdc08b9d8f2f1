//! The page of `generate`.

use super::page::{Page, Report, Tone};
use crate::{
    generate::Generated,
    units::{bytes, counted, seconds},
};

impl Report for Generated {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let Self { output, restore, .. } = self;
        page.say(Tone::Plain, format!(
            "Wrote {output}: {} in {} of state. Restoring it takes an estimated {} of memory and {} on Consul {} ({}).",
            counted(self.records, "record"), bytes(self.state_bytes), bytes(restore.peak_rss_bytes), seconds(restore.seconds), restore.target.release, restore.describe_basis(),
        ));
        page
    }
}
