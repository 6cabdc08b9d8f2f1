//! Tokens, roles and rules that name what is missing, and tokens that have outlived their use.

use jiff::{SignedDuration, Timestamp};

use crate::{
    base::{
        collector::Collector,
        error::Location,
        finding::{Code, Finding},
        mend::Mend,
        text::Safe,
        units,
    },
    evidence::clock::Dating,
    product::consul::{
        entry::Entry,
        state::{State, acls::BrokenLink},
        tables::RecordType,
        views::row::TokenView,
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

impl AccessRules {
    pub fn visit(&mut self, token: &TokenView<'_>, entry: &Entry<'_>) {
        if let Some(expiry) = token.expires {
            self.expiring.push((entry.record.location(), expiry));
        }
    }

    pub fn finish(&self, state: &State, dating: Dating, findings: &mut Collector) {
        for link in state.acls.broken_links() {
            // A secondary datacenter has copies of tokens that were made by the primary's auth methods.
            let may_be_copy = dating.is_secondary && link.holder_type == RecordType::TOKEN;
            if !(may_be_copy && link.target_type == RecordType::AUTH_METHOD) {
                findings.push(link_finding(&link));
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
