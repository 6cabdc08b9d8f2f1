//! A running cluster as an input: `consul://` and the like for its snapshot, and for its members.

use std::path::Path;

use super::{
    client::{Answer, Client},
    environment::variable,
};
use crate::{
    base::{
        error::{Error, Result},
        text::encoded,
        user_file::scheme_and_rest,
    },
    evidence::inventory::{Inventory, InventoryFile},
    format::archive::source::Source,
    product::{any::AnyProduct, conventions::ApiManual},
};

/// A client of the Consul that the variables name.
pub(crate) fn consul() -> Result<Client> {
    Client::from_environment(&AnyProduct::Consul.conventions().api)
}

/// `what` completes "cannot …".
fn unreachable(what: &str, client: &Client, manual: &ApiManual, cause: &ureq::Error) -> Error {
    Error::invalid(format!("cannot {what} at {}: {cause}", client.address))
        .hint(format!("Check {} and the TLS variables.", manual.address_variable()))
}

fn refused(what: &str, client: &Client, answer: &Answer) -> Error {
    let (address, status, why) = (&client.address, answer.status, answer.safe_text());
    Error::invalid(format!("cannot {what} at {address}: HTTP {status}: {why}"))
}

/// The product that a name such as `consul://?stale` stands for, and whether any server may answer.
fn parse(name: &Path) -> Result<(AnyProduct, bool)> {
    let (scheme, rest) = scheme_and_rest(name).unwrap_or_default();
    let product = AnyProduct::ALL.into_iter().find(|product| product.name().eq_ignore_ascii_case(scheme));
    // The rest of a URL may hold a password, so no message repeats it.
    let Some(product) = product else {
        let known = AnyProduct::ALL.map(|product| format!("{}://", product.name().to_lowercase()));
        return Err(Error::invalid(format!("no snapshot is read from {scheme}://"))
            .hint(format!("Name a file, or a running cluster as one of {}.", known.join(" "))));
    };
    let manual = &product.conventions().api;
    match rest.to_ascii_lowercase().as_str() {
        "" => Ok((product, false)),
        "?stale" | "?stale=true" if manual.serves_stale => Ok((product, true)),
        _ => {
            let allowed = if manual.serves_stale { "only ?stale" } else { "nothing" };
            Err(Error::invalid(format!("{scheme}:// takes {allowed} after it"))
                .hint(format!("Put the address in {}.", manual.address_variable())))
        }
    }
}

/// Has the cluster take a snapshot, which is then read as a pipe is.
pub(crate) fn snapshot(name: &Path) -> Result<Source> {
    const WHAT: &str = "take a snapshot";
    let (product, is_stale) = parse(name)?;
    let manual = &product.conventions().api;
    let client = Client::from_environment(manual)?;
    let mut query = Vec::from_iter(is_stale.then(|| "stale".to_owned()));
    query.extend(manual.region.and_then(variable).map(|region| format!("region={}", encoded(&region))));
    let path = format!("{}?{}", manual.snapshot_path, query.join("&"));

    let failed = |cause: ureq::Error| unreachable(WHAT, &client, manual, &cause);
    let response = client.download(path.trim_end_matches('?')).map_err(failed)?;
    if response.status() == 200 {
        let mut source = Source::from_stream(Box::new(response.into_body().into_reader()));
        (source.path, source.named) = (name.into(), name.into());
        return Ok(source);
    }
    let answer = Answer::read(response).map_err(failed)?;
    let hint = match answer.status {
        307 => format!("That server is a standby. Put the active one in {}.", manual.address_variable()),
        401 | 403 => format!("Set {} to a token with {}.", manual.token_variable(), manual.snapshot_right),
        500.. if manual.serves_stale && !is_stale => {
            format!("If there is no leader, '{}?stale' reads one server's own copy.", name.display())
        }
        500.. => "Try again, or ask another server.".into(),
        _ => format!("Check {} and the TLS variables.", manual.address_variable()),
    };
    Err(refused(WHAT, &client, &answer).hint(hint))
}

/// Lists the gossip pool as the agent sees it. A token hides the nodes that it may not read.
pub(crate) fn members(list: &InventoryFile) -> Result<Inventory> {
    const WHAT: &str = "list the members";
    let (client, manual) = (consul()?, &AnyProduct::Consul.conventions().api);
    let answer = client.call("GET", "/v1/agent/members", ());
    let answer = answer.map_err(|cause| unreachable(WHAT, &client, manual, &cause))?;
    let hint = format!("Set {} to a token that may read every node.", manual.token_variable());
    if answer.status != 200 {
        return Err(refused(WHAT, &client, &answer).hint(hint));
    }
    if answer.is_filtered {
        return Err(Error::invalid("the token may not read all members").hint(hint));
    }
    list.read_text(answer.body.as_slice(), None).map_err(|error| error.hint(hint))
}
