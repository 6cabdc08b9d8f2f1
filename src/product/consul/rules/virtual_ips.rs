//! Virtual IPs that no record assigns, that two services share, or that a restore drops.

use foldhash::{HashMap, HashSet};

use crate::{
    base::{
        collector::Collector,
        error::Location,
        finding::{Code, Finding},
        fix::FollowUp,
        mend::Mend,
        names::{fold, folded},
        text::{Safe, Text},
        units::{counted, some_of},
    },
    product::consul::{
        entry::Entry,
        state::virtual_ips::{VIRTUAL_TAG, address_at, offset_of, tagged_offset},
        tables::RecordType,
        versions::APPLIES_MANUAL_VIRTUAL_IPS,
        views::{
            on_demand::{FreeVirtualIp, VirtualIp},
            register::{Register, ServiceView},
            row::Row,
        },
    },
};

struct Assignment {
    service: Text,
    name: Text,
    offset: u32,
    created: u64,
    location: Location,
}

/// A service that gives up a shared address.
struct Move {
    from: Assignment,
    to: u32,
}

/// A server writes the assignments before the catalog.
#[derive(Default)]
pub(super) struct VirtualIpRules {
    /// The services, in lower case, that have an address or have been reported for the lack of one.
    settled: HashSet<Vec<u8>>,
    /// The assignments that have not been held against each other yet.
    assignments: Vec<Assignment>,
    counter: Option<(Location, u32)>,
    freed: Option<(Location, u32)>,
    moves: Vec<Move>,
    with_manual_ips: Vec<Text>,
}

fn shared(location: Location, message: String, mend: Mend) -> Finding {
    Finding::new(Code::VirtualIpShared, location, message).fixed_by(mend)
}

impl VirtualIpRules {
    pub fn visit(&mut self, entry: &Entry<'_>, findings: &mut Collector) {
        match (entry.row, entry.record_type()) {
            (Row::Register(register), _) if self.counter.is_some() || self.freed.is_some() => {
                self.find_shared(findings);
                if let Some(service) = register.service {
                    self.find_unassigned(entry, service, findings);
                    self.find_old_tags(entry, register, service, findings);
                }
            }
            (Row::Other, RecordType::FREE_VIRTUAL_IP) => {
                let Ok(row) = entry.record.deserialize::<FreeVirtualIp<'_>>() else { return };
                let spare = Some((entry.record.location(), offset_of(row.ip.0)));
                if row.is_counter { self.counter = spare } else { self.freed = spare }
            }
            (Row::Other, RecordType::VIRTUAL_IP) => self.add_assignment(entry),
            _ => {}
        }
    }

    fn add_assignment(&mut self, entry: &Entry<'_>) {
        let Ok(row) = entry.record.deserialize::<VirtualIp<'_>>() else { return };
        let ((scope, name), offset) = (row.owner(), offset_of(row.ip.0));
        self.settled.insert(folded(name));
        if !row.manual_ips.is_empty() {
            self.with_manual_ips.push(scope.label(name));
        }
        if offset > 0 {
            let (service, location) = (scope.label(name), entry.record.location());
            self.assignments.push(Assignment {
                service,
                name: name.into(),
                offset,
                created: row.create_index,
                location,
            });
        }
    }

    /// The service that got an address first keeps it.
    fn find_shared(&mut self, findings: &mut Collector) {
        let Some(highest_in_use) = self.assignments.iter().map(|assignment| assignment.offset).max() else {
            return;
        };
        let mut highest = highest_in_use.max(self.counter.map_or(0, |(_, offset)| offset));
        let mut holders: HashMap<u32, Text> = HashMap::default();
        self.assignments.sort_by_key(|assignment| assignment.created);
        for assignment in std::mem::take(&mut self.assignments) {
            let holder = holders.entry(assignment.offset).or_insert_with(|| assignment.service.clone());
            if fold(&holder.0) != fold(&assignment.service.0) {
                highest = highest.saturating_add(1);
                let address = address_at(assignment.offset);
                let message = format!(
                    "services {holder} and {} both have the virtual IP {address}",
                    assignment.service
                );
                findings.push(shared(assignment.location, message, Mend::MoveVirtualIp(highest)));
                self.moves.push(Move { from: assignment, to: highest });
            }
        }
        if let Some((location, offset)) = self.counter.filter(|&(_, offset)| offset < highest) {
            let (last, needed) = (address_at(offset), address_at(highest));
            let message = format!("the counter of virtual IPs is at {last}, and must reach {needed}");
            findings.push(shared(location, message, Mend::MoveVirtualIp(highest)));
        }
        if let Some((location, offset)) = self.freed
            && let Some(holder) = holders.get(&offset)
        {
            let message = format!(
                "the virtual IP {} is listed as free, and service {holder} has it",
                address_at(offset)
            );
            findings.push(shared(location, message, Mend::DropEmpty));
        }
    }

    fn find_unassigned(&mut self, entry: &Entry<'_>, service: &ServiceView<'_>, findings: &mut Collector) {
        if !service.is_sidecar() && !service.is_native || self.settled.contains(&*fold(service.owner())) {
            return;
        }
        if let Some(offset) = tagged_offset(entry, VIRTUAL_TAG) {
            let (name, address) = (Safe(service.owner()), address_at(offset));
            let message =
                format!("service {name} has the virtual IP {address}, which no record assigns to it");
            findings.push(Finding::new(Code::VirtualIpUnassigned, entry.record.location(), message));
            self.settled.insert(folded(service.owner()));
        }
    }

    /// A service's instances in the mesh repeat its address, and so does a terminating gateway that links it.
    fn find_old_tags(
        &self,
        entry: &Entry<'_>,
        register: &Register<'_>,
        service: &ServiceView<'_>,
        findings: &mut Collector,
    ) {
        for Move { from, to } in &self.moves {
            let tag = if service.kind == b"terminating-gateway" {
                format!("{VIRTUAL_TAG}:{}", from.name)
            } else if fold(&register.scope(service.namespace).label(service.owner()).0)
                == fold(&from.service.0)
            {
                VIRTUAL_TAG.into()
            } else {
                continue;
            };
            if tagged_offset(entry, &tag) == Some(from.offset) {
                let message = format!(
                    "instance {} has the shared virtual IP for service {}",
                    Safe(service.id),
                    from.service
                );
                findings.push(shared(entry.record.location(), message, Mend::RetagVirtualIp(tag, *to)));
            }
        }
    }

    pub fn finish(&mut self, findings: &mut Collector) {
        self.find_shared(findings);
        if self.with_manual_ips.is_empty() {
            return;
        }
        let services = counted(self.with_manual_ips.len() as u64, "service");
        let message = format!(
            "a restore drops the manual virtual IPs of {services}: {}",
            some_of(&self.with_manual_ips, 5)
        );
        let finding = Finding::new(Code::ManualIpsDropped, None, message);
        findings.add(APPLIES_MANUAL_VIRTUAL_IPS.start.earlier(), finding.clone());
        findings.add(APPLIES_MANUAL_VIRTUAL_IPS, finding.fixed_by(FollowUp::AssignManualIps));
    }
}
