//! The rules by which Nomad's restore fails: a record's type, its fields and its indexes.
//!
//! The only references that matter to it are those from a job to its companions.

use std::{collections::BTreeMap, hash::BuildHasher};

use foldhash::{HashMap, quality::RandomState};

use super::{
    Type,
    companions::Companions,
    entry::Entry,
    origin::{NEWEST_KNOWN, Origin},
    tables::Descriptor,
};
use crate::{
    base::{
        collector::Collector,
        error::Location,
        finding::{Code, Finding},
        mend::Mend,
        names::uuid,
        release::{Release, Version},
        units::counted,
    },
    format::{
        scan::pass::Scanned,
        wire::{field_map::FieldMap, go},
    },
    schema::shape::RequiredForm,
};

/// This one release takes the time table, which earlier ones write first, for the end of the state.
const STOPS_AT_TIME_TABLE: Version = Version(1, 9, 2);

#[derive(Default)]
pub(crate) struct Rules {
    findings: Collector,
    /// The first record of each type, and how many there are.
    types: BTreeMap<Type, (Location, u64)>,
    /// The last record of each row, under two hashes of its identity.
    rows: HashMap<[u64; 2], Location>,
    hashers: [RandomState; 2],
    companions: Companions,
}

/// The first field that an index of the server's can't take.
fn index_fault(entry: &Entry<'_>, descriptor: &Descriptor) -> Option<(Code, String)> {
    let fields = &entry.fields;
    for required in descriptor.required {
        let text = fields.text(required.field);
        if text.is_empty() {
            return Some((Code::IdentityEmpty, format!("has no {}", required.field)));
        }
        if required.form == RequiredForm::Uuid && uuid(text).is_none() {
            return Some((Code::UuidInvalid, format!("has a {} that is no UUID", required.field)));
        }
    }
    match entry.kind {
        Type::ALLOC => allocation_fault(entry),
        // A restore takes these three, and the leader dies when it takes up the work that they stand for.
        Type::EVAL if !entry.is_terminal() && !matches!(fields.text("Status"), b"pending" | b"blocked") => {
            Some((Code::FieldInvalid, "has a Status that Nomad does not know".into()))
        }
        Type::EVAL if has_nil_among_failures(entry) => {
            Some((Code::FieldInvalid, "has nil among its FailedTGAllocs".into()))
        }
        Type::DEPLOYMENT if fields.inner("TaskGroups").has_nil_value() => {
            Some((Code::FieldInvalid, "has nil among its TaskGroups".into()))
        }
        Type::SCALING_POLICY if fields.is_nil("Target") => {
            Some((Code::IdentityEmpty, "has no Target".into()))
        }
        Type::TOKEN if go::is_set_before_1970(fields.text("ExpirationTime")) => {
            Some((Code::FieldInvalid, "has an ExpirationTime before 1970".into()))
        }
        _ => None,
    }
}

/// Whether an evaluation has nil for a group that it could not place, or for what a task of one lacked.
fn has_nil_among_failures(evaluation: &Entry<'_>) -> bool {
    let groups = evaluation.fields.inner("FailedTGAllocs");
    groups.has_nil_value()
        || groups.values().any(|group| FieldMap::read(group).inner("ResourcesExhausted").has_nil_value())
}

fn allocation_fault(entry: &Entry<'_>) -> Option<(Code, String)> {
    let deployment = entry.fields.text("DeploymentID");
    if !deployment.is_empty() && uuid(deployment).is_none() {
        return Some((Code::UuidInvalid, "has a DeploymentID that is no UUID".into()));
    }
    // A server works the one out from the other, and follows each pointer without looking.
    if entry.fields.is_nil("AllocatedResources") && entry.fields.inner("TaskResources").has_nil_value() {
        return Some((
            Code::FieldInvalid,
            "has no AllocatedResources, and nil among its TaskResources".into(),
        ));
    }
    None
}

