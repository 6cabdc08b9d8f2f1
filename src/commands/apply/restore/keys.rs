//! Puts keys back, a transaction's worth at a time.

use base64::{Engine, prelude::BASE64_STANDARD};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value as Json, json};

use super::{Halt, Restorer, report::RestoreOutcome};
use crate::{
    base::error::Result,
    commands::{
        apply::{
            api::ATTEMPTS,
            keys::without_key,
            report::WhyFailed,
            transaction,
            transaction::{KeyRow, MAX_BYTES, MAX_OPERATIONS, RefusedOperation, TransactionAnswer, Unit},
        },
        undo::{
            plan::{PlannedKey, PutBack, Restoration},
            report::Conflict,
        },
    },
};

/// The keys that wait for their transaction.
#[derive(Default)]
pub(super) struct KeyBatch {
    restorations: Vec<Restoration>,
    bytes: usize,
}

enum LiveKey {
    Absent,
    Present(KeyRow),
    /// The token may not read it.
    Hidden,
}

/// A restoration, with the key that it holds.
type KeyStep<'r> = (&'r Restoration, &'r PlannedKey);

fn is_row_of(row: &KeyRow, (restoration, key): KeyStep<'_>) -> bool {
    row.key.as_bytes() == key.key.0 && row.scope.is(&restoration.partition, &restoration.namespace)
}

/// Why a key is not to be written, if it is not.
fn reason_to_leave(key: &PlannedKey, found: &LiveKey) -> Option<RestoreOutcome> {
    match (found, key.replaces) {
        (LiveKey::Hidden, _) => Some(RestoreOutcome::Failed(WhyFailed::Unreadable)),
        (LiveKey::Absent, None) => None,
        (LiveKey::Absent, Some(_)) => Some(RestoreOutcome::Conflict(Conflict::Deleted)),
        (LiveKey::Present(row), _)
            if row.flags == key.flags && row.value.as_deref().unwrap_or("") == key.value =>
        {
            Some(RestoreOutcome::AlreadyBack)
        }
        (LiveKey::Present(_), None) => Some(RestoreOutcome::Conflict(Conflict::CreatedAgain)),
        (LiveKey::Present(row), Some(index)) if row.modify_index == index => None,
        (LiveKey::Present(_), Some(_)) => Some(RestoreOutcome::Conflict(Conflict::Changed)),
    }
}

/// A transaction is JSON, which has no way to write other bytes. In base64, a value that Consul stores
/// may also be over its limit for a transaction.
fn fits_transaction(key: &PlannedKey) -> bool {
    str::from_utf8(&key.key.0).is_ok() && key.value.len() <= MAX_BYTES
}

