//! Words of a shell command.

pub(crate) use crate::units::{shell_path, shell_word};
