//! `snaptool log`

use std::{ffi::OsString, ops::ControlFlow, path::PathBuf};

use jiff::{Timestamp, tz::TimeZone};

use super::{
    console,
    console::{Format, FormatArg, Status},
    filter::SecretsArg,
    input,
    recover::moment,
    values,
};
use crate::{
    base::{
        error::{Error, Result},
        units,
        units::some_of,
    },
    commands::{
        log::{
            events::Event, filter::LogFilter, input::LogInput, lines::LogLine, summary::summarise,
            trail::Trail,
        },
        recover::{Until, on_last_day, report::exact_and_local},
    },
    format::raftlog::{LogStore, condition::Condition},
    render::{json, log::events::EventList},
};

const EXAMPLES: &str = "\
Examples:
  snaptool log /opt/consul
  snaptool log /opt/consul --key app/prod/db
  snaptool log /opt/consul --op delete --since 14:00 --until 14:05
  snaptool log raft.db --entries --from 1667 --type KVS | jq .data.DirEnt.Key

The store is only read, with no lock. A caller's secret is never shown.";

const SHOWN_HOLES: usize = 20;
const ENTRIES: &str = "Every entry";
const FILTERS: &str = "Filters";

/// Say who wrote or deleted what, from a server's raft log
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("show_secrets", |arg| arg.requires("entries").help_heading(ENTRIES)))]
pub(super) struct LogArgs {
    /// A server's data directory, its raft.db, or its wal folder
    path: PathBuf,
    /// How many rows each table has [default: 15, or 1000 in JSON]
    #[arg(long, value_name = "N", conflicts_with = "entries")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    top: Option<u32>,
    /// Also use compacted entries that survive in the store's free pages
    #[arg(long)]
    free_pages: bool,
    /// How to print the result [default: table, or json with --entries]
    #[arg(long, value_enum, ignore_case = true, display_order = 800)]
    format: Option<Format>,
    /// List every entry instead of a summary: as lines of JSON, or with --format table for people
    #[arg(long, help_heading = ENTRIES)]
    entries: bool,
    #[command(flatten)]
    secrets: SecretsArg,
    #[command(flatten)]
    filters: Filters,
}

#[derive(clap::Args)]
#[command(next_help_heading = FILTERS)]
struct Filters {
    /// Only from this index on
    #[arg(long, value_name = "INDEX", value_parser = values::index)]
    from: Option<u64>,
    /// Only up to this index
    #[arg(long, value_name = "INDEX", value_parser = values::index)]
    to: Option<u64>,
    /// Only from this time on, such as 14:02 or '2026-12-25 14:02:30'. It is local unless it has a zone
    #[arg(long, value_name = "TIME", value_parser = local_time)]
    since: Option<Until>,
    /// Only up to this time
    #[arg(long, value_name = "TIME", value_parser = local_time)]
    until: Option<Until>,
    /// Only this key, with the recursive deletes that cover it
    #[arg(long)]
    key: Vec<OsString>,
    /// Only keys, or jobs, that start with this
    #[arg(long)]
    prefix: Vec<OsString>,
    /// Only this node, with its services, checks and sessions
    #[arg(long, value_name = "NAME")]
    node: Vec<OsString>,
    /// Only this service or instance, with its sidecars, checks and config entries
    #[arg(long, value_name = "NAME")]
    service: Vec<OsString>,
    /// Only this operation, such as set or delete-tree. `delete` means all that remove something
    #[arg(long, value_name = "OPERATION", value_delimiter = ',')]
    op: Vec<String>,
    /// Only this caller: its token's accessor, or a part of the token's description
    #[arg(long, value_name = "TOKEN", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    caller: Vec<String>,
    /// Only this type of entry, as the summary names it
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    types: Vec<String>,
}

fn local_time(text: &str) -> Result<Until, String> {
    moment::parse(text, &TimeZone::system())
}

/// Says which moment it took.
fn resolve(flag: &str, typed: Option<&Until>, trail: &Trail<'_>) -> Result<Option<Timestamp>> {
    let moment = match (typed, trail.times) {
        (None | Some(Until::LastWrite | Until::Index(_)), _) => return Ok(None),
        (Some(_), None) => {
            return Err(Error::invalid(format!("{flag} needs times, and this log's entries have none"))
                .hint("Consul records them from 1.10. Use --from and --to, which take indexes."));
        }
        (Some(Until::Time(moment)), _) => *moment,
        (Some(Until::TimeOfDay(time, zone)), Some((first, last))) => on_last_day(*time, zone, first, last)?,
    };
    console::tell("note", &format!("{flag} was taken as {}.", exact_and_local(moment)));
    Ok(Some(moment))
}

