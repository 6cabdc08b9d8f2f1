//! Asks Kubernetes' API for its pods. Whatever goes wrong is an error, and never a shorter list.

#[cfg(feature = "kubernetes")]
mod connection;
#[cfg(not(feature = "kubernetes"))]
#[path = "left_out.rs"]
mod connection;

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::Deserialize;

use self::connection::Connection;
use super::client::Answer;
use crate::{
    base::{
        error::{Error, Result},
        hint::Hint,
        text::encoded,
        user_file::scheme_and_rest,
    },
    evidence::{
        inventory::{
            Inventory, InventoryFile,
            pages::{PodNow, PodPages},
        },
        owner::Pod,
    },
};

/// As many as `kubectl` asks for at a time.
const PODS_IN_A_PAGE: usize = 500;

/// How the API says why it refuses a request.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ApiStatus {
    reason: String,
    message: String,
}

pub(crate) struct Kubernetes {
    /// `kube://CONTEXT`, as the user wrote it.
    pub name: PathBuf,
    connection: Connection,
}

fn status_of(answer: &Answer) -> ApiStatus {
    serde_json::from_slice(&answer.body).unwrap_or_default()
}

impl Kubernetes {
    /// Finds the cluster that `kube://` or `kube://CONTEXT` names.
    pub fn connect(name: &Path) -> Result<Self> {
        let context = scheme_and_rest(name).map(|(_, context)| context).filter(|context| !context.is_empty());
        let connection = Connection::open(context).map_err(|why| {
            Error::invalid(format!("cannot use {}: {why}", name.display())).suggest(Hint::CheckKubeconfig)
        })?;
        Ok(Self { name: name.into(), connection })
    }

    /// `what` completes "cannot …".
    fn failure(&self, what: &str, why: &str) -> Error {
        Error::invalid(format!("cannot {what} of {}: {why}", self.name.display()))
    }

    fn get(&self, what: &str, path: &str) -> Result<Answer> {
        self.connection.get(path).map_err(|why| self.failure(what, &why).suggest(Hint::CheckKubeconfig))
    }

    fn refusal(&self, what: &str, answer: &Answer) -> Error {
        let (why, hint) = match answer.status {
            403 => (status_of(answer).message, Hint::GrantPodRights),
            // The server's own words offer to go on with a list that may have gaps.
            410 => ("the list expired between two of its pages".into(), Hint::RunAgain),
            _ => (status_of(answer).message, Hint::CheckKubeconfig),
        };
        self.failure(what, &format!("HTTP {}: {why}", answer.status)).suggest(hint)
    }

    /// Lists the pods of every namespace, as they all were at one moment.
    pub fn pods(&self) -> Result<Inventory> {
        const WHAT: &str = "list the pods";
        let first_page = format!("/api/v1/pods?limit={PODS_IN_A_PAGE}");
        let (mut pages, mut path) = (PodPages::new(self.name.as_path().into()), first_page.clone());
        loop {
            let answer = self.get(WHAT, &path)?;
            if answer.status != 200 {
                return Err(self.refusal(WHAT, &answer));
            }
            let Some(token) = pages.add(&answer.body)? else { return pages.finish() };
            let next = format!("{first_page}&continue={}", encoded(&token));
            if next == path {
                return Err(self.failure(WHAT, "the same page comes again").suggest(Hint::RunAgain));
            }
            path = next;
        }
    }

    /// The pod of that name as it is now, or `None` if the API says that there is none.
    pub fn pod(&self, pod: Pod<'_>) -> Result<Option<PodNow>> {
        let (namespace, name) = (pod.namespace.to_str_lossy(), pod.name.to_str_lossy());
        let what = format!("read pod {namespace}/{name}");
        let path = format!("/api/v1/namespaces/{}/pods/{}", encoded(&namespace), encoded(&name));
        let answer = self.get(&what, &path)?;
        match answer.status {
            200 => match PodNow::read(&answer.body) {
                Some(now) => Ok(Some(now)),
                None => Err(self.failure(&what, "the answer is no pod").suggest(Hint::RunAgain)),
            },
            // A proxy's own 404 has no such reason.
            404 if status_of(&answer).reason == "NotFound" => Ok(None),
            _ => Err(self.refusal(&what, &answer)),
        }
    }
}

pub(crate) fn pods(list: &InventoryFile) -> Result<Inventory> {
    Kubernetes::connect(&list.path)?.pods()
}
