//! Reads a JSON inventory with one item in memory at a time.

use std::{cell::Cell, fmt, io::Read};

use serde::{
    Deserialize, Deserializer, de,
    de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor, value::MapAccessDeserializer},
};
use serde_json::{Value as Json, error::Category};

use super::{
    draft::{InventoryDraft, MAX_ITEM, Refusal},
    item,
    item::{JsonItem, Metadata},
};
use crate::base::hint::Hint;

/// The keys under which a document has its items.
const LISTS: [&str; 3] = ["items", "tasks", "apps"];

/// How deep in a document a value is. A list and its items know the list's key, which may be empty.
#[derive(Clone, Copy, PartialEq, Eq)]
enum JsonLevel {
    Document,
    List(&'static str),
    Item(&'static str),
}

struct JsonReading<'r, 'd> {
    draft: &'r mut InventoryDraft<'d>,
    /// How many more bytes the present item may have.
    allowance: &'r Cell<u64>,
    refusal: Option<Refusal>,
}

/// Reads one value into the draft.
struct ValueReader<'s, 'r, 'd> {
    reading: &'s mut JsonReading<'r, 'd>,
    level: JsonLevel,
}

/// What a document has beside its lists.
#[derive(Default)]
struct Envelope {
    has_list: bool,
    kind: Option<String>,
    metadata: Option<Metadata>,
    /// `docker ps` prints each container as a document of its own.
    container_names: Option<Json>,
    container_state: Option<Json>,
}

impl Envelope {
    /// The API's own lists name the kind once, and not in their items.
    fn require_no_other_kind(&self) -> Result<(), Refusal> {
        match self.kind.as_deref().and_then(|kind| kind.strip_suffix("List")) {
            Some(kind @ ("Node" | "Service")) => Err(Refusal::other_kind(&kind.to_lowercase())),
            _ => Ok(()),
        }
    }

    fn finish(self, draft: &mut InventoryDraft<'_>) -> Result<(), Refusal> {
        if let Some(names) = &self.container_names {
            return item::add_container(names, self.container_state.as_ref(), draft);
        }
        if self.metadata.is_some_and(|metadata| metadata.has_more_pages()) {
            return Err(Refusal::one_page());
        }
        if !self.has_list || self.kind.is_some_and(|kind| kind != "List" && kind != "PodList") {
            let why = "it is JSON, but no list of pods, allocations, tasks, containers or members";
            return Err(Refusal::new(why, Hint::GiveKnownJson));
        }
        Ok(())
    }
}

impl<'r, 'd> JsonReading<'r, 'd> {
    fn at(&mut self, level: JsonLevel) -> ValueReader<'_, 'r, 'd> {
        ValueReader { reading: self, level }
    }

    /// Ends an item. serde's own error only stops the reading, and the refusal says why.
    fn settle<E: de::Error>(&mut self, outcome: Result<(), Refusal>) -> Result<(), E> {
        self.allowance.set(MAX_ITEM);
        self.refusal = outcome.err();
        if self.refusal.is_some() { Err(E::custom("refused")) } else { Ok(()) }
    }

    fn read_document<'de, A: MapAccess<'de>>(&mut self, mut map: A) -> Result<(), A::Error> {
        let mut envelope = Envelope::default();
        while let Some(key) = map.next_key::<String>()? {
            if let Some(list) = LISTS.into_iter().find(|list| *list == key) {
                map.next_value_seed(self.at(JsonLevel::List(list)))?;
                envelope.has_list = true;
                continue;
            }
            match key.as_str() {
                "kind" => {
                    envelope.kind = map.next_value()?;
                    let outcome = envelope.require_no_other_kind();
                    self.settle(outcome)?;
                }
                "metadata" => envelope.metadata = map.next_value()?,
                "Names" => envelope.container_names = map.next_value()?,
                "State" => envelope.container_state = map.next_value()?,
                _ => {
                    map.next_value::<IgnoredAny>()?;
                }
            }
        }
        let outcome = envelope.finish(self.draft);
        self.settle(outcome)
    }
}

impl<'de> DeserializeSeed<'de> for ValueReader<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for ValueReader<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of pods, allocations, tasks, containers or members")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<(), E> {
        let outcome = self.reading.draft.add_name(name);
        self.reading.settle(outcome)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let list = if let JsonLevel::List(list) = self.level { list } else { "" };
        while items.next_element_seed(self.reading.at(JsonLevel::Item(list)))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<(), A::Error> {
        match self.level {
            JsonLevel::Document => self.reading.read_document(map),
            JsonLevel::List(list) | JsonLevel::Item(list) => {
                let item = JsonItem::deserialize(MapAccessDeserializer::new(map))?;
                let outcome = item.add(list, self.reading.draft);
                self.reading.settle(outcome)
            }
        }
    }
}

/// serde_json's own message may quote the text, and pods carry secrets in their environment.
fn refusal_for(error: &serde_json::Error, first_line: u64) -> Refusal {
    let line = first_line + (error.line() as u64).saturating_sub(1);
    let place = format!("line {line}, column {}", error.column());
    match error.classify() {
        Category::Io => Refusal::new(error.to_string(), Hint::GiveKnownJson),
        Category::Eof => Refusal::new(format!("the JSON is cut short at {place}"), Hint::FetchAgain),
        Category::Syntax => {
            Refusal::new(format!("the JSON is broken at {place}"), Hint::FetchWithoutWarnings)
        }
        Category::Data => {
            Refusal::new(format!("the value at {place} has an unexpected type"), Hint::GiveKnownJson)
        }
    }
}

/// Reads one document, which starts at `first_line`, and nothing after it.
pub(super) fn read(
    text: &mut impl Read,
    draft: &mut InventoryDraft<'_>,
    allowance: &Cell<u64>,
    first_line: u64,
) -> Result<(), Refusal> {
    let mut reading = JsonReading { draft, allowance, refusal: None };
    match reading.at(JsonLevel::Document).deserialize(&mut serde_json::Deserializer::from_reader(text)) {
        Ok(()) => Ok(()),
        Err(error) => Err(reading.refusal.unwrap_or_else(|| refusal_for(&error, first_line))),
    }
}