/// Why a server can't restore a record of a type that it knows.
pub(crate) fn fault(entry: &Entry<'_>) -> Option<Finding> {
    let descriptor = entry.kind.descriptor()?;
    let location = entry.record.location();
    if let Some(flaw) = &entry.flaw {
        let field = if flaw.field.is_empty() { "its body" } else { &flaw.field };
        let message = format!("{} can't be decoded at {field}: {}", entry.describe(), flaw.error.problem);
        return Some(Finding::new(Code::FieldInvalid, location, message).fixed_by(Mend::ConvertFields));
    }
    let (code, what) = index_fault(entry, descriptor)?;
    Some(Finding::new(code, location, format!("{} {what}", entry.describe())).fixed_by(Mend::Drop))
}

/// Why the target may not restore the `count` records of a type, of which the first is at `location`.
fn type_finding(kind: Type, location: Location, count: u64, target: Release) -> Option<Finding> {
    if kind == Type::TIME_TABLE && target.version == STOPS_AT_TIME_TABLE {
        let message =
            format!("Nomad {target} stops reading at the time table, which comes first. Use 1.9.3 or later");
        return Some(Finding::new(Code::RestoreEndsEarly, location, message));
    }
    let records = format!("{} of type {kind}", counted(count, "record"));
    let is_newer_than_known = Version(target.version.0, target.version.1, 0) > NEWEST_KNOWN;
    let is_for_enterprise = kind > Type::NAMESPACE;
    let message = match kind.descriptor() {
        Some(_) if kind.is_restored_by(target) => return None,
        Some(_) => format!("Nomad {target} does not restore the {records}"),
        None if is_newer_than_known || target.enterprise && is_for_enterprise => {
            let message = format!("the {records} went unchecked, since snaptool does not know the type");
            return Some(Finding::new(Code::TypeUnknown, location, message));
        }
        None if is_for_enterprise => {
            format!("Nomad {target} does not restore the {records}, though Nomad Enterprise may")
        }
        None => format!("Nomad {target} does not restore the {records}"),
    };
    Some(Finding::new(Code::TypeUnsupported, location, message).fixed_by(Mend::DropType(kind.0)))
}

impl Rules {
    /// Rules that list all findings of these codes, and not only the first thousand.
    pub fn listing_all(codes: Vec<Code>) -> Self {
        Self { findings: Collector::listing_all(codes), ..Self::default() }
    }

    pub fn visit(&mut self, entry: &Entry<'_>) {
        self.types.entry(entry.kind).or_insert((entry.record.location(), 0)).1 += 1;
        if let Some(finding) = fault(entry) {
            self.findings.push(finding);
        } else if let Some(descriptor) = entry.kind.descriptor() {
            self.note_row(entry, descriptor);
        }
        self.companions.visit(entry);
    }

    fn note_row(&mut self, entry: &Entry<'_>, descriptor: &Descriptor) {
        let part = |at: usize| match descriptor.identity.get(at) {
            Some(name) => (entry.fields.text(name), entry.fields.number(name)),
            None => (&[][..], 0),
        };
        let identity = (entry.kind, entry.namespace(), part(0), part(1));
        let hashes = self.hashers.each_ref().map(|hasher| hasher.hash_one(identity));
        if let Some(earlier) = self.rows.insert(hashes, entry.record.location()) {
            let message = format!("{} comes again as record {}", entry.describe(), entry.record.ordinal());
            self.findings.push(Finding::new(Code::Duplicate, earlier, message).fixed_by(Mend::Drop));
        }
    }

    pub fn finish(mut self, scanned: &Scanned, origin: &Origin, target: Release) -> Collector {
        for (kind, (location, count)) in self.types {
            if let Some(finding) = type_finding(kind, location, count, target) {
                self.findings.push(finding);
            }
        }
        // What lies past damage would seem to be missing.
        for missing in self.companions.missing().iter().filter(|_| scanned.is_whole()) {
            self.findings.push(missing.finding());
        }
        if let Some(meta) = scanned.meta.as_ref().filter(|meta| meta.index < origin.last_index) {
            let message =
                format!("meta.json ends at index {}, and a table at {}", meta.index, origin.last_index);
            self.findings.push(Finding::new(Code::IndexBehind, None, message).fixed_by(Mend::RaiseIndex));
        }
        self.findings
    }
}
