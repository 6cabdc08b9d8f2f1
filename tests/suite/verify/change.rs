//! Changes one field of a record, also inside a config entry or a protobuf message.

use rmpv::Value;
use serde_json::Value as Json;

use crate::support::state::encode;

const CONFIG_ENTRY: u8 = 22;
const PROTOBUF_TYPES: [u8; 4] = [35, 38, 40, 42];

fn read(bytes: &mut &[u8]) -> Value {
    rmpv::decode::read_value(bytes).unwrap()
}

/// As Consul writes it: any bytes are a string, with a head of 1, 3 or 5 bytes.
fn write(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::String(_) | Value::Binary(_) => {
            let bytes = value.as_slice().unwrap();
            match bytes.len() {
                length @ 32..256 => out.extend([0xda, 0, length as u8]),
                length => _ = rmp::encode::write_str_len(out, length as u32).unwrap(),
            }
            out.extend(bytes);
        }
        Value::Array(items) => {
            rmp::encode::write_array_len(out, items.len() as u32).unwrap();
            for item in items {
                write(item, out);
            }
        }
        Value::Map(pairs) => {
            rmp::encode::write_map_len(out, pairs.len() as u32).unwrap();
            for (key, value) in pairs {
                write(key, out);
                write(value, out);
            }
        }
        scalar => rmpv::encode::write_value(out, scalar).unwrap(),
    }
}

fn as_string(values: &[&Value]) -> Value {
    let mut bytes = Vec::new();
    for value in values {
        write(value, &mut bytes);
    }
    Value::Binary(bytes)
}

/// Replaces or removes the value at `path`, and returns it.
fn change(value: &mut Value, path: &[Json], new: Option<&Json>) -> Value {
    let Some((step, deeper)) = path.split_first() else {
        let mut encoded = Vec::new();
        encode(new.unwrap(), &mut encoded);
        return std::mem::replace(value, read(&mut &encoded[..]));
    };
    let removes_here = deeper.is_empty() && new.is_none();
    match value {
        Value::Array(items) if removes_here => items.remove(step.as_u64().unwrap() as usize),
        Value::Array(items) => change(&mut items[step.as_u64().unwrap() as usize], deeper, new),
        Value::Map(pairs) => {
            let at = pairs.iter().position(|(key, _)| key.as_str() == step.as_str()).unwrap();
            if removes_here { pairs.remove(at).1 } else { change(&mut pairs[at].1, deeper, new) }
        }
        // The entry of `proxy-defaults` is msgpack inside a string.
        _ => {
            let mut inner = read(&mut value.as_slice().unwrap());
            let old = change(&mut inner, path, new);
            *value = as_string(&[&inner]);
            old
        }
    }
}

fn take_varint(bytes: &mut &[u8]) -> u64 {
    let length = bytes.iter().position(|byte| byte & 0x80 == 0).unwrap() + 1;
    bytes.split_off(..length).unwrap().iter().rev().fold(0, |sum, byte| sum << 7 | u64::from(byte & 0x7f))
}

fn push_varint(mut number: u64, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Each top-level field's number and encoded bytes.
fn message_fields(mut message: &[u8]) -> Vec<(u64, &[u8])> {
    let mut fields = Vec::new();
    while !message.is_empty() {
        let start = message;
        let tag = take_varint(&mut message);
        let number_or_length = take_varint(&mut message);
        if tag & 7 == 2 {
            message = &message[number_or_length as usize..];
        }
        fields.push((tag >> 3, &start[..start.len() - message.len()]));
    }
    fields
}

fn change_message(message: &[u8], position: usize, new: Option<&Json>) -> Vec<u8> {
    let mut changed = Vec::new();
    for (at, (number, encoded)) in message_fields(message).into_iter().enumerate() {
        match new {
            _ if at != position => changed.extend(encoded),
            Some(Json::String(text)) => {
                push_varint(number << 3 | 2, &mut changed);
                push_varint(text.len() as u64, &mut changed);
                changed.extend(text.bytes());
            }
            Some(value) => {
                push_varint(number << 3, &mut changed);
                push_varint(value.as_u64().unwrap(), &mut changed);
            }
            None => {}
        }
    }
    changed
}

/// In a config entry the path starts at the request. In a protobuf record it is the position of a field.
/// With no `new` value, the field is removed. It returns the old value of a msgpack field.
pub fn change_record(record: &mut Vec<u8>, path: &[Json], new: Option<&Json>) -> Value {
    let mut body = read(&mut &record[1..]);
    let mut old = Value::Boolean(false);
    if record[0] == CONFIG_ENTRY {
        let mut nested = body.as_slice().unwrap();
        let (kind, mut request) = (read(&mut nested), read(&mut nested));
        old = change(&mut request, path, new);
        body = as_string(&[&kind, &request]);
    } else if is_protobuf(record) {
        body =
            Value::Binary(change_message(body.as_slice().unwrap(), path[0].as_u64().unwrap() as usize, new));
    } else {
        old = change(&mut body, path, new);
    }
    record.truncate(1);
    write(&body, record);
    old
}

fn collect_paths(value: &Value, path: &mut Vec<Json>, found: &mut Vec<Vec<Json>>) {
    let children: Vec<(Json, &Value)> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(at, item)| (at.into(), item)).collect(),
        Value::Map(pairs) => {
            pairs.iter().filter_map(|(key, value)| Some((key.as_str()?.into(), value))).collect()
        }
        Value::String(text) if path[..] == ["Entry"] => {
            return collect_paths(&read(&mut text.as_bytes()), path, found);
        }
        _ => Vec::new(),
    };
    for (step, child) in children {
        path.push(step);
        found.push(path.clone());
        collect_paths(child, path, found);
        path.pop();
    }
}

/// Every path that [`change_record`] takes for this record.
pub fn paths(record: &[u8]) -> Vec<Vec<Json>> {
    let mut body = read(&mut &record[1..]);
    if is_protobuf(record) {
        return (0..message_fields(body.as_slice().unwrap()).len()).map(|at| vec![at.into()]).collect();
    }
    if record[0] == CONFIG_ENTRY {
        let mut nested = body.as_slice().unwrap();
        read(&mut nested);
        body = read(&mut nested);
    }
    let mut found = Vec::new();
    collect_paths(&body, &mut Vec::new(), &mut found);
    found
}

pub fn is_protobuf(record: &[u8]) -> bool {
    PROTOBUF_TYPES.contains(&record[0])
}
