//! The view of an ACL token.

use jiff::Timestamp;

use crate::{
    base::names::{Scope, unless_default},
    format::wire::{
        WireResult,
        cursor::{Cursor, TextMap},
        go,
        places::{FieldPlace, Places, places},
    },
};

pub(crate) struct TokenView<'a> {
    pub accessor: &'a [u8],
    pub secret: &'a [u8],
    pub description: &'a [u8],
    pub auth_method: &'a [u8],
    pub is_local: bool,
    pub policies: LinkList<'a>,
    pub roles: LinkList<'a>,
    pub service_identities: LinkList<'a>,
    pub node_identities: LinkList<'a>,
    pub templated_policies: LinkList<'a>,
    pub expires: Option<Timestamp>,
    /// `expires` leaves such a time out.
    pub expires_before_1970: bool,
    pub created: Option<Timestamp>,
    pub scope: Scope<'a>,
    pub create_index: u64,
    pub modify_index: u64,
}

/// An encoded list of policies, roles or identities, read only when someone asks.
#[derive(Clone, Copy)]
pub(crate) struct LinkList<'a>(&'a [u8]);

impl<'a> LinkList<'a> {
    /// The encoded map of each entry.
    pub fn entries(self) -> impl Iterator<Item = TextMap<'a>> {
        let mut cursor = Cursor::new(self.0);
        (0..cursor.list().unwrap_or(0)).map_while(move |_| cursor.skip().ok().map(TextMap))
    }

    pub fn ids(self) -> impl Iterator<Item = &'a [u8]> {
        self.entries().map(|link| link.get("ID").unwrap_or_default())
    }
}

places! {
    TokenPlaces {
        accessor: FieldPlace = b"AccessorID",
        auth_method: FieldPlace = b"AuthMethod",
        create_index: FieldPlace = b"CreateIndex",
        created: FieldPlace = b"CreateTime",
        description: FieldPlace = b"Description",
        expires: FieldPlace = b"ExpirationTime",
        is_local: FieldPlace = b"Local",
        modify_index: FieldPlace = b"ModifyIndex",
        namespace: FieldPlace = b"Namespace",
        node_identities: FieldPlace = b"NodeIdentities",
        partition: FieldPlace = b"Partition",
        policies: FieldPlace = b"Policies",
        roles: FieldPlace = b"Roles",
        secret: FieldPlace = b"SecretID",
        service_identities: FieldPlace = b"ServiceIdentities",
        templated_policies: FieldPlace = b"TemplatedPolicies",
    }
}

impl<'a> TokenView<'a> {
    pub fn of_body(body: &'a [u8]) -> WireResult<Self> {
        Self::read(body, &TokenPlaces::find(&mut Cursor::new(body))?)
    }

    pub(super) fn read(body: &'a [u8], places: &TokenPlaces) -> WireResult<Self> {
        let expiry = places.expires.text(body)?;
        Ok(Self {
            accessor: places.accessor.text(body)?,
            secret: places.secret.text(body)?,
            description: places.description.text(body)?,
            auth_method: places.auth_method.text(body)?,
            is_local: places.is_local.cursor(body).bool()?,
            policies: LinkList(places.policies.encoded(body)),
            roles: LinkList(places.roles.encoded(body)),
            service_identities: LinkList(places.service_identities.encoded(body)),
            node_identities: LinkList(places.node_identities.encoded(body)),
            templated_policies: LinkList(places.templated_policies.encoded(body)),
            expires: go::time(expiry),
            expires_before_1970: go::is_set_before_1970(expiry),
            created: go::time(places.created.text(body)?),
            scope: Scope {
                partition: unless_default(places.partition.text(body)?),
                peer: b"",
                namespace: unless_default(places.namespace.text(body)?),
            },
            create_index: places.create_index.uint(body)?,
            modify_index: places.modify_index.uint(body)?,
        })
    }
}
