//! The one error type, and the places in a file that it can point at.

use std::{fmt, io, path::Path};

use serde::Serialize;

use super::hint::{Hint, Setting};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is a snapshot, but it is cut, altered or malformed.
    Damaged,
    /// The input is not a Consul snapshot.
    Unsupported,
    /// The request can't be carried out as given.
    Invalid,
    /// The operating system refused a read or a write.
    Io,
    /// The job would lose data or do other harm that the request has not accepted. Nothing was written.
    Harmful,
}

/// A layer of a snapshot file, from the outside in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) enum Layer {
    #[serde(rename = "gzip")]
    Gzip,
    #[serde(rename = "zstd")]
    Zstd,
    #[serde(rename = "tar")]
    Tar,
    #[serde(rename = "meta.json")]
    Meta,
    #[serde(rename = "SHA256SUMS")]
    Sums,
    #[serde(rename = "state.bin")]
    State,
}

/// Where something is wrong. Offsets count uncompressed bytes, and records count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Location {
    pub layer: Layer,
    pub offset: Option<u64>,
    pub record: Option<u64>,
}

impl Location {
    pub fn of(layer: Layer) -> Self {
        Self { layer, offset: None, record: None }
    }

    pub fn at(layer: Layer, offset: u64) -> Self {
        Self { layer, offset: Some(offset), record: None }
    }

    pub fn ordinal(ordinal: u64) -> Self {
        Self { layer: Layer::State, offset: None, record: Some(ordinal) }
    }

    pub fn record(ordinal: u64, offset: u64) -> Self {
        Self { layer: Layer::State, offset: Some(offset), record: Some(ordinal) }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.layer.serialize(&mut *f)?;
        if let Some(offset) = self.offset {
            write!(f, ", offset {offset}")?;
        }
        if let Some(record) = self.record {
            write!(f, ", record {record}")?;
        }
        Ok(())
    }
}

/// Why a snapshot could not be read or written.
///
/// Its text names the layer, offset and record where they are known, and says what to do next. It
/// never holds a secret from the snapshot.
#[derive(Debug)]
#[non_exhaustive]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    location: Option<Location>,
    /// The message follows its name.
    setting: Option<Setting>,
    message: String,
    hints: Vec<String>,
    suggestions: Vec<Hint>,
    cause: Option<io::ErrorKind>,
}

impl Error {
    fn new(kind: ErrorKind, message: String) -> Self {
        Self(Box::new(Details {
            kind,
            location: None,
            setting: None,
            message,
            hints: Vec::new(),
            suggestions: Vec::new(),
            cause: None,
        }))
    }

    pub(crate) fn damaged(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Damaged, message.into())
    }

    pub(crate) fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message.into())
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message.into())
    }

    pub(crate) fn harmful(why: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Harmful, format!("nothing was written: {why}"))
    }

    /// `action` completes "cannot …".
    pub(crate) fn io(action: impl fmt::Display, cause: &io::Error) -> Self {
        let mut error = Self::new(ErrorKind::Io, format!("cannot {action}: {cause}"));
        error.0.cause = Some(cause.kind());
        error
    }

    /// Returns a function for `map_err`: "cannot `verb` `path`".
    pub(crate) fn on<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Self + 'a {
        move |cause| Self::io(format_args!("{verb} {}", path.display()), &cause)
    }

    pub(crate) fn at(mut self, location: Location) -> Self {
        self.0.location = Some(location);
        self
    }

    pub(crate) fn after(mut self, words: &str) -> Self {
        self.0.message.insert_str(0, words);
        self
    }

    /// Puts the name of a setting before the message.
    pub(crate) fn about(mut self, setting: Setting) -> Self {
        self.0.setting = Some(setting);
        self
    }

    /// Adds what to do next, for the command line to put into words.
    pub(crate) fn suggest(mut self, hint: Hint) -> Self {
        self.0.suggestions.push(hint);
        self
    }

    pub(crate) fn suggestions(&self) -> &[Hint] {
        &self.0.suggestions
    }

    /// All but the suggestion. `name_of` says what the reader calls a setting.
    pub(crate) fn text(&self, name_of: fn(Setting) -> &'static str) -> String {
        let mut text = String::new();
        if let Some(location) = self.0.location {
            text += &format!("{location}: ");
        }
        if let Some(setting) = self.0.setting {
            text += &format!("{} ", name_of(setting));
        }
        text += &self.0.message;
        for hint in &self.0.hints {
            text += &format!("\n{hint}");
        }
        text
    }

    /// Adds what to do next, in words that hold for any caller.
    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hints.push(hint.into());
        self
    }

    pub(crate) fn io_cause(&self) -> Option<io::ErrorKind> {
        self.0.cause
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text(Setting::noun))
    }
}

impl std::error::Error for Error {}
