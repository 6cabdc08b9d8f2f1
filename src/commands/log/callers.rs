//! Who sent a request. The log has the caller's secret, which is matched with a token and never shown.

use bstr::ByteSlice;
use foldhash::HashMap;
use serde::Serialize;

use crate::{
    base::text::Text, format::wire::value::Value, product::log_request::LogRequest, schema::secrets::MASK,
};

/// The key of the system metadata whose value is the token that servers use among themselves.
const SERVERS_TOKEN: &[u8] = b"server-management-token";
/// No product makes a shorter secret, but for the anonymous token's.
const UUID_LENGTH: usize = 36;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum CallerKind {
    Token,
    /// No snapshot has its token, and the log does not show it being made.
    UnknownToken,
    /// A server wrote it for itself, or the client sent no token.
    NoToken,
    /// This kind of request does not say who sent it.
    NotRecorded,
    /// The write is an entry of raft's own, or has the servers' own token.
    Server,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Caller {
    pub kind: CallerKind,
    pub accessor: Option<Text>,
    pub description: Option<Text>,
    /// The mark of a token. For a token with no accessor: the index of its first request, which tells it from
    /// others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_used: Option<u64>,
}

impl Caller {
    const fn of_kind(kind: CallerKind) -> Self {
        Self { kind, accessor: None, description: None, first_used: None }
    }

    pub fn is_token(&self) -> bool {
        matches!(self.kind, CallerKind::Token | CallerKind::UnknownToken)
    }

    /// A short name, by which a filter finds it too.
    pub fn label(&self) -> String {
        let first_used = self.first_used.unwrap_or(0);
        match (self.kind, &self.accessor) {
            (CallerKind::Token, Some(accessor)) => {
                Text::from(accessor.0.get(..8).unwrap_or(&accessor.0)).to_string()
            }
            (CallerKind::Token, None) => format!("legacy-{first_used}"),
            (CallerKind::UnknownToken, _) => format!("unknown-{first_used}"),
            (CallerKind::NoToken, _) => "no token".into(),
            (CallerKind::NotRecorded, _) => "not recorded".into(),
            (CallerKind::Server, _) => "server".into(),
        }
    }
}

pub(super) static SERVER: Caller = Caller::of_kind(CallerKind::Server);
pub(super) static NOT_RECORDED: Caller = Caller::of_kind(CallerKind::NotRecorded);
static NO_TOKEN: Caller = Caller::of_kind(CallerKind::NoToken);

#[derive(Default)]
pub(super) struct Callers {
    /// The tokens that the log's requests carry, by their secret.
    used: HashMap<Vec<u8>, Caller>,
    /// The tokens that the log writes, by their secret.
    written: HashMap<Vec<u8>, Caller>,
}

/// The secret and the name of a token, in any form that a log or a snapshot has.
fn describe(token: Value<'_>) -> Option<(&[u8], Caller)> {
    let first_of =
        |fields: [&str; 2]| fields.map(|field| token.text(field)).into_iter().find(|text| !text.is_empty());
    if token.text("Key") == SERVERS_TOKEN {
        return Some((token.text("Value"), SERVER.clone()));
    }
    // A legacy token has only an ID, which is its secret, and a name.
    let secret = first_of(["SecretID", "ID"])?;
    let accessor = Some(token.text("AccessorID")).filter(|id| !id.is_empty() && *id != secret);
    let description = first_of(["Description", "Name"]).unwrap_or_default();
    let description = Some(Text(description.replace(secret, MASK)));
    Some((
        secret,
        Caller { accessor: accessor.map(Text::from), description, ..Caller::of_kind(CallerKind::Token) },
    ))
}

impl Callers {
    pub fn survey(&mut self, request: &LogRequest<'_>, index: u64) {
        if let Some(secret) = request.caller.filter(|secret| !secret.is_empty())
            && !self.used.contains_key(secret)
        {
            let unknown = Caller { first_used: Some(index), ..Caller::of_kind(CallerKind::UnknownToken) };
            self.used.insert(secret.into(), unknown);
        }
        for &token in [request.token].iter().chain(request.value.get("Tokens").items()) {
            if let Some((secret, caller)) = describe(token) {
                self.written.insert(secret.into(), caller);
            }
        }
    }

    /// Ends the survey.
    pub fn name_by_log(&mut self) {
        for (secret, caller) in std::mem::take(&mut self.written) {
            self.name(&secret, caller);
        }
    }

    /// `token` is a snapshot's record.
    pub fn name_by_record(&mut self, token: Value<'_>) {
        if let Some((secret, caller)) = describe(token) {
            self.name(secret, caller);
        }
    }

    fn name(&mut self, secret: &[u8], caller: Caller) {
        if let Some(used) = self.used.get_mut(secret).filter(|used| used.kind == CallerKind::UnknownToken) {
            let is_legacy = caller.kind == CallerKind::Token && caller.accessor.is_none();
            *used = Caller { first_used: used.first_used.filter(|_| is_legacy), ..caller };
        }
    }

    pub fn any_is_unknown(&self) -> bool {
        self.used.values().any(|caller| caller.kind == CallerKind::UnknownToken)
    }

    /// Whether a text is the secret of some request's caller, or has it inside.
    pub fn holds_secret(&self, text: &[u8]) -> bool {
        let is_secret = |text: &[u8]| self.used.contains_key(text);
        text.len() >= UUID_LENGTH
            && (is_secret(text) || text.windows(UUID_LENGTH).any(|id| id[8] == b'-' && is_secret(id)))
    }

    pub fn of(&self, request: &LogRequest<'_>) -> &Caller {
        /// A running server's log can gain one after the survey.
        static NEW: Caller = Caller::of_kind(CallerKind::UnknownToken);
        match request.caller {
            None => &NOT_RECORDED,
            Some([]) => &NO_TOKEN,
            Some(secret) => self.used.get(secret).unwrap_or(&NEW),
        }
    }
}
