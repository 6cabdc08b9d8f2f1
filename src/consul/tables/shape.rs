//! The fields of each record type: what they hold, and which are secret.
//!
//! Checking and decoding both read this table. It is the union over all versions, and a field that
//! it lacks is [`Shape::Loose`]. Hot structs list their fields in Consul's order, which is bytewise.

use super::{Body, RecordType};

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Text,
    /// Bytes that may well be text, such as a KV value.
    Blob,
    /// Bytes that never are, such as a hash.
    Binary,
    Uint,
    /// Also a duration, in nanoseconds.
    Int,
    Bool,
    Float,
    Time,
    Ip,
    SessionId,
    List(&'static Shape),
    Map(&'static Shape),
    IntMap(&'static Shape),
    Struct(&'static [Field]),
    /// Text by text, chosen by users. A value is secret if its key sounds so.
    Labels,
    /// Any value, chosen by users or unknown to us. All its text may be secret.
    Free,
    /// A map of such values.
    Settings,
    /// Any value, with Consul's own field names. [`LOOSE`] gives the special ones.
    Loose,
    Secret(&'static Shape),
}

pub(crate) type Field = (&'static str, Shape);

use Shape::*;

pub(crate) const TEXTS: Shape = List(&Text);
pub(crate) const SECRET: Shape = Secret(&Text);
pub(crate) const CREATED: Field = ("CreateIndex", Uint);
pub(crate) const MODIFIED: Field = ("ModifyIndex", Uint);
pub(crate) const MESH_GATEWAY: Field = ("MeshGateway", Struct(&[("Mode", Text)]));

/// Fields that mean the same wherever they turn up outside the tables: in config entries, and in
/// what newer versions add.
pub(crate) static LOOSE: &[Field] = &[
    ("Add", Map(&SECRET)),
    ("Arguments", Free),
    ("Config", Free),
    ("Header", Free),
    ("Headers", Free),
    ("JWKS", SECRET),
    ("LastTransitionTime", Time),
    ("LegacyCreateTime", Time),
    ("LegacyMeta", Labels),
    ("LegacyUpdateTime", Time),
    ("Meta", Labels),
    ("QueryParam", Free),
    ("Query", Free),
    ("Set", Map(&SECRET)),
];

/// Keys inside a [`Shape::Free`] value that are settings of Consul's own and no secret.
const HARMLESS: [&str; 12] = [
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

/// The keys of system metadata whose values are no secret.
pub(crate) const PUBLIC_SYSTEM_METADATA: [&str; 4] =
    ["intention-format", "virtual-ips", "virtual-ips-term-gateway", "reporting-process-id"];

pub(crate) fn is_harmless_key(key: &[u8]) -> bool {
    HARMLESS.iter().any(|harmless| harmless.as_bytes() == key)
}

/// Whether a key that we don't know names a credential.
pub(crate) fn sounds_secret(key: &[u8]) -> bool {
    const WORDS: [&str; 10] =
        ["secret", "token", "passw", "pwd", "credential", "auth", "key", "bearer", "cookie", "dsn"];
    const INITIALS: u32 = {
        let (mut initials, mut index) = (0, 0);
        while index < WORDS.len() {
            initials |= 1 << (WORDS[index].as_bytes()[0] % 32);
            index += 1;
        }
        initials
    };
    let starts_word = |rest: &[u8]| {
        INITIALS >> (rest[0] % 32) & 1 == 1
            && WORDS.iter().any(|word| {
                rest.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
            })
    };
    (0..key.len()).any(|start| starts_word(&key[start..]))
}

const EXPOSED_PATH: Shape = Struct(&[
    ("ListenerPort", Int),
    ("LocalPathPort", Int),
    ("ParsedFromCheck", Bool),
    ("Path", Text),
    ("Protocol", Text),
]);

pub(crate) const EXPOSE: Field = ("Expose", Struct(&[("Checks", Bool), ("Paths", List(&EXPOSED_PATH))]));

/// The shape of a body that is plain msgpack.
pub(crate) fn of(record_type: RecordType) -> Option<Shape> {
    match record_type.descriptor()?.body {
        Body::Msgpack { shape, .. } => Some(shape),
        _ => None,
    }
}

/// Finds fields by name. It resumes after the last one found, so sorted keys take one step each.
pub(crate) struct Lookup {
    fields: &'static [Field],
    next: usize,
}

impl Lookup {
    pub fn new(fields: &'static [Field]) -> Self {
        Self { fields, next: 0 }
    }

    fn search(&self, key: &[u8]) -> Option<usize> {
        let is_key = |&index: &usize| is_same(self.fields[index].0.as_bytes(), key);
        (self.next..self.fields.len()).find(is_key).or_else(|| (0..self.next).find(is_key))
    }

    #[inline(always)]
    pub fn find(&mut self, key: &[u8]) -> Option<&'static Shape> {
        let index = match self.fields.get(self.next) {
            Some((name, _)) if is_same(name.as_bytes(), key) => self.next,
            _ => self.search(key)?,
        };
        self.next = index + 1;
        Some(&self.fields[index].1)
    }
}

/// `==`, which for a name of 4 to 16 bytes is two comparisons of words instead of a call.
#[inline(always)]
fn is_same(a: &[u8], b: &[u8]) -> bool {
    fn ends<const N: usize>(name: &[u8]) -> (Option<&[u8; N]>, Option<&[u8; N]>) {
        (name.first_chunk(), name.last_chunk())
    }
    a.len() == b.len()
        && match a.len() {
            4..8 => ends::<4>(a) == ends::<4>(b),
            8..=16 => ends::<8>(a) == ends::<8>(b),
            _ => a == b,
        }
}
