//! Raft's servers, and what is known of each.
//!
//! A cluster without a quorum can't record that its servers have failed. So what is stored can show
//! that a server had failed, and only a list of the gossip pool's members shows that one is alive.

use super::data_dir::DataDir;
use crate::{
    base::text::Text,
    evidence::inventory::{Inventories, InventoryKind},
    format::archive::meta::{Meta, Server},
    product::consul::{
        rules::{quorum, quorum::Standing},
        state::catalog::Catalog,
    },
};

/// What the lists of members say of a server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Liveness {
    Alive,
    /// It is listed as failed or left, or the list lacks it.
    Dead,
    Unknown,
}

pub(crate) struct Seat {
    pub server: Server,
    pub name: Option<Text>,
    /// By the snapshot's catalog. `None` if that is not of the same moment, or not of these servers.
    pub stored: Option<Standing>,
    pub liveness: Liveness,
    /// Where it is listed as alive, if that is not at raft's address.
    pub moved_to: Option<Text>,
}

impl Seat {
    pub fn has_stored_failure(&self) -> bool {
        self.stored.as_ref().is_some_and(|standing| *standing != Standing::NotFailed)
    }

    /// `ID (NAME) at ADDRESS`
    pub fn label(&self) -> String {
        let (id, address) = (Text::from(self.server.id.as_str()), Text::from(self.server.address.as_str()));
        match &self.name {
            Some(name) => format!("{id} ({name}) at {address}"),
            None => format!("{id} at {address}"),
        }
    }
}

/// Why the catalog was not held against the membership.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mismatch {
    /// The membership changed at this index, after the snapshot.
    LaterMembership(u64),
    /// The catalog has servers, and none of them has a voter's ID.
    OtherServers,
    NoServers,
}

pub(crate) struct Roster {
    pub seats: Vec<Seat>,
    pub mismatch: Option<Mismatch>,
    /// A list of members was given, and it lists one of these servers.
    pub has_live_evidence: bool,
}

/// A snapshot's own account of its servers.
#[derive(Clone, Copy)]
pub(crate) struct Stored<'a> {
    pub meta: Option<&'a Meta>,
    pub catalog: &'a Catalog,
}

struct ListedMember<'a> {
    name: &'a [u8],
    /// Empty if the list has no addresses.
    host: String,
    is_alive: bool,
}

fn members(inventories: &Inventories) -> Vec<ListedMember<'_>> {
    let lists = inventories.all.iter().filter(|inventory| inventory.kind() == InventoryKind::Nodes);
    let all = lists.flat_map(|inventory| inventory.members());
    all.map(|(name, address, is_alive)| ListedMember {
        name,
        host: quorum::host_of(&String::from_utf8_lossy(address)),
        is_alive,
    })
    .collect()
}

/// The name under which the log last registered this ID, and whether another ID has had it since.
fn logged_name(server: &Server, directory: &DataDir) -> Option<(Text, bool)> {
    let latest_first = || directory.servers.registrations.iter().rev();
    let own = latest_first().find(|logged| logged.node_id.0.eq_ignore_ascii_case(server.id.as_bytes()))?;
    let holder = latest_first().find(|logged| logged.node.0.eq_ignore_ascii_case(&own.node.0))?;
    Some((own.node.clone(), holder.node_id != own.node_id))
}

/// How a server was found among the members.
enum Match<'a> {
    Listed(&'a ListedMember<'a>),
    Absent,
    /// It can't be told from another.
    Unclear,
}

