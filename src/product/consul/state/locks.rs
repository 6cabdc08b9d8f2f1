//! The keys that sessions hold. A state keeps no other key, since there may be millions.

use crate::{
    base::{error::Location, name_table::ScopeId, names::uuid},
    format::scan::batch::Record,
    product::consul::views::row::Kv,
    schema::secrets::masked_key,
};

pub(crate) struct Lock {
    pub ordinal: u64,
    pub offset: u64,
    /// The locked key, which may hold the session's ID, which is a secret.
    pub key: Box<[u8]>,
    pub scope: ScopeId,
    pub session: u128,
    /// The session's ID as the record spells it.
    spelling: [u8; 36],
}

impl Lock {
    /// The lock on a key, or `None` if no session holds the key.
    pub(super) fn of(kv: &Kv<'_>, record: Record<'_>, scope: ScopeId) -> Option<Self> {
        let session = uuid(kv.session)?;
        let spelling = kv.session.try_into().ok()?;
        Some(Self {
            ordinal: record.ordinal(),
            offset: record.offset(),
            key: kv.key.into(),
            scope,
            session,
            spelling,
        })
    }

    pub fn masked_key(&self) -> Vec<u8> {
        masked_key(&self.key, &self.spelling)
    }

    pub fn location(&self) -> Location {
        Location::record(self.ordinal, self.offset)
    }
}
