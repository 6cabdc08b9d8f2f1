//! The page of `recover`, and its reasons for writing nothing.

use std::path::Path;

use jiff::{Timestamp, tz::TimeZone};
use serde::Serialize;

use super::describe_source_note;
use crate::{
    base::{
        error::Error,
        hint::EditHint,
        shell::shell_path,
        units,
        units::{bytes, count, counted, seconds, some_of},
    },
    commands::recover::{
        RecoverRequest, Stage, Until,
        report::{
            Beyond, FatalCause, FatalEntry, NamedEntry, Reachable, Recovered, Shortfall, Skipped, Stop,
            StopPoint, Warning,
        },
    },
    format::{raftlog::condition::Indexes, scan::framing::Product},
    product::consul::versions::Release,
    render::{
        bench::{describe_failure, describe_isolation},
        invocation::Invocation,
        page::{Block, Page, Report, Tone},
    },
    server::run::Limits,
};

/// Of gaps and ranges. JSON has them all.
const SHOWN: usize = 20;

/// The command line that makes this request.
pub(crate) fn command(request: &RecoverRequest) -> String {
    let mut words = vec!["snaptool recover".to_owned()];
    words.extend(request.inputs.iter().map(|input| shell_path(input)));
    words.push(format!("-o {}", shell_path(&request.output)));
    for (flag, path) in
        [("--base", &request.base), ("--consul", &request.consul), ("--nomad", &request.nomad)]
    {
        if let Some(path) = path {
            words.push(format!("{flag} {}", shell_path(path)));
        }
    }
    match &request.until {
        Until::LastWrite => {}
        Until::Index(index) => words.push(format!("--until-index {index}")),
        Until::Time(moment) => words.push(format!("--until {moment}")),
        Until::TimeOfDay(time, _) => words.push(format!("--until {time}")),
    }
    words.extend(request.skipped.iter().map(|index| format!("--skip-index {index}")));
    let switches = [
        ("--free-pages", request.uses_free_pages),
        ("--allow-loss", request.allows_loss),
        ("--bare", request.is_bare),
        ("--force", request.replaces_output),
    ];
    for (flag, is_set) in switches {
        if is_set {
            words.push(flag.into());
        }
    }
    if let Some(most) = request.kill_above {
        words.push(format!("--kill-above {most}"));
    }
    if request.timeout != Limits::USUAL_TIMEOUT {
        words.push(format!("--timeout {}ms", request.timeout.as_millis()));
    }
    words.join(" ")
}

pub(crate) fn describe_stage(stage: Stage) -> String {
    match stage {
        Stage::Reading => "Reading the log".into(),
        Stage::CheckingBase => "Checking the snapshot".into(),
        Stage::Replaying { entries } => format!("Replaying {}", counted(entries, "entry")),
        Stage::Searching { candidates } => format!("Finding the fatal entry among {}", count(candidates)),
        Stage::Writing => "Writing".into(),
    }
}

/// With every digit, so that it names the same entry when it is typed back.
fn exact(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S%.f UTC").to_string()
}

/// Also as this machine's clock showed it, if that differs.
pub(crate) fn exact_and_local(time: Timestamp) -> String {
    let local = time.to_zoned_datetime(TimeZone::system());
    if local.offset().is_zero() {
        return exact(time);
    }
    format!("{} ({})", exact(time), local.strftime("%Y-%m-%d %H:%M:%S %Z"))
}

fn describe_reach(reach: &Reachable) -> String {
    match reach.first_time.zip(reach.last_time) {
        Some((first, last)) => format!("index {} ({} to {})", reach.indexes, exact(first), exact(last)),
        None => format!("index {}", reach.indexes),
    }
}

fn describe_reachable(reachable: &[Reachable]) -> String {
    if reachable.is_empty() {
        return "no point".into();
    }
    let ranges: Vec<String> = reachable.iter().take(SHOWN).map(describe_reach).collect();
    ranges.join(" and ")
}

