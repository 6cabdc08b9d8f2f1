//! What a server does when a row is written: the index rows that move, and the virtual IP that a service
//! gets.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::cascade::Cascade;
use crate::{
    base::{
        error::{Error, Result},
        name_table::ScopeId,
        names::{Scope, folded},
    },
    format::wire::encode::{Encode, Encoded, Fields, set_field},
    product::consul::{
        entry::Entry,
        identity::Identity,
        state::{
            State,
            virtual_ips::{VIRTUAL_TAG, address_at, offset_of, stored, tagged_address, tagged_offset},
        },
        tables::RecordType,
        versions::FLAT_VIRTUAL_IPS,
        views::{register::CatalogPart, row::Row},
    },
    rewrite::patch::Fetch,
};

/// A record to be written, and what it means for the rest of a state.
#[derive(Clone)]
pub(crate) struct NewRow {
    record: Fetch,
    record_type: RecordType,
    is_node: bool,
    /// The partition, the peer and the namespace.
    scope: [Vec<u8>; 3],
    /// The names of the index rows that move with it.
    index_rows: Vec<Vec<u8>>,
    /// For an instance with a virtual IP, its service in the mesh and the offset of that address.
    virtual_ip: Option<(Vec<u8>, u32)>,
}

/// The virtual IPs, with those that have been handed out to written rows.
pub(crate) struct AddressBook {
    /// The offset of each service's address, by its label in lower case.
    by_service: HashMap<Vec<u8>, u32>,
    taken: HashSet<u32>,
    highest: u32,
}

fn index_rows(entry: &Entry<'_>) -> Vec<Vec<u8>> {
    let Row::Register(register) = entry.row else {
        let of_table = entry.record_type().descriptor().and_then(|descriptor| descriptor.index_row);
        return vec![of_table.unwrap_or("kvs").into()];
    };
    let mut names: Vec<Vec<u8>> =
        vec!["nodes".into(), "services".into(), "checks".into(), [b"node.", register.node.name].concat()];
    let of_checks = register.checks.iter().map(|check| check.service_name);
    for service in of_checks.chain(register.service.map(|service| service.name)) {
        names.push([b"service.", service].concat());
    }
    names
}

impl NewRow {
    /// `record` gives the bytes of `entry`, or of an edited copy, when they are due.
    pub fn new(entry: &Entry<'_>, record: Fetch) -> Self {
        let Scope { partition, peer, namespace } = Identity::of(entry).scope;
        let register = if let Row::Register(register) = entry.row { Some(register) } else { None };
        let in_mesh = register
            .and_then(|register| register.service)
            .filter(|service| service.is_sidecar() || service.is_native);
        Self {
            record,
            record_type: entry.record_type(),
            is_node: register.is_some_and(|register| register.part() == CatalogPart::Node),
            scope: [partition, peer, namespace].map(Vec::from),
            index_rows: index_rows(entry),
            virtual_ip: in_mesh
                .and_then(|service| Some((service.owner().into(), tagged_offset(entry, VIRTUAL_TAG)?))),
        }
    }
}

impl AddressBook {
    fn of(state: &State) -> Self {
        let (ips, catalog) = (&state.virtual_ips, &state.catalog);
        let by_service: HashMap<Vec<u8>, u32> = ips
            .assigned
            .iter()
            .map(|row| (folded(&catalog.service_label(row.service).0), offset_of(&row.ip)))
            .collect();
        let taken: HashSet<u32> = by_service.values().copied().collect();
        let highest =
            taken.iter().copied().chain(ips.counter.map(|counter| counter.offset)).max().unwrap_or(0);
        Self { by_service, taken, highest }
    }
}

fn with_address(record: &[u8], offset: u32) -> Result<Vec<u8>> {
    let (type_byte, body) = record.split_at(1.min(record.len()));
    let body = set_field(body, &tagged_address(VIRTUAL_TAG), &address_at(offset).to_string().encoded());
    Ok([type_byte, &body.map_err(|_| Error::damaged("a sidecar's virtual IP can't be edited"))?].concat())
}

