//! Snapshots read and written with other people's code, as a second opinion on ours.

use std::{
    collections::BTreeMap,
    io::{Read, Write},
    path::Path,
};

use rmpv::Value;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

/// When the made-up snapshots are taken: 2026-12-25T00:00:00Z.
pub const NOW: i64 = 1_798_156_800;

#[derive(Clone)]
pub struct State {
    pub meta: Json,
    pub last_index: u64,
    /// Each record's type byte and body.
    pub records: Vec<Vec<u8>>,
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn gunzip(bytes: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(bytes).read_to_end(&mut plain).unwrap();
    plain
}

pub fn tar(members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in members {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(content.len() as u64);
        header.set_cksum();
        builder.append(&header, &content[..]).unwrap();
    }
    builder.into_inner().unwrap()
}

pub fn untar(archive: &[u8]) -> BTreeMap<String, Vec<u8>> {
    let plain = gunzip(archive);
    let mut tar = tar::Archive::new(&plain[..]);
    let members = tar.entries().unwrap().map(|entry| {
        let mut entry = entry.unwrap();
        let mut content = Vec::new();
        entry.read_to_end(&mut content).unwrap();
        (entry.path().unwrap().to_str().unwrap().to_owned(), content)
    });
    members.collect()
}

/// The three members, with sums that hold.
pub fn members(meta: &Json, state: Vec<u8>) -> Vec<(&'static str, Vec<u8>)> {
    let meta = meta.to_string().into_bytes();
    let sums = format!(
        "{}  meta.json\n{}  state.bin\n",
        hex::encode(Sha256::digest(&meta)),
        hex::encode(Sha256::digest(&state))
    );
    vec![("meta.json", meta), ("state.bin", state), ("SHA256SUMS", sums.into())]
}

/// Bytes that aren't UTF-8 become `hex:…`, and map keys become text.
fn to_json(value: &Value) -> Json {
    match value {
        Value::String(text) => {
            text.as_str().map_or_else(|| format!("hex:{}", hex::encode(text.as_bytes())), Into::into).into()
        }
        Value::Array(items) => items.iter().map(to_json).collect(),
        Value::Map(pairs) => pairs
            .iter()
            .map(|(key, value)| (key.as_str().map_or_else(|| key.to_string(), Into::into), to_json(value)))
            .collect(),
        Value::Integer(n) => n.as_u64().map_or_else(|| n.as_i64().into(), Into::into),
        Value::Boolean(flag) => (*flag).into(),
        Value::F32(_) | Value::F64(_) => value.as_f64().into(),
        _ => Json::Null,
    }
}

/// `hex:…` becomes those bytes, and `msgpack:…` stands for an encoded value.
pub fn encode(value: &Json, out: &mut Vec<u8>) {
    match value {
        Json::String(text) if text.starts_with("msgpack:") => out.extend(hex::decode(&text[8..]).unwrap()),
        Json::String(text) => {
            let bytes = match text.strip_prefix("hex:") {
                Some(digits) => hex::decode(digits).unwrap(),
                None => text.clone().into_bytes(),
            };
            rmp::encode::write_str_len(out, bytes.len() as u32).unwrap();
            out.extend(bytes);
        }
        Json::Array(items) => {
            rmp::encode::write_array_len(out, items.len() as u32).unwrap();
            for item in items {
                encode(item, out);
            }
        }
        Json::Object(pairs) => {
            rmp::encode::write_map_len(out, pairs.len() as u32).unwrap();
            for (key, value) in pairs {
                encode(&json!(key), out);
                encode(value, out);
            }
        }
        scalar => out.extend(rmp_serde::to_vec(scalar).unwrap()),
    }
}

/// Cuts what follows a state's header into records.
pub fn split_records(mut rest: &[u8]) -> Vec<Vec<u8>> {
    let mut records = Vec::new();
    while let Some(mut after) = rest.get(1..) {
        rmpv::decode::read_value_ref(&mut after).unwrap();
        records.push(rest[..rest.len() - after.len()].to_vec());
        rest = after;
    }
    records
}

pub fn body(record: &[u8]) -> Json {
    to_json(&rmpv::decode::read_value(&mut &record[1..]).unwrap())
}

/// Go's form of a time so many hours before [`NOW`].
pub fn hours_ago(hours: i64) -> String {
    format!("hex:01{:016x}00000000ffff", NOW - 3600 * hours + 62_135_596_800)
}

pub fn uuid(n: u64) -> String {
    format!("{n:08x}-0000-4000-8000-{n:012x}")
}

/// `base` with the fields of `extra`.
pub fn with(mut base: Json, extra: Json) -> Json {
    base.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    base
}

impl State {
    /// An empty state at index 1000.
    pub fn new() -> Self {
        let meta = json!({"Version": 1, "ID": format!("2-1000-{NOW}000"), "Index": 1000, "Term": 2});
        Self { meta, last_index: 1000, records: Vec::new() }
    }

    pub fn read(path: impl AsRef<Path>) -> Self {
        Self::parse(&std::fs::read(path).unwrap())
    }

    pub fn parse(archive: &[u8]) -> Self {
        let members = untar(archive);
        let mut rest = &members["state.bin"][..];
        let last_index = rmpv::decode::read_value(&mut rest).unwrap()["LastIndex"].as_u64().unwrap();
        let records = split_records(rest);
        Self { meta: serde_json::from_slice(&members["meta.json"]).unwrap(), last_index, records }
    }

