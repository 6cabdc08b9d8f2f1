//! The words in which descriptors say what a field holds, which versions have it, and whether it is secret.
//!
//! A struct lists the fields of all versions in the order in which a server writes them, which is
//! bytewise. Those of an Enterprise edition come last. A field that it lacks is [`Shape::Loose`].

use Shape::*;

use crate::base::release::{Release, Version};

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Text,
    /// Bytes that may well be text, such as a KV value.
    Blob,
    /// Bytes that never are, such as a hash.
    Binary,
    Uint,
    Uint32,
    /// One of Go's narrow integers: its least and its greatest value.
    Bounded(i32, i32),
    /// An integer, and also a duration, in nanoseconds.
    Int,
    Bool,
    Float,
    Float32,
    Time,
    Ip,
    SessionId,
    List(&'static Shape),
    /// A list of pointers that a restore follows without looking.
    ListWithoutNil(&'static Shape),
    Map(&'static Shape),
    /// A map whose keys are not text: the shape of a key, then that of a value.
    KeyedMap(&'static Shape, &'static Shape),
    Struct(&'static [Field]),
    /// Text by text, chosen by users. A value is secret if its key sounds so.
    Labels,
    /// Any value, chosen by users or unknown to us. All its text may be secret.
    Free,
    /// A map of such values, but for those under these keys, which are no secrets.
    Settings(&'static [&'static str]),
    /// Any value, with field names like the product's own. The names tell what is secret.
    Loose,
    Secret(&'static Shape),
}

pub(crate) struct Field {
    pub name: &'static str,
    pub shape: Shape,
    pub known_to: KnownTo,
    /// A server works the value out itself, and refuses or ignores it in a request.
    pub is_derived: bool,
    /// The words that the field can hold only from a later version than its own, each with that version.
    pub later_words: &'static [(&'static str, Version)],
}

/// The releases that read a field, among those that read the struct around it. The others skip it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct KnownTo {
    pub since: Version,
    /// The first release of each earlier line that has it too.
    backports: &'static [Version],
    /// The first version that no longer has it.
    pub until: Option<Version>,
    pub needs_enterprise: bool,
    /// Nothing behaves otherwise without it: a server works the value out itself, or only shows it.
    pub is_harmless: bool,
}

impl KnownTo {
    pub const ALL: Self = Self {
        since: Version::ALL.start,
        backports: &[],
        until: None,
        needs_enterprise: false,
        is_harmless: false,
    };

    pub const fn from_version(since: Version, needs_enterprise: bool) -> Self {
        Self { since, needs_enterprise, ..Self::ALL }
    }

    pub fn includes(&self, release: Release) -> bool {
        let version = release.version;
        (version >= self.since || self.backports.iter().any(|first| version.is_in_line_from(*first)))
            && self.until.is_none_or(|end| version < end)
            && (release.enterprise || !self.needs_enterprise)
    }

    pub fn is_everyone(&self) -> bool {
        self.since == Version::ALL.start && self.until.is_none() && !self.needs_enterprise
    }
}

pub(crate) const fn field(name: &'static str, shape: Shape) -> Field {
    Field { name, shape, known_to: KnownTo::ALL, is_derived: false, later_words: &[] }
}

/// A field that only the Enterprise edition has.
pub(crate) const fn enterprise(name: &'static str, shape: Shape) -> Field {
    Field { known_to: KnownTo { needs_enterprise: true, ..KnownTo::ALL }, ..field(name, shape) }
}

impl Field {
    pub const fn derived(mut self) -> Self {
        self.is_derived = true;
        self
    }

    pub const fn with_later_words(mut self, words: &'static [(&'static str, Version)]) -> Self {
        self.later_words = words;
        self
    }

    pub(crate) const fn since(mut self, major: u16, minor: u16, patch: u16) -> Self {
        self.known_to.since = Version(major, minor, patch);
        self
    }

    pub(crate) const fn backported_to(mut self, first_releases: &'static [Version]) -> Self {
        self.known_to.backports = first_releases;
        self
    }

    pub(crate) const fn until(mut self, major: u16, minor: u16, patch: u16) -> Self {
        self.known_to.until = Some(Version(major, minor, patch));
        self
    }

    pub(crate) const fn harmless(mut self) -> Self {
        self.known_to.is_harmless = true;
        self
    }
}

pub(crate) const TEXTS: Shape = List(&Text);
pub(crate) const SECRET: Shape = Secret(&Text);
pub(crate) const CREATED: Field = field("CreateIndex", Uint).harmless().derived();
pub(crate) const MODIFIED: Field = field("ModifyIndex", Uint).harmless().derived();

impl Shape {
    /// The shape of a list's items. Any other shape goes for the items of a list that stands in its place.
    pub fn item(self) -> Self {
        match self {
            List(item) | ListWithoutNil(item) => *item,
            _ => self,
        }
    }

    /// Whether users choose the keys of such a map. Any key may then occur, and an empty value means
    /// something.
    pub fn has_user_keys(self) -> bool {
        matches!(self, Map(_) | KeyedMap(..) | Labels | Settings(_) | Free)
    }

    pub fn field(self, name: &[u8]) -> Option<&'static Field> {
        FieldLookup::new(self.fields()).find(name)
    }

    /// The shape of the value that a map of this shape has under `key`.
    pub fn under(self, key: &[u8]) -> Self {
        match self {
            Map(item) | KeyedMap(_, item) => *item,
            Labels => Text,
            Settings(_) | Free => Free,
            _ => self.field(key).map_or(Loose, |field| field.shape),
        }
    }

    pub fn fields(self) -> &'static [Field] {
        if let Struct(fields) = self { fields } else { &[] }
    }
}

/// Finds fields by name. It resumes after the last one found, so sorted keys take one step each.
pub(crate) struct FieldLookup {
    fields: &'static [Field],
    next: usize,
}

impl FieldLookup {
    pub fn new(fields: &'static [Field]) -> Self {
        Self { fields, next: 0 }
    }

    /// A field that the writer's version lacks costs one comparison of lengths.
    #[inline(always)]
    pub fn find(&mut self, key: &[u8]) -> Option<&'static Field> {
        while let Some(field) = self.fields.get(self.next) {
            self.next += 1;
            if is_same(field.name.as_bytes(), key) {
                return Some(field);
            }
        }
        self.find_from_start(key)
    }

    fn find_from_start(&mut self, key: &[u8]) -> Option<&'static Field> {
        let index = self.fields.iter().position(|field| is_same(field.name.as_bytes(), key));
        self.next = index.map_or(0, |index| index + 1);
        self.fields.get(index?)
    }
}

/// `==`, which for a name of 4 to 16 bytes is two comparisons of words instead of a call.
#[inline(always)]
fn is_same(a: &[u8], b: &[u8]) -> bool {
    fn ends<const N: usize>(name: &[u8]) -> (Option<&[u8; N]>, Option<&[u8; N]>) {
        (name.first_chunk(), name.last_chunk())
    }
    a.len() == b.len()
        && match a.len() {
            4..8 => ends::<4>(a) == ends::<4>(b),
            8..=16 => ends::<8>(a) == ends::<8>(b),
            _ => a == b,
        }
}

pub(crate) struct Required {
    /// The names of nested fields are joined by dots.
    pub field: &'static str,
    pub form: RequiredForm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RequiredForm {
    /// Any text but the empty one.
    Text,
    Uuid,
    UuidOrEmpty,
    /// A message that must be there if the one around it is.
    Message,
}
