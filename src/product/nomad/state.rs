//! What a collection, a prune and a diagnosis must know of Nomad's rows. It takes some hundred bytes a row.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::Timestamp;

use super::{Type, claims::claimants, entry::Entry};
use crate::{
    base::{error::Location, names::uuid, text::Text},
    format::{
        scan::pass::Scanned,
        wire::{field_map::FieldMap, go},
    },
};

/// Nanoseconds since 1970.
pub(crate) type Nanos = u64;

/// Stands for a job's namespace and ID, whether or not the job exists.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct JobKey(usize);

/// Where a record is.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub ordinal: u64,
    offset: u64,
    pub bytes: u32,
    pub kind: Type,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum JobStatus {
    Pending,
    Running,
    Dead,
}

pub(crate) struct Job {
    pub place: Place,
    pub parent: Option<JobKey>,
    pub status: JobStatus,
    pub is_stopped: bool,
    /// The job is a batch job, which ends by itself.
    pub is_batch: bool,
    /// The job is periodic or parameterized, and launches other jobs.
    pub is_launcher: bool,
    /// The job counts as running until it is stopped, whatever its allocations do.
    pub runs_until_stopped: bool,
    pub is_tagged: bool,
    pub submitted: Nanos,
    /// The raft index at which its specification last changed.
    pub specified_at: u64,
    /// The policies for rescheduling, by group, for those whose failed allocations are replaced.
    pub reschedules: Vec<(Text, Reschedule)>,
}

#[derive(Clone, Copy)]
pub(crate) enum Reschedule {
    Unlimited,
    /// The attempts count within so long an interval.
    Within(Nanos),
}

pub(crate) struct Evaluation {
    pub place: Place,
    pub id: u128,
    pub job: JobKey,
    pub is_terminal: bool,
    pub is_batch: bool,
    pub modified: Nanos,
}

/// What its client last said of an allocation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ClientStatus {
    Pending,
    Running,
    Unknown,
    Failed,
    /// The allocation is complete or lost.
    Ended,
}

pub(crate) struct Allocation {
    pub place: Place,
    pub id: u128,
    pub job: JobKey,
    pub group: Text,
    pub evaluation: u128,
    pub deployment: u128,
    pub node: u128,
    pub client_status: ClientStatus,
    pub is_terminal: bool,
    pub may_run: bool,
    pub is_told_to_stop: bool,
    pub is_replaced: bool,
    pub last_reschedule: Option<Nanos>,
    pub created_at: u64,
    pub modified: Nanos,
}

pub(crate) struct Deployment {
    pub place: Place,
    pub id: u128,
    pub job: JobKey,
    pub is_terminal: bool,
    pub modified: Nanos,
}

pub(crate) struct Node {
    pub place: Place,
    pub id: u128,
    pub is_down: bool,
    pub has_storage_plugins: bool,
    pub modified: Nanos,
}

pub(crate) struct Registration {
    pub place: Place,
    pub job: JobKey,
    pub namespace: Text,
    pub service: Text,
    pub id: Text,
    pub allocation: u128,
    pub node: u128,
}

/// A version, a submission, a summary, a launch, a scaling policy or scaling events.
pub(crate) struct Attachment {
    pub place: Place,
    pub job: JobKey,
    /// The record is a version that a user has tagged, to keep it.
    pub is_tagged: bool,
}

/// The two sets of counts in a job's summary, as they are encoded.
pub(crate) struct JobSummary {
    pub ordinal: u64,
    pub groups: Vec<u8>,
    pub children: Vec<u8>,
}

pub(crate) struct ClaimedVolume {
    pub place: Place,
    pub name: String,
    pub allocations: Vec<u128>,
}

pub(crate) struct ExpiringToken {
    pub place: Place,
    pub accessor: Text,
    pub expires: Timestamp,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum KeyMaterial {
    /// No record has the key's ID.
    #[default]
    NoRecord,
    /// The root key's record has no key in it, or not the key that unwraps it.
    Removed,
    /// The key is outside the snapshot. Before 1.9, it is in each server's keystore.
    InKeystore,
    /// The key is in the record, where a key management service may have wrapped it.
    Present,
}

#[derive(Default)]
pub(crate) struct RootKey {
    pub material: KeyMaterial,
    pub is_active: bool,
    pub variables: u64,
}

#[derive(Default)]
pub(crate) struct State {
    keys_of_jobs: HashMap<(Text, Text), JobKey>,
    pub jobs: BTreeMap<JobKey, Job>,
    pub evaluations: Vec<Evaluation>,
    pub allocations: Vec<Allocation>,
    pub deployments: Vec<Deployment>,
    pub nodes: Vec<Node>,
    pub registrations: Vec<Registration>,
    pub attachments: Vec<Attachment>,
    pub summaries: HashMap<JobKey, JobSummary>,
    pub tokens: Vec<ExpiringToken>,
    pub volumes: Vec<ClaimedVolume>,
    /// By their IDs, the keys that exist or that a variable names.
    pub root_keys: BTreeMap<Text, RootKey>,
}

impl Place {
    pub fn of(entry: &Entry<'_>) -> Self {
        let record = entry.record;
        let bytes = record.bytes().len() as u32;
        Self { ordinal: record.ordinal(), offset: record.offset(), bytes, kind: entry.kind }
    }