fn describe_entry(entry: &NamedEntry) -> String {
    let time = entry.time.map(|time| format!(", at {}", exact(time))).unwrap_or_default();
    format!("entry {} ({}, term {}{time})", entry.index, entry.r#type, entry.term)
}

fn describe_warning(warning: &Warning) -> String {
    match warning {
        Warning::Source(note) => describe_source_note(note),
        Warning::NoLog(folder) => format!("There is no raft log in {}.", folder.display()),
        Warning::Store { path, fault } => format!("{} is damaged or in use: {fault}.", path.display()),
        Warning::BasePassedOver { path, why } => format!("Passed over {}: {why}.", path.display()),
        Warning::Overruled(entries) => {
            format!("Left out {} that a later term had overruled.", counted(*entries, "entry"))
        }
        Warning::WriteLacksChunks(index) => {
            format!(
                "The large write that ends at index {index} is lost, because the log lacks one of its chunks."
            )
        }
        Warning::Zeroed(index) => {
            format!("Entry {index} has a disk sector of zeros, so its value may be damaged.")
        }
        Warning::WriterUnknown => {
            "Nothing here shows the servers' exact version. Make sure that the program \
            is no older than they were: an older one drops the fields that it does not know."
                .into()
        }
        Warning::Finding(finding) => format!("In the result: {}.", finding.message),
    }
}

/// What else may bridge a gap.
fn ways_across(request: &RecoverRequest) -> String {
    let mut ways = vec!["Name another server's data directory too: it may have the missing entries."];
    if request.base.is_none() {
        ways.push("If you have a backup, give it with --base.");
    }
    if !request.uses_free_pages {
        ways.push("Add --free-pages to look for the entries in the store's free pages.");
    }
    if !request.allows_loss {
        ways.push("Add --allow-loss to go on without them.");
    }
    ways.join(" ")
}

fn describe_beyond(beyond: &Beyond) -> String {
    let time = beyond.last_time.map(|time| format!(" at {}", exact(time))).unwrap_or_default();
    format!(
        "The log lacks index {}. Beyond that gap it has {}, up to index {}{time}, which the replay \
         leaves out.",
        beyond.missing,
        counted(beyond.entries, "entry"),
        beyond.last_index,
    )
}

impl Recovered {
    fn verdict(&self) -> String {
        let time = self.last_time.map(|time| format!(", as it was at {}", units::time(time)));
        let form = if self.request.is_bare { "a bare state" } else { "a verified archive" };
        let (output, product, index) = (&self.output, self.product, self.last_index);
        format!("Wrote {output}, {form} of {product}'s state at index {index}{}.", time.unwrap_or_default())
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = Vec::new();
        if let Some(until) = self.until {
            facts.push(("Until", format!("taken as {}", exact_and_local(until))));
        }
        facts.push(match &self.base {
            Some(base) => ("Started from", format!("{}, at index {}", base.file, base.index)),
            None => ("Started from", "an empty state, with no snapshot".into()),
        });
        let mut applied = counted(self.applied_entries, "entry");
        if self.recovered_entries > 0 {
            applied +=
                &format!(", of which {} were recovered from free pages", count(self.recovered_entries));
        }
        facts.push(("Applied", applied));
        let time = match self.last_time {
            Some(time) => format!("written at {}", exact_and_local(time)),
            None => "with no time in the log".into(),
        };
        facts.push(("Last entry", format!("index {} in term {}, {time}", self.last_index, self.last_term)));
        for entry in &self.skipped {
            facts.push(("Skipped", describe_entry(entry)));
        }
        facts.push(("Could stop at", describe_reachable(&self.reachable)));
        facts.push(("Result", format!("{}, {}", counted(self.records, "record"), bytes(self.state_bytes))));
        let (all, own) = (seconds(self.seconds), seconds(self.program_seconds));
        facts.push(("Time", format!("{all}, of which {} {} took {own}", self.product, self.program)));
        facts.push(("Isolation", describe_isolation(self.isolation).into()));
        facts
    }

    /// What the result lacks, or may lack.
    pub(crate) fn losses(&self) -> Vec<String> {
        let mut losses: Vec<String> =
            self.warnings.iter().filter(|warning| warning.may_be_loss()).map(describe_warning).collect();
        if let Some(beyond) = &self.beyond {
            losses.push(describe_beyond(beyond));
        }
        if !self.gaps.is_empty() {
            losses.push(format!(
                "The replay went across {} with {} missing: index {}. Their writes are lost, and later \
                 writes that depended on them may have had another effect.",
                counted(self.gaps.len() as u64, "gap"),
                counted(self.gaps.iter().copied().map(Indexes::count).sum(), "entry"),
                some_of(&self.gaps, SHOWN),
            ));
        }
        losses
    }

    fn notes(&self) -> Vec<String> {
        let mut notes: Vec<String> =
            self.warnings.iter().filter(|warning| !warning.may_be_loss()).map(describe_warning).collect();
        if self.recovered_entries > 0 {
            let note = "A recovered entry may be one that a later leader overruled, if the entry that \
                replaced it is lost too.";
            notes.push(note.into());
        }
        if self.tail_may_be_uncommitted {
            let note = "The last entries may be uncommitted: a log does not record which of them the cluster \
                had agreed on, so the result may hold a write whose client saw it fail.";
            notes.push(note.into());
        }
        notes
    }

    fn next_command(&self) -> String {
        let output = shell_path(&self.request.output);
        match self.product {
            Product::Nomad => format!("nomad operator snapshot restore {output}"),
            _ if self.request.is_bare => format!("snaptool doctor {output}"),
            _ => format!("consul snapshot restore {output}"),
        }
    }
}

#[derive(Serialize)]
struct RecoveredJson<'a> {
    ok: bool,
    #[serde(flatten)]
    recovered: &'a Recovered,
    warnings: Vec<String>,
}

