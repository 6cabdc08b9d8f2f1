//! The releases that operators run today.
//!
//! What needs a newer Consul than CI has is held against that version's recorded results. With `CONSUL_BIN`
//! set to such a version, the same tests ask it too.

mod api;
mod findings;
mod reading;
mod upgrade;
mod wal;

use serde_json::Value as Json;

use crate::support::{Desk, column, consul::minor_version};

const LATEST: &str = "v1.22.0/rich.snap";

/// Whether there is a real Consul, and it is of this release line or a later one.
fn consul_is_from(minor: u32) -> bool {
    minor_version().is_some_and(|own| own >= minor)
}

/// The group of findings with this code in a diagnosis. It is null if there is none.
fn found(desk: &Desk, doctor_arguments: &str, code: &str) -> Json {
    let report = desk.run(&format!("doctor {doctor_arguments} --format json")).json();
    let place = column(&report["findings"], "code").iter().position(|own| own == code);
    place.map(|place| report["findings"][place].clone()).unwrap_or_default()
}