    pub fn location(self) -> Location {
        Location::record(self.ordinal, self.offset)
    }
}

/// 0 if the field holds no UUID.
fn id(fields: &FieldMap<'_>, name: &str) -> u128 {
    uuid(fields.text(name)).unwrap_or_default()
}

fn reschedules(job: &FieldMap<'_>) -> Vec<(Text, Reschedule)> {
    let mut found = Vec::new();
    for group in job.items("TaskGroups") {
        let policy = group.inner("ReschedulePolicy");
        if policy.flag("Unlimited") {
            found.push((group.text("Name").into(), Reschedule::Unlimited));
        } else if policy.number("Attempts") > 0 {
            found.push((group.text("Name").into(), Reschedule::Within(policy.number("Interval"))));
        }
    }
    found
}

fn key_material(entry: &Entry<'_>) -> KeyMaterial {
    if entry.kind == Type::ROOT_KEY_META {
        return KeyMaterial::InKeystore;
    }
    let can_be_unwrapped = |wrapped: FieldMap<'_>| {
        let needs_own_key = matches!(wrapped.text("Provider"), b"aead" | b"");
        !needs_own_key || !wrapped.text("KeyEncryptionKey").is_empty()
    };
    if entry.fields.items("WrappedKeys").any(can_be_unwrapped) {
        KeyMaterial::Present
    } else {
        KeyMaterial::Removed
    }
}

impl State {
    /// Each job's key, namespace and ID, in no order.
    pub fn job_names(&self) -> impl Iterator<Item = (JobKey, &Text, &Text)> {
        self.keys_of_jobs.iter().map(|((namespace, id), key)| (*key, namespace, id))
    }

    /// Each row that belongs to a job, and goes when that is purged.
    pub fn rows_under_jobs(&self) -> impl Iterator<Item = (JobKey, Place)> {
        (self.attachments.iter().map(|row| (row.job, row.place)))
            .chain(self.evaluations.iter().map(|row| (row.job, row.place)))
            .chain(self.allocations.iter().map(|row| (row.job, row.place)))
            .chain(self.deployments.iter().map(|row| (row.job, row.place)))
            .chain(self.registrations.iter().map(|row| (row.job, row.place)))
    }

    /// When the state was saved. A bare state doesn't say, and its last change is an earlier and safer time.
    pub fn saved_at(&self, scanned: &Scanned) -> Timestamp {
        scanned.meta.as_ref().and_then(|meta| meta.time()).unwrap_or_else(|| {
            let evaluations = self.evaluations.iter().map(|evaluation| evaluation.modified);
            let last = evaluations.chain(self.allocations.iter().map(|allocation| allocation.modified)).max();
            Timestamp::from_nanosecond(last.unwrap_or(0).into()).unwrap_or_default()
        })
    }

    fn key(&mut self, namespace: &[u8], id: &[u8]) -> JobKey {
        let next = JobKey(self.keys_of_jobs.len());
        *self.keys_of_jobs.entry((namespace.into(), id.into())).or_insert(next)
    }

    fn job_in(&mut self, entry: &Entry<'_>, field: &str) -> JobKey {
        self.key(entry.namespace(), entry.fields.text(field))
    }

    pub fn visit(&mut self, entry: &Entry<'_>) {
        match entry.kind {
            Type::JOB => self.add_job(entry),
            Type::EVAL => self.add_evaluation(entry),
            Type::ALLOC => self.add_allocation(entry),
            Type::DEPLOYMENT => self.add_deployment(entry),
            Type::NODE => self.add_node(entry),
            Type::SERVICE => self.add_registration(entry),
            Type::TOKEN => self.add_token(entry),
            Type::CSI_VOLUME => {
                let (place, name) = (Place::of(entry), entry.describe());
                self.volumes.push(ClaimedVolume { place, name, allocations: claimants(entry) });
            }
            Type::JOB_VERSION
            | Type::PERIODIC_LAUNCH
            | Type::JOB_SUMMARY
            | Type::JOB_SUBMISSION
            | Type::SCALING_EVENTS
            | Type::SCALING_POLICY => self.add_attachment(entry),
            Type::VARIABLE => {
                self.root_keys.entry(entry.fields.text("KeyID").into()).or_default().variables += 1;
            }
            Type::ROOT_KEY | Type::ROOT_KEY_META => {
                let key = self.root_keys.entry(entry.fields.text("KeyID").into()).or_default();
                key.material = key_material(entry);
                key.is_active = entry.fields.text("State") == b"active";
            }
            _ => {}
        }
    }

