//! Tokens, roles and rules that name what is missing, and tokens that have outlived their use.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use crate::{
    base::{
        collector::Collector,
        error::Location,
        finding::{Code, Finding},
        mend::Mend,
        names::fold,
        release::Release,
        text::Safe,
        units::{self, all_counted},
    },
    evidence::clock::Dating,
    product::consul::{
        entry::Entry,
        state::{State, acls::BrokenLink},
        tables::RecordType,
        versions::SAVES_ONE_AUTH_METHOD,
        views::token::TokenView,
    },
};

/// The leader deletes expired tokens within seconds.
const REAPED_WITHIN: SignedDuration = SignedDuration::from_mins(1);

#[derive(Default)]
pub(crate) struct AccessRules {
    expiring: Vec<(Location, Timestamp)>,
}

fn noun(record_type: RecordType) -> &'static str {
    match record_type {
        RecordType::TOKEN => "token",
        RecordType::ROLE => "role",
        RecordType::BINDING_RULE => "binding rule",
        RecordType::AUTH_METHOD => "auth method",
        _ => "policy",
    }
}

fn link_finding(link: &BrokenLink<'_>) -> Finding {
    let (code, mend) = match link.target_type {
        RecordType::AUTH_METHOD => (Code::AuthMethodMissing, Mend::Remove),
        _ => (Code::PolicyMissing, Mend::Unlink(link.target_type.into(), link.target.into())),
    };
    let message = format!(
        "a {} names the missing {} {}",
        noun(link.holder_type),
        noun(link.target_type),
        Safe(link.target)
    );
    Finding::new(code, Location::ordinal(link.holder), message).fixed_by(mend)
}

/// Whether the writer left an auth method out of the file, although its cluster may have had it.
fn is_left_unsaved(method: &[u8], state: &State) -> bool {
    let has_fault =
        |writer: Release| SAVES_ONE_AUTH_METHOD.iter().any(|versions| versions.contains(&writer.version));
    let saved: Vec<&[u8]> = state.acls.auth_methods().take(2).collect();
    state.origin.writer().is_some_and(has_fault) && matches!(saved[..], [first] if fold(first) < fold(method))
}

fn unsaved_finding(method: &[u8], links: &[BrokenLink<'_>]) -> Finding {
    let tokens = links.iter().filter(|link| link.holder_type == RecordType::TOKEN).count() as u64;
    let holders = all_counted([(links.len() as u64 - tokens, "binding rule"), (tokens, "token")]);
    let message = format!("the file lacks the auth method {}, and has its {holders}", Safe(method));
    Finding::new(Code::AuthMethodNotSaved, None, message)
}

impl AccessRules {
    pub fn visit(&mut self, token: &TokenView<'_>, entry: &Entry<'_>) {
        if let Some(expiry) = token.expires {
            self.expiring.push((entry.record.location(), expiry));
        }
    }

    pub fn finish(&self, state: &State, dating: Dating, findings: &mut Collector) {
        let mut by_method: BTreeMap<&[u8], Vec<BrokenLink<'_>>> = BTreeMap::new();
        for link in state.acls.broken_links() {
            // A secondary datacenter has copies of tokens that were made by the primary's auth methods.
            let may_be_copy = dating.is_secondary && link.holder_type == RecordType::TOKEN;
            match link.target_type {
                RecordType::AUTH_METHOD if may_be_copy => {}
                RecordType::AUTH_METHOD => by_method.entry(link.target).or_default().push(link),
                _ => findings.push(link_finding(&link)),
            }
        }
        for (method, links) in by_method {
            if is_left_unsaved(method, state) {
                findings.push(unsaved_finding(method, &links));
            } else {
                findings.extend(links.iter().map(link_finding));
            }
        }
        let Some(now) = dating.now else { return };
        for &(location, expiry) in &self.expiring {
            if now.duration_since(expiry) > REAPED_WITHIN {
                let message = format!("a token expired at {}", units::time(expiry));
                findings.push(Finding::new(Code::TokenExpired, location, message).fixed_by(Mend::Remove));
            }
        }
    }
}
