//! Policies, tokens, logins, variables and keys.

use super::integers::INT32;
use crate::schema::shape::{SECRET, Shape, Shape::*, TEXTS, field};

const SEALING_KEY: Shape = Struct(&[
    field("Flags", Uint),
    field("HmacKeyId", Text),
    field("HmacMechanism", Uint),
    field("Key", Blob),
    field("KeyEncoding", INT32),
    field("KeyId", Text),
    field("KeyPurposes", List(&INT32)),
    field("KeyType", INT32),
    field("Mechanism", Uint),
    field("WrappedKey", Blob),
    field("WrappedKeyEncoding", INT32),
]);

const SEALED_BLOB: Shape = Struct(&[
    field("Ciphertext", Blob),
    field("ClientData", Struct(&[])),
    field("Hmac", Blob),
    field("Iv", Blob),
    field("KeyInfo", SEALING_KEY),
    field("Plaintext", Blob),
    field("ValuePath", Text),
    field("Wrapped", Bool),
]);

pub(super) const VAULT_ACCESSOR: Shape = Struct(&[
    field("Accessor", Text),
    field("AllocID", Text),
    field("CreateIndex", Uint),
    field("CreationTTL", Int),
    field("NodeID", Text),
    field("Task", Text),
]);

const RULES_VARIABLES_PATH_POLICY: Shape = Struct(&[field("Capabilities", TEXTS), field("PathSpec", Text)]);

const RULES_VARIABLES_POLICY: Shape = Struct(&[field("Paths", List(&RULES_VARIABLES_PATH_POLICY))]);

const RULES_NAMESPACE_POLICY: Shape = Struct(&[
    field("Capabilities", TEXTS),
    field("Name", Text),
    field("Policy", Text),
    field("Variables", RULES_VARIABLES_POLICY),
]);

const RULES_NODE_POOL_POLICY: Shape =
    Struct(&[field("Capabilities", TEXTS), field("Name", Text), field("Policy", Text)]);

const RULES_HOST_VOLUME_POLICY: Shape =
    Struct(&[field("Capabilities", TEXTS), field("Name", Text), field("Policy", Text)]);

const RULES_AGENT_POLICY: Shape = Struct(&[field("Policy", Text)]);

const RULES_NODE_POLICY: Shape = Struct(&[field("Policy", Text)]);

const RULES_OPERATOR_POLICY: Shape = Struct(&[field("Capabilities", TEXTS), field("Policy", Text)]);

const RULES_SENTINEL_POLICY: Shape = Struct(&[field("Capabilities", TEXTS), field("Policy", Text)]);

const RULES_QUOTA_POLICY: Shape = Struct(&[field("Policy", Text)]);

const RULES_PLUGIN_POLICY: Shape = Struct(&[field("Policy", Text)]);

const RULES_POLICY: Shape = Struct(&[
    field("Agent", RULES_AGENT_POLICY),
    field("ExtraKeysHCL", TEXTS),
    field("HostVolumes", List(&RULES_HOST_VOLUME_POLICY)),
    field("Namespaces", List(&RULES_NAMESPACE_POLICY)),
    field("Node", RULES_NODE_POLICY),
    field("NodePools", List(&RULES_NODE_POOL_POLICY)),
    field("Operator", RULES_OPERATOR_POLICY),
    field("Plugin", RULES_PLUGIN_POLICY),
    field("Quota", RULES_QUOTA_POLICY),
    field("Raw", Text),
    field("Sentinel", RULES_SENTINEL_POLICY),
]);

const JOB_ACL: Shape =
    Struct(&[field("Group", Text), field("JobID", Text), field("Namespace", Text), field("Task", Text)]);

pub(super) const ACL_POLICY: Shape = Struct(&[
    field("CreateIndex", Uint),
    field("Description", Text),
    field("Hash", Secret(&Blob)),
    field("JobACL", JOB_ACL),
    field("ModifyIndex", Uint),
    field("Name", Text),
    field("Rules", Text),
    field("RulesJSON", RULES_POLICY),
]);

const ACL_TOKEN_ROLE_LINK: Shape = Struct(&[field("ID", Text), field("Name", Text)]);

pub(super) const ACL_TOKEN: Shape = Struct(&[
    field("AccessorID", Text),
    field("CreateIndex", Uint),
    field("CreateTime", Time),
    field("ExpirationTTL", Int),
    field("ExpirationTime", Time),
    field("Global", Bool),
    field("Hash", Secret(&Blob)),
    field("ModifyIndex", Uint),
    field("Name", Text),
    field("Policies", TEXTS),
    field("Roles", List(&ACL_TOKEN_ROLE_LINK)),
    field("SecretID", SECRET),
    field("Type", Text),
]);

pub(super) const SI_TOKEN_ACCESSOR: Shape = Struct(&[
    field("AccessorID", Text),
    field("AllocID", Text),
    field("ConsulNamespace", Text),
    field("CreateIndex", Uint),
    field("NodeID", Text),
    field("TaskName", Text),
]);

