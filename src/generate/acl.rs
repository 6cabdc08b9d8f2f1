//! Tokens, policies and the auth method that the pods log in with.

use super::{
    pods,
    records::Out,
    spec::{FIRST_INDEX, Spec, Stream},
};
use crate::{
    consul::{names::uuid_text, tables::RecordType},
    error::Result,
    wire::{
        encode::{Encode, Encoded, Fields, Nil},
        go,
    },
};

const AUTH_METHOD: &str = "consul-k8s-auth-method";

#[rustfmt::skip]
pub(super) fn write(spec: &Spec, out: &mut Out<'_>) -> Result<()> {
    let logins = spec.login_tokens + spec.pods;
    let policies = spec.policies.max(spec.policies_per_token);
    let policy = |n: u64| (spec.uuid(Stream::Policy, n, policies), format!("policy-{n}"));
    for n in 0..logins + spec.plain_tokens {
        let (mut rng, is_login) = (spec.rng(Stream::Token, n), n < logins);
        // A pod's token is its last write, so that the token's time proves the age of its checks.
        let (index, time) = (spec.pod_index((n + 1).min(logins)) - 1, spec.pod_time(n.min(logins)));
        let description = match is_login {
            true => format!(r#"token created via login: {{"pod":"{}/{}"}}"#, pods::NAMESPACE, pods::pod_name(spec, n)),
            false => format!("deployment {n}"),
        };
        let identity = Fields(&[("Datacenters", &Nil), ("ServiceName", &pods::service_of(spec, n))]);
        let links = (0..if is_login { 0 } else { spec.policies_per_token }).map(|link| policy((n + link) % policies));
        let links: Vec<_> = links.map(|(id, name)| Encoded(Fields(&[("ID", &id), ("Name", &name)]).encoded())).collect();
        let hash: [u8; 32] = std::array::from_fn(|_| rng.u8(..));
        out.record(RecordType::TOKEN, &Fields(&[
            ("AccessorID", &uuid_text(rng.u128(..))), ("AuthMethod", &if is_login { AUTH_METHOD } else { "" }),
            ("CreateIndex", &(index + u64::from(!is_login))), ("CreateTime", &go::encode_time(time).as_slice()),
            ("Description", &description), ("ExpirationTTL", &0), ("ExpirationTime", &Nil),
            ("Hash", &hash.as_slice()), ("Local", &true), ("ModifyIndex", &(index + u64::from(!is_login))),
            ("NodeIdentities", &Nil), ("Policies", &links),
            ("Roles", &Nil), ("Rules", &""), ("SecretID", &spec.uuid(Stream::Token, n, logins + spec.plain_tokens)),
            ("ServiceIdentities", &is_login.then(|| vec![identity])), ("Type", &""),
        ]))?;
    }
    let index = &(FIRST_INDEX / 2);
    for (n, (id, name)) in (0..policies).map(policy).enumerate() {
        let rules = format!("service \"app-{n}\" {{ policy = \"write\" }}\nkey_prefix \"app/{n}/\" {{ policy = \"read\" }}\n");
        out.record(RecordType::POLICY, &Fields(&[
            ("CreateIndex", index), ("Datacenters", &Nil), ("Description", &""), ("Hash", &&id[..32]),
            ("ID", &id), ("ModifyIndex", index), ("Name", &name), ("Rules", &rules), ("Syntax", &0),
        ]))?;
    }
    if logins == 0 {
        return Ok(());
    }
    out.record(RecordType::AUTH_METHOD, &Fields(&[
        ("Config", &Fields(&[("Host", &"https://127.0.0.1:1")])), ("CreateIndex", index), ("Description", &""),
        ("ModifyIndex", index), ("Name", &AUTH_METHOD), ("Type", &"kubernetes"),
    ]))
}
