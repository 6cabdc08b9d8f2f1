//! Takes out of a state the instances that a replay can't touch, and puts them into the replay's result.
//!
//! A server then needs only the memory for the rest. One untouched instance of each service stays on each
//! node, so that the replay moves the same index rows, and frees no virtual IP that is still in use.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::PathBuf,
};

use bumpalo::Bump;
use foldhash::{HashMap, HashSet};

use super::{
    entry::{Entry, FieldCheck},
    log::needs::{Need, Needs},
    ops,
    state::{
        State,
        analysis::{Analysis, Parts, Seen},
        catalog::{Check, Instance, Member},
    },
    views::{register::CatalogPart, row::Row},
};
use crate::{
    base::{
        error::{Error, Result},
        hint::Hint,
        name_table::{Column, Id},
        names::folded,
        text::Safe,
    },
    format::{
        archive::source::Source,
        scan::{
            batch::Record,
            pass::{Pass, Scanned},
        },
        wire::{encode::set_field, field_map::FieldMap},
    },
    product::removal::LaterCommands,
    rewrite::{copy::Sink, patch::Patch},
};

/// Where a record is in the whole state.
#[derive(Clone, Copy)]
struct RecordPlace {
    ordinal: u64,
    offset: u64,
    length: usize,
}

pub(crate) struct Shelf {
    /// The whole state, as a bare file.
    path: PathBuf,
    file: File,
    /// The records of the instances and checks, in file order, by their node's label in lower case.
    by_node: HashMap<Vec<u8>, Vec<RecordPlace>>,
}

/// Notes where the catalog's records are, and which checks a command names.
struct CatalogPlaces {
    needs: Needs,
    places: Vec<(Member, RecordPlace)>,
    named_checks: Vec<Id<Check>>,
}

impl Analysis for CatalogPlaces {
    fn parts(&self) -> Parts {
        ops::PARTS
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, _: &State) {
        let (Row::Register(register), Some(member)) = (seen.entry.row, seen.member) else { return };
        let (record, node) = (seen.entry.record, register.node.name);
        let place =
            RecordPlace { ordinal: record.ordinal(), offset: record.offset(), length: record.bytes().len() };
        self.places.push((member, place));
        let is_named =
            |id: &[u8]| self.needs.has(Need::Check(node, id)) || self.needs.has(Need::Removed(node, id));
        if let Member::Check(id) = member
            && register.checks.iter().any(|check| is_named(check.id))
        {
            self.named_checks.push(id);
        }
    }
}

impl CatalogPlaces {
    /// Which instances the replay can do without.
    fn untouched(&self, state: &State) -> Column<Instance, bool> {
        let (catalog, needs) = (&state.catalog, &self.needs);
        let mut untouched = catalog.instances.column(false);
        for (id, ..) in catalog.present_instances() {
            let node = catalog.node_of(id);
            let (name, own) = (catalog.nodes.name(node), catalog.instances.name(id));
            // A config entry changes the addresses of gateways.
            untouched[id] = matches!(catalog.kind_of(id), b"typical" | b"connect-proxy")
                && !needs.removes_node(name, catalog.nodes[node].uuid)
                && !needs.has(Need::Instance(name, own))
                && !needs.has(Need::Removed(name, own));
        }
        let of_sessions = state.sessions.checks.iter().map(|(check, _)| check);
        let following_sessions = catalog.session_checks.iter().map(|(check, _)| check);
        for &check in self.named_checks.iter().chain(of_sessions).chain(following_sessions) {
            if let Some(instance) = catalog.checks[check].instance {
                untouched[instance] = false;
            }
        }
        let mut represented = HashSet::default();
        for (id, instance, service) in catalog.present_instances() {
            untouched[id] =
                untouched[id] && !represented.insert((catalog.node_of(id), service, instance.connects));
        }
        untouched
    }
}

impl Shelf {
    /// Reads a bare state that is rereadable. The patch takes out of it what goes on the shelf.
    pub fn fill(source: &Source, pass: Pass, later: &LaterCommands<'_>) -> Result<(Self, Patch, Scanned)> {
        let mut found =
            CatalogPlaces { needs: Needs::of(later)?, places: Vec::new(), named_checks: Vec::new() };
        let (state, scanned) = State::read(pass, &mut found)?;
        let (catalog, untouched) = (&state.catalog, found.untouched(&state));
        let file = File::open(&source.path).map_err(Error::on("open", &source.path))?;
        let (mut shelf, mut patch) =
            (Self { path: source.path.clone(), file, by_node: HashMap::default() }, Patch::default());
        // A record that holds several things can't be taken apart.
        for (member, place) in found.places.into_iter().filter(|_| catalog.compound.is_none()) {
            if let (node, Some(instance)) = catalog.place_of(member)
                && untouched[instance]
            {
                let label = catalog.scopes.get(catalog.nodes.within(node)).label(catalog.nodes.name(node));
                shelf.by_node.entry(folded(&label.0)).or_default().push(place);
                patch.drop_record(place.ordinal);
            }
        }
        Ok((shelf, patch, scanned))
    }

    fn read(&self, place: RecordPlace) -> Result<Vec<u8>> {
        let (mut file, mut bytes) = (&self.file, vec![0; place.length]);
        let read = file.seek(SeekFrom::Start(place.offset)).and_then(|_| file.read_exact(&mut bytes));
        read.map_err(Error::on("read", &self.path)).map(|()| bytes)
    }

    /// Writes what belongs after a record of the result. A server writes each instance and check as its
    /// node's record with one more field, so they get the node as the replay has left it.
    pub fn put_back(&mut self, record: Record<'_>, write: &mut Sink<'_>) -> Result<()> {
        let arena = Bump::new();
        let Row::Register(register) = Entry::read(record, FieldCheck::Viewed, &arena).row else {
            return Ok(());
        };
        if register.part() != CatalogPart::Node {
            return Ok(());
        }
        let label = folded(&register.node.scope.label(register.node.name).0);
        for place in self.by_node.remove(&label).unwrap_or_default() {
            let shelved = self.read(place)?;
            let fields = FieldMap::read(&shelved[1..]);
            let field = if fields.is_nil("Service") { "Check" } else { "Service" };
            let body = set_field(record.body(), &[field], fields.encoded(field));
            write(&[record.type_byte()])?;
            write(
                &body.map_err(|_| Error::damaged("a node's record can't be edited").at(record.location()))?,
            )?;
        }
        Ok(())
    }

    /// Fails if the result lacked a node that something on the shelf belongs to.
    pub fn require_empty(&self) -> Result<()> {
        let Some(node) = self.by_node.keys().next() else { return Ok(()) };
        let message = format!(
            "nothing was written: the replay removed node {}, and no entry showed that it would",
            Safe(node)
        );
        Err(Error::invalid(message).suggest(Hint::RaiseLimits))
    }
}
