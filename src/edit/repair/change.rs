//! What a repair may do, and each thing that it does.

use serde::Serialize;

use crate::{
    consul::versions::Release,
    error::{Error, Result},
    finding::{Code, Finding, Remedy},
};

pub(crate) struct Options {
    pub target: Option<Release>,
    pub allows_loss: bool,
    /// Clean-ups that are wanted too.
    pub fixes: Vec<Code>,
    pub skips: Vec<Code>,
    pub for_new_cluster: bool,
}

#[derive(Serialize)]
pub(crate) struct Change {
    /// `None` for what goes with another change, or for a new cluster.
    pub code: Option<Code>,
    /// Its ordinal. After a salvage, only the salvaged records are counted.
    pub record: Option<u64>,
    pub what: String,
    pub action: &'static str,
    pub loses: bool,
}

impl Change {
    pub(super) fn new(finding: &Finding, action: &'static str, loses: bool) -> Self {
        Self {
            code: Some(finding.code),
            record: finding.location.and_then(|location| location.record),
            what: finding.message.clone(),
            action,
            loses,
        }
    }
}

impl Options {
    pub(super) fn chosen(&self) -> Result<Vec<Code>> {
        if let Some(code) = self.fixes.iter().find(|code| code.remedy() == Remedy::Elsewhere) {
            return Err(Error::invalid(format!("--fix {code}: no change to the file fixes that"))
                .hint("`snaptool doctor` prints the command that does."));
        }
        let is_chosen = |code: &Code| {
            (code.remedy() == Remedy::Repair || self.fixes.contains(code)) && !self.skips.contains(code)
        };
        Ok(Code::ALL.iter().copied().filter(is_chosen).collect())
    }
}
