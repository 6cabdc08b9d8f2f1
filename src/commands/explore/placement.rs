//! Which group a record belongs in, and what it is called there.

use foldhash::{HashMap, quality::RandomState};

use super::tree::{GroupId, GroupOwner, GroupTree, ROOT};
use crate::{
    base::{key_prefix, name_pattern::shown_pattern, name_table::hash_name, names::Scope},
    commands::show::{
        ShowKind,
        mentions::{Mention, mentions},
        texts::sound_name,
    },
    evidence::owner::Owner,
    memory::load::Load,
    product::{
        any::{AnyProduct, Item},
        consul::{
            identity::Identity,
            ops,
            owners::push_token_source,
            registrars::login_pod,
            state::{
                Analysis, CatalogDetail, Parts, Seen, State,
                catalog::{Catalog, Member},
            },
            views::{
                row::{Kv, Row},
                token::TokenView,
            },
        },
    },
    schema::secrets::{masked_deleted_key, masked_flagged_key, masked_session},
};

/// Deeper folders are not told apart. Each holds its whole prefix, so this bounds their memory.
const MAX_FOLDER_DEPTH: usize = 12;

/// Consul's Register records are shown as two types.
const SERVICES: &[u8] = b"Register: services";
const NODES: &[u8] = b"Register: nodes";

/// Fills the tree.
pub(super) struct Placement {
    pub tree: GroupTree,
    product: AnyProduct,
    /// The group of each type, by type byte.
    types: [Option<GroupId>; 256],
    /// The place in the store of the frame that the next records are in.
    pub frame: u32,
    /// The frames that mention each service and node, by a hash of its name.
    mentioned_in: HashMap<u64, Vec<u32>>,
    hasher: RandomState,
    /// Whether a folder holds exactly the keys that start with its name.
    pub has_plain_folders: bool,
}

impl Analysis for Placement {
    fn parts(&self) -> Parts {
        Parts { footprint: true, catalog: CatalogDetail::CheckIds, ..ops::PARTS }
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, state: &State) {
        mentions(seen, &state.catalog, |Mention { kind, name, .. }| {
            let frames = self.mentioned_in.entry(hash_name(&self.hasher, kind, name)).or_default();
            if frames.last() != Some(&self.frame) {
                frames.push(self.frame);
            }
        });
        match seen.member {
            Some(member) => {
                // The catalog has its name already.
                let group = self.catalog_group(member, &state.catalog);
                self.tree.add_record(group, seen.load, b"", b"");
            }
            None => self.add_outside_catalog(seen),
        }
    }
}

impl Placement {
    pub fn new(product: AnyProduct) -> Self {
        Self {
            tree: GroupTree::new(),
            product,
            types: [None; 256],
            frame: 0,
            mentioned_in: HashMap::default(),
            hasher: RandomState::default(),
            has_plain_folders: true,
        }
    }

    pub fn frames_that_mention(&self, kind: ShowKind, name: &[u8]) -> &[u32] {
        self.mentioned_in.get(&hash_name(&self.hasher, kind, name)).map_or(&[], Vec::as_slice)
    }

    pub fn type_group(&self, type_byte: u8) -> Option<GroupId> {
        self.types[usize::from(type_byte)]
    }

    fn group_of_type(&mut self, type_byte: u8) -> GroupId {
        let add =
            || self.tree.group_in(ROOT, GroupOwner::Type, self.product.table(type_byte).name.as_bytes());
        *self.types[usize::from(type_byte)].get_or_insert_with(add)
    }

