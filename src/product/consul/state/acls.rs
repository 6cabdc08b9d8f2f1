//! The policies, roles and auth methods, and the tokens, roles and binding rules that name them.

use crate::{
    base::{
        name_table::{Id, NameTable},
        names::uuid,
    },
    product::consul::{entry::Entry, tables::RecordType, views::on_demand::Identified},
};

/// The IDs of `global-management` and `builtin/global-read-only`, which a leader adds if they are missing.
const BUILT_IN_POLICIES: [u128; 2] = [1, 2];

#[derive(Default)]
struct LinkTarget {
    exists: bool,
}

struct Link {
    holder: u32,
    holder_type: RecordType,
    target: Id<LinkTarget>,
}

/// A record's mention of something that the state lacks.
pub(crate) struct BrokenLink<'a> {
    /// The ordinal of the record.
    pub holder: u64,
    pub holder_type: RecordType,
    pub target_type: RecordType,
    /// A policy's or role's ID, or an auth method's name.
    pub target: &'a [u8],
}

#[derive(Default)]
pub(crate) struct Acls {
    targets: NameTable<RecordType, LinkTarget>,
    /// Tokens come before what they name, so each link is kept until the end.
    links: Vec<Link>,
}

impl Acls {
    pub(super) fn visit(&mut self, entry: &Entry<'_>) {
        let record_type = entry.record_type();
        if matches!(record_type, RecordType::TOKEN | RecordType::ROLE | RecordType::BINDING_RULE) {
            self.add_links(entry);
        }
        if matches!(record_type, RecordType::POLICY | RecordType::ROLE | RecordType::AUTH_METHOD) {
            let row: Identified<'_> = entry.record.deserialize().unwrap_or_default();
            let name = if record_type == RecordType::AUTH_METHOD { row.name.0 } else { row.id.0 };
            let id = self.targets.entry(record_type, name);
            self.targets[id].exists = true;
        }
    }

    fn add_links(&mut self, entry: &Entry<'_>) {
        let holder_type = entry.record_type();
        let Some(descriptor) = holder_type.descriptor() else { return };
        descriptor.visit_references(entry.record.body(), |reference, name| {
            let target = self.targets.entry(reference.target, name);
            self.links.push(Link { holder: entry.record.ordinal() as u32, holder_type, target });
        });
    }

    fn is_missing(&self, id: Id<LinkTarget>) -> bool {
        let is_built_in = || {
            self.targets.within(id) == RecordType::POLICY
                && uuid(self.targets.name(id)).is_some_and(|id| BUILT_IN_POLICIES.contains(&id))
        };
        !self.targets[id].exists && !is_built_in()
    }

    pub fn auth_methods(&self) -> impl Iterator<Item = &[u8]> {
        let is_method = |id: Id<LinkTarget>| self.targets.within(id) == RecordType::AUTH_METHOD;
        let methods = self.targets.iter().filter(move |(id, target)| target.exists && is_method(*id));
        methods.map(|(id, _)| self.targets.name(id))
    }

    /// The links to nothing, in file order.
    pub fn broken_links(&self) -> impl Iterator<Item = BrokenLink<'_>> {
        self.links.iter().filter(|link| self.is_missing(link.target)).map(|link| BrokenLink {
            holder: link.holder.into(),
            holder_type: link.holder_type,
            target_type: self.targets.within(link.target),
            target: self.targets.name(link.target),
        })
    }
}
