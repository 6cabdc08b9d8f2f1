//! The page of `repair`.

use super::page::{Page, Report, Tone};
use crate::{
    base::{
        finding::{Code, Remedy, words_of},
        shell::shell_word,
        units::{all_of, bytes, count, counted},
    },
    commands::repair::{Repaired, plan::RepairPlanReport, salvaged::Gap},
    product::{consul::rules::zeroed::ZeroedValue, mending::Change},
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
        format!(". Lost whole, if the cluster had any: {}", all_of(&gap.tables_lost))
    };
    format!("{size} at offset {}, between {after} and {before}{tables}", gap.offset)
}

fn describe_left(code: Code, findings: u64) -> String {
    let why = match code.remedy() {
        Remedy::CleanUp => format!("--fix {code} chooses it"),
        Remedy::Repair | Remedy::Elsewhere => "it was skipped, or no fix works on it".into(),
    };
    format!("[{code}] {}: {why}", counted(findings, "finding"))
}

impl Repaired {
    fn summary(&self) -> String {
        let lossy = self.changes.iter().filter(|change| change.loses).count() as u64;
        let changes = match (self.changes.len() as u64, lossy) {
            (0, _) => "There is nothing to repair.".into(),
            (all, 0) => format!("The repair makes {}, with no loss.", counted(all, "change")),
            (all, lossy) => {
                format!("The repair makes {}, {} with loss.", counted(all, "change"), count(lossy))
            }
        };
        let result = format!(
            "The result has {} and passes verify for {} {}.",
            counted(self.records, "record"),
            self.product,
            self.target.map(|target| target.to_string()).unwrap_or_default()
        );
        let Some(output) = &self.output else {
            return format!("This is a dry run, so nothing was written. {changes} {result}");
        };
        let mut summary = format!("Wrote {output}. {changes} {result}");
        if let Some(side) = &self.side_file {
            let secrets =
                if self.side_file_has_secrets { "secrets included" } else { "with its secrets masked" };
            summary += &format!(" What was lost is in {side}, {secrets}.");
        }
        summary
    }
}

impl Report for Repaired {
    fn page(&self) -> Page {
        let mut page = Page::default();
        page.say(if self.dry_run { Tone::Plain } else { Tone::Good }, self.summary());
        let (lossy, lossless): (Vec<&Change>, Vec<&Change>) =
            self.changes.iter().partition(|change| change.loses);
        page.short_list("Changes", CHANGES_SHOWN, lossless.into_iter().map(describe_change));
        page.short_list("Changes with loss", CHANGES_SHOWN, lossy.into_iter().map(describe_change));
        page.short_list("Gaps", CHANGES_SHOWN, self.gaps.iter().map(describe_gap));
        let zeroed = "Values that are kept, and may be damaged";
        page.short_list(zeroed, CHANGES_SHOWN, self.zeroed_values.iter().map(ZeroedValue::describe));
        page.list("Left as it is", self.left.iter().map(|(&code, &findings)| describe_left(code, findings)));
        page.list("Warnings", words_of(&self.warnings));
        if let Some(output) = &self.output {
            let command = format!("snaptool bench restore {}", shell_word(&output.0));
            page.commands("Next", vec![command]);
            page.commands("After the restore", self.after_restore.clone());
        }
        page
    }
}

impl Report for RepairPlanReport {
    fn page(&self) -> Page {
        let (mut page, changes) = (Page::default(), counted(self.changes.len() as u64, "change"));
        let summary = match &self.output {
            Some(plan) => {
                format!("Wrote the plan {plan}, which has {changes}. Nothing has been changed yet.")
            }
            None => format!("This is a dry run, so nothing was written. The plan would have {changes}."),
        };
        page.say(Tone::Plain, summary);
        page.short_list("The plan", CHANGES_SHOWN, self.changes.iter().map(describe_change));
        page.list("Left as it is", self.left.iter().map(|(&code, &findings)| describe_left(code, findings)));
        let beyond = self.beyond_plan.iter().map(|(code, &n)| format!("[{code}] {}", counted(n, "finding")));
        page.list("The API can't fix these, and only the repair of a saved snapshot can", beyond);
        if let Some(plan) = self.output.as_ref().filter(|_| !self.changes.is_empty()) {
            page.commands("Next", vec![format!("snaptool apply {}", shell_word(&plan.0))]);
        }
        page
    }
}
