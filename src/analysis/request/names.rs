//! What a user names for removal.

use std::{
    collections::BTreeMap,
    fmt,
    io::Read,
    path::{Path, PathBuf},
};

use serde::Deserialize;

pub(crate) use crate::analysis::name_match::Glob;
use crate::{
    analysis::decode::LineRef,
    error::{Error, Result},
    hint::{SelectionHint, Setting},
};

#[derive(Clone, Default)]
pub(crate) struct Names {
    pub nodes: Vec<Vec<u8>>,
    /// `NODE/ID`.
    pub instances: Vec<Vec<u8>>,
    /// `NODE/ID`.
    pub checks: Vec<Vec<u8>>,
    pub services: Vec<Glob>,
    pub session_names: Vec<Glob>,
    /// With `session_names`, a session must fit both.
    pub session_nodes: Vec<Vec<u8>>,
    pub kv_prefixes: Vec<Vec<u8>>,
    /// The stamp that each named ordinal must have.
    pub records: BTreeMap<u64, String>,
    /// Where those were read.
    pub record_files: Vec<PathBuf>,
}

impl Names {
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
            && self.instances.is_empty()
            && self.services.is_empty()
            && !self.reach_beyond_instances()
    }

    /// Whether they can name more than nodes and instances.
    pub fn reach_beyond_instances(&self) -> bool {
        !(self.checks.is_empty()
            && self.session_names.is_empty()
            && self.session_nodes.is_empty()
            && self.kv_prefixes.is_empty()
            && self.records.is_empty())
    }

    pub fn refuse_empty_prefix(&self) -> Result<()> {
        if self.kv_prefixes.iter().any(Vec::is_empty) {
            let error = Error::invalid("is empty, which would remove every key").about(Setting::KeyPrefix);
            return Err(error.suggest(SelectionHint::ListAllKeys));
        }
        Ok(())
    }

    /// Adds the records that decoded lines name. They may be indented or in an array, as `jq` leaves them.
    pub fn add_records(&mut self, file: &Path, text: impl Read) -> Result<()> {
        let refuse = |why: String| {
            Error::invalid(format!("{}{why}", file.display()))
                .about(Setting::Records)
                .suggest(SelectionHint::GiveDecodedLines)
        };
        let before = self.records.len();
        for lines in serde_json::Deserializer::from_reader(text).into_iter::<OneOrMany>() {
            // serde_json's own message may quote the text, which can hold secrets.
            let lines = lines.map_err(|error| {
                let what = if error.is_data() { "an object with an `ordinal` and a `stamp`" } else { "JSON" };
                refuse(format!(", line {}: expected {what}", error.line()))
            })?;
            for LineRef { ordinal, stamp } in lines.0 {
                if self.records.insert(ordinal, stamp.clone()).is_some_and(|other| other != stamp) {
                    return Err(Self::foreign_record(ordinal));
                }
            }
        }
        if self.records.len() == before {
            return Err(refuse(" names no new record".into()));
        }
        self.record_files.push(file.into());
        Ok(())
    }

    pub fn foreign_record(ordinal: u64) -> Error {
        Error::invalid(format!("has a line for record {ordinal} that is from another snapshot"))
            .about(Setting::Records)
            .hint("Nothing was written.")
            .suggest(SelectionHint::DecodeSameFile)
    }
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
                f.write_str("decoded lines")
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