impl Restorer<'_> {
    fn operation(&self, (restoration, key): KeyStep<'_>, mut fields: Json) -> Json {
        fields["Key"] = String::from_utf8_lossy(&key.key.0).into();
        json!({"KV": self.api.scoped_in(fields, &restoration.partition, &restoration.namespace)})
    }

    /// A transaction of reads names either the keys that are missing, or else gives the others.
    fn read_keys(&self, steps: &[KeyStep<'_>]) -> Result<Vec<LiveKey>> {
        let mut found: Vec<LiveKey> = steps.iter().map(|_| LiveKey::Hidden).collect();
        let mut open: Vec<usize> = (0..steps.len()).collect();
        while !open.is_empty() {
            let reads: Json =
                open.iter().map(|&at| self.operation(steps[at], json!({"Verb": "get"}))).collect();
            let answer =
                self.api.call("read keys", "PUT", "/v1/txn?consistent", reads.to_string().as_bytes())?;
            let reads: TransactionAnswer = match answer.status {
                409 => serde_json::from_slice(&answer.body).unwrap_or_default(),
                _ => self.api.parse("read keys", &answer)?.content,
            };
            for row in reads.results.into_iter().flatten().map(|result| result.row) {
                if let Some(&at) = open.iter().find(|&&at| is_row_of(&row, steps[at])) {
                    found[at] = LiveKey::Present(row);
                }
            }
            let mut answered = Vec::new();
            for RefusedOperation { op_index, what } in reads.errors.into_iter().flatten() {
                let Some(&at) = open.get(op_index) else { continue };
                if what.ends_with("doesn't exist") {
                    found[at] = LiveKey::Absent;
                }
                answered.push(at);
            }
            if answered.is_empty() {
                break;
            }
            open.retain(|at| !answered.contains(at));
        }
        Ok(found)
    }

    fn restore_together(&mut self, steps: &[KeyStep<'_>]) -> Result<()> {
        let mut units = Vec::new();
        for (&(restoration, key), found) in steps.iter().zip(self.read_keys(steps)?) {
            match reason_to_leave(key, &found) {
                Some(outcome) => self.settle(restoration, outcome),
                None => {
                    let index = key.replaces.unwrap_or(0);
                    let write =
                        json!({"Verb": "cas", "Index": index, "Flags": key.flags, "Value": key.value});
                    units.push(Unit {
                        subject: (restoration, key),
                        operations: vec![self.operation((restoration, key), write)],
                    });
                }
            }
        }
        for batch in transaction::batches(&units, self.api.rate) {
            let mut stale = Vec::new();
            for (&step, refusal) in transaction::commit(&mut self.api, batch)? {
                match refusal {
                    None => self.settle(step.0, RestoreOutcome::PutBack),
                    Some(why) if why.ends_with("index is stale") => stale.push(step),
                    Some(why) => self
                        .settle(step.0, RestoreOutcome::Failed(WhyFailed::Refused(without_key(&why).into()))),
                }
            }
            // A transaction whose answer was lost is sent again, and then conflicts with itself.
            for (&(restoration, key), found) in stale.iter().zip(self.read_keys(&stale)?) {
                match reason_to_leave(key, &found) {
                    Some(RestoreOutcome::AlreadyBack) => self.settle(restoration, RestoreOutcome::PutBack),
                    _ => self.settle(restoration, RestoreOutcome::Conflict(Conflict::Changed)),
                }
            }
        }
        Ok(())
    }

    fn restore_alone(&mut self, (restoration, key): KeyStep<'_>) -> Result<RestoreOutcome, Halt> {
        let path =
            format!("/v1/kv/{}?{}", percent_encode(&key.key.0, NON_ALPHANUMERIC), self.query(restoration));
        let found = match self.read(&path)? {
            Some(mut rows) => serde_json::from_value(rows.get_mut(0).map(Json::take).unwrap_or_default())
                .map_or(LiveKey::Hidden, LiveKey::Present),
            None => LiveKey::Absent,
        };
        if let Some(outcome) = reason_to_leave(key, &found) {
            return Ok(outcome);
        }
        let value = BASE64_STANDARD
            .decode(&key.value)
            .map_err(|_| Halt::Refused("its value is not base64".into()))?;
        let path = format!("{path}&flags={}&cas={}", key.flags, key.replaces.unwrap_or(0));
        if self.api.dry_run || self.write("PUT", &path, &value)? == true {
            Ok(RestoreOutcome::PutBack)
        } else {
            Ok(RestoreOutcome::Conflict(Conflict::Changed))
        }
    }

    pub(super) fn flush_keys(&mut self) -> Result<()> {
        let batch = std::mem::take(&mut self.keys);
        let mut together = Vec::new();
        for restoration in &batch.restorations {
            let PutBack::Key(key) = &restoration.put_back else { continue };
            if fits_transaction(key) {
                together.push((restoration, key));
                continue;
            }
            let outcome = match self.persist(ATTEMPTS, |own| own.restore_alone((restoration, key))) {
                Ok(outcome) => outcome,
                Err(halt) => RestoreOutcome::Failed(WhyFailed::Refused(halt.settled()?)),
            };
            self.settle(restoration, outcome);
        }
        self.restore_together(&together)
    }

    pub(super) fn queue_key(&mut self, restoration: Restoration) -> Result<()> {
        if let PutBack::Key(key) = &restoration.put_back {
            self.keys.bytes += key.key.0.len() + key.value.len();
        }
        self.keys.restorations.push(restoration);
        if self.keys.restorations.len() >= MAX_OPERATIONS || self.keys.bytes >= MAX_BYTES {
            self.flush_keys()?;
        }
        Ok(())
    }
}