    fn add_job(&mut self, entry: &Entry<'_>) {
        let fields = &entry.fields;
        let has_parent = !fields.text("ParentID").is_empty();
        let is_parameterized = entry.is_parameterized();
        let status = match fields.text("Status") {
            b"dead" => JobStatus::Dead,
            b"running" => JobStatus::Running,
            _ => JobStatus::Pending,
        };
        let job = Job {
            place: Place::of(entry),
            parent: has_parent.then(|| self.job_in(entry, "ParentID")),
            status,
            is_stopped: fields.flag("Stop"),
            is_batch: matches!(fields.text("Type"), b"batch" | b"sysbatch"),
            is_launcher: is_parameterized || fields.inner("Periodic").flag("Enabled"),
            runs_until_stopped: is_parameterized
                || !fields.is_nil("Periodic")
                || fields.text("Type") == b"system",
            is_tagged: !fields.is_nil("VersionTag"),
            submitted: fields.number("SubmitTime"),
            specified_at: fields.number("JobModifyIndex"),
            reschedules: if status == JobStatus::Dead { Vec::new() } else { reschedules(fields) },
        };
        let key = self.job_in(entry, "ID");
        self.jobs.insert(key, job);
    }

    fn add_evaluation(&mut self, entry: &Entry<'_>) {
        let job = self.job_in(entry, "JobID");
        self.evaluations.push(Evaluation {
            place: Place::of(entry),
            id: id(&entry.fields, "ID"),
            job,
            is_terminal: entry.is_terminal(),
            is_batch: entry.fields.text("Type") == b"batch",
            modified: entry.fields.number("ModifyTime"),
        });
    }

    fn add_allocation(&mut self, entry: &Entry<'_>) {
        let (job, fields) = (self.job_in(entry, "JobID"), &entry.fields);
        let (desired, client) = (fields.text("DesiredStatus"), fields.text("ClientStatus"));
        let last_reschedule = fields.inner("RescheduleTracker").items("Events").last();
        self.allocations.push(Allocation {
            place: Place::of(entry),
            id: id(fields, "ID"),
            job,
            group: fields.text("TaskGroup").into(),
            evaluation: id(fields, "EvalID"),
            deployment: id(fields, "DeploymentID"),
            node: id(fields, "NodeID"),
            client_status: match client {
                b"running" => ClientStatus::Running,
                b"unknown" => ClientStatus::Unknown,
                b"failed" => ClientStatus::Failed,
                b"complete" | b"lost" => ClientStatus::Ended,
                _ => ClientStatus::Pending,
            },
            is_terminal: entry.is_terminal(),
            may_run: entry.may_run(),
            is_told_to_stop: desired == b"stop",
            is_replaced: !fields.text("NextAllocation").is_empty(),
            last_reschedule: last_reschedule.map(|event| event.number("RescheduleTime")),
            created_at: fields.number("CreateIndex"),
            modified: fields.number("ModifyTime"),
        });
    }

    fn add_deployment(&mut self, entry: &Entry<'_>) {
        let job = self.job_in(entry, "JobID");
        self.deployments.push(Deployment {
            place: Place::of(entry),
            id: id(&entry.fields, "ID"),
            job,
            is_terminal: matches!(entry.fields.text("Status"), b"successful" | b"failed" | b"cancelled"),
            modified: entry.fields.number("ModifyTime"),
        });
    }

    fn add_node(&mut self, entry: &Entry<'_>) {
        let has_any = |name: &str| entry.fields.inner(name).values().next().is_some();
        self.nodes.push(Node {
            place: Place::of(entry),
            id: id(&entry.fields, "ID"),
            is_down: entry.fields.text("Status") == b"down",
            has_storage_plugins: has_any("CSINodePlugins") || has_any("CSIControllerPlugins"),
            modified: entry.fields.number("StatusUpdatedAt").saturating_mul(1_000_000_000),
        });
    }

    fn add_registration(&mut self, entry: &Entry<'_>) {
        let job = self.job_in(entry, "JobID");
        self.registrations.push(Registration {
            place: Place::of(entry),
            job,
            service: entry.fields.text("ServiceName").into(),
            namespace: entry.namespace().into(),
            id: entry.fields.text("ID").into(),
            allocation: id(&entry.fields, "AllocID"),
            node: id(&entry.fields, "NodeID"),
        });
    }

    fn add_token(&mut self, entry: &Entry<'_>) {
        if let Some(expires) = go::time(entry.fields.text("ExpirationTime")) {
            let accessor = entry.fields.text("AccessorID").into();
            self.tokens.push(ExpiringToken { place: Place::of(entry), accessor, expires });
        }
    }

    fn add_attachment(&mut self, entry: &Entry<'_>) {
        let (place, fields) = (Place::of(entry), &entry.fields);
        let job = match entry.kind {
            Type::JOB_VERSION | Type::PERIODIC_LAUNCH => self.job_in(entry, "ID"),
            Type::SCALING_POLICY => {
                let target = fields.inner("Target");
                self.key(target.text("Namespace"), target.text("Job"))
            }
            _ => self.job_in(entry, "JobID"),
        };
        self.attachments.push(Attachment { place, job, is_tagged: !fields.is_nil("VersionTag") });
        if entry.kind == Type::JOB_SUMMARY {
            let (groups, children) = (fields.encoded("Summary").into(), fields.encoded("Children").into());
            self.summaries.insert(job, JobSummary { ordinal: place.ordinal, groups, children });
        }
    }
}
