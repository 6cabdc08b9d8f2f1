//! The sessions, and the nodes and checks that they depend on.

use foldhash::HashMap;

use super::{
    CatalogDetail,
    catalog::{Catalog, Check, Node},
};
use crate::{
    base::{
        name_table::{Id, ScopeId},
        names::{Scope, unless_default, uuid},
    },
    product::consul::views::row,
};

pub(crate) struct Session {
    pub ordinal: u64,
    /// The session's ID, or `None` if it is no UUID.
    pub id: Option<u128>,
    pub name: Box<[u8]>,
    pub node: Id<Node>,
    pub scope: ScopeId,
    pub modify_index: u64,
    /// The session's locks are deleted with it. Otherwise they are released.
    pub deletes_locks: bool,
    pub has_ttl: bool,
    pub has_checks: bool,
}

/// A session's place in [`Sessions::all`].
pub(crate) type SessionPlace = usize;

#[derive(Default)]
pub(crate) struct Sessions {
    /// The sessions, in file order.
    pub all: Vec<Session>,
    /// Each check that ends a session when it goes or turns critical. From [`CatalogDetail::Records`] on.
    pub checks: Vec<(Id<Check>, SessionPlace)>,
}

impl Sessions {
    pub(super) fn add(
        &mut self,
        view: &row::SessionView<'_>,
        ordinal: u64,
        scope: ScopeId,
        catalog: &mut Catalog,
    ) {
        let node = catalog.node(view.scope, view.node);
        if catalog.keeps(CatalogDetail::Records) {
            for (namespace, check) in view.checks {
                let scope = catalog.scopes.id(Scope { namespace: unless_default(namespace), ..view.scope });
                self.checks.push((catalog.checks.entry((node, scope), check), self.all.len()));
            }
        }
        self.all.push(Session {
            ordinal,
            id: uuid(view.id),
            name: view.name.into(),
            node,
            scope,
            modify_index: view.modify_index,
            deletes_locks: view.deletes_locks,
            has_ttl: !matches!(view.ttl, b"" | b"0" | b"0s"),
            has_checks: !view.checks.is_empty(),
        });
    }

    /// The sessions by their IDs. Of two with one ID it has the later, as a restore does.
    pub fn by_id(&self) -> HashMap<u128, &Session> {
        self.all.iter().filter_map(|session| Some((session.id?, session))).collect()
    }
}
