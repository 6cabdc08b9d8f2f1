//! Overwrites secrets in place, so that a record keeps its length and a restore its cost.

pub(crate) mod credentials;
pub(crate) mod disguise;

use self::{credentials::CopyFinder, disguise::Disguiser};
use crate::format::wire::protobuf::make_unknown_field;

/// The values that stay, apart from any credential inside them.
#[derive(Default)]
pub(crate) struct Keep {
    pub key_prefixes: Vec<Vec<u8>>,
    pub meta_names: Vec<Vec<u8>>,
}

/// What holds for all records of one redaction.
pub(crate) struct Redactor<'k> {
    pub keep: &'k Keep,
    pub disguiser: Disguiser,
    pub finder: CopyFinder,
    /// The file's writer is newer than the product's descriptors.
    pub is_newer: bool,
}

/// The redaction of one record.
pub(crate) struct RecordRedactor<'r> {
    pub of_file: &'r Redactor<'r>,
    pub original: &'r [u8],
    /// Starts as a copy of the original.
    pub copy: &'r mut Vec<u8>,
    /// How many values have been replaced whole.
    pub replaced: u64,
    /// How many credentials have been replaced inside some other text.
    pub copies: u64,
    /// The record is a key whose value was to be kept.
    pub keeps_value: bool,
}

/// What a text in a record is to a redaction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TextRole {
    Secret,
    /// The value is a secret that a server must still be able to read as a protobuf message.
    SecretMessage,
    /// The value stays, but for anything in it that looks like a credential.
    Public,
    /// The value stays, but for the cluster's own credentials.
    Kept,
}

impl RecordRedactor<'_> {
    /// `text` is a part of the original. The names that presenting a record adds are not, and are passed
    /// over.
    #[inline]
    pub fn overwrite(&mut self, text: &[u8], role: TextRole) {
        let Redactor { disguiser, finder, .. } = self.of_file;
        let start = text.as_ptr().addr().checked_sub(self.original.as_ptr().addr());
        let out = start.and_then(|start| self.copy.get_mut(start..)?.get_mut(..text.len()));
        let Some(out) = out.filter(|out| !out.is_empty()) else { return };
        let places = match role {
            TextRole::Public => finder.find_all(text),
            TextRole::Kept => finder.find(text),
            TextRole::Secret | TextRole::SecretMessage => {
                self.replaced += 1;
                disguiser.disguise(text, out);
                if role == TextRole::SecretMessage {
                    make_unknown_field(out);
                }
                return;
            }
        };
        for place in places {
            self.copies += 1;
            disguiser.disguise(&text[place.clone()], &mut out[place]);
        }
    }
}
