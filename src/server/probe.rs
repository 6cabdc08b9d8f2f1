//! Asks a real Consul whether an archive restores.
//!
//! The server runs with ACLs, Connect and peering off, so that it calls nobody. What a leader does
//! only with one of them on is not tried.

use std::{fs::File, path::Path, time::Duration};

use super::{
    program::Program,
    run::{Failure, Limits, Mode},
    throwaway::{Home, Throwaway, ThrowawayApi},
};
use crate::base::error::{Error, Result};

/// How long a server that has loaded a state may take to commit a write.
const LEAD_LIMIT: Duration = Duration::from_secs(120);

/// Tries an archive on a server. Returns `None` if the server loaded the archive, and then committed a write
/// as the leader. `archive` is sent as it is. An error means that the server never got it.
pub(crate) fn probe(program: &Program, archive: &Path) -> Result<Option<Failure>> {
    let limits = Limits::new(None, Limits::USUAL_TIMEOUT)?;
    let archive = File::open(archive).map_err(Error::on("open", archive))?;
    let mut server = program.start(Home::new()?, Mode::Put, limits)?;
    let api = server.api()?;
    if server.wait_for_leader(&api).is_err() {
        return Err(server.did_not_start(program));
    }
    let outcome = server.restore(&api, archive).and_then(|()| commit_a_write(&mut server, &api));
    Ok(outcome.err())
}

fn commit_a_write(server: &mut Throwaway, api: &ThrowawayApi) -> Result<(), Failure> {
    let succeeds =
        |method: &str, path: &str| api.client.call(method, path, ()).is_ok_and(|answer| answer.status == 200);
    // A consistent read is answered only by a leader that has finished taking over.
    let outcome = server.wait_at_most(LEAD_LIMIT, || {
        succeeds("PUT", "/v1/kv/snaptool-probe") && succeeds("GET", "/v1/kv/snaptool-probe?consistent")
    });
    match outcome {
        Err(Failure::OverTime(_)) => Err(Failure::Refused("it loaded the state, but does not lead".into())),
        outcome => outcome,
    }
}
