//! An undo as a file, for a running cluster. It holds values and secrets.
//!
//! It is a plan of format version 2 that has `restorations` where a prune's has `actions`. These are
//! written and read one by one, so that memory does not grow with the values.

use std::{
    fmt, io,
    io::{BufReader, Read, Write},
};

use jiff::Timestamp;
use serde::{
    Deserialize, Deserializer, Serialize, de,
    de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value as Json};

use super::kind::UndoKind;
use crate::{
    base::{
        error::{Error, Result},
        text::Text,
        versioned_json::FormatLabel,
    },
    rewrite::plan::{Cluster, FORMAT},
};

const NOTICE: &str = "This plan holds values and secrets. Guard it as you guard a snapshot.";
const RESTORATIONS: &str = "restorations";
/// The first version of the format that has restorations.
const FIRST_VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Restoration {
    /// The thing's name, for people. It holds no secret.
    pub name: Text,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub partition: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    pub put_back: PutBack,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum PutBack {
    Key(PlannedKey),
    Object(Object),
    Links(PlannedLinks),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PlannedKey {
    pub key: Text,
    pub flags: u64,
    /// The value, in base64.
    pub value: String,
    /// The `ModifyIndex` that the key must still have. Without one, it must still be absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<u64>,
}

/// Anything but a key.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Object {
    pub kind: UndoKind,
    /// The ID that it had, if it had one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// The body of the request which makes it.
    pub body: Map<String, Json>,
    /// The version that the thing replaces. Without one, it must still be absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<Replaced>,
}

/// What must still be there.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Replaced {
    Index(u64),
    /// The content that is replaced. This is for a row whose index can move while its content stays.
    Body(Json),
}

/// A token or a role that exists, and what it must name again.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PlannedLinks {
    pub kind: UndoKind,
    pub id: String,
    pub links: Vec<PlannedLink>,
}

/// A policy or a role, by the ID that it had.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct PlannedLink {
    pub kind: UndoKind,
    pub id: String,
}

impl Restoration {
    pub fn kind(&self) -> UndoKind {
        match &self.put_back {
            PutBack::Key(_) => UndoKind::Key,
            PutBack::Object(Object { kind, .. }) | PutBack::Links(PlannedLinks { kind, .. }) => *kind,
        }
    }
}

#[derive(Serialize)]
struct PlanHead<'a> {
    #[serde(flatten)]
    label: FormatLabel,
    notice: &'static str,
    cluster: &'a Cluster,
    pub index: u64,
    time: Option<Timestamp>,
}

/// Writes one restoration on each line.
pub(super) struct PlanWriter<W> {
    out: W,
    is_first: bool,
}

impl<W: Write> PlanWriter<W> {
    pub fn new(mut out: W, cluster: &Cluster, index: u64, time: Option<Timestamp>) -> io::Result<Self> {
        let head =
            serde_json::to_string(&PlanHead { label: FORMAT.label(), notice: NOTICE, cluster, index, time })?;
        write!(out, "{},\n\"{RESTORATIONS}\":[", head.strip_suffix('}').unwrap_or(&head))?;
        Ok(Self { out, is_first: true })
    }

    pub fn add(&mut self, restoration: &Restoration) -> io::Result<()> {
        self.out.write_all(if self.is_first { b"\n" } else { b",\n" })?;
        self.is_first = false;
        Ok(serde_json::to_writer(&mut self.out, restoration)?)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.out.write_all(b"\n]}\n")?;
        self.out.flush()
    }
}

/// Opens a plan's text from its start, as often as it is called.
pub(crate) type Opener<'a> = &'a dyn Fn() -> Result<Box<dyn Read + 'a>>;

/// A plan that has been read through once, and found sound.
pub(crate) struct UndoPlan<'a> {
    name: &'a str,
    open: Opener<'a>,
    pub cluster: Cluster,
    pub restorations: u64,
}

#[derive(Deserialize)]
struct PlanOutline {
    format: String,
    format_version: u32,
    cluster: Cluster,
    restorations: Vec<IgnoredAny>,
}

/// Hands over each restoration of a plan as it is read, until `visit` returns false.
struct Each<'v> {
    visit: &'v mut dyn FnMut(Restoration) -> bool,
}

impl<'de> Visitor<'de> for &mut Each<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a plan")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            if key == RESTORATIONS {
                fields.next_value_seed(&mut *self)?;
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(restoration) = items.next_element()? {
            if !(self.visit)(restoration) {
                return Err(de::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Each<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'a> UndoPlan<'a> {
    /// Reads an undo's plan. Returns `None` for any other file, which the reader of a prune's plan then takes
    /// or explains.
    pub fn read(name: &'a str, open: Opener<'a>) -> Result<Option<Self>> {
        let Ok(outline) = serde_json::from_reader::<_, PlanOutline>(BufReader::new(open()?)) else {
            return Ok(None);
        };
        if outline.format != FORMAT.name
            || !(FIRST_VERSION..=FORMAT.version).contains(&outline.format_version)
        {
            return Ok(None);
        }
        let plan =
            Self { name, open, cluster: outline.cluster, restorations: outline.restorations.len() as u64 };
        plan.for_each(|_| Ok(()))?;
        Ok(Some(plan))
    }

    pub fn for_each(&self, mut visit: impl FnMut(Restoration) -> Result<()>) -> Result<()> {
        let mut outcome = Ok(());
        let mut text = serde_json::Deserializer::from_reader(BufReader::new((self.open)()?));
        let read = text.deserialize_map(&mut Each {
            visit: &mut |restoration| {
                outcome = visit(restoration);
                outcome.is_ok()
            },
        });
        outcome?;
        // The parser's own message may quote a value, and any value may be a secret.
        read.map_err(|error| {
            let (name, line, column) = (self.name, error.line(), error.column());
            Error::invalid(format!("{name} has a malformed restoration at line {line}, column {column}"))
                .hint("Make the plan again.")
        })
    }
}