    fn catalog_group(&mut self, member: Member, catalog: &Catalog) -> GroupId {
        let (node, instance) = catalog.place_of(member);
        let service =
            instance.and_then(|id| catalog.instances[id].connects.or(catalog.instances[id].service));
        let Some((instance, service)) = instance.zip(service) else {
            let nodes = self.tree.group_in(ROOT, GroupOwner::Type, NODES);
            return self.tree.group_in(nodes, GroupOwner::Node(node), b"");
        };
        let services = self.tree.group_in(ROOT, GroupOwner::Type, SERVICES);
        let service = self.tree.group_in(services, GroupOwner::Service(service), b"");
        self.tree.group_in(
            service,
            GroupOwner::Instance(catalog.served_by(instance).unwrap_or(instance)),
            b"",
        )
    }

    /// A key that ends with a slash is in the folder of that name, as a prefix would match it.
    fn folder(&mut self, mut group: GroupId, key: &[u8]) -> GroupId {
        for depth in 1..=key_prefix::depth(key).min(MAX_FOLDER_DEPTH) {
            group = self.tree.group_in(group, GroupOwner::Folder, key_prefix::first_segments(key, depth));
        }
        group
    }

    fn add_key(&mut self, mut group: GroupId, kv: &Kv<'_>, shown: &[u8], load: &Load) {
        let shown = sound_name(shown);
        if kv.scope != Scope::default() {
            group = self.tree.group_in(group, GroupOwner::Named, sound_name(&kv.scope.label(b"keys").0));
        }
        self.has_plain_folders &=
            kv.scope == Scope::default() && key_prefix::parent(shown) == key_prefix::parent(kv.key);
        let folder = self.folder(group, shown);
        self.tree.add_record(folder, load, shown, b"");
    }

    fn add_token(&mut self, of_type: GroupId, token: &TokenView<'_>, load: &Load) {
        let description = sound_name(token.description);
        let mut source = Vec::new();
        push_token_source(&mut source, &TokenView { description, ..*token });
        let group = self.tree.group_in(of_type, GroupOwner::Named, sound_name(&source));
        let pod = login_pod(token).map(|pod| Owner::Pod(pod).label());
        let name = pod.as_ref().map_or(description, |pod| pod.0.as_slice());
        self.tree.add_record(group, load, name, sound_name(token.accessor));
    }

    fn add_outside_catalog(&mut self, seen: &Seen<'_, '_>) {
        let (entry, load) = (seen.entry, seen.load);
        let of_type = self.group_of_type(entry.record.type_byte());
        match entry.row {
            Row::Kv(kv) => self.add_key(of_type, kv, &masked_flagged_key(kv.key, kv.session, kv.flags), load),
            Row::Tombstone(kv) => self.add_key(of_type, kv, &masked_deleted_key(kv.key), load),
            Row::Token(token) => self.add_token(of_type, token, load),
            Row::Session(session) => {
                let name = sound_name(session.name);
                let group = self.tree.group_in(of_type, GroupOwner::Named, shown_pattern(name).as_bytes());
                let note =
                    [masked_session(session.id).as_bytes(), b" on ", sound_name(session.node)].concat();
                self.tree.add_record(group, load, name, &note);
            }
            Row::ConfigEntry(config) => {
                let group = self.tree.group_in(of_type, GroupOwner::Named, sound_name(config.kind));
                self.tree.add_record(group, load, sound_name(&config.scope.label(config.name).0), b"");
            }
            Row::Register(_) | Row::Coordinates(_) | Row::Index(_) | Row::Other => {
                self.tree.add_record(of_type, load, sound_name(&Identity::of(entry).label(entry).0), b"");
            }
        }
    }

    /// Places a record. This is for a record of a product that has no catalog.
    pub fn add_item(&mut self, item: &Item<'_>) {
        let (mut group, load) = (self.group_of_type(item.type_byte()), Load::sized(1, item.record().size()));
        if let Some(stored) = item.stored_key() {
            group = self.folder(group, stored.key);
        } else if let Some(job) = item.parent_job() {
            group = self.tree.group_in(group, GroupOwner::Job, sound_name(&job));
        }
        self.tree.add_record(group, &load, sound_name(&item.label().1.0), sound_name(item.status()));
    }
}
