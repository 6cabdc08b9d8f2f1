//! Sidecars whose virtual IP the state has not assigned to their service.

use foldhash::HashSet;

use crate::{
    base::{
        collector::Collector,
        finding::{Code, Finding},
        names::{fold, folded},
        text::Safe,
    },
    product::consul::{
        entry::Entry,
        state::virtual_ips::{address_at, tagged_offset},
        tables::RecordType,
        views::{on_demand::VirtualIp, row::Row},
    },
};

/// A server writes the assignments before the catalog.
#[derive(Default)]
pub(super) struct VirtualIpRules {
    /// The services, in lower case, that have an address or have been reported for the lack of one.
    settled: HashSet<Vec<u8>>,
    /// The state has handed out an address at some time.
    is_in_use: bool,
}

impl VirtualIpRules {
    pub fn visit(&mut self, entry: &Entry<'_>, findings: &mut Collector) {
        match (entry.row, entry.record_type()) {
            (Row::Register(register), _) if self.is_in_use => {
                let Some(service) =
                    register.service.filter(|service| service.is_sidecar() || service.is_native)
                else {
                    return;
                };
                let name = fold(service.owner());
                if self.settled.contains(&*name) {
                    return;
                }
                if let Some(offset) = tagged_offset(entry) {
                    let (service, address) = (Safe(service.owner()), address_at(offset));
                    let message = format!(
                        "service {service} has the virtual IP {address}, which no record assigns to it"
                    );
                    findings.push(Finding::new(Code::VirtualIpUnassigned, entry.record.location(), message));
                    self.settled.insert(name.into_owned());
                }
            }
            (Row::Other, RecordType::FREE_VIRTUAL_IP) => self.is_in_use = true,
            (Row::Other, RecordType::VIRTUAL_IP) => {
                if let Ok(row) = entry.record.deserialize::<VirtualIp<'_>>() {
                    self.settled.insert(folded(row.owner().1));
                }
            }
            _ => {}
        }
    }
}
