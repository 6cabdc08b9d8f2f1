//! A product's versions and editions, and the one that is to restore a file.
use std::{fmt, ops::Range, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub u16, pub u16, pub u16);

/// Some versions in a row. The end is the first one outside.
pub(crate) type Versions = Range<Version>;

/// A version in one of the two editions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Release {
    pub version: Version,
    pub enterprise: bool,
}

impl FromStr for Release {
    type Err = String;

    /// Takes `1.12`, `v1.12.0`, `1.19.0-dev`, `1.10.3+ent` and `Consul v1.7.3`.
    fn from_str(text: &str) -> Result<Self, String> {
        const EXPECTED: &str = "expected one version, such as 1.12.0 or 1.19.2+ent";
        let lower = text.to_ascii_lowercase();
        let bare = lower.trim().trim_start_matches("consul").trim_start().trim_start_matches('v');
        let (numbers, suffix) =
            bare.split_at(bare.find(|c: char| c != '.' && !c.is_ascii_digit()).unwrap_or(bare.len()));
        // A pre-release or an edition follows a sign, except in `1.9.0dev`. Anything else is a slip, such as
        // a second version.
        let is_in_suffix = |c: char| c.is_ascii_alphanumeric() || "+-.".contains(c);
        let is_signed =
            (suffix.starts_with(['+', '-']) || suffix.starts_with("dev")) && suffix.chars().all(is_in_suffix);
        if !suffix.is_empty() && !is_signed {
            return Err(EXPECTED.into());
        }
        let numbers: Option<Vec<u16>> =
            numbers.split('.').map(|part| part.parse::<u16>().ok().filter(|&n| n < 1000)).collect();
        let version = match numbers.as_deref() {
            Some(&[major, minor]) => Version(major, minor, 0),
            Some(&[major, minor, patch]) => Version(major, minor, patch),
            _ => return Err(EXPECTED.into()),
        };
        Ok(Self { version, enterprise: suffix.contains("+ent") || suffix.contains("-ent") })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.version, if self.enterprise { "+ent" } else { "" })
    }
}

impl Serialize for Release {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Release {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum TargetSource {
    /// The user named it.
    Given,
    /// The target is the version that wrote the file.
    Writer,
    /// The raft log beside the file names it.
    #[serde(rename = "writer")]
    Log,
    /// The file doesn't say. It is the newest that we know to read the file's types.
    Assumed,
}

/// The version that will restore a file.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Target {
    #[serde(rename = "target")]
    pub release: Release,
    #[serde(rename = "target_source")]
    pub source: TargetSource,
}

impl Target {
    pub fn is_given(self) -> bool {
        self.source == TargetSource::Given
    }
}

/// Serializes an optional target. It is for serde's `serialize_with` on a flattened field: with no target,
/// its two fields are null.
pub(crate) fn target_or_null<S: Serializer>(
    target: &Option<Target>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match target {
        Some(target) => target.serialize(serializer),
        None => serializer.collect_map([("target", ()), ("target_source", ())]),
    }
}

impl Release {
    /// The version that a record's text names, if it names one.
    pub fn in_text(text: &[u8]) -> Option<Self> {
        str::from_utf8(text).ok()?.parse().ok()
    }
}

impl Version {
    pub const ALL: Versions = Self(0, 0, 0)..Self(u16::MAX, 0, 0);

    pub const fn onward(self) -> Versions {
        self..Self::ALL.end
    }

    pub const fn earlier(self) -> Versions {
        Self::ALL.start..self
    }

    /// The version's release line, such as 1.12.
    pub fn line(self) -> (u16, u16) {
        (self.0, self.1)
    }

    /// Whether it is `first` or a later patch release of that line.
    pub fn is_in_line_from(self, first: Self) -> bool {
        self.line() == first.line() && self >= first
    }
}
