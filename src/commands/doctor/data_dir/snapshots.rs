//! Which of a data directory's snapshots a server would load.

use std::path::Path;

use super::ExaminedSnapshot;
use crate::{
    base::{
        error::{ErrorKind, Result},
        finding::{Code, Finding},
        release::Release,
        shell::shell_path,
        steps::Steps,
    },
    commands::{log::data_dir::DataDir, verify::verify},
    format::archive::{
        directory,
        directory::{Snapshot, TRIED_BY_SERVER},
        source::Source,
    },
};

pub(super) struct Loading<'a> {
    pub loaded: Option<&'a Snapshot>,
    /// Where each one ends that would load, even if the server does not try it.
    pub sound_indexes: Vec<u64>,
}

fn first_fault(findings: &[Finding]) -> Option<String> {
    findings.iter().find(|finding| finding.code.stops_load()).map(ToString::to_string)
}

/// Why it would not load.
fn fault_of(folder: &Path, target: Release) -> Result<Option<String>> {
    if !directory::holds_state(folder) {
        return Ok(Some("it has no state".into()));
    }
    match verify(&Source::open(folder)?, Some(target)) {
        Ok(verification) => Ok(first_fault(&verification.findings)),
        Err(error) if error.kind() == ErrorKind::Io => Err(error),
        Err(error) => Ok(Some(error.to_string())),
    }
}

pub(super) fn examine<'a>(
    directory: &'a DataDir,
    examined: Option<ExaminedSnapshot<'_>>,
    target: Release,
    findings: &mut Vec<Finding>,
) -> Result<Loading<'a>> {
    let mut loading = Loading { loaded: None, sound_indexes: Vec::new() };
    let mut unusable = Vec::new();
    for (place, snapshot) in directory.snapshots.listed.iter().enumerate() {
        let folder = &snapshot.folder;
        let fault = match examined.filter(|examined| examined.folder == folder) {
            Some(examined) => first_fault(examined.findings),
            None => fault_of(folder, target)?,
        };
        match fault {
            Some(fault) => unusable.push((folder, format!("{} would not load: {fault}", folder.display()))),
            None => {
                loading.sound_indexes.push(snapshot.meta.index);
                if place < TRIED_BY_SERVER && loading.loaded.is_none() {
                    loading.loaded = Some(snapshot);
                }
            }
        }
    }
    for folder in &directory.snapshots.unlisted {
        unusable.push((folder, format!("{} has no readable meta.json, and is ignored", folder.display())));
    }
    for (folder, message) in unusable {
        let finding = Finding::new(Code::SnapshotUnusable, None, message);
        findings.push(finding.fixed_by(Steps::command(format!("mv {} .", shell_path(folder)))));
    }
    for folder in &directory.snapshots.unfinished {
        let message = format!("{} was never finished", folder.display());
        let finding = Finding::new(Code::SnapshotUnfinished, None, message);
        let delete = Steps::command(format!("rm -r {}", shell_path(folder)))
            .after_dry_run(format!("ls -l {}", shell_path(folder)))
            .reaching("A server that is running may still be writing this folder.");
        findings.push(finding.fixed_by(delete));
    }
    Ok(loading)
}
