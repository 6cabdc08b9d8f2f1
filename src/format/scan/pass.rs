//! One reading of a snapshot from start to end, batch by batch.

use super::{
    batch::Batch,
    framing,
    framing::{Framing, Header, MAX_RECORD, NoRecord},
    layouts::Layouts,
};
use crate::{
    base::{
        error::{Error, Layer, Location, Result},
        finding::{Code, Finding},
        hint::Hint,
    },
    format::{
        archive::{
            digests::{Digests, Sums},
            integrity::{Checksum, Claims, Container, Integrity},
            meta::Meta,
            source::{Length, Source},
            stream::StateStream,
        },
        wire::skip::Unfinished,
    },
};

/// Small enough to stay in a core's cache while it is hashed, parsed and merged.
const BATCH_BYTES: usize = 1 << 18;

/// Bounds the memory that a batch of tiny records needs once it is parsed.
const BATCH_RECORDS: usize = 1 << 12;

/// How much is read after damage, for the checksum's sake. A compression bomb has no end.
const MAX_AFTER_DAMAGE: u64 = 256 << 20;

/// Enough of a state to recognise it.
const HEAD_BYTES: usize = 4096;

/// How far a file with no header is searched for signs of a state.
const SEARCHED_BYTES: usize = 1 << 20;

pub(crate) struct Pass {
    stream: StateStream,
    length: Option<Length>,
    pub framing: &'static Framing,
    pub header: Header,
    pub(super) batch_bytes: usize,
    sums: Sums,
    records: u64,
    /// The damage that ended the records. It is set once no more records can be found. The rest is then read
    /// only for its checksum.
    damage: Option<Finding>,
}

/// What a finished pass knows about the file as a whole.
#[derive(Clone, Debug)]
pub(crate) struct Scanned {
    pub framing: &'static Framing,
    pub claims: Claims,
    pub meta: Option<Meta>,
    pub header: Header,
    pub records: u64,
    pub state_bytes: u64,
    /// The state's CRC. It is computed only of a source that is rereadable, or a directory.
    pub crc: u64,
    pub integrity: Integrity,
}

fn not_a_snapshot(source: &Source, head: &[u8]) -> Error {
    let looks = framing::describe_other(head).map(|what| format!(": it is {what}")).unwrap_or_default();
    let hint = if framing::is_raft_log(head) { Hint::ReadAsLog } else { Hint::GiveSnapshot };
    Error::unsupported(format!("{} is not a snapshot{looks}", source.path.display())).suggest(hint)
}