    pub fn bare(&self) -> Vec<u8> {
        let mut state = Vec::new();
        encode(&json!({"LastIndex": self.last_index}), &mut state);
        [state, self.records.concat()].concat()
    }

    pub fn members(&self) -> Vec<(&'static str, Vec<u8>)> {
        let state = self.bare();
        members(&with(self.meta.clone(), json!({"Size": state.len()})), state)
    }

    pub fn archive(&self) -> Vec<u8> {
        gzip(&tar(&self.members()))
    }

    pub fn of_type(&self, type_byte: u8) -> Vec<Json> {
        self.records.iter().filter(|record| record[0] == type_byte).map(|record| body(record)).collect()
    }

    /// `node`, `node/service` and `node#check`, in file order.
    pub fn catalog(&self) -> Vec<String> {
        let name = |record: &Json| {
            let node = record["Node"].as_str().unwrap();
            if let Some(service) = record["Service"]["ID"].as_str() {
                format!("{node}/{service}")
            } else if let Some(check) = record["Check"]["CheckID"].as_str() {
                format!("{node}#{check}")
            } else {
                node.into()
            }
        };
        self.of_type(0).iter().map(name).collect()
    }

    pub fn add(mut self, type_byte: u8, body: Json) -> Self {
        let mut record = vec![type_byte];
        encode(&body, &mut record);
        self.records.push(record);
        self
    }

    pub fn register(self, node: &str, extra: Json) -> Self {
        self.add(0, with(json!({"Node": node, "Address": "127.0.0.9"}), extra))
    }

    pub fn node(self, node: &str) -> Self {
        self.register(node, json!({}))
    }

    /// The service's name is its ID up to the last hyphen.
    pub fn service(self, node: &str, id: &str, extra: Json) -> Self {
        let name = id.rsplit_once('-').map_or(id, |(name, _)| name);
        self.register(
            node,
            json!({"Service": with(json!({"ID": id, "Service": name, "ModifyIndex": 5}), extra)}),
        )
    }

    /// `<id>-proxy`, for that instance.
    pub fn sidecar(self, node: &str, id: &str) -> Self {
        let name = id.rsplit_once('-').map_or(id, |(name, _)| name);
        let proxy = json!({"DestinationServiceID": id, "DestinationServiceName": name});
        self.service(
            node,
            &format!("{id}-proxy"),
            json!({"Service": format!("{name}-proxy"), "Kind": "connect-proxy", "Proxy": proxy}),
        )
    }

    pub fn check(self, node: &str, id: &str, service: &str, status: &str, index: u64) -> Self {
        let check = json!({
            "Node": node, "CheckID": id, "ServiceID": service, "Status": status, "ModifyIndex": index,
        });
        self.register(node, json!({"Check": check}))
    }

    /// `<pod>-web`, as consul-k8s registers it, with one check.
    pub fn pod(self, node: &str, namespace: &str, pod: &str, status: &str, index: u64) -> Self {
        let id = format!("{pod}-web");
        let check_id = format!("{namespace}/{id}");
        let meta = json!({"pod-name": pod, "k8s-namespace": namespace, "pod-uid": format!("uid-of-{pod}")});
        let service = json!({"Service": "web", "Meta": meta, "ModifyIndex": index});
        self.service(node, &id, service).check(node, &check_id, &id, status, index)
    }

    pub fn login(self, pod: &str, index: u64, hours: i64) -> Self {
        let description = format!("token created via login: {}", json!({"pod": pod}));
        self.token(index, hours, json!({"AuthMethod": "k8s", "Description": description}))
    }

    /// A node with an agent.
    pub fn agent(self, node: &str, status: &str, index: u64) -> Self {
        self.node(node).check(node, "serfHealth", "", status, index)
    }

    /// The same cluster's snapshot at another index, so many hours before [`NOW`].
    pub fn taken(mut self, index: u64, hours: i64) -> Self {
        self.meta =
            with(self.meta, json!({"ID": format!("2-{index}-{}000", NOW - 3600 * hours), "Index": index}));
        Self { last_index: index, ..self }
    }

    /// The nodes and instances.
    pub fn members_of_catalog(&self) -> String {
        self.catalog().into_iter().filter(|name| !name.contains('#')).collect::<Vec<_>>().join(" ")
    }

    /// A local token, which dates its index.
    pub fn token(self, index: u64, hours: i64, extra: Json) -> Self {
        let token = json!({"AccessorID": uuid(index), "SecretID": uuid(index + (1 << 20)), "Local": true,
            "CreateTime": hours_ago(hours), "CreateIndex": index, "ModifyIndex": index});
        self.add(17, with(token, extra))
    }

    /// A server's node, which says who wrote the file.
    pub fn written_by(self, version: &str) -> Self {
        self.node("server").service("server", "consul", json!({"Meta": {"version": version}}))
    }

    pub fn config_entry(self, kind: &str, entry: Json) -> Self {
        let mut nested = Vec::new();
        encode(&json!(kind), &mut nested);
        encode(&json!({"Entry": with(json!({"Kind": kind}), entry)}), &mut nested);
        self.add(22, json!(format!("hex:{}", hex::encode(nested))))
    }
}
