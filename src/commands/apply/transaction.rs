//! Sends operations in transactions, so that one that conflicts doesn't take the others with it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value as Json;

use super::{
    api,
    api::{Api, LiveScope},
};
use crate::base::{
    error::{Error, Result},
    hint::Hint,
};

/// The documented limit for one transaction. Newer versions take 128.
pub(super) const MAX_OPERATIONS: usize = 64;

/// Half of Consul's default limit for a request.
pub(super) const MAX_BYTES: usize = 256 << 10;

/// A key, as the API gives it.
#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub(super) struct KeyRow {
    pub key: String,
    pub flags: u64,
    pub value: Option<String>,
    pub session: String,
    #[serde(flatten)]
    pub scope: LiveScope,
    pub modify_index: u64,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub(super) struct TransactionAnswer {
    pub results: Option<Vec<OperationResult>>,
    pub errors: Option<Vec<RefusedOperation>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct OperationResult {
    #[serde(rename = "KV")]
    pub row: KeyRow,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct RefusedOperation {
    pub op_index: usize,
    pub what: String,
}

/// Operations that happen together or not at all.
#[derive(Clone)]
pub(super) struct Unit<T> {
    /// What the caller knows them by.
    pub subject: T,
    pub operations: Vec<Json>,
}

/// The operations that Consul objects to. There are none if the transaction went through.
fn send(api: &Api<'_>, path: &str, operations: Vec<Json>) -> Result<Vec<RefusedOperation>> {
    let count = operations.len();
    let answer =
        api.call("send a transaction", "PUT", path, Json::Array(operations).to_string().as_bytes())?;
    if answer.status == 200 {
        return Ok(Vec::new());
    }
    let refused: TransactionAnswer = serde_json::from_slice(&answer.body).unwrap_or_default();
    let mut conflicts = refused.errors.unwrap_or_default();
    conflicts.retain(|conflict| conflict.op_index < count);
    if conflicts.is_empty() {
        let message = format!("Consul refused a transaction: {}", api::refusal(&answer));
        return Err(Error::invalid(message).suggest(Hint::GrantRights));
    }
    Ok(conflicts)
}

/// The positions of the `get` operations whose row doesn't exist. Consul says that to any token,
/// whereas it only leaves out a row that exists and that the token may not read.
pub(super) fn missing_rows(api: &Api<'_>, reads: &[Json]) -> Result<BTreeSet<usize>> {
    let mut missing = BTreeSet::new();
    for (number, batch) in reads.chunks(MAX_OPERATIONS).enumerate() {
        for conflict in send(api, "/v1/txn?consistent", batch.to_vec())? {
            if conflict.what.ends_with("doesn't exist") {
                missing.insert(number * MAX_OPERATIONS + conflict.op_index);
            }
        }
    }
    Ok(missing)
}

/// How many units from the front fit in one transaction. The first always does.
fn fitting<T>(units: &[Unit<T>]) -> usize {
    let mut operations = 0;
    let mut bytes = 0;
    for (count, unit) in units.iter().enumerate() {
        operations += unit.operations.len();
        bytes += unit.operations.iter().map(|operation| operation.to_string().len() + 1).sum::<usize>();
        if operations > MAX_OPERATIONS || bytes > MAX_BYTES {
            return count.max(1);
        }
    }
    units.len()
}

/// Splits units into transactions, none of which is more than a second's worth.
pub(super) fn batches<T>(mut units: &[Unit<T>], rate: u32) -> Vec<&[Unit<T>]> {
    let mut batches = Vec::new();
    while !units.is_empty() {
        let (batch, rest) = units.split_at(fitting(&units[..units.len().min(rate as usize)]));
        batches.push(batch);
        units = rest;
    }
    batches
}

/// Returns each unit's subject, with the server's reason if it was not carried out.
pub(super) fn commit<'u, T>(api: &mut Api<'_>, batch: &'u [Unit<T>]) -> Result<Vec<(&'u T, Option<String>)>> {
    if api.dry_run {
        return Ok(batch.iter().map(|unit| (&unit.subject, None)).collect());
    }
    api.pace(batch.len());
    let mut refusals = BTreeMap::new();
    // Each round ends the batch or takes at least one unit out of it.
    while refusals.len() < batch.len() {
        let mut operations = Vec::new();
        let mut unit_of_operation = Vec::new();
        for (position, unit) in batch.iter().enumerate() {
            if !refusals.contains_key(&position) {
                operations.extend(unit.operations.iter().cloned());
                unit_of_operation.resize(operations.len(), position);
            }
        }
        let conflicts = send(api, "/v1/txn", operations)?;
        if conflicts.is_empty() {
            break;
        }
        for conflict in conflicts {
            refusals.entry(unit_of_operation[conflict.op_index]).or_insert(conflict.what);
        }
    }
    Ok(batch.iter().enumerate().map(|(position, unit)| (&unit.subject, refusals.remove(&position))).collect())
}
