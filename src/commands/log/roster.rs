//! Raft's servers, and what is known of each.
//!
//! A cluster without a quorum can't record that its servers have failed. So what is stored can show
//! that a server had failed, and only a list of the gossip pool's members shows that one is alive.

use std::net::SocketAddr;

use super::data_dir::DataDir;
use crate::{
    base::{
        finding::{Code, Finding},
        names::uuid,
        text::Text,
    },
    evidence::{
        inventory::{GossipMember, Inventories},
        owner::InventoryKind,
    },
    format::archive::meta::{Meta, Server},
    product::{any::AnyProduct, questions::KnownNode},
};

/// What the lists of members say of a server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Liveness {
    Alive,
    /// The server is listed as failed or left, or the list lacks it.
    Dead,
    Unknown,
}

pub(crate) struct Seat {
    pub server: Server,
    pub name: Option<Text>,
    /// The server's standing by the snapshot's catalog. `None` if that is not of the same moment, or not of
    /// these servers.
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
    /// A list shows a server's name or address alive, and no ID by which to tell that it is that server.
    pub lacks_ids: bool,
}

/// A snapshot's own account of its servers.
#[derive(Clone, Copy)]
pub(crate) struct Stored<'a> {
    pub meta: Option<&'a Meta>,
    pub nodes: &'a [KnownNode],
}

struct ListedMember<'a> {
    name: &'a [u8],
    /// The node's ID, which is empty unless the list is of the long form.
    id: &'a [u8],
    /// The member's host, which is empty if the list has no addresses.
    host: String,
    is_alive: bool,
}

fn members(inventories: &Inventories) -> Vec<ListedMember<'_>> {
    let lists = inventories.all.iter().filter(|inventory| inventory.kind() == InventoryKind::Nodes);
    let all = lists.flat_map(|inventory| inventory.members());
    all.map(|GossipMember { name, id, address, is_alive }| ListedMember {
        name,
        id,
        host: host_of(&String::from_utf8_lossy(address)),
        is_alive,
    })
    .collect()
}

/// The name under which the log last registered this ID, and whether another ID has had it since.
fn logged_name(server: &Server, directory: &DataDir) -> Option<(Text, bool)> {
    let latest_first = || directory.servers.agents.iter().rev().map(|(_, agent)| agent);
    let own = latest_first().find(|logged| logged.node_id.0.eq_ignore_ascii_case(server.id.as_bytes()))?;
    let holder = latest_first().find(|logged| logged.node.0.eq_ignore_ascii_case(&own.node.0))?;
    Some((own.node.clone(), holder.node_id != own.node_id))
}

/// How a server was found among the members.
enum Match<'a> {
    /// The member has the server's ID.
    Identified(&'a ListedMember<'a>),
    /// The member has its name or address. So would a successor whose disk was wiped.
    Listed(&'a ListedMember<'a>),
    Absent,
    /// The server can't be told from another.
    Unclear,
}

fn find_member<'a>(seat: &Seat, all: &[Server], members: &'a [ListedMember<'a>]) -> Match<'a> {
    // Under raft protocol 2 a server has no ID but its address.
    if seat.server.id != seat.server.address && members.iter().any(|member| !member.id.is_empty()) {
        let own = members.iter().filter(|member| member.id.eq_ignore_ascii_case(seat.server.id.as_bytes()));
        let has_all_ids = members.iter().all(|member| !member.id.is_empty());
        match own.max_by_key(|member| member.is_alive) {
            Some(member) => return Match::Identified(member),
            None if has_all_ids => return Match::Absent,
            None => {}
        }
    }
    let host = host_of(&seat.server.address);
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
    all.iter().filter(|server| host_of(&server.address) == host).count() == 1
}

fn servers_at<'a>(address: &str, nodes: &'a [KnownNode]) -> impl Iterator<Item = &'a KnownNode> {
    let host = host_of(address);
    nodes.iter().filter(move |node| node.is_server && *node.address == *host.as_bytes())
}

