//! Errors in the words of the command line: with its flags, and with the commands that help.

use super::command_line::CommandLine;
use crate::base::{
    error::Error,
    hint::{Hint, Setting},
};

/// The first line says what is wrong, and the others what to do.
pub(crate) fn describe(error: &Error) -> String {
    let mut text = error.text(Setting::flag);
    for hint in error.suggestions() {
        text += &format!("\n{}", hint.words());
        if let Hint::Rerun(_, rerun) = hint {
            let mut again = CommandLine::running();
            let verb = if again.change(rerun).reads_stdin() { "pipe the same input to" } else { "run" };
            text += &format!(", {verb}:\n  {}", again.text());
        }
    }
    text
}
