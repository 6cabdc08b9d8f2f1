//! The address, the certificates and the token that a product's own command would take from its variables.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use ureq::{
    http::HeaderValue,
    tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig, parse_pem},
};

use crate::{
    base::{
        error::{Error, Result},
        user_file::open_text,
    },
    format::archive::directory,
    product::conventions::ApiManual,
};

pub(super) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub(super) fn flag(name: &str) -> Result<Option<bool>> {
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

impl ApiManual {
    pub fn address_variable(&self) -> String {
        format!("{}_ADDR", self.http_prefix)
    }

    pub fn token_variable(&self) -> String {
        format!("{}_TOKEN", self.http_prefix)
    }

    fn roots(&self) -> Result<RootCerts> {
        let (of_file, of_folder) = (format!("{}_CACERT", self.prefix), format!("{}_CAPATH", self.prefix));
        if let Some(file) = variable(&of_file) {
            return Ok(RootCerts::new_with_certs(&certificates(&of_file, &[file.into()])?));
        }
        let Some(folder) = variable(&of_folder) else { return Ok(RootCerts::PlatformVerifier) };
        let files: Vec<PathBuf> =
            directory::list(Path::new(&folder))?.into_iter().filter(|path| path.is_file()).collect();
        Ok(RootCerts::new_with_certs(&certificates(&of_folder, &files)?))
    }

    fn identity(&self) -> Result<Option<ClientCert>> {
        let of_certificate = format!("{}_CLIENT_CERT", self.prefix);
        let of_key = format!("{}_CLIENT_KEY", self.prefix);
        match (variable(&of_certificate), variable(&of_key)) {
            (Some(certificate), Some(key)) => {
                let key = PrivateKey::from_pem(&read_file(&of_key, Path::new(&key))?)
                    .map_err(|_| Error::invalid(format!("{of_key} holds no PEM key")))?;
                let chain = certificates(&of_certificate, &[certificate.into()])?;
                Ok(Some(ClientCert::new_with_certs(&chain, key)))
            }
            (None, None) => Ok(None),
            _ => {
                Err(Error::invalid(format!("only one of {of_certificate} and {of_key} is set"))
                    .hint("Set both."))
            }
        }
    }

    pub(super) fn tls(&self) -> Result<TlsConfig> {
        let (switch, when_off) = self.skips_verification;
        Ok(TlsConfig::builder()
            .root_certs(self.roots()?)
            .client_cert(self.identity()?)
            .disable_verification(flag(switch)? == Some(when_off))
            .build())
    }

    /// As in Consul's command, a file that a variable names wins.
    fn token(&self) -> Result<Option<String>> {
        let name = self.token_variable();
        if let Some(path) = variable(&format!("{name}_FILE"))
            && let Some(token) = read_token(Path::new(&path))?
        {
            return Ok(Some(token));
        }
        let saved = env::home_dir().zip(self.saved_token).map(|(home, file)| home.join(file));
        match (variable(&name), saved) {
            (None, Some(saved)) if saved.exists() => read_token(&saved),
            (token, _) => Ok(token),
        }
    }

    pub(super) fn credentials(&self) -> Result<Vec<(&'static str, HeaderValue)>> {
        let mut headers = Vec::new();
        if let Some(token) = self.token()? {
            headers.push((self.token_header, header_value(token)?));
        }
        if let Some(mut login) = variable(&format!("{}_AUTH", self.http_prefix)) {
            if !login.contains(':') {
                login.push(':');
            }
            let basic = format!("Basic {}", BASE64_STANDARD.encode(login));
            headers.push(("Authorization", header_value(basic)?));
        }
        Ok(headers)
    }
}

fn read_token(path: &Path) -> Result<Option<String>> {
    let text = std::io::read_to_string(open_text(path)?).map_err(Error::on("read", path))?;
    Ok(Some(text.trim().to_owned()).filter(|token| !token.is_empty()))
}

fn header_value(text: String) -> Result<HeaderValue> {
    HeaderValue::try_from(text)
        .map_err(|_| Error::invalid("the token has line breaks or other characters that no token has"))
}
