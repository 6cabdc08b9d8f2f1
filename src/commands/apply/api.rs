//! The calls that `apply` makes, with bounded retries and a limit on their rate.

use std::{
    io, thread,
    time::{Duration, Instant},
};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value as Json;

use crate::{
    base::{
        error::{Error, Result},
        hint::Hint,
        interrupt, names,
        text::encoded,
    },
    rewrite::plan::Action,
    server::client::{Answer, Client},
};

pub(super) const ATTEMPTS: u32 = 5;
/// The pause before a retry, which doubles after each attempt.
const FIRST_PAUSE: Duration = Duration::from_millis(250);

/// Any token that Consul knows may ask for this. It gets the servers that it may read.
pub(super) const SERVERS: &str = "/v1/catalog/service/consul";

/// A name in the form in which Consul compares it.
pub(super) fn folded(name: &str) -> Vec<u8> {
    names::folded(name.as_bytes())
}

/// The same for a partition or namespace. The default one is empty.
pub(super) fn folded_scope(name: &str) -> Vec<u8> {
    names::folded(names::unless_default(name.as_bytes()))
}

fn or_default(name: &str) -> &str {
    if name.is_empty() { "default" } else { name }
}

pub(super) fn refusal(answer: &Answer) -> String {
    format!("HTTP {}: {}", answer.status, answer.text().trim().chars().take(300).collect::<String>())
}

/// Whether the cluster may take the same request in a moment.
pub(super) fn is_passing(answer: &Answer) -> bool {
    answer.status == 429 || answer.status >= 500
}

/// Consul says "ACL not found" of the caller's own token too.
pub(super) fn is_not_found(answer: &Answer) -> bool {
    answer.status == 404 || answer.status != 200 && answer.text().contains("ACL not found")
}

pub(super) fn pause_after(attempt: u32) {
    thread::sleep(FIRST_PAUSE * (1 << (attempt - 1)));
}

/// Whether the error concerns only the one thing that was asked about.
pub(super) fn is_about_name(error: &Error) -> bool {
    error.suggestions().contains(&Hint::RemoveFromSnapshot)
}

/// What a read returned.
pub(super) struct Fetched<T> {
    /// The content is empty if there is no such thing, or none that the token may read.
    pub content: T,
    /// Consul says that it left something out. It does so from 1.11, and never to an anonymous caller.
    pub is_filtered: bool,
}

pub(super) struct Api<'a> {
    pub client: &'a Client,
    /// Removals a second.
    pub rate: u32,
    /// The community edition refuses a namespace or partition in a URL, and ignores one in a body.
    pub takes_scopes: bool,
    /// No write is sent, and each counts as accepted.
    pub dry_run: bool,
    next_write: Instant,
}

impl<'a> Api<'a> {
    /// Fails if the cluster can't be reached, or refuses the token.
    pub fn connect(client: &'a Client, rate: u32, dry_run: bool) -> Result<Self> {
        let mut api = Self { client, rate, dry_run, takes_scopes: false, next_write: Instant::now() };
        let answer = api.call("read the servers", "GET", SERVERS, &[])?;
        if answer.status == 400 {
            return Err(api.failure("read the servers", &refusal(&answer)).suggest(Hint::UseHttps));
        }
        api.parse::<Json>("read the servers", &answer)?;
        let answer = api.call("ask for namespaces", "GET", &format!("{SERVERS}?ns=default"), &[])?;
        api.takes_scopes = answer.status != 400;
        Ok(api)
    }

    pub fn check_token(&self) -> Result<()> {
        self.get::<Json>("read the servers", SERVERS)?;
        Ok(())
    }

    pub fn has_scope(&self, partition: &str, namespace: &str) -> bool {
        self.takes_scopes || folded_scope(partition).is_empty() && folded_scope(namespace).is_empty()
    }

    pub fn has_scope_of(&self, action: &Action) -> bool {
        self.has_scope(&action.partition, &action.namespace)
    }

