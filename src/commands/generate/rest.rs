//! Sessions, keys, the mesh's configuration and the index rows.

use std::collections::BTreeMap;

use super::{
    catalog, pods,
    records::RecordSink,
    spec::{FIRST_INDEX, Spec, Stream, TAKEN},
};
use crate::{
    base::error::Result,
    format::wire::{
        encode::{Encode, Fields, Nil},
        go,
    },
    product::consul::{tables::RecordType, views::row::encode_kv},
};

const LOCK_DELAY_NANOS: u64 = 15_000_000_000;

pub(super) fn sessions(spec: &Spec, out: &mut RecordSink<'_>) -> Result<()> {
    for n in 0..spec.sessions {
        let index = &(FIRST_INDEX + n);
        let session = Fields(&[
            ("Behavior", &"release"),
            ("Checks", &Nil),
            ("CreateIndex", index),
            ("ID", &spec.uuid(Stream::Session, n, spec.sessions)),
            ("LockDelay", &LOCK_DELAY_NANOS),
            ("ModifyIndex", index),
            ("Name", &format!("job-{n:07}")),
            ("Node", &catalog::any_node(spec, n)),
            ("NodeChecks", &spec.sessions_check.then(|| vec!["serfHealth"])),
            ("ServiceChecks", &Nil),
            ("TTL", &""),
        ]);
        out.record(RecordType::SESSION, &session)?;
    }
    Ok(())
}

pub(super) fn keys(spec: &Spec, out: &mut RecordSink<'_>) -> Result<()> {
    let padding = "-".repeat(spec.key_padding);
    let mut value = Vec::new();
    for n in 0..spec.keys {
        let mut rng = spec.rng(Stream::Key, n);
        let key = format!(
            "app/{:08}/{:02}-{:08x}{padding}",
            n / spec.keys_per_folder,
            n % spec.keys_per_folder,
            rng.u32(..)
        );
        // Sixteen letters compress about as well as JSON does.
        value.resize(spec.value_length(&mut rng), 0);
        rng.fill(&mut value);
        for byte in &mut value {
            *byte = b'a' + *byte % 16;
        }
        out.record(RecordType::KV, &encode_kv(key.as_bytes(), &value, "", FIRST_INDEX + n, FIRST_INDEX + n))?;
    }
    for n in (0..spec.sessions).filter(|_| spec.sessions_lock) {
        let (key, session) = (format!("locks/job-{n:010}"), spec.uuid(Stream::Session, n, spec.sessions));
        out.record(
            RecordType::KV,
            &encode_kv(key.as_bytes(), b"", &session, FIRST_INDEX + n, FIRST_INDEX + n),
        )?;
    }
    for n in 0..spec.tombstones {
        let key = format!("tmp/{n:010}/{:08x}", spec.rng(Stream::Key, n).u32(..));
        out.record(RecordType::TOMBSTONE, &encode_kv(key.as_bytes(), b"", "", 0, FIRST_INDEX + n))?;
    }
    Ok(())
}

pub(super) fn mesh(spec: &Spec, out: &mut RecordSink<'_>) -> Result<()> {
    queries(spec, out)?;
    intentions(spec, out)?;
    for n in 0..spec.config_entries {
        config_entry(spec, "service-defaults", &catalog::vm_service(n), ("Protocol", &"http"), out)?;
    }
    let every_service = vec![Fields(&[("Name", &"*")])];
    for n in 0..spec.wildcard_gateways {
        let name = format!("gateway-{n}");
        config_entry(spec, "terminating-gateway", &name, ("Services", &every_service), out)?;
    }
    Ok(())
}

fn queries(spec: &Spec, out: &mut RecordSink<'_>) -> Result<()> {
    let index = &spec.last_index();
    for n in 0..spec.queries {
        let service = Fields(&[("OnlyPassing", &true), ("Service", &catalog::vm_service(n))]);
        let query = Fields(&[
            ("CreateIndex", index),
            ("ID", &spec.uuid(Stream::Query, n, spec.queries)),
            ("ModifyIndex", index),
            ("Name", &format!("query-{n}")),
            ("Service", &service),
        ]);
        out.record(RecordType::QUERY, &query)?;
    }
    Ok(())
}

fn intentions(spec: &Spec, out: &mut RecordSink<'_>) -> Result<()> {
    let index = &spec.last_index();
    let time = go::encode_time(TAKEN);
    for n in 0..spec.intentions {
        let intention = Fields(&[
            ("Action", &"allow"),
            ("CreateIndex", index),
            ("CreatedAt", &time.as_slice()),
            ("DestinationNS", &"default"),
            ("DestinationName", &catalog::vm_service(n / 8)),
            ("ID", &spec.uuid(Stream::Intention, n, spec.intentions)),
            ("ModifyIndex", index),
            ("Precedence", &9),
            ("SourceNS", &"default"),
            ("SourceName", &catalog::vm_service(n)),
            ("SourceType", &"consul"),
            ("UpdatedAt", &time.as_slice()),
        ]);
        out.record(RecordType::INTENTION, &intention)?;
    }
    Ok(())
}

/// `field` is the one that the entry has besides those of every kind.
fn config_entry(
    spec: &Spec,
    kind: &str,
    name: &str,
    field: (&str, &dyn Encode),
    out: &mut RecordSink<'_>,
) -> Result<()> {
    let index = &spec.last_index();
    let entry =
        Fields(&[("CreateIndex", index), ("Kind", &kind), ("ModifyIndex", index), ("Name", &name), field]);
    let request = Fields(&[("Datacenter", &""), ("Entry", &entry), ("Op", &""), ("Token", &"")]);
    out.record(RecordType::CONFIG_ENTRY, &[kind.encoded(), request.encoded()].concat().as_slice())
}

pub(super) fn index_rows(spec: &Spec, out: &mut RecordSink<'_>) -> Result<()> {
    let tables =
        ["acl-tokens", "checks", "kvs", "nodes", "service.consul", "services", "sessions"].map(String::from);
    let of_vms = (0..spec.vm_services.min(spec.vms * spec.services_per_vm)).map(catalog::vm_service);
    let of_pods = (0..spec.pod_services())
        .map(pods::service_name)
        .flat_map(|name| [format!("{name}-sidecar-proxy"), name]);
    for key in tables.into_iter().chain(of_vms.chain(of_pods).map(|name| format!("service.{name}"))) {
        out.record(RecordType::INDEX, &Fields(&[("Key", &key), ("Value", &spec.last_index())]))?;
    }
    out.record(RecordType::CHUNKING, &Fields(&[("ChunkMap", &BTreeMap::<u64, Nil>::new())]))
}
