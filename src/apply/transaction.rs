//! Sends removals in transactions, so that one that conflicts doesn't take the others with it.

use serde::Deserialize;
use serde_json::Value as Json;

use super::api::{self, Api};
use crate::error::{Error, Result};

/// The documented limit for one transaction. Newer versions take 128.
pub(super) const MAX_OPERATIONS: usize = 64;

/// Half of Consul's default limit for a request.
const MAX_BYTES: usize = 256 << 10;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Conflicts {
    errors: Vec<Conflict>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Conflict {
    op_index: usize,
    what: String,
}

/// Operations that happen together or not at all, and what the caller knows them by.
pub(super) type Unit<T> = (T, Vec<Json>);

/// How many units from the front fit in one transaction. The first always does.
fn fitting<T>(units: &[Unit<T>], most: usize) -> usize {
    let (mut operations, mut bytes) = (0, 0);
    let fits = |(_, unit): &&Unit<T>| {
        operations += unit.len();
        bytes += unit.iter().map(|operation| operation.to_string().len() + 1).sum::<usize>();
        operations <= MAX_OPERATIONS && bytes <= MAX_BYTES
    };
    units.iter().take(most).take_while(fits).count().max(1)
}

/// Tells `settle` of each unit, with the server's reason if it was not carried out.
pub(super) fn commit<T>(
    api: &mut Api<'_>,
    units: &[Unit<T>],
    mut settle: impl FnMut(&Api<'_>, &T, Option<&str>) -> Result<()>,
) -> Result<()> {
    let mut rest = units;
    while !rest.is_empty() {
        let (batch, later) = rest.split_at(fitting(rest, api.rate as usize));
        let mut batch: Vec<&Unit<T>> = batch.iter().collect();
        rest = later;
        api.pace(batch.len());
        // Each round ends the batch or takes at least one unit out of it.
        while !batch.is_empty() {
            let owners: Vec<usize> =
                batch.iter().enumerate().flat_map(|(at, (_, unit))| unit.iter().map(move |_| at)).collect();
            let body = Json::from_iter(batch.iter().flat_map(|(_, unit)| unit.iter().cloned())).to_string();
            let answer = api.call("send a transaction", "PUT", "/v1/txn", body.as_bytes())?;
            if answer.status == 200 {
                batch.drain(..).try_for_each(|(tag, _)| settle(api, tag, None))?;
                continue;
            }
            let conflicts = serde_json::from_slice::<Conflicts>(&answer.body)
                .map_or(Vec::new(), |conflicts| conflicts.errors);
            let mut refused: Vec<(usize, &str)> = conflicts
                .iter()
                .filter_map(|conflict| Some((*owners.get(conflict.op_index)?, conflict.what.as_str())))
                .collect();
            refused.sort_by_key(|(at, _)| std::cmp::Reverse(*at));
            refused.dedup_by_key(|(at, _)| *at);
            if refused.is_empty() {
                return Err(Error::invalid(format!(
                    "Consul refused a transaction: {}",
                    api::refusal(&answer)
                ))
                .hint(api::RIGHTS));
            }
            refused.into_iter().try_for_each(|(at, why)| settle(api, &batch.remove(at).0, Some(why)))?;
        }
    }
    Ok(())
}
