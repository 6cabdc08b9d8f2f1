//! The findings grouped by code, worst first, each with the command that fixes it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Doctor, Examined, Quorum, data_dir};
use crate::{
    analysis::{memory::model::ModelChoice, stale::Criteria},
    archive::source::Source,
    consul::{
        entry::{FieldCheck, walk_batches},
        state::origin::{Target, TargetSource},
    },
    error::{Location, Result},
    finding::{Code, Finding, Remedy, Severity},
    scan::pass::{Pass, Scanned},
    text::Text,
    units::shell_path,
};

/// How many of a group's findings are spelled out.
const EXAMPLES: usize = 20;

#[derive(Serialize)]
pub(crate) struct Diagnosis {
    pub file: Text,
    /// The file is damaged, and the rules saw only what could be read.
    pub partial: bool,
    #[serde(flatten)]
    pub target: Target,
    pub quorum: Option<Quorum>,
    pub findings: Vec<Group>,
    pub notes: Vec<String>,
}

/// The message, location and fix are those of its first finding.
#[derive(Serialize)]
pub(crate) struct Group {
    pub code: Code,
    pub severity: Severity,
    pub count: u64,
    pub message: String,
    pub location: Option<Location>,
    pub explanation: &'static str,
    pub fix: Option<String>,
    pub examples: Vec<Example>,
}

#[derive(Serialize)]
pub(crate) struct Example {
    pub message: String,
    pub location: Option<Location>,
    pub fix: Option<String>,
}

/// Whether the fix of a code can drop data. Only `repair` knows whether it does for a given record.
fn may_lose(code: Code) -> bool {
    use Code::*;
    !matches!(
        code,
        NotGzip
            | TarPadding
            | MemberUnexpected
            | MetaVersion
            | DirectoryName
            | CheckNodeMismatch
            | UuidInvalid
            | CoordinateMissing
            | PeerMismatch
            | NodeIdShared
            | IndexBehind
            | CaConfigBlank
            | PolicyMissing
            | LockOrphaned
    )
}

fn repair_command(code: Code, scanned: &Scanned, target: Target, file: &str) -> Option<String> {
    let chosen = match code.remedy() {
        Remedy::Elsewhere => return None,
        Remedy::Repair => String::new(),
        Remedy::CleanUp => format!(" --fix {code}"),
    };
    let is_of_wrapper = scanned.integrity.faults.iter().any(|fault| fault.code == code);
    let loses = if is_of_wrapper { scanned.integrity.puts_content_in_doubt() } else { may_lose(code) };
    let target = if target.source == TargetSource::Given {
        format!(" --target {}", target.release)
    } else {
        String::new()
    };
    Some(format!("snaptool repair {file}{target}{chosen}{}", if loses { " --allow-loss" } else { "" }))
}

impl Diagnosis {
    pub fn new(examined: &Examined<'_>, source: &Source, scanned: &Scanned) -> Self {
        let (target, file) = (examined.model.target, shell_path(&source.named));
        let (of_directory, mut notes) =
            data_dir::examine(source, scanned, &examined.findings, target.release);
        let mut groups = BTreeMap::<(Severity, Code), Group>::new();
        for Finding { code, severity, message, location, command } in
            examined.findings.iter().chain(&of_directory).cloned()
        {
            let fix = || command.clone().or_else(|| repair_command(code, scanned, target, &file));
            let group = groups.entry((severity, code)).or_insert_with(|| {
                let count = examined.unlisted.get(&code).copied().unwrap_or(0);
                Group {
                    code,
                    severity,
                    count,
                    message: message.clone(),
                    location,
                    explanation: code.explanation(),
                    fix: fix(),
                    examples: Vec::new(),
                }
            });
            group.count += 1;
            if group.examples.len() < EXAMPLES {
                group.examples.push(Example { message, location, fix: fix() });
            }
        }
        notes.extend(source.notes.iter().cloned());
        notes.extend(
            examined
                .judgement
                .warnings
                .iter()
                .filter(|_| !examined.facts.criteria.live.all.is_empty())
                .cloned(),
        );
        Self {
            file: source.name(),
            partial: !scanned.is_whole(),
            target,
            quorum: examined.quorum,
            findings: groups.into_values().collect(),
            notes,
        }
    }

    pub fn worst(&self) -> Option<Severity> {
        self.findings.first().map(|group| group.severity)
    }
}

pub(crate) fn diagnose(
    source: &Source,
    criteria: &Criteria,
    model_choice: &ModelChoice,
) -> Result<Diagnosis> {
    let mut doctor = Doctor::new(criteria, Vec::new());
    let scanned = walk_batches(Pass::open_consul(source)?, FieldCheck::Every, |entries| {
        doctor.visit(entries, |_, _| ())
    })?;
    Ok(Diagnosis::new(&doctor.finish(source, &scanned, model_choice)?, source, &scanned))
}
