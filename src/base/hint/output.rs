//! Hints about where a result is written.

use super::Hint;

#[derive(Clone, Debug)]
pub(crate) enum OutputHint {
    NameFile,
    NameAnotherFile,
    ReplaceFile,
    ReplaceDirectory,
}

impl From<OutputHint> for Hint {
    fn from(hint: OutputHint) -> Self {
        Self::Output(hint)
    }
}