    /// The query of a consistent read. The default scope is named too, since a request that names
    /// none is taken to be for the token's own.
    pub fn query_in(&self, partition: &str, namespace: &str) -> String {
        if !self.takes_scopes {
            return "consistent".into();
        }
        let namespace = if namespace == "*" { namespace.into() } else { encoded(or_default(namespace)) };
        format!("consistent&partition={}&ns={namespace}", encoded(or_default(partition)))
    }

    pub fn query(&self, action: &Action) -> String {
        self.query_in(&action.partition, &action.namespace)
    }

    /// Adds a partition and a namespace to the body of an operation.
    pub fn scoped_in(&self, mut body: Json, partition: &str, namespace: &str) -> Json {
        if self.takes_scopes {
            body["Partition"] = or_default(partition).into();
            body["Namespace"] = or_default(namespace).into();
        }
        body
    }

    pub fn scoped(&self, body: Json, action: &Action) -> Json {
        self.scoped_in(body, &action.partition, &action.namespace)
    }

    /// A node is in no namespace, and Consul refuses a field that it doesn't expect.
    pub fn in_partition(&self, mut body: Json, action: &Action) -> Json {
        if self.takes_scopes {
            body["Partition"] = or_default(&action.partition).into();
        }
        body
    }

    /// Call it before each request.
    pub fn require_no_signal(&self) -> Result<()> {
        if interrupt::is_asked_to_stop() {
            return Err(
                Error::invalid("it was interrupted").hint("Running this again is safe, and does the rest.")
            );
        }
        Ok(())
    }

    /// Waits until it is time for so many more removals.
    pub fn pace(&mut self, removals: usize) {
        thread::sleep(self.next_write.saturating_duration_since(Instant::now()));
        self.next_write = Instant::now() + Duration::from_secs_f64(removals as f64 / f64::from(self.rate));
    }

    /// `what` completes "cannot …". A path may hold a secret, and never appears in an error.
    pub fn failure(&self, what: &str, why: &str) -> Error {
        Error::invalid(format!("cannot {what} at {}: {why}", self.client.address))
    }

    /// Tries again while the cluster is busy or out of reach.
    pub fn call(&self, what: &str, method: &str, path: &str, body: &[u8]) -> Result<Answer> {
        let mut attempt = 1;
        loop {
            self.require_no_signal()?;
            let outcome = match method {
                "PUT" | "POST" => self.client.call(method, path, body),
                _ => self.client.call(method, path, ()),
            };
            let (why, is_lasting) = match outcome {
                Ok(answer) if !is_passing(&answer) => return Ok(answer),
                Ok(answer) => (refusal(&answer), false),
                // A certificate that doesn't fit now won't in a moment.
                Err(ureq::Error::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {
                    (error.to_string(), true)
                }
                Err(error) => (error.to_string(), false),
            };
            if is_lasting || attempt == ATTEMPTS {
                return Err(self.failure(what, &why).suggest(Hint::CheckAddress));
            }
            pause_after(attempt);
            attempt += 1;
        }
    }

    pub fn parse<T: DeserializeOwned + Default>(&self, what: &str, answer: &Answer) -> Result<Fetched<T>> {
        let content = match answer.status {
            200 => serde_json::from_slice::<Option<T>>(&answer.body)
                .map_err(|_| self.failure(what, "the answer is not Consul's"))?,
            404 => None,
            400 => return Err(self.failure(what, &refusal(answer)).suggest(Hint::RemoveFromSnapshot)),
            _ => return Err(self.failure(what, &refusal(answer)).suggest(Hint::GrantRights)),
        };
        Ok(Fetched { content: content.unwrap_or_default(), is_filtered: answer.is_filtered })
    }

    pub fn get<T: DeserializeOwned + Default>(&self, what: &str, path: &str) -> Result<Fetched<T>> {
        self.parse(what, &self.call(what, "GET", path, &[])?)
    }
}

/// The partition and namespace of a thing in an answer.
#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub(super) struct LiveScope {
    partition: String,
    namespace: String,
}

impl LiveScope {
    /// A server without scopes ignores the one that is asked for, so its answer must be checked.
    pub fn is(&self, partition: &str, namespace: &str) -> bool {
        folded_scope(&self.partition) == folded_scope(partition)
            && folded_scope(&self.namespace) == folded_scope(namespace)
    }
}
