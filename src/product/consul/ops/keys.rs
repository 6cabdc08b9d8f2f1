//! What becomes of locks when their session ends, and what a deleted key leaves behind.

use foldhash::HashMap;

use super::cascade::Cascade;
use crate::{
    base::{name_table::ScopeId, names::Scope},
    format::wire::encode::{Encode, Encoded, set_field},
    product::consul::{
        state::{bookkeeping::Tombstone, sessions::Session},
        tables::RecordType,
        views::row::encode_kv,
    },
};

/// Enterprise names a key's namespace and partition in its tombstone too.
fn encode_tombstone(key: &[u8], scope: Scope<'_>, index: u64) -> Encoded<Vec<u8>> {
    let Encoded(mut body) = encode_kv(key, b"", "", 0, index);
    for (field, name) in [("Namespace", scope.namespace), ("Partition", scope.partition)] {
        if !name.is_empty()
            && let Ok(scoped) = set_field(&body, &[field], &name.encoded())
        {
            body = scoped;
        }
    }
    Encoded(body)
}

impl Cascade<'_> {
    /// Deletes or releases the locks of the sessions that end, and deletes their queries.
    pub fn settle_what_sessions_held(&mut self) {
        let state = self.state;
        let mut ended = HashMap::<u128, &Session>::default();
        for (session, cause) in state.sessions.all.iter().zip(&self.effects.sessions) {
            if let (Some(id), Some(_)) = (session.id, cause) {
                ended.insert(id, session);
            }
        }
        for lock in &state.locks {
            let Some(session) = ended.get(&lock.session) else { continue };
            if self.patch.drops(lock.ordinal) {
                continue;
            }
            if session.deletes_locks {
                self.patch.drop_record(lock.ordinal);
                self.deleted_keys.insert((lock.scope, lock.key.clone()));
                self.effects.with_them.locks_deleted += 1;
            } else {
                self.patch.set(lock.ordinal, &["Session"], &"");
                self.patch.set(lock.ordinal, &["ModifyIndex"], &self.index);
                self.rows.touch(lock.scope, "kvs");
                self.effects.with_them.locks_released += 1;
            }
        }
        for query in &state.bookkeeping.queries {
            if ended.contains_key(&query.session) && !self.patch.drops(query.ordinal) {
                self.delete_record(query.ordinal, ScopeId::default(), RecordType::QUERY);
                self.effects.with_them.queries += 1;
            }
        }
    }

    /// A blocking query learns of a deletion by its tombstone. That replaces an older one of the same key.
    pub fn add_tombstones(&mut self) {
        let bookkeeping = &self.state.bookkeeping;
        let mut existing: Vec<&Tombstone> = bookkeeping.tombstones.iter().collect();
        existing.sort_by_key(|tombstone| (tombstone.scope, &tombstone.key));
        for (scope, key) in std::mem::take(&mut self.deleted_keys) {
            let next =
                existing.get(existing.partition_point(|other| (other.scope, &other.key) < (scope, &key)));
            if let Some(same) = next.filter(|other| other.scope == scope && other.key == key) {
                self.patch.drop_record(same.ordinal);
            }
            let before = next.map_or_else(|| bookkeeping.end_of(RecordType::TOMBSTONE), |next| next.ordinal);
            let body = encode_tombstone(&key, self.state.catalog.scopes.get(scope), self.index);
            self.patch.insert_before(before, RecordType::TOMBSTONE.into(), &body);
            self.rows.touch(scope, "kvs");
            self.rows.touch(scope, "tombstones");
        }
    }
}
