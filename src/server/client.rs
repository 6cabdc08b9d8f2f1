//! A product's HTTP API, reached as the product's own command reaches it.

use std::{
    net::{IpAddr, SocketAddr, ToSocketAddrs},
    path::PathBuf,
    time::Duration,
};

use ureq::{
    Agent, AsSendBody, Body,
    config::Config,
    http::{HeaderValue, Request, Response, Uri, request::Builder},
    tls::TlsConfig,
    unversioned::{
        resolver::{ResolvedSocketAddrs, Resolver},
        transport::{DefaultConnector, NextTimeout},
    },
};

use super::{
    environment::{flag, variable},
    last_words::without_secrets,
};
use crate::{
    base::error::{Error, Result},
    product::conventions::ApiManual,
};

/// Removing one node with thousands of sidecars takes a leader this long.
const TIMEOUT: Duration = Duration::from_secs(300);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The most addresses of one host. ureq has room for only so many.
const MAX_ADDRESSES: usize = 8;
const MAX_ANSWER: u64 = 1 << 30;
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(3600);
/// A cluster may have many agents that a firewall hides.
const AGENT_CONNECT_TIMEOUT: Duration = Duration::from_secs(2);

pub(crate) struct Client {
    agent: Agent,
    /// What the request's path is appended to.
    base: String,
    /// The agent's address, for people.
    pub address: String,
    headers: Vec<(&'static str, HeaderValue)>,
}

pub(crate) struct Answer {
    pub status: u16,
    pub body: Vec<u8>,
    /// The token may not read all of what was asked for. Consul says so from 1.11.
    pub is_filtered: bool,
}

/// Sends every connection to the same addresses, whatever host the URL names.
#[derive(Debug)]
struct FixedResolver(Vec<SocketAddr>);

impl Resolver for FixedResolver {
    fn resolve(&self, _: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let mut addresses = self.empty();
        for address in self.0.iter().take(MAX_ADDRESSES) {
            addresses.push(*address);
        }
        Ok(addresses)
    }
}

/// A redirect is never followed, since the token would go along.
pub(super) fn config() -> ureq::config::ConfigBuilder<ureq::typestate::AgentScope> {
    Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(None)
        .timeout_connect(Some(CONNECT_TIMEOUT))
}

impl Client {
    /// A client of a Unix socket, with no credentials.
    #[cfg(unix)]
    pub fn over_socket(path: PathBuf, timeout: Option<Duration>) -> Self {
        let address = format!("unix://{}", path.display());
        let nowhere = FixedResolver(vec![([127, 0, 0, 1], 0).into()]);
        let agent =
            Agent::with_parts(config().timeout_global(timeout).build(), super::socket::Socket(path), nowhere);
        Self { agent, base: "http://localhost".into(), address, headers: Vec::new() }
    }

    pub fn from_environment(manual: &ApiManual) -> Result<Self> {
        let given = variable(&manual.address_variable()).unwrap_or(manual.default_address.into());
        let (scheme, rest) = given.split_once("://").unwrap_or(("http", &given));
        #[cfg(unix)]
        if scheme == "unix" {
            return Ok(Self {
                headers: manual.credentials()?,
                ..Self::over_socket(rest.into(), Some(TIMEOUT))
            });
        }
        let is_tls = scheme.eq_ignore_ascii_case("https")
            || flag(&format!("{}_SSL", manual.http_prefix))? == Some(true);
        let uri = match format!("http://{rest}").parse::<Uri>() {
            Ok(uri) if is_tls || scheme.eq_ignore_ascii_case("http") => uri,
            _ => {
                let message = format!("{} is no address", manual.address_variable());
                return Err(Error::invalid(message).hint("Write it like https://server.example:8501."));
            }
        };
        let (scheme, usual_port) = if is_tls { ("https", 443) } else { ("http", 80) };
        let host = uri.host().unwrap_or_default();
        let port = uri.port_u16().unwrap_or(usual_port);
        let prefix = uri.path().trim_end_matches('/');
        let tls = if is_tls { manual.tls()? } else { TlsConfig::default() };
        let config = config().timeout_global(Some(TIMEOUT)).tls_config(tls).build();
        // The URL has the name that the certificate must have, and the connection goes to the host.
        let server_name = variable(&format!("{}_TLS_SERVER_NAME", manual.prefix));
        let (agent, named) = match server_name.filter(|_| is_tls) {
            Some(name) => {
                let addresses = format!("{host}:{port}")
                    .to_socket_addrs()
                    .map_err(|error| Error::io(format_args!("find {host}"), &error))?;
                (Agent::with_parts(config, DefaultConnector::new(), FixedResolver(addresses.collect())), name)
            }
            None => (config.into(), host.into()),
        };
        Ok(Self {
            agent,
            base: format!("{scheme}://{named}:{port}{prefix}"),
            address: format!("{scheme}://{host}:{port}"),
            headers: manual.credentials()?,
        })
    }

    /// A client with the same credentials for another agent, whose certificate must name its address. The
    /// port is by default this client's own. `None` if there is no port to go by.
    pub fn for_agent(&self, host: IpAddr, port: Option<u16>) -> Option<Self> {
        let own: Uri = self.base.parse().ok()?;
        let address = format!("{}://{}", own.scheme()?, SocketAddr::new(host, port.or(own.port_u16())?));
        let config = config()
            .timeout_connect(Some(AGENT_CONNECT_TIMEOUT))
            .timeout_global(Some(CONNECT_TIMEOUT))
            .tls_config(self.agent.config().tls_config().clone());
        Some(Self {
            agent: config.build().into(),
            base: address.clone(),
            address,
            headers: self.headers.clone(),
        })
    }

    pub fn has_token(&self) -> bool {
        self.headers.iter().any(|(name, _)| name.ends_with("-Token"))
    }

    fn request(&self, method: &str, path: &str) -> Builder {
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.base));
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        request
    }

    /// `path` is encoded already.
    pub fn call(&self, method: &str, path: &str, body: impl AsSendBody) -> Result<Answer, ureq::Error> {
        Answer::read(self.agent.run(self.request(method, path).body(body)?)?)
    }

    /// Starts to read something large. The body is still on its way when this returns.
    pub fn download(&self, path: &str) -> Result<Response<Body>, ureq::Error> {
        let request = self.agent.configure_request(self.request("GET", path).body(())?);
        self.agent.run(request.timeout_global(Some(DOWNLOAD_TIMEOUT)).build())
    }
}

impl Answer {
    pub fn read(mut response: Response<Body>) -> Result<Self, ureq::Error> {
        Ok(Self {
            status: response.status().as_u16(),
            is_filtered: response
                .headers()
                .get("X-Consul-Results-Filtered-By-ACLs")
                .is_some_and(|value| value == "true"),
            body: response.body_mut().with_config().limit(MAX_ANSWER).read_to_vec()?,
        })
    }

    /// The start of the text on one line, without what could be a secret.
    pub fn safe_text(&self) -> String {
        without_secrets(&self.text().split_whitespace().collect::<Vec<_>>().join(" "))
    }

    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }
}
