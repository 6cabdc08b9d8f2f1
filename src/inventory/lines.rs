//! Inventories as text: the tables of `kubectl get pods` and `consul members`, and plain lists.
//!
//! A line that is dropped by mistake makes something look dead. So only what is surely no entry is
//! passed over, and anything else that can't be read is an error.

use super::{
    Inventory, Kind, Note, Sighting,
    draft::{Draft, Refusal},
    ended_if, is_ended_pod,
};
use crate::hint::LiveHint;

/// Where the cells are, counted in words. None before `RESTARTS` has a space in it.
#[derive(Clone, Copy)]
enum Columns {
    Pods { namespace: Option<usize>, name: usize, ready: Option<usize>, status: Option<usize> },
    Members,
}

#[derive(Default)]
pub(super) struct Lines {
    columns: Option<Columns>,
    /// A header or a JSON document has been seen, so this is no plain list.
    has_structure: bool,
    /// The first line that is no entry of a plain list. It doesn't matter if a header follows.
    stray: Option<(u64, Refusal)>,
    titles: Vec<u64>,
}

/// A comment, a shell's prompt, or a client's warning.
fn is_noise(line: &str, first: &str) -> bool {
    let is_log_line = first.len() == 5
        && first.starts_with(['I', 'W'])
        && first[1..].bytes().all(|byte| byte.is_ascii_digit())
        && line.contains("] ");
    let is_prompt = line
        .split_whitespace()
        .take(3)
        .any(|word| word.ends_with(['$', '%', '>', '❯', '➜']) && !word.starts_with('<'))
        || first.contains('@') && line.contains('#');
    line.starts_with(['#', '$', '>'])
        || line.starts_with("//")
        || is_prompt
        || is_log_line
        || line.chars().all(|c| "-=+| \t".contains(c))
        || ["warning:", "[warn]", "no resources found"]
            .iter()
            .any(|start| line.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start)))
}

/// A sign that the command behind the inventory did not print all of it.
fn shows_gap(line: &str) -> Option<Refusal> {
    let lower = line.to_lowercase();
    let has_token = lower.strip_prefix("x-nomad-nexttoken:").is_some_and(|token| !token.trim().is_empty());
    if has_token || lower.starts_with("results have been paginated") {
        return Some(Refusal("it is one page of several".into(), LiveHint::FetchAllPages));
    }
    let has_failed = [
        "error from server",
        "error: ",
        "error retrieving",
        "unable to connect",
        "the connection to the server",
    ]
    .iter()
    .any(|start| lower.starts_with(start));
    has_failed.then(|| {
        Refusal(
            "the command that made it reported an error, so it may be incomplete".into(),
            LiveHint::RunItsCommandAgain,
        )
    })
}

/// The two numbers of a `READY` cell such as `1/2`.
fn ready(cell: &str) -> Option<(u32, u32)> {
    let (ready, all) = cell.split_once('/')?;
    ready.parse().ok().zip(all.parse().ok())
}

fn header(words: &[&str]) -> Option<Columns> {
    let at = |title: &str| words.iter().position(|word| word.eq_ignore_ascii_case(title));
    if [at("node"), at("address"), at("status")] == [Some(0), Some(1), Some(2)] {
        return Some(Columns::Members);
    }
    let (namespace, status) = (at("namespace"), at("status").or(at("phase")));
    let name = at("name").filter(|&name| name <= 1 && (namespace.is_some() || status.is_some()))?;
    Some(Columns::Pods { namespace, name, ready: at("ready"), status })
}

/// The columns of a row that was printed with `--no-headers`.
fn headless(words: &[&str]) -> Option<Columns> {
    let at = (1..=2).find(|&at| words.len() > at + 2 && ready(words[at]).is_some())?;
    Some(Columns::Pods {
        namespace: (at == 2).then_some(0),
        name: at - 1,
        ready: Some(at),
        status: Some(at + 1),
    })
}

fn add_pod(
    draft: &mut Draft<'_>,
    namespace: Option<&str>,
    name: &str,
    sighting: Sighting,
) -> Result<(), Refusal> {
    draft.lists(Kind::Pods)?;
    let namespace = namespace.or(draft.namespace).ok_or_else(|| {
        Refusal("a pod has no namespace, so it can't be matched".into(), LiveHint::NameNamespace)
    })?;
    draft.add(Some(namespace), name, "", sighting)
}

