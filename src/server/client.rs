//! Consul's HTTP API, reached as Consul's own command reaches it.

use std::{
    env, fs,
    net::{SocketAddr, ToSocketAddrs},
    path::{Path, PathBuf},
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use ureq::{
    Agent, AsSendBody,
    config::Config,
    http::{HeaderValue, Request, Uri},
    tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig, parse_pem},
    unversioned::{
        resolver::{ResolvedSocketAddrs, Resolver},
        transport::{DefaultConnector, NextTimeout},
    },
};

use super::last_words::without_secrets;
use crate::{
    base::{
        error::{Error, Result},
        user_file::as_text,
    },
    format::archive::directory,
};

/// Removing one node with thousands of sidecars takes a leader this long.
const TIMEOUT: Duration = Duration::from_secs(300);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The most addresses of one host. ureq has room for only so many.
const MAX_ADDRESSES: usize = 8;
const MAX_ANSWER: u64 = 1 << 30;

const TOKEN_HEADER: &str = "X-Consul-Token";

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

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn flag(name: &str) -> Result<Option<bool>> {
    let read = |value: String| match value.to_lowercase().as_str() {
        "1" | "t" | "true" => Ok(true),
        "0" | "f" | "false" => Ok(false),
        _ => Err(Error::invalid(format!("{name} is neither true nor false"))),
    };
    variable(name).map(read).transpose()
}

fn read_file(name: &str, path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|error| Error::io(format_args!("read {name} {}", path.display()), &error))
}

fn certificates(name: &str, paths: &[PathBuf]) -> Result<Vec<Certificate<'static>>> {
    let mut found = Vec::new();
    for path in paths {
        for item in parse_pem(&read_file(name, path)?) {
            if let Ok(PemItem::Certificate(certificate)) = item {
                found.push(certificate);
            }
        }
    }
    if found.is_empty() {
        return Err(Error::invalid(format!("{name} holds no PEM certificate")));
    }
    Ok(found)
}

fn tls() -> Result<TlsConfig> {
    let roots = match (variable("CONSUL_CACERT"), variable("CONSUL_CAPATH")) {
        (Some(file), _) => RootCerts::new_with_certs(&certificates("CONSUL_CACERT", &[file.into()])?),
        (_, Some(folder)) => {
            let files: Vec<PathBuf> =
                directory::list(Path::new(&folder))?.into_iter().filter(|path| path.is_file()).collect();
            RootCerts::new_with_certs(&certificates("CONSUL_CAPATH", &files)?)
        }
        _ => RootCerts::PlatformVerifier,
    };
    let identity = match (variable("CONSUL_CLIENT_CERT"), variable("CONSUL_CLIENT_KEY")) {
        (Some(certificate), Some(key)) => {
            let key = PrivateKey::from_pem(&read_file("CONSUL_CLIENT_KEY", Path::new(&key))?)
                .map_err(|_| Error::invalid("CONSUL_CLIENT_KEY holds no PEM key"))?;
            Some(ClientCert::new_with_certs(&certificates("CONSUL_CLIENT_CERT", &[certificate.into()])?, key))
        }
        (None, None) => None,
        _ => {
            return Err(Error::invalid("only one of CONSUL_CLIENT_CERT and CONSUL_CLIENT_KEY is set")
                .hint("Set both."));
        }
    };
    let is_unverified = flag("CONSUL_HTTP_SSL_VERIFY")? == Some(false);
    Ok(TlsConfig::builder()
        .root_certs(roots)
        .client_cert(identity)
        .disable_verification(is_unverified)
        .build())
}

/// Reads the token from the environment. As in Consul's command, the file wins.
fn token() -> Result<Option<String>> {
    if let Some(path) = variable("CONSUL_HTTP_TOKEN_FILE") {
        let bytes = read_file("CONSUL_HTTP_TOKEN_FILE", Path::new(&path))?;
        let text = std::io::read_to_string(as_text(bytes.as_slice()))
            .map_err(Error::on("read", Path::new(&path)))?;
        let token = text.trim().to_owned();
        if !token.is_empty() {
            return Ok(Some(token));
        }
    }
    Ok(variable("CONSUL_HTTP_TOKEN"))
}

fn header_value(text: String) -> Result<HeaderValue> {
    HeaderValue::try_from(text)
        .map_err(|_| Error::invalid("the Consul token has line breaks or other characters that no token has"))
}

fn credentials() -> Result<Vec<(&'static str, HeaderValue)>> {
    let mut headers = Vec::new();
    if let Some(token) = token()? {
        headers.push((TOKEN_HEADER, header_value(token)?));
    }
    if let Some(mut login) = variable("CONSUL_HTTP_AUTH") {
        if !login.contains(':') {
            login.push(':');
        }
        headers.push(("Authorization", header_value(format!("Basic {}", BASE64_STANDARD.encode(login)))?));
    }
    Ok(headers)
}

/// A redirect is never followed, since the token would go along.
fn config() -> ureq::config::ConfigBuilder<ureq::typestate::AgentScope> {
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

    pub fn from_environment() -> Result<Self> {
        let given = variable("CONSUL_HTTP_ADDR").unwrap_or("127.0.0.1:8500".into());
        let (scheme, rest) = given.split_once("://").unwrap_or(("http", &given));
        #[cfg(unix)]
        if scheme == "unix" {
            return Ok(Self { headers: credentials()?, ..Self::over_socket(rest.into(), Some(TIMEOUT)) });
        }
        let is_tls = scheme.eq_ignore_ascii_case("https") || flag("CONSUL_HTTP_SSL")? == Some(true);
        let uri = match format!("http://{rest}").parse::<Uri>() {
            Ok(uri) if is_tls || scheme.eq_ignore_ascii_case("http") => uri,
            _ => {
                let hint = "Write it like https://consul.example:8501.";
                return Err(Error::invalid("CONSUL_HTTP_ADDR is no address").hint(hint));
            }
        };
        let (scheme, usual_port) = if is_tls { ("https", 443) } else { ("http", 80) };
        let host = uri.host().unwrap_or_default();
        let port = uri.port_u16().unwrap_or(usual_port);
        let prefix = uri.path().trim_end_matches('/');
        let tls = if is_tls { tls()? } else { TlsConfig::default() };
        let config = config().timeout_global(Some(TIMEOUT)).tls_config(tls).build();
        // The URL has the name that the certificate must have, and the connection goes to the host.
        let (agent, named) = match variable("CONSUL_TLS_SERVER_NAME").filter(|_| is_tls) {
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
            headers: credentials()?,
        })
    }

    pub fn has_token(&self) -> bool {
        self.headers.iter().any(|(name, _)| *name == TOKEN_HEADER)
    }

    /// `path` is encoded already.
    pub fn call(&self, method: &str, path: &str, body: impl AsSendBody) -> Result<Answer, ureq::Error> {
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.base));
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        let mut response = self.agent.run(request.body(body)?)?;
        Ok(Answer {
            status: response.status().as_u16(),
            is_filtered: response
                .headers()
                .get("X-Consul-Results-Filtered-By-ACLs")
                .is_some_and(|value| value == "true"),
            body: response.body_mut().with_config().limit(MAX_ANSWER).read_to_vec()?,
        })
    }
}

impl Answer {
    /// The start of the text on one line, without what could be a secret.
    pub fn safe_text(&self) -> String {
        without_secrets(&self.text().split_whitespace().collect::<Vec<_>>().join(" "))
    }

    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }
}
