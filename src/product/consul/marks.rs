//! The marks that other tools leave on what they register.

use bstr::ByteSlice;

use super::row::Token;

/// A Kubernetes pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pod<'a> {
    pub namespace: &'a [u8],
    pub name: &'a [u8],
    /// Empty if the mark has none.
    pub uid: &'a [u8],
}

/// The pod that logged in for a token. consul-k8s has Consul put it in the description as JSON.
pub(crate) fn login_pod<'a>(token: &Token<'a>) -> Option<Pod<'a>> {
    #[derive(serde::Deserialize)]
    struct Login<'a> {
        pod: &'a str,
        #[serde(rename = "pod-uid", default)]
        uid: &'a str,
    }
    let json = token
        .description
        .strip_prefix(b"token created via login: ")
        .filter(|_| !token.auth_method.is_empty())?;
    let login: Login<'a> = serde_json::from_slice(json).ok()?;
    let (namespace, name) = login.pod.as_bytes().split_once_str("/")?;
    Some(Pod { namespace, name, uid: login.uid.as_bytes() })
}
