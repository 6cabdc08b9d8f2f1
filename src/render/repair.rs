//! The page of `repair`.

use super::page::{Block, Page, Report, Tone};
use crate::{
    edit::repair::{Change, Repaired, salvaged::Gap},
    finding::Remedy,
    units::{bytes, count, counted, shell_word, some_of},
};

/// JSON has them all.
const CHANGES_SHOWN: usize = 100;

fn describe_change(change: &Change) -> String {
    let code = change.code.map(|code| format!("[{code}] ")).unwrap_or_default();
    let record = change.record.map(|ordinal| format!(" (record {ordinal})")).unwrap_or_default();
    format!("{code}{}{record}: {}", change.what, change.action)
}

fn describe_gap(gap: &Gap) -> String {
    let size = if gap.bytes == 0 { "the rest".into() } else { bytes(gap.bytes) };
    let (after, before) =
        (gap.after.as_deref().unwrap_or("the start"), gap.before.as_deref().unwrap_or("the end"));
    let tables = if gap.tables_lost.is_empty() {
        String::new()
    } else {
        format!(". Lost whole, if the cluster had any: {}", some_of(&gap.tables_lost, usize::MAX))
    };
    format!("{size} at offset {}, between {after} and {before}{tables}", gap.offset)
}

fn add_list<T>(page: &mut Page, heading: &str, items: &[T], describe: impl Fn(&T) -> String) {
    let more = (items.len() > CHANGES_SHOWN)
        .then(|| format!("and {} more in --format json", count((items.len() - CHANGES_SHOWN) as u64)));
    page.list(heading, items.iter().take(CHANGES_SHOWN).map(describe).chain(more));
}

impl Report for Repaired {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let (lossy, lossless): (Vec<&Change>, Vec<&Change>) =
            self.changes.iter().partition(|change| change.loses);
        let changes = match (self.changes.len() as u64, lossy.len() as u64) {
            (0, _) => "nothing to repair".into(),
            (all, 0) => format!("{}, with no loss", counted(all, "change")),
            (all, lossy) => format!("{}, {} with loss", counted(all, "change"), count(lossy)),
        };
        let result =
            format!("has {} and passes verify for Consul {}", counted(self.records, "record"), self.target);
        let side = self
            .side_file
            .as_ref()
            .map(|side| format!(" What was lost is in {side}, which holds secrets as the snapshot does."))
            .unwrap_or_default();
        match &self.output {
            Some(output) => page.say(Tone::Good, format!("Wrote {output}: {changes}. It {result}.{side}")),
            None => page
                .say(Tone::Plain, format!("Dry run, nothing was written: {changes}. The result {result}.")),
        }
        add_list(&mut page, "Changes", &lossless, |change| describe_change(change));
        add_list(&mut page, "Changes with loss", &lossy, |change| describe_change(change));
        add_list(&mut page, "Gaps", &self.gaps, describe_gap);
        page.list(
            "Left as it is",
            self.left.iter().map(|(code, n)| {
                format!(
                    "[{code}] {}: {}",
                    counted(*n, "finding"),
                    if code.remedy() == Remedy::CleanUp {
                        format!("--fix {code} chooses it")
                    } else {
                        "skipped, or it needs --allow-loss".into()
                    }
                )
            }),
        );
        page.list("Warnings", self.warnings.iter().cloned());
        if let Some(output) = &self.output {
            page.push(Block::Commands(
                "Next".into(),
                vec![format!("snaptool bench restore {}", shell_word(&output.0))],
            ));
        }
        page
    }
}