fn node_of<'a>(server: &Server, nodes: &'a [KnownNode]) -> Option<&'a KnownNode> {
    let mut at_address = servers_at(&server.address, nodes);
    match uuid(server.id.as_bytes()) {
        // Old servers wrote no node IDs into a snapshot.
        Some(id) => nodes
            .iter()
            .find(|node| node.uuid == Some(id))
            .or_else(|| at_address.find(|node| node.uuid.is_none())),
        // Under raft protocol 2 a server has no ID but its address.
        None => at_address.next(),
    }
}

/// `all` is the membership at the moment of the catalog.
fn standing(server: &Server, all: &[Server], nodes: &[KnownNode]) -> Standing {
    if let Some(node) = node_of(server, nodes) {
        return if node.has_failed { Standing::Failed } else { Standing::NotFailed };
    }
    let is_at_another_port = |node: &KnownNode| {
        all.iter().any(|other| uuid(other.id.as_bytes()) == node.uuid && other.address != server.address)
    };
    match servers_at(&server.address, nodes).find(|node| !is_at_another_port(node)) {
        Some(successor) => Standing::Replaced(successor.name.clone()),
        None => Standing::Missing,
    }
}

fn mismatch(servers: &[Server], nodes: &[KnownNode]) -> Option<Mismatch> {
    if servers.iter().any(|server| node_of(server, nodes).is_some()) {
        None
    } else if nodes.iter().any(|node| node.is_server) {
        Some(Mismatch::OtherServers)
    } else {
        Some(Mismatch::NoServers)
    }
}

impl Roster {
    /// Makes the roster of the newest membership that is known.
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
            (Some(stored), _) => mismatch(servers, stored.nodes),
        };
        let nodes = stored.map(|stored| stored.nodes);
        let members = members(inventories);
        let mut roster = Self { seats: Vec::new(), mismatch, has_live_evidence: false, lacks_ids: false };
        for server in servers {
            let logged = directory.and_then(|directory| logged_name(server, directory));
            let in_catalog = nodes.and_then(|nodes| node_of(server, nodes)).map(|node| node.name.clone());
            let stored = nodes.filter(|_| mismatch.is_none()).map(|nodes| standing(server, servers, nodes));
            // The member of that name or address may be its successor.
            let has_successor =
                matches!(logged, Some((_, true))) || matches!(stored, Some(Standing::Replaced(_)));
            let name = logged.map(|(name, _)| name).or(in_catalog);
            let mut seat =
                Seat { server: server.clone(), name, stored, liveness: Liveness::Unknown, moved_to: None };
            match find_member(&seat, servers, &members) {
                Match::Identified(member) => {
                    roster.has_live_evidence = true;
                    seat.see(member, true);
                }
                Match::Listed(member) => {
                    roster.has_live_evidence = true;
                    let is_itself = server.id == server.address && !has_successor;
                    roster.lacks_ids |= member.is_alive && server.id != server.address;
                    seat.see(member, is_itself);
                    if !has_successor {
                        seat.name.get_or_insert_with(|| member.name.into());
                    }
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

    /// Says why names prove no server alive, if the list has only those.
    pub fn note_on_names(&self, product: AnyProduct) -> Option<Finding> {
        let message = format!(
            "The list of members has no node IDs, and a server that was wiped comes back under its old \
             name. To see who is alive, use {}.",
            product.conventions().members_command
        );
        self.lacks_ids.then(|| Finding::note(Code::ServerInDoubt, message))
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
    fn see(&mut self, member: &ListedMember<'_>, is_itself: bool) {
        if !member.is_alive {
            self.liveness = Liveness::Dead;
        } else if is_itself {
            self.liveness = Liveness::Alive;
            if !member.host.is_empty() && member.host != host_of(&self.server.address) {
                self.moved_to = Some(member.host.as_str().into());
            }
        }
        if is_itself {
            self.name.get_or_insert_with(|| member.name.into());
        }
    }
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Standing {
    /// No failure is recorded. That does not show it to be alive: a cluster without a quorum records no
    /// failure.
    NotFailed,
    Failed,
    /// The server of this name has its address, under another ID.
    Replaced(Text),
    Missing,
}

/// An address without its port.
pub(crate) fn host_of(address: &str) -> String {
    if let Ok(address) = address.parse::<SocketAddr>() {
        return address.ip().to_string();
    }
    match address.split_once(':') {
        Some((host, port)) if !port.contains(':') => host.into(),
        _ => address.into(),
    }
}
