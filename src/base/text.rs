//! Text from a snapshot. It is any bytes at all, and must stay text wherever it is shown.

use std::fmt;

use base64::{Engine, prelude::BASE64_STANDARD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser::SerializeMap};

use super::error::Result;

/// A name may be as long as a record, and each message about it would hold a copy.
const MAX_SHOWN: usize = 16 << 10;

/// Borrowed snapshot text. It prints with control characters and invalid bytes escaped. In JSON it
/// is a string, or `{"base64": …}` when it isn't UTF-8.
#[derive(Clone, Copy)]
pub(crate) struct Safe<'a>(pub &'a [u8]);

/// Owned snapshot text, shown as [`Safe`] shows it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Text(pub Vec<u8>);

/// Bytes that are `{"base64": …}` in JSON whatever they hold.
pub(crate) struct Base64<'a>(pub &'a [u8]);

/// Whether a terminal would act on the character, or reorder a line around it.
pub(crate) fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

impl fmt::Display for Safe<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shown, rest) = self.0.split_at(self.0.len().min(MAX_SHOWN));
        for chunk in shown.utf8_chunks() {
            let mut rest = chunk.valid();
            while let Some((at, c)) = rest.char_indices().find(|(_, c)| is_unsafe(*c)) {
                f.write_str(&rest[..at])?;
                if c.is_ascii() {
                    write!(f, "{}", (c as u8).escape_ascii())?;
                } else {
                    write!(f, "{}", c.escape_unicode())?;
                }
                rest = &rest[at + c.len_utf8()..];
            }
            f.write_str(rest)?;
            write!(f, "{}", chunk.invalid().escape_ascii())?;
        }
        if rest.is_empty() { Ok(()) } else { write!(f, "… ({} more bytes)", rest.len()) }
    }
}

impl Serialize for Safe<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match str::from_utf8(self.0) {
            Ok(text) => serializer.serialize_str(text),
            Err(_) => Base64(self.0).serialize(serializer),
        }
    }
}

impl Serialize for Base64<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(1))?;
        map.serialize_entry("base64", &BASE64_STANDARD.encode(self.0))?;
        map.end()
    }
}

impl From<&[u8]> for Text {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.to_vec())
    }
}

impl From<&std::path::Path> for Text {
    fn from(path: &std::path::Path) -> Self {
        path.as_os_str().as_encoded_bytes().into()
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Safe(&self.0).fmt(f)
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Safe(&self.0).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "text, or an object with \"base64\"")]
        enum Form {
            Plain(String),
            Tagged { base64: String },
        }
        match Form::deserialize(deserializer)? {
            Form::Plain(text) => Ok(Self(text.into())),
            Form::Tagged { base64 } => {
                BASE64_STANDARD.decode(base64).map(Self).map_err(serde::de::Error::custom)
            }
        }
    }
}

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(crate) fn encoded(text: &str) -> String {
    utf8_percent_encode(text, ENCODED).to_string()
}

/// Escapes each character for which `must_escape` holds. Such characters occur only inside strings.
pub(crate) fn escaped(json: &str, must_escape: impl Fn(char) -> bool) -> String {
    let mut out = String::with_capacity(json.len());
    for c in json.chars() {
        if must_escape(c) {
            out.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            out.push(c);
        }
    }
    out
}

/// Serializes a path that need not be UTF-8, for serde's `serialize_with`.
pub(crate) fn path_as_text<S: serde::Serializer>(
    path: &Option<std::path::PathBuf>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    path.as_deref().map(Text::from).serialize(serializer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_what_a_terminal_would_act_on() {
        let shown = Safe(b"a\x1b[2J\n\xff\xe2\x80\xae\xc2\x9b\xe6\x97\xa5").to_string();
        assert_eq!(shown, r"a\x1b[2J\n\xff\u{202e}\u{9b}日");
    }

    #[test]
    fn json_tags_bytes_that_are_not_utf8() {
        assert_eq!(serde_json::to_string(&Safe(b"\xff\xfe")).unwrap(), r#"{"base64":"//4="}"#);
    }
}
