//! The command line that is running, so that a refusal can print the one that would go on.

use std::path::Path;

use crate::base::shell::{path_bytes, shell_word};

/// The words after the program's name, before any quoting.
#[derive(Clone)]
pub(crate) struct Invocation(Vec<Vec<u8>>);

impl Invocation {
    pub fn current() -> Self {
        Self(std::env::args_os().skip(1).map(std::ffi::OsString::into_encoded_bytes).collect())
    }

    /// After a `--`, a flag would be taken for a file.
    fn insert(&mut self, word: &[u8]) {
        let end_of_flags = self.0.iter().position(|own| own == b"--").unwrap_or(self.0.len());
        self.0.insert(end_of_flags, word.into());
    }

    /// With a flag that takes no value.
    pub fn with(mut self, flag: &str) -> Self {
        if !self.0.iter().any(|own| own == flag.as_bytes()) {
            self.insert(flag.as_bytes());
        }
        self
    }

    pub fn without(mut self, flag: &str) -> Self {
        self.0.retain(|own| own != flag.as_bytes());
        self
    }

    /// With this value for a flag, in place of any that it has.
    pub fn with_value(mut self, flag: &str, value: impl AsRef<[u8]>) -> Self {
        if let Some(place) = self.0.iter().position(|own| own == flag.as_bytes()) {
            self.0.drain(place..self.0.len().min(place + 2));
        }
        self.0.retain(|own| !own.starts_with(format!("{flag}=").as_bytes()));
        self.insert(flag.as_bytes());
        self.insert(value.as_ref());
        self
    }

    /// With another input. The old one's name may also be the command's, or a flag's value.
    pub fn with_input(mut self, old: &Path, new: &Path) -> Self {
        let old = old.as_os_str().as_encoded_bytes();
        let places: Vec<usize> = (1..self.0.len()).filter(|&place| self.0[place] == old).collect();
        let after_no_flag = places.iter().find(|&&place| !self.0[place - 1].starts_with(b"-"));
        if let Some(&place) = after_no_flag.or(places.last()) {
            self.0[place] = path_bytes(new);
        }
        self
    }

    pub fn text(&self) -> String {
        let words: Vec<String> = self.0.iter().map(|word| shell_word(word)).collect();
        format!("snaptool {}", words.join(" "))
    }

    /// A sentence that ends in the command, which has a line of its own.
    pub fn offered(&self, purpose: &str) -> String {
        let is_piped = self.0.iter().any(|word| word == b"-" || word.ends_with(b"=-"));
        let verb = if is_piped { "pipe the same input to" } else { "run" };
        format!("{purpose}, {verb}:\n  {}", self.text())
    }
}
