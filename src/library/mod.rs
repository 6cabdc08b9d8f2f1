//! The library's whole jobs: options in, data out.
//!
//! These types are the public face of the analyses and edits below them, and say less than those do, so
//! that those can change.

mod inspect;
mod prune;
pub(crate) mod reader;
mod verify;
pub(crate) mod writer;

use std::{fmt, str::FromStr};

use crate::base::{error::Error, release::Release};

pub use self::{
    inspect::{InspectOptions, Inspection, Share, inspect},
    prune::{PruneOptions, Pruned, RemovedInstance, prune},
    verify::{Finding, Verification, VerifyOptions, verify},
};

/// A version of Consul in one of its editions. It parses from, and prints as, `1.12.0` or `1.19.2+ent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ConsulVersion(Release);

impl FromStr for ConsulVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.parse().map(Self).map_err(Error::invalid)
    }
}

impl fmt::Display for ConsulVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