fn recognise(
    framings: &[&'static Framing],
    head: &[u8],
    meta: Option<Meta>,
) -> Option<(&'static Framing, Header)> {
    let is_sealed = meta.is_some_and(|meta| meta.is_sealed());
    if let Some(sealed) = framings.iter().find(|framing| is_sealed && framing.is_sealed) {
        return Some((sealed, Header::default()));
    }
    framings.iter().find_map(|&framing| Some((framing, (framing.header_of)(head)?)))
}

/// A state whose start is lost still shows its field names.
fn guess(framings: &[&'static Framing], stream: &mut StateStream) -> Option<&'static Framing> {
    let window = stream.window(SEARCHED_BYTES);
    stream.advance(&window, 0);
    framings.iter().copied().find(|framing| framing.has_mark_in(&window))
}

impl Pass {
    /// Opens a state that has one of the `framings`. One that shows none of them is taken for a damaged
    /// state of the first.
    pub fn open(source: &Source, framings: &[&'static Framing]) -> Result<Self> {
        let length = source.length();
        let mut stream = StateStream::open(source)?;
        let head = stream.window(HEAD_BYTES);
        stream.advance(&head, 0);
        let mut known = recognise(framings, &head, stream.meta());
        let guessed = if known.is_none() { guess(framings, &mut stream) } else { None };
        if known.is_none()
            && stream.container() == Container::Bare
            && !head.is_empty()
            && !stream.has_failed()
            && (framing::describe_other(&head).is_some() || guessed.is_none())
        {
            return Err(not_a_snapshot(source, &head));
        }
        let framing = known.map(|(framing, _)| framing).or(guessed).unwrap_or(framings[0]);
        // A header that holds nothing is known only by the records after it, which may be of any table.
        let bare_header = (framing.new_header)(0);
        if guessed.is_some() && head.starts_with(&bare_header) {
            known = Some((framing, Header { length: bare_header.len(), last_index: 0 }));
        }
        let header = known.map(|(_, header)| header).unwrap_or_default();
        let damage = known.is_none().then(|| {
            let message = if head.is_empty() {
                "the state is empty".into()
            } else {
                format!("the state does not start with a {} header", framing.name)
            };
            Finding::new(Code::RecordDamaged, Location::at(Layer::State, 0), message)
        });
        let sums = Sums {
            sha256: stream.claims_sha256(),
            crc: source.is_reread || stream.container() == Container::Directory,
        };
        Ok(Self { stream, length, framing, header, batch_bytes: BATCH_BYTES, sums, records: 0, damage })
    }

    /// The metadata if it comes before the state, as a server writes it. No checksum has vouched for it yet.
    pub fn meta(&self) -> Option<Meta> {
        self.stream.meta()
    }

    /// Leaves out the SHA-256, for a second pass whose CRC is compared with that of the first.
    pub fn without_sha256(self) -> Self {
        Self { sums: Sums::CRC, ..self }
    }

    #[cfg(test)]
    pub fn with_batch_bytes(self, batch_bytes: usize) -> Self {
        Self { batch_bytes, ..self }
    }

    /// The digests of the state, which are to be fed the bytes of each batch, in order, and handed to
    /// [`Self::finish`].
    pub fn digests(&self) -> Digests {
        Digests::new(self.sums)
    }

    pub fn next_batch(&mut self) -> Option<Batch> {
        let offset = self.stream.offset();
        let damaged_from = self.damage.as_ref().and_then(|damage| damage.location?.offset);
        if damaged_from.is_some_and(|from| offset - from > MAX_AFTER_DAMAGE) {
            self.stream.abandon();
            return None;
        }
        let start = if offset == 0 { self.header.length } else { 0 };
        let mut wanted = start + self.batch_bytes;
        loop {
            let window = self.stream.window(wanted);
            if window.is_empty() {
                return None;
            }
            let mut bounds = vec![start as u32];
            let mut used = start;
            let mut stop = None;
            let (mut known, mut layouts) = (Layouts::default(), Vec::new());
            while self.damage.is_none()
                && stop.is_none()
                && used < window.len()
                && bounds.len() <= BATCH_RECORDS
            {
                match known.record_end(self.framing, &window, used) {
                    Ok((end, layout)) => {
                        used = end;
                        bounds.push(end as u32);
                        layouts.push(layout);
                    }
                    Err(why) => stop = Some(why),
                }
            }
            // A stop after some records is met again at the start of the next batch.
            if let Some(why) = stop.filter(|_| used == 0) {
                match self.explain(why, window.len() < wanted) {
                    Ok(needed) => {
                        wanted = needed.max(2 * wanted).min(MAX_RECORD);
                        self.stream.advance(&window, 0);
                        continue;
                    }
                    Err(message) => {
                        let location = Location::record(self.records + 1, offset);
                        self.damage = Some(Finding::new(Code::RecordDamaged, location, message));
                    }
                }
            }
            if self.damage.is_some() {
                used = window.len();
            }
            self.stream.advance(&window, used);
            let batch = Batch {
                window,
                used,
                bounds,
                layouts,
                offset,
                first_ordinal: self.records + 1,
                header: self.header,
            };
            self.records += batch.len() as u64;
            return Some(batch);
        }
    }

    /// The window that the next record needs, or why there is no such record.
    fn explain(&self, why: NoRecord, is_last_window: bool) -> Result<usize, String> {
        let what = match why {
            NoRecord::Zeros => "there are zero bytes where a record should start".into(),
            NoRecord::Unfinished(Unfinished::Invalid(at)) => {
                format!("the byte at offset {} starts no value", self.stream.offset() + at as u64)
            }
            NoRecord::Unfinished(Unfinished::Needs(needed)) if needed > MAX_RECORD as u64 => {
                format!(
                    "the record claims at least {needed} bytes, over the limit of {} MiB",
                    MAX_RECORD >> 20
                )
            }
            NoRecord::Unfinished(Unfinished::Needs(_)) if is_last_window => {
                "the state ends inside this record".into()
            }
            NoRecord::Unfinished(Unfinished::Needs(needed)) => return Ok(needed as usize),
        };
        Err(format!("{what}; nothing from here on was read"))
    }

    pub fn recycle(&mut self, batch: Batch) {
        self.stream.recycle(batch.window, self.batch_bytes);
    }

    /// Call it after the last batch.
    pub fn finish(self, digests: &Digests) -> Result<Scanned> {
        self.length.as_ref().map_or(Ok(()), Length::require_no_shorter)?;
        let wrapper = self.stream.finish();
        let (meta, mut integrity) = wrapper.check(digests);
        integrity.faults.extend(self.damage);
        Ok(Scanned {
            framing: self.framing,
            claims: wrapper.claims,
            meta,
            header: self.header,
            records: self.records,
            state_bytes: digests.length,
            crc: digests.crc(),
            integrity,
        })
    }
}

impl Scanned {
    /// Starts another pass over the file that this one has read.
    pub fn reopen(&self, source: &Source) -> Result<Pass> {
        Pass::open(source, &[self.framing])
    }

    /// Fails on damage. A command calls this before it looks for what to remove.
    pub fn require_prunable(&self, source: &Source) -> Result<()> {
        let explain = |error: Error| error.hint("A damaged snapshot can't show what is safe to remove.");
        self.require_intact().map_err(|error| explain(error).suggest(Hint::diagnose(&source.named)))
    }

    /// Whether every record could be read, be they sound or not.
    pub fn is_whole(&self) -> bool {
        !self
            .integrity
            .faults
            .iter()
            .any(|fault| matches!(fault.code, Code::StreamDamaged | Code::RecordDamaged | Code::EndMissing))
    }

    /// Whether a checksum or a stated size shows that the state ends where its server ended it.
    pub fn has_proven_end(&self) -> bool {
        self.meta.is_some() || self.integrity.checksum != Checksum::None
    }

    /// The warning about an end that nothing vouches for. Only Consul marks the end of its state. A bare one
    /// of another product may be cut, and must not get new checksums unasked.
    pub fn doubtful_end(&self) -> Option<Finding> {
        if self.framing.marks_end || self.has_proven_end() || !self.is_whole() {
            return None;
        }
        let message =
            format!("a bare state of {}'s has nothing that shows whether it was cut", self.framing.name);
        Some(Finding::new(Code::EndMissing, Location::at(Layer::State, self.state_bytes), message))
    }

    /// Fails unless the state is known to be whole. This is for a command that gives the state new checksums.
    pub fn require_known_whole(&self) -> Result<()> {
        match self.doubtful_end() {
            Some(doubt) => Err(Error::harmful(doubt.message).suggest(Hint::SupplyMeta)),
            None => Ok(()),
        }
    }

    /// An error for the first sign of damage, if there is one.
    pub fn require_intact(&self) -> Result<()> {
        self.integrity.damage().next().map_or(Ok(()), |fault| Err(fault.to_error()))
    }
}
