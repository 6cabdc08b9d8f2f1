//! An inventory while it is read, and why one is refused.

use super::{Inventory, Kind, Sighting};
use crate::{consul::names, error::Result, hint::LiveHint};

/// Of one pod, allocation, app or member in JSON.
pub(super) const MAX_ITEM: u64 = 64 << 20;

pub(super) const MAX_ENTRIES: usize = 5_000_000;

/// Why an inventory can't be trusted, and what to do about it.
pub(super) struct Refusal(pub String, pub LiveHint);

/// An inventory that is being read.
pub(super) struct Draft<'a> {
    pub inventory: Inventory,
    /// What the user said it lists.
    pub given: Option<Kind>,
    pub namespace: Option<&'a str>,
}

impl Draft<'_> {
    /// Adds an entry of the kind that it [`Self::lists`]. A mangled name is refused, since the real
    /// one would look dead.
    pub fn add(
        &mut self,
        namespace: Option<&str>,
        name: &str,
        uid: &str,
        sighting: Sighting,
    ) -> Result<(), Refusal> {
        let (namespace, name) = (namespace.map(str::trim), name.trim());
        match self.inventory.kind() {
            Kind::Pods if !namespace.into_iter().chain([name]).all(is_kubernetes_name) => {
                Err(Refusal("that is no pod's namespace and name".into(), LiveHint::WritePodNames))
            }
            Kind::Allocs if names::uuid(name.as_bytes()).is_none() => {
                Err(Refusal("that is no whole allocation ID".into(), LiveHint::GiveWholeAllocationIds))
            }
            _ if name.is_empty() || name.contains(char::is_control) => {
                Err(Refusal("a name is empty, or has control characters".into(), LiveHint::GiveAsFetched))
            }
            _ => {
                self.inventory.add(namespace, name, uid.trim(), sighting);
                Ok(())
            }
        }
    }

    /// Notes what the content turned out to list.
    pub fn lists(&mut self, kind: Kind) -> Result<(), Refusal> {
        match self.inventory.kind.replace(kind).or(self.given) {
            Some(other) if other != kind => Err(Refusal(
                format!("it lists {kind}, where {other} were expected"),
                LiveHint::GiveEachKindApart,
            )),
            _ if self.inventory.len() >= MAX_ENTRIES => {
                Err(Refusal("it has over 5,000,000 entries".into(), LiveHint::ListOnlyRunning))
            }
            _ => Ok(()),
        }
    }
}

pub(super) fn is_kubernetes_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}