fn find_member<'a>(seat: &Seat, all: &[Server], members: &'a [ListedMember<'a>]) -> Match<'a> {
    let host = quorum::host_of(&seat.server.address);
    let mut on_host = members.iter().filter(|member| member.host == host);
    if let Some(name) = &seat.name {
        let namesakes = members.iter().filter(|member| member.name.eq_ignore_ascii_case(&name.0));
        return match namesakes.max_by_key(|member| member.is_alive) {
            Some(member) => Match::Listed(member),
            // It may have been renamed.
            None if on_host.any(|member| member.is_alive) && has_host_to_itself(&host, all) => Match::Unclear,
            None => Match::Absent,
        };
    }
    if members.iter().any(|member| member.host.is_empty()) || !has_host_to_itself(&host, all) {
        return Match::Unclear;
    }
    match (on_host.next(), on_host.next()) {
        (None, _) => Match::Absent,
        (Some(member), None) => Match::Listed(member),
        (Some(_), Some(_)) => Match::Unclear,
    }
}

fn has_host_to_itself(host: &str, all: &[Server]) -> bool {
    all.iter().filter(|server| quorum::host_of(&server.address) == host).count() == 1
}

fn mismatch(servers: &[Server], catalog: &Catalog) -> Option<Mismatch> {
    let is_known = |server: &Server| quorum::node_of(server, catalog).is_some();
    if servers.iter().any(is_known) {
        None
    } else if quorum::has_servers(catalog) {
        Some(Mismatch::OtherServers)
    } else {
        Some(Mismatch::NoServers)
    }
}

impl Roster {
    /// Of the newest membership that is known.
    pub fn new(stored: Option<Stored<'_>>, directory: Option<&DataDir>, inventories: &Inventories) -> Self {
        let meta = stored.and_then(|stored| stored.meta);
        let logged = directory.and_then(|directory| directory.membership_after(meta));
        let servers =
            logged.map_or_else(|| meta.map(Meta::servers).unwrap_or_default(), |change| &change.servers);
        let mismatch = match (stored, logged) {
            (None, _) => None,
            (Some(_), Some(change)) if meta.is_none_or(|meta| change.index > meta.index) => {
                Some(Mismatch::LaterMembership(change.index))
            }
            (Some(stored), _) => mismatch(servers, stored.catalog),
        };
        let catalog = stored.map(|stored| stored.catalog);
        let members = members(inventories);
        let mut roster = Self { seats: Vec::new(), mismatch, has_live_evidence: false };
        for server in servers {
            let logged = directory.and_then(|directory| logged_name(server, directory));
            let in_catalog = catalog.and_then(|catalog| quorum::name_of(server, catalog));
            let standing = |catalog| quorum::standing(server, servers, catalog);
            let stored = catalog.filter(|_| mismatch.is_none()).map(standing);
            // The member of that name or address may be its successor.
            let has_successor =
                matches!(logged, Some((_, true))) || matches!(stored, Some(Standing::Replaced(_)));
            let name = logged.map(|(name, _)| name).or(in_catalog);
            let mut seat =
                Seat { server: server.clone(), name, stored, liveness: Liveness::Unknown, moved_to: None };
            match find_member(&seat, servers, &members) {
                Match::Listed(member) => {
                    roster.has_live_evidence = true;
                    seat.see(member, has_successor);
                }
                Match::Absent => seat.liveness = Liveness::Dead,
                Match::Unclear => {}
            }
            roster.seats.push(seat);
        }
        // A list that has none of the servers is of another cluster, and shows nothing.
        if !roster.has_live_evidence {
            for seat in &mut roster.seats {
                seat.liveness = Liveness::Unknown;
            }
        }
        roster
    }

    pub fn voters(&self) -> impl Iterator<Item = &Seat> {
        self.seats.iter().filter(|seat| seat.server.is_voter())
    }

    /// How many voters elect a leader.
    pub fn majority(&self) -> u64 {
        self.voters().count() as u64 / 2 + 1
    }
}

impl Seat {
    fn see(&mut self, member: &ListedMember<'_>, has_successor: bool) {
        if !member.is_alive {
            self.liveness = Liveness::Dead;
        } else if !has_successor {
            self.liveness = Liveness::Alive;
            if !member.host.is_empty() && member.host != quorum::host_of(&self.server.address) {
                self.moved_to = Some(member.host.as_str().into());
            }
        }
        if self.name.is_none() && !has_successor {
            self.name = Some(member.name.into());
        }
    }
}
