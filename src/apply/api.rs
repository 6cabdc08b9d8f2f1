//! The calls that `apply` makes, with bounded retries and a limit on their rate.

use std::{
    thread,
    time::{Duration, Instant},
};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;

use crate::{
    edit::plan::Action,
    error::{Error, Result},
    server::client::{Answer, Client},
};

const ATTEMPTS: u32 = 5;
/// It doubles after each attempt.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(super) const RIGHTS: &str = "Set CONSUL_HTTP_TOKEN or CONSUL_HTTP_TOKEN_FILE to a token that may read and write the nodes, \
    services, sessions and keys in the plan, and has acl = \"write\" if it has tokens.";

pub(super) fn encoded(text: &str) -> String {
    utf8_percent_encode(text, ENCODED).to_string()
}

/// The parameters that name an action's partition and namespace. The community edition refuses them.
pub(super) fn scope(action: &Action) -> String {
    let parts = [("partition", &action.partition), ("ns", &action.namespace)];
    parts
        .iter()
        .filter(|(_, name)| !name.is_empty())
        .map(|(parameter, name)| format!("&{parameter}={}", encoded(name)))
        .collect()
}

pub(super) struct Api<'a> {
    pub client: &'a Client,
    /// Removals a second.
    pub rate: u32,
    pub next_write: Instant,
}

impl Api<'_> {
    /// Waits until it is time for so many more removals.
    pub fn pace(&mut self, removals: usize) {
        thread::sleep(self.next_write.saturating_duration_since(Instant::now()));
        self.next_write = Instant::now() + Duration::from_secs_f64(removals as f64 / f64::from(self.rate));
    }

    /// `what` names the call in an error. The path may hold a secret, and never appears in one.
    pub fn call(&self, what: &str, method: &str, path: &str, body: &[u8]) -> Result<Answer> {
        let mut attempt = 0;
        loop {
            let outcome = if method == "PUT" {
                self.client.call(method, path, body)
            } else {
                self.client.call(method, path, ())
            };
            let why = match outcome {
                Ok(answer) if answer.status != 429 && answer.status < 500 => return Ok(answer),
                Ok(answer) => refusal(&answer),
                // A certificate that doesn't fit now won't in a moment.
                Err(ureq::Error::Io(error)) if error.kind() == std::io::ErrorKind::InvalidData => {
                    attempt = ATTEMPTS;
                    error.to_string()
                }
                Err(error) => error.to_string(),
            };
            attempt += 1;
            if attempt >= ATTEMPTS {
                let hint = "Check CONSUL_HTTP_ADDR and the TLS variables, and that the cluster has a leader. Running this again is safe.";
                return Err(
                    Error::invalid(format!("cannot {what} at {}: {why}", self.client.address)).hint(hint)
                );
            }
            thread::sleep(FIRST_PAUSE * (1 << (attempt - 1)));
        }
    }

    /// `None` if there is no such thing.
    pub fn get<T: DeserializeOwned>(&self, what: &str, path: &str) -> Result<Option<T>> {
        let answer = self.call(what, "GET", path, &[])?;
        let failed = |why: String| Error::invalid(format!("cannot {what} at {}: {why}", self.client.address));
        match answer.status {
            404 => Ok(None),
            200 if answer.is_filtered => {
                Err(failed("the token may read only a part of it".into()).hint(RIGHTS))
            }
            200 => {
                serde_json::from_slice(&answer.body).map_err(|_| failed("the answer is not Consul's".into()))
            }
            400 => Err(failed(refusal(&answer))
                .hint("If that port speaks TLS, start CONSUL_HTTP_ADDR with https://.")),
            _ => Err(failed(refusal(&answer)).hint(RIGHTS)),
        }
    }
}

pub(super) fn refusal(answer: &Answer) -> String {
    format!("HTTP {}: {}", answer.status, answer.text().trim().chars().take(300).collect::<String>())
}
