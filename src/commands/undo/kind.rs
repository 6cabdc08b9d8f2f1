//! The kinds of thing that can be put back.

use serde::{Deserialize, Serialize};

use crate::product::consul::{
    entry::Entry,
    tables::RecordType,
    views::{register::CatalogPart, row::Row},
};

/// The kinds of thing that an undo knows. They are put back in this order, so that each finds what it refers
/// to. Keys come first, because an application whose token works again would take missing keys for empty
/// settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum UndoKind {
    Key,
    Policy,
    Role,
    AuthMethod,
    BindingRule,
    Token,
    ConfigEntry,
    Intention,
    Node,
    Instance,
    Check,
    Query,
}

impl UndoKind {
    pub fn of(entry: &Entry<'_>) -> Option<Self> {
        if let Row::Register(register) = entry.row {
            return Some(match register.part() {
                CatalogPart::Node => Self::Node,
                CatalogPart::Service | CatalogPart::Sidecar => Self::Instance,
                CatalogPart::Check => Self::Check,
            });
        }
        Self::of_type(entry.record_type())
    }

    /// The kind that a type of record holds. It is `None` for the catalog too, whose one type has three
    /// kinds.
    pub fn of_type(record_type: RecordType) -> Option<Self> {
        Some(match record_type {
            RecordType::KV => Self::Key,
            RecordType::POLICY => Self::Policy,
            RecordType::ROLE => Self::Role,
            RecordType::AUTH_METHOD => Self::AuthMethod,
            RecordType::BINDING_RULE => Self::BindingRule,
            RecordType::TOKEN => Self::Token,
            RecordType::CONFIG_ENTRY => Self::ConfigEntry,
            RecordType::INTENTION => Self::Intention,
            RecordType::QUERY => Self::Query,
            _ => return None,
        })
    }

    pub fn record_type(self) -> RecordType {
        match self {
            Self::Key => RecordType::KV,
            Self::Policy => RecordType::POLICY,
            Self::Role => RecordType::ROLE,
            Self::AuthMethod => RecordType::AUTH_METHOD,
            Self::BindingRule => RecordType::BINDING_RULE,
            Self::Token => RecordType::TOKEN,
            Self::ConfigEntry => RecordType::CONFIG_ENTRY,
            Self::Intention => RecordType::INTENTION,
            Self::Node | Self::Instance | Self::Check => RecordType::REGISTER,
            Self::Query => RecordType::QUERY,
        }
    }

    pub fn is_in_catalog(self) -> bool {
        self.record_type() == RecordType::REGISTER
    }

    /// The field in which a token or a role links to things of this kind.
    pub fn link_field(self) -> Option<&'static str> {
        match self {
            Self::Policy => Some("Policies"),
            Self::Role => Some("Roles"),
            _ => None,
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Key => "key",
            Self::Policy => "policy",
            Self::Role => "role",
            Self::AuthMethod => "auth method",
            Self::BindingRule => "binding rule",
            Self::Token => "token",
            Self::ConfigEntry => "config entry",
            Self::Intention => "intention",
            Self::Node => "node",
            Self::Instance => "instance",
            Self::Check => "check",
            Self::Query => "prepared query",
        }
    }
}
