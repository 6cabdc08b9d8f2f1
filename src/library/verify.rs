//! Whether a snapshot will restore, for other programs.

use std::path::Path;

use super::ConsulVersion;
use crate::{
    base::{error::Error, finding},
    commands,
    format::archive::source::Source,
    product::any::AnyProduct,
};

/// What [`verify`] is to check a snapshot for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct VerifyOptions {
    /// The Consul that will restore it. By default that is the one that wrote it.
    pub target: Option<ConsulVersion>,
}

/// What stands against restoring a snapshot.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verification {
    /// No finding is an error.
    pub ok: bool,
    /// The version that it was checked for. A snapshot of another product than Consul has none.
    pub target: Option<ConsulVersion>,
    /// The errors first. Of one code, it lists about a thousand at most.
    pub findings: Vec<Finding>,
}

/// Something that is wrong with a snapshot.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// A stable name for its kind, such as `check-without-service`.
    pub code: String,
    /// The restore fails, or loses something. Otherwise it is a warning.
    pub is_error: bool,
    /// What is wrong, for people. It holds no secret.
    pub message: String,
    /// The [ordinal](crate::Record::ordinal) of the record, if it is about one.
    pub record: Option<u64>,
}

fn public_finding(finding: finding::Finding) -> Finding {
    Finding {
        code: finding.code.to_string(),
        is_error: finding.is_error(),
        record: finding.location.and_then(|location| location.record),
        message: finding.message,
    }
}

/// Checks a snapshot by the rules under which a server refuses it or dies on it.
///
/// ```
/// let mut options = snaptool::VerifyOptions::default();
/// assert!(snaptool::verify("testdata/v1.10.12/rich.snap", &options)?.ok);
///
/// options.target = Some("1.7.3".parse()?);
/// let verification = snaptool::verify("testdata/v1.10.12/rich.snap", &options)?;
/// assert!(!verification.ok);
/// assert!(verification.findings.iter().any(|finding| finding.code == "type-unsupported"));
/// # Ok::<(), snaptool::Error>(())
/// ```
///
/// # Errors
/// If the path can't be read, or holds no snapshot. Damage is a finding, and no error.
pub fn verify(path: impl AsRef<Path>, options: &VerifyOptions) -> Result<Verification, Error> {
    let source = Source::open(path.as_ref())?;
    let verification = commands::verify::verify(&source, options.target.map(|target| target.0))?;
    Ok(Verification {
        ok: verification.ok,
        target: verification
            .target
            .filter(|_| verification.product == AnyProduct::Consul)
            .map(|target| ConsulVersion(target.release)),
        findings: verification.findings.into_iter().map(public_finding).collect(),
    })
}