/// One name of a plain list.
pub(super) fn add_name(draft: &mut Draft<'_>, name: &str) -> Result<(), Refusal> {
    let Some(kind) = draft.given else {
        let hint = LiveHint::NameKind;
        return Err(Refusal(
            "it is no known table or JSON, and nothing says what kind of list it is".into(),
            hint,
        ));
    };
    match (kind, name.split_once('/')) {
        // This is how `kubectl get -o name` writes a pod.
        (Kind::Pods, Some(("pod" | "pods", name))) => add_pod(draft, None, name, Sighting::Alive),
        (Kind::Pods, Some((namespace, name))) => add_pod(draft, Some(namespace), name, Sighting::Alive),
        (Kind::Pods, None) => add_pod(draft, None, name, Sighting::Alive),
        _ if name
            .contains(|c: char| !(c.is_alphanumeric() || c.is_ascii_graphic()) || ",;\"".contains(c)) =>
        {
            Err(Refusal("that is not one name".into(), LiveHint::WriteNamesInUtf8))
        }
        _ => draft.lists(kind).and_then(|()| draft.add(None, name, "", Sighting::Alive)),
    }
}

fn add_row(draft: &mut Draft<'_>, columns: Columns, words: &[&str]) -> Result<(), Refusal> {
    let unreadable =
        || Refusal("the row does not fit the table's header".into(), LiveHint::GiveTableAsPrinted);
    let cell = |at: Option<usize>| at.map(|at| words.get(at).copied().ok_or_else(unreadable)).transpose();
    match (columns, words) {
        (Columns::Members, [name, address, status, ..]) if address.contains(':') => {
            let has_ended = ["left", "failed"].iter().any(|ended| status.eq_ignore_ascii_case(ended));
            draft.lists(Kind::Nodes).and_then(|()| draft.add(None, name, "", ended_if(has_ended, None)))
        }
        (Columns::Members, _) => Err(unreadable()),
        (Columns::Pods { namespace, name, ready: ready_at, status }, _) => {
            let containers = cell(ready_at)?.map(|cell| ready(cell).ok_or_else(unreadable)).transpose()?;
            // kubectl says `Completed` of a pod whose main container has ended while another runs on.
            let runs_on = containers.is_some_and(|(ready, all)| 0 < ready && ready < all);
            let has_ended = cell(status)?.is_some_and(is_ended_pod) && !runs_on;
            add_pod(draft, cell(namespace)?, cell(Some(name))?.unwrap_or_default(), ended_if(has_ended, None))
        }
    }
}

impl Lines {
    /// Forgets what was taken for a plain list: it was only text above the real thing.
    pub fn found_structure(&mut self, draft: &mut Draft<'_>) {
        if !self.has_structure {
            draft.inventory = Inventory::default();
        }
        *self = Self { has_structure: true, ..Self::default() };
    }

    pub fn take(&mut self, line: &str, number: u64, draft: &mut Draft<'_>) -> Result<(), Refusal> {
        // kubecolor and the like colour their tables.
        let line = anstream::adapter::strip_str(line).to_string();
        let line =
            line.trim_matches(|c: char| c.is_whitespace() || ['\u{feff}', '\u{200b}', '\u{1a}'].contains(&c));
        shows_gap(line).map_or(Ok(()), Err)?;
        let words: Vec<&str> = line.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
        let Some(&first) = words.first().filter(|first| !is_noise(line, first)) else { return Ok(()) };
        if let Some(columns) = header(&words) {
            self.found_structure(draft);
            self.columns = Some(columns);
            return Ok(());
        }
        let listed = match (self.columns, headless(&words)) {
            (Some(columns), _) => return add_row(draft, columns, &words),
            _ if self.has_structure => {
                return Err(Refusal("text follows the JSON".into(), LiveHint::GiveJsonAlone));
            }
            (None, Some(columns)) if draft.inventory.len() == 0 => {
                self.found_structure(draft);
                self.columns = Some(columns);
                return add_row(draft, columns, &words);
            }
            _ if words.len() == 1 || draft.given.is_none() => {
                add_name(draft, first.trim_end_matches([',', ';']).trim_matches(['"', '\'']))
            }
            // Above the first name, a few words are a title unless one of them looks like a name.
            _ if draft.inventory.len() == 0
                && words
                    .iter()
                    .all(|word| !word.contains(['/', '-', '_']) || !word.contains(char::is_alphabetic)) =>
            {
                self.titles.push(number);
                self.titles.truncate(3);
                Ok(())
            }
            _ => Err(Refusal("the line has several words".into(), LiveHint::WriteOneNamePerLine)),
        };
        if let Err(refusal) = listed {
            self.stray.get_or_insert((number, refusal));
        }
        Ok(())
    }

    pub fn finish(self, draft: &mut Draft<'_>) -> Result<(), (u64, Refusal)> {
        draft.inventory.notes.extend(self.titles.iter().map(|&line| Note::TakenForTitle { line }));
        self.stray.map_or(Ok(()), Err)
    }
}
