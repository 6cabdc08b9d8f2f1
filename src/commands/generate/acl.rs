//! Tokens, policies and the auth method that the pods log in with.

use super::{
    pods,
    records::RecordSink,
    spec::{FIRST_INDEX, Spec, Stream},
};
use crate::{
    base::{error::Result, names::uuid_text},
    format::wire::{
        encode::{Encode, Encoded, Fields, Nil},
        go,
    },
    product::consul::tables::RecordType,
};

const AUTH_METHOD: &str = "consul-k8s-auth-method";
const SETUP_INDEX: u64 = FIRST_INDEX / 2;

pub(super) fn write(spec: &Spec, out: &mut RecordSink<'_>) -> Result<()> {
    for n in 0..login_count(spec) + spec.plain_tokens {
        write_token(spec, n, out)?;
    }
    for n in 0..policy_count(spec) {
        write_policy(spec, n, out)?;
    }
    if login_count(spec) > 0 {
        write_auth_method(out)?;
    }
    Ok(())
}

fn login_count(spec: &Spec) -> u64 {
    spec.login_tokens + spec.pods
}

fn policy_count(spec: &Spec) -> u64 {
    spec.policies.max(spec.policies_per_token)
}

fn policy_id_and_name(spec: &Spec, n: u64) -> (String, String) {
    (spec.uuid(Stream::Policy, n, policy_count(spec)), format!("policy-{n}"))
}

/// The login tokens come first, and then the plain ones.
fn write_token(spec: &Spec, n: u64, out: &mut RecordSink<'_>) -> Result<()> {
    let logins = login_count(spec);
    let is_login = n < logins;
    // A pod's token is its last write, so that the token's time proves the age of its checks.
    let index = if is_login { spec.pod_index(n + 1) - 1 } else { spec.pod_index(logins) };
    let time = go::encode_time(spec.pod_time(n.min(logins)));
    let mut links = Vec::new();
    let description = if is_login {
        format!(r#"token created via login: {{"pod":"{}/{}"}}"#, pods::NAMESPACE, pods::pod_name(spec, n))
    } else {
        for link in 0..spec.policies_per_token {
            let (id, name) = policy_id_and_name(spec, (n + link) % policy_count(spec));
            links.push(Encoded(Fields(&[("ID", &id), ("Name", &name)]).encoded()));
        }
        format!("deployment {n}")
    };
    let identity = Fields(&[("Datacenters", &Nil), ("ServiceName", &pods::service_of(spec, n))]);
    let mut rng = spec.rng(Stream::Token, n);
    let hash: [u8; 32] = std::array::from_fn(|_| rng.u8(..));
    let token = Fields(&[
        ("AccessorID", &uuid_text(rng.u128(..))),
        ("AuthMethod", &if is_login { AUTH_METHOD } else { "" }),
        ("CreateIndex", &index),
        ("CreateTime", &time.as_slice()),
        ("Description", &description),
        ("ExpirationTTL", &0),
        ("ExpirationTime", &Nil),
        ("Hash", &hash.as_slice()),
        ("Local", &true),
        ("ModifyIndex", &index),
        ("NodeIdentities", &Nil),
        ("Policies", &links),
        ("Roles", &Nil),
        ("Rules", &""),
        ("SecretID", &spec.uuid(Stream::Token, n, logins + spec.plain_tokens)),
        ("ServiceIdentities", &is_login.then(|| vec![identity])),
        ("Type", &""),
    ]);
    out.record(RecordType::TOKEN, &token)
}

fn write_policy(spec: &Spec, n: u64, out: &mut RecordSink<'_>) -> Result<()> {
    let (id, name) = policy_id_and_name(spec, n);
    let rules = format!(
        "service \"app-{n}\" {{ policy = \"write\" }}\n\
         key_prefix \"app/{n}/\" {{ policy = \"read\" }}\n"
    );
    let policy = Fields(&[
        ("CreateIndex", &SETUP_INDEX),
        ("Datacenters", &Nil),
        ("Description", &""),
        ("Hash", &&id[..32]),
        ("ID", &id),
        ("ModifyIndex", &SETUP_INDEX),
        ("Name", &name),
        ("Rules", &rules),
        ("Syntax", &0),
    ]);
    out.record(RecordType::POLICY, &policy)
}

fn write_auth_method(out: &mut RecordSink<'_>) -> Result<()> {
    let method = Fields(&[
        ("Config", &Fields(&[("Host", &"https://127.0.0.1:1")])),
        ("CreateIndex", &SETUP_INDEX),
        ("Description", &""),
        ("ModifyIndex", &SETUP_INDEX),
        ("Name", &AUTH_METHOD),
        ("Type", &"kubernetes"),
    ]);
    out.record(RecordType::AUTH_METHOD, &method)
}
