//! What a server would make of its data directory at the next start.

use std::path::Path;

use crate::{
    analysis::verify::verify,
    archive::{directory, meta::Meta, source::Source},
    consul::versions::Release,
    finding::{Code, Finding},
    scan::pass::{Pass, Scanned},
    units::shell_path,
};

/// A server tries this many of its snapshots, newest first.
const TRIED: usize = 2;

/// Why a snapshot directory would not load, or else its index.
fn check(folder: &Path, target: Release) -> Result<u64, String> {
    let source = Source::open(folder).map_err(|error| error.to_string())?;
    match verify(&source, Some(target))
        .map_err(|error| error.to_string())?
        .findings
        .iter()
        .find(|finding| finding.is_error())
    {
        Some(fault) => Err(fault.to_string()),
        None => Ok(Pass::open(&source).ok().and_then(|pass| pass.meta()).map_or(0, |meta: Meta| meta.index)),
    }
}

/// Findings and notes, if the user named a data directory. `findings` are those about its newest snapshot.
pub(super) fn examine(
    source: &Source,
    scanned: &Scanned,
    findings: &[Finding],
    target: Release,
) -> (Vec<Finding>, Vec<String>) {
    let Some(newest) =
        source.path.parent().filter(|_| source.named.is_dir() && !directory::holds_state(&source.named))
    else {
        return Default::default();
    };
    let stops_load = |finding: &&Finding| {
        finding.is_error()
            && !matches!(finding.code, Code::NodeIdShared | Code::ScopeCollision | Code::SessionTtlInvalid)
    };
    let own = findings
        .iter()
        .find(stops_load)
        .map_or(Ok(scanned.meta.as_ref().map_or(0, |meta| meta.index)), |fault| Err(fault.to_string()));
    let checked: Vec<(&Path, Result<u64, String>)> = [(newest, own)]
        .into_iter()
        .chain(source.siblings.iter().map(|folder| (folder.as_path(), check(folder, target))))
        .collect();

    let mut found = Vec::new();
    let set_aside = |folder: &Path| format!("mv {} .", shell_path(folder));
    for (folder, outcome) in &checked {
        found.extend(outcome.as_ref().err().map(|why| {
            Finding::new(Code::SnapshotUnusable, None, format!("{} would not load: {why}", folder.display()))
                .fixed_by(set_aside(folder))
        }));
    }
    for folder in directory::list(&directory::snapshots_below(&source.named)).unwrap_or_default() {
        if directory::is_unfinished(&folder) {
            found.push(
                Finding::new(
                    Code::SnapshotUnfinished,
                    None,
                    format!("{} was never finished", folder.display()),
                )
                .fixed_by(format!("rm -r {}", shell_path(&folder))),
            );
        } else if folder.is_dir() && checked.iter().all(|(known, _)| *known != folder) {
            found.push(
                Finding::new(
                    Code::SnapshotUnusable,
                    None,
                    format!("{} lacks its state or a readable meta.json, and is ignored", folder.display()),
                )
                .fixed_by(set_aside(&folder)),
            );
        }
    }
    let loaded =
        checked.iter().take(TRIED).find_map(|(folder, outcome)| Some((folder, *outcome.as_ref().ok()?)));
    let log = source.log.as_ref().and_then(|log| log.range);
    if let Some(((folder, index), (first, _))) =
        loaded.zip(log).filter(|((_, index), (first, _))| first.saturating_sub(1) > *index)
    {
        found.push(Finding::new(
            Code::LogGap,
            None,
            format!("{} ends at index {index}, and the log starts only at {first}", folder.display()),
        ));
    }
    let note = match (loaded, log) {
        (Some((folder, index)), Some((_, last))) if last > index => {
            format!("A server would load {}, and replay the log up to index {last}.", folder.display())
        }
        (Some((folder, _)), _) => format!("A server would load {}.", folder.display()),
        (None, _) => "A server would not start: none of the snapshots that it tries would load.".into(),
    };
    (found, vec![note])
}
