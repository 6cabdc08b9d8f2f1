//! What a name tells of its value, where no descriptor does.

use bstr::ByteSlice;

/// Parts of a name that mean a credential.
const SECRET_WORDS: [&str; 10] =
    ["secret", "token", "passw", "pwd", "credential", "auth", "key", "bearer", "cookie", "dsn"];

/// One bit for the first letter of each of those words, so that most bytes of a name are passed at once.
const INITIALS: u32 = {
    let mut initials = 0;
    let mut index = 0;
    while index < SECRET_WORDS.len() {
        initials |= 1 << (SECRET_WORDS[index].as_bytes()[0] % 32);
        index += 1;
    }
    initials
};

/// Keys in free-form configuration that are settings of Consul's own.
const HARMLESS_SETTINGS: [&str; 12] = [
    "protocol",
    "Name",
    "LeafCertTTL",
    "IntermediateCertTTL",
    "RootCertTTL",
    "RotationPeriod",
    "PrivateKeyType",
    "RootCert",
    "CACert",
    "RootPKIPath",
    "IntermediatePKIPath",
    "envoy_prometheus_bind_addr",
];

const PUBLIC_SYSTEM_METADATA: [&str; 4] =
    ["intention-format", "virtual-ips", "virtual-ips-term-gateway", "reporting-process-id"];

/// Metadata keys that a registrar sets, and that hold a name.
const REGISTRARS_LABELS: [&str; 7] = [
    "pod-name",
    "pod-uid",
    "k8s-namespace",
    "k8s-service-name",
    "managed-by",
    "synthetic-node",
    "external-source",
];

/// Users put credentials in all of these, and a job is also inside each of its allocations.
const NOMAD_SECRETS: [&str; 24] = [
    "Args",
    "Body",
    "Config",
    "Data",
    "DriverState",
    "EmbeddedTmpl",
    "Env",
    "GetterHeaders",
    "GetterOptions",
    "GetterSource",
    "Header",
    "KeyEncryptionKey",
    "LeaderACL",
    "Lock",
    "MountFlags",
    "Options",
    "Parameters",
    "Payload",
    "RootKey",
    "SignedIdentities",
    "Source",
    "VariableFlags",
    "Variables",
    "WrappedKeys",
];

fn is_among(names: &[&str], name: &[u8]) -> bool {
    names.iter().any(|known| known.as_bytes() == name)
}

fn starts_with_word(name: &[u8], word: &str) -> bool {
    name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
}

/// Raw Envoy configuration, such as `EnvoyListenerJSON` or `envoy_bootstrap_json_tpl`. It may hold keys.
fn is_envoy_escape_hatch(name: &[u8]) -> bool {
    starts_with_word(name, "envoy") && name.windows(4).any(|part| part.eq_ignore_ascii_case(b"json"))
}

/// Whether a name that a user or a newer version chose stands for a credential.
pub(crate) fn sounds_secret(name: &[u8]) -> bool {
    for (start, byte) in name.iter().enumerate() {
        let is_initial = INITIALS >> (byte % 32) & 1 == 1;
        if is_initial && SECRET_WORDS.iter().any(|word| starts_with_word(&name[start..], word)) {
            return true;
        }
    }
    is_envoy_escape_hatch(name)
}

/// In free-form configuration, every other key's value is secret.
pub(crate) fn is_harmless_setting(key: &[u8]) -> bool {
    is_among(&HARMLESS_SETTINGS, key)
}

/// Every other key of system metadata has a secret value.
pub(crate) fn is_public_system_metadata(key: &[u8]) -> bool {
    is_among(&PUBLIC_SYSTEM_METADATA, key)
}

/// The metadata that stays in a file to share. On the operator's own screen, only the metadata that
/// [`sounds_secret`] is masked.
pub(crate) fn is_public_label(key: &[u8]) -> bool {
    is_among(&REGISTRARS_LABELS, key) || key.starts_with(b"external-k8s-") || key.starts_with(b"consul-")
}

/// The same for a server's own service, whose metadata tells its version.
pub(crate) fn is_public_server_label(key: &[u8]) -> bool {
    is_public_label(key)
        || is_among(&["version", "non_voter", "read_replica"], key)
        || ["raft_", "serf_", "grpc_"].iter().any(|prefix| key.starts_with(prefix.as_bytes()))
}

/// Whether all text below a field of Nomad's is secret, in a snapshot and in the log.
pub(crate) fn is_nomad_secret(field: &[u8]) -> bool {
    // A field named just `Token` is a whole ACL token, of which only the `SecretID` is secret.
    let is_named_token = field.ends_with(b"Token") && field != b"Token";
    is_among(&NOMAD_SECRETS, field)
        || ["Meta", "JWT", "PemKey", "PrivateKey"].iter().any(|ending| field.ends_with_str(ending))
        || ["Secret", "Password"].iter().any(|word| field.contains_str(word))
        || is_named_token
}
