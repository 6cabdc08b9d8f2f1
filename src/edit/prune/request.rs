//! What the user asks to have removed.

use std::{collections::BTreeMap, fmt, io::Read};

use bstr::ByteSlice;
use serde::Deserialize;

use crate::{
    analysis::{decode::LineRef, memory::model::ModelChoice, stale::Criteria},
    error::{Error, Result},
};

#[derive(Default)]
pub(crate) struct Request {
    pub nodes: Vec<Vec<u8>>,
    /// `NODE/ID`.
    pub instances: Vec<Vec<u8>>,
    /// `NODE/ID`.
    pub checks: Vec<Vec<u8>>,
    pub services: Vec<Glob>,
    pub session_names: Vec<Glob>,
    pub kv_prefixes: Vec<Vec<u8>>,
    /// The stamp that each named ordinal must have.
    pub records: BTreeMap<u64, String>,
    pub criteria: Criteria,
    /// Go on even if most agents have failed.
    pub allows_outage: bool,
    pub model_choice: ModelChoice,
}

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

impl Request {
    pub fn is_empty(&self) -> bool {
        let names = [&self.nodes, &self.instances, &self.checks, &self.kv_prefixes];
        let no_patterns = self.services.is_empty() && self.session_names.is_empty();
        names.iter().all(|names| names.is_empty())
            && no_patterns
            && self.records.is_empty()
            && !self.criteria.any()
    }

    /// Adds the records that lines from `decode` name. They may be indented or in an array, as `jq`
    /// leaves them.
    pub fn add_records(&mut self, name: &str, text: impl Read) -> Result<()> {
        let hint = "Give it whole lines from `snaptool decode`, as `jq 'select(…)'` leaves them.";
        let before = self.records.len();
        for lines in serde_json::Deserializer::from_reader(text).into_iter::<OneOrMany>() {
            // serde_json's own message may quote the text, which can hold secrets.
            let lines = lines.map_err(|error| {
                let what = if error.is_data() { "an object with an `ordinal` and a `stamp`" } else { "JSON" };
                Error::invalid(format!("{name}, line {}: expected {what}", error.line())).hint(hint)
            })?;
            for LineRef { ordinal, stamp } in lines.0 {
                if self.records.insert(ordinal, stamp.clone()).is_some_and(|other| other != stamp) {
                    return Err(foreign_line(ordinal));
                }
            }
        }
        if self.records.len() == before {
            Err(Error::invalid(format!("{name} names no new record")).hint(hint))
        } else {
            Ok(())
        }
    }
}

pub(super) fn foreign_line(ordinal: u64) -> Error {
    Error::invalid(format!("--records: the line for record {ordinal} is from another snapshot"))
        .hint("Run `snaptool decode` on the very file that you prune. Nothing was written.")
}

/// Unlike an untagged enum, this passes over each line's `data` without storing it.
struct OneOrMany(Vec<LineRef>);

impl<'de> Deserialize<'de> for OneOrMany {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use serde::de::{MapAccess, SeqAccess, Visitor, value};
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = Vec<LineRef>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("lines from `snaptool decode`")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                LineRef::deserialize(value::MapAccessDeserializer::new(map)).map(|line| vec![line])
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(value::SeqAccessDeserializer::new(items))
            }
        }
        deserializer.deserialize_any(Either).map(Self)
    }
}
