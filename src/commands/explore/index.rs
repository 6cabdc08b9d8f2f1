//! All that is kept of a snapshot, and the pass that fills it.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use bumpalo::Bump;
use foldhash::HashMap;

use super::{
    placement::Placement,
    store::{Frame, Store},
    task::Wanted,
    tree::{GroupOwner, GroupTree, TreeRow},
};
use crate::{
    base::{
        error::Result,
        name_table::{Id, ScopeId},
    },
    commands::show::{directory::Directory, texts::sound_name},
    format::scan::{
        batch::{Batch, Record},
        pass::{Pass, Scanned},
        pipeline::Mapper,
    },
    memory::model::{Model, ModelChoice},
    product::{
        any::{AnyProduct, Item},
        consul::{
            entry::{Entry, FieldCheck},
            state::{
                Analysis, Seen, State,
                catalog::{Instance, Member},
            },
        },
        traits::note_flaw,
    },
};

/// How many rows each list in a thing's view has.
pub(super) const ROWS_IN_VIEW: usize = 5;

/// What a row is called. It holds no secret.
#[derive(Default)]
pub(crate) struct Label<'a> {
    /// The kind of record, such as `check`. It is empty where the name says enough.
    pub kind: &'static str,
    pub name: &'a [u8],
    /// What tells it from others of that name.
    pub note: &'a [u8],
    pub scope: ScopeId,
    pub is_critical: bool,
}

pub(crate) struct Index {
    pub product: AnyProduct,
    /// The state and the directory are filled only for Consul.
    pub state: State,
    pub(super) directory: Directory,
    pub(super) placement: Placement,
    pub(super) store: Store,
    /// The finished pass, or `None` while the file is being read.
    pub scanned: Option<Scanned>,
    /// The memory model. It is `None` until then too, and for a product that has no memory model.
    pub model: Option<Model>,
}

#[derive(Clone)]
pub(crate) struct SharedIndex(Arc<RwLock<Index>>);

enum Views<'a> {
    Consul(Vec<Entry<'a>>),
    Other(Vec<Item<'a>>),
}

struct Packer(AnyProduct);

impl Mapper for Packer {
    type Part<'a> = (Views<'a>, Result<Option<Frame>>);

    fn map<'a>(&self, batch: &'a Batch, arena: &'a Bump) -> Self::Part<'a> {
        let views = match self.0 {
            AnyProduct::Consul => Views::Consul(FieldCheck::Viewed.map(batch, arena)),
            product => Views::Other(product.map(batch, arena)),
        };
        (views, Frame::pack(batch))
    }
}

impl SharedIndex {
    pub fn new(product: AnyProduct) -> Self {
        let (directory, placement) = (Directory::new(ROWS_IN_VIEW), Placement::new(product));
        let state = State::new(directory.parts().and(placement.parts()));
        let store = Store::default();
        let index = Index { product, state, directory, placement, store, scanned: None, model: None };
        Self(Arc::new(RwLock::new(index)))
    }

    /// While the file is being read, this holds the reading up.
    pub fn read(&self) -> RwLockReadGuard<'_, Index> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Index> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Reads the whole file. Between any two batches, others can see what has been read so far.
    pub(super) fn fill(&self, pass: Pass, choice: &ModelChoice, wanted: &Wanted) -> Result<()> {
        let packer = Packer(self.read().product);
        let scanned = pass.run(&packer, |_, (views, frame)| {
            wanted.check()?;
            if let Some(frame) = frame? {
                self.write().add(&views, frame);
            }
            Ok(())
        })?;
        self.write().finish(scanned, choice)
    }
}

impl Index {
    fn add(&mut self, views: &Views<'_>, frame: Frame) {
        self.placement.frame = self.store.frames.len() as u32;
        self.store.frames.push(frame);
        match views {
            Views::Consul(entries) => {
                self.state.add(entries, &mut (&mut self.directory, &mut self.placement))
            }
            Views::Other(items) => {
                for item in items {
                    self.placement.add_item(item);
                    note_flaw(&**item, &mut self.state.unreadable);
                }
            }
        }
    }

