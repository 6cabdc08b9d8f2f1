//! The tokens' secrets and the sessions' IDs, which are looked for in all other text too.

use std::ops::Range;

use aho_corasick::AhoCorasick;
use foldhash::HashSet;

use crate::{
    base::{
        error::{Error, Result},
        names::uuid,
    },
    schema::secrets::credentials_in,
};

/// The secret of the token that anyone may use.
pub(crate) const ANONYMOUS: &[u8] = b"anonymous";
/// A shorter credential would be found inside ordinary words.
const SHORTEST_FINDABLE: usize = 8;
const UUID_LENGTH: usize = 36;
const BEFORE_FIRST_HYPHEN: usize = 8;

#[derive(Default)]
pub(crate) struct Credentials {
    uuids: HashSet<u128>,
    others: HashSet<Vec<u8>>,
}

impl Credentials {
    pub fn add(&mut self, secret: &[u8]) {
        if let Some(id) = uuid(secret) {
            self.uuids.insert(id);
        } else if secret.len() >= SHORTEST_FINDABLE && secret != ANONYMOUS {
            self.others.insert(secret.into());
        }
    }

    pub fn into_finder(self) -> Result<CopyFinder> {
        let others = AhoCorasick::new(&self.others).map_err(|error| {
            Error::invalid(format!("there are too many token secrets to search for: {error}"))
        })?;
        Ok(CopyFinder { uuids: self.uuids, others })
    }
}

pub(crate) struct CopyFinder {
    uuids: HashSet<u128>,
    others: AhoCorasick,
}

impl CopyFinder {
    /// The places of all credentials inside a text. Ours come last, so that they get their usual replacement.
    pub fn find_all(&self, text: &[u8]) -> Vec<Range<usize>> {
        let (mut places, copies) = (credentials_in(text), self.find(text));
        places.retain(|place| !copies.contains(place));
        places.extend(copies);
        places
    }

    /// The places of the cluster's own credentials inside a text.
    pub fn find(&self, text: &[u8]) -> Vec<Range<usize>> {
        let mut places = Vec::new();
        for (start, window) in text.windows(UUID_LENGTH).enumerate() {
            if window[BEFORE_FIRST_HYPHEN] == b'-' && uuid(window).is_some_and(|id| self.uuids.contains(&id))
            {
                places.push(start..start + UUID_LENGTH);
            }
        }
        if self.others.patterns_len() > 0 && text.len() >= SHORTEST_FINDABLE {
            places.extend(self.others.find_iter(text).map(|found| found.range()));
        }
        places
    }
}
