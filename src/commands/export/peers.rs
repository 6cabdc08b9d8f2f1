//! A `peers.json`, with which servers that have lost their quorum are told who they are.

use std::net::{IpAddr, SocketAddr};

use serde::Serialize;

use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding},
        hint::{Hint, Setting},
        text::Text,
        units::some_of,
    },
    commands::log::{
        data_dir::DataDir,
        roster::{Liveness, Roster, Seat, Standing, Stored, host_of},
    },
    evidence::inventory::Inventories,
    format::archive::source::Source,
    product::{
        any::AnyProduct,
        consul::{
            rules::quorum::known_nodes,
            state::{CatalogDetail, Parts, State},
        },
    },
};

/// How many servers an error names.
const NAMED: usize = 9;

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Peer {
    /// Under raft protocol 2, a server is only its address.
    Address(String),
    Identified {
        id: String,
        address: String,
        non_voter: bool,
    },
}

/// Who is to stay.
pub(crate) struct PeersRequest<'a> {
    /// IDs, addresses, hosts or node names.
    pub without: &'a [String],
    /// Lists of members. With these, only the servers that they show to be alive stay.
    pub inventories: &'a Inventories,
    /// A choice that applies without inventories: leave out those that the catalog records as failed.
    pub only_healthy: bool,
    /// Only the server whose data directory it is stays.
    pub only_own: bool,
}

pub(crate) struct Peers {
    pub peers: Vec<Peer>,
    pub warnings: Vec<Finding>,
}

fn doubt(message: String) -> Finding {
    Finding::note(Code::ServerInDoubt, message)
}

fn is_named(seat: &Seat, name: &str) -> bool {
    let server = &seat.server;
    name.eq_ignore_ascii_case(&server.id)
        || name == server.address
        || name == host_of(&server.address)
        || seat.name.as_ref().is_some_and(|own| own.0.eq_ignore_ascii_case(name.as_bytes()))
}

fn all_are(roster: &Roster) -> String {
    format!("They are: {}.", some_of(roster.seats.iter().map(Seat::label), NAMED))
}

fn not_named<'a>(roster: &'a Roster, without: &[String]) -> Result<Vec<&'a Seat>> {
    let mut kept: Vec<&Seat> = roster.seats.iter().collect();
    for name in without.iter().map(|name| name.trim()) {
        let problem = match roster.seats.iter().filter(|seat| is_named(seat, name)).count() {
            0 => "matches no server",
            1 => {
                kept.retain(|seat| !is_named(seat, name));
                continue;
            }
            _ => "matches several servers",
        };
        return Err(Error::invalid(format!("{name} {problem}"))
            .about(Setting::WithoutServer)
            .hint(all_are(roster)));
    }
    Ok(kept)
}

fn keep_own(kept: &mut Vec<&Seat>, roster: &Roster, directory: Option<&DataDir>) -> Result<()> {
    let Some(directory) = directory else {
        return Err(Error::invalid("only a data directory says which server it belongs to"));
    };
    let id = directory.node_id().map_err(|error| error.suggest(Hint::NameTheDead))?;
    kept.retain(|seat| seat.server.id.eq_ignore_ascii_case(&id));
    if kept.is_empty() {
        let message =
            format!("this server's ID, {}, is not among those that could stay", Text::from(id.as_str()));
        return Err(Error::invalid(message).hint(all_are(roster)));
    }
    Ok(())
}

fn keep_alive(kept: &mut Vec<&Seat>, roster: &Roster, warnings: &mut Vec<Finding>) -> Result<()> {
    if !roster.has_live_evidence {
        return Err(Error::invalid("no list of members has any of these servers").hint(all_are(roster)));
    }
    for seat in kept.iter() {
        match (seat.liveness, &seat.moved_to) {
            (Liveness::Alive, None) => {}
            (Liveness::Alive, Some(host)) => warnings.push(doubt(format!(
                "{} is alive at {host} now, so the file has that host, with the old port.",
                seat.label()
            ))),
            (Liveness::Dead, _) => {
                warnings.push(doubt(format!("The file leaves out {}, which is not alive.", seat.label())))
            }
            (Liveness::Unknown, _) => {
                let message = format!("the list of members does not show whether {} is alive", seat.label());
                let hint = if roster.lacks_ids { Hint::BringLiveEvidence } else { Hint::NameTheDead };
                return Err(Error::invalid(message).suggest(hint));
            }
        }
    }
    kept.retain(|seat| seat.liveness == Liveness::Alive);
    Ok(())
}

