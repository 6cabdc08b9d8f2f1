//! Access control: tokens, what they link to, and the legacy ACL system.

use super::{
    Body, Descriptor, RecordType, Reference, ReferenceForm, RowIdentity, RowKey, Support,
    common::{NAMESPACE, PARTITION},
};
use crate::{
    base::release::Version,
    memory::feature::Feature,
    product::consul::{policy_rules::LATER_TEMPLATES, versions},
    schema::shape::{
        CREATED, MODIFIED, Required, RequiredForm, SECRET, Shape, Shape::*, TEXTS, enterprise, field,
    },
};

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
        applied_by: Support::Versions(versions::APPLIES_LEGACY_ACLS),
        order: Some(60),
        body: Body::Msgpack { shape: LEGACY_ACL, first_field: "CreateIndex" },
        identity: RowIdentity::Keyed { kind: "legacy-acl", key: RowKey::SecretId },
        index_row: None,
        counted_as: Feature::Tokens,
        loss: "dropped; the token stops working",
        required: &[Required { field: "ID", form: RequiredForm::Text }],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::ACL_BOOTSTRAP,
        name: "ACLBootstrap",
        support: Support::Versions(versions::RESTORES_ACL_BOOTSTRAP),
        applied_by: Support::Versions(versions::RESTORES_TOKEN),
        order: Some(70),
        body: Body::Msgpack { shape: ACL_BOOTSTRAP, first_field: "AllowBootstrap" },
        identity: RowIdentity::Keyed { kind: "acl-bootstrap", key: RowKey::Singleton },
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
        applied_by: Support::Versions(versions::RESTORES_TOKEN),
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
        applied_by: Support::Versions(versions::RESTORES_POLICY),
        order: Some(90),
        body: Body::Msgpack { shape: POLICY, first_field: "CreateIndex" },
        identity: RowIdentity::Keyed { kind: "policy", key: RowKey::Id },
        index_row: Some("acl-policies"),
        counted_as: Feature::AclRules,
        loss: "dropped",
        required: &[
            Required { field: "ID", form: RequiredForm::Uuid },
            Required { field: "Name", form: RequiredForm::Text },
        ],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::ROLE,
        name: "ACLRole",
        support: Support::Versions(versions::RESTORES_ROLE),
        applied_by: Support::Versions(versions::RESTORES_ROLE),
        order: Some(100),
        body: Body::Msgpack { shape: ROLE, first_field: "CreateIndex" },
        identity: RowIdentity::Keyed { kind: "role", key: RowKey::Id },
        index_row: Some("acl-roles"),
        counted_as: Feature::AclRules,
        loss: "dropped",
        required: &[
            Required { field: "ID", form: RequiredForm::Uuid },
            Required { field: "Name", form: RequiredForm::Text },
        ],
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
        applied_by: Support::Versions(versions::RESTORES_BINDING_RULE),
        order: Some(110),
        body: Body::Msgpack { shape: BINDING_RULE, first_field: "AuthMethod" },
        identity: RowIdentity::Keyed { kind: "binding-rule", key: RowKey::Id },
        index_row: Some("acl-binding-rules"),
        counted_as: Feature::AclRules,
        loss: "dropped",
        required: &[
            Required { field: "ID", form: RequiredForm::Uuid },
            Required { field: "AuthMethod", form: RequiredForm::Text },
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
        applied_by: Support::Versions(versions::RESTORES_AUTH_METHOD),
        order: Some(120),
        body: Body::Msgpack { shape: AUTH_METHOD, first_field: "Config" },
        identity: RowIdentity::Keyed { kind: "auth-method", key: RowKey::Name },
        index_row: Some("acl-auth-methods"),
        counted_as: Feature::AclRules,
        loss: "dropped",
        required: &[Required { field: "Name", form: RequiredForm::Text }],
        references: &[],
    },
];

const LEGACY_ACL: Shape = Struct(&[
    CREATED,
    field("ID", SECRET),
    MODIFIED,
    field("Name", Text),
    field("Rules", Text).until(1, 11, 0),
    field("Type", Text),
]);

const ACL_BOOTSTRAP: Shape = Struct(&[field("AllowBootstrap", Bool), CREATED, MODIFIED]);