impl Report for Recovered {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let losses = self.losses();
        page.say(if losses.is_empty() { Tone::Good } else { Tone::Warning }, self.verdict());
        for loss in losses {
            page.say(Tone::Warning, loss);
        }
        page.push(Block::Fields(self.facts()));
        page.list("Notes", self.notes());
        if !(self.request.is_bare && self.product == Product::Nomad) {
            page.push(Block::Commands("Next".into(), vec![self.next_command()]));
        }
        page
    }

    fn json(&self) -> impl Serialize {
        RecoveredJson { ok: true, recovered: self, warnings: [self.losses(), self.notes()].concat() }
    }
}

#[derive(Serialize)]
struct FatalEntryJson<'a> {
    ok: bool,
    #[serde(flatten)]
    fatal: &'a FatalEntry,
    command: String,
}

impl Report for FatalEntry {
    fn page(&self) -> Page {
        let why = match self.cause {
            FatalCause::UnknownType => {
                "it does not know that type. A newer version may, and would lose nothing"
            }
            FatalCause::Undecodable => "it can't decode the entry",
            FatalCause::Other => "it panics while it applies the entry",
        };
        let mut page = Page::default();
        let (product, program, entry) = (self.product, self.program, describe_entry(&self.entry));
        page.say(Tone::Bad, format!("Nothing was written. {product} {program} dies on {entry}: {why}."));
        page.say(
            Tone::Plain,
            "The server's own message is not shown, because it can hold the entry's secrets.",
        );
        page.push(Block::Commands("To leave that entry out".into(), vec![command(&self.retry)]));
        page
    }

    fn json(&self) -> impl Serialize {
        FatalEntryJson { ok: false, fatal: self, command: command(&self.retry) }
    }
}

fn no_start(log: Option<Indexes>, warnings: &[Warning], request: &RecoverRequest) -> Error {
    let what = match log {
        Some(log) => format!("the log has only index {log}"),
        None => "no entry of the log can be read".into(),
    };
    let mut lines: Vec<String> = warnings.iter().map(describe_warning).collect();
    lines.push(ways_across(request));
    Error::damaged(format!("there is no usable snapshot to start from, and {what}")).hint(lines.join("\n"))
}

fn out_of_reach(
    wanted: StopPoint,
    reachable: &[Reachable],
    log: Option<Indexes>,
    request: &RecoverRequest,
) -> Error {
    let mut lines = vec![format!("The replay can stop at {}.", describe_reachable(reachable))];
    let point = match wanted {
        StopPoint::Index(index) => format!("--until-index {index}"),
        StopPoint::Time(moment) => format!("--until was taken as {}, which", exact_and_local(moment)),
    };
    let last = reachable.last();
    let is_after_reach = match wanted {
        StopPoint::Index(index) => last.is_some_and(|reach| index > reach.indexes.last),
        StopPoint::Time(moment) => last.and_then(|reach| reach.last_time).is_some_and(|time| moment > time),
    };
    let reaches_end = last.is_some_and(|reach| log.is_none_or(|log| log.last <= reach.indexes.last));
    if is_after_reach && reaches_end {
        lines.push("Leave the flag out to go to the last write.".into());
    } else if reachable.first().is_none_or(|reach| reach.indexes.first > 1) || !reaches_end {
        lines.push(ways_across(request));
    }
    Error::invalid(format!("{point} is out of reach")).hint(lines.join("\n"))
}

fn short(shortfall: &Shortfall, request: &RecoverRequest) -> Error {
    let Shortfall { last_index, committed, beyond, warnings } = shortfall;
    let mut lines: Vec<String> = warnings.iter().map(describe_warning).collect();
    lines.extend(beyond.as_ref().map(describe_beyond));
    if committed > last_index {
        lines.push(format!("A snapshot shows that the cluster had reached index {committed}."));
    }
    lines.push(ways_across(request));
    let retry = Invocation::current().with_value("--until-index", last_index.to_string());
    lines.push(retry.offered("To stop there, and lose any later write"));
    let later = if beyond.is_some() || committed > last_index { "were" } else { "may have been" };
    Error::harmful(format!("the replay reaches only index {last_index}, and there {later} later writes"))
        .hint(lines.join("\n"))
}

