//! Access control: tokens, what they link to, and the legacy ACL system.

use super::{
    Body, Descriptor, Form, Key, RecordType, Reference, ReferenceForm, Required, RowIdentity, Support,
    feature::Feature,
    shape::{
        CREATED, Field, MODIFIED, SECRET,
        Shape::{self, *},
        TEXTS,
    },
};
use crate::consul::versions;

impl RecordType {
    pub(crate) const LEGACY_ACL: Self = Self(4);
    pub(crate) const ACL_BOOTSTRAP: Self = Self(11);
    /// An ACL token.
    pub const TOKEN: Self = Self(17);
    pub(crate) const POLICY: Self = Self(19);
    pub(crate) const ROLE: Self = Self(23);
    pub(crate) const BINDING_RULE: Self = Self(25);
    pub(crate) const AUTH_METHOD: Self = Self(27);
}

pub(super) const DESCRIPTORS: &[Descriptor] = &[
    Descriptor {
        record_type: RecordType::LEGACY_ACL,
        name: "ACL",
        support: Support::Versions(versions::RESTORES_LEGACY_ACLS),
        order: Some(60),
        body: Body::Msgpack { shape: LEGACY_ACL, first_field: "CreateIndex" },
        identity: RowIdentity::Keyed { kind: "legacy-acl", key: Key::SecretId },
        index_row: None,
        counted_as: Feature::Tokens,
        loss: "dropped; the token stops working",
        required: &[Required { field: "ID", form: Form::Text }],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::ACL_BOOTSTRAP,
        name: "ACLBootstrap",
        support: Support::Versions(versions::RESTORES_ACL_BOOTSTRAP),
        order: Some(70),
        body: Body::Msgpack { shape: ACL_BOOTSTRAP, first_field: "AllowBootstrap" },
        identity: RowIdentity::Keyed { kind: "acl-bootstrap", key: Key::Singleton },
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped",
        required: &[],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::TOKEN,
        name: "ACLToken",
        support: Support::Versions(versions::RESTORES_TOKEN),
        order: Some(80),
        body: Body::Msgpack { shape: TOKEN, first_field: "AccessorID" },
        identity: RowIdentity::FromView,
        index_row: Some("acl-tokens"),
        counted_as: Feature::Tokens,
        loss: "dropped",
        required: &[],
        references: &[
            Reference { field: "Policies", target: RecordType::POLICY, form: ReferenceForm::Links },
            Reference { field: "Roles", target: RecordType::ROLE, form: ReferenceForm::Links },
            Reference { field: "AuthMethod", target: RecordType::AUTH_METHOD, form: ReferenceForm::Name },
        ],
    },
    Descriptor {
        record_type: RecordType::POLICY,
        name: "ACLPolicy",
        support: Support::Versions(versions::RESTORES_POLICY),
        order: Some(90),
        body: Body::Msgpack { shape: POLICY, first_field: "CreateIndex" },
        identity: RowIdentity::Keyed { kind: "policy", key: Key::Id },
        index_row: Some("acl-policies"),
        counted_as: Feature::AclRules,
        loss: "dropped",
        required: &[Required { field: "ID", form: Form::Uuid }, Required { field: "Name", form: Form::Text }],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::ROLE,
        name: "ACLRole",
        support: Support::Versions(versions::RESTORES_ROLE),
        order: Some(100),
        body: Body::Msgpack { shape: ROLE, first_field: "CreateIndex" },
        identity: RowIdentity::Keyed { kind: "role", key: Key::Id },
        index_row: Some("acl-roles"),
        counted_as: Feature::AclRules,
        loss: "dropped",
        required: &[Required { field: "ID", form: Form::Uuid }, Required { field: "Name", form: Form::Text }],
        references: &[Reference {
            field: "Policies",
            target: RecordType::POLICY,
            form: ReferenceForm::Links,
        }],
    },
    Descriptor {
        record_type: RecordType::BINDING_RULE,
        name: "ACLBindingRule",
        support: Support::Versions(versions::RESTORES_BINDING_RULE),
        order: Some(110),
        body: Body::Msgpack { shape: BINDING_RULE, first_field: "AuthMethod" },
        identity: RowIdentity::Keyed { kind: "binding-rule", key: Key::Id },
        index_row: Some("acl-binding-rules"),
        counted_as: Feature::AclRules,
        loss: "dropped",
        required: &[
            Required { field: "ID", form: Form::Uuid },
            Required { field: "AuthMethod", form: Form::Text },
        ],
        references: &[Reference {
            field: "AuthMethod",
            target: RecordType::AUTH_METHOD,
            form: ReferenceForm::Name,
        }],
    },
    Descriptor {
        record_type: RecordType::AUTH_METHOD,
        name: "ACLAuthMethod",
        support: Support::Versions(versions::RESTORES_AUTH_METHOD),
        order: Some(120),
        body: Body::Msgpack { shape: AUTH_METHOD, first_field: "Config" },
        identity: RowIdentity::Keyed { kind: "auth-method", key: Key::Name },
        index_row: Some("acl-auth-methods"),
        counted_as: Feature::AclRules,
        loss: "dropped",
        required: &[Required { field: "Name", form: Form::Text }],
        references: &[],
    },
];

const LINKS: Shape = List(&Struct(&[("ID", Text), ("Name", Text)]));

const SERVICE_IDENTITIES: Field =
    ("ServiceIdentities", List(&Struct(&[("Datacenters", TEXTS), ("ServiceName", Text)])));

const NODE_IDENTITIES: Field = ("NodeIdentities", List(&Struct(&[("Datacenter", Text), ("NodeName", Text)])));

const TOKEN: Shape = Struct(&[
    ("AccessorID", Text),
    ("AuthMethod", Text),
    CREATED,
    ("CreateTime", Time),
    ("Description", Text),
    ("ExpirationTTL", Int),
    ("ExpirationTime", Time),
    ("Hash", Binary),
    ("Local", Bool),
    MODIFIED,
    NODE_IDENTITIES,
    ("Policies", LINKS),
    ("Roles", LINKS),
    ("Rules", Text),
    ("SecretID", SECRET),
    SERVICE_IDENTITIES,
    ("Type", Text),
]);

const LEGACY_ACL: Shape =
    Struct(&[CREATED, ("ID", SECRET), MODIFIED, ("Name", Text), ("Rules", Text), ("Type", Text)]);

const ACL_BOOTSTRAP: Shape = Struct(&[("AllowBootstrap", Bool), CREATED, MODIFIED]);

const POLICY: Shape = Struct(&[
    CREATED,
    ("Datacenters", TEXTS),
    ("Description", Text),
    ("Hash", Binary),
    ("ID", Text),
    MODIFIED,
    ("Name", Text),
    ("Rules", Text),
    ("Syntax", Int),
]);

const ROLE: Shape = Struct(&[
    CREATED,
    ("Description", Text),
    ("Hash", Binary),
    ("ID", Text),
    MODIFIED,
    ("Name", Text),
    NODE_IDENTITIES,
    ("Policies", LINKS),
    SERVICE_IDENTITIES,
]);

const BINDING_RULE: Shape = Struct(&[
    ("AuthMethod", Text),
    ("BindName", Text),
    ("BindType", Text),
    CREATED,
    ("Description", Text),
    ("ID", Text),
    MODIFIED,
    ("Selector", Text),
]);

const AUTH_METHOD: Shape = Struct(&[
    ("Config", Settings),
    CREATED,
    ("Description", Text),
    ("DisplayName", Text),
    ("MaxTokenTTL", Int),
    MODIFIED,
    ("Name", Text),
    ("TokenLocality", Text),
    ("Type", Text),
]);
