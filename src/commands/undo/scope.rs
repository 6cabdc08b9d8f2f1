//! Which of the things that were lost come back.

use super::{kind::UndoKind, report::NotRevived};
use crate::{
    commands::{decode, decode::RecordFilter},
    product::consul::{entry::Entry, meaning::INTENTIONS_KIND, tables::RecordType, views::row::Row},
};

/// The kinds of config entry that say who may reach a service.
const KINDS_OF_ACCESS: [&[u8]; 2] = [INTENTIONS_KIND, b"exported-services"];

pub(crate) struct UndoRequest {
    pub filter: RecordFilter,
    /// What was overwritten gets its old value back.
    pub reverts: bool,
    /// What grants access comes back, even if the filter does not name its type.
    pub revives_access: bool,
    pub is_for_snapshot: bool,
    pub allows_other_cluster: bool,
}

/// Whether putting it back could let somebody in. A prepared query may hold a token.
fn grants_access(entry: &Entry<'_>) -> bool {
    match (UndoKind::of(entry), entry.row) {
        (_, Row::ConfigEntry(config)) => KINDS_OF_ACCESS.contains(&config.kind),
        (Some(UndoKind::Key | UndoKind::Node | UndoKind::Instance | UndoKind::Check) | None, _) => false,
        (Some(_), _) => true,
    }
}

impl UndoRequest {
    /// Naming config entries does not ask for the intentions among them.
    fn names_type_of(&self, entry: &Entry<'_>) -> bool {
        let own = entry.record.type_byte();
        let is_its_type =
            |kind: &decode::TypeChoice| matches!(kind, decode::TypeChoice::Type(byte) if *byte == own);
        entry.record_type() != RecordType::CONFIG_ENTRY && self.filter.kinds.iter().any(is_its_type)
    }

    /// Why a row that could come back stays as it is.
    pub(super) fn not_asked_for(&self, entry: &Entry<'_>, was_overwritten: bool) -> Option<NotRevived> {
        if grants_access(entry) && !self.revives_access && !self.names_type_of(entry) {
            return Some(NotRevived::Access);
        }
        (was_overwritten && !self.reverts).then_some(NotRevived::Overwritten)
    }
}
