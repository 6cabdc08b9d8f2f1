//! Policies, roles, auth methods, binding rules and tokens, as bodies for Consul's API.

use foldhash::HashMap;
use jiff::Timestamp;
use serde_json::{Value as Json, json};

use super::{Exported, left_out, walk};
use crate::{
    base::{
        error::Result,
        finding::{Code, Finding},
        units::counted,
    },
    format::archive::source::Source,
    product::consul::{
        api_body,
        entry::Entry,
        tables::RecordType,
        views::{on_demand::Identified, row::Row},
    },
};

/// Each kind with its name in the API's paths. A kind refers only to those before it.
pub(crate) const KINDS: [(&str, RecordType); 5] = [
    ("policy", RecordType::POLICY),
    ("role", RecordType::ROLE),
    ("auth-method", RecordType::AUTH_METHOD),
    ("binding-rule", RecordType::BINDING_RULE),
    ("token", RecordType::TOKEN),
];

/// The fields of a token or a role that link to others.
pub(crate) const LINK_FIELDS: [&str; 2] = ["Policies", "Roles"];

/// Consul keeps the IDs that start so for its own policies and tokens.
const RESERVED_PREFIX: &[u8] = b"00000000-0000-0000-0000-0000000000";

#[derive(Default)]
struct Collected {
    /// Each after its place in [`KINDS`].
    bodies: Vec<(usize, Json)>,
    /// The names of the policies and roles, by their IDs.
    names: HashMap<Vec<u8>, String>,
    built_in: u64,
    login_tokens: u64,
    legacy_tokens: u64,
    expired_tokens: u64,
    broken_links: u64,
}

impl Collected {
    fn learn_name(&mut self, entry: &Entry<'_>) -> Result<()> {
        if matches!(entry.record_type(), RecordType::POLICY | RecordType::ROLE) {
            let row: Identified<'_> = entry.record.deserialize()?;
            self.names.insert(row.id.0.into(), String::from_utf8_lossy(row.name.0).into());
        }
        Ok(())
    }

    fn add(&mut self, entry: &Entry<'_>, place: usize, now: Timestamp) -> Result<()> {
        let body = api_body::body(entry)?;
        match entry.row {
            Row::Token(token) if token.accessor.starts_with(RESERVED_PREFIX) => self.built_in += 1,
            Row::Token(token) if !token.auth_method.is_empty() => self.login_tokens += 1,
            Row::Token(token) if token.expires.is_some_and(|time| time <= now) => self.expired_tokens += 1,
            Row::Token(_) if body.get("Rules").is_some() => self.legacy_tokens += 1,
            Row::Other if entry.record.deserialize::<Identified<'_>>()?.id.0.starts_with(RESERVED_PREFIX) => {
                self.built_in += 1;
            }
            _ => self.bodies.push((place, body)),
        }
        Ok(())
    }

    /// A server gives policies and roles new IDs. The name in a link may be out of date.
    fn link_by_name(&mut self, body: &mut Json) {
        for field in LINK_FIELDS {
            let Some(links) = body.get_mut(field).and_then(Json::as_array_mut) else { continue };
            for link in std::mem::take(links) {
                match self.names.get(link["ID"].as_str().unwrap_or_default().as_bytes()) {
                    Some(name) => links.push(json!({"Name": name})),
                    None => self.broken_links += 1,
                }
            }
        }
    }

    fn omissions(&self) -> Vec<Finding> {
        let built_in = " that every cluster has: the built-in policies or the anonymous token. Give that \
                        token its policies yourself";
        let kinds = [
            (Code::LeftOut, self.built_in, "record", built_in),
            (Code::LeftOut, self.login_tokens, "token", " that only a login can make"),
            (Code::DataLeftOut, self.legacy_tokens, "legacy token", ", whose rules this API does not take"),
            (Code::LeftOut, self.expired_tokens, "expired token", ""),
            (Code::LeftOut, self.broken_links, "link", " to policies or roles that no longer exist"),
        ];
        let mut omissions = Vec::new();
        for (code, count, noun, which) in kinds {
            if count > 0 {
                let message = format!("The export leaves out {}{which}.", counted(count, noun));
                omissions.push(Finding::note(code, message));
            }
        }
        omissions
    }
}

/// Gives `emit` each kind's name and each body, of the `wanted` one of the [`KINDS`] or of all, in an
/// order in which they can be created.
pub(crate) fn bodies(
    source: &Source,
    wanted: Option<&str>,
    mut emit: impl FnMut(&str, &Json) -> Result<()>,
) -> Result<Exported> {
    let is_wanted = |name: &str| wanted.is_none_or(|wanted| wanted == name);
    let now = Timestamp::now();
    let mut collected = Collected::default();
    let scanned = walk(source, |entry| {
        collected.learn_name(entry)?;
        if entry.record_type() == RecordType::LEGACY_ACL && is_wanted("token") {
            collected.legacy_tokens += 1;
        }
        match KINDS.iter().position(|&(name, kind)| kind == entry.record_type() && is_wanted(name)) {
            Some(place) => collected.add(entry, place, now),
            None => Ok(()),
        }
    })?;

    let mut bodies = std::mem::take(&mut collected.bodies);
    bodies.sort_by_key(|(place, _)| *place);
    for (place, body) in &mut bodies {
        collected.link_by_name(body);
        emit(KINDS[*place].0, body)?;
    }
    let mut omissions = collected.omissions();
    if bodies.is_empty() {
        omissions.push(left_out("No ACL record matches."));
    }
    Ok(Exported { scanned, omissions })
}
