//! Whether the target finds the built-in CA's key, which is stored under a hash of the CA's settings.

use bumpalo::Bump;
use sha2::{Digest, Sha256};

use crate::{
    base::{
        collector::Collector,
        error::Location,
        finding::{Code, Finding},
        mend::Mend,
        release::Release,
    },
    format::wire::{
        cursor::{Cursor, Token},
        value::Value,
    },
    product::consul::{entry::Entry, tables::RecordType, versions::CA_ID_COVERS_KEY_TYPE},
};

/// The ID under which a key is stored, before and from [`CA_ID_COVERS_KEY_TYPE`].
struct KeyIds {
    old: String,
    new: String,
}

#[derive(Default)]
pub(crate) struct CaKeyRules {
    stored: Vec<(Vec<u8>, Location)>,
    /// The IDs that the key should have for a primary datacenter, and for a secondary one.
    expected: Vec<KeyIds>,
}

/// A SHA-256 in hexadecimal, with colons between its bytes.
fn hashed(settings: &[&[u8]]) -> String {
    let digest = Sha256::digest(settings.join(&b","[..]));
    digest.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(":")
}

/// A setting as Go prints it, or its default. Consul reads their names in any case.
fn setting(config: Value<'_>, name: &str, default: &str) -> Vec<u8> {
    let is_named = |key: &Value<'_>| key.bytes().is_some_and(|key| key.eq_ignore_ascii_case(name.as_bytes()));
    match config.pairs().iter().find(|(key, _)| is_named(key)).map(|(_, value)| *value) {
        Some(Value::Scalar(Token::Raw(text) | Token::Bin(text))) => text.into(),
        Some(Value::Scalar(Token::Uint(number))) => number.to_string().into(),
        Some(Value::Scalar(Token::F64(number))) => number.to_string().into(),
        _ => default.into(),
    }
}

fn expected_ids(config: Value<'_>) -> Vec<KeyIds> {
    let (key, root) = (setting(config, "PrivateKey", ""), setting(config, "RootCert", ""));
    let (key_type, bits) =
        (setting(config, "PrivateKeyType", "ec"), setting(config, "PrivateKeyBits", "256"));
    let ids = |is_primary: &[u8]| KeyIds {
        old: hashed(&[&key, &root, is_primary]),
        new: hashed(&[&key, &root, &key_type, &bits, is_primary]),
    };
    vec![ids(b"true"), ids(b"false")]
}

impl CaKeyRules {
    pub fn visit(&mut self, entry: &Entry<'_>) {
        if !matches!(entry.record_type(), RecordType::CA_PROVIDER | RecordType::CA_CONFIG) {
            return;
        }
        let arena = Bump::new();
        let Ok(body) = Value::read(&mut Cursor::new(entry.record.body()), &arena) else { return };
        if entry.record_type() == RecordType::CA_PROVIDER {
            self.stored.push((body.text("ID").into(), entry.record.location()));
        } else if body.text("Provider") == b"consul" {
            self.expected = expected_ids(body.get("Config"));
        }
    }

    /// A newer version finds a key under the old ID too.
    pub fn finish(self, target: Release, findings: &mut Collector) {
        if CA_ID_COVERS_KEY_TYPE.contains(&target.version) {
            return;
        }
        let find = |id: &str| self.stored.iter().find(|(stored, _)| stored == id.as_bytes());
        for KeyIds { old, new } in &self.expected {
            if let (Some(&(_, location)), None) = (find(new), find(old)) {
                let message = format!(
                    "the built-in CA's key is stored under the ID that Consul uses from {}, and Consul \
                     {target} looks for another",
                    CA_ID_COVERS_KEY_TYPE.start
                );
                findings.push(
                    Finding::new(Code::CaKeyMisplaced, location, message)
                        .fixed_by(Mend::SetCaProviderId(old.clone())),
                );
            }
        }
    }
}
