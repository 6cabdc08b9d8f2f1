//! The two records that a job must have beside it.
//!
//! A new leader steps down if nothing says when a periodic job was last launched. A server lists no job
//! at all while one of them lacks its summary.

use foldhash::HashMap;
use jiff::Timestamp;

use super::{Type, entry::Entry};
use crate::{
    base::{
        error::Location,
        finding::{Code, Finding},
        mend::Mend,
        text::Text,
    },
    format::wire::{
        encode::{Encode, Encoded, Fields},
        go,
    },
};

#[derive(Default)]
struct JobRecords {
    job: Option<Location>,
    is_periodic: bool,
    has_launch: bool,
    has_summary: bool,
    groups: Vec<Text>,
}

#[derive(Default)]
pub(crate) struct Companions {
    /// Each job's records, by namespace and ID.
    jobs: HashMap<(Text, Text), JobRecords>,
    keeps_groups: bool,
}

/// A launch or a summary that a job lacks.
pub(crate) struct Missing<'a> {
    pub kind: Type,
    namespace: &'a Text,
    id: &'a Text,
    job: Location,
    groups: &'a [Text],
}

fn is_launched_by_clock(job: &Entry<'_>) -> bool {
    job.fields.inner("Periodic").flag("Enabled") && !job.fields.flag("Stop") && !job.is_parameterized()
}

impl Companions {
    /// The rules for a caller that will make the missing records.
    pub fn for_making() -> Self {
        Self { keeps_groups: true, ..Self::default() }
    }

    fn of_job(&mut self, entry: &Entry<'_>, field: &str) -> &mut JobRecords {
        self.jobs.entry((entry.namespace().into(), entry.fields.text(field).into())).or_default()
    }

    pub fn visit(&mut self, entry: &Entry<'_>) {
        match entry.kind {
            Type::JOB => {
                let keeps_groups = self.keeps_groups;
                let records = self.of_job(entry, "ID");
                records.job = Some(entry.record.location());
                records.is_periodic = is_launched_by_clock(entry);
                if keeps_groups {
                    records.groups =
                        entry.fields.items("TaskGroups").map(|group| group.text("Name").into()).collect();
                }
            }
            Type::PERIODIC_LAUNCH => self.of_job(entry, "ID").has_launch = true,
            Type::JOB_SUMMARY => self.of_job(entry, "JobID").has_summary = true,
            _ => {}
        }
    }

    /// Launches first, as a server writes them.
    pub fn missing(&self) -> Vec<Missing<'_>> {
        let mut missing = Vec::new();
        for ((namespace, id), records) in &self.jobs {
            let Some(job) = records.job else { continue };
            let lacking = |kind: Type| Missing { kind, namespace, id, job, groups: &records.groups };
            if records.is_periodic && !records.has_launch {
                missing.push(lacking(Type::PERIODIC_LAUNCH));
            }
            if !records.has_summary {
                missing.push(lacking(Type::JOB_SUMMARY));
            }
        }
        missing.sort_by_key(|missing| (missing.kind, missing.job.record));
        missing
    }
}

impl Missing<'_> {
    pub fn finding(&self) -> Finding {
        let (code, what) = match self.kind {
            Type::PERIODIC_LAUNCH => {
                (Code::LaunchMissing, "is periodic, and has no record of its last launch")
            }
            _ => (Code::SummaryMissing, "has no summary"),
        };
        Finding::new(code, self.job, format!("job {}/{} {what}", self.namespace, self.id))
            .fixed_by(Mend::AddCompanion)
    }

    /// The body of a launch at this time, or of a summary whose counts are all 0.
    pub fn made_at(&self, time: Timestamp, index: u64) -> Encoded<Vec<u8>> {
        let (id, namespace, time) = (&self.id.0[..], &self.namespace.0[..], &go::encode_time(time)[..]);
        let no_counts = Fields(&[]);
        let names = self.groups.iter().filter_map(|group| str::from_utf8(&group.0).ok());
        let groups: Vec<(&str, &dyn Encode)> = names.map(|name| (name, &no_counts as &dyn Encode)).collect();
        let groups = Fields(&groups);
        let mut fields: Vec<(&str, &dyn Encode)> =
            vec![("CreateIndex", &index), ("ModifyIndex", &index), ("Namespace", &namespace)];
        if self.kind == Type::PERIODIC_LAUNCH {
            fields.push(("ID", &id));
            fields.push(("Launch", &time));
        } else {
            fields.push(("JobID", &id));
            fields.push(("Summary", &groups));
        }
        fields.sort_by_key(|(name, _)| *name);
        Encoded(Fields(&fields).encoded())
    }
}
