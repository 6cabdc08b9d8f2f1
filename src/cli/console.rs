//! Standard output, standard error and the exit status.

use std::{
    env, io,
    io::{BufWriter, IsTerminal, Stdout, Write},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressStyle};

use crate::{
    base::{
        error::{Error, ErrorKind, Result},
        interrupt::Interruption,
    },
    format::archive::{earlier_state::EarlierState, source::shrunk},
    render,
    render::{
        earlier_state::AboutEarlier,
        json, markdown,
        page::{Page, Report},
        terminal::Screen,
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    Fine = 0,
    /// The job was done, and the answer is "no".
    No = 1,
    /// The job could not be done.
    Failed = 2,
    /// As shells report a process that Ctrl-C has ended.
    Interrupted = 130,
}

impl Status {
    pub fn no_if(is_no: bool) -> Self {
        if is_no { Self::No } else { Self::Fine }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    Table,
    Json,
    Markdown,
}

#[derive(clap::Args)]
pub(super) struct FormatArg {
    /// How to print the result
    #[arg(long, value_enum, default_value = "table", ignore_case = true, display_order = 800)]
    pub format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum MetricsFormat {
    Table,
    Json,
    Markdown,
    Prometheus,
}

/// The format, for a command that has metrics too.
#[derive(clap::Args)]
pub(super) struct MetricsFormatArg {
    /// How to print the result. prometheus is for the node exporter's textfile collector
    #[arg(long, value_enum, default_value = "table", ignore_case = true, display_order = 800)]
    format: MetricsFormat,
}

impl MetricsFormatArg {
    pub fn print<R: Report>(&self, report: &R, metrics: fn(&R) -> String) -> Result<()> {
        let format = match self.format {
            MetricsFormat::Table => Format::Table,
            MetricsFormat::Json => Format::Json,
            MetricsFormat::Markdown => Format::Markdown,
            MetricsFormat::Prometheus => return write_out(|out| out.write_all(metrics(report).as_bytes())),
        };
        FormatArg { format }.print(report)
    }
}

/// `COLUMNS` sets a width even for a pipe.
fn screen(is_terminal: bool, measured: Option<(terminal_size::Width, terminal_size::Height)>) -> Screen {
    let given = env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let is_plain = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
        || env::var_os("TERM").is_some_and(|term| term == "dumb");
    let width =
        measured.map(|(width, _)| width.0).or(given).filter(|&width| width > 0).or(is_terminal.then_some(80));
    Screen { width: width.map(|width| width.max(20)), colour: is_terminal && !is_plain }
}

pub(super) type Out = BufWriter<Stdout>;

/// Runs a job that writes to standard output as it goes. `None` if the reader has left, which is no error.
pub(super) fn stream_out<T>(job: impl FnOnce(&mut Out) -> Result<T>) -> Result<Option<T>> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout());
    match job(&mut out).and_then(|result| out.flush().map(|()| result).map_err(unwritable)) {
        Err(error) if error.io_cause() == Some(io::ErrorKind::BrokenPipe) => Ok(None),
        outcome => outcome.map(Some),
    }
}

pub(super) fn unwritable(error: io::Error) -> Error {
    Error::io("write the output", &error)
}

pub(super) fn write_out(write: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<()> {
    stream_out(|out| write(out).map_err(unwritable)).map(drop)
}

fn stdout_screen() -> Screen {
    screen(io::stdout().is_terminal(), terminal_size::terminal_size_of(io::stdout()))
}

pub(super) fn print_page(page: &Page) -> Result<()> {
    write_out(|out| stdout_screen().write(page, out))
}

impl FormatArg {
    pub fn print(&self, report: &impl Report) -> Result<()> {
        write_out(|out| match self.format {
            Format::Table => stdout_screen().write(&report.page(), out),
            Format::Json => json::write(&report.json(), out),
            Format::Markdown => markdown::write(&report.page(), out),
        })
    }
    /// For a report about inputs, which starts by saying which of them are not their server's latest state.
    pub fn print_about(&self, earlier: &[EarlierState], report: &impl Report) -> Result<()> {
        self.print(&AboutEarlier { earlier, report })
    }
}

/// Writes to standard error. There is nowhere to report it if that fails.
pub(super) fn tell(label: &str, message: &str) {
    let screen = screen(io::stderr().is_terminal(), terminal_size::terminal_size_of(io::stderr()));
    let mut lead = format!("{label}: ");
    for line in message.lines() {
        let text = line.trim_start();
        let indent = &line[..line.len() - text.len()];
        // A command that is broken over two lines can't be pasted.
        let is_command = !indent.is_empty() && text.starts_with("snaptool ");
        let screen = if is_command { Screen { width: None, ..screen } } else { screen };
        let _ = writeln!(io::stderr(), "{}", screen.wrap(&format!("{lead}{indent}"), text));
        lead = " ".repeat(lead.len());
    }
}

/// Prints an error, and returns the status that it calls for.
pub(super) fn complain(error: &Error) -> Status {
    tell("error", &render::error::describe(error));
    match error.kind() {
        ErrorKind::Damaged | ErrorKind::Harmful => Status::No,
        ErrorKind::Unsupported | ErrorKind::Invalid | ErrorKind::Io => Status::Failed,
    }
}

pub(super) fn last_words(why: Interruption) -> i32 {
    match why {
        Interruption::Signal => Status::Interrupted as i32,
        Interruption::AskedToStop => {
            tell("note", "Stopping after the current request. Press Ctrl-C again to quit at once.");
            Status::Interrupted as i32
        }
        Interruption::InputLost => complain(&shrunk("an input")) as i32,
    }
}

/// Drawn on standard error if that is a terminal, and cleared when it is dropped.
pub(super) fn progress_bar(template: &str) -> ProgressBar {
    ProgressBar::no_length()
        .with_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// A bar for a job of known steps, and the function that moves it.
pub(super) fn steps(verb: &str) -> impl Fn(u64, u64) + use<> {
    let bar = progress_bar(&format!("{verb} {{wide_bar}} {{percent:>3}}% {{elapsed}}"));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(250));
    }
    move |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    }
}
