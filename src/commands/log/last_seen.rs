//! The file in which Consul notes when a server last ran. The server refuses to start if that was long ago.

use std::{fs, path::Path};

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use crate::base::units;

pub(crate) const LAST_SEEN_FILE: &str = "server_metadata.json";

/// The default of `server_rejoin_age_max`.
const MAX_AGE: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Deserialize)]
struct LastSeen {
    #[serde(default)]
    last_seen_unix: i64,
}

/// Why a server refuses the file in this data directory, if it does. It completes "the file …".
pub(crate) fn last_seen_fault(data_dir: &Path) -> Option<String> {
    let bytes = fs::read(data_dir.join(LAST_SEEN_FILE)).ok()?;
    let Ok(LastSeen { last_seen_unix }) = serde_json::from_slice(&bytes) else {
        return Some(if bytes.is_empty() { "is empty" } else { "is damaged" }.into());
    };
    let seen = Timestamp::from_second(last_seen_unix).ok()?;
    let is_too_old = Timestamp::now().duration_since(seen) > MAX_AGE;
    is_too_old.then(|| format!("says that the server last ran at {}, over seven days ago", units::time(seen)))
}