/// The error for a write that the log has only in part.
fn mutilated(why: String) -> Error {
    Error::harmful(why)
        .hint("Name another server's data directory too: its copy may be whole.")
        .suggest(EditHint::AcceptLoss)
}

fn other_program(product: Product, program: Release, path: &Path, writer: Option<Release>) -> Error {
    let flag = program_flag(product);
    let of_log = match writer {
        Some(writer) if product == Product::Nomad => format!("this log's clients ran {writer}"),
        Some(writer) => format!("{writer} wrote this log"),
        None => "nothing shows which version wrote this log".into(),
    };
    let retry = Invocation::current().with_value(flag, path.as_os_str().as_encoded_bytes());
    Error::harmful(format!("the program on PATH is {product} {program}, and {of_log}")).hint(format!(
        "Another version can make another state of the same entries. Name the servers' own with \
         {flag} PATH.\n{}",
        retry.offered("To replay with this one")
    ))
}

fn program_skips(program: Release, skipped: &Skipped) -> Error {
    let (why, upgrade) = match skipped {
        Skipped::Entry(entry, what) => (
            format!("Consul {program} would skip {what} in {}", describe_entry(entry)),
            " If they were upgraded later, recover up to the upgrade with the older program and \
             --until-index, and give the result to --base.",
        ),
        Skipped::InBase(finding) => (format!("in the snapshot, {}", finding.message), ""),
    };
    Error::harmful(why).hint(format!("Name the version that the servers ran with --consul PATH.{upgrade}"))
}

fn program_flag(product: Product) -> &'static str {
    if product == Product::Nomad { "--nomad" } else { "--consul" }
}

/// The error for a recovery that wrote nothing, in the words of the command line.
pub(crate) fn explain(stop: Stop, request: &RecoverRequest) -> Error {
    match stop {
        Stop::Error(error) => error,
        Stop::NoStart { log, warnings } => no_start(log, &warnings, request),
        Stop::OutOfReach { wanted, reachable, log } => out_of_reach(wanted, &reachable, log, request),
        Stop::NoTimes { reachable } => {
            let reach = describe_reachable(&reachable);
            Error::invalid("--until needs times, and this log's entries have none")
                .hint(format!("Use --until-index. The replay can stop at {reach}."))
        }
        Stop::NothingToSkip { index, last_index } => {
            Error::invalid(format!("--skip-index {index} names no entry of the log up to index {last_index}"))
        }
        Stop::SkipInsideBase { index } => {
            let message =
                format!("--skip-index {index} can't be honoured: the snapshot has that entry's effects");
            Error::invalid(message).hint(format!("The replay must start before it. {}", ways_across(request)))
        }
        Stop::ProgramTooOld { product, program, writer } => {
            let message = format!(
                "{product} {program} is too old: {product} {writer} or later wrote this, \
                 and an older program would drop what it does not know"
            );
            Error::invalid(message)
                .hint(format!("Name one that is no older with {} PATH.", program_flag(product)))
        }
        Stop::OtherProgramOnPath { product, program, path, writer } => {
            other_program(product, program, &path, writer)
        }
        Stop::ProgramSkips { program, skipped } => program_skips(program, &skipped),
        Stop::Short(shortfall) => short(&shortfall, request),
        Stop::Zeroed { index } => {
            mutilated(format!("entry {index} has a whole disk sector of zeros, as a lost block leaves"))
        }
        Stop::LacksChunks { index } => {
            mutilated(format!("the log lacks a chunk of the large write that ends at index {index}"))
        }
        Stop::FatalEntry(fatal) => {
            Error::damaged(format!("the server dies on {}", describe_entry(&fatal.entry)))
        }
        Stop::Server(failure) => Error::invalid(format!("the replay failed: {}", describe_failure(&failure)))
            .hint("A replay takes as much memory as a restore. --kill-above and --timeout set its limits."),
        Stop::Unrestorable(faults) => {
            let faults = some_of(faults.iter().map(|fault| &fault.message), 3);
            let bare =
                RecoverRequest { is_bare: true, output: Path::new("state.bin").into(), ..request.clone() };
            Error::damaged(format!("nothing was written: the replayed state would not restore: {faults}"))
                .hint(format!(
                    "Write it as a bare state, and give that to `snaptool repair`:\n{}",
                    command(&bare)
                ))
        }
    }
}
