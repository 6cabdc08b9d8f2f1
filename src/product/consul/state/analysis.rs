//! Work that shares the pass which fills a [`State`]. A tuple of analyses is one too.

use super::{State, catalog::Member};
use crate::{
    base::name_table::ScopeId,
    memory::load::Load,
    product::consul::entry::{Entry, FieldCheck},
};

/// How much of the catalog is kept. Each level has all that those before it have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CatalogDetail {
    #[default]
    Nothing,
    /// The outline of the current node only. Memory stays flat, and two nodes that clash go unnoticed.
    OneNode,
    /// Nodes and services by name, and each instance with its health but without its ID.
    Outline,
    /// The instances' IDs and kinds, what each sidecar serves, and each check without its ID.
    Checks,
    /// Which record is which, as an edit needs it.
    Records,
    /// The checks' IDs, which are a third of a catalog's memory. Only with them is a check found by name.
    CheckIds,
}

/// The parts of a [`State`] that are filled. Its origin and settings always are.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Parts {
    /// Every field of every record is checked against its type.
    pub every_field: bool,
    pub footprint: bool,
    pub catalog: CatalogDetail,
    pub sessions: bool,
    pub locks: bool,
    pub acls: bool,
    /// Index rows, tombstones, virtual IPs and all else that an operation must keep right.
    pub bookkeeping: bool,
}

impl Parts {
    pub fn field_check(self) -> FieldCheck {
        if self.every_field { FieldCheck::Every } else { FieldCheck::Viewed }
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            every_field: self.every_field || other.every_field,
            footprint: self.footprint || other.footprint,
            catalog: self.catalog.max(other.catalog),
            sessions: self.sessions || other.sessions,
            locks: self.locks || other.locks,
            acls: self.acls || other.acls,
            bookkeeping: self.bookkeeping || other.bookkeeping,
        }
    }
}

/// A record that the state has just taken.
pub(crate) struct Seen<'s, 'a> {
    pub entry: &'s Entry<'a>,
    /// What a Register record is in the catalog.
    pub member: Option<Member>,
    /// The scope of a record outside the catalog.
    pub scope: ScopeId,
    /// The record's load, which is empty unless the footprint is filled.
    pub load: &'s Load,
}

/// Records are decoded on any thread, and an analysis is shown them in file order.
pub(crate) trait Analysis: Send {
    fn parts(&self) -> Parts;

    /// Some hundred records before the state has taken them, for work that is faster in bulk.
    fn visit_batch(&mut self, _entries: &[Entry<'_>]) {}

    /// The state has this record and all before it.
    fn visit(&mut self, _seen: &Seen<'_, '_>, _state: &State) {}
}

/// An analysis that does nothing, for a caller that wants nothing but those parts of the state.
impl Analysis for Parts {
    fn parts(&self) -> Parts {
        *self
    }
}

impl<A: Analysis> Analysis for &mut A {
    fn parts(&self) -> Parts {
        A::parts(self)
    }

    fn visit_batch(&mut self, entries: &[Entry<'_>]) {
        A::visit_batch(self, entries);
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, state: &State) {
        A::visit(self, seen, state);
    }
}

impl<A: Analysis> Analysis for Option<A> {
    fn parts(&self) -> Parts {
        self.as_ref().map(A::parts).unwrap_or_default()
    }

    fn visit_batch(&mut self, entries: &[Entry<'_>]) {
        if let Some(analysis) = self {
            analysis.visit_batch(entries);
        }
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, state: &State) {
        if let Some(analysis) = self {
            analysis.visit(seen, state);
        }
    }
}

macro_rules! analysis_for_tuple {
    ($($member:ident $place:tt),+) => {
        impl<$($member: Analysis),+> Analysis for ($($member,)+) {
            fn parts(&self) -> Parts {
                Parts::default()$(.and(self.$place.parts()))+
            }

            fn visit_batch(&mut self, entries: &[Entry<'_>]) {
                $(self.$place.visit_batch(entries);)+
            }

            fn visit(&mut self, seen: &Seen<'_, '_>, state: &State) {
                $(self.$place.visit(seen, state);)+
            }
        }
    };
}

analysis_for_tuple!(A 0, B 1);
analysis_for_tuple!(A 0, B 1, C 2);
analysis_for_tuple!(A 0, B 1, C 2, D 3);
analysis_for_tuple!(A 0, B 1, C 2, D 3, E 4);
