//! Keys, and the sessions that hold them.

use serde_json::Value as Json;

use super::Context;
use crate::{
    base::names::{Scope, uuid},
    commands::show::{
        ShowKind,
        report::{KeyPage, LockHolder, SessionPage},
        texts::{sound_name, text_of},
    },
    product::consul::views::row::{Kv, SessionView},
    schema::secrets::masked_session,
};

impl Context<'_> {
    fn lock_holder(&self, kv: &Kv<'_>, fields: &Json) -> LockHolder {
        let session = uuid(kv.session).and_then(|id| self.sessions.get(&id));
        LockHolder {
            session: text_of(&fields["Session"]),
            name: session.map(|session| sound_name(&session.name).into()),
            node: session.map(|session| self.state.catalog.node_label(session.node)),
        }
    }

    pub(super) fn key(&self, kv: &Kv<'_>, fields: &Json, is_deleted: bool) -> KeyPage {
        KeyPage {
            is_deleted,
            value: text_of(&fields["Value"]),
            value_bytes: kv.value.len() as u64,
            flags: kv.flags,
            modify_index: kv.modify_index,
            lock: (!kv.session.is_empty()).then(|| self.lock_holder(kv, fields)),
            rules: self.rules_for(ShowKind::Key, kv.scope, kv.key),
        }
    }

    pub(super) fn session(&self, session: &SessionView<'_>, fields: &Json) -> SessionPage {
        let locks = uuid(session.id).and_then(|id| self.locks.get(&id)).into_iter().flatten();
        let masked_id = masked_session(session.id);
        let queries = self.directory.queries.iter().filter(|query| query.session.0 == masked_id.as_bytes());
        SessionPage {
            id: text_of(&fields["ID"]),
            node: text_of(&fields["Node"]),
            node_status: self.node_status(Scope { namespace: b"", ..session.scope }, session.node),
            ttl: text_of(&fields["TTL"]),
            deletes_locks: session.deletes_locks,
            checks: session.checks.iter().map(|(_, id)| sound_name(id).into()).collect(),
            locks: self.listed(locks.map(|lock| sound_name(&lock.masked_key()).into())),
            queries: self.listed(queries.map(|query| query.name.clone())),
        }
    }
}