const VARIABLE_LOCK: Shape = Struct(&[field("ID", Text), field("LockDelay", Int), field("TTL", Int)]);

pub(super) const VARIABLE_ENCRYPTED: Shape = Struct(&[
    field("CreateIndex", Uint),
    field("CreateTime", Int),
    field("Data", Secret(&Blob)),
    field("KeyID", Text),
    field("Lock", Secret(&VARIABLE_LOCK)),
    field("ModifyIndex", Uint),
    field("ModifyTime", Int),
    field("Namespace", Text),
    field("Path", Text),
]);

pub(super) const VARIABLES_QUOTA: Shape = Struct(&[
    field("CreateIndex", Uint),
    field("ModifyIndex", Uint),
    field("Namespace", Text),
    field("Size", Int),
]);

pub(super) const ROOT_KEY_META: Shape = Struct(&[
    field("Algorithm", Text),
    field("CreateIndex", Uint),
    field("CreateTime", Int),
    field("KeyID", Text),
    field("ModifyIndex", Uint),
    field("PublishTime", Int),
    field("State", Text),
]);

const ACL_ROLE_POLICY_LINK: Shape = Struct(&[field("Name", Text)]);

pub(super) const ACL_ROLE: Shape = Struct(&[
    field("CreateIndex", Uint),
    field("Description", Text),
    field("Hash", Secret(&Blob)),
    field("ID", Text),
    field("ModifyIndex", Uint),
    field("Name", Text),
    field("Policies", List(&ACL_ROLE_POLICY_LINK)),
]);

const OIDC_CLIENT_ASSERTION_KEY: Shape = Struct(&[
    field("KeyID", Text),
    field("KeyIDHeader", Text),
    field("PemCert", Text),
    field("PemCertFile", Text),
    field("PemKey", SECRET),
    field("PemKeyFile", Text),
]);

const OIDC_CLIENT_ASSERTION: Shape = Struct(&[
    field("Audience", TEXTS),
    field("ClientSecret", SECRET),
    field("ExtraHeaders", Map(&SECRET)),
    field("KeyAlgorithm", Text),
    field("KeySource", Text),
    field("PrivateKey", Secret(&OIDC_CLIENT_ASSERTION_KEY)),
]);

const ACL_AUTH_METHOD_CONFIG: Shape = Struct(&[
    field("AllowedRedirectURIs", TEXTS),
    field("BoundAudiences", TEXTS),
    field("BoundIssuer", TEXTS),
    field("ClaimMappings", Labels),
    field("ClockSkewLeeway", Int),
    field("DiscoveryCaPem", TEXTS),
    field("ExpirationLeeway", Int),
    field("JWKSCACert", Text),
    field("JWKSURL", Text),
    field("JWTValidationPubKeys", TEXTS),
    field("ListClaimMappings", Labels),
    field("NotBeforeLeeway", Int),
    field("OIDCClientAssertion", OIDC_CLIENT_ASSERTION),
    field("OIDCClientID", Text),
    field("OIDCClientSecret", SECRET),
    field("OIDCDisableUserInfo", Bool),
    field("OIDCDiscoveryURL", Text),
    field("OIDCEnablePKCE", Bool),
    field("OIDCScopes", TEXTS),
    field("SigningAlgs", TEXTS),
    field("VerboseLogging", Bool),
]);

pub(super) const ACL_AUTH_METHOD: Shape = Struct(&[
    field("Config", Secret(&ACL_AUTH_METHOD_CONFIG)),
    field("CreateIndex", Uint),
    field("CreateTime", Time),
    field("Default", Bool),
    field("Hash", Secret(&Blob)),
    field("MaxTokenTTL", Int),
    field("ModifyIndex", Uint),
    field("ModifyTime", Time),
    field("Name", Text),
    field("TokenLocality", Text),
    field("TokenNameFormat", Text),
    field("Type", Text),
]);

pub(super) const ACL_BINDING_RULE: Shape = Struct(&[
    field("AuthMethod", Text),
    field("BindName", Text),
    field("BindType", Text),
    field("CreateIndex", Uint),
    field("CreateTime", Time),
    field("Description", Text),
    field("Hash", Secret(&Blob)),
    field("ID", Text),
    field("ModifyIndex", Uint),
    field("ModifyTime", Time),
    field("Selector", Text),
]);

const WRAPPED_KEY: Shape = Struct(&[
    field("KeyEncryptionKey", Secret(&Blob)),
    field("Provider", Text),
    field("ProviderID", Text),
    field("WrappedDataEncryptionKey", SEALED_BLOB),
    field("WrappedRSAKey", SEALED_BLOB),
]);

pub(super) const ROOT_KEY: Shape = Struct(&[
    field("Algorithm", Text),
    field("CreateIndex", Uint),
    field("CreateTime", Int),
    field("KeyID", Text),
    field("ModifyIndex", Uint),
    field("PublishTime", Int),
    field("State", Text),
    field("WrappedKeys", List(&Secret(&WRAPPED_KEY))),
]);
