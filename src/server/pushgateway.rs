//! Sends metrics to a Prometheus Pushgateway.

use std::time::Duration;

use ureq::{
    Agent,
    http::Uri,
    tls::{RootCerts, TlsConfig},
};

use super::client::{Answer, config};
use crate::base::{
    error::{Error, Result},
    text::encoded,
};

const TIMEOUT: Duration = Duration::from_secs(30);

/// The URL may have a user and a password, so no message repeats it.
pub(crate) struct Pushgateway(Uri);

impl Pushgateway {
    pub fn new(url: &str) -> Result<Self> {
        match url.trim().parse::<Uri>() {
            Ok(uri) if matches!(uri.scheme_str(), Some("http" | "https")) => Ok(Self(uri)),
            _ => Err(Error::invalid("the Pushgateway's URL is no URL")
                .hint("Write it like http://pushgateway:9091.")),
        }
    }

    /// Replaces the metrics of the last run. The URL names the group if it has a `/metrics/job`.
    pub fn push(&self, job: &str, datacenter: &str, metrics: &str) -> Result<()> {
        let mut url = self.0.to_string().trim_end_matches('/').to_owned();
        if !self.0.path().contains("/metrics/job") {
            url += &format!("/metrics/job/{job}");
            if !datacenter.is_empty() {
                url += &format!("/datacenter/{}", encoded(datacenter));
            }
        }
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
        let agent: Agent = config().timeout_global(Some(TIMEOUT)).tls_config(tls).build().into();
        let sent = agent.put(url).content_type("text/plain; version=0.0.4").send(metrics);
        let why = match sent.and_then(Answer::read) {
            Ok(answer) if (200..300).contains(&answer.status) => return Ok(()),
            Ok(answer) => format!("HTTP {}: {}", answer.status, answer.safe_text()),
            Err(cause) => cause.to_string(),
        };
        let host = self.0.host().unwrap_or_default();
        Err(Error::invalid(format!("cannot push the metrics to {host}: {why}"))
            .hint("The run itself is over."))
    }
}
