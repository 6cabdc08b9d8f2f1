//! Reads an inventory as a stream of lines, any of which may start a JSON document.

use std::{
    cell::Cell,
    io::{self, BufRead, BufReader, Cursor, Read},
};

use super::{
    Inventory, Kind,
    draft::{Draft, MAX_ITEM, Refusal},
    json,
    lines::Lines,
};
use crate::{
    error::{Error, Result},
    hint::{LiveHint, Setting},
    text::Text,
};

/// Of a line that is no JSON.
const MAX_LINE: u64 = 1 << 20;

/// Fails once its allowance is spent, so that one endless value can't take all memory.
struct Metered<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        let left = self
            .1
            .get()
            .checked_sub(count as u64)
            .ok_or_else(|| io::Error::other("one item is over the limit of 64 MiB"))?;
        self.1.set(left);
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

/// `text` is UTF-8. `namespace` is that of the pods for which the inventory shows none.
pub(super) fn read(
    name: Text,
    mut text: impl BufRead,
    given: Option<Kind>,
    namespace: Option<&str>,
) -> Result<Inventory> {
    let refuse = |place: &str, Refusal(why, hint): Refusal| {
        Error::invalid(format!("{name}{place}: {why}")).about(Setting::Inventory).suggest(hint)
    };
    let unreadable = |error: io::Error| Error::io(format_args!("read {name}"), &error);
    let mut draft = Draft { inventory: Inventory::default(), given, namespace };
    let (mut lines, mut carried, mut line, mut number) =
        (Lines::default(), Cursor::new(Vec::new()), Vec::new(), 0);
    loop {
        line.clear();
        if (&mut carried).chain(&mut text).take(MAX_LINE).read_until(b'\n', &mut line).map_err(unreadable)?
            == 0
        {
            break;
        }
        number += 1;
        if starts_json(&line) {
            lines.found_structure(&mut draft);
            let (mut head, allowance) = (&line[..], Cell::new(MAX_ITEM));
            let mut document =
                BufReader::new(Metered((&mut head).chain(&mut carried).chain(&mut text), &allowance));
            json::read(&mut document, &mut draft, &allowance, number)
                .map_err(|refusal| refuse("", refusal))?;
            // What was read past the document's end is read again as lines.
            let mut rest = document.buffer().to_vec();
            head.chain(&mut carried).read_to_end(&mut rest).map_err(unreadable)?;
            carried = Cursor::new(rest);
        } else if line.len() as u64 == MAX_LINE {
            return Err(refuse(
                &format!(", line {number}"),
                Refusal("the line is over the limit of 1 MiB".into(), LiveHint::GiveKnownForm),
            ));
        } else {
            let taken = String::from_utf8_lossy(&line)
                .split('\r')
                .try_for_each(|line| lines.take(line, number, &mut draft));
            taken.map_err(|refusal| refuse(&format!(", line {number}"), refusal))?;
        }
    }
    lines.finish(&mut draft).map_err(|(number, refusal)| refuse(&format!(", line {number}"), refusal))?;
    if draft.inventory.len() == 0 && draft.inventory.apps.is_empty() {
        return Err(refuse(
            "",
            Refusal("it is empty, which would make everything look dead".into(), LiveHint::CheckItsCommand),
        ));
    }
    Ok(Inventory { name, ..draft.inventory })
}