fn go_by_stored(
    kept: &mut Vec<&Seat>,
    roster: &Roster,
    only_healthy: bool,
    warnings: &mut Vec<Finding>,
) -> Result<()> {
    for seat in kept.iter() {
        let what = match seat.stored {
            None | Some(Standing::NotFailed) => continue,
            Some(Standing::Failed) => "had failed when the snapshot was taken",
            Some(Standing::Replaced(_)) => "may have been replaced under another ID",
            Some(Standing::Missing) => "is not in the snapshot's catalog",
        };
        let fate = if only_healthy { "leaves out" } else { "still lists" };
        warnings.push(doubt(format!("The file {fate} {}, which {what}.", seat.label())));
    }
    if only_healthy {
        kept.retain(|seat| !seat.has_stored_failure());
        // These would have kept the quorum, so if it is lost, a failure went unrecorded.
        let voters = kept.iter().filter(|seat| seat.server.is_voter()).count() as u64;
        if voters > 1 && voters >= roster.majority() {
            let message = "what is stored does not show which servers are alive: \
                a cluster without a quorum can't record its failures";
            return Err(Error::invalid(message).hint(all_are(roster)).suggest(Hint::BringLiveEvidence));
        }
    }
    let message = "A majority of the listed servers must be alive, and stored data can't show that.";
    warnings.push(doubt(message.into()).fixed_by(Hint::PipeMembers));
    Ok(())
}

/// What would stop the server's own recovery.
fn require_replayable(directory: &DataDir, snapshot_index: u64) -> Result<()> {
    let why = if let Some(fault) = directory.damage().next() {
        format!("its log is damaged ({fault})")
    } else if !directory.timeline.holes_after(snapshot_index).is_empty() {
        "its log lacks entries".into()
    } else if let Some(index) = directory.first_chunk_after(snapshot_index) {
        format!("its log has a chunked write at index {index}, which Consul's own recovery can't replay")
    } else {
        return Ok(());
    };
    let error = Error::harmful(format!("this server would crash on a peers.json: {why}"));
    Err(error.suggest(Hint::recover(
        "Recover its state first, and give that to each survivor with `snaptool rescue --install`",
        &directory.path,
    )))
}

/// A member's own port is that of gossip, so a server that has moved keeps its raft port.
fn present_address(seat: &Seat) -> String {
    let host = seat.moved_to.as_ref().and_then(|host| host.to_string().parse::<IpAddr>().ok());
    let port = seat.server.address.rsplit_once(':').and_then(|(_, port)| port.parse().ok());
    host.zip(port).map_or_else(|| seat.server.address.clone(), |moved| SocketAddr::from(moved).to_string())
}

fn choose(
    stored: Option<Stored<'_>>,
    directory: Option<&DataDir>,
    request: &PeersRequest<'_>,
) -> Result<Peers> {
    for inventory in &request.inventories.all {
        inventory.require_no_older(stored.and_then(|stored| stored.meta))?;
    }
    let roster = Roster::new(stored, directory, request.inventories);
    if roster.seats.is_empty() {
        let hint = match directory {
            Some(_) => "Neither its snapshots nor its log has a membership. Try another server's directory.",
            None => "Give an archive or a data directory: a bare state.bin has no membership.",
        };
        return Err(Error::invalid("the input names no servers").hint(hint));
    }
    let mut warnings = Vec::new();
    let mut kept = not_named(&roster, request.without)?;
    if request.only_own {
        keep_own(&mut kept, &roster, directory)?;
    } else if request.inventories.all.is_empty() {
        go_by_stored(&mut kept, &roster, request.only_healthy, &mut warnings)?;
    } else {
        keep_alive(&mut kept, &roster, &mut warnings)?;
    }
    // A server that stays alone must vote.
    let votes = |seat: &Seat| seat.server.is_voter() || request.only_own;
    if !kept.iter().any(|seat| votes(seat)) {
        return Err(Error::invalid("no voter would be left, and a server refuses such a peers.json")
            .hint("Leave out fewer servers."));
    }
    if let Some(directory) = directory {
        let snapshot_index = stored.and_then(|stored| stored.meta).map_or(0, |meta| meta.index);
        require_replayable(directory, snapshot_index)?;
    }
    let has_ids = roster.seats.iter().any(|seat| seat.server.id != seat.server.address);
    let peer = |seat: &Seat| {
        let (id, address) = (seat.server.id.clone(), present_address(seat));
        if has_ids {
            Peer::Identified { id, address, non_voter: !votes(seat) }
        } else {
            Peer::Address(address)
        }
    };
    Ok(Peers { peers: kept.into_iter().map(peer).collect(), warnings })
}

pub(crate) fn peers(source: &Source, request: &PeersRequest<'_>) -> Result<Peers> {
    let (product, pass) = AnyProduct::open(source)?;
    let (nodes, scanned) = if product == AnyProduct::Consul {
        let mut parts = Parts { catalog: CatalogDetail::Outline, ..Parts::default() };
        let (State { catalog, .. }, scanned) = State::read(pass, &mut parts)?;
        (known_nodes(&catalog), scanned)
    } else {
        (Vec::new(), product.walk(pass, |_| {})?)
    };
    // A wrong list can split a cluster in two, so none is made from a file that is in doubt.
    scanned.require_intact()?;
    let stored = Stored { meta: scanned.meta.as_ref(), nodes: &nodes };
    choose(Some(stored), DataDir::read(&source.named)?.as_ref(), request)
}

pub(crate) fn peers_of_log(directory: &DataDir, request: &PeersRequest<'_>) -> Result<Peers> {
    directory.require_known_product()?;
    choose(None, Some(directory), request)
}
