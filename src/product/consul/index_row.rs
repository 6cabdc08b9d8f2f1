//! The keys of index rows.
//!
//! A key is a name such as `services` or `service.web`. From 1.13 the catalog's rows have `peer.~:`
//! or `peer.<name>:` before it, and Enterprise adds `partition.<name>:` and `namespace.<name>:`.

use bstr::ByteSlice;

use crate::base::names::{Scope, same_name, unless_default};

/// A key taken apart. A part that it lacks is `None`: the row then covers all of that kind.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct IndexKey<'a> {
    pub partition: Option<&'a [u8]>,
    pub peer: Option<&'a [u8]>,
    pub namespace: Option<&'a [u8]>,
    pub name: Vec<u8>,
}

/// In these rows the scope comes after the table's name.
pub(crate) const KIND_SERVICE_NAMES: &[u8] = b"kind_service_names.";

impl<'a> IndexKey<'a> {
    pub fn parse(key: &'a [u8]) -> Self {
        let table = if key.starts_with(KIND_SERVICE_NAMES) { KIND_SERVICE_NAMES } else { b"" };
        let mut rest = &key[table.len()..];
        let mut take = |label: &[u8]| {
            let (part, tail) = rest.strip_prefix(label)?.split_once_str(":")?;
            rest = tail;
            Some(part)
        };
        let partition = take(b"partition.").map(unless_default);
        let peer = take(b"peer.").map(|peer| if peer == b"~" { &[][..] } else { peer });
        let namespace = take(b"namespace.").map(unless_default);
        Self { partition, peer, namespace, name: [table, rest].concat() }
    }

    pub fn covers(&self, scope: Scope<'_>) -> bool {
        let parts =
            [(self.partition, scope.partition), (self.peer, scope.peer), (self.namespace, scope.namespace)];
        parts.into_iter().all(|(own, other)| own.is_none_or(|own| same_name(own, other)))
    }

    /// The key as it is stored. Not for the rows of [`KIND_SERVICE_NAMES`].
    pub fn join(&self) -> Vec<u8> {
        let parts = [
            ("partition", self.partition, "default"),
            ("peer", self.peer, "~"),
            ("namespace", self.namespace, "default"),
        ];
        let mut key = Vec::new();
        for (label, part, if_empty) in parts {
            let Some(part) = part else { continue };
            key.extend_from_slice(label.as_bytes());
            key.push(b'.');
            key.extend_from_slice(if part.is_empty() { if_empty.as_bytes() } else { part });
            key.push(b':');
        }
        [key, self.name.clone()].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_of_every_era_come_apart_and_together() {
        for key in [
            "service.web",
            "peer.~:service.a:b",
            "peer.east:nodes",
            "partition.default:peer.~:namespace.team:checks",
        ] {
            assert_eq!(IndexKey::parse(key.as_bytes()).join(), key.as_bytes());
        }
        let key = IndexKey::parse(b"kind_service_names.partition.default:namespace.team:typical");
        assert_eq!(key.name, b"kind_service_names.typical");
        assert!(key.covers(Scope { namespace: b"Team", ..Scope::default() }));
        assert!(!key.covers(Scope::default()));
    }
}
