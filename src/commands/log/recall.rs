//! What earlier entries and the snapshots tell of the things that an entry touches.
//!
//! A survey of the log first notes what it will need, so that only that much of a snapshot is kept.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use crate::{
    base::text::Text,
    product::{
        any::AnyProduct,
        touch::{Touch, TouchKind, Touches, instance_identity},
    },
};

/// The keys and instances that exist, by their identity, each with its service's name.
pub(super) type TreeContents = BTreeMap<Vec<u8>, Text>;

/// What a request that has only an ID leaves out.
#[derive(Clone)]
struct KnownNames {
    name: Text,
    node: Text,
    service: Text,
    login: Vec<u8>,
    is_of_pod: bool,
}

#[derive(Clone)]
pub(super) struct Recall {
    product: Option<AnyProduct>,
    /// The known names, by identity, for the things that some entry does not name in full.
    names: HashMap<Vec<u8>, Option<KnownNames>>,
    /// The identities of the recursive deletes and of the nodes that are deregistered, and their lengths.
    trees: HashSet<Vec<u8>>,
    tree_lengths: BTreeSet<usize>,
    /// What is in those trees at the entry that was completed last.
    contents: TreeContents,
    /// What is in them at each later snapshot's index.
    snapshots: BTreeMap<u64, TreeContents>,
}

fn lacks_names(touch: &Touch) -> bool {
    match touch.kind {
        TouchKind::Check => touch.removes(),
        TouchKind::Key | TouchKind::Prefix => false,
        _ => touch.name.0.is_empty() && !touch.id.0.is_empty(),
    }
}

fn instance_of(check: &Touch) -> Option<Vec<u8>> {
    let is_unnamed = !check.instance_id.is_empty() && check.service.0.is_empty();
    is_unnamed.then(|| instance_identity(check.scope(), &check.node.0, &check.instance_id))
}

impl Recall {
    pub fn new(product: Option<AnyProduct>) -> Self {
        Self {
            product,
            names: HashMap::default(),
            trees: HashSet::default(),
            tree_lengths: BTreeSet::new(),
            contents: TreeContents::new(),
            snapshots: BTreeMap::new(),
        }
    }

    fn is_tree(&self, touch: &Touch) -> bool {
        self.product == Some(AnyProduct::Consul)
            && touch.removes()
            && matches!(touch.kind, TouchKind::Prefix | TouchKind::Node)
    }

    /// The key under which a thing's names are kept. Only Consul's requests name a node by its name, and not
    /// by its ID.
    fn identity(&self, touch: &Touch) -> Vec<u8> {
        match touch.kind {
            TouchKind::Node if self.product != Some(AnyProduct::Consul) => {
                [b"node\0", &touch.id.0[..]].concat()
            }
            _ => touch.identity(),
        }
    }

    pub fn survey(&mut self, touch: &Touch) {
        if lacks_names(touch) {
            self.names.insert(self.identity(touch), None);
        }
        if let Some(instance) = instance_of(touch) {
            self.names.insert(instance, None);
        }
        if self.is_tree(touch) {
            let tree = touch.identity();
            self.tree_lengths.insert(tree.len());
            self.trees.insert(tree);
        }
    }

    pub fn needs_names(&self) -> bool {
        !self.names.is_empty()
    }

    pub fn has_trees(&self) -> bool {
        !self.trees.is_empty()
    }

    pub fn is_in_a_tree(&self, identity: &[u8]) -> bool {
        self.tree_lengths.range(..=identity.len()).any(|&length| self.trees.contains(&identity[..length]))
    }

    /// Keeps the names in a write or a snapshot's record, if some entry needs them.
    pub fn learn(&mut self, touch: &Touch) {
        if self.names.is_empty()
            || lacks_names(touch)
            || matches!(touch.kind, TouchKind::Key | TouchKind::Prefix)
        {
            return;
        }
        let identity = self.identity(touch);
        if let Some(names) = self.names.get_mut(&identity) {
            let Touch { name, node, service, login, is_of_pod, .. } = touch.clone();
            *names = Some(KnownNames { name, node, service, login, is_of_pod });
        }
    }

    pub fn add_snapshot(&mut self, index: u64, contents: TreeContents) {
        self.snapshots.insert(index, contents);
    }

    fn add_names(&self, touch: &mut Touch) {
        let known = |identity: &[u8]| self.names.get(identity).cloned().flatten();
        if let Some(instance) = instance_of(touch).and_then(|identity| known(&identity)) {
            touch.service = if instance.service.0.is_empty() { instance.name } else { instance.service };
        }
        if lacks_names(touch)
            && let Some(KnownNames { name, node, service, login, is_of_pod }) = known(&self.identity(touch))
        {
            (touch.name, touch.service, touch.login, touch.is_of_pod) = (name, service, login, is_of_pod);
            if touch.node.0.is_empty() {
                touch.node = node;
            }
        }
    }

    fn empty_tree(&mut self, touch: &mut Touch) {
        let tree = touch.identity();
        let inside = self.contents.range(tree.clone()..).map(|(identity, _)| identity);
        let inside: Vec<Vec<u8>> =
            inside.take_while(|identity| identity.starts_with(&tree)).cloned().collect();
        touch.takes_along = inside.len() as u64;
        let services = inside.iter().filter_map(|identity| self.contents.remove(identity));
        touch.services_along = services.filter(|service| !service.0.is_empty()).collect();
    }

    /// An attempt counts if it removes and not if it adds, so that a tree holds only what is known to exist.
    fn follow(&mut self, touch: &mut Touch, is_attempt: bool) {
        if self.is_tree(touch) {
            self.empty_tree(touch);
        } else if self.has_trees() && matches!(touch.kind, TouchKind::Key | TouchKind::Service) {
            let identity = touch.identity();
            if touch.removes() {
                self.contents.remove(&identity);
            } else if !is_attempt && self.is_in_a_tree(&identity) {
                let service =
                    if touch.kind == TouchKind::Service { touch.name.clone() } else { Text::default() };
                self.contents.insert(identity, service);
            }
        }
    }

    /// Fills in the touches of the entry at `index`. It must be given every entry, in order.
    pub fn complete(&mut self, effect: &mut Touches, index: u64) {
        while let Some(snapshot) = self.snapshots.first_entry().filter(|snapshot| *snapshot.key() < index) {
            self.contents = snapshot.remove();
        }
        for touch in &mut effect.touches {
            self.add_names(touch);
            self.learn(touch);
            self.follow(touch, effect.is_attempt);
        }
    }
}
