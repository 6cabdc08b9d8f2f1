//! An inventory while it is read, and why one is refused.

use super::{Inventory, Sighted, Sighting, ended_if};
use crate::{
    base::{hint::Hint, names},
    evidence::owner::InventoryKind,
};

/// The largest size of one pod, allocation, app or member in JSON.
pub(super) const MAX_ITEM: u64 = 64 << 20;

const MAX_ENTRIES: usize = 5_000_000;

/// Why an inventory can't be trusted, and what to do about it.
pub(super) struct Refusal {
    pub why: String,
    pub hint: Hint,
}

impl Refusal {
    pub fn new(why: impl Into<String>, hint: Hint) -> Self {
        Self { why: why.into(), hint }
    }

    pub fn other_kind(kind: &str) -> Self {
        let why = match kind {
            "node" | "service" => format!("it lists Kubernetes' {kind}s, and no pods"),
            _ => format!("it lists Kubernetes' objects of the kind {kind}, and no pods"),
        };
        Self::new(why, Hint::ListPods)
    }

    pub fn one_page() -> Self {
        Self::new("it is one page of several", Hint::FetchAllPages)
    }
}

/// An inventory that is being read.
pub(super) struct InventoryDraft<'a> {
    pub inventory: Inventory,
    /// What the user said it lists.
    pub given: Option<InventoryKind>,
    /// The namespace of the pods for which it shows none.
    pub namespace: Option<&'a str>,
    /// The first kind of Kubernetes object in it that is no pod.
    other_kind: Option<String>,
}

/// This check allows what a pod, a namespace or a container may be called, in either case.
fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}

/// A mangled name is refused, since the real one would look dead.
fn check_name(kind: InventoryKind, entry: &Sighted<'_>) -> Result<(), Refusal> {
    let name = entry.name;
    match kind {
        InventoryKind::Pods if !is_plain_name(name) || !entry.namespace.is_some_and(is_plain_name) => {
            Err(Refusal::new("that is no pod's namespace and name", Hint::WritePodNames))
        }
        InventoryKind::Allocs if names::uuid(name.as_bytes()).is_none() => {
            Err(Refusal::new("that is no whole allocation ID", Hint::GiveWholeAllocationIds))
        }
        InventoryKind::Containers if !is_plain_name(name) => {
            Err(Refusal::new("that is no container's name", Hint::GiveAsFetched))
        }
        _ if name.is_empty() || name.contains(char::is_control) => {
            Err(Refusal::new("a name is empty, or has control characters", Hint::GiveAsFetched))
        }
        _ => Ok(()),
    }
}

impl<'a> InventoryDraft<'a> {
    pub fn new(given: Option<InventoryKind>, namespace: Option<&'a str>) -> Self {
        Self { inventory: Inventory::default(), given, namespace, other_kind: None }
    }

    /// Notes a Kubernetes object that is no pod.
    pub fn pass_over(&mut self, kind: &str) {
        self.other_kind.get_or_insert_with(|| kind.to_lowercase());
    }

    /// Refuses a list that has nothing to judge by.
    pub fn finish(self) -> Result<Inventory, Refusal> {
        if self.inventory.len() > 0 || !self.inventory.apps.is_empty() {
            return Ok(self.inventory);
        }
        Err(match self.other_kind {
            Some(kind) => Refusal::other_kind(&kind),
            None => Refusal::new("it is empty, which would make everything look dead", Hint::CheckItsCommand),
        })
    }

    /// Notes what the content turned out to list.
    pub fn lists(&mut self, kind: InventoryKind) -> Result<(), Refusal> {
        let expected = self.inventory.kind.replace(kind).or(self.given);
        if let Some(other) = expected.filter(|other| *other != kind) {
            let why = format!("it lists {kind}, where {other} were expected");
            return Err(Refusal::new(why, Hint::GiveEachKindApart));
        }
        if self.inventory.len() >= MAX_ENTRIES {
            return Err(Refusal::new("it has over 5,000,000 entries", Hint::ListOnlyRunning));
        }
        Ok(())
    }

    pub fn add(&mut self, kind: InventoryKind, entry: Sighted<'_>) -> Result<(), Refusal> {
        self.lists(kind)?;
        let entry = Sighted {
            namespace: entry.namespace.map(str::trim),
            name: entry.name.trim(),
            uid: entry.uid.trim(),
            host: entry.host.trim(),
            ..entry
        };
        check_name(kind, &entry)?;
        self.inventory.add(&entry);
        Ok(())
    }

    pub fn add_pod(&mut self, entry: Sighted<'_>) -> Result<(), Refusal> {
        self.lists(InventoryKind::Pods)?;
        let Some(namespace) = entry.namespace.or(self.namespace) else {
            return Err(Refusal::new("a pod has no namespace, so it can't be matched", Hint::NameNamespace));
        };
        self.add(InventoryKind::Pods, Sighted { namespace: Some(namespace), ..entry })
    }

    /// Docker's API starts a name with a slash. One with a slash inside it is another container's link.
    pub fn add_container<'n>(
        &mut self,
        names: impl Iterator<Item = &'n str>,
        has_ended: bool,
    ) -> Result<(), Refusal> {
        let mut names = names.map(|name| name.trim().trim_start_matches('/'));
        let name = names.find(|name| !name.contains('/')).unwrap_or_default();
        self.add(InventoryKind::Containers, Sighted::named(name, ended_if(has_ended, None)))
    }

    /// One name of a plain list.
    pub fn add_name(&mut self, name: &str) -> Result<(), Refusal> {
        // `kubectl get -o name` puts the kind first. With KIND=pods, that may be a namespace instead.
        let kind = match (self.given, name.split_once('/')) {
            (Some(kind), _) => kind,
            (None, Some(("pod", _))) => InventoryKind::Pods,
            (None, Some((kind, _))) if matches!(kind, "node" | "service") || kind.ends_with(".apps") => {
                self.pass_over(kind);
                return Ok(());
            }
            (None, _) => {
                let why = "it is no known table or JSON, and nothing says what kind of list it is";
                return Err(Refusal::new(why, Hint::NameKind));
            }
        };
        if kind == InventoryKind::Pods {
            let (namespace, name) = match name.split_once('/') {
                Some(("pod" | "pods", name)) => (None, name),
                Some((namespace, name)) => (Some(namespace), name),
                None => (None, name),
            };
            return self.add_pod(Sighted { namespace, ..Sighted::named(name, Sighting::Alive) });
        }
        let is_stray = |c: char| !(c.is_alphanumeric() || c.is_ascii_graphic()) || ",;\"".contains(c);
        if name.contains(is_stray) {
            return Err(Refusal::new("that is not one name", Hint::WriteNamesInUtf8));
        }
        self.add(kind, Sighted::named(name, Sighting::Alive))
    }
}
