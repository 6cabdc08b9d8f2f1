//! The words for hints about where a result is written.

use crate::base::hint::OutputHint;

pub(super) fn describe(hint: &OutputHint) -> String {
    let words = match hint {
        OutputHint::NameFile => "Name a file with -o.",
        OutputHint::NameAnotherFile => "Name another file with -o.",
        OutputHint::ReplaceFile => "Name another file with -o, or add --force to replace it.",
        OutputHint::ReplaceDirectory => "Name another folder with -o. --force replaces a snapshot directory.",
    };
    words.into()
}
