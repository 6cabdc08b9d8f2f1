//! Inventories as text: tables, and plain lists of names.
//!
//! A line that is dropped by mistake makes something look dead. So only what is surely no entry is
//! passed over, and anything else that can't be read is an error.

use super::{
    Inventory, ReadingNote,
    draft::{InventoryDraft, Refusal},
    table::Columns,
};
use crate::base::hint::Hint;

/// So many titles are enough to make the user look.
const MAX_NOTED_TITLES: usize = 3;

#[derive(Default)]
pub(super) struct Lines {
    columns: Option<Columns>,
    /// A header or a JSON document has been seen, so this is no plain list.
    has_structure: bool,
    /// The first line that is no entry of a plain list. It doesn't matter if a header follows.
    stray: Option<(u64, Refusal)>,
    titles: Vec<u64>,
}

fn starts_with_any(line: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| line.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start)))
}

/// A comment, a shell's prompt, or a client's warning.
fn is_noise(line: &str, first: &str) -> bool {
    let is_log_line = first.len() == 5
        && first.starts_with(['I', 'W'])
        && first[1..].bytes().all(|byte| byte.is_ascii_digit())
        && line.contains("] ");
    // The third word of a row of `docker ps` starts the container's command, which is in quotes.
    let is_prompt = line
        .split_whitespace()
        .take(3)
        .any(|word| word.ends_with(['$', '%', '>', '❯', '➜']) && !word.starts_with(['<', '"']))
        || first.contains('@') && line.contains('#');
    line.starts_with(['#', '$', '>'])
        || is_prompt
        || is_log_line
        || line.chars().all(|c| "-=+| \t".contains(c))
        || starts_with_any(line, &["//", "warning:", "[warn]", "no resources found"])
}

/// Fails at a sign that the command behind the inventory did not print all of it.
fn check_for_gap(line: &str) -> Result<(), Refusal> {
    const NEXT_PAGE: &str = "x-nomad-nexttoken:";
    const FAILURES: [&str; 8] = [
        "error from server",
        "error: ",
        "error retrieving",
        "error response from daemon",
        "error during connect",
        "unable to connect",
        "cannot connect to the docker",
        "the connection to the server",
    ];
    let names_next_page = starts_with_any(line, &[NEXT_PAGE]) && line.len() > NEXT_PAGE.len();
    if names_next_page || starts_with_any(line, &["results have been paginated"]) {
        return Err(Refusal::one_page());
    }
    if starts_with_any(line, &FAILURES) {
        let why = "the command that made it reported an error, so it may be incomplete";
        return Err(Refusal::new(why, Hint::RunItsCommandAgain));
    }
    Ok(())
}

fn looks_like_name(word: &str) -> bool {
    word.contains(['/', '-', '_']) && word.contains(char::is_alphabetic)
}

/// The words before a comment. A `#` in quotes, as in a container's command, starts none.
fn words_of(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut is_quoted = false;
    for word in line.split_whitespace() {
        if word.starts_with('#') && !is_quoted {
            break;
        }
        let quotes = word.matches('"').count() - word.matches("\\\"").count();
        is_quoted ^= quotes % 2 == 1;
        words.push(word);
    }
    words
}

impl Lines {
    /// Forgets what was taken for a plain list: it was only text above the real thing.
    pub fn found_structure(&mut self, draft: &mut InventoryDraft<'_>) {
        if !self.has_structure {
            draft.inventory = Inventory::default();
        }
        *self = Self { has_structure: true, ..Self::default() };
    }

    fn start_table(&mut self, columns: Columns, draft: &mut InventoryDraft<'_>) {
        self.found_structure(draft);
        self.columns = Some(columns);
    }

    fn take_plain(
        &mut self,
        words: &[&str],
        number: u64,
        draft: &mut InventoryDraft<'_>,
    ) -> Result<(), Refusal> {
        if words.len() == 1 || draft.given.is_none() {
            return draft.add_name(words[0].trim_end_matches([',', ';']).trim_matches(['"', '\'']));
        }
        // Above the first name, a few words are a title unless one of them looks like a name.
        if draft.inventory.len() > 0 || words.iter().any(|word| looks_like_name(word)) {
            return Err(Refusal::new("the line has several words", Hint::WriteOneNamePerLine));
        }
        if self.titles.len() < MAX_NOTED_TITLES {
            self.titles.push(number);
        }
        Ok(())
    }

    pub fn take(&mut self, line: &str, number: u64, draft: &mut InventoryDraft<'_>) -> Result<(), Refusal> {
        // kubecolor and the like colour their tables.
        let line = anstream::adapter::strip_str(line).to_string();
        let line =
            line.trim_matches(|c: char| c.is_whitespace() || ['\u{feff}', '\u{200b}', '\u{1a}'].contains(&c));
        check_for_gap(line)?;
        let words = words_of(line);
        if words.first().is_none_or(|first| is_noise(line, first)) {
            return Ok(());
        }
        if let Some(columns) = Columns::of_header(&words) {
            self.start_table(columns, draft);
            return Ok(());
        }
        if !self.has_structure
            && draft.inventory.len() == 0
            && let Some(columns) = Columns::of_first_row(&words)
        {
            self.start_table(columns, draft);
        }
        if let Some(columns) = self.columns {
            return columns.add_row(&words, draft);
        }
        if self.has_structure {
            return Err(Refusal::new("text follows the JSON", Hint::GiveJsonAlone));
        }
        if let Err(refusal) = self.take_plain(&words, number, draft) {
            self.stray.get_or_insert((number, refusal));
        }
        Ok(())
    }

    /// Fails with the number of a line that was no entry.
    pub fn finish(self, draft: &mut InventoryDraft<'_>) -> Result<(), (u64, Refusal)> {
        for line in self.titles {
            draft.inventory.notes.push(ReadingNote::TakenForTitle { line });
        }
        match self.stray {
            Some(stray) => Err(stray),
            None => Ok(()),
        }
    }
}
