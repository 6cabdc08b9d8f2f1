//! The tables that `kubectl get pods`, `docker ps`, `consul members` and `nomad server members` print.

use std::net::{IpAddr, SocketAddr};

use super::{
    ReadingNote, Sighted,
    draft::{InventoryDraft, Refusal},
    ended_if, is_ended_pod,
};
use crate::{base::hint::Hint, evidence::owner::InventoryKind};

/// Where the cells are, counted in words.
#[derive(Clone, Copy)]
pub(super) enum Columns {
    Pods(PodColumns),
    Containers(ContainerColumns),
    Members,
    NomadServers,
    /// A table of Kubernetes' objects of this kind.
    NoPods(&'static str),
}

#[derive(Clone, Copy)]
pub(super) struct PodColumns {
    namespace: Option<usize>,
    name: usize,
    ready: Option<usize>,
    status: Option<usize>,
    address: Option<usize>,
    node: Option<usize>,
}

/// Many of Docker's cells have spaces in them or are empty, so only the outer ones can be found.
#[derive(Clone, Copy)]
pub(super) struct ContainerColumns {
    starts_with_id: bool,
    has_names_first: bool,
}

fn unreadable() -> Refusal {
    Refusal::new("the row does not fit the table's header", Hint::GiveTableAsPrinted)
}

/// The two numbers of a `READY` cell such as `1/2`.
fn ready(cell: &str) -> Option<(u32, u32)> {
    let (ready, all) = cell.split_once('/')?;
    Some((ready.parse().ok()?, all.parse().ok()?))
}

fn is_container_id(word: &str) -> bool {
    word.len() >= 12 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl Columns {
    pub fn of_header(words: &[&str]) -> Option<Self> {
        let at = |title: &str| words.iter().position(|word| word.eq_ignore_ascii_case(title));
        if [at("node"), at("address"), at("status")] == [Some(0), Some(1), Some(2)] {
            return Some(Self::Members);
        }
        if [at("name"), at("address"), at("port"), at("status")] == [Some(0), Some(1), Some(2), Some(3)] {
            return Some(Self::NomadServers);
        }
        let starts_with_id = at("container") == Some(0) && at("id") == Some(1);
        let is_of_docker = starts_with_id || at("status").is_some() || at("image").is_some();
        if let Some(names) =
            at("names").filter(|&names| is_of_docker && (names == 0 || names + 1 == words.len()))
        {
            return Some(Self::Containers(ContainerColumns { starts_with_id, has_names_first: names == 0 }));
        }
        for (title, kind) in [("roles", "node"), ("cluster-ip", "service")] {
            if at("name").is_some_and(|name| name <= 1) && at(title).is_some() && at("age").is_some() {
                return Some(Self::NoPods(kind));
            }
        }
        let namespace = at("namespace");
        let status = at("status").or(at("phase"));
        let name = at("name").filter(|&name| name <= 1 && (namespace.is_some() || status.is_some()))?;
        let (ready, address, node) = (at("ready"), at("ip"), at("node"));
        Some(Self::Pods(PodColumns { namespace, name, ready, status, address, node }))
    }

    /// Recognises a table from a row that kubectl printed with `--no-headers`.
    pub fn of_first_row(words: &[&str]) -> Option<Self> {
        let at = (1..=2).find(|&at| words.len() > at + 2 && ready(words[at]).is_some())?;
        Some(Self::Pods(PodColumns {
            namespace: (at == 2).then_some(0),
            name: at - 1,
            ready: Some(at),
            status: Some(at + 1),
            address: Some(at + 4),
            node: Some(at + 5),
        }))
    }

    pub fn add_row(self, words: &[&str], draft: &mut InventoryDraft<'_>) -> Result<(), Refusal> {
        match self {
            Self::Pods(columns) => columns.add_row(words, draft),
            Self::Containers(columns) => columns.add_row(words, draft),
            Self::Members => add_member(words, draft),
            Self::NomadServers => add_nomad_server(words, draft),
            Self::NoPods(kind) => {
                draft.pass_over(kind);
                Ok(())
            }
        }
    }
}

fn add_member(words: &[&str], draft: &mut InventoryDraft<'_>) -> Result<(), Refusal> {
    let [name, address, status, rest @ ..] = words else { return Err(unreadable()) };
    // The long form of the table ends in tags, of which one is the node's ID.
    let uid = rest
        .iter()
        .flat_map(|cell| cell.split(','))
        .find_map(|tag| tag.strip_prefix("id="))
        .unwrap_or_default();
    if !address.contains(':') {
        return Err(unreadable());
    }
    let has_ended = ["left", "failed"].iter().any(|ended| status.eq_ignore_ascii_case(ended));
    draft.add(
        InventoryKind::Nodes,
        Sighted { addresses: address, uid, ..Sighted::named(name, ended_if(has_ended, None)) },
    )
}

fn add_nomad_server(words: &[&str], draft: &mut InventoryDraft<'_>) -> Result<(), Refusal> {
    let [name, host, port, status, ref rest @ ..] = *words else { return Err(unreadable()) };
    let (Ok(host), Ok(port)) = (host.parse::<IpAddr>(), port.parse()) else { return Err(unreadable()) };
    add_member(&[&[name, &SocketAddr::new(host, port).to_string(), status], rest].concat(), draft)
}

impl PodColumns {
    fn add_row(self, words: &[&str], draft: &mut InventoryDraft<'_>) -> Result<(), Refusal> {
        // A cell of `RESTARTS` may read `2 (3m ago)`.
        let is_aside = |word: &str| word.starts_with('(') || word.eq_ignore_ascii_case("ago)");
        let cells: Vec<&str> = words.iter().copied().filter(|word| !is_aside(word)).collect();
        let cell = |at: Option<usize>| match at {
            Some(at) => cells.get(at).copied().map(Some).ok_or_else(unreadable),
            None => Ok(None),
        };
        if cell(self.ready)?.is_some_and(|cell| ready(cell).is_none()) {
            return Err(unreadable());
        }
        let status = cell(self.status)?.unwrap_or_default();
        if status.eq_ignore_ascii_case("Completed")
            && !draft.inventory.notes.contains(&ReadingNote::PhaseNotShown)
        {
            draft.inventory.notes.push(ReadingNote::PhaseNotShown);
        }
        let has_ended = is_ended_pod(status);
        let mut entry = Sighted::named(cell(Some(self.name))?.unwrap_or_default(), ended_if(has_ended, None));
        entry.namespace = cell(self.namespace)?;
        let address = cell(self.address).unwrap_or_default().filter(|cell| cell.parse::<IpAddr>().is_ok());
        entry.addresses = address.unwrap_or_default();
        // A row whose address is not in its place has something else in the node's place too.
        if self.address.is_none() || address.is_some() {
            entry.host =
                cell(self.node).unwrap_or_default().filter(|cell| *cell != "<none>").unwrap_or_default();
        }
        draft.add_pod(entry)
    }
}

impl ContainerColumns {
    fn add_row(self, words: &[&str], draft: &mut InventoryDraft<'_>) -> Result<(), Refusal> {
        let ([first, .., last] | [first @ last]) = words else { return Err(unreadable()) };
        if self.starts_with_id && (!is_container_id(first) || words.len() < 2) {
            return Err(unreadable());
        }
        // The command is in quotes, and may have any word in it.
        let after_command = words.rsplit(|word| word.ends_with('"')).next().unwrap_or(words);
        let has_ended = after_command
            .windows(2)
            .any(|pair| pair[0].eq_ignore_ascii_case("exited") && pair[1].starts_with('('));
        let names = if self.has_names_first { first } else { last };
        draft.add_container(names.split(','), has_ended)
    }
}