/// Versions from 1.11 to 1.14 still store `Rules` and `Type`, and no longer obey them.
const TOKEN: Shape = Struct(&[
    field("AccessorID", Text),
    field("AuthMethod", Text).since(1, 5, 0).derived(),
    CREATED,
    field("CreateTime", Time).derived(),
    field("Description", Text),
    field("ExpirationTTL", Int).since(1, 5, 0).harmless().derived(),
    field("ExpirationTime", Time).since(1, 5, 0),
    field("Hash", Binary).harmless().derived(),
    field("Local", Bool),
    MODIFIED,
    field("NodeIdentities", ListWithoutNil(&NODE_IDENTITY)).since(1, 8, 1),
    field("Policies", List(&LINK)),
    field("Roles", List(&LINK)).since(1, 5, 0),
    field("Rules", Text).until(1, 11, 0),
    field("SecretID", SECRET),
    field("ServiceIdentities", ListWithoutNil(&SERVICE_IDENTITY)).since(1, 5, 0),
    field("TemplatedPolicies", ListWithoutNil(&TEMPLATED_POLICY)).since(1, 17, 0),
    field("Type", Text).until(1, 11, 0).derived(),
    NAMESPACE,
    PARTITION,
    enterprise("AuthMethodNamespace", Text).derived(),
]);

const NODE_IDENTITY: Shape = Struct(&[field("Datacenter", Text), field("NodeName", Text)]);

const LINK: Shape = Struct(&[field("ID", Text), field("Name", Text)]);

const SERVICE_IDENTITY: Shape = Struct(&[field("Datacenters", TEXTS), field("ServiceName", Text)]);

const TEMPLATED_POLICY: Shape = Struct(&[
    field("Datacenters", TEXTS),
    field("TemplateID", Text).derived(),
    field("TemplateName", Text).with_later_words(LATER_TEMPLATES),
    field("TemplateVariables", TEMPLATED_POLICY_VARIABLES),
]);

const TEMPLATED_POLICY_VARIABLES: Shape = Struct(&[field("Name", Text)]);

const POLICY: Shape = Struct(&[
    CREATED,
    field("Datacenters", TEXTS),
    field("Description", Text),
    field("Hash", Binary).harmless().derived(),
    field("ID", Text).derived(),
    MODIFIED,
    field("Name", Text),
    field("Rules", Text),
    field("Syntax", Int).until(1, 15, 0).derived(),
    NAMESPACE,
    PARTITION,
]);

const ROLE: Shape = Struct(&[
    CREATED,
    field("Description", Text),
    field("Hash", Binary).harmless().derived(),
    field("ID", Text).derived(),
    MODIFIED,
    field("Name", Text),
    field("NodeIdentities", List(&NODE_IDENTITY)).since(1, 8, 1),
    field("Policies", List(&LINK)),
    field("ServiceIdentities", List(&SERVICE_IDENTITY)),
    field("TemplatedPolicies", List(&TEMPLATED_POLICY)).since(1, 17, 0),
    NAMESPACE,
    PARTITION,
]);

const BINDING_RULE: Shape = Struct(&[
    field("AuthMethod", Text),
    field("BindName", Text),
    field("BindType", Text).with_later_words(&[
        ("node", Version(1, 8, 1)),
        ("templated-policy", Version(1, 17, 0)),
        ("policy", Version(1, 18, 0)),
    ]),
    field("BindVars", TEMPLATED_POLICY_VARIABLES).since(1, 17, 0),
    CREATED,
    field("Description", Text),
    field("ID", Text).derived(),
    MODIFIED,
    field("Selector", Text),
    NAMESPACE,
    PARTITION,
]);

const AUTH_METHOD: Shape = Struct(&[
    field("Config", Settings(&["CACert"])),
    CREATED,
    field("Description", Text),
    field("DisplayName", Text).since(1, 8, 0).harmless(),
    field("MaxTokenTTL", Int).since(1, 8, 0),
    MODIFIED,
    field("Name", Text),
    field("TokenLocality", Text).since(1, 8, 0),
    field("Type", Text).with_later_words(&[
        ("jwt", Version(1, 8, 0)),
        ("oidc", Version(1, 8, 0)),
        ("aws-iam", Version(1, 12, 0)),
    ]),
    NAMESPACE,
    PARTITION,
    enterprise("NamespaceRules", List(&Struct(&[]))),
]);
