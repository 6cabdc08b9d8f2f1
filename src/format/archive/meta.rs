//! `meta.json`: what raft records about a snapshot.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::digests::crc_text;

/// The content of `meta.json`.
///
/// A restore uses only the index. The cluster keeps its own term and membership.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
#[non_exhaustive]
pub struct Meta {
    pub(crate) version: i64,
    /// `<term>-<index>-<Unix milliseconds>`.
    #[serde(rename = "ID")]
    pub id: String,
    /// The last raft index that the snapshot covers. No index inside the state may be higher.
    pub index: u64,
    /// The raft term of that index.
    pub term: u64,
    pub(crate) peers: Option<String>,
    pub(crate) configuration: Configuration,
    pub(crate) configuration_index: u64,
    pub(crate) size: i64,
    /// A checksum that is only in a raft directory: the CRC-64/XZ of the state, big-endian, in base64.
    #[serde(rename = "CRC", skip_serializing_if = "Option::is_none")]
    pub(crate) crc: Option<String>,
    /// The Consul that wrote the state, if snaptool has removed the servers that said so. A server
    /// ignores it.
    #[serde(rename = "SnaptoolWriter", skip_serializing_if = "Option::is_none")]
    pub(crate) writer: Option<String>,
    /// snaptool has changed a state whose sealed checksum no longer holds. A server ignores it.
    #[serde(rename = "SnaptoolStaleSeal", skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_stale_seal: bool,
    /// The last entry of the raft log that is known to work on this state, if snaptool has changed it. A
    /// later entry may need what was removed. A server ignores this field.
    #[serde(rename = "SnaptoolFitsUpTo", skip_serializing_if = "Option::is_none")]
    pub(crate) fits_up_to: Option<LogPosition>,
}

/// A place in a raft log. As in an election, the later term is the later place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct LogPosition {
    pub term: u64,
    pub index: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub(crate) struct Configuration {
    pub servers: Option<Vec<Server>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub(crate) struct Server {
    pub suffrage: i64,
    /// The node's UUID, or its address under raft protocol 2.
    #[serde(rename = "ID")]
    pub id: String,
    pub address: String,
}

impl Server {
    pub const NON_VOTER: i64 = 1;

    pub fn is_voter(&self) -> bool {
        self.suffrage == 0
    }
}

/// The only version that a server restores from an archive.
pub(crate) const VERSION: i64 = 1;

/// The ID of every snapshot whose checksums are sealed.
const SEALED_ID: &str = "bolt-snapshot";

impl Meta {
    /// Metadata for a state that has none: it covers `index`, and its time is unknown.
    pub fn new(index: u64) -> Self {
        Self::default().moved_to(index, None)
    }

    /// The metadata that a state came with, raised to the state's `last_index` if it is behind that.
    pub(crate) fn covering(meta: Option<&Self>, last_index: u64) -> Self {
        match meta {
            Some(meta) if meta.index >= last_index => meta.clone(),
            Some(meta) => meta.moved_to(last_index, meta.time()),
            None => Self::new(last_index),
        }
    }

    pub(crate) fn sealed(index: u64, term: u64) -> Self {
        Self { version: VERSION, id: SEALED_ID.into(), index, term, ..Self::default() }
    }

    /// The same snapshot, now ending at `index` and dated `time`.
    pub(crate) fn moved_to(&self, index: u64, time: Option<Timestamp>) -> Self {
        let term = self.term.max(1);
        let id = format!("{term}-{index}-{}", time.map_or(0, Timestamp::as_millisecond));
        Self { version: VERSION, id, index, term, ..self.clone() }
    }

    /// The metadata for an edited copy, which covers the same log entries. It is dated a millisecond later,
    /// so that it has a folder of its own among a server's snapshots, and is loaded in place of the original.
    pub(crate) fn of_edited_copy(&self) -> Self {
        match self.time().and_then(|time| time.checked_add(SignedDuration::from_millis(1)).ok()) {
            Some(later) => {
                Self { fits_up_to: Some(self.position()), ..self.moved_to(self.index, Some(later)) }
            }
            None => self.clone(),
        }
    }

    /// The metadata without the membership, whose servers are gone. A restore keeps the cluster's own anyway.
    pub(crate) fn for_new_cluster(&self, writer: Option<String>) -> Self {
        let configuration = Configuration::default();
        Self { peers: None, configuration, configuration_index: 0, writer, ..self.clone() }
    }

    /// The metadata as it stands beside a state of this length and CRC in a raft directory.
    pub(crate) fn for_directory(&self, length: u64, crc: u64) -> Self {
        Self {
            version: VERSION,
            size: length as i64,
            crc: Some(crc_text(crc)),
            // Raft takes a membership from index 0 for none at all.
            configuration_index: self.configuration_index.max((!self.servers().is_empty()).into()),
            ..self.clone()
        }
    }

    pub(crate) fn to_bytes(&self) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec(self).map(|json| [&json[..], b"\n"].concat())
    }

    /// When the snapshot was taken, if its ID says.
    pub(crate) fn time(&self) -> Option<Timestamp> {
        let [_, _, millis] = self.id.split('-').collect::<Vec<_>>()[..] else { return None };
        Timestamp::from_millisecond(millis.parse().ok().filter(|&millis| millis > 0)?).ok()
    }

    pub(crate) fn position(&self) -> LogPosition {
        LogPosition { term: self.term, index: self.index }
    }

    pub(crate) fn servers(&self) -> &[Server] {
        self.configuration.servers.as_deref().unwrap_or_default()
    }

    pub(crate) fn is_sealed(&self) -> bool {
        self.id == SEALED_ID
    }
}
