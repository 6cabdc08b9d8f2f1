//! Finds Kubernetes' API as `kubectl` does, and sends it one request at a time.

use std::{error::Error, io, time::Duration};

use http_body_util::{BodyExt, Limited};
use kube::{
    Client, Config,
    client::{AuthError, Body},
    config::{KubeConfigOptions, KubeconfigError},
};
use tokio::runtime::{Builder, Runtime};
use ureq::http::Request;

use crate::server::client::Answer;

/// The API server gives up on a request after one minute.
const TIMEOUT: Duration = Duration::from_secs(90);
/// A page of usual pods has a few MiB.
const MAX_ANSWER: usize = 256 << 20;

type AnyError = Box<dyn Error + Send + Sync>;

pub(super) struct Connection {
    client: Client,
    runtime: Runtime,
}

/// Words the root of an error. The library's own words would quote a kubeconfig that it can't parse, and
/// what a plugin printed. Both hold secrets.
fn describe(error: &(dyn Error + 'static)) -> String {
    if error.is::<AuthError>() {
        return "its credentials can't be read, or their plugin failed".into();
    }
    if let Some(KubeconfigError::Parse(_)) = error.downcast_ref() {
        return "the kubeconfig is malformed".into();
    }
    error.source().map_or_else(|| error.to_string(), describe)
}

fn is_missing(error: &KubeconfigError) -> bool {
    match error {
        KubeconfigError::ReadConfig(cause, _) => cause.kind() == io::ErrorKind::NotFound,
        other => matches!(other, KubeconfigError::FindPath),
    }
}

/// A kubeconfig that is there and broken must not lead to the pod's own cluster, which may be another.
async fn find(context: Option<&str>) -> Result<Client, AnyError> {
    let options = KubeConfigOptions { context: context.map(Into::into), ..KubeConfigOptions::default() };
    let config = match Config::from_kubeconfig(&options).await {
        Err(error) if context.is_none() && is_missing(&error) => Config::incluster()
            .map_err(|_| "there is no kubeconfig, and this is no pod with a service account")?,
        Err(error) if is_missing(&error) => return Err("there is no kubeconfig".into()),
        found => found?,
    };
    Ok(Client::try_from(config)?)
}

impl Connection {
    /// With no context, it takes the kubeconfig's current one, or else the pod's service account.
    pub fn open(context: Option<&str>) -> Result<Self, String> {
        let runtime =
            Builder::new_current_thread().enable_all().build().map_err(|error| error.to_string())?;
        let client = runtime.block_on(find(context)).map_err(|error| describe(&*error))?;
        Ok(Self { client, runtime })
    }

    async fn exchange(&self, path: &str) -> Result<Answer, AnyError> {
        let response = self.client.send(Request::get(path).body(Body::empty())?).await?;
        let status = response.status().as_u16();
        let body = Limited::new(response.into_body(), MAX_ANSWER).collect().await?.to_bytes();
        Ok(Answer { status, body: body.into(), is_filtered: false })
    }

    pub fn get(&self, path: &str) -> Result<Answer, String> {
        match self.runtime.block_on(async { tokio::time::timeout(TIMEOUT, self.exchange(path)).await }) {
            Ok(outcome) => outcome.map_err(|error| describe(&*error)),
            Err(_) => Err(format!("there was no answer within {} s", TIMEOUT.as_secs())),
        }
    }
}
