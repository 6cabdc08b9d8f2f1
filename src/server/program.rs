//! Either of the two programs of which we start throwaway servers.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    binary::Binary,
    nomad::Nomad,
    run::{Limits, Mode},
    throwaway::{Home, Throwaway},
};
use crate::{base::error::Result, format::scan::framing::Product, product::consul::versions::Release};

pub(crate) enum Program {
    Consul(Binary),
    Nomad(Nomad),
}

/// A product at a version.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Build {
    Consul(Release),
    Nomad(Release),
}

impl fmt::Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Consul(release) => write!(f, "Consul {release}"),
            Self::Nomad(release) => write!(f, "Nomad {release}"),
        }
    }
}

impl Program {
    pub fn path(&self) -> &Path {
        match self {
            Self::Consul(consul) => &consul.path,
            Self::Nomad(nomad) => &nomad.path,
        }
    }

    pub fn build(&self) -> Build {
        match self {
            Self::Consul(consul) => Build::Consul(consul.release),
            Self::Nomad(nomad) => Build::Nomad(nomad.release),
        }
    }

    pub fn product(&self) -> Product {
        match self {
            Self::Consul(_) => Product::Consul,
            Self::Nomad(_) => Product::Nomad,
        }
    }

    pub fn release(&self) -> Release {
        match self {
            Self::Consul(consul) => consul.release,
            Self::Nomad(nomad) => nomad.release,
        }
    }

    pub(crate) fn raft_folder(&self, home: &Home) -> PathBuf {
        match self {
            Self::Consul(_) => home.data_dir().join("raft"),
            Self::Nomad(_) => home.data_dir().join("server/raft"),
        }
    }

    /// It loads what is in its raft folder, and does not lead.
    pub(crate) fn start(&self, home: Home, limits: Limits) -> Result<Throwaway> {
        match self {
            Self::Consul(consul) => consul.start(home, Mode::Boot, limits),
            Self::Nomad(nomad) => nomad.start(home, limits),
        }
    }
}
