//! An inventory while it is read, and why one is refused.

use super::{Inventory, Kind};
use crate::error::Result;

/// Of one pod, allocation, app or member in JSON.
pub(super) const MAX_ITEM: u64 = 64 << 20;

pub(super) const MAX_ENTRIES: usize = 5_000_000;

/// Why an inventory can't be trusted, and what to do about it.
pub(super) struct Refusal(pub String, pub &'static str);

pub(super) const ONE_PAGE: &str =
    "Fetch the whole list in one call: whatever is on the other pages would look dead.";

pub(super) const NEEDS_NAMESPACE: &str = "List all namespaces with `kubectl get pods -A`, write namespace/name, or name the one namespace with --live-namespace.";

/// An inventory that is being read.
pub(super) struct Draft<'a> {
    pub inventory: Inventory,
    /// What the user said it lists.
    pub given: Option<Kind>,
    pub namespace: Option<&'a str>,
}

impl Draft<'_> {
    /// Notes what the content turned out to list.
    pub fn lists(&mut self, kind: Kind) -> Result<(), Refusal> {
        match self.inventory.kind.replace(kind).or(self.given) {
            Some(other) if other != kind => Err(Refusal(
                format!("it lists {kind}, where {other} were expected"),
                "Give each kind its own --live, and leave KIND= out for JSON and tables.",
            )),
            _ if self.inventory.len() >= MAX_ENTRIES => {
                Err(Refusal("it has over 5,000,000 entries".into(), "List only what is still running."))
            }
            _ => Ok(()),
        }
    }
}
