//! The mesh gateways in a federation state. A restore doesn't look at them, but a moment later the leader
//! compares them with the catalog, and follows each pointer without a check.

use bumpalo::Bump;

use crate::{
    base::{collector::About, finding::Code, mend::Mend, text::Safe},
    format::wire::{cursor::Cursor, value::Value},
    product::consul::{entry::Entry, versions::RESTORES_FEDERATION},
};

fn lack_of(gateway: Value<'_>) -> Option<&'static str> {
    if gateway.get("Node") == Value::NIL {
        Some("no Node")
    } else if gateway.get("Service") == Value::NIL {
        Some("no Service")
    } else if gateway.get("Checks").items().contains(&Value::NIL) {
        Some("a check that is nil")
    } else {
        None
    }
}

/// The leader of each datacenter writes its federation state anew, so the record can be dropped.
pub(super) fn check(entry: &Entry<'_>, about: &mut About<'_>) {
    let arena = Bump::new();
    let Ok(body) = Value::read(&mut Cursor::new(entry.record.body()), &arena) else { return };
    let state = body.get("State");
    if let Some(lack) = state.get("MeshGateways").items().iter().find_map(|&gateway| lack_of(gateway)) {
        let datacenter = Safe(state.text("Datacenter"));
        let message = format!(
            "a mesh gateway in the federation state of {datacenter} has {lack}, so the leader panics just \
             after the restore"
        );
        about.add_for(RESTORES_FEDERATION, Code::FieldInvalid, Mend::Drop, message);
    }
}