impl Filters {
    fn for_trail(self, trail: &Trail<'_>) -> Result<LogFilter> {
        let filter = LogFilter {
            from: self.from,
            to: self.to,
            since: resolve("--since", self.since.as_ref(), trail)?,
            until: resolve("--until", self.until.as_ref(), trail)?,
            types: self.types,
            callers: self.caller.into_iter().map(String::into_bytes).collect(),
            keys: input::names(self.key),
            prefixes: input::names(self.prefix),
            nodes: input::names(self.node),
            services: input::names(self.service),
            operations: self.op,
        };
        if filter.since.zip(filter.until).is_some_and(|(since, until)| since > until) {
            return Err(Error::invalid("--since is later than --until").hint("Give each with its date."));
        }
        Ok(filter)
    }
}

/// Says what the log does have.
fn explain_no_match(trail: &Trail<'_>, filter: &LogFilter) {
    let Some(span) = trail.span else { return };
    let mut note = format!("No entry matches. The log covers index {span}");
    if let Some((first, last)) = trail.times {
        note += &format!(", from {} to {}", units::time(first), units::time(last));
    }
    note.push('.');
    if !filter.operations.is_empty() {
        note += &format!(" Its operations are {}.", some_of(&trail.operations, 40));
    }
    if span.first > 1 && !trail.input.uses_free_pages() {
        note += " --free-pages may find earlier entries.";
    }
    console::tell("note", &note);
}

fn report_damage(condition: &Condition) -> Status {
    if !condition.holes.is_empty() {
        let holes = some_of(&condition.holes, SHOWN_HOLES);
        console::tell("warning", &format!("the log has a hole: it lacks index {holes}"));
    }
    for fault in &condition.faults {
        console::tell("error", &format!("the output is partial: {fault}"));
    }
    Status::no_if(!condition.faults.is_empty())
}

fn print_lines(trail: &Trail<'_>, filter: &LogFilter, secrets: &SecretsArg) -> Result<Status> {
    let mut has_matched = false;
    let condition = console::stream_out(|out| {
        let mut written = Ok(());
        let condition = trail.walk(filter, secrets.get(), &mut |step| {
            has_matched = true;
            written = json::write_line(&LogLine::new(&step), out);
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        written.map(|()| condition).map_err(console::unwritable)
    })?;
    if !has_matched {
        explain_no_match(trail, filter);
    }
    Ok(report_damage(&condition.unwrap_or_default()))
}

fn print_table(
    trail: &Trail<'_>,
    filter: &LogFilter,
    secrets: &SecretsArg,
    format: Format,
) -> Result<Status> {
    let mut events = Vec::new();
    let condition = trail.walk(filter, secrets.get(), &mut |step| {
        events.push(Event::new(step, filter));
        ControlFlow::Continue(())
    })?;
    if events.is_empty() {
        explain_no_match(trail, filter);
    }
    FormatArg { format }.print(&EventList(events))?;
    Ok(report_damage(&condition))
}

fn print_summary(trail: &Trail<'_>, filter: &LogFilter, top: Option<u32>, format: Format) -> Result<Status> {
    let usual = if format == Format::Json { 1000 } else { 15 };
    let report = summarise(trail, filter, top.map_or(usual, |top| top as usize))?;
    FormatArg { format }.print(&report)?;
    if report.entries == 0 {
        explain_no_match(trail, filter);
    }
    Ok(Status::no_if(report.partial))
}

impl LogArgs {
    pub fn run(self) -> Result<Status> {
        let input = LogInput::new(LogStore::find(&self.path)?, self.free_pages)?;
        let trail = Trail::survey(&input)?;
        for folder in &trail.unread {
            let folder = folder.display();
            console::tell("warning", &format!("{folder} can't be read, so callers and names may be missing"));
        }
        let filter = self.filters.for_trail(&trail)?;
        match (self.entries, self.format) {
            (true, None | Some(Format::Json)) => print_lines(&trail, &filter, &self.secrets),
            (true, Some(format)) => print_table(&trail, &filter, &self.secrets, format),
            (false, format) => print_summary(&trail, &filter, self.top, format.unwrap_or(Format::Table)),
        }
    }
}
