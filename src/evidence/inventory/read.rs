//! Reads an inventory as a stream of lines, any of which may start a JSON or YAML document.

use std::{
    cell::Cell,
    io,
    io::{BufRead, BufReader, Cursor, Read},
};

use super::{
    Inventory, InventoryFile,
    draft::{InventoryDraft, MAX_ITEM, Refusal},
    json,
    lines::Lines,
    yaml::{YamlDocument, starts_yaml},
};
use crate::{
    base::{
        error::{Error, Result},
        hint::{Hint, Setting},
        text::Text,
    },
    evidence::owner::InventoryKind,
};

/// The greatest length of a line that is no JSON.
const MAX_LINE: u64 = 1 << 20;

/// Fails once its allowance is spent, so that one endless value can't take all memory.
struct Metered<'a, R> {
    text: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(buffer)?;
        let Some(left) = self.allowance.get().checked_sub(count as u64) else {
            return Err(io::Error::other("one item is over the limit of 64 MiB"));
        };
        self.allowance.set(left);
        Ok(count)
    }
}

/// Unlike a prompt such as `[me@host ~]$`, or a tag such as `[WARN]`.
fn starts_json(line: &[u8]) -> bool {
    let mut marks = line.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'{'), None | Some(b'"' | b'}')) | (Some(b'['), None | Some(b'{' | b'"' | b']'))
    )
}

struct InventoryReader<'a, R> {
    name: &'a Text,
    text: R,
    /// What was read past the end of a JSON document. It comes before the rest of `text`.
    carried: Cursor<Vec<u8>>,
    line_number: u64,
    lines: Lines,
    /// The YAML document that has begun. It lasts until the next one does.
    yaml: Option<YamlDocument>,
    draft: InventoryDraft<'a>,
}

pub(super) fn refuse(name: &Text, line: Option<u64>, refusal: Refusal) -> Error {
    let message = match line {
        Some(line) => format!("{name}, line {line}: {}", refusal.why),
        None => format!("{name}: {}", refusal.why),
    };
    Error::invalid(message).about(Setting::Inventory).suggest(refusal.hint)
}

impl<R: BufRead> InventoryReader<'_, R> {
    fn unreadable(&self, error: &io::Error) -> Error {
        Error::io(format_args!("read {}", self.name), error)
    }

    /// Returns whether there was one.
    fn next_line(&mut self, line: &mut Vec<u8>) -> Result<bool> {
        line.clear();
        self.line_number += 1;
        let outcome = (&mut self.carried).chain(&mut self.text).take(MAX_LINE).read_until(b'\n', line);
        Ok(outcome.map_err(|error| self.unreadable(&error))? > 0)
    }

    fn take_document(&mut self, mut first_line: &[u8]) -> Result<()> {
        self.lines.found_structure(&mut self.draft);
        let allowance = Cell::new(MAX_ITEM);
        let text = (&mut first_line).chain(&mut self.carried).chain(&mut self.text);
        let mut document = BufReader::new(Metered { text, allowance: &allowance });
        json::read(&mut document, &mut self.draft, &allowance, self.line_number)
            .map_err(|refusal| refuse(self.name, None, refusal))?;
        let mut rest = document.buffer().to_vec();
        let outcome = first_line.chain(&mut self.carried).read_to_end(&mut rest);
        outcome.map_err(|error| self.unreadable(&error))?;
        // The rest of the document's last line is no line of its own.
        self.line_number -= 1;
        self.carried = Cursor::new(rest);
        Ok(())
    }

    fn take_text(&mut self, line: &[u8]) -> Result<(), Refusal> {
        if line.len() as u64 == MAX_LINE {
            return Err(Refusal::new("the line is over the limit of 1 MiB", Hint::GiveKnownForm));
        }
        for part in String::from_utf8_lossy(line).split('\r') {
            if starts_yaml(part) {
                self.end_yaml()?;
                self.lines.found_structure(&mut self.draft);
                self.yaml = Some(YamlDocument::default());
            }
            match &mut self.yaml {
                Some(document) => document.take(part.trim_end_matches('\n'), &mut self.draft)?,
                None => self.lines.take(part, self.line_number, &mut self.draft)?,
            }
        }
        Ok(())
    }

    fn end_yaml(&mut self) -> Result<(), Refusal> {
        self.yaml.take().map_or(Ok(()), |document| document.finish(&mut self.draft))
    }
}

/// `text` is UTF-8. `namespace` is that of the pods for which the inventory shows none.
pub(super) fn read(file: &InventoryFile, text: impl BufRead, namespace: Option<&str>) -> Result<Inventory> {
    let name = Text::from(file.path.as_path());
    let mut reader = InventoryReader {
        name: &name,
        text,
        carried: Cursor::default(),
        line_number: 0,
        lines: Lines::default(),
        yaml: None,
        draft: InventoryDraft::new(file.kind, namespace),
    };
    let mut line = Vec::new();
    while reader.next_line(&mut line)? {
        // YAML may have JSON inside it, as an annotation.
        if reader.yaml.is_none() && starts_json(&line) {
            reader.take_document(&line)?;
        } else {
            reader.take_text(&line).map_err(|refusal| refuse(&name, Some(reader.line_number), refusal))?;
        }
    }
    reader.end_yaml().map_err(|refusal| refuse(&name, None, refusal))?;
    let InventoryReader { lines, mut draft, .. } = reader;
    lines.finish(&mut draft).map_err(|(number, refusal)| refuse(&name, Some(number), refusal))?;
    let inventory = draft.finish().map_err(|refusal| refuse(&name, None, refusal))?;
    if inventory.kind() == InventoryKind::Containers && file.host.is_none() {
        let why = "it lists containers, and nothing says of which host";
        return Err(refuse(&name, None, Refusal::new(why, Hint::NameHost)));
    }
    Ok(Inventory { name, docker_host: file.host.clone(), ..inventory })
}
