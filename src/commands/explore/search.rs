//! Finds rows by any part of their names.

use bstr::ByteSlice;

use super::{
    index::Index,
    task::Wanted,
    tree::{GroupId, TreeRow},
};
use crate::base::{
    error::Result,
    name_match::{Compared, NamePattern},
    names::{fold, folded},
};

enum Needle {
    /// A text to search for, in lower case.
    Plain(Vec<u8>),
    Glob(NamePattern),
}

impl Needle {
    fn new(text: &str) -> Self {
        if text.contains('*') {
            Self::Glob(NamePattern::new(format!("*{text}*").into(), Compared::Name))
        } else {
            Self::Plain(folded(text.as_bytes()))
        }
    }

    fn is_in(&self, name: &[u8]) -> bool {
        match self {
            Self::Plain(text) => fold(name).contains_str(text),
            Self::Glob(pattern) => pattern.matches(name),
        }
    }
}

/// The rows at any depth under a group that have the text. What is inside such a row is not listed again.
pub(super) fn search(index: &Index, under: GroupId, text: &str, wanted: &Wanted) -> Result<Vec<TreeRow>> {
    let (needle, mut found, mut unsearched) = (Needle::new(text), Vec::new(), vec![under]);
    while let Some(group) = unsearched.pop() {
        wanted.check()?;
        for &row in &index.tree().group(group).children {
            let label = index.label(row);
            if needle.is_in(label.name) || needle.is_in(label.note) {
                found.push(row);
            } else if let TreeRow::Group(inner) = row {
                unsearched.push(inner);
            }
        }
    }
    Ok(found)
}
