//! Something wrong with a snapshot, under a stable code.

use std::fmt;

use serde::Serialize;

use crate::error::{Error, Location};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    /// The restore fails.
    Error,
    /// The restore may fail, or does something that its operator would not expect.
    Warning,
}

/// Declares [`Code`], so that the list of all codes can't fall behind it.
macro_rules! codes {
    ($($severity:ident: $($code:ident),+;)+) => {
        /// `docs/verify.md` explains each code.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        #[serde(rename_all = "kebab-case")]
        pub(crate) enum Code { $($($code),+),+ }

        impl Code {
            #[cfg(test)]
            const ALL: &[Code] = &[$($(Code::$code),+),+];

            pub fn severity(self) -> Severity {
                match self { $($(Code::$code)|+ => Severity::$severity),+ }
            }
        }
    };
}

codes! {
    // The content is damaged, or nothing vouches for it.
    Error: StreamDamaged, RecordDamaged, ChecksumMismatch, MemberMissing, SumsInvalid, MetaInvalid;
    // Consul refuses the wrapper.
    Error: NotGzip, TarPadding, StreamEnd, MemberUnexpected, SizeMismatch, MetaVersion, DirectoryName;
    // A record stops the restore.
    Error: TypeUnsupported, ConfigKindUnsupported, FieldInvalid, CheckWithoutService, CheckNodeMismatch,
        NodeNameReserved, ServiceMetaInvalid, UuidInvalid, IdentityEmpty, QueryTemplateInvalid,
        CoordinateMissing, PeerMismatch, SessionTtlInvalid;
    Warning: VersionUnknown, TypeUnknown, QueryTemplateUnchecked, CaIncomplete, EndMissing;
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Finding {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    pub location: Option<Location>,
}

impl Finding {
    pub fn new(code: Code, location: impl Into<Option<Location>>, message: impl Into<String>) -> Self {
        Self { code, severity: code.severity(), message: message.into(), location: location.into() }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn to_error(&self) -> Error {
        let error = Error::damaged(&self.message);
        self.location.into_iter().fold(error, Error::at)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.location {
            Some(location) => write!(f, "{location}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_code() {
        let manual = include_str!("../docs/verify.md");
        for code in Code::ALL {
            assert!(manual.contains(&format!("| `{code}` |")), "docs/verify.md lacks {code}");
        }
    }
}