    fn finish(&mut self, mut scanned: Scanned, choice: &ModelChoice) -> Result<()> {
        scanned.integrity.faults.append(&mut self.state.unreadable);
        if self.product == AnyProduct::Consul {
            self.state.finish(&scanned);
            let model = choice.model(&self.state.origin)?;
            let mut shared = HashMap::default();
            for downstream in self.state.footprint.downstreams() {
                if let Some(service) = self.state.catalog.service(downstream.scope, downstream.name) {
                    shared.insert(GroupOwner::Service(service), model.peak(&downstream.load));
                }
            }
            self.placement.tree.weigh(&model, |owner| shared.get(&owner).copied().unwrap_or(0));
            self.model = Some(model);
        }
        self.scanned = Some(scanned);
        Ok(())
    }

    pub fn tree(&self) -> &GroupTree {
        &self.placement.tree
    }

    /// What a Register record is in the catalog.
    pub(super) fn member(&self, ordinal: u32) -> Option<Member> {
        self.state.catalog.records.member(ordinal.into())
    }

    /// Shows a record of Consul's to `look` as the pass would have.
    pub(super) fn see_again<T>(&self, record: Record<'_>, look: impl FnOnce(&Seen<'_, '_>) -> T) -> T {
        let (ordinal, arena) = (record.ordinal() as u32, Bump::new());
        let entry = Entry::read(record, FieldCheck::Viewed, &arena);
        let (member, load) = (self.member(ordinal), self.tree().load_of(ordinal));
        look(&Seen { entry: &entry, member, scope: ScopeId::default(), load: &load })
    }

    fn instance_label(&self, kind: &'static str, id: Id<Instance>) -> Label<'_> {
        let catalog = &self.state.catalog;
        let (node, scope) = catalog.instances.within(id);
        let (name, note) = (catalog.instances.name(id), catalog.nodes.name(node));
        Label { kind, name, note, scope, is_critical: catalog.health(id).is_critical() }
    }

    fn member_label(&self, member: Member) -> Label<'_> {
        let catalog = &self.state.catalog;
        match member {
            Member::Node(id) | Member::UnkeptNodeCheck(id) => Label {
                kind: "node",
                name: catalog.nodes.name(id),
                note: b"",
                scope: catalog.nodes.within(id),
                is_critical: catalog.failed_since(id).is_some(),
            },
            Member::Instance(id) if catalog.instances[id].is_sidecar => self.instance_label("sidecar", id),
            Member::Instance(id) | Member::UnkeptInstanceCheck(id) => self.instance_label("instance", id),
            Member::Check(id) => Label {
                kind: "check",
                name: catalog.checks.name(id),
                note: catalog.nodes.name(catalog.checks.within(id).0),
                scope: catalog.checks.within(id).1,
                is_critical: catalog.checks[id].status.is_some_and(|status| status.is_critical),
            },
        }
    }

    pub fn label(&self, row: TreeRow) -> Label<'_> {
        let services = &self.state.catalog.services;
        let label = match row {
            TreeRow::Group(id) => match self.tree().group(id).owner {
                GroupOwner::Service(id) => {
                    Label { name: services.name(id), scope: services.within(id), ..Label::default() }
                }
                GroupOwner::Instance(id) => self.instance_label("", id),
                GroupOwner::Node(id) => Label { kind: "", ..self.member_label(Member::Node(id)) },
                _ => Label { name: &self.tree().group(id).name, ..Label::default() },
            },
            TreeRow::Record(ordinal) => match self.member(ordinal) {
                Some(member) => self.member_label(member),
                None => {
                    let (name, note) = self.tree().texts_of(ordinal);
                    Label { name, note, ..Label::default() }
                }
            },
        };
        Label { name: sound_name(label.name), note: sound_name(label.note), ..label }
    }
}
