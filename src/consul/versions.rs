//! Consul's versions and editions.

use std::{fmt, ops::Range, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub u16, pub u16, pub u16);

/// Some versions in a row. The end is the first one outside.
pub(crate) type Versions = Range<Version>;

impl Version {
    /// The newest release line that our tables describe.
    pub const NEWEST_KNOWN: Self = Self(1, 22, 0);

    pub const ALL: Versions = Self(0, 0, 0)..Self(u16::MAX, 0, 0);

    pub const fn onward(self) -> Versions {
        self..Self::ALL.end
    }

    pub const fn earlier(self) -> Versions {
        Self::ALL.start..self
    }

    pub fn is_newer_than_known(self) -> bool {
        Self(self.0, self.1, 0) > Self::NEWEST_KNOWN
    }
}

/// A version in one of the two editions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Release {
    pub version: Version,
    pub enterprise: bool,
}

impl Release {
    pub const NEWEST_KNOWN: Self = Self { version: Version::NEWEST_KNOWN, enterprise: false };
}

impl FromStr for Release {
    type Err = String;

    /// Takes `1.12`, `v1.12.0`, `1.19.0-dev`, `1.10.3+ent` and `Consul v1.7.3`.
    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.to_ascii_lowercase();
        let bare = lower.trim().trim_start_matches("consul").trim_start().trim_start_matches('v');
        let (numbers, suffix) =
            bare.split_at(bare.find(|c: char| c != '.' && !c.is_ascii_digit()).unwrap_or(bare.len()));
        let numbers: Option<Vec<u16>> =
            numbers.split('.').map(|part| part.parse::<u16>().ok().filter(|&n| n < 1000)).collect();
        let version = match numbers.as_deref() {
            Some(&[major, minor]) => Version(major, minor, 0),
            Some(&[major, minor, patch]) => Version(major, minor, patch),
            _ => return Err("expected a Consul version such as 1.12.0 or 1.19.2+ent".into()),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_versions_as_people_write_them() {
        let cases = [
            ("1.12", "1.12.0"),
            ("Consul v1.7.3", "1.7.3"),
            ("1.9.0dev", "1.9.0"),
            (" V1.19.2+ENT ", "1.19.2+ent"),
        ];
        for (typed, meant) in cases {
            assert_eq!(typed.parse::<Release>().unwrap().to_string(), meant);
        }
        for bad in ["", "1", "latest", "1.2.3.4", "1..2"] {
            assert!(bad.parse::<Release>().is_err(), "{bad}");
        }
    }
}
