//! Whether the certificates that the mesh rests on have ended, or soon will.

use bumpalo::Bump;
use jiff::{SignedDuration, Timestamp};
use x509_cert::{Certificate, der::DecodePem, time::Time};

use crate::{
    base::{
        collector::Collector,
        error::Location,
        finding::{Code, Finding},
        units,
    },
    format::wire::{cursor::Token, value::Value},
    product::consul::{entry::Entry, tables::RecordType},
};

/// A certificate ends soon if it has less than this left, and less than a quarter of its life. A leader
/// renews an intermediate when half of its life is left.
const SOON: SignedDuration = SignedDuration::from_hours(90 * 24);

struct Life {
    role: &'static str,
    location: Location,
    start: Timestamp,
    end: Timestamp,
}

#[derive(Default)]
pub(super) struct CaExpiryRules(Vec<Life>);

fn certificate(pem: Value<'_>) -> Option<Certificate> {
    Certificate::from_pem(pem.bytes()?.trim_ascii()).ok()
}

fn moment(time: Time) -> Timestamp {
    Timestamp::from_second(time.to_unix_duration().as_secs() as i64).unwrap_or(Timestamp::MAX)
}

/// The intermediate that signs leaves is the newest. One with the root's own key is no such intermediate: an
/// earlier root has signed it for the week of a rotation.
fn signing_intermediate(fields: Value<'_>, root: &Certificate) -> Option<Certificate> {
    let newest = certificate(*fields.get("IntermediateCerts").items().last()?)?;
    let [own_key, root_key] =
        [&newest, root].map(|each| each.tbs_certificate().subject_public_key_info().clone());
    (own_key != root_key).then_some(newest)
}

impl CaExpiryRules {
    pub fn visit(&mut self, entry: &Entry<'_>) {
        if entry.record_type() != RecordType::CA_ROOT {
            return;
        }
        let arena = Bump::new();
        let fields = entry.fields(&arena);
        let is_active = fields.get("Active") == Value::Scalar(Token::Bool(true));
        let Some(root) = certificate(fields.get("RootCert")).filter(|_| is_active) else { return };
        let intermediate = signing_intermediate(fields, &root);
        for (role, certificate) in [("root", Some(root)), ("intermediate", intermediate)] {
            if let Some(certificate) = certificate {
                let validity = certificate.tbs_certificate().validity();
                let (start, end) = (moment(validity.not_before), moment(validity.not_after));
                self.0.push(Life { role, location: entry.record.location(), start, end });
            }
        }
    }

    /// A restore happens `now`, however old the file is.
    pub fn finish(self, now: Timestamp, findings: &mut Collector) {
        for Life { role, location, start, end } in self.0 {
            if end.duration_since(now) < SOON.min(end.duration_since(start) / 4) {
                let verb = if end <= now { "expired" } else { "expires" };
                let message = format!("the CA's {role} certificate {verb} at {}", units::time(end));
                findings.push(Finding::new(Code::CaExpiring, location, message));
            }
        }
    }
}
