//! Names as users type them: with wildcards, and with slips.

use std::{collections::BTreeSet, fmt};

use bstr::ByteSlice;

use super::{
    key_prefix,
    names::{fold, folded, same_name},
    text::Text,
};

const WILDCARDS: [char; 3] = ['*', '?', '['];

const MAX_SUGGESTIONS: usize = 5;

/// The most slips in a name that is still suggested.
const MAX_SLIPS: usize = 3;

/// Nobody types a longer name, and counting slips is quadratic.
const MAX_COMPARED: usize = 256;

/// A name in which `*`, `?` and `[…]` are wildcards.
#[derive(Clone, Debug)]
pub(crate) struct Glob(glob::Pattern);

impl std::str::FromStr for Glob {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.is_empty() {
            return Err("the pattern is empty".into());
        }
        glob::Pattern::new(text)
            .map(Self)
            .map_err(|error| format!("{}; write [*], [?] or [[] for the character itself", error.msg))
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Glob {
    pub fn matches(&self, name: &[u8], case_sensitive: bool) -> bool {
        self.0.matches_with(
            &name.to_str_lossy(),
            glob::MatchOptions { case_sensitive, ..glob::MatchOptions::new() },
        )
    }
}

/// What a typed text is compared with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Compared {
    /// A whole name, in which case makes no difference.
    Name,
    Key,
    StartOfKey,
}

/// A name that a user typed, which matches what it spells, and also what it stands for as a glob, if it is
/// one.
#[derive(Clone)]
pub(crate) struct NamePattern {
    pub typed: Vec<u8>,
    compared: Compared,
    glob: Option<Glob>,
}

impl NamePattern {
    pub fn new(typed: Vec<u8>, compared: Compared) -> Self {
        let mut glob = None;
        if let Ok(text) = str::from_utf8(&typed)
            && text.contains(WILDCARDS)
        {
            let mut text = if compared == Compared::StartOfKey { format!("{text}*") } else { text.into() };
            // One star passes slashes already, and the parser refuses two in most places.
            while text.contains("**") {
                text = text.replace("**", "*");
            }
            glob = text.parse().ok();
        }
        Self { typed, compared, glob }
    }

    pub fn spells(&self, name: &[u8]) -> bool {
        match self.compared {
            Compared::Name => same_name(name, &self.typed),
            Compared::Key => name == self.typed,
            Compared::StartOfKey => name.starts_with(&self.typed),
        }
    }

    /// A wildcard never stands for a name that is missing.
    pub fn matches(&self, name: &[u8]) -> bool {
        let case_sensitive = self.compared != Compared::Name;
        self.spells(name)
            || !name.is_empty() && self.glob.as_ref().is_some_and(|glob| glob.matches(name, case_sensitive))
    }
}

/// At least so many slips lie between two texts. It is far cheaper than counting them.
fn fewest_slips(a: &[u8], b: &[u8]) -> usize {
    let mut surplus = [0i16; 32];
    for byte in a {
        surplus[usize::from(byte % 32)] += 1;
    }
    for byte in b {
        surplus[usize::from(byte % 32)] -= 1;
    }
    surplus.iter().map(|count| usize::from(count.unsigned_abs())).sum::<usize>() / 2
}

/// Tries a pattern on many names, and keeps the nearest ones until one matches.
pub(crate) struct NameSearch {
    pub pattern: NamePattern,
    pub has_match: bool,
    /// The longest part of the pattern that has no wildcard, in lower case.
    stem: Vec<u8>,
    /// The near names, sorted by how far off they are.
    near: BTreeSet<(usize, Text)>,
    /// Records in a row mostly have the same name.
    last_tried: Vec<u8>,
}

impl NameSearch {
    pub fn new(pattern: NamePattern) -> Self {
        let mut stem = pattern.typed.as_slice();
        if pattern.glob.is_some() {
            let parts = stem.split(|&byte| WILDCARDS.contains(&char::from(byte)));
            stem = parts.max_by_key(|part| part.len()).unwrap_or_default();
        }
        let stem = folded(stem);
        Self { pattern, has_match: false, stem, near: BTreeSet::new(), last_tried: Vec::new() }
    }

    /// Returns whether the name matches. It may be suggested later, so it must be no secret.
    pub fn try_name(&mut self, name: &[u8]) -> bool {
        let is_match = self.pattern.matches(name);
        self.has_match |= is_match;
        if !self.has_match {
            self.keep_if_near(name);
        }
        is_match
    }

    fn keep_if_near(&mut self, mut name: &[u8]) {
        if self.pattern.compared == Compared::StartOfKey {
            name = key_prefix::first_segments(name, key_prefix::segments(&self.pattern.typed).count());
        }
        if name.is_empty() || name.len() > MAX_COMPARED || name == self.last_tried {
            return;
        }
        name.clone_into(&mut self.last_tried);
        if let Some(distance) = self.distance(&fold(name)) {
            self.near.insert((distance, name.into()));
            if self.near.len() > MAX_SUGGESTIONS {
                self.near.pop_last();
            }
        }
    }

    /// How far a name is from the pattern, or `None` if the name is not near. One that only contains the stem
    /// comes after all with slips.
    fn distance(&self, name: &[u8]) -> Option<usize> {
        let stem = self.stem.as_slice();
        let is_open_ended = self.pattern.glob.is_some() || self.pattern.compared == Compared::StartOfKey;
        let compared = if is_open_ended { name.get(..stem.len()).unwrap_or(name) } else { name };
        let allowed = (stem.len() / 3).min(MAX_SLIPS);
        if compared.len().abs_diff(stem.len()) <= allowed && fewest_slips(compared, stem) <= allowed {
            let slips = strsim::osa_distance(&compared.to_str_lossy(), &stem.to_str_lossy());
            if slips <= allowed {
                return Some(slips);
            }
        }
        (stem.len() > 1 && name.contains_str(stem)).then_some(MAX_SLIPS + name.len())
    }

    /// The nearest first. It is empty once a name has matched.
    pub fn near_names(&self) -> Vec<Text> {
        if self.has_match { Vec::new() } else { self.near.iter().map(|(_, name)| name.clone()).collect() }
    }
}