impl Cascade<'_> {
    pub fn write(&mut self, row: NewRow, replaces: Option<u64>) {
        let [partition, peer, namespace] = &row.scope;
        let scope = Scope { partition, peer, namespace };
        for name in &row.index_rows {
            self.rows.touch_existing(self.state.catalog.scopes.find(scope).unwrap_or_default(), name);
        }
        let mut record = row.record;
        if let Some((service, old_offset)) = row.virtual_ip.filter(|_| self.state.virtual_ips.is_enabled) {
            let offset = self.address_for(scope, &service, old_offset);
            if offset != old_offset {
                record = Arc::new(move || with_address(&record()?, offset));
            }
        }
        let mut before = self.state.bookkeeping.end_of(row.record_type);
        if let Some(ordinal) = replaces {
            self.patch.drop_record(ordinal);
            // A node goes last, because each of its instances and checks would write it over.
            if !row.is_node {
                before = ordinal;
            }
        }
        self.patch.fetch_before(before, record);
    }

    /// The address that a service has. One that has none gets its old one back, unless another has that by
    /// now.
    fn address_for(&mut self, scope: Scope<'_>, service: &[u8], old_offset: u32) -> u32 {
        let (state, label) = (self.state, folded(&scope.label(service).0));
        let book = self.addresses.get_or_insert_with(|| AddressBook::of(state));
        if let Some(&offset) = book.by_service.get(&label) {
            return offset;
        }
        let offset = if book.taken.contains(&old_offset) { book.highest + 1 } else { old_offset };
        book.by_service.insert(label, offset);
        book.taken.insert(offset);
        book.highest = book.highest.max(offset);
        if let Some(freed) = state.virtual_ips.freed.filter(|freed| freed.offset == offset) {
            self.patch.drop_record(freed.ordinal);
        }
        self.add_assignment(scope, service, offset);
        offset
    }

    fn add_assignment(&mut self, scope: Scope<'_>, service: &[u8], offset: u32) {
        let mut name: Vec<(&str, &dyn Encode)> = vec![("Name", &service)];
        for (field, part) in [("Namespace", &scope.namespace), ("Partition", &scope.partition)] {
            if !part.is_empty() {
                name.push((field, part));
            }
        }
        let (name, ip) = (Fields(&name), &stored(offset)[..]);
        let body = if FLAT_VIRTUAL_IPS.contains(&self.state.origin.target(None).release.version) {
            Fields(&[("IP", &ip), ("Service", &name)]).encoded()
        } else {
            let owner = Encoded(Fields(&[("Peer", &scope.peer), ("ServiceName", &name)]).encoded());
            Fields(&[
                ("CreateIndex", &self.index),
                ("IP", &ip),
                ("ModifyIndex", &self.index),
                ("Service", &owner),
            ])
            .encoded()
        };
        let before = self.state.bookkeeping.end_of(RecordType::VIRTUAL_IP);
        self.patch.insert_before(before, RecordType::VIRTUAL_IP.into(), &Encoded(body));
        self.rows.touch_existing(ScopeId::default(), "service-virtual-ips");
    }

    /// The counter must be past every address that was handed out, or a server would hand that out again.
    pub fn raise_address_counter(&mut self) {
        let Some(book) = &self.addresses else { return };
        let ip = &stored(book.highest)[..];
        match self.state.virtual_ips.counter {
            Some(counter) if counter.offset < book.highest => self.patch.set(counter.ordinal, &["IP"], &ip),
            Some(_) => {}
            None => {
                let before = self.state.bookkeeping.end_of(RecordType::FREE_VIRTUAL_IP);
                self.patch.insert_before(
                    before,
                    RecordType::FREE_VIRTUAL_IP.into(),
                    &Fields(&[("IP", &ip), ("IsCounter", &true)]),
                );
            }
        }
    }
}
